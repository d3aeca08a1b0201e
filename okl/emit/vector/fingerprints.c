/* Fingerprints values, so that addresses can be compared. See ir_shape. */
#include "okl/emit/vector/stages.h"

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
  bool unique = ir_is_leaf(value) || (!ir_is_computed(value) && !(value->kind == IR_LOAD && trusts_loads));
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
             b = polynomial_of(ir_last_operand(value), trusts_loads);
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
