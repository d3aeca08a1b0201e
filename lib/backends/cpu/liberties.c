/* Decides from a launch's arguments which liberties its entry may take. */
#include "lib/backends/cpu/cpu.h"
#include "lib/backends/cpu/team.h"

/* Arrays that add up to more than this will have left the caches by the time a later launch reads them. */
enum { SHARED_CACHE_BYTES = 32 << 20, CACHE_BYTES_PER_THREAD = 4 << 20, STREAMED_PART = 8 };

typedef struct extent {
  uintptr_t start, end;
} extent;

/* Of the whole argument that a parameter points into. A bare pointer might reach anywhere. */
static extent extent_of(const okl_call *call, const okl_parameter *parameter, okl_value value) {
  int source = parameter->passing == OKL_PASS_MEMORY ? okl_pointer_argument(value) : -1;
  if (source < 0) return (extent){0};
  const okl_argument *argument = &call->arguments[source];
  if (argument->kind != OKL_ARGUMENT_MEMORY) return (extent){0, UINTPTR_MAX};
  uintptr_t start = (uintptr_t)okl_buffer_address(call->buffers[source]);
  return (extent){start, start + okl_memory_bytes(argument->as.memory)};
}

static bool overlaps_another(const extent *extents, int count, int own) {
  for (int i = 0; i < count; ++i)
    if (i != own && extents[i].start < extents[own].end && extents[own].start < extents[i].end) return true;
  return false;
}

int64_t okl_grant_liberties(const okl_call *call, const okl_entry *entry, const okl_value *arguments,
                            int64_t blocks) {
  double streamed = (double)blocks * (double)entry->streamed_bytes;

  int threads = call->queue.device->mode->mode == OKL_MODE_OPENMP ? okl_team_limit() : 1;
  extent extents[OKL_MAX_PARAMETERS];
  double total = 0;
  for (int i = 0; i < entry->parameter_count; ++i) {
    extents[i] = extent_of(call, &entry->parameters[i], arguments[i]);
    total += (double)(extents[i].end - extents[i].start);
  }
  int64_t granted = total > 4.0 * threads * OKL_OWN_CACHE_BYTES ? OKL_MAY_PREFETCH : 0;
  for (uint64_t left = entry->hoped_apart; left; left &= left - 1)
    if (overlaps_another(extents, entry->parameter_count, __builtin_ctzll(left))) return granted;
  double cached = SHARED_CACHE_BYTES + (double)threads * CACHE_BYTES_PER_THREAD;
  granted |= OKL_MAY_REORDER | (entry->defers_atomics ? OKL_MAY_DEFER : 0);
  if (total > cached && streamed * STREAMED_PART > cached) granted |= OKL_MAY_STREAM;

  return granted;
}
