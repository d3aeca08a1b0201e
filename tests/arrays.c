/* okl/array.h: making arrays, views, assignment, algorithms and transfers. */
#include "tests/support/arrays.h"
#include "okl/graph.h"

#include <complex.h>
#include <dlfcn.h>

TestSuite(arrays, .fini = free_arrays);

static void expect_layout(const okl_array *array, okl_shape shape, okl_shape strides, int64_t offset) {
  okl_array_info info = okl_array_describe(array);
  cr_assert(!info.is_lazy && info.shape.rank == shape.rank);
  for (int axis = 0; axis < shape.rank; ++axis) {
    cr_expect_eq(info.shape.size[axis], shape.size[axis]);
    if (shape.size[axis] > 1) cr_expect_eq(info.strides[axis], strides.size[axis]);
  }
  cr_expect_eq(info.offset, offset);
}

static void expect_text(const okl_array *array, const char *expected) {
  char *text;
  assert_ok(okl_array_print(array, &text));
  cr_expect_str_eq(text, expected);
  free(text);
}

/* ---- Making them ---- */

Test(arrays, are_made_full_or_counting) {
  leave_out("OpenCL");
  for_each_device(device) {
    okl_array *full = MADE(okl_array_full(device, OKL_DOUBLE, OKL_SHAPE(2, 2), okl_term_of(2.5), out));
    expect_elements(full, 2.5, 2.5, 2.5, 2.5);
    expect_elements(MADE(okl_array_full_like(full, OKL_BYTE, okl_term_of(-1), out)), -1, -1, -1, -1);
    free_arrays(); /* So that the zeros get used memory. */
    expect_elements(MADE(okl_array_zeros(device, OKL_DOUBLE, OKL_SHAPE(3), out)), 0, 0, 0);
    expect_elements(
        MADE(okl_array_range(device, OKL_DOUBLE, okl_term_of(1), okl_term_of(0), okl_term_of(-0.25), out)), 1,
        0.75, 0.5, 0.25);
  }
}

Test(arrays, a_range_of_integers_is_exact) {
  okl_device *device = serial_device();
  int64_t start = INT64_MAX - 7, values[3];
  okl_array *range = MADE(
      okl_array_range(device, OKL_BYTE, okl_term_of(start), okl_term_of(INT64_MAX), okl_term_of(3), out));
  cr_assert_eq(okl_array_describe(range).count, 3);
  assert_ok(okl_array_read(range, OKL_INT64, values));
  cr_expect_eq(values[2], start + 6);
  cr_expect_eq(okl_array_describe(MADE(okl_array_range(device, OKL_BYTE, okl_term_of(3), okl_term_of(1),
                                                       okl_term_of(1), out)))
                   .count,
               0);
  expect_bad(okl_array_range(device, OKL_BYTE, okl_term_of(0), okl_term_of(1), okl_term_of(0), out),
             "from 0 to 1 by 0");
}

Test(arrays, results_keep_the_order_of_their_inputs) {
  okl_array *x =
      MADE(okl_array_empty(serial_device(), OKL_FLOAT, OKL_SHAPE(2, 3, 4), OKL_FORTRAN_ORDER, out));
  expect_layout(x, OKL_SHAPE(2, 3, 4), OKL_SHAPE(1, 2, 6), 0);
  cr_expect(okl_array_describe(x).is_fortran_contiguous && !okl_array_describe(x).is_c_contiguous);
  expect_layout(MADE(okl_array_zeros_like(FORMULA("1 + x[:, ::2]", x), OKL_INT8, out)), OKL_SHAPE(2, 2, 4),
                OKL_SHAPE(1, 2, 4), 0);
}

Test(arrays, bad_requests_are_refused) {
  okl_device *device = serial_device();
  expect_bad(okl_array_zeros(NULL, OKL_FLOAT, OKL_SHAPE(1), out), "device is NULL");
  expect_bad(okl_array_zeros(device, okl_tuple(OKL_FLOAT, 3), OKL_SHAPE(1), out), "not float[3]");
  expect_bad(okl_array_zeros(device, OKL_FLOAT, OKL_SHAPE(2, -3), out), "(2, -3) has a negative size");
  expect_bad(okl_array_zeros(device, OKL_FLOAT, OKL_SHAPE(1L << 40, 0, 1L << 40), out), "over 2^56");
  expect_bad(okl_array_zeros(device, OKL_FLOAT, (okl_shape){.rank = 9}, out), "0 to 8 axes, not 9");
  expect_bad(okl_array_from(device, OKL_FLOAT, OKL_SHAPE(1), NULL, out), "NULL");
  expect_bad(okl_array_full(device, OKL_UINT8, OKL_SHAPE(1), okl_term_of(-1), out),
             "-1 does not fit the type uint8");
  expect_bad(okl_array_flip(NULL, OKL_ALL_AXES, out), "NULL");
  expect_error(okl_array_zeros(device, OKL_FLOAT, OKL_SHAPE(1), NULL), OKL_ERROR_ARGUMENT, "out, is NULL");
}

static void count_release(void *count) { ++*(int *)count; }

Test(arrays, wrap_strided_host_memory_until_nothing_uses_it) {
  double values[] = {0, 1, 2, 3, 4, 5};
  int releases = 0;
  okl_array_format format = {OKL_DOUBLE, OKL_SHAPE(2, 2), LIST(int64_t, -3, 2), .release = count_release,
                             .context = &releases};
  okl_array *x, *doubled;
  assert_ok(okl_array_wrap(serial_device(), values + 3, &format, &x));
  expect_elements(x, 3, 5, 0, 2);
  cr_expect(okl_array_describe(x).is_shared && okl_array_describe(x).host == values + 3);
  assert_ok(okl_compute("x[1] += 10", x));
  cr_expect_arr_eq(values, LIST(double, 10, 1, 12, 3, 4, 5), sizeof values);
  assert_ok(okl_formula(&doubled, "2 * x", x));
  okl_array_free(x);
  cr_expect_eq(releases, 0);
  okl_array_free(doubled);
  cr_expect_eq(releases, 1);
  expect_bad(okl_array_wrap(serial_device(), (char *)values + 4, &format, out), "multiple of 8 bytes");
  cr_expect_eq(releases, 1);
}

Test(arrays, wrapped_memory_lasts_while_a_graph_or_a_kernels_argument_has_it) {
  double value = 1;
  int releases = 0;
  okl_array_format format = {OKL_DOUBLE, OKL_SHAPE(1), .release = count_release, .context = &releases};
  okl_array *x;
  okl_memory *memory;
  okl_graph *graph;
  assert_ok(okl_array_wrap(serial_device(), &value, &format, &x));
  assert_ok(okl_array_memory(x, OKL_ARRAY_READ, &memory));
  assert_ok(okl_graph_begin(okl_device_stream(serial_device()), &graph));
  assert_ok(okl_compute("x += 1", x));
  okl_array_free(x);
  assert_ok(okl_graph_end(graph));
  okl_memory_free(memory);
  assert_ok(okl_graph_replay(graph));
  cr_expect(value == 2 && releases == 0);
  okl_graph_free(graph);
  cr_expect_eq(releases, 1);
}

Test(arrays, strides_that_repeat_an_element_make_a_wrap_read_only) {
  static double values[100];
  for (int64_t a = -6; a <= 6; ++a)
    for (int64_t b = 0; b <= 6; ++b)
      for (int64_t c = 1; c <= 9; c += 2) {
        bool is_seen[100] = {0}, repeats = false;
        for (int i = 0; i < 3 * 4 * 2; ++i) {
          bool *seen = &is_seen[20 + i % 3 * a + i / 3 % 4 * b + i / 12 * c];
          repeats |= *seen;
          *seen = true;
        }
        okl_array_format format = {OKL_DOUBLE, OKL_SHAPE(3, 4, 2), LIST(int64_t, a, b, c), .offset = 20};
        okl_array *x = MADE(okl_array_wrap(serial_device(), values, &format, out));
        cr_expect_eq(okl_array_describe(x).read_only, repeats, "%ld, %ld, %ld", (long)a, (long)b, (long)c);
      }
}

Test(arrays, adapt_memory_and_give_it_to_kernels) {
  for_each_device(device) {
    okl_memory *memory = guarded_memory(device, OKL_DOUBLE, 6, LIST(double, 0, 1, 2, 3, 4, 5)), *row;
    okl_array_format format = {OKL_DOUBLE, OKL_SHAPE(2, 2), .offset = 2};
    okl_array *x = MADE(okl_array_adapt(memory, &format, out));
    format.offset = 3;
    expect_bad(okl_array_adapt(memory, &format, out), "from element 3 to 6, but the memory has 6");
    expect_bad(okl_array_adapt(memory, &(okl_array_format){.dtype = OKL_INT32}, out),
               "float64 cannot be an array of int32");
    okl_memory_free(memory);
    assert_ok(okl_array_memory(FORMULA("x[1]", x), OKL_ARRAY_WRITE, &row));
    cr_expect(okl_memory_count(row) == 2 && okl_memory_dtype(row) == OKL_DOUBLE);
    assert_ok(okl_memory_write(row, 1, 1, LIST(double, 9)));
    okl_memory_free(row);
    expect_elements(x, 2, 3, 4, 9);
    expect_error(okl_array_memory(FORMULA("x[:, 0]", x), OKL_ARRAY_READ, &row), OKL_ERROR_ARGUMENT,
                 "strides (2,) is not contiguous");
  }
}

Test(arrays, memory_is_recycled_and_goes_with_the_last_array) {
  okl_device *device = serial_device();
  okl_array *x = counting(device, OKL_SHAPE(100000)), *y;
  for (int64_t count = 100000; count < 100040; ++count) {
    assert_ok(okl_array_empty(device, OKL_DOUBLE, OKL_SHAPE(count - count % 8), OKL_C_ORDER, &y));
    okl_array_free(y);
  }
  cr_expect_lt(okl_device_describe(device).peak_bytes, 2.01 * 8 * (double)okl_array_describe(x).count);
  free_arrays();
  cr_expect_eq(okl_device_describe(device).allocated_bytes, 0);
}

Test(arrays, memory_that_others_still_use_is_not_recycled) {
  okl_device *device = serial_device();
  okl_array *x = counting(device, OKL_SHAPE(2)), *gone;
  okl_memory *memory;
  assert_ok(okl_array_from(device, OKL_DOUBLE, OKL_SHAPE(2), LIST(double, 7, 7), &gone));
  assert_ok(okl_array_memory(gone, OKL_ARRAY_READ, &memory));
  okl_array_free(gone);
  okl_graph *graph;
  assert_ok(okl_graph_begin(okl_device_stream(device), &graph));
  assert_ok(okl_compute("x = x[::-1] + 1", x));
  assert_ok(okl_graph_end(graph));
  okl_array *later = counting(device, OKL_SHAPE(2));
  assert_ok(okl_graph_replay(graph));
  expect_elements(x, 2, 1);
  expect_elements(later, 0, 1);
  cr_expect_eq(*(double *)okl_memory_host(memory), 7);
  okl_graph_free(graph);
  okl_memory_free(memory);
}

Test(arrays, a_graph_swaps_them_by_their_memories) {
  for_each_device(device) {
    okl_array *x = counting(device, OKL_SHAPE(3)), *y = counting(device, OKL_SHAPE(3));
    okl_memory *from, *to;
    okl_graph *graph;
    assert_ok(okl_array_memory(x, OKL_ARRAY_WRITE, &from));
    assert_ok(okl_array_memory(y, OKL_ARRAY_WRITE, &to));
    assert_ok(okl_graph_begin(okl_device_stream(device), &graph));
    assert_ok(okl_compute("y[1:] = x[:-1]", x, y));
    assert_ok(okl_graph_end(graph));
    assert_ok(okl_graph_swap(graph, from, to));
    assert_ok(okl_graph_replay(graph));
    expect_elements(x, 0, 0, 1);
    expect_elements(y, 0, 1, 2);
    okl_graph_free(graph);
    okl_memory_free(from);
    okl_memory_free(to);
  }
}

Test(arrays, reads_and_writes_that_convert_cannot_be_recorded) {
  okl_array *x = counting(serial_device(), OKL_SHAPE(1));
  float value = 0;
  okl_graph *graph;
  assert_ok(okl_graph_begin(okl_device_stream(serial_device()), &graph));
  expect_error(okl_array_read(x, OKL_FLOAT, &value), OKL_ERROR_UNSUPPORTED, "being recorded");
  expect_error(okl_array_write(x, OKL_FLOAT, &value), OKL_ERROR_UNSUPPORTED, "being recorded");
  okl_graph_free(graph);
}

/* ---- Views ---- */

Test(arrays, views_are_strides_over_the_same_memory) {
  okl_array *x = counting(serial_device(), OKL_SHAPE(2, 3, 4));
  expect_layout(FORMULA("x[1, ::-1, 1:100:2]", x), OKL_SHAPE(3, 2), OKL_SHAPE(-4, 2), 21);
  expect_layout(FORMULA("x[..., None, -1]", x), OKL_SHAPE(2, 3, 1), OKL_SHAPE(12, 4, 0), 3);
  expect_layout(FORMULA("x[0, 0, -100:-2]", x), OKL_SHAPE(2), OKL_SHAPE(1), 0);
  expect_layout(FORMULA("x[0, 0, 100:0:-2]", x), OKL_SHAPE(2), OKL_SHAPE(-2), 3);
  expect_layout(FORMULA("x[:, 2:1]", x), OKL_SHAPE(2, 0, 4), OKL_SHAPE(12, 0, 1), 0);
  expect_layout(FORMULA("x.T", x), OKL_SHAPE(4, 3, 2), OKL_SHAPE(1, 4, 12), 0);
  expect_layout(MADE(okl_array_transpose(x, OKL_AXES(1, -1, 0), out)), OKL_SHAPE(3, 4, 2),
                OKL_SHAPE(4, 1, 12), 0);
  expect_layout(MADE(okl_array_flip(x, OKL_AXES(0, 2), out)), OKL_SHAPE(2, 3, 4), OKL_SHAPE(-12, 4, -1), 15);
  expect_layout(FORMULA("reshape(x[..., ::2], (-1, 3))", x), OKL_SHAPE(4, 3), OKL_SHAPE(6, 2), 0);
  expect_layout(MADE(okl_array_reshape(FORMULA("x.T", x), OKL_SHAPE(6, 4), OKL_FORTRAN_ORDER, out)),
                OKL_SHAPE(6, 4), OKL_SHAPE(1, 6), 0);
  okl_array *turned = FORMULA("reshape(x[:, :2, 0].T, 4)", x);
  cr_expect(okl_array_describe(turned).is_lazy);
  expect_elements(turned, 0, 12, 4, 16);
}

Test(arrays, bad_views_show_both_sides) {
  okl_array *x = counting(serial_device(), OKL_SHAPE(2, 3));
  expect_bad(okl_formula(out, "x[0, -4]", x), "index -4 is out of range for axis 1 of the shape (2, 3)");
  expect_bad(okl_formula(out, "x[0, 0, 0]", x), "3 indices are too many for the shape (2, 3)");
  expect_bad(okl_formula(out, "x[::0]", x), "step cannot be 0");
  expect_bad(okl_formula(out, "x[..., ...]", x), "only one '...'");
  expect_bad(okl_formula(out, "x[None, None, None, None, None, None, None]", x), "not 9");
  expect_bad(okl_array_transpose(x, OKL_AXES(0), out), "(2, 3) names 2 axes, not 1");
  expect_bad(okl_array_flip(x, OKL_AXES(1, -1), out), "axis 1 of the shape (2, 3) is named twice");
  expect_bad(okl_array_flip(x, OKL_AXES(2), out), "axis 2 is out of range for the shape (2, 3)");
  expect_bad(okl_array_reshape(x, OKL_SHAPE(4, -1), OKL_C_ORDER, out), "6 elements of (2, 3) as (4, -1)");
  expect_bad(okl_array_broadcast(x, OKL_SHAPE(3, 3), out), "(2, 3) to (3, 3)");
}

Test(arrays, read_only_views_stay_read_only) {
  okl_array *x = counting(serial_device(), OKL_SHAPE(2, 3)), *fixed = MADE(okl_array_read_only(x, out));
  okl_array *views[] = {
      fixed, FORMULA("fixed.T[1:]", fixed), MADE(okl_array_reshape(fixed, OKL_SHAPE(6), OKL_C_ORDER, out)),
      MADE(okl_array_mirror(fixed, out)), MADE(okl_array_broadcast(x, OKL_SHAPE(4, 2, 3), out))};
  for (size_t i = 0; i < COUNT_OF(views); ++i) {
    cr_expect(okl_array_describe(views[i]).read_only);
    expect_error(okl_array_fill(views[i], 1), OKL_ERROR_ARGUMENT, "read-only");
    expect_error(okl_compute("views[0] = 1", views[i]), OKL_ERROR_ARGUMENT, "read-only");
    expect_error(okl_array_open(views[i], OKL_ARRAY_WRITE, NULL), OKL_ERROR_ARGUMENT, "read-only");
  }
  assert_ok(okl_array_fill(x, 1));
  expect_elements(fixed, 1, 1, 1, 1, 1, 1);
}

/* ---- Expressions ---- */

static okl_array *derivative(okl_array *f) { return FORMULA("f[1:] - f[:-1]", f); }

Test(arrays, an_expression_is_a_value_that_reads_its_inputs_at_each_use) {
  okl_array *x = counting(serial_device(), OKL_SHAPE(6)),
            *curvature = derivative(derivative(FORMULA("x * x", x)));
  expect_elements(curvature, 2, 2, 2, 2);
  assert_ok(okl_compute("x *= 3", x));
  expect_elements(curvature, 18, 18, 18, 18);
  expect_error(okl_array_fill(curvature, 0), OKL_ERROR_ARGUMENT, "lazy");
  assert_ok(okl_array_evaluate(curvature));
  assert_ok(okl_array_fill(x, 0));
  expect_elements(curvature, 18, 18, 18, 18);
}

Test(arrays, shared_graphs_stay_linear_and_huge_ones_are_refused) {
  okl_array *x = counting(serial_device(), OKL_SHAPE(24)), *sum = x, *slope = x, *centred = x;
  for (int i = 0; i < 100; ++i) sum = FORMULA("sum + sum", sum);
  for (int i = 0; i < 22; ++i) slope = derivative(slope);
  for (int i = 0; i < 3; ++i) centred = FORMULA("centred - max(centred)", centred);
  expect_elements(FORMULA("sum[:2]", sum), 0, 0x1p100);
  expect_elements(slope, 0, 0);
  expect_elements(FORMULA("centred[:2]", centred), -23, -22);
  for (int i = 0; i < 600; ++i) sum = FORMULA("sum + (x - 1)", sum, x);
  expect_error(okl_array_evaluate(sum), OKL_ERROR_ARGUMENT, "evaluate a part of it first");
  for (int i = 0; i < 300; ++i) sum = FORMULA("-sum", sum);
  expect_bad(okl_formula(out, "-sum", sum), "nests over 1000 deep");
}

Test(arrays, assignment_is_right_when_the_sides_overlap) {
  for_each_device(device) {
    okl_array *x = counting(device, OKL_SHAPE(5000));
    assert_ok(okl_compute("x[1:] = x[:-1]", x));
    assert_ok(okl_compute("x[:-1] = x[1:]", x));
    expect_elements(FORMULA("x[4997:]", x), 4997, 4998, 4998);
  }
  double values[] = {1, 2, 3, 4};
  okl_array_format three = {.dtype = OKL_DOUBLE, .shape = OKL_SHAPE(3)};
  okl_array *head = MADE(okl_array_wrap(serial_device(), values, &three, out));
  okl_array *tail = MADE(okl_array_wrap(serial_device(), values + 1, &three, out));
  assert_ok(okl_compute("tail = head[::-1] + head[0]", head, tail));
  cr_expect_arr_eq(values, LIST(double, 1, 4, 3, 2), sizeof values);
}

Test(arrays, transposed_operands_go_through_ragged_tiles) {
  enum { SLABS = 2, ROWS = 35, COLUMNS = 259, COUNT = SLABS * ROWS * COLUMNS };
  static double expected[COUNT];
  for (int i = 0; i < COUNT; ++i) {
    int row = i / (SLABS * COLUMNS), slab = i / COLUMNS % SLABS, column = i % COLUMNS;
    expected[i] = i + 2 * ((column * SLABS + slab) * ROWS + row);
  }
  for_each_device(device) {
    okl_array *y = counting(device, OKL_SHAPE(ROWS, SLABS, COLUMNS)),
              *x = counting(device, OKL_SHAPE(COLUMNS, SLABS, ROWS));
    assert_ok(okl_compute("y += 2 * x.T", x, y));
    expect_all(y, expected, COUNT, "y");
  }
}

Test(arrays, long_rows_are_written_whole_wherever_they_start) {
  okl_array *x = counting(serial_device(), OKL_SHAPE(257, 4101)),
            *y = MADE(okl_array_zeros_like(x, OKL_BYTE, out));
  assert_ok(okl_compute("y[:, 1:-1] = x[:, 2:]", x, y));
  expect_elements(FORMULA("count_nonzero(y[:, 1:-1] != x[:, 2:]) + count_nonzero(y[:, ::4100])", x, y), 0);
}

Test(arrays, statements_need_no_temporaries) {
  okl_device *device = serial_device();
  okl_array *x = counting(device, OKL_SHAPE(300, 400)), *y = counting(device, OKL_SHAPE(300, 400));
  size_t operands = okl_device_describe(device).peak_bytes;
  static const char *const statements[] = {
      "y = 2 * y + x * x[0]", "y[:, :200] = y[:, 200:]",           "y[::2] = y[1::2]",
      "y[:, 0] = y[:, -1]",   "y = roll(x, 1, 0) - roll(x, 1, 1)", "y = x - mean(x * x, 0)",
      "y = cumsum(y, 1)"};
  for (size_t i = 0; i < COUNT_OF(statements); ++i) {
    assert_ok(okl_compute(statements[i], x, y));
    cr_expect_lt(okl_device_describe(device).peak_bytes, 1.05 * (double)operands, "%s", statements[i]);
  }
}

Test(arrays, sizes_and_indices_have_64_bits) {
  okl_array *all = MADE(okl_array_iota(serial_device(), 1L << 50, out));
  expect_elements(FORMULA("reshape(all + 1, (1024, -1))[1::511, -1]", all), 0x1p41, 513 * 0x1p40, 0x1p50);
}

Test(arrays, mismatches_show_both_sides) {
  okl_device *other;
  assert_ok(okl_device_open("Serial", &other));
  okl_array *x = counting(serial_device(), OKL_SHAPE(2, 3)), *y = counting(serial_device(), OKL_SHAPE(2));
  okl_array *k = VECTOR(serial_device(), int, 1, 2), *far = counting(other, OKL_SHAPE(2));
  okl_device_free(other);
  expect_bad(okl_formula(out, "x + y", x, y), "the shapes (2, 3) and (2,) do not broadcast");
  expect_bad(okl_formula(out, "y + far", y, far), "two devices, one Serial and one Serial");
  expect_bad(okl_formula(out, "y & k", y, k), "bitwise_and is not defined for float64 and int32");
  expect_bad(okl_formula(out, "concatenate((x, x[:, 1:]))", x), "(2, 3) and (2, 2) along axis 0");
  expect_bad(okl_formula(out, "stack((x, y))", x, y), "(2, 3) and (2,)");
  expect_bad(okl_formula(out, "x[y]", x, y), "integers, not float64");
  expect_bad(okl_array_apply(OKL_OP_SIN, 2, LIST(okl_term, okl_term_of(x), okl_term_of(x)), out), "not 2");
  expect_error(okl_compute("y = x", x, y), OKL_ERROR_ARGUMENT, "(2, 3) to (2,)");
  expect_error(okl_compute("k = y", k, y), OKL_ERROR_ARGUMENT, "float64 to an array of int32");
  expect_error(okl_compute("y = far", far, y), OKL_ERROR_ARGUMENT, "okl_array_copy");
}

Test(arrays, assignment_takes_a_stream) {
  for_each_device(device) {
    okl_stream *stream;
    assert_ok(okl_stream_new(device, NULL, &stream));
    okl_array *x = counting(device, OKL_SHAPE(3));
    for (int i = 0; i < 3; ++i) assert_ok(okl_compute_on(stream, "x += x", x));
    assert_ok(okl_array_fence(x));
    expect_elements(x, 0, 8, 16);
    okl_stream_free(stream);
  }
}

Test(arrays, a_map_is_the_users_own_okl) {
  for_each_device(device) {
    okl_array *x = VECTOR(device, double, 1, 9, 40);
    int limit = 2;
    okl_array *steps =
        MADE(okl_map(out, OKL_INT32, "double half(double v) { return v / 2; }",
                     "int n = 0;\nwhile (x > limit) x = half(x), ++n;\nreturn n; // Done.", x, limit));
    expect_elements(FORMULA("steps[::-1] + 0.5", steps), 5.5, 3.5, 0.5);
  }
  okl_array *x = counting(serial_device(), OKL_SHAPE(2));
  expect_elements(MADE(okl_map(out, OKL_DOUBLE, NULL, "x + 1", x)), 1, 2);
  expect_error(okl_array_evaluate(MADE(okl_map(out, OKL_DOUBLE, NULL, "x +\n  unknown", x))),
               OKL_ERROR_SOURCE, "map:2:3");
}

Test(arrays, a_devices_macros_serve_a_map_and_spare_our_own_names) {
  okl_device *device;
  const char *properties =
      "{mode: 'Serial', kernel: {defines: {t: 3, count: 4, 'total(v)': '(v + 1)', a: 5}}}";
  cr_assert_eq(okl_device_open(properties, &device), OKL_OK, "%s", okl_error_message());
  okl_array *x = counting(device, OKL_SHAPE(4)), *y = MADE(okl_map(out, OKL_DOUBLE, NULL, "total(t * x)", x));
  expect_elements(FORMULA("sum(x)", x), 6);
  expect_elements(FORMULA("sum(y)", y), 22);
  okl_device_free(device);
}

/* ---- Algorithms. tests/array_random.c holds the rest against plain C. ---- */

Test(arrays, reductions_follow_numpy) {
  okl_device *device = serial_device();
  okl_array *x = counting(device, OKL_SHAPE(2, 3)), *holes = VECTOR(device, double, 1, NAN, 5, NAN);
  okl_array *bytes = VECTOR(device, signed char, 100, 100, 100);
  expect_elements(FORMULA("prod(x + 1, 1)", x), 6, 120);
  expect_elements(FORMULA("x - mean(x, axis=-1, keepdims=True)", x), -1, 0, 1, -1, 0, 1);
  expect_elements(FORMULA("var(x, 0, ddof=1)", x), 4.5, 4.5, 4.5);
  expect_elements(FORMULA("stack((any(x > 4, 1), all(x, 1)))", x), 0, 1, 0, 1);
  expect_elements(FORMULA("stack((max(holes), argmin(holes)))", holes), NAN, 1);
  expect_elements(FORMULA("sum(bytes)", bytes), 300);
  expect_elements(MADE(okl_array_reduce(OKL_REDUCE_SUM, bytes, OKL_ALL_AXES, false, OKL_INT8, out)), 44);
  double complex product;
  okl_array *z = FORMULA("x[0] + 1j", x);
  assert_ok(okl_compute("product = dot(z, z * 1j)", &product, z));
  cr_expect(product == 8 * I);
  expect_bad(okl_formula(out, "max(z)", z), "max is not defined for complex128");
}

Test(arrays, the_first_extreme_or_nan_wins_in_any_part) {
  okl_array *x =
      MADE(okl_array_full(serial_device(), OKL_FLOAT, OKL_SHAPE(50000), okl_term_of(-INFINITY), out));
  okl_array *place = FORMULA("argmax(x)", x);
  expect_elements(place, 0);
  static const struct {
    int at;
    double value, place;
  } steps[] = {{40000, 1, 40000},   {40063, 1, 40000},    {20001, 1, 20001},
               {45000, NAN, 45000}, {5, INFINITY, 45000}, {30000, NAN, 30000}};
  for (size_t i = 0; i < COUNT_OF(steps); ++i) {
    assert_ok(okl_compute("x[at] = value", x, steps[i].at, steps[i].value));
    expect_elements(place, steps[i].place);
  }
}

Test(arrays, a_long_float_sum_is_accurate) {
  okl_array *tenth = VECTOR(serial_device(), float, 0.1f);
  okl_array *many = MADE(okl_array_broadcast(tenth, OKL_SHAPE(50000000), out));
  float total;
  assert_ok(okl_compute("total = sum(many)", &total, many));
  cr_expect_float_eq(total, 5e6, 1e2);
}

Test(arrays, sums_and_scans_have_the_same_bits_on_every_device) {
  enum { COUNT = 300 * 200 };
  static float values[COUNT], first[COUNT], later[COUNT];
  for (int i = 0; i < COUNT; ++i) values[i] = sinf((float)i);
  for_each_device(device) {
    okl_array *x = MADE(okl_array_from(device, OKL_FLOAT, OKL_SHAPE(300, 200), values, out));
    okl_array *y = FORMULA("reshape(cumsum(reshape(x, -1)), (300, 200)) + sum(x, 0)", x);
    bool is_first = device == test_forms()->device;
    assert_ok(okl_array_read(y, OKL_FLOAT, is_first ? first : later));
    if (!is_first) cr_expect_arr_eq(later, first, sizeof first, "%s", okl_device_describe(device).mode);
  }
}

Test(arrays, empty_arrays_work) {
  for_each_device(device) {
    okl_array *none = counting(device, OKL_SHAPE(0, 2));
    assert_ok(okl_compute("none = sin(none[::-1]) + roll(none, 1, 0) + cumsum(none, 0)", none));
    assert_ok(okl_array_read(FORMULA("max(none, axis=1)", none), OKL_DOUBLE, NULL));
    expect_elements(FORMULA("mean(none, 0)", none), NAN, NAN);
    expect_text(MADE(okl_array_clone(none, serial_device(), OKL_FORTRAN_ORDER, out)), "[]");
    expect_bad(okl_formula(out, "argmax(none)", none), "axis 0 of the shape (0, 2) is empty");
  }
}

Test(arrays, indices_are_checked) {
  okl_device *device = serial_device();
  okl_array *x = counting(device, OKL_SHAPE(2, 3)), *i = VECTOR(device, int, 1, 0, -1),
            *j = VECTOR(device, int, 2, -3, 1);
  expect_elements(FORMULA("x[i, j]", x, i, j), 5, 0, 4);
  expect_error(okl_array_evaluate(FORMULA("x[j]", x, j)), OKL_ERROR_ARGUMENT,
               "index 2 is out of range for axis 0 of the shape (2, 3)");
  expect_error(okl_array_evaluate(FORMULA("x[j[1:]]", x, j)), OKL_ERROR_ARGUMENT, "index -3 is");
}

Test(arrays, any_number_of_arrays_join) {
  enum { COUNT = 3000 };
  okl_array *x = counting(serial_device(), OKL_SHAPE(COUNT));
  const okl_array *parts[COUNT];
  for (int i = 0; i < COUNT; ++i) parts[i] = FORMULA("x[-1 - i]", x, i);
  assert_ok(okl_array_assign(NULL, x, okl_term_of(MADE(okl_array_stack(COUNT, parts, 0, out)))));
  expect_elements(FORMULA("x[::1000]", x), 2999, 1999, 999);
}

/* The stand-in driver loads each binary, and runs nothing. */
static void expect_vendor_compiles(const char *mode, const char *driver) {
  require_compiler(mode);
  cr_assert_not_null(dlopen(built_file(driver), RTLD_NOW), "%s", dlerror());
  okl_device *device;
  assert_ok(okl_device_open(mode, &device));
  okl_array *x = counting(device, OKL_SHAPE(200, 200));
  okl_device_free(device);
  assert_ok(okl_array_evaluate(FORMULA("x.T // cumsum(x, 1) + argmax(float16(x))", x)));
}

Test(arrays, compile_for_cuda) { expect_vendor_compiles("CUDA", "tests/mock/libcuda.so.1"); }
Test(arrays, compile_for_hip) { expect_vendor_compiles("HIP", "tests/mock/libamdhip64.so.6"); }

/* ---- The host's side ---- */

Test(arrays, mirrors_alias_what_the_host_sees_and_copy_the_rest) {
  for_each_device(device) {
    okl_array *x = counting(device, OKL_SHAPE(2, 3)), *column = FORMULA("x[:, 1]", x);
    okl_array *mirror = MADE(okl_array_mirror(column, out));
    okl_array_info info = okl_array_describe(mirror);
    cr_expect_eq(info.host == okl_array_describe(column).host, !okl_device_describe(device).separate_memory);
    double *second = (double *)info.host + info.strides[0];
    cr_expect_eq(*second, 4);
    *second = 9;
    assert_ok(okl_array_copy(column, mirror));
    expect_elements(x, 0, 1, 2, 3, 9, 5);
  }
}

Test(arrays, copies_cross_devices_orders_and_types) {
  for_each_device(device) {
    okl_array *x = counting(serial_device(), OKL_SHAPE(2, 3));
    okl_array *there = MADE(okl_array_clone(x, device, OKL_FORTRAN_ORDER, out));
    cr_expect(okl_array_describe(there).is_fortran_contiguous && okl_array_describe(there).device == device);
    expect_error(okl_array_copy(x, FORMULA("there[:, 1]", there)), OKL_ERROR_ARGUMENT, "(2,) to (2, 3)");
    assert_ok(okl_array_write(there, OKL_INT16, LIST(short, 6, 5, 4, 3, 2, 1)));
    assert_ok(okl_array_copy(x, there));
    expect_elements(x, 6, 5, 4, 3, 2, 1);
  }
}

Test(arrays, print_as_in_numpy) {
  okl_device *device = serial_device();
  expect_text(VECTOR(device, float, 0.1f, -2, NAN), "[0.1 -2. nan]");
  expect_text(VECTOR(device, bool, true, false), "[ True False]");
  expect_text(MADE(okl_array_from(device, OKL_COMPLEX_DOUBLE, (okl_shape){0}, LIST(double, 1, -0.5), out)),
              "1.-0.5j");
  expect_text(counting(device, OKL_SHAPE(2, 2, 1)), "[[[0.]\n  [1.]]\n\n [[2.]\n  [3.]]]");
  expect_text(counting(device, OKL_SHAPE(2000)), "[   0.    1.    2. ... 1997. 1998. 1999.]");
}
