/* What errors and warnings look like, and where they point. */
#include "tests/support/support.h"

#define KERNEL                                                                                               \
  "@kernel void run(int *y) { for (int i = 0; i < 4; ++i; @tile(2, @outer, @inner)) y[i] = 0; }\n"

/* The messages for `source`, which has errors and is called k.okl. */
static const char *errors_of(const char *source, const char *properties) {
  okl_json *json;
  okl_listing *listing;
  assert_ok(okl_json_parse(properties, &json));
  cr_assert_eq(okl_listing_new(NULL, (okl_input){"k.okl", source}, NULL, json, &listing), OKL_ERROR_SOURCE);
  okl_json_free(json);
  return format_text("%s\n", okl_error_message());
}

static int occurrences(const char *text, const char *words) {
  int count = 0;
  for (; (text = strstr(text, words)); ++text) ++count;
  return count;
}

static const char *repeated(const char *piece, int count) {
  const char *text = "";
  while (count--) text = format_text("%s%s", text, piece);
  return text;
}

Test(messages, show_the_place_the_line_and_a_caret) {
  expect_contains(errors_of("\nconst int a = 1 `;\n" KERNEL, ""),
                  "k.okl:2:17: error: stray '`' in the source\n"
                  "const int a = 1 `;\n"
                  "                ^\n");
}

Test(messages, the_caret_follows_tabs_and_utf8) {
  const char *messages = errors_of("\t/* é漢 */\t`\n" KERNEL, "");
  expect_contains(messages, "k.okl:1:11: error");
  expect_contains(messages, "\t/* é漢 */\t`\n\t         \t^\n");
}

Test(messages, lines_are_counted_through_splices_and_any_line_end) {
  const char *messages = errors_of("// a \\\r\n b\rconst \\\n\\\n int ` a = 1;\r\n" KERNEL, "");
  expect_contains(messages, "k.okl:5:6: error");
  expect_contains(messages, "\n int ` a = 1;\n     ^\n");
}

Test(messages, a_long_line_is_shown_around_the_caret) {
  const char *padding = repeated("/* padding */", 300);
  const char *messages = errors_of(format_text("%s`%s\n" KERNEL, padding, padding), "");
  expect_contains(messages, "k.okl:1:3901: error");
  cr_assert_lt(strlen(messages), 400);
  const char *line = strchr(messages, '\n') + 1, *caret_line = strchr(line, '\n') + 1;
  cr_expect_eq(line[strchr(caret_line, '^') - caret_line], '`');
}

Test(messages, control_bytes_never_reach_the_terminal) {
  const char *messages = errors_of("#error \"\033[2J\a\xFF\"\n" KERNEL, "");
  expect_contains(messages, "error: #error \"?[2J??\"\n#error \"?[2J??\"\n");
}

Test(messages, an_error_in_a_macro_points_at_its_use_and_then_its_definitions) {
  const char *messages =
      errors_of("#define INNER absent\n#define OUTER (1 + INNER)\nconst int a = OUTER;\n" KERNEL, "");
  expect_contains(messages, "k.okl:3:15: error");
  expect_contains(messages, "k.okl:2:20: note: expanded from macro 'OUTER'\n"
                            "#define OUTER (1 + INNER)\n"
                            "                   ^\n"
                            "k.okl:1:15: note: expanded from macro 'INNER'\n");
}

Test(messages, an_error_in_an_argument_points_at_the_argument) {
  expect_contains(errors_of("#define SUM(a, b) a + b\nconst int a = SUM(1,\n  absent);\n" KERNEL, ""),
                  "k.okl:3:3: error");
}

Test(messages, an_error_in_an_injected_string_points_at_the_string) {
  const char *messages = errors_of("\nOKL(\"const int a = absent;\")\n" KERNEL, "");
  expect_contains(messages, "k.okl:2:5: error");
  expect_contains(messages, "<string>:1:15: note");
}

Test(messages, an_error_in_a_header_lists_the_includes) {
  const char *inner = write_test_file("inner.h", "\n\n  `");
  const char *outer = write_test_file("outer.h", format_text("#include \"%s\"", inner));
  const char *messages = errors_of(format_text("\n#include \"%s\"\n" KERNEL, outer), "");
  expect_contains(messages, "inner.h:3:3: error");
  expect_contains(messages, "outer.h:1:10: note: included from here\nk.okl:2:10: note: included from here");
}

Test(messages, properties_have_their_own_names_and_shift_no_line) {
  const char *messages = errors_of("const int a = N;\n" KERNEL,
                                   "defines: {M: 1, N: 'absent'}, headers: ['', 'const int b = lost;']");
  expect_contains(messages, "<headers>:2:15: error");
  expect_contains(messages, "k.okl:1:15: error");
  expect_contains(messages, "<defines>:1:11: note: expanded from macro 'N'\n#define N absent\n");
}

Test(messages, line_directives_are_honoured) {
  const char *messages = errors_of("`\n#line 70 \"made.okl\"\n\n`\n# 5\n `\n" KERNEL, "");
  expect_contains(messages, "k.okl:1:1: error");
  expect_contains(messages, "made.okl:71:1: error");
  expect_contains(messages, "made.okl:5:2: error");
}

Test(messages, a_repeated_message_is_shown_once) {
  const char *messages = errors_of("#define THRICE(a) a a a\nTHRICE(`)\n" KERNEL, "");
  cr_expect_eq(occurrences(messages, "error:"), 1, "%s", messages);
}

Test(messages, errors_and_warnings_stop_at_twenty) {
  const char *errors = errors_of(repeated("`\n", 100), "");
  cr_expect_eq(occurrences(errors, "error:"), 20);
  expect_contains(errors, "too many errors");
  const char *warnings =
      translate(NULL, format_text("%s" KERNEL, repeated("#warning w\n", 100)), NULL)->warnings;
  cr_expect_eq(occurrences(warnings, "warning:"), 20);
  expect_contains(warnings, "further warnings are not shown");
}
