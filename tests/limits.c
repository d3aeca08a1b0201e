/* Source that is too large or too deep is refused, and what is merely large translates. */
#include "tests/support/support.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* Lines that a test writes, followed by a kernel that stores the macro RESULT. */
static char *text;
static size_t text_length;
static FILE *stream;

static void open_source(void) { stream = open_memstream(&text, &text_length); }

static void close_source(void) {
  fclose(stream);
  free(text);
}

TestSuite(limits, .init = open_source, .fini = close_source);

static void put(const char *piece, int times) {
  while (times--) fputs(piece, stream);
}

/* `format` gets i + 1, i and i, for each i below `count`. */
static void put_numbered(const char *format, int count) {
  for (int i = 0; i < count; ++i) fprintf(stream, format, i + 1, i, i);
}

static void put_nest(const char *open, const char *middle, const char *close, int depth) {
  put(open, depth);
  put(middle, 1);
  put(close, depth);
}

static const char *source(void) {
  put("\n@kernel void run(int *y) {\n"
      "  for (int b = 0; b < 1; ++b; @outer) for (int t = 0; t < 1; ++t; @inner) { y[0] = RESULT; }\n"
      "}\n",
      1);
  fflush(stream);
  return text;
}

static void *check_refusal(void *words) {
  okl_listing *listing;
  expect_error(okl_listing_new(NULL, (okl_input){.text = source()}, NULL, NULL, &listing), OKL_ERROR_SOURCE,
               (const char *)words);
  return NULL;
}

/* On a thread whose stack is too small for a thousand levels of any recursion. */
static void expect_limit(char *words) {
  pthread_attr_t attributes;
  pthread_t thread;
  cr_assert(!pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, 512 << 10));
  cr_assert(!pthread_create(&thread, &attributes, check_refusal, words) && !pthread_join(thread, NULL));
  pthread_attr_destroy(&attributes);
}

#define TOO_LARGE "the limit is 64 MiB"
#define TOO_DEEP "1000"

Test(limits, a_file_over_64_mib_is_refused) {
  put(format_text("%1023s\n", ""), 64 << 10);
  expect_limit(TOO_LARGE);
}

Test(limits, macros_that_double_are_refused) {
  put("#define M0 a_name_that_is_long_enough_to_reach_the_limit_soon\n", 1);
  put_numbered("#define M%d M%d M%d\n", 60);
  put("M60", 1);
  expect_limit(TOO_LARGE);
}

Test(limits, macros_that_double_to_nothing_are_refused) {
  put("#define DROP(...)\n#define M0 DROP(", 1);
  put("x ", 1000);
  put(")\n", 1);
  put_numbered("#define M%d M%d M%d\n", 60);
  put("M60", 1);
  expect_limit(TOO_LARGE);
}

Test(limits, macros_that_double_an_error_stop_early) {
  put("#define M0 `\n", 1);
  put_numbered("#define M%d M%d M%d\n", 60);
  put("M60", 1);
  expect_limit("too many errors");
}

Test(limits, arguments_that_double_are_refused) {
  put("#define TWICE(a) a a\n", 1);
  put_nest("TWICE(", "x", ")", 60);
  expect_limit(TOO_LARGE);
}

Test(limits, a_name_that_doubles_is_refused) {
  put("#define JOIN(a) a ## a\n#define TWICE(a) JOIN(a)\n", 1);
  put_nest("TWICE(", "x", ")", 60);
  expect_limit(TOO_LARGE);
}

Test(limits, a_header_that_includes_itself_is_refused) {
  const char *line = format_text("#include \"%s\"\n", test_path("self.h"));
  write_test_file("self.h", line);
  put(line, 1);
  expect_limit("includes are nested more than 1000 deep");
}

Test(limits, a_string_that_injects_itself_is_refused) {
  put("#define AGAIN OKL(\"AGAIN\")\nAGAIN", 1);
  expect_limit("nested more than 1000 deep");
}

Test(limits, deep_macro_uses_are_refused) {
  put("#define SAME(a) a\n", 1);
  put_nest("SAME(", "1", ")", 100000);
  expect_limit(TOO_DEEP);
}

Test(limits, a_long_chain_of_macros_is_refused) {
  put_numbered("#define M%1$d SAME(M%2$d)\n", 2000);
  put("#define SAME(a) a\nM2000", 1);
  expect_limit("macros are nested more than 1000 deep");
}

Test(limits, deep_conditionals_are_refused) {
  put_nest("#if 1\n", "", "#endif\n", 1001);
  expect_limit("conditionals are nested more than 1000 deep");
}

Test(limits, a_deep_condition_is_refused) {
  put("#if ", 1);
  put_nest("(-", "1", ")", 100000);
  expect_limit(TOO_DEEP);
}

Test(limits, a_deep_expression_is_refused) {
  put("#define RESULT ", 1);
  put_nest("(", "1", ")", 100000);
  expect_limit(TOO_DEEP);
}

Test(limits, deep_blocks_are_refused) {
  put("void f(void) ", 1);
  put_nest("{", "", "}", 100000);
  expect_limit(TOO_DEEP);
}

Test(limits, nesting_within_the_limit_works) {
  put("#define NEXT(a) (a + 1)\n#define RESULT ", 1);
  put_nest("NEXT(", "t", ")", 900);
  expect_run(source(), OUT(int, 900));
}

Test(limits, many_macros_and_long_argument_lists_work) {
  put_numbered("#define M%d (%d - %d + 5)\n", 100000);
  put("#define LAST(", 1);
  put_numbered("p%d, ", 50000);
  put("last) last\n#define RESULT LAST(", 1);
  put("0, ", 50000);
  put("M100000)", 1);
  expect_run(source(), OUT(int, 5));
}

Test(limits, a_million_tokens_work) {
  put("enum { FIRST = __COUNTER__ };\n#define TEN ; ; ; ; ; ; ; ; ; ;\n", 1);
  put("TEN ", 100000);
  put("\n#ifdef RESULT\n#error\n#endif\n#define RESULT __COUNTER__ + FIRST", 1);
  const char *translated = translate(NULL, source(), "okl: {vectorize: false}")->source;
  expect_contains(translated, "y[0] = 1");
}
