/* `okl translate`, which is also the program occa-translate. */
#ifndef OKL_BIN_TRANSLATE_H
#define OKL_BIN_TRANSLATE_H

#include "bin/options.h"

extern const struct option translate_options[];

/* Reads its own options, from words[1] on. `name` is what help calls the command. Gives the exit status. */
int run_translate(const char *name, int count, char **words);

#endif
