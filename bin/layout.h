/* `okl layout`. */
#ifndef OKL_BIN_LAYOUT_H
#define OKL_BIN_LAYOUT_H

#include "bin/options.h"

extern const struct option layout_options[];

/* As run_translate. */
int run_layout(const char *name, int count, char **words);

#endif
