/* The one driver that serves CUDA and HIP. cuda.c and hip.c each describe a vendor; the rest never asks
 * which one it has. A function that returns `int` gives 0 or the vendor's error. */
#ifndef OKL_DRIVER_DRIVER_H
#define OKL_DRIVER_DRIVER_H

#include "lib/backends/driver/api.h"
#include "lib/backends/gpu/gpu.h"
#include "lib/base/library.h"

/* What has been found and loaded of a vendor's compiler. */
typedef struct okl_rtc_state {
  char path[PATH_MAX]; /* "" until it is found. */
  okl_hash identity;
  bool is_loaded;
  int major, minor;
  okl_rtc_api api;
} okl_rtc_state;

/* NVRTC or hiprtc. */
typedef struct okl_rtc {
  okl_library library;
  const okl_import *imports;
  okl_rtc_state *state;
  const char *source_name, *binary_suffix;
  const char *arch_option, *arch_prefix, *arch_example; /* "-arch=", "sm_", "sm_90" */
  okl_option_table options;
  /* These may be NULL. */
  void (*finish_loading)(void);
  /* Adds up to OKL_RTC_SHORTCUTS options that change no binary and depend on the version. Returns how many.
   */
  int (*add_shortcuts)(bool is_native, const char **options);
  void (*tidy_log)(char *log);
  bool (*lacks_arch)(const char *arch); /* Asked once a program has been created. */
} okl_rtc;
enum { OKL_RTC_SHORTCUTS = 2 };

typedef struct okl_driver_state {
  bool is_started;
  okl_driver_api api;
} okl_driver_state;

/* What one node of a vendor's graph does. */
typedef struct okl_work {
  enum { OKL_WORK_LAUNCH, OKL_WORK_COPY, OKL_WORK_FILL } kind;
  void *function, **arguments;
  okl_dimensions blocks, lanes;
  unsigned shared_bytes;
  okl_address to, from;
  size_t count; /* Of a copy's bytes, or a fill's values. */
  unsigned value, value_bytes;
} okl_work;

typedef struct okl_vendor {
  const char *name; /* "CUDA" */
  okl_library library;
  const okl_import *imports, *optional_imports;
  okl_driver_state *state;

  /* Numbers of device attributes. Those of y and z follow that of x. */
  int block_lanes, lanes_x, blocks_x, shared_bytes;
  int64_t span; /* As in okl_gpu_limits. */

  void (*explain)(int error, const char **name, const char **text); /* Leaves them alone if it cannot. */
  int (*get_arch)(int device, char arch[OKL_NAME_BYTES]);
  /* A context is what makes a device current on a thread. It is not NULL. */
  int (*get_context)(int device, void **context);
  int (*get_current)(void **context);
  int (*set_current)(void *context);
  bool shows_contexts; /* To the application, in okl_handles. */
  int (*copy)(okl_address to, okl_address from, size_t bytes, void *stream); /* Between any two memories. */
  int (*add_node)(OKL_NEW_NODE, const okl_work *work, void *context);
  int (*set_node)(OKL_OLD_NODE, const okl_work *work, void *context);
  int most_updates; /* 0, or after how many replays with changes a graph is instantiated again. */
  /* These may be NULL. */
  int (*allow_shared)(void *function, size_t dynamic_bytes);
  /* Returns how many parameters a function has, and the sizes of the first OKL_MAX_PARAMETERS; or -1. */
  int (*list_parameters)(void *function, uint16_t *bytes);
} okl_vendor;

/* A device's state. */
typedef struct okl_gpu {
  const okl_vendor *vendor;
  const okl_driver_api *api;
  void *context;
  okl_gpu_limits limits;
  okl_address lock; /* For the entries that take one. */
} okl_gpu;

/* ---- device.c ---- */

/* Sets the message to "cannot WHAT: " and the vendor's words. */
__attribute__((cold)) okl_status okl_driver_fail(const okl_vendor *vendor, int error, const char *what, ...)
    OKL_PRINTF(3, 4);

/* Every call about a device lies between these two. A thread that had another context gets that back; one
 * that had none keeps this one, as after its first call of the CUDA runtime. okl_leave returns `error`. */
static inline int okl_enter(const okl_gpu *gpu, void **previous) {
  *previous = NULL;
  int error = gpu->vendor->get_current(previous);
  return error || *previous == gpu->context ? error : gpu->vendor->set_current(gpu->context);
}
static inline int okl_leave(const okl_gpu *gpu, void *previous, int error) {
  if (previous && previous != gpu->context) gpu->vendor->set_current(previous);
  return error;
}
/* Gives the error of `call`, which is made between them. */
#define okl_within(gpu, call)                                                                                \
  __extension__({                                                                                            \
    void *previous_;                                                                                         \
    int error_ = okl_enter(gpu, &previous_);                                                                 \
    okl_leave(gpu, previous_, error_ ? error_ : (call));                                                     \
  })

int okl_driver_count(const okl_vendor *vendor);
okl_status okl_driver_describe(const okl_vendor *vendor, int index, okl_hardware *out);
okl_status okl_driver_open(const okl_vendor *vendor, okl_device *device, const okl_handles *wrapped);

/* ---- memory.c ---- */

/* Returns false if the vendor's own fill does not take the element. */
bool okl_describe_fill(okl_address to, size_t bytes, const void *element, size_t element_bytes,
                       okl_work *out);

/* ---- graph.c ---- */

typedef struct okl_capture okl_capture;
/* Instead of starting it. */
int okl_capture_work(okl_capture *capture, const okl_work *work);

/* ---- rtc.c ---- */

okl_status okl_rtc_describe(const okl_rtc *rtc, char out[PATH_MAX]);

/* ---- The entries of okl_backend that are the same for both, from the other files ---- */

/* clang-format off */
#define OKL_DRIVER_ENTRIES(X)                                                                                \
  X(close) X(create_stream) X(release_stream) X(finish) X(record_event) X(release_event) X(wait_for_event)   \
  X(follow_event) X(time_between) X(allocate) X(release) X(write) X(read) X(copy) X(fill) X(load) \
  X(write_recipe) X(unload) X(launch) X(launch_native) X(replay) X(release_tape)
#define OKL_DECLARE_DRIVER_ENTRY(name) OKL_ENTRY_TYPE(name) okl_driver_##name;
#define OKL_DRIVER_ENTRY(name) .name = okl_driver_##name,
OKL_DRIVER_ENTRIES(OKL_DECLARE_DRIVER_ENTRY)

/* Defines a vendor's table. The entries that come before any device have to be told whose they are. */
#define OKL_DEFINE_DRIVER_BACKEND(table, vendor, rtc) \
  static int count_devices(void) { return okl_driver_count(&(vendor)); } \
  static okl_status describe_device(int index, okl_hardware *out) { \
    return okl_driver_describe(&(vendor), index, out); \
  } \
  static okl_status describe_compiler(char out[PATH_MAX]) { return okl_rtc_describe(&(rtc), out); } \
  static okl_status open_device(okl_device *device, const okl_handles *wrapped) { \
    return okl_driver_open(&(vendor), device, wrapped); \
  } \
  static okl_status choose_target(okl_build *build) { \
    build->target = &(rtc); \
    return OKL_OK; \
  } \
  const okl_backend table = { \
      .count_devices = count_devices, .describe_device = describe_device, .describe_compiler = describe_compiler, \
      .open = open_device, .choose_target = choose_target, .copies_between_devices = true, \
      OKL_DRIVER_ENTRIES(OKL_DRIVER_ENTRY)}
/* clang-format on */

static inline okl_address okl_address_of(okl_buffer buffer) { return (uintptr_t)okl_buffer_address(buffer); }

#endif
