/* A task starts by one store, which all threads watch, and ends up a tree of signals with one writer each. So
 * a round costs a few cache misses on any number of cores, and no system call unless a thread has gone to
 * sleep. */
#include "lib/backends/cpu/crew.h"

#include "lib/base/clock.h"
#include "lib/base/cores.h"
#include "lib/base/surroundings.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A waiting thread looks LOOKS times, and if it has a core of its own goes on for PATIENCE nanoseconds, which
 * is a few times what waking it costs. On a busy machine, spinning for longer or yielding loses whole time
 * slices. */
enum { LOOKS = 128, PATIENCE = 100000, BRANCHES = 4 };

static int spinning_threads; /* The most that may wait by spinning. */

static void count_spinning_threads(void) {
  const char *policy = okl_variable("OMP_WAIT_POLICY");
  spinning_threads = policy && strcasecmp(policy, "passive") == 0 ? 0 : okl_usable_cores().count;
}

static inline void relax(void) {
#if defined __x86_64__
  __builtin_ia32_pause();
#elif defined __aarch64__
  __asm__ volatile("yield");
#endif
}

/* Both this and a sleeper write and then read in sequential consistency, so one of them sees the other. */
static void post(okl_signal *signal, unsigned round) {
  signal->round = round;
  if (signal->sleepers) syscall(SYS_futex, &signal->round, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

static bool comes_soon(const okl_signal *signal, unsigned round) {
  for (int look = 0; look < LOOKS; ++look, relax())
    if (atomic_load_explicit(&signal->round, memory_order_acquire) == round) return true;
  return false;
}

/* The signal is at the round before, or at this one. */
static void await(okl_signal *signal, unsigned round, int patience) {
  if (comes_soon(signal, round)) return;
  for (int64_t end = okl_nanoseconds() + patience; okl_nanoseconds() < end;)
    if (comes_soon(signal, round)) return;
  ++signal->sleepers;
  while (signal->round != round)
    syscall(SYS_futex, &signal->round, FUTEX_WAIT_PRIVATE, round - 1, NULL, NULL, 0);
  --signal->sleepers;
}

static void await_branches(okl_signal *done, int thread, int threads, unsigned round, int patience) {
  for (int i = BRANCHES * thread + 1; i <= BRANCHES * (thread + 1) && i < threads; ++i)
    await(&done[i], round, patience);
}

void okl_crew_start(okl_crew *crew, int limit, okl_signal *done) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, count_spinning_threads);
  *crew = (okl_crew){.done = done, .limit = limit, .patience = limit <= spinning_threads ? PATIENCE : 0};
  for (int i = 0; i < limit; ++i) done[i] = (okl_signal){0};
}

/* The first thread's own `done` counts the rounds, so that it need not fetch `start` before it writes that.
 */
static unsigned announce(okl_crew *crew, okl_team_task *task, void *context) {
  unsigned round = atomic_load_explicit(&crew->done->round, memory_order_relaxed) + 1;
  atomic_store_explicit(&crew->done->round, round, memory_order_relaxed);
  crew->start.task = task;
  crew->start.context = context;
  post(&crew->start, round);
  return round;
}

void okl_crew_run(okl_crew *crew, okl_team_task *task, void *context) {
  unsigned round = announce(crew, task, context);
  task(context, 0, crew->threads);
  await_branches(crew->done, 0, crew->threads, round, crew->patience);
}

void okl_crew_dismiss(okl_crew *crew) { announce(crew, NULL, NULL); }

void okl_crew_serve(okl_crew *crew, int thread, int threads) {
  okl_signal *done = crew->done;
  int patience = crew->patience;
  for (unsigned round = 1;; ++round) {
    await(&crew->start, round, patience);
    if (!crew->start.task) return;
    crew->start.task(crew->start.context, thread, threads);
    await_branches(done, thread, threads, round, patience);
    post(&done[thread], round);
  }
}
