/* The tables of the Serial and OpenMP modes. All their work is done before its call returns. */
#include "lib/backends/cpu/cpu.h"
#include "lib/backends/cpu/team.h"

#include <unistd.h>

static int count_serial(void) { return 1; }
static int count_openmp(void) { return OKL_HAS_OPENMP; }

static okl_status open_cpu(okl_device *device, const okl_handles *wrapped) {
  (void)wrapped;
  strcpy(device->hardware.arch, "CPU");
  device->hardware.memory_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
  return OKL_OK;
}

static okl_status create_stream(okl_device *device, bool nonblocking, void **handle) {
  (void)device, (void)nonblocking;
  *handle = NULL;
  return OKL_OK;
}

static okl_status finish(okl_queue queue) {
  (void)queue;
  return OKL_OK;
}

static const char *binary_path(const okl_program *program) { return program->is_cached ? program->path : ""; }

#define CPU_FUNCTIONS                                                                                        \
  .open = open_cpu, .create_stream = create_stream, .finish = finish, .allocate = okl_cpu_allocate,          \
  .release = okl_cpu_release, .address = okl_cpu_address, .write = okl_cpu_write, .read = okl_cpu_read,      \
  .copy = okl_cpu_copy, .fill = okl_cpu_fill, .choose_target = okl_cpu_choose_target, .load = okl_cpu_load,  \
  .unload = okl_cpu_unload, .binary_path = binary_path

const okl_backend okl_serial_backend = {CPU_FUNCTIONS, .count_devices = count_serial,
                                        .launch = okl_serial_launch};
const okl_backend okl_openmp_backend = {CPU_FUNCTIONS, .count_devices = count_openmp,
                                        .launch = okl_openmp_launch};
