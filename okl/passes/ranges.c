/* Counts the iterations of loops. */
#include "okl/passes/ranges.h"

#include "okl/passes/linear.h"
#include "okl/tree/build.h"

static bool may_be_negative(okl_node *expression) {
  int64_t value;
  if (okl_integer_value(expression, &value)) return value < 0;
  return okl_is_signed(okl_before_widening(expression)->type->scalar);
}

/* A type that holds the distance between any two values of a signed type. */
static okl_scalar distance_type(okl_scalar scalar) { return scalar == OKL_I32 ? OKL_I64 : OKL_U64; }

okl_node *okl_divide_range(okl_unit *unit, okl_node *dividend, okl_node *divisor) {
  int64_t value;
  bool is_constant = okl_integer_value(divisor, &value);
  okl_scalar scalar = divisor->type->scalar;
  if (okl_scalar_bytes(dividend->type->scalar) < 8 && (is_constant ? value > INT32_MAX : scalar > OKL_I32))
    dividend = okl_as_integer(unit, OKL_I64, dividend);
  if (!is_constant && okl_is_signed(scalar))
    divisor = okl_greater(unit, divisor, okl_make_integer(unit, scalar, 0, divisor->location));
  return okl_arithmetic(unit, dividend, OKL_DIVIDE, divisor);
}

/* Rewrites the ends of `o .. o + K` as `0 .. K`. */
static void cancel_common_terms(okl_unit *unit, okl_node **low, okl_node **high) {
  okl_linear distance = {0};
  if (!okl_add_linear(&distance, *high, 1) || !okl_add_linear(&distance, *low, -1) || !distance.cancelled)
    return;
  bool is_int = distance.count == 0
                    ? distance.constant == (int32_t)distance.constant
                    : distance.count == 1 && distance.terms[0].coefficient == 1 && !distance.constant &&
                          distance.terms[0].factor->type->scalar <= OKL_I32;
  okl_scalar scalar = is_int ? OKL_I32 : OKL_I64;
  *high = okl_linear_expression(unit, &distance, scalar, (*high)->location);
  *low = okl_make_integer(unit, scalar, 0, (*low)->location);
}

/* Whether `high - low + inclusive`, computed in `scalar`, is right for an empty range too. */
static bool subtracts_safely(const okl_node *low, const okl_node *high, bool inclusive, okl_scalar scalar) {
  int64_t value;
  if (scalar != high->type->scalar) return okl_is_signed(scalar);
  if (okl_integer_value(low, &value)) return value <= inclusive;
  return okl_is_signed(scalar) && okl_integer_value(high, &value) && value >= 0;
}

okl_range okl_range_of(okl_unit *unit, const okl_header *header, bool is_lanes) {
  /* In `int t = o; t < o + K` with a wider `o`, the start is taken to fit the index. */
  okl_node *start = okl_as_written(header->start);
  if (!okl_same_type(start->type, header->bound->type)) start = header->start;
  start = okl_as_integer(unit, header->bound->type->scalar, okl_clone(unit, start));
  okl_node *bound = okl_clone(unit, header->bound);
  okl_node *low = header->descending ? bound : start, *high = header->descending ? start : bound;
  cancel_common_terms(unit, &low, &high);

  /* From a negative end, the distance may not fit the type of the ends, unless it is also the count. */
  okl_scalar scalar = high->type->scalar, index = okl_promoted(header->index->type->scalar);
  bool is_unit = okl_is_integer(header->stride, 1);
  bool fits = !may_be_negative(low) || (is_unit && (is_lanes || index >= OKL_I64));
  if (!fits) scalar = distance_type(scalar);
  okl_node *distance = okl_arithmetic(unit, okl_as_integer(unit, scalar, okl_clone(unit, high)), OKL_SUBTRACT,
                                      okl_clone(unit, low));
  distance = okl_plus(unit, distance, header->inclusive - 1);
  int64_t known;
  if (okl_integer_value(distance, &known)) fits = known <= INT32_MAX;
  else if (high != start && high != bound && scalar != OKL_I32) fits = is_unit && is_lanes;

  okl_range range = {.offset = fits || !okl_is_signed(index) ? index : distance_type(index)};
  range.last = okl_divide_range(unit, distance, okl_clone(unit, header->stride));
  range.count = okl_plus(unit, okl_clone(unit, range.last), 1);
  bool needs_guard = !is_unit || !subtracts_safely(low, high, header->inclusive, scalar);
  range.nonempty = okl_arithmetic(unit, high, header->inclusive ? OKL_GREATER_EQUAL : OKL_GREATER, low);
  if (needs_guard || okl_is_integer(range.nonempty, 0))
    range.count = okl_select(unit, okl_clone(unit, range.nonempty), range.count, 0);
  return range;
}

/* ---- Plain loops ---- */

static bool fold_small(const okl_node *node, int64_t *out) {
  okl_value value;
  if (!okl_is_integer_type(node->type) || !okl_fold(node, &value)) return false;
  *out = value.i;
  return value.i > -(1 << 29) && value.i < 1 << 29;
}

bool okl_read_counted_loop(const okl_node *loop, okl_counted_loop *out) {
  const okl_node *start = okl_child(loop, 0), *test = start->next, *step = test->next;
  if (step->kind == OKL_NODE_EXPRESSION) step = step->first_child;
  if (start->kind != OKL_NODE_DECLARE || !start->first_child || test->kind != OKL_NODE_BINARY ||
      step->kind != OKL_NODE_UPDATE)
    return false;
  okl_symbol *index = start->symbol;
  int64_t first, bound, stride;
  if (!okl_is_variable(test->first_child, index) || !okl_is_variable(step->first_child, index) ||
      !fold_small(start->first_child, &first) || !fold_small(test->first_child->next, &bound) ||
      !fold_small(step->first_child->next, &stride) || stride <= 0)
    return false;

  int64_t distance;
  if (step->op == OKL_ADD && (test->op == OKL_LESS || test->op == OKL_LESS_EQUAL))
    distance = bound - first - (test->op == OKL_LESS);
  else if (step->op == OKL_SUBTRACT && okl_is_signed(index->type->scalar) &&
           (test->op == OKL_GREATER || test->op == OKL_GREATER_EQUAL))
    distance = first - bound - (test->op == OKL_GREATER);
  else return false;
  if (distance < 0) return false;
  int64_t low = step->op == OKL_ADD ? first : first - distance;
  *out = (okl_counted_loop){
      index, low, low + distance, distance / stride + 1, first, step->op == OKL_ADD ? stride : -stride};
  return true;
}
