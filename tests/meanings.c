/* One meaning on every back end, where OCCA's modes disagree or go wrong. */
#include "tests/support/support.h"

#include <math.h>

/* A kernel of one block, whose code starts on line 7. */
static const char *block_of(const char *code) {
  return format_text("#define LANES for (int t = 0; t < 4; ++t; @inner)\n"
                     "void set(int *to, int value) { *to = value; }\n"
                     "void add(int &to, int value) { to += value; }\n"
                     "typedef struct { int a, b; } pair;\n"
                     "@kernel void run(int n, int *y) {\n"
                     "  for (int b = 0; b < 1; ++b; @outer) {\n"
                     "    %s\n"
                     "  }\n"
                     "}\n",
                     code);
}

/* Runs a block with n = 2. */
#define expect_block(code, ...) expect_run(block_of(code), VALUE(2), OUT(int, __VA_ARGS__))
#define expect_lenient_block(code, ...)                                                                      \
  expect_run_with(block_of(code), LENIENT, VALUE(2), OUT(int, __VA_ARGS__))

/* ---- Arithmetic ---- */

Test(meanings, arithmetic_gives_the_same_bits_in_every_lane) {
  enum { COUNT = 37 };
  double x[COUNT], expected[COUNT];
  for (int i = 0; i < COUNT; ++i) {
    x[i] = 1 + ldexp(i % 3 + 1, -30);
    expected[i] = fma(x[i], x[i], -1) / sqrt(x[i]);
  }
  expect_run(
      "@kernel void run(int n, const double *x, double *y) {\n"
      "  for (int i = 0; i < n; ++i; @tile(32, @outer, @inner)) y[i] = (x[i] * x[i] - 1) / sqrt(x[i]);\n"
      "}\n",
      VALUE(COUNT), IN_ARRAY(x), OUT_ARRAY(expected));
}

/* ---- A block-level variable that @inner writes ---- */

Test(meanings, a_block_level_variable_is_per_lane) {
  expect_block("int s; LANES s = t + 1; LANES y[t] = s;", 1, 2, 3, 4);
  expect_block("int s = 7; LANES { if (t & 1) s = t; y[t] = s; }", 7, 1, 7, 3);
  expect_block("int s = 7; for (int k = 0; k < n; ++k) LANES { y[t] += s; s = t; }", 7, 8, 9, 10);
  expect_block("int a[2] = {5, 6}; LANES { a[t & 1] = 0; y[t] = a[0] + a[1]; }", 6, 5, 6, 5);
  expect_block("pair p = {1, 2}; LANES p.a = t; LANES y[t] = 10 * p.a + p.b;", 2, 12, 22, 32);
}

Test(meanings, writes_through_pointers_and_helpers_count) {
  expect_block("int s; LANES set(&s, t); LANES y[t] = s;", 0, 1, 2, 3);
  expect_block("int s, u; LANES { int *p = t & 1 ? &s : &u; *p = t; } LANES y[t] = t & 1 ? s : u;", 0, 1, 2,
               3);
  expect_block("int a[2]; int *p = a + 1; LANES *p = t; LANES y[t] = a[1];", 0, 1, 2, 3);
  expect_block("int s; int &r = s; LANES r = t; LANES y[t] = r;", 0, 1, 2, 3);
}

Test(meanings, a_helper_writes_only_what_it_reaches) {
  const char *helpers = "void spill(int *rows[2], int *scale, int t) { rows[t & 1][t / 2] = t * scale[0]; }\n"
                        "void aim(int **at, int *target) { *at = target; }\n"
                        "void pick(int t, int *out) { if (t) *out = t; else *out = 9; }\n";
  expect_run(format_text("%s%s", helpers,
                         block_of("int *rows[2] = {y, y + 2}, scale[1] = {n}, s, u = 0;\n"
                                  "LANES spill(rows, scale, t);\n"
                                  "LANES { int *p; aim(&p, &s); *p = 10 * t; }\n"
                                  "LANES { pick(t, &u); u *= 100; y[t] += s + u; }")),
             VALUE(2), OUT(int, 900, 114, 222, 336));
}

Test(meanings, scratch_needs_no_storage_per_lane) {
  /* Nothing bounds this count, so an exclusive would be refused. */
  expect_run(block_of("int k, s; @exclusive int e;\n"
                      "for (int pass = 0; pass < n; ++pass) for (int t = 0; t < y[4]; ++t; @inner) {\n"
                      "  if (t) set(&s, 1); else s = 2;\n"
                      "  for (e = k = 0; k < t; ++k) e += s;\n"
                      "  y[t] += e;\n"
                      "}\n"
                      "for (k = 0; k < 2; ++k) y[4] += k;"),
             VALUE(2), INOUT(LIST(int, 0, 0, 0, 0, 4), LIST(int, 0, 2, 4, 6, 5)));
}

Test(meanings, block_level_code_reads_one_uniform_value) {
  expect_block("int v = 0; LANES v = n + 1; y[0] = v;", 3);
  expect_block("int v = 5; LANES { y[t] = v; v = n; y[t] += v; } y[4] = v;", 7, 7, 7, 7, 2);
  expect_block(
      "int found = 0; LANES { if (t == n) found = 1; y[t] = found; } if (found) LANES y[t] += 10 * found;",
      10, 10, 11, 10);
  expect_block(
      "int sum; LANES if (t == 0) { int s = 0; for (int k = 0; k <= n; ++k) s += k; sum = s; } y[0] = sum;",
      3);
}

Test(meanings, block_level_code_cannot_read_a_value_that_varies) {
  expect_refused(block_of("int v; LANES v = t;\n y[0] = v;"), "8", "differs from lane to lane");
  expect_refused(block_of("int v; LANES if (t) v = 1; else v = 2;\n y[0] = v;"), "8",
                 "differs from lane to lane");
  expect_refused(block_of("int v; LANES for (int k = 0; k < 4; ++k) if (k == t) v = k;\n y[0] = v;"), "8",
                 "differs");
  expect_refused(block_of("int v = 1;\n while (v)\n LANES v = t;"), "8", "differs from lane to lane");
  expect_refused_with(block_of("@exclusive int e; LANES e = t;\n y[0] = e;"), LENIENT, "8",
                      "differs from lane to lane");
}

Test(meanings, an_update_from_outside_is_refused) {
  static const char *const updates[] = {"s += t;", "add(s, t);", "if (y[t] > s) s = y[t];",
                                        "{ const int old = s; s = old + t; }"};
  for (size_t i = 0; i < COUNT_OF(updates); ++i)
    expect_refused(block_of(format_text("int s = 0; LANES\n %s", updates[i])), "8",
                   "@exclusive to keep a value per lane, or write @reduce");
}

Test(meanings, an_atomic_update_makes_one_variable_for_the_block) {
  expect_block("int sum = 10; LANES @atomic sum += t; y[0] = sum; LANES y[t] += sum;", 32, 16, 16, 16);
}

Test(meanings, block_level_code_sets_an_exclusive_in_every_lane) {
  expect_block("@exclusive int s = n; LANES s += t; LANES y[t] = s;", 2, 3, 4, 5);
  expect_lenient_block("@exclusive int a[2] = {1, 2}; LANES a[0] += t; a[1] *= 10; LANES y[t] = a[0] + a[1];",
                       21, 22, 23, 24);
  expect_lenient_block("@exclusive int s, u; LANES s = t; u = s * n; LANES y[t] = u;", 0, 2, 4, 6);
  expect_block("@exclusive int s = ++y[4]; LANES s += t; LANES y[t] = s;", 1, 2, 3, 4, 1);
}

Test(meanings, a_variable_between_inner_loops_is_per_lane_too) {
  expect_block("for (int j = 0; j < 2; ++j; @inner) {\n"
               "  int v = 10 * j;\n"
               "  for (int i = 0; i < 2; ++i; @inner) if (i) v = j + 1;\n"
               "  for (int i = 0; i < 2; ++i; @inner) y[2 * j + i] = v;\n"
               "}",
               0, 1, 10, 2);
}

Test(meanings, a_nest_writes_its_own_copy_of_a_host_variable) {
  expect_run("@kernel void run(int n, int *y) {\n"
             "  int k;\n"
             "  for (int i = 0; i < 4; ++i; @tile(2, @outer, @inner)) {\n"
             "    if (i == 1) n = 1;\n"
             "    for (k = 0; k < n; ++k) y[i] += 1;\n"
             "  }\n"
             "}\n",
             VALUE(3), OUT(int, 3, 1, 3, 3));
  expect_refused(block_of("LANES n += t;"), "7", "its blocks cannot update it");
  expect_refused("@kernel void run(int *y) {\n"
                 "  int last = 0;\n"
                 "  for (int i = 0; i < 4; ++i; @tile(2, @outer, @inner)) last = i;\n"
                 "  for (int i = 0; i < 4; ++i; @tile(2, @outer, @inner)) y[i] = last;\n"
                 "}\n",
                 "3", "cannot leave it");
}

/* ---- Stores, and the order of lanes ---- */

Test(meanings, block_level_stores_and_atomics_happen_once) {
  expect_block("y[0] += 1; @atomic y[1] += 1; LANES y[t + 2] = y[0] + y[1];", 1, 1, 2, 2, 2, 2);
}

Test(meanings, no_update_is_lost_within_a_block) {
  leave_out(GPU_MODES);
  expect_block("for (int t = 0; t < 64; ++t; @inner) { y[0] += t; y[1 + t % n] += 1; }", 2016, 32, 32);
}

Test(meanings, a_dependence_between_lanes_warns_and_runs_in_order) {
  leave_out(GPU_MODES);
  const char *source = block_of("for (int t = 0; t < 7; ++t; @inner) y[t + 1] = y[t] + 1;");
  expect_warning(source, "7", "depends on another lane");
  expect_run(source, VALUE(0), OUT(int, 0, 1, 2, 3, 4, 5, 6, 7));
}

Test(meanings, an_inner_loop_ends_before_the_next_begins) {
  leave_out(GPU_MODES);
  expect_block("@shared int s[4]; @nobarrier LANES s[t] = t; LANES y[t] = s[3 - t];", 3, 2, 1, 0);
}

/* ---- A barrier inside @inner ---- */

Test(meanings, locals_live_across_a_barrier) {
  expect_block("@shared int s[4];\n"
               "LANES {\n"
               "  const int mirror = 3 - t, table[2] = {t, 10}; int own = t, *p = &own;\n"
               "  s[t] = t; @barrier; *p += table[1] * s[mirror]; @barrier; y[t] = own + table[0];\n"
               "}",
               30, 22, 14, 6);
}

Test(meanings, tables_and_run_time_arrays_survive_a_split) {
  leave_out(GPU_MODES);
  expect_block("LANES {\n"
               "  static const int table[4] = {4, 3, 2, 1};\n"
               "  int own[n]; own[1] = table[t]; y[t] = own[1];\n"
               "  @barrier; y[t] += 10 * table[t];\n"
               "}",
               44, 33, 22, 11);
}

Test(meanings, a_barrier_splits_every_level_of_a_nest) {
  expect_block("@shared int s[2][2];\n"
               "for (int j = 0; j < 2; ++j; @inner) {\n"
               "  const int row = 2 * j;\n"
               "  for (int i = 0; i < 2; ++i; @inner) {\n"
               "    int v = row + i;\n"
               "    for (int k = 0; k < n - 1; ++k) { s[j][i] = v; @barrier; v += 10 * s[i][j]; @barrier; }\n"
               "    y[row + i] = v;\n"
               "  }\n"
               "}",
               0, 21, 12, 33);
}

Test(meanings, uniform_control_around_a_barrier_runs_once_for_the_block) {
  expect_block(
      "@shared int s[4];\n"
      "LANES {\n"
      "  s[t] = t + 1; int half = n;\n"
      "  while (1) { @barrier; if (t < half) s[t] += s[t + half]; half /= 2; if (!half) break; }\n"
      "  switch (n) { case 1: y[t] = -1; case 2: @barrier; y[t] += s[0]; break; default: y[t] = -2; }\n"
      "}",
      10, 10, 10, 10);
}

Test(meanings, a_uniform_continue_may_skip_barriers) {
  leave_out("OpenCL"); /* PoCL 3.1 hangs on this; Intel's runtime and Oclgrind run it. */
  expect_block("@shared int s[4];\n"
               "LANES for (int k = 0, v = t; k < 3; ++k, v += 10) {\n"
               "  if (k == 1) continue;\n"
               "  @barrier; s[t] = v; @barrier;\n"
               "  if (t == 0) continue;\n"
               "  y[t] += s[t - 1];\n"
               "}",
               0, 20, 22, 24);
}

Test(meanings, the_guard_of_a_tile_is_split_around_a_barrier) {
  expect_run("@kernel void run(int n, int *y) {\n"
             "  for (int i = 0; i < n; ++i; @tile(4, @outer, @inner)) {\n"
             "    const int other = y[i ^ 1];\n"
             "    @barrier;\n"
             "    if (i != 2) y[i] = other;\n"
             "  }\n"
             "}\n",
             VALUE(6), INOUT(LIST(int, 1, 2, 3, 4, 5, 6), LIST(int, 2, 1, 3, 3, 6, 5)));
}

Test(meanings, lanes_that_each_run_a_tile_meet_at_every_step) {
  const char *source = block_of("for (int i = 0; i < n; ++i; @tile(3, @inner)) {\n"
                                "  const int partner = y[i < 3 ? i + 3 : i - 3];\n"
                                "  @barrier;\n"
                                "  y[i] = partner;\n"
                                "}");
  expect_run(source, VALUE(5), INOUT(LIST(int, 1, 2, 3, 4, 5, 6), LIST(int, 4, 5, 6, 1, 2, 6)));
  expect_run(source, VALUE(1), INOUT(LIST(int, 1, 2, 3, 4), LIST(int, 4, 2, 3, 4)));
  expect_run(source, VALUE(0), OUT(int, 0));
}

Test(meanings, a_loop_with_no_lanes_does_not_steer) {
  expect_block("for (int t = 0; t < n - 2; ++t; @inner) while (y[0] == 0) { @barrier; y[0] = 1; }", 0);
}

Test(meanings, a_barrier_under_a_varying_condition_is_dropped) {
  const char *source = block_of("LANES if (t < n) {\n @barrier;\n y[t] = 1; }");
  expect_warning(source, "8", "@barrier is dropped");
  expect_run(source, VALUE(2), OUT(int, 1, 1, 0, 0));
  expect_warning(block_of("LANES for (int k = 0; k < 4; ++k) {\n @barrier;\n if (k == t) break; }"), "8",
                 "dropped");
  expect_warning(block_of("LANES { if (t) return;\n @barrier; }"), "8", "dropped");
}

Test(meanings, what_steers_a_barrier_must_be_separable_from_the_lanes) {
  expect_refused(block_of("LANES for (int k = 0; k < n;) { @barrier;\n y[0] = k++; }"), "8",
                 "statement of its own");
  expect_refused_with(block_of("LANES { if (n) { @barrier;\n if (t) continue; } y[t] = 1; }"), LENIENT, "8",
                      "only some lanes jump");
}

Test(meanings, misplaced_barriers_are_refused) {
  expect_refused(format_text("void wait(void) { @barrier; }\n%s", block_of("LANES wait();")), "1",
                 "helper 'wait'");
  expect_refused("@kernel void run(int *y) {\n  @barrier;\n"
                 "  for (int i = 0; i < 4; ++i; @tile(2, @outer, @inner)) y[i] = 1;\n}",
                 "2", "inside an @outer loop");
}

/* ---- Faults of OCCA ---- */

Test(meanings, a_tile_keeps_every_iteration_of_a_strided_loop) {
  expect_run(
      "@kernel void run(int *y) { for (int i = 0; i < 9; i += 2; @tile(2, @outer, @inner)) y[i / 2] = i; }",
      OUT(int, 0, 2, 4, 6, 8));
}

Test(meanings, an_exclusive_belongs_to_its_lane_however_many_there_are) {
  leave_out(GPU_MODES);
  expect_run(block_of("@exclusive int e;\n"
                      "for (int t = 0; t < n; ++t; @inner) e = t;\n"
                      "for (int t = 0; t < n; ++t; @inner) if (t >= n - 2) y[n - 1 - t] = e;"),
             VALUE(5000), OUT(int, 4999, 4998));
}

Test(meanings, an_exclusive_belongs_to_the_same_lane_in_a_shorter_loop) {
  expect_block("@exclusive int e;\n"
               "for (int j = 0; j < 2; ++j; @inner) for (int i = 0; i < 3; ++i; @inner) e = 10 * j + i;\n"
               "for (int j = 0; j < 2; ++j; @inner) for (int i = 0; i < 2; ++i; @inner) y[2 * j + i] = e;",
               0, 1, 10, 11);
}

Test(meanings, a_type_error_names_the_users_line_whatever_is_injected) {
  expect_refused_with(block_of("pair p; LANES y[t] = p;"),
                      "{defines: {A: 1, B: 2}, headers: ['typedef int c;']}", "7", "pair");
}

Test(meanings, variable_macro_arguments_can_be_a_calls_arguments) {
  expect_block("\n#define CALL(f, ...) f(__VA_ARGS__)\n LANES CALL(set, y + t, t);", 0, 1, 2, 3);
}
