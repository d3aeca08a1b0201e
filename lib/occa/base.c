/* Settings, and the background device. */
#include "lib/occa/handles.h"

#include <pthread.h>
#include <stdio.h>

static pthread_once_t once = PTHREAD_ONCE_INIT;
static okl_device *host;
static pthread_key_t background; /* Each thread's okl_device, of which it is an owner. */

static void release(void *device) { okl_device_free(device); }

static void start(void) {
  host = object_of("occaHost", occaCreateDeviceFromString("{mode: 'Serial'}"), OCCA_DEVICE);
  if (pthread_key_create(&background, release)) okl_occa_fail("occaHost", "out of thread-specific keys");
}

occaJson occaSettings(void) { return lent(OCCA_JSON, okl_settings()); }

void occaPrintModeInfo(void) {
  for (int i = 0; okl_mode_at(i); ++i) {
    int count = okl_device_count(okl_mode_at(i));
    printf("%s: %d device%s\n", okl_mode_at(i), count, count == 1 ? "" : "s");
  }
}

occaDevice occaHost(void) {
  pthread_once(&once, start);
  return lent(OCCA_DEVICE, host);
}

occaDevice occaGetDevice(void) {
  pthread_once(&once, start);
  okl_device *device = pthread_getspecific(background);
  return lent(OCCA_DEVICE, device ? device : host);
}

void occaSetDevice(occaDevice device) {
  pthread_once(&once, start);
  okl_device *before = pthread_getspecific(background);
  if (pthread_setspecific(background, okl_device_retain(object_of(__func__, device, OCCA_DEVICE))))
    okl_occa_fail(__func__, "out of memory");
  okl_device_free(before);
}

void occaSetDeviceFromString(const char *properties) {
  occaDevice device = occaCreateDeviceFromString(properties);
  occaSetDevice(device);
  occaFree(&device);
}

occaJson occaDeviceProperties(void) { return occaDeviceGetProperties(occaGetDevice()); }
void occaFinish(void) { occaDeviceFinish(occaGetDevice()); }

occaStream occaCreateStream(occaJson properties) {
  return occaDeviceCreateStream(occaGetDevice(), properties);
}
occaStream occaGetStream(void) { return occaDeviceGetStream(occaGetDevice()); }
void occaSetStream(occaStream stream) { occaDeviceSetStream(occaGetDevice(), stream); }
occaStreamTag occaTagStream(void) { return occaDeviceTagStream(occaGetDevice()); }
void occaWaitForTag(occaStreamTag tag) { occaDeviceWaitForTag(occaGetDevice(), tag); }

double occaTimeBetweenTags(occaStreamTag start, occaStreamTag end) {
  return occaDeviceTimeBetweenTags(occaGetDevice(), start, end);
}

occaMemoryPool occaCreateMemoryPool(occaJson properties) {
  return occaDeviceCreateMemoryPool(occaGetDevice(), properties);
}

occaKernel occaBuildKernel(const char *path, const char *name, occaJson properties) {
  return occaDeviceBuildKernel(occaGetDevice(), path, name, properties);
}

occaKernel occaBuildKernelFromString(const char *source, const char *name, occaJson properties) {
  return occaDeviceBuildKernelFromString(occaGetDevice(), source, name, properties);
}

occaMemory occaMalloc(occaUDim_t bytes, const void *initial, occaJson properties) {
  return occaDeviceMalloc(occaGetDevice(), bytes, initial, properties);
}

occaMemory occaTypedMalloc(occaUDim_t entries, occaDtype dtype, const void *initial, occaJson properties) {
  return occaDeviceTypedMalloc(occaGetDevice(), entries, dtype, initial, properties);
}

occaMemory occaWrapMemory(const void *address, occaUDim_t bytes, occaJson properties) {
  return occaDeviceWrapMemory(occaGetDevice(), address, bytes, properties);
}

occaMemory occaTypedWrapMemory(const void *address, occaUDim_t entries, occaDtype dtype,
                               occaJson properties) {
  return occaDeviceTypedWrapMemory(occaGetDevice(), address, entries, dtype, properties);
}
