/* Each thread's memory of the statements that it has run. One that comes again, with arrays of the same
 * layout, skips all the way to its launches. */
#ifndef OKL_ARRAY_FUSION_REPLAY_H
#define OKL_ARRAY_FUSION_REPLAY_H

#include "lib/array/fusion/fusion.h"

enum { OKL_KEY_WORDS = 512, OKL_MOST_TEMPORARIES = 8 };

typedef struct okl_statement_key {
  /* All that decides a statement's launches, but for its memory and most of its numbers. */
  const char *text, *names; /* NULL for an assignment of nodes. */
  uint64_t hash;
  size_t length; /* Of `words`. If it is 0 the statement cannot be replayed, and the rest is not set. */
  uint64_t words[OKL_KEY_WORDS];

  /* The memory and numbers: of its captures, or else of the leaves of its nodes, from the target on. */
  int count;
  const okl_term *terms;
  const okl_store *stores[OKL_MAX_CAPTURES + OKL_MOST_TEMPORARIES]; /* Its temporaries follow. */
  const okl_expr *leaves[OKL_MAX_CAPTURES];
  okl_term numbers[OKL_MAX_CAPTURES];
} okl_statement_key;

/* ---- keys.c. A key borrows what it describes. ---- */

/* `lower_bounds` is NULL, except in Fortran's syntax. */
void okl_describe_text(okl_statement_key *key, const char *text, const okl_captures *captures,
                       const int64_t *const *lower_bounds);
/* `source` has been fitted to `target`. */
void okl_describe_assignment(okl_statement_key *key, const okl_expr *target, const okl_expr *source);

/* ---- replay.c ---- */

typedef struct okl_recording okl_recording;

/* Runs the statement if it is known, and returns whether it did. */
bool okl_replay(okl_stream *stream, okl_statement_key *key, okl_status *status);

/* Returns NULL if there is nothing to be gained, or no memory. The key must outlive it. */
okl_recording *okl_start_recording(okl_statement_key *key);
void okl_record_temporary(okl_recording *recording, const okl_store *store);
void okl_record_fusion(okl_recording *recording, const okl_kernel *kernel, const okl_fusion *fusion);
/* For a statement that does more than launch. */
void okl_spoil_recording(okl_recording *recording);

typedef struct okl_statement_facts {
  okl_device *device;
  int target;         /* The capture that it writes. If that is a result, the first temporary holds it. */
  uint32_t inspected; /* A bit for each capture whose value must be the same again. */
} okl_statement_facts;
/* Frees the recording, and remembers its statement unless `facts` is NULL. */
void okl_end_recording(okl_recording *recording, const okl_statement_facts *facts);

#endif
