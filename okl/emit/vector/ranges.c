/* Bounds integer values. */
#include "okl/emit/vector/stages.h"

__extension__ typedef __int128 wide;

typedef struct interval {
  wide low, high;
} interval;

/* An unsigned long that may pass 2^63 is bounded as if it were signed. */
static interval whole_range(okl_scalar type) {
  int bits = type == OKL_BOOL ? 1 : 8 * okl_scalar_bytes(type);
  if (okl_is_signed(type) || bits == 64)
    return (interval){-((wide)1 << (bits - 1)), ((wide)1 << (bits - 1)) - 1};
  return (interval){0, ((wide)1 << bits) - 1};
}

static interval range_of(const ir_value *value) { return (interval){value->shape.low, value->shape.high}; }
static wide lesser(wide a, wide b) { return a < b ? a : b; }
static wide greater(wide a, wide b) { return a > b ? a : b; }

static interval product(interval a, interval b) {
  wide p = a.low * b.low, q = a.low * b.high, r = a.high * b.low, s = a.high * b.high;
  return (interval){lesser(lesser(p, q), lesser(r, s)), greater(greater(p, q), greater(r, s))};
}

bool okl_ir_multiplier(const ir_value *binary, int side, int64_t *out) {
  const ir_value *factor = binary->operands[side];
  if (!ir_is_uniform(factor) || ir_varies_by_row(factor) || factor->shape.low != factor->shape.high)
    return false;
  *out = factor->shape.low;
  if (binary->op == OKL_MULTIPLY) return true;
  if (binary->op != OKL_SHIFT_LEFT || side != 1 || *out < 0 || *out > 30) return false;
  *out = (int64_t)1 << *out;
  return true;
}

static bool binary_range(const ir_value *value, interval *out) {
  interval a = range_of(value->operands[0]), b = range_of(value->operands[1]);
  int64_t factor;
  if (value->op == OKL_ADD) *out = (interval){a.low + b.low, a.high + b.high};
  else if (value->op == OKL_SUBTRACT) *out = (interval){a.low - b.high, a.high - b.low};
  else if (value->op == OKL_MULTIPLY) *out = product(a, b);
  else if (okl_ir_multiplier(value, 1, &factor)) *out = product(a, (interval){factor, factor});
  else if (value->op == OKL_BIT_AND && b.low >= 0) *out = (interval){0, b.high};
  else if (value->op == OKL_DIVIDE && a.low >= 0 && b.low > 0)
    *out = (interval){a.low / b.high, a.high / b.low};
  else if (value->op == OKL_REMAINDER && a.low >= 0 && b.low > 0) *out = (interval){0, b.high - 1};
  else return false;
  return true;
}

/* The range that the result would have in a type without limits. */
static bool exact_range(const ir_value *value, interval *out) {
  if (value->kind == IR_CONSTANT) *out = (interval){value->value.i, value->value.i};
  else if (value->kind == IR_CONVERT && !okl_is_real(value->operands[0]->type))
    *out = range_of(value->operands[0]);
  else if (value->kind == IR_UNARY && value->op == OKL_NEGATE)
    *out = product(range_of(value->operands[0]), (interval){-1, -1});
  else return value->kind == IR_BINARY && !okl_is_comparison(value->op) && binary_range(value, out);
  return true;
}

bool okl_ir_find_range(ir_value *value) {
  if (value->bounded) return true;
  interval whole = whole_range(value->type), range;
  bool fits = !okl_is_real(value->type) && exact_range(value, &range) && range.high <= whole.high &&
              range.low >= (okl_is_signed(value->type) ? whole.low : 0);
  if (!fits) range = whole;
  value->shape.low = (int64_t)range.low;
  value->shape.high = (int64_t)range.high;
  return fits;
}
