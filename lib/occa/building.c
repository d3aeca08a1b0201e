/* OCCA's lenient ways to build a kernel. */
#include "lib/occa/status.h"
#include "okl/bundle.h"

#include <stdlib.h>
#include <string.h>

static bool is_silent(const okl_device *device, const okl_json *properties) {
  okl_json *layered;
  bool silent = okl_device_layer(device, "kernel", properties, &layered) == OKL_OK &&
                okl_json_boolean(okl_json_find(layered, "silent"), false);
  okl_json_free(layered);
  return silent;
}

okl_status okl_occa_build(okl_device *device, okl_input input, const char *name, const okl_json *properties,
                          okl_kernel **out) {
  okl_status status = okl_kernel_build(device, input, name, properties, out);
  return status == OKL_ERROR_SOURCE && is_silent(device, properties) ? OKL_OK : status;
}

enum { KEY_DIGITS = 32 };

/* A binary's name ends with its entry's key and a suffix. */
static bool read_key(const char *path, char key[KEY_DIGITS + 1]) {
  const char *suffix = strrchr(path, '.');
  if (!suffix || suffix - path < KEY_DIGITS) return false;
  *(char *)mempcpy(key, suffix - KEY_DIGITS, KEY_DIGITS) = '\0';
  return true;
}

static void copy_source_path(const okl_cache_item *item, void *context) {
  char **path = context;
  if (!*path && item->is_intact) *path = strdup(item->notes.file);
}

static okl_status build_from_bundle(okl_device *device, const char *path, const char *name,
                                    const okl_json *properties, okl_kernel **out) {
  okl_bundle *bundle;
  char *text = NULL;
  okl_status status = okl_bundle_open(path, &bundle);
  if (status == OKL_OK && properties) status = okl_json_print(properties, 0, &text);
  if (status == OKL_OK) status = okl_bundle_kernel(bundle, device, name, text, out);
  free(text);
  okl_bundle_free(bundle);
  return status;
}

/* A binary lacks the launch plan, which only the front end makes. So this builds from the file that the entry
 * names, and accepts the result only if it has that binary. */
okl_status okl_occa_build_from_binary(okl_device *device, const char *path, const char *name,
                                      const okl_json *properties, okl_kernel **out) {
  *out = NULL;
  if (!path) return fail(OKL_ERROR_ARGUMENT, "the binary's path is NULL");
  const char *suffix = strrchr(path, '.');
  if (suffix && strcmp(suffix, ".oklb") == 0) return build_from_bundle(device, path, name, properties, out);
  char key[KEY_DIGITS + 1], *source = NULL;
  okl_status status = read_key(path, key) ? okl_cache_visit(key, copy_source_path, (void *)&source) : OKL_OK;
  if (status == OKL_OK && !source)
    status = fail(OKL_ERROR_FILE, "'%s' is no binary in the cache, nor a .oklb bundle", path);
  if (status == OKL_OK && okl_kernel_build(device, (okl_input){.path = source}, name, properties, out))
    status =
        fail(OKL_ERROR_FILE, "the binary '%s' needs the file and the properties that it was built from: %s",
             path, okl_error_message());
  if (status == OKL_OK && !strstr(okl_kernel_binary_path(*out), key)) {
    status = fail(OKL_ERROR_FILE,
                  "the binary '%s' is not what kernel '%s' of '%s' now gives with this device and "
                  "these properties",
                  path, name, source);
    okl_kernel_free(*out);
    *out = NULL;
  }
  free(source);
  return status;
}
