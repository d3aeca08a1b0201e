/* Lowers a graph's calls to a tape, keeps that up to date, and hands it to the back end. */
#include "lib/base/error.h"
#include "lib/core/arguments.h"
#include "lib/core/module.h"
#include "lib/core/spans.h"
#include "lib/core/variants.h"
#include "lib/graph/graph.h"

#include <stdlib.h>

/* A kernel whose host-side loop starts more entries than this is not worth their memory. */
enum { MOST_STEPS = 4096, BYTES_ALIGNMENT = _Alignof(max_align_t) };

/* ---- A call's steps ---- */

typedef struct lowering {
  okl_graph *graph;
  okl_graph_call *call;
  int count; /* Of the steps so far. */
} lowering;

static void cut_steps(okl_graph_call *call, int count) {
  for (; call->step_count > count; --call->step_count) {
    okl_tape_step *last = &call->steps[call->step_count - 1];
    if (last->kind == OKL_TAPE_ENTRY) free(last->arguments);
  }
}

void okl_free_steps(okl_graph_call *call) {
  cut_steps(call, 0);
  free(call->steps);
}

/* Puts a new step in the place of those from `at` on. Returns false if memory runs out. */
static __attribute__((noinline)) bool replace_steps(lowering *l, int at, okl_tape_kind kind, int entry) {
  okl_graph_call *call = l->call;
  l->graph->is_reshaped = true;
  cut_steps(call, at);
  if (at == call->step_capacity) {
    okl_tape_step *steps = reallocarray(call->steps, 2 * (size_t)at + 1, sizeof *steps);
    if (!steps) return false;
    call->steps = steps;
    call->step_capacity = 2 * at + 1;
  }
  call->steps[call->step_count++] = (okl_tape_step){.kind = kind, .call = &call->context, .entry = entry};
  return true;
}

/* The step that was here before, if it is of this kind and entry; else a new one. NULL if memory runs out. */
static inline okl_tape_step *next_step(lowering *l, okl_tape_kind kind, int entry) {
  okl_graph_call *call = l->call;
  int at = l->count++;
  bool is_alike = at < call->step_count && call->steps[at].kind == kind && call->steps[at].entry == entry;
  if (!is_alike && !replace_steps(l, at, kind, entry)) return NULL;
  call->steps[at].has_changed = true;
  return &call->steps[at];
}

static size_t padded(size_t bytes) {
  return (bytes + BYTES_ALIGNMENT - 1) / BYTES_ALIGNMENT * BYTES_ALIGNMENT;
}

/* Makes room for the values, and then for the bytes that some of them point at. */
static __attribute__((noinline)) bool make_room(okl_tape_step *step, const okl_entry *entry) {
  size_t values = padded((size_t)entry->parameter_count * sizeof(okl_value)), bytes = 0;
  for (int i = 0; i < entry->parameter_count; ++i)
    if (entry->parameters[i].passing == OKL_PASS_BYTES) bytes += padded(entry->parameters[i].bytes + 1);
  if (!(step->arguments = malloc(values + bytes + 1))) return false;
  step->count = entry->parameter_count;
  step->room = bytes ? (char *)step->arguments + values : NULL;
  return true;
}

/* They may lie in the plan's frame. */
static __attribute__((noinline)) void keep_bytes(okl_tape_step *step, const okl_entry *entry) {
  char *room = step->room;
  for (int i = 0; i < step->count; ++i) {
    const okl_parameter *parameter = &entry->parameters[i];
    if (parameter->passing != OKL_PASS_BYTES) continue;
    step->arguments[i].pointer = memcpy(room, step->arguments[i].pointer, parameter->bytes);
    room += padded(parameter->bytes + 1);
  }
}

static int note_entry(void *context, int index, const okl_grid *grid, okl_value *arguments) {
  lowering *l = context;
  if (l->count == MOST_STEPS) {
    l->call->is_planned_late = true;
    return OKL_ERROR_UNSUPPORTED;
  }
  const okl_entry *entries = l->call->context.entries;
  okl_tape_step *step = next_step(l, OKL_TAPE_ENTRY, index);
  if (!step || (!step->arguments && !make_room(step, &entries[index]))) return okl_fail_no_memory();
  step->grid = *grid;
  for (int i = 0; i < step->count; ++i) step->arguments[i] = arguments[i];
  if (step->room) keep_bytes(step, &entries[index]);
  return OKL_OK;
}

static void choose_variant(okl_graph *graph, okl_graph_call *call) {
  const okl_kernel *variant =
      call->kernel->variants ? okl_variant_for(call->kernel, call->values) : call->kernel;
  if (variant == call->variant) return;
  graph->is_reshaped = true;
  cut_steps(call, 0);
  call->variant = variant;
  call->context.program = variant->module->program;
  call->context.entries = variant->signature.entries;
}

static okl_status lower_plan(lowering *l) {
  okl_graph_call *call = l->call;
  choose_variant(l->graph, call);
  const okl_plan *plan = call->variant->signature.plan;
  if (!call->is_planned_late) {
    okl_status status = okl_run_plan(plan, call->values, note_entry, l);
    if (!call->is_planned_late) return status;
    l->count = 0;
  }
  okl_tape_step *step = next_step(l, OKL_TAPE_OTHER, 0);
  if (!step) return okl_fail_no_memory();
  step->plan = plan;
  step->arguments = call->values;
  return OKL_OK;
}

static okl_status lower_native(lowering *l) {
  const okl_graph_call *call = l->call;
  if (!okl_has_blocks(&call->grid)) return OKL_OK;
  okl_tape_step *step = next_step(l, OKL_TAPE_NATIVE, 0);
  if (!step) return okl_fail_no_memory();
  step->grid = call->grid;
  step->count = call->count;
  step->native = call->native;
  return OKL_OK;
}

static okl_status lower_transfer(lowering *l) {
  const okl_transfer *transfer = &l->call->transfer;
  okl_tape_step *step = next_step(l, okl_is_on_device(transfer) ? OKL_TAPE_TRANSFER : OKL_TAPE_OTHER, 0);
  if (!step) return okl_fail_no_memory();
  step->transfer = transfer;
  return OKL_OK;
}

static okl_status lower_anew(okl_graph *graph, okl_graph_call *call) {
  lowering l = {graph, call, 0};
  okl_status status = !call->kernel               ? lower_transfer(&l)
                      : call->kernel->translation ? lower_plan(&l)
                                                  : lower_native(&l);
  if (status != OKL_OK) return status;
  graph->is_reshaped |= l.count < call->step_count;
  cut_steps(call, l.count);
  call->staleness = OKL_FRESH;
  return OKL_OK;
}

okl_status okl_update_steps(okl_graph *graph, okl_graph_call *call) {
  if (call->staleness == OKL_STALE_STEPS || !call->variant) return lower_anew(graph, call);
  for (okl_tape_step *step = call->steps; step < call->steps + call->step_count; ++step) {
    if (step->kind == OKL_TAPE_ENTRY && call->staleness == OKL_STALE_ARGUMENTS)
      okl_plan_pass_on(call->variant->signature.plan, step->entry, call->values, step->arguments);
    step->has_changed = true;
  }
  call->staleness = OKL_FRESH;
  return OKL_OK;
}

/* ---- The tape ---- */

void okl_release_tape(okl_graph *graph) {
  okl_tape *tape = &graph->tape;
  if (tape->prepared) graph->stream->queue.device->backend->release_tape(tape);
  free(tape->steps);
  *tape = (okl_tape){.stream = graph->stream, .has_changed = true, .is_revised = graph->has_replayed};
}

static okl_status provide_workspace(okl_graph *graph) {
  size_t bytes = 0;
  for (const okl_graph_call *call = graph->calls; call; call = call->next)
    if (call->variant && call->variant->signature.workspace_bytes > bytes)
      bytes = call->variant->signature.workspace_bytes;
  okl_status status = okl_grow_workspace(&graph->workspace, graph->stream->queue.device, bytes);
  for (okl_graph_call *call = graph->calls; call; call = call->next) {
    call->arguments[call->count] = okl_arg(&graph->workspace.memory);
    call->buffers[call->count] = graph->workspace.memory.buffer;
  }
  return status;
}

static okl_status list_steps(okl_graph *graph) {
  okl_release_tape(graph);
  okl_status status = provide_workspace(graph);
  if (status != OKL_OK) return status;
  size_t count = 0;
  for (const okl_graph_call *call = graph->calls; call; call = call->next) count += (size_t)call->step_count;
  okl_tape *tape = &graph->tape;
  if (count > INT_MAX || !(tape->steps = calloc(count + 1, sizeof(okl_tape_step *))))
    return okl_fail_no_memory();
  for (const okl_graph_call *call = graph->calls; call; call = call->next)
    for (int i = 0; i < call->step_count; ++i) tape->steps[tape->count++] = &call->steps[i];
  graph->is_reshaped = false;
  graph->has_replayed = true;
  return OKL_OK;
}

static okl_status refresh(okl_graph *graph) {
  for (okl_graph_call *call = graph->calls; call; call = call->next) {
    okl_status status = call->staleness == OKL_FRESH ? OKL_OK : okl_update_steps(graph, call);
    if (status != OKL_OK) return status;
  }
  graph->tape.has_changed = true;
  okl_status status = graph->is_reshaped ? list_steps(graph) : OKL_OK;
  graph->is_stale = status != OKL_OK;
  return status;
}

/* ---- Replaying ---- */

okl_status okl_play(const okl_tape *tape, const okl_tape_step *step, struct okl_capture *capture) {
  if (step->transfer) return okl_perform_transfer(tape->stream, step->transfer, false);
  okl_call call = *step->call;
  call.capture = capture;
  const okl_backend *backend = call.queue.device->backend;
  if (step->plan) return okl_run_plan(step->plan, step->arguments, backend->launch, &call);
  if (step->kind == OKL_TAPE_NATIVE)
    return backend->launch_native(&call, &step->grid, step->count, step->native);
  okl_value arguments[OKL_MAX_PARAMETERS];
  memcpy(arguments, step->arguments, (size_t)step->count * sizeof *arguments);
  return (okl_status)backend->launch(&call, step->entry, &step->grid, arguments);
}

static okl_status play_call(const okl_graph *graph, const okl_graph_call *call) {
  okl_status status = OKL_OK;
  for (int i = 0; i < call->step_count && status == OKL_OK; ++i)
    status = okl_play(&graph->tape, &call->steps[i], NULL);
  return status;
}

static okl_status play_calls(const okl_graph *graph) {
  okl_status status = OKL_OK;
  for (const okl_graph_call *call = graph->calls; call && status == OKL_OK; call = call->next)
    status = play_call(graph, call);
  return status;
}

/* Call by call, so that each has its own time. */
static okl_status play_profiled(const okl_graph *graph) {
  okl_span whole = okl_begin_replay(graph->stream);
  okl_status status = OKL_OK;
  for (const okl_graph_call *call = graph->calls; call && status == OKL_OK; call = call->next) {
    okl_span span = call->kernel ? okl_begin_launch(graph->stream, call->kernel)
                                 : okl_begin_transfer(graph->stream, &call->transfer);
    status = okl_end_span(&span, play_call(graph, call));
  }
  return okl_end_span(&whole, status);
}

okl_status okl_graph_replay(okl_graph *graph) {
  okl_status status = okl_check_graph(graph, "replay");
  if (status == OKL_OK && graph->stream->recorder)
    status = okl_refuse_recorded(graph->stream->recorder, "replay a graph");
  if (status == OKL_OK && graph->is_stale) status = refresh(graph);
  if (status != OKL_OK) return status;
  if (okl_is_profiling) return play_profiled(graph);
  const okl_backend *backend = graph->stream->queue.device->backend;
  return backend->replay ? backend->replay(&graph->tape) : play_calls(graph);
}
