/* Takes one innermost @inner loop through the stages that come before printing. */
#ifndef OKL_EMIT_VECTOR_STUDY_H
#define OKL_EMIT_VECTOR_STUDY_H

#include "okl/emit/vector/transpose.h"

/* Where a statement stands in its block. */
typedef struct ir_setting {
  okl_node *rows;
  okl_copy_uses *uses; /* NULL at block level. */
  double runs;         /* For one block. */
  int64_t row_count;   /* The iterations of the @inner loops around it. */
  bool repeats, has_unknown_runs;
  bool is_loop_body; /* It is all that a block-level loop repeats. */
} ir_setting;

/* Fills `region` from its loop, and takes the bytes of the gang's objects out of *stack_left. */
ir_strategy okl_ir_study(ir_region *region, ir_setting where, okl_transposer *transposer,
                         int64_t *stack_left);

#endif
