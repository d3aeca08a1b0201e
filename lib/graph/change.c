/* Changes a graph's arguments, by name or by swapping memories. */
#include "lib/base/error.h"
#include "lib/core/arguments.h"
#include "lib/core/memory.h"
#include "lib/graph/graph.h"

void okl_hold_input(okl_graph_input *input, const okl_memory *memory) {
  okl_memory before = input->memory;
  input->memory = memory ? *memory : (okl_memory){0};
  okl_move_references(before.device ? &before : NULL, memory);
}

static void make_stale(okl_graph_call *call, okl_staleness staleness) {
  if (call->staleness < staleness) call->staleness = staleness;
}

/* ---- One argument ---- */

okl_status okl_make_offer(okl_graph_use *use, const okl_argument *argument) {
  const okl_kernel *kernel = use->call->kernel;
  if (kernel->translation)
    return okl_take_argument(kernel, use->index, argument, &use->offer.buffer, &use->offer.value);
  return okl_take_native_argument(kernel, use->index, argument, &use->offer.value, &use->offer.native);
}

static void accept_native(okl_graph_use *use) {
  okl_native_argument *native = &use->call->native[use->index];
  *native = use->offer.native;
  if (use->room) native->value = memcpy(use->room, native->value, native->bytes);
}

void okl_accept_offer(okl_graph_use *use, const okl_argument *argument) {
  okl_graph_call *call = use->call;
  int index = use->index;
  make_stale(call, OKL_STALE_ARGUMENTS);
  call->arguments[index] = *argument;
  if (argument->kind == OKL_ARGUMENT_MEMORY && argument->as.memory)
    call->arguments[index].as.memory = &use->input->memory;
  if (!call->kernel->translation) {
    accept_native(use);
    return;
  }
  okl_value value = use->offer.value;
  if (use->room)
    value.pointer = memcpy(use->room, value.pointer, call->kernel->signature.parameters[index].bytes);
  if (use->steers && (use->room || value.u != call->values[index].u)) make_stale(call, OKL_STALE_STEPS);
  call->values[index] = value;
  call->buffers[index] = use->offer.buffer;
}

/* ---- By name ---- */

okl_graph_input *okl_find_name(const okl_graph *graph, const char *name) {
  okl_graph_input *input = graph->names;
  while (input && (!input->uses || *input->name != *name || strcmp(input->name, name) != 0))
    input = input->next;
  return input;
}

__attribute__((cold)) static okl_status refuse_name(const okl_graph *graph, const char *name) {
  okl_set_message("the graph has no argument named '%s'", name);
  const char *joint = "; it has";
  for (const okl_graph_input *input = graph->names; input; input = input->next) {
    if (!input->uses) continue;
    okl_set_message("%s%s '%s'", okl_error_message(), joint, input->name);
    joint = ",";
  }
  return OKL_ERROR_ARGUMENT;
}

/* Nothing converts a native kernel's arguments, so what it was recorded with stands for its parameter. */
static okl_status check_native(const okl_graph_use *use, const okl_argument *argument) {
  const okl_argument *recorded = &use->call->arguments[use->index];
  bool is_alike = use->room ? argument->kind == recorded->kind && argument->bytes == recorded->bytes
                            : !use->offer.native.value;
  if (is_alike) return OKL_OK;
  return okl_fail(OKL_ERROR_ARGUMENT,
                  "native kernel '%s': argument %d must keep the type that it was recorded with",
                  use->call->kernel->signature.name, use->index + 1);
}

okl_status okl_graph_set_argument(okl_graph *graph, const char *name, okl_argument value) {
  okl_status status = okl_check_graph(graph, "change");
  if (status != OKL_OK) return status;
  if (!name) return okl_fail_null("name");
  okl_graph_input *input = okl_find_name(graph, name);
  if (!input) return refuse_name(graph, name);

  for (okl_graph_use *use = input->uses; use; use = use->next) {
    status = okl_make_offer(use, &value);
    if (status == OKL_OK && !use->call->kernel->translation) status = check_native(use, &value);
    if (status != OKL_OK) return okl_fail(status, "cannot set '%s': %s", name, okl_error_message());
  }
  const okl_memory *memory = value.kind == OKL_ARGUMENT_MEMORY ? value.as.memory : NULL;
  if (memory || input->memory.device) okl_hold_input(input, memory);
  for (okl_graph_use *use = input->uses; use; use = use->next) okl_accept_offer(use, &value);
  graph->is_stale = true;
  return OKL_OK;
}

/* ---- Swapping. The two memories are alike, so nothing that was checked can become wrong. ---- */

static bool lies_in(const okl_memory *part, const okl_memory *whole, size_t bytes) {
  size_t start = part->buffer.offset - whole->buffer.offset;
  if (part->storage != whole->storage || start >= bytes) return false;
  return (part->dtype == whole->dtype && part->count == whole->count && !start) ||
         okl_memory_bytes(part) <= bytes - start;
}

static void move_input(okl_graph_input *input, const okl_memory *from, const okl_memory *to) {
  okl_buffer moved = {to->buffer.handle,
                      to->buffer.offset + (input->memory.buffer.offset - from->buffer.offset)};
  input->memory.buffer = moved;
  input->memory.storage = to->storage;
  for (const okl_graph_use *use = input->uses; use; use = use->next) {
    okl_graph_call *call = use->call;
    call->buffers[use->index] = moved;
    if (call->kernel && !call->kernel->translation) call->native[use->index].buffer = moved;
    make_stale(call, OKL_STALE_BUFFERS);
  }
}

/* Counts those that leave each of the pair, and leaves their references to the caller. */
static void swap_inputs(okl_graph_input *input, const okl_memory *const pair[2], size_t bytes,
                        size_t left[2]) {
  for (; input; input = input->next) {
    int side = lies_in(&input->memory, pair[0], bytes) ? 0 : 1;
    if (!input->uses || (side == 1 && !lies_in(&input->memory, pair[1], bytes))) continue;
    move_input(input, pair[side], pair[!side]);
    ++left[side];
  }
}

static okl_status check_pair(const okl_memory *a, const okl_memory *b, size_t bytes) {
  if (a->device != b->device)
    return okl_fail(OKL_ERROR_ARGUMENT, "cannot swap memories of different devices");
  if (a->dtype != b->dtype)
    return okl_fail(OKL_ERROR_ARGUMENT, "cannot swap memories of different element types");
  if (a->count != b->count)
    return okl_fail(OKL_ERROR_ARGUMENT, "cannot swap memories of %zu and %zu elements", a->count, b->count);
  if (a->buffer.offset != b->buffer.offset && okl_overlap(a->buffer, b->buffer, bytes))
    return okl_fail(OKL_ERROR_ARGUMENT, "cannot swap memories that overlap");
  return OKL_OK;
}

okl_status okl_graph_swap(okl_graph *graph, const okl_memory *a, const okl_memory *b) {
  okl_status status = okl_check_graph(graph, "change");
  if (status != OKL_OK) return status;
  if (!a || !b) return okl_fail_null("a or b");
  size_t bytes = okl_memory_bytes(a);
  if ((status = check_pair(a, b, bytes)) != OKL_OK || !bytes) return status;
  const okl_memory *const pair[] = {a, b};
  size_t left[2] = {0, 0};
  swap_inputs(graph->views, pair, bytes, left);
  swap_inputs(graph->names, pair, bytes, left);
  if (!left[0] && !left[1])
    return okl_fail(OKL_ERROR_ARGUMENT, "cannot swap two memories of which the graph uses neither");
  for (; left[0] > left[1]; --left[0]) okl_move_references(a, b);
  for (; left[1] > left[0]; --left[1]) okl_move_references(b, a);
  graph->is_stale = true;
  return OKL_OK;
}
