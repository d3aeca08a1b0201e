/* Finds the name that a misspelt one was meant to be. */
#ifndef OKL_BASE_NEAREST_H
#define OKL_BASE_NEAREST_H

#include "okl/base/arena.h"

/* Start from {.written = name}, then offer each candidate. Of equally near ones, the first wins. */
typedef struct okl_nearest {
  const char *written;
  const char *best; /* NULL while none is near enough. */
  int distance;
} okl_nearest;

void okl_consider(okl_nearest *nearest, const char *candidate);
/* The end of a message: "; did you mean 'best'?", or "". */
const char *okl_suggestion(okl_arena *arena, const okl_nearest *nearest);

#endif
