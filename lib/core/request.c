/* Turns a kernel's properties into a request for the compiler. */
#include "lib/core/build.h"

#include "lib/base/error.h"
#include "lib/base/path.h"
#include "lib/core/checking.h"
#include "lib/core/json.h"
#include "okl/base/nearest.h"

#include <stdlib.h>

static const char *const okl_keys[] = {
    "add_barriers", "background",     "check",     "color",         "compiler",  "cpu",
    "debug",        "enabled",        "fast_math", "include_paths", "launcher",  "max_variants",
    "restrict",     "strict_headers", "validate",  "vector_shape",  "vectorize", "vectorize_always",
    "warnings"};

/* Applications leave empty placeholders of any kind. */
static const okl_json *find_set(const okl_build *build, const char *path) {
  const okl_json *value = okl_json_find(build->properties, path);
  return *okl_json_text(value, "") || okl_json_at(value, 0) ? value : NULL;
}

static bool check_kind(okl_build *build, const char *path, bool is_right, const char *wanted) {
  if (!is_right && build->status == OKL_OK)
    build->status = okl_fail(OKL_ERROR_PROPERTY, "the property '%s' must be %s", path, wanted);
  return is_right;
}

bool okl_property_flag(okl_build *build, const char *path, bool otherwise) {
  const okl_json *value = find_set(build, path);
  check_kind(build, path, !value || okl_json_dtype(value) != OKL_BYTE, "true or false");
  return okl_json_boolean(value, otherwise);
}

const char *okl_property_string(okl_build *build, const char *path, const char *otherwise) {
  const okl_json *value = find_set(build, path);
  if (!value || !check_kind(build, path, okl_json_kind_of(value) == OKL_JSON_STRING, "a string"))
    return otherwise;
  return okl_json_text(value, NULL);
}

/* OCCA's -1 asks for none. */
static int read_simd_length(okl_build *build) {
  const okl_json *value = find_set(build, "simd_length");
  int64_t length = value ? okl_json_integer(value, INT64_MAX) : 0;
  return check_kind(build, "simd_length", length <= INT_MAX, "a number of lanes") && length > 0 ? (int)length
                                                                                                : 0;
}

static void add_string(okl_build *build, const char *path, const okl_json *value, okl_words *words) {
  if (check_kind(build, path, okl_json_kind_of(value) == OKL_JSON_STRING, "a string or an array of strings"))
    okl_push(&build->arena, words, okl_json_text(value, NULL));
}

void okl_property_strings(okl_build *build, const char *path, okl_words *words) {
  const okl_json *value = find_set(build, path);
  if (okl_json_kind_of(value) == OKL_JSON_ARRAY)
    okl_each_member(item, value) add_string(build, path, item, words);
  else if (value) add_string(build, path, value, words);
}

/* `last` goes after the property's own strings. */
static okl_strings read_strings(okl_build *build, const char *path, okl_words last) {
  okl_words words = {0};
  okl_property_strings(build, path, &words);
  okl_add_words(&build->arena, &words, last);
  return (okl_strings){words.items, words.count};
}

/* Another compiler looks for a native kernel's headers, and knows neither occa:// nor variables. */
static okl_strings read_includes(okl_build *build) {
  okl_strings written = read_strings(build, "includes", build->flags.includes);
  if (!build->is_native) return written;
  okl_words expanded = {0};
  okl_each (path, &written) {
    char full[PATH_MAX];
    okl_push(&build->arena, &expanded,
             okl_expand_path(*path, full) ? okl_arena_copy(&build->arena, full, strlen(full)) : *path);
  }
  return (okl_strings){expanded.items, expanded.count};
}

static int compare_defines(const void *a, const void *b) {
  return strcmp(((const okl_define *)a)->name, ((const okl_define *)b)->name);
}

/* The flags' defines go first, as on a command line, so that `defines` overrides them. */
static void read_defines(okl_build *build) {
  okl_defines defines = build->flags.defines;
  int first = defines.count;
  const okl_json *object = find_set(build, "defines");
  if (object && check_kind(build, "defines", okl_json_kind_of(object) == OKL_JSON_OBJECT, "an object")) {
    okl_each_member(member, object) {
      const char *value = okl_json_text(member, okl_json_kind_of(member) == OKL_JSON_NULL ? "" : NULL);
      if (value) okl_push(&build->arena, &defines, (okl_define){okl_json_key(member), value});
    }
  }
  if (defines.count > first)
    qsort(defines.items + first, (size_t)(defines.count - first), sizeof(okl_define), compare_defines);
  build->request.defines = defines.items;
  build->request.define_count = defines.count;
}

static void warn_if_unknown(okl_build *build, const char *key) {
  okl_nearest nearest = {.written = key};
  for (size_t i = 0; i < sizeof okl_keys / sizeof *okl_keys; ++i) {
    if (strcmp(key, okl_keys[i]) == 0) return;
    okl_consider(&nearest, okl_keys[i]);
  }
  okl_text_format(&build->warnings, "warning: unknown property 'okl/%s'%s\n", key,
                  okl_suggestion(&build->arena, &nearest));
}

static void warn_of_ignored_keys(okl_build *build) {
  okl_each_member(member, build->properties) {
    const char *key = okl_json_key(member), *slash = strchr(key, '/');
    if (slash)
      okl_text_format(&build->warnings,
                      "warning: the property '%s' is ignored; in JSON text write {%.*s: {%s: ...}}\n", key,
                      (int)(slash - key), key, slash + 1);
  }
  okl_each_member(member, okl_json_find(build->properties, "okl")) {
    if (okl_json_key(member)) warn_if_unknown(build, okl_json_key(member));
  }
}

/* Only a kernel that will run on a CPU can be checked. With no device, a GPU's is built as usual. */
static okl_status read_checking(okl_build *build) {
  const okl_order *order = &build->order;
  okl_checking check;
  okl_status status = okl_read_checking(build->properties, &check);
  if (status != OKL_OK || !check.is_on || build->is_native || order->is_listing) return status;
  if (okl_is_for_host(order->mode)) build->request.check = check;
  else if (order->device)
    return okl_fail(
        OKL_ERROR_UNSUPPORTED,
        "cannot check kernel '%s' on a %s device, since check mode runs on the CPU; with OKL_CHECK=1, or "
        "kernel: {okl: {check: true}} in its properties, a device opens there",
        order->name ? order->name : "", order->mode->name);
  return OKL_OK;
}

/* All of the request but its text, its defines, its checks and its target. */
static okl_request start_request(okl_build *build) {
  bool for_people = build->order.is_listing;
  return (okl_request){
      .kernel = build->order.name,
      .includes = read_includes(build),
      .headers = read_strings(build, "headers", (okl_words){0}),
      .read_include = okl_find_header,
      .reader_context = build->headers,
      .mode = build->order.mode->mode,
      .simd_length = read_simd_length(build),
      .skip_barriers = !okl_property_flag(build, "okl/add_barriers", true),
      .skip_missing_headers = !okl_property_flag(build, "okl/strict_headers", true),
      .skip_validation = !okl_property_flag(build, "okl/validate", true),
      .ignore_restrict = strcmp(okl_property_string(build, "okl/restrict", ""), "disabled") == 0,
      .fast_math = okl_property_flag(build, "okl/fast_math", build->flags.fast_math),
      .launcher = for_people && okl_property_flag(build, "okl/launcher", false),
      .standalone = for_people,
      .line_markers = build->debug || (build->flags.line_tables && !for_people),
      .explain = for_people || build->verbose,
      .color = okl_property_flag(build, "okl/color", false),
  };
}

okl_status okl_read_request(okl_build *build) {
  build->is_native = !okl_property_flag(build, "okl/enabled", true);
  warn_of_ignored_keys(build);
  okl_read_flags(build);
  build->debug = okl_property_flag(build, "okl/debug", false);
  build->verbose = okl_property_flag(build, "verbose", false);
  build->in_background = okl_property_flag(build, "okl/background", true);
  build->load_only = okl_property_flag(build, "build/load_only", false);
  build->headers->folders = read_strings(build, "okl/include_paths", build->flags.folders);

  build->request = start_request(build);
  if (build->request.launcher && okl_is_cpu_mode(build->request.mode))
    return okl_fail(OKL_ERROR_PROPERTY, "--launcher is for GPU modes: %s has no separate launcher",
                    build->order.mode->name);
  read_defines(build);
  return build->status == OKL_OK ? read_checking(build) : build->status;
}
