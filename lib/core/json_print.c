/* Prints JSON values, with numbers as they were spelt and the caller's indent, which cJSON cannot. */
#include "lib/core/json.h"

#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/path.h"
#include "okl/base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void print_string(okl_text *out, const char *text) {
  static const char special[] = "\"\\\b\f\n\r\t", escaped[] = "\"\\bfnrt";
  okl_text_put(out, "\"");
  while (*text) {
    size_t plain = strcspn(text, special);
    okl_text_add(out, text, plain);
    text += plain;
    if (*text) okl_text_format(out, "\\%c", escaped[strchr(special, *text++) - special]);
  }
  okl_text_put(out, "\"");
}

static void print_value(okl_text *out, const okl_json *json, int indent, int margin);

static void print_members(okl_text *out, const okl_json *json, const char brackets[2], int indent,
                          int margin) {
  bool first = true;
  okl_text_add(out, &brackets[0], 1);
  okl_each_member(member, json) {
    const char *key = okl_json_key(member);
    if (key && okl_json_kind_of(member) == OKL_JSON_UNSET) continue;
    if (!first) okl_text_put(out, indent ? "," : ", ");
    if (indent) okl_text_format(out, "\n%*s", margin + indent, "");
    if (key) {
      print_string(out, key);
      okl_text_put(out, ": ");
    }
    print_value(out, member, indent, margin + indent);
    first = false;
  }
  if (indent && !first) okl_text_format(out, "\n%*s", margin, "");
  okl_text_add(out, &brackets[1], 1);
}

static void print_value(okl_text *out, const okl_json *json, int indent, int margin) {
  switch (okl_json_kind_of(json)) {
  case OKL_JSON_OBJECT: print_members(out, json, "{}", indent, margin); break;
  case OKL_JSON_ARRAY: print_members(out, json, "[]", indent, margin); break;
  case OKL_JSON_STRING: print_string(out, okl_json_text(json, "")); break;
  default: okl_text_put(out, okl_json_text(json, "null"));
  }
}

/* Not through open_memstream, which drops text without a sign when it cannot grow. */
static char *print_in(okl_arena *arena, const okl_json *json, int indent) {
  if (setjmp(*arena->escape)) return NULL;
  okl_text text = {.arena = arena};
  print_value(&text, json, indent, 0);
  return strdup(okl_text_string(&text));
}

okl_status okl_json_print(const okl_json *json, int indent, char **out) {
  if (!out) return okl_fail_null("out");
  jmp_buf escape;
  okl_arena arena = {.escape = &escape};
  *out = print_in(&arena, json, indent > 0 ? indent : 0);
  okl_arena_free(&arena);
  return *out ? OKL_OK : okl_fail_no_memory();
}

okl_status okl_json_write(const okl_json *json, const char *path) {
  if (!path) return okl_fail_null("path");
  char *text, expanded[PATH_MAX];
  okl_status status = okl_json_print(json, 2, &text);
  if (status != OKL_OK) return status;
  size_t length = strlen(text);
  text[length++] = '\n';
  int error = okl_expand_path(path, expanded) ? okl_write_file(expanded, text, length) : ENAMETOOLONG;
  free(text);
  return error ? okl_fail(OKL_ERROR_FILE, "cannot write the JSON file '%s': %s", path, strerror(error))
               : OKL_OK;
}
