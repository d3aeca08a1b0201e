/* Lends a device's team to other layers. */
#include "okl/foreign.h"

#include "lib/backends/cpu/team.h"
#include "lib/core/objects.h"

int okl_device_threads(const okl_device *device) {
  return device && device->backend == &okl_openmp_backend ? okl_team_limit() : 1;
}

void okl_device_run_threads(const okl_device *device, okl_thread_task *task, void *context) {
  if (okl_device_threads(device) > 1) okl_team_run(task, context);
  else task(context, 0, 1);
}
