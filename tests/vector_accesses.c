/* Accesses that the vector form makes in its own way: in groups, as butterflies, under masks, past the caches
 * and, for @atomic updates, by their sum. */
#include "tests/support/vectors.h"

#include <math.h>

Test(vector_accesses, the_members_of_a_record_move_together_under_a_mask_too) {
  const char *source = "typedef struct { int a, b, c, d; } four;\n" //
      BLOCK(LANES(11) "if (x[t] >= 0) {\n"
                      "  const four *from = (const four *)(x + 11) + x[t];\n"
                      "  const int a = from->a, b = from->b, c = from->c, at = x[t];\n"
                      "  y[2 * at + 1] = a + b;\n"
                      "  y[2 * at] = c;\n"
                      "}");
  const char *text = vector_listing(source)->explanation;
  expect_contains(text, ":6:17: note: each lane moves this with its neighbours");
  expect_contains(text, ":8:3: note: each lane moves this with its neighbours");
  expect_in_all_shapes(source, VALUE(0),
                       IN(int, -999999, 2, -1, -1, -1, -1, -1, -1, -1, 0, 1, //
                          1, 2, 3, 4, 10, 20, 30, 40, 100, 200, 300, 400),
                       OUT(int, 3, 3, 30, 30, 300, 300));
}

Test(vector_accesses, a_constant_condition_hides_no_stride) {
  const char *source = BLOCK(LANES(3) "{\n"
                                      "  int from = 0;\n"
                                      "  if (2 > 3) from = t / 2;\n"
                                      "  else from = t;\n"
                                      "  y[1 == 1 ? t : t / 2] = x[from];\n"
                                      "}");
  cr_expect_null(strstr(vector_listing(source)->explanation, "note:"));
  expect_in_all_shapes(source, VALUE(0), IN(int, 7, 8, 9), OUT(int, 7, 8, 9));
}

Test(vector_accesses, a_group_takes_in_nothing_past_an_array_and_passes_no_store) {
  expect_in_all_shapes(BLOCK(LANES(2) "{\n"
                                      "  int *own = y + 3 * x[t];\n"
                                      "  const int first = own[0], second = own[1];\n"
                                      "  y[n + 3 * x[t]] = first + second;\n"
                                      "  own[0] = own[2] + own[1];\n"
                                      "}"),
                       VALUE(2), IN(int, 1, 0),
                       INOUT(LIST(int, 1, 2, 0, 10, 20, 0), LIST(int, 5, 2, 3, 50, 20, 30)));
}

Test(vector_accesses, signed_and_unsigned_comparisons_give_different_subscripts) {
  expect_in_all_shapes(BLOCK(LANES(3) "{\n"
                                      "  const long v = x[t];\n"
                                      "  y[t] = x[v < 1] - x[(unsigned long)v < 1];\n"
                                      "}"),
                       VALUE(0), IN(int, -5, 0, 9), OUT(int, 5, 0, 0));
}

Test(vector_accesses, a_butterfly_reaches_its_partners_at_any_gap) {
  const char *source = BLOCK(LANES(64) "if (t % 3) y[t ^ n] = 100 * x[t ^ (n / 2)] + t;");
  expect_contains(vector_listing(source)->source, "_swap(");
  for (int n = 1; n < 64; n = 5 * n + 1) {
    int x[64], y[64];
    for (int t = 0; t < 64; ++t) x[t] = t, y[t ^ n] = t % 3 ? 100 * (t ^ (n / 2)) + t : 0;
    expect_in_all_shapes(source, VALUE(n), IN_ARRAY(x), OUT_ARRAY(y));
  }
}

Test(vector_accesses, the_partners_of_inactive_lanes_may_lie_far_outside_a_shared_array) {
  const char *source = BLOCK("@shared int s[8];\n"                                                         //
                             LANES(67108872) "if (t >= 67108856) if (x[t - 67108856]) s[t ^ n] = t - n;\n" //
                             LANES(8) "y[t] = s[t];");
  expect_contains(vector_listing(source)->source, "masked_store");
  expect_in_all_shapes(source, VALUE(67108856), IN(int, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0),
                       OUT(int, 0, 1, 2, 3, 4, 5, 6, 7));
}

Test(vector_accesses, lanes_below_a_constant_need_no_masked_store) {
  const char *source = BLOCK("@shared int s[16];\n" LANES(16) "{ s[t] = t; if (t < 7) y[t] = x[x[t]]; }");
  cr_expect_null(strstr(vector_listing(source)->source, "masked_store"));
  expect_in_all_shapes(source, VALUE(0), IN(int, 1, 2, 3, 4, 5, 6, 0), OUT(int, 2, 3, 4, 5, 6, 0, 1));
}

Test(vector_accesses, a_masked_store_at_either_end_of_a_shared_array_spares_its_neighbours) {
  const char *source = BLOCK("@shared int before[3], s[3], after[3];\n"                                   //
                             LANES(3) "before[t] = s[t] = after[t] = n;\n"                                //
                             LANES(32) "{ if (x[0] == t) s[t - 31] = 1; if (x[1] == t) s[2 + t] = 2; }\n" //
                             LANES(3) "y[t] = before[t] + s[t] + after[t];");
  cr_expect_null(strstr(vector_listing(source)->source, "masked_store"));
  expect_in_all_shapes(source, VALUE(10), IN(int, 31, 0), OUT(int, 21, 30, 22));
}

Test(vector_accesses, active_lanes_update_one_address_by_their_total) {
  const char *source =
      BLOCK("@shared int s[1];\n" LANES(1) "s[0] = 0;\n" LANES(21) "if (t % 5 != n) {\n"
                                                                   "  @atomic s[0] -= t;\n"
                                                                   "  @atomic y[1] &= ~(1 << t);\n"
                                                                   "  @atomic y[2] |= 1 << t;\n"
                                                                   "  @atomic y[3] ^= x[0];\n"
                                                                   "}\n" LANES(1) "@atomic y[0] += s[0];");
  expect_contains(vector_listing(source)->explanation, "by their total");
  expect_in_all_shapes(source, VALUE(1), IN(int, 6),
                       INOUT(LIST(int, 0, 0x1fffff, 0, 0), LIST(int, -176, 0x10842, 0x1ef7bd, 6)));
}

Test(vector_accesses, an_atomic_may_take_its_address_from_an_update_that_runs_lane_by_lane) {
  expect_in_all_shapes(BLOCK(LANES(4) "{\n"
                                      "  const int before = y[x[t]], at = x[4];\n"
                                      "  y[x[t]] = before + 1;\n"
                                      "  @atomic y[at] += t;\n"
                                      "}"),
                       VALUE(0), IN(int, 3, 1, 0, 2, 4), OUT(int, 1, 1, 1, 1, 6));
}

Test(vector_accesses, a_thread_sums_more_addresses_than_its_table_holds) {
  enum { BINS = 50000 };
  static float expected[BINS];
  for (int i = 0; i < 8 * BINS; ++i) expected[(i % 3 ? i / 2 : i * 4099L) % BINS] -= 0.25F * (float)(i % 7);
  expect_run("@kernel void run(int n, int bins, float *y) {\n"
             "  for (int i = 0; i < n; ++i; @tile(64, @outer, @inner))\n"
             "    @atomic y[(i % 3 ? i / 2 : i * 4099L) % bins] -= 0.25f * (i % 7);\n"
             "}\n",
             VALUE(8 * BINS), VALUE(BINS), OUT_ARRAY(expected));
}

static okl_device *openmp_device(void) {
  for_each_device(device) if (strcmp(okl_device_describe(device).mode, "OpenMP") == 0) return device;
  cr_skip_test("this needs OpenMP");
}

/* Runs `body` on one lane, with `alias` for the second of y's ints, and returns the first. */
static int seen_through(const char *alias, const char *body) {
  okl_device *device = openmp_device();
  const char *source = format_text("int first(int **rows) { return rows[0][0]; }\n"
                                   "@kernel void run(int n, int *y, %s, int *seen) {\n"
                                   "  for (int i = 0; i < 1; ++i; @tile(1, @outer, @inner)) { %s }\n"
                                   "}\n",
                                   alias, body);
  okl_kernel *kernel = build_kernel(device, source, NULL);
  okl_memory *y = filled_ints(device, 2, 0, NULL), *seen = filled_ints(device, 1, 0, NULL), *second;
  int *address = (int *)okl_memory_host(y) + 1, found;
  if (strstr(alias, "**")) assert_ok(okl_memory_new(device, sizeof address, (void *)&address, &second));
  else if (strstr(alias, "unused")) second = filled_ints(device, 1, 0, NULL);
  else assert_ok(okl_memory_slice(y, 1, 1, &second));
  assert_ok(okl_launch(kernel, 1, y, second, seen));
  assert_ok(okl_memory_read(seen, 0, 1, &found));
  okl_memory_free(second);
  okl_memory_free(seen);
  okl_memory_free(y);
  okl_kernel_free(kernel);
  return found;
}

Test(vector_accesses, an_addition_is_not_held_back_from_code_that_could_see_it) {
  cr_expect_eq(seen_through("int *alias", "@atomic y[n] += 5; *seen = *alias;"), 5);
  cr_expect_eq(seen_through("int *unused", "@atomic y[n] += 5; *seen = y[1];"), 5);
  cr_expect_eq(seen_through("int *unused", "@atomic *(n + y) += 5; *seen = y[1];"), 5);
  cr_expect_eq(seen_through("int **rows", "@atomic y[n] += 5; *seen = rows[0][0];"), 5);
  cr_expect_eq(seen_through("int **rows", "@atomic y[n] += 5; *seen = first(rows);"), 5);
}

Test(vector_accesses, a_large_launch_streams_every_element_whatever_its_alignment) {
  const char *source = BLOCK_OF("n; b += 200", LANES(200) "if (b + t < n) y[b + t] = x[0];");
  expect_contains(vector_listing(source)->source, "nontemporal_store");
  enum { COUNT = 12 << 20 };
  okl_device *device = openmp_device();
  okl_kernel *kernel = build_kernel(device, source, NULL);
  okl_memory *x = filled_ints(device, 1, 7, NULL), *y = filled_ints(device, COUNT + 2, 0, NULL), *inside;
  assert_ok(okl_memory_slice(y, 8, COUNT - 7, &inside));
  assert_ok(okl_launch(kernel, COUNT - 7, x, inside));
  const int *found = okl_memory_host(y);
  size_t wrong = 0;
  for (int i = 0; i < COUNT + 2; ++i) wrong += found[i] != (i >= 8 && i <= COUNT ? 7 : 0);
  cr_expect_eq(wrong, 0);
  okl_memory_free(inside);
  okl_memory_free(y);
  okl_memory_free(x);
  okl_kernel_free(kernel);
}

Test(vector_accesses, a_tile_may_prefetch_past_the_end_of_its_array) {
  const char *source = BLOCK("for (int j = 0; j < 2; ++j; @inner)\n" LANES(3) "y[3 * j + t] = x[n * j + t];");
  expect_contains(vector_listing(source)->source, "__builtin_prefetch");
  expect_in_all_shapes(source, VALUE(4), IN(int, 1, 2, 3, 0, 4, 5, 6), OUT(int, 1, 2, 3, 4, 5, 6));
}

Test(vector_accesses, a_block_of_several_loops_fetches_the_next_one_while_it_computes) {
  const char *source = BLOCK_OF("n; ++b", "@shared int s[64];\n"       //
                                LANES(64) "s[t] = x[64 * x[b] + t];\n" //
                                LANES(64) "{ int sum = 0; for (int k = 0; k < 64; ++k) sum += s[k] * (k == "
                                          "t); if (t == 3) y[b] = sum; }");
  expect_contains(vector_listing(source)->source, "okl_fetch(okl_ahead");
  /* The steps of the list lead far past the end of the array. */
  expect_in_all_shapes(source, VALUE(4), IN(int, 0, 1, 2, 3, [67] = 7, [131] = 8, [195] = 9, [255] = 0),
                       OUT(int, 3, 7, 8, 9));
}

Test(vector_accesses, lanes_share_a_local_array_of_literals_unless_one_changes_it) {
  const char *source = "int digit(int k) { const int w[] = {7, 8, 9}; return w[k]; }\n" //
      BLOCK("const int first = digit(n);\n"                                             //
            LANES(3) "{\n"
                     "  int w[3] = {10, 2 * 10}, own[2] = {100, 200}, &last = own[1];\n"
                     "  last += 100 * t;\n"
                     "  y[t] = first * 1000 + own[x[t] & 1] + w[x[t]] + digit(x[t]);\n"
                     "}");
  expect_contains(vector_listing(source)->source, "static const int w");
  expect_in_all_shapes(source, VALUE(0), IN(int, 2, 1, 0), OUT(int, 7109, 7328, 7117));
}

#define READS_COLUMNS(head)                                                                                  \
  BLOCK("@shared int s[15];\n" LANES(15) "s[t] = x[0] + t;\n" head "if (t != 0 && x[t])\n"                   \
                                         "  for (int m = 0; m < 3; ++m) y[t] += s[3 * t + m - 3] << 8 * m;")

Test(vector_accesses, a_flat_shared_array_is_read_by_columns_from_a_transposed_copy) {
  const char *sources[] = {READS_COLUMNS(LANES(6)),
                           READS_COLUMNS("for (long t = 0; t < (long)n; ++t; @inner)")};
  expect_contains(vector_listing(sources[0])->source, "s_transposed");
  for (int i = 0; i < 2; ++i)
    expect_in_all_shapes(sources[i], VALUE(6), IN(int, 1, 1, 1, 0, 1, 1),
                         OUT(int, 0, 0x030201, 0x060504, 0, 0x0c0b0a, 0x0f0e0d));
}

Test(vector_accesses, an_unsigned_subscript_may_wrap_in_lanes_that_are_masked) {
  const char *source =
      BLOCK(LANES(19) "{ const unsigned k = t - (unsigned)n; if (k < 15) y[k] = x[k] + t; }");
  int x[15], y[15];
  for (int k = 0; k < 15; ++k) x[k] = 100 * k, y[k] = 101 * k + 3;
  expect_contains(vector_listing(source)->source, "<= 4294967288U");
  expect_in_all_shapes(source, VALUE(3), IN_ARRAY(x), OUT_ARRAY(y));
}

Test(vector_accesses, only_the_padding_of_a_row_is_overwritten) {
  const char *source = BLOCK("@exclusive int e;\n" //
                             LANES(5) "e = x[t];\n" LANES(3) "e = -x[t];\n" LANES(5) "y[t] = e;");
  expect_in_all_shapes(source, VALUE(0), IN(int, 1, 2, 3, 4, 5), OUT(int, -1, -2, -3, 4, 5));
}

Test(vector_accesses, accesses_are_grouped_across_another_argument_only_if_it_lies_apart) {
  /* `return` gives the loop a label, and `/ n` a second reason to fall back. */
  const char *source = BLOCK(LANES(3) "{\n"
                                      "  const int at = 4 * (t % n) + t / n;\n"
                                      "  if (x[at] < 0) return;\n"
                                      "  y[at + 1] = x[at] + 1;\n"
                                      "  y[at + 2] = x[at + 1] + 1;\n"
                                      "}");
  expect_contains(forced_listing(source)->source, "okl_liberties & 4");
  int x[] = {10, 20, 0, 0, -1, 0, 0, 0, 30, 40, 0};
  expect_in_all_shapes(source, VALUE(8), IN_ARRAY(x), OUT(int, 0, 11, 21, 0, 0, 0, 0, 0, 0, 31, 41));

  okl_device *device = openmp_device();
  okl_kernel *kernel = build_kernel(device, source, "okl: {vectorize_always: true}");
  okl_memory *both = filled_ints(device, COUNT_OF(x), 0, NULL);
  assert_ok(okl_launch(kernel, 8, both, both));
  assert_ok(okl_memory_read(both, 0, OKL_ALL, x));
  cr_expect_arr_eq(x, LIST(int, 0, 1, 2, 0, 0, 1, 2, 0, 0, 1, 2), sizeof x);
  okl_memory_free(both);
  okl_kernel_free(kernel);
}

Test(vector_accesses, a_sine_and_a_cosine_of_one_argument_are_both_inline) {
  const char *source = "@kernel void run(const double *x, double *y) {\n"
                       "  for (int t = 0; t < 4; ++t; @tile(4, @outer, @inner)) {\n"
                       "    const double angle = x[t], sine = sin(angle), cosine = cos(angle);\n"
                       "    y[t] = sine, y[t + 4] = cosine;\n"
                       "  }\n"
                       "}\n";
  double x[] = {0.5, -40, 1e6, 1e22}, y[8];
  for (int t = 0; t < 4; ++t) y[t] = sin(x[t]), y[t + 4] = cos(x[t]);
  cr_expect_null(strstr(vector_listing(source)->source, "_ZGV"));
  expect_in_all_shapes(source, IN_ARRAY(x), NEAR_ARRAY(1e-15, y));
}
