/* The element-wise operations: their rules of type, and their OKL. */
#ifndef OKL_ARRAY_OPERATIONS_H
#define OKL_ARRAY_OPERATIONS_H

#include "lib/array/dtypes.h"

#include <stdio.h>

/* What an operation does with a type for which it has no text. */
typedef enum okl_widening {
  OKL_REFUSES,
  OKL_WIDENS_BOOL,      /* To int8. */
  OKL_WIDENS_TO_REAL,   /* Bools and integers, to the narrowest real that holds them. */
  OKL_WIDENS_TO_DOUBLE, /* The same. */
  OKL_TAKES_TRUTH       /* Anything, to bool. */
} okl_widening;

typedef enum okl_outcome { OKL_GIVES_SAME, OKL_GIVES_BOOL, OKL_GIVES_PART } okl_outcome;

typedef struct okl_operation {
  const char *name;
  int arity;
  okl_widening widening;
  okl_outcome outcome;
  /* An expression for each kind of type, in which $0, $1 and $2 are the terms, $T their type, $P that of its
   * parts, $U an unsigned type that is at least as wide, and $B its bits. */
  const char *text[OKL_KIND_COUNT];
  const char *helpers; /* That the text calls. */
} okl_operation;

enum { OKL_OP_COUNT = OKL_OP_WHERE + 1 };
extern const okl_operation okl_operations[OKL_OP_COUNT];

/* The type in which a kernel holds values of `dtype`: a 16-bit real is a float that has been rounded. */
static inline const char *okl_working_type(okl_dtype dtype) {
  return okl_dtype_name(okl_is_16_bit_real(dtype) ? OKL_FLOAT : dtype);
}

/* Print an expression of the variables `terms`, whose type is `dtype`. Its result is yet to be converted. */
void okl_write_operation(FILE *source, okl_op op, okl_dtype dtype, const char *const *terms);
void okl_write_cast(FILE *source, okl_dtype to, okl_dtype dtype, const char *term);
void okl_write_literal(FILE *source, const okl_term *number);

#endif
