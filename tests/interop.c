/* Several devices in a process, and the vendors' own handles. */
#include "tests/support/support.h"

#include <stdlib.h>

enum { N = 1000 };

static okl_device *open_like(const okl_device *model) {
  okl_device *device;
  assert_ok(okl_device_open(okl_device_describe(model).mode, &device));
  return device;
}

/* The source's kernel is still running, on a stream that only the copy names. */
static void copy_across(okl_device *target, okl_device *source, okl_kernel *add, const char *to_kind,
                        const char *from_kind) {
  okl_stream *stream;
  assert_ok(okl_stream_new(source, NULL, &stream));
  okl_memory *own = filled_ints(source, N, 1, NULL), *from = filled_ints(source, N, 0, from_kind);
  okl_memory *to = filled_ints(target, N, 0, to_kind);
  assert_ok(okl_launch_on(stream, add, N, 2, own));
  assert_ok(okl_stream_copy(stream, from, 0, own, 0, OKL_ALL));
  assert_ok(okl_stream_copy(stream, to, 10, from, 5, N - 10));
  cr_expect_eq(count_other_than(to, 3), 10, "from %s {%s} to %s {%s}", okl_device_describe(source).mode,
               from_kind, okl_device_describe(target).mode, to_kind);
  okl_memory_free(own);
  okl_memory_free(from);
  okl_memory_free(to);
  okl_stream_free(stream);
}

Test(interop, copies_go_between_any_two_devices) {
  for_each_device(source) {
    okl_kernel *add = build_slow_add(source);
    for_each_device(model) {
      okl_device *target = open_like(model);
      for (int kinds = 0; kinds < 4; ++kinds)
        copy_across(target, source, add, kinds & 1 ? "host: true" : "", kinds & 2 ? "host: true" : "");
      okl_device_free(target);
    }
    okl_kernel_free(add);
  }
}

Test(interop, a_large_copy_between_devices_keeps_its_order) {
  enum { COUNT = (5 << 20) + 3 };
  int *numbers = malloc(COUNT * sizeof *numbers);
  for_each_device(source) {
    okl_device *target = open_like(source);
    okl_memory *from, *to = filled_ints(target, COUNT, 0, NULL);
    for (int i = 0; i < COUNT; ++i) numbers[i] = i;
    assert_ok(okl_memory_new_typed(source, OKL_INT32, COUNT, numbers, NULL, &from));
    assert_ok(okl_memory_copy(to, 0, from, 1, COUNT - 1));
    assert_ok(okl_memory_read(to, 0, OKL_ALL, numbers));
    int wrong = numbers[COUNT - 1] != 0;
    for (int i = 0; i < COUNT - 1; ++i) wrong += numbers[i] != i + 1;
    cr_expect_eq(wrong, 0, "%s", source_form->name);
    cr_expect_eq(okl_device_describe(target).peak_bytes, COUNT * sizeof(int));
    okl_memory_free(from);
    okl_memory_free(to);
    okl_device_free(target);
  }
  free(numbers);
}

Test(interop, a_stream_follows_an_event_of_another_device) {
  okl_device *host;
  assert_ok(okl_device_open("Serial", &host));
  for_each_device(device) {
    okl_kernel *add = build_slow_add(device);
    okl_memory *x = filled_ints(device, 1, 0, NULL);
    okl_event *event;
    int found = 0;
    assert_ok(okl_launch(add, 1, 4, x));
    assert_ok(okl_stream_read(NULL, x, 0, 1, &found));
    assert_ok(okl_event_record(okl_device_stream(device), &event));
    cr_expect_not_null(okl_event_unwrap(event));
    assert_ok(okl_stream_follow(okl_device_stream(host), event));
    cr_expect_eq(found, 4);
    okl_event_free(event);
    okl_memory_free(x);
    okl_kernel_free(add);
  }
  okl_device_free(host);
}

/* One device plays the application, whose handles the other wraps. */
Test(interop, wrapped_handles_are_used_and_never_released) {
  for_each_device(owner) {
    okl_stream *own_stream, *stream;
    assert_ok(okl_stream_new(owner, NULL, &own_stream));
    okl_memory *own = filled_ints(owner, N, 1, NULL), *whole, *x;
    size_t offset;
    void *handle = okl_memory_unwrap(own, &offset);

    okl_device *device;
    assert_ok(okl_device_wrap(okl_device_describe(owner).mode, okl_device_unwrap(owner), &device));
    cr_expect_eq(okl_device_unwrap(device).context, okl_device_unwrap(owner).context);
    cr_expect_str_eq(okl_device_describe(device).arch, okl_device_describe(owner).arch);
    assert_ok(okl_stream_wrap(device, okl_stream_unwrap(own_stream), &stream));
    bool is_copied = strcmp(okl_device_describe(owner).mode, "dpcpp") == 0;
    cr_expect_eq(okl_stream_unwrap(stream) != okl_stream_unwrap(own_stream), is_copied);
    assert_ok(okl_memory_wrap(device, OKL_BYTE, offset + N * sizeof(int), handle, &whole));
    assert_ok(okl_memory_slice(whole, offset, OKL_ALL, &x));
    cr_expect_eq(okl_memory_address(x), okl_memory_address(own));
    cr_expect_eq(okl_device_describe(device).allocated_bytes, 0);
    okl_kernel *add = build_slow_add(device);
    assert_ok(okl_launch_on(stream, add, N, 2, x));
    assert_ok(okl_launch_on(stream, add, N, 4, own));
    okl_kernel_free(add);
    okl_memory_free(whole);
    okl_memory_free(x);
    okl_stream_free(stream);
    okl_device_free(device);

    assert_ok(okl_stream_fill(own_stream, own, 0, 1, &(int){0}));
    okl_stream_free(own_stream);
    cr_expect_eq(count_other_than(own, 7), 1, "%s", owner_form->name);
    okl_memory_free(own);
  }
}

Test(interop, wrapping_needs_the_mode_of_the_handles) {
  okl_device *device;
  expect_error(okl_device_wrap(NULL, (okl_handles){0}, &device), OKL_ERROR_PROPERTY, "must name its mode");
  expect_error(okl_device_wrap("Serial", (okl_handles){&device, &device}, &device), OKL_ERROR_ARGUMENT,
               "no handles to wrap");
  cr_expect_null(device);
}

Test(interop, each_listed_device_opens_and_an_absent_mode_says_why) {
  for (int m = 0; okl_mode_at(m); ++m) {
    const char *mode = okl_mode_at(m);
    int count = okl_device_count(mode);
    okl_hardware hardware;
    okl_device *device;
    if (count == 0) {
      const char *why = format_text("%s", okl_error_message());
      cr_expect_str_not_empty(why);
      expect_error(okl_device_open(mode, &device), OKL_ERROR_DEVICE, why);
      continue;
    }
    expect_error(okl_hardware_at(mode, count, &hardware), OKL_ERROR_ARGUMENT, "has no device");
    assert_ok(okl_hardware_at(mode, count - 1, &hardware));
    cr_expect(*hardware.name && hardware.memory_bytes);
    assert_ok(okl_device_open(format_text("mode: '%s', platform_id: %d, device_id: %d", mode,
                                          hardware.platform_id, hardware.device_id),
                              &device));
    cr_expect_str_eq(okl_device_describe(device).arch, hardware.arch);
    okl_device_free(device);
  }
}
