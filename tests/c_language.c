/* The base language: each feature of C, and of the C++ that OKL allows, computes what it should. */
#include "tests/support/support.h"

#include <math.h>

/* ---- Expressions ---- */

Test(c_language, operators_bind_as_in_c) {
  expect_values("",
                "y[0] = 1 + n * 4 - 10 / n % 2;\n"
                "y[1] = 1 << n + 1 | n & 6 ^ 1;\n"
                "y[2] = n < 4 == n > 2 && !(n - 3) || n / (n - 2);\n"
                "y[3] = n == 1 ? 10 : n == 3 ? 30 : 50;\n"
                "int a, b; a = b = n; a <<= 2; a -= b--; y[4] = (++b, a * b);\n"
                "y[5] = - -n + ~n + +n;",
                12, 19, 1, 30, 27, 2);
}

Test(c_language, operands_take_the_usual_conversions) {
  expect_values("",
                "unsigned char c = 200; c += 100; y[0] = c;\n"
                "y[1] = c * c - 2000;\n"
                "y[2] = -n < 1u;\n"
                "y[3] = -n < 1L;\n"
                "int i = n; i *= 2.9; y[4] = i;\n"
                "y[5] = n / 2 + n / 2.0;\n"
                "bool b = 0.25 * n; y[6] = b + b;\n"
                "y[7] = 16777216.0f + (n - 2);\n"
                "y[8] = 1L << 13 * n;",
                44, -64, 0, 1, 8, 2.5, 2, 16777216, 549755813888);
}

Test(c_language, pointers_step_compare_and_subtract) {
  expect_values("",
                "double a[5] = {1, 2, 3, 4, 5}, *p = a + n, *none = NULL;\n"
                "const void *raw = 1 + a;\n"
                "y[0] = *p--; y[1] = p[-1] + 2[a]; y[2] = p - a;\n"
                "y[3] = (p > a) + (raw == &a[1]) + !none + (none == nullptr) + (p != 0);\n"
                "y[4] = *(n > 1 ? (const double *)raw : none);",
                4, 5, 2, 5, 2);
}

Test(c_language, sizes_and_alignments_are_those_of_the_host) {
  struct mixed {
    char c;
    double d;
    short s[3];
  };
  struct flags {
    char c;
    unsigned a : 20, b : 20, : 0, last : 1;
  };
  expect_values("struct mixed { char c; double d; short s[3]; };\n"
                "struct flags { char c; unsigned a : 20, b : 20, : 0, last : 1; };\n"
                "static_assert(sizeof(size_t) == 8 && sizeof(uint16_t) == 2, \"widths\");",
                "int grid[2][5];\n"
                "y[0] = sizeof(mixed); y[1] = _Alignof(struct mixed); y[2] = sizeof(flags);\n"
                "y[3] = sizeof grid / sizeof *grid; y[4] = sizeof(n++) + n; y[5] = sizeof \"ab\" \"cd\";\n"
                "y[6] = sizeof(float3) + 100 * alignof(double4);",
                sizeof(struct mixed), _Alignof(struct mixed), sizeof(struct flags), 2, 7, 5, 812);
}

/* ---- Types and declarations ---- */

Test(c_language, enumerators_and_const_variables_are_constants) {
  expect_values("enum color { RED, GREEN = 5, BLUE, };\nconst int twice = 2 * BLUE;",
                "const int count = twice / 4; color c = BLUE; double a[count + 1] = {1};\n"
                "y[0] = c + RED; y[1] = sizeof a;\n"
                "switch (n) { case count: y[2] = 1; break; case max(GREEN, 2): y[2] = 2; }",
                6, 32, 1);
}

Test(c_language, unions_bit_fields_and_anonymous_members) {
  leave_out("OpenCL");
  expect_values(
      "union word { float real; unsigned bits; };\n"
      "struct packet { int low : 3; unsigned : 2, high : 4; union { int id; struct { short a, b; }; }; };",
      "word w = {.real = 1}; y[0] = w.bits >> 23;\n"
      "packet p = {n + 2, 15, .b = 1}; p.high += n;\n"
      "y[1] = p.low; y[2] = p.high - 5; y[3] = p.id;",
      127, -3, -3, 65536);
}

Test(c_language, records_are_copied_and_linked) {
  expect_values("typedef struct link { struct link *next; double v[2]; } link;\n"
                "link swapped(link l) { return (link){l.next, {l.v[1], l.v[0]}}; }",
                "link last = {0, {1, 2}}, first = {&last, {n, 4}}, copy;\n"
                "copy = swapped(first);\n"
                "y[0] = copy.v[0]; y[1] = first.v[0]; y[2] = copy.next->v[1]; y[3] = swapped(last).v[0];",
                4, 3, 2, 2);
}

Test(c_language, declarators_nest) {
  leave_out("OpenCL dpcpp");
  expect_values("typedef double row[2];\n"
                "double halve(double x) { return x / 2; }\n"
                "double negate(double x) { return -x; }\n"
                "double (*const table[])(double) = {halve, &negate};\n"
                "double (*pick(int i))(double) { return table[i]; }\n"
                "double apply(double f(double), const row r) { return (*f)(r[1]); }",
                "row m[2] = {{1, 2}, {3, 4}}, *second = m + 1; double (*whole)[2][2] = &m;\n"
                "y[0] = pick(n - 3)(5); y[1] = apply(table[1], *second); y[2] = (*whole)[1][0];",
                2.5, -4, 3);
}

Test(c_language, inner_scopes_hide_names_of_any_kind) {
  expect_values("typedef int thing; struct box { int a; };",
                "thing t = n;\n"
                "{ double thing = 0.5; struct box { double a; } b = {thing * t}; y[0] = b.a; }\n"
                "struct box b = {7}; int box = 2; y[1] = b.a / box + (thing)2.5;\n"
                "for (int n = 0; n < 2; ++n) { int n = 10; y[2] += n; }",
                1.5, 5, 20);
}

Test(c_language, functions_may_be_used_before_their_bodies) {
  leave_out("OpenCL dpcpp");
  expect_values("int is_odd(int);\n"
                "int is_even(int k) { return k ? is_odd(k - 1) : 1; }\n"
                "int is_odd(int k) { return k ? is_even(k - 1) : 0; }\n"
                "void store(double *p, int) { *p = 7; }\n"
                "void forward(double *p) { return store(p, 0); }",
                "y[0] = is_odd(n); y[1] = is_even(n); forward(y + 2);", 1, 0, 7);
}

Test(c_language, static_data_is_readable_through_any_pointer) {
  expect_values("double weights[] = {0.5, 1.0 / 4, sqrt(16.0)};\n"
                "const double *const second = &weights[1];\n"
                "static int zero;\n"
                "double first(double *p) { return *p; }\n"
                "int prime(int i) { static const int primes[] = {2, 3, 5, 7}; return primes[i]; }",
                "y[0] = first(weights + 2); y[1] = *second + zero; y[2] = prime(n);", 4, 0.25, 7);
}

Test(c_language, static_data_may_be_made_from_other_static_data) {
  expect_values("const struct { int at; double w[2][3]; } rule = {1, {{1}, {[2] = 8}}};\n"
                "const double made[] = {rule.w[rule.at][2] / 2, rule.w[0][0] + rule.w[0][1] + rule.w[1][0]};",
                "y[0] = made[0]; y[1] = made[n - 2];", 4, 1);
  expect_refused("const int a[2] = {1, 2};\nconst int b = a[2];", "2", "compile-time constants");
  expect_refused("const int a[1] = {a[0]};\nconst int b = a[0];", "1", "compile-time constants");
}

/* ---- Initialisers ---- */

Test(c_language, initialisers_follow_designators_and_may_omit_braces) {
  expect_values(
      "struct point { int x, y; };\nstruct path { point ends[2]; int tag; };",
      "int a[] = {[4] = n, 9, [1] = 2, 3, [1] = 7};\n"
      "y[0] = sizeof a / sizeof *a; y[1] = a[0] + 10 * a[1] + 100 * a[2] + 1000 * a[4] + 10000 * a[5];\n"
      "point p = {5, 6};\n"
      "path paths[] = {1, 2, p, 3, [1].ends[1].y = 8, 9, {.tag = 4}};\n"
      "y[2] = paths[0].ends[0].y + 10 * paths[0].ends[1].x + 100 * paths[0].tag;\n"
      "y[3] = paths[1].ends[1].y + 10 * paths[1].tag + 100 * paths[2].tag + paths[1].ends[0].x;\n"
      "char words[][4] = {\"ab\", {\"xyz\"}}; y[4] = words[1][2] - words[0][2];\n"
      "double none[3] = {}, one = {1}; y[5] = none[2] + one + (int[]){1, n}[1];",
      6, 93370, 352, 498, 'z', 4);
}

Test(c_language, a_sparse_initialiser_costs_what_its_text_does) {
  const okl_listing *listing = translate(
      "Serial", one_lane("const char huge[1000000000] = {[999999999] = 1};", "y[0] = huge[n];"), NULL);
  expect_contains(listing->source, "{[999999999] = 1}");
}

/* ---- Statements ---- */

Test(c_language, control_flow) {
  expect_values("int search(int k) {\n"
                "  int i = 0;\n"
                "again:\n"
                "  int square = i * i;\n"
                "  if (square >= k) goto done;\n"
                "  ++i;\n"
                "  goto again;\n"
                "done:\n"
                "  return i;\n"
                "}",
                "for (int k = 0; k < 4; ++k)\n"
                "  switch (k) { case 0: continue; default: y[0] += 100; case 1: int d = 1; y[0] += d; break; "
                "case 3: }\n"
                "int i = 0; do i += 2; while (i < n); y[1] = i;\n"
                "while (true) { if (++i % 7 == 0) break; } y[2] = i;\n"
                "if (n == 1) y[3] = 1; else if (n == 3) if (i == 0) y[3] = 2; else y[3] = 3;\n"
                "y[4] = search(10 * n);",
                102, 4, 7, 3, 6);
}

/* ---- Arrays of run-time size ---- */

Test(c_language, run_time_sizes_are_fixed_at_the_declaration) {
  leave_out(GPU_MODES);
  expect_values("",
                "int m = n; double a[m], b[2][m][2]; m = 100;\n"
                "for (int i = 0; i < n; ++i) a[i] = b[1][i][1] = i + 1;\n"
                "y[0] = sizeof a + sizeof b; y[1] = a[2] + b[1][1][1]; y[2] = &b[1][0][0] - &b[0][0][0];",
                120, 5, 6);
}

Test(c_language, pointers_to_rows_of_run_time_length) {
  expect_values("double trace(int m, const double a[m][m]) {\n"
                "  double sum = 0;\n"
                "  for (int i = 0; i < m; ++i) sum += a[i][i];\n"
                "  return sum;\n"
                "}",
                "double fixed[3][3] = {1, 2, 3, 4, 5, 6, 7, 8, 9}, (*rows)[n] = fixed, (*top)[n] = rows;\n"
                "y[0] = trace(n, fixed);\n"
                "y[1] = (*rows++)[1]; rows += 1; y[2] = **rows; y[3] = rows - top;\n"
                "y[4] = ((double (*)[n - 1])fixed)[2][1];",
                15, 2, 7, 2, 6);
}

Test(c_language, a_tile_size_may_come_from_rows_of_run_time_length) {
  leave_out(GPU_MODES);
  expect_values("",
                "int fixed[2][3] = {1, 1, 1, 2, 1, 1}, (*rows)[n] = fixed;\n"
                "for (int i = 0; i < n; ++i; @tile(rows[1][0], check = false)) y[0] += 1;",
                4);
}

/* ---- Beyond C ---- */

Test(c_language, references_name_their_targets) {
  expect_values("struct pair { double a, b; };\n"
                "void bump(double &v) { v += 1; }\n"
                "double sum(const pair &p, const double &scale) { return scale * (p.a + p.b); }\n"
                "pair make(double a) { return {a, 1}; }\n"
                "double last(const double (&a)[2]) { return a[1]; }",
                "double v[2] = {1, 2}, &alias = v[1]; bump(alias); bump(y[0]);\n"
                "y[1] = last(v); y[2] = sum(make(4), n);",
                1, 3, 15);
}

Test(c_language, a_kernel_takes_a_const_reference_as_a_value) {
  expect_run("extern \"C\" @kernel void run(const int &n, const int x[2], int *y) {\n"
             "  for (int i = 0; i < n; ++i; @tile(4, @outer, @inner)) y[i] = n * x[i];\n"
             "}\n",
             VALUE(2), IN(int, 3, 4), OUT(int, 6, 8));
}

Test(c_language, spellings_of_cpp) {
  expect_values("extern \"C\" {\n"
                "using namespace std;\n"
                "using real = double;\n"
                "constexpr int width = 2;\n"
                "__device__ __forceinline__ real at(const real *__restrict__ p) __attribute__((unused));\n"
                "inline real at(const real *p) { return *p; }\n"
                "}",
                "auto third = real(1) / n; const auto *p = &third; auto &out = y[0]; out = at(p) * 3;\n"
                "y[1] = (double(n) / width) + static_cast<int>(2.7);\n"
                "std::size_t big{7}; y[2] = std::max(big, std::size_t(n)) + std::sqrt(4.0);\n"
                "int class = 1, new = 2; y[3] = class + new;",
                1, 3.5, 9, 3);
}

Test(c_language, vectors_are_records) {
  expect_values("float2 flip(float2 v) { return make_float2(v.y, v.x); }",
                "double4 a = {1, 2, n}, b = a; b.w = 4; int3 c = int3(5, 6, 7.5);\n"
                "y[0] = a.z + a.w + b.w; y[1] = flip((float2){8, 9}).x; y[2] = c.z;",
                7, 9, 7);
}

Test(c_language, the_users_declarations_hide_predefined_ones) {
  expect_values(
      "typedef struct { double re, im; } double2;\n"
      "typedef int bool; enum { false, true }; typedef float uint;\n"
      "double min(double a, double b) { return a + b; }\n"
      "double fmax(double, double);\n"
      "double exp(double);\n"
      "double early(double x) { return exp(x); }\n"
      "double exp(double x) { return -x; }",
      "double2 z = {.im = 2}; bool b = 5; uint u = 0.5; double gamma = 1, y1 = 2, max = max(n, 1);\n"
      "y[0] = z.im + b + u + true; y[1] = min(gamma, y1) + max; y[2] = fmax(n, 1); y[3] = early(n);",
      8.5, 6, 3, -3);
}

Test(c_language, a_prototype_stands_for_its_built_in_wherever_it_is_called) {
  leave_out(GPU_MODES);
  expect_values("int abs(int); double sqrt(double); double cospi(double);",
                "(abs(n - 3) ? y[0] : y[1]) = cospi(n); @reduce y[2] += sqrt(abs(-n) + 1);", 0, -1, 2);
}

Test(c_language, dim_extents_bind_where_they_are_used) {
  expect_values("typedef double *matrix @dim(rows, 2);",
                "matrix m = y; double *t @dim(2, n) @dimOrder(1, 0) = y;\n"
                "{ int rows = 2; m(0, 1) = 1; }\n"
                "{ int rows = n + 1; m(1, 1) = 2; }\n"
                "t(1, 0) = 3;",
                0, 0, 1, 3, 0, 2);
}

/* ---- Built-in functions ---- */

Test(c_language, math_works_in_the_type_of_its_arguments) {
  expect_values("",
                "float f = n; long wide = -(1L << 60) - n;\n"
                "y[0] = sqrt(f); y[1] = sqrt(n); y[2] = sqrtf(3.0); y[3] = rsqrt(n + 1);\n"
                "y[4] = abs(wide) % 10; y[5] = min(n, 5) / 2; y[6] = max(n, 2.5) / 2; y[7] = abs(-f / 2);\n"
                "y[8] = sizeof pow(f, f) + 10 * sizeof pow(f, 2) + 100 * sizeof lround(f);",
                sqrtf(3), sqrt(3), sqrtf(3), 0.5, 9, 1, 1.5, 1.5, 884);
}

Test(c_language, math_with_special_values_and_further_results) {
  expect_values(
      "",
      "double whole, s, c; int exponent;\n"
      "y[0] = isnan(NAN * n) + isinf(-INFINITY * n) + isfinite(HUGE_VAL) + signbit(-0.0 * n);\n"
      "y[1] = modf(n / 2.0, &whole); y[1] += 10 * whole; y[2] = frexp(n, &exponent); y[2] += exponent;\n"
      "sincos(n - 3, &s, &c); y[3] = s + c; y[4] = ldexp(n, 4) + fmin(NAN, n);",
      3, 10.5, 2.75, 1, 51);
}

Test(c_language, normal_numbers_and_unordered_pairs) {
  expect_values(
      "",
      "double one = n - 2, tests[] = {DBL_MIN, -DBL_MAX, DBL_MIN / 2, 0, INFINITY, NAN};\n"
      "for (int i = 0; i < 6; ++i) y[0] = 2 * y[0] + isnormal(one * tests[i]);\n"
      "y[1] = isnormal(FLT_MIN * (float)one) - isnormal(FLT_MIN / n);\n"
      "y[2] = isunordered(one, tests[5]) + 2 * isunordered(one, 1) + 4 * isless(one, n);\n"
      "y[3] = islessgreater(one, 0) + 2 * islessgreater(tests[4], tests[4]) + 4 * islessgreater(one, NAN);",
      48, 1, 5, 1);
}

Test(c_language, folded_math_equals_computed_math) {
  expect_values("#define ALL(x) {fma(x, x, -9), fmod(x, 2), floor(-x / 2), nextafter(x, 0 * x), rint(x / 2), "
                "min(x, NAN)}\n"
                "const float folded[] = ALL(3.0f);",
                "float x = n, computed[] = ALL(x);\n"
                "for (int i = 0; i < 6; ++i) y[0] += folded[i] == computed[i];",
                6);
}

Test(c_language, vendor_names_reach_the_back_end) {
  const char *source =
      one_lane("long __vendor_clock(int);", "y[0] = __vendor_clock(n) + __vendor_op(y[1], __vendor_flag);");
  const char *text = translate("Serial", source, NULL)->source;
  expect_contains(text, "__vendor_clock(n)");
  expect_contains(text, "__vendor_op(");
  expect_contains(text, "__vendor_flag");
  cr_expect_null(strstr(text, "__vendor_flag("));
}
