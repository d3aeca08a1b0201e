/* Replays a graph on CUDA and HIP. Each run of launches and device-side copies becomes a chain of the
 * vendor's nodes, by the ordinary launch code, and a changed step updates only its own nodes. */
#include "lib/backends/driver/driver.h"
#include "lib/core/tape.h"

#include <stdlib.h>

/* Instantiating costs as much as many replays, so steps that have proved unsteady must first last this long.
 */
enum { STEADY_REPLAYS = 32 };

typedef struct item {
  void *graph, *executable; /* Of the first step of a chain, which reaches up to step `end`. */
  int end;
  size_t first_node, end_node;
} item;

typedef struct chains {
  const okl_gpu *gpu;
  int wait; /* Replays until they are built. */
  bool is_built;
  int updates;
  void **nodes;
  size_t node_count, node_capacity;
  item items[];
} chains;

/* Where the work of one step goes: into new nodes, or into those from `next` to `end`. */
struct okl_capture {
  chains *all;
  const item *head;
  size_t next, end;
  bool is_lost; /* The work no longer fits the nodes. */
};

/* ---- Nodes ---- */

static int add_node(chains *all, const item *head, const okl_work *work) {
  if (all->node_count == all->node_capacity) {
    void **nodes = reallocarray(all->nodes, 2 * all->node_count + 1, sizeof *nodes);
    if (!nodes) return OKL_DRIVER_NO_MEMORY;
    all->nodes = nodes;
    all->node_capacity = 2 * all->node_count + 1;
  }
  size_t earlier = all->node_count > head->first_node;
  void **node = &all->nodes[all->node_count++];
  return all->gpu->vendor->add_node(node, head->graph, earlier ? node - 1 : NULL, earlier, work,
                                    all->gpu->context);
}

/* A driver may refuse an update, as for another kind of allocation. */
int okl_capture_work(okl_capture *capture, const okl_work *work) {
  chains *all = capture->all;
  if (!all->is_built) return add_node(all, capture->head, work);
  if (capture->next == capture->end) capture->is_lost = true;
  if (capture->is_lost) return 0;
  void *node = all->nodes[capture->next++];
  capture->is_lost =
      all->gpu->vendor->set_node(capture->head->executable, node, work, all->gpu->context) != 0;
  return 0;
}

/* Returns false for a fill that the vendor's own cannot do. */
static bool describe_transfer(const okl_transfer *transfer, okl_work *out) {
  okl_address to = okl_address_of(transfer->to->buffer);
  if (transfer->kind == OKL_TRANSFER_FILL)
    return okl_describe_fill(to, transfer->bytes, transfer->host, okl_dtype_bytes(transfer->to->dtype), out);
  *out = (okl_work){OKL_WORK_COPY, .to = to, .from = okl_address_of(transfer->from->buffer),
                    .count = transfer->bytes};
  return true;
}

static bool fits_a_chain(const okl_tape_step *step) {
  return step->kind == OKL_TAPE_TRANSFER ? describe_transfer(step->transfer, &(okl_work){0})
                                         : step->kind != OKL_TAPE_OTHER;
}

static okl_status check(const okl_gpu *gpu, int error, const char *verb) {
  return error ? okl_driver_fail(gpu->vendor, error, "%s a graph", verb) : OKL_OK;
}

static okl_status capture_step(const okl_tape *tape, const okl_tape_step *step, okl_capture *capture) {
  if (!step->transfer) return okl_play(tape, step, capture);
  const okl_gpu *gpu = capture->all->gpu;
  okl_work work;
  capture->is_lost = !describe_transfer(step->transfer, &work);
  return check(gpu, okl_within(gpu, okl_capture_work(capture, &work)), "add a copy or fill to");
}

/* ---- Chains ---- */

/* ROCm 6.0 destroys an executable graph at once, even while it runs. */
static int destroy_chains(const okl_tape *tape, chains *all) {
  const okl_driver_api *api = all->gpu->api;
  if (all->is_built) api->finish_stream(tape->stream->queue.handle);
  for (item *own = all->items; own < all->items + tape->count; ++own) {
    if (own->executable) api->destroy_executable(own->executable);
    if (own->graph) api->destroy_graph(own->graph);
    *own = (item){0};
  }
  return 0;
}

static void unbuild(const okl_tape *tape, chains *all, int wait) {
  okl_within(all->gpu, destroy_chains(tape, all));
  free(all->nodes);
  *all = (chains){.gpu = all->gpu, .wait = wait};
}

static okl_status build_chain(const okl_tape *tape, chains *all, int first, int end) {
  const okl_gpu *gpu = all->gpu;
  item *head = &all->items[first];
  head->end = end;
  okl_status status = check(gpu, okl_within(gpu, gpu->api->create_graph(&head->graph, 0)), "create");
  for (int i = first; i < end && status == OKL_OK; ++i) {
    all->items[i].first_node = all->node_count;
    status = capture_step(tape, tape->steps[i], &(okl_capture){.all = all, .head = head});
    all->items[i].end_node = all->node_count;
    tape->steps[i]->has_changed = false;
  }
  if (status != OKL_OK) return status;
  return check(gpu, okl_within(gpu, gpu->api->instantiate(&head->executable, head->graph, 0)), "instantiate");
}

/* A lone step is cheaper without a graph. */
static okl_status build(okl_tape *tape, chains *all) {
  okl_status status = OKL_OK;
  for (int first = 0, end; first < tape->count && status == OKL_OK; first = end + 1) {
    for (end = first; end < tape->count && fits_a_chain(tape->steps[end]);) ++end;
    if (end - first > 1) status = build_chain(tape, all, first, end);
  }
  if (status != OKL_OK) unbuild(tape, all, 0);
  all->is_built = status == OKL_OK;
  tape->has_changed = false;
  return status;
}

static okl_status update(okl_tape *tape, chains *all) {
  const item *head = all->items;
  for (int i = 0; i < tape->count; ++i) {
    const item *own = &all->items[i];
    if (own->executable) head = own;
    if (i >= head->end || !tape->steps[i]->has_changed) continue;
    okl_capture capture = {all, head, own->first_node, own->end_node, false};
    okl_status status = capture_step(tape, tape->steps[i], &capture);
    if (status != OKL_OK) return status;
    if (capture.is_lost || capture.next < capture.end) {
      unbuild(tape, all, STEADY_REPLAYS);
      return OKL_OK;
    }
    tape->steps[i]->has_changed = false;
  }
  tape->has_changed = false;
  int most = all->gpu->vendor->most_updates;
  if (most && ++all->updates == most) unbuild(tape, all, 0);
  return OKL_OK;
}

/* ---- Replaying ---- */

static okl_status launch_chain(const okl_tape *tape, const okl_gpu *gpu, const item *head) {
  static const okl_gpu_program any = {.name = "[graph replay]"};
  int error = okl_within(gpu, gpu->api->launch_graph(head->executable, tape->stream->queue.handle));
  if (!error) okl_note_launch(&any);
  return okl_blame_last_launch(check(gpu, error, "launch"));
}

okl_status okl_driver_replay(okl_tape *tape) {
  chains *all = tape->prepared;
  if (!all) {
    if (!(all = tape->prepared = calloc(1, sizeof *all + (size_t)tape->count * sizeof(item))))
      return okl_fail_no_memory();
    *all = (chains){.gpu = tape->stream->queue.device->state, .wait = tape->is_revised ? STEADY_REPLAYS : 0};
  }
  okl_status status = all->is_built && tape->has_changed ? update(tape, all) : OKL_OK;
  if (all->wait) --all->wait;
  else if (!all->is_built) status = build(tape, all);
  for (int i = 0; i < tape->count && status == OKL_OK;) {
    const item *own = &all->items[i];
    status = own->executable ? launch_chain(tape, all->gpu, own) : okl_play(tape, tape->steps[i], NULL);
    i = own->executable ? own->end : i + 1;
  }
  return status;
}

void okl_driver_release_tape(okl_tape *tape) {
  unbuild(tape, tape->prepared, 0);
  free(tape->prepared);
}
