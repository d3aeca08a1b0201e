/* Streams and events on SYCL: in-order queues, and marks in them. */
#include "lib/backends/sycl/sycl.h"

static okl_status check(okl_sycl_failure failure, const char *what) {
  return okl_blame_last_launch(okl_sycl_check(failure, "%s", what));
}

/* There is no null stream to keep in step with. */
okl_status okl_sycl_create_stream(okl_device *device, bool nonblocking, void **handle) {
  (void)nonblocking;
  return check(okl_sycl->create_queue(device->handles, NULL, handle), "create a stream");
}

okl_status okl_sycl_adopt_stream(okl_device *device, void **handle) {
  okl_sycl_failure failure =
      *handle ? okl_sycl->create_queue(device->handles, *handle, handle) : "it is NULL";
  return failure ? okl_fail(OKL_ERROR_ARGUMENT, "cannot wrap a sycl::queue: %s", failure) : OKL_OK;
}

void okl_sycl_release_stream(okl_queue queue) { okl_sycl->release_queue(queue.handle); }

okl_status okl_sycl_finish(okl_queue queue) {
  return check(okl_sycl->finish(queue.handle), "finish a stream");
}

okl_status okl_sycl_record_event(okl_queue queue, void **event) {
  return check(okl_sycl->record(queue.handle, event), "record an event");
}

void okl_sycl_release_event(okl_device *device, void *event) {
  (void)device;
  okl_sycl->release_event(event);
}

okl_status okl_sycl_wait_for_event(okl_device *device, void *event) {
  (void)device;
  return check(okl_sycl->wait(event), "wait for an event");
}

okl_status okl_sycl_follow_event(okl_queue queue, void *event) {
  return check(okl_sycl->follow(queue.handle, event), "make a stream wait");
}

okl_status okl_sycl_time_between(okl_device *device, void *start, void *end, double *seconds) {
  (void)device;
  uint64_t first = 0, last = 0;
  okl_sycl_failure failure = okl_sycl->time_of(start, &first);
  if (!failure) failure = okl_sycl->time_of(end, &last);
  *seconds = (double)(int64_t)(last - first) * 1e-9;
  return okl_sycl_check(failure, "time two events");
}
