/* The application's OpenMP threads. Without OpenMP, a team of one. */
#ifndef OKL_CPU_TEAM_H
#define OKL_CPU_TEAM_H

#include <stdint.h>

typedef void okl_team_task(void *context, int thread, int threads);

#ifdef _OPENMP
#include <omp.h>

enum { OKL_HAS_OPENMP = 1 };
static inline int okl_team_limit(void) { return omp_get_max_threads(); }

/* Always asks for the whole team: libgomp ends and restarts threads when the size changes. */
static inline void okl_team_run(okl_team_task *task, void *context) {
#pragma omp parallel
  task(context, omp_get_thread_num(), omp_get_num_threads());
}
#else
enum { OKL_HAS_OPENMP = 0 };
static inline int okl_team_limit(void) { return 1; }
static inline void okl_team_run(okl_team_task *task, void *context) { task(context, 0, 1); }
#endif

/* Where part number `part` starts, when `total` things are cut into `parts` that differ by at most one. */
static inline int64_t okl_part_start(int64_t total, int64_t part, int64_t parts) {
  int64_t extra = total % parts;
  return total / parts * part + (part < extra ? part : extra);
}

#endif
