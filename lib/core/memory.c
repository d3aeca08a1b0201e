/* Device memory: storage, the views that share it, and checked ranges. */
#include "lib/core/error.h"
#include "lib/core/objects.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct okl_storage {
  okl_allocation allocation;
  okl_json *properties;
  size_t counted_bytes; /* Its part of the device's total. */
  atomic_bool owned;
  atomic_size_t references;
} okl_storage;

typedef struct range {
  okl_buffer buffer;
  size_t count, bytes;
} range;

static okl_status new_view(okl_memory view, okl_memory **out) {
  if (!(*out = malloc(sizeof view))) return okl_fail_no_memory();
  **out = view;
  okl_device_retain(view.device);
  ++view.storage->references;
  return OKL_OK;
}

static void free_storage(okl_storage *storage) {
  okl_json_free(storage->properties);
  free(storage);
}

/* Makes a memory that has no buffer yet. */
static okl_status new_memory(okl_device *device, okl_dtype dtype, size_t count, const okl_json *properties,
                             okl_memory **out) {
  size_t element_bytes = okl_dtype_bytes(dtype);
  if (!element_bytes) return okl_fail(OKL_ERROR_ARGUMENT, "the element type is not an okl_dtype");
  if (count > PTRDIFF_MAX / element_bytes)
    return okl_fail(OKL_ERROR_ARGUMENT, "%zu elements of %zu bytes are more than can be addressed", count,
                    element_bytes);
  okl_storage *storage = calloc(1, sizeof *storage);
  if (!storage) return okl_fail_no_memory();
  okl_memory view = {.device = device, .dtype = dtype, .count = count, .storage = storage};
  okl_status status = okl_device_layer(device, "memory", properties, &storage->properties);
  if (status == OKL_OK) status = new_view(view, out);
  if (status != OKL_OK) free_storage(storage);
  return status;
}

static void attach(okl_memory *memory, okl_buffer buffer, bool owned) {
  memory->buffer = memory->storage->allocation.buffer = buffer;
  memory->storage->owned = owned;
}

static void count_allocation(okl_memory *memory) {
  okl_device *device = memory->device;
  size_t total = device->allocated_bytes += memory->storage->counted_bytes = okl_memory_bytes(memory);
  size_t peak = device->peak_bytes;
  while (peak < total && !atomic_compare_exchange_weak(&device->peak_bytes, &peak, total)) continue;
}

static bool is_on(const okl_json *properties, const char *key) {
  return okl_json_boolean(okl_json_find(properties, key), false);
}

static okl_status allocate(okl_memory *memory, const void *initial) {
  okl_device *device = memory->device;
  const okl_json *properties = memory->storage->properties;
  if (initial && !device->info.separate_memory && is_on(properties, "use_host_pointer")) {
    attach(memory, (okl_buffer){.handle = (void *)initial}, is_on(properties, "own_host_pointer"));
    return OKL_OK;
  }
  if (memory->count == 0) return OKL_OK;
  if (is_on(properties, "verbose")) fprintf(stderr, "okl: allocating %zu bytes\n", okl_memory_bytes(memory));
  okl_allocation *allocation = &memory->storage->allocation;
  allocation->bytes = okl_memory_bytes(memory);
  okl_status status = device->backend->allocate(device, properties, allocation);
  if (status != OKL_OK) return status;
  attach(memory, allocation->buffer, true);
  count_allocation(memory);
  return initial ? okl_memory_write(memory, 0, OKL_ALL, initial) : OKL_OK;
}

okl_status okl_memory_new_typed(okl_device *device, okl_dtype dtype, size_t count, const void *initial,
                                const okl_json *properties, okl_memory **out) {
  if (out) *out = NULL;
  if (!device || !out) return okl_fail_null("device or out");
  okl_memory *memory = NULL;
  okl_status status = new_memory(device, dtype, count, properties, &memory);
  if (status == OKL_OK) status = allocate(memory, initial);
  if (status == OKL_OK) *out = memory;
  else okl_memory_free(memory);
  return status;
}

okl_status okl_memory_new(okl_device *device, size_t bytes, const void *initial, okl_memory **out) {
  if (out) *out = NULL;
  if (!device || !out) return okl_fail_null("device or out");
  return okl_memory_new_typed(device, OKL_BYTE, bytes, initial, NULL, out);
}

okl_status okl_memory_wrap(okl_device *device, okl_dtype dtype, size_t count, void *address,
                           okl_memory **out) {
  if (out) *out = NULL;
  if (!device || !out || (count && !address)) return okl_fail_null("device, address or out");
  okl_status status = new_memory(device, dtype, count, NULL, out);
  if (status == OKL_OK && count) attach(*out, (okl_buffer){.handle = address}, false);
  return status;
}

void okl_memory_free(okl_memory *memory) {
  if (!memory) return;
  okl_device *device = memory->device;
  okl_storage *storage = memory->storage;
  if (--storage->references == 0) {
    if (storage->owned) device->backend->release(device, storage->allocation);
    device->allocated_bytes -= storage->counted_bytes;
    free_storage(storage);
  }
  okl_device_free(device);
  free(memory);
}

void okl_memory_detach(okl_memory *memory) {
  if (memory) memory->storage->owned = false;
}

/* `verb` completes "cannot ...". */
static okl_status find_range(const char *verb, const okl_memory *memory, size_t offset, size_t count,
                             range *out) {
  if (offset > memory->count)
    return okl_fail(OKL_ERROR_ARGUMENT, "cannot %s at offset %td: the memory has %zu elements", verb,
                    (ptrdiff_t)offset, memory->count);
  if (count == OKL_ALL) count = memory->count - offset;
  if (count > memory->count - offset)
    return okl_fail(OKL_ERROR_ARGUMENT, "cannot %s %td elements at offset %zu: the memory has %zu elements",
                    verb, (ptrdiff_t)count, offset, memory->count);
  size_t element_bytes = okl_dtype_bytes(memory->dtype);
  *out = (range){
      {memory->buffer.handle, memory->buffer.offset + offset * element_bytes}, count, count * element_bytes};
  return OKL_OK;
}

okl_status okl_memory_slice(okl_memory *memory, size_t offset, size_t count, okl_memory **out) {
  if (out) *out = NULL;
  if (!memory || !out) return okl_fail_null("memory or out");
  range part;
  okl_status status = find_range("slice", memory, offset, count, &part);
  if (status != OKL_OK) return status;
  okl_memory view = *memory;
  view.buffer = part.buffer;
  view.count = part.count;
  return new_view(view, out);
}

okl_status okl_memory_cast(okl_memory *memory, okl_dtype dtype, okl_memory **out) {
  if (out) *out = NULL;
  if (!memory || !out) return okl_fail_null("memory or out");
  size_t bytes = okl_memory_bytes(memory), element_bytes = okl_dtype_bytes(dtype);
  if (!element_bytes || bytes % element_bytes)
    return okl_fail(OKL_ERROR_ARGUMENT, "cannot view %zu bytes as elements of %zu bytes", bytes,
                    element_bytes);
  okl_memory view = *memory;
  view.dtype = dtype;
  view.count = bytes / element_bytes;
  return new_view(view, out);
}

okl_status okl_memory_write(okl_memory *to, size_t offset, size_t count, const void *from) {
  if (!to) return okl_fail_null("the memory");
  range part;
  okl_status status = find_range("write", to, offset, count, &part);
  if (status != OKL_OK || part.bytes == 0) return status;
  return from ? to->device->backend->write(to->device->queue, part.buffer, from, part.bytes, true)
              : okl_fail_null("from");
}

okl_status okl_memory_read(const okl_memory *from, size_t offset, size_t count, void *to) {
  if (!from) return okl_fail_null("the memory");
  range part;
  okl_status status = find_range("read", from, offset, count, &part);
  if (status != OKL_OK || part.bytes == 0) return status;
  return to ? from->device->backend->read(from->device->queue, to, part.buffer, part.bytes, true)
            : okl_fail_null("to");
}

okl_status okl_memory_copy(okl_memory *to, size_t to_offset, const okl_memory *from, size_t from_offset,
                           size_t count) {
  if (!to || !from) return okl_fail_null("to or from");
  range target, source;
  okl_status status = find_range("write", to, to_offset, count, &target);
  if (status == OKL_OK) status = find_range("read", from, from_offset, OKL_ALL, &source);
  if (status != OKL_OK || target.bytes == 0) return status;
  if (target.bytes > source.bytes)
    return okl_fail(OKL_ERROR_ARGUMENT, "cannot copy %zu bytes: the source has %zu after offset %zu",
                    target.bytes, source.bytes, from_offset);
  if (from->device != to->device && (status = okl_device_finish(from->device)) != OKL_OK) return status;
  return to->device->backend->copy(to->device->queue, target.buffer, source.buffer, target.bytes);
}

okl_status okl_memory_fill(okl_memory *memory, size_t offset, size_t count, const void *element) {
  if (!memory || !element) return okl_fail_null("memory or element");
  range part;
  okl_status status = find_range("fill", memory, offset, count, &part);
  if (status != OKL_OK || part.bytes == 0) return status;
  okl_device *device = memory->device;
  return device->backend->fill(device->queue, part.buffer, part.bytes, element,
                               okl_dtype_bytes(memory->dtype));
}

size_t okl_memory_count(const okl_memory *memory) { return memory ? memory->count : 0; }

size_t okl_memory_bytes(const okl_memory *memory) {
  return memory ? memory->count * okl_dtype_bytes(memory->dtype) : 0;
}

okl_dtype okl_memory_dtype(const okl_memory *memory) { return memory ? memory->dtype : OKL_BYTE; }

void *okl_memory_address(const okl_memory *memory) {
  return memory && memory->buffer.handle ? memory->device->backend->address(memory->buffer) : NULL;
}

okl_device *okl_memory_device(const okl_memory *memory) { return memory ? memory->device : NULL; }

const okl_json *okl_memory_properties(const okl_memory *memory) {
  return memory ? memory->storage->properties : NULL;
}
