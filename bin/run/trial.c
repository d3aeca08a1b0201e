/* Builds, tunes, launches and times a kernel on one device. */
#include "bin/run/trial.h"

#include "okl/tune.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MOST_USUAL_REPEATS = 1000, FEWEST_USUAL_REPEATS = 3 };
static const double usual_seconds = 0.2;

static bool is_tuned(const trial *self) { return okl_json_find(self->order->properties, "tune/defines"); }

static bool build_first_variant(trial *self) {
  const trial_order *order = self->order;
  okl_json *properties;
  bool built =
      check(okl_json_copy(order->properties, &properties)) &&
      check(okl_json_set_string(properties, "tune/when", "never")) &&
      check(okl_json_set_boolean(properties, "okl/warnings", false)) &&
      check(okl_tune(self->device, order->input, order->name, properties, 0, NULL, &self->kernel, NULL));
  okl_json_free(properties);
  return built;
}

bool open_trial(trial *self, const trial_order *order, const okl_json *device_properties) {
  self->order = order;
  if (!check(okl_device_open_json(device_properties, &self->device))) return false;
  if (is_tuned(self)) return build_first_variant(self);
  return check(okl_kernel_build(self->device, order->input, order->name, order->properties, &self->kernel));
}

/* ---- Memory ---- */

static okl_memory *memory_of(const trial *self, int index) {
  return self->passed[index].kind == OKL_ARGUMENT_MEMORY ? (okl_memory *)self->passed[index].as.memory : NULL;
}

static bool is_output(const trial *self, int index) {
  return memory_of(self, index) && !self->arguments->items[index].parameter.read_only;
}

/* The data was made for the first mode's kernel, and a type can depend on the mode. */
static bool check_parameter(const trial *self, int index) {
  const argument *given = &self->arguments->items[index];
  okl_element element;
  return check(okl_element_of_parameter(self->kernel, index, &element)) &&
         ((element.bytes == given->element.bytes && element.runs->scalar == given->element.runs->scalar) ||
          fail("'%s' has another type in the mode %s", given->parameter.name, mode_of(self)));
}

/* Where the parameter has no type, the memory gets the array's, for tuning to compare by. */
static bool pass_memory(trial *self, int index) {
  const argument *given = &self->arguments->items[index];
  const host_array *value = &given->value;
  okl_dtype dtype = is_opaque(&given->element) && given->element.bytes == 1 && is_uniform(&value->element)
                        ? value->element.runs->scalar
                        : OKL_BYTE;
  okl_memory *memory = NULL;
  bool made =
      !value->data || check(okl_memory_new_typed(self->device, dtype, value->bytes / okl_dtype_bytes(dtype),
                                                 value->data, NULL, &memory));
  self->passed[index] = okl_arg_memory(memory);
  return made;
}

static bool pass_arguments(trial *self) {
  const argument_list *list = self->arguments;
  self->passed = calloc((size_t)list->count + 1, sizeof *self->passed);
  self->results = calloc((size_t)list->count + 1, sizeof *self->results);
  if (!self->passed || !self->results) return fail("out of memory");
  for (int i = 0; i < list->count; ++i) {
    if (!check_parameter(self, i)) return false;
    if (!list->items[i].parameter.is_memory) self->passed[i] = pass_by_value(&list->items[i]);
    else if (!pass_memory(self, i)) return false;
  }
  return true;
}

static bool read_results(trial *self) {
  for (int i = 0; i < self->arguments->count; ++i) {
    if (!is_output(self, i)) continue;
    const argument *given = &self->arguments->items[i];
    host_array *result = &self->results[i];
    *result = given->value;
    if (!allocate_array(result, given->parameter.name) ||
        !check(okl_memory_read(memory_of(self, i), 0, OKL_ALL, result->data)))
      return false;
  }
  return true;
}

void release_memory(trial *self) {
  for (int i = 0; self->passed && i < self->arguments->count; ++i) okl_memory_free(memory_of(self, i));
  free(self->passed);
  self->passed = NULL;
}

void close_trial(trial *self) {
  release_memory(self);
  for (int i = 0; self->results && i < self->arguments->count; ++i) free(self->results[i].data);
  free(self->results);
  okl_kernel_free(self->kernel);
  okl_device_free(self->device);
}

/* ---- Tuning ---- */

static void print_seconds(int width, double seconds) {
  if (seconds < 1e-3) printf("%*.2f us", width, 1e6 * seconds);
  else printf("%*.2f ms", width, 1e3 * seconds);
}

static void print_tuning(const trial *self, const okl_tuning *report) {
  static const char *const origins[] = {[OKL_TUNING_MEASURED] = "tuned",
                                        [OKL_TUNING_STORED] = "tuned earlier",
                                        [OKL_TUNING_SKIPPED] = "not tuned"};
  printf("%s: %s: %s\n", mode_of(self), origins[report->origin], report->winner->defines);
  for (int i = 0; report->origin == OKL_TUNING_MEASURED && i < report->variant_count; ++i) {
    const okl_variant *variant = &report->variants[i];
    if (variant->outcome == OKL_VARIANT_KEPT) print_seconds(10, variant->seconds);
    else printf("%13s", "dropped");
    printf("  %s%s%.*s\n", variant->defines, *variant->reason ? ": " : "",
           (int)strcspn(variant->reason, "\n"), variant->reason);
  }
}

static bool tune(const trial *self, okl_kernel **winner) {
  const trial_order *order = self->order;
  okl_tuning *report;
  if (!check(okl_tune(self->device, order->input, order->name, order->properties, self->arguments->count,
                      self->passed, winner, &report)))
    return false;
  print_tuning(self, report);
  okl_tuning_free(report);
  return true;
}

/* ---- Launching ---- */

static bool launch(const trial *self, const okl_kernel *kernel) {
  return check(okl_launch_array(kernel, self->arguments->count, self->passed));
}

/* Each launch gets the arguments as they were given, since a kernel need not be able to run on its results.
 */
static bool time_launch(const trial *self, const okl_kernel *kernel, double *seconds) {
  for (int i = 0; i < self->arguments->count; ++i)
    if (is_output(self, i) &&
        !check(okl_memory_write(memory_of(self, i), 0, OKL_ALL, self->arguments->items[i].value.data)))
      return false;
  okl_stream *stream = okl_device_stream(self->device);
  okl_event *start, *end = NULL;
  bool timed = check(okl_event_record(stream, &start)) && launch(self, kernel) &&
               check(okl_event_record(stream, &end)) && check(okl_event_seconds(start, end, seconds));
  okl_event_free(start);
  okl_event_free(end);
  return timed;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int compare_times(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool time_launches(const trial *self, const okl_kernel *kernel) {
  bool is_usual = self->order->repeats < 0, timed = true;
  size_t most = is_usual ? MOST_USUAL_REPEATS : (size_t)self->order->repeats, count = 0;
  double *times = calloc(most + 1, sizeof *times), deadline = now() + usual_seconds;
  if (!times) return fail("out of memory");
  while (timed && count < most && (!is_usual || count < FEWEST_USUAL_REPEATS || now() < deadline))
    timed = time_launch(self, kernel, &times[count++]);
  if (timed && count) {
    qsort(times, count, sizeof *times, compare_times);
    printf("%s: the fastest of %zu launch%s took ", mode_of(self), count, count == 1 ? "" : "es");
    print_seconds(0, *times);
    fputs(", and the median ", stdout);
    print_seconds(0, times[count / 2]);
    putchar('\n');
  }
  free(times);
  return timed;
}

static void explain_crash(int number) {
  static const char text[] =
      "okl: error: the launch crashed on a bad address. An array may be too short; --check finds the line.\n";
  (void)number;
  (void)!write(STDERR_FILENO, text, sizeof text - 1);
  _exit(EXIT_FAILURE);
}

bool run_trial(trial *self, const argument_list *arguments) {
  self->arguments = arguments;
  if (!pass_arguments(self)) return false;
  struct sigaction before;
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = explain_crash}, &before);
  okl_kernel *winner = NULL;
  bool ran = !is_tuned(self) || tune(self, &winner);
  const okl_kernel *kernel = winner ? winner : self->kernel;
  ran = ran && launch(self, kernel) && read_results(self) && time_launches(self, kernel);
  sigaction(SIGSEGV, &before, NULL);
  okl_kernel_free(winner);
  return ran;
}
