/* Streams and events on CUDA and HIP. */
#include "lib/backends/driver/driver.h"

static okl_status check(const okl_gpu *gpu, int error, const char *what) {
  return error ? okl_blame_last_launch(okl_driver_fail(gpu->vendor, error, "%s", what)) : OKL_OK;
}

okl_status okl_driver_create_stream(okl_device *device, bool nonblocking, void **handle) {
  const okl_gpu *gpu = device->state;
  unsigned flags = nonblocking ? OKL_DRIVER_NONBLOCKING : 0;
  return check(gpu, okl_within(gpu, gpu->api->create_stream(handle, flags)), "create a stream");
}

void okl_driver_release_stream(okl_queue queue) {
  const okl_gpu *gpu = queue.device->state;
  okl_within(gpu, gpu->api->destroy_stream(queue.handle));
}

okl_status okl_driver_finish(okl_queue queue) {
  const okl_gpu *gpu = queue.device->state;
  return check(gpu, okl_within(gpu, gpu->api->finish_stream(queue.handle)), "finish a stream");
}

static int create_and_record(const okl_driver_api *api, void *stream, void **event) {
  int error = api->create_event(event, 0);
  if (error) return error;
  if ((error = api->record_event(*event, stream))) api->destroy_event(*event);
  return error;
}

okl_status okl_driver_record_event(okl_queue queue, void **event) {
  const okl_gpu *gpu = queue.device->state;
  return check(gpu, okl_within(gpu, create_and_record(gpu->api, queue.handle, event)), "record an event");
}

void okl_driver_release_event(okl_device *device, void *event) {
  const okl_gpu *gpu = device->state;
  okl_within(gpu, gpu->api->destroy_event(event));
}

okl_status okl_driver_wait_for_event(okl_device *device, void *event) {
  const okl_gpu *gpu = device->state;
  return check(gpu, okl_within(gpu, gpu->api->wait_for_event(event)), "wait for an event");
}

okl_status okl_driver_follow_event(okl_queue queue, void *event) {
  const okl_gpu *gpu = queue.device->state;
  return check(gpu, okl_within(gpu, gpu->api->follow_event(queue.handle, event, 0)), "make a stream wait");
}

okl_status okl_driver_time_between(okl_device *device, void *start, void *end, double *seconds) {
  const okl_gpu *gpu = device->state;
  float milliseconds = 0;
  int error = okl_within(gpu, gpu->api->time_between(&milliseconds, start, end));
  *seconds = milliseconds * 1e-3;
  return check(gpu, error, "time two events");
}
