/* A graph's life: its recording, and its end. */
#include "lib/base/error.h"
#include "lib/core/arguments.h"
#include "lib/core/module.h"
#include "lib/graph/graph.h"

#include <search.h>
#include <stdlib.h>

/* ---- Inputs ---- */

static okl_graph_input *new_input(okl_graph_input **list, const char *name) {
  okl_graph_input *input = calloc(1, sizeof *input + strlen(name) + 1);
  if (!input) return NULL;
  stpcpy(input->name, name);
  input->next = *list;
  return *list = input;
}

static void free_inputs(okl_graph_input *input) {
  for (okl_graph_input *next; input; input = next) {
    next = input->next;
    okl_hold_input(input, NULL);
    free(input);
  }
}

static int compare_views(const void *a, const void *b) { return memcmp(a, b, sizeof(okl_memory)); }

static okl_status find_view(okl_graph *graph, const okl_memory *memory, okl_graph_input **out) {
  char **found = tfind(memory, &graph->view_tree, compare_views);
  if (found) {
    *out = (okl_graph_input *)(*found - offsetof(okl_graph_input, memory));
    return OKL_OK;
  }
  if (!(*out = new_input(&graph->views, ""))) return okl_fail_no_memory();
  okl_hold_input(*out, memory);
  return tsearch(&(*out)->memory, &graph->view_tree, compare_views) ? OKL_OK : okl_fail_no_memory();
}

static const okl_memory *memory_of(const okl_argument *argument) {
  return argument->kind == OKL_ARGUMENT_MEMORY ? argument->as.memory : NULL;
}

static okl_hash hash_value(const okl_argument *argument) {
  if (memory_of(argument)) return XXH3_128bits(argument->as.memory, sizeof(okl_memory));
  if (argument->kind == OKL_ARGUMENT_BYTES) return XXH3_128bits(argument->as.pointer, argument->bytes);
  return (okl_hash){argument->as.u, argument->kind == OKL_ARGUMENT_REAL};
}

static okl_status find_named(okl_graph *graph, const okl_named_argument *named, okl_graph_input **out) {
  if (!named->name || !*named->name)
    return okl_fail(OKL_ERROR_ARGUMENT, "cannot record an argument whose name is NULL or empty");
  okl_hash value = hash_value(&named->value);
  if ((*out = okl_find_name(graph, named->name)))
    return XXH128_isEqual((*out)->first, value)
               ? OKL_OK
               : okl_fail(OKL_ERROR_ARGUMENT, "cannot record '%s' with two values: give each its own name",
                          named->name);
  if (!(*out = new_input(&graph->names, named->name))) return okl_fail_no_memory();
  (*out)->first = value;
  okl_hold_input(*out, memory_of(&named->value));
  return OKL_OK;
}

static okl_status link_use(okl_graph *graph, okl_graph_use *use, const okl_argument *argument) {
  okl_graph_input *input = NULL;
  okl_status status = argument->kind == OKL_ARGUMENT_NAMED ? find_named(graph, argument->as.pointer, &input)
                      : memory_of(argument)                ? find_view(graph, argument->as.memory, &input)
                                                           : OKL_OK;
  if (status != OKL_OK || !input) return status;
  use->input = input;
  use->next = input->uses;
  input->uses = use;
  return OKL_OK;
}

/* ---- Calls ---- */

/* Its arrays follow it. Returns NULL if memory runs out. */
static okl_graph_call *new_call(int count) {
  int room = count + 1;
  size_t each = sizeof(okl_graph_use) + sizeof(okl_argument) + sizeof(okl_buffer) + sizeof(okl_value) +
                sizeof(okl_native_argument);
  okl_graph_call *call = calloc(1, sizeof *call + (size_t)room * each);
  if (!call) return NULL;
  call->count = count;
  call->staleness = OKL_STALE_STEPS;
  call->uses = (okl_graph_use *)(call + 1);
  call->arguments = (okl_argument *)(call->uses + room);
  call->buffers = (okl_buffer *)(call->arguments + room);
  call->values = (okl_value *)(call->buffers + room);
  call->native = (okl_native_argument *)(call->values + room);
  for (int i = 0; i < count; ++i) call->uses[i] = (okl_graph_use){.call = call, .index = i};
  return call;
}

static void free_call(okl_graph_call *call) {
  for (int i = 0; i < call->count; ++i) free(call->uses[i].room);
  okl_free_steps(call);
  okl_kernel_free(call->kernel);
  free(call);
}

/* Lowers and appends the call, or after a failure leaves no trace of it. */
static okl_status conclude(okl_graph *graph, okl_graph_call *call, okl_status status) {
  if (status == OKL_OK) status = okl_update_steps(graph, call);
  if (status == OKL_OK) {
    *graph->end = call;
    graph->end = &call->next;
    return OKL_OK;
  }
  for (int i = call->count; i-- > 0;)
    if (call->uses[i].input) call->uses[i].input->uses = call->uses[i].next;
  free_call(call);
  return status;
}

/* The size of an argument that the call has to keep a copy of, or 0. */
static size_t room_for(const okl_graph_use *use) {
  const okl_kernel *kernel = use->call->kernel;
  if (!kernel->translation) return use->offer.native.value ? use->offer.native.bytes + 1 : 0;
  const okl_parameter *parameter = &kernel->signature.parameters[use->index];
  return parameter->passing == OKL_PASS_BYTES ? parameter->bytes + 1 : 0;
}

static okl_status record_argument(okl_graph *graph, okl_graph_use *use, const okl_argument *argument) {
  const okl_argument *value = okl_without_name(argument);
  okl_status status = okl_make_offer(use, value);
  if (status == OKL_OK) status = link_use(graph, use, argument);
  if (status != OKL_OK) return status;
  if (room_for(use) && !(use->room = malloc(room_for(use)))) return okl_fail_no_memory();
  const okl_kernel *kernel = use->call->kernel;
  use->steers = use->input && kernel->translation &&
                (kernel->variants || okl_plan_reads(kernel->signature.plan, use->index));
  okl_accept_offer(use, value);
  return OKL_OK;
}

static okl_status record_launch(okl_recorder *recorder, const okl_launch_size *size, const okl_kernel *kernel,
                                int count, const okl_argument *arguments) {
  okl_graph *graph = (okl_graph *)recorder;
  okl_graph_call *call = new_call(count);
  if (!call) return okl_fail_no_memory();
  call->kernel = okl_kernel_retain(kernel);
  call->context = (okl_call){.queue = graph->stream->queue,
                             .program = kernel->module->program,
                             .buffers = call->buffers,
                             .arguments = call->arguments};
  call->is_planned_late = kernel->translation && okl_plan_prints(kernel->signature.plan);
  call->values[count] = okl_plan_pointer(count);
  okl_status status = kernel->translation ? OKL_OK : okl_take_size(kernel, size, &call->grid);
  for (int i = 0; i < count && status == OKL_OK; ++i)
    status = record_argument(graph, &call->uses[i], &arguments[i]);
  return conclude(graph, call, status);
}

static okl_status record_range(okl_graph *graph, okl_graph_use *use, const okl_memory **range) {
  okl_argument argument = okl_arg_memory(*range);
  okl_status status = link_use(graph, use, &argument);
  if (use->input) *range = &use->input->memory;
  return status;
}

static okl_status record_transfer(okl_recorder *recorder, const okl_transfer *transfer) {
  okl_graph *graph = (okl_graph *)recorder;
  okl_graph_call *call = new_call(2);
  if (!call) return okl_fail_no_memory();
  call->transfer = *transfer;
  okl_status status = record_range(graph, &call->uses[0], &call->transfer.to);
  if (status == OKL_OK) status = record_range(graph, &call->uses[1], &call->transfer.from);
  if (status == OKL_OK && transfer->kind == OKL_TRANSFER_FILL) {
    size_t bytes = okl_dtype_bytes(transfer->to->dtype);
    if ((call->uses->room = malloc(bytes)))
      call->transfer.host = memcpy(call->uses->room, transfer->host, bytes);
    else status = okl_fail_no_memory();
  }
  return conclude(graph, call, status);
}

/* ---- Graphs ---- */

okl_status okl_graph_begin(okl_stream *stream, okl_graph **out) {
  if (out) *out = NULL;
  if (!stream || !out) return okl_fail_null("stream or out");
  if (stream->recorder) return okl_refuse_recorded(stream->recorder, "begin another graph");
  okl_graph *graph = malloc(sizeof *graph);
  if (!graph) return okl_fail_no_memory();
  *graph = (okl_graph){.recorder = {.take_launch = record_launch, .take_transfer = record_transfer},
                       .stream = okl_stream_retain(stream),
                       .end = &graph->calls,
                       .is_recording = true,
                       .is_stale = true,
                       .tape.stream = stream};
  okl_set_recorder(stream, &graph->recorder);
  *out = graph;
  return OKL_OK;
}

static void keep_view(void *view) { (void)view; }

static void stop_recording(okl_graph *graph) {
  okl_set_recorder(graph->stream, NULL);
  tdestroy(graph->view_tree, keep_view);
  graph->is_recording = false;
}

okl_status okl_graph_end(okl_graph *graph) {
  if (!graph) return okl_fail_null("graph");
  if (!graph->is_recording) return okl_fail(OKL_ERROR_ARGUMENT, "the graph's recording has already ended");
  stop_recording(graph);
  return okl_check_graph(graph, "end");
}

okl_status okl_refuse_graph(const okl_graph *graph, const char *verb) {
  if (graph && graph->recorder.refused)
    return okl_fail(OKL_ERROR_UNSUPPORTED, "cannot %s a graph during whose recording a call tried to %s",
                    verb, graph->recorder.refused);
  return okl_fail(OKL_ERROR_ARGUMENT, "cannot %s a graph %s", verb,
                  graph ? "before okl_graph_end" : "that is NULL");
}

void okl_graph_free(okl_graph *graph) {
  if (!graph) return;
  if (graph->is_recording) stop_recording(graph);
  okl_release_tape(graph);
  for (okl_graph_call *call = graph->calls, *next; call; call = next) {
    next = call->next;
    free_call(call);
  }
  free_inputs(graph->names);
  free_inputs(graph->views);
  okl_empty_workspace(&graph->workspace);
  okl_stream_free(graph->stream);
  free(graph);
}
