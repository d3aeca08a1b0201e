/* Lets the threads and processes that miss one entry share the work of making it. The lock is a flock, which
 * belongs to an open file, so it parts threads too and dies with its process. It only saves work: whoever
 * cannot have it, or has waited too long, goes ahead without. */
#include "lib/base/error.h"
#include "lib/cache/parts.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

/* A second wait survives a killed builder. More would make a queue of builds that all fail alike. */
enum { MOST_WAITS = 2 };

static bool is_taken(int lock, int kind) { return flock(lock, kind | LOCK_NB) != 0 && errno == EWOULDBLOCK; }

/* It polls, since a blocking flock has no time limit and the holder may be stopped. Pauses grow with the
 * wait, which spares a file server. Returns false when patience runs out. */
static bool wait_for_release(int lock) {
  enum { MILLION = 1000000, SHORTEST_PAUSE = 1000 };
  long waited = 0; /* In microseconds. */
  do {
    if (waited / MILLION >= OKL_CACHE_PATIENCE) return false;
    long pause = SHORTEST_PAUSE + waited / 8;
    struct timespec left = {pause / MILLION, pause % MILLION * 1000};
    TEMP_FAILURE_RETRY(nanosleep(&left, &left));
    waited += pause;
  } while (is_taken(lock, LOCK_SH));
  return true;
}

/* Closing is not enough, since a forked child may share the open file. */
static void release(int lock) {
  flock(lock, LOCK_UN);
  close(lock);
}

void okl_cache_offer(const okl_cache_entry *entry, okl_bytes contents, const okl_cache_notes *notes) {
  char lock_path[PATH_MAX], path[PATH_MAX];
  int lock = okl_create_cache_file(entry, entry->key, OKL_LOCK_SUFFIX, O_RDWR, lock_path);
  if (lock < 0) return;
  if (!is_taken(lock, LOCK_EX)) {
    okl_bytes present;
    if (!okl_cache_read(entry, &present, path)) okl_cache_write(entry, contents, notes, path);
    free(present.bytes);
    unlink(lock_path);
  }
  release(lock);
}

static bool look_again(okl_cache_job *job, okl_bytes *out) {
  if (job->relocate) job->relocate(job);
  return okl_cache_read(&job->entry, out, job->path);
}

/* The arena must not jump past a lock. */
static okl_status make(okl_cache_job *job, okl_bytes *out) {
  jmp_buf escape, *outer = job->arena->escape;
  okl_status status;
  job->arena->escape = &escape;
  if (setjmp(escape)) status = okl_fail_no_memory();
  else status = job->make(job, out);
  job->arena->escape = outer;
  if (status == OKL_OK) return status;
  free(out->bytes);
  *out = (okl_bytes){0};
  return status;
}

okl_status okl_cache_replace(okl_cache_job *job, okl_bytes *out) {
  *out = (okl_bytes){0};
  *job->path = '\0';
  job->was_made = true;
  okl_status status = make(job, out);
  if (status == OKL_OK) okl_cache_write(&job->entry, *out, &job->notes, job->path);
  return status;
}

okl_status okl_cache_obtain(okl_cache_job *job, okl_bytes *out) {
  if (okl_cache_read(&job->entry, out, job->path)) return OKL_OK;
  char path[PATH_MAX];
  for (int waits = 0; waits < MOST_WAITS; ++waits) {
    int lock = okl_create_cache_file(&job->entry, job->work, OKL_LOCK_SUFFIX, O_RDWR, path);
    if (lock < 0) break;
    if (!is_taken(lock, LOCK_EX)) {
      okl_status status = look_again(job, out) ? OKL_OK : okl_cache_replace(job, out);
      unlink(path);
      release(lock);
      return status;
    }
    bool was_released = wait_for_release(lock);
    release(lock);
    if (look_again(job, out)) return OKL_OK;
    if (!was_released) break;
  }
  return okl_cache_replace(job, out);
}
