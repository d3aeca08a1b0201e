/* Finds the name that a misspelt one was meant to be, by edit distance. */
#include "okl/base/nearest.h"
#include "okl/base/text.h"

#include <stdlib.h>
#include <string.h>

/* Any edit costs EDIT, but a change of case only 1. */
enum { LONGEST = 64, EDIT = 4 };

static int least(int a, int b) { return a < b ? a : b; }
static int lower(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }

/* Counts insertions, deletions, replacements and swaps of neighbours. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length) {
  int rows[3][LONGEST + 1] = {{0}};
  for (int j = 0; j <= b_length; ++j) rows[0][j] = j * EDIT;
  for (int i = 1; i <= a_length; ++i) {
    int *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
    row[0] = i * EDIT;
    for (int j = 1; j <= b_length; ++j) {
      int replacing = a[i - 1] == b[j - 1] ? 0 : lower(a[i - 1]) == lower(b[j - 1]) ? 1 : EDIT;
      row[j] = least(above[j - 1] + replacing, least(above[j], row[j - 1]) + EDIT);
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = least(row[j], two_above[j - 2] + EDIT);
    }
  }
  return rows[a_length % 3][b_length];
}

void okl_consider(okl_nearest *nearest, const char *candidate) {
  size_t written_length = strlen(nearest->written), length = strlen(candidate);
  if (written_length > LONGEST || length > LONGEST) return;
  /* About a third of a name may be wrong, and nothing but the case of a very short one. */
  int allowed = written_length < 3 ? EDIT - 1 : (int)(written_length + 1) / 3 * EDIT;
  if (abs((int)written_length - (int)length) * EDIT > allowed) return;
  int distance = edit_distance(nearest->written, (int)written_length, candidate, (int)length);
  if (!distance || distance > allowed || (nearest->best && distance >= nearest->distance)) return;
  nearest->best = candidate;
  nearest->distance = distance;
}

const char *okl_suggestion(okl_arena *arena, const okl_nearest *nearest) {
  return nearest->best ? okl_format(arena, "; did you mean '%s'?", nearest->best) : "";
}
