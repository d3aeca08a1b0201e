/* Check mode finds the faults that are planted here, at their lines, and nothing in correct kernels. */
#include "okl/graph.h"
#include "tests/support/support.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { LENGTH = 64, MARGIN = 16, CANARY = 0x5A5A };

#define CHECKED "okl: {check: true, warnings: false, validate: false}"
#define NO_BARRIERS "okl: {check: true, warnings: false, validate: false, add_barriers: false}"

/* In a kernel's text, HERE is on the line of its fault, and OTHER on that of the other side of a race. */
#define HERE "/*here*/"
#define OTHER "/*other*/"
#define KERNEL "@kernel void run(int n, const int *x, int *y) {\n"
#define BLOCKS KERNEL "for (int b = 0; b < 4; ++b; @outer) {\n"
#define LANES "for (int t = 0; t < 16; ++t; @inner) "
#define LONE_LANES "for (int t = 0; t < 16; ++t; @inner @nobarrier) "
#define ROWS "for (int j = 0; j < 4; ++j; @inner) "
#define COLUMNS "for (int i = 0; i < 4; ++i; @inner) "
#define TILES KERNEL "for (int i = 0; i < n; ++i; @tile(16, @outer, @inner)) {\n"
#define END "\n}}"

/* Launches with n = 64, x[i] = i and y zeroed: two slices of one memory, whose other parts must not change.
 */
static okl_status launch(const char *source, const char *properties) {
  enum { X = MARGIN, Y = X + LENGTH, TOTAL = Y + LENGTH + MARGIN };
  int before[TOTAL], after[TOTAL];
  for (int i = 0; i < TOTAL; ++i) before[i] = i < X || i >= Y + LENGTH ? CANARY : i < Y ? i - X : 0;
  okl_memory *whole = guarded_memory(serial_device(), OKL_INT32, TOTAL, before), *x, *y;
  assert_ok(okl_memory_slice(whole, X, LENGTH, &x));
  assert_ok(okl_memory_slice(whole, Y, LENGTH, &y));
  okl_kernel *kernel = build_kernel(serial_device(), source, properties);
  okl_status status = okl_launch(kernel, LENGTH, x, y);
  assert_ok(okl_memory_read(whole, 0, OKL_ALL, after));
  for (int i = 0; i < TOTAL; ++i)
    if (i < Y || i >= Y + LENGTH) cr_expect_eq(after[i], before[i], "element %d changed in:\n%s", i, source);
  okl_kernel_free(kernel);
  okl_memory_free(x);
  okl_memory_free(y);
  okl_memory_free(whole);
  return status;
}

static void expect_line(const char *source, const char *mark, const char *words) {
  const char *marked = strstr(source, mark), *message = okl_error_message(), *found = strstr(message, words);
  cr_assert_not_null(marked);
  cr_expect_not_null(found, "expected \"%s\" in:\n%s", words, message);
  if (!found) return;
  int line = 1;
  for (const char *at = source; at < marked; ++at) line += *at == '\n';
  while (found > message && found[-1] != '\n') --found;
  const char *place = format_text("<string>:%d:", line);
  cr_expect_eq(strncmp(found, place, strlen(place)), 0, "expected \"%s\" at line %d in:\n%s", words, line,
               message);
}

static void expect_fault_with(const char *properties, const char *source, const char *words,
                              const char *other) {
  okl_status status = launch(source, properties);
  cr_expect_eq(status, OKL_ERROR_LAUNCH, "nothing was found in:\n%s", source);
  if (status == OKL_OK) return;
  expect_line(source, HERE, words);
  if (other) expect_line(source, OTHER, other);
}

static void expect_fault(const char *source, const char *words) {
  expect_fault_with(CHECKED, source, words, NULL);
}

static void expect_race(const char *source, const char *words, const char *other) {
  expect_fault_with(CHECKED, source, words, other);
}

static void expect_silence(const char *properties, const char *source) {
  cr_expect_eq(launch(source, properties), OKL_OK, "%s\nin:\n%s", okl_error_message(), source);
}

static int occurrences(const char *text, const char *words) {
  int count = 0;
  for (; (text = strstr(text, words)); ++text) ++count;
  return count;
}

/* ---- Bounds ---- */

Test(checking, finds_accesses_outside_a_slice) {
  expect_fault(TILES "y[i + 1] = 1;" HERE END,
               "error: out of bounds: write of y[64] by block 3, lane i = 63; 'y' has 64 elements");
  expect_fault(TILES "y[i] =\n x[i - 1];" HERE END, "read of x[-1] by block 0, lane i = 0;");
  expect_fault(TILES "y[i] = x[i + 60];" HERE END,
               "read of x[64] by block 0, lane i = 4; 'x' has 64 elements (60 times)");
  expect_fault(TILES "@atomic y[x[i] * 2] += 1;" HERE END, "atomic update of y[64] by block 2, lane i = 32;");
  expect_fault(TILES "atomicMax(y - 1, i);" HERE END, "atomic update of y[-1]");
  expect_fault(TILES "y[(long)i << 50] = 1;" HERE END,
               "write of y[1125899906842624] by block 0, lane i = 1;");
  expect_fault(TILES "if (i == 9) y[0] = *(const long *)(x + 63);" HERE END,
               "read of x[63] by block 0, lane i = 9;");
  expect_fault(KERNEL "int *half = y + 32;\nfor (int i = 0; i < 33; ++i; @tile(8, @outer, @inner)) {\n"
                      "half[i] = 1;" HERE END,
               "write of y[64] by block 4, lane i = 32;");
}

Test(checking, follows_pointers_through_variables_and_helpers) {
  const char *through_helper =
      "int at(const int *p, int k) {\nreturn p[k];" HERE "}\n" TILES "y[i] = at(x + 8, i);" OTHER END;
  expect_race(through_helper, "read of x[64] by block 3, lane i = 56;", "note: within this call");
  expect_fault("void set(int &to) {\nto = 1;" HERE "}\n" TILES "set(y[i - 2]);" END, "write of y[-2]");
  expect_fault("struct span { int *p; };\n" TILES "span all[2] = {{y}, {y + 1}};\nall[1].p[i] = 1;" HERE END,
               "write of y[64]");
  expect_fault(TILES "int a[2];\nmemcpy(a, x, 8);\nmemcpy(a, x + i, 8);" HERE "\ny[i] = a[1];" END,
               "read of x[64]");
  expect_fault(TILES "const int *p = i < 63 ? x : 0;\ny[i] = p[i];" HERE END, "lane i = 63; 'p' is null");
  expect_fault(TILES "int *p = (int *)(4096L * i);\n*p = 1;" HERE END,
               "write of address 0 by block 0, lane i = 0;");
}

Test(checking, finds_accesses_outside_a_kernels_own_arrays) {
  expect_fault(BLOCKS "@shared int s[16];\n" LANES "s[t + 1] = t;" HERE END,
               "write of s[16] by block b = 0, lane t = 15; 's' has 16 elements");
  expect_fault(BLOCKS "@shared int s[16];\n" LANES "{ int *p = s + 8;\np[t] = t;" HERE "}" END,
               "write of s[16] by block b = 0, lane t = 8;");
  expect_fault(TILES "int a[4] = {0};\na[i % 5] = 1;" HERE "\ny[i] = a[0];" END,
               "write of a[4] by block 0, lane i = 4;");
  expect_fault("void clear(int *p) { for (int k = 0; k <= 4; ++k)\np[k] = 0;" HERE "}\n" TILES
               "int a[4];\nclear(a);" END,
               "write of a[4] by block 0, lane i = 0; 'a' has 4 elements");
  expect_fault(TILES "int a[n / 16];\na[i] = 1;" HERE END, "write of a[4] by block 0, lane i = 4;");
  expect_fault(BLOCKS "@exclusive int r[3];\n" LANES "r[t % 4] = 1;" HERE "\n" LANES
                      "y[16 * b + t] = r[0];" END,
               "write of r[3] by block b = 0, lane t = 3; 'r' has 3 elements");
  expect_fault(BLOCKS "@exclusive int r[3];\n" LANES "{ int *p = r;\np[3] = p[0] = 1;" HERE "}\n" LANES
                      "y[16 * b + t] = r[0];" END,
               "write of r[3] by block b = 0, lane t = 0;");
  expect_fault("const int table[3] = {1, 2, 3};\n" TILES "y[i] = table[i % 4];" HERE END, "read of table[3]");
}

Test(checking, holds_each_subscript_to_its_own_dimension) {
  expect_fault(BLOCKS "@shared int s[5][4];\n" ROWS COLUMNS "s[j][i + 1] = 1;" HERE END,
               "subscript 4 of s by block b = 0, lane j = 0, i = 3; that dimension has 4 (16 times)");
  cr_expect_eq(occurrences(okl_error_message(), "error:"), 1, "%s", okl_error_message());
  expect_fault(BLOCKS "@shared int s[3][4];\n" ROWS COLUMNS "s[j][i] = 1;" HERE END,
               "write of s[3][0] by block b = 0, lane j = 3, i = 0; 's' has 3 rows");
  expect_fault("struct pair { int v[2], w; };\n" TILES "pair p = {0};\np.v[i % 3] = 1;" HERE END,
               "subscript 2 of p");
}

Test(checking, a_faulty_read_neither_crashes_nor_hangs) {
  expect_fault(TILES "y[i] = n / x[i + 1];" HERE END, "integer division by zero by block 3, lane i = 63");
  expect_fault(TILES "int k = 0;\nwhile (x[k] != -1) ++k;" HERE "\ny[i] = k;" END, "read of x[64]");
  expect_contains(okl_error_message(), "the launch was stopped, since a lane keeps going out of bounds");
}

/* ---- Races ---- */

Test(checking, finds_races_between_lanes) {
  expect_race(BLOCKS LANES "y[b] += t;" HERE OTHER END,
              "race between lanes: update of y[0] by block b = 0, lane t = 1",
              "it races with the update of y[0] by block b = 0, lane t = 0");
  expect_race(BLOCKS LANES "y[16 * b + t / 2] = t;" HERE OTHER END,
              "write of y[0] by block b = 0, lane t = 1", "the write of y[0] by block b = 0, lane t = 0");
  expect_race(BLOCKS "@shared int s[16];\n" LANES "{ s[t] = t;" OTHER
                     "\nif (t) y[16 * b + t] = s[t - 1];" HERE "}" END,
              "race between lanes: read of s[0] by block b = 0, lane t = 1",
              "the write of s[0] by block b = 0, lane t = 0; no barrier comes between");
  expect_race(BLOCKS "@shared int s[16];\n" LANES "s[t] = t;\n" LANES "{ int v = s[(t + 1) % 16];" OTHER
                     "\ns[t] = v;" HERE "}" END,
              "write of s[1] by block b = 0, lane t = 1", "the read of s[1] by block b = 0, lane t = 0");
  expect_race(BLOCKS LANES "{ int v = y[b];" OTHER "\nif (t == 15) y[b] = v;" HERE "}" END, "lane t = 15",
              "lane t = 0");
  expect_race(BLOCKS LANES "{ if (t == 0) y[b] = 5;" OTHER "\n@atomic y[b] += 1;" HERE "}" END,
              "race between lanes: atomic update of y[0]", "the write of y[0]");
  expect_race(BLOCKS LANES "{ if (t == 3) ((char *)y)[4 * b + 1] = 1;" HERE "\nif (t == 1) y[b] = 7;" OTHER
                           "}" END,
              "lane t = 3", "lane t = 1");
  expect_race("void add(int *p) {\n*p += 1;" HERE OTHER "}\n" BLOCKS LANES "add(y + b);" END, "lane t = 1",
              "lane t = 0");
}

Test(checking, a_critical_section_races_only_with_plain_accesses) {
  const char *source =
      TILES "if (i < 32) y[16 + i] = y[16 + i] + 1;\n@atomic { y[0] = y[1] + i; y[1] = y[0] * 3 % 7; }" OTHER
            "\nif (i == LATE) y[2] = y[1];" HERE END;
  expect_silence("defines: {LATE: 99}, " CHECKED, source);
  expect_fault_with("defines: {LATE: 63}, " CHECKED, source, "read of y[1] by block 3, lane i = 63",
                    "write of y[1] by block 0");
}

Test(checking, a_fused_update_is_one_access) {
  expect_race(TILES "((float *)y)[i / 2] += 0.f * (float)x[i];" HERE OTHER END,
              "race between lanes: update of y[0] by block 0, lane i = 1",
              "the update of y[0] by block 0, lane i = 0");
  expect_fault(TILES "((float *)y)[i + 1] += 2.f * (float)x[i];" HERE END, "update of y[64]");
  cr_expect_eq(occurrences(okl_error_message(), "error:"), 1, "%s", okl_error_message());
}

Test(checking, a_long_kernel_is_checked_alike) {
  const char *source = BLOCKS "@shared int s[4][4];\n" ROWS COLUMNS "{\ns[j][i] = 0;" OTHER "\n";
  for (int i = 0; i < 60; ++i) source = format_text("%sy[16 * b + 4 * j + i] += x[%d] + x[i];\n", source, i);
  expect_race(format_text("%sif (j == 2) y[16 * b + 8 + i] = s[i / 2][j];" HERE "}" END, source),
              "read of s[0][2] by block b = 0, lane j = 2, i = 0",
              "write of s[0][2] by block b = 0, lane j = 0, i = 2");
}

Test(checking, finds_races_between_rows_of_lanes) {
  expect_race(BLOCKS "@shared int s[4][4];\n" ROWS "{\n" COLUMNS "s[j][i] = i;" OTHER "\n" COLUMNS
                     "y[16 * b + 4 * j + i] = s[0][i];" HERE "}" END,
              "read of s[0][0] by block b = 0, lane j = 1, i = 0",
              "write of s[0][0] by block b = 0, lane j = 0, i = 0");
  expect_race(BLOCKS ROWS "{\ny[b] = j;" HERE OTHER "\n" COLUMNS ";}" END,
              "write of y[0] by block b = 0, lane j = 1", "the write of y[0] by block b = 0, lane j = 0;");
}

Test(checking, finds_races_between_blocks) {
  expect_race(BLOCKS LANES "y[t] = b;" HERE OTHER END,
              "race between blocks: write of y[0] by block b = 1, lane t = 0",
              "the write of y[0] by block b = 0, lane t = 0");
  expect_race(BLOCKS "y[0] += 1;" HERE OTHER END, "update of y[0] by block b = 1",
              "update of y[0] by block b = 0");
  expect_race(BLOCKS LANES "y[16 * b + t] = t;" OTHER "\n" LANES "if (b) y[16 * b + t] += y[t];" HERE END,
              "race between blocks: read of y[0] by block b = 1", "the write of y[0] by block b = 0");
  expect_race(BLOCKS "if (b == 0) y[0] = 0;" OTHER "\n" LANES "@atomic y[0] += t;" HERE END,
              "race between blocks: atomic update of y[0] by block b = 1",
              "the write of y[0] by block b = 0");
  expect_race(BLOCKS LANES "@atomic y[0] += t;" OTHER "\nif (b == 3) y[1] = y[0];" HERE END,
              "read of y[0] by block b = 3", "the atomic update of y[0] by block b = 0");
}

Test(checking, names_blocks_and_lanes_by_the_users_indices) {
  expect_race(
      KERNEL "for (int row = 9; row > 0; row -= 3; @outer) for (long cell = 2; cell < 5; ++cell; @outer) {\n"
             "const int base = x[row];\n"
             "for (int k = 100; k > 50; k -= 10; @inner) for (int m = base; m < base + 3; ++m; @inner) {\n"
             "if (row == 6 && cell == 4 && k == 80 && m == 7) y[0] = 1;" OTHER "\n"
             "if (row == 3 && cell == 3 && k == 60 && m == 5) y[0] = 2;" HERE "}" END,
      "by block row = 3, cell = 3, lane k = 60, m = 5", "by block row = 6, cell = 4, lane k = 80, m = 7");
  expect_race(TILES "y[i] = i;" OTHER "\n@barrier;\nif (i == 50) y[i] = y[22];" HERE END,
              "by block 3, lane i = 50", "by block 1, lane i = 22");
}

Test(checking, remembers_both_sides_through_a_long_launch) {
  expect_race(KERNEL "for (int i = 0; i < 300000; ++i; @tile(7, @outer, @inner)) {\n"
                     "if (i % 3 == 0) y[1] = 1;\nif (i == 110003) y[0] = 1;" OTHER
                     "\nif (i == 290000) y[0] = 2;" HERE END,
              "by block 41428, lane i = 290000", "by block 15714, lane i = 110003");
}

Test(checking, stores_of_one_value_race_only_when_strict) {
  const char *source = TILES "y[0] = 1;" HERE OTHER "\nif (y[0] == 1) y[1] = 2;" END;
  expect_silence(CHECKED, source);
  expect_fault_with("okl: {check: 'strict'}", source, "write of y[0] by block 0, lane i = 1",
                    "the write of y[0]");
}

/* ---- Barriers ---- */

#define REVERSAL(first_loop, between)                                                                        \
  BLOCKS "@shared int s[16], u[16];\n" first_loop "s[t] = t;" OTHER "\n" between LANES                       \
         "y[16 * b + t] = s[15 - t];" HERE END

Test(checking, finds_the_barriers_that_a_gpu_would_lack) {
  const char *reader = "missing barrier: read of s[15] by block b = 0, lane t = 0",
             *writer = "the write of s[15] by block b = 0, lane t = 15; no barrier comes between";
  expect_fault_with(NO_BARRIERS, REVERSAL(LANES, ""), reader, writer);
  expect_race(REVERSAL(LONE_LANES, ""), reader, writer);
  expect_race(REVERSAL(LONE_LANES, LANES "u[t] = 1;\n"), reader, writer);
  expect_fault_with(NO_BARRIERS,
                    BLOCKS "@shared int s[16];\nfor (int k = 0; k < 2; ++k) {\n" LANES "s[t] = k;" HERE
                           "\n@barrier;\n" LANES "y[16 * b + t] += s[15 - t];" OTHER "\n}" END,
                    "missing barrier: write of s[0]", "the read of s[0] by block b = 0, lane t = 15");
  expect_fault_with(NO_BARRIERS,
                    BLOCKS "@shared int s[1];\n" LANES "if (!t) s[0] = 1;\n@barrier;\n" LANES
                           "y[16 * b + t] = s[0];" OTHER "\n" LANES "if (!t) s[0] = 2;" HERE END,
                    "missing barrier: write of s[0] by block b = 0, lane t = 0", "the read of s[0]");
  expect_race(BLOCKS LONE_LANES "y[16 * b + t] = t;" OTHER "\nconst int v = y[16 * b + 3];" HERE "\n" LANES
                                "if (v < 0) y[0] = 1;" END,
              "missing barrier: read of y[3] by block b = 0", "lane t = 3");
}

Test(checking, accepts_the_barriers_that_a_gpu_would_have) {
  expect_silence(CHECKED, REVERSAL(LANES, ""));
  expect_silence(NO_BARRIERS, REVERSAL(LANES, "@barrier;\n"));
  expect_silence(CHECKED, REVERSAL(LONE_LANES, LANES "u[t] = 1;\n" LANES "y[16 * b + t] = u[15 - t];\n"));
  expect_silence(NO_BARRIERS, BLOCKS "@shared int s[16];\n" LANES "s[t] = t;\n" LANES "s[t] += 1;\n"
                                     "y[16 * b] = s[7];\n" LANES "y[16 * b + t] += s[t];" END);
}

/* ---- Unwritten data ---- */

Test(checking, finds_reads_of_unwritten_data) {
  expect_fault(BLOCKS "@shared int s[16];\n" LANES "if (t < 15) s[t] = 1;\n" LANES
                      "y[16 * b + t] = s[t];" HERE END,
               "unwritten @shared data: read of s[15] by block b = 0, lane t = 15 (4 times)");
  expect_fault(BLOCKS "@shared int s[16];\n" LANES "if (b == 0) s[t] = 1;\n" LANES
                      "y[16 * b + t] = s[t];" HERE END,
               "read of s[0] by block b = 1, lane t = 0");
  expect_fault(BLOCKS "@shared int s[16];\n" LANES "s[t] = s[t] + 1;" HERE END,
               "unwritten @shared data: read of s[0]");
  expect_fault(BLOCKS "@shared int s[1];\n" LANES "@atomic s[0] += t;" HERE END,
               "data: atomic update of s[0]");
  expect_fault(BLOCKS "@exclusive int r;\n" LANES "if (t != 5) r = t;\n" LANES "y[16 * b + t] = r;" HERE END,
               "unwritten @exclusive data: read of r by block b = 0, lane t = 5");
  expect_fault(BLOCKS "@exclusive int r;\n" LANES "r += t;" HERE "\n" LANES "y[16 * b + t] = r;" END,
               "unwritten @exclusive data: update of r by block b = 0, lane t = 0");
  expect_fault("int last(const int *p) {\nreturn p[1];" HERE "}\n" BLOCKS "@exclusive int r[2];\n" LANES
               "r[0] = 1;\n" LANES "y[16 * b + t] = last(r);" END,
               "unwritten @exclusive data: read of r[1]");
}

/* ---- Reductions ---- */

Test(checking, sees_the_users_blocks_through_a_reduction) {
  expect_silence(CHECKED,
                 BLOCKS "@shared int s[16];\ny[1 + b] = 0;\n" LANES "s[t] = t;\n" LANES
                        "{ @reduce y[0] += s[15 - t];\n@reduce y[1 + b] = max(y[1 + b], x[t]); }" END);
  expect_silence(NO_BARRIERS,
                 KERNEL "for (int r = 0; r < 4; ++r; @outer)\n"
                        "for (int i = 0; i < n; ++i; @tile(8, @outer, @inner)) {\n@reduce y[r] += x[i];" END);
  expect_race(BLOCKS LANES "{ @reduce y[0] += t;\ny[1 + t] = b;" HERE OTHER "}" END,
              "race between blocks: write of y[1] by block b = 1, lane t = 0", "by block b = 0, lane t = 0");
  expect_fault(TILES "@reduce y[0] += x[i + 1];" HERE END, "read of x[64] by block 3, lane i = 63");
  expect_fault(TILES "@reduce y[n] += x[i];" HERE END, "of y[64]");
}

Test(checking, finds_blocks_that_reduce_into_one_element) {
  expect_fault(BLOCKS LANES "@reduce y[x[b] / 2] += t;" HERE END, "race between blocks");
}

/* ---- The other features ---- */

Test(checking, knows_collectives_and_run_time_sizes) {
  const char *scan =
      BLOCKS "@shared int s[n / 4];\n" LANES "{ const int sum = @inclusive_scan(+, x[t]);\n"
             "s[t + PAST] = @broadcast(sum, 3);" HERE "}\n" LANES "y[16 * b + t] = s[15 - t];" END;
  expect_silence("defines: {PAST: 0}, " CHECKED, scan);
  expect_fault_with("defines: {PAST: 1}, " CHECKED, scan,
                    "write of s[16] by block b = 0, lane t = 15; 's' has 16", NULL);
}

Test(checking, checks_specialized_variants_and_complex_numbers) {
  expect_fault("@kernel void run(@specialize int n, const int *x, int *y) {\n"
               "for (int i = 0; i < n; ++i; @tile(16, @outer, @inner)) {\n"
               "((float _Complex *)y)[i] = CMPLXF(x[i], 1);" HERE END,
               "write of y[64] by block 2, lane i = 32");
}

Test(checking, checks_each_replay_of_a_graph) {
  okl_memory *y = filled_ints(serial_device(), LENGTH, 0, NULL);
  okl_kernel *kernel = build_kernel(serial_device(), TILES "y[i] += 1;" END, CHECKED);
  okl_graph *graph;
  assert_ok(okl_graph_begin(okl_device_stream(serial_device()), &graph));
  assert_ok(okl_launch(kernel, okl_named("n", LENGTH), NULL, y));
  assert_ok(okl_graph_end(graph));
  assert_ok(okl_graph_replay(graph));
  assert_ok(okl_graph_set(graph, "n", LENGTH + 1));
  expect_error(okl_graph_replay(graph), OKL_ERROR_LAUNCH, "update of y[64] by block 4, lane i = 64");
  cr_expect_eq(count_other_than(y, 2), 0);
  okl_graph_free(graph);
  okl_kernel_free(kernel);
  okl_memory_free(y);
}

/* ---- Arguments ---- */

static okl_status launch_on_slices(const char *source, size_t distance) {
  okl_memory *x = filled_ints(serial_device(), (size_t)2 * LENGTH, 1, NULL), *y;
  assert_ok(okl_memory_slice(x, distance, OKL_ALL, &y));
  okl_kernel *kernel = build_kernel(serial_device(), source, CHECKED);
  okl_status status = okl_launch(kernel, x, y);
  okl_kernel_free(kernel);
  okl_memory_free(x);
  okl_memory_free(y);
  return status;
}

#define COPY(parameters, statement)                                                                          \
  "@kernel void run(" parameters                                                                             \
  ") {\nfor (int i = 0; i < 64; ++i; @tile(16, @outer, @inner)) {\n" statement END

Test(checking, finds_restrict_arguments_that_meet) {
  const char *copy = COPY("@restrict const int *x, int *y", "int v = x[i];" OTHER "\ny[i] = y[i] + v;" HERE);
  cr_expect_eq(launch_on_slices(copy, 0), OKL_ERROR_LAUNCH);
  expect_line(copy, HERE, "overlapping @restrict arguments: write of y[0] by block 0, lane i = 0");
  expect_line(copy, OTHER, "it touches the same memory as the read of x[0]");
  cr_expect_eq(launch_on_slices(copy, 63), OKL_ERROR_LAUNCH);
  expect_line(copy, OTHER, "overlapping @restrict arguments: read of x[63] by block 3, lane i = 63");
  expect_line(copy, HERE, "the write of y[0]");
  assert_ok(launch_on_slices(copy, 64));
  assert_ok(launch_on_slices(COPY("@restrict int *x, @restrict int *y", "if (x[i] != y[i]) x[i] = 0;"), 0));
}

Test(checking, other_arguments_may_overlap_but_not_race) {
  const char *copy =
      COPY("const int *x, int *y", "int v = x[i];" HERE "\nif (x + 1 != y || i < 5) y[i] = v + 1;" OTHER);
  assert_ok(launch_on_slices(copy, 0));
  cr_expect_eq(launch_on_slices(copy, 1), OKL_ERROR_LAUNCH);
  expect_line(copy, HERE, "race between lanes: read of x[1] by block 0, lane i = 1");
  expect_line(copy, OTHER, "the write of y[0] by block 0, lane i = 0");
  expect_contains(okl_error_message(), "(5 times)");
}

/* ---- Correct kernels ---- */

Test(checking, is_silent_on_what_only_looks_wrong) {
  expect_silence(
      CHECKED,
      "struct bits { int low : 4, high : 4; };\n"
      "struct padded { char c; double d; };\n"
      "int depth(const int *above, int k) {\n"
      "  int own[2] = {k, k};\n"
      "  return k ? depth(own, k - 1) + above[1] : above[0]; }\n" BLOCKS "@shared int s[4][4], flag[1];\n"
      "@shared padded p[16];\n@shared bits f[16];\n@exclusive padded r;\n"
      "flag[0] = 0;\n" LANES "{ s[0][t] = t; p[t].d = 1; r.d = 2; f[t].low = f[t].high = 1; }\n" LANES "{\n"
      "  const int *from_one = x - 1, *end = &s[3][4];\n"
      "  const int *again = (const int *)(unsigned long)&s[1][0];\n"
      "  padded copies[] = {p[15 - t], r};\n"
      "  if (t % 3) flag[0] = 1;\n"
      "  @atomic { y[0] += x[t]; y[1] = max(y[1], t); }\n"
      "  atomicAdd(&y[0], from_one[t + 1] + end[-1] + again[t % 4] + depth(x, 70) + f[15 - t].low);\n"
      "  @atomic y[2] += copies[0].d + copies[1].d;\n"
      "}" END);
}

Test(checking, a_pointer_that_a_kernel_stores_is_a_plain_address) {
  okl_memory *x = filled_ints(serial_device(), 4, 7, NULL),
             *place = guarded_memory(serial_device(), OKL_BYTE, 8, NULL);
  okl_kernel *kernel = build_kernel(
      serial_device(), "@kernel void run(int *x, int **place) { *place = x + 1; **place = 3; }", CHECKED);
  assert_ok(okl_launch(kernel, x, place));
  int *stored = *(int **)okl_memory_host(place);
  cr_expect_eq(stored, (int *)okl_memory_host(x) + 1);
  cr_expect_eq(count_other_than(x, 7), 1);
  okl_kernel_free(kernel);
  okl_memory_free(place);
  okl_memory_free(x);
}

Test(checking, random_kernels_are_silent_and_give_their_results) {
  shell(0,
        format_text("'%s' --count 12 --device \"mode: 'Serial', kernel: {okl: {check: true, debug: true}}\"",
                    built_file("tests/random/random-kernels")));
}

/* ---- Turning it on ---- */

static const char overrun[] = TILES "y[i + 1] = 1;" END;

Test(checking, the_variable_turns_it_on_and_a_property_off) {
  setenv("OKL_CHECK", "1", 1);
  expect_error(launch(overrun, NULL), OKL_ERROR_LAUNCH,
               "kernel 'run' failed its check:\n<string>:3:1: error: out of");
  expect_contains(okl_error_message(), "\ny[i + 1] = 1;\n^");
  expect_silence("okl: {check: false}", BLOCKS LANES "y[0] += t;" END);
  setenv("OKL_CHECK", "loudly", 1);
  okl_kernel *kernel;
  expect_error(okl_kernel_from_string(serial_device(), overrun, "run", NULL, &kernel), OKL_ERROR_PROPERTY,
               "(OKL_CHECK) must be true, false, or the words warn and strict");
}

static char logged[4096];
static void keep_log(const char *text) { strncat(logged, text, sizeof logged - strlen(logged) - 1); }

Test(checking, warn_prints_each_fault_once_and_carries_on) {
  okl_set_log_handler(keep_log);
  for (int i = 0; i < 3; ++i) expect_silence("okl: {check: 'warn,strict'}", overrun);
  cr_expect_eq(occurrences(logged, "<string>:3:1: warning: out of bounds: write of y[64]"), 1, "%s", logged);
}

Test(checking, a_report_is_bounded) {
  const char *source = TILES;
  for (int i = 0; i < 30; ++i) source = format_text("%sy[n + %d] = 1;\n", source, i);
  expect_error(launch(format_text("%s" END, source), CHECKED), OKL_ERROR_LAUNCH,
               "further faults are not shown");
  cr_expect_eq(occurrences(okl_error_message(), "error:"), 20);
}

Test(checking, a_gpu_device_opens_on_the_cpu) {
  okl_set_log_handler(keep_log);
  okl_device *device;
  assert_ok(okl_device_open("mode: 'HIP', kernel: {okl: {check: true}}", &device));
  cr_expect_str_eq(okl_device_describe(device).mode, "Serial");
  expect_contains(logged, "check mode runs on the CPU, so this HIP device opens in Serial mode");
  okl_device_free(device);
  expect_contains(translate("CUDA", overrun, CHECKED)->source, "threadIdx");
}

static void *launch_often(void *kernel) {
  okl_memory *y = filled_ints(okl_kernel_device(kernel), LENGTH, 0, NULL);
  for (int i = 0; i < 50; ++i) {
    cr_expect_eq(okl_launch(kernel, LENGTH - 1, NULL, y), OKL_OK);
    expect_error(okl_launch(kernel, LENGTH, NULL, y), OKL_ERROR_LAUNCH,
                 "write of y[64] by block 3, lane i = 63;");
  }
  okl_memory_free(y);
  return NULL;
}

Test(checking, works_on_each_cpu_device_from_several_threads_and_is_refused_elsewhere) {
  for_each_device(device) {
    okl_kernel *kernel;
    okl_status status = okl_kernel_from_string(device, overrun, "run", CHECKED, &kernel);
    if (!strstr("Serial OpenMP", okl_device_describe(device).mode)) {
      expect_error(status, OKL_ERROR_UNSUPPORTED, "check mode runs on the CPU");
      continue;
    }
    assert_ok(status);
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, launch_often, kernel), 0);
    launch_often(kernel);
    pthread_join(thread, NULL);
    okl_kernel_free(kernel);
  }
}

#define BUFFERS(step)                                                                                        \
  BLOCKS "@shared int s[2][16];\n" LANES "s[0][t] = s[1][t] = t;\nfor (int k = 0; k < 4; ++k) " LANES        \
         "{\n" step "}" END

Test(checking, tells_the_rows_of_a_double_buffer_apart) {
  expect_silence(CHECKED, BUFFERS("s[(k + 1) % 2][t] = s[k & 1][15 - t] + s[(k + 1) % 2][t];"));
  expect_fault(BUFFERS("s[(k + 2) % 2][t] = s[k & 1][15 - t];" HERE), "race between lanes");
  expect_fault(BUFFERS("const int own = t & 1; s[1 - own][t] = s[own][15 - t];" HERE), "race between lanes");
  expect_fault(BUFFERS("s[k & 1][t] = 1; s[(k & 1) ^ 1][t] = s[(k & 1) ^ 1][15 - t];" HERE),
               "race between lanes");
}

Test(checking, needs_no_plug_in) {
  if (!have_program("gcc")) cr_skip_test("there is no gcc");
  expect_fault_with("okl: {check: true, compiler: 'gcc'}",
                    BLOCKS "@shared int s[16];\n@exclusive int r;\n" LANES
                           "{ int a[2] = {t, t}; r = s[t] = a[t % 2]; }\n" LANES
                           "y[16 * b + t] = r + s[t + 1];" HERE END,
                    "read of s[16] by block b = 0, lane t = 15", NULL);
}

/* The memory is never there to be touched. */
Test(checking, a_huge_argument_costs_only_what_is_touched) {
  int y[LENGTH] = {0};
  okl_memory *huge;
  assert_ok(okl_memory_wrap(serial_device(), OKL_INT32, (size_t)1 << 42, y, &huge));
  okl_kernel *kernel = build_kernel(serial_device(), TILES "y[i] += i;" END, CHECKED);
  assert_ok(okl_launch(kernel, LENGTH, NULL, huge));
  cr_expect_eq(y[LENGTH - 1], LENGTH - 1);
  okl_kernel_free(kernel);
  okl_memory_free(huge);
}
