/* The C++ that kernels bring from OCCA and CUDA, and the built-ins that are written in OKL. The tests of what
 * only the parser sees leave out the GPU modes, whose compilers are slow. */
#include "tests/support/support.h"

#include <float.h>
#include <math.h>

Test(cpp_language, conditions_declare_variables) {
  leave_out(GPU_MODES);
  expect_values("",
                "if (const int k = n - 3) y[0] = 1; else if (int j = k + 2) y[0] = j;\n"
                "if (int a = n, b = 2; a > b) y[1] = a * b;\n"
                "int left = n;\n"
                "while (int k = left--) { if (k == 2) continue; y[2] += k; }\n"
                "for (int i = 0; double d = n - i; ++i) y[3] += d;\n"
                "switch (int k = n + 1) { case 4: y[4] = k; }\n"
                "if (double(n) / 2 > 1) y[5] = 1;\n"
                "if (int2 pair = {n, 2}; pair.x > pair.y) y[6] = pair.x;",
                2, 6, 4, 6, 4, 1, 3);
}

Test(cpp_language, namespaces_and_enumerations_scope_their_names) {
  leave_out(GPU_MODES);
  expect_values(
      "const int k = 1;\n"
      "namespace a { const int k = 2; struct point { int x; }; int get() { return 10 * k + ::k; } }\n"
      "namespace a::b { int get(int by = k) { return a::get() * by; } typedef float real; }\n"
      "namespace c { const int only = 7, n = 8; }\n"
      "namespace { const int hidden = 5; }\n"
      "namespace ab = a::b;\n"
      "enum class side : unsigned char { left, right = 200 };\n"
      "enum class edge { right = 4 };",
      "a::point p = {n}; y[0] = p.x + k + a::k;\n"
      "y[1] = ab::get() + (a::b::real)0.5;\n"
      "using namespace c; y[2] = only + n + hidden;\n"
      "using a::k; y[3] = k + ::sqrt(4.0);\n"
      "side s = side::right; y[4] = int(s) + sizeof s + int(edge::right);",
      6, 42.5, 15, 4, 205);
}

Test(cpp_language, the_best_overload_is_called) {
  leave_out(GPU_MODES);
  expect_values("int f(int a) { return 1; } int f(double a) { return 2; } int f(bool a) { return 3; }\n"
                "int f(double *a) { return 4; } int f(const double *a) { return 5; }\n"
                "int f(int a, int b, int c = 4);\n"
                "int f(int a, int b, int c) noexcept { return a + b + c; }\n"
                "int g(int &a) { return 1; } int g(const int &a) { return 2; }",
                "const double table[1] = {}; short s(n);\n"
                "y[0] = f(s); y[1] = f(0.5f); y[2] = f(n > 1); y[3] = f(y); y[4] = f(table);\n"
                "y[5] = f(n, 1) + f(0, 0, 1); int m = n; y[6] = 10 * g(m) + g(m + 1);",
                1, 2, 3, 4, 5, 9, 12);
}

Test(cpp_language, templates_deduce_or_take_their_arguments) {
  expect_values(
      "const int k(2);\n"
      "template <class T> T half(T a) { return a / k; }\n"
      "long half(long a) { return -1; }\n"
      "namespace t {\n"
      "template <typename T, int N> T sum(const T (&a)[N]) {\n"
      "  T s(T(0)); for (int i = 0; i < N; ++i) s += half(2 * a[i]); return s;\n"
      "} }\n"
      "template <int N, class T = float> auto bytes() { return N * sizeof(T); }\n"
      "template <class A, class B> auto add(A a, const B *b) -> decltype(a + *b) { return a + *b; }\n"
      "template <class T> int first(const T &a) { return a.x; }\n"
      "template <int N> int factorial() {\n"
      "  if constexpr (N < 0) do { N.x; } while (1); else if constexpr (!N) return 1;\n"
      "  else if (N > 9) for (;;) {} else return N * factorial<N - 1>();\n"
      "}",
      "int k = 100; y[0] = half(n); y[1] = half<double>(n); y[2] = half(4L);\n"
      "double a[3] = {1, 2, 0.5}; y[3] = t::sum(a);\n"
      "y[4] = bytes<2>() + bytes<1 + 2, double>(); y[5] = add(k, a + 2);\n"
      "struct local { int x; } l = {n}; y[6] = first(l); y[7] = factorial<4>();",
      1, 1.5, -1, 3.5, 32, 100.5, 3, 24);
}

Test(cpp_language, references_come_from_functions_and_conditionals) {
  expect_values("double &at(double *p, int i) { return p[2 * i]; }\n"
                "const int &larger(const int &a, const int &b) { return a > b ? a : b; }",
                "at(y, 1) = 4; at(y, 1) += at(y, 1);\n"
                "int a = 1, b = 2; (n > 5 ? a : b) += 5; y[0] = larger(a, b);\n"
                "std::swap(a, b); y[1] = a - b;",
                7, 6, 8);
}

Test(cpp_language, a_throw_that_is_not_reached_does_nothing_on_a_cpu) {
  leave_out(GPU_MODES);
  const char *source = one_lane("", "if (n != 3) throw 1;\ny[0] = n;");
  expect_run(source, VALUE(3), OUT(double, 3));
  expect_warning(source, "4:13", "ends the program");
  okl_listing *listing;
  expect_error(okl_listing_new("CUDA", (okl_input){.text = source}, NULL, NULL, &listing), OKL_ERROR_SOURCE,
               ":4:13: error: a GPU has no exceptions");
}

Test(cpp_language, constexpr_calls_are_constants) {
  leave_out(GPU_MODES);
  expect_values("constexpr int power(int a, int e) { int r = 1; while (e--) r *= a; return r; }\n"
                "constexpr long factorial(int a) { return a < 2 ? 1 : a * factorial(a - 1); }\n"
                "static_assert(factorial(5) == 120);\n"
                "const double table[power(2, 3)] = {power(3, 2)};",
                "y[0] = sizeof table; y[1] = table[0]; y[2] = power(n, 2);\n"
                "y[3] = std::numeric_limits<float>::epsilon(); y[4] = std::numeric_limits<short>::min();\n"
                "y[5] = std::max<int>(n, 4.5); y[6] = std::numeric_limits<double>::lowest();",
                64, 9, 9, FLT_EPSILON, -32768, 4, -DBL_MAX);
}

Test(cpp_language, vectors_have_arithmetic_and_geometry) {
  expect_values("",
                "double3 a(n, 0, 4), b = {1, 2, 2}, c = -(a + b) * 2 + 6 / b;\n"
                "y[0] = c.x; y[1] = c.s2; y[2] = length(a) + dot(a, b);\n"
                "double3 both[2] = {a, b}; int k = 0; both[k++] -= b; both[k] /= 2;\n"
                "y[3] = both[0].y + both[1].x + k;\n"
                "y[4] = cross(a, b).y; y[5] = normalize(a).z; y[6] = clamp(a, 1, 2).x + clamp(n, 5, 9);",
                -2, -9, 16, -0.5, -2, 0.8, 7);
}

Test(cpp_language, vectors_take_integer_operators_and_math_by_member) {
  expect_values(
      "const float2 table[] = {-float2(1, 2) * 3, max(float2(1, 5), 2)};",
      "int2 k(n, 12); k = (k % 5 << 1 | int2(1, 8)) ^ ~k; k &= 127; k >>= 1;\n"
      "y[0] = k.x; y[1] = k.y;\n"
      "const double2 a(n * n, -16), b = sqrt(fabs(a)), c = fma(b, 2, pow(2, b));\n"
      "y[2] = c.x; y[3] = c.y; y[4] = min(k, 61).y + abs(-k).x; y[5] = distance(b, double2(0, 0));\n"
      "y[6] = clamp(a, b, b * 2).x + cospi(b).x + rsqrt(b).y; y[7] = table[n - 3].y + table[1].x;",
      61, 63, 14, 24, 122, 5, 5.5, -4);
  expect_refused(one_lane("", "int2 k(1, 2); k = sqrt(k);"), "4", "'sqrt' cannot work on 'int2'");
  expect_refused(one_lane("", "float2 k(1, 2); k %= 2;"), "4", "cannot apply '%' to 'float2' and 'int'");
  expect_refused(one_lane("", "float2 k(1, 2); k = min(k, float3());"), "4", "on 'float2' and 'float3'");
}

Test(cpp_language, memory_is_copied_filled_and_measured) {
  expect_values("struct grid { char c; double *v @dim(2, n); struct { short s[4]; } in; };",
                "double a[2][2]; memset(a, 0, sizeof a); a[1][0] = n; memcpy(y, a[1], 2 * sizeof(double));\n"
                "float f = n; unsigned bits; std::memcpy(&bits, &f, sizeof f); y[2] = bits;\n"
                "int i[2] = {1, 1}; memset(i, 255, n + 2); y[3] = i[0] + i[1];\n"
                "grid g; g.v = y; g.v(0, 2) = offsetof(grid, in.s[2]);",
                3, 0, 0x40400000, 254, 20);
}

Test(cpp_language, lanes_each_get_their_own_results) {
  enum { LANES = 21 };
  double x[LANES], y[LANES];
  for (int i = 0; i < LANES; ++i) {
    x[i] = (i - 10) * 0.3;
    y[i] = (i % 3 ? i % 3 * x[i] : 0) + sin(M_PI * x[i]) + 2 * cos(M_PI * x[i]) + 3 * x[i];
  }
  expect_run("template <class T> T &at(T *p, int i) { return p[i]; }\n"
             "@kernel void run(int n, const double *x, double *y) {\n"
             "  for (int i = 0; i < n; ++i; @tile(16, @outer, @inner)) {\n"
             "    double own[2]; memset(own, 0, sizeof own); memcpy(own, x + i, sizeof *x);\n"
             "    double2 v; sincospi(own[0], &v.x, &v.y);\n"
             "    if (int k = i % 3) at(y, i) = k * own[0];\n"
             "    v += double2(own[0], own[0]);\n"
             "    at(y, i) += dot(v, double2(1, 2)) + own[1];\n"
             "} }\n",
             VALUE(LANES), IN_ARRAY(x), NEAR_ARRAY(1e-14, y));
}

Test(cpp_language, functions_of_half_turns_are_exact_at_their_zeros) {
  leave_out(GPU_MODES);
  expect_values("#if 2.5 > 2 && -0.5 && 1 / 2 * 2.0 == 0 && (1 ? 1 : 0.5) / 2\n#define ONE 1\n#endif",
                "y[0] = sinpi(n); y[1] = cospi(n + 0.5); y[2] = sinpi(1e15 + 1.5); y[3] = cospif(n);\n"
                "y[4] = sinpi(n * (double)INFINITY); y[5] = tanpi(n) + sizeof sinpif(n) * ONE;",
                0, 0, -1, -1, NAN, 4);
}
