/* Runs a nest whose rows follow one another in memory as one long row, so that short rows fill vectors. */
#include "okl/emit/vector/stages.h"

enum { MOST_LANES = 1 << 20 };

/* Whether the value's next row goes on as its lanes would past the end of this one. */
static bool runs_on(const ir_value *value, int64_t lanes) {
  if (ir_is_varying(value)) return true;
  return !ir_may_wrap(value) && value->shape.stride[IR_ACROSS_ROWS] == ir_stride(value) * lanes;
}

/* A sum is found from the first lane and the stride, so its own terms need not run on, unless they would then
 * take it out of its type. */
static bool is_sum(const ir_value *value) {
  return ir_is_computed(value) && !ir_is_varying(value) && !ir_is_uniform(value) &&
         (value->type == OKL_I32 || okl_scalar_bytes(value->type) == 8);
}

/* Nor need those of a term that only the row changes, unless it could wrap from one row to the next. */
static bool is_row_term(const ir_value *value) {
  if (!ir_is_computed(value) || !ir_is_uniform(value) || value->shape.stride[IR_ACROSS_ROWS] == IR_IRREGULAR)
    return false;
  return value->is_pointer || value->type == OKL_I64 || (value->type == OKL_I32 && value->kind != IR_CONVERT);
}

static bool all_run_on(const ir_region *region, int64_t lanes) {
  ir_each_within (value, &region->body) {
    if (value->kind == IR_LOAD && !ir_is_varying(value) && !ir_is_uniform(value->operands[0])) return false;
    for (int i = 0; !is_sum(value) && !is_row_term(value) && i < value->operand_count; ++i)
      if (!runs_on(value->operands[i], lanes)) return false;
  }
  return true;
}

void okl_ir_flatten(ir_region *region) {
  if (!region->constant_rows || !ir_has_constant_lanes(region) || region->rows_diverge ||
      region->lane->shape.low != 0 || region->one_lane)
    return;
  int64_t lanes = ir_count(region->lane), rows = ir_count(region->row);
  if (rows < 2 || lanes > MOST_LANES / rows || !all_run_on(region, lanes)) return;
  region->lane->shape.high = lanes * rows - 1;
  region->is_flat = true;
}
