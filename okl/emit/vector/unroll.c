/* Finds the short loops that step through a record, as `for (c = 0; c < 4; ++c) ... q[4 * i + c]`. Once they
 * are unrolled, their accesses can be grouped. */
#include "okl/emit/vector/stages.h"

enum { MOST_TRIPS = 16, LONGEST_STEP = 32, MOST_UNROLLED_VALUES = 320, MOST_DEPTH = 10 };

/* What `value` gains with each trip of `loop`, whose index must step by one; or IR_IRREGULAR. */
static int64_t gain_per_trip(const ir_value *loop, const ir_value *value, int depth) {
  if (!okl_ir_encloses(loop, value)) return 0;
  if (value->bounded) return ir_parent(value) == loop;
  if (!ir_is_computed(value) || depth == MOST_DEPTH) return IR_IRREGULAR;
  int64_t gains[3] = {0}, factor;
  for (int i = 0; i < value->operand_count; ++i) {
    gains[i] = gain_per_trip(loop, value->operands[i], depth + 1);
    if (gains[i] < 0 || gains[i] > LONGEST_STEP) return IR_IRREGULAR;
  }
  if (value->kind == IR_CONVERT || (!gains[0] && !gains[1] && !gains[2])) return gains[0];
  if (value->kind == IR_OFFSET)
    return value->scale > 0 && value->scale <= LONGEST_STEP * LONGEST_STEP
               ? gains[0] + gains[1] * value->scale
           : gains[1] ? IR_IRREGULAR
                      : gains[0];
  if (value->kind != IR_BINARY) return IR_IRREGULAR;
  if (value->op == OKL_ADD) return gains[0] + gains[1];
  for (int side = 0; side < 2; ++side)
    if (okl_ir_multiplier(value, side, &factor) && factor > 0 && factor <= LONGEST_STEP)
      return gains[!side] * factor;
  return IR_IRREGULAR;
}

static bool steps_through_records(const ir_value *loop) {
  int64_t size = 0, runs = okl_ir_frequency(loop, MOST_UNROLLED_VALUES);
  bool steps = false;
  ir_each_within (value, &loop->construct->body) {
    size += okl_ir_frequency(value, MOST_UNROLLED_VALUES) / runs *
            (value->kind != IR_PHI && value->kind != IR_SET);
    if (size > MOST_UNROLLED_VALUES) return false;
    if (steps || !ir_is_access(value) || okl_ir_is_in_block(value->operands[0]) || !ir_lies_apart(value) ||
        ir_is_likely_contiguous(value))
      continue;
    int64_t gain = gain_per_trip(loop, value->operands[0], 0);
    steps = gain > 0 && gain <= LONGEST_STEP;
  }
  return steps;
}

bool okl_ir_choose_unrolling(const ir_region *region, okl_survey *survey) {
  bool found = false;
  ir_each_within (value, &region->body) {
    if (value->kind != IR_LOOP || value->construct->trips < 2 || value->construct->trips > MOST_TRIPS ||
        !steps_through_records(value))
      continue;
    found = okl_facts_of(survey, value->construct->index)->is_unrolled = true;
  }
  return found;
}
