/* The data that `okl run` makes up. A function that returns false has printed why. */
#ifndef OKL_BIN_RUN_GENERATE_H
#define OKL_BIN_RUN_GENERATE_H

#include "bin/run/array.h"

typedef struct number_list {
  long double *items; /* From malloc. */
  size_t count;
} number_list;

typedef struct recipe {
  const char *name; /* Of the parameter. */
  number_list numbers;
  uint64_t seed;
} recipe;

typedef struct generator {
  const char *name, *usage;
  size_t fewest_numbers, most_numbers;
  bool (*fill)(const host_array *zeros, const recipe *how); /* NULL leaves them. */
} generator;

/* The one whose name is the first `length` bytes of `text`, or NULL. */
const generator *find_generator(const char *text, size_t length);
/* Repeats the recipe's numbers to the end of the array. */
bool fill_with_numbers(const host_array *zeros, const recipe *how);

#endif
