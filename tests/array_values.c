/* Held arrays, which keep the values that their inputs had, as bindings need. */
#include "tests/support/arrays.h"

TestSuite(array_values, .fini = free_arrays);

static okl_array *held(okl_array *array) {
  assert_ok(okl_array_hold(array));
  return array;
}

static bool is_lazy(const okl_array *array) { return okl_array_describe(array).is_lazy; }

Test(array_values, every_way_of_writing_evaluates_readers_first) {
  for (int way = 0; way < 6; ++way) {
    okl_array *x = counting(serial_device(), OKL_SHAPE(3)), *other = counting(serial_device(), OKL_SHAPE(3));
    assert_ok(okl_compute("x[1:] += 0", x));
    okl_array *reader = held(FORMULA("x + 1", x)), *bystander = held(FORMULA("other + 1", other));
    cr_expect(is_lazy(reader));
    if (way == 0) assert_ok(okl_array_fill(FORMULA("x[1:]", x), 7));
    if (way == 1) assert_ok(okl_compute("x[1:] += 0", x));
    if (way == 2) assert_ok(okl_array_write(x, OKL_DOUBLE, LIST(double, 7, 7, 7)));
    if (way == 3) assert_ok(okl_array_copy(x, other));
    if (way >= 4) assert_ok(okl_array_open(x, way == 4 ? OKL_ARRAY_WRITE : OKL_ARRAY_EXPORT, NULL));
    cr_expect(!is_lazy(reader) && is_lazy(bystander), "way %d", way);
    cr_expect_eq(okl_array_describe(FORMULA("-x", x)).is_shared, way == 5);
    expect_elements(reader, 1, 2, 3);
  }
}

Test(array_values, a_write_on_another_stream_waits_for_them) {
  for_each_device(device) {
    okl_stream *stream;
    assert_ok(okl_stream_new(device, NULL, &stream));
    okl_array *x = counting(device, OKL_SHAPE(3)), *reader = held(FORMULA("x + 1", x));
    assert_ok(okl_array_assign(stream, x, okl_term_of(0)));
    expect_elements(reader, 1, 2, 3);
    okl_stream_free(stream);
  }
}

Test(array_values, what_was_made_from_one_does_not_see_later_writes_to_it) {
  okl_array *x = counting(serial_device(), OKL_SHAPE(3));
  okl_array *first = held(FORMULA("x + 1", x)), *second = held(FORMULA("first + 1", first));
  assert_ok(okl_array_fill(first, 0));
  assert_ok(okl_array_fill(x, 0));
  expect_elements(first, 0, 0, 0);
  expect_elements(second, 2, 3, 4);
}

Test(array_values, views_follow_it_into_its_memory) {
  okl_array *x = counting(serial_device(), OKL_SHAPE(2, 2)), *whole = held(FORMULA("x + 1", x));
  okl_array *turned = held(MADE(okl_array_transpose(whole, OKL_ALL_AXES, out)));
  okl_array *column = MADE(okl_array_slice(turned, 1, &(okl_index){.kind = OKL_INDEX_AT, .start = 1}, out));
  okl_array *fixed = MADE(okl_array_read_only(column, out));
  cr_expect(is_lazy(column));
  assert_ok(okl_array_fill(column, 0));
  expect_elements(whole, 1, 0, 3, 0);
  expect_error(okl_array_fill(fixed, 1), OKL_ERROR_ARGUMENT, "read-only");
  okl_array *again = held(FORMULA("x + 1", x)),
            *flat = MADE(okl_array_reshape(again, OKL_SHAPE(4), OKL_C_ORDER, out));
  assert_ok(okl_array_fill(flat, 5));
  expect_elements(again, 5, 5, 5, 5);
}

Test(array_values, assigning_one_to_its_own_input_needs_no_temporary) {
  okl_device *device = serial_device();
  okl_array *y = counting(device, OKL_SHAPE(100000)), *next = held(FORMULA("y + 1", y));
  size_t operands = okl_device_describe(device).peak_bytes;
  assert_ok(okl_array_assign(NULL, y, okl_term_of(next)));
  cr_expect_eq(okl_device_describe(device).peak_bytes, operands);
  assert_ok(okl_array_open(y, OKL_ARRAY_EXPORT, NULL));
  okl_array *temporary = held(FORMULA("y + 1", y));
  okl_array_let_go(temporary);
  assert_ok(okl_array_assign(NULL, y, okl_term_of(temporary)));
  cr_expect_eq(okl_device_describe(device).peak_bytes, 2 * operands);
  expect_elements(FORMULA("next[:2]", next), 1, 2);
  expect_elements(FORMULA("y[:2]", y), 2, 3);
}

Test(array_values, chains_of_any_length_work) {
  okl_array *x = okl_array_retain(counting(serial_device(), OKL_SHAPE(2))), *next;
  for (int i = 0; i < 20000; ++i) {
    if (okl_formula(&next, "x + 1", x) != OKL_OK || okl_array_hold(next) != OKL_OK)
      cr_assert_fail("%s", okl_error_message());
    okl_array_free(x);
    x = next;
  }
  expect_elements(keep_array(x), 20000, 20001);
  cr_expect(!is_lazy(held(FORMULA("sum(x)", x))));
}
