/* Threads that compile while the application goes on, and what keeps them safe across fork and exit. A worker
 * ends as soon as it finds nothing to do: starting one costs a thousandth of a compile. */
#include "lib/base/workers.h"

#include "lib/base/cores.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

enum {
  MOST_WORKERS = 32,       /* Each holds a compiler's memory. */
  MOST_QUEUED = 256,       /* Each holds a build's. */
  STACK_BYTES = 256 << 20, /* Compilers recurse on deep expressions. Only the pages in use cost anything. */
};

atomic_int okl_running_tasks;
bool okl_is_forked;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static okl_task tasks = {.previous = &tasks, .next = &tasks}; /* A ring of the unfinished, oldest first. */
static struct {
  okl_cores cores;
  uint64_t started;
  int queued;
  int seekers;        /* Workers that have no task. */
  int at_loader;      /* Those of them that wait for the dynamic loader. */
  int holders, forks; /* Threads that hold forks back, and that wait to fork. */
} pool;
static bool is_exiting;
static _Thread_local int hold_depth;

/* ---- Holding forks back. Static functions from here on are called with the mutex, unless they take it. ----
 */

static void hold(void) {
  if (hold_depth++) return;
  while (pool.forks) pthread_cond_wait(&changed, &mutex);
  ++pool.holders;
}

static void allow(void) {
  if (--hold_depth == 0 && --pool.holders == 0 && pool.forks) pthread_cond_broadcast(&changed);
}

void okl_hold_forks(void) {
  pthread_mutex_lock(&mutex);
  hold();
  pthread_mutex_unlock(&mutex);
}

void okl_allow_forks(void) {
  pthread_mutex_lock(&mutex);
  allow();
  pthread_mutex_unlock(&mutex);
}

/* ---- Workers ---- */

static void leave_ring(okl_task *task) {
  task->previous->next = task->next;
  task->next->previous = task->previous;
  task->previous = task->next = task;
}

/* Runs a queued task, while forks are held. */
static void run(okl_task *task) {
  task->state = OKL_TASK_RUNNING;
  if (task->next != task) --pool.queued;
  ++okl_running_tasks;
  pthread_mutex_unlock(&mutex);
  task->run(task);
  pthread_mutex_lock(&mutex);
  --okl_running_tasks;
  leave_ring(task);
  task->state = OKL_TASK_DONE;
  pthread_cond_broadcast(&changed);
}

static int count_free_cores(void) {
  return (pool.cores.count < MOST_WORKERS ? pool.cores.count : MOST_WORKERS) - okl_running_tasks;
}

/* A library's constructors and destructors run with the dynamic loader locked, and vendors' compilers need
 * that lock. So no worker begins a task until the lock has been free, and such code runs what it waits for
 * itself. Returns the number of the last task that may be begun. */
static uint64_t pass_loader(void) {
  uint64_t last = pool.started;
  ++pool.at_loader;
  pthread_mutex_unlock(&mutex);
  dladdr(NULL, &(Dl_info){0});
  pthread_mutex_lock(&mutex);
  --pool.at_loader;
  return last;
}

static bool has_work(void) { return pool.queued && count_free_cores() > 0; }

static void run_oldest(uint64_t last) {
  okl_task *task = tasks.next;
  while (task->state != OKL_TASK_QUEUED) task = task->next;
  if (task->number > last) return;
  --pool.seekers;
  run(task);
  ++pool.seekers;
}

static void *work(void *unused) {
  pthread_setname_np(pthread_self(), "okl-compile");
  pthread_mutex_lock(&mutex);
  while (has_work()) {
    uint64_t last = pass_loader();
    hold();
    if (has_work()) run_oldest(last);
    allow();
  }
  --pool.seekers;
  pthread_mutex_unlock(&mutex);
  return unused;
}

/* The application's signals are for its own threads. */
static bool start_without_signals(const pthread_attr_t *attributes) {
  static const int faults[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV};
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (size_t i = 0; i < sizeof faults / sizeof *faults; ++i) sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  pthread_t thread;
  bool is_started = pthread_create(&thread, attributes, work, NULL) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return is_started;
}

/* Starts a worker if there is a task and a core for one more. Returns false if the system refuses. */
static bool hire(void) {
  if (pool.seekers >= pool.queued || pool.seekers >= count_free_cores()) return true;
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0) return false;
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  if (CPU_COUNT(&pool.cores.set))
    pthread_attr_setaffinity_np(&attributes, sizeof(cpu_set_t), &pool.cores.set);
  bool is_started = start_without_signals(&attributes);
  pthread_attr_destroy(&attributes);
  pool.seekers += is_started;
  return is_started;
}

/* A worker may have made way for this thread, so one is hired after it. */
static void run_here(okl_task *task) {
  run(task);
  hire();
}

/* ---- Exit ---- */

static bool has_unfinished(uint64_t last) { return tasks.next != &tasks && tasks.next->number <= last; }

/* Each is then run only by a thread that comes to wait for it. */
static void empty_queue(void) {
  while (tasks.next != &tasks) leave_ring(tasks.next);
  pool.queued = 0;
}

/* An exit from a library's constructor never lets the workers pass the loader. */
static void wait_for_workers(void) {
  enum { PATIENCE_SECONDS = 2 };
  struct timespec limit;
  clock_gettime(CLOCK_REALTIME, &limit);
  limit.tv_sec += PATIENCE_SECONDS;
  if (pthread_cond_timedwait(&changed, &mutex, &limit) == ETIMEDOUT && pool.at_loader && !okl_running_tasks)
    empty_queue();
}

/* It leaves the tasks to the workers: this thread's own thread_local objects are gone, and hiprtc would use
 * them. A thread that exits from inside a build would wait for itself. */
static void finish_before_destructors(void *unused) {
  (void)unused;
  pthread_mutex_lock(&mutex);
  for (uint64_t last = pool.started; !hold_depth && has_unfinished(last) && (hire() || okl_running_tasks);)
    wait_for_workers();
  pthread_mutex_unlock(&mutex);
}

static void close_queue(void) {
  pthread_mutex_lock(&mutex);
  is_exiting = true;
  pthread_mutex_unlock(&mutex);
  finish_before_destructors(NULL);
}

/* ---- Tasks ---- */

void okl_start_task(okl_task *task) {
  static bool closes_at_exit;
  okl_cores cores = okl_usable_cores();
  pthread_mutex_lock(&mutex);
  hold();
  if (!closes_at_exit) closes_at_exit = atexit(close_queue) == 0;
  pool.cores = cores;
  *task = (okl_task){task->run, OKL_TASK_QUEUED, ++pool.started, tasks.previous, &tasks};
  tasks.previous = tasks.previous->next = task;
  if (++pool.queued > MOST_QUEUED || is_exiting || !closes_at_exit || !hire()) run_here(task);
  allow();
  pthread_mutex_unlock(&mutex);
}

void okl_postpone_task(okl_task *task) { *task = (okl_task){task->run, OKL_TASK_QUEUED, 0, task, task}; }

/* After it, the task may be done and gone. */
static void advance(okl_task *task) {
  if (task->state == OKL_TASK_QUEUED) run_here(task);
  else pthread_cond_wait(&changed, &mutex);
}

void okl_finish_task(okl_task *task) {
  pthread_mutex_lock(&mutex);
  hold();
  while (task->state != OKL_TASK_DONE) advance(task);
  allow();
  pthread_mutex_unlock(&mutex);
}

void okl_finish_tasks(void) {
  pthread_mutex_lock(&mutex);
  hold();
  for (uint64_t last = pool.started; has_unfinished(last);) advance(tasks.next);
  allow();
  pthread_mutex_unlock(&mutex);
}

/* ---- Fork ---- */

/* A fork from inside a build is a vendor's compiler starting a program, and must not wait for itself. */
static void before_fork(void) {
  pthread_mutex_lock(&mutex);
  ++pool.forks;
  while (!hold_depth && pool.holders) pthread_cond_wait(&changed, &mutex);
}

static void in_parent(void) {
  --pool.forks;
  pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&mutex);
}

/* What is queued is the parent's work: the child does only the tasks that it comes to wait for. */
static void in_child(void) {
  okl_is_forked = true;
  okl_running_tasks = 0;
  empty_queue();
  pool = (__typeof__(pool)){.holders = hold_depth > 0};
  pthread_cond_init(&changed, NULL);
  pthread_mutex_unlock(&mutex);
}

__attribute__((constructor)) static void watch_process(void) {
  pthread_atfork(before_fork, in_parent, in_child);
  okl_at_thread_exit(finish_before_destructors, NULL, &pool);
}
