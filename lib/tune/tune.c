/* okl_tune: recalls a winner or searches for one, and reports. */
#include "lib/base/error.h"
#include "lib/core/arguments.h"
#include "lib/core/checking.h"
#include "lib/tune/results.h"
#include "lib/tune/search.h"

#include <stdlib.h>

/* ---- Reports ---- */

typedef struct whole_report {
  okl_tuning shown;
  okl_variant variants[];
} whole_report;

void okl_tuning_free(okl_tuning *report) {
  for (int i = 0; report && i < report->variant_count; ++i) {
    free((char *)report->variants[i].defines);
    if (report->variants[i].outcome != OKL_VARIANT_KEPT) free((char *)report->variants[i].reason);
  }
  free(report);
}

/* Of `count` variants from `first` on. Release *out, whatever comes of it. */
static okl_status new_report(const okl_tune_job *job, okl_tuning_origin origin, int first, int count,
                             whole_report **out) {
  whole_report *report = *out = calloc(1, sizeof *report + (size_t)count * sizeof *report->variants);
  if (!report) return okl_fail_no_memory();
  report->shown = (okl_tuning){origin, report->variants, report->variants, count};
  for (int i = 0; i < count; ++i) {
    report->variants[i] = (okl_variant){.defines = okl_name_variant(job, first + i), .reason = ""};
    if (!report->variants[i].defines) return okl_fail_no_memory();
  }
  return OKL_OK;
}

/* Gives one reason for each way to be dropped. */
static void show_dropped(const char *name, const okl_tuning *report, okl_variant_outcome outcome,
                         const char *fate) {
  const okl_variant *first = NULL;
  int count = 0;
  for (const okl_variant *variant = report->variants; variant < report->variants + report->variant_count;
       ++variant)
    if (variant->outcome == outcome && count++ == 0) first = variant;
  if (first)
    okl_log("okl: tuning '%s': %d %s; %s: %.*s\n", name, count, fate, first->defines,
            (int)strcspn(first->reason, "\n"), first->reason);
}

static void show_outcome(const char *name, const okl_tuning *report) {
  show_dropped(name, report, OKL_VARIANT_BUILD_FAILED, "failed to build");
  show_dropped(name, report, OKL_VARIANT_LAUNCH_FAILED, "failed to launch");
  show_dropped(name, report, OKL_VARIANT_DISAGREED, "gave other results");
  const okl_variant *reference = report->variants, *winner = report->winner;
  while (reference < winner && reference->outcome != OKL_VARIANT_KEPT) ++reference;
  if (reference == winner)
    okl_log("okl: tuned '%s': %s takes %.1f us\n", name, winner->defines, 1e6 * winner->seconds);
  else
    okl_log("okl: tuned '%s': %s takes %.1f us, against %.1f us for %s\n", name, winner->defines,
            1e6 * winner->seconds, 1e6 * reference->seconds, reference->defines);
}

/* ---- Choosing ---- */

/* The times of such code say nothing about the real thing. */
static bool is_instrumented(const okl_tune_job *job) {
  okl_checking checking;
  return (okl_read_checking(job->properties, &checking) == OKL_OK && checking.is_on) ||
         okl_json_boolean(okl_json_find(job->properties, "okl/debug"), false);
}

static okl_status measure(const okl_tune_slot *slot, okl_kernel **out, whole_report **report) {
  const okl_tune_job *job = slot->job;
  okl_status status = new_report(job, OKL_TUNING_MEASURED, 0, job->variant_count, report);
  if (status != OKL_OK) return status;
  if (job->shows_progress)
    okl_log("okl: tuning '%s': %d variant%s on %s\n", job->name, job->variant_count,
            job->variant_count == 1 ? "" : "s", slot->identity.device);
  int winner;
  okl_kernel *timed;
  if ((status = okl_search_variants(job, (*report)->variants, &winner, &timed)) != OKL_OK) return status;
  okl_tuning *shown = &(*report)->shown;
  shown->winner = &shown->variants[winner];
  if (job->shows_progress) show_outcome(job->name, shown);
  if (!is_instrumented(job) && okl_store_winner(slot, (okl_winner){winner, shown->winner->seconds}) != OKL_OK)
    okl_log("okl: warning: the winner for '%s' is not stored: %s\n", job->name, okl_error_message());
  /* Again, to have its warnings and the user's own properties. It shares the code that is loaded. */
  status = okl_build_variant(job, winner, false, out);
  okl_kernel_free(timed);
  return status;
}

static okl_status adopt(const okl_tune_job *job, okl_tuning_origin origin, okl_winner winner,
                        okl_kernel **out, whole_report **report) {
  okl_status status = new_report(job, origin, winner.variant, 1, report);
  if (status != OKL_OK) return status;
  (*report)->variants->seconds = winner.seconds;
  return okl_build_variant(job, winner.variant, false, out);
}

static okl_status choose(const okl_tune_slot *slot, okl_kernel **out, whole_report **report) {
  const okl_tune_job *job = slot->job;
  okl_winner stored;
  okl_status status = okl_recall_winner(slot, &stored);
  if (status != OKL_OK) return status;
  if (stored.variant >= 0 && job->when != OKL_TUNE_ALWAYS)
    return adopt(job, OKL_TUNING_STORED, stored, out, report);
  if (job->when == OKL_TUNE_NEVER) return adopt(job, OKL_TUNING_SKIPPED, (okl_winner){0}, out, report);
  return measure(slot, out, report);
}

okl_status okl_tune(okl_device *device, okl_input input, const char *name, const okl_json *properties,
                    int count, const okl_argument *arguments, okl_kernel **out, okl_tuning **report) {
  if (out) *out = NULL;
  if (report) *report = NULL;
  if (!device || (!input.path && !input.text) || !name || (count && !arguments) || !out)
    return okl_fail_null("device, the source, name, arguments or out");
  if (count < 0 || count > OKL_MAX_PARAMETERS)
    return okl_fail(OKL_ERROR_ARGUMENT, "cannot tune '%s' on %d arguments", name, count);
  okl_argument values[OKL_MAX_PARAMETERS];
  for (int i = 0; i < count; ++i) values[i] = *okl_without_name(&arguments[i]);
  okl_tune_job job = {.device = device, .input = input, .name = name, .count = count, .arguments = values};
  okl_tune_slot slot = {0};
  whole_report *made = NULL;
  okl_status status = okl_read_tune_job(&job, properties);
  if (status == OKL_OK) status = okl_find_slot(&job, &slot);
  if (status == OKL_OK) status = choose(&slot, out, &made);
  if (status == OKL_OK && report) *report = &made->shown;
  else okl_tuning_free((okl_tuning *)made);
  okl_json_free(slot.sizes);
  okl_json_free(job.properties);
  return status;
}

okl_status okl_tune_file(okl_device *device, const char *path, const char *name, const char *properties,
                         int count, const okl_argument *arguments, okl_kernel **out, okl_tuning **report) {
  if (out) *out = NULL;
  if (report) *report = NULL;
  okl_json *json = NULL;
  okl_status status = properties ? okl_json_parse(properties, &json) : OKL_OK;
  if (status == OKL_OK)
    status = okl_tune(device, (okl_input){.path = path}, name, json, count, arguments, out, report);
  okl_json_free(json);
  return status;
}
