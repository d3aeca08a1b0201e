/* Counts the programs that reach each transformation of the vector form, by translating them. */
#include "tests/random/census.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A transformation shows in the explanation or the source, as a line that has `sign` and starts with `start`.
 */
static const struct transformation {
  const char *name, *start, *sign;
} transformations[] = {
    {"bounds on the rows", "if (okl_bound", "okl_y"},
    {"rows that run on", "", "running on from row to row"},
    {"rows that run together", "", "at a time from"},
    {"several columns", "", "at a time\n"},
    {"segments", "", "run in segments"},
    {"segments with a lane-by-lane fallback", "if (!okl_short)", "break"},
    {"lane by lane within bounds", "for (", "okl_x += 1)"},
    {"grouped accesses", "", "with its neighbours"},
    {"dense pairs", "", "sorted into two vectors"},
    {"dense pairs in any order of lanes", "", "move as whole vectors"},
    {"grouped stores", "*(", "shufflevector(okl_part"},
    {"masked accesses without branches", "long", "okl_nowhere"},
    {"butterfly loads", "okl_", "_swap("},
    {"butterfly stores", "*(", "_swap("},
    {"updates by a total", "", "by their total"},
    {"streaming stores", "", "nontemporal_store"},
    {"passes", "bool", "okl_has_passed"},
    {"absorbed block-stride loops", "vectorised: for (", " strider"},
    {"unrolled loops through records", "", "records are unrolled"},
    {"local tables", "static const", " lookup"},
    {"transposed flat arrays", "", "_table_transposed"},
    {"groups that need arguments apart", "", "!(okl_liberties & 4)"},
    {"segments of an unsigned dividend", "long", "okl_dividend = (unsigned"},
    {"segments that end at a wrap", "if (okl_dividend >= 0", "okl_left"},
    {"unsigned subscripts that may wrap", "okl_", "<= 42949672"},
    {"prefetches", "", "__builtin_prefetch(("},
    {"exclusives that are computed again", "", "computed again"},
};
enum { TRANSFORMATIONS = sizeof transformations / sizeof *transformations };

static int counts[TRANSFORMATIONS];

static bool shows(const struct transformation *wanted, const char *text) {
  for (const char *at = text; (at = strstr(at, wanted->sign)); ++at) {
    const char *line = at;
    while (line > text && line[-1] != '\n') --line;
    if (strncmp(line + strspn(line, " "), wanted->start, strlen(wanted->start)) == 0) return true;
  }
  return false;
}

/* The explanation, and after "vectorised: " each line of the kernel that it says was. */
static const char *with_loops(okl_arena *arena, const char *explanation, const char *kernel) {
  okl_text text = {.arena = arena};
  okl_text_put(&text, explanation);
  for (const char *at = explanation; (at = strstr(at, ": vectorised")); ++at) {
    const char *place = at, *line = kernel;
    while (*place != '>') --place;
    for (long number = strtol(place + strlen(">:"), NULL, 10); number > 1; --number)
      line = strchr(line, '\n') + 1;
    line += strspn(line, " ");
    okl_text_format(&text, "vectorised: %.*s\n", (int)strcspn(line, "\n"), line);
  }
  return okl_text_string(&text);
}

void count_transformations(okl_arena *arena, const program *p) {
  okl_json *properties;
  okl_listing *listing;
  if (okl_json_parse("okl: {vectorize: true, cpu: 'avx2', validate: false}", &properties) != OKL_OK ||
      okl_listing_new("OpenMP", (okl_input){.text = p->kernel}, NULL, properties, &listing) != OKL_OK)
    errx(2, "seed %u: %s", p->seed, okl_error_message());
  const char *explanation = with_loops(arena, listing->explanation, p->kernel);
  for (int i = 0; i < TRANSFORMATIONS; ++i)
    counts[i] += shows(&transformations[i], explanation) || shows(&transformations[i], listing->source);
  okl_listing_free(listing);
  okl_json_free(properties);
}

void print_census(void) {
  for (int i = 0; i < TRANSFORMATIONS; ++i) printf("%6d %s\n", counts[i], transformations[i].name);
}
