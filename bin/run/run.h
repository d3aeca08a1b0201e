/* `okl run`. */
#ifndef OKL_BIN_RUN_RUN_H
#define OKL_BIN_RUN_RUN_H

#include "bin/options.h"

extern const struct option run_options[];

/* As run_translate. */
int run_kernel(const char *name, int count, char **words);

#endif
