/* Formulas in Fortran's syntax. What returns an expression is a builder. */
#ifndef OKL_ARRAY_FORMULA_FORTRAN_H
#define OKL_ARRAY_FORMULA_FORTRAN_H

#include "lib/array/formula/formula.h"

#include <strings.h>

static inline bool okl_same_name(okl_word a, okl_word b) {
  return a.length == b.length && strncasecmp(a.text, b.text, (size_t)a.length) == 0;
}
static inline bool okl_name_is(okl_word name, const char *text) {
  return okl_same_name(name, (okl_word){(int)strlen(text), text});
}

/* ---- fortran_operators.c ---- */

/* The operations that NumPy lacks. They follow its own, so that one int holds either. */
enum {
  OKL_FORTRAN_QUOTIENT = OKL_OP_WHERE + 1, /* Of integers, towards 0. */
  OKL_FORTRAN_MOD,
  OKL_FORTRAN_REAL_MOD,
  OKL_FORTRAN_SIGN, /* Of integers. */
  OKL_FORTRAN_ANINT,
  OKL_FORTRAN_GAMMA,
  OKL_FORTRAN_LOG_GAMMA,
  OKL_FORTRAN_CMPLX,
  OKL_FORTRAN_DIM,
  OKL_FORTRAN_EQV
};

/* These apply Fortran's rules: types are not weak, an integer takes the type of a real, and only scalars
 * broadcast. */
okl_expr *okl_fortran_unary(int op, okl_expr *a);
okl_expr *okl_fortran_binary(int op, okl_expr *a, okl_expr *b);
okl_expr *okl_fortran_merge(okl_expr *if_true, okl_expr *if_false, okl_expr *mask);
/* `expr`, if its shape is `shape` or it is a scalar. */
okl_expr *okl_fortran_conform(const okl_shape *shape, okl_expr *expr);
/* The value of a scalar integer that needs no array. Returns false, as a builder fails, if it is none. */
bool okl_fortran_integer(okl_formula_reader *reader, const okl_expr *expr, int64_t *out);
/* Reads a dim=, which counts from 1 to `rank` and is 1 if it is NULL. It fails as a builder does. */
bool okl_fortran_axis(okl_formula_reader *reader, const okl_expr *dim, int rank, int *out);
/* The type with the kind parameter `bytes`; or OKL_BYTE, as a builder fails. */
okl_dtype okl_fortran_type(okl_number_kind kind, int64_t bytes);

/* ---- fortran_intrinsics.c ---- */

enum { OKL_MOST_FORTRAN_ARGUMENTS = 8 };

typedef struct okl_intrinsic {
  const char *name;
  /* It borrows the arguments, which are NULL where they were left out. */
  okl_expr *(*build)(okl_formula_reader *reader, int code, okl_expr *const *arguments);
  int code, required;
  const char *parameters[OKL_MOST_FORTRAN_ARGUMENTS];
} okl_intrinsic;

/* NULL if there is none. */
const okl_intrinsic *okl_find_intrinsic(okl_word name);

#endif
