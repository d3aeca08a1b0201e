/* Runs expressions. */
#ifndef OKL_ARRAY_EVALUATION_H
#define OKL_ARRAY_EVALUATION_H

#include "lib/array/fusion/fusion.h"

/* The launches of one call. Any member may be NULL. */
typedef struct okl_evaluation {
  okl_device *device; /* For what has none of its own. */
  okl_stream *stream;
  struct okl_recording *recording;
  void *settled;   /* For evaluation.c: a tree of the shared phases that have been run. */
  bool has_bounds; /* The user's subscripts do not count from 0, so no message may quote an index. */
} okl_evaluation;

/* ---- evaluation.c. These take over `source`, and pass on a NULL one as builders do. ---- */

/* Checks that `source` may be assigned to the stored `target`, and does that. */
okl_status okl_evaluate_into(okl_evaluation evaluation, const okl_expr *target, okl_expr *source);
/* Gives a stored expression. That is `source` if it is one, and otherwise has new memory. */
okl_expr *okl_evaluate_stored(okl_evaluation evaluation, okl_expr *source);

/* For the launchers below. */
okl_expr *okl_new_temporary(okl_evaluation *evaluation, okl_dtype dtype, const okl_shape *shape,
                            const int64_t *like);
okl_status okl_launch_fusion(okl_evaluation *evaluation, const okl_fusion *fusion, okl_source_writer *write);

/* Each stores a `source` whose inputs have no phases in a `target` of its type and shape, which is not empty.
 * If that would spoil what it has yet to read, it sets *overlaps and does nothing. */
typedef okl_status okl_launcher(okl_evaluation *evaluation, const okl_expr *target, const okl_expr *source,
                                bool *overlaps);
okl_launcher okl_launch_elementwise;
/* The input of these has no join. */
okl_launcher okl_launch_reduction, okl_launch_scan;

/* ---- lookup.c ---- */

/* Checks a gather's indices, and makes a LOOKUP of it. Its inputs have no phases. */
okl_expr *okl_settle_gather(okl_evaluation *evaluation, okl_expr *gather);

/* ---- transfer.c ---- */

/* Whether the stored array `a` and `b` are the same elements in the same places. */
bool okl_is_same_memory(const okl_expr *a, const okl_expr *b);
/* Copies the elements to the host in C order, and waits for that. It takes over `source`. */
okl_status okl_read_expr(okl_evaluation evaluation, okl_expr *source, void *values);
/* The reverse, for a stored array that is packed. */
okl_status okl_write_packed(const okl_expr *target, const void *values);

#endif
