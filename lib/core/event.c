/* Events: waiting for them, and the time between them. */
#include "lib/base/error.h"
#include "lib/core/recorder.h"

#include <stdlib.h>

struct okl_event {
  okl_device *device;
  void *handle;
};

okl_status okl_event_record(okl_stream *stream, okl_event **out) {
  if (out) *out = NULL;
  if (!stream || !out) return okl_fail_null("stream or out");
  if (stream->recorder) return okl_refuse_recorded(stream->recorder, "record an event");
  okl_event *event = malloc(sizeof *event);
  if (!event) return okl_fail_no_memory();
  okl_status status = stream->queue.device->backend->record_event(stream->queue, &event->handle);
  if (status != OKL_OK) {
    free(event);
    return status;
  }
  event->device = okl_device_retain(stream->queue.device);
  *out = event;
  return OKL_OK;
}

void okl_event_free(okl_event *event) {
  if (!event) return;
  event->device->backend->release_event(event->device, event->handle);
  okl_device_free(event->device);
  free(event);
}

okl_status okl_event_wait(const okl_event *event) {
  return event ? event->device->backend->wait_for_event(event->device, event->handle)
               : okl_fail_null("event");
}

okl_status okl_stream_follow(okl_stream *stream, const okl_event *event) {
  if (!stream || !event) return okl_fail_null("stream or event");
  if (stream->recorder) return okl_refuse_recorded(stream->recorder, "follow an event");
  if (stream->queue.device != event->device) return okl_event_wait(event);
  return event->device->backend->follow_event(stream->queue, event->handle);
}

okl_status okl_event_seconds(const okl_event *start, const okl_event *end, double *out) {
  if (!start || !end || !out) return okl_fail_null("start, end or out");
  okl_device *device = start->device;
  if (end->device != device) return okl_fail(OKL_ERROR_ARGUMENT, "cannot time events of different devices");
  okl_status status = okl_event_wait(start);
  if (status == OKL_OK) status = okl_event_wait(end);
  return status == OKL_OK ? device->backend->time_between(device, start->handle, end->handle, out) : status;
}

void *okl_event_unwrap(const okl_event *event) { return event ? event->handle : NULL; }
