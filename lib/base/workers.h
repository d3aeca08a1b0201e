/* Threads that compile while the application goes on, and what keeps them safe across fork and exit. */
#ifndef OKL_BASE_WORKERS_H
#define OKL_BASE_WORKERS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* One of all zeros counts as done. Its owner sets `run`, and finishes it before freeing it. */
typedef struct okl_task {
  void (*run)(struct okl_task *task);
  enum { OKL_TASK_DONE, OKL_TASK_QUEUED, OKL_TASK_RUNNING } state;
  uint64_t number;
  struct okl_task *previous, *next;
} okl_task;

/* Runs it at once instead if the queue is full, or no thread can be had. */
void okl_start_task(okl_task *task);
/* Instead: leaves it to the first thread that finishes it. If none does, it may be freed all the same. */
void okl_postpone_task(okl_task *task);
/* Waits for it, or runs it on this thread if no other has begun to. */
void okl_finish_task(okl_task *task);
/* The same for all that have been started so far. */
void okl_finish_tasks(void);

/* On whichever thread. */
extern atomic_int okl_running_tasks;

/* A fork waits until no other thread is between these two, so a child inherits no lock of ours or of a
 * compiler's. They nest, and a task runs between them. */
void okl_hold_forks(void);
void okl_allow_forks(void);

/* What C++ registers the destructor of a thread_local with. exit runs those of its thread before any other
 * handler, and so before the destructors that a compiler's library registers as it goes. `in_library` is any
 * address in libokl. */
int okl_at_thread_exit(void (*run)(void *), void *argument,
                       void *in_library) __asm__("__cxa_thread_atexit_impl");

/* This process came from a fork, and so lacks the threads that its OpenMP run time counts on. */
extern bool okl_is_forked;

#endif
