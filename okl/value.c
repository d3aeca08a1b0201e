/* Scalars and their arithmetic. */
#include "okl/value.h"

#include <math.h>

const char *okl_scalar_name(okl_scalar scalar) {
  static const char *const names[OKL_SCALAR_COUNT] = {"bool",           "char",  "unsigned char", "short",
                                                      "unsigned short", "int",   "unsigned int",  "long",
                                                      "unsigned long",  "float", "double"};
  return names[scalar];
}

const char *okl_operator_name(okl_operator op) {
  static const char *const names[] = {"+",  "-",  "*", "/",  "%", "<<", ">>", "&", "|", "^",
                                      "==", "!=", "<", "<=", ">", ">=", "-",  "~", "!"};
  return names[op];
}

/* Reduces `bits` to the integer type `scalar`. */
static okl_value wrap(uint64_t bits, okl_scalar scalar) {
  if (scalar == OKL_BOOL) return (okl_value){.u = bits != 0};
  int spare = 64 - 8 * okl_scalar_bytes(scalar);
  if (okl_is_signed(scalar)) return (okl_value){.i = (int64_t)(bits << spare) >> spare};
  return (okl_value){.u = bits << spare >> spare};
}

/* The unused bytes are zero, so that equal values compare equal as integers. */
static okl_value float_value(float real) {
  okl_value value = {0};
  value.f32 = real;
  return value;
}

static okl_value real_value(double real, okl_scalar scalar) {
  return scalar == OKL_F32 ? float_value((float)real) : (okl_value){.f64 = real};
}

static double real_of(okl_value value, okl_scalar scalar) {
  return scalar == OKL_F32 ? value.f32 : value.f64;
}

static okl_value saturate(double real, okl_scalar scalar) {
  if (scalar == OKL_BOOL) return (okl_value){.u = real != 0};
  if (isnan(real)) return (okl_value){0};
  bool is_signed = okl_is_signed(scalar);
  uint64_t largest = UINT64_MAX >> (64 - 8 * okl_scalar_bytes(scalar) + is_signed);
  int64_t smallest = is_signed ? -(int64_t)largest - 1 : 0;
  if (real >= (double)largest) return (okl_value){.u = largest};
  if (real <= (double)smallest) return (okl_value){.i = smallest};
  return is_signed ? (okl_value){.i = (int64_t)real} : (okl_value){.u = (uint64_t)real};
}

okl_value okl_convert(okl_value value, okl_scalar from, okl_scalar to) {
  if (okl_is_real(from))
    return okl_is_real(to) ? real_value(real_of(value, from), to) : saturate(real_of(value, from), to);
  /* Straight to float: by way of double, a 64-bit integer would be rounded twice. */
  if (to == OKL_F32) return float_value(okl_is_signed(from) ? (float)value.i : (float)value.u);
  if (to == OKL_F64) return (okl_value){.f64 = okl_is_signed(from) ? (double)value.i : (double)value.u};
  return wrap(value.u, to);
}

/* All three are false for a NaN. */
static okl_value compare(okl_operator op, bool less, bool equal, bool greater) {
  switch (op) {
  case OKL_EQUAL: return (okl_value){.u = equal};
  case OKL_NOT_EQUAL: return (okl_value){.u = !equal};
  case OKL_LESS: return (okl_value){.u = less};
  case OKL_LESS_EQUAL: return (okl_value){.u = less || equal};
  case OKL_GREATER: return (okl_value){.u = greater};
  default: return (okl_value){.u = greater || equal};
  }
}

/* A double has over twice a float's digits, so rounding its result again gives the float's own. */
static okl_value operate_on_reals(okl_operator op, okl_scalar scalar, double left, double right) {
  switch (op) {
  case OKL_ADD: return real_value(left + right, scalar);
  case OKL_SUBTRACT: return real_value(left - right, scalar);
  case OKL_MULTIPLY: return real_value(left * right, scalar);
  case OKL_DIVIDE: return real_value(left / right, scalar);
  case OKL_NEGATE: return real_value(-left, scalar);
  case OKL_NOT: return (okl_value){.u = left == 0};
  default: return compare(op, (left < right), left == right, (left > right));
  }
}

static uint64_t operate_on_integers(okl_operator op, okl_scalar scalar, okl_value left, okl_value right) {
  bool is_signed = okl_is_signed(scalar);
  unsigned count = (unsigned)right.u & (8u * (unsigned)okl_scalar_bytes(scalar) - 1);
  switch (op) {
  case OKL_ADD: return left.u + right.u;
  case OKL_SUBTRACT: return left.u - right.u;
  case OKL_MULTIPLY: return left.u * right.u;
  /* The processor traps on the smallest integer divided by -1. */
  case OKL_DIVIDE:
    return !is_signed ? left.u / right.u : right.i == -1 ? -left.u : (uint64_t)(left.i / right.i);
  case OKL_REMAINDER: return !is_signed ? left.u % right.u : right.i == -1 ? 0 : (uint64_t)(left.i % right.i);
  case OKL_SHIFT_LEFT: return left.u << count;
  case OKL_SHIFT_RIGHT: return is_signed ? (uint64_t)(left.i >> count) : left.u >> count;
  case OKL_BIT_AND: return left.u & right.u;
  case OKL_BIT_OR: return left.u | right.u;
  case OKL_BIT_XOR: return left.u ^ right.u;
  case OKL_NEGATE: return -left.u;
  case OKL_COMPLEMENT: return ~left.u;
  case OKL_NOT: return !left.u;
  default: {
    bool less = is_signed ? left.i < right.i : left.u < right.u, equal = left.u == right.u;
    return compare(op, less, equal, !less && !equal).u;
  }
  }
}

bool okl_operate(okl_operator op, okl_scalar scalar, okl_value left, okl_value right, okl_value *out) {
  if (okl_is_real(scalar)) {
    *out = operate_on_reals(op, scalar, real_of(left, scalar), real_of(right, scalar));
    return true;
  }
  if (okl_is_division(op) && right.u == 0) return false;
  *out = wrap(operate_on_integers(op, scalar, left, right), scalar);
  return true;
}
