/* The stream-ordered memory pool. */
#include "tests/support/support.h"

#include <stdlib.h>

enum { N = 1024 };

static okl_pool *new_pool(okl_device *device, const char *properties) {
  okl_json *json;
  okl_pool *pool;
  assert_ok(okl_json_parse(properties, &json));
  assert_ok(okl_pool_new(device, json, &pool));
  okl_json_free(json);
  return pool;
}

static okl_memory *reserve_ints(okl_pool *pool, okl_stream *stream, size_t count) {
  okl_memory *memory;
  assert_ok(okl_pool_reserve(pool, stream, OKL_INT32, count, &memory));
  return memory;
}

#define expect_sizes(pool, size, reserved, count)                                                            \
  do {                                                                                                       \
    okl_pool_info info = okl_pool_describe(pool);                                                            \
    cr_expect(info.bytes == (size) && info.reserved_bytes == (reserved) && info.reservations == (count),     \
              "%zu bytes, with %zu in %zu reservations", info.bytes, info.reserved_bytes,                    \
              info.reservations);                                                                            \
    cr_expect_eq(okl_device_describe(info.device).allocated_bytes, info.bytes);                              \
  } while (0)

Test(pools, space_returns_with_the_last_view_and_is_reused) {
  for_each_device(device) {
    okl_pool *pool = new_pool(device, "");
    assert_ok(okl_pool_resize(pool, 512));
    okl_memory *a = reserve_ints(pool, NULL, 33), *b = reserve_ints(pool, NULL, 1), *slice;
    okl_memory *empty = reserve_ints(pool, NULL, 0);
    cr_expect_eq(okl_memory_count(a), 33);
    expect_sizes(pool, 512, 384, 2);
    assert_ok(okl_memory_slice(a, 1, 1, &slice));
    okl_memory_free(a);
    expect_sizes(pool, 512, 384, 2);
    okl_memory_free(slice);
    assert_ok(okl_pool_resize(pool, 0));
    expect_sizes(pool, 512, 128, 1);
    okl_memory_free(b);
    a = reserve_ints(pool, NULL, 128);
    expect_sizes(pool, 512, 512, 1);
    okl_memory_free(a);
    assert_ok(okl_pool_resize(pool, 0));
    expect_sizes(pool, 0, 0, 0);
    cr_expect_eq(okl_device_describe(device).peak_bytes, 512);
    okl_memory_free(empty);
    okl_pool_free(pool);
  }
}

Test(pools, growing_sizes_leave_no_trail_of_small_allocations) {
  for_each_device(device) {
    okl_pool *pool = new_pool(device, "");
    for (size_t count = N; count <= 20 * N; count += N) okl_memory_free(reserve_ints(pool, NULL, count));
    expect_sizes(pool, 20 * N * sizeof(int), 0, 0);
    okl_pool_free(pool);
    cr_expect_eq(okl_device_describe(device).allocated_bytes, 0);
  }
}

Test(pools, a_new_alignment_holds_for_later_reservations) {
  for_each_device(device) {
    okl_pool *pool = new_pool(device, "");
    assert_ok(okl_pool_resize(pool, 1 << 16));
    okl_memory *early = reserve_ints(pool, NULL, 1);
    assert_ok(okl_pool_set_alignment(pool, 4096));
    assert_ok(okl_pool_resize(pool, 1 << 17));
    okl_memory *late[] = {reserve_ints(pool, NULL, 1), reserve_ints(pool, NULL, 1)};
    expect_sizes(pool, 1 << 17, 128 + 2 * 4096, 3);
    for (size_t i = 0, offset; i < COUNT_OF(late); ++i) {
      okl_memory_unwrap(late[i], &offset);
      cr_expect(offset % 4096 == 0 && (uintptr_t)okl_memory_host(late[i]) % 4096 == 0);
      okl_memory_free(late[i]);
    }
    okl_memory_free(early);
    okl_pool_free(pool);
  }
}

/* One stream's slow kernel still uses a reservation when it is freed, and another stream gets its space. */
static void hand_over(okl_device *device, bool name_the_stream, bool make_it_late) {
  okl_pool *pool = new_pool(device, "");
  okl_kernel *add = build_slow_add(device);
  okl_stream *next = NULL;
  if (!make_it_late) assert_ok(okl_stream_new(device, NULL, &next));
  okl_memory *x = reserve_ints(pool, NULL, N);
  assert_ok(okl_memory_fill(x, 0, OKL_ALL, &(int){0}));
  assert_ok(okl_launch(add, N, 1, x));
  okl_memory_free(x);

  if (make_it_late) assert_ok(okl_stream_new(device, NULL, &next));
  x = reserve_ints(pool, name_the_stream ? next : NULL, N);
  expect_sizes(pool, N * sizeof(int), N * sizeof(int), 1);
  assert_ok(okl_stream_fill(next, x, 0, OKL_ALL, &(int){7}));
  assert_ok(okl_device_finish(device));
  cr_expect_eq(count_other_than(x, 7), 0, "%s", okl_device_describe(device).mode);
  okl_memory_free(x);
  okl_stream_free(next);
  okl_kernel_free(add);
  okl_pool_free(pool);
}

Test(pools, the_next_user_comes_after_the_work_of_other_streams) {
  for_each_device(device) {
    hand_over(device, true, false);
    hand_over(device, false, false);
    hand_over(device, true, true);
  }
}

Test(pools, the_host_may_write_pinned_reservations_at_once) {
  for_each_device(device) {
    okl_pool *pool = new_pool(device, "host: true");
    okl_kernel *add = build_slow_add(device);
    okl_memory *own = filled_ints(device, N, 0, NULL), *pinned = reserve_ints(pool, NULL, N);
    assert_ok(okl_launch(add, N, 1, own));
    assert_ok(okl_stream_copy(NULL, pinned, 0, own, 0, N));
    okl_memory_free(pinned);
    pinned = reserve_ints(pool, NULL, N);
    int *host = okl_memory_host(pinned);
    host[0] = 7;
    assert_ok(okl_device_finish(device));
    cr_expect_eq(host[0], 7, "%s", device_form->name);
    okl_memory_free(pinned);
    okl_memory_free(own);
    okl_kernel_free(add);
    okl_pool_free(pool);
  }
}

Test(pools, bad_requests_leave_the_pool_usable) {
  okl_device *other;
  assert_ok(okl_device_open("Serial", &other));
  for_each_device(device) {
    okl_pool *pool = new_pool(device, "");
    okl_memory *memory;
    expect_error(okl_pool_set_alignment(pool, 0), OKL_ERROR_ARGUMENT, "alignment must be from 1");
    expect_error(okl_pool_reserve(pool, NULL, OKL_DOUBLE, SIZE_MAX / 4, &memory), OKL_ERROR_ARGUMENT,
                 "more than can be addressed");
    expect_error(okl_pool_reserve(pool, okl_device_stream(other), OKL_BYTE, 1, &memory), OKL_ERROR_ARGUMENT,
                 "than the pool");
    expect_error(okl_pool_reserve(pool, NULL, OKL_BYTE, (size_t)1 << 60, &memory), OKL_ERROR_NO_MEMORY,
                 "1152921504606846976 bytes");
    cr_expect_null(memory);
    okl_memory_free(reserve_ints(pool, NULL, 1));
    expect_sizes(pool, 128, 0, 0);
    okl_pool_free(pool);
  }
  okl_device_free(other);
}

/* ---- Random use, against a model. Each reservation holds a value of its own, so overlap shows. ---- */

enum { SLOTS = 12, STREAMS = 3, STEPS = 400 };

typedef struct slot {
  okl_memory *memory;
  okl_stream *stream;
  int value;
  size_t padded_bytes;
} slot;

static void check_and_release(slot *s) {
  if (!s->memory) return;
  assert_ok(okl_stream_finish(s->stream));
  cr_assert_eq(count_other_than(s->memory, s->value), 0, "the reservation of step %d", s->value);
  assert_ok(okl_stream_fill(s->stream, s->memory, 0, OKL_ALL, &(int){-1})); /* In flight as it is freed. */
  okl_memory_free(s->memory);
  *s = (slot){0};
}

static void check_totals(okl_pool *pool, const slot slots[SLOTS]) {
  size_t reserved = 0, count = 0, bytes = okl_pool_describe(pool).bytes;
  for (int i = 0; i < SLOTS; ++i) reserved += slots[i].padded_bytes, count += slots[i].memory != NULL;
  cr_assert_geq(bytes, reserved);
  expect_sizes(pool, bytes, reserved, count);
}

static void use_at_random(okl_device *device, unsigned seed) {
  okl_pool *pool = new_pool(device, "");
  okl_stream *streams[STREAMS];
  slot slots[SLOTS] = {0};
  for (int i = 0; i < STREAMS; ++i) assert_ok(okl_stream_new(device, NULL, &streams[i]));
  for (int step = 0; step < STEPS; ++step) {
    slot *s = &slots[rand_r(&seed) % SLOTS];
    int choice = rand_r(&seed) % 50;
    if (choice == 0) assert_ok(okl_pool_set_alignment(pool, (size_t)4 << rand_r(&seed) % 7));
    else if (choice < 3) assert_ok(okl_pool_resize(pool, (size_t)(rand_r(&seed) % 3) << 16));
    else if (s->memory) check_and_release(s);
    else {
      size_t count = 1 + (size_t)rand_r(&seed) % ((size_t)2 << rand_r(&seed) % 13);
      size_t alignment = okl_pool_describe(pool).alignment;
      okl_stream *stream = streams[rand_r(&seed) % STREAMS];
      *s = (slot){reserve_ints(pool, choice % 2 ? stream : NULL, count), stream, step,
                  (count * sizeof(int) + alignment - 1) / alignment * alignment};
      cr_assert_eq((uintptr_t)okl_memory_host(s->memory) % alignment, 0);
      assert_ok(okl_stream_fill(stream, s->memory, 0, OKL_ALL, &step));
    }
    check_totals(pool, slots);
  }
  for (int i = 0; i < SLOTS; ++i) check_and_release(&slots[i]);
  assert_ok(okl_pool_resize(pool, 0));
  expect_sizes(pool, 0, 0, 0);
  for (int i = 0; i < STREAMS; ++i) okl_stream_free(streams[i]);
  okl_pool_free(pool);
}

Test(pools, random_use_keeps_reservations_apart_and_the_totals_right) {
  for_each_device(device) {
    for (unsigned seed = 1; seed <= 5; ++seed) use_at_random(device, seed);
  }
}
