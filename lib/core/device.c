/* Opens and closes devices. */
#include "lib/base/error.h"
#include "lib/core/checking.h"
#include "lib/core/keep.h"
#include "lib/core/objects.h"
#include "lib/core/properties.h"
#include "lib/core/stream.h"
#include "lib/profile/profile.h"

#include <ctype.h>
#include <stdlib.h>

/* Check mode runs on the CPU, so a device whose kernels would be checked opens there, even where its own mode
 * is absent. A wrapped one cannot move. */
static okl_status move_for_checking(okl_device *device, const okl_json *own) {
  if (okl_is_for_host(device->mode)) return OKL_OK;
  okl_json *kernel;
  okl_checking check = {0};
  okl_status status =
      okl_layer_properties((okl_layers){device->mode->name, device->config, own}, "kernel", NULL, &kernel);
  if (status == OKL_OK) status = okl_read_checking(kernel, &check);
  okl_json_free(kernel);
  if (status != OKL_OK || !check.is_on) return status;
  okl_log("okl: check mode runs on the CPU, so this %s device opens in Serial mode\n", device->mode->name);
  return okl_find_mode("Serial", &device->mode);
}

/* "cuda:1" is how other libraries name a GPU. As JSON it names no mode, so any device would open. */
static okl_status refuse_numbered_mode(const okl_json *own) {
  const okl_json *first = okl_json_at(own, 0);
  const char *mode = okl_mode_named(okl_json_key(first));
  if (!mode || okl_json_kind_of(first) != OKL_JSON_NUMBER || okl_json_find(own, "mode")) return OKL_OK;
  const char *number = okl_json_text(first, NULL);
  return okl_fail(OKL_ERROR_PROPERTY, "'%s:%s' names no device; write {mode: '%s', device_id: %s}",
                  okl_json_key(first), number, mode, number);
}

/* Which layers apply depends on the mode, so that is read first, from those that do not. */
static okl_status choose_mode(okl_device *device, const okl_json *own, bool is_wrapped) {
  okl_json *general;
  okl_status status = okl_layer_properties((okl_layers){.config = device->config}, "device", own, &general);
  if (status != OKL_OK) return status;
  const okl_json *mode = okl_json_find(general, "mode");
  okl_json_kind kind = okl_json_kind_of(mode);
  if (kind == OKL_JSON_STRING) status = okl_find_mode(okl_json_text(mode, NULL), &device->mode);
  else if (kind == OKL_JSON_UNSET || kind == OKL_JSON_NULL) device->mode = okl_best_mode();
  else status = okl_fail(OKL_ERROR_PROPERTY, "the property 'mode' must be a string");
  okl_json_free(general);
  if (status == OKL_OK && !is_wrapped) status = move_for_checking(device, own);
  return status == OKL_OK ? okl_find_present_mode(device->mode->name, &device->mode) : status;
}

static okl_status set_up(okl_device *device, const okl_json *own, const okl_handles *wrapped) {
  okl_status status = okl_start_profile();
  if (status == OKL_OK) status = okl_read_config(&device->config);
  if (status == OKL_OK) status = refuse_numbered_mode(own);
  if (status == OKL_OK) status = choose_mode(device, own, wrapped);
  if (status != OKL_OK) return status;
  device->backend = device->mode->backend;
  device->info.mode = device->mode->name;

  okl_layers layers = {.mode = device->mode->name, .config = device->config};
  status = okl_layer_properties(layers, "device", own, &device->properties);
  if (status == OKL_OK) status = okl_json_set_string(device->properties, "mode", device->mode->name);
  if (status == OKL_OK) status = device->backend->open(device, wrapped);
  if (status != OKL_OK) return status;
  device->is_open = true;
  device->info.arch = device->hardware.arch;
  device->info.memory_bytes = device->hardware.memory_bytes;
  status = okl_open_streams(device);
  if (status == OKL_OK && okl_json_boolean(okl_json_find(device->properties, "verbose"), false))
    okl_log("okl: opened a device in %s mode (%s)\n", device->info.mode, device->info.arch);
  return status;
}

static okl_status open_device(const okl_json *properties, const okl_handles *wrapped, okl_device **out) {
  okl_device *device = malloc(sizeof *device);
  if (!device) return okl_fail_no_memory();
  *device = (okl_device){.streams_lock = PTHREAD_RWLOCK_INITIALIZER, .references = 1};
  okl_status status = set_up(device, properties, wrapped);
  if (status == OKL_OK) *out = device;
  else okl_device_free(device);
  return status;
}

static bool is_bare_name(const char *text) { return isalpha((unsigned char)*text) && !strchr(text, ':'); }

static okl_status open_with_text(const char *properties, const okl_handles *wrapped, okl_device **out) {
  bool is_name = properties && is_bare_name(properties);
  okl_json *json;
  okl_status status = okl_json_parse(properties && !is_name ? properties : "", &json);
  if (status == OKL_OK && is_name) status = okl_json_set_string(json, "mode", properties);
  if (status == OKL_OK && wrapped && !okl_json_find(json, "mode"))
    status = okl_fail(OKL_ERROR_PROPERTY, "the properties of a wrapped device must name its mode");
  if (status == OKL_OK) status = open_device(json, wrapped, out);
  okl_json_free(json);
  return status;
}

okl_status okl_device_open_json(const okl_json *properties, okl_device **out) {
  if (out) *out = NULL;
  return out ? open_device(properties, NULL, out) : okl_fail_null("out");
}

okl_status okl_device_open(const char *properties, okl_device **out) {
  if (out) *out = NULL;
  return out ? open_with_text(properties, NULL, out) : okl_fail_null("out");
}

okl_status okl_device_wrap(const char *properties, okl_handles handles, okl_device **out) {
  if (out) *out = NULL;
  return out ? open_with_text(properties, &handles, out) : okl_fail_null("out");
}

okl_handles okl_device_unwrap(const okl_device *device) {
  return device ? device->handles : (okl_handles){0};
}

okl_device *okl_device_retain(okl_device *device) {
  if (device) ++device->references;
  return device;
}

void okl_device_free(okl_device *device) {
  if (!device || --device->references > 0) return;
  okl_release_kept(device);
  okl_close_streams(device);
  if (device->is_open) device->backend->close(device);
  pthread_rwlock_destroy(&device->streams_lock);
  okl_json_free(device->properties);
  okl_json_free(device->config);
  free(device);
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
