/* Streams and events on OpenCL: in-order queues, and markers in them. */
#include "lib/backends/opencl/opencl.h"
#include "lib/base/workers.h"

#include <stdlib.h>
#include <unistd.h>

/* Programs often end with launches in flight. PoCL compiles those on its own threads, and would crash when
 * exit takes its compiler apart. So our queues are listed, and finished before that. */
typedef struct open_queue {
  struct open_queue *next;
  void *handle;
} open_queue;

static pthread_mutex_t queues_mutex = PTHREAD_MUTEX_INITIALIZER;
static open_queue *queues;
static pid_t owner; /* A forked child has none of the driver's threads to wait for. */

static void finish_at_exit(void *unused) {
  (void)unused;
  if (getpid() != owner) return;
  pthread_mutex_lock(&queues_mutex);
  for (const open_queue *queue = queues; queue; queue = queue->next) okl_cl.clFinish(queue->handle);
  pthread_mutex_unlock(&queues_mutex);
}

static void remember(open_queue *queue, void *handle) {
  pthread_mutex_lock(&queues_mutex);
  if (!owner && gettid() == getpid() && okl_at_thread_exit(finish_at_exit, NULL, &owner) == 0)
    owner = getpid();
  *queue = (open_queue){queues, handle};
  queues = queue;
  pthread_mutex_unlock(&queues_mutex);
}

static void forget(void *handle) {
  pthread_mutex_lock(&queues_mutex);
  open_queue **link = &queues;
  while ((*link)->handle != handle) link = &(*link)->next;
  open_queue *found = *link;
  *link = found->next;
  pthread_mutex_unlock(&queues_mutex);
  free(found);
}

static okl_status check(int error, const char *what) {
  return error ? okl_blame_last_launch(okl_cl_fail(error, "%s", what)) : OKL_OK;
}

/* There is no null stream to keep in step with. */
okl_status okl_cl_create_stream(okl_device *device, bool nonblocking, void **handle) {
  (void)nonblocking;
  const okl_cl_device *state = device->state;
  open_queue *link = malloc(sizeof *link);
  if (!link) return okl_fail_no_memory();
  int error;
  *handle = okl_cl.clCreateCommandQueue(state->context, state->id, OKL_CL_QUEUE_PROFILING_ENABLE, &error);
  if (error) free(link);
  else remember(link, *handle);
  return check(error, "create a stream");
}

static bool is_of_device(void *queue, const okl_cl_device *state) {
  void *id = NULL, *context = NULL;
  okl_cl.clGetCommandQueueInfo(queue, OKL_CL_QUEUE_DEVICE, sizeof id, (void *)&id, NULL);
  okl_cl.clGetCommandQueueInfo(queue, OKL_CL_QUEUE_CONTEXT, sizeof context, (void *)&context, NULL);
  return id == state->id && context == state->context;
}

static bool keeps_order(void *queue) {
  uint64_t properties = 0;
  okl_cl.clGetCommandQueueInfo(queue, OKL_CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
  return !(properties & OKL_CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

/* Our own handle is the same one, with a reference of its own. */
okl_status okl_cl_adopt_stream(okl_device *device, void **handle) {
  const char *fault = !*handle                                ? "it is NULL"
                      : !is_of_device(*handle, device->state) ? "it is of another device or context"
                      : !keeps_order(*handle)                 ? "it runs its work out of order"
                                                              : NULL;
  if (fault) return okl_fail(OKL_ERROR_ARGUMENT, "cannot wrap a cl_command_queue: %s", fault);
  open_queue *link = malloc(sizeof *link);
  if (!link) return okl_fail_no_memory();
  okl_cl.clRetainCommandQueue(*handle);
  remember(link, *handle);
  return OKL_OK;
}

void okl_cl_release_stream(okl_queue queue) {
  forget(queue.handle);
  okl_cl.clReleaseCommandQueue(queue.handle);
}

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
