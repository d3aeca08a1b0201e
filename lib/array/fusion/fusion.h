/* One launch in the making. An expression is flattened to steps over strided accesses (fuse.c); its axes
 * become loops, and all that may change between launches becomes arguments (structure.c); what is left is the
 * structure by which its kernel is found, or else printed (source.c). */
#ifndef OKL_ARRAY_FUSION_FUSION_H
#define OKL_ARRAY_FUSION_FUSION_H

#include "lib/array/expr.h"
#include "lib/array/kernels.h"

enum {
  OKL_MOST_STEPS = 1024,
  OKL_MOST_ACCESSES = 128,
  OKL_MOST_WINDOWS = 128,
  OKL_MOST_ARGUMENTS = 250, /* A kernel has 256, and the compiler may want some. */
  OKL_MOST_CONSTANTS = 256,
  OKL_MOST_CONSTANT_STRIDE = 4 /* Up to this, the vector form loads whole vectors. */
};

/* One value that the kernel computes for each element. */
typedef struct okl_fused_step {
  uint64_t kind : 4, dtype : 4; /* Those of its node. */
  /* An okl_op; or a place in `accesses`, for a STORED, INDEX or LOOKUP; or in `constants`, for a NUMBER or
   * MAP. */
  uint64_t detail : 8;
  /* Earlier steps. A MAP's inputs are instead those just before it, and a NUMBER's `a` says if it is a
   * literal. */
  uint64_t a : 16, b : 16, c : 16;
} okl_fused_step;

typedef struct okl_access {
  okl_store *store; /* NULL for an index. */
  okl_dtype dtype;
  int64_t offset, strides[OKL_MAX_RANK]; /* Along the axes; once those are arranged, along the loops. */
  int step;                              /* That loads it, or -1. */
  bool is_lookup;                        /* It may reach anywhere in its store. */
} okl_access;

/* How the kernel spells an access. Those that agree share parameters, which are named after the first. */
typedef struct okl_pattern {
  uint8_t pointer;
  uint8_t
      strides[OKL_MAX_RANK]; /* A constant plus 1, or OKL_STRIDE_OF plus the access whose parameter it is. */
} okl_pattern;
enum { OKL_STRIDE_OF = OKL_MOST_CONSTANT_STRIDE + 2 };

typedef enum okl_role { OKL_SIZE, OKL_POINTER, OKL_OFFSET, OKL_STRIDE, OKL_NUMBER_GIVEN, OKL_NAMED } okl_role;

typedef struct okl_fused_parameter {
  okl_role role;
  short index, loop;       /* The first is of an access or a constant. */
  const char *declaration; /* For OKL_NAMED. */
  const okl_store *store;  /* For any pointer. */
} okl_fused_parameter;

/* What decides a kernel's source besides its steps, patterns and constants. It has no padding. */
typedef struct okl_form {
  char name[8]; /* Of the kernel. */
  uint8_t dtype, variant, how;
  uint8_t place; /* The access that is a reduction's index. */
  uint8_t loops;
  uint8_t marked; /* A bit for each loop that is reduced or scanned. */
  bool has_offsets, is_apart;
  uint16_t steps, result, accesses;
} okl_form;

typedef struct okl_fusion {
  okl_form form;
  okl_device *device;
  bool is_on_host;
  okl_shape shape;
  int64_t sizes[OKL_MAX_RANK]; /* Of the loops, the fastest first. */
  /* Unless `cut_at` is 0, fusing stopped at a join: the first so many elements along the axis differ from the
   * next. */
  int cut_axis;
  int64_t cut_at;
  int constant_count, argument_count, window_count, visit_count;
  okl_fused_step steps[OKL_MOST_STEPS];
  okl_access accesses[OKL_MOST_ACCESSES]; /* The first is the target. */
  okl_pattern patterns[OKL_MOST_ACCESSES];
  const okl_expr *constants[OKL_MOST_CONSTANTS];
  okl_fused_parameter parameters[OKL_MOST_ARGUMENTS + 1]; /* The last takes what is too much. */
  okl_argument arguments[OKL_MOST_ARGUMENTS + 1];
  okl_window windows[OKL_MOST_WINDOWS + 1];
  struct {
    const okl_expr *expr;
    short window, step;
  } visits[OKL_MOST_STEPS];
} okl_fusion;

/* ---- fuse.c ---- */

/* Flattens the part of `source` that `window` views, to be stored in the same part of the shape of `target`.
 * `source` has no phases, and has that shape or is uniform. The fusion borrows from both. */
okl_status okl_fuse(okl_fusion *fusion, const okl_expr *target, const okl_expr *source,
                    const okl_window *window);
/* Adds the index that is a reduction's place, which has these strides. */
okl_status okl_fuse_place(okl_fusion *fusion, const int64_t *strides);

/* ---- overlap.c ---- */

/* Whether an access other than the first may read an element of `target`, which is stored. */
bool okl_reads_from(const okl_fusion *fusion, const okl_expr *target);
/* Whether two indices may give one element, as in sliding windows. */
bool okl_overlaps_itself(const okl_shape *shape, const int64_t *strides);

/* ---- structure.c ---- */

/* Orders the axes by the magnitudes of `pitch`, drops those of one element and joins those that run on from
 * one another. `marked` axes join only others that are. There is always one loop, and a marked one if any
 * axis is. */
void okl_arrange_loops(okl_fusion *fusion, const int64_t *pitch, unsigned marked);
/* Makes a loop the `place`th fastest. */
void okl_move_loop(okl_fusion *fusion, int loop, int place);
/* Finds the patterns, and makes arguments of the rest of the loops, accesses and numbers. */
void okl_lay_out_arguments(okl_fusion *fusion);
/* Add a parameter after those: "const long rows". */
void okl_add_size(okl_fusion *fusion, const char *declaration, int64_t value);
void okl_add_store(okl_fusion *fusion, const char *declaration, const okl_store *store);
/* `write` is given the fusion. */
okl_status okl_find_fused_kernel(const okl_fusion *fusion, okl_source_writer *write, const okl_kernel **out);

/* ---- source.c. Loop k counts `ik` up to `nk`, and step k is `vk`. ---- */

/* The helpers that the steps call. */
bool okl_has_map(const okl_fusion *fusion);
/* Comes first in a source. */
void okl_write_helpers(FILE *source, const okl_fusion *fusion);
/* The kernel's head, up to its brace. */
void okl_write_head(FILE *source, const okl_fusion *fusion);
/* The element of an access at the loops' indices, or its offset if it is an index. */
void okl_write_access(FILE *source, const okl_fusion *fusion, int access);
/* Declares all steps. Each access with a bit in `tiled` is read from `tileK[t1][t0]`. */
void okl_write_steps(FILE *source, const okl_fusion *fusion, uint64_t tiled);
/* The product of the sizes of the loops with a bit in `loops`. */
void okl_write_count(FILE *source, unsigned loops);
/* Declares the indices of those loops from the variable `flat`, which counts through them all. */
void okl_write_indices(FILE *source, unsigned loops, const char *flat);

#endif
