/* What the vector form makes of the loops in a lane's body: those by which the lanes stride over a range
 * turn into @inner loops, and short ones through a record are unrolled. */
#include "tests/support/vectors.h"

#define STRIDES(type, first, end, lanes) "for (" #type " k = " #first "; k < " #end "; k += " #lanes ") "

static bool is_absorbed(const char *source) {
  return !strstr(forced_listing(source)->explanation, "lanes leave this loop");
}

Test(vector_loops, lanes_that_stride_over_a_range_become_its_lanes) {
  const char *source = APART("for (int j = 0; j < 2; ++j; @inner) " LANES(
      2) "{\n"
         "  const int own = 2 * j + t, first = n - 1;\n"
         "  y[own] = 100;\n"
         "  " STRIDES(long, first + own, n + 8, 4) "{\n"
                                                   "    const long at = k - first;\n"
                                                   "    y[at] = y[at] + x[at] * k;\n"
                                                   "  }\n"
                                                   "}");
  cr_expect(is_absorbed(source));
  expect_in_all_shapes(source, VALUE(0), IN(int, 1, 1, 1, 1, 1, 2, 2, 2, 2),
                       OUT(int, 99, 100, 101, 102, 3, 8, 10, 12, 14));
}

Test(vector_loops, the_range_may_come_from_an_argument_that_nothing_writes) {
  const char *source = APART("@exclusive int first;\n" LANES(2) "first = x[0];\n" //
                             LANES(2) STRIDES(int, first + t, x[1], 2) "y[k] = k;");
  cr_expect(is_absorbed(source));
  expect_in_all_shapes(source, VALUE(0), IN(int, 1, 4), OUT(int, 0, 1, 2, 3, 0));
}

Test(vector_loops, a_lane_that_leaves_early_makes_no_trips) {
  expect_in_all_shapes(APART(LANES(4) "{ if (x[t]) return; " STRIDES(int, t, n, 4) "y[k] = 1; }"), VALUE(7),
                       IN(int, 0, 1, 0, 0), OUT(int, 1, 0, 1, 1, 1, 0, 1));
}

Test(vector_loops, trips_that_come_back_to_an_element_keep_their_order) {
  expect_in_all_shapes(APART(LANES(2) STRIDES(int, t, n, 2) "{ y[k % 2] = k; if (x[k]) y[k % 2] = 9; }"),
                       VALUE(4), IN(int, 1, 0, 0, 1), OUT(int, 2, 9));
  expect_in_all_shapes(
      APART(LANES(2) STRIDES(int, t, n, 2) "{ int &own = y[k % 2]; own = k; if (x[k]) own = 9; }"), VALUE(4),
      IN(int, 1, 0, 0, 1), OUT(int, 2, 9));
  expect_in_all_shapes(APART(LANES(2) STRIDES(int, t, n, 2) "y[k % 2] += x[k];"), VALUE(5),
                       IN(int, 1, 2, 3, 4, 5), OUT(int, 9, 6));
}

Test(vector_loops, a_helper_may_read_what_an_earlier_trip_wrote) {
  const char *source = "struct view { const int *data; };\n"
                       "int at(view v, int k) { return v.data[k]; }\n" //
      BLOCK("const view v = {y};\n" LANES(2) STRIDES(int, t, n, 2) "y[k + 2] = at(v, k) + 1;");
  cr_expect_str_empty(vector_listing(source)->warnings);
  expect_in_all_shapes(source, VALUE(4), IN(int, 0), OUT(int, 0, 0, 1, 1, 2, 2));
}

Test(vector_loops, the_end_of_a_range_may_take_many_steps_to_find) {
  expect_in_all_shapes(
      APART(LANES(2) "{\n"
                     "  const int a = n + n, c = a + a, d = c + c, e = d + d, f = e + e, g = f + f;\n"
                     "  " STRIDES(int, t, g / 16, 2) "y[k] = k;\n"
                                                     "}"),
      VALUE(1), IN(int, 0), OUT(int, 0, 1, 2, 3));
}

Test(vector_loops, a_short_loop_through_a_record_is_unrolled_with_its_jumps) {
  const char *source = BLOCK(LANES(3) "{\n"
                                      "  int sum = 0, at = 3 + 4 * x[t];\n"
                                      "  for (int c = 0; c < 4; ++c) sum += (c + 1) * x[at + c];\n"
                                      "  for (int c = 0; c < 4; ++c) {\n"
                                      "    if (c == t) continue;\n"
                                      "    if (c == n) break;\n"
                                      "    y[4 * t + c] = sum + c;\n"
                                      "  }\n"
                                      "}");
  expect_contains(forced_listing(source)->explanation, "with its neighbours");
  expect_in_all_shapes(source, VALUE(2), IN(int, 1, 0, 1, 1, 1, 1, 1, 0, 0, 0, 5),
                       OUT(int, 0, 21, 0, 0, 10, 0, 0, 0, 20, 21, 0, 23));
}

Test(vector_loops, trips_that_never_run_are_no_race) {
  const char *source = BLOCK(LANES(3) "for (int c = 0; c < 4; ++c) { if (c == n) break; y[2 * t + c] = t; }");
  cr_expect_str_empty(vector_listing(source)->warnings);
  expect_in_all_shapes(source, VALUE(2), IN(int, 0), OUT(int, 0, 0, 1, 1, 2, 2));
}

Test(vector_loops, a_variable_of_the_block_that_lanes_write_is_not_the_same_in_all) {
  expect_in_all_shapes(APART("int own;\n" LANES(2) "{ own = x[t]; " STRIDES(int, t, own, 2) "y[k] = own; }"),
                       VALUE(0), IN(int, 5, 2), OUT(int, 5, 2, 5, 0, 5));
}
