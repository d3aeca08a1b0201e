/* What the GPU lowering prints, and that it means what a CPU computes. */
#include "tests/support/support.h"

#include <stdlib.h>

#define LENIENT "okl: {validate: false}"
#define LANES "for (int t = 0; t < 8; ++t; @inner) "
#define ROWS "for (int j = 0; j < 4; ++j; @inner) "
#define COLUMNS "for (int i = 0; i < 4; ++i; @inner) "

/* `block` is on line 4. */
static const char *kernel_with(const char *helpers, const char *block) {
  return format_text("%s\n"
                     "@kernel void run(int n, @restrict const int *x, @restrict int *y) {\n"
                     "  for (int b = 0; b < n; ++b; @outer) { @shared int s[8], r[8], m[4][4];\n"
                     "%s\n"
                     "} }\n",
                     helpers, block);
}

static const char *printed(const char *mode, const char *block) {
  return translate(mode, kernel_with("", block), LENIENT)->source;
}

static int count_of(const char *text, const char *word) {
  int count = 0;
  for (; (text = strstr(text, word)); ++text) ++count;
  return count;
}

static void expect_barriers_in(const char *source, const char *properties, int count) {
  okl_json *json;
  okl_listing *listing;
  assert_ok(okl_json_parse(properties, &json));
  assert_ok(okl_listing_new("CUDA", (okl_input){.text = source}, NULL, json, &listing));
  cr_expect_eq(count_of(listing->source, "__syncthreads"), count, "expected %d barriers in:\n%s", count,
               listing->source);
  okl_listing_free(listing);
  okl_json_free(json);
}

static void expect_barriers(int count, const char *block) {
  expect_barriers_in(kernel_with("", block), LENIENT, count);
}

static void expect_mode_refuses(const char *mode, const char *source, const char *place, const char *words) {
  okl_listing *listing;
  expect_error(okl_listing_new(mode, (okl_input){.text = source}, NULL, NULL, &listing), OKL_ERROR_SOURCE,
               words);
  expect_contains(okl_error_message(), place);
}

/* One block, with x = 1, 2, ... 8. */
#define expect_block(helpers, block, ...)                                                                    \
  expect_run(kernel_with(helpers, block), VALUE(1), IN(int, 1, 2, 3, 4, 5, 6, 7, 8), OUT(int, __VA_ARGS__))

/* ---- Barriers ---- */

Test(gpu_lowering, lanes_that_can_meet_get_a_barrier) {
  expect_barriers(1, LANES "s[t] = x[t];" LANES "y[t] = s[7 - t];");
  expect_barriers(1, LANES "y[t] = s[7 - t];" LANES "s[t] = x[t];");
  expect_barriers(1, LANES "y[t] = x[t];" LANES "s[t] = y[t + 1];");
  expect_barriers(1, LANES "s[t / 2] = 1;" LANES "s[t / 2] = 2;");
  expect_barriers(1, ROWS COLUMNS "m[j][i] = i;" ROWS COLUMNS "y[4 * j + i] = m[i][j];");
  expect_barriers(1, ROWS COLUMNS "s[j + i] = 1;" ROWS COLUMNS "y[4 * j + i] = s[j + i];");
  expect_barriers(1, LANES "for (int c = 0; c < 3; ++c) y[2 * t + c] = 1;" LANES "s[t] = y[2 * t];");
  expect_barriers(1, "int *p = n ? s : r;" LANES "p[t] = 1;" LANES "y[t] = r[0];");
}

Test(gpu_lowering, lanes_that_keep_apart_get_none) {
  expect_barriers(0, LANES "s[t] = x[t];" LANES "y[t] = s[t];");
  expect_barriers(0, LANES "s[t] = x[7 - t];" LANES "r[7 - t] = x[t];");
  expect_barriers(0, ROWS COLUMNS "m[j][i] = i;" ROWS COLUMNS "y[4 * j + i] = m[j][i];");
  expect_barriers(0, COLUMNS "m[0][i] = i;" COLUMNS "y[i] = m[1][3 - i];");
  expect_barriers(0, "for (int k = 0; k < n; ++k) " LANES "y[b * 64 + k * 8 + t] += x[t];");
  expect_barriers(0, LANES "for (int c = 0; c < 3; ++c) y[3 * (b * n + t) + c] = 1;" LANES
                           "s[t] = y[3 * (b * n + t) + 2];");
  expect_barriers(0, "for (int k = 0; k < n; ++k) " LANES "{ @atomic y[x[t]] += k; }");
}

Test(gpu_lowering, arguments_that_are_not_restricted_may_overlap) {
  const char *form = "@kernel void run(%s const int *x, int *y) { for (int b = 0; b < 2; ++b; @outer) {"
                     "  @exclusive int e;" LANES "e = x[t];" LANES "y[t] = e; } }";
  expect_barriers_in(format_text(form, ""), LENIENT, 1);
  expect_barriers_in(format_text(form, "@restrict"), LENIENT, 0);
}

Test(gpu_lowering, dependences_pass_through_helpers) {
  const char *helpers =
      "void put(int *p, int t) { p[t] = t; } int get(const int *p, int t) { return p[7 - t]; }"
      "struct view { int *p; }; void fill(view v, int t) { v.p[t] = t; }";
  expect_barriers_in(kernel_with(helpers, LANES "put(s, t);" LANES "y[t] = get(s, t);"), LENIENT, 1);
  expect_barriers_in(kernel_with(helpers, LANES "s[t] = get(r, t);" LANES "y[t] = get(r, t);"), LENIENT, 0);
  expect_barriers_in(kernel_with(helpers, "view v = {s};" LANES "fill(v, t);" LANES "y[t] = s[0];"), LENIENT,
                     1);
}

Test(gpu_lowering, dependences_pass_through_branches_loops_and_jumps) {
  expect_barriers(1, "if (n > 1) { " LANES "s[t] = t; }" LANES "y[t] = s[0];");
  expect_barriers(2, "for (int k = 0; k < n; ++k) {" LANES "s[t] = k;" LANES "y[t] += s[7 - t]; }");
  expect_barriers(1, LANES "s[t] = t; for (int k = 0; k < n; ++k) " LANES "y[t] += s[k];");
  expect_barriers(1, "switch (n) { case 0: " LANES "s[t] = t; case 1: " LANES "y[t] = s[0]; }");
  expect_barriers(0, "switch (n) { case 0: " LANES "s[t] = t; break; case 1: " LANES "y[t] = s[0]; }");
  expect_block("",
               LANES "s[t] = x[t]; int k = 0;"
                     "again: " LANES "r[t] = s[(t + 1) % 8];" LANES
                     "s[t] = r[t]; if (++k < 3) goto again;" LANES "y[t] = s[t];",
               4, 5, 6, 7, 8, 1, 2, 3);
  expect_block("",
               "for (int k = 0; k < 3; ++k) {" LANES "s[t] = k * t;" LANES "y[t] += s[7 - t];"
               "if (k < 2) continue; @barrier; }",
               21, 18, 15, 12, 9, 6, 3, 0);
}

Test(gpu_lowering, the_user_has_the_last_word_on_barriers) {
  expect_barriers(1, LANES "s[t] = x[t]; @barrier;" LANES "y[t] = s[7 - t];");
  expect_barriers(0, "@nobarrier " LANES "s[t] = x[t];" LANES "y[t] = s[7 - t];");
  const char *none = "okl: {add_barriers: false, validate: false}";
  expect_barriers_in(kernel_with("", LANES "s[t] = x[t];" LANES "y[t] = s[7 - t];"), none, 0);
  expect_barriers_in(kernel_with("", "s[0] = 1;" LANES "y[t] = s[0];"), none, 1);
  expect_barriers_in(kernel_with("", "int any = 0;" LANES "if (x[t]) any = 1; if (any) " LANES "y[t] = 1;"),
                     none, 2);
}

Test(gpu_lowering, opencl_fences_global_memory_only_if_lanes_meet_there) {
  expect_contains(printed("OpenCL", LANES "s[t] = x[t];" LANES "y[t] = s[7 - t];"),
                  "barrier(CLK_LOCAL_MEM_FENCE);");
  expect_contains(printed("OpenCL", LANES "y[t] = x[t]; @barrier;" LANES "y[8 + t] = y[7 - t];"),
                  "CLK_GLOBAL_MEM_FENCE");
}

Test(gpu_lowering, all_lanes_meet_a_barrier_between_levels) {
  expect_block("",
               ROWS "{ if (j == 1) { } else for (int k = 0; k <= j; ++k) { if (k == 3) break;" COLUMNS
                    "m[j][i] = x[i] + k;" COLUMNS "if (i < 2) y[2 * j + i] += m[j][3 - i]; } }",
               4, 3, 0, 0, 15, 12, 15, 12);
  expect_block("",
               ROWS COLUMNS "m[j][i] = 0; for (int j = 0; j < 2; ++j; @inner) { switch (j) {"
                            "case 0: " COLUMNS "m[j][i] = i; break; default: " COLUMNS
                            "m[j][i] = 10 * i; }" COLUMNS "y[4 * j + i] = m[j][3 - i]; }",
               3, 2, 1, 0, 30, 20, 10, 0);
}

/* ---- Lanes ---- */

Test(gpu_lowering, only_a_shorter_loop_is_guarded) {
  cr_expect_eq(count_of(printed("CUDA", LANES "y[t] = 1;"), "if ("), 0);
  const char *source = printed("CUDA", COLUMNS "s[i] = 1;" LANES "y[t] = 1;");
  cr_expect_eq(count_of(source, "if ("), 1);
  expect_contains(source, "if (i < 4)");
  expect_contains(printed("CUDA", ROWS COLUMNS "m[j][i] = 1;" COLUMNS "y[i] = 1;"), "if (threadIdx.y == 0U)");
}

Test(gpu_lowering, launch_bounds_are_exact_only_for_constant_sizes) {
  expect_contains(printed("HIP", ROWS COLUMNS "y[4 * j + i] = 1;"), "__launch_bounds__(16)");
  expect_contains(printed("OpenCL", ROWS COLUMNS "y[4 * j + i] = 1;"), "reqd_work_group_size(4, 4, 1)");
  const char *bounded =
      "@kernel void run(int n, int *y) { @max_inner_dims(96) for (int b = 0; b < 2; ++b; @outer)"
      "  for (int t = 0; t < n; ++t; @inner) y[t] = 1; }";
  expect_contains(translate("CUDA", bounded, NULL)->source, "__launch_bounds__(96)");
  cr_expect_null(strstr(translate("OpenCL", bounded, NULL)->source, "reqd_work_group_size"));
}

Test(gpu_lowering, a_count_with_no_bound_is_shared_among_lanes) {
  const char *block = "for (int t = 0; t < 100 * x[2]; ++t; @inner) { @atomic y[0] += t; }";
  expect_contains(printed("CUDA", block), "t += 128");
  expect_block("", block, 44850);
}

Test(gpu_lowering, effects_outside_the_innermost_loops_happen_once) {
  expect_block("int next(int *p, int &old) { old = *p; return ++*p; }",
               "int old; y[0] += 5; const int now = next(y, old); while (atomicAdd(y + 1, 1) < 2) " COLUMNS
               "y[4 + i] += now + old;",
               6, 3, 0, 0, 22, 22, 22, 22);
  expect_block("", ROWS "{ const int seen = ++y[j] + j;" COLUMNS "if (i == 3) y[4 + j] = seen; }", 1, 1, 1, 1,
               1, 2, 3, 4);
}

/* ---- Atomics ---- */

Test(gpu_lowering, only_a_critical_section_takes_a_lock) {
  cr_expect_null(strstr(printed("CUDA", LANES "{ @atomic { y[0] += x[t]; y[1] -= t; } }"), "lock)"));
  expect_contains(printed("CUDA", LANES "{ @atomic { y[0] += 1; y[1] += y[0]; } }"), "okl_try_lock(lock)");
  expect_block("int draw(int *p) { @atomic { if (*p >= 5) return 0; return ++*p; } }",
               LANES "{ const int drawn = draw(y); @atomic y[1] += drawn; }", 5, 15);
}

Test(gpu_lowering, a_lock_in_opencl_fences_the_whole_device) {
  if (!have_program("clang-22")) cr_skip_test("clang-22 is not installed");
  write_test_file("k.cl", printed("OpenCL", LANES "{ @atomic { y[0] += 1; y[1] += y[0]; } }"));
  const char *cases[][2] = {{"spir64 -cl-std=CL2.0", "atomic_work_item_fence"},
                            {"spir64 -cl-std=CL3.0", "atomic_work_item_fence"},
                            {"nvptx64 -cl-std=CL1.2 -D__NV_CL_C_VERSION", "membar.gl"}};
  for (size_t i = 0; i < COUNT_OF(cases); ++i) {
    const char *code = shell(0, format_text("clang-22 -target %s -S -emit-llvm -o - k.cl", cases[i][0]));
    expect_contains(code, cases[i][1]);
  }
}

/* ---- Memory ---- */

Test(gpu_lowering, a_helper_is_copied_for_each_mix_of_address_spaces) {
  const char *helpers =
      "const int table[2] = {7, 9}; const int *second(const int *p) { return p + 1; }"
      "void aim(int **at, int *p) { *at = p; } struct pair { int *near; @globalPtr const int *far; };";
  const char *block =
      LANES "s[t] = 10 * t;" LANES "if (t == 0) { int own[2] = {3, 4}; pair p; aim(&p.near, s); p.far = x;"
            "y[0] = *second(own); y[1] = *second(table); y[2] = *second(p.near); y[3] = *second(p.far); }";
  const char *source = translate("OpenCL", kernel_with(helpers, block), NULL)->source;
  expect_contains(source, "__local int *near;");
  expect_contains(source, "(__constant const int *p)");
  cr_expect_eq(count_of(source, "return p + 1;"), 4);
  expect_block(helpers, block, 4, 9, 10, 2);
}

Test(gpu_lowering, vectors_are_aligned_unless_something_may_misplace_them) {
  const char *form = "%s @kernel void run(float4 *v, float *f) {"
                     "  for (int i = 0; i < 8; ++i; @tile(8, @outer, @inner)) { %s } }";
  expect_contains(translate("CUDA", format_text(form, "", "v[i] = v[8];"), NULL)->source, "aligned(16)");
  cr_expect_null(strstr(translate("CUDA", format_text(form, "", "v[i] = *(float4 *)(f + 1);"), NULL)->source,
                        "aligned"));
  const char *in_struct = format_text(form, "struct s { float a; float4 b; };", "s one = {}; v[i] = one.b;");
  cr_expect_null(strstr(translate("CUDA", in_struct, NULL)->source, "aligned"));
}

Test(gpu_lowering, large_storage_moves_where_it_fits) {
  expect_contains(printed("CUDA", "@shared double big[7000];" LANES "big[t] = 1;"), "extern __shared__");
  const char *tables =
      kernel_with("const int small[8] = {1}, large[20000] = {2};", LANES "y[t] = small[t] + large[t];");
  const char *source = translate("CUDA", tables, NULL)->source;
  expect_contains(source, "__constant__ const int small[8]");
  expect_contains(source, "__device__ const int large[20000]");
}

Test(gpu_lowering, names_that_a_target_claims_are_changed) {
  expect_block("int step(int local) { return local + 1; } struct half { int global; };",
               LANES
               "{ half threadIdx = {t}; double fma = 2, barrier = x[t]; int uint4 = step(threadIdx.global);"
               "y[t] = fma * barrier + uint4; }",
               3, 6, 9, 12, 15, 18, 21, 24);
}

/* ---- Compilers and errors ---- */

Test(gpu_lowering, c_that_is_not_cplusplus_compiles_in_cuda) {
  require_compiler("CUDA");
  const char *source = kernel_with(
      "union u { int i; float f; }; struct p { const int a; int b; }; const double far[] = {INFINITY, NAN};"
      "int twice(const int &v) { return 2 * v; } const char word[2] = \"ab\";",
      "@shared volatile float2 pairs[8];" LANES "{ if (t) goto late; const int early = 1; y[0] = early;"
      "late: y[1] = twice(t + 1) + ((int[]){1, 2})[t % 2] + word[t % 2]; u v = {.f = far[t % 2]}; p q = {.b "
      "= v.i};"
      "bool flag = x[t]; flag++; float2 copy = pairs[t]; y[2] = q.b + flag + "
      "copy.x; }");
  okl_json *properties;
  char *path;
  assert_ok(okl_json_parse("arch: 'sm_80'", &properties));
  assert_ok(okl_kernel_precompile("CUDA", (okl_input){.text = source}, "run", properties, &path));
  free(path);
  okl_json_free(properties);
}

Test(gpu_lowering, what_a_gpu_cannot_do_is_refused_at_its_line) {
  expect_mode_refuses("HIP", kernel_with("", LANES "{ int own[n]; y[t] = own[0] = 1; }"),
                      ":4:", "size of the array 'own' must be a constant");
  expect_mode_refuses("CUDA", kernel_with("const int far[100000] = {[99999] = 1};", LANES "y[t] = far[t];"),
                      ":1:", "cannot skip more than");
  expect_mode_refuses("OpenCL",
                      kernel_with("int f(int k) { return k ? f(k - 1) : 0; }", LANES "y[t] = f(t);"),
                      ":1:", "recursive");
  expect_mode_refuses("OpenCL",
                      kernel_with("int f(int k) { return k; }", LANES "{ int (*g)(int) = f; y[t] = g(t); }"),
                      ":4:", "no pointers to functions");
  expect_mode_refuses("OpenCL", kernel_with("struct f { int a : 3; };", LANES "y[t] = f{1}.a;"),
                      ":1:", "no bit-fields");
  expect_mode_refuses("OpenCL", kernel_with("", LANES "*(t ? s : y) = 1;"),
                      ":4:", "both to @shared memory and to global memory");
}

Test(gpu_lowering, sycl_is_told_the_sizes_of_groups) {
  const char *source =
      "@kernel void run(int *EDOM) {\n"
      "  for (int b = 0; b < 2; ++b; @outer @simd_length(8))\n"
      "    for (int j = 0; j < 4; ++j; @inner) for (int i = 0; i < 16; ++i; @inner) EDOM[i] = j;\n"
      "  for (int i = 0; i < 64; ++i; @tile(32, @outer, @inner)) EDOM[i] = 0;\n}";
  const char *sycl = translate("SYCL", source, "simd_length: 16")->source;
  expect_contains(sycl, "[[sycl::reqd_work_group_size(1, 4, 16)]] [[sycl::reqd_sub_group_size(8)]]");
  expect_contains(sycl, "[[sycl::reqd_work_group_size(1, 1, 32)]] [[sycl::reqd_sub_group_size(16)]]");
  expect_contains(sycl, "i = okl_item.get_local_id(2)");
  expect_contains(sycl, "EDOM_[i]");
  cr_expect_null(strstr(translate("CUDA", source, "simd_length: -1")->source, "sub_group"));
  expect_mode_refuses("dpcpp", kernel_with("int f(int k) { return k ? f(k - 1) : 0; }", LANES "y[t] = f(t);"),
                      ":1:", "in SYCL, this call of 'f' cannot be recursive");
}

Test(gpu_lowering, the_launcher_is_the_host_code_alone) {
  const char *source = kernel_with("int on_device(int k) { return k; }", LANES "y[t] = on_device(t);");
  const char *launcher = translate("CUDA", source, "okl: {launcher: true}")->source;
  expect_contains(launcher, "{{n, 1, 1}, {8, 1, 1}}");
  expect_contains(launcher, "okl_launch_entry(\"okl_run_0\"");
  cr_expect_null(strstr(launcher, "on_device"));
}

/* Once LLVM has put the array's own address into a static helper, PoCL no longer gives each group its own. */
Test(gpu_lowering, a_long_helper_writes_the_shared_array_that_every_call_passes) {
  expect_run("void add(const int *x, int row, int t, int s[2][4]) {\n"
             "  #pragma unroll\n"
             "  for (int k = 0; k < 64; ++k) s[row][t] += x[(k * t + x[k % 2]) % 2] / x[0];\n"
             "}\n"
             "@kernel void run(const int *x, int *y) {\n"
             "  for (int b = 0; b < 1; ++b; @outer) {\n"
             "    @shared int s[2][4];\n"
             "    for (int t = 0; t < 4; ++t; @inner) s[0][t] = s[1][t] = t;\n"
             "    for (int t = 0; t < 4; ++t; @inner) {\n"
             "      add(x, 0, t, s);\n"
             "      add(x, 1, 3 - t, s);\n"
             "    }\n"
             "    for (int t = 0; t < 4; ++t; @inner) y[t] = s[0][t] + s[1][t];\n"
             "  }\n"
             "}\n",
             IN(int, 1, 1), OUT(int, 128, 130, 132, 134));
}

/* ---- Drivers' faults ---- */

/* Each way leaves -x[t] in `v`, which Intel's CPU runtime would take to be the same in all lanes. */
Test(gpu_lowering, a_negation_keeps_each_lanes_value_across_a_barrier) {
  enum { LANE_COUNT = 64, WAYS = 11 };
  const char *source = "const REAL signs[] = {1, -1};\n"
                       "REAL times(REAL a, REAL b) { return a * b; }\n"
                       "@kernel void run(const int n, const int *x, double *y) {\n"
                       "  for (int b = 0; b < 1; ++b; @outer) for (int t = 0; t < 64; ++t; @inner) {\n"
                       "    const REAL a = x[t], other = x[63 - t];\n"
                       "    REAL one = 1, two = 2, zero = -0.0;\n"
                       "    int k = -1, at = 5;\n"
                       "    REAL v[] = {-a, a * k, times(signs[1], a), a / (one - two), zero - a, a, k, "
                       "zero, other - a - other, 0};\n"
                       "    v[at++] /= k; v[at++] *= a; v[at++] -= a;\n"
                       "    @barrier;\n"
                       "#pragma unroll\n"
                       "    for (int i = 0; i < 9; ++i) y[64 * i + t] = v[i];\n"
                       "    for (int i = 0; i < n; ++i) {\n"
                       "      @barrier;\n"
                       "      y[64 * 9 + t] -= a * y[64 * 9 + t] + a;\n"
                       "      @atomic y[64 * 10 + t] -= a;\n"
                       "} } }\n";
  int x[LANE_COUNT];
  double y[WAYS * LANE_COUNT];
  for (int t = 0; t < LANE_COUNT; ++t) x[t] = t + 1;
  for (size_t i = 0; i < COUNT_OF(y); ++i) y[i] = -x[i % LANE_COUNT];
  const char *properties[] = {"defines: {REAL: 'float'}", "defines: {REAL: 'double'}",
                              "defines: {REAL: 'double'}, okl: {fast_math: true}"};
  for (size_t i = 0; i < COUNT_OF(properties); ++i)
    expect_run_with(source, properties[i], VALUE(1), IN_ARRAY(x), OUT_ARRAY(y));
  cr_expect_null(strstr(translate("OpenCL", source, *properties)->source, "okl_minus"));
}

Test(gpu_lowering, long_differences_and_updates_keep_their_meaning_beside_a_barrier) {
  const char *terms = "";
  for (int i = 0; i < 300; ++i) terms = format_text("%s - y[t]", terms);
  expect_run(format_text("double raise(double *p) { *p += 10; return 1; }\n"
                         "@kernel void run(double *y) {\n"
                         "  for (int b = 0; b < 1; ++b; @outer) for (int t = 0; t < 2; ++t; @inner) {\n"
                         "    double v = y[t] %s;\n"
                         "    @barrier;\n"
                         "    v -= raise(&v);\n"
                         "    y[t] = v;\n"
                         "} }\n",
                         terms),
             INOUT(LIST(double, 1, 2), LIST(double, -290, -589)));
}
