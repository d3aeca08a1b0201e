/* A user's names mean what they meant in the source, whatever the target reserves. */
#include "tests/support/support.h"

/* A kernel that runs `body` for i = 0 and i = 1. */
static const char *two_lanes(const char *before, const char *body) {
  return format_text("%s\n@kernel void run(double *y) {\n"
                     "  for (int o = 0; o < 1; ++o; @outer)\n"
                     "    for (int i = 0; i < 2; ++i; @inner) { %s }\n"
                     "}\n",
                     before, body);
}

Test(names, keywords_and_macros_of_the_targets_are_free) {
  expect_run(
      two_lanes("struct pair { int unix, unix_, friend; };",
                "int linux = 1, linux_ = 2, export = 4, half = 8, local = 16, __x86_64__ = 32, _LP64 = 64;"
                "struct pair p = {128, 256, 512}; goto mutable; mutable:"
                "y[i] = linux + linux_ + export + half + local + __x86_64__ + _LP64;"
                "y[i] += p.unix + p.unix_ + p.friend;"),
      OUT(double, 1023, 1023));
}

Test(names, the_names_of_generated_code_are_free) {
  expect_run(two_lanes("typedef int okl_value; double okl_min_f64(double a, double b) { return a + b; }",
                       "okl_value okl_block = 1, okl_scratch = 2, user_okl_block = 4;"
                       "y[i] = okl_min_f64(okl_block + okl_scratch, min(9.0, user_okl_block + i));"),
             OUT(double, 7, 8));
}

Test(names, a_helper_does_not_capture_calls_to_the_library) {
  expect_run(two_lanes("float cosf(float a) { return 100; }\n"
                       "int memset(int a) { return a + 1; }\n"
                       "int index(int a) { return 2 * a; }\n"
                       "double gamma(double a) { return a; }",
                       "double zeros[300] = {0}; zeros[i] = 1; const float angle = y[i];"
                       "y[i] = cos(angle) + cosf(angle) + memset(i) + index(i) + gamma(zeros[1]);"),
             NEAR(1e-6, double, 102, 106));
}

Test(names, inner_declarations_shadow_outer_ones) {
  expect_run(
      two_lanes("const int k = 1; int twice(int k) { return 2 * k; }",
                "y[i] = k; int k = 10, k_2 = 100; { int k = twice(k_2), twice = 1000; y[i] += k + twice; }"
                "for (int k = 0; k < 2; ++k) { int k = 5; y[i] += k; } y[i] += k;"),
      OUT(double, 1221, 1221));
}

Test(names, a_variable_keeps_its_meaning_when_a_barrier_moves_it) {
  expect_run("@kernel void run(int v, int *y) {\n"
             "  for (int o = 0; o < 1; ++o; @outer)\n"
             "    for (int i = 0; i < 2; ++i; @inner) {\n"
             "      y[i] = v;\n"
             "      int v = y[i] + i;\n"
             "      @barrier();\n"
             "      y[i] += v;\n"
             "    }\n"
             "}\n",
             VALUE(10), OUT(int, 20, 21));
}

Test(names, types_of_one_name_in_different_scopes_stay_apart) {
  expect_run(
      two_lanes("typedef float real; struct box { real a; }; real first(struct box b) { return b.a; }",
                "struct box outer = {0.5}; y[i] = first(outer);"
                "{ typedef int real; struct box { real a, b; } box = {2.5, 3}; y[i] += box.a + box.b; }"
                "int real = 10; y[i] += real;"),
      OUT(double, 15.5, 15.5));
}

Test(names, records_and_helpers_may_refer_to_each_other) {
  expect_run(two_lanes("typedef struct list list; struct head { list *first; };\n"
                       "struct list { struct head rest; int value; };\n"
                       "int sum(struct head h); int total(list *l) { return l->value + sum(l->rest); }\n"
                       "int sum(struct head h) { return h.first ? h.first->value : 0; }",
                       "list last = {{0}, 3}, start = {{&last}, i}; y[i] = total(&start);"),
             OUT(double, 3, 4));
}

Test(names, static_locals_of_one_name_stay_apart) {
  expect_run(two_lanes("int a(int k) { static const int t[] = {1, 2}; return t[k]; }\n"
                       "int b(int k) { static const int t[] = {10, 20}; return t[k]; }",
                       "int t = 100; y[i] = a(i) + b(i) + t;"),
             OUT(double, 111, 122));
}

Test(names, a_missing_kernel_lists_the_others_and_suggests_one) {
  const char *source =
      "void helper(void) {}\n"
      "@kernel void scale(int *y) { for (int i = 0; i < 4; ++i; @tile(2, @outer, @inner)) y[i] = 0; }\n"
      "@kernel void broken(int *y) { for (int i = 0; i < *y; ++i; @tile(2, @outer, @inner)); }\n";
  okl_device *device = test_forms()->device;
  okl_kernel *kernel;
  expect_error(okl_kernel_from_string(device, source, "scael", NULL, &kernel), OKL_ERROR_SOURCE,
               "did you mean 'scale'?");
  expect_contains(okl_error_message(), "scale, broken");
  expect_error(okl_kernel_from_string(device, source, "helper", NULL, &kernel), OKL_ERROR_SOURCE,
               "is not marked @kernel");

  assert_ok(okl_kernel_from_string(device, source, "scale", NULL, &kernel));
  okl_kernel_free(kernel);
}
