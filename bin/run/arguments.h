/* The NAME=VALUE operands of `okl run`. A function that returns false has printed why. */
#ifndef OKL_BIN_RUN_ARGUMENTS_H
#define OKL_BIN_RUN_ARGUMENTS_H

#include "bin/run/array.h"

typedef struct argument {
  okl_parameter_info parameter; /* Its strings are the kernel's. */
  okl_element element;          /* The parameter's. */
  const char *text;
  bool is_begun, is_made;
  host_array value; /* It has no data for a null pointer. */
} argument;

typedef struct argument_list {
  const okl_kernel *kernel;
  uint64_t seed;
  argument *items;
  int count;
} argument_list;

/* Makes one for each parameter of list->kernel. `operands` ends with NULL. */
bool make_arguments(argument_list *list, char **operands);
void free_arguments(argument_list *list);
/* Returns NULL after printing the names that there are. */
argument *find_argument(const argument_list *list, const char *name);
/* Reads a file as an array for the parameter. The caller frees out->data, whatever comes of it. */
bool read_argument_file(const argument *self, const char *path, host_array *out);
/* For one that is not memory. */
okl_argument pass_by_value(const argument *self);

#endif
