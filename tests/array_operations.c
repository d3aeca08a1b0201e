/* Element-wise operations and their types. Many share a kernel: row k of a table is expression k. */
#include "tests/support/arrays.h"

#include <complex.h>

TestSuite(array_operations, .fini = free_arrays);

/* Gives where(row == 0, rows[0], where(row == 1, ...)), of vectors. */
static okl_array *table_of(okl_array *const *rows, int count, okl_dtype dtype) {
  okl_array *table = NULL;
  for (int k = 0; k < count; ++k) {
    okl_array *row = MADE(okl_array_cast(okl_term_of(rows[k]), dtype, out));
    table = table ? FORMULA("where(arange(count)[:, None] == k, row, table)", count, k, row, table) : row;
  }
  return table;
}

/* ---- Types ---- */

static const char *type_of(okl_array *array) { return okl_array_dtype_name(okl_array_describe(array).dtype); }

static okl_array *one_of(const char *type) {
  okl_array *x = counting(serial_device(), OKL_SHAPE(1));
  return FORMULA(format_text("%s(x)", type), x);
}

Test(array_operations, types_are_promoted_as_in_numpy) {
  static const char *const cases[][4] = {{"bool", "a + b", "int8", "int8"},
                                         {"uint8", "a + b", "int8", "int16"},
                                         {"uint32", "a + b", "int16", "int64"},
                                         {"uint64", "a + b", "int8", "float64"},
                                         {"uint8", "a + b", "int64", "int64"},
                                         {"int8", "a + b", "float16", "float16"},
                                         {"int16", "a + b", "float16", "float32"},
                                         {"int32", "a + b", "float32", "float64"},
                                         {"float16", "a + b", "bfloat16", "float32"},
                                         {"float64", "a + b", "complex64", "complex128"},
                                         {"int16", "a + b", "complex64", "complex64"},
                                         {"float32", "2.5 * a + b", "float32", "float32"},
                                         {"float32", "(1 / 3 + sqrt(2)) * a", "bool", "float32"},
                                         {"float32", "a * 1j", "bool", "complex64"},
                                         {"int8", "a + 1", "bool", "int8"},
                                         {"int8", "a + 1.0", "bool", "float64"},
                                         {"bool", "a + 1", "bool", "int64"},
                                         {"int8", "a / b", "int8", "float64"},
                                         {"int8", "a ** 2.0", "bool", "float64"},
                                         {"int16", "sin(a)", "bool", "float32"},
                                         {"complex64", "abs(a)", "bool", "float32"},
                                         {"bool", "a // b", "bool", "int8"},
                                         {"float32", "a < b", "int64", "bool"},
                                         {"float64", "where(a, b, 1)", "uint8", "uint8"},
                                         {"float32", "a * float64(2)", "bool", "float64"},
                                         {"uint8", "sum(a)", "bool", "uint64"},
                                         {"bool", "cumsum(a)", "bool", "int64"},
                                         {"int8", "mean(a)", "bool", "float64"}};
  for (size_t i = 0; i < COUNT_OF(cases); ++i) {
    okl_array *a = one_of(cases[i][0]), *b = one_of(cases[i][2]);
    cr_expect_str_eq(type_of(FORMULA(cases[i][1], a, b)), cases[i][3], "%s, of %s and %s", cases[i][1],
                     cases[i][0], cases[i][2]);
  }
  okl_dtype dtype;
  assert_ok(okl_result_dtype(2, LIST(okl_term, okl_term_of(one_of("float16")), okl_term_of(1e10)), &dtype));
  cr_expect_eq(dtype, OKL_HALF);
  okl_array *a = one_of("uint8"), *truth = one_of("bool");
  expect_bad(okl_formula(out, "a + 256", a), "256 does not fit the type uint8");
  expect_bad(okl_formula(out, "a ** -1", a), "negative power");
  expect_bad(okl_formula(out, "truth - truth", truth), "subtract is not defined for bool and bool");
}

/* ---- Reals ---- */

static double sign_of(double x) { return isnan(x) ? x : (x > 0) - (x < 0); }
static double modulus(double a, double b) {
  return fmod(a, b) != 0 && (fmod(a, b) < 0) != (b < 0) ? fmod(a, b) + b : fmod(a, b);
}

static double real_result(okl_op op, double a, double b) {
  static double (*const unary[])(double) = {
      [OKL_OP_ABS] = fabs,    [OKL_OP_ACOS] = acos,  [OKL_OP_ACOSH] = acosh,  [OKL_OP_ASIN] = asin,
      [OKL_OP_ASINH] = asinh, [OKL_OP_ATAN] = atan,  [OKL_OP_ATANH] = atanh,  [OKL_OP_CBRT] = cbrt,
      [OKL_OP_CEIL] = ceil,   [OKL_OP_COS] = cos,    [OKL_OP_COSH] = cosh,    [OKL_OP_ERF] = erf,
      [OKL_OP_ERFC] = erfc,   [OKL_OP_EXP] = exp,    [OKL_OP_EXP2] = exp2,    [OKL_OP_EXPM1] = expm1,
      [OKL_OP_FLOOR] = floor, [OKL_OP_LOG] = log,    [OKL_OP_LOG10] = log10,  [OKL_OP_LOG1P] = log1p,
      [OKL_OP_LOG2] = log2,   [OKL_OP_ROUND] = rint, [OKL_OP_SIGN] = sign_of, [OKL_OP_SIN] = sin,
      [OKL_OP_SINH] = sinh,   [OKL_OP_SQRT] = sqrt,  [OKL_OP_TAN] = tan,      [OKL_OP_TANH] = tanh,
      [OKL_OP_TRUNC] = trunc};
  if (op < COUNT_OF(unary) && unary[op]) return unary[op](a);
  bool has_nan = isnan(a) || isnan(b);
  switch (op) {
  case OKL_OP_IMAG: return 0;
  case OKL_OP_ISFINITE: return isfinite(a) != 0;
  case OKL_OP_ISINF: return isinf(a) != 0;
  case OKL_OP_ISNAN: return isnan(a) != 0;
  case OKL_OP_LOGICAL_NOT: return a == 0;
  case OKL_OP_NEGATIVE: return -a;
  case OKL_OP_RECIPROCAL: return 1 / a;
  case OKL_OP_SIGNBIT: return signbit(a) != 0;
  case OKL_OP_SQUARE: return a * a;
  case OKL_OP_ADD: return a + b;
  case OKL_OP_ATAN2: return atan2(a, b);
  case OKL_OP_COPYSIGN: return copysign(a, b);
  case OKL_OP_DIVIDE: return a / b;
  case OKL_OP_EQUAL: return a == b;
  case OKL_OP_FLOOR_DIVIDE: return b == 0 ? a / b : round((a - modulus(a, b)) / b);
  case OKL_OP_GREATER: return a > b;
  case OKL_OP_GREATER_EQUAL: return a >= b;
  case OKL_OP_HYPOT: return hypot(a, b);
  case OKL_OP_LESS: return a < b;
  case OKL_OP_LESS_EQUAL: return a <= b;
  case OKL_OP_LOGADDEXP: return log(exp(a) + exp(b));
  case OKL_OP_LOGICAL_AND: return a != 0 && b != 0;
  case OKL_OP_LOGICAL_OR: return a != 0 || b != 0;
  case OKL_OP_LOGICAL_XOR: return (a != 0) != (b != 0);
  case OKL_OP_MAXIMUM: return has_nan ? NAN : fmax(a, b);
  case OKL_OP_MINIMUM: return has_nan ? NAN : fmin(a, b);
  case OKL_OP_MULTIPLY: return a * b;
  case OKL_OP_NEXTAFTER: return nextafter(a, b);
  case OKL_OP_NOT_EQUAL: return a != b;
  case OKL_OP_POW: return pow(a, b);
  case OKL_OP_REMAINDER: return modulus(a, b);
  case OKL_OP_SUBTRACT: return a - b;
  case OKL_OP_CLIP: return has_nan ? NAN : b;
  case OKL_OP_FMA: return fma(a, b, b);
  case OKL_OP_WHERE: return b;
  default: return a;
  }
}

/* Gives the operations that are defined for `a` and `b`, and their results. */
static int apply_all(okl_array *a, okl_array *b, okl_op *ops, okl_array **rows) {
  int count = 0;
  for (okl_op op = 0; okl_op_name(op); ++op)
    if (okl_array_apply(op, okl_op_arity(op), LIST(okl_term, okl_term_of(a), okl_term_of(b), okl_term_of(b)),
                        &rows[count]) == OKL_OK) {
      keep_array(rows[count]);
      ops[count++] = op;
    }
  return count;
}

enum { MOST_OPS = 100 };

Test(array_operations, reals_agree_with_the_c_library) {
  static const double left[] = {0.375, -0.75, 2.5, -7.5, 0, -0.0, 3, NAN, 1, INFINITY, -INFINITY};
  static const double right[] = {1.5, 0.25, -2, 2, 3, -1, 0, 1, NAN, 2, -INFINITY};
  enum { LENGTH = COUNT_OF(left) };
  for_each_device(device) for (okl_dtype dtype = OKL_FLOAT; dtype <= OKL_DOUBLE; ++dtype) {
    if (dtype == OKL_FLOAT && device != test_forms()->device) continue;
    okl_array *a = MADE(okl_array_empty(device, dtype, OKL_SHAPE(LENGTH), OKL_C_ORDER, out)),
              *b = MADE(okl_array_empty_like(a, OKL_BYTE, out)), *rows[MOST_OPS];
    assert_ok(okl_array_write(a, OKL_DOUBLE, left));
    assert_ok(okl_array_write(b, OKL_DOUBLE, right));
    okl_op ops[MOST_OPS];
    int count = apply_all(a, b, ops, rows);
    cr_expect_eq(count, OKL_OP_WHERE + 1 - 6, "all but the bitwise ones");
    double results[MOST_OPS][LENGTH];
    assert_ok(okl_array_read(table_of(rows, count, OKL_DOUBLE), OKL_DOUBLE, results));
    for (int k = 0; k < count; ++k)
      for (int i = 0; i < LENGTH; ++i) {
        double wanted = real_result(ops[k], left[i], right[i]),
               error = fabs(results[k][i] - wanted) / fmax(1, fabs(wanted));
        if (same_real(results[k][i], wanted) || error < (dtype == OKL_FLOAT ? 2e-6 : 4e-15) ||
            (dtype == OKL_FLOAT && ops[k] == OKL_OP_NEXTAFTER && isinf(left[i])))
          continue;
        cr_expect_fail("%s(%g, %g) gave %.17g, not %.17g", okl_op_name(ops[k]), left[i], right[i],
                       results[k][i], wanted);
      }
  }
}

/* Runs each formula on `a` and `b`, in one kernel. */
#define expect_rows(a, b, formulas, ...)                                                                     \
  expect_formulas(a, b, formulas, COUNT_OF(formulas), LIST(double, __VA_ARGS__),                             \
                  COUNT_OF(LIST(double, __VA_ARGS__)))
static void expect_formulas(okl_array *a, okl_array *b, const char *const *formulas, int count,
                            const double *expected, int64_t length) {
  okl_array *rows[MOST_OPS];
  for (int k = 0; k < count; ++k) rows[k] = FORMULA(formulas[k], a, b);
  expect_all(table_of(rows, count, OKL_DOUBLE), expected, length, *formulas);
}

/* clang-format off */
Test(array_operations, integers_leave_nothing_undefined) {
  static const char *const formulas[] = {
      "a // b", "a % b", "a * 2 + 1", "abs(a)", "a << b", "a >> b", "a ** abs(b)", "uint8(a) // uint8(b)", "int8(a) + int8(127)",
      "uint64(a) > b", "int8(b) < 300", "int8(a * 1e3)", "uint32(float32(a) / b)", "~(a < 0) ^ bool(b)", "sign(a) * clip(a, -2, b)"};
  for_each_device(device)
    expect_rows(VECTOR(device, int, -7, 7, 5, INT32_MIN, 0), VECTOR(device, int, 2, 40, 0, -1, 0), formulas,
                -4, 0, 0, INT32_MIN, 0,
                1, 7, 0, 0, 0,
                -13, 15, 11, 1, 1,
                7, 7, 5, INT32_MIN, 0,
                -28, 0, 5, 0, 0,
                -2, 0, 5, -1, 0,
                49, -142118463, 1, INT32_MIN, 1,
                124, 0, 0, 0, 0,
                120, -122, -124, 127, 127,
                1, 0, 1, 1, 0,
                1, 1, 1, 1, 1,
                -128, 127, 127, -128, 0,
                0, 0, UINT32_MAX, 0x1p31, 0,
                1, 0, 1, 1, 1,
                2, 7, 0, 2, 0);
}

Test(array_operations, each_operation_rounds_on_its_own) {
  leave_out("OpenCL");
  static const char *const formulas[] = {"a * a - b", "fma(a, a, -b)", "float16(a) + float16(2048) - 2048", "bfloat16(b) * 257", "(a * 4) ** -2 > 0.06"};
  for_each_device(device)
    expect_rows(VECTOR(device, double, 1 + 0x1p-30, 3), VECTOR(device, double, 1 + 0x1p-29, 1), formulas,
                0, 8,
                0x1p-60, 8,
                0, 4,
                256, 256,
                1, 0);
}
/* clang-format on */

/* ---- Complex numbers ---- */

static double complex complex_result(okl_op op, double complex a, double complex b) {
  static double complex (*const unary[])(double complex) = {
    [OKL_OP_ACOS] = cacos,
    [OKL_OP_ACOSH] = cacosh,
    [OKL_OP_ASIN] = casin,
    [OKL_OP_ASINH] = casinh,
    [OKL_OP_ATAN] = catan,
    [OKL_OP_ATANH] = catanh,
    [OKL_OP_CONJ] = conj,
    [OKL_OP_COS] = ccos,
    [OKL_OP_COSH] = ccosh,
    [OKL_OP_EXP] = cexp,
    [OKL_OP_LOG] = clog,
    [OKL_OP_SIN] = csin,
    [OKL_OP_SINH] = csinh,
    [OKL_OP_SQRT] = csqrt,
    [OKL_OP_TAN] = ctan,
    [OKL_OP_TANH] = ctanh
  };
  if (op < COUNT_OF(unary) && unary[op]) return unary[op](a);
  switch (op) {
  case OKL_OP_ABS: return cabs(a);
  case OKL_OP_EXP2: return cpow(2, a);
  case OKL_OP_EXPM1: return cexp(a) - 1;
  case OKL_OP_IMAG: return cimag(a);
  case OKL_OP_LOG10: return clog(a) / log(10);
  case OKL_OP_LOG1P: return clog(1 + a);
  case OKL_OP_LOG2: return clog(a) / log(2);
  case OKL_OP_NEGATIVE: return -a;
  case OKL_OP_POSITIVE: return a;
  case OKL_OP_REAL: return creal(a);
  case OKL_OP_RECIPROCAL: return 1 / a;
  case OKL_OP_ROUND: return rint(creal(a)) + rint(cimag(a)) * I;
  case OKL_OP_SIGN: return a / cabs(a);
  case OKL_OP_SQUARE: return a * a;
  case OKL_OP_ADD: return a + b;
  case OKL_OP_DIVIDE: return a / b;
  case OKL_OP_MULTIPLY: return a * b;
  case OKL_OP_POW: return cpow(a, b);
  case OKL_OP_SUBTRACT: return a - b;
  case OKL_OP_WHERE: return b;
  default:
    return op == OKL_OP_ISFINITE || op == OKL_OP_LOGICAL_AND || op == OKL_OP_LOGICAL_OR ||
           op == OKL_OP_NOT_EQUAL;
  }
}

Test(array_operations, complex_numbers_agree_with_the_c_library) {
  const double complex left = 0.75 - 1.25 * I, right = -2 + 0.5 * I;
  okl_device *device = test_forms()->device;
  okl_array *a = MADE(okl_array_from(device, OKL_COMPLEX_DOUBLE, OKL_SHAPE(1), &left, out)), *rows[MOST_OPS];
  okl_op ops[MOST_OPS];
  int count = apply_all(a, MADE(okl_array_cast(okl_term_of(right), OKL_COMPLEX_FLOAT, out)), ops, rows);
  double complex results[MOST_OPS];
  assert_ok(okl_array_read(table_of(rows, count, OKL_COMPLEX_DOUBLE), OKL_COMPLEX_DOUBLE, results));
  for (int k = 0; k < count; ++k)
    cr_expect_lt(cabs(results[k] - complex_result(ops[k], left, right)), 1e-14, "%s", okl_op_name(ops[k]));
}
