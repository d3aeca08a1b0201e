/* What the benchmark programs share. */
#ifndef OKL_BENCH_TIMING_H
#define OKL_BENCH_TIMING_H

#include <err.h>
#include <okl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline void check(okl_status status) {
  if (status != OKL_OK) errx(1, "%s", okl_error_message());
}

/* In seconds. */
static inline double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static inline int compare_times(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Sorts `times`. */
static inline double median(double *times, size_t count) {
  qsort(times, count, sizeof *times, compare_times);
  return times[count / 2];
}

#endif
