/* Library math as table-free vector code: the text of each function, and the numbers that it names.
 *
 * One text serves floats and doubles, and every width. In it, `$real` is the vector type, `$bits` is its
 * unsigned twin, `$mad` is a multiply-add that is fused where the CPU can, and any other `$name` is an
 * okl_math_numbers. No result depends on whether a compiler contracts the text. */
#ifndef OKL_EMIT_VECTOR_RECIPES_H
#define OKL_EMIT_VECTOR_RECIPES_H

#include "okl/compiler.h"

typedef struct okl_math_recipe {
  const char *name;
  /* Statements that compute `result` from `x`, and `y` if there are two arguments. */
  const char *text;
  int instructions;
  okl_scalar needed_for; /* The type, if any, in which libmvec exceeds the manual's bound at some width. */
  bool beats_library;    /* Measured against libmvec, on a CPU with fused multiply-adds. */
  bool needs_fma;
  bool has_domain; /* The text also computes the mask `covered`, and leaves the other lanes to libm. */
} okl_math_recipe;

/* A constant, or the coefficients of a polynomial from the lowest up. `$name(v)` evaluates a polynomial. */
typedef struct okl_math_numbers {
  const char *name;
  const char *for_float, *for_double; /* Separated by spaces. */
} okl_math_numbers;

/* Only SSE2 has neither wide registers nor many. */
static inline bool okl_has_fma(const okl_vector_unit *cpu) { return cpu->bytes > 16 || cpu->registers > 16; }

/* Each returns NULL if there is none. */
const okl_math_recipe *okl_math_recipe_named(const char *name);
const okl_math_numbers *okl_math_numbers_named(const char *name);

#endif
