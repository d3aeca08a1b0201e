/* What the handles of okl.h hold. Every other handle owns a reference to its device. */
#ifndef OKL_CORE_OBJECTS_H
#define OKL_CORE_OBJECTS_H

#include "lib/base/hash.h"
#include "lib/core/modes.h"

#include <pthread.h>
#include <stdatomic.h>

struct okl_device {
  const okl_mode_entry *mode;
  const okl_backend *backend;
  okl_json *properties, *config;
  bool is_open;
  void *state; /* The back end's. */
  okl_hardware hardware;
  okl_handles handles;
  _Atomic(okl_stream *) stream; /* The current one. */
  okl_stream *first_stream;
  okl_stream *streams; /* All that are alive. */
  pthread_rwlock_t streams_lock;
  atomic_size_t pool_count;
  _Atomic(struct okl_kept_table *) kept; /* See okl/keep.h. */
  okl_device_info info;                  /* Its counts of bytes are kept below. */
  atomic_size_t allocated_bytes, peak_bytes, references;
};

typedef struct okl_recorder okl_recorder; /* See lib/core/recorder.h. */

struct okl_stream {
  okl_queue queue;
  bool is_watched;         /* It is being recorded or profiled. */
  okl_recorder *recorder;  /* NULL, or where its calls go. */
  struct okl_timer *timer; /* See lib/core/spans.h. */
  okl_stream *next;
  okl_json *properties;
  bool is_wrapped;
  _Atomic(struct okl_workspace *) workspaces;
  atomic_size_t references;
};

/* `stream`, or the device's current one if that is NULL. */
static inline const okl_stream *okl_stream_of(const okl_device *device, const okl_stream *stream) {
  return stream ? stream : atomic_load_explicit(&device->stream, memory_order_acquire);
}

/* Whether `device` can use the memory of `owner`. */
static inline bool okl_can_reach(const okl_device *device, const okl_device *owner) {
  return owner == device ||
         (owner->backend == device->backend && owner->handles.device == device->handles.device &&
          owner->handles.context == device->handles.context);
}

/* What all views of one memory share. */
typedef struct okl_storage {
  okl_allocation allocation;
  okl_json *properties;
  struct okl_piece *piece; /* Of a pool, which then owns the allocation and the properties. */
  size_t counted_bytes;    /* Its part of the device's total. */
  bool is_loan;            /* See okl_borrow_memory. The lender owns the allocation and the properties. */
  atomic_bool owned;
  atomic_size_t references;
} okl_storage;

struct okl_memory {
  okl_device *device;
  okl_buffer buffer;
  okl_dtype dtype;
  size_t count;
  okl_storage *storage;
};

/* The arguments that a parameter takes just as they are: most do, and they need no other check. */
typedef struct okl_usual_argument {
  int kind;
  uint64_t least, range; /* Of a number's bits, or of a memory's dtype. */
} okl_usual_argument;

typedef struct okl_module okl_module;     /* See lib/core/module.h. */
typedef struct okl_variants okl_variants; /* See lib/core/variants.h. */

struct okl_kernel {
  okl_device *device;
  okl_module *module;
  okl_variants *variants;  /* NULL for most. */
  okl_signature signature; /* A native kernel's has only a name. */
  bool check_types;
  const okl_translation *translation;
  okl_json *properties;
  char hash[OKL_HASH_DIGITS + 1];
  const char *warnings, *source_path;
  okl_input input; /* These three are as in its order and recipe, for okl_bundle_add. */
  bool is_prepared;
  okl_hash code;
  atomic_size_t other_owners;
  okl_usual_argument usual[]; /* For each parameter. The strings follow. */
};

/* Adds an owner, who calls okl_kernel_free in turn. */
okl_kernel *okl_kernel_retain(const okl_kernel *kernel);

#endif
