/* Turns conditions around a loop's whole body, such as `if (t < live)`, into bounds on the lanes that run,
 * so that whole vectors need no mask and idle lanes cost nothing. */
#include "okl/emit/vector/stages.h"

enum { MOST_TERMS = 16 };

static okl_operator negation(okl_operator op) {
  static const okl_operator of[] = {OKL_NOT_EQUAL, OKL_EQUAL,      OKL_GREATER_EQUAL,
                                    OKL_GREATER,   OKL_LESS_EQUAL, OKL_LESS};
  return of[op - OKL_EQUAL];
}

static okl_operator mirror(okl_operator op) {
  static const okl_operator of[] = {OKL_EQUAL,         OKL_NOT_EQUAL, OKL_GREATER,
                                    OKL_GREATER_EQUAL, OKL_LESS,      OKL_LESS_EQUAL};
  return of[op - OKL_EQUAL];
}

bool okl_ir_is_exact(const ir_value *value) {
  return !okl_is_real(value->type) && !ir_is_varying(value) && !value->shape.may_wrap &&
         (value->type != OKL_U64 || value->shape.low >= 0);
}

static void bound_lanes(ir_shape *lanes, okl_operator op, int64_t bound) {
  int64_t low = op == OKL_GREATER ? bound + 1 : bound, high = op == OKL_LESS ? bound - 1 : bound;
  if (op != OKL_LESS && op != OKL_LESS_EQUAL && low > lanes->low) lanes->low = low;
  if (op != OKL_GREATER && op != OKL_GREATER_EQUAL && high < lanes->high) lanes->high = high;
}

static bool narrow_by_comparison(ir_region *region, ir_value *choice, const ir_value *test, bool negated) {
  ir_value *left = test->operands[0], *right = test->operands[1];
  okl_operator op = negated ? negation(test->op) : test->op;
  if (op == OKL_NOT_EQUAL || !okl_ir_is_exact(left) || !okl_ir_is_exact(right)) return false;
  if (ir_stride(left) - ir_stride(right) == -1) {
    left = test->operands[1];
    right = test->operands[0];
    op = mirror(op);
  }
  if (ir_stride(left) - ir_stride(right) != 1) return false;

  int64_t bound = (int64_t)(right->shape.constant - left->shape.constant);
  if (left->shape.fingerprint - right->shape.fingerprint == region->lane->shape.fingerprint &&
      bound > INT32_MIN && bound < INT32_MAX - 1) {
    bound_lanes(&region->lane->shape, op, bound);
    return true;
  }
  ir_value *guard = okl_ir_insert_before(choice, okl_ir_new(region, IR_GUARD, OKL_BOOL, left, right));
  guard->op = op;
  region->constant_start &= op == OKL_LESS || op == OKL_LESS_EQUAL;
  region->constant_end &= op == OKL_GREATER || op == OKL_GREATER_EQUAL;
  region->one_lane |= op == OKL_EQUAL;
  return true;
}

/* Takes what it can of `test` as guards, and returns whether that was all of it. */
static bool narrow_by(ir_region *region, ir_value *choice, ir_value *test, bool negated, int *budget) {
  if (--*budget < 0) return false;
  if (ir_is_uniform(test)) {
    if (negated) test = okl_ir_insert_before(choice, okl_ir_not(region, test));
    okl_ir_insert_before(choice, okl_ir_new(region, IR_GUARD, OKL_BOOL, test));
    return true;
  }
  if (test->kind == IR_UNARY) return narrow_by(region, choice, test->operands[0], !negated, budget);
  if (test->kind != IR_BINARY) return false;
  if (okl_is_comparison(test->op)) return narrow_by_comparison(region, choice, test, negated);
  if (test->op != (negated ? OKL_BIT_OR : OKL_BIT_AND)) return false;
  bool first = narrow_by(region, choice, test->operands[0], negated, budget);
  return narrow_by(region, choice, test->operands[1], negated, budget) && first;
}

/* The IF that holds all of the body's effects in one of its branches, or NULL. */
static ir_value *enclosing_choice(const ir_region *region) {
  ir_value *last = region->body.last;
  if (!last || last->kind != IR_IF || (last->construct->body.first && last->construct->otherwise.first))
    return NULL;
  for (const ir_value *value = last->previous; value; value = value->previous)
    if (value->kind > IR_LOAD && value->kind != IR_GUARD) return NULL;
  return last;
}

bool okl_ir_narrow(ir_region *region) {
  int budget = MOST_TERMS;
  for (ir_value *choice; (choice = enclosing_choice(region));) {
    ir_construct *branches = choice->construct;
    bool negated = !branches->body.first;
    if (!narrow_by(region, choice, choice->operands[0], negated, &budget)) break;
    okl_ir_hoist(negated ? &branches->otherwise : &branches->body, choice);
    okl_ir_remove(choice);
  }
  ir_shape *lanes = &region->lane->shape;
  if (lanes->low > lanes->high) {
    region->body = (ir_list){0};
    lanes->low = lanes->high = 0;
  }
  region->one_lane |= lanes->low == lanes->high;
  return budget < MOST_TERMS;
}
