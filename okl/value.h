/* Scalars and their arithmetic, as every back end performs it. Constant folding, launch plans and
 * argument conversion all compute through here. */
#ifndef OKL_VALUE_H
#define OKL_VALUE_H

#include <stdbool.h>
#include <stdint.h>

/* Plain char is signed; long, long long and size_t have 64 bits. */
typedef enum okl_scalar {
  OKL_BOOL,
  OKL_I8,
  OKL_U8,
  OKL_I16,
  OKL_U16,
  OKL_I32,
  OKL_U32,
  OKL_I64,
  OKL_U64,
  OKL_F32,
  OKL_F64,
  OKL_SCALAR_COUNT
} okl_scalar;

/* After the integer promotions. */
static inline okl_scalar okl_promoted(okl_scalar scalar) { return scalar < OKL_I32 ? OKL_I32 : scalar; }

/* An integer is extended to 64 bits by its own signedness, so on our little-endian targets the first
 * bytes of any value are its C representation. */
typedef union okl_value {
  int64_t i;
  uint64_t u;
  float f32;
  double f64;
  void *pointer;
} okl_value;

typedef enum okl_operator {
  OKL_ADD,
  OKL_SUBTRACT,
  OKL_MULTIPLY,
  OKL_DIVIDE,
  OKL_REMAINDER,
  OKL_SHIFT_LEFT,
  OKL_SHIFT_RIGHT,
  OKL_BIT_AND,
  OKL_BIT_OR,
  OKL_BIT_XOR,
  OKL_EQUAL, /* The comparisons, up to OKL_GREATER_EQUAL, give 0 or 1. */
  OKL_NOT_EQUAL,
  OKL_LESS,
  OKL_LESS_EQUAL,
  OKL_GREATER,
  OKL_GREATER_EQUAL,
  OKL_NEGATE, /* The rest are unary. */
  OKL_COMPLEMENT,
  OKL_NOT
} okl_operator;

static inline bool okl_is_real(okl_scalar scalar) { return scalar >= OKL_F32; }
static inline bool okl_is_signed(okl_scalar scalar) { return scalar < OKL_F32 && scalar % 2 == 1; }
static inline int okl_scalar_bytes(okl_scalar scalar) {
  return scalar == OKL_BOOL ? 1 : scalar == OKL_F32 ? 4 : scalar == OKL_F64 ? 8 : 1 << ((scalar - 1) / 2);
}
/* The unsigned twin of an int or a long, in which sums may wrap. Any other type is its own. */
static inline okl_scalar okl_wrapping(okl_scalar scalar) {
  return scalar == OKL_I32 ? OKL_U32 : scalar == OKL_I64 ? OKL_U64 : scalar;
}
static inline bool okl_is_division(okl_operator op) { return op == OKL_DIVIDE || op == OKL_REMAINDER; }
static inline bool okl_is_comparison(okl_operator op) { return op >= OKL_EQUAL && op <= OKL_GREATER_EQUAL; }

/* The C spelling: "unsigned int", "<<". */
const char *okl_scalar_name(okl_scalar scalar);
const char *okl_operator_name(okl_operator op);

/* Converts as a C cast does. A real that an integer type cannot hold saturates, and NaN gives 0. */
okl_value okl_convert(okl_value value, okl_scalar from, okl_scalar to);
/* Computes `left op right` in the type `scalar`; a unary operator ignores `right`. Integers wrap, and a
 * shift count is taken modulo the width. Returns false only for an integer division by zero. */
bool okl_operate(okl_operator op, okl_scalar scalar, okl_value left, okl_value right, okl_value *out);

#endif
