/* The parts of a value's shape that follow from its operands alone. */
#ifndef OKL_EMIT_VECTOR_RANGES_H
#define OKL_EMIT_VECTOR_RANGES_H

#include "okl/emit/vector/ir.h"

/* Sets shape.low and shape.high. Returns whether the exact result is known to fit the value's type. */
bool okl_ir_find_range(ir_value *value);
uint64_t okl_ir_mix(uint64_t hash, uint64_t word);
void okl_ir_find_fingerprint(ir_value *value, bool fits);
/* Whether a BINARY multiplies its other operand by a constant, as operand `side` of `*` or `<<`. */
bool okl_ir_multiplier(const ir_value *binary, int side, int64_t *out);

#endif
