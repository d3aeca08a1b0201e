/* `okl check`. */
#ifndef OKL_BIN_CHECK_H
#define OKL_BIN_CHECK_H

#include "bin/options.h"

extern const struct option check_options[];

/* As run_translate. */
int run_check(const char *name, int count, char **words);

#endif
