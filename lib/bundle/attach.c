/* How bundles take part in ordinary builds. */
#include "lib/bundle/attach.h"

#include "lib/base/error.h"
#include "lib/base/path.h"
#include "lib/base/surroundings.h"
#include "lib/bundle/binaries.h"
#include "lib/bundle/source.h"

#include <stdlib.h>

/* ---- The attached bundles: a list that only grows, and so is read with no lock ---- */

typedef struct attachment {
  struct attachment *next;
  okl_records set;
  char path[]; /* As in OKL_BUNDLES, or "". */
} attachment;

static _Atomic(attachment *) attachments;

static okl_status attach(const okl_records *set, const char *path) {
  attachment *added = calloc(1, sizeof *added + strlen(path) + 1);
  if (!added || okl_merge_records(&added->set, set) != OKL_OK) {
    free(added);
    return okl_fail_no_memory();
  }
  stpcpy(added->path, path);
  added->next = attachments;
  while (!atomic_compare_exchange_weak(&attachments, &added->next, added)) continue;
  return OKL_OK;
}

okl_status okl_attach_records(const okl_records *set) { return attach(set, ""); }

static okl_status attach_once(const char *path) {
  for (const attachment *known = attachments; known; known = known->next)
    if (strcmp(known->path, path) == 0) return OKL_OK;
  okl_records set = {0};
  okl_status status = okl_read_bundle(path, &set);
  status = status == OKL_OK ? attach(&set, path) : okl_fail(status, "%s (OKL_BUNDLES)", okl_error_message());
  okl_clear_records(&set);
  return status;
}

okl_status okl_share_kernel(okl_records *to, const okl_records *from, okl_record *kernel) {
  okl_status status =
      okl_share_record(to, okl_find_record(from, OKL_SOURCE_RECORD, okl_get(kernel, OKL_KERNEL_SOURCE)));
  return status == OKL_OK ? okl_share_record(to, kernel) : status;
}

static okl_status select_attached(const char *name, okl_records *set) {
  okl_status status = OKL_OK;
  char path[PATH_MAX];
  for (const char *list = okl_variable("OKL_BUNDLES"); status == OKL_OK && okl_next_folder(&list, path);)
    status = attach_once(path);
  for (const attachment *from = attachments; from && status == OKL_OK; from = from->next) {
    status = okl_share_run(set, okl_find_records(&from->set, OKL_BINARY_RECORD, name, NULL));
    okl_run kernels = okl_find_records(&from->set, OKL_KERNEL_RECORD, name, NULL);
    okl_each (kernel, &kernels)
      if (status == OKL_OK) status = okl_share_kernel(set, &from->set, *kernel);
  }
  return status;
}

/* ---- Builds ---- */

static okl_status find_source(okl_build *build, void *context) {
  okl_lookup *found = context;
  const char *difference = okl_match_source(build, &found->set, &found->kernel);
  if ((found->was_attached = found->kernel)) return OKL_OK;
  bool is_known = found->set.count;
  okl_status status = okl_capture_source(build, &found->set, &found->kernel);
  if (status == OKL_OK) return okl_show_messages(build);
  if (!is_known || (status != OKL_ERROR_FILE && status != OKL_ERROR_SOURCE)) return status;
  return okl_fail(status, "%s\nnote: an attached bundle has kernel '%s', but %s", okl_error_message(),
                  build->order.name, difference);
}

static okl_status look_up_selected(okl_order order, okl_lookup *found) {
  order.stops_at_request = true;
  return okl_run_build(order, find_source, found);
}

okl_status okl_look_up_source(okl_order order, okl_lookup *out) {
  okl_status status = select_attached(order.name, &out->set);
  return status == OKL_OK ? look_up_selected(order, out) : status;
}

okl_run okl_binaries_found(const okl_lookup *found) {
  bool is_certain = found->was_attached || okl_knows_all_headers(found->kernel);
  return is_certain ? okl_binaries_of(&found->set, found->kernel) : (okl_run){0};
}

okl_status okl_record_kernel(const okl_records *set, okl_record *kernel) {
  const char *folder = okl_variable("OKL_RECORD");
  if (!folder) return OKL_OK;
  okl_records one = {0};
  okl_status status = okl_share_kernel(&one, set, kernel);
  if (status == OKL_OK) status = okl_deposit_bundle(folder, &one);
  okl_clear_records(&one);
  return status == OKL_ERROR_FILE ? okl_fail(status, "%s (OKL_RECORD)", okl_error_message()) : status;
}

/* Files that are at hand give better messages than their preprocessed text. */
static okl_status build_found(okl_order order, const okl_lookup *found, okl_kernel **out) {
  okl_order prepared = okl_with_source_of(order, &found->set, found->kernel);
  if (found->was_attached) return okl_load_or_rebuild(prepared, okl_binaries_found(found), out);
  okl_status status = okl_load_from(prepared, okl_binaries_found(found), out);
  return status != OKL_ERROR_NO_MEMORY && !*out ? okl_build_kernel(order, out) : status;
}

static okl_status serve_selected(okl_order order, okl_lookup *found, okl_kernel **out) {
  okl_order quiet = order;
  quiet.is_quiet = true;
  okl_status status = look_up_selected(quiet, found);
  if (status == OKL_OK) status = build_found(order, found, out);
  if (status != OKL_OK || (status = okl_record_kernel(&found->set, found->kernel)) == OKL_OK) return status;
  okl_kernel_free(*out);
  *out = NULL;
  return status;
}

bool okl_are_bundles_in_use(void) {
  return attachments || okl_variable("OKL_BUNDLES") || okl_variable("OKL_RECORD");
}

okl_status okl_serve_kernel(okl_order order, okl_kernel **out) {
  okl_lookup found = {0};
  okl_status status = select_attached(order.name, &found.set);
  if (status == OKL_OK)
    status = found.set.count || okl_variable("OKL_RECORD") ? serve_selected(order, &found, out)
                                                           : okl_build_kernel(order, out);
  okl_clear_records(&found.set);
  return status;
}
