/* Reads formulas. There is no tree of syntax: each construct builds its expression as it is read. */
#ifndef OKL_ARRAY_FORMULA_H
#define OKL_ARRAY_FORMULA_H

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
} okl_formula_reader;

/* ---- formula.c. What returns an expression is a builder. ---- */

okl_status okl_open_formula(okl_formula_reader *reader, const char *text, okl_captures captures);
/* Frees what it holds, and completes `inspected`. Returns `status`; if that is a failure of the text, it adds
 * the place to the message. */
okl_status okl_close_formula(okl_formula_reader *reader, okl_status status);
/* The place among the captures of the name that comes next, or -1. */
int okl_peek_capture(okl_formula_reader *reader);
/* A name with any subscripts and attributes. */
okl_expr *okl_read_target(okl_formula_reader *reader);
/* "= EXPRESSION" or "+= EXPRESSION", to the end. The old value is that of `target` or, if that is NULL, of
 * the capture. */
okl_expr *okl_read_update(okl_formula_reader *reader, const okl_expr *target, int capture);
okl_expr *okl_read_to_end(okl_formula_reader *reader);
/* The value of an expression of integers. Returns false, as a builder fails, if it is none. */
bool okl_fold_integer(okl_formula_reader *reader, const okl_expr *expr, int64_t *out);

/* ---- functions.c ---- */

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
