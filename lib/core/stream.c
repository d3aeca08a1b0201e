/* Streams, a device's list of them, and fences across them. */
#include "lib/core/stream.h"

#include "lib/base/error.h"
#include "lib/core/recorder.h"
#include "lib/core/spans.h"
#include "lib/core/workspace.h"

#include <stdlib.h>

#define each_stream(stream, device)                                                                          \
  for (const okl_stream *stream = (device)->streams; stream; stream = stream->next)

/* ---- Fences. The static functions need the device's list to be locked. ---- */

struct okl_fence {
  okl_device *device;
  size_t count;
  struct {
    uintptr_t stream; /* Only compared: one that has been freed has no work left. */
    void *event;
  } marks[];
};

static size_t count_streams(const okl_device *device) {
  size_t count = 0;
  each_stream(stream, device) count += 1;
  return count;
}

static okl_status finish_streams(okl_device *device) {
  okl_status status = OKL_OK;
  each_stream(stream, device) {
    okl_status own = device->backend->finish(stream->queue);
    if (own != OKL_OK) status = own;
  }
  return status;
}

static okl_fence *record_fence(okl_device *device) {
  size_t count = count_streams(device);
  okl_fence *fence = malloc(sizeof *fence + count * sizeof *fence->marks);
  if (fence) {
    *fence = (okl_fence){.device = device};
    each_stream(stream, device) {
      if (device->backend->record_event(stream->queue, &fence->marks[fence->count].event) != OKL_OK) break;
      fence->marks[fence->count++].stream = (uintptr_t)stream;
    }
    if (fence->count == count) return fence;
  }
  okl_fence_free(fence);
  finish_streams(device);
  return NULL;
}

static okl_status follow_fence(const okl_fence *fence, const okl_stream *stream) {
  okl_status status = OKL_OK;
  for (size_t i = 0; fence && i < fence->count && status == OKL_OK; ++i)
    if (fence->marks[i].stream != (uintptr_t)stream)
      status = fence->device->backend->follow_event(stream->queue, fence->marks[i].event);
  return status;
}

okl_fence *okl_fence_new(okl_device *device, bool for_host) {
  pthread_rwlock_rdlock(&device->streams_lock);
  okl_fence *fence = for_host || device->streams->next ? record_fence(device) : NULL;
  pthread_rwlock_unlock(&device->streams_lock);
  return fence;
}

void okl_fence_free(okl_fence *fence) {
  for (size_t i = 0; fence && i < fence->count; ++i)
    fence->device->backend->release_event(fence->device, fence->marks[i].event);
  free(fence);
}

okl_status okl_fence_wait(const okl_fence *fence) {
  okl_status status = OKL_OK;
  for (size_t i = 0; fence && i < fence->count && status == OKL_OK; ++i)
    status = fence->device->backend->wait_for_event(fence->device, fence->marks[i].event);
  return status;
}

okl_status okl_fence_follow(const okl_fence *fence, const okl_stream *stream) {
  if (!fence || stream) return follow_fence(fence, stream);
  okl_status status = OKL_OK;
  pthread_rwlock_rdlock(&fence->device->streams_lock);
  each_stream(any, fence->device) {
    if (status == OKL_OK) status = follow_fence(fence, any);
  }
  pthread_rwlock_unlock(&fence->device->streams_lock);
  return status;
}

/* ---- Streams ---- */

static bool is_nonblocking(const okl_stream *stream) {
  return okl_json_boolean(okl_json_find(stream->properties, "nonblocking"), false);
}

static okl_status enlist(okl_stream *stream) {
  okl_device *device = stream->queue.device;
  pthread_rwlock_wrlock(&device->streams_lock);
  okl_fence *earlier_work = device->pool_count ? record_fence(device) : NULL;
  okl_status status = follow_fence(earlier_work, stream);
  okl_fence_free(earlier_work);
  stream->next = device->streams;
  device->streams = stream;
  pthread_rwlock_unlock(&device->streams_lock);
  return status;
}

/* Waiting here lets okl_device_finish and fences forget a stream that has been freed. */
static void drop(okl_stream *stream) {
  if (!stream || --stream->references > 0) return;
  okl_device *device = stream->queue.device;
  device->backend->finish(stream->queue);
  okl_free_timer(stream->timer);
  pthread_rwlock_wrlock(&device->streams_lock);
  okl_stream **link = &device->streams;
  while (*link != stream) link = &(*link)->next;
  *link = stream->next;
  pthread_rwlock_unlock(&device->streams_lock);
  okl_free_workspaces(stream);
  if (!stream->is_wrapped) device->backend->release_stream(stream->queue);
  okl_json_free(stream->properties);
  free(stream);
}

/* Makes a vendor's stream unless it is given one in `wrapped`. Takes no reference to the device. */
static okl_status new_stream(okl_device *device, const okl_json *properties, void *const *wrapped,
                             okl_stream **out) {
  okl_stream *stream = malloc(sizeof *stream);
  if (!stream) return okl_fail_no_memory();
  const okl_backend *backend = device->backend;
  *stream = (okl_stream){.queue = {device, wrapped ? *wrapped : NULL},
                         .is_wrapped = wrapped && !backend->adopt_stream,
                         .references = 1};
  okl_status status = okl_device_layer(device, "stream", properties, &stream->properties);
  if (status == OKL_OK && !wrapped)
    status = backend->create_stream(device, is_nonblocking(stream), &stream->queue.handle);
  if (status == OKL_OK && wrapped && backend->adopt_stream)
    status = backend->adopt_stream(device, &stream->queue.handle);
  if (status != OKL_OK) {
    okl_json_free(stream->properties);
    free(stream);
    return status;
  }
  okl_set_recorder(stream, NULL);
  status = enlist(stream);
  if (status == OKL_OK) status = okl_give_timer(stream);
  if (status == OKL_OK) *out = stream;
  else drop(stream);
  return status;
}

static okl_status hand_out(okl_device *device, const okl_json *properties, void *const *wrapped,
                           okl_stream **out) {
  if (out) *out = NULL;
  if (!device || !out) return okl_fail(OKL_ERROR_ARGUMENT, "cannot make a stream: device or out is NULL");
  okl_status status = new_stream(device, properties, wrapped, out);
  if (status == OKL_OK) okl_device_retain(device);
  return status;
}

okl_status okl_stream_new(okl_device *device, const okl_json *properties, okl_stream **out) {
  return hand_out(device, properties, NULL, out);
}

okl_status okl_stream_wrap(okl_device *device, void *handle, okl_stream **out) {
  return hand_out(device, NULL, &handle, out);
}

okl_stream *okl_stream_retain(okl_stream *stream) {
  if (!stream) return NULL;
  ++stream->references;
  okl_device_retain(stream->queue.device);
  return stream;
}

void okl_stream_free(okl_stream *stream) {
  okl_device *device = okl_stream_device(stream);
  drop(stream);
  okl_device_free(device);
}

okl_status okl_stream_finish(okl_stream *stream) {
  if (!stream) return okl_fail_null("stream");
  if (stream->recorder) return okl_refuse_recorded(stream->recorder, "finish a stream");
  return stream->queue.device->backend->finish(stream->queue);
}

void *okl_stream_unwrap(const okl_stream *stream) { return stream ? stream->queue.handle : NULL; }
okl_device *okl_stream_device(const okl_stream *stream) { return stream ? stream->queue.device : NULL; }
const okl_json *okl_stream_properties(const okl_stream *stream) { return stream ? stream->properties : NULL; }

okl_status okl_check_stream(const okl_stream *stream, const okl_device *device, const char *user) {
  if (!stream || stream->queue.device == device) return OKL_OK;
  return okl_fail(OKL_ERROR_ARGUMENT, "the stream is of another device (%s) than the %s (%s)",
                  stream->queue.device->info.mode, user, device->info.mode);
}

/* ---- A device's streams ---- */

okl_status okl_open_streams(okl_device *device) {
  okl_status status = new_stream(device, NULL, NULL, &device->first_stream);
  return status == OKL_OK ? okl_device_set_stream(device, NULL) : status;
}

void okl_close_streams(okl_device *device) {
  drop(device->stream);
  drop(device->first_stream);
}

okl_stream *okl_device_stream(const okl_device *device) { return device ? device->stream : NULL; }

okl_status okl_device_set_stream(okl_device *device, okl_stream *stream) {
  if (!device) return okl_fail_null("device");
  okl_status status = okl_check_stream(stream, device, "one to set it on");
  if (status != OKL_OK) return status;
  if (!stream) stream = device->first_stream;
  ++stream->references;
  drop(atomic_exchange(&device->stream, stream));
  return OKL_OK;
}

static okl_status follow_stream(okl_queue later, okl_queue earlier) {
  const okl_backend *backend = later.device->backend;
  void *event;
  okl_status status = backend->record_event(earlier, &event);
  if (status != OKL_OK) return status;
  status = backend->follow_event(later, event);
  backend->release_event(later.device, event);
  return status;
}

okl_status okl_order_current_stream(okl_device *device, okl_turn turn) {
  if (!device->info.separate_memory) return OKL_OK; /* The host's streams are never behind. */
  okl_status status = OKL_OK;
  pthread_rwlock_rdlock(&device->streams_lock);
  const okl_stream *current = device->stream;
  each_stream(other, device) {
    if (status != OKL_OK || other == current || is_nonblocking(other)) continue;
    status = turn == OKL_AFTER_OTHERS ? follow_stream(current->queue, other->queue)
                                      : follow_stream(other->queue, current->queue);
  }
  pthread_rwlock_unlock(&device->streams_lock);
  return status;
}

okl_status okl_finish_streams(okl_device *device) {
  pthread_rwlock_rdlock(&device->streams_lock);
  okl_status status = finish_streams(device);
  pthread_rwlock_unlock(&device->streams_lock);
  return status;
}

okl_status okl_device_finish(okl_device *device) {
  if (!device) return okl_fail_null("device");
  pthread_rwlock_rdlock(&device->streams_lock); /* Another thread may be replacing the current stream. */
  okl_recorder *recorder = device->stream->recorder;
  okl_status status = recorder ? okl_refuse_recorded(recorder, "finish a device") : finish_streams(device);
  pthread_rwlock_unlock(&device->streams_lock);
  return status;
}
