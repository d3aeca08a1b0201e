/* Bounds integer values, and fingerprints them so that addresses can be compared. */
#include "okl/emit/vector/ranges.h"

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

uint64_t okl_ir_mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9E3779B97F4A7C15U + 0x7F4A7C15U;
  hash = (hash ^ hash >> 29) * 0xBF58476D1CE4E5B9U;
  return hash ^ hash >> 32;
}

typedef struct polynomial {
  uint64_t variable, constant;
} polynomial;

static polynomial polynomial_of(const ir_value *value, bool trusts_loads) {
  return (polynomial){trusts_loads ? value->shape.fingerprint : value->shape.identity, value->shape.constant};
}

static polynomial add_multiple(polynomial a, polynomial b, int64_t factor) {
  return (polynomial){a.variable + b.variable * (uint64_t)factor, a.constant + b.constant * (uint64_t)factor};
}

/* Values computed alike from equal operands are equal. A trusted load finds what its twin found. */
static polynomial opaque(const ir_value *value, bool trusts_loads) {
  bool unique =
      value->kind < IR_UNARY || (value->kind > IR_OFFSET && !(value->kind == IR_LOAD && trusts_loads));
  uint64_t hash = unique ? okl_ir_mix(1, (uint64_t)value->id)
                         : okl_ir_mix(okl_ir_mix(value->kind, value->op), value->type);
  if (value->kind == IR_GANG_LANE || value->kind == IR_GANG_SIZE) hash = okl_ir_mix(2, value->kind);
  if (value->kind == IR_MATH)
    for (const char *letter = value->builtin->name; *letter; ++letter)
      hash = okl_ir_mix(hash, (uint64_t)*letter);
  for (int i = 0; !unique && i < value->operand_count; ++i) {
    polynomial operand = polynomial_of(value->operands[i], trusts_loads);
    hash = okl_ir_mix(okl_ir_mix(hash, value->operands[i]->type), operand.variable + operand.constant);
  }
  return (polynomial){hash, 0};
}

static polynomial fingerprint(const ir_value *value, bool exact, bool trusts_loads) {
  if (value->kind == IR_CONSTANT) return (polynomial){0, value->value.u};
  if (!value->operand_count || okl_is_real(value->type) || !exact) return opaque(value, trusts_loads);
  polynomial a = polynomial_of(value->operands[0], trusts_loads),
             b = polynomial_of(value->operands[value->operand_count - 1], trusts_loads);
  int64_t factor;
  if (value->kind == IR_OFFSET) return add_multiple(a, b, value->scale);
  if (value->kind == IR_CONVERT && !okl_is_real(value->operands[0]->type)) return a;
  if (value->kind != IR_BINARY) return opaque(value, trusts_loads);
  if (value->op == OKL_ADD || value->op == OKL_SUBTRACT)
    return add_multiple(a, b, value->op == OKL_ADD ? 1 : -1);
  if (value->op == OKL_MULTIPLY)
    return (polynomial){a.variable * (b.variable + b.constant) + a.constant * b.variable,
                        a.constant * b.constant};
  return okl_ir_multiplier(value, 1, &factor) ? add_multiple((polynomial){0}, a, factor)
                                              : opaque(value, trusts_loads);
}

void okl_ir_find_fingerprint(ir_value *value, bool fits) {
  /* Signed arithmetic does not overflow, and addresses wrap as fingerprints do. */
  bool exact =
      fits || okl_scalar_bytes(value->type) == 8 || (value->kind == IR_BINARY && okl_is_signed(value->type));
  polynomial result = fingerprint(value, exact, true);
  value->shape.identity = fingerprint(value, exact, false).variable;
  value->shape.fingerprint = result.variable;
  value->shape.constant = result.constant;
  bool unseen = value->kind == IR_CALL || (value->kind == IR_PHI && !value->phi->carried);
  for (int i = 0; i < value->operand_count; ++i) unseen |= value->operands[i]->shape.has_unseen_twins;
  value->shape.has_unseen_twins = unseen;
}
