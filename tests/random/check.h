/* Runs a program on a device and holds the results against its reference. */
#ifndef OKL_TESTS_RANDOM_CHECK_H
#define OKL_TESTS_RANDOM_CHECK_H

#include "tests/random/program.h"

/* Returns the buffers that the reference leaves. */
char **run_reference(okl_arena *arena, const program *p, reference_function *reference);
/* Returns NULL if the device leaves the same, or else what went wrong. A stray access crashes. */
const char *check_on_device(okl_arena *arena, const program *p, const char *properties, char **expected);

#endif
