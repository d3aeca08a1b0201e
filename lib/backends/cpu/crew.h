/* The threads of a parallel region that stays open, to which the first hands one task after another. */
#ifndef OKL_CPU_CREW_H
#define OKL_CPU_CREW_H

#include "lib/backends/cpu/cpu.h"
#include "lib/backends/cpu/team.h"

#include <stdalign.h>

/* A cache line that one thread writes and others wait for. The task travels in the same line. */
typedef struct okl_signal {
  alignas(OKL_CACHE_LINE) atomic_uint round;
  atomic_int sleepers;
  okl_team_task *task;
  void *context;
} okl_signal;

typedef struct okl_crew {
  okl_signal start;
  okl_signal *done; /* For each thread: it has ended the round, and so have those below it in a tree. */
  int limit;        /* The threads that were asked for. */
  int threads;      /* Those that came. Only the first uses this. */
  int patience;     /* For how many nanoseconds a thread spins before it sleeps. */
} okl_crew;

/* Before the region. `done` has room for `limit`. */
void okl_crew_start(okl_crew *crew, int limit, okl_signal *done);
/* On the first thread. A run returns when all have done the task. */
void okl_crew_run(okl_crew *crew, okl_team_task *task, void *context);
void okl_crew_dismiss(okl_crew *crew);
/* On each of the others, until it is dismissed. */
void okl_crew_serve(okl_crew *crew, int thread, int threads);

#endif
