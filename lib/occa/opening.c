/* OCCA's lenient way to open a device, and the background device. */
#include "lib/occa/status.h"

#include <pthread.h>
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
