/* Prints JSON values, with numbers as they were spelt and the caller's indent, which cJSON cannot. */
#include "lib/core/json.h"

#include "lib/core/error.h"
#include "lib/core/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_string(FILE *out, const char *text) {
  static const char special[] = "\"\\\b\f\n\r\t", escaped[] = "\"\\bfnrt";
  fputc('"', out);
  while (*text) {
    size_t plain = strcspn(text, special);
    fwrite(text, 1, plain, out);
    text += plain;
    if (*text) fprintf(out, "\\%c", escaped[strchr(special, *text++) - special]);
  }
  fputc('"', out);
}

static void print_value(FILE *out, const okl_json *json, int indent, int margin);

static void print_members(FILE *out, const okl_json *json, const char brackets[2], int indent, int margin) {
  bool first = true;
  fputc(brackets[0], out);
  okl_each_member(member, json) {
    const char *key = okl_json_key(member);
    if (key && okl_json_kind_of(member) == OKL_JSON_UNSET) continue;
    if (!first) fputs(indent ? "," : ", ", out);
    if (indent) fprintf(out, "\n%*s", margin + indent, "");
    if (key) {
      print_string(out, key);
      fputs(": ", out);
    }
    print_value(out, member, indent, margin + indent);
    first = false;
  }
  if (indent && !first) fprintf(out, "\n%*s", margin, "");
  fputc(brackets[1], out);
}

static void print_value(FILE *out, const okl_json *json, int indent, int margin) {
  switch (okl_json_kind_of(json)) {
  case OKL_JSON_OBJECT: print_members(out, json, "{}", indent, margin); break;
  case OKL_JSON_ARRAY: print_members(out, json, "[]", indent, margin); break;
  case OKL_JSON_STRING: print_string(out, okl_json_text(json, "")); break;
  default: fputs(okl_json_text(json, "null"), out);
  }
}

okl_status okl_json_print(const okl_json *json, int indent, char **out) {
  if (!out) return okl_fail_null("out");
  *out = NULL;
  size_t length;
  FILE *stream = open_memstream(out, &length);
  if (!stream) return okl_fail_no_memory();
  print_value(stream, json, indent > 0 ? indent : 0, 0);
  bool failed = ferror(stream);
  if (fclose(stream) == 0 && !failed && *out) return OKL_OK;
  free(*out);
  *out = NULL;
  return okl_fail_no_memory();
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
