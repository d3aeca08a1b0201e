/* The algebra's functions by name, and the one grammar in which text and kernels call them:
 *
 *   value := term [':' term]
 *   term  := '(' value {',' value} [','] ')' | function '(' value {',' value} ')' | '_' | operand
 *
 * As in Python, `(x)` is x and `(x,)` is a tuple. */
#ifndef OKL_LAYOUT_LANGUAGE_H
#define OKL_LAYOUT_LANGUAGE_H

#include "okl/layout/layout.h"

/* clang-format off */
typedef enum okl_layout_function {
  OKL_FN_LAYOUT, OKL_FN_ROW_MAJOR, OKL_FN_OFFSET, OKL_FN_SWIZZLE,
  OKL_FN_SIZE, OKL_FN_COSIZE, OKL_FN_RANK, OKL_FN_DEPTH, OKL_FN_SHAPE, OKL_FN_STRIDE, OKL_FN_MODE,
  OKL_FN_INDEX, OKL_FN_COORDINATE, OKL_FN_SLICE,
  OKL_FN_FLATTEN, OKL_FN_COALESCE, OKL_FN_FILTER, OKL_FN_COMPOSITION, OKL_FN_COMPLEMENT,
  OKL_FN_RIGHT_INVERSE, OKL_FN_LEFT_INVERSE,
  OKL_FN_LOGICAL_DIVIDE, OKL_FN_ZIPPED_DIVIDE, OKL_FN_TILED_DIVIDE,
  OKL_FN_LOGICAL_PRODUCT, OKL_FN_ZIPPED_PRODUCT, OKL_FN_TILED_PRODUCT,
  OKL_FN_BLOCKED_PRODUCT, OKL_FN_RAKED_PRODUCT,
  OKL_FN_TILE, OKL_FN_TILE_COUNT, OKL_FN_PARTITION,
  OKL_FN_COUNT
} okl_layout_function;
/* clang-format on */

enum {
  OKL_MOST_LAYOUT_ARGUMENTS = 4,
  OKL_MOST_LAYOUT_DEPTH = 23,                         /* Of a value that is to be printed and read back. */
  OKL_MOST_LAYOUT_NESTING = OKL_MOST_LAYOUT_DEPTH + 2 /* Of parentheses. An offset and a swizzle add two. */
};

typedef struct okl_layout_call {
  okl_layout_function function;
  int count;
  const okl_mapping *arguments[OKL_MOST_LAYOUT_ARGUMENTS];
} okl_layout_call;

const char *okl_layout_function_name(okl_layout_function function);
/* OKL_FN_COUNT if there is none. */
okl_layout_function okl_find_layout_function(const char *name, size_t length);
/* Fails, and offers the nearest name. */
_Noreturn void okl_refuse_layout_function(okl_algebra *algebra, const char *start, size_t length);
/* Checks the arguments and computes the result. A failure's message begins with the call. */
void okl_call_layout_function(okl_algebra *algebra, const okl_layout_call *call, okl_mapping *out);

/* Where the grammar takes its words from. Embed it first in a source's own state. */
typedef struct okl_layout_reader {
  okl_algebra *algebra;
  const void *(*here)(struct okl_layout_reader *reader);
  /* Each of these takes what it names if that comes next. `_` counts as a punctuator. */
  bool (*accept)(struct okl_layout_reader *reader, char punctuator);
  okl_layout_function (*accept_function)(struct okl_layout_reader *reader);
  bool (*accept_operand)(struct okl_layout_reader *reader, okl_mapping *out);
  const void *blamed; /* After a failure, the `here` of what caused it. */
  int depth;
} okl_layout_reader;

void okl_read_value(okl_layout_reader *reader, okl_mapping *out);
/* Reads what follows an opening parenthesis. */
void okl_read_tuple(okl_layout_reader *reader, okl_mapping *out);
/* Reads the parentheses after a function's name, which was at `start`. */
void okl_read_call(okl_layout_reader *reader, okl_layout_function function, const void *start,
                   okl_mapping *out);

/* Evaluates all of `text`. A failure's message says where. */
void okl_read_mapping(okl_algebra *algebra, const char *text, okl_mapping *out);

#endif
