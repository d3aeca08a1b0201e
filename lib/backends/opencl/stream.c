/* Streams and events on OpenCL: in-order queues, and markers in them. */
#include "lib/backends/opencl/opencl.h"

static okl_status check(int error, const char *what) {
  return error ? okl_blame_last_launch(okl_cl_fail(error, "%s", what)) : OKL_OK;
}

/* There is no null stream to keep in step with. */
okl_status okl_cl_create_stream(okl_device *device, bool nonblocking, void **handle) {
  (void)nonblocking;
  const okl_cl_device *state = device->state;
  int error;
  *handle = okl_cl.clCreateCommandQueue(state->context, state->id, OKL_CL_QUEUE_PROFILING_ENABLE, &error);
  return check(error, "create a stream");
}

void okl_cl_release_stream(okl_queue queue) { okl_cl.clReleaseCommandQueue(queue.handle); }

okl_status okl_cl_finish(okl_queue queue) { return check(okl_cl.clFinish(queue.handle), "finish a stream"); }

/* Another queue may follow an event only once it has been flushed. */
okl_status okl_cl_record_event(okl_queue queue, void **event) {
  int error = okl_cl.clEnqueueMarkerWithWaitList(queue.handle, 0, NULL, event);
  if (!error && (error = okl_cl.clFlush(queue.handle))) okl_cl.clReleaseEvent(*event);
  return check(error, "record an event");
}

void okl_cl_release_event(okl_device *device, void *event) {
  (void)device;
  okl_cl.clReleaseEvent(event);
}

okl_status okl_cl_wait_for_event(okl_device *device, void *event) {
  (void)device;
  return check(okl_cl.clWaitForEvents(1, &event), "wait for an event");
}

okl_status okl_cl_follow_event(okl_queue queue, void *event) {
  return check(okl_cl.clEnqueueBarrierWithWaitList(queue.handle, 1, &event, NULL), "make a stream wait");
}

static int get_time(void *event, int64_t *nanoseconds) {
  return okl_cl.clGetEventProfilingInfo(event, OKL_CL_PROFILING_COMMAND_END, sizeof *nanoseconds, nanoseconds,
                                        NULL);
}

okl_status okl_cl_time_between(okl_device *device, void *start, void *end, double *seconds) {
  (void)device;
  int64_t first = 0, last = 0;
  int error = get_time(start, &first);
  if (!error) error = get_time(end, &last);
  *seconds = (double)(last - first) * 1e-9;
  return error ? okl_cl_fail(error, "time two events") : OKL_OK;
}
