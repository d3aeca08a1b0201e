/* Host memory as device memory. */
#include "lib/backends/cpu/cpu.h"
#include "lib/backends/cpu/team.h"
#include "lib/base/error.h"
#include "lib/base/surroundings.h"

#include <stdlib.h>
#include <sys/mman.h>

enum {
  PAGE = 4 << 10,
  HUGE_PAGE = 2 << 20,
  WORTH_THREADS = 1 << 20,
  WORTH_STAGGERING = 128 << 10,
  STAGGER = 2 * PAGE + 17 * OKL_CACHE_LINE, /* Moves to other sets of both the first and the second cache. */
  STAGGER_STEPS = 15,
  FILL_PIECE = 16 << 10
};

typedef struct transfer {
  char *to;
  const char *from;
  size_t bytes, element_bytes;
} transfer;

/* The elements of one thread, split as a launch splits its blocks. */
static transfer share_of(const transfer *whole, int thread, int threads) {
  int64_t count = (int64_t)(whole->bytes / whole->element_bytes);
  size_t start = (size_t)okl_part_start(count, thread, threads) * whole->element_bytes;
  size_t end = (size_t)okl_part_start(count, thread + 1, threads) * whole->element_bytes;
  return (transfer){whole->to + start, whole->from, end - start, whole->element_bytes};
}

static void run_transfer(const okl_device *device, okl_team_task *task, transfer whole) {
  if (device->mode->mode == OKL_MODE_OPENMP && whole.bytes >= WORTH_THREADS) okl_team_run(task, &whole);
  else task(&whole, 0, 1);
}

/* A page is placed near the thread that first writes to it. */
static void touch_share(void *whole, int thread, int threads) {
  transfer part = share_of(whole, thread, threads);
  for (size_t at = 0; threads > 1 && at < part.bytes; at += PAGE) part.to[at] = 0;
}

static void copy_share(void *context, int thread, int threads) {
  const transfer *whole = context;
  transfer part = share_of(whole, thread, threads);
  memcpy(part.to, whole->from + (part.to - whole->to), part.bytes);
}

/* Repeats what is already filled, in pieces that stay in the first cache. */
static void fill_share(void *whole, int thread, int threads) {
  transfer part = share_of(whole, thread, threads);
  if (part.bytes) memmove(part.to, part.from, part.element_bytes);
  for (size_t done = part.element_bytes, piece = done; done < part.bytes; done += piece) {
    if (done <= FILL_PIECE) piece = done;
    memcpy(part.to + done, part.to, piece < part.bytes - done ? piece : part.bytes - done);
  }
}

static okl_status read_alignment(const okl_json *properties, size_t *out) {
  const char *text = okl_variable("OCCA_MEM_BYTE_ALIGN");
  char *end = "";
  size_t asked = text ? strtoull(text, &end, 0) : OKL_CACHE_LINE;
  if (*end || asked == 0 || (asked & (asked - 1)) || asked > INT_MAX)
    return okl_fail(OKL_ERROR_PROPERTY, "the variable OCCA_MEM_BYTE_ALIGN must be a power of two, not '%s'",
                    text);
  int64_t own = okl_json_integer(okl_json_find(properties, "alignment"), 1);
  if (own <= 0 || (own & (own - 1)) || own > INT_MAX)
    return okl_fail(OKL_ERROR_PROPERTY, "the property 'alignment' must be a power of two, not %lld",
                    (long long)own);
  if ((size_t)own > asked) asked = (size_t)own;
  *out = asked > OKL_CACHE_LINE ? asked : OKL_CACHE_LINE;
  return OKL_OK;
}

/* Large arrays would all start at the same place in a page, and a kernel that walks several in step would
 * then have them fight over the same sets of the caches. */
static size_t stagger(size_t alignment) {
  static atomic_size_t allocations;
  return (allocations++ % STAGGER_STEPS * STAGGER) & ~(alignment - 1);
}

static okl_buffer small_zeros(size_t bytes, size_t alignment) {
  void *block;
  return (okl_buffer){.handle = posix_memalign(&block, alignment, bytes) ? NULL : memset(block, 0, bytes)};
}

/* calloc leaves fresh pages untouched, but cannot align. */
static okl_buffer large_zeros(size_t bytes, size_t alignment) {
  size_t shift = stagger(alignment), total = shift + bytes;
  bool is_huge = bytes >= HUGE_PAGE;
  if (is_huge && alignment < HUGE_PAGE) alignment = HUGE_PAGE;
  char *block = calloc(alignment + total, 1);
  size_t padding = -(uintptr_t)block & (alignment - 1);
  if (block && is_huge) madvise(block + padding, total / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
  return (okl_buffer){block, padding + shift};
}

okl_status okl_cpu_allocate(okl_device *device, const okl_json *properties, okl_allocation *out) {
  size_t alignment, bytes = out->bytes;
  okl_status status = read_alignment(properties, &alignment);
  if (status != OKL_OK) return status;
  out->buffer = bytes < WORTH_STAGGERING ? small_zeros(bytes, alignment) : large_zeros(bytes, alignment);
  if (!out->buffer.handle)
    return okl_fail(OKL_ERROR_NO_MEMORY, "cannot allocate %zu bytes of host memory", bytes);
  out->host = okl_buffer_address(out->buffer);
  run_transfer(device, touch_share, (transfer){out->host, NULL, bytes, 1});
  return OKL_OK;
}

void okl_cpu_release(okl_device *device, okl_allocation allocation) {
  (void)device;
  free(allocation.buffer.handle);
}

static okl_status move(const okl_device *device, void *to, const void *from, size_t bytes) {
  bool overlap = (uintptr_t)to - (uintptr_t)from < bytes || (uintptr_t)from - (uintptr_t)to < bytes;
  if (overlap) memmove(to, from, bytes);
  else run_transfer(device, copy_share, (transfer){to, from, bytes, 1});
  return OKL_OK;
}

okl_status okl_cpu_write(okl_queue queue, okl_buffer to, const void *from, size_t bytes, bool wait) {
  (void)wait;
  return move(queue.device, okl_buffer_address(to), from, bytes);
}

okl_status okl_cpu_read(okl_queue queue, void *to, okl_buffer from, size_t bytes, bool wait) {
  (void)wait;
  return move(queue.device, to, okl_buffer_address(from), bytes);
}

okl_status okl_cpu_copy(okl_queue queue, okl_buffer to, okl_buffer from, size_t bytes) {
  return move(queue.device, okl_buffer_address(to), okl_buffer_address(from), bytes);
}

okl_status okl_cpu_fill(okl_queue queue, okl_buffer to, size_t bytes, const void *element,
                        size_t element_bytes) {
  run_transfer(queue.device, fill_share, (transfer){okl_buffer_address(to), element, bytes, element_bytes});
  return OKL_OK;
}
