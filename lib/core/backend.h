/* What a back end provides. Shared code checks every argument before it calls one of these, and never asks
 * which back end it has. A function that fails sets the thread's message. */
#ifndef OKL_CORE_BACKEND_H
#define OKL_CORE_BACKEND_H

#include "okl.h"
#include "okl/plan.h"

typedef struct okl_build okl_build;     /* See lib/core/build.h. */
typedef struct okl_program okl_program; /* A kernel's loaded entries; each back end defines it. */

/* A place in device memory. Not every device has addresses, so the offset stays apart from the handle. */
typedef struct okl_buffer {
  void *handle;
  size_t offset;
} okl_buffer;

/* The context of a back end's okl_launcher. */
typedef struct okl_call {
  const okl_device *device;
  const okl_program *program;
  const okl_entry *entries;
  const okl_buffer *buffers; /* Indexed by okl_pointer_argument. */
} okl_call;

typedef struct okl_backend {
  int (*count_devices)(void);
  /* Reads device->properties, and sets device->info's arch, memory_bytes and separate_memory. */
  okl_status (*open)(okl_device *device);
  okl_status (*finish)(okl_device *device);

  /* No size is 0. Work is done in the order of these calls and the launches; `read` waits for its own. */
  okl_status (*allocate)(okl_device *device, size_t bytes, const okl_json *properties, okl_buffer *out);
  void (*release)(okl_device *device, okl_buffer buffer);
  void *(*address)(okl_buffer buffer);
  okl_status (*write)(okl_device *device, okl_buffer to, const void *from, size_t bytes);
  okl_status (*read)(okl_device *device, void *to, okl_buffer from, size_t bytes);
  okl_status (*copy)(okl_device *device, okl_buffer to, okl_buffer from, size_t bytes);
  okl_status (*fill)(okl_device *device, okl_buffer to, size_t bytes, const void *element,
                     size_t element_bytes);

  /* Before translation: completes build->request for the target, and sets build->target. */
  okl_status (*choose_target)(okl_build *build);
  /* After it: finds the binary in the cache or compiles it, and loads it. */
  okl_status (*load)(okl_build *build, okl_program **out);
  void (*unload)(okl_program *program);
  const char *(*binary_path)(const okl_program *program);
  okl_launcher *launch; /* Takes an okl_call, and returns an okl_status. */
} okl_backend;

extern const okl_backend okl_serial_backend, okl_openmp_backend;

#endif
