/* Modes and devices. */
#include "lib/core/error.h"
#include "lib/core/objects.h"
#include "lib/core/properties.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

/* Best first. */
static const okl_mode_entry modes[] = {
    {"CUDA", OKL_MODE_CUDA, NULL},
    {"HIP", OKL_MODE_HIP, NULL},
    {"OpenMP", OKL_MODE_OPENMP, &okl_openmp_backend},
    {"Serial", OKL_MODE_SERIAL, &okl_serial_backend},
    {"OpenCL", OKL_MODE_OPENCL, NULL},
};
enum { MODE_COUNT = sizeof modes / sizeof *modes, MODE_LIST_BYTES = 16 * MODE_COUNT };

static int count_devices(const okl_mode_entry *mode) {
  return mode && mode->backend ? mode->backend->count_devices() : 0;
}

static const okl_mode_entry *mode_named(const char *name) {
  for (int i = 0; name && i < MODE_COUNT; ++i)
    if (strcasecmp(name, modes[i].name) == 0) return &modes[i];
  return NULL;
}

static const char *list_modes(bool only_present, char list[MODE_LIST_BYTES]) {
  char *end = stpcpy(list, "");
  for (int i = 0; i < MODE_COUNT; ++i)
    if (only_present ? count_devices(&modes[i]) > 0 : modes[i].backend != NULL)
      end = stpcpy(stpcpy(end, end > list ? ", " : ""), modes[i].name);
  return list;
}

okl_status okl_find_mode(const char *name, const okl_mode_entry **out) {
  if ((*out = mode_named(name))) return OKL_OK;
  char list[MODE_LIST_BYTES];
  return okl_fail(OKL_ERROR_DEVICE, "unknown mode '%s'; the modes are %s", name, list_modes(false, list));
}

const char *okl_mode_at(int index) {
  for (int i = 0; i < MODE_COUNT; ++i)
    if (modes[i].backend && index-- == 0) return modes[i].name;
  return NULL;
}

int okl_device_count(const char *mode) { return count_devices(mode_named(mode)); }

/* `name` is NULL for the best one. */
static okl_status find_present_mode(const char *name, const okl_mode_entry **out) {
  if (!name) {
    for (*out = modes; !count_devices(*out);) ++*out;
    return OKL_OK;
  }
  okl_status status = okl_find_mode(name, out);
  if (status != OKL_OK || count_devices(*out)) return status;
  char list[MODE_LIST_BYTES];
  return okl_fail(OKL_ERROR_DEVICE, "the mode %s is not available here; these are: %s", (*out)->name,
                  list_modes(true, list));
}

/* Which layers apply depends on the mode, so that is read first, from those that do not. */
static okl_status choose_mode(okl_device *device, const okl_json *own) {
  okl_json *general;
  okl_status status = okl_layer_properties((okl_layers){.config = device->config}, "device", own, &general);
  if (status != OKL_OK) return status;
  const okl_json *mode = okl_json_find(general, "mode");
  okl_json_kind kind = okl_json_kind_of(mode);
  if (kind == OKL_JSON_STRING || kind == OKL_JSON_UNSET || kind == OKL_JSON_NULL)
    status = find_present_mode(okl_json_text(mode, NULL), &device->mode);
  else status = okl_fail(OKL_ERROR_PROPERTY, "the property 'mode' must be a string");
  okl_json_free(general);
  return status;
}

static okl_status set_up(okl_device *device, const okl_json *own) {
  okl_status status = okl_read_config(&device->config);
  if (status == OKL_OK) status = choose_mode(device, own);
  if (status != OKL_OK) return status;
  device->backend = device->mode->backend;
  device->info.mode = device->mode->name;

  okl_layers layers = {.mode = device->mode->name, .config = device->config};
  status = okl_layer_properties(layers, "device", own, &device->properties);
  if (status == OKL_OK) status = okl_json_set_string(device->properties, "mode", device->mode->name);
  if (status == OKL_OK) status = device->backend->open(device, NULL);
  if (status != OKL_OK) return status;
  device->queue.device = device;
  device->info.arch = device->hardware.arch;
  device->info.memory_bytes = device->hardware.memory_bytes;
  status = device->backend->create_stream(device, false, &device->queue.handle);
  if (status == OKL_OK && okl_json_boolean(okl_json_find(device->properties, "verbose"), false))
    fprintf(stderr, "okl: opened a device in %s mode (%s)\n", device->info.mode, device->info.arch);
  return status;
}

okl_status okl_device_open_json(const okl_json *properties, okl_device **out) {
  if (!out) return okl_fail_null("out");
  *out = NULL;
  okl_device *device = calloc(1, sizeof *device);
  if (!device) return okl_fail_no_memory();
  okl_status status = set_up(okl_device_retain(device), properties);
  if (status == OKL_OK) *out = device;
  else okl_device_free(device);
  return status;
}

static bool is_bare_name(const char *text) { return isalpha((unsigned char)*text) && !strchr(text, ':'); }

okl_status okl_device_open(const char *properties, okl_device **out) {
  if (!out) return okl_fail_null("out");
  *out = NULL;
  bool is_name = properties && is_bare_name(properties);
  okl_json *json;
  okl_status status = okl_json_parse(properties && !is_name ? properties : "", &json);
  if (status == OKL_OK && is_name) status = okl_json_set_string(json, "mode", properties);
  if (status == OKL_OK) status = okl_device_open_json(json, out);
  okl_json_free(json);
  return status;
}

okl_device *okl_device_retain(okl_device *device) {
  if (device) ++device->references;
  return device;
}

void okl_device_free(okl_device *device) {
  if (!device || --device->references > 0) return;
  if (device->queue.handle) device->backend->release_stream(device->queue);
  if (device->state) device->backend->close(device);
  okl_json_free(device->properties);
  okl_json_free(device->config);
  free(device);
}

okl_status okl_device_finish(okl_device *device) {
  return device ? device->backend->finish(device->queue) : okl_fail_null("device");
}

okl_device_info okl_device_describe(const okl_device *device) {
  if (!device) return (okl_device_info){.mode = "", .arch = ""};
  okl_device_info info = device->info;
  info.allocated_bytes = device->allocated_bytes;
  info.peak_bytes = device->peak_bytes;
  return info;
}

const okl_json *okl_device_properties(const okl_device *device) { return device ? device->properties : NULL; }

okl_status okl_device_layer(const okl_device *device, const char *object, const okl_json *properties,
                            okl_json **out) {
  if (out) *out = NULL;
  if (!device || !object || !out) return okl_fail_null("device, object or out");
  okl_layers layers = {device->mode->name, device->config, device->properties};
  return okl_layer_properties(layers, object, properties, out);
}
