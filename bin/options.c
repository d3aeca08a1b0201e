/* What the commands share. */
#include "bin/options.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fprintf(stderr, "%s: error: ", program_invocation_short_name);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  return false;
}

bool check(okl_status status) {
  if (status == OKL_OK) return true;
  const char *message = okl_error_message();
  if (status != OKL_ERROR_SOURCE) return fail("%s", message);
  /* These messages begin with their own file and line. */
  size_t length = strlen(message);
  fprintf(stderr, "%s%s", message, length && message[length - 1] == '\n' ? "" : "\n");
  return false;
}

int conclude(int status) {
  if (fflush(stdout) == 0 && !ferror(stdout)) return status;
  return exit_status(fail("cannot write the output: %s", strerror(errno)));
}

const char *mode_of_gpu(const char *arch) {
  if (strcmp(arch, "spir64") == 0) return "dpcpp";
  return strncmp(arch, "sm_", 3) == 0 ? "CUDA" : strncmp(arch, "gfx", 3) == 0 ? "HIP" : NULL;
}

static void add_mode(mode_list *list, const char *mode) {
  for (int i = 0; i < list->count; ++i)
    if (list->names[i] == mode) return;
  list->names[list->count++] = mode;
}

bool add_modes(mode_list *list, char *names, bool (*is_wanted)(const char *mode)) {
  for (const char *name; (name = strsep(&names, ","));) {
    if (!is_wanted && strcasecmp(name, "Metal") == 0) {
      add_mode(list, "Metal");
      continue;
    }
    bool is_all = strcasecmp(name, "all") == 0, is_known = is_all;
    const char *mode;
    for (int i = 0; i < MOST_MODES && (mode = okl_mode_at(i)); ++i) {
      if (is_all ? is_wanted && !is_wanted(mode) : okl_mode_named(name) != mode) continue;
      add_mode(list, mode);
      is_known = true;
    }
    /* The library's message lists the modes. */
    if (!is_known && okl_device_count(name) == 0) return fail("%s", okl_error_message());
  }
  return true;
}

char *split_assignment(char *text) {
  char *sign = strchr(text, '=');
  if (sign) *sign++ = '\0';
  return sign;
}

static bool add_define(okl_json *properties, char *definition) {
  const char *value = split_assignment(definition);
  if (!*definition || strchr(definition, '/'))
    return fail("'%s' is not a valid name for a define", definition);
  okl_json *defines;
  return check(okl_json_make(properties, "defines", &defines)) &&
         check(okl_json_set_string(defines, definition, value ? value : ""));
}

static bool add_include_path(okl_json *properties, const char *folder) {
  okl_json *paths, *item;
  return check(okl_json_make(properties, "okl/include_paths", &paths)) &&
         check(okl_json_insert(paths, okl_json_size(paths), &item)) &&
         check(okl_json_set_string(item, NULL, folder));
}

bool add_properties(okl_json *properties, const char *option, const char *text) {
  okl_json *layer;
  if (okl_json_parse(text, &layer) != OKL_OK) return fail("in %s: %s", option, okl_error_message());
  bool added = okl_json_kind_of(layer) == OKL_JSON_OBJECT ? check(okl_json_merge(properties, layer))
                                                          : fail("%s takes a JSON object", option);
  okl_json_free(layer);
  return added;
}

bool start_kernel_options(kernel_options *options, const char *defaults) {
  return check(okl_json_parse(defaults, &options->properties)) &&
         check(okl_json_new(OKL_JSON_OBJECT, &options->overrides));
}

bool apply_kernel_option(kernel_options *options, int letter, char *argument) {
  if (letter == 'D') return add_define(options->overrides, argument);
  if (letter == 'I') return add_include_path(options->overrides, argument);
  return add_properties(options->properties, "--kernel-props", argument);
}

/* Merging replaces an array, so the folders from -k first join those from -I. */
bool settle_kernel_options(kernel_options *options) {
  const okl_json *paths = okl_json_find(options->properties, "okl/include_paths");
  if (okl_json_kind_of(paths) == OKL_JSON_ARRAY && okl_json_find(options->overrides, "okl/include_paths"))
    for (const okl_json *path = okl_json_at(paths, 0); path; path = okl_json_next(path))
      if (!add_include_path(options->overrides, okl_json_text(path, ""))) return false;
  return check(okl_json_merge(options->properties, options->overrides));
}

void free_kernel_options(kernel_options *options) {
  okl_json_free(options->properties);
  okl_json_free(options->overrides);
}
