/* OCCA's lenient ways to open a device and build a kernel, and the background device. */
#include "lib/occa/status.h"
#include "okl/bundle.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* ---- Opening ---- */

static pthread_mutex_t host_lock = PTHREAD_MUTEX_INITIALIZER;
static okl_device *_Atomic host;

/* Whether the settings or the environment choose a mode. */
static okl_status find_preset_mode(bool *found) {
  okl_device *device;
  okl_json *presets = NULL;
  okl_status status = okl_occa_host(&device);
  if (status == OKL_OK) status = okl_device_layer(device, "device", NULL, &presets);
  *found = okl_mode_named(okl_json_text(okl_json_find(presets, "mode"), ""));
  okl_json_free(presets);
  return status;
}

static okl_status settle_mode(okl_json *properties) {
  const char *mode = okl_json_text(okl_json_find(properties, "mode"), NULL);
  bool is_known = mode && okl_mode_named(mode);
  okl_status status = mode ? OKL_OK : find_preset_mode(&is_known);
  if (status != OKL_OK || is_known) return status;
  if (mode && strcasecmp(mode, "Metal") == 0) okl_log("occa: warning: Metal has no back end; using Serial\n");
  else if (mode) okl_log("occa: warning: there is no mode \"%s\"; using Serial\n", mode);
  else okl_log("occa: warning: no mode was given; using Serial\n");
  return okl_json_set_string(properties, "mode", "Serial");
}

static okl_status keep_defaults(okl_device *device, const char *object) {
  okl_json *defaults;
  okl_status status = okl_device_layer(device, object, NULL, &defaults);
  if (status == OKL_OK) status = okl_json_set_string(defaults, "mode", okl_device_describe(device).mode);
  if (status == OKL_OK) status = okl_json_set((okl_json *)okl_device_properties(device), object, defaults);
  okl_json_free(defaults);
  return status;
}

/* Takes the result of opening *device. */
static okl_status prepare(okl_status status, okl_device **device) {
  if (status == OKL_OK) status = keep_defaults(*device, "kernel");
  if (status == OKL_OK) status = keep_defaults(*device, "memory");
  if (status == OKL_OK) status = keep_defaults(*device, "stream");
  if (status == OKL_OK) return OKL_OK;
  okl_device_free(*device);
  *device = NULL;
  return status;
}

okl_status okl_occa_open(const okl_json *properties, okl_device **out) {
  *out = NULL;
  okl_json *settled;
  okl_status status = okl_json_copy(properties, &settled);
  if (status == OKL_OK) status = settle_mode(settled);
  if (status == OKL_OK) status = okl_device_open_json(settled, out);
  okl_json_free(settled);
  return prepare(status, out);
}

/* ---- The host and the background device ---- */

okl_status okl_occa_host(okl_device **out) {
  if ((*out = host)) return OKL_OK;
  pthread_mutex_lock(&host_lock);
  okl_status status = (*out = host) ? OKL_OK : prepare(okl_device_open("Serial", out), out);
  host = *out;
  pthread_mutex_unlock(&host_lock);
  return status;
}

static _Thread_local okl_device *background;
static pthread_key_t owned_background; /* Releases it when the thread ends. */
static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static int key_error;

static void release(void *device) {
  background = NULL;
  okl_device_free(device);
}

static void make_key(void) { key_error = pthread_key_create(&owned_background, release); }

okl_status okl_occa_background(okl_device **out) { return (*out = background) ? OKL_OK : okl_occa_host(out); }

okl_status okl_occa_set_background(okl_device *device) {
  pthread_once(&key_once, make_key);
  if (key_error || pthread_setspecific(owned_background, device)) return fail_no_memory();
  okl_device *before = background;
  background = device ? okl_device_retain(device) : NULL;
  okl_device_free(before);
  return OKL_OK;
}

/* ---- Building ---- */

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
