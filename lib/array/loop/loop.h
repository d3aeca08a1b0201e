/* One parallel loop in the making. Its ranges become a nest (nest.c) and its captures arguments
 * (loop.c); what is left is the form by which its kernel is found. Only if there is none are its texts read
 * (clauses.c, text.c) and its source printed (source.c). */
#ifndef OKL_ARRAY_LOOP_LOOP_H
#define OKL_ARRAY_LOOP_LOOP_H

#include "lib/array/fusion/fusion.h"

/* ---- The form: with the texts, all that decides the source. It has no padding. ---- */

enum { OKL_VARIES = INT8_MIN }; /* A step or stride that is an argument. */
enum { OKL_TILED_LOOPS = 3 };   /* The last of these counts through all slower ranges. */

typedef struct okl_range_form {
  int32_t tile; /* 0 if it is an argument. */
  int8_t step;
  bool starts_at_0;
  uint8_t level;
  uint8_t indices; /* Their type, if there are any. The start and step are then their offset and stride. */
} okl_range_form;

typedef struct okl_capture_form {
  uint32_t count; /* The dtype's, as a tuple. */
  uint8_t kind, scalar, rank;
  bool read_only;
  int8_t strides[OKL_MAX_RANK];
} okl_capture_form;

typedef struct okl_loop_form {
  char name[8];
  uint16_t count;
  uint8_t rank;
  uint8_t loops; /* One for each range, or OKL_TILED_LOOPS. */
  uint32_t index_type;
  okl_range_form ranges[OKL_MAX_RANK]; /* The fastest first. */
  okl_capture_form captures[OKL_MAX_CAPTURES];
} okl_loop_form;

enum { OKL_LOOP_TEXTS = 5 + OKL_MAX_RANK, OKL_MOST_KEY_TEXT = 200 };

typedef struct okl_loop_launch {
  const okl_parallel_loop *loop;
  okl_parallel_body body;
  okl_captures captures;
  okl_device *device;
  const okl_loop_range *ranges[OKL_MAX_RANK]; /* The fastest first. */
  int64_t counts[OKL_MAX_RANK];
  int argument_count, temporary_count;
  okl_argument arguments[OKL_MAX_CAPTURES * (2 + OKL_MAX_RANK) + 5 * OKL_MAX_RANK];
  okl_expr *temporaries[OKL_MAX_CAPTURES + OKL_MAX_RANK]; /* The values of lazy arrays. */
  union {
    okl_loop_form form;
    char key[sizeof(okl_loop_form) +
             OKL_LOOP_TEXTS * (OKL_MOST_KEY_TEXT + 1)]; /* Texts follow the captures. */
  };
} okl_loop_launch;

static inline void okl_pass(okl_loop_launch *launch, okl_argument argument) {
  launch->arguments[launch->argument_count++] = argument;
}
/* Gives a step's or stride's form, and passes it unless it is small. */
static inline int8_t okl_pass_stride(okl_loop_launch *launch, int64_t stride) {
  if (stride >= -1 && stride <= OKL_MOST_CONSTANT_STRIDE) return (int8_t)stride;
  okl_pass(launch, okl_arg_signed(stride));
  return OKL_VARIES;
}

/* ---- loop.c ---- */

/* Lends the stored values of an array until the launch is over. NULL with okl_expr_failure if it cannot. */
const okl_expr *okl_values_for_loop(okl_loop_launch *launch, const okl_array *array);

/* ---- nest.c ---- */

/* Checks the ranges, and gives them their forms and arguments. */
okl_status okl_take_ranges(okl_loop_launch *launch);
/* Does the same for the tiles, once the device is known. */
okl_status okl_choose_tiles(okl_loop_launch *launch);

/* ---- clauses.c ---- */

/* How a result's values are combined. */
typedef struct okl_loop_operator {
  const char *name;
  const char *update;   /* With $0 for the target and $1 for the value. */
  const char *identity; /* NULL for an extreme of the type, which `how` picks. */
  okl_reduction how;
  okl_number_kind highest_kind;
} okl_loop_operator;

/* What the names and the reductions say of one capture. Words that are absent have no length. */
typedef struct okl_loop_variable {
  okl_word name, type;
  const okl_loop_operator *built_in;
  okl_word function, identity;
} okl_loop_variable;

static inline bool okl_is_reduced(const okl_loop_variable *variable) { return variable->function.length; }

/* Also checks them against the captures and the indices. */
okl_status okl_read_clauses(const okl_loop_launch *launch, okl_loop_variable variables[OKL_MAX_CAPTURES]);

/* ---- text.c ---- */

/* The end of the token, comment or blank at `text`, for any token that matters here. */
const char *okl_skip_token(const char *text);
/* The first `stop` or unmatched closing bracket from `text` on, or else its end. */
const char *okl_skip_balanced(const char *text, char stop);
bool okl_has_token(const char *text, const char *word);
/* Whether it has a `break` that is in no loop or switch of its own. */
bool okl_has_outer_break(const char *text);
/* A copy of `text` in which x[i][j] is x(i ,j) for each of these arrays. NULL if memory runs out. */
char *okl_subscripts_to_calls(const char *text, int count, const okl_word *arrays, const int *ranks);
/* The body's text, broken into the lines that it has in its file; NULL if it is not found there. */
char *okl_lines_as_in_file(okl_parallel_body body);

/* ---- source.c ---- */

okl_status okl_build_loop(const okl_loop_launch *launch, okl_key key, const okl_kernel **out);

#endif
