/* The monotonic clock. */
#ifndef OKL_BASE_CLOCK_H
#define OKL_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline int64_t okl_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

#endif
