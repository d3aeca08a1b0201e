/* Reads the lists of kernels from which `okl bundle` builds. */
#include "bin/bundle.h"
#include "bin/options.h"

#include <stdio.h>
#include <string.h>

typedef struct list {
  okl_bundle *bundle;
  const char *path, *mode;
  const okl_device *device;
  const okl_json *common, *overrides;
  char place[sizeof "entry  of 'kernels'" + 3 * sizeof(int)]; /* What is being read, for messages. */
} list;

static bool refuse(const list *self, const char *fault) {
  return fail("%s: %s %s", self->path, self->place, fault);
}

/* `known` has each key between quotes. A misspelt one would silently leave something out. */
static bool check_keys(const list *self, const okl_json *object, const char *known) {
  for (const okl_json *member = okl_json_at(object, 0); member; member = okl_json_next(member)) {
    char quoted[32];
    snprintf(quoted, sizeof quoted, "'%s'", okl_json_key(member));
    if (!strstr(known, quoted))
      return fail("%s: %s has the member '%s'; it may have %s", self->path, self->place, okl_json_key(member),
                  known);
  }
  const okl_json *properties = okl_json_find(object, "properties");
  return !properties || okl_json_kind_of(properties) == OKL_JSON_OBJECT ||
         refuse(self, "has 'properties' that are not an object");
}

/* One string stands for an array of it. */
static const okl_json *first_of(const okl_json *strings) {
  return okl_json_kind_of(strings) == OKL_JSON_ARRAY ? okl_json_at(strings, 0) : strings;
}
#define each_string(item, strings)                                                                           \
  for (const okl_json *item = first_of(strings); item; item = item == (strings) ? NULL : okl_json_next(item))

static bool are_strings(const okl_json *strings) {
  each_string(item, strings) {
    if (okl_json_kind_of(item) != OKL_JSON_STRING) return false;
  }
  return first_of(strings) != NULL;
}

static bool read_modes(const list *self, const okl_json *modes, bool *is_wanted) {
  *is_wanted = !modes;
  if (modes && !are_strings(modes)) return refuse(self, "has 'modes' that are not an array of strings");
  each_string(item, modes) {
    const char *mode = okl_json_text(item, "");
    if (!okl_mode_named(mode))
      return fail("%s: %s names the unknown mode '%s'", self->path, self->place, mode);
    *is_wanted |= okl_mode_named(mode) == okl_mode_named(self->mode);
  }
  return true;
}

static bool layer_properties(const list *self, const okl_json *own, okl_json **out) {
  const okl_json *layers[] = {self->common, own, self->overrides};
  bool layered = check(self->device ? okl_device_layer(self->device, "kernel", NULL, out)
                                    : okl_json_new(OKL_JSON_OBJECT, out));
  for (size_t i = 0; layered && i < sizeof layers / sizeof(okl_json *); ++i)
    layered = !layers[i] || check(okl_json_merge(*out, layers[i]));
  return layered;
}

static bool add_entry(const list *self, const okl_json *entry) {
  if (okl_json_kind_of(entry) != OKL_JSON_OBJECT)
    return refuse(self, "is not an object such as {file: 'a.okl', name: 'add'}");
  const okl_json *file = okl_json_find(entry, "file"), *names = okl_json_find(entry, "name");
  bool is_wanted;
  if (!check_keys(self, entry, "'file', 'name', 'properties' and 'modes'") ||
      !read_modes(self, okl_json_find(entry, "modes"), &is_wanted))
    return false;
  if (okl_json_kind_of(file) != OKL_JSON_STRING) return refuse(self, "needs a 'file', which is a string");
  if (!are_strings(names)) return refuse(self, "needs a 'name', which is a string or an array of them");
  if (!is_wanted) return true;

  okl_json *properties;
  okl_input input = {.path = okl_json_text(file, "")};
  bool added = layer_properties(self, okl_json_find(entry, "properties"), &properties);
  each_string(name, names) {
    added =
        added &&
        (check(okl_bundle_add_source(self->bundle, self->mode, input, okl_json_text(name, ""), properties)) ||
         refuse(self, "cannot be added"));
  }
  okl_json_free(properties);
  return added;
}

static bool add_entries(list *self, const okl_json *root) {
  const okl_json *kernels = root;
  if (okl_json_kind_of(root) == OKL_JSON_OBJECT) {
    if (!check_keys(self, root, "'kernels' and 'properties'")) return false;
    kernels = okl_json_find(root, "kernels");
    self->common = okl_json_find(root, "properties");
  }
  if (okl_json_kind_of(kernels) != OKL_JSON_ARRAY || !okl_json_at(kernels, 0))
    return refuse(self, "names no kernels; write {kernels: [{file: 'a.okl', name: 'add'}]}");
  int number = 0;
  for (const okl_json *entry = okl_json_at(kernels, 0); entry; entry = okl_json_next(entry)) {
    snprintf(self->place, sizeof self->place, "entry %d of 'kernels'", ++number);
    if (!add_entry(self, entry)) return false;
  }
  return true;
}

bool add_kernel_list(okl_bundle *bundle, const char *path, const char *mode, const okl_device *device,
                     const okl_json *overrides) {
  list self = {bundle, path, mode, device, .overrides = overrides, .place = "the list"};
  okl_json *root;
  bool added = check(okl_json_read(path, &root)) && add_entries(&self, root);
  okl_json_free(root);
  return added;
}
