/* What the handles of okl.h hold. A memory or kernel owns a reference to its device. */
#ifndef OKL_CORE_OBJECTS_H
#define OKL_CORE_OBJECTS_H

#include "lib/core/backend.h"
#include "lib/core/hash.h"

#include <stdatomic.h>

typedef struct okl_mode_entry {
  const char *name;
  okl_mode mode;
  const okl_backend *backend; /* NULL for a mode that is known but not built. */
} okl_mode_entry;

/* Finds a mode by its name in any case, or fails with the list of known ones. */
okl_status okl_find_mode(const char *name, const okl_mode_entry **out);

struct okl_device {
  const okl_mode_entry *mode;
  const okl_backend *backend;
  okl_json *properties, *config;
  void *state; /* The back end's. */
  okl_hardware hardware;
  okl_handles handles;
  okl_queue queue;
  okl_device_info info; /* Its counts of bytes are kept below. */
  atomic_size_t allocated_bytes, peak_bytes, references;
};

struct okl_memory {
  okl_device *device;
  okl_buffer buffer;
  okl_dtype dtype;
  size_t count;
  struct okl_storage *storage; /* Shared by all views of it. */
};

struct okl_kernel {
  okl_device *device;
  okl_program *program;
  const okl_signature *signature;
  bool check_types;
  const okl_translation *translation;
  okl_json *properties;
  char hash[OKL_HASH_DIGITS + 1];
  char *warnings;
  char source_path[];
};

#endif
