/* The translation to Metal. With no compiler of Apple's at hand, Clang checks it against the declarations in
 * tests/headers/metal, and a CPU runs single lanes of it. */
#include "tests/support/support.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void require_clang(void) {
  if (!have_program("clang-22")) cr_skip_test("clang-22 is not installed");
}

/* Returns Clang's complaints. It shows a pointer that has no address space as __generic. */
static const char *faults_in(const char *metal) {
  require_clang();
  write_test_file("k.metal", metal);
  return shell(
      0, "check() { clang-22 -x clcpp -cl-std=clc++2021 -cl-no-stdinc -target spir64 -fsyntax-only"
         " -Xclang -cl-ext=-cl_khr_fp64,-__opencl_c_fp64 -Xclang -ast-print -Xclang -ast-dump-filter=okl"
         " -Wno-unknown-attributes -Wno-duplicate-decl-specifier -Wc++98-compat-pedantic"
         " -isystem '" SOURCE_DIR "/tests/headers/metal' k.metal $1 > out 2>&1; };"
         "check; if grep -qE 'no (matching (constructor|conversion)|viable overloaded)' out; then"
         "  check -DCOPIES_CONSTANTS; fi;"
         "grep -E ': error: |__generic|double precision|long long' out || true");
}

static void expect_valid_metal(const char *metal) {
  const char *faults = faults_in(metal);
  cr_expect_str_empty(faults, "%s\n%s", faults, metal);
}

/* `above` is line 1, and `body` line 4. */
static const char *kernel_with(const char *above, const char *body) {
  return format_text("%s\n@kernel void run(const int n, const float *x, float *y, int *k) {\n"
                     "  for (int b = 0; b < n; ++b; @outer) { @shared float s[8]; @shared int c[8];\n"
                     "    for (int t = 0; t < 8; ++t; @inner) { %s }\n"
                     "  }\n}\n",
                     above, body);
}

static const char *metal_of(const char *source) { return translate("Metal", source, NULL)->source; }

static void expect_valid(const char *above, const char *body) {
  expect_valid_metal(metal_of(kernel_with(above, body)));
}

static void expect_refusal(const char *source, int line, const char *words) {
  okl_listing *listing;
  expect_error(okl_listing_new("Metal", (okl_input){.text = source}, NULL, NULL, &listing), OKL_ERROR_SOURCE,
               words);
  const char *first = format_text("%.*s", (int)strcspn(okl_error_message(), "\n"), okl_error_message());
  expect_contains(first, format_text(":%d:", line));
}

/* ---- What is translated ---- */

Test(metal, the_check_catches_what_metal_would_refuse) {
  const char *mistakes[] = {"threadgroup float *p = x;",
                            "constant float *p = x;",
                            "float own; device float *p = (device float *)&own;",
                            "float own; float *p = &own;",
                            "*x = 0.5 * *x;",
                            "*x = sqrt(2);",
                            "*x = 1LL;",
                            "goto end; end:;",
                            "int vertex;",
                            "threadgroup atomic_float a[1]; atomic_fetch_add_explicit(a, 1.f, {});"};
  const char *frame = "#include <metal_stdlib>\nusing namespace metal;\n"
                      "kernel void okl_k(device float *x [[buffer(30)]]) { %s }";
  expect_valid_metal(format_text(frame, "float own; thread float *p = &own;"));
  for (size_t i = 0; i < COUNT_OF(mistakes); ++i)
    cr_expect_str_not_empty(faults_in(format_text(frame, mistakes[i])), "%s", mistakes[i]);
}

Test(metal, the_examples_and_benchmarks_are_valid_in_float) {
  glob_t files;
  cr_assert_eq(glob(SOURCE_DIR "/{examples,bench/kernels}/*.okl", GLOB_BRACE, NULL, &files), 0);
  okl_json *properties;
  assert_ok(okl_json_parse("defines: {double: 'float', double2: 'float2', double4: 'float4'}", &properties));
  for (size_t i = 0; i < files.gl_pathc; ++i) {
    okl_listing *listing;
    okl_input input = {.path = files.gl_pathv[i]};
    if (okl_listing_new("Metal", input, NULL, properties, &listing) == OKL_OK)
      expect_valid_metal(listing->source);
    else cr_expect(okl_listing_new("CUDA", input, NULL, properties, &listing) != OKL_OK, "%s", input.path);
    okl_listing_free(listing);
  }
  okl_json_free(properties);
  globfree(&files);
}

Test(metal, an_entry_takes_its_values_in_one_buffer) {
  const char *metal =
      metal_of("struct pair { bool on; float at[2]; };\n"
               "@kernel void run(int n, const float *x, struct pair p, float **rows) {\n"
               "  const float weights[] = {1.f / n, 2};\n"
               "  for (int b = 0; b < n; ++b; @outer) { @shared float s[n];\n"
               "    for (int t = 0; t < 64; ++t; @inner) s[t] = x[t] * p.at[p.on];\n"
               "    for (int t = 0; t < 64; ++t; @inner) rows[b][t] = s[63 - t] * weights[t & 1];\n"
               "}}");
  const char *parts[] = {
      "[[max_total_threads_per_threadgroup(64)]] [[host_name(\"okl_run_0\")]]\nkernel void",
      "constant okl_run_0_values &okl_values [[buffer(0)]]",
      "device const float *x [[buffer(1)]]",
      "device char *okl_rows_bytes [[buffer(2)]]",
      "threadgroup uint4 *okl_shared [[threadgroup(0)]]",
      "okl_block [[threadgroup_position_in_grid]]",
      "okl_lane [[thread_position_in_threadgroup]]",
      "struct pair p = okl_values.p;",
      "threadgroup_barrier(mem_flags::mem_threadgroup",
      "#pragma METAL fp math_mode(safe)\n#pragma METAL fp contract(off)"};
  for (size_t i = 0; i < COUNT_OF(parts); ++i) expect_contains(metal, parts[i]);
  expect_valid_metal(metal);
}

Test(metal, a_buffer_may_hold_rows) {
  expect_valid_metal(
      metal_of("@kernel void run(const float table[8][8], float (*y)[2]) {\n"
               "  for (int i = 0; i < 8; ++i; @tile(8, @outer, @inner)) y[i][1] = table[i][i]; }"));
}

Test(metal, every_pointer_has_its_address_space) {
  expect_valid("const float table[2][2] = {{1, 2}}; const char *const names[] = {\"a\", \"b\"};"
               "struct view { const float *data; };"
               "float first(const float *p) { return *p; } void add(float &to, float v) { to += v; }"
               "const float *next(const float *p) { return p + 1; }",
               "float own[2] = {0}, *p = own, **q = &p, *none = 0; const float (*row)[2] = table;"
               "struct view v = {s}; add(own[0], 1); add(s[t], 2); add(y[t], 3);"
               "y[t] = first(x) + first(s) + first(*q) + first(row[1]) + *next(v.data) + !none"
               "  + names[t & 1][0] + first((float[]){1, 2}) + *(volatile int *)y;"
               "memcpy(own, x, 8);");
  expect_valid("struct pair { float a, b; }; const struct pair pairs[] = {{1, 2}, {3, 4}};",
               "struct pair own = pairs[t & 1], *all = (struct pair *)y; volatile struct pair *v = all;"
               "all[t] = t ? own : t > 4 ? all[0] : *(struct pair *)s; own = v[1]; v[2] = own;");
}

Test(metal, atomics_reductions_and_collectives_are_valid) {
  expect_valid(
      "void bump(int *p) { @atomic ++*p; }",
      "int own = 0; bump(&own); bump(k); bump(c); @atomic *y += x[t]; @atomic *s -= 0.5;"
      "@atomic y[1] = max(y[1], x[t]); @atomic *k = min(*k, t); @atomic *k %= 3; @atomic *c ^= t;"
      "@atomic ((char *)k)[t] += 1; @atomic { y[2] += 1; y[3] -= 1; }"
      "k[t] = atomicCAS(k, 1, 2) + atomicExch(c, 3) + atomicOr((unsigned *)k, 1) + atomicAnd(k, 1);");
  expect_valid("", "@reduce y[0] += x[t]; k[t] = @inclusive_scan(+, t) + @shuffle(t, 1) + @broadcast(t, 2);");
}

Test(metal, math_is_valid_and_asks_for_precision) {
  const char *source = kernel_with(
      "#include <complex.h>",
      "float a = x[t], u, v; int e; sincos(a, &u, y); float complex z = a + 0.5 * I; float3 f = {a, 1, 2};"
      "_Float16 h = 0.1 * a; __bf16 g = t; h += t;"
      "y[t] = sqrt(2) + pow(a, 2) + sin(M_PI * t) + fmod(a, 2) + frexp(a, &e) + modf(a, &v) + ldexp(a, t)"
      "  + log1p(a) + expm1(a) + cbrt(a) + hypot(a, 1) + logb(a) + ilogb(a) + nextafter(a, 1) + rsqrt(a)"
      "  + sinpi(0.5 * a) + clamp(a, 0.0, 1.0) + min(a, 0.5) + abs(t) + isnan(a) + signbit(a) + exp10(a)"
      "  + (a < HUGE_VAL ? NAN : -INFINITY) + cabs(cpow(z, z) / csqrt(z) + catanh(z)) + length(2.0 * f) + h "
      "* g"
      "  + __builtin_popcount(t) + __builtin_ctzll(1LL << t) + __builtin_expect(t, 0) + (float)1e-300"
      "  + __builtin_nontemporal_load(x + t);"
      "__builtin_nontemporal_store(a, y + 1);");
  const char *metal = metal_of(source), *fast = translate("Metal", source, "okl: {fast_math: true}")->source;
  expect_valid_metal(metal);
  expect_contains(metal, "precise::sin(3.1415927f * t)");
  expect_contains(fast, " sin(3.1415927f * t)");
  cr_expect_null(strstr(fast, "math_mode"));
}

Test(metal, its_own_words_are_renamed) {
  expect_valid(
      "struct sampler { int vertex, half; }; typedef int array, uint3; const int constant = 1;"
      "int fragment(int thread) { return thread; } float step(float a, float b) { return a; }",
      "array device = 1, kernel = 2, threadgroup = 3, MAXFLOAT = 4, M_PI_F = 5, precise = 6, as_type = 7,"
      "  uint = 8, atomic_uint = 9, memory_order_relaxed = 10, clz = 11, local = 12; uint3 bfloat = 13;"
      "struct sampler metal = {device, kernel}; @atomic *y *= sqrt(step(1, 2));"
      "k[t] = fragment(metal.half) + threadgroup + MAXFLOAT + M_PI_F + precise + as_type + uint + constant"
      "  + atomic_uint + memory_order_relaxed + __builtin_clz(clz) + local + bfloat;");
}

Test(metal, leaving_a_parallel_loop_needs_no_goto) {
  const char *metal =
      metal_of(kernel_with("", "if (t > n) return; for (int i = 0; i < n; ++i) if (k[i]) return; y[t] = 1;"));
  expect_valid_metal(metal);
  expect_contains(metal, "while (0);");
}

/* ---- Values ---- */

enum { RESULTS = 512 };

/* Runs `body`, which has `float *y`, as Metal on this CPU and as Serial. */
static void run_both_ways(const char *above, const char *body, float metal[RESULTS], float serial[RESULTS]) {
  require_clang();
  const char *source =
      format_text("%s\n@kernel void run(float *y) {\n"
                  "  for (int b = 0; b < 1; ++b; @outer) for (int t = 0; t < 1; ++t; @inner) {%s}}",
                  above, body);
  const char *translated = metal_of(source);
  expect_valid_metal(translated);
  write_test_file("main.cpp",
                  format_text("#include <stdio.h>\n%s\n"
                              "int main() { static float y[%d]; okl::okl_run_0({}, y, {}, {}, {});"
                              "  for (float v : y) printf(\"%%a \", v); }",
                              translated, RESULTS));
  char *next =
      (char *)shell(0, "clang-22 -std=c++17 -w -I'" SOURCE_DIR "/tests/headers/metal_on_cpu' main.cpp -lm"
                       " && ./a.out");
  for (int i = 0; i < RESULTS; ++i) metal[i] = strtof(next, &next);

  okl_kernel *kernel = build_kernel(serial_device(), source, "okl: {vectorize: false, warnings: false}");
  okl_memory *y = guarded_memory(serial_device(), OKL_FLOAT, RESULTS, NULL);
  assert_ok(okl_launch(kernel, y));
  assert_ok(okl_memory_read(y, 0, RESULTS, serial));
  okl_memory_free(y);
  okl_kernel_free(kernel);
}

Test(metal, what_it_lacks_of_math_is_supplied) {
  float metal[RESULTS], serial[RESULTS];
  run_both_ways(
      "const float xs[] = {0, -0.f, 1e-30f, -3e-8f, 1e-4f, .3f, -.7f, 1, -1, 2.5f, -27, 88, 100, -200,"
      "  3e38f, 1e-40f, INFINITY, -INFINITY, NAN};",
      "float *to = y; int e; for (int i = 0; i < sizeof xs / sizeof *xs; ++i) { const float x = xs[i];"
      "  *to++ = log1p(x); *to++ = expm1(x); *to++ = cbrt(x); *to++ = logb(x); *to++ = fmod(x, 2.f);"
      "  *to++ = hypot(x, x); *to++ = hypot(x, 0.f); *to++ = hypot(0.f, x); *to++ = hypot(NAN, x);"
      "  *to++ = hypot(x, 3.f); *to++ = frexp(x, &e); *to++ = isfinite(x) ? e : 0;"
      "  to[1] = modf(x, to); sincos(x, to + 2, to + 3); to += 4;"
      "  int r[2] = {i - 9, -i}, j = 0; struct { int bits : 5; } f = {-i / 2};"
      "  r[j++] %= 4; f.bits %= 3; *to++ = r[0]; *to++ = r[j] % -5L; *to++ = f.bits; }",
      metal, serial);
  for (int i = 0; i < RESULTS; ++i)
    cr_expect(isnan(serial[i]) ? isnan(metal[i])
                               : !signbit(metal[i]) == !signbit(serial[i]) &&
                                     (metal[i] == serial[i] || fabsf(metal[i] / serial[i] - 1) < 4e-7F),
              "result %d is %a, not %a", i, metal[i], serial[i]);
}

Test(metal, a_helper_may_run_off_its_end) {
  float metal[RESULTS], serial[RESULTS];
  run_both_ways("union number { int whole; float real; };"
                "int first(float *p) { if (*p) return 1; *p = 1; }"
                "float *second(float *p) { if (*p) return p; *p = 2; }"
                "union number third(float *p) { if (*p) return (union number){1}; *p = 3; }",
                "first(y); second(y + 1); third(y + 2);", metal, serial);
  cr_expect_arr_eq(metal, LIST(float, 1, 2, 3), 3 * sizeof(float));
}

/* Writes code whose path through loops, switches and jumps shows in `h`. */
typedef struct jumper {
  FILE *out;
  unsigned seed;
  int names;
  int labels[32], label_count; /* Those of the open blocks. */
} jumper;

static int roll(jumper *j, int sides) { return rand_r(&j->seed) % sides; }

static void write_block(jumper *j, int depth, bool in_loop, bool in_switch);

static void write_statement(jumper *j, int depth, bool in_loop, bool in_switch) {
  int name = j->names++, kind = roll(j, depth ? 8 : 4);
  fprintf(j->out, "h = h * 31 + %d;\n", name);
  if (kind == 0 && (in_loop || in_switch)) fprintf(j->out, "if (h & 64) break;");
  if (kind == 1 && in_loop) fprintf(j->out, "if (h & 32) continue;");
  if ((kind == 2 || kind == 3) && j->label_count)
    fprintf(j->out, "if (h %% 3 == 0 && fuel-- > 0) goto l%d;", j->labels[roll(j, j->label_count)]);
  if (kind < 4) return;
  if (kind == 4) fprintf(j->out, "if (h & 16)");
  else if (kind == 5) fprintf(j->out, "switch (h %% 3) { case 0:");
  else fprintf(j->out, "for (int i%d = 0; i%d < 3; ++i%d)", name, name, name);
  write_block(j, depth - 1, in_loop || kind > 5, in_switch || kind == 5);
  if (kind == 5)
    fprintf(j->out,
            "if (h & 8) goto s%d; case 1: h += 5; s%d: h += 7; default: if (h & 4 && fuel-- > 0) goto s%d; }",
            name, name, name);
}

static void write_block(jumper *j, int depth, bool in_loop, bool in_switch) {
  int own = j->names++, labels = roll(j, 3);
  fprintf(j->out, "{ const unsigned v%d = h;", own);
  for (int i = 0; i < labels; ++i) j->labels[j->label_count++] = j->names++;
  for (int left = labels; left >= 0; --left) {
    for (int count = 1 + roll(j, 2); count > 0; --count) write_statement(j, depth, in_loop, in_switch);
    if (left) fprintf(j->out, "l%d: h += v%d;", j->labels[j->label_count - left], own);
  }
  j->label_count -= labels;
  fprintf(j->out, "}");
}

/* TEST_JUMPS sets the seed. */
Test(metal, jumps_keep_their_meaning) {
  enum { FUNCTIONS = 16 };
  char *helpers;
  const char *seed = getenv("TEST_JUMPS"), *body = "";
  jumper j = {.out = open_memstream(&helpers, &(size_t){0}),
              .seed = seed ? (unsigned)strtoul(seed, NULL, 10) : 1};
  for (int i = 0; i < FUNCTIONS; ++i) {
    fprintf(j.out, "unsigned f%d(unsigned h) { int fuel = 20;", i);
    write_block(&j, 3, false, false);
    fprintf(j.out, "return h; }\n");
    body = format_text("%s for (int i = %d; i < %d; i += %d) y[i] = f%d(i) %% 65521;", body, i, RESULTS,
                       FUNCTIONS, i);
  }
  fclose(j.out);
  float metal[RESULTS], serial[RESULTS];
  run_both_ways(helpers, body, metal, serial);
  for (int i = 0; i < RESULTS; ++i)
    cr_assert_eq(metal[i], serial[i], "f%d(%d) in:\n%s", i % FUNCTIONS, i, helpers);
  free(helpers);
}

/* ---- What is refused ---- */

Test(metal, double_is_refused_once_at_its_line) {
  const char *words = "Metal has no 'double'; use 'float'";
  expect_refusal("@kernel void run(float *y,\n const double *x,\n double *z) {\n"
                 "  for (int i = 0; i < 8; ++i; @tile(8, @outer, @inner)) z[i] = y[i] = x[i]; }",
                 2, words);
  cr_expect_null(strstr(strstr(okl_error_message(), "error:") + 1, "error:"));
  expect_refusal(kernel_with("", "double sum = 0; y[t] = sum;"), 4, words);
  expect_refusal(kernel_with("", "y[t] = (double)t / n;"), 4, words);
  expect_refusal(kernel_with("", "double2 v = {1, 2}; y[t] = v.x;"), 4, words);
  expect_refusal(kernel_with("float half(double a) { return a / 2; }", "y[t] = half(t);"), 1, words);
  expect_refusal(kernel_with("const double table[] = {1, 2};", "y[t] = table[t & 1];"), 1, words);
  expect_refusal(kernel_with("struct s { int a; double b; };", "k[t] = ((struct s *)y)->a;"), 1, words);
  expect_refusal(kernel_with("", "k[t] = x[t] > 1e-300;"), 4, "1e-300 is out of the range of 'float'");
}

Test(metal, host_code_may_use_double) {
  expect_valid_metal(metal_of("double unused(double a) { return a; }\n"
                              "@kernel void run(const double length, float *y) {\n"
                              "  const float step = length / 8;\n"
                              "  for (int i = 0; i < 8; ++i; @tile(8, @outer, @inner)) y[i] = i * step; }"));
}

Test(metal, what_else_it_lacks_is_refused_at_its_line) {
  expect_refusal(kernel_with("", "printf(\"%f\", x[t]);"), 4, "Metal has no 'printf'");
  expect_refusal(kernel_with("", "y[t] = erff(x[t]);"), 4, "Metal has no 'erf'");
  expect_refusal(kernel_with("", "y[t] = __ldg(x);"), 4, "Metal has no '__ldg'");
  expect_refusal(kernel_with("", "@atomic *(long *)k += 1;"), 4, "no atomics on 64 bits");
  expect_refusal(kernel_with("", "@atomic { y[0] += 1; y[1] += y[0]; }"), 4, "no critical sections");
  expect_refusal(kernel_with("", "{ in: y[t] = 1; } if (--k[t]) goto in;"), 4, "cannot enter a block");
  expect_refusal(kernel_with("", "if (t) goto in; if (n) { in: y[t] = 1; }"), 4, "cannot enter a block");
  expect_refusal(kernel_with("int f(int a) { return a ? f(a - 1) : 0; }", "k[t] = f(t);"), 1, "recursive");
  expect_refusal(kernel_with("", "*(t ? s : y) = 1;"), 4, "in Metal, one pointer cannot point both");
}

static const char *kernel_of_pointers(int count) {
  const char *parameters = "", *sum = "";
  for (int i = 1; i < count; ++i) {
    parameters = format_text("%s, int n%d, const int *x%d", parameters, i, i);
    sum = format_text("%s + x%d[n%d]", sum, i, i);
  }
  return format_text("@kernel void run(int *y%s) {\n"
                     "  for (int i = 0; i < 8; ++i; @tile(8, @outer, @inner)) y[i] = 0%s; }",
                     parameters, sum);
}

Test(metal, limits_are_stated) {
  expect_valid_metal(metal_of(kernel_of_pointers(30)));
  expect_refusal(kernel_of_pointers(31), 2, "this loop uses 31 pointers, and Metal has buffers for only 30");
  const char *body = "";
  for (int i = 0; i < 65; ++i) body = format_text("%s if (k[%d]) goto l%d; y[t] += 1; l%d:;", body, i, i, i);
  expect_refusal(kernel_with("", body), 4, "no more than 64 labels");
}

Test(metal, the_commands_take_it) {
  write_test_file("k.okl", kernel_with("", "REAL a = x[t]; y[t] = a;"));
  expect_contains(
      shell(0, format_text("'%s' -m metal -D REAL=float k.okl", built_file("bin/occa-translate"))),
      "kernel void");
  const char *report =
      shell(1, format_text("'%s' check -m CUDA,metal -D REAL=double k.okl", built_file("bin/okl")));
  expect_contains(report, "k.okl:4:");
  expect_contains(report, "use 'float' [Metal]");
}

Test(metal, has_no_back_end) {
  okl_device *device;
  expect_error(okl_device_open("metal", &device), OKL_ERROR_DEVICE, "the mode Metal has no back end");
  cr_expect_eq(okl_device_count("Metal"), 0);
  expect_contains(metal_of(kernel_with("", "k[t] = OKL_MODE[0] + OCCA_USING_GPU;")), "\"METAL\"");
}
