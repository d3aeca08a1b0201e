/* The tables of the Serial and OpenMP modes. All their work is done before its call returns, so a stream is
 * nothing, and an event is the time at which it was recorded. */
#include "lib/backends/cpu/cpu.h"
#include "lib/backends/cpu/team.h"
#include "lib/base/clock.h"
#include "lib/base/error.h"

#include <stdio.h>
#include <unistd.h>

static int count_serial(void) { return 1; }

static int count_openmp(void) {
  if (!OKL_HAS_OPENMP) okl_set_message("this library was built without OpenMP");
  return OKL_HAS_OPENMP;
}

static okl_hardware describe_briefly(void) {
  size_t bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
  return (okl_hardware){.name = "CPU", .arch = "CPU", .memory_bytes = bytes};
}

static okl_status describe_device(int index, okl_hardware *out) {
  (void)index;
  *out = describe_briefly();
  FILE *file = fopen("/proc/cpuinfo", "re");
  if (!file) return OKL_OK;
  char line[OKL_NAME_BYTES];
  while (fgets(line, sizeof line, file) && sscanf(line, "model name : %255[^\n]", out->name) != 1) continue;
  fclose(file);
  return OKL_OK;
}

static okl_status describe_target(okl_build *build, void *out) {
  const okl_cpu_target *target = build->target;
  const char *kind = target->compiler.toolchain == OKL_PLUGIN ? "Clang in process" : "a separate process";
  int bits = build->request.vector.bytes * CHAR_BIT;
  snprintf(out, PATH_MAX, "%s (%s), %s", kind, target->compiler.path,
           bits ? okl_format(&build->arena, "vector form with %d-bit registers", bits) : "lane-by-lane form");
  return OKL_OK;
}

/* What a build would choose, with the settings and the environment as they are. */
static okl_status describe_compiler(char out[PATH_MAX]) {
  const char *probe =
      "@kernel void probe(int *x) { for (int i = 0; i < 1; ++i; @tile(1, @outer, @inner)) x[i] = 0; }";
  okl_order order = {.input.text = probe, .name = "probe"};
  okl_find_mode("Serial", &order.mode);
  return okl_run_build(order, describe_target, out);
}

static okl_status open_cpu(okl_device *device, const okl_handles *wrapped) {
  if (wrapped && (wrapped->device || wrapped->context))
    return okl_fail(OKL_ERROR_ARGUMENT, "a %s device has no handles to wrap", device->info.mode);
  device->hardware = describe_briefly();
  okl_describe_host(); /* Now, and not in the first build. */
  if (device->mode->mode == OKL_MODE_OPENMP) okl_team_prepare();
  return OKL_OK;
}

static void close_cpu(okl_device *device) { (void)device; }

static okl_status create_stream(okl_device *device, bool nonblocking, void **handle) {
  (void)device, (void)nonblocking;
  *handle = NULL;
  return OKL_OK;
}

static void release_stream(okl_queue queue) { (void)queue; }

static okl_status finish(okl_queue queue) {
  (void)queue;
  return OKL_OK;
}

static okl_status record_event(okl_queue queue, void **event) {
  (void)queue;
  *event = (void *)(intptr_t)okl_nanoseconds();
  return OKL_OK;
}

static void release_event(okl_device *device, void *event) { (void)device, (void)event; }

static okl_status wait_for_event(okl_device *device, void *event) {
  (void)device, (void)event;
  return OKL_OK;
}

static okl_status follow_event(okl_queue queue, void *event) { return wait_for_event(queue.device, event); }

static okl_status time_between(okl_device *device, void *start, void *end, double *seconds) {
  (void)device;
  *seconds = (double)((intptr_t)end - (intptr_t)start) * 1e-9;
  return OKL_OK;
}

static okl_status choose_target(okl_build *build) {
  return build->is_native ? okl_choose_native_target(build) : okl_cpu_choose_target(build);
}

static okl_status launch_native(const okl_call *call, const okl_grid *grid, int count,
                                const okl_native_argument *arguments) {
  okl_team_forget_if_lost();
  return okl_cpu_launch_native(call, grid, count, arguments);
}

#define CPU_FUNCTIONS                                                                                        \
  .describe_device = describe_device, .describe_compiler = describe_compiler, .open = open_cpu,              \
  .close = close_cpu, .create_stream = create_stream, .release_stream = release_stream, .finish = finish,    \
  .record_event = record_event, .release_event = release_event, .wait_for_event = wait_for_event,            \
  .follow_event = follow_event, .time_between = time_between, .allocate = okl_cpu_allocate,                  \
  .release = okl_cpu_release, .write = okl_cpu_write, .read = okl_cpu_read, .copy = okl_cpu_copy,            \
  .fill = okl_cpu_fill, .choose_target = choose_target, .load = okl_cpu_load,                                \
  .write_recipe = okl_cpu_write_recipe, .unload = okl_cpu_unload, .launch_native = launch_native,            \
  .replay = okl_cpu_replay, .release_tape = okl_cpu_release_tape, .allocates_zeros = true

const okl_backend okl_serial_backend = {CPU_FUNCTIONS, .count_devices = count_serial,
                                        .launch = okl_serial_launch};
const okl_backend okl_openmp_backend = {CPU_FUNCTIONS, .count_devices = count_openmp,
                                        .launch = okl_openmp_launch};
