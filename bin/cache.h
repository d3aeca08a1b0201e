/* `okl cache`. */
#ifndef OKL_BIN_CACHE_H
#define OKL_BIN_CACHE_H

#include <stdbool.h>

#define CACHE_ACTIONS "list show verify clear"
#define CACHE_ACTIONS_HELP                                                                                   \
  "  list [KEY]                 list the kernels, the least recently used first\n"                           \
  "  show KEY                   print an entry's flags, log and source\n"                                    \
  "  verify [KEY]               name the damaged entries\n"                                                  \
  "  clear                      remove libokl's files, and no others\n"

/* `key` is the start of a key, or NULL. Returns false after printing why. */
bool run_cache_action(const char *action, const char *key);

/* Asks the user. Returns false after printing why. */
bool confirm_clearing(void);

#endif
