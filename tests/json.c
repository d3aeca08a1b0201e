/* Reading, editing and printing JSON values. */
#include "tests/support/support.h"

#include <math.h>
#include <stdlib.h>

static okl_json *parse(const char *text) {
  okl_json *json;
  assert_ok(okl_json_parse(text, &json));
  return json;
}

static void expect_printed(const okl_json *json, const char *expected) {
  char *text;
  assert_ok(okl_json_print(json, 0, &text));
  cr_expect_str_eq(text, expected, "found %s, not %s", text, expected);
  free(text);
}

/* What is printed must also read back as itself. */
static void expect_read_as(const char *text, const char *strict) {
  okl_json *json = parse(text), *again = parse(strict);
  expect_printed(json, strict);
  expect_printed(again, strict);
  okl_json_free(json);
  okl_json_free(again);
}

Test(json, relaxed_text_is_read) {
  expect_read_as("{a: 'x', 'b': [1, true, null,],}", "{\"a\": \"x\", \"b\": [1, true, null]}");
  expect_read_as("a: 1, b: {},", "{\"a\": 1, \"b\": {}}");
  expect_read_as("\xEF\xBB\xBF{ // note\r\n a /* é */ : .5,\r\n}, and more", "{\"a\": .5}");
  expect_read_as("{F(a): 'a##x', 'G(a, b)': \"it's\"}", "{\"F(a)\": \"a##x\", \"G(a, b)\": \"it's\"}");
  expect_read_as("['\"\\'\\n\\\\', '\\u00e9', '#1', '// é']",
                 "[\"\\\"'\\n\\\\\", \"\\\\u00e9\", \"#1\", \"// é\"]");
  expect_read_as("{a: 1, b: 2, a: 3}", "{\"b\": 2, \"a\": 3}");
  expect_read_as(" ", "{}");
  expect_read_as("'text'", "\"text\"");
}

Test(json, numbers_keep_their_spelling_and_every_bit) {
  const char *text = "[0x10, 0b11, 1.5f, -3L, 2u, 1e3, 9007199254740993, 18446744073709551615, 010]";
  const int64_t values[] = {16, 3, 1, -3, 2, 1000, 9007199254740993, -1, 8};
  const okl_dtype dtypes[] = {OKL_INT32,  OKL_INT32, OKL_FLOAT,  OKL_INT64, OKL_UINT32,
                              OKL_DOUBLE, OKL_INT64, OKL_UINT64, OKL_INT32};
  okl_json *json = parse(text);
  expect_printed(json, text);
  for (size_t i = 0; i < COUNT_OF(values); ++i) {
    cr_expect_eq(okl_json_integer(okl_json_at(json, i), 0), values[i], "item %zu", i);
    cr_expect_eq(okl_json_dtype(okl_json_at(json, i)), dtypes[i], "item %zu", i);
  }
  okl_json_free(json);
}

Test(json, stored_numbers_are_spelt_for_their_type) {
  okl_json *json = parse("");
  assert_ok(okl_json_set_real(json, "a", 0.1));
  assert_ok(okl_json_set_scalar(json, "b", OKL_FLOAT, &(float){0.5f}));
  assert_ok(okl_json_set_scalar(json, "c", OKL_INT64, &(int64_t){3}));
  assert_ok(okl_json_set_scalar(json, "d", OKL_INT8, &(int8_t){-4}));
  assert_ok(okl_json_set_real(json, "e", -INFINITY));
  expect_printed(
      json,
      "{\"a\": 1.0000000000000001e-01, \"b\": 5.00000000e-01f, \"c\": 3L, \"d\": -4, \"e\": -INFINITY}");
  cr_expect_eq(okl_json_real(okl_json_find(json, "a"), 0), 0.1);
  cr_expect_eq(okl_json_real(okl_json_find(json, "e"), 0), -INFINITY);
  okl_json_free(json);
}

Test(json, bad_text_is_refused_at_its_place) {
  const char *const cases[][3] = {{"{a: 1\n b: 2}", ":2:2:", "missing"},
                                  {"{a: 'x}", ":1:5:", "string is not closed"},
                                  {"{a: 1", ":1:6:", "closing bracket"},
                                  {"{a: 1x}", ":1:5:", "expected a number"},
                                  {"{a: }", ":1:5:", "missing"},
                                  {"[1, 2}", ":1:6:", "out of place"},
                                  {"a: 1}, b: 2", ":1:5:", "closes nothing"},
                                  {"{/* a: 1}", ":1:2:", "comment is not closed"},
                                  {"{a: 1,, b: 2}", ":1:7:", "out of place"},
                                  {"[99999999999999999999]", ":1:2:", "expected a number"},
                                  {"a:", ":1:3:", "missing"},
                                  {"}", ":1:1:", "out of place"}};
  for (size_t i = 0; i < COUNT_OF(cases); ++i) {
    okl_json *json;
    expect_error(okl_json_parse(cases[i][0], &json), OKL_ERROR_PROPERTY, cases[i][1]);
    expect_contains(okl_error_message(), cases[i][2]);
    cr_expect_null(json);
  }
}

Test(json, deep_nesting_is_refused) {
  static char text[100001];
  okl_json *json;
  expect_error(okl_json_parse(memset(text, '[', sizeof text - 1), &json), OKL_ERROR_PROPERTY, "too deeply");
}

Test(json, paths_make_objects_and_members_keep_their_addresses) {
  okl_json *json = parse("{'x/y': 1}"), *member;
  cr_expect_null(okl_json_find(json, "x/y"), "keys in text are not paths");
  assert_ok(okl_json_make(json, "a/b", &member));
  assert_ok(okl_json_set_integer(json, "a/c", 2));
  assert_ok(okl_json_set_string(json, "a/b", "late"));
  cr_expect_str_eq(okl_json_text(member, ""), "late");
  expect_error(okl_json_set_boolean(json, "a/c/d", true), OKL_ERROR_PROPERTY, "not an object");
  okl_json_remove(json, okl_json_at(json, 0));
  assert_ok(okl_json_set(json, NULL, okl_json_find(json, "a")));
  expect_printed(json, "{\"b\": \"late\", \"c\": 2}");
  okl_json_free(json);
}

Test(json, items_are_inserted_in_place) {
  okl_json *json = parse("[1, 3]"), *item;
  const size_t places[] = {1, 0, SIZE_MAX};
  for (int i = 0; i < 3; ++i) {
    assert_ok(okl_json_insert(json, places[i], &item));
    assert_ok(okl_json_set_integer(item, NULL, 10 + i));
  }
  expect_printed(json, "[11, 1, 10, 3, 12]");
  okl_json_free(json);
}

Test(json, objects_merge_and_other_values_replace) {
  okl_json *json = parse("{a: {x: 1, y: 2}, list: [1, 2], b: 1}"),
           *layer = parse("{a: {y: 3, z: 4}, list: [5]}");
  assert_ok(okl_json_set_empty(layer, "b", OKL_JSON_UNSET));
  assert_ok(okl_json_merge(json, layer));
  expect_printed(json, "{\"a\": {\"x\": 1, \"y\": 3, \"z\": 4}, \"list\": [5], \"b\": 1}");
  okl_json_free(json);
  okl_json_free(layer);
}

Test(json, files_are_written_and_read) {
  okl_json *json = parse("{a: [1.0f, {b: 'c'}]}"), *again;
  assert_ok(okl_json_write(json, test_path("my settings.json")));
  assert_ok(okl_json_read(test_path("my settings.json"), &again));
  expect_printed(again, "{\"a\": [1.0f, {\"b\": \"c\"}]}");
  okl_json_free(again);
  expect_error(okl_json_read(test_path("absent.json"), &again), OKL_ERROR_FILE, "absent.json");
  expect_error(okl_json_read(write_test_file("bad.json", "{\n  a: ?}"), &again), OKL_ERROR_PROPERTY,
               "bad.json:2:6:");
  expect_error(okl_json_write(json, test_path("no/folder.json")), OKL_ERROR_FILE, "cannot write");
  okl_json_free(json);
}
