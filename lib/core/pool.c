/* A stream-ordered pool. It cuts its allocations, the chunks, into pieces, and gives the smallest spare one
 * that fits. Launches do not note which memory they use, so a returned piece carries a fence across all
 * streams, which its next user follows. */
#include "lib/base/error.h"
#include "lib/core/memory.h"
#include "lib/core/stream.h"

#include <stdlib.h>
#include <sys/queue.h>

enum { FIRST_ALIGNMENT = 128, LARGEST_ALIGNMENT = 1 << 30 };

struct okl_piece {
  okl_pool *pool;
  okl_memory *chunk;
  size_t offset, bytes, alignment; /* All pieces of a chunk have the alignment that it was made with. */
  okl_piece *before, *after;       /* In the chunk. Two neighbours are never both spare. */
  bool is_spare;
  LIST_ENTRY(okl_piece) link; /* While it is spare. */
  okl_fence *fence;
};

struct okl_pool {
  okl_pool_info info;
  okl_json *properties;
  pthread_mutex_t mutex;
  LIST_HEAD(, okl_piece) spares;
  bool is_freed; /* It lasts until its reservations are gone too. */
};

/* ---- Pieces and chunks. These need the pool to be locked. ---- */

static void add_spare(okl_piece *piece) {
  piece->is_spare = true;
  LIST_INSERT_HEAD(&piece->pool->spares, piece, link);
}

static void free_spare(okl_piece *piece) {
  LIST_REMOVE(piece, link);
  okl_fence_free(piece->fence);
  free(piece);
}

static okl_status grow(okl_pool *pool, size_t bytes) {
  okl_piece *piece = malloc(sizeof *piece);
  if (!piece) return okl_fail_no_memory();
  size_t alignment = pool->info.alignment;
  *piece = (okl_piece){.pool = pool, .bytes = bytes, .alignment = alignment};
  okl_json *properties;
  okl_status status = okl_json_copy(pool->properties, &properties);
  if (status == OKL_OK)
    status = okl_json_set_integer(properties, "alignment", (int64_t)(alignment & -alignment));
  if (status == OKL_OK)
    status = okl_memory_new_typed(pool->info.device, OKL_BYTE, bytes, NULL, properties, &piece->chunk);
  okl_json_free(properties);
  if (status != OKL_OK) {
    free(piece);
    return status;
  }
  pool->info.bytes += bytes;
  add_spare(piece);
  return OKL_OK;
}

/* Frees the chunks that hold no reservation, and returns their bytes. */
static size_t trim(okl_pool *pool) {
  size_t bytes = 0;
  for (okl_piece *piece = LIST_FIRST(&pool->spares), *next; piece; piece = next) {
    next = LIST_NEXT(piece, link);
    if (piece->before || piece->after) continue;
    bytes += piece->bytes;
    okl_memory_free(piece->chunk);
    free_spare(piece);
  }
  pool->info.bytes -= bytes;
  return bytes;
}

static okl_piece *best_fit(const okl_pool *pool, size_t bytes) {
  okl_piece *best = NULL, *piece;
  LIST_FOREACH(piece, &pool->spares, link) {
    if (piece->bytes >= bytes && piece->alignment == pool->info.alignment &&
        (!best || piece->bytes < best->bytes))
      best = piece;
  }
  return best;
}

/* Empty chunks that are too small are traded for one, so a repeating pattern of requests soon allocates
 * nothing, in little more than it needs. */
static okl_status find_spare(okl_pool *pool, size_t bytes, okl_piece **out) {
  if ((*out = best_fit(pool, bytes))) return OKL_OK;
  size_t traded = trim(pool);
  okl_status status = grow(pool, traded > bytes ? traded : bytes);
  *out = LIST_FIRST(&pool->spares);
  return status;
}

/* Makes `piece` of the first `bytes` of `spare`. */
static void cut(okl_piece *spare, size_t bytes, okl_piece *piece) {
  *piece = (okl_piece){.pool = spare->pool,
                       .chunk = spare->chunk,
                       .offset = spare->offset,
                       .bytes = bytes,
                       .alignment = spare->alignment,
                       .before = spare->before,
                       .after = spare->bytes > bytes ? spare : spare->after};
  if (piece->before) piece->before->after = piece;
  if (piece->after) piece->after->before = piece;
  spare->offset += bytes;
  spare->bytes -= bytes;
  if (spare->bytes == 0) free_spare(spare);
}

static void absorb_spare_neighbours(okl_piece *piece) {
  okl_piece *before = piece->before, *after = piece->after;
  if (before && before->is_spare) {
    piece->offset = before->offset;
    piece->bytes += before->bytes;
    if ((piece->before = before->before)) piece->before->after = piece;
    free_spare(before);
  }
  if (after && after->is_spare) {
    piece->bytes += after->bytes;
    if ((piece->after = after->after)) piece->after->before = piece;
    free_spare(after);
  }
}

/* The host may touch pinned or unified memory at once, so there it must wait too. */
static bool is_shared_with_host(const okl_piece *piece) {
  return piece->pool->info.device->info.separate_memory && okl_memory_host(piece->chunk);
}

static okl_status reserve(okl_pool *pool, const okl_stream *stream, okl_dtype dtype, size_t count,
                          size_t bytes, okl_memory **out) {
  bytes += (pool->info.alignment - bytes % pool->info.alignment) % pool->info.alignment;
  okl_piece *spare, *piece = malloc(sizeof *piece);
  okl_status status = piece ? find_spare(pool, bytes, &spare) : okl_fail_no_memory();
  if (status == OKL_OK)
    status =
        is_shared_with_host(spare) ? okl_fence_wait(spare->fence) : okl_fence_follow(spare->fence, stream);
  if (status == OKL_OK) status = okl_memory_of_piece(piece, spare->chunk, spare->offset, dtype, count, out);
  if (status != OKL_OK) {
    free(piece);
    return status;
  }
  cut(spare, bytes, piece);
  pool->info.reserved_bytes += bytes;
  ++pool->info.reservations;
  return OKL_OK;
}

static void unlock_or_destroy(okl_pool *pool) {
  bool is_done = pool->is_freed && pool->info.reservations == 0;
  if (pool->is_freed) trim(pool);
  pthread_mutex_unlock(&pool->mutex);
  if (!is_done) return;
  pthread_mutex_destroy(&pool->mutex);
  okl_json_free(pool->properties);
  --pool->info.device->pool_count;
  okl_device_free(pool->info.device);
  free(pool);
}

/* ---- Calls ---- */

/* The fence is made under the lock, so it is later than those of the neighbours, and stands for them. */
void okl_return_piece(okl_piece *piece) {
  okl_pool *pool = piece->pool;
  pthread_mutex_lock(&pool->mutex);
  pool->info.reserved_bytes -= piece->bytes;
  --pool->info.reservations;
  piece->fence = okl_fence_new(pool->info.device, is_shared_with_host(piece));
  absorb_spare_neighbours(piece);
  add_spare(piece);
  unlock_or_destroy(pool);
}

okl_status okl_pool_new(okl_device *device, const okl_json *properties, okl_pool **out) {
  if (out) *out = NULL;
  if (!device || !out) return okl_fail_null("device or out");
  okl_pool *pool = malloc(sizeof *pool);
  if (!pool) return okl_fail_no_memory();
  *pool = (okl_pool){.mutex = PTHREAD_MUTEX_INITIALIZER};
  okl_status status = okl_device_layer(device, "memory", properties, &pool->properties);
  if (status != OKL_OK) {
    free(pool);
    return status;
  }
  pool->info = (okl_pool_info){
      .device = okl_device_retain(device), .properties = pool->properties, .alignment = FIRST_ALIGNMENT};
  ++device->pool_count;
  *out = pool;
  return OKL_OK;
}

void okl_pool_free(okl_pool *pool) {
  if (!pool) return;
  pthread_mutex_lock(&pool->mutex);
  pool->is_freed = true;
  unlock_or_destroy(pool);
}

okl_status okl_pool_reserve(okl_pool *pool, okl_stream *stream, okl_dtype dtype, size_t count,
                            okl_memory **out) {
  if (out) *out = NULL;
  if (!pool || !out) return okl_fail_null("pool or out");
  size_t bytes;
  okl_status status = okl_check_stream(stream, pool->info.device, "pool");
  if (status == OKL_OK) status = okl_measure(dtype, count, &bytes);
  if (status != OKL_OK) return status;
  if (bytes == 0) return okl_memory_new_typed(pool->info.device, dtype, 0, NULL, pool->properties, out);
  pthread_mutex_lock(&pool->mutex);
  status = reserve(pool, stream, dtype, count, bytes, out);
  pthread_mutex_unlock(&pool->mutex);
  return status;
}

okl_status okl_pool_resize(okl_pool *pool, size_t bytes) {
  if (!pool) return okl_fail_null("pool");
  pthread_mutex_lock(&pool->mutex);
  trim(pool);
  okl_status status = bytes > pool->info.bytes ? grow(pool, bytes - pool->info.bytes) : OKL_OK;
  pthread_mutex_unlock(&pool->mutex);
  return status;
}

okl_status okl_pool_set_alignment(okl_pool *pool, size_t bytes) {
  if (!pool) return okl_fail_null("pool");
  if (bytes == 0 || bytes > LARGEST_ALIGNMENT)
    return okl_fail(OKL_ERROR_ARGUMENT, "a pool's alignment must be from 1 to %d bytes, not %zu",
                    LARGEST_ALIGNMENT, bytes);
  pthread_mutex_lock(&pool->mutex);
  pool->info.alignment = bytes;
  pthread_mutex_unlock(&pool->mutex);
  return OKL_OK;
}

okl_pool_info okl_pool_describe(okl_pool *pool) {
  if (!pool) return (okl_pool_info){0};
  pthread_mutex_lock(&pool->mutex);
  okl_pool_info info = pool->info;
  pthread_mutex_unlock(&pool->mutex);
  return info;
}
