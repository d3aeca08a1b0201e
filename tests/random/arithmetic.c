/* Operators: their types, their ranges, and which products the reference fuses. */
#include "tests/random/generator.h"

#include <string.h>

typedef struct product {
  expression left, right;
  bool negated;
} product;

static wide least(wide a, wide b) { return a < b ? a : b; }
static wide most(wide a, wide b) { return a > b ? a : b; }
static wide magnitude(range r) { return most(-r.low, r.high); }

range range_of(okl_scalar type) {
  wide values = type == OKL_BOOL ? 2 : (wide)1 << 8 * okl_scalar_bytes(type);
  return okl_is_signed(type) ? (range){-values / 2, values / 2 - 1} : (range){0, values - 1};
}

static range wrapped(range r, okl_scalar type) { return within(r, range_of(type)) ? r : range_of(type); }

/* okl_scalar lists the types in the order of C's conversions. */
static okl_scalar common_type(okl_scalar a, okl_scalar b) { return (okl_scalar)most(most(a, b), OKL_I32); }

expression integer(generator *g, int64_t value) {
  const char *text = okl_format(g->arena, "%lld", (long long)value);
  okl_scalar type = value >= -INT32_MAX && value <= INT32_MAX ? OKL_I32 : OKL_I64;
  return (expression){{text, text}, type, {value, value}, .compound = value < 0, .constant = true};
}

expression real(generator *g, okl_scalar type, double value) {
  const char *text = okl_format(g->arena, "%g", value);
  code spelling = compose(g, "$s$s$s", text, strpbrk(text, ".e") ? "" : ".0", type == OKL_F32 ? "f" : "");
  return (expression){spelling, type, .compound = value < 0, .constant = true};
}

expression truth(code text) { return (expression){text, OKL_I32, {0, 1}, .compound = true}; }

static bool fuses(expression term, okl_scalar type) { return term.product && term.type == type; }

static const char *fused(generator *g, expression term, bool negated, expression addend, bool subtracted) {
  const product *p = term.product;
  const char *type = okl_scalar_name(term.type);
  return compose(g, "fma$s($s($s)$e, $x, $s($s)$e)", term.type == OKL_F32 ? "f" : "",
                 negated != p->negated ? "-" : "", type, p->left, p->right, subtracted ? "-" : "", type,
                 addend)
      .c;
}

code accumulate(generator *g, expression target, okl_operator op, expression value) {
  code text = compose(g, "$x $s= $x", target, okl_operator_name(op), value);
  if (fuses(value, target.type))
    text.c = compose(g, "$x = $s", target, fused(g, value, op == OKL_SUBTRACT, target, false)).c;
  return text;
}

static void contract(generator *g, expression *result, okl_operator op, expression left, expression right) {
  if (op == OKL_MULTIPLY && !result->constant) {
    product *made = okl_arena_new(g->arena, product);
    *made = (product){left, right, false};
    result->product = made;
  }
  if (op != OKL_ADD && op != OKL_SUBTRACT) return;
  if (fuses(left, result->type)) result->text.c = fused(g, left, false, right, op == OKL_SUBTRACT);
  else if (fuses(right, result->type)) result->text.c = fused(g, right, op == OKL_SUBTRACT, left, false);
}

static range product_range(range a, range b, okl_scalar type) {
  if (type == OKL_U64 && (a.high > INT64_MAX || b.high > INT64_MAX)) return range_of(type);
  wide corners[] = {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high};
  return (range){least(least(corners[0], corners[1]), least(corners[2], corners[3])),
                 most(most(corners[0], corners[1]), most(corners[2], corners[3]))};
}

static range bits_range(okl_operator op, range a, range b, okl_scalar type) {
  if (op == OKL_BIT_AND && (a.low >= 0 || b.low >= 0))
    return (range){0, a.low < 0 ? b.high : b.low < 0 ? a.high : least(a.high, b.high)};
  wide power = 1;
  while (power <= most(magnitude(a), magnitude(b))) power *= 2;
  return wrapped((range){a.low < 0 || b.low < 0 ? -power : 0, power - 1}, type);
}

/* Before any wrapping. */
static range exact_range(okl_operator op, range a, range b, okl_scalar type) {
  wide rest = least(magnitude(a), magnitude(b) - 1);
  switch (op) {
  case OKL_ADD: return (range){a.low + b.low, a.high + b.high};
  case OKL_SUBTRACT: return (range){a.low - b.high, a.high - b.low};
  case OKL_MULTIPLY: return product_range(a, b, type);
  case OKL_DIVIDE:
    if (b.low <= 0) return (range){-magnitude(a), magnitude(a)};
    return (range){least(a.low / b.low, 0), most(a.high / b.low, 0)};
  case OKL_REMAINDER: return (range){a.low < 0 ? -rest : 0, rest};
  case OKL_SHIFT_LEFT: return product_range(a, (range){(wide)1 << b.low, (wide)1 << b.high}, type);
  case OKL_SHIFT_RIGHT: return (range){least(a.low >> b.low, 0), most(a.high >> b.low, 0)};
  default: return bits_range(op, a, b, type);
  }
}

expression operate(generator *g, okl_operator op, expression left, expression right) {
  bool shifts = op == OKL_SHIFT_LEFT || op == OKL_SHIFT_RIGHT,
       divides = op == OKL_DIVIDE || op == OKL_REMAINDER;
  okl_scalar type = common_type(left.type, shifts ? OKL_I32 : right.type);
  expression result = {compose(g, "$e $s $e", left, okl_operator_name(op), right),
                       type,
                       {0, 1},
                       .compound = true,
                       .constant = left.constant && right.constant};
  if (okl_is_comparison(op)) result.type = OKL_I32;
  else if (okl_is_real(type)) contract(g, &result, op, left, right);
  if (okl_is_comparison(op) || okl_is_real(type)) return result;

  int width = 8 * okl_scalar_bytes(type), half = width == 32 ? 30000 : 1000000000;
  if (shifts && !within(right.range, (range){0, width - 1}))
    return operate(g, op, left, fit(g, right, 0, width - 1));
  if (divides && right.range.low <= 0 && right.range.high >= -1)
    return operate(g, op, left, fit(g, right, 1, 97));
  range a = wrapped(left.range, type), b = shifts ? right.range : wrapped(right.range, type);
  if (divides && !okl_is_signed(type)) b.low = most(b.low, 1);
  range exact = exact_range(op, a, b, type);
  result.range = wrapped(exact, type);
  if (!okl_is_signed(type) || (within(exact, range_of(type)) && (op != OKL_SHIFT_LEFT || a.low >= 0)))
    return result;
  if (shifts) return operate(g, op, cast(g, left, type + 1), right);
  if (magnitude(a) >= magnitude(b)) return operate(g, op, fit(g, left, -half, half), right);
  return operate(g, op, left, fit(g, right, -half, half));
}

expression negate(generator *g, expression operand) {
  okl_scalar type = common_type(operand.type, OKL_I32);
  if (okl_is_signed(type) && operand.range.low == range_of(type).low)
    return negate(g, fit(g, operand, -999, 999));
  expression result = {compose(g, "-$e", operand), type, .compound = true, .constant = operand.constant};
  result.range = wrapped((range){-operand.range.high, -operand.range.low}, type);
  if (operand.product) {
    product *flipped = okl_arena_new(g->arena, product);
    *flipped = (product){operand.product->left, operand.product->right, !operand.product->negated};
    result.product = flipped;
  }
  return result;
}

expression extreme(generator *g, const char *name, expression left, expression right) {
  okl_scalar type = common_type(left.type, right.type);
  range a = wrapped(left.range, type), b = wrapped(right.range, type);
  wide (*pick)(wide, wide) = strcmp(name, "min") == 0 ? least : most;
  return (expression){compose(g, "$s``_$d`($x, $x)", name, (int)type, left, right),
                      type,
                      {pick(a.low, b.low), pick(a.high, b.high)},
                      .constant = left.constant && right.constant};
}

expression choose(generator *g, expression condition, expression then, expression otherwise) {
  okl_scalar type = common_type(then.type, otherwise.type);
  range both = {least(then.range.low, otherwise.range.low), most(then.range.high, otherwise.range.high)};
  return (expression){compose(g, "$e ? $e : $e", condition, then, otherwise), type, wrapped(both, type),
                      .compound = true};
}

expression convertible(generator *g, expression value, okl_scalar type) {
  if (!okl_is_real(value.type) || okl_is_real(type) || type == OKL_BOOL) return value;
  static const double limits[] = {[OKL_I8] = 127, 255, 32767, 65535, 2e9, 4e9, 9e18, 1.8e19};
  expression high = real(g, value.type, limits[type]);
  expression low = real(g, value.type, okl_is_signed(type) ? -limits[type] : -0.5);
  if (value.constant || chance(g, 60)) return extreme(g, "min", extreme(g, "max", value, low), high);
  expression in_range = truth(compose(g, "$e > $e && $e < $e", value, low, value, high));
  return choose(g, in_range, value, real(g, value.type, 3));
}

expression cast(generator *g, expression value, okl_scalar type) {
  if (value.type == type) return value;
  range values = okl_is_real(value.type) ? range_of(type) : wrapped(value.range, type);
  return (expression){compose(g, "($s)$e", okl_scalar_name(type), convertible(g, value, type)), type, values,
                      .constant = value.constant};
}

expression fit(generator *g, expression value, int low, int high) {
  if (okl_is_real(value.type))
    value = cast(g, value, PICK(g, okl_scalar, OKL_I32, OKL_I32, OKL_I64, OKL_U32));
  if (within(value.range, (range){low, high})) return value;
  bool keeps_sign = low < 0 && value.range.low < 0;
  if (low < 0 && !keeps_sign) low = 0;
  int way = below(g, 3), span = high - low + 1;
  if (way == 0) {
    if (value.range.low < low) value = extreme(g, "max", value, integer(g, low));
    return value.range.high > high ? extreme(g, "min", value, integer(g, high)) : value;
  }
  if (keeps_sign) return operate(g, OKL_REMAINDER, value, integer(g, (int)least(-low, high) + 1));
  if (way == 1) {
    value = operate(g, OKL_BIT_AND, value, integer(g, (1 << (31 - __builtin_clz((unsigned)span))) - 1));
  } else {
    if (value.range.low < 0) value = cast(g, value, PICK(g, okl_scalar, OKL_U32, OKL_U32, OKL_U64, OKL_U8));
    value = operate(g, OKL_REMAINDER, value, integer(g, span));
  }
  return low ? operate(g, OKL_ADD, value, integer(g, low)) : value;
}
