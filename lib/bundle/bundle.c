/* Bundles as wholes: making, reading, writing, joining and listing them. */
#include "lib/bundle/bundle.h"

#include "lib/base/error.h"
#include "lib/bundle/attach.h"
#include "lib/bundle/binaries.h"

#include <stdlib.h>

/* Takes over `set`. */
static okl_status publish(okl_status status, okl_records set, okl_bundle **out) {
  if (status == OKL_OK && !(*out = malloc(sizeof **out))) status = okl_fail_no_memory();
  if (status == OKL_OK) **out = (okl_bundle){PTHREAD_RWLOCK_INITIALIZER, set};
  else okl_clear_records(&set);
  return status;
}

okl_status okl_bundle_new(okl_bundle **out) {
  return out ? publish(OKL_OK, (okl_records){0}, out) : okl_fail_null("out");
}

void okl_bundle_free(okl_bundle *bundle) {
  if (bundle) okl_clear_records(&bundle->set);
  free(bundle);
}

okl_status okl_bundle_open(const char *path, okl_bundle **out) {
  if (out) *out = NULL;
  if (!path || !out) return okl_fail_null("path or out");
  okl_records set = {0};
  okl_status status = okl_read_bundle(path, &set);
  return publish(status, set, out);
}

okl_status okl_bundle_from_bytes(const void *bytes, size_t length, okl_bundle **out) {
  if (out) *out = NULL;
  if (!bytes || !out) return okl_fail_null("bytes or out");
  okl_records set = {0};
  okl_status status = okl_decode_records(bytes, length, "the bundle in memory", &set);
  return publish(status, set, out);
}

okl_status okl_snapshot_bundle(okl_bundle *bundle, okl_records *out) {
  pthread_rwlock_rdlock(&bundle->lock);
  okl_status status = okl_merge_records(out, &bundle->set);
  pthread_rwlock_unlock(&bundle->lock);
  return status;
}

okl_status okl_grow_bundle(okl_status status, okl_bundle *bundle, okl_records *set) {
  enum { FEW_RECORDS = 3 };
  pthread_rwlock_wrlock(&bundle->lock);
  if (status == OKL_OK)
    status = set->count <= FEW_RECORDS ? okl_share_run(&bundle->set, (okl_run){set->items, set->count})
                                       : okl_merge_records(&bundle->set, set);
  pthread_rwlock_unlock(&bundle->lock);
  okl_clear_records(set);
  return status;
}

okl_status okl_bundle_merge(okl_bundle *bundle, okl_bundle *other) {
  if (!bundle || !other) return okl_fail_null("bundle or other");
  okl_records set = {0};
  return okl_grow_bundle(okl_snapshot_bundle(other, &set), bundle, &set);
}

okl_status okl_bundle_save(okl_bundle *bundle, const char *path) {
  if (!bundle || !path) return okl_fail_null("bundle or path");
  pthread_rwlock_rdlock(&bundle->lock);
  okl_status status = okl_write_bundle(path, &bundle->set);
  pthread_rwlock_unlock(&bundle->lock);
  return status;
}

okl_status okl_bundle_to_bytes(okl_bundle *bundle, void **bytes, size_t *length) {
  if (bytes) *bytes = NULL;
  if (!bundle || !bytes || !length) return okl_fail_null("bundle, bytes or length");
  okl_bytes encoded;
  pthread_rwlock_rdlock(&bundle->lock);
  okl_status status = okl_encode_records(&bundle->set, &encoded);
  pthread_rwlock_unlock(&bundle->lock);
  *bytes = encoded.bytes;
  *length = encoded.length;
  return status;
}

okl_status okl_bundle_attach(okl_bundle *bundle) {
  if (!bundle) return okl_fail_null("bundle");
  pthread_rwlock_rdlock(&bundle->lock);
  okl_status status = okl_attach_records(&bundle->set);
  pthread_rwlock_unlock(&bundle->lock);
  return status;
}

static void visit_kernel(const okl_records *set, const okl_record *kernel, okl_bundle_visitor *visitor,
                         void *context) {
  const char *mode = okl_get(kernel, OKL_KERNEL_MODE);
  okl_bundle_item item = {.name = okl_get(kernel, OKL_KERNEL_NAME),
                          .file = okl_get(kernel, OKL_KERNEL_FILE),
                          .properties = okl_get(kernel, OKL_KERNEL_PROPERTIES),
                          .source = okl_with_source_of((okl_order){0}, set, kernel).input.text,
                          .is_native = !okl_says(kernel, OKL_KERNEL_LANGUAGE, "OKL"),
                          .mode = mode,
                          .target = "",
                          .release = ""};
  bool has_binary = false;
  okl_run binaries = okl_binaries_of(set, kernel);
  okl_each (binary, &binaries) {
    item.mode = okl_get(*binary, OKL_BINARY_MODE);
    if (!okl_stands_for_mode(set, kernel, item.mode)) continue;
    item.target = okl_get(*binary, OKL_BINARY_TARGET);
    item.release = okl_get(*binary, OKL_BINARY_RELEASE);
    item.binary_bytes = (*binary)->fields[OKL_BINARY_BYTES].length;
    has_binary = true;
    visitor(&item, context);
  }
  item.mode = mode;
  if (!has_binary) visitor(&item, context);
}

okl_status okl_bundle_visit(okl_bundle *bundle, okl_bundle_visitor *visitor, void *context) {
  if (!bundle || !visitor) return okl_fail_null("bundle or visitor");
  okl_records set = {0};
  okl_status status = okl_snapshot_bundle(bundle, &set);
  okl_run kernels = okl_find_records(&set, OKL_KERNEL_RECORD, NULL, NULL);
  okl_each (kernel, &kernels) visit_kernel(&set, *kernel, visitor, context);
  okl_clear_records(&set);
  return status;
}
