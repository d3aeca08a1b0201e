/* Turns conditions around a loop's whole body, such as `if (t < live)`, into bounds on the lanes and rows
 * that run, so that whole vectors need no mask and idle lanes cost nothing. */
#include "okl/emit/vector/stages.h"

enum { MOST_TERMS = 16, MOST_TERM_DEPTH = 6 };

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

/* A comparison whose left side gains one on its right side with each lane or row. */
typedef struct limit {
  ir_value *left, *right;
  okl_operator op;
  bool is_constant; /* Then it is `counter op bound`. */
  int64_t bound;
} limit;

static bool find_limit(const ir_value *counter, int axis, const ir_value *test, bool negated, limit *out) {
  if (test->kind != IR_BINARY || !okl_is_comparison(test->op)) return false;
  *out = (limit){
      .left = test->operands[0], .right = test->operands[1], .op = negated ? negation(test->op) : test->op};
  const ir_shape *left = &out->left->shape, *right = &out->right->shape;
  if (out->op == OKL_NOT_EQUAL || !okl_ir_is_exact(out->left) || !okl_ir_is_exact(out->right) ||
      left->stride[axis] == IR_IRREGULAR || right->stride[axis] == IR_IRREGULAR)
    return false;
  int64_t gain = left->stride[axis] - right->stride[axis];
  if (gain == -1) *out = (limit){.left = out->right, .right = out->left, .op = mirror(out->op)};
  out->bound = (int64_t)(out->right->shape.constant - out->left->shape.constant);
  out->is_constant = out->left->shape.identity - out->right->shape.identity == counter->shape.identity &&
                     out->bound > INT32_MIN && out->bound < INT32_MAX - 1;
  return gain == 1 || gain == -1;
}

bool okl_ir_lanes_below(const ir_region *region, const ir_value *test, bool negated, int64_t *out) {
  limit found;
  if (!find_limit(region->lane, IR_ACROSS_LANES, test, negated, &found) || !found.is_constant) return false;
  bool is_first_only = found.op == OKL_EQUAL && found.bound == 0;
  *out = found.bound + (found.op != OKL_LESS);
  return found.op == OKL_LESS || found.op == OKL_LESS_EQUAL || is_first_only;
}

static void bound_counter(ir_shape *counter, okl_operator op, int64_t bound) {
  int64_t low = op == OKL_GREATER ? bound + 1 : bound, high = op == OKL_LESS ? bound - 1 : bound;
  if (op != OKL_LESS && op != OKL_LESS_EQUAL && low > counter->low) counter->low = low;
  if (op != OKL_GREATER && op != OKL_GREATER_EQUAL && high < counter->high) counter->high = high;
}

static ir_value *add_guard(ir_region *region, ir_value *choice, int axis, ir_value *left, ir_value *right) {
  ir_value *guard = okl_ir_insert_before(choice, okl_ir_new(region, IR_GUARD, OKL_BOOL, left, right));
  guard->guards[axis] = true;
  return guard;
}

static bool narrow_lanes(ir_region *region, ir_value *choice, const ir_value *test, bool negated) {
  limit found;
  if (!find_limit(region->lane, IR_ACROSS_LANES, test, negated, &found)) return false;
  okl_operator op = found.op;
  region->narrows_lanes = true;
  if (found.is_constant) {
    bound_counter(&region->lane->shape, op, found.bound);
    return true;
  }
  add_guard(region, choice, IR_ACROSS_LANES, found.left, found.right)->op = op;
  region->constant_start &= op == OKL_LESS || op == OKL_LESS_EQUAL;
  region->constant_end &= op == OKL_GREATER || op == OKL_GREATER_EQUAL;
  region->one_lane |= op == OKL_EQUAL;
  return true;
}

/* The rows' guards come before all others, and take their operands for exact along the rows. */
static bool is_plain_sum(const ir_value *value, int depth) {
  bool is_signed = value->type == OKL_I32 || value->type == OKL_I64;
  if (ir_is_leaf(value)) return is_signed && value->kind != IR_QUOTIENT;
  bool is_plain = value->kind == IR_BINARY ? value->op <= OKL_MULTIPLY
                                           : value->kind == IR_CONVERT && value->type == OKL_I64;
  is_plain &= is_signed && depth < MOST_TERM_DEPTH;
  for (int i = 0; is_plain && i < value->operand_count; ++i)
    is_plain = is_plain_sum(value->operands[i], depth + 1);
  return is_plain;
}

static bool narrow_rows(ir_region *region, ir_value *choice, const ir_value *test, bool negated) {
  limit found;
  if (!region->row || !find_limit(region->row, IR_ACROSS_ROWS, test, negated, &found) ||
      !is_plain_sum(found.left, 0) || !is_plain_sum(found.right, 0))
    return false;
  if (found.is_constant) bound_counter(&region->row->shape, found.op, found.bound);
  else add_guard(region, choice, IR_ACROSS_ROWS, found.left, found.right)->op = found.op;
  region->constant_rows &= found.is_constant;
  region->narrows_rows = true;
  return true;
}

/* Takes what it can of `test` as guards, and returns whether that was all of it. */
static bool narrow_by(ir_region *region, ir_value *choice, ir_value *test, bool negated, int *budget) {
  if (--*budget < 0) return false;
  if (test->kind == IR_UNARY) return narrow_by(region, choice, test->operands[0], !negated, budget);
  if (test->kind == IR_BINARY && test->op == (negated ? OKL_BIT_OR : OKL_BIT_AND) &&
      (!ir_is_uniform(test) || ir_varies_by_row(test))) {
    bool first = narrow_by(region, choice, test->operands[0], negated, budget);
    return narrow_by(region, choice, test->operands[1], negated, budget) && first;
  }
  if (!ir_is_uniform(test)) return narrow_lanes(region, choice, test, negated);
  if (narrow_rows(region, choice, test, negated)) return true;
  if (negated) test = okl_ir_insert_before(choice, okl_ir_not(region, test));
  add_guard(region, choice, IR_ACROSS_LANES, test, NULL);
  return true;
}

/* The IF that holds all of the body's effects in one of its branches, or NULL. */
static ir_value *enclosing_choice(const ir_region *region) {
  ir_value *last = region->body.last;
  if (!last || last->kind != IR_IF || (last->construct->body.first && last->construct->otherwise.first))
    return NULL;
  for (const ir_value *value = last->previous; value; value = value->previous)
    if (ir_has_effect(value) && !ir_is_guard(value)) return NULL;
  return last;
}

static void empty_if_none(ir_region *region, ir_value *counter) {
  if (ir_count(counter) > 0) return;
  region->body = (ir_list){0};
  counter->shape.low = counter->shape.high = 0;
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
  empty_if_none(region, region->lane);
  if (region->narrows_rows) empty_if_none(region, region->row);
  region->one_lane |= ir_count(region->lane) == 1;
  return budget < MOST_TERMS;
}
