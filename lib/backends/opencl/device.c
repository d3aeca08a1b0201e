/* Loads the OpenCL loader, and lists and opens its devices. */
#include "lib/backends/opencl/opencl.h"
#include "lib/base/library.h"
#include "lib/base/surroundings.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define IMPORT(result, name, parameters) {#name, &okl_cl.name},
#define NAME_ERROR(name, value) error == (value) ? #name:
#define ENTRY(name) .name = okl_cl_##name,

okl_cl_api okl_cl;

/* A simulator needs no device file, but the user names or preloads it. */
static bool may_have_gpu(void) {
  return okl_variable("OCL_ICD_VENDORS") || okl_variable("OCL_ICD_FILENAMES") ||
         dlsym(RTLD_DEFAULT, "clGetPlatformIDs") || okl_has_gpu_file();
}

const okl_backend okl_opencl_backend = {
    .may_have_gpu = may_have_gpu, .hides_addresses = true, OKL_CL_ENTRIES(ENTRY)};

okl_status okl_cl_fail(int error, const char *what, ...) {
  char task[2 * OKL_NAME_BYTES];
  va_list arguments;
  va_start(arguments, what);
  vsnprintf(task, sizeof task, what, arguments);
  va_end(arguments);
  bool is_memory = error == OKL_CL_MEM_OBJECT_ALLOCATION_FAILURE || error == OKL_CL_OUT_OF_HOST_MEMORY ||
                   error == OKL_CL_INVALID_BUFFER_SIZE;
  return okl_fail(is_memory ? OKL_ERROR_NO_MEMORY : OKL_ERROR_DEVICE, "OpenCL cannot %s: %s (%d)", task,
                  OKL_CL_ERRORS(NAME_ERROR) "error", error);
}

/* ---- Listing ---- */

enum { MOST_PLATFORMS = 32, MOST_DEVICES = 128, TEXT_BYTES = 1024 };

typedef struct listed_device {
  void *id;
  int platform_id, device_id;
} listed_device;

static listed_device listed[MOST_DEVICES];
static int listed_count, platform_count;

#define get_info(id, name, out) okl_cl.clGetDeviceInfo(id, name, sizeof *(out), out, NULL)

/* Gives "" if it cannot. */
static const char *get_text(__typeof__(okl_cl.clGetDeviceInfo) query, void *object, uint32_t name,
                            char out[TEXT_BYTES]) {
  if (query(object, name, TEXT_BYTES, out, NULL) != 0) *out = '\0';
  return out;
}

static void list_platform(void *platform, int platform_id) {
  void *ids[MOST_DEVICES];
  uint32_t count;
  if (okl_cl.clGetDeviceIDs(platform, (uint32_t)OKL_CL_DEVICE_TYPE_ALL, MOST_DEVICES, ids, &count) != 0)
    return;
  for (int i = 0; i < (int)count && listed_count < MOST_DEVICES; ++i)
    listed[listed_count++] = (listed_device){ids[i], platform_id, i};
}

static bool load_functions(void) {
  static const okl_library loader = {"the OpenCL loader", {"libOpenCL.so.1"}, NULL};
  static const okl_import imports[] = {OKL_CL_FUNCTIONS(IMPORT){0}};
  void *library = okl_open_library(&loader);
  if (!library || !okl_import_all(&loader, library, imports)) return false;
  /* Oclgrind and profilers preload their own, which a program that links the loader would get. */
  for (const okl_import *import = imports; import->symbol; ++import) {
    void *preloaded = dlsym(RTLD_DEFAULT, import->symbol);
    if (preloaded) memcpy(import->slot, &preloaded, sizeof preloaded);
  }
  return true;
}

static void list_devices(void) {
  if (!load_functions()) return;
  void *platforms[MOST_PLATFORMS];
  uint32_t count;
  int error = okl_cl.clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
  if (error) {
    okl_cl_fail(error, "find a platform");
    return;
  }
  platform_count = count < MOST_PLATFORMS ? (int)count : MOST_PLATFORMS;
  for (int i = 0; i < platform_count; ++i) list_platform(platforms[i], i);
  if (!listed_count) okl_set_message("no OpenCL platform has a device");
}

int okl_cl_count_devices(void) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&mutex);
  if (!listed_count) list_devices();
  int count = listed_count;
  pthread_mutex_unlock(&mutex);
  return count;
}

static bool is_gpu(void *id) {
  uint64_t type;
  return get_info(id, OKL_CL_DEVICE_TYPE, &type) == 0 && type & OKL_CL_DEVICE_TYPE_GPU;
}

/* The first GPU, or else the first device. */
static const listed_device *best_device(void) {
  for (int i = 0; i < listed_count; ++i)
    if (is_gpu(listed[i].id)) return &listed[i];
  return listed;
}

static okl_status describe(listed_device device, okl_hardware *out) {
  uint64_t bytes;
  int error = get_info(device.id, OKL_CL_DEVICE_GLOBAL_MEM_SIZE, &bytes);
  if (error) return okl_cl_fail(error, "describe a device");
  *out = (okl_hardware){.memory_bytes = bytes,
                        .platform_id = device.platform_id,
                        .device_id = device.device_id,
                        .is_gpu = is_gpu(device.id)};
  char name[TEXT_BYTES];
  snprintf(out->name, sizeof out->name, "%.*s", OKL_NAME_BYTES - 1,
           get_text(okl_cl.clGetDeviceInfo, device.id, OKL_CL_DEVICE_NAME, name));
  stpcpy(out->arch, out->name);
  return OKL_OK;
}

okl_status okl_cl_describe_device(int index, okl_hardware *out) { return describe(listed[index], out); }

static void *platform_of(void *id) {
  void *platform = NULL;
  get_info(id, OKL_CL_DEVICE_PLATFORM, &platform);
  return platform;
}

static void name_compiler(void *id, char out[PATH_MAX]) {
  char name[TEXT_BYTES], version[TEXT_BYTES], driver[TEXT_BYTES];
  snprintf(out, PATH_MAX, "%s, %s (driver %s)",
           get_text(okl_cl.clGetPlatformInfo, platform_of(id), OKL_CL_PLATFORM_NAME, name),
           get_text(okl_cl.clGetPlatformInfo, platform_of(id), OKL_CL_PLATFORM_VERSION, version),
           get_text(okl_cl.clGetDeviceInfo, id, OKL_CL_DRIVER_VERSION, driver));
}

okl_status okl_cl_describe_compiler(char out[PATH_MAX]) {
  if (!okl_cl_count_devices()) return OKL_ERROR_COMPILER;
  name_compiler(best_device()->id, out);
  return OKL_OK;
}

/* ---- Opening ---- */

static okl_status find_by_properties(const okl_device *device, listed_device *out) {
  int index;
  okl_status status = okl_find_on_platform(device, platform_count, &index);
  if (status == OKL_OK) *out = listed[index];
  return status;
}

static okl_status find_by_handle(void *id, listed_device *out) {
  *out = (listed_device){id, -1, -1}; /* A sub-device has no numbers. */
  for (int i = 0; i < listed_count; ++i)
    if (listed[i].id == id) *out = listed[i];
  return id ? OKL_OK : okl_fail(OKL_ERROR_ARGUMENT, "cannot wrap an OpenCL device: the cl_device_id is NULL");
}

/* From "OpenCL 1.2 ..." or "OpenCL C 1.2 ...". */
static int get_version(void *id, uint32_t name) {
  char text[TEXT_BYTES];
  get_text(okl_cl.clGetDeviceInfo, id, name, text);
  return okl_cl_read_version(text);
}

static bool affirms(void *id, uint32_t name) {
  uint32_t answer;
  return get_info(id, name, &answer) == 0 && answer;
}

static int read_limits(void *id, okl_gpu_limits *out) {
  size_t block_lanes = 0, lanes[16] = {0};
  uint64_t shared_bytes = 0;
  int error = get_info(id, OKL_CL_DEVICE_MAX_WORK_GROUP_SIZE, &block_lanes);
  if (!error) error = get_info(id, OKL_CL_DEVICE_MAX_WORK_ITEM_SIZES, &lanes);
  if (!error) error = get_info(id, OKL_CL_DEVICE_LOCAL_MEM_SIZE, &shared_bytes);
  *out = okl_usual_limits((int64_t[]){(int64_t)lanes[0], (int64_t)lanes[1], (int64_t)lanes[2]},
                          (int64_t)block_lanes, shared_bytes);
  return error;
}

static int read_facts(okl_cl_device *state, const okl_hardware *hardware) {
  void *id = state->id;
  char compiler[PATH_MAX];
  name_compiler(id, compiler);
  okl_hash_add_string(&state->identity, compiler);
  okl_hash_add_string(&state->identity, hardware->name);
  state->version = get_version(id, OKL_CL_DEVICE_VERSION);
  state->c_version = get_version(id, OKL_CL_DEVICE_OPENCL_C_VERSION);

  char platform[TEXT_BYTES];
  get_text(okl_cl.clGetPlatformInfo, platform_of(id), OKL_CL_PLATFORM_NAME, platform);
  state->loses_negations = okl_loses_negations(platform, hardware);
  state->shares_host_memory = affirms(id, OKL_CL_DEVICE_HOST_UNIFIED_MEMORY);
  state->has_generic_pointers = state->version >= 30
                                    ? affirms(id, OKL_CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT)
                                    : state->c_version >= 20;
  uint64_t arithmetic = 0;
  int error = get_info(id, OKL_CL_DEVICE_SINGLE_FP_CONFIG, &arithmetic);
  state->rounds_correctly = arithmetic & OKL_CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  if (!error) error = get_info(id, OKL_CL_DEVICE_MAX_MEM_ALLOC_SIZE, &state->largest_buffer);
  if (!error) error = get_info(id, OKL_CL_DEVICE_MEM_BASE_ADDR_ALIGN, &state->alignment_bits);
  return error ? error : read_limits(id, &state->limits);
}

/* `context` is the application's, or NULL. */
static int make_context(okl_cl_device *state, void *context) {
  intptr_t properties[] = {OKL_CL_CONTEXT_PLATFORM, (intptr_t)platform_of(state->id), 0};
  int error;
  if (context) error = okl_cl.clRetainContext(context);
  else context = okl_cl.clCreateContext(properties, 1, &state->id, NULL, NULL, &error);
  if (error) return error;
  state->context = context;
  state->lock = okl_cl.clCreateBuffer(context, OKL_CL_MEM_READ_WRITE | OKL_CL_MEM_COPY_HOST_PTR, sizeof(int),
                                      &(int){0}, &error);
  if (error) okl_cl.clReleaseContext(context);
  return error;
}

okl_status okl_cl_open(okl_device *device, const okl_handles *wrapped) {
  if (!okl_cl_count_devices()) return OKL_ERROR_DEVICE;
  listed_device found;
  okl_status status = wrapped ? find_by_handle(wrapped->device, &found) : find_by_properties(device, &found);
  if (status == OKL_OK) status = describe(found, &device->hardware);
  if (status != OKL_OK) return status;

  okl_cl_device *state = calloc(1, sizeof *state);
  if (!state) return okl_fail_no_memory();
  state->id = found.id;
  int error = read_facts(state, &device->hardware);
  if (!error && state->version < 12)
    status = okl_fail(OKL_ERROR_DEVICE, "%s has OpenCL %d.%d, but 1.2 is needed", device->hardware.name,
                      state->version / 10, state->version % 10);
  else if (error || (error = make_context(state, wrapped ? wrapped->context : NULL)))
    status = okl_cl_fail(error, "open %s", device->hardware.name);
  if (status != OKL_OK) {
    free(state);
    return status;
  }
  device->state = state;
  device->handles = (okl_handles){state->id, state->context};
  device->info.separate_memory = true;
  return OKL_OK;
}

void okl_cl_close(okl_device *device) {
  okl_cl_device *state = device->state;
  okl_cl.clReleaseMemObject(state->lock);
  okl_cl.clReleaseContext(state->context);
  free(state);
}
