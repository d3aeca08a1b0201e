/* Places barriers. Each statement is summarised by the accesses that it may make before its first barrier and
 * after its last. A barrier goes, as late as it can, wherever two lanes could otherwise meet. */
#include "okl/emit/gpu/footprints.h"
#include "okl/passes/rewrite.h"

/* Past this many in one set, accesses are told apart only by their regions. That keeps the time linear. */
enum { MOST_FOOTPRINTS = 32 };

typedef OKL_LIST(const okl_footprint *) footprints;

/* One way out of a statement. All zeros is a way that is never taken, or only through a barrier. */
typedef struct way_out {
  footprints pending; /* The accesses since the last barrier. */
  bool is_open;       /* A path leads here from the start with no barrier. */
} way_out;

typedef struct summary {
  footprints exposed; /* The accesses that may come before any barrier. */
  way_out end, broken, continued;
} summary;

typedef struct placer {
  okl_unit *unit;
  const okl_gpu_nest *nest;
  okl_index_facts facts;
  bool is_trial; /* Only looks for lanes that meet in global memory, as if there were no barriers. */
  bool found_meeting;
  /* Of the code in hand: */
  okl_footprint model;
  footprints accesses;
  unsigned around;  /* The axes of the INNERs around it. */
  bool is_repeated; /* It may run more than once in a block. */
  bool follows_label;
  okl_regions ignored; /* Where accesses cannot need a barrier. */
} placer;

/* ---- Sets of accesses ---- */

static void add_footprint(placer *state, footprints *set, const okl_footprint *added) {
  okl_each (known, set)
    if (okl_same_footprint(*known, added)) return;
  for (int i = set->count - 1; set->count >= MOST_FOOTPRINTS && i >= 0; --i) {
    const okl_footprint *known = set->items[i];
    if (known->touch != added->touch || known->is_ours != added->is_ours ||
        known->is_excused != added->is_excused)
      continue;
    okl_footprint *both = okl_arena_new(&state->unit->arena, okl_footprint);
    *both = (okl_footprint){known->regions | added->regions, added->touch, added->is_ours,
                            .is_excused = added->is_excused};
    set->items[i] = both;
    return;
  }
  okl_push(&state->unit->arena, set, added);
}

static void add_all(placer *state, footprints *set, const footprints *more) {
  okl_each (footprint, more) add_footprint(state, set, *footprint);
}

static bool need_barrier(placer *state, const footprints *before, const footprints *after) {
  okl_each (first, before) {
    okl_each (second, after) {
      bool is_excused = (*first)->is_excused && !(*first)->is_ours && !(*second)->is_ours;
      if (!((*first)->regions & (*second)->regions & ~state->ignored)) continue;
      if ((is_excused && !state->is_trial) || !okl_may_meet(*first, *second)) continue;
      state->found_meeting = true;
      return !state->is_trial;
    }
  }
  return false;
}

/* The one object that an access touches, or NULL. */
static okl_node *lvalue_of(const okl_access *access) {
  if (!okl_is_by_call(access)) return access->through;
  bool is_atomic = okl_calls_builtin(access->node, OKL_BUILTIN_ATOMIC);
  return is_atomic && access->through->kind == OKL_NODE_ADDRESS ? access->through->first_child : NULL;
}

static void note_access(const okl_access *access, void *context) {
  placer *state = context;
  okl_memory_map *memory = state->facts.memory;
  okl_regions regions = okl_regions_of(memory, access) & memory->written;
  if (state->is_trial) regions &= memory->global;
  if (!regions) return;
  okl_footprint *footprint = okl_arena_new(&state->unit->arena, okl_footprint);
  *footprint = state->model;
  footprint->regions = regions;
  footprint->is_ours |= (regions & memory->made_shared) != 0;
  const okl_gpu_atomic *atomic = okl_gpu_atomic_of(access->node);
  footprint->touch = atomic && atomic->is_unordered ? OKL_TOUCH_SUM
                     : access->how & OKL_WRITES     ? OKL_TOUCH_WRITE
                                                    : OKL_TOUCH_READ;
  if (lvalue_of(access)) okl_trace_address(&state->facts, lvalue_of(access), footprint);
  add_footprint(state, &state->accesses, footprint);
}

static bool study_plain_loop(okl_node *node, void *facts) {
  if (node->kind == OKL_NODE_FOR) okl_study_plain_loop(facts, node);
  return !node->type;
}

/* For code that gets no barrier inside it. */
static summary summarize_whole(placer *state, okl_node *code) {
  summary whole = {.end.is_open = true};
  state->accesses = (footprints){0};
  okl_walk(code, study_plain_loop, &state->facts);
  okl_visit_accesses(state->facts.memory->effects, code, note_access, state);
  whole.exposed = state->accesses;
  add_all(state, &whole.end.pending, &whole.exposed);
  return whole;
}

/* ---- Combining summaries ---- */

static void join_way(placer *state, way_out *way, const way_out *other) {
  add_all(state, &way->pending, &other->pending);
  way->is_open |= other->is_open;
}

/* Adds to `way` the paths that come by `first` and then leave by `second`. */
static void join_through(placer *state, way_out *way, const way_out *first, const way_out *second) {
  add_all(state, &way->pending, &second->pending);
  if (second->is_open) join_way(state, way, first);
}

static void append(placer *state, summary *sequence, const summary *next) {
  if (sequence->end.is_open) add_all(state, &sequence->exposed, &next->exposed);
  join_through(state, &sequence->broken, &sequence->end, &next->broken);
  join_through(state, &sequence->continued, &sequence->end, &next->continued);
  if (next->end.is_open) add_all(state, &sequence->end.pending, &next->end.pending);
  else sequence->end = next->end;
}

/* ---- Statements ---- */

static summary summarize(placer *state, okl_node *node);

static okl_node *new_barrier(placer *state, const okl_node *near) {
  return okl_make_simple(state->unit, OKL_NODE_BARRIER, near->location);
}

static void end_with_barrier(placer *state, okl_node *body, summary *pass) {
  okl_node *last = okl_last_sibling(body->first_child);
  last->next = new_barrier(state, last);
  pass->end = (way_out){0};
}

static bool is_case(const okl_node *node) {
  return node->kind == OKL_NODE_CASE || node->kind == OKL_NODE_DEFAULT;
}

static summary summarize_block(placer *state, okl_node *block, bool is_switch) {
  summary sequence = {.end.is_open = !is_switch};
  okl_each_child (statement, block) {
    if (is_switch && is_case(statement)) {
      sequence.end.is_open = true;
      continue;
    }
    summary next = summarize(state, statement);
    if (need_barrier(state, &sequence.end.pending, &next.exposed)) {
      statement = okl_insert_before(state->unit, statement, new_barrier(state, statement));
      sequence.end = (way_out){0};
    }
    append(state, &sequence, &next);
  }
  return sequence;
}

/* A jump may bring any access here. */
static summary summarize_label(placer *state) {
  okl_footprint *any = okl_arena_new(&state->unit->arena, okl_footprint);
  const okl_memory_map *memory = state->facts.memory;
  *any = (okl_footprint){.regions = memory->written, .touch = OKL_TOUCH_WRITE, .is_ours = true};
  summary label = {0};
  add_footprint(state, &label.end.pending, any);
  state->follows_label = true;
  return label;
}

static summary summarize_branches(placer *state, okl_node *node) {
  summary head = summarize_whole(state, node->first_child), branches;
  if (node->kind == OKL_NODE_SWITCH) {
    branches = summarize_block(state, okl_child(node, 1), true);
    join_way(state, &branches.end, &branches.broken);
    branches.broken = (way_out){0};
    branches.end.is_open = true;
  } else {
    branches = summarize(state, okl_child(node, 1));
    summary other = summarize(state, okl_child(node, 2));
    add_all(state, &branches.exposed, &other.exposed);
    join_way(state, &branches.end, &other.end);
    join_way(state, &branches.broken, &other.broken);
    join_way(state, &branches.continued, &other.continued);
  }
  append(state, &head, &branches);
  return head;
}

static summary summarize_repeated(placer *state, okl_node *body, bool surely_runs) {
  bool was_repeated = state->is_repeated;
  state->is_repeated = true;
  summary pass = summarize(state, body), loop = {.end.is_open = !surely_runs};
  state->is_repeated = was_repeated;
  if (need_barrier(state, &pass.continued.pending, &pass.exposed)) {
    okl_insert_before(state->unit, body->first_child, new_barrier(state, body));
    pass.exposed = (footprints){0};
    pass.end.is_open = pass.broken.is_open = pass.continued.is_open = false;
  } else if (need_barrier(state, &pass.end.pending, &pass.exposed)) {
    end_with_barrier(state, body, &pass);
  }
  loop.exposed = pass.exposed;
  join_way(state, &loop.end, &pass.end);
  join_way(state, &loop.end, &pass.continued);
  join_way(state, &loop.end, &pass.broken);
  return loop;
}

/* The trips are the user's blocks. Those never meet in global memory, and end with a barrier if they declare
 * shared storage; so only the variables that we have added can need one more. */
static summary summarize_blocks(placer *state, okl_node *loop) {
  okl_node *body = okl_loop_body(loop);
  okl_map_put(&state->unit->arena, &state->facts.fixed, loop->first_child->symbol, loop);
  summary pass = summarize(state, body);
  state->ignored = ~state->facts.memory->made_shared;
  if (!state->is_trial && need_barrier(state, &pass.end.pending, &pass.exposed))
    end_with_barrier(state, body, &pass);
  state->ignored = 0;
  pass.end.is_open = true;
  return pass;
}

static summary summarize_loop(placer *state, okl_node *loop) {
  summary head = {.end.is_open = true};
  okl_node *body = okl_loop_body(loop);
  bool surely_runs = loop->kind == OKL_NODE_DO || okl_child(loop, 1)->kind == OKL_NODE_EMPTY;
  if (loop->kind == OKL_NODE_FOR) surely_runs |= okl_study_plain_loop(&state->facts, loop);
  okl_each_child (part, loop) {
    if (part == body) continue;
    summary next = summarize_whole(state, part);
    append(state, &head, &next);
  }
  summary repeated = summarize_repeated(state, body, surely_runs);
  append(state, &head, &repeated);
  return head;
}

static summary summarize_lanes(placer *state, okl_node *node) {
  const okl_loop *loop = node->loop;
  unsigned around = state->around;
  okl_footprint outside = state->model;
  int64_t *extent = &state->model.extents[loop->axis];
  bool is_strided = state->nest->nest->is_strided[loop->axis];
  okl_map_put(&state->unit->arena, &state->facts.axes, loop->counter, loop);
  if (is_strided && *extent != 1) *extent = 0;
  if (loop->most >= 0 && (!*extent || loop->most < *extent)) *extent = loop->most ? loop->most : 1;
  state->model.is_excused |= loop->attributes->no_barrier;
  state->model.is_ours |= loop->attributes == &okl_first_lane_only;

  summary lanes;
  if (okl_is_innermost(node)) {
    for (int axis = 0; axis < OKL_AXES; ++axis)
      if (axis != loop->axis && !(around & 1U << axis)) state->model.extents[axis] = 1;
    lanes = summarize_whole(state, okl_loop_body(node));
  } else {
    bool was_repeated = state->is_repeated;
    state->around = around | 1U << loop->axis;
    state->is_repeated = true;
    lanes = is_strided ? summarize_repeated(state, okl_loop_body(node), false)
                       : summarize(state, okl_loop_body(node));
    state->is_repeated = was_repeated;
    state->around = around;
  }
  state->model = outside;
  return lanes;
}

static summary summarize(placer *state, okl_node *node) {
  switch (node->kind) {
  case OKL_NODE_BLOCK: return summarize_block(state, node, false);
  case OKL_NODE_IF:
  case OKL_NODE_SWITCH: return summarize_branches(state, node);
  case OKL_NODE_FOR:
  case OKL_NODE_DO:
    return node->attributes && node->attributes->runs_blocks ? summarize_blocks(state, node)
                                                             : summarize_loop(state, node);
  case OKL_NODE_INNER: return summarize_lanes(state, node);
  case OKL_NODE_BARRIER: return (summary){.end.is_open = state->is_trial};
  case OKL_NODE_BREAK: return (summary){.broken.is_open = true};
  case OKL_NODE_CONTINUE: return (summary){.continued.is_open = true};
  case OKL_NODE_GOTO: return (summary){0};
  case OKL_NODE_LABEL:
  case OKL_NODE_CASE:
  case OKL_NODE_DEFAULT: return summarize_label(state);
  default: break;
  }
  if (node->kind == OKL_NODE_DECLARE && !state->is_repeated && !state->follows_label &&
      okl_only_value_of(state->facts.memory->effects, node->symbol))
    okl_map_put(&state->unit->arena, &state->facts.fixed, node->symbol, node);
  return summarize_whole(state, node);
}

void okl_place_barriers(okl_unit *unit, okl_gpu_nest *nest) {
  placer state = {.unit = unit, .nest = nest, .facts.memory = okl_map_memory(unit, nest)};
  state.model.is_excused = unit->request->skip_barriers;
  for (int axis = 0; axis < OKL_AXES; ++axis) state.model.extents[axis] = nest->lanes[axis];
  okl_each (capture, &nest->nest->captures) okl_map_put(&unit->arena, &state.facts.fixed, *capture, nest);
  for (int level = 0; level < nest->nest->outer_count; ++level)
    okl_map_put(&unit->arena, &state.facts.fixed, nest->nest->outer[level]->loop->counter, nest);

  state.is_trial = true;
  summarize(&state, nest->nest->block);
  nest->shares_global_memory = state.found_meeting;
  state.is_trial = state.follows_label = false;
  summarize(&state, nest->nest->block);
}
