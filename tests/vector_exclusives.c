/* Which exclusives the vector form computes again instead of storing them. */
#include "tests/support/vectors.h"

static bool is_recomputed(const char *source) {
  return strstr(vector_listing(source)->explanation, "computed again");
}

Test(vector_exclusives, an_index_follows_the_counters_of_the_loop_that_reads_it) {
  const char *source = APART("@exclusive int at;\n"                                   //
                             LANES(3) "{ const int own = 2 * t; at = x[b] + own; }\n" //
                                      "for (int u = 5; u > 2; --u; @inner) y[at] = u;");
  cr_expect(is_recomputed(source));
  expect_in_all_shapes(source, VALUE(0), IN(int, 1), OUT(int, 0, 5, 0, 4, 0, 3));
}

Test(vector_exclusives, a_load_is_repeated_only_under_its_own_conditions) {
#define GIVEN "@exclusive int at;\n" LANES(2) "if (n < 1) at = x[n];\n"
  const char *guarded = APART(GIVEN LANES(2) "if (n < 1) y[t] = at;");
  const char *bare = APART(GIVEN LANES(2) "{ const int early = at; y[t] = x[0] ? 5 : early; }");
  cr_expect(is_recomputed(guarded));
  cr_expect_not(is_recomputed(bare));
  expect_in_all_shapes(guarded, VALUE(0), IN(int, 7), OUT(int, 7, 7));
  expect_in_all_shapes(bare, VALUE(1), IN(int, 7), OUT(int, 5, 5));
}

Test(vector_exclusives, a_lane_that_was_given_nothing_loads_nothing) {
  cr_expect_not(
      is_recomputed(APART("@exclusive int at;\n"
                          "for (int j = 0; j < 2; ++j; @inner) " LANES(
                              2) "at = x[j];\n"
                                 "for (int j = 0; j < 3; ++j; @inner) " LANES(2) "y[2 * j + t] = at;")));
  cr_expect_not(
      is_recomputed(APART("@exclusive int at;\n" //
                          LANES(2) "{ if (n) goto done; at = x[n]; done:; }\n" LANES(2) "y[t] = at;")));
}

Test(vector_exclusives, a_value_from_one_trip_is_kept_for_the_next_and_for_after_the_loop) {
#define TRIPS(before, after)                                                                                 \
  APART("@exclusive int at;\nfor (int k = 0; k < 3; ++k) {\n" before LANES(1) "at = x[k];\n" LANES(          \
      1) "y[k] += at;\n}\n" after)
  cr_expect(is_recomputed(TRIPS("", "")));
  expect_in_all_shapes(TRIPS(LANES(1) "if (k) y[k] = 10 * at;\n", LANES(1) "y[3] = at;"), VALUE(0),
                       IN(int, 1, 2, 3), OUT(int, 1, 12, 23, 3));
}

Test(vector_exclusives, a_lane_that_sits_out_a_trip_keeps_its_value) {
  expect_in_all_shapes(APART("@exclusive int at;\nfor (int k = 0; k < 3; ++k) {\n"
                             "for (int t = 0; t < 3 - k; ++t; @inner) at = k;\n" LANES(3) "y[t] += at;\n}"),
                       VALUE(0), IN(int, 0), OUT(int, 3, 2, 0));
}

Test(vector_exclusives, what_may_change_is_not_read_again) {
  expect_in_all_shapes(
      APART("@exclusive int old, own;\nint count = n;\n" //
            LANES(2) "{ old = y[0]; own = count + t; }\n"
                     "count = 100;\n" LANES(1) "y[0] = 9;\n" LANES(2) "y[1 + t] = old + own;"),
      VALUE(3), IN(int, 0), OUT(int, 9, 3, 4));
}
