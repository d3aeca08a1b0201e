/* Workspaces, and each stream's list of them, which only grows and takes no lock. */
#include "lib/core/workspace.h"

#include "lib/base/error.h"

#include <stdlib.h>

void okl_empty_workspace(okl_workspace *workspace) {
  okl_memory *memory = &workspace->memory;
  if (memory->count) memory->device->backend->release(memory->device, workspace->storage.allocation);
  memory->count = 0;
}

okl_status okl_grow_workspace(okl_workspace *workspace, okl_device *device, size_t bytes) {
  if (workspace->memory.count >= bytes) return OKL_OK;
  okl_empty_workspace(workspace);
  okl_allocation *allocation = &workspace->storage.allocation;
  *allocation = (okl_allocation){.placement = OKL_ON_DEVICE, .bytes = bytes};
  okl_status status = device->backend->allocate(device, NULL, allocation);
  if (status == OKL_OK)
    workspace->memory = (okl_memory){device, allocation->buffer, OKL_BYTE, bytes, &workspace->storage};
  return status;
}

static okl_workspace *take_or_add(okl_stream *stream) {
  for (okl_workspace *known = stream->workspaces; known; known = known->next)
    if (!atomic_exchange_explicit(&known->is_lent, true, memory_order_acquire)) return known;
  okl_workspace *added = malloc(sizeof *added);
  if (!added) return NULL;
  *added = (okl_workspace){.is_lent = true};
  while (!atomic_compare_exchange_weak(&stream->workspaces, &added->next, added)) continue;
  return added;
}

okl_status okl_borrow_workspace(okl_stream *stream, size_t bytes, okl_workspace **out) {
  if (!(*out = take_or_add(stream))) return okl_fail_no_memory();
  okl_status status = okl_grow_workspace(*out, stream->queue.device, bytes);
  if (status != OKL_OK) okl_return_workspace(*out);
  return status;
}

void okl_free_workspaces(okl_stream *stream) {
  for (okl_workspace *workspace = stream->workspaces, *next; workspace; workspace = next) {
    next = workspace->next;
    okl_empty_workspace(workspace);
    free(workspace);
  }
}
