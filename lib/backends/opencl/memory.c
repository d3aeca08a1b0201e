/* Memory on OpenCL. Pinned and unified memory are buffers that stay mapped. */
#include "lib/backends/opencl/opencl.h"

enum { LONGEST_PATTERN = 128 };

/* Maps the allocation, or unmaps it if it is mapped. It has a queue to itself, to wait for no other work. */
static int toggle_mapping(const okl_cl_device *state, okl_allocation *allocation) {
  int error;
  void *queue = okl_cl.clCreateCommandQueue(state->context, state->id, 0, &error);
  if (error) return error;
  void *buffer = allocation->buffer.handle;
  if (allocation->host)
    error = okl_cl.clEnqueueUnmapMemObject(queue, buffer, allocation->host, 0, NULL, NULL);
  else
    allocation->host = okl_cl.clEnqueueMapBuffer(queue, buffer, true, OKL_CL_MAP_READ | OKL_CL_MAP_WRITE, 0,
                                                 allocation->bytes, 0, NULL, NULL, &error);
  okl_cl.clFinish(queue);
  okl_cl.clReleaseCommandQueue(queue);
  return error;
}

okl_status okl_cl_allocate(okl_device *device, const okl_json *properties, okl_allocation *allocation) {
  (void)properties;
  const okl_cl_device *state = device->state;
  if (allocation->placement == OKL_UNIFIED && !state->shares_host_memory)
    return okl_fail(OKL_ERROR_UNSUPPORTED, "%s has no unified memory under OpenCL", device->hardware.name);
  bool is_mapped = allocation->placement != OKL_ON_DEVICE;
  int error;
  void *buffer = okl_cl.clCreateBuffer(state->context,
                                       OKL_CL_MEM_READ_WRITE | (is_mapped ? OKL_CL_MEM_ALLOC_HOST_PTR : 0),
                                       allocation->bytes, NULL, &error);
  allocation->buffer = (okl_buffer){.handle = buffer};
  allocation->host = NULL;
  if (!error && is_mapped && (error = toggle_mapping(state, allocation))) okl_cl.clReleaseMemObject(buffer);
  if (!error) return OKL_OK;
  return okl_cl_fail(error, "allocate %zu bytes (%s has %zu, and takes %zu at once)", allocation->bytes,
                     device->hardware.name, device->hardware.memory_bytes, (size_t)state->largest_buffer);
}

void okl_cl_release(okl_device *device, okl_allocation allocation) {
  if (allocation.host) toggle_mapping(device->state, &allocation);
  okl_cl.clReleaseMemObject(allocation.buffer.handle);
}

static okl_status check(int error, const char *verb, size_t bytes) {
  return error ? okl_blame_last_launch(okl_cl_fail(error, "%s %zu bytes", verb, bytes)) : OKL_OK;
}

okl_status okl_cl_write(okl_queue queue, okl_buffer to, const void *from, size_t bytes, bool wait) {
  int error =
      okl_cl.clEnqueueWriteBuffer(queue.handle, to.handle, wait, to.offset, bytes, from, 0, NULL, NULL);
  /* A blocking write promises only that `from` has been read, not that other queues see the bytes. */
  if (!error) error = wait ? okl_cl.clFinish(queue.handle) : okl_cl.clFlush(queue.handle);
  return check(error, "write", bytes);
}

okl_status okl_cl_read(okl_queue queue, void *to, okl_buffer from, size_t bytes, bool wait) {
  int error =
      okl_cl.clEnqueueReadBuffer(queue.handle, from.handle, wait, from.offset, bytes, to, 0, NULL, NULL);
  if (!error && !wait) error = okl_cl.clFlush(queue.handle);
  return check(error, "read", bytes);
}

okl_status okl_cl_copy(okl_queue queue, okl_buffer to, okl_buffer from, size_t bytes) {
  int error = okl_cl.clEnqueueCopyBuffer(queue.handle, from.handle, to.handle, from.offset, to.offset, bytes,
                                         0, NULL, NULL);
  return check(error, "copy", bytes);
}

okl_status okl_cl_fill(okl_queue queue, okl_buffer to, size_t bytes, const void *element,
                       size_t element_bytes) {
  size_t period = okl_fill_period(element, element_bytes);
  if (LONGEST_PATTERN % period || to.offset % period)
    return okl_fill_by_copying(queue, to, bytes, element, element_bytes);
  int error =
      okl_cl.clEnqueueFillBuffer(queue.handle, to.handle, element, period, to.offset, bytes, 0, NULL, NULL);
  return check(error, "fill", bytes);
}
