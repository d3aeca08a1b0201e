/* Scans, broadcasts and shuffles. The random kernels mix them with everything else. */
#include "tests/support/support.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

enum { MOST = 2500, REAL_ROWS = 6, INTEGER_ROWS = 8 };

/* Each result has a row of `n` elements. */
static const char every_collective[] =
    "struct line { float slope; char tag; double offset; };\n"
    "line chain(const line &a, line b) { return {a.slope * b.slope, a.tag, b.slope * a.offset}; }\n"
    "@kernel void run(int n, int size, const float *x, const int *k, float *y, int *z) {\n"
    "  for (int i = 0; i < n; ++i; @tile(size, @outer, @inner)) {\n"
    "    y[i] = @inclusive_scan(+, x[i]);\n"
    "    y[n + i] = @exclusive_scan(*, x[i], 3);\n"
    "    y[2 * n + i] = @exclusive_scan(min, k[i] % 7 ? x[i] : NAN);\n"
    "    const line whole = @inclusive_scan(chain, line{x[i], (char)k[i], 1});\n"
    "    y[3 * n + i] = whole.slope;\n"
    "    y[4 * n + i] = @shuffle(whole, k[i] % 150).slope;\n"
    "    y[5 * n + i] = @broadcast(x[i], 40);\n"
    "    z[i] = @exclusive_scan(+, k[i] > 0);\n"
    "    z[n + i] = @inclusive_scan(max, k[i]);\n"
    "    z[2 * n + i] = @exclusive_scan(&, k[i] | ~(1 << i % 31)) ^ @inclusive_scan(^, k[i]);\n"
    "    z[3 * n + i] = @inclusive_scan(|, 1L << i % 61) >> 30;\n"
    "    z[4 * n + i] = @exclusive_scan(max, @inclusive_scan(+, k[i]));\n"
    "    z[5 * n + i] = @broadcast(i, -1) + whole.tag;\n"
    "    z[6 * n + i] = @broadcast(i, 1L << 40);\n"
    "    z[7 * n + i] = @shuffle(i, 1UL << 32);\n"
    "  }\n"
    "}\n";

static float sum(float a, float b) { return a + b; }
static float product(float a, float b) { return a * b; }

/* The order that docs/reductions.md gives, said another way. */
static float in_pairs(float (*op)(float, float), const float *x, int count) {
  int half = 1;
  while (2 * half < count) half *= 2;
  return count == 1 ? *x : op(in_pairs(op, x, half), in_pairs(op, x + half, count - half));
}

static float in_order(float (*op)(float, float), const float *x, int count) {
  int first = (count - 1) / 32 * 32;
  float own = in_pairs(op, x + first, count - first);
  return first ? op(in_order(op, x, first), own) : own;
}

typedef struct data {
  int n;
  float x[MOST], y[REAL_ROWS * MOST];
  int k[MOST], z[INTEGER_ROWS * MOST];
} data;

static void expect_reals(data *d, int first, int count) {
  const float *x = d->x + first;
  float least = INFINITY;
  for (int t = 0, n = d->n; t < count; ++t) {
    float *y = d->y + first + t;
    int k = d->k[first + t], source = k % 150 >= 0 && k % 150 < count ? k % 150 : t;
    y[0] = in_order(sum, x, t + 1);
    y[n] = t ? 3 * in_order(product, x, t) : 3;
    y[2 * n] = least;
    least = fminf(t ? least : NAN, k % 7 ? x[t] : NAN);
    y[3 * n] = in_order(product, x, t + 1);
    y[4 * n] = in_order(product, x, source + 1);
    y[5 * n] = x[count > 40 ? 40 : count - 1];
  }
}

static void expect_integers(data *d, int first, int count) {
  int positive = 0, most = INT_MIN, all = -1, odd = 0, total = 0, most_total = INT_MIN;
  long any = 0;
  for (int i = first, n = d->n; i < first + count; ++i) {
    int k = d->k[i], *z = d->z + i;
    z[0] = positive;
    positive += k > 0;
    z[n] = most = k > most ? k : most;
    z[2 * n] = all ^ (odd ^= k);
    all &= k | ~(1 << i % 31);
    z[3 * n] = (int)((any |= 1L << i % 61) >> 30);
    z[4 * n] = most_total;
    total += k;
    most_total = total > most_total ? total : most_total;
    z[5 * n] = first + (signed char)d->k[first];
    z[6 * n] = first + count - 1;
    z[7 * n] = i;
  }
}

/* Blocks have `lanes` lanes, but for the last. */
static void expect_every_collective(int n, int lanes) {
  static data d;
  d = (data){.n = n};
  unsigned seed = (unsigned)n;
  for (int i = 0; i < n; ++i) {
    d.x[i] = 1 + (float)(rand_r(&seed) % 2001 - 1000) / 9973;
    d.k[i] = rand_r(&seed) % 1200 - 400;
  }
  for (int first = 0; first < n; first += lanes) {
    expect_reals(&d, first, n - first < lanes ? n - first : lanes);
    expect_integers(&d, first, n - first < lanes ? n - first : lanes);
  }
  expect_run(every_collective, VALUE(n), VALUE(lanes), IN_ARRAY(d.x), IN_ARRAY(d.k), OUT_ARRAY(d.y),
             OUT_ARRAY(d.z));
}

/* PoCL takes seconds to compile a kernel with this many barriers, so it runs only if TEST_MODES asks. */
static void spare_opencl(void) {
  if (!getenv("TEST_MODES")) leave_out("OpenCL");
}

Test(collectives, give_the_same_bits_in_whole_and_ragged_blocks) {
  spare_opencl();
  const int cases[][2] = {{0, 33}, {1, 33}, {9, 1}, {196, 33}, {MOST, 256}};
  for (size_t i = 0; i < COUNT_OF(cases); ++i) expect_every_collective(cases[i][0], cases[i][1]);
}

Test(collectives, carry_a_sum_from_group_to_group_in_order) {
  static data d = {.n = 700};
  for (int i = 0; i < d.n; ++i) d.x[i] = 1 / (float)(i % 17 + 3);
  for (int i = 0; i < d.n; ++i) d.y[i] = in_order(sum, d.x + i / 200 * 200, i % 200 + 1);
  expect_run("@kernel void run(int n, const float *x, float *y) {\n"
             "  for (int i = 0; i < n; ++i; @tile(200, @outer, @inner)) y[i] = @inclusive_scan(+, x[i]);\n"
             "}\n",
             VALUE(d.n), IN_ARRAY(d.x), OUT_ARRAY(d.y));
}

static const char *kernel_of(const char *lanes) {
  return format_text(
      "@kernel void run(int n, int *y) {\n  for (int b = 0; b < 1; ++b; @outer) {\n%s\n  }\n}\n", lanes);
}

static const char *in_four_lanes(const char *body) {
  return kernel_of(format_text("for (int t = 0; t < 4; ++t; @inner) {\n%s\n}", body));
}

Test(collectives, know_the_identities_of_vectors_and_complex_numbers) {
  spare_opencl();
  expect_run(in_four_lanes("const int2 v = {1 << t, 9 - t};\n"
                           "y[t] = @exclusive_scan(|, v).x + 10 * (@exclusive_scan(min, v).y % 100);\n"
                           "y[4 + t] = creal(@exclusive_scan(*, CMPLX(0, 2)));"),
             VALUE(0), OUT(int, 470, 91, 83, 77, 1, 0, -4, 0));
}

Test(collectives, number_the_lanes_of_a_nest_as_a_serial_run_would) {
  expect_run(
      kernel_of("for (int k = 0; k < 2; ++k; @inner(0))\n"
                "  for (int j = 4; j > 0; j -= 2; @inner(2)) {\n"
                "    const int width = n - 1;\n"
                "    for (int i = 0; i < width; ++i; @inner(1))\n"
                "      y[4 * k + (4 - j) + i] = @exclusive_scan(+, 1) + @shuffle(100 * k + 10 * j, 7 - i);\n"
                "  }"),
      VALUE(3), OUT(int, 120, 121, 122, 123, 124, 125, 126, 127));
}

Test(collectives, count_only_the_lanes_of_a_ragged_tile) {
  expect_run(
      "@kernel void run(int n, int *y) {\n"
      "  for (int j = 0; j < n; ++j; @tile(2, @outer, @inner))\n"
      "    for (int i = 0; i < n; ++i; @tile(2, @outer, @inner)) y[n * j + i] = @inclusive_scan(+, 1);\n"
      "}\n",
      VALUE(3), OUT(int, 1, 2, 1, 3, 4, 2, 1, 2, 1));
}

Test(collectives, stand_wherever_all_lanes_come_together) {
  spare_opencl();
  expect_run(in_four_lanes("int v = t + 1, rounds = 0, steps = 0;\n"
                           "while (@broadcast(v, 3) < 30) v = @inclusive_scan(+, v), ++rounds;\n"
                           "y[t] = 100 * rounds + v;\n"
                           "for (int k = @broadcast(t, 1); k < 4; k += @broadcast(t, 2)) ++steps;\n"
                           "do { if (++steps == 3) continue; } while (@broadcast(steps, 0) < 5);\n"
                           "y[4 + t] = n > 2 && @exclusive_scan(+, 1) ? steps : -1;\n"
                           "y[8 + t] = n > 5 ? @shuffle(++steps, 0) : (steps += t, @shuffle(steps, t + 1));\n"
                           "switch (@broadcast(t, n)) { case 3: y[12 + t] = n < 0 || @shuffle(t, t - 1); }\n"
                           "@atomic y[16] += @inclusive_scan(*, t + 1);\n"
                           "@reduce y[17] += @exclusive_scan(+, t);"),
             VALUE(3), OUT(int, 301, 305, 315, 335, -1, 5, 5, 5, 6, 7, 8, 8, 0, 0, 1, 1, 33, 4));
}

Test(collectives, let_lanes_branch_between_two_that_are_conditional) {
  expect_run(in_four_lanes("y[t] = n > 2 && @shuffle(t, t) ? 5 : -1;\nif (n > 5) y[t] = @shuffle(t, 1);"),
             VALUE(3), OUT(int, -1, 5, 5, 5));
}

Test(collectives, are_barriers_and_may_tell_block_level_code) {
  expect_run(kernel_of("@shared int s[4];\n"
                       "int total = 0;\n"
                       "for (int t = 0; t < 4; ++t; @inner) {\n"
                       "  s[t] = t;\n"
                       "  total = @broadcast(@inclusive_scan(+, t), 3);\n"
                       "  y[t] = s[3 - t];\n"
                       "}\n"
                       "y[4] = total;"),
             VALUE(0), OUT(int, 3, 2, 1, 0, 6));
}

Test(collectives, take_the_users_overloads_and_leave_the_users_names_alone) {
  leave_out(GPU_MODES);
  expect_run(
      "namespace my { template <class T> T last(T a, T b) { return b ? b : a; } }\n"
      "int2 min(int2 a, int2 b) { return b.x < a.x ? b : a; }\n"
      "@kernel void run(int n, int *y) {\n"
      "  @max_inner_dims(8) for (int b = 0; b < 1; ++b; @outer)\n"
      "    for (int lane = 0; lane < y[12] + n; ++lane; @inner) {\n"
      "      const int shuffle = lane % 2 * lane, broadcast = @inclusive_scan(my::last<int>, shuffle);\n"
      "      y[lane] = broadcast, y[12] = 5;\n"
      "      y[4 + lane] = @exclusive_scan(min, int2(-shuffle, lane), {9, -1}).y;\n"
      "      y[8 + lane] = @exclusive_scan(+, int2(1, lane)).y;\n"
      "    }\n"
      "}\n",
      VALUE(4), OUT(int, 0, 1, 1, 3, -1, 0, 1, 1, 0, 0, 1, 3, 5));
}

Test(collectives, are_refused_where_only_some_lanes_come) {
  const char *const divergent[] = {"if (t < n) y[t] = @inclusive_scan(+, t);",
                                   "for (int k = 0; k < t; ++k) y[t] = @shuffle(t, k);",
                                   "y[t] = t && @broadcast(t, 0);",
                                   "y[t] = t > 1 ? 0 : @exclusive_scan(max, t);",
                                   "if (t == n) return; y[t] = @broadcast(t, 0);",
                                   "while (@shuffle(y[t], 0)) --y[t];"};
  for (size_t i = 0; i < COUNT_OF(divergent); ++i)
    expect_refused(in_four_lanes(divergent[i]), "4", "every lane must reach this @");
  expect_refused(in_four_lanes("y[t] = @broadcast(t, t);"), "4:8", "the same lane's number");
}

Test(collectives, are_refused_outside_the_innermost_loop_of_a_kernel) {
  const char *misplaced = "must be in the body of an innermost @inner loop";
  expect_refused(kernel_of("int v = @broadcast(n, 0);\nfor (int t = 0; t < 4; ++t; @inner) y[t] = v;"), "3:9",
                 misplaced);
  expect_refused(in_four_lanes("int v = @shuffle(t, 0);\nfor (int i = 0; i < 4; ++i; @inner) y[i] = v;"),
                 "4:9", misplaced);
  expect_refused(in_four_lanes("@atomic { y[0] = @shuffle(t, 0); y[1] = 2; }"), "4:18", misplaced);
  expect_refused(format_text("int f(int v) { return @shuffle(v, 0); }\n%s", in_four_lanes("y[t] = f(t);")),
                 "1:23", "not in the helper 'f'");
  expect_refused(in_four_lanes("for (int i = 0; i <= t; ++i; @inner) y[i] = @shuffle(t, 0);"), "4:45",
                 "equally long");
  expect_refused(kernel_of("for (int t = 0; t < y[0]; ++t; @inner) y[t] = @shuffle(t, 0);"), "3:47",
                 "@max_inner_dims");
}

Test(collectives, are_refused_with_bad_operands) {
  const char *const cases[][2] = {{"y[t] = @scan(+, t);", "only @inclusive_scan"},
                                  {"@broadcast(t, 0);", "gives a value"},
                                  {"y[t] = @inclusive_scan(-, t);", "one of '+ * & | ^'"},
                                  {"y[t] = @inclusive_scan(^, 1.5);", "'^'"},
                                  {"y[t] = @inclusive_scan(maxx, t);", "maxx"},
                                  {"y[t] = @inclusive_scan(sqrt, t);", "takes 1 argument"},
                                  {"y[t] = @inclusive_scan(+, t, 0);", "expected ')'"},
                                  {"y[t] = @exclusive_scan(hypot, t);", "needs a third argument"},
                                  {"y[t] = *@shuffle(y, 0);", "pass an index"},
                                  {"y[t] = @shuffle(t, 0.5);", "must be an integer"}};
  for (size_t i = 0; i < COUNT_OF(cases); ++i) expect_refused(in_four_lanes(cases[i][0]), "4", cases[i][1]);
}

static void expect_compiles_with_shuffles(const char *mode) {
  expect_contains(translate(mode, every_collective, NULL)->source, "__shfl");
  expect_compiles_for(mode, every_collective);
}

Test(collectives, compile_under_nvrtc) { expect_compiles_with_shuffles("CUDA"); }
Test(collectives, compile_under_hiprtc) { expect_compiles_with_shuffles("HIP"); }
