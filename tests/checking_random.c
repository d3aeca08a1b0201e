/* Check mode reports a race just when a search of all pairs finds one. A table drives the kernel's accesses,
 * so that one compile serves all trials. TRIALS sets their number. */
#include "tests/support/support.h"

#include <stdlib.h>

enum { BLOCKS = 2, STEPS = 6, ROWS = 2, COLUMNS = 3, PLACES = BLOCKS * STEPS * ROWS * COLUMNS, CELLS = 2 };
enum { NOTHING, READ, WRITE, UPDATE, ATOMIC, KINDS };

/* An access is `kind + KINDS * cell`, and cells from CELLS on are shared. Steps 0 to 2 are in one loop over
 * the rows, and 0 is between its levels. Steps 3 and 4 each have a nest; 5 has one after a barrier. */
static const char source[] =
    "#define TOUCH(m, c) if (a % 5 == 1) sink[at] = m[c]; if (a % 5 == 2) m[c] = 1000 + at; \\\n"
    "  if (a % 5 == 3) m[c] += 7; if (a % 5 == 4) { @atomic m[c] += 7; }\n"
    "#define ACT(step, i) { const int at = ((b * 6 + step) * 2 + j) * 3 + i, a = table[at], c = a / 5; \\\n"
    "  if (c < 2) { TOUCH(y, c) } else { TOUCH(s, c - 2) } }\n"
    "#define ROWS for (int j = 0; j < 2; ++j; @inner)\n"
    "#define COLUMNS for (int i = 0; i < 3; ++i; @inner)\n"
    "@kernel void run(const int *table, int *y, int *sink) {\n"
    "  for (int b = 0; b < 2; ++b; @outer) {\n"
    "    @shared int s[2];\n"
    "    ROWS COLUMNS if (i == 0) s[j] = 0;\n"
    "    @barrier;\n"
    "    ROWS {\n"
    "#if BETWEEN\n"
    "      ACT(0, 0)\n"
    "#endif\n"
    "      COLUMNS ACT(1, i)\n"
    "      COLUMNS ACT(2, i)\n"
    "    }\n"
    "    ROWS COLUMNS ACT(3, i)\n"
    "    ROWS COLUMNS ACT(4, i)\n"
    "    @barrier;\n"
    "    ROWS COLUMNS ACT(5, i)\n"
    "  }\n"
    "}\n";

typedef struct place {
  int block, step, row, column;
} place;

static place place_at(int at) {
  return (place){at / COLUMNS / ROWS / STEPS, at / COLUMNS / ROWS % STEPS, at / COLUMNS % ROWS, at % COLUMNS};
}

static bool are_unordered(place a, place b, bool has_barriers) {
  if (a.block != b.block) return true;
  bool same_lane = a.row == b.row && a.column == b.column;
  if (a.step == b.step || (!has_barriers && a.step < 5 && b.step < 5)) return !same_lane;
  return a.step < 3 && b.step < 3 && a.row != b.row;
}

static bool has_race(const int *table, bool has_barriers) {
  for (int first = 0; first < PLACES; ++first) {
    for (int second = first + 1; table[first] && second < PLACES; ++second) {
      int a = table[first] % KINDS, b = table[second] % KINDS, cell = table[first] / KINDS;
      if (!b || cell != table[second] / KINDS || (a == b && (a == READ || a == ATOMIC))) continue;
      if (cell >= CELLS && place_at(first).block != place_at(second).block) continue;
      if (are_unordered(place_at(first), place_at(second), has_barriers)) return true;
    }
  }
  return false;
}

/* Mostly reads of one cell, since a race that a later read hides is the hard case. */
static void fill_table(int *table, bool has_between, unsigned *seed) {
  int cell = rand_r(seed) % (2 * CELLS), usual = rand_r(seed) % 4 ? READ : ATOMIC;
  int span = rand_r(seed) % 4 ? PLACES / BLOCKS : PLACES;
  for (int left = 2 + rand_r(seed) % 5; left > 0; --left) {
    int at = rand_r(seed) % span, kind = left > 2 ? usual : 1 + rand_r(seed) % (KINDS - 1);
    if (place_at(at).step || (has_between && !place_at(at).column))
      table[at] = kind + KINDS * (rand_r(seed) % 8 ? cell : cell ^ 1);
  }
}

static void expect_agreement(bool has_barriers) {
  okl_device *device = serial_device();
  okl_kernel *kernel =
      build_kernel(device, source,
                   format_text("defines: {BETWEEN: %d}, okl: {check: true, add_barriers: %d}", has_barriers,
                               has_barriers));
  okl_memory *table = filled_ints(device, PLACES, 0, NULL), *y = filled_ints(device, CELLS, 0, NULL),
             *sink = filled_ints(device, PLACES, 0, NULL);
  const char *wanted = getenv("TRIALS");
  int trials = wanted ? (int)strtol(wanted, NULL, 10) : 3000, races = 0;
  for (unsigned trial = 0; trial < (unsigned)trials; ++trial) {
    unsigned seed = trial * 2654435761U;
    int accesses[PLACES] = {0};
    fill_table(accesses, has_barriers, &seed);
    if (okl_memory_write(table, 0, PLACES, accesses) != OKL_OK) cr_assert_fail("%s", okl_error_message());
    bool is_racy = has_race(accesses, has_barriers);
    races += is_racy;
    if (okl_launch(kernel, table, y, sink) != (is_racy ? OKL_ERROR_LAUNCH : OKL_OK))
      cr_assert_fail("trial %u: %s", trial, is_racy ? "a race was missed" : okl_error_message());
  }
  cr_expect(races > trials / 10 && races < trials - trials / 10, "%d of %d have races", races, trials);
  okl_memory_free(table);
  okl_memory_free(y);
  okl_memory_free(sink);
  okl_kernel_free(kernel);
}

Test(checking_random, finds_just_the_races_that_there_are) { expect_agreement(true); }
Test(checking_random, finds_just_the_barriers_that_are_missing) { expect_agreement(false); }
