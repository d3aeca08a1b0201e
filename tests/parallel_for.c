/* okl_parallel_for and okl_parallel_reduce: what they capture, what they reduce and what they refuse. */
#include "okl/graph.h"
#include "tests/support/arrays.h"

#include <complex.h>
#include <pthread.h>
#include <stdio.h>

TestSuite(parallel_for, .fini = free_arrays);

#define OVER_N(n) OKL_OVER(OKL_RANGE(i, 0, n))
#define SPELT(...) #__VA_ARGS__
#define TEXT_OF(...) SPELT(__VA_ARGS__)

/* clang-format off */
#define TYPES \
  typedef struct { double scale; int shift; } line; \
  typedef struct { double value; long place; } entry;
/* clang-format on */
TYPES
static const char preamble[] =
    TEXT_OF(TYPES) "struct holder { int y[1]; };"
                   "entry greater(entry a, entry b) { return b.value > a.value ? b : a; }";

Test(parallel_for, captures_of_every_kind_are_known_by_name) {
  for_each_device(device) {
    okl_array *y = counting(device, OKL_SHAPE(2, 3)), *all = counting(device, OKL_SHAPE(3, 4));
    okl_array *x = FORMULA("all[::-1, 1::2].T", all), *lazy = FORMULA("100 * y", y);
    okl_array *one = FORMULA("all[0, 1]", all);
    okl_memory *counts = guarded_memory(device, OKL_INT32, 3, LIST(int, 1000, 2000, 3000));
    okl_memory *lines = guarded_memory(device, okl_tuple(OKL_BYTE, sizeof(line)), 1, &(line){0, 10000});
    struct {
      float a;
    } owner = {2};
    line fit = {0.5, 7};
    assert_ok(okl_parallel_for(
        OKL_OVER(OKL_RANGE(j, 0, 2), OKL_RANGE(i, 0, 3), .preamble = preamble,
                 .properties = "defines: {K: 3}"),
        "holder local = {{K}}; /* y[ */ if (i == 1 && j == 1) continue;\n"
        "y[j] [i] = a * x(j, i) + lazy[j, i] + counts[i] + lines->shift + fit.scale * one + local.y[0];",
        y, owner.a, x, lazy, one, counts, OKL_TYPED(const line, lines), OKL_STRUCT(line, fit)));
    expect_elements(y, 11021.5, 12113.5, 13205.5, 11325.5, 4, 13509.5);
    cr_expect(okl_array_describe(lazy).is_lazy);
    okl_memory_free(counts);
    okl_memory_free(lines);
  }
}

Test(parallel_for, results_of_all_operators_come_at_once) {
  for_each_device(device) {
    okl_array *x = VECTOR(device, double, 3, -1, 7, 7, 2), *kept = FORMULA("x[4]", x);
    for (int n = 0; n <= 4; n += 4) {
      double sum = 9, max = 9;
      double complex product = 9;
      unsigned char min = 9, bits = 9, any_bits = 9, odd_bits = 9;
      bool every = false, some = true;
      entry best = {9, 9};
      assert_ok(okl_parallel_reduce(
          OKL_OVER(OKL_RANGE(i, 0, n), .preamble = preamble),
          "sum(sum), product(product), min(min), max(max), all(every), any(some), bit_and(bits),"
          "bit_or(any_bits), bit_xor(odd_bits), greater(best, {-INFINITY, -1}), sum(kept)",
          "for (int k = 0; k < 2; ++k) sum += x[i];  product = CMPLX(0, x[i]);  min = 5 + i;  max = x[i];"
          "every = x[i] > 0;  some = x[i] < 0;  bits = any_bits = odd_bits = 8 + 2 * i + (i == 0);"
          "best = (entry){x[i], i};  if (i == 3) return;  kept = 1;",
          &sum, &product, &min, &max, &every, &some, &bits, &any_bits, &odd_bits,
          OKL_STRUCT_RESULT(entry, best), kept, x));
      if (n)
        cr_expect(sum == 32 && product == -147 && min == 5 && max == 7 && !every && some && bits == 8 &&
                  any_bits == 15 && odd_bits == 1 && best.value == 7 && best.place == 2);
      else
        cr_expect(sum == 0 && product == 1 && min == 255 && max == -INFINITY && every && !some &&
                  bits == 255 && any_bits == 0 && odd_bits == 0 && best.place == -1);
      expect_elements(kept, n ? 3 : 0);
    }
  }
}

Test(parallel_for, a_sum_has_the_same_bits_on_every_device_and_schedule) {
  double first = 0;
  for_each_device(device) {
    okl_stream *stream;
    assert_ok(okl_stream_new(device, NULL, &stream));
    for (okl_schedule schedule = OKL_SCHEDULE_AUTO; schedule <= OKL_SCHEDULE_DYNAMIC; ++schedule) {
      double total;
      assert_ok(okl_parallel_reduce(OKL_OVER(OKL_RANGE(i, 1, 100001), .stream = stream, .schedule = schedule),
                                    "sum(total)", "total += 1.0 / i;", &total));
      if (first == 0) first = total;
      cr_expect(total == first && fabs(total - 12.090146129863428) < 1e-13);
    }
    okl_stream_free(stream);
  }
}

Test(parallel_for, explicit_levels_may_share_memory) {
  for_each_device(device) {
    okl_array *x = counting(device, OKL_SHAPE(2, 3));
    assert_ok(okl_parallel_for(OKL_OVER(OKL_RANGE(row, 0, 2, .level = OKL_LEVEL_OUTER)),
                               "@shared double s[3]; for (int t = 0; t < 3; ++t; @inner) s[t] = x[row][t];"
                               "for (int t = 0; t < 3; ++t; @inner) x[row][t] = s[2 - t];",
                               x));
    expect_elements(x, 2, 1, 0, 5, 4, 3);
  }
}

Test(parallel_for, held_arrays_keep_their_values) {
  okl_array *x = VECTOR(serial_device(), double, 1, 2), *twice = FORMULA("2 * x", x);
  assert_ok(okl_array_hold(twice));
  assert_ok(okl_parallel_for(OVER_N(2), "x[i] = 0;", x));
  expect_elements(twice, 2, 4);
}

Test(parallel_for, indices_have_64_bits_and_bodies_any_length) {
  char body[1000];
  for (int last = 1; last < 3; ++last) {
    long top;
    snprintf(body, sizeof body, "%900stop = i - %d;", "", last);
    assert_ok(
        okl_parallel_reduce(OKL_OVER(OKL_STEPS(i, INT64_MAX - 10, INT64_MAX, 4), .device = serial_device()),
                            "max(top)", body, &top));
    cr_expect_eq(top, INT64_MAX - 2 - last);
  }
}

static void *count_wrong_sums(void *device) {
  intptr_t wrong = 0;
  for (long n = 0, total; n < 2000; ++n)
    wrong += okl_parallel_reduce(OKL_OVER(OKL_RANGE(i, 0, n), .device = device), "sum(total)", "total = i;",
                                 &total) != OKL_OK ||
             total != n * (n - 1) / 2;
  return wrong ? device : NULL;
}

Test(parallel_for, threads_get_their_own_results) {
  pthread_t other;
  void *failed;
  cr_assert_eq(pthread_create(&other, NULL, count_wrong_sums, serial_device()), 0);
  cr_expect_null(count_wrong_sums(serial_device()));
  pthread_join(other, &failed);
  cr_expect_null(failed);
}

Test(parallel_for, a_graph_records_what_need_not_wait) {
  okl_array *x = VECTOR(serial_device(), double, 1, 2, 0), *sum = FORMULA("x[2]", x);
  okl_stream *stream = okl_device_stream(serial_device());
  okl_graph *graph;
  assert_ok(okl_graph_begin(stream, &graph));
  assert_ok(okl_parallel_reduce(OVER_N(2), "sum(sum)", "sum = x[i] *= 2;", sum, x));
  assert_ok(okl_graph_end(graph));
  for (int i = 0; i < 2; ++i) assert_ok(okl_graph_replay(graph));
  expect_elements(x, 4, 8, 12);
  okl_graph_free(graph);

  double total;
  assert_ok(okl_graph_begin(stream, &graph));
  cr_expect_eq(okl_parallel_reduce(OVER_N(2), "sum(total)", "total = x[i];", &total, x),
               OKL_ERROR_UNSUPPORTED);
  okl_graph_free(graph);
}

Test(parallel_for, loops_are_vectorised) {
  require_vector_form();
  static char text[1 << 16];
  cr_assert_not_null(freopen(test_path("log"), "w+", stderr));
  okl_array *x = counting(serial_device(), OKL_SHAPE(9, 9)), *y = counting(serial_device(), OKL_SHAPE(9, 9));
  assert_ok(okl_parallel_for(OKL_OVER(OKL_RANGE(j, 1, 8), OKL_RANGE(i, 1, 8), .properties = "verbose: true"),
                             "y[j][i] = x[j][i - 1] + x[j + 1][i];", y, x));
  cr_assert_eq(fseek(stderr, 0, SEEK_SET), 0);
  cr_assert_gt(fread(text, 1, sizeof text - 1, stderr), 0);
  expect_contains(text, ": vectorised");
}

/* ---- Bad input ---- */

static void expect_fault_at(int place, const char *words) {
  expect_contains(okl_error_message(), format_text("parallel_for.c:%d:", place));
  expect_contains(okl_error_message(), words);
}

Test(parallel_for, errors_in_a_body_have_the_users_line) {
  okl_array *x = VECTOR(serial_device(), double, 1, 2), *fixed = MADE(okl_array_read_only(x, out));
  cr_expect_eq(okl_parallel_for(OVER_N(2), "x[i] = unknown;", x), OKL_ERROR_SOURCE);
  expect_fault_at(__LINE__ - 1, "'unknown'");
  cr_expect_eq(okl_parallel_for(OVER_N(2), "x[i] = 1;\nfixed[i] = 1;", x, fixed), OKL_ERROR_SOURCE);
  expect_contains(okl_error_message(), "const");
  cr_expect_eq(okl_parallel_for(OVER_N(2), "x(i, 0) = 1;", x), OKL_ERROR_SOURCE);
  expect_fault_at(__LINE__ - 1, "'x'");

  const char *program = write_test_file("my \"program\".c", "int main() {\n"
                                                            "  okl_parallel_for(loop,\n"
                                                            "    \"x[i] = 1; // one\\n\"\n"
                                                            "    /* two */ \"x[i] += 2; \"\n"
                                                            "    \"x[i] += wrong;\", x);\n");
  okl_parallel_body body = {"x[i] = 1; // one\nx[i] += 2; x[i] += wrong;", NULL, program, 2};
  expect_error(okl_parallel_run(OVER_N(2), body, OKL_CAPTURES("x", x)), OKL_ERROR_SOURCE,
               "my \"program\".c:5:");

  body = (okl_parallel_body){"int added; { x[i] = wrong; }", NULL,
                             write_test_file("lambda.cpp", "run([](int i) {\n  // one\n  x[i] = wrong;\n});"),
                             1};
  expect_error(okl_parallel_run(OVER_N(2), body, OKL_CAPTURES("x", x)), OKL_ERROR_SOURCE, "lambda.cpp:3:");

  line fit;
  expect_error(
      okl_parallel_reduce(OKL_OVER(OKL_RANGE(i, 0, 2), .preamble = "int f(int a, int b) { return a; }"),
                          "f(fit, 0)", "", OKL_STRUCT_RESULT(int, fit), x),
      OKL_ERROR_SOURCE, "on the host this result has 16 bytes");
}

Test(parallel_for, a_break_belongs_to_a_loop_of_the_body) {
  okl_array *x = VECTOR(serial_device(), double, 1, 2);
  expect_error(okl_parallel_for(OVER_N(2), "if (i) continue; for (;;) break; break;", x), OKL_ERROR_SOURCE,
               "'break' cannot leave");
  int count;
  cr_expect_eq(okl_parallel_reduce(OVER_N(2), "sum(count)",
                                   "for (;;) if (count < 3) { ++count; } else break;"
                                   "if (i) continue; switch (i) { case 0: ++count; break; }",
                                   &count, x),
               OKL_OK);
  cr_expect_eq(count, 7);
}

Test(parallel_for, an_array_takes_a_subscript_for_each_axis) {
  okl_array *x = VECTOR(serial_device(), double, 1, 2);
  expect_error(okl_parallel_for(OVER_N(2), "x[i, 0] = 1;", x), OKL_ERROR_SOURCE,
               "error: 'x' takes 1 subscript, but is given 2");
}

#define expect_refusal(call, words) expect_error(call, OKL_ERROR_ARGUMENT, words)

Test(parallel_for, bad_ranges_are_refused) {
  okl_array *x = VECTOR(serial_device(), double, 1, 2), *wide = VECTOR(serial_device(), long, 0);
  int i = 0;
  expect_refusal(okl_parallel_for(NULL, "", x), "NULL");
  expect_refusal(okl_parallel_for(&(okl_parallel_loop){0}, "", x), "needs a range");
  expect_refusal(okl_parallel_for(OKL_OVER(OKL_STEPS(k, 0, 2, 0)), "", x),
                 "'k' goes from 0 to 2 with a step of 0");
  expect_refusal(okl_parallel_for(OKL_OVER(OKL_RANGE(k, INT64_MIN, INT64_MAX)), "", x), "too far for int64");
  expect_refusal(okl_parallel_for(OKL_OVER(OKL_RANGE(k, 0, 1L << 31), .index_type = OKL_INT32), "", x),
                 "for int32");
  expect_refusal(okl_parallel_for(OKL_OVER(OKL_RANGE(j, 0, 1L << 40), OKL_RANGE(k, 0, 1L << 40)), "", x),
                 "2^63");
  expect_refusal(okl_parallel_for(OKL_OVER(OKL_RANGE(k, 0, 2, .tile = -1)), "", x), "the tile -1");
  expect_refusal(okl_parallel_for(OKL_OVER(OKL_INDICES(k, x)), "", x), "given float64 with the shape (2,)");
  expect_refusal(okl_parallel_for(OKL_OVER(OKL_INDICES(k, wide), .index_type = OKL_INT32), "", x),
                 "of int64");
  expect_refusal(okl_parallel_for(OKL_OVER(OKL_RANGE(k + 1, 0, 2)), "", x), "no name for a loop's index");
  expect_refusal(okl_parallel_for(OVER_N(2), "", x, i), "the index 'i' has the name of");
  expect_refusal(okl_parallel_for(OKL_OVER(OKL_RANGE(k, 0, 2)), "", i), "needs a device");
}

Test(parallel_for, bad_captures_and_reductions_are_refused) {
  okl_array *x = VECTOR(serial_device(), double, 1, 2), *none = NULL;
  okl_memory *bytes = guarded_memory(serial_device(), OKL_BYTE, 8, NULL);
  double total = 5;
  expect_refusal(okl_parallel_for(OVER_N(2), "", none), "array is NULL");
  expect_refusal(okl_parallel_for(OVER_N(2), "", bytes), "capture it as OKL_TYPED(TYPE, bytes)");
  expect_refusal(okl_parallel_for(OVER_N(2), "", x, &total), "sum(total) must name it");
  expect_fault_at(__LINE__ - 1, "'total'");
  expect_refusal(okl_parallel_reduce(OVER_N(2), "sum(total)", "", x, total), "capture its address");
  expect_refusal(okl_parallel_reduce(OVER_N(2), "sum(x)", "", x), "array of rank 0");
  expect_refusal(okl_parallel_reduce(OVER_N(2), "sum(other)", "", x, &total), "is not captured");
  expect_refusal(okl_parallel_reduce(OVER_N(2), "sum(total), max(total)", "", x, &total), "twice");
  expect_refusal(okl_parallel_reduce(OVER_N(2), "mean(total)", "", x, &total), "needs an identity");
  expect_refusal(okl_parallel_reduce(OVER_N(2), "bit_or(total)", "", x, &total),
                 "float64, which bit_or cannot");
  expect_refusal(okl_parallel_reduce(OVER_N(2), "+:total", "", x, &total), "but found \"+:total\"");
  cr_expect_eq(total, 5);
  for_each_device(device) {
    if (!okl_device_describe(device).separate_memory) continue;
    expect_refusal(okl_parallel_for(OKL_OVER(OKL_RANGE(i, 0, 2), .device = device), "x[i] = 0;", x),
                   "memory of another device (Serial, not");
  }
  okl_memory_free(bytes);
}
