/* The process's profile: the variable that asks for it, its rows, and its life across fork and exit. */
#include "lib/base/clock.h"
#include "lib/base/error.h"
#include "lib/base/path.h"
#include "lib/base/surroundings.h"
#include "lib/profile/parts.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { BUCKETS = 256, FIRST_TRACK = 1 << 30 }; /* No thread's id is as large. */

bool okl_is_profiling;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct {
  bool is_active; /* This process has something to report. A forked child may never have. */
  int64_t start;
  int tracks;
  okl_profile_row *rows, *buckets[BUCKETS];
  char *path; /* NULL if no trace is wanted. */
  okl_trace *trace;
} profile;

/* ---- Starting ---- */

static okl_process this_process(void) {
  static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK",   "PMI_RANK",
                                      "MV2_COMM_WORLD_RANK",  "PALS_RANKID", "SLURM_PROCID"};
  for (size_t i = 0; i < sizeof names / sizeof *names; ++i)
    if (okl_variable(names[i])) return (okl_process){getpid(), strtol(okl_variable(names[i]), NULL, 10)};
  return (okl_process){getpid(), -1};
}

/* The lock is not taken before a fork, since that waits for builds, which take it. */
static void in_child(void) {
  mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  for (okl_profile_row *row = profile.rows; row; row = row->next) {
    row->calls = 0;
    row->bytes = 0;
    memset(row->time, 0, sizeof row->time);
  }
  if (profile.trace && profile.trace->is_open) close(profile.trace->descriptor);
  if (profile.trace) profile.trace->is_open = false;
  profile.is_active = false;
  profile.start = okl_nanoseconds();
}

static okl_status start_trace(const char *asked) {
  const char *suffix = strrchr(asked, '.');
  if (!suffix || strcasecmp(suffix, ".json") != 0)
    return okl_fail(OKL_ERROR_PROPERTY,
                    "the variable OKL_PROFILE must be 0, 1 or a path that ends in .json, not '%s'", asked);
  char path[PATH_MAX];
  int error = okl_join_path("", asked, path) ? 0 : ENAMETOOLONG;
  if (!error) okl_anchor_path(path); /* A child may open its own after a change of folder. */
  if (!error && (!(profile.path = strdup(path)) || !(profile.trace = malloc(sizeof(okl_trace)))))
    error = ENOMEM;
  if (!error) error = okl_open_trace(profile.trace, this_process(), path);
  if (!error) return OKL_OK;
  free(profile.path);
  free(profile.trace);
  profile.path = NULL;
  profile.trace = NULL;
  return okl_fail_file(error, "cannot write the trace '%s' that OKL_PROFILE names: %s", asked,
                       strerror(error));
}

static okl_status start(const char *text) {
  bool is_wanted = text != NULL;
  okl_status status = !text || okl_read_flag_word(text, &is_wanted) ? OKL_OK : start_trace(text);
  if (status != OKL_OK || !is_wanted) return status;
  pthread_atfork(NULL, NULL, in_child);
  profile.start = okl_nanoseconds();
  okl_is_profiling = profile.is_active = true;
  return OKL_OK;
}

okl_status okl_start_profile(void) {
  static atomic_bool is_started;
  if (is_started) return OKL_OK;
  pthread_mutex_lock(&mutex);
  okl_status status = is_started ? OKL_OK : start(okl_variable("OKL_PROFILE"));
  is_started = status == OKL_OK;
  pthread_mutex_unlock(&mutex);
  return status;
}

/* ---- Measuring ---- */

static okl_profile_row *new_row(okl_subject subject, okl_hash key) {
  okl_profile_row *row = malloc(sizeof *row + strlen(subject.name) + 1 + strlen(subject.file) + 1);
  if (!row) return NULL;
  char *name = (char *)(row + 1), *file = stpcpy(name, subject.name) + 1;
  stpcpy(file, subject.file);
  okl_profile_row **bucket = &profile.buckets[key.low64 % BUCKETS];
  *row = (okl_profile_row){{subject.kind, subject.mode, name, file}, profile.rows, *bucket, .key = key};
  atomic_thread_fence(memory_order_release); /* For a child of another thread. */
  return profile.rows = *bucket = row;
}

okl_profile_row *okl_find_row(okl_subject subject) {
  okl_hash key = XXH3_128bits_withSeed(subject.name, strlen(subject.name), (uintptr_t)subject.mode);
  key.high64 ^= XXH3_64bits(subject.file, strlen(subject.file));
  pthread_mutex_lock(&mutex);
  okl_profile_row *row = profile.buckets[key.low64 % BUCKETS];
  while (row && !XXH128_isEqual(row->key, key)) row = row->next_alike;
  if (!row) row = new_row(subject, key);
  pthread_mutex_unlock(&mutex);
  return row;
}

/* Returns the trace, if there is one to write to. */
static okl_trace *activate(void) {
  if (!profile.is_active && profile.trace) okl_open_trace(profile.trace, this_process(), profile.path);
  profile.is_active = true;
  return profile.trace && profile.trace->is_open ? profile.trace : NULL;
}

void okl_account(const okl_sample *sample, int64_t end, int track) {
  pthread_mutex_lock(&mutex);
  sample->row->calls += sample->activity == OKL_RUNNING;
  sample->row->bytes += (double)sample->bytes;
  sample->row->time[sample->activity] += end - sample->start;
  okl_trace *trace = activate();
  if (trace) okl_trace_sample(trace, sample, end, track);
  pthread_mutex_unlock(&mutex);
}

int okl_new_track(const char *mode, const char *hardware) {
  pthread_mutex_lock(&mutex);
  int number = profile.tracks++ % FIRST_TRACK;
  char name[2 * OKL_NAME_BYTES];
  snprintf(name, sizeof name, "%s stream %d (%s)", mode, number, hardware);
  okl_trace *trace = activate();
  if (trace) okl_trace_track(trace, FIRST_TRACK + number, name);
  pthread_mutex_unlock(&mutex);
  return FIRST_TRACK + number;
}

/* ---- Reporting: after the application's own destructors, which may still launch ---- */

__attribute__((destructor)) static void report(void) {
  if (!okl_is_profiling) return;
  pthread_mutex_lock(&mutex);
  okl_trace *trace = profile.trace;
  int error = profile.is_active && trace ? okl_close_trace(trace) : 0;
  if (profile.is_active)
    okl_print_table(this_process(), profile.rows, okl_nanoseconds() - profile.start,
                    trace && !error ? trace->path : NULL);
  if (error) fprintf(stderr, "okl: cannot write the trace '%s': %s\n", trace->path, strerror(error));
  pthread_mutex_unlock(&mutex);
}
