/* Launches variants on the user's own arguments. All are saved before the first launch, so those that overlap
 * hold the same bytes where they do, and may be restored in any order. */
#include "lib/tune/trial.h"

#include "lib/base/error.h"
#include "lib/core/json.h"

#include <stdlib.h>
#include <string.h>

typedef struct saved_memory {
  okl_memory *memory; /* NULL for any other argument, and for one that is empty. */
  void *original;     /* On the host. */
  okl_memory *spare;  /* The same on a device that has room, which restores it sooner; or NULL. */
  void *expected;     /* What the reference left in it, if it is compared. */
  bool is_output;     /* Some variant does not declare it const. */
} saved_memory;

struct okl_trial {
  const okl_tune_job *job;
  okl_stream *stream;
  void *scratch; /* As large as any argument. */
  bool has_launched, has_reference;
  saved_memory saved[];
};

#define each_saved(item, trial)                                                                              \
  for (saved_memory *item = (trial)->saved; item < (trial)->saved + (trial)->job->count; ++item)             \
    if (item->memory)

static okl_status copy_to_host(const okl_memory *memory, void **out) {
  *out = malloc(okl_memory_bytes(memory));
  return *out ? okl_memory_read(memory, 0, OKL_ALL, *out) : okl_fail_no_memory();
}

static okl_status save_arguments(okl_trial *trial) {
  size_t largest = 1;
  okl_status status = okl_device_finish(trial->job->device);
  for (int i = 0; i < trial->job->count && status == OKL_OK; ++i) {
    const okl_argument *argument = &trial->job->arguments[i];
    if (argument->kind == OKL_ARGUMENT_POINTER && argument->as.pointer)
      return okl_fail(
          OKL_ERROR_ARGUMENT,
          "cannot tune '%s': argument %d is a bare pointer, whose data could not be restored; pass "
          "memory from okl_memory_wrap",
          trial->job->name, i + 1);
    size_t bytes = argument->kind == OKL_ARGUMENT_MEMORY ? okl_memory_bytes(argument->as.memory) : 0;
    if (!bytes) continue;
    if (bytes > largest) largest = bytes;
    trial->saved[i].memory = (okl_memory *)argument->as.memory;
    status = copy_to_host(argument->as.memory, &trial->saved[i].original);
  }
  if (status != OKL_OK) return status;
  return (trial->scratch = malloc(largest)) ? OKL_OK : okl_fail_no_memory();
}

okl_status okl_begin_trial(const okl_tune_job *job, okl_trial **out) {
  okl_trial *trial = *out = calloc(1, sizeof *trial + (size_t)job->count * sizeof *trial->saved);
  if (!trial) return okl_fail_no_memory();
  trial->job = job;
  trial->stream = okl_device_stream(job->device);
  okl_status status = save_arguments(trial);
  return status == OKL_OK ? status : okl_end_trial(trial, status);
}

/* A kernel can cast const away, so each argument is looked at. One that is unchanged may not be writable. */
static okl_status restore_if_changed(const okl_trial *trial, const saved_memory *item) {
  okl_status status = okl_memory_read(item->memory, 0, OKL_ALL, trial->scratch);
  if (status == OKL_OK && memcmp(trial->scratch, item->original, okl_memory_bytes(item->memory)) == 0)
    return OKL_OK;
  return okl_memory_write(item->memory, 0, OKL_ALL, item->original);
}

okl_status okl_end_trial(okl_trial *trial, okl_status status) {
  if (trial->has_launched) okl_stream_finish(trial->stream);
  each_saved(item, trial) {
    okl_status restored = trial->has_launched ? restore_if_changed(trial, item) : OKL_OK;
    if (restored != OKL_OK)
      status = okl_fail(restored, "cannot restore argument %d after tuning '%s': %s",
                        (int)(item - trial->saved) + 1, trial->job->name, okl_error_message());
    free(item->original);
    free(item->expected);
    okl_memory_free(item->spare);
  }
  free(trial->scratch);
  free(trial);
  return status;
}

/* ---- Launching ---- */

static void note_outputs(okl_trial *trial, const okl_kernel *kernel) {
  okl_device *device = trial->job->device;
  int count = okl_kernel_parameter_count(kernel);
  each_saved(item, trial) {
    okl_parameter_info parameter;
    int index = (int)(item - trial->saved);
    if (item->is_output || index >= count || okl_kernel_parameter(kernel, index, &parameter) != OKL_OK)
      continue;
    item->is_output = !parameter.read_only;
    if (item->is_output && okl_device_describe(device).separate_memory)
      okl_memory_new(device, okl_memory_bytes(item->memory), item->original, &item->spare);
  }
}

static okl_status reset_outputs(okl_trial *trial) {
  okl_status status = OKL_OK;
  each_saved(item, trial) {
    if (!item->is_output || status != OKL_OK) continue;
    status = item->spare ? okl_stream_copy(trial->stream, item->memory, 0, item->spare, 0, OKL_ALL)
                         : okl_stream_write(trial->stream, item->memory, 0, OKL_ALL, item->original);
  }
  return status;
}

okl_status okl_time_launch(okl_trial *trial, const okl_kernel *kernel, okl_status *launched,
                           double *seconds) {
  okl_event *start = NULL, *end = NULL;
  okl_status status = trial->has_launched ? reset_outputs(trial) : OKL_OK;
  if (status != OKL_OK) return status;
  note_outputs(trial, kernel);
  trial->has_launched = true;
  if ((status = okl_event_record(trial->stream, &start)) != OKL_OK) return status;
  *launched = okl_launch_array_on(trial->stream, NULL, kernel, trial->job->count, trial->job->arguments);
  if (*launched == OKL_OK) *launched = okl_event_record(trial->stream, &end);
  if (*launched == OKL_OK) *launched = okl_event_seconds(start, end, seconds);
  okl_event_free(start);
  okl_event_free(end);
  return OKL_OK;
}

/* ---- Comparing ---- */

static int find_parameter(const okl_kernel *kernel, const char *name) {
  okl_parameter_info parameter;
  for (int i = 0; i < okl_kernel_parameter_count(kernel); ++i)
    if (okl_kernel_parameter(kernel, i, &parameter) == OKL_OK && strcmp(parameter.name, name) == 0) return i;
  return -1;
}

static okl_status take_reference(okl_trial *trial, const okl_kernel *kernel) {
  okl_status status = OKL_OK;
  trial->has_reference = true;
  each_saved(item, trial) {
    if (item->is_output && status == OKL_OK) status = copy_to_host(item->memory, &item->expected);
  }
  okl_each_member(ignored, trial->job->ignored) {
    int index = find_parameter(kernel, okl_json_text(ignored, ""));
    if (index < 0)
      return okl_fail(OKL_ERROR_PROPERTY, "'tune/ignore' names '%s', which is no parameter of '%s'",
                      okl_json_text(ignored, ""), trial->job->name);
    free(trial->saved[index].expected);
    trial->saved[index].expected = NULL;
  }
  return status;
}

/* The memory's own type serves where the parameter has none. */
static okl_status describe_output(const okl_kernel *kernel, int index, const okl_memory *memory,
                                  okl_element *out) {
  okl_status status = okl_element_of_parameter(kernel, index, out);
  if (status != OKL_OK || out->runs->scalar != OKL_BYTE) return status;
  return okl_element_of_dtype(okl_memory_dtype(memory), out);
}

static okl_status check_output(okl_trial *trial, const okl_kernel *kernel, int index, bool *agrees) {
  const saved_memory *item = &trial->saved[index];
  okl_parameter_info parameter;
  okl_element element;
  okl_difference found;
  okl_status status = okl_kernel_parameter(kernel, index, &parameter);
  if (status == OKL_OK) status = describe_output(kernel, index, item->memory, &element);
  if (status == OKL_OK) status = okl_memory_read(item->memory, 0, OKL_ALL, trial->scratch);
  if (status == OKL_OK)
    status = okl_compare(&element, item->expected, trial->scratch, okl_memory_bytes(item->memory),
                         &trial->job->tolerance, &found);
  if (status != OKL_OK || !found.disagreements) return status;
  *agrees = false;
  okl_set_message("%s[%zu] has %s in place of %s (%zu number%s of '%s' disagree%s)", parameter.name,
                  found.index, found.actual, found.expected, found.disagreements,
                  found.disagreements == 1 ? "" : "s", parameter.name, found.disagreements == 1 ? "s" : "");
  return OKL_OK;
}

okl_status okl_check_outputs(okl_trial *trial, const okl_kernel *kernel, bool *agrees) {
  *agrees = true;
  if (!trial->has_reference) return take_reference(trial, kernel);
  okl_status status = OKL_OK;
  for (int i = 0; i < trial->job->count && status == OKL_OK && *agrees; ++i)
    if (trial->saved[i].expected) status = check_output(trial, kernel, i, agrees);
  return status;
}
