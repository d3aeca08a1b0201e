/* The table of modes, and the devices and compilers that each has here. */
#include "lib/core/modes.h"
#include "lib/base/error.h"

#include <stdlib.h>
#include <string.h>

/* In order of preference, but that any GPU comes before the host. */
static const okl_mode_entry modes[] = {
    {"CUDA", OKL_MODE_CUDA, &okl_cuda_backend, "OCCA_CUDA_COMPILER_FLAGS", NULL},
    {"HIP", OKL_MODE_HIP, &okl_hip_backend, "OCCA_HIP_COMPILER_FLAGS", "hipcc_compiler_flags"},
    {"OpenMP", OKL_MODE_OPENMP, &okl_openmp_backend, NULL, NULL},
    {"Serial", OKL_MODE_SERIAL, &okl_serial_backend, NULL, NULL},
    {"OpenCL", OKL_MODE_OPENCL, &okl_opencl_backend, "OCCA_OPENCL_COMPILER_FLAGS", NULL},
    {"dpcpp", OKL_MODE_SYCL, &okl_sycl_backend, "OCCA_DPCPP_COMPILER_FLAGS", NULL},
};
enum { MODE_COUNT = sizeof modes / sizeof *modes, MODE_LIST_BYTES = 16 * MODE_COUNT };

static int count_devices(const okl_mode_entry *mode) { return mode->backend->count_devices(); }

static const okl_mode_entry *mode_named(const char *name) {
  if (name && strcasecmp(name, "SYCL") == 0) name = "dpcpp";
  for (int i = 0; name && i < MODE_COUNT; ++i)
    if (strcasecmp(name, modes[i].name) == 0) return &modes[i];
  return NULL;
}

static const char *list_modes(bool only_present, char list[MODE_LIST_BYTES]) {
  char *end = stpcpy(list, "");
  for (int i = 0; i < MODE_COUNT; ++i)
    if (!only_present || count_devices(&modes[i]))
      end = stpcpy(stpcpy(end, end > list ? ", " : ""), modes[i].name);
  return list;
}

okl_status okl_find_language(const char *name, const okl_mode_entry **out) {
  static const okl_mode_entry metal = {.name = "Metal", .mode = OKL_MODE_METAL};
  if ((*out = name && strcasecmp(name, metal.name) == 0 ? &metal : mode_named(name))) return OKL_OK;
  char list[MODE_LIST_BYTES];
  return okl_fail(OKL_ERROR_DEVICE, "unknown mode '%s'; the modes are %s, and %s for translation only",
                  name ? name : "", list_modes(false, list), metal.name);
}

okl_status okl_find_mode(const char *name, const okl_mode_entry **out) {
  okl_status status = okl_find_language(name, out);
  if (!*out || (*out)->backend) return status;
  return okl_fail(OKL_ERROR_DEVICE,
                  "the mode %s has no back end, so it runs nothing; 'occa-translate -m %s' writes its source",
                  (*out)->name, (*out)->name);
}

const char *okl_mode_at(int index) { return index >= 0 && index < MODE_COUNT ? modes[index].name : NULL; }

const char *okl_mode_named(const char *name) {
  const okl_mode_entry *mode = mode_named(name);
  return mode ? mode->name : NULL;
}

int okl_device_count(const char *name) {
  const okl_mode_entry *mode;
  return okl_find_mode(name, &mode) == OKL_OK ? count_devices(mode) : 0;
}

okl_status okl_find_present_mode(const char *name, const okl_mode_entry **out) {
  okl_status status = okl_find_mode(name, out);
  if (status != OKL_OK || count_devices(*out)) return status;
  char list[MODE_LIST_BYTES], *why = strdup(okl_error_message());
  if (!why) return okl_fail_no_memory();
  okl_set_message("the mode %s is not available here (%s); these are: %s", (*out)->name, why,
                  list_modes(true, list));
  free(why);
  return OKL_ERROR_DEVICE;
}

static bool has_gpu(const okl_mode_entry *mode) {
  if (mode->backend->may_have_gpu && !mode->backend->may_have_gpu()) return false;
  okl_hardware hardware;
  for (int i = count_devices(mode); i-- > 0;)
    if (mode->backend->describe_device(i, &hardware) == OKL_OK && hardware.is_gpu) return true;
  return false;
}

const okl_mode_entry *okl_best_mode(void) {
  const okl_mode_entry *mode;
  for (mode = modes; mode < modes + MODE_COUNT; ++mode)
    if (!okl_is_for_host(mode) && has_gpu(mode)) return mode;
  for (mode = modes; !okl_is_for_host(mode) || !count_devices(mode);) ++mode;
  return mode;
}

okl_status okl_hardware_at(const char *name, int index, okl_hardware *out) {
  if (!out) return okl_fail_null("out");
  *out = (okl_hardware){0};
  const okl_mode_entry *mode;
  okl_status status = okl_find_present_mode(name, &mode);
  if (status != OKL_OK) return status;
  if (index >= 0 && index < count_devices(mode)) return mode->backend->describe_device(index, out);
  return okl_fail(OKL_ERROR_ARGUMENT, "the mode %s has no device %d; it has %d", mode->name, index,
                  count_devices(mode));
}

okl_status okl_describe_compiler(const char *name, char **out) {
  if (!out) return okl_fail_null("out");
  *out = NULL;
  const okl_mode_entry *mode;
  char text[PATH_MAX];
  okl_status status = okl_find_mode(name, &mode);
  if (status == OKL_OK) status = mode->backend->describe_compiler(text);
  return status != OKL_OK || (*out = strdup(text)) ? status : okl_fail_no_memory();
}
