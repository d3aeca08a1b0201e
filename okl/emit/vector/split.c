/* Cuts the lanes of a loop that takes a flat index apart, as `id / n` and `id % n`, where the quotient
 * changes. Within a segment that is uniform and the remainder affine, where both would need gathers. */
#include "okl/emit/vector/stages.h"

enum { MOST_SPLITS = 4, SHORTEST_CONSTANT = 24 };

static bool divides_counter(const ir_value *value) {
  if (value->kind != IR_BINARY || !okl_is_division(value->op)) return false;
  const ir_value *dividend = value->operands[0], *divisor = value->operands[1];
  bool is_long_enough = divisor->kind != IR_CONSTANT ||
                        (divisor->value.i >= SHORTEST_CONSTANT && dividend->shape.high >= divisor->value.i);
  return !okl_is_real(value->type) && okl_scalar_bytes(value->type) >= 4 && ir_stride(dividend) == 1 &&
         ir_is_uniform(divisor) && is_long_enough;
}

static bool are_equal(const ir_value *a, const ir_value *b) {
  return a->type == b->type && a->shape.identity == b->shape.identity &&
         a->shape.constant == b->shape.constant;
}

static ir_value *add_split(ir_region *region, ir_value *division) {
  ir_value *split =
      okl_ir_insert_before(division, okl_ir_from(region, IR_SPLIT, division->type, division->operands, 2));
  split->location = division->location;
  split->guards[IR_ACROSS_LANES] = true;
  split->target = okl_ir_new(region, IR_QUOTIENT, division->type, NULL);
  if (region->rows) split->target->shape.stride[IR_ACROSS_ROWS] = IR_IRREGULAR;
  return split;
}

static void replace_division(ir_region *region, ir_value *division, ir_value *quotient) {
  division->replacement = quotient;
  if (division->op == OKL_REMAINDER) {
    ir_value *taken = okl_ir_compute_before(region, division, OKL_MULTIPLY, quotient, division->operands[1]);
    division->replacement =
        okl_ir_compute_before(region, division, OKL_SUBTRACT, division->operands[0], taken);
  }
  okl_ir_remove(division);
}

/* Like a guard, a split is settled before any lane runs, so it must come before all that has an effect. */
bool okl_ir_split(ir_region *region) {
  ir_value *splits[MOST_SPLITS];
  int count = 0;
  bool may_add = true;
  ir_each_within (value, &region->body) {
    /* What replaces a division has no shape yet, so the operands are judged as they were. */
    bool divides = divides_counter(value);
    okl_ir_forward(value);
    may_add &= !ir_has_effect(value) || ir_is_guard(value);
    if (!divides) continue;
    int i = 0;
    while (i < count && !(are_equal(splits[i]->operands[0], value->operands[0]) &&
                          are_equal(splits[i]->operands[1], value->operands[1])))
      ++i;
    if (i == count && may_add && count < MOST_SPLITS) splits[count++] = add_split(region, value);
    if (i < count) replace_division(region, value, splits[i]->target);
  }
  if (!count) return false;
  region->is_split = true;
  region->constant_start = region->constant_end = false;
  return true;
}
