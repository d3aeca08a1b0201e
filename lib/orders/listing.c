/* Translation with no device, for people to read. */
#include "lib/base/error.h"
#include "lib/core/build.h"

#include <stdlib.h>

typedef struct listing {
  okl_listing shown;
  const okl_translation *translation;
  char warnings[];
} listing;

static okl_status make_listing(okl_build *build, void *out) {
  if (build->is_native)
    return okl_fail(OKL_ERROR_UNSUPPORTED, "a native kernel (okl/enabled: false) is not translated");
  listing *result = malloc(sizeof *result + (size_t)build->warnings.length + 1);
  if (!result) return okl_fail_no_memory();
  const okl_translation *translation = result->translation = build->translation;
  build->translation = NULL;
  stpcpy(result->warnings, okl_text_string(&build->warnings));
  result->shown = (okl_listing){translation->source, result->warnings,
                                translation->explanation ? translation->explanation : ""};
  *(okl_listing **)out = &result->shown;
  return OKL_OK;
}

okl_status okl_listing_new(const char *mode, okl_input input, const char *name, const okl_json *properties,
                           okl_listing **out) {
  if (out) *out = NULL;
  if (!out || (!input.path && !input.text)) return okl_fail_null("the input or out");
  okl_order order = {.is_listing = true, .input = input, .name = name, .properties = properties};
  okl_status status = okl_find_language(mode ? mode : "Serial", &order.mode);
  return status == OKL_OK ? okl_run_build(order, make_listing, out) : status;
}

void okl_listing_free(okl_listing *shown) {
  if (shown) okl_translation_free(((listing *)shown)->translation);
  free(shown);
}
