/* @reduce gives what a serial loop would, with the same bits in every form and for any number of threads. */
#include "tests/support/support.h"

#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

/* PoCL would compile each entry again for each shape of launch, and takes seconds to optimise a fold. The
 * random kernels and the examples run reductions with its defaults. */
__attribute__((constructor)) static void spare_pocl(void) {
  setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);
  setenv("POCL_EXTRA_BUILD_FLAGS", "-cl-opt-disable", 0);
}

/* The last size has more partials than the launch that combines them has lanes. */
#define SIZES "const int sizes[] = {0, 1, 63, 1000, 140001};\n"
static const int sizes[] = {0, 1, 63, 1000, 140001};
enum { SIZE_COUNT = COUNT_OF(sizes), LARGEST = 140001 };

/* Both a C function and the text of an OKL one. */
#define SHARED_CODE(name, ...) __VA_ARGS__ static const char name[] = #__VA_ARGS__ "\n";

/* clang-format off */
/* Maps `x -> a * x + b`. Chaining them is associative, and any change of order shows. */
SHARED_CODE(maps,
  typedef struct { unsigned a, b; } map;
  static map chain(map f, map g) { map both = {g.a * f.a, g.a * f.b + g.b}; return both; }
  static map map_of(int i) { map own = {2U * i + 3, 7U * i + 1}; return own; }
  static int noise(int i) { return (int)((i + 1) * 2654435761U >> 20) - 2000; })
/* clang-format on */

static const char operators[] = SIZES "@kernel void run(const int *x, double *d, int *k) {\n"
                                      "  for (int s = 0; s < 5; ++s, d += 5, k += 7)\n"
                                      "    for (int i = 0; i < sizes[s]; ++i; @tile(64, @outer, @inner)) {\n"
                                      "      const int v = x[140001 - sizes[s] + i];\n"
                                      "      @reduce d[0] += 0.5 * v;\n"
                                      "      @reduce *d = *d - 1 + i;\n"
                                      "      @reduce (d + 1)[0] -= v;\n"
                                      "      if (i % 5000 == 0) @reduce d[2] *= -2;\n"
                                      "      @reduce d[3] = fmin(d[3], v);\n"
                                      "      d[4] = max(v, d[4]) @reduce;\n"
                                      "      @reduce (*k)++;\n"
                                      "      @reduce k[1] &= ~(1 << i % 1003 / 40);\n"
                                      "      @reduce k[2] |= 1 << i % 999 / 50;\n"
                                      "      @reduce k[3] ^= v;\n"
                                      "      if (v > 0) @reduce k[4] = min(k[4], v);\n"
                                      "      if (v < 0) @reduce k[5] = max(k[5], v);\n"
                                      "      for (int j = 0; j < i % 3; ++j) @reduce k[6] += j + 1;\n"
                                      "    }\n"
                                      "}\n";

static void apply_operators(int i, int v, double *d, int *k) {
  d[0] += 0.5 * v - 1 + i, d[1] -= v, d[2] *= i % 5000 ? 1 : -2, d[3] = fmin(d[3], v), d[4] = fmax(d[4], v);
  k[0]++, k[1] &= ~(1 << i % 1003 / 40), k[2] |= 1 << i % 999 / 50, k[3] ^= v,
      k[6] += i % 3 * (i % 3 + 1) / 2;
  if (v > 0 && v < k[4]) k[4] = v;
  if (v < 0 && v > k[5]) k[5] = v;
}

Test(reductions, every_operator_joins_the_old_value_at_every_size) {
  static int x[LARGEST];
  static const double first_reals[] = {1, 2, 3, NAN, -1e9};
  static const int first_integers[] = {5, -1, 1 << 30, 9, INT_MAX, INT_MIN, 4};
  double d[2][5 * SIZE_COUNT];
  int k[2][7 * SIZE_COUNT];
  for (int i = 0; i < LARGEST; ++i) x[i] = noise(i);
  for (size_t s = 0; s < SIZE_COUNT; ++s) {
    for (int copy = 0; copy < 2; ++copy) {
      memcpy(&d[copy][5 * s], first_reals, sizeof first_reals);
      memcpy(&k[copy][7 * s], first_integers, sizeof first_integers);
    }
    for (int i = 0; i < sizes[s]; ++i)
      apply_operators(i, x[LARGEST - sizes[s] + i], &d[1][5 * s], &k[1][7 * s]);
  }
  expect_run(operators, IN_ARRAY(x), INOUT_ARRAY(d[0], d[1]), INOUT_ARRAY(k[0], k[1]));
}

static const char functions[] =
    SIZES "typedef struct { int value, index; } entry;\n"
          "entry greater(const entry &a, const entry &b) { return b.value > a.value ? b : a; }\n"
          "@kernel void run(map *m, entry *best) {\n"
          "  for (int s = 0; s < 5; ++s)\n"
          "    for (int i = 0; i < sizes[s]; ++i; @tile(50, @outer, @inner)) {\n"
          "      const map none = {1, 0};\n"
          "      @reduce(none) m[2 * s] = chain(m[2 * s], map_of(i));\n"
          "      if (i % 7) @reduce({1, 0}) m[2 * s + 1] = chain(map_of(i), m[2 * s + 1]);\n"
          "      @reduce({INT_MIN, -1}) best[s] = greater(best[s], (entry){noise(i) / 100, i});\n"
          "    }\n"
          "}\n";

Test(reductions, a_function_gets_its_values_in_serial_order) {
  map m[2][2 * SIZE_COUNT];
  int best[2][SIZE_COUNT][2];
  for (size_t s = 0; s < SIZE_COUNT; ++s) {
    map *after = &m[1][2 * s], *before = after + 1;
    int *found = best[1][s];
    m[0][2 * s] = m[0][2 * s + 1] = *after = *before = map_of(-5);
    best[0][s][0] = best[0][s][1] = found[0] = found[1] = -99;
    for (int i = 0; i < sizes[s]; ++i) {
      *after = chain(*after, map_of(i));
      if (i % 7) *before = chain(map_of(i), *before);
      if (noise(i) / 100 > found[0]) found[0] = noise(i) / 100, found[1] = i;
    }
  }
  expect_run(format_text("%s%s", maps, functions), INOUT_ARRAY(m[0], m[1]), INOUT_ARRAY(best[0], best[1]));
}

static const char block_targets[] =
    "@kernel void run(int rows, int width, double *sums, double *shares, double *parts) {\n"
    "  for (int b = 0; b < rows + 2; ++b; @outer) {\n"
    "    @shared int most[2];\n"
    "    double sum = 1;\n"
    "    @exclusive int kept = b;\n"
    "    for (int t = 0; t < 2; ++t; @inner) most[t] = 0;\n"
    "    for (int t = 0; t < width; ++t; @inner) {\n"
    "      const int row = b;\n"
    "      @reduce sum += t + kept;\n"
    "      @reduce most[1] = max(most[1], t * b);\n"
    "      if (row < rows) @reduce sums[row] += t;\n"
    "    }\n"
    "    @reduce sum += 0.5;\n"
    "    for (int pass = 0; pass < 3; ++pass)\n"
    "      for (int t = 0; t < 3; ++t; @inner) {\n"
    "        if (b < rows) @reduce sums[b] += 100;\n"
    "        if (b < rows) @reduce parts[3 * b + pass] += pass * t;\n"
    "      }\n"
    "    for (int t = 0; t < 2; ++t; @inner)\n"
    "      if (b < rows) shares[2 * b + t] = t ? sum : most[1];\n"
    "  }\n"
    "}\n";

Test(reductions, a_block_has_targets_of_its_own_which_idle_blocks_do_not_touch) {
  expect_run(block_targets, VALUE(2), VALUE(37), INOUT(LIST(double, 1, 2), LIST(double, 1567, 1568)),
             OUT(double, 0, 667.5, 36, 704.5), OUT(double, 0, 3, 6, 0, 3, 6));
}

static const char nests[] = "@kernel void run(int nx, int ny, map *m, long *k) {\n"
                            "  for (int by = 0; by < ny; ++by; @outer)\n"
                            "    for (int bx = 0; bx < nx; ++bx; @outer) {\n"
                            "      @shared int tile[30];\n"
                            "      @reduce({1, 0}) *m = chain(*m, map_of(bx - by));\n"
                            "      @reduce k[0] += bx;\n"
                            "      for (int z = 0; z < 2; ++z; @inner)\n"
                            "        for (int y = 0; y < 3; ++y; @inner) {\n"
                            "          @reduce k[0] += 1000 * y;\n"
                            "          for (int x = 0; x < 5; ++x; @inner) {\n"
                            "            const int t = (z * 3 + y) * 5 + x;\n"
                            "            tile[t] = t + bx * by;\n"
                            "            @barrier;\n"
                            "            @reduce({1, 0}) m[0] = chain(m[0], map_of(tile[29 - t]));\n"
                            "            @reduce k[1] += tile[29 - t] * t;\n"
                            "          }\n"
                            "        }\n"
                            "    }\n"
                            "}\n";

Test(reductions, values_come_from_every_level_of_a_nest) {
  enum { NX = 7, NY = 3 };
  map first[] = {map_of(1)}, last[] = {map_of(1)};
  long k[2] = {0};
  for (int block = 0; block < NX * NY; ++block) {
    int bx = block % NX, by = block / NX;
    *last = chain(*last, map_of(bx - by));
    k[0] += bx + 6000;
    for (int t = 0; t < 30; ++t)
      *last = chain(*last, map_of(29 - t + bx * by)), k[1] += (long)t * (29 - t + bx * by);
  }
  expect_run_with(format_text("%s%s", maps, nests), "okl: {add_barriers: false}", VALUE((int)NX),
                  VALUE((int)NY), INOUT_ARRAY(first, last), OUT_ARRAY(k));
}

static const char long_rows[] =
    "@kernel void run(int n, const int *starts, map *m, float2 *sums, int *counts) {\n"
    "  for (int row = 0; row < 3; ++row; @outer)\n"
    "    for (int j = starts[row]; j < starts[row + 1]; ++j; @inner) {\n"
    "      @reduce({1, 0}) m[row] = chain(m[row], map_of(j));\n"
    "      @reduce sums[row] += float2(1, j);\n"
    "    }\n"
    "  for (int row = 0; row < 3; ++row; @outer)\n"
    "    for (int j = 0; j < n; ++j; @tile(32, @outer, @inner)) {\n"
    "      @reduce counts[row] += j % 3 == row;\n"
    "      @reduce counts[3] += 1;\n"
    "    }\n"
    "}\n";

Test(reductions, a_row_may_have_any_length_or_many_tiles) {
  static const int starts[] = {0, 0, 3, 203};
  map first[] = {{1, 1}, {1, 1}, {1, 1}}, last[] = {{1, 1}, {1, 1}, {1, 1}};
  for (int j = 0; j < starts[3]; ++j) last[1 + (j >= 3)] = chain(last[1 + (j >= 3)], map_of(j));
  expect_run(format_text("%s%s", maps, long_rows), VALUE(100), IN_ARRAY(starts), INOUT_ARRAY(first, last),
             OUT(float, 0, 0, 3, 3, 200, 20500), OUT(int, 34, 33, 33, 300));
}

static const char other_types[] =
    "#include <complex.h>\n"
    "typedef struct { short counts[3]; } tally;\n"
    "tally join(tally a, tally b) { for (int k = 0; k < 3; ++k) a.counts[k] += b.counts[k]; return a; }\n"
    "int second(void) { return 1; }\n"
    "@kernel void run(int n, double complex *z, unsigned char *c, bool *flags, short *counts) {\n"
    "  tally *all = (tally *)counts;\n"
    "  for (int b = 0; b < 1; ++b; @outer)\n"
    "    for (int t = 0; t < n; ++t; @inner) {\n"
    "      tally own = {0};\n"
    "      own.counts[t % 3] = 1;\n"
    "      @reduce({0}) *all = join(*all, own);\n"
    "      @reduce z[0] = z[0] + (t + 2.0 * I);\n"
    "      @reduce z[0] -= 0.5; @reduce z[0] = z[0] - CMPLX(0.5, 0);\n"
    "      @reduce z[second()] *= t < 5 ? 1 + I : 1;\n"
    "      @reduce c[0] += 7;\n"
    "      @reduce c[1] = min(c[1], 250 - t);\n"
    "      @reduce flags[0] |= t == 3;\n"
    "      @reduce flags[1] &= t != 3;\n"
    "      @reduce flags[2] ^= t < 3;\n"
    "    }\n"
    "}\n";

Test(reductions, targets_may_be_complex_narrow_or_hold_arrays) {
  static const double before[] = {1, 1, 2, 0}, after[] = {741, 81, -8, -8};
  expect_run_with(other_types, "type_validation: false", VALUE(40), INOUT_ARRAY(before, after),
                  INOUT(LIST(unsigned char, 0, 255), LIST(unsigned char, 24, 211)),
                  INOUT(LIST(bool, false, true, false), LIST(bool, true, false, true)),
                  OUT(short, 14, 13, 13));
}

static const char spellings[] =
    "#include <complex.h>\n"
    "#define MAX(a, b) ((a) > (b) ? (a) : (b))\n"
    "int twice(int i) { return 2 * i; }\n"
    "@kernel void run(int n, double *d, double complex *z, int2 *v, map *m, float *out) {\n"
    "  _Float16 *h = (_Float16 *)(out + 2);\n"
    "  for (int i = 0; i < n; ++i; @tile(16, @outer, @inner)) {\n"
    "    @reduce { const double x = i; d[0] = fma(x, x, d[0]); d[1] = MAX(MAX(d[1], twice(i)), 7); }\n"
    "    @reduce(INFINITY) d[2] = i - 9 < d[2] ? i - 9 : d[2];\n"
    "    for (int k = 1; k >= 0; --k) @reduce d[3 + k] += i * k + 1;\n"
    "    @reduce { *z = *z + I * i; *z = 1 + *z; z[0]++; *v = max(*v, int2(i, -i)); }\n"
    "    @reduce({1, 0}) *m = chain(*m, {1, 2});\n"
    "    @reduce *h += 1;\n"
    "  }\n"
    "  for (int i = 0; i < n; ++i; @tile(32, @outer, @inner)) {\n"
    "    @reduce d[5 + i / 32] += i;\n"
    "    if (!i) out[0] = *h, *h = 0;\n"
    "  }\n"
    "}\n";

/* One by one, 2048 + 1 would round back to 2048 in a _Float16. */
Test(reductions, other_spellings_and_targets_mean_the_same) {
  leave_out(GPU_MODES); /* Back ends see nothing new in these. */
  static const unsigned half_2048 = 0x6800;
  float out[3] = {0};
  memcpy(out + 2, &half_2048, sizeof half_2048);
  expect_run_with(format_text("%s%s", maps, spellings), "type_validation: false", VALUE(40),
                  OUT(double, 20540, 78, -9, 40, 820, 496, 284), OUT(double, 80, 780), OUT(int, 39, 0),
                  OUT(unsigned, 0, 80), INOUT_ARRAY(out, LIST(float, 2088, 0, 0)));
}

/* ---- The same bits ---- */

static const char inexact[] = "float add(float a, float b) { return a + b; }\n"
                              "@kernel void run(int n, float *sums) {\n"
                              "  for (int i = 0; i < n; ++i; @tile(100, @outer, @inner)) {\n"
                              "    @reduce sums[0] += noise(i) * (1.0f / (i % 1000 + 1));\n"
                              "    @reduce(0) sums[1] = add(sums[1], noise(i) / 3.0f);\n"
                              "  }\n"
                              "}\n";

typedef struct summation {
  okl_device *device;
  const okl_kernel *kernel;
  okl_stream *stream;
  int n, times;
  float sums[2];
  okl_status status;
} summation;

static void *sum(void *context) {
  summation *job = context;
  okl_memory *sums = NULL;
  job->status = okl_memory_new_typed(job->device, OKL_FLOAT, 2, NULL, NULL, &sums);
  for (int i = 0; i < job->times && job->status == OKL_OK; ++i)
    job->status = okl_launch_array_on(job->stream, NULL, job->kernel, 2,
                                      (okl_argument[]){okl_arg(job->n), okl_arg(sums)});
  if (job->status == OKL_OK) job->status = okl_device_finish(job->device);
  if (job->status == OKL_OK) job->status = okl_memory_read(sums, 0, 2, job->sums);
  okl_memory_free(sums);
  return NULL;
}

static void expect_same_sums(const summation *a, const summation *b, const char *what) {
  assert_ok(a->status);
  assert_ok(b->status);
  for (int i = 0; i < 2; ++i)
    cr_expect_eq(a->sums[i], b->sums[i], "%s: %a, not %a", what, b->sums[i], a->sums[i]);
}

static void expect_threads_keep_apart(okl_device *device, const okl_kernel *kernel, const char *name) {
  enum { THREADS = 4 };
  okl_stream *own;
  assert_ok(okl_stream_new(device, NULL, &own));
  summation alone[THREADS], together[THREADS];
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; ++i) {
    together[i] = alone[i] =
        (summation){device, kernel, i % 2 ? own : NULL, .n = 3000 + 777 * i, .times = 50};
    sum(&alone[i]);
  }
  for (int i = 0; i < THREADS; ++i) cr_assert_eq(pthread_create(&threads[i], NULL, sum, &together[i]), 0);
  for (int i = 0; i < THREADS; ++i) pthread_join(threads[i], NULL);
  for (int i = 0; i < THREADS; ++i) expect_same_sums(&alone[i], &together[i], name);
  okl_stream_free(own);
}

/* There are enough blocks for runs that are longer than the shortest, and for a team of threads. */
Test(reductions, every_form_thread_and_stream_gives_the_same_bits) {
  summation first = {0};
  for_each_form(form) {
    okl_kernel *kernel = build_kernel(form->device, format_text("%s%s", maps, inexact), NULL);
    summation job = {form->device, kernel, .n = 3400001, .times = 1};
    sum(&job);
    if (!first.times) first = job;
    expect_same_sums(&first, &job, form->name);
    if (is_first_of_its_mode(form)) expect_threads_keep_apart(form->device, kernel, form->name);
    okl_kernel_free(kernel);
  }
}

Test(reductions, only_a_gpu_limits_the_lanes_of_a_block) {
  for_each_device(device) {
    okl_kernel *kernel =
        build_kernel(device,
                     "@kernel void run(int n, int *k) {\n"
                     "  for (int b = 0; b < 1; ++b; @outer) for (int t = 0; t < n; ++t; @inner)\n"
                     "    @reduce k[0] += 1;\n"
                     "}\n",
                     NULL);
    okl_memory *count = filled_ints(device, 1, 0, NULL);
    if (okl_device_describe(device).separate_memory) {
      expect_error(okl_launch(kernel, 1025, count), OKL_ERROR_LAUNCH, ":3:5");
    } else {
      assert_ok(okl_launch(kernel, 3000001, count));
      assert_ok(okl_launch(kernel, -1, count));
      cr_expect_eq(count_other_than(count, 3000001), 0);
    }
    okl_memory_free(count);
    okl_kernel_free(kernel);
  }
}

/* ---- GPU compilers ---- */

static void expect_compiles(const char *mode, const char *properties) {
  require_compiler(mode);
  okl_json *json;
  assert_ok(okl_json_parse(properties, &json));
  const char *const sources[] = {functions, other_types};
  for (size_t i = 0; i < COUNT_OF(sources); ++i) {
    char *path;
    assert_ok(okl_kernel_precompile(mode, (okl_input){"mine.okl", format_text("%s%s", maps, sources[i])},
                                    "run", json, &path));
    free(path);
  }
  okl_json_free(json);
}

Test(reductions, nvrtc_compiles_them) { expect_compiles("CUDA", "arch: 'sm_90'"); }
Test(reductions, hiprtc_compiles_them) { expect_compiles("HIP", "arch: 'gfx90a'"); }

/* ---- Misuse ---- */

/* The first statement stands on line 5, and the second on line 6. */
static void expect_misuse(const char *first, const char *second, const char *line, const char *words) {
  expect_refused(
      format_text(
          "int next(int *p) { return ++*p; } int larger(int a, int b) { return a > b ? a : b; } "
          "int loud(int a, int b) { printf(\"!\"); return a + b; } int mixed(int a, float b) { return a; } "
          "int at(const int *p, int i) { const int *q = p + i; return *q; } int second(int *p) { return "
          "at(p, 1); }\n"
          "@kernel void run(int n, int *k, double *d, bool *flag, int **p) {\n"
          "  for (int b = 0; b < n; ++b; @outer) { int own = 0; @exclusive int mine;\n"
          "    for (int t = 0; t < 8; ++t; @inner) {\n%s\n%s\n} } }\n",
          first, second),
      line, words);
}

Test(reductions, a_target_that_varies_is_refused) {
  expect_misuse("@reduce k[t] += 1;", "", "5:1", "may vary by lane");
  expect_misuse("const int i = k[t];", "@reduce d[i] += 1;", "6:1", "may vary by lane");
  expect_misuse("int local = 0;", "@reduce local += t;", "6:1", "may vary by lane");
  expect_misuse("@reduce mine += t;", "", "5:1", "may vary by lane");
  expect_misuse("for (int j = 0; j < n; ++j)", "@reduce k[b + j] += t;", "6:1", "changes with 'j'");
  expect_misuse("@reduce k[(8 * b + t) / 4] += t;", "", "5:1", "may vary by lane");
  expect_misuse("const int first = 8 * b;", "@reduce k[first / 16] += t;", "6:1",
                "several blocks may have this target");
  expect_misuse("k[0] = b;", "@reduce d[k[0]] += t;", "6:1", "the same throughout its @inner loop");
  expect_misuse("@reduce k[b / 2] += t;", "", "5:1", "several blocks may have this target");
  expect_misuse("@reduce(t) k[0] = larger(k[0], t);", "", "5:1", "the identity of @reduce may vary by lane");
  expect_misuse("@reduce(b) k[0] = larger(k[0], t);", "", "5:1", "the same throughout the launch");
}

Test(reductions, another_use_of_a_target_in_its_loop_is_refused) {
  expect_misuse("@reduce k[0] += t;", "d[t] = *k;", "6",
                "nothing else may read or write it until its @outer loop ends");
  expect_misuse("@reduce own += t;", "d[t] = own;", "6", "until its @inner loop ends");
  expect_misuse("int *row = k + b; @reduce *row += t;", "k[b] = 0;", "6", "until its @inner loop ends");
  expect_misuse("@reduce k[1] += t;", "@atomic k[1] += 1;", "6", "nothing else may read or write it");
  expect_misuse("@reduce k[1] += t;", "next(&k[1]);", "6", "nothing else may read or write it");
  expect_misuse("@reduce k[0] += t;", "@reduce k[0] *= t;", "6", "already has another @reduce operator");
  expect_misuse("for (int j = 0; j < 2; ++j) { @reduce k[j] += t;", "d[t] = k[j]; }", "6",
                "nothing else may read or write it");
  expect_misuse("@reduce k[0] +=", "k[8 * b + t];", "6", "until its @outer loop ends");
  expect_misuse("@reduce k[8 * b] += 1;", "k[8 * b + t] = 0;", "6", "until its @inner loop ends");
  expect_misuse("@reduce k[0] += k[0] * t;", "", "5:1", "cannot read its target");
}

Test(reductions, a_use_of_a_target_through_a_helper_is_refused) {
  expect_misuse("@reduce k[0] += t;", "next(k);", "6:6", "nothing else may read or write it");
  expect_misuse("@reduce k[n + 2] += t;", "d[t] = at(k + 2, n);", "6:11", "until its @outer loop ends");
  expect_misuse("@reduce k[b + 1] += t;", "d[t] = second(&k[b]);", "6:15", "until its @inner loop ends");
  expect_misuse("@reduce k[0] +=", "at(k, t);", "6:4", "until its @outer loop ends");
}

Test(reductions, a_helper_may_read_the_neighbours_of_a_target) {
  leave_out(GPU_MODES);
  expect_values("double at(const double *p, int i) { return p[i]; }\n"
                "double unless_first(const double *p, int i) { return i ? p[i] : 4; }\n"
                "double last(const double *p, int i) { return i ? last(p + 1, i - 1) : p[1]; }",
                "y[1] = 2; @reduce y[0] += at(y, 1) + unless_first(y, 0) + last(y, 0);", 8, 2);
}

Test(reductions, a_statement_that_is_no_reduction_is_refused) {
  expect_misuse("@reduce d[0] /= t;", "", "5:1", "@reduce takes +=");
  expect_misuse("@reduce d[0] = t;", "", "5:1", "@reduce takes +=");
  expect_misuse("@reduce d[0] = t - d[0];", "", "5:1", "@reduce takes +=");
  expect_misuse("@reduce d[0] = 2 * d[0] + t;", "", "5:1", "@reduce takes +=");
  expect_misuse("@reduce(0) k[0] = mixed(k[0], t);", "", "5:1", "two values of one type");
  expect_misuse("@reduce k[0] = larger(k[0], t);", "", "5:1", "write @reduce(IDENTITY)");
  expect_misuse("@reduce k[0] += 0.5;", "", "5:1", "convert the value first");
  expect_misuse("@reduce flag[0] += t;", "", "5:1", "use |= or &=");
  expect_misuse("@reduce p[0] += t;", "", "5:1", "cannot combine pointers");
  expect_misuse("double2 *v = (double2 *)d;", "@reduce v[0] /= t;", "6:1", "@reduce takes +=");
  expect_misuse("double2 *v = (double2 *)d;", "@reduce({0}) v[0] = v[1] - v[0];", "6:1", "@reduce takes +=");
  expect_misuse("@reduce next(k);", "", "5:1", "belongs before one update");
  expect_misuse("@reduce {", "if (t) k[0] += t; }", "6:1", "an update or a declaration");
  expect_misuse("@reduce {", "k[0] /= t; }", "6:1", "@reduce takes +=");
  expect_misuse("@reduce(none) k[0] += t;", "", "5:9", "undeclared name 'none'");
  expect_misuse("@reduce k[0] = k[0] < t ? n : k[0];", "", "5:1", "cannot read its target");
  expect_misuse("@reduce @atomic k[0] += t;", "", "5:9", "@atomic cannot go with @reduce");
  expect_misuse("@atomic {", "@reduce k[0] += t; }", "6:1", "cannot hold @reduce");
  expect_misuse("@reduce d[next(k)] += t;", "", "5", "the target of @reduce must have no side effects");
  expect_misuse("@reduce(0) k[0] = loud(k[0], t);", "", "5",
                "the function of @reduce must have no side effects");
  expect_misuse("@reduce(0 0) k[0] = larger(k[0], t);", "", "5", "expected ')'");
}

Test(reductions, a_reduction_outside_a_nest_is_refused) {
  const char *nest = "for (int i = 0; i < 8; ++i; @tile(8, @outer, @inner))";
  expect_refused(
      format_text("void add(int *k) {\n@reduce *k += 1; }\n@kernel void run(int *k) { %s add(k); }", nest),
      "2:1", "must be in a @kernel, not in the helper 'add'");
  expect_refused(format_text("@kernel void run(int *k) { int s = 0;\n@reduce s += 1; %s k[i] = s; }", nest),
                 "2:1", "must be inside an @outer loop");
  expect_refused(format_text("@kernel void run(int *k) { int s = 0; %s\n@reduce s += i; }", nest), "2",
                 "accumulate in memory");
}
