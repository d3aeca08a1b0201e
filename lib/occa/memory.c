/* Making, viewing and copying memory. An uninitialised memory is a handle that points at nothing. */
#include "lib/occa/handles.h"

static okl_memory *memory_of(const char *call, occaMemory memory) {
  return object_or_null(call, memory, OCCA_MEMORY);
}

static occaMemory allocate(const char *call, occaDevice device, occaUDim_t entries, occaDtype dtype,
                           const void *initial, occaJson properties) {
  okl_memory *memory = NULL;
  if (entries)
    check(call, okl_memory_new_typed(object_of(call, device, OCCA_DEVICE), okl_occa_dtype(call, dtype),
                                     entries, initial, properties_of(call, properties), &memory));
  return owned(OCCA_MEMORY, memory);
}

occaMemory occaDeviceMalloc(occaDevice device, occaUDim_t bytes, const void *initial, occaJson properties) {
  return allocate(__func__, device, bytes, occaDtypeByte, initial, properties);
}

occaMemory occaDeviceTypedMalloc(occaDevice device, occaUDim_t entries, occaDtype dtype, const void *initial,
                                 occaJson properties) {
  return allocate(__func__, device, entries, dtype, initial, properties);
}

/* No property bears on wrapping, so this only checks that they are JSON. */
static occaMemory wrap(const char *call, occaDevice device, const void *address, occaUDim_t entries,
                       occaDtype dtype, occaJson properties) {
  properties_of(call, properties);
  okl_memory *memory;
  check(call, okl_memory_wrap(object_of(call, device, OCCA_DEVICE), okl_occa_dtype(call, dtype), entries,
                              (void *)address, &memory));
  return owned(OCCA_MEMORY, memory);
}

occaMemory occaDeviceWrapMemory(occaDevice device, const void *address, occaUDim_t bytes,
                                occaJson properties) {
  return wrap(__func__, device, address, bytes, occaDtypeByte, properties);
}

occaMemory occaDeviceTypedWrapMemory(occaDevice device, const void *address, occaUDim_t entries,
                                     occaDtype dtype, occaJson properties) {
  return wrap(__func__, device, address, entries, dtype, properties);
}

bool occaMemoryIsInitialized(occaMemory memory) { return memory_of(__func__, memory); }
occaUDim_t occaMemorySize(occaMemory memory) { return okl_memory_count(memory_of(__func__, memory)); }
void *occaMemoryPtr(occaMemory memory) { return okl_memory_address(memory_of(__func__, memory)); }

occaDevice occaMemoryGetDevice(occaMemory memory) {
  return lent(OCCA_DEVICE, okl_memory_device(memory_of(__func__, memory)));
}

occaJson occaMemoryGetProperties(occaMemory memory) {
  return lent(OCCA_JSON, okl_memory_properties(memory_of(__func__, memory)));
}

occaMemory occaMemorySlice(occaMemory memory, occaDim_t offset, occaDim_t count) {
  okl_memory *whole = memory_of(__func__, memory), *slice = NULL;
  if (whole) check(__func__, okl_memory_slice(whole, offset, count == -1 ? OKL_ALL : (size_t)count, &slice));
  return owned(OCCA_MEMORY, slice);
}

occaMemory occaMemoryClone(occaMemory memory) {
  okl_memory *original = memory_of(__func__, memory), *clone = NULL;
  if (original) {
    check(__func__,
          okl_memory_new_typed(okl_memory_device(original), okl_memory_dtype(original),
                               okl_memory_count(original), NULL, okl_memory_properties(original), &clone));
    check(__func__, okl_memory_copy(clone, 0, original, 0, OKL_ALL));
  }
  return owned(OCCA_MEMORY, clone);
}

void occaMemoryDetach(occaMemory memory) {
  okl_memory *detached = memory_of(__func__, memory);
  if (detached) okl_memory_detach(detached);
  okl_memory_free(detached);
}

static size_t entries_of(const okl_memory *memory, occaUDim_t count) {
  return count == occaAllBytes ? okl_memory_count(memory) : count;
}

static bool is_async(const char *call, occaJson properties) {
  return okl_json_boolean(okl_json_find(properties_of(call, properties), "async"), false);
}

void occaCopyPtrToMem(occaMemory to, const void *from, occaUDim_t count, occaUDim_t offset,
                      occaJson properties) {
  bool async = is_async(__func__, properties);
  okl_memory *memory = memory_of(__func__, to);
  if (!memory) return;
  count = entries_of(memory, count);
  check(__func__, async ? okl_stream_write(NULL, memory, offset, count, from)
                        : okl_memory_write(memory, offset, count, from));
}

void occaCopyMemToPtr(void *to, occaMemory from, occaUDim_t count, occaUDim_t offset, occaJson properties) {
  bool async = is_async(__func__, properties);
  okl_memory *memory = memory_of(__func__, from);
  if (!memory) return;
  count = entries_of(memory, count);
  check(__func__, async ? okl_stream_read(NULL, memory, offset, count, to)
                        : okl_memory_read(memory, offset, count, to));
}

void occaCopyMemToMem(occaMemory to, occaMemory from, occaUDim_t count, occaUDim_t to_offset,
                      occaUDim_t from_offset, occaJson properties) {
  bool async = is_async(__func__, properties);
  if (!memory_of(__func__, to) && !memory_of(__func__, from)) return;
  okl_memory *target = object_of(__func__, to, OCCA_MEMORY), *source = object_of(__func__, from, OCCA_MEMORY);
  count = entries_of(target, count);
  check(__func__, async ? okl_stream_copy(NULL, target, to_offset, source, from_offset, count)
                        : okl_memory_copy(target, to_offset, source, from_offset, count));
}
