/* Finds the fastest variant, in heats. A heat's variants compile side by side, and none is launched until all
 * have, since a compile would disturb the timing. Each is checked against the reference; then they race in
 * rounds, beside the winner so far, and the slow ones leave early. */
#include "lib/tune/search.h"

#include "lib/base/clock.h"
#include "lib/base/error.h"
#include "lib/core/json.h"
#include "lib/core/objects.h"
#include "lib/tune/trial.h"

#include <math.h>
#include <stdlib.h>

enum { HEAT_SIZE = 64, LAUNCHES_PER_TURN = 16, PATIENT_ROUNDS = 2 };

/* How many times the leader's time a variant may take, and stay for the next round. */
static const double margins[] = {3, 2, 1.5, 1.3, 1.2, 1.15, 1.1, 1.1, 1.05, 1.05, 1.05, 1};
enum { ROUNDS = sizeof margins / sizeof *margins };

static const double turn_seconds = 2e-3;   /* A turn takes no further launch after this long. */
static const double costly_seconds = 1e-2; /* A launch that is too long to be an accident, or to waste. */
static const double ample_seconds = 1;     /* Of one variant's launches: more would tell nothing new. */
static const double progress_interval = 2;

typedef struct runner {
  int number;
  okl_kernel *kernel; /* NULL once it is out. */
} runner;

typedef struct search {
  const okl_tune_job *job;
  okl_variant *variants;
  okl_hash *codes; /* Of each variant's generated source; zeros if it has none. */
  okl_trial *trial;
  runner runners[1 + HEAT_SIZE]; /* The first is the winner of the earlier heats. */
  int reference;                 /* -1 until a variant has run. */
  okl_status first_failure;
  double last_progress;
} search;

#define each_runner(r, self)                                                                                 \
  for (runner *r = (self)->runners; r <= (self)->runners + HEAT_SIZE; ++r)                                   \
    if (r->kernel)

static double now(void) { return 1e-9 * (double)okl_nanoseconds(); }

static void show_progress(search *self, const char *doing, const runner *r) {
  if (!self->job->shows_progress || now() - self->last_progress < progress_interval) return;
  self->last_progress = now();
  okl_log("okl: tuning '%s': %s %d of %d (%s)\n", self->job->name, doing, r->number + 1,
          self->job->variant_count, self->variants[r->number].defines);
}

static void retire(runner *r) {
  okl_kernel_free(r->kernel);
  r->kernel = NULL;
}

/* Takes the reason from the thread's message. */
static okl_status drop(search *self, runner *r, okl_variant_outcome outcome, okl_status failure) {
  char *reason = strdup(okl_error_message());
  retire(r);
  if (!reason) return okl_fail_no_memory();
  char *line_end = strchr(reason, '\n');
  if (line_end && line_end > reason && line_end[-1] == ':') *line_end = ' ';
  okl_variant *variant = &self->variants[r->number];
  *variant = (okl_variant){variant->defines, outcome, reason, 0};
  if (r->number == 0) self->first_failure = failure;
  return OKL_OK;
}

/* ---- One heat ---- */

static okl_status build_heat(search *self, int first) {
  okl_status status = OKL_OK;
  for (int i = 0; i < HEAT_SIZE && first + i < self->job->variant_count && status == OKL_OK; ++i) {
    runner *r = &self->runners[1 + i];
    r->number = first + i;
    show_progress(self, "building", r);
    okl_status built = okl_build_variant(self->job, r->number, true, &r->kernel);
    if (built == OKL_OK) self->codes[r->number] = r->kernel->code;
    else status = built == OKL_ERROR_NO_MEMORY ? built : drop(self, r, OKL_VARIANT_BUILD_FAILED, built);
  }
  each_runner(r, self) {
    if (status != OKL_OK) break;
    show_progress(self, "compiling", r);
    okl_status built = okl_kernel_wait(r->kernel);
    if (built != OKL_OK) status = drop(self, r, OKL_VARIANT_BUILD_FAILED, built);
  }
  return status;
}

/* Whatever else the machine does can only slow a launch, so a variant's time is that of its fastest. */
static okl_status launch(search *self, runner *r) {
  okl_status launched;
  double seconds, *least = &self->variants[r->number].seconds;
  okl_status status = okl_time_launch(self->trial, r->kernel, &launched, &seconds);
  if (status != OKL_OK) return status;
  if (launched != OKL_OK) return drop(self, r, OKL_VARIANT_LAUNCH_FAILED, launched);
  *least = fmin(*least, seconds);
  return OKL_OK;
}

static okl_status qualify(search *self, runner *r) {
  show_progress(self, "checking", r);
  self->variants[r->number].seconds = INFINITY;
  bool agrees = true;
  okl_status status = launch(self, r);
  if (status != OKL_OK || !r->kernel || r == self->runners) return status;
  if (self->reference < 0) self->reference = r->number;
  status = okl_check_outputs(self->trial, r->kernel, &agrees);
  if (status != OKL_OK || agrees) return status;
  okl_set_message("it disagrees with %s: %s", self->variants[self->reference].defines, okl_error_message());
  return drop(self, r, OKL_VARIANT_DISAGREED, OKL_OK);
}

static okl_status take_turn(search *self, runner *r) {
  show_progress(self, "timing", r);
  double start = now();
  okl_status status = launch(self, r);
  for (int i = 1; i < LAUNCHES_PER_TURN && status == OKL_OK && r->kernel && now() - start < turn_seconds; ++i)
    status = launch(self, r);
  return status;
}

static double seconds_of(const search *self, const runner *r) { return self->variants[r->number].seconds; }

/* NULL if none is left. */
static runner *find_leader(search *self) {
  runner *leader = NULL;
  each_runner(r, self) {
    if (!leader || seconds_of(self, r) < seconds_of(self, leader)) leader = r;
  }
  return leader;
}

/* Returns how many are left beside the leader. A quick variant gets a few rounds to outlast a noisy spell. */
static int cull(search *self, int round) {
  const runner *leader = find_leader(self);
  int rivals = 0;
  each_runner(r, self) {
    double seconds = seconds_of(self, r);
    bool is_judged = round >= PATIENT_ROUNDS || seconds > costly_seconds;
    bool has_had_enough = round == ROUNDS - 1 || (round >= PATIENT_ROUNDS && seconds * round > ample_seconds);
    if (r == leader) continue;
    if (has_had_enough || (is_judged && seconds > margins[round] * seconds_of(self, leader))) retire(r);
    else ++rivals;
  }
  return rivals;
}

static okl_status run_heat(search *self, int first) {
  okl_status status = build_heat(self, first);
  each_runner(r, self) {
    if (status == OKL_OK) status = qualify(self, r);
  }
  for (int round = 0; status == OKL_OK; ++round) {
    each_runner(r, self) {
      if (status == OKL_OK) status = take_turn(self, r);
    }
    if (cull(self, round) == 0) break;
  }
  runner *leader = find_leader(self);
  if (status == OKL_OK && leader && leader != self->runners) {
    self->runners[0] = *leader;
    leader->kernel = NULL;
  }
  return status;
}

/* ---- The whole search ---- */

/* Whether some two variants that differ only in this define were built, and all such pairs are the same. */
static bool is_idle(const search *self, const okl_json *list) {
  int stride = okl_list_stride(list), length = (int)okl_json_size(list), pairs = 0;
  for (int i = 0; i < self->job->variant_count; ++i) {
    if (i / stride % length == 0) continue;
    if (!XXH128_isEqual(self->codes[i], self->codes[i - stride])) return false;
    pairs += self->codes[i].low64 != 0;
  }
  return pairs > 0;
}

static void warn_of_idle_defines(const search *self) {
  if (!okl_json_boolean(okl_json_find(self->job->properties, "okl/warnings"), true)) return;
  okl_each_member(list, self->job->lists) {
    if (is_idle(self, list))
      okl_log("okl: warning: tuning '%s': the value of %s makes no difference to its code\n", self->job->name,
              okl_json_key(list));
  }
}

/* With every other variant out, the first one failed to build or launch. */
static okl_status fail_as_first(const search *self) {
  return okl_fail(self->first_failure, "%s\nnote: that is variant %s of '%s', and no other works",
                  self->variants->reason, self->variants->defines, self->job->name);
}

static okl_status run_heats(search *self) {
  okl_status status = okl_begin_trial(self->job, &self->trial);
  if (status != OKL_OK) return status;
  for (int first = 0; first < self->job->variant_count && status == OKL_OK; first += HEAT_SIZE)
    status = run_heat(self, first);
  if (status == OKL_OK && !self->runners->kernel) status = fail_as_first(self);
  return okl_end_trial(self->trial, status);
}

okl_status okl_search_variants(const okl_tune_job *job, okl_variant *variants, int *winner,
                               okl_kernel **kernel) {
  search self = {.job = job,
                 .variants = variants,
                 .codes = calloc((size_t)job->variant_count, sizeof *self.codes),
                 .reference = -1,
                 .first_failure = OKL_ERROR_LAUNCH,
                 .last_progress = now()};
  okl_status status = self.codes ? run_heats(&self) : okl_fail_no_memory();
  if (status == OKL_OK) {
    warn_of_idle_defines(&self);
    *winner = self.runners->number;
    *kernel = self.runners->kernel;
    self.runners->kernel = NULL;
  }
  each_runner(r, &self) retire(r);
  free(self.codes);
  return status;
}
