/* OKL_PROFILE: the table and the trace that tests/profiled leaves at its exit. */
#include "tests/support/support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

TestSuite(profiling, .timeout = 300);

static const char source[] = "@kernel void add(int n, int *x) {\n"
                             "  for (int i = 0; i < n; ++i; @tile(16, @outer, @inner)) ++x[i];\n"
                             "}\n";

static const char *run_with(int status, const char *variables, const char *arguments) {
  write_test_file("add.okl", source);
  return shell(status,
               format_text("%s '%s' %s", variables, built_file("tests/profiled/profiled"), arguments));
}

typedef struct row {
  double calls, milliseconds, mean, share, translate, compile; /* 0 for a dash. */
} row;

static row row_of(const char *table, const char *name) {
  const char *line = strstr(table, name);
  cr_assert_not_null(line, "no '%s' in:\n%s", name, table);
  while (line > table && line[-1] != '\n') --line;
  double figures[6];
  for (int i = 0; i < 6; ++i) {
    line += strspn(line, " ");
    figures[i] = strtod(line, NULL);
    line += strcspn(line, " ");
  }
  return (row){figures[0], figures[1], figures[2], figures[3], figures[4], figures[5]};
}

static const char *text_of(const okl_json *event, const char *path) {
  return okl_json_text(okl_json_find(event, path), "");
}

static int64_t nanoseconds(const okl_json *event, const char *key) {
  return llround(1000 * okl_json_real(okl_json_find(event, key), -1));
}

static int count_events(const char *file, const char *name) {
  okl_json *trace;
  assert_ok(okl_json_read(test_path(file), &trace));
  int count = 0;
  for (const okl_json *event = okl_json_at(trace, 0); event; event = okl_json_next(event))
    count += strcmp(text_of(event, "name"), name) == 0;
  okl_json_free(trace);
  return count;
}

/* Perfetto drops a slice that partly overlaps another on its track. Events are written as they end, so one
 * follows the one before, or is a replay that holds it. */
static void expect_nested_slices(const char *file) {
  okl_json *trace;
  assert_ok(okl_json_read(test_path(file), &trace));
  const okl_json *before = NULL;
  for (const okl_json *event = okl_json_at(trace, 0); event; event = okl_json_next(event)) {
    if (strcmp(text_of(event, "ph"), "X") != 0) continue;
    int64_t start = nanoseconds(event, "ts"), end = start + nanoseconds(event, "dur");
    cr_assert(start > 0 && end >= start && *text_of(event, "pid") && *text_of(event, "tid"));
    if (before && strcmp(text_of(event, "tid"), text_of(before, "tid")) == 0) {
      int64_t first = nanoseconds(before, "ts"), last = first + nanoseconds(before, "dur");
      cr_assert(strcmp(text_of(event, "cat"), "graph") == 0 ? start <= first && end >= last : start >= last);
    }
    before = event;
  }
  okl_json_free(trace);
}

Test(profiling, launches_copies_replays_and_builds_show_in_the_table_and_the_trace) {
  for (int i = 0; okl_mode_at(i); ++i) {
    const char *mode = okl_mode_at(i);
    if (!is_tested(mode)) continue;
    const char *table = run_with(0, format_text("OCCA_CACHE_DIR=%s OKL_PROFILE=run.json", mode),
                                 format_text("%s add.okl transfer replay crowd launch", mode));
    row add = row_of(table, format_text("%-6s  add  ", mode)), replays = row_of(table, "[graph replay]");
    cr_expect(add.calls == 10 + 6000 + 3 && add.milliseconds > 0 && add.translate > 0 && add.compile > 0,
              "%s", table);
    cr_expect(replays.calls == 10 && replays.mean > 0 && replays.share == 0, "%s", table);
    cr_expect_eq(row_of(table, "[copy]  0.011 MB at").calls, 11);
    cr_expect_eq(
        row_of(table, "[write]").calls + row_of(table, "[read]").calls + row_of(table, "[fill]").calls, 3);
    expect_contains(table, "/run.json\n");

    cr_expect_eq(count_events("run.json", "add"), add.calls);
    cr_expect_eq(count_events("run.json", "graph replay"), 10);
    cr_expect_eq(count_events("run.json", "compile add"), 1);
    expect_nested_slices("run.json");
  }
}

Test(profiling, the_variable_turns_it_on_or_is_refused) {
  cr_expect_str_empty(run_with(0, "", "Serial add.okl launch"));
  cr_expect_str_empty(run_with(0, "OKL_PROFILE=0", "Serial add.okl launch"));
  const char *table = run_with(0, "OKL_PROFILE=1", "Serial add.okl launch free");
  row add = row_of(table, "  add  ");
  cr_expect(add.calls == 3 && add.compile == 0 && add.share == 100 && !strstr(table, "trace"), "%s", table);
  expect_contains(run_with(1, "OKL_PROFILE=trace", "Serial add.okl"),
                  "OKL_PROFILE must be 0, 1 or a path that ends in .json, not 'trace'");
  expect_contains(run_with(1, "OKL_PROFILE=no/run.json", "Serial add.okl"),
                  "cannot write the trace 'no/run.json' that OKL_PROFILE names: No such file");
  shell(0, "ln -s /dev/full full.json");
  expect_contains(run_with(0, "OKL_PROFILE=full.json", "Serial add.okl launch"), "full.json': No space left");
}

Test(profiling, a_path_stays_text) {
  write_test_file("a \"b\\\n\xc3\xa9\xff\xed\xa0\x80%s.okl", source);
  const char *table = run_with(0, "OKL_PROFILE='my run.json'", "Serial a\\ *.okl launch");
  expect_contains(table, "a \"b\\?\xc3\xa9");
  expect_contains(shell(0, "cat 'my run.json'"),
                  "a \\\"b\\\\\\u000a\xc3\xa9\ufffd\ufffd\ufffd\ufffd%s.okl\"}}");
  cr_expect_eq(count_events("my run.json", "add"), 3);
}

Test(profiling, ranks_and_children_have_their_own_files) {
  expect_contains(run_with(0, "PMI_RANK=12 OKL_PROFILE=run.json", "Serial add.okl launch"),
                  ", rank 12) over");
  cr_expect_eq(count_events("run.rank12.json", "add"), 3);

  const char *tables = run_with(0, "OKL_PROFILE=run.json", "Serial add.okl launch fork launch");
  cr_expect_eq(row_of(tables, "  add  ").calls, 1);
  shell(0, "mv run.pid*.json forked.json");
  cr_expect_eq(count_events("forked.json", "add"), 1);
  cr_expect_eq(count_events("run.json", "add"), 6);

  run_with(0, "OKL_PROFILE=run.json", "Serial add.okl launch spawn");
  shell(0, "mv run.pid*.json spawned.json");
  cr_expect_eq(count_events("spawned.json", "fill"), 1);
  cr_expect_eq(count_events("run.json", "add"), 3);
}

Test(profiling, the_trace_is_written_as_it_happens_in_whole_events) {
  cr_expect_str_empty(run_with(0, "OKL_PROFILE=run.json", "Serial add.okl crowd vanish"));
  shell(0, "echo ] >> run.json");
  cr_expect_gt(count_events("run.json", "add"), 5000);
}
