/* Streams and their tags. */
#include "lib/occa/handles.h"

occaStream occaDeviceCreateStream(occaDevice device, occaJson properties) {
  okl_stream *stream;
  check(__func__, okl_stream_new(object_of(__func__, device, OCCA_DEVICE),
                                 properties_of(__func__, properties), &stream));
  return owned(OCCA_STREAM, stream);
}

occaStream occaDeviceGetStream(occaDevice device) {
  return lent(OCCA_STREAM, okl_device_stream(object_of(__func__, device, OCCA_DEVICE)));
}

void occaDeviceSetStream(occaDevice device, occaStream stream) {
  check(__func__, okl_device_set_stream(object_of(__func__, device, OCCA_DEVICE),
                                        object_of(__func__, stream, OCCA_STREAM)));
}

void occaStreamFinish(occaStream stream) {
  check(__func__, okl_stream_finish(object_of(__func__, stream, OCCA_STREAM)));
}

void *occaStreamUnwrap(occaStream stream) {
  void *address;
  const okl_stream *own = object_of(__func__, stream, OCCA_STREAM);
  check(__func__, okl_occa_unwrap(okl_stream_device(own), okl_stream_unwrap(own), &address));
  return address;
}

occaStreamTag occaDeviceTagStream(occaDevice device) {
  okl_event *event;
  check(__func__, okl_event_record(okl_device_stream(object_of(__func__, device, OCCA_DEVICE)), &event));
  return owned(OCCA_STREAMTAG, event);
}

void occaDeviceWaitForTag(occaDevice device, occaStreamTag tag) {
  object_of(__func__, device, OCCA_DEVICE);
  check(__func__, okl_event_wait(object_of(__func__, tag, OCCA_STREAMTAG)));
}

double occaDeviceTimeBetweenTags(occaDevice device, occaStreamTag start, occaStreamTag end) {
  object_of(__func__, device, OCCA_DEVICE);
  double seconds;
  check(__func__, okl_event_seconds(object_of(__func__, start, OCCA_STREAMTAG),
                                    object_of(__func__, end, OCCA_STREAMTAG), &seconds));
  return seconds;
}
