/* The data of `okl run`, on the host. A function that returns false has printed why. */
#ifndef OKL_BIN_RUN_ARRAY_H
#define OKL_BIN_RUN_ARRAY_H

#include "bin/options.h"
#include "okl/compare.h"

enum { MOST_AXES = 64 };

/* In C's order and this machine's byte order. */
typedef struct host_array {
  okl_element element;
  int rank;
  size_t shape[MOST_AXES], bytes;
  char *data; /* From malloc. */
} host_array;

/* Sets `bytes` from the element and the shape. Returns false, silently, if no machine has that many. */
bool measure_array(host_array *array);
/* The same, and makes zeros. `name` is for messages. */
bool allocate_array(host_array *array, const char *name);

/* Whether it is numbers of one type, with no padding; and whether it is only bytes. */
bool is_uniform(const okl_element *element);
bool is_opaque(const okl_element *element);

/* Gives an array from the file at `path` the layout of a parameter, if it holds the same numbers. */
bool conform_array(host_array *array, const char *path, const okl_parameter_info *parameter,
                   const okl_element *wanted);

/* ---- Numbers. A long double holds each of them exactly, and a complex one is two. ---- */

typedef struct number_cursor {
  const host_array *array;
  size_t element_start, index;
  int run;
  okl_dtype scalar; /* These two are of the number in hand. */
  char *at;
} number_cursor;

/* Start from {array}. Returns false after the last. */
bool next_number(number_cursor *cursor);

bool is_real(okl_dtype scalar);
/* Of an integer type. */
long double most_of(okl_dtype scalar);
long double load_number(okl_dtype scalar, const char *at);
/* Returns false, silently, for a value that an integer type cannot hold. */
bool store_number(okl_dtype scalar, char *at, long double value);
/* The type of a complex number's parts, or else `scalar`. */
okl_dtype part_of(okl_dtype scalar);

#endif
