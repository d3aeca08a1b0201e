/* Runs a task on the application's OpenMP threads. */
#include "lib/backends/cpu/team.h"

#include "lib/backends/cpu/crew.h"
#include "lib/base/cores.h"
#include "lib/base/surroundings.h"

#include <pthread.h>

_Thread_local bool okl_has_team;

#ifdef _OPENMP
#include <omp.h>

/* OpenMP's default is a thread for each core that the process may run on. That is far too many where other
 * ranks have the same cores, or a quota pays for a few, since the threads of a team spin for each other. */
static int default_size = -1, fair_size;

static void find_sizes(void) {
  if (okl_variable("OMP_NUM_THREADS")) return;
  int processors = omp_get_num_procs();
  fair_size = okl_usable_cores().count;
  if (fair_size < processors) default_size = processors;
}

void okl_team_prepare(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_sizes);
}

static _Thread_local okl_crew *held; /* The one that this thread leads. */

int okl_team_limit(void) {
  if (held) return held->limit;
  int asked = okl_is_forked ? 1 : omp_get_max_threads();
  return asked == default_size ? fair_size : asked;
}

/* Always asks for the same number: libgomp ends and restarts threads when the size changes. */
void okl_team_run(okl_team_task *task, void *context) {
  if (held) {
    okl_crew_run(held, task, context);
    return;
  }
  int threads = okl_team_limit();
  if (threads == 1) {
    task(context, 0, 1);
    return;
  }
  okl_has_team = true;
#pragma omp parallel num_threads(threads)
  task(context, omp_get_thread_num(), omp_get_num_threads());
}

typedef struct hold {
  okl_crew crew;
  void (*lead)(void *context);
  void *context;
} hold;

static void take_part(void *context, int thread, int threads) {
  hold *h = context;
  if (thread > 0) {
    okl_crew_serve(&h->crew, thread, threads);
    return;
  }
  h->crew.threads = threads;
  held = &h->crew;
  h->lead(h->context);
  held = NULL;
  okl_crew_dismiss(&h->crew);
}

void okl_team_hold(void (*lead)(void *context), void *context) {
  int limit = okl_team_limit();
  okl_signal done[limit];
  hold h = {.lead = lead, .context = context};
  okl_crew_start(&h.crew, limit, done);
  okl_team_run(take_part, &h);
}

void okl_team_forget_if_lost(void) {
  if (okl_is_forked) omp_set_num_threads(1);
}
#else
void okl_team_prepare(void) {}
int okl_team_limit(void) { return 1; }
void okl_team_run(okl_team_task *task, void *context) { task(context, 0, 1); }
void okl_team_hold(void (*lead)(void *context), void *context) { lead(context); }
void okl_team_forget_if_lost(void) {}
#endif
