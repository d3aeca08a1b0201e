/* Formulas: their syntax and messages, and statements that are run again. */
#include "tests/support/arrays.h"

#include <complex.h>
#include <pthread.h>

TestSuite(array_formulas, .fini = free_arrays);

Test(array_formulas, operators_have_pythons_precedence) {
  okl_array *x = VECTOR(serial_device(), long, 2, 3);
  expect_elements(FORMULA("-x ** 2 + 2 ** x ** 2 - 7 // x * x % 5 - x - 1", x), 8, 498);
  expect_elements(FORMULA("(1 << x + 1 | 1 ^ x & 6) + (x + 1 > 3) + ~x + 0x10 + .5e1\r\n\t- -1", x), 30, 38);
}

Test(array_formulas, names_come_from_the_arguments) {
  struct {
    okl_array *u;
    size_t n;
  } grid = {counting(serial_device(), OKL_SHAPE(4)), 4}, *at = &grid;
  double weights[] = {1, 10}, total = 100;
  int k = 1;
  assert_ok(okl_compute("total += sum(u[n // 2 - 1 :]) * weights", &total, at->u, grid.n, weights[k]));
  cr_expect_eq(total, 160);
  okl_term terms[] = {okl_term_array(grid.u), okl_term_double(0.5)};
  assert_ok(okl_compute_terms(NULL, "δ *= a", (okl_captures){"δ, a", 2, terms}));
  expect_elements(grid.u, 0, 0.5, 1, 1.5);
  expect_error(okl_compute("u = 1", grid.u, at->u), OKL_ERROR_ARGUMENT, "two captured values are called 'u'");
  expect_error(okl_compute("u = 1", grid.u, 2.5e3), OKL_ERROR_ARGUMENT, "value 2 has no name");
  expect_error(okl_compute_terms(NULL, "a = 1", (okl_captures){"a, b, c", 2, terms}), OKL_ERROR_ARGUMENT,
               "more names");
}

Test(array_formulas, errors_point_at_their_place) {
  okl_array *x = counting(serial_device(), OKL_SHAPE(3)), *y = counting(serial_device(), OKL_SHAPE(2, 2));
  double a = 1;
  static const char *const cases[][2] = {
      {"x = a * z", "'z' is not among the captured names (x, y, a)\n  x = a * z\n          ^"},
      {"x = a +\n  x * y", "do not broadcast together\n    x * y\n      ^"},
      {"x = sine(x)", "there is no function 'sine'"},
      {"x = sin(x, a)", "sin does not take this argument"},
      {"x = sum(x, axes=0)", "sum does not take this argument"},
      {"x = max(x, 0)", "maximum takes two"},
      {"x = roll(x)", "roll needs the argument 'shift'"},
      {"y = cumsum(y)", "(2, 2) needs an axis"},
      {"x = (x + 1", "expected a ')'"},
      {"x = x[1", "expected a ']'"},
      {"x = x[a]", "expected an integer"},
      {"x = 2x", "expected an operator"},
      {"x = x y", "expected an operator or the end"},
      {"x = ", "expected an array, a number"},
      {"x = 0 < x < 1", "do not chain"},
      {"x = 99999999999999999999", "over 64 bits"},
      {"x == 1", "expected an '='"},
      {"x.size = 1", "expected T, real or imag"},
      {"a = 1", "a target is"},
      {"x.real = 1", "a target is"},
      {"", "a target is"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); ++i)
    expect_error(okl_compute(cases[i][0], x, y, a), OKL_ERROR_ARGUMENT, cases[i][1]);
  expect_error(okl_compute(NULL, x), OKL_ERROR_ARGUMENT, "NULL");
  expect_error(okl_compute("a = x", &a, x), OKL_ERROR_ARGUMENT, "(3,) to one number");
  expect_error(okl_compute("a = 1", &a), OKL_ERROR_ARGUMENT, "no device");
  static char deep[100000];
  expect_bad(okl_formula(out, memset(deep, '(', sizeof deep - 1), x), "nests over 100 deep");
}

/* Whatever is read must build or be refused, and leak nothing. */
Test(array_formulas, jumbled_text_is_refused_or_read) {
  static const char *const pieces[] = {
      "x",       "x",      "k",        "k",     "n",       "1",       "-",     "2.5",  "1j",
      "(",       ")",      ")",        "[",     "]",       "]",       ",",     ":",    "...",
      "None",    ".T",     "+",        "**",    "<",       "//",      "axis=", "sum(", "where(",
      "stack((", "shift(", "reshape(", "take(", "cumsum(", "arange(", "int8(", "var("};
  okl_array *x = counting(serial_device(), OKL_SHAPE(2, 3)), *k = VECTOR(serial_device(), int, 1, 0, 1),
            *result;
  unsigned random = 1;
  int n = 2, built = 0;
  for (int i = 0; i < 200000; ++i) {
    char text[200], *end = stpcpy(text, LIST(const char *, "", "x[", "x+", "roll(x,")[i % 4]);
    for (int left = 1 + i / 4 % 7; left > 0; --left)
      end = stpcpy(end, pieces[((random = random * 1103515245 + 12345) >> 16) % COUNT_OF(pieces)]);
    okl_status status = okl_formula(&result, text, x, k, n);
    if (status == OKL_OK) ++built;
    else if (status != OKL_ERROR_ARGUMENT || !strchr(okl_error_message(), '^'))
      cr_assert_fail("%s: %s", text, okl_error_message());
    okl_array_free(result);
  }
  cr_expect_gt(built, 1000);
}

/* ---- Statements that come again ---- */

static void count_entry(const okl_cache_item *item, void *count) {
  *(int *)count += strcmp(strrchr(item->path, '.'), ".so") == 0;
}

static int compiled_kernels(void) {
  int count = 0;
  assert_ok(okl_cache_visit(NULL, count_entry, &count));
  return count;
}

Test(array_formulas, sizes_and_numbers_are_not_part_of_a_kernel) {
  for (int n = 1; n < 40; ++n) {
    okl_array *x = counting(serial_device(), n % 2 ? OKL_SHAPE(n) : OKL_SHAPE(n / 2, 2));
    double a = n, last[40];
    assert_ok(okl_compute("x = a * x + n", x, a, n));
    assert_ok(okl_array_read(x, OKL_DOUBLE, last));
    cr_expect_eq(last[n - 1], n * n);
  }
  cr_expect_eq(compiled_kernels(), 1);
}

static void add_reversed(okl_array *y, okl_array *x, double a) {
  assert_ok(okl_compute("y = x[::-1] + a", y, x, a));
}

Test(array_formulas, a_repeated_statement_follows_its_arrays_and_their_overlap) {
  leave_out("OpenCL");
  for_each_device(device) {
    okl_array *u = counting(device, OKL_SHAPE(300)), *v = counting(device, OKL_SHAPE(300));
    add_reversed(u, v, 1);
    add_reversed(v, u, 2);
    expect_elements(FORMULA("v[:2]", v), 3, 4);
    for (int i = 0; i < 3; ++i) add_reversed(v, v, 10);
    expect_elements(FORMULA("v[298:]", v), 34, 33);
  }
}

Test(array_formulas, a_repeated_statement_follows_its_numbers) {
  okl_array *x = counting(serial_device(), OKL_SHAPE(8)), *bytes = VECTOR(serial_device(), signed char, 100);
  for (int round = 0; round < 2; ++round)
    for (int i = 1; i < 7; ++i) {
      double value, power = i % 3 + 1;
      double complex z = (double)i * I, product;
      int limit = 50 * i - 1;
      bool is_below;
      assert_ok(okl_compute("value = x[i + 1] ** power", &value, x, i, power));
      cr_expect_eq(value, pow(i + 1, power));
      assert_ok(okl_compute("value -= x[1]", &value, x));
      cr_expect_eq(value, pow(i + 1, power) - 1);
      assert_ok(okl_compute("product = x[2] * z + 1j", &product, x, z));
      cr_expect(product == 2 * z + I);
      assert_ok(okl_compute("is_below = bytes < limit", &is_below, bytes, limit));
      cr_expect_eq(is_below, i > 2);
      cr_expect_eq(okl_compute("bytes += limit - bytes * 0", bytes, limit),
                   limit < 128 ? OKL_OK : OKL_ERROR_ARGUMENT);
      assert_ok(okl_array_write(bytes, OKL_INT8, LIST(signed char, 100)));
    }
}

Test(array_formulas, a_repeated_statement_follows_its_lazy_arrays) {
  okl_array *x = counting(serial_device(), OKL_SHAPE(3)), *y = counting(serial_device(), OKL_SHAPE(3));
  for (int a = 1; a < 4; ++a) {
    okl_array *lazy;
    assert_ok(okl_formula(&lazy, "a * x[::-1]", a, x));
    for (int i = 0; i < 2; ++i) assert_ok(okl_compute("y = lazy - max(lazy)", y, lazy));
    expect_elements(y, 0, -a, -2 * a);
    okl_array_free(lazy);
  }
}

/* Each is assigned often enough to be remembered, and differs from the one before in one thing. */
Test(array_formulas, a_repeated_assignment_follows_its_nodes) {
  okl_array *x = counting(serial_device(), OKL_SHAPE(2, 2)), *other = FORMULA("x[::-1]", x);
  okl_array *y = counting(serial_device(), OKL_SHAPE(2));
  static const struct {
    const char *text;
    double of_a[2], of_b[2], rest[2];
  } cases[] = {
      {"a * x[0] + a", {1, 2}, {0, 0}, {0, 0}},
      {"a * x[0] + b", {0, 1}, {1, 1}, {0, 0}},
      {"a * x[0] - b", {0, 1}, {-1, -1}, {0, 0}},
      {"a * other[0] - b", {2, 3}, {-1, -1}, {0, 0}},
      {"(x + 1)[0]", {0}, {0}, {1, 2}},
      {"(x + 2)[0]", {0}, {0}, {2, 3}},
      {"(x + 2)[1]", {0}, {0}, {4, 5}},
      {"(x + 2)[:, 1]", {0}, {0}, {3, 5}},
      {"sum(x, 0)", {0}, {0}, {2, 4}},
      {"sum(x, 1)", {0}, {0}, {1, 5}},
      {"max(x, axis=1)", {0}, {0}, {1, 3}},
      {"b * sum(x, 1)", {0}, {1, 5}, {0}},
      {"x[0, ::-1] + x[1]", {0}, {0}, {3, 3}},
      {"y[::-1] + x[1]", {0}, {0}, {3, 3}},
  };
  for (size_t i = 0; i < COUNT_OF(cases); ++i)
    for (int trip = 0; trip < 4; ++trip) {
      double a = trip + 1, b = 10 * trip;
      assert_ok(okl_array_write(y, OKL_DOUBLE, LIST(double, 0, 1)));
      assert_ok(okl_array_assign(NULL, y, okl_term_of(FORMULA(cases[i].text, x, y, other, a, b))));
      double expected[2];
      for (int k = 0; k < 2; ++k)
        expected[k] = a * cases[i].of_a[k] + b * cases[i].of_b[k] + cases[i].rest[k];
      expect_all(y, expected, 2, cases[i].text);
    }
}

Test(array_formulas, a_closed_device_takes_its_kernels_along) {
  for (int i = 0; i < 3; ++i) {
    okl_device *device;
    assert_ok(okl_device_open("Serial", &device));
    okl_array *x = counting(device, OKL_SHAPE(2));
    okl_device_free(device);
    add_reversed(x, x, 1);
    expect_elements(x, 2, 1);
    free_arrays();
  }
}

static void *sum_many_times(void *shared) {
  okl_array *x = shared;
  for (int i = 0; i < 2000; ++i) {
    double total = 0;
    if (okl_compute("total = sum(x + i)", &total, x, i) != OKL_OK || total != 45 + 10 * i) return shared;
  }
  return NULL;
}

Test(array_formulas, threads_may_share_arrays) {
  okl_array *x = counting(serial_device(), OKL_SHAPE(10));
  pthread_t threads[3];
  for (size_t i = 0; i < COUNT_OF(threads); ++i)
    cr_assert_eq(pthread_create(&threads[i], NULL, sum_many_times, x), 0);
  for (size_t i = 0; i < COUNT_OF(threads); ++i) {
    void *failed;
    pthread_join(threads[i], &failed);
    cr_expect_null(failed);
  }
}
