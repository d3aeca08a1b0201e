/* The names of captured terms. */
#include "lib/array/captures.h"

#include "lib/base/error.h"

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static int word_length(const char *text) {
  const char *end = text;
  while (*end == '_' || is_digit(*end) || ((*end | 32) >= 'a' && (*end | 32) <= 'z') || *end & 0x80) ++end;
  return (int)(end - text);
}

okl_word okl_identifier_at(const char *text) {
  return (okl_word){is_digit(*text) ? 0 : word_length(text), text};
}

/* Takes the last identifier before the next comma, preferring the least nested: `u[k]` is u. */
static const char *read_name(const char *at, okl_word *name) {
  int depth = 0, name_depth = 0;
  *name = (okl_word){0, at};
  while (*at && (*at != ',' || depth > 0)) {
    int length = word_length(at);
    if (length && !is_digit(*at) && (!name->length || depth <= name_depth)) {
      *name = (okl_word){length, at};
      name_depth = depth;
    }
    depth += (*at == '(' || *at == '[' || *at == '{') - (*at == ')' || *at == ']' || *at == '}');
    at += length ? length : 1;
  }
  return at;
}

okl_status okl_capture_names(okl_captures captures, okl_word names[OKL_MAX_CAPTURES]) {
  if (captures.count < 0 || captures.count > OKL_MAX_CAPTURES)
    return okl_fail(OKL_ERROR_ARGUMENT, "%d values were captured; the limit is %d", captures.count,
                    OKL_MAX_CAPTURES);
  if (!captures.count) return OKL_OK;
  if (!captures.names || !captures.terms)
    return okl_fail(OKL_ERROR_ARGUMENT, "the captured names or terms are NULL");
  const char *at = captures.names;
  for (int i = 0; i < captures.count; ++i) {
    at = read_name(at + (i && *at), &names[i]);
    if (!names[i].length)
      return okl_fail(OKL_ERROR_ARGUMENT, "captured value %d has no name in \"%s\"", i + 1, captures.names);
    for (int earlier = 0; earlier < i; ++earlier)
      if (okl_same_word(names[earlier], names[i]))
        return okl_fail(OKL_ERROR_ARGUMENT, "two captured values are called '%.*s' in \"%s\"",
                        names[i].length, names[i].text, captures.names);
  }
  if (!*at) return OKL_OK;
  return okl_fail(OKL_ERROR_ARGUMENT, "\"%s\" has more names than the %d captured values", captures.names,
                  captures.count);
}
