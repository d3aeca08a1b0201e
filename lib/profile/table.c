/* The table that a profiled process prints at exit. */
#include "lib/base/file.h"
#include "lib/profile/parts.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

/* By the time that they ran, and then by that of their builds. */
static int compare_rows(const void *first, const void *second) {
  const okl_profile_row *a = *(const okl_profile_row *const *)first,
                        *b = *(const okl_profile_row *const *)second;
  for (int i = 0; i < OKL_ACTIVITIES; ++i)
    if (a->time[i] != b->time[i]) return a->time[i] < b->time[i] ? 1 : -1;
  return 0;
}

static bool is_used(const okl_profile_row *row) {
  return row->calls || row->time[OKL_TRANSLATING] || row->time[OKL_COMPILING];
}

/* A path must not be able to start a line, or steer the terminal. */
static void print_text(FILE *out, const char *text) {
  for (; *text; ++text) fputc((unsigned char)*text < ' ' || *text == '\x7f' ? '?' : *text, out);
}

static void print_figure(FILE *out, int width, int decimals, double figure, bool is_known) {
  if (is_known) fprintf(out, " %*.*f", width, decimals, figure);
  else fprintf(out, " %*s", width, "-");
}

static void print_row(FILE *out, const okl_profile_row *row, double total) {
  const okl_subject *subject = &row->subject;
  double time = (double)row->time[OKL_RUNNING];
  fprintf(out, "%10" PRIu64, row->calls);
  print_figure(out, 12, 3, time / 1e6, row->calls);
  print_figure(out, 11, 3, time / 1e3 / (double)(row->calls + !row->calls), row->calls);
  print_figure(out, 5, 1, time > 0 ? 100 * time / total : 0, row->calls && subject->kind != OKL_OF_REPLAY);
  print_figure(out, 12, 2, (double)row->time[OKL_TRANSLATING] / 1e6, row->time[OKL_TRANSLATING]);
  print_figure(out, 10, 2, (double)row->time[OKL_COMPILING] / 1e6, row->time[OKL_COMPILING]);
  fprintf(out, subject->kind == OKL_OF_KERNEL ? "  %-6s  " : "  %-6s  [", subject->mode);
  print_text(out, subject->name);
  fputs(subject->kind == OKL_OF_KERNEL ? "  " : "]", out);
  print_text(out, subject->file);
  if (subject->kind == OKL_OF_TRANSFER)
    fprintf(out, "  %.3f MB at %.2f GB/s", row->bytes / 1e6, time > 0 ? row->bytes / time : 0);
  fputc('\n', out);
}

static void print_rows(FILE *out, const okl_profile_row *rows) {
  size_t count = 0;
  double total = 0;
  for (const okl_profile_row *row = rows; row; row = row->next, ++count)
    if (row->subject.kind != OKL_OF_REPLAY) total += (double)row->time[OKL_RUNNING];
  const okl_profile_row **sorted = calloc(count + 1, sizeof(okl_profile_row *));
  if (!sorted) return;
  for (size_t i = 0; i < count; ++i, rows = rows->next) sorted[i] = rows;
  qsort(sorted, count, sizeof(okl_profile_row *), compare_rows);
  fprintf(out, "%10s %12s %11s %5s %12s %10s  %-6s  %s\n", "calls", "total ms", "mean us", "%",
          "translate ms", "compile ms", "mode", "kernel");
  for (size_t i = 0; i < count; ++i)
    if (is_used(sorted[i])) print_row(out, sorted[i], total);
  free(sorted);
}

/* In one write, so that the tables of ranks do not mix; and not to the log's handler, which may be gone. */
void okl_print_table(okl_process process, const okl_profile_row *rows, int64_t elapsed, const char *trace) {
  okl_bytes text = {0};
  FILE *out = open_memstream(&text.bytes, &text.length);
  if (!out) return;
  fprintf(out, "okl: profile of %s (process %d", program_invocation_short_name, process.id);
  if (process.rank >= 0) fprintf(out, ", rank %ld", process.rank);
  fprintf(out, ") over %.3f s\n", (double)elapsed / 1e9);
  print_rows(out, rows);
  if (trace) {
    fputs("okl: the trace is in ", out);
    print_text(out, trace);
    fputc('\n', out);
  }
  if (fclose(out) == 0) fwrite(text.bytes, 1, text.length, stderr);
  free(text.bytes);
}
