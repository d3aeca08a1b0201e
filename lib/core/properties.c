/* The layers that make an object's properties. */
#include "lib/core/properties.h"

#include "lib/base/error.h"
#include "lib/base/path.h"
#include "lib/base/surroundings.h"
#include "lib/cache/cache.h"
#include "lib/core/json.h"

#include <string.h>
#include <unistd.h>

typedef struct variable {
  const char *name, *object, *path;
  bool is_flag;
} variable;

static const variable variables[] = {
    {"OKL_MODE", "device", "mode", false},
    {"OCCA_VERBOSE", "device", "verbose", true},
    {"OCCA_VERBOSE", "kernel", "verbose", true},
    {"OCCA_VERBOSE", "memory", "verbose", true},
    {"OCCA_COLOR_ENABLED", "kernel", "okl/color", true},
    {"OKL_BACKGROUND", "kernel", "okl/background", true},
    {"OKL_CHECK", "kernel", "okl/check", false},
    {"OKL_COMPILER", "kernel", "okl/compiler", false},
    {"OKL_CPU", "kernel", "okl/cpu", false},
    {"OKL_DEBUG", "kernel", "okl/debug", true},
    {"OKL_FAST_MATH", "kernel", "okl/fast_math", true},
    {"OKL_TUNE", "kernel", "tune/when", false},
    {"OKL_TUNE_FILE", "kernel", "tune/file", false},
    {"OKL_VECTORIZE", "kernel", "okl/vectorize", true},
    {"OKL_WARNINGS", "kernel", "okl/warnings", true},
};

okl_status okl_read_config(okl_json **out) {
  *out = NULL;
  char root[PATH_MAX], usual[PATH_MAX];
  const char *path = okl_variable("OCCA_CONFIG");
  if (!path && okl_cache_root(root) && okl_join_path(root, "config.json", usual) &&
      access(usual, F_OK) == 0 && okl_cache_trusts(root))
    path = usual;
  if (!path) return OKL_OK;
  okl_status status = okl_json_read(path, out);
  if (status != OKL_OK) return okl_fail(status, "%s (the settings file, OCCA_CONFIG)", okl_error_message());
  if (okl_json_kind_of(*out) == OKL_JSON_OBJECT) return OKL_OK;
  okl_json_free(*out);
  *out = NULL;
  return okl_fail(OKL_ERROR_PROPERTY, "the settings file '%s' must hold a JSON object", path);
}

static okl_status lay_variable(okl_json *result, const variable *v, const char *value) {
  bool flag;
  if (!v->is_flag) return okl_json_set_string(result, v->path, value);
  if (okl_read_flag_word(value, &flag)) return okl_json_set_boolean(result, v->path, flag);
  return okl_fail(OKL_ERROR_PROPERTY, "the variable %s must be 1, 0, true or false, not '%s'", v->name,
                  value);
}

static okl_status lay_environment(okl_json *result, const char *object) {
  okl_status status = OKL_OK;
  for (size_t i = 0; i < sizeof variables / sizeof *variables && status == OKL_OK; ++i) {
    const char *value = strcmp(variables[i].object, object) == 0 ? okl_variable(variables[i].name) : NULL;
    if (value) status = lay_variable(result, &variables[i], value);
  }
  return status;
}

/* The member `modes/MODE`, in any case. */
static const okl_json *for_mode(const okl_json *json, const char *mode) {
  okl_each_member(member, okl_json_find(json, "modes")) {
    const char *key = okl_json_key(member), *named = okl_mode_named(key);
    if (mode && key && strcasecmp(named ? named : key, mode) == 0) return member;
  }
  return NULL;
}

static okl_status lay(okl_json *result, const char *object, const okl_json *layer) {
  okl_json_kind kind = okl_json_kind_of(layer);
  if (kind == OKL_JSON_UNSET || kind == OKL_JSON_NULL) return OKL_OK;
  if (kind == OKL_JSON_OBJECT) return okl_json_merge(result, layer);
  return okl_fail(OKL_ERROR_PROPERTY, "%s properties must be a JSON object, such as {key: 'value'}", object);
}

static okl_status lay_with_mode(okl_json *result, const char *object, const okl_json *layer,
                                const char *mode) {
  okl_status status = lay(result, object, layer);
  return status == OKL_OK ? lay(result, object, for_mode(layer, mode)) : status;
}

/* Lays what `owner` says about such objects: OBJECT, OBJECT/modes/MODE, modes/MODE/OBJECT. */
static okl_status lay_defaults(okl_json *result, const char *object, const okl_json *owner,
                               const char *mode) {
  okl_status status = lay_with_mode(result, object, okl_json_find(owner, object), mode);
  return status == OKL_OK ? lay(result, object, okl_json_find(for_mode(owner, mode), object)) : status;
}

okl_status okl_layer_properties(okl_layers layers, const char *object, const okl_json *own, okl_json **out) {
  okl_json *result;
  okl_status status = okl_json_new(OKL_JSON_OBJECT, &result);
  if (status == OKL_OK) status = lay_defaults(result, object, layers.config, layers.mode);
  if (status == OKL_OK) status = lay_defaults(result, object, okl_settings(), layers.mode);
  if (status == OKL_OK) status = lay_environment(result, object);
  if (status == OKL_OK) status = lay_defaults(result, object, layers.device, layers.mode);
  if (status == OKL_OK) status = lay_with_mode(result, object, own, layers.mode);
  if (status != OKL_OK) okl_json_free(result);
  *out = status == OKL_OK ? result : NULL;
  return status;
}
