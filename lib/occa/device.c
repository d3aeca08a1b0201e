/* Opening devices, and what they say about themselves. */
#include "lib/occa/handles.h"

#include <stdio.h>
#include <strings.h>

static bool is_known_mode(const char *mode) {
  for (int i = 0; okl_mode_at(i); ++i)
    if (strcasecmp(okl_mode_at(i), mode) == 0) return true;
  return false;
}

/* Whether the settings or the environment choose a mode. */
static bool has_preset_mode(const char *call) {
  okl_json *presets;
  check(call, okl_device_layer(object_of(call, occaHost(), OCCA_DEVICE), "device", NULL, &presets));
  bool found = is_known_mode(okl_json_text(okl_json_find(presets, "mode"), ""));
  okl_json_free(presets);
  return found;
}

/* As in OCCA, a device keeps what its kernels and memories start from, for the program to read and edit. */
static void keep_defaults(const char *call, okl_device *device, const char *object) {
  okl_json *defaults;
  check(call, okl_device_layer(device, object, NULL, &defaults));
  check(call, okl_json_set_string(defaults, "mode", okl_device_describe(device).mode));
  check(call, okl_json_set((okl_json *)okl_device_properties(device), object, defaults));
  okl_json_free(defaults);
}

/* Consumes `properties`. */
static occaDevice open_device(const char *call, okl_json *properties) {
  const char *mode = okl_json_text(okl_json_find(properties, "mode"), NULL);
  if (mode ? !is_known_mode(mode) : !has_preset_mode(call)) {
    if (mode) fprintf(stderr, "occa: warning: there is no mode \"%s\"; using Serial\n", mode);
    else fprintf(stderr, "occa: warning: no mode was given; using Serial\n");
    check(call, okl_json_set_string(properties, "mode", "Serial"));
  }
  okl_device *device;
  okl_status status = okl_device_open_json(properties, &device);
  okl_json_free(properties);
  check(call, status);
  keep_defaults(call, device, "kernel");
  keep_defaults(call, device, "memory");
  keep_defaults(call, device, "stream");
  return owned(OCCA_DEVICE, device);
}

occaDevice occaCreateDeviceFromString(const char *properties) {
  okl_json *json;
  check(__func__, okl_json_parse(properties, &json));
  return open_device(__func__, json);
}

occaDevice occaCreateDevice(occaType properties) {
  if (properties.type == OCCA_STRING) return occaCreateDeviceFromString(properties.value.ptr);
  okl_json *json;
  check(__func__, okl_json_copy(object_of(__func__, properties, OCCA_JSON), &json));
  return open_device(__func__, json);
}

static okl_device_info describe(const char *call, occaDevice device) {
  return okl_device_describe(object_of(call, device, OCCA_DEVICE));
}

bool occaDeviceIsInitialized(occaDevice device) { return object_or_null(__func__, device, OCCA_DEVICE); }

const char *occaDeviceMode(occaDevice device) {
  return object_or_null(__func__, device, OCCA_DEVICE) ? describe(__func__, device).mode : "No Mode";
}

const char *occaDeviceArch(occaDevice device) { return describe(__func__, device).arch; }
bool occaDeviceHasSeparateMemorySpace(occaDevice device) {
  return describe(__func__, device).separate_memory;
}
occaUDim_t occaDeviceMemorySize(occaDevice device) { return describe(__func__, device).memory_bytes; }
occaUDim_t occaDeviceMemoryAllocated(occaDevice device) { return describe(__func__, device).allocated_bytes; }

static const okl_json *device_properties(const char *call, occaDevice device) {
  return okl_device_properties(object_of(call, device, OCCA_DEVICE));
}

occaJson occaDeviceGetProperties(occaDevice device) {
  return lent(OCCA_JSON, device_properties(__func__, device));
}

occaJson occaDeviceGetKernelProperties(occaDevice device) {
  return lent(OCCA_JSON, okl_json_find(device_properties(__func__, device), "kernel"));
}

occaJson occaDeviceGetMemoryProperties(occaDevice device) {
  return lent(OCCA_JSON, okl_json_find(device_properties(__func__, device), "memory"));
}

occaJson occaDeviceGetStreamProperties(occaDevice device) {
  return lent(OCCA_JSON, okl_json_find(device_properties(__func__, device), "stream"));
}

void occaDeviceFinish(occaDevice device) {
  check(__func__, okl_stream_finish(okl_device_stream(object_of(__func__, device, OCCA_DEVICE))));
}

void occaDeviceFinishAll(occaDevice device) {
  check(__func__, okl_device_finish(object_of(__func__, device, OCCA_DEVICE)));
}
