/* The preprocessor's limits, and the token buffers that it recycles to stay within them. */
#include "okl/front/preprocess/preprocessor.h"

enum {
  MAX_STEPS = OKL_MAX_SOURCE_BYTES / 2, /* As many tokens as the largest source can hold. */
  MAX_BUFFERED_TOKENS = 4 << 20,
  SMALLEST_BUFFER = 8
};

void okl_refuse_size(okl_preprocessor *pp) {
  okl_fatal(pp->unit, pp->last_read, "the source is too large: the limit is %d MiB after expansion",
            OKL_MAX_SOURCE_BYTES >> 20);
}

void okl_spend_bytes(okl_preprocessor *pp, size_t bytes) {
  if (bytes > OKL_MAX_SOURCE_BYTES - pp->text_bytes) okl_refuse_size(pp);
  pp->text_bytes += bytes;
}

void okl_spend_steps(okl_preprocessor *pp, size_t steps) {
  pp->steps += steps;
  if (pp->steps > MAX_STEPS) okl_refuse_size(pp);
}

void okl_check_nesting(okl_preprocessor *pp, int depth, okl_location where, const char *what) {
  if (depth > OKL_MAX_NESTING)
    okl_fatal(pp->unit, where, "%s are nested more than %d deep", what, OKL_MAX_NESTING);
}

/* Capacities are powers of two. A free buffer starts with the address of the next one of its size. */
static void **free_list(okl_preprocessor *pp, int capacity) {
  return &pp->free_buffers[__builtin_ctz((unsigned)capacity)];
}

static okl_token *take_storage(okl_preprocessor *pp, int capacity) {
  void **list = free_list(pp, capacity), *storage = *list;
  if (storage) {
    memcpy(list, storage, sizeof *list);
    return storage;
  }
  pp->buffered_tokens += (size_t)capacity;
  if (pp->buffered_tokens > MAX_BUFFERED_TOKENS) okl_refuse_size(pp);
  return okl_arena_array(&pp->unit->arena, okl_token, capacity);
}

void okl_buffer_grow(okl_preprocessor *pp, okl_buffer *buffer) {
  okl_buffer larger = {.count = buffer->count,
                       .capacity = buffer->capacity ? 2 * buffer->capacity : SMALLEST_BUFFER};
  larger.items = take_storage(pp, larger.capacity);
  if (buffer->count) memcpy(larger.items, buffer->items, (size_t)buffer->count * sizeof(okl_token));
  okl_buffer_release(pp, buffer);
  *buffer = larger;
}

void okl_buffer_release(okl_preprocessor *pp, okl_buffer *buffer) {
  if (!buffer->capacity) return;
  void **list = free_list(pp, buffer->capacity);
  memcpy(buffer->items, list, sizeof *list);
  *list = buffer->items;
  *buffer = (okl_buffer){0};
}
