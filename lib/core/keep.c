/* The values that a device keeps for other layers: a hash table that only grows, so readers need no lock. */
#include "lib/core/keep.h"

#include "lib/base/error.h"
#include "lib/core/objects.h"

#include <stdlib.h>

enum { BUCKETS = 1024 }; /* Each entry has cost a compile, so the chains stay short. */

typedef struct entry {
  struct entry *next;
  void *value;
  void (*release)(void *value);
  size_t size;
  char key[];
} entry;

typedef struct okl_kept_table {
  _Atomic(entry *) buckets[BUCKETS];
} table;

static _Atomic(entry *) *bucket_of(table *kept, okl_key key) {
  return &kept->buckets[XXH3_64bits(key.bytes, key.size) % BUCKETS];
}

static void *find(const entry *at, okl_key key) {
  while (at && (at->size != key.size || memcmp(at->key, key.bytes, key.size) != 0)) at = at->next;
  return at ? at->value : NULL;
}

void *okl_device_kept(const okl_device *device, okl_key key) {
  table *kept = device && key.bytes ? device->kept : NULL;
  return kept ? find(*bucket_of(kept, key), key) : NULL;
}

static table *table_of(okl_device *device) {
  table *none = NULL, *made = device->kept ? NULL : calloc(1, sizeof *made);
  if (made && !atomic_compare_exchange_strong(&device->kept, &none, made)) free(made);
  return device->kept;
}

/* Returns the value that is there already, or else NULL. */
static void *insert(table *kept, entry *added) {
  okl_key key = {added->key, added->size};
  _Atomic(entry *) *bucket = bucket_of(kept, key);
  void *earlier;
  added->next = *bucket;
  while (!(earlier = find(added->next, key)) && !atomic_compare_exchange_weak(bucket, &added->next, added))
    continue;
  return earlier;
}

okl_status okl_device_keep(okl_device *device, okl_key key, void *value, void (*release)(void *value),
                           void **out) {
  if (out) *out = NULL;
  if (!device || !key.bytes || !value || !release || !out) {
    if (value && release) release(value);
    return okl_fail_null("device, key, value, release or out");
  }
  table *kept = table_of(device);
  entry *added = kept ? malloc(sizeof *added + key.size) : NULL;
  if (added) {
    *added = (entry){.value = value, .release = release, .size = key.size};
    memcpy(added->key, key.bytes, key.size);
    *out = insert(kept, added);
  }
  if (added && !*out) {
    --device->references;
    *out = value;
    return OKL_OK;
  }
  free(added);
  release(value);
  return *out ? OKL_OK : okl_fail_no_memory();
}

void okl_release_kept(okl_device *device) {
  table *kept = device->kept;
  for (int i = 0; kept && i < BUCKETS; ++i)
    for (entry *at = kept->buckets[i], *next; at; at = next) {
      next = at->next;
      device->references = 2; /* The value's own, and one so that giving that up does not close the device. */
      at->release(at->value);
      free(at);
    }
  free(kept);
}
