/* `okl info`, `okl modes` and `okl env`: what this machine offers. */
#include "bin/machine.h"
#include "bin/options.h"

#include <stdio.h>
#include <string.h>

static bool print_hardware(const char *mode, int index) {
  okl_hardware hardware;
  if (!check(okl_hardware_at(mode, index, &hardware))) return false;
  printf("  device    %s (%s, %.1f GiB): {mode: '%s'", hardware.name, hardware.arch,
         (double)hardware.memory_bytes / (1 << 30), mode);
  bool has_platforms = strcmp(mode, "OpenCL") == 0 || strcmp(mode, "dpcpp") == 0;
  if (has_platforms) printf(", platform_id: %d", hardware.platform_id);
  if (hardware.is_gpu || has_platforms) printf(", device_id: %d", hardware.device_id);
  puts("}");
  return true;
}

static bool print_mode(const char *mode) {
  printf("\n%s\n", mode);
  int count = okl_device_count(mode);
  if (count == 0) printf("  missing   %s\n", okl_error_message());
  bool printed = true;
  for (int i = 0; i < count; ++i) printed &= print_hardware(mode, i);
  char *compiler;
  if (okl_describe_compiler(mode, &compiler) == OKL_OK) printf("  compiler  %s\n", compiler);
  else printf("  compiler  none: %s\n", okl_error_message());
  free(compiler);
  return printed;
}

bool print_info(void) {
  char *folder;
  okl_device *device;
  printf("libokl %s\n", okl_version());
  okl_status status = okl_get_cache_folder(&folder);
  printf("  cache     %s\n", status == OKL_OK ? folder : okl_error_message());
  free(folder);
  status = okl_device_open(NULL, &device);
  printf("  default   %s\n", status == OKL_OK ? okl_device_describe(device).mode : okl_error_message());
  okl_device_free(device);
  bool printed = true;
  for (int i = 0; okl_mode_at(i); ++i) printed &= print_mode(okl_mode_at(i));
  return printed;
}

bool print_present_modes(void) {
  for (int i = 0; okl_mode_at(i); ++i)
    if (okl_device_count(okl_mode_at(i))) puts(okl_mode_at(i));
  return true;
}

static const struct {
  const char *topic, *names;
} variables[] = {
    {"Devices and settings", "OKL_MODE OCCA_CONFIG OCCA_MEM_BYTE_ALIGN"},
    {"Files", "OCCA_CACHE_DIR OKL_CACHE_LAYERS OKL_CACHE_LIMIT OCCA_KERNEL_PATH OCCA_INCLUDE_PATH TMPDIR"},
    {"Bundles", "OKL_BUNDLES OKL_RECORD"},
    {"Tuning", "OKL_TUNE OKL_TUNE_FILE"},
    {"Messages", "OCCA_VERBOSE OCCA_COLOR_ENABLED OKL_WARNINGS"},
    {"Kernels", "OKL_COMPILER OKL_CPU OKL_VECTORIZE OKL_FAST_MATH OKL_BACKGROUND OCCA_CXXFLAGS CXXFLAGS"},
    {"Checking and profiling", "OKL_CHECK OKL_DEBUG OKL_PROFILE"},
    {"Native CPU kernels", "OCCA_COMPILER_LANGUAGE OCCA_CXX CXX OCCA_CC CC OCCA_CFLAGS CFLAGS "
                           "OCCA_COMPILER_SHARED_FLAGS OCCA_LDFLAGS OCCA_LIBRARY_PATH"},
    {"GPUs", "CUDA_HOME CUDA_PATH ROCM_PATH HIP_PATH OCCA_CUDA_COMPILER_FLAGS OCCA_HIP_COMPILER_FLAGS "
             "OCCA_OPENCL_COMPILER_FLAGS OCCA_OPENCL_C_VERSION OCCA_DPCPP_COMPILER OCCA_DPCPP_COMPILER_FLAGS "
             "OCCA_DPCPP_LINKER_FLAGS"},
};

bool print_variables(void) {
  for (size_t i = 0; i < COUNT_OF(variables); ++i) {
    printf("%s%s\n", i ? "\n" : "", variables[i].topic);
    char name[64];
    int length;
    for (const char *rest = variables[i].names; sscanf(rest, "%63s%n", name, &length) == 1; rest += length) {
      const char *value = getenv(name);
      printf("  %-28s%s\n", name, value && *value ? value : "(unset)");
    }
  }
  return true;
}
