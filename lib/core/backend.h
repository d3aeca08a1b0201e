/* What a back end provides. Shared code checks every argument before it calls one of these, and never asks
 * which back end it has. A function that fails sets the thread's message. Any thread may call any of them. */
#ifndef OKL_CORE_BACKEND_H
#define OKL_CORE_BACKEND_H

#include "lib/base/file.h"
#include "okl.h"
#include "okl/plan.h"

#include <limits.h>

typedef struct okl_build okl_build;     /* See lib/core/build.h. */
typedef struct okl_tape okl_tape;       /* See lib/core/tape.h. */
typedef struct okl_program okl_program; /* A kernel's loaded entries; each back end defines it. */

/* A stream. Work is done in the order in which it is put there. */
typedef struct okl_queue {
  okl_device *device;
  void *handle; /* The vendor's: ours, or one that the application wraps. */
} okl_queue;

/* A place in device memory. Not every device has addresses, so the offset stays apart from the handle. */
typedef struct okl_buffer {
  void *handle; /* A device address or a cl_mem: ours, or one that the application wraps. */
  size_t offset;
} okl_buffer;

/* Unless its back end hides addresses. */
static inline void *okl_buffer_address(okl_buffer buffer) {
  return (void *)((uintptr_t)buffer.handle + buffer.offset);
}

static inline bool okl_overlap(okl_buffer a, okl_buffer b, size_t bytes) {
  return a.handle == b.handle && (a.offset - b.offset < bytes || b.offset - a.offset < bytes);
}

typedef enum okl_placement { OKL_ON_DEVICE, OKL_PINNED, OKL_UNIFIED } okl_placement;

typedef struct okl_allocation {
  okl_placement placement;
  size_t bytes;
  okl_buffer buffer;
  void *host; /* Where the host sees its first byte, or NULL. */
} okl_allocation;

/* The context of a back end's okl_launcher. */
typedef struct okl_call {
  okl_queue queue;
  const okl_program *program;
  const okl_entry *entries;  /* NULL for a native kernel. */
  const okl_buffer *buffers; /* These two are indexed by okl_pointer_argument. */
  const okl_argument *arguments;
  struct okl_capture *capture; /* NULL, or what the back end's own `replay` wants launches to go into. */
} okl_call;

/* An argument of a native kernel: the `bytes` at `value`, or `buffer` if `value` is NULL. */
typedef struct okl_native_argument {
  const void *value;
  size_t bytes;
  okl_buffer buffer;
} okl_native_argument;

typedef struct okl_backend {
  /* When it returns 0 the message says why. */
  int (*count_devices)(void);
  /* NULL, or a quick look that spares loading its drivers only to find that none of its devices is a GPU. */
  bool (*may_have_gpu)(void);
  okl_status (*describe_device)(int index, okl_hardware *out);
  /* What compiles kernels: "NVRTC 13.0 (/usr/local/cuda/lib64/libnvrtc.so.13)". */
  okl_status (*describe_compiler)(char out[PATH_MAX]);
  /* Opens the device that device->properties name, or adopts `wrapped` if that is not NULL. Sets the device's
   * state, hardware and handles, and info.separate_memory. A failure leaves nothing to close. */
  okl_status (*open)(okl_device *device, const okl_handles *wrapped);
  void (*close)(okl_device *device);

  /* A stream that is not `nonblocking` keeps in step with the vendor's null stream. */
  okl_status (*create_stream)(okl_device *device, bool nonblocking, void **handle);
  /* NULL if a wrapped handle serves as it is. Otherwise checks it, and puts one of our own in its place. */
  okl_status (*adopt_stream)(okl_device *device, void **handle);
  void (*release_stream)(okl_queue queue); /* It has been finished. */
  okl_status (*finish)(okl_queue queue);

  /* An event happens when the work before it in its stream is done. It is the vendor's own handle. */
  okl_status (*record_event)(okl_queue queue, void **event);
  void (*release_event)(okl_device *device, void *event);
  okl_status (*wait_for_event)(okl_device *device, void *event);
  /* Holds back the later work of `queue`, not the host. The event is of the same device. */
  okl_status (*follow_event)(okl_queue queue, void *event);
  /* Both have been waited for. */
  okl_status (*time_between)(okl_device *device, void *start, void *end, double *seconds);

  /* No size is 0. Takes the allocation's placement and bytes, and sets the rest. */
  okl_status (*allocate)(okl_device *device, const okl_json *properties, okl_allocation *allocation);
  bool allocates_zeros;
  void (*release)(okl_device *device, okl_allocation allocation); /* Work that uses it still gets done. */
  bool hides_addresses; /* A buffer's handle is none, as a cl_mem is not. */
  /* Without `wait`, the host's bytes are in use until the stream has got that far. */
  okl_status (*write)(okl_queue queue, okl_buffer to, const void *from, size_t bytes, bool wait);
  okl_status (*read)(okl_queue queue, void *to, okl_buffer from, size_t bytes, bool wait);
  /* These two do not wait. With separate_memory the ranges do not overlap. `element` is read at once. */
  okl_status (*copy)(okl_queue queue, okl_buffer to, okl_buffer from, size_t bytes);
  okl_status (*fill)(okl_queue queue, okl_buffer to, size_t bytes, const void *element, size_t element_bytes);
  bool copies_between_devices; /* `copy` takes buffers of any device of this back end. */

  /* Before translation: completes build->request for the target, and sets build->target. */
  okl_status (*choose_target)(okl_build *build);
  /* After it: fills build->recipe. Neither of these two looks for a compiler if the order has a binary. */
  okl_status (*write_recipe)(okl_build *build);
  /* `path` is a file that starts with the same bytes, or "". It does not use the build's arena. */
  okl_status (*load)(const okl_build *build, okl_bytes binary, const char *path, okl_program **out);
  void (*unload)(okl_program *program); /* Its launches still get done. */
  okl_launcher *launch;                 /* Takes an okl_call, and returns an okl_status. */
  /* There are at most OKL_MAX_PARAMETERS arguments, and the grid is as for an okl_launcher. */
  okl_status (*launch_native)(const okl_call *call, const okl_grid *grid, int count,
                              const okl_native_argument *arguments);

  /* NULL if it has no faster way to run a graph than step by step. The second is for a tape's `prepared`. */
  okl_status (*replay)(okl_tape *tape);
  void (*release_tape)(okl_tape *tape); /* Its replays still get done. */
} okl_backend;

#endif
