/* Reads formulas. There is no tree of syntax: each construct builds its expression as it is read. */
#ifndef OKL_ARRAY_FORMULA_FORMULA_H
#define OKL_ARRAY_FORMULA_FORMULA_H

#include "lib/array/expr.h"

typedef struct okl_formula_reader {
  const char *text, *at;
  const char *fault; /* Where the first failure was. */
  int depth;
  okl_captures captures;
  okl_word names[OKL_MAX_CAPTURES];
  okl_expr *values[OKL_MAX_CAPTURES]; /* Made at their first use. */
  bool is_statement;                  /* If so, its numbers remember which captures they are. */
  uint32_t inspected;                 /* A bit for each capture whose value has shaped the expression. */
  const int64_t *const *lower_bounds; /* In Fortran's syntax: NULL or the first indices of each capture. */
} okl_formula_reader;

/* How a statement is read. */
typedef struct okl_formula_syntax {
  /* The place among the captures of the name that comes next, or -1. */
  int (*peek_capture)(okl_formula_reader *reader);
  /* A name with any subscripts and attributes. */
  okl_expr *(*read_target)(okl_formula_reader *reader);
  /* "= EXPRESSION" or "+= EXPRESSION", to the end. The old value is that of `target` or, if that is NULL, of
   * the capture. */
  okl_expr *(*read_update)(okl_formula_reader *reader, const okl_expr *target, int capture);
} okl_formula_syntax;

extern const okl_formula_syntax okl_numpy_syntax, okl_fortran_syntax;

/* ---- numpy.c. What returns an expression is a builder. ---- */

okl_status okl_open_formula(okl_formula_reader *reader, const char *text, okl_captures captures);
/* Frees what it holds, and completes `inspected`. Returns `status`; if that is a failure of the text, it adds
 * the place to the message. */
okl_status okl_close_formula(okl_formula_reader *reader, okl_status status);
okl_expr *okl_captured_value(okl_formula_reader *reader, int index);
/* Returns false for an operation that is not one of arithmetic, or that overflows. */
bool okl_fold_operation(okl_op op, int64_t a, int64_t b, int64_t *out);
/* The value of an expression of integers. Returns false, as a builder fails, if it is none. */
bool okl_fold_integer(okl_formula_reader *reader, const okl_expr *expr, int64_t *out);

/* ---- numpy_functions.c ---- */

enum { OKL_MOST_PARAMETERS = 4, OKL_MOST_ITEMS = 32 };

/* A list, or one expression. It has none if it was None or left out. */
typedef struct okl_formula_argument {
  int count;
  okl_expr *items[OKL_MOST_ITEMS];
} okl_formula_argument;

typedef struct okl_function okl_function;
/* It borrows the arguments. */
typedef okl_expr *okl_function_builder(okl_formula_reader *reader, int code,
                                       const okl_formula_argument *arguments);

struct okl_function {
  okl_function_builder *build;
  int code, required;
  const char *parameters[OKL_MOST_PARAMETERS]; /* A name that starts with a `*` takes a list. */
  const char
      *instead; /* Unless NULL, only the first is taken by position, and this is what a second calls for. */
};

bool okl_find_function(okl_word name, okl_function *out);

#endif
