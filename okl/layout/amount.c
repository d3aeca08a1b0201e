/* Arithmetic on amounts, and their expansion into a kernel's tree. */
#include "okl/layout/amount.h"

#include "okl/tree/build.h"

enum { MOST_WEIGHT = 20000 };

static okl_amount unknown_amount(okl_algebra *algebra, okl_unknown unknown) {
  return (okl_amount){1, (const okl_unknown *)okl_arena_copy(algebra->arena, &unknown, sizeof unknown)};
}

static bool count_node(okl_node *node, void *count) {
  (void)node;
  return ++*(int *)count <= MOST_WEIGHT;
}

okl_amount okl_given(okl_algebra *algebra, const okl_node *expression) {
  okl_value value;
  if (okl_fold(expression, &value)) return okl_known(value.i);
  okl_unknown given = {.given = expression};
  okl_walk((okl_node *)expression, count_node, &given.weight);
  return unknown_amount(algebra, given);
}

static int weight_of(okl_amount a) { return a.unknown ? a.unknown->weight + (a.factor != 1) : 0; }

static okl_amount postpone(okl_algebra *algebra, okl_amount a, okl_operator op, okl_amount b) {
  int weight = weight_of(a) + weight_of(b) + 1;
  if (weight > MOST_WEIGHT) okl_give_up(algebra, "an index would take more than %d operations", MOST_WEIGHT);
  return unknown_amount(algebra, (okl_unknown){NULL, op, a, b, weight});
}

static bool same_unknown(const okl_unknown *a, const okl_unknown *b) {
  if (a == b || !a || !b) return a == b;
  if (a->given || b->given) return a->given && b->given && okl_same_expression(a->given, b->given);
  if (a->op != b->op) return false;
  return (okl_same_amount(a->left, b->left) && okl_same_amount(a->right, b->right)) ||
         (a->op == OKL_MULTIPLY && okl_same_amount(a->left, b->right) && okl_same_amount(a->right, b->left));
}

bool okl_same_amount(okl_amount a, okl_amount b) {
  return a.factor == b.factor && same_unknown(a.unknown, b.unknown);
}

/* Divides if that is sure to be exact. */
static bool cancel(okl_amount a, okl_amount divisor, okl_amount *out) {
  if (divisor.factor <= 0 || a.factor % divisor.factor) return false;
  *out = (okl_amount){a.factor / divisor.factor, a.unknown};
  if (!divisor.unknown || !a.factor) return true;
  const okl_unknown *whole = a.unknown;
  bool is_product = whole && !whole->given && whole->op == OKL_MULTIPLY;
  if (same_unknown(whole, divisor.unknown)) out->unknown = NULL;
  else if (is_product && same_unknown(whole->left.unknown, divisor.unknown))
    out->unknown = whole->right.unknown;
  else if (is_product && same_unknown(whole->right.unknown, divisor.unknown))
    out->unknown = whole->left.unknown;
  else return false;
  return true;
}

bool okl_divides(okl_amount divisor, okl_amount a) { return cancel(a, divisor, &a); }

static okl_amount multiply(okl_algebra *algebra, okl_amount a, okl_amount b) {
  okl_amount product = {0, a.unknown ? a.unknown : b.unknown};
  if (__builtin_mul_overflow(a.factor, b.factor, &product.factor))
    okl_give_up(algebra, "%A times %A does not fit in 64 bits", a, b);
  if (!product.factor) return okl_known(0);
  if (a.unknown && b.unknown)
    product.unknown =
        postpone(algebra, (okl_amount){1, a.unknown}, OKL_MULTIPLY, (okl_amount){1, b.unknown}).unknown;
  return product;
}

okl_amount okl_calculate(okl_algebra *algebra, okl_amount a, okl_operator op, okl_amount b) {
  okl_amount result = {0};
  if (op == OKL_MULTIPLY) return multiply(algebra, a, b);
  if (okl_is_division(op) && cancel(a, b, &result)) return op == OKL_DIVIDE ? result : okl_known(0);
  if (op == OKL_ADD && (!a.factor || !b.factor)) return a.factor ? a : b;
  if (!okl_both_known(a, b)) return postpone(algebra, a, op, b);
  if (op == OKL_ADD && __builtin_add_overflow(a.factor, b.factor, &result.factor))
    okl_give_up(algebra, "%A plus %A does not fit in 64 bits", a, b);
  okl_value value;
  if (!okl_operate(op, OKL_I64, (okl_value){.i = a.factor}, (okl_value){.i = b.factor}, &value))
    okl_give_up(algebra, "%A cannot be divided by %A", a, b);
  return okl_known(value.i);
}

okl_amount okl_ceiling_quotient(okl_algebra *algebra, okl_amount a, okl_amount divisor) {
  okl_amount exact;
  if (cancel(a, divisor, &exact)) return exact;
  if (okl_both_known(a, divisor)) return okl_known(a.factor / divisor.factor + (a.factor > 0));
  okl_amount raised = okl_add(algebra, a, okl_add(algebra, divisor, okl_known(-1)));
  return okl_calculate(algebra, raised, OKL_DIVIDE, divisor);
}

int okl_count_uses(okl_amount amount, const okl_node *given) {
  const okl_unknown *unknown = amount.unknown;
  if (!unknown || unknown->given) return unknown && unknown->given == given;
  return okl_count_uses(unknown->left, given) + okl_count_uses(unknown->right, given);
}

static okl_node *as_signed(okl_unit *unit, okl_node *node, bool is_wide) {
  return okl_make_cast(unit, okl_scalar_type(is_wide || node->type->scalar > OKL_I32 ? OKL_I64 : OKL_I32),
                       node);
}

static okl_node *combine(okl_unit *unit, okl_node *left, okl_operator op, okl_node *right) {
  bool is_wide = left->type->scalar == OKL_I64 || right->type->scalar == OKL_I64;
  return okl_make_binary(unit, op, as_signed(unit, left, is_wide), as_signed(unit, right, is_wide));
}

/* Only a swizzle shifts: an index down, or its masked bits up. */
static bool shifts_past_int(const okl_unknown *unknown) {
  int64_t distance = unknown->right.factor;
  if (unknown->op == OKL_SHIFT_LEFT) return unknown->left.unknown->right.factor << distance > INT32_MAX;
  return unknown->op == OKL_SHIFT_RIGHT && distance > 31;
}

okl_node *okl_expand_amount(okl_unit *unit, okl_amount amount, bool is_wide, okl_location where) {
  const okl_unknown *unknown = amount.unknown;
  bool fits_int = amount.factor > INT32_MIN && amount.factor <= INT32_MAX;
  okl_node *factor = okl_make_integer(unit, is_wide || !fits_int ? OKL_I64 : OKL_I32, amount.factor, where);
  if (!unknown) return factor;
  is_wide |= shifts_past_int(unknown);
  okl_node *node = unknown->given
                       ? as_signed(unit, okl_clone(unit, unknown->given), is_wide)
                       : combine(unit, okl_expand_amount(unit, unknown->left, is_wide, where), unknown->op,
                                 okl_expand_amount(unit, unknown->right, is_wide, where));
  return amount.factor == 1 ? node : combine(unit, factor, OKL_MULTIPLY, node);
}
