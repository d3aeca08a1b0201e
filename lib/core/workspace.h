/* The device memory in which a kernel's entries pass on their partials: okl_signature.workspace_bytes. */
#ifndef OKL_CORE_WORKSPACE_H
#define OKL_CORE_WORKSPACE_H

#include "lib/core/objects.h"

typedef struct okl_workspace {
  okl_memory memory; /* Holds no reference to the device, and is not counted in its total. */
  okl_storage storage;
  atomic_bool is_lent;
  struct okl_workspace *next;
} okl_workspace;

/* Makes it at least that large; its contents are lost. An okl_workspace of all zeros is an empty one. */
okl_status okl_grow_workspace(okl_workspace *workspace, okl_device *device, size_t bytes);
/* Frees its memory. Work that uses that still gets done. */
void okl_empty_workspace(okl_workspace *workspace);

/* Lends one of the stream's own, until the caller has put all of a kernel's entries in the stream. The next
 * borrower's work comes after those, so a stream needs only one for each thread that is launching on it. */
okl_status okl_borrow_workspace(okl_stream *stream, size_t bytes, okl_workspace **out);
static inline void okl_return_workspace(okl_workspace *workspace) {
  atomic_store_explicit(&workspace->is_lent, false, memory_order_release);
}
void okl_free_workspaces(okl_stream *stream);

#endif
