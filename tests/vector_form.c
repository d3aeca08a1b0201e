/* What the vector form makes of a loop, and the cases in which it must leave lanes to run one by one. */
#include "tests/support/support.h"

static const char *explain(const char *source) {
  return translate("OpenMP", source, "okl: {vectorize: true, cpu: 'avx2'}")->explanation;
}

static void expect_absent(const char *text, const char *words) {
  cr_expect_null(strstr(text, words), "did not expect \"%s\" in:\n%s", words, text);
}

/* The widest shape, with its gather and scatter instructions, compiled for whatever this machine has. */
#define ALWAYS_AVX512 "okl: {vectorize_always: true, vector_shape: 'avx512'}"

#define LANES(count, body)                                                                                   \
  "@kernel void run(const int *x, int *y) {\n"                                                               \
  "  for (int b = 0; b < 1; ++b; @outer)\n"                                                                  \
  "    for (int t = 0; t < " #count "; ++t; @inner) {\n" body "}\n}\n"

Test(vector_form, the_explanation_names_each_slow_access_at_its_line) {
  const char *text =
      explain(LANES(64, "int sum = 0;\n"
                        "for (int k = 0; k < 99; ++k) sum = sum * sum + x[t] * k + (sum ^ k);\n"
                        "sum += x[5 * t];\n"
                        "y[x[t]] = sum;\n"));
  expect_contains(text, ":3:5: vectorised: 8 lanes in a vector, 4 vectors at a time");
  expect_contains(text, ":6:8: note: a strided load");
  expect_contains(text, ":7:1: note: a scatter");
}

Test(vector_form, the_explanation_says_why_a_loop_is_not_vectorised) {
  expect_contains(explain(LANES(64, "if (t == 3) y[0] = x[0];")), "not vectorised: only one lane runs");
  expect_contains(explain(LANES(64, "y[t + 1] = y[t] + 1;")), "not vectorised: a lane may depend on another");
  const char *text = explain(LANES(64, "again: y[t] += 2;\nif (y[t] < x[t]) goto again;"));
  expect_contains(text, "not vectorised: a goto leads backwards");
  expect_contains(text, ":5:18: note: the cause is here");
}

/* A boundary condition, as solvers write them: a macro that reads its arguments again at each use. */
#define BOUNDARY(uses)                                                                                       \
  "#define FOUR(v) sin(v) * sin(v + 1) * sin(v + 2) * sin(v + 3)\n"                                          \
  "#define TWELVE(v) FOUR(v) + FOUR(2 * v) + FOUR(3 * v)\n" LANES(64, "if (x[t] > 0) y[t] = " uses ";")

Test(vector_form, long_branches_of_math_and_gathers_stay_quick_to_compile) {
  const char *source =
      translate("OpenMP", BOUNDARY("TWELVE(1.0 * x[t])"), "okl: {vectorize: true, cpu: 'avx2'}")->source;
  int calls = 0;
  for (const char *at = source; (at = strstr(at, "= _ZGV")); ++at) ++calls;
  cr_expect_leq(calls, 12, "the branch was printed twice");
  expect_contains(explain(BOUNDARY("TWELVE(1.0 * x[x[t]])")), ": vectorised");
  expect_contains(explain(BOUNDARY("TWELVE(1.0 * x[x[t]]) + TWELVE(4.0 * x[x[t]]) + TWELVE(5.0 * x[x[t]])")),
                  "not vectorised: its scattered accesses");
}

Test(vector_form, an_index_kept_in_an_exclusive_stays_contiguous) {
  const char *source = "@kernel void run(const int *x, int *y) {\n"
                       "  for (int b = 0; b < 2; ++b; @outer) {\n"
                       "    @exclusive int at;\n"
                       "    for (int t = 0; t < 5; ++t; @inner) at = 5 * x[b] + t;\n"
                       "    for (int t = 0; t < 5; ++t; @inner) y[at] = 10 * b + t;\n"
                       "  }\n"
                       "}\n";
  expect_absent(explain(source), "scatter");
  expect_run(source, IN(int, 1, 0), OUT(int, 10, 11, 12, 13, 14, 0, 1, 2, 3, 4));
}

Test(vector_form, a_shared_column_is_read_from_a_copy_that_follows_each_write) {
  const char *source = "@kernel void run(int *y) {\n"
                       "  for (int b = 0; b < 1; ++b; @outer) {\n"
                       "    @shared int tile[3][5];\n"
                       "    for (int pass = 0; pass < 2; ++pass) {\n"
                       "      for (int j = 0; j < 3; ++j; @inner)\n"
                       "        for (int i = 0; i < 5; ++i; @inner) tile[j][i] = 100 * pass + 10 * j + i;\n"
                       "      for (int j = 0; j < 5; ++j; @inner)\n"
                       "        for (int i = 0; i < 3; ++i; @inner) y[3 * j + i] += tile[i][j];\n"
                       "    }\n"
                       "  }\n"
                       "}\n";
  expect_absent(explain(source), "strided");
  expect_run(source, OUT(int, 100, 120, 140, 102, 122, 142, 104, 124, 144, 106, 126, 146, 108, 128, 148));
}

Test(vector_form, a_flat_loop_that_divides_its_counter_needs_no_gather) {
  const char *source =
      LANES(45, "for (int m = 0; m < 2; ++m) y[t] += x[m + t % 5] * x[t / 5 % 3] * (1 + t / 15);");
  int x[] = {2, 3, 5, 7, 11, 13}, y[45];
  for (int t = 0; t < 45; ++t) y[t] = (x[t % 5] + x[1 + t % 5]) * x[t / 5 % 3] * (1 + t / 15);
  expect_absent(explain(source), "note");
  expect_run(source, IN_ARRAY(x), OUT_ARRAY(y));
}

Test(vector_form, only_the_call_that_cannot_be_inlined_runs_lane_by_lane) {
  const char *source =
      "int steps(int n) { int count = 0; again: ++count; n /= 2; if (n) goto again; return count; }\n" LANES(
          11, "int sum = 0;\n"
              "for (int k = 0; k < 100; ++k) sum += x[t] * (k & 1);\n"
              "y[t] = t % 3 ? sum + steps(x[t]) : -1;");
  const char *text = explain(source);
  expect_contains(text, ": vectorised");
  expect_contains(text, "this call runs lane by lane");
  expect_run(source, IN(int, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10),
             OUT(int, -1, 51, 102, -1, 203, 253, -1, 353, 404, -1, 504));
}

Test(vector_form, an_initialiser_may_name_its_own_variable) {
  expect_run(LANES(5, "const int own = x[t] > 0 ? x[t] : own;\ny[t] = own;"), IN(int, 1, 2, 3, 4, 5),
             OUT(int, 1, 2, 3, 4, 5));
}

Test(vector_form, inactive_lanes_neither_divide_nor_convert) {
  expect_run(LANES(7, "if (t % 3 != 0 && 12 / (t % 3) > 6) y[t] = (int)(6.0 / (t % 3)) + 7L % (long)x[t];"),
             IN(int, 0, 4, 0, 0, 5, 0, 0), OUT(int, 0, 9, 0, 0, 8, 0, 0));
}

Test(vector_form, an_unsigned_subscript_may_wrap_in_an_inactive_lane) {
  expect_run(LANES(10, "const unsigned int before = (unsigned int)t - 1;\nif (before < 9) y[t] = x[before];"),
             IN(int, 1, 2, 3, 4, 5, 6, 7, 8, 9), OUT(int, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9));
}

Test(vector_form, a_narrow_subscript_wraps_among_the_lanes) {
  int x[256], y[16];
  for (int i = 0; i < 256; ++i) x[i] = i;
  for (int t = 0; t < 16; ++t) y[t] = (250 + t) % 256;
  expect_run(LANES(16, "y[t] = x[(unsigned char)(x[250] + t)];"), IN_ARRAY(x), OUT_ARRAY(y));
}

Test(vector_form, a_guard_may_lie_far_outside_the_lanes) {
  expect_run("@kernel void run(const long low, const long high, int *y) {\n"
             "  for (int b = 1; b < 2; ++b; @outer)\n"
             "    for (int t = 0; t < 5; ++t; @inner)\n"
             "      if (t + 7L * b > low && t - 7L * b <= high) y[t] = 1;\n"
             "}\n",
             VALUE(INT64_MIN), VALUE(INT64_MAX), OUT(int, 1, 1, 1, 1, 1));
}

Test(vector_form, each_lane_has_its_own_union_and_its_own_escaped_array) {
  expect_run(LANES(9, "union { float real; int bits; } both = {(float)(1 << t)};\n"
                      "int own[3] = {t, 2 * t, 3 * t}, *walker = own;\n"
                      "while (*walker < x[0] && walker < own + 2) ++walker;\n"
                      "y[t] = 100 * ((both.bits >> 23) - 127) + *walker;"),
             IN(int, 6), OUT(int, 0, 103, 206, 306, 408, 510, 606, 707, 808));
}

Test(vector_form, values_swapped_in_a_divergent_loop_keep_their_lanes) {
  leave_out("OpenCL dpcpp"); /* The vectoriser of Intel's CPU runtime crashes on it. */
  expect_run(LANES(10, "int a = 0, c = 1;\n"
                       "for (int k = 0; k < t; ++k) { const int sum = a + c; a = c; c = sum; }\n"
                       "y[t] = a * x[0];"),
             IN(int, 1), OUT(int, 0, 1, 1, 2, 3, 5, 8, 13, 21, 34));
}

Test(vector_form, a_scatter_steps_by_its_elements_whatever_the_type_of_its_subscripts) {
  const char *source = "@kernel void run(const int *x, double *wide, float *narrow) {\n"
                       "  for (int b = 0; b < 1; ++b; @outer)\n"
                       "    for (int t = 0; t < 5; ++t; @inner) {\n"
                       "      wide[x[t]] = t;\n"
                       "      narrow[x[t] + 1L] = t;\n"
                       "    }\n"
                       "}\n";
  expect_run_with(source, ALWAYS_AVX512, IN(int, 3, 1, 4, 0, 2), OUT(double, 3, 1, 4, 0, 2),
                  OUT(float, 0, 3, 1, 4, 0, 2));
}

Test(vector_form, an_exclusive_union_may_be_read_as_another_member) {
  expect_run("typedef union { int bits; float real; } both;\n"
             "@kernel void run(float *y) {\n"
             "  for (int b = 0; b < 1; ++b; @outer) {\n"
             "    @exclusive both own;\n"
             "    for (int t = 0; t < 4; ++t; @inner) own.bits = (127 + t) << 23;\n"
             "    for (int t = 0; t < 4; ++t; @inner) y[t] = own.real;\n"
             "  }\n"
             "}\n",
             OUT(float, 1, 2, 4, 8));
}

Test(vector_form, a_union_may_be_initialised_through_a_bit_field) {
  leave_out("OpenCL");
  expect_run(LANES(4, "union { unsigned int low : 3; int all; } both = {x[t]};\ny[t] = both.all & 255;"),
             IN(int, 7, 8, 9, 10), OUT(int, 7, 0, 1, 2));
}

Test(vector_form, a_guard_may_measure_a_lanes_own_array) {
  expect_run(LANES(6, "int own[4], *end = own + 4;\n"
                      "if (t < end - own) { own[x[t]] = t; y[t] = own[x[t]] + 1; }"),
             IN(int, 3, 2, 1, 0), OUT(int, 1, 2, 3, 4, 0, 0));
}

/* On a GPU these are races. */
static void expect_no_update_lost(const char *source, test_argument x, test_argument y) {
  for_each_form(form) {
    if (okl_device_describe(form->device).separate_memory) continue;
    okl_kernel *kernel = build_kernel(form->device, source, "okl: {vectorize_always: true}");
    okl_memory *in = guarded_memory(form->device, x.dtype, x.count, x.initial);
    okl_memory *out = guarded_memory(form->device, y.dtype, y.count, NULL);
    assert_ok(okl_launch(kernel, in, out));
    assert_ok(okl_device_finish(form->device));
    cr_expect_arr_eq(okl_memory_host(out), y.expected, okl_memory_bytes(out), "%s", form->name);
    okl_memory_free(out);
    okl_memory_free(in);
    okl_kernel_free(kernel);
  }
}

Test(vector_form, no_update_is_lost_when_its_address_is_worked_out_twice) {
  expect_no_update_lost("int bin(int v) { int k = 0; for (; v > 1; v /= 2) ++k; return k; }\n" //
                        LANES(8, "const int before = y[bin(x[t])];\n"
                                 "++y[4 + bin(x[t]) % 2], ++y[6];\n"
                                 "++y[7 + bin(x[t]) / 2];\n"
                                 "y[bin(x[t])] = before + 1;"),
                        (test_argument)IN(int, 1, 2, 3, 4, 5, 6, 7, 8),
                        (test_argument)OUT(int, 1, 2, 4, 1, 5, 3, 8, 3, 5));
}

Test(vector_form, no_update_is_lost_when_rows_wrap_onto_each_other) {
  expect_no_update_lost("@kernel void run(const int *x, int *y) {\n"
                        "  for (int b = 0; b < 1; ++b; @outer)\n"
                        "    for (int j = 0; j < 4; ++j; @inner)\n"
                        "      for (int t = 0; t < 2; ++t; @inner) {\n"
                        "        int sum = 0;\n"
                        "        for (int k = 0; k < x[0]; ++k) sum += x[t + k];\n"
                        "        y[(unsigned char)(256 * j) + t] += sum;\n"
                        "      }\n"
                        "}\n",
                        (test_argument)IN(int, 2, 3, 4), (test_argument)OUT(int, 20, 28));
}

Test(vector_form, a_wait_on_volatile_memory_reads_it_each_time) {
  expect_contains(explain(LANES(8, "const volatile int *flag = x;\n"
                                   "if (t & 1) ++flag;\n"
                                   "while (!*flag) ++y[t];")),
                  "not vectorised: it reads volatile memory");
}

Test(vector_form, one_lane_does_not_keep_the_arrays_of_all_its_calls_at_once) {
  const char *source = "#define TEN(call) call call call call call call call call call call\n"
                       "int pick(int at) { int own[4000]; own[at] = 1; return own[at]; }\n" //
      LANES(8, "if (t == 0) { TEN(TEN(y[0] += pick(x[0]);)) }");
  expect_absent(translate("OpenMP", source, "okl: {vectorize: true, cpu: 'avx2'}")->source, "okl_object");
}
