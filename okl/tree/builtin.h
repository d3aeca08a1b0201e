/* The functions that every kernel may call with no declaration. */
#ifndef OKL_TREE_BUILTIN_H
#define OKL_TREE_BUILTIN_H

#include "okl/value.h"

/* The built-ins that some pass or emitter treats on their own. */
typedef enum okl_builtin_kind {
  /* Pure math that the target's library provides as `name` for double and with an `f` for float. */
  OKL_BUILTIN_MATH,
  OKL_BUILTIN_FMA,
  OKL_BUILTIN_SQRT,
  OKL_BUILTIN_ABS, /* abs, labs and fabs, of any arithmetic type. */
  /* min, max, fmin and fmax, of any arithmetic type. min(a, b) is `b < a || a != a ? b : a`, so a NaN
   * gives way to a number. */
  OKL_BUILTIN_MIN,
  OKL_BUILTIN_MAX,
  OKL_BUILTIN_RECODE,   /* Between a float and bits; see okl_recoding. */
  OKL_BUILTIN_CLASSIFY, /* isnan, isinf, isfinite, signbit: a real in, int 0 or 1 out. */
  OKL_BUILTIN_MATH_OUT, /* Library math that also stores through pointers: sincos, frexp, modf. */
  /* atomicAdd(pointer, value), and Sub, Min, Max, Exch, And, Or and Xor; atomicCAS(pointer, expected, value).
   * Each returns the old value. */
  OKL_BUILTIN_ATOMIC,
  OKL_BUILTIN_PRINTF,
  OKL_BUILTIN_COLLECTIVE, /* See okl/tree/collective.h. No emitter meets one. */
  OKL_BUILTIN_VENDOR      /* Printed as `name`, for the back-end compiler to resolve. May have any effect. */
} okl_builtin_kind;

typedef struct okl_builtin {
  const char *name; /* Without the `f`: sinf(x) is sin of x converted to float. */
  okl_builtin_kind kind;
  const char *signature; /* The checker's; see builtin.c. */
} okl_builtin;

/* A function in the target's own language that a pass supplies. The printer defines it on first use. */
typedef struct okl_supplied_builtin {
  okl_builtin builtin; /* First, so that a node leads here. Of the kind OKL_BUILTIN_VENDOR. */
  const char *definition;
  double instructions; /* A guess at those of one call on a CPU. */
} okl_supplied_builtin;

/* What 16-bit floats are made from. Each takes a float and gives an unsigned, or the other way round. A half
 * is rounded to nearest even. Every NaN becomes 0x7e00, since processors differ in what they keep of one. */
typedef enum okl_recoding {
  OKL_FLOAT_TO_BITS,
  OKL_BITS_TO_FLOAT,
  OKL_FLOAT_TO_HALF,
  OKL_HALF_TO_FLOAT,
  OKL_RECODING_COUNT
} okl_recoding;
okl_recoding okl_recoding_of(const okl_builtin *builtin);

/* Returns NULL if there is none. */
const okl_builtin *okl_find_builtin(const char *name);
/* The built-ins in turn; NULL past the last. */
const okl_builtin *okl_builtin_at(int index);
/* Whether a call only computes a value. */
static inline bool okl_is_pure_builtin(const okl_builtin *builtin) {
  return builtin->kind <= OKL_BUILTIN_CLASSIFY;
}
/* Whether IEEE 754 fixes every bit of the result, so that all back ends agree on it. */
bool okl_is_exact_builtin(const okl_builtin *builtin);
/* Computes a pure built-in whose first argument has the type `scalar`. Returns false for any other. */
bool okl_call_builtin(const okl_builtin *builtin, okl_scalar scalar, const okl_value *arguments,
                      okl_value *out);

#endif
