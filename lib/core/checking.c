/* Reads the property okl/check. */
#include "lib/core/checking.h"

#include "lib/base/error.h"
#include "lib/base/surroundings.h"

#include <string.h>

static bool is_word(const char *text, size_t length, const char *word) {
  return length == strlen(word) && strncasecmp(text, word, length) == 0;
}

okl_status okl_read_checking(const okl_json *properties, okl_checking *out) {
  static const char separators[] = ", ";
  const okl_json *value = okl_json_find(properties, "okl/check");
  *out = (okl_checking){.is_on = okl_json_boolean(value, false)};
  if (okl_json_kind_of(value) <= OKL_JSON_NUMBER) return OKL_OK;
  const char *text = okl_json_text(value, "?");
  if (okl_read_flag_word(text, &out->is_on)) return OKL_OK;
  for (const char *word = text; *(word += strspn(word, separators));) {
    size_t length = strcspn(word, separators);
    if (is_word(word, length, "warn")) out->only_warns = true;
    else if (is_word(word, length, "strict")) out->is_strict = true;
    else
      return okl_fail(
          OKL_ERROR_PROPERTY,
          "the property 'okl/check' (OKL_CHECK) must be true, false, or the words warn and strict");
    out->is_on = true;
    word += length;
  }
  return OKL_OK;
}
