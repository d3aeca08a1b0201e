/* Device memory: storage, the views that share it, and checked ranges. */
#include "lib/core/memory.h"

#include "lib/base/error.h"
#include "lib/core/loans.h"
#include "lib/core/stream.h"

#include <stdio.h>
#include <stdlib.h>

static okl_status new_view(okl_memory view, okl_memory **out) {
  if (!(*out = malloc(sizeof view))) return okl_fail_no_memory();
  **out = view;
  okl_move_references(NULL, &view);
  return OKL_OK;
}

okl_status okl_measure(okl_dtype dtype, size_t count, size_t *bytes) {
  size_t element_bytes = okl_dtype_bytes(dtype);
  if (!element_bytes) return okl_fail(OKL_ERROR_ARGUMENT, "the element type is not an okl_dtype");
  if (!__builtin_mul_overflow(count, element_bytes, bytes) && *bytes <= PTRDIFF_MAX) return OKL_OK;
  return okl_fail(OKL_ERROR_ARGUMENT, "%zu elements of %zu bytes are more than can be addressed", count,
                  element_bytes);
}

/* Makes a memory whose storage is empty. */
static okl_status new_handle(okl_device *device, okl_dtype dtype, size_t count, okl_memory **out) {
  okl_storage *storage = calloc(1, sizeof *storage);
  if (!storage) return okl_fail_no_memory();
  okl_status status =
      new_view((okl_memory){.device = device, .dtype = dtype, .count = count, .storage = storage}, out);
  if (status != OKL_OK) free(storage);
  return status;
}

/* The same, with its size and properties. The caller frees *out on failure too. */
static okl_status new_memory(okl_device *device, okl_dtype dtype, size_t count, const okl_json *properties,
                             okl_memory **out) {
  size_t bytes;
  okl_status status = okl_measure(dtype, count, &bytes);
  if (status == OKL_OK) status = new_handle(device, dtype, count, out);
  if (status != OKL_OK) return status;
  (*out)->storage->allocation.bytes = bytes;
  return okl_device_layer(device, "memory", properties, &(*out)->storage->properties);
}

static okl_status publish(okl_status status, okl_memory *memory, okl_memory **out) {
  if (status == OKL_OK) *out = memory;
  else okl_memory_free(memory);
  return status;
}

static void adopt(okl_memory *memory, void *handle, bool owned) {
  okl_storage *storage = memory->storage;
  memory->buffer = storage->allocation.buffer = (okl_buffer){.handle = handle};
  if (!memory->device->info.separate_memory) storage->allocation.host = handle;
  storage->owned = owned;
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
    adopt(memory, (void *)initial, is_on(properties, "own_host_pointer"));
    return OKL_OK;
  }
  if (memory->count == 0) return OKL_OK;
  if (is_on(properties, "verbose")) okl_log("okl: allocating %zu bytes\n", okl_memory_bytes(memory));
  okl_allocation *allocation = &memory->storage->allocation;
  allocation->placement = is_on(properties, "host")      ? OKL_PINNED
                          : is_on(properties, "unified") ? OKL_UNIFIED
                                                         : OKL_ON_DEVICE;
  okl_status status = device->backend->allocate(device, properties, allocation);
  if (status != OKL_OK) return status;
  memory->buffer = allocation->buffer;
  memory->storage->owned = true;
  count_allocation(memory);
  if (initial) return okl_write_new_memory(memory, initial);
  return device->backend->allocates_zeros ? OKL_OK : okl_zero_new_memory(memory);
}

okl_status okl_memory_new_typed(okl_device *device, okl_dtype dtype, size_t count, const void *initial,
                                const okl_json *properties, okl_memory **out) {
  if (out) *out = NULL;
  if (!device || !out) return okl_fail_null("device or out");
  okl_memory *memory = NULL;
  okl_status status = new_memory(device, dtype, count, properties, &memory);
  if (status == OKL_OK) status = allocate(memory, initial);
  return publish(status, memory, out);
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
  okl_memory *memory = NULL;
  okl_status status = new_memory(device, dtype, count, NULL, &memory);
  if (status == OKL_OK && count) adopt(memory, address, false);
  return publish(status, memory, out);
}

okl_status okl_memory_of_piece(okl_piece *piece, const okl_memory *chunk, size_t offset, okl_dtype dtype,
                               size_t count, okl_memory **out) {
  okl_status status = new_handle(chunk->device, dtype, count, out);
  if (status != OKL_OK) return status;
  (*out)->buffer = (okl_buffer){chunk->buffer.handle, chunk->buffer.offset + offset};
  okl_storage *storage = (*out)->storage;
  storage->allocation = chunk->storage->allocation;
  storage->properties = chunk->storage->properties;
  storage->piece = piece;
  storage->owned = true;
  return OKL_OK;
}

static void release_allocation(okl_device *device, okl_allocation allocation) {
  /* A copy in flight may know it only by the host's address, which the back end cannot track. */
  if (allocation.placement != OKL_ON_DEVICE) okl_finish_streams(device);
  device->backend->release(device, allocation);
}

typedef struct okl_loan {
  okl_storage storage; /* It is first, so the loan is freed with it. */
  okl_memory lender;
  void (*release)(void *context);
  void *context;
} okl_loan;

okl_status okl_borrow_memory(okl_memory *memory, void (*release)(void *context), void *context) {
  okl_loan *loan = malloc(sizeof *loan);
  if (!loan) return okl_fail_no_memory();
  const okl_storage *old = memory->storage;
  *loan = (okl_loan){
      {.allocation = old->allocation, .properties = old->properties, .is_loan = true, .references = 1},
      *memory,
      release,
      context};
  okl_device_retain(memory->device);
  memory->storage = &loan->storage;
  return OKL_OK;
}

static void end_loan(okl_loan *loan) {
  okl_finish_streams(loan->lender.device);
  okl_move_references(&loan->lender, NULL);
  loan->release(loan->context);
}

static void free_storage(okl_device *device, okl_storage *storage) {
  if (storage->is_loan) end_loan((okl_loan *)storage);
  else if (!storage->piece) okl_json_free(storage->properties);
  if (storage->owned && storage->piece) okl_return_piece(storage->piece);
  else if (storage->owned) release_allocation(device, storage->allocation);
  device->allocated_bytes -= storage->counted_bytes;
  free(storage);
}

void okl_move_references(const okl_memory *from, const okl_memory *to) {
  bool changes_device = okl_memory_device(from) != okl_memory_device(to);
  if (to) ++to->storage->references;
  if (changes_device) okl_device_retain(okl_memory_device(to));
  if (from && --from->storage->references == 0) free_storage(from->device, from->storage);
  if (changes_device) okl_device_free(okl_memory_device(from));
}

void okl_memory_free(okl_memory *memory) {
  okl_move_references(memory, NULL);
  free(memory);
}

void okl_resize_view(okl_memory *memory, size_t count) { memory->count = count; }

void okl_memory_detach(okl_memory *memory) {
  if (memory) memory->storage->owned = false;
}

bool okl_memory_is_only_view(const okl_memory *memory) { return memory && memory->storage->references == 1; }

okl_status okl_find_range(const char *verb, const okl_memory *memory, size_t offset, size_t count,
                          okl_memory *out) {
  if (offset > memory->count)
    return okl_fail(OKL_ERROR_ARGUMENT, "cannot %s at offset %td: the memory has %zu elements", verb,
                    (ptrdiff_t)offset, memory->count);
  if (count == OKL_ALL) count = memory->count - offset;
  if (count > memory->count - offset)
    return okl_fail(OKL_ERROR_ARGUMENT, "cannot %s %td elements at offset %zu: the memory has %zu elements",
                    verb, (ptrdiff_t)count, offset, memory->count);
  *out = *memory;
  out->buffer.offset += offset * okl_dtype_bytes(memory->dtype);
  out->count = count;
  return OKL_OK;
}

okl_status okl_memory_slice(okl_memory *memory, size_t offset, size_t count, okl_memory **out) {
  if (out) *out = NULL;
  if (!memory || !out) return okl_fail_null("memory or out");
  okl_memory view;
  okl_status status = okl_find_range("slice", memory, offset, count, &view);
  return status == OKL_OK ? new_view(view, out) : status;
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

size_t okl_memory_count(const okl_memory *memory) { return memory ? memory->count : 0; }

size_t okl_memory_bytes(const okl_memory *memory) {
  return memory ? memory->count * okl_dtype_bytes(memory->dtype) : 0;
}

okl_dtype okl_memory_dtype(const okl_memory *memory) { return memory ? memory->dtype : OKL_BYTE; }

void *okl_memory_host(const okl_memory *memory) {
  const okl_allocation *whole = memory ? &memory->storage->allocation : NULL;
  return whole && whole->host ? (char *)whole->host + (memory->buffer.offset - whole->buffer.offset) : NULL;
}

void *okl_memory_address(const okl_memory *memory) {
  void *host = okl_memory_host(memory);
  if (host || !memory || !memory->buffer.handle) return host;
  return memory->device->backend->hides_addresses ? memory->buffer.handle
                                                  : okl_buffer_address(memory->buffer);
}

void *okl_memory_unwrap(const okl_memory *memory, size_t *offset) {
  okl_buffer buffer = memory ? memory->buffer : (okl_buffer){0};
  if (offset) *offset = buffer.offset;
  return buffer.handle;
}

okl_device *okl_memory_device(const okl_memory *memory) { return memory ? memory->device : NULL; }

const okl_json *okl_memory_properties(const okl_memory *memory) {
  return memory ? memory->storage->properties : NULL;
}
