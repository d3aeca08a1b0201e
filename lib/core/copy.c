/* Copies and fills: between the host, a device's own storage, pinned memory and other devices. */
#include "lib/core/copy.h"

#include "lib/base/error.h"
#include "lib/core/memory.h"
#include "lib/core/recorder.h"
#include "lib/core/spans.h"
#include "lib/core/stream.h"

#include <stdlib.h>

enum { STAGE_BYTES = 8 << 20 };

/* One end of a copy: `host` unless that is NULL, and otherwise `buffer`. */
typedef struct end {
  okl_queue queue;
  okl_buffer buffer;
  char *host;
} end;

/* Pinned memory is reached through the host: a mapped OpenCL buffer is not coherent with its cl_mem. */
static bool is_pinned(const okl_memory *range) {
  return range->device->info.separate_memory && range->storage->allocation.placement == OKL_PINNED;
}

/* `stream` if it is of the range's device, and otherwise the current one of that. */
static const okl_stream *stream_for(const okl_memory *range, const okl_stream *stream) {
  return okl_stream_of(range->device, stream && stream->queue.device == range->device ? stream : NULL);
}

static end end_in(const okl_memory *range, const okl_stream *stream) {
  return (end){stream_for(range, stream)->queue, range->buffer,
               is_pinned(range) ? okl_memory_host(range) : NULL};
}

static okl_status finish(okl_queue queue) { return queue.device->backend->finish(queue); }

/* The two ends have the same stream. */
static okl_status transfer(end to, end from, size_t bytes, bool wait) {
  okl_queue queue = to.queue;
  const okl_backend *backend = queue.device->backend;
  if (!to.host && !from.host) return backend->copy(queue, to.buffer, from.buffer, bytes);
  if (!to.host) return backend->write(queue, to.buffer, from.host, bytes, wait);
  if (!from.host) return backend->read(queue, to.host, from.buffer, bytes, wait);
  okl_status status = finish(queue);
  if (status == OKL_OK) memmove(to.host, from.host, bytes);
  return status;
}

static okl_status write_end(end to, const void *from, size_t bytes, bool wait) {
  return transfer(to, (end){.queue = to.queue, .host = (char *)from}, bytes, wait);
}

static okl_status read_end(void *to, end from, size_t bytes, bool wait) {
  return transfer((end){.queue = from.queue, .host = to}, from, bytes, wait);
}

static okl_status copy_on_device(end to, end from, size_t bytes, bool wait) {
  okl_device *device = to.queue.device;
  if (!device->info.separate_memory || to.host || from.host || !okl_overlap(to.buffer, from.buffer, bytes))
    return transfer(to, from, bytes, wait);
  okl_allocation spare = {.placement = OKL_ON_DEVICE, .bytes = bytes};
  okl_status status = device->backend->allocate(device, NULL, &spare);
  if (status != OKL_OK) return status;
  end middle = {.queue = to.queue, .buffer = spare.buffer};
  status = transfer(middle, from, bytes, false);
  if (status == OKL_OK) status = transfer(to, middle, bytes, false);
  device->backend->release(device, spare);
  return status;
}

static okl_status copy_through_host(end to, end from, size_t bytes) {
  size_t step = bytes < STAGE_BYTES ? bytes : STAGE_BYTES;
  void *stage = malloc(step);
  okl_status status = stage ? OKL_OK : okl_fail_no_memory();
  for (; bytes && status == OKL_OK; bytes -= step, to.buffer.offset += step, from.buffer.offset += step) {
    if (step > bytes) step = bytes;
    status = read_end(stage, from, step, true);
    if (status == OKL_OK) status = write_end(to, stage, step, true);
  }
  free(stage);
  return status;
}

/* Comes after the earlier work of both streams, and is done when it returns. */
static okl_status copy_between_devices(end to, end from, size_t bytes) {
  const okl_device *target = to.queue.device, *source = from.queue.device;
  if (!target->info.separate_memory) to.host = okl_buffer_address(to.buffer);
  if (!source->info.separate_memory) from.host = okl_buffer_address(from.buffer);
  bool is_direct = okl_can_reach(target, source) ||
                   (target->backend == source->backend && target->backend->copies_between_devices);
  if (!to.host && !from.host && !is_direct) return copy_through_host(to, from, bytes);

  okl_queue worker = to.host ? from.queue : to.queue;
  okl_status status = finish(to.host ? to.queue : from.queue);
  to.queue = from.queue = worker;
  if (status == OKL_OK) status = copy_on_device(to, from, bytes, false);
  return status == OKL_OK ? finish(worker) : status;
}

/* The calls that name no stream take their turn among all the blocking ones, as if on CUDA's null stream.
 * Copies within the host's own memory do not, so that staging a message holds up no kernel. */
static okl_status take_turn(end side, okl_turn turn, bool is_wanted) {
  return is_wanted && !side.host ? okl_order_current_stream(side.queue.device, turn) : OKL_OK;
}

static okl_status copy_ends(end to, end from, size_t bytes, bool takes_turn) {
  bool is_local = to.queue.device == from.queue.device;
  okl_status status = take_turn(to, OKL_AFTER_OTHERS, takes_turn);
  if (status == OKL_OK) status = take_turn(from, OKL_AFTER_OTHERS, takes_turn && (!is_local || to.host));
  if (status != OKL_OK) return status;
  if (!is_local) return copy_between_devices(to, from, bytes);
  status = copy_on_device(to, from, bytes, takes_turn);
  return status == OKL_OK ? take_turn(to, OKL_BEFORE_OTHERS, takes_turn && !from.host) : status;
}

static okl_status fill_end(end to, size_t bytes, const void *element, size_t element_bytes) {
  if (!to.host) return to.queue.device->backend->fill(to.queue, to.buffer, bytes, element, element_bytes);
  okl_status status = write_end(to, element, element_bytes, true);
  for (size_t done = element_bytes; status == OKL_OK && done < bytes; done *= 2)
    memcpy(to.host + done, to.host, done < bytes - done ? done : bytes - done);
  return status;
}

okl_status okl_perform_transfer(const okl_stream *stream, const okl_transfer *t, bool takes_turn) {
  end side = end_in(t->kind == OKL_TRANSFER_READ ? t->from : t->to, stream);
  if (t->kind == OKL_TRANSFER_COPY) return copy_ends(side, end_in(t->from, stream), t->bytes, takes_turn);
  okl_status status = take_turn(side, OKL_AFTER_OTHERS, takes_turn);
  if (status != OKL_OK) return status;
  if (t->kind == OKL_TRANSFER_WRITE) return write_end(side, t->host, t->bytes, takes_turn);
  if (t->kind == OKL_TRANSFER_READ) return read_end(t->host, side, t->bytes, takes_turn);
  status = fill_end(side, t->bytes, t->host, okl_dtype_bytes(t->to->dtype));
  return status == OKL_OK ? take_turn(side, OKL_BEFORE_OTHERS, takes_turn) : status;
}

bool okl_is_on_device(const okl_transfer *t) {
  if (t->kind == OKL_TRANSFER_FILL) return !is_pinned(t->to);
  return t->kind == OKL_TRANSFER_COPY && !is_pinned(t->to) && !is_pinned(t->from) &&
         !okl_overlap(t->to->buffer, t->from->buffer, t->bytes);
}

/* ---- On a stream that is recorded or profiled ---- */

/* The same calls are refused on every back end, although on a CPU none would have to wait. */
static okl_status record(okl_recorder *recorder, const okl_transfer *t, bool takes_turn) {
  if (takes_turn && t->kind == OKL_TRANSFER_WRITE)
    return okl_refuse_recorded(recorder, "write and wait (okl_stream_write does not)");
  if (takes_turn && t->kind == OKL_TRANSFER_READ)
    return okl_refuse_recorded(recorder, "read and wait (okl_stream_read does not)");
  if (t->kind != OKL_TRANSFER_COPY) return recorder->take_transfer(recorder, t);
  if (t->to->device != t->from->device) return okl_refuse_recorded(recorder, "copy between devices");
  if (takes_turn && (t->to->storage->allocation.placement == OKL_PINNED ||
                     t->from->storage->allocation.placement == OKL_PINNED))
    return okl_refuse_recorded(recorder, "copy pinned memory and wait (okl_stream_copy does not)");
  return recorder->take_transfer(recorder, t);
}

static okl_status perform_in_span(const okl_stream *stream, const okl_transfer *t, bool takes_turn) {
  okl_span span = okl_begin_transfer(stream_for(t->to ? t->to : t->from, stream), t);
  return okl_end_span(&span, okl_perform_transfer(stream, t, takes_turn));
}

static okl_status submit(const okl_stream *stream, const okl_transfer *t, bool takes_turn) {
  if (!t->bytes) return OKL_OK;
  okl_recorder *recorder = t->to ? stream_for(t->to, stream)->recorder : NULL;
  if (!recorder && t->from) recorder = stream_for(t->from, stream)->recorder;
  if (recorder) return record(recorder, t, takes_turn);
  return (okl_is_profiling ? perform_in_span : okl_perform_transfer)(stream, t, takes_turn);
}

/* ---- Calls ---- */

/* Checks one memory's side of a call. `host` is the call's pointer, which an empty range does not need. */
static okl_status check_side(const char *verb, const okl_stream *stream, const okl_memory *memory,
                             size_t offset, size_t count, const void *host, okl_memory *range) {
  if (!memory) return okl_fail(OKL_ERROR_ARGUMENT, "cannot %s: the memory is NULL", verb);
  okl_status status = okl_check_stream(stream, memory->device, "memory");
  if (status == OKL_OK) status = okl_find_range(verb, memory, offset, count, range);
  if (status != OKL_OK || host || !range->count) return status;
  return okl_fail(OKL_ERROR_ARGUMENT, "cannot %s: the host's pointer is NULL", verb);
}

/* A write, read or fill. */
static okl_status with_host(okl_transfer_kind kind, const okl_stream *stream, const okl_memory *memory,
                            size_t offset, size_t count, const void *host, bool takes_turn) {
  okl_memory range;
  okl_status status = check_side(okl_transfer_verb(kind), stream, memory, offset, count, host, &range);
  if (status != OKL_OK) return status;
  okl_transfer t = {.kind = kind, .host = (void *)host, .bytes = okl_memory_bytes(&range)};
  *(kind == OKL_TRANSFER_READ ? &t.from : &t.to) = &range;
  return submit(stream, &t, takes_turn);
}

static okl_status copy_memory(const okl_stream *stream, okl_memory *to, size_t to_offset,
                              const okl_memory *from, size_t from_offset, size_t count, bool takes_turn) {
  if (!to || !from) return okl_fail(OKL_ERROR_ARGUMENT, "cannot copy: to or from is NULL");
  bool is_sources = okl_stream_device(stream) == from->device;
  okl_memory target, source;
  okl_status status = check_side("write", is_sources ? NULL : stream, to, to_offset, count, from, &target);
  if (status == OKL_OK) status = check_side("read", NULL, from, from_offset, OKL_ALL, to, &source);
  if (status != OKL_OK) return status;
  size_t bytes = okl_memory_bytes(&target), available = okl_memory_bytes(&source);
  if (bytes > available)
    return okl_fail(OKL_ERROR_ARGUMENT, "cannot copy %zu bytes: the source has %zu after offset %zu", bytes,
                    available, from_offset);
  source.dtype = OKL_BYTE;
  source.count = bytes;
  return submit(stream, &(okl_transfer){OKL_TRANSFER_COPY, &target, &source, NULL, bytes}, takes_turn);
}

okl_status okl_write_new_memory(const okl_memory *memory, const void *initial) {
  okl_transfer t = {OKL_TRANSFER_WRITE, memory, NULL, (void *)initial, okl_memory_bytes(memory)};
  return perform_in_span(NULL, &t, true);
}

okl_status okl_zero_new_memory(const okl_memory *memory) {
  const okl_backend *backend = memory->device->backend;
  end whole = end_in(memory, NULL);
  okl_status status = backend->create_stream(memory->device, true, &whole.queue.handle);
  if (status != OKL_OK) return status;
  status = fill_end(whole, okl_memory_bytes(memory), &(char){0}, 1);
  if (status == OKL_OK) status = finish(whole.queue);
  backend->release_stream(whole.queue);
  return status;
}

okl_status okl_stream_fill(okl_stream *stream, okl_memory *memory, size_t offset, size_t count,
                           const void *element) {
  return with_host(OKL_TRANSFER_FILL, stream, memory, offset, count, element, false);
}

okl_status okl_stream_write(okl_stream *stream, okl_memory *to, size_t offset, size_t count,
                            const void *from) {
  return with_host(OKL_TRANSFER_WRITE, stream, to, offset, count, from, false);
}

okl_status okl_stream_read(okl_stream *stream, const okl_memory *from, size_t offset, size_t count,
                           void *to) {
  return with_host(OKL_TRANSFER_READ, stream, from, offset, count, to, false);
}

okl_status okl_stream_copy(okl_stream *stream, okl_memory *to, size_t to_offset, const okl_memory *from,
                           size_t from_offset, size_t count) {
  return copy_memory(stream, to, to_offset, from, from_offset, count, false);
}

okl_status okl_memory_write(okl_memory *to, size_t offset, size_t count, const void *from) {
  return with_host(OKL_TRANSFER_WRITE, NULL, to, offset, count, from, true);
}

okl_status okl_memory_read(const okl_memory *from, size_t offset, size_t count, void *to) {
  return with_host(OKL_TRANSFER_READ, NULL, from, offset, count, to, true);
}

okl_status okl_memory_copy(okl_memory *to, size_t to_offset, const okl_memory *from, size_t from_offset,
                           size_t count) {
  return copy_memory(NULL, to, to_offset, from, from_offset, count, true);
}

okl_status okl_memory_fill(okl_memory *memory, size_t offset, size_t count, const void *element) {
  return with_host(OKL_TRANSFER_FILL, NULL, memory, offset, count, element, true);
}
