/* Linear forms, and builders of integer expressions. */
#include "okl/passes/linear.h"

#include "okl/tree/build.h"

bool okl_may_divide_by_zero(const okl_node *node) {
  int64_t divisor;
  return node->kind == OKL_NODE_BINARY && okl_is_division(node->op) && okl_is_integer_type(node->type) &&
         !okl_integer_value(node->first_child->next, &divisor);
}

static bool is_integer_cast(const okl_node *node) {
  return node->kind == OKL_NODE_CAST && okl_is_integer_type(node->type) && node->type->scalar != OKL_BOOL &&
         okl_is_integer_type(node->first_child->type);
}

static bool keeps_every_value(okl_scalar from, okl_scalar to) {
  return from == to ||
         (okl_scalar_bytes(to) > okl_scalar_bytes(from) && (okl_is_signed(to) || !okl_is_signed(from)));
}

okl_node *okl_before_widening(okl_node *expression) {
  while (is_integer_cast(expression) &&
         keeps_every_value(expression->first_child->type->scalar, expression->type->scalar))
    expression = expression->first_child;
  return expression;
}

/* Linear forms. */

static bool add_product(int64_t *sum, int64_t a, int64_t b) {
  return !__builtin_mul_overflow(a, b, &a) && !__builtin_add_overflow(*sum, a, sum) && *sum != INT64_MIN;
}

static bool add_term(okl_linear *sum, okl_node *factor, int64_t coefficient) {
  int at = 0;
  while (at < sum->count && !okl_same_expression(sum->terms[at].factor, factor)) ++at;
  if (at == OKL_MAX_TERMS) return false;
  if (at == sum->count) sum->terms[sum->count++] = (okl_term){factor, 0};
  sum->cancelled |= sum->terms[at].coefficient && (sum->terms[at].coefficient < 0) != (coefficient < 0);
  if (!add_product(&sum->terms[at].coefficient, coefficient, 1)) return false;
  if (sum->terms[at].coefficient) return true;
  for (--sum->count; at < sum->count; ++at) sum->terms[at] = sum->terms[at + 1];
  return true;
}

static bool add_parts(okl_linear *sum, okl_node *node, int64_t scale, okl_scalar whole);

/* Subtraction is how unsigned values come to wrap, so it is opened only where it takes back part of a
 * constant that was added, as in `o + 4 - 1`. */
static bool add_unsigned_difference(okl_linear *sum, okl_node *node, int64_t taken, int64_t scale) {
  okl_linear opened = *sum;
  int64_t added = 0;
  if (!scale || !add_parts(&opened, node->first_child, scale, node->type->scalar) ||
      __builtin_sub_overflow(opened.constant, sum->constant, &added) || added == INT64_MIN ||
      added / scale < taken)
    return add_term(sum, node, scale);
  *sum = opened;
  return add_product(&sum->constant, -scale, taken);
}

/* Unsigned arithmetic is opened only in the type `whole` of the whole expression, where a signed operand
 * counts with its sign. */
static bool add_parts(okl_linear *sum, okl_node *node, int64_t scale, okl_scalar whole) {
  node = okl_before_widening(node);
  okl_scalar scalar = node->type->scalar;
  okl_node *left = node->first_child;
  bool is_signed = okl_is_signed(scalar);
  int64_t value, scaled = 0;
  if (node->kind == OKL_NODE_BINARY && (is_signed || scalar == whole) && okl_is_integer_type(left->type)) {
    if (node->op == OKL_ADD || (node->op == OKL_SUBTRACT && is_signed))
      return add_parts(sum, left, scale, whole) &&
             add_parts(sum, left->next, node->op == OKL_ADD ? scale : -scale, whole);
    if (node->op == OKL_SUBTRACT && okl_integer_value(left->next, &value))
      return add_unsigned_difference(sum, node, value, scale);
    if (node->op == OKL_MULTIPLY && okl_integer_value(left->next, &value))
      return add_product(&scaled, scale, value) && add_parts(sum, left, scaled, whole);
    if (node->op == OKL_MULTIPLY && okl_integer_value(left, &value))
      return add_product(&scaled, scale, value) && add_parts(sum, left->next, scaled, whole);
  }
  if (node->kind == OKL_NODE_UNARY && node->op == OKL_NEGATE && is_signed)
    return add_parts(sum, left, -scale, whole);
  if (is_integer_cast(node) && scalar == whole && !is_signed &&
      okl_scalar_bytes(left->type->scalar) <= okl_scalar_bytes(scalar))
    return add_parts(sum, left, scale, whole);
  return okl_integer_value(node, &value) ? add_product(&sum->constant, scale, value)
                                         : add_term(sum, node, scale);
}

bool okl_add_linear(okl_linear *sum, okl_node *expression, int64_t scale) {
  return add_parts(sum, expression, scale, expression->type->scalar);
}

okl_node *okl_linear_expression(okl_unit *unit, const okl_linear *sum, okl_scalar scalar, okl_location at) {
  okl_node *result = okl_make_integer(unit, scalar, 0, at);
  for (int sign = 1; sign >= -1; sign -= 2) {
    for (const okl_term *term = sum->terms; term < sum->terms + sum->count; ++term) {
      if (sign * term->coefficient < 0) continue;
      okl_node *multiple = okl_make_integer(unit, scalar, sign * term->coefficient, at);
      multiple = okl_arithmetic(unit, multiple, OKL_MULTIPLY, okl_clone(unit, term->factor));
      result = okl_arithmetic(unit, result, sign > 0 ? OKL_ADD : OKL_SUBTRACT, multiple);
    }
  }
  return okl_plus(unit, result, sum->constant);
}

/* Builders. */

static okl_node *folded(okl_unit *unit, okl_node *expression) {
  okl_value value;
  if (!okl_fold(expression, &value)) return expression;
  return okl_make_integer(unit, expression->type->scalar, value.i, expression->location);
}

okl_node *okl_as_integer(okl_unit *unit, okl_scalar scalar, okl_node *expression) {
  if (expression->type->scalar == scalar) return expression;
  return folded(unit, okl_make_cast(unit, okl_scalar_type(scalar), okl_before_widening(expression)));
}

okl_node *okl_plus(okl_unit *unit, okl_node *expression, int64_t constant) {
  okl_scalar scalar = expression->type->scalar;
  int64_t own, merged = constant, limit = INT32_MAX;
  if (!constant) return expression;
  if (expression->kind == OKL_NODE_BINARY && expression->op <= OKL_SUBTRACT &&
      okl_integer_value(expression->first_child->next, &own) &&
      add_product(&merged, own, expression->op == OKL_ADD ? 1 : -1) && merged >= -limit && merged <= limit)
    return okl_plus(unit, expression->first_child, merged);
  bool subtracts = constant < 0 && constant >= -limit;
  okl_node *right = okl_make_integer(unit, scalar, subtracts ? -constant : constant, expression->location);
  return folded(unit, okl_make_binary(unit, subtracts ? OKL_SUBTRACT : OKL_ADD, expression, right));
}

okl_node *okl_arithmetic(okl_unit *unit, okl_node *left, okl_operator op, okl_node *right) {
  right = okl_as_integer(unit, left->type->scalar, right);
  int64_t value;
  if (okl_integer_value(right, &value)) {
    if (op <= OKL_SUBTRACT && value >= -INT32_MAX && value <= INT32_MAX)
      return okl_plus(unit, left, op == OKL_ADD ? value : -value);
    if ((op == OKL_MULTIPLY || op == OKL_DIVIDE) && value == 1) return left;
  }
  if ((op == OKL_ADD && okl_is_integer(left, 0)) || (op == OKL_MULTIPLY && okl_is_integer(left, 1)))
    return right;
  return folded(unit, okl_make_binary(unit, op, left, right));
}

okl_node *okl_divide_up(okl_unit *unit, okl_node *value, okl_node *divisor) {
  return okl_plus(unit, okl_arithmetic(unit, okl_plus(unit, value, -1), OKL_DIVIDE, divisor), 1);
}

static okl_node *call_extreme(okl_unit *unit, const char *name, okl_node *left, okl_node *right) {
  const okl_type *type = okl_scalar_type(left->type->scalar);
  right = okl_as_integer(unit, type->scalar, right);
  if (okl_same_expression(left, right)) return left;
  return folded(unit, okl_make_builtin(unit, okl_find_builtin(name), type, left->location, left, right));
}

okl_node *okl_lesser(okl_unit *unit, okl_node *left, okl_node *right) {
  return call_extreme(unit, "min", left, right);
}

okl_node *okl_greater(okl_unit *unit, okl_node *left, okl_node *right) {
  return call_extreme(unit, "max", left, right);
}

okl_node *okl_select(okl_unit *unit, okl_node *condition, okl_node *value, int64_t otherwise) {
  const okl_type *type = okl_scalar_type(value->type->scalar);
  okl_node *other = okl_make_integer(unit, type->scalar, otherwise, value->location);
  int64_t truth;
  if (okl_integer_value(condition, &truth)) return truth ? value : other;
  return okl_node_new(unit, OKL_NODE_CONDITIONAL, type, value->location, condition, value, other);
}
