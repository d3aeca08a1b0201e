/* Replays a graph on a CPU. Launches are prepared once, and those that need the team share a parallel region,
 * in which the small ones stay on the calling thread as they do outside it. */
#include "lib/backends/cpu/cpu.h"
#include "lib/backends/cpu/exceptions.h"
#include "lib/backends/cpu/team.h"
#include "lib/base/error.h"
#include "lib/core/tape.h"

#include <stdlib.h>

typedef struct item {
  okl_cpu_launch launch; /* All zeros unless the step is an entry that is not checked. */
  okl_value *arguments;  /* With addresses. */
  int region_end;        /* If not 0, a region holds the steps from this one up to that one. */
} item;

/* The arguments follow the items. */
static item *new_items(const okl_tape *tape) {
  size_t values = 0;
  for (int i = 0; i < tape->count; ++i) values += (size_t)tape->steps[i]->count;
  item *items = calloc(1, (size_t)tape->count * sizeof *items + (values + 1) * sizeof(okl_value));
  if (!items) return NULL;
  okl_value *room = (okl_value *)(items + tape->count);
  for (int i = 0; i < tape->count; room += tape->steps[i++]->count) {
    items[i].arguments = room;
    tape->steps[i]->has_changed = true;
  }
  return items;
}

/* A region reaches from one threaded launch to the last before a native kernel, which may start its own. */
static void update(okl_tape *tape, item *items) {
  item *first = NULL;
  for (int i = 0; i < tape->count; ++i) {
    okl_tape_step *step = tape->steps[i];
    item *own = &items[i];
    if (step->has_changed && step->kind == OKL_TAPE_ENTRY && !step->call->entries[step->entry].checks)
      okl_prepare_launch(step->call, step->entry, &step->grid, step->arguments, own->arguments, &own->launch);
    step->has_changed = false;
    own->region_end = 0;
    if (step->kind == OKL_TAPE_NATIVE) first = NULL;
    if (own->launch.team_picoseconds == 0) continue;
    if (first) first->region_end = i + 1;
    else first = own;
  }
  tape->has_changed = false;
}

/* Runs the steps from `next` up to `end`. */
typedef struct runner {
  const okl_tape *tape;
  int next, end;
  okl_status status;
} runner;

/* Runs the prepared launches that come next, and stops short of any region. */
static okl_status run_launches(const item *items, int *next, int end) {
  okl_exceptions before = okl_hold_exceptions();
  okl_status status;
  int i = *next;
  do status = okl_run_prepared(&items[i++].launch);
  while (status == OKL_OK && i < end && items[i].launch.job.function && !items[i].region_end);
  okl_restore_exceptions(&before);
  *next = i;
  return status;
}

static inline void advance(runner *r) {
  const item *items = r->tape->prepared;
  r->status = items[r->next].launch.job.function ? run_launches(items, &r->next, r->end)
                                                 : okl_play(r->tape, r->tape->steps[r->next++], NULL);
}

static void run_region(void *context) {
  runner *r = context;
  while (r->next < r->end && r->status == OKL_OK) advance(r);
}

okl_status okl_cpu_replay(okl_tape *tape) {
  if (!tape->prepared && !(tape->prepared = new_items(tape))) return okl_fail_no_memory();
  item *items = tape->prepared;
  if (tape->has_changed) update(tape, items);
  runner r = {.tape = tape};
  while (r.next < tape->count && r.status == OKL_OK) {
    bool is_held = items[r.next].region_end && okl_is_team_ready();
    r.end = is_held ? items[r.next].region_end : tape->count;
    if (is_held) okl_team_hold(run_region, &r);
    else advance(&r);
  }
  return r.status;
}

void okl_cpu_release_tape(okl_tape *tape) { free(tape->prepared); }
