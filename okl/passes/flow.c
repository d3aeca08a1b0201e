/* How values pass into and out of parallel regions. One walk in the order of execution keeps, for each
 * variable, when it was last surely assigned and when a region that writes it last ended. */
#include "okl/passes/flow.h"

#include <limits.h>

enum { MAX_DEPTH = 3 };

typedef struct open_loop {
  struct open_loop *enclosing;
  int start;
  bool is_open;
} open_loop;

/* A read that a write further on in `loop` would reach, on the next pass. */
typedef struct watch {
  open_loop *loop;
  okl_node *read;
} watch;

typedef struct variable {
  okl_flow_variable facts;
  bool is_listed;
  int assigned_at, region_wrote_at;
  watch inside, outside;
  okl_region_use *uses[MAX_DEPTH + 1];
  /* Sets of variables, as bits that the 65th shares with the first: this one, and those whose values from
   * outside the region went into it. */
  uint64_t bit, sources;
  int sources_at;
} variable;

typedef struct assignment {
  variable *target;
  int at, before;
} assignment;

typedef struct open_region {
  okl_region *region;
  int start, branches;
} open_region;

typedef struct tracer {
  okl_unit *unit;
  okl_effects *effects;
  okl_node_kind kind;
  okl_flow flow;
  okl_map variables, labels;
  int now, depth, bits_used;
  int branches, switch_start; /* The branches and loops around this point; when the switch there began. */
  open_region regions[MAX_DEPTH + 1];
  open_loop *loop;
  OKL_LIST(assignment) assignments;  /* Those that hold at this point, oldest first. */
  uint64_t sources, control_sources; /* Of this statement, and of the conditions around it. */
  bool jumps_back;
} tracer;

static variable *variable_for(tracer *state, okl_symbol *symbol) {
  variable *found = okl_map_record(&state->unit->arena, &state->variables, symbol, sizeof *found);
  if (found->facts.symbol) return found;
  const okl_variable_use *use = okl_use_of(state->effects, symbol);
  bool has_value = !use->declaration || use->declaration->first_child;
  found->facts = (okl_flow_variable){.symbol = symbol, .first_write_depth = has_value ? 0 : INT_MAX};
  found->is_listed = use->writes || use->pointees.variables.count || symbol->storage == OKL_STORAGE_EXCLUSIVE;
  if (found->is_listed) okl_push(&state->unit->arena, &state->flow.variables, &found->facts);
  return found;
}

static okl_region_use *use_at(tracer *state, variable *used, int depth) {
  if (depth <= used->facts.depth) return NULL;
  okl_region *region = state->regions[depth].region;
  if (used->uses[depth] && used->uses[depth]->region == region) return used->uses[depth];
  okl_region_use *use = okl_arena_new(&state->unit->arena, okl_region_use);
  *use = (okl_region_use){
      .variable = &used->facts, .region = region, .enclosing = use_at(state, used, depth - 1)};
  okl_push(&state->unit->arena, &region->uses, use);
  return used->uses[depth] = use;
}

/* Sure assignments. */

static void assign(tracer *state, variable *target, int at) {
  okl_push(&state->unit->arena, &state->assignments, (assignment){target, at, target->assigned_at});
  target->assigned_at = at;
}

static void forget_since(tracer *state, int time) {
  while (state->assignments.count && state->assignments.items[state->assignments.count - 1].at > time) {
    const assignment *undone = &state->assignments.items[--state->assignments.count];
    undone->target->assigned_at = undone->before;
  }
}

/* Reads and writes. */

static void pass_value(variable *passed, okl_node *outside_read) {
  passed->facts.passes = true;
  if (!passed->facts.outside_read) passed->facts.outside_read = outside_read;
}

static void watch_read(tracer *state, variable *read, okl_node *node) {
  bool is_outside = state->depth == read->facts.depth;
  if (read->assigned_at < read->region_wrote_at) pass_value(read, is_outside ? node : NULL);
  watch *watched = is_outside ? &read->outside : &read->inside;
  if (!watched->read) watched->read = node;
  for (open_loop *loop = state->loop; loop && loop->start > read->assigned_at; loop = loop->enclosing)
    if (!watched->loop || !watched->loop->is_open || loop->start < watched->loop->start)
      *watched = (watch){loop, node};
}

static void trace_read(tracer *state, variable *read, okl_node *node) {
  if (read->sources_at > state->regions[state->depth].start) state->sources |= read->sources;
  if (!read->is_listed) return;
  watch_read(state, read, node);
  for (okl_region_use *use = use_at(state, read, state->depth); use; use = use->enclosing) {
    use->reads = true;
    if (read->assigned_at > state->regions[use->region->depth].start) continue;
    use->reads_outside_value = true;
    if (use->region->depth < state->depth) continue;
    if (!read->bit) read->bit = (uint64_t)1 << state->bits_used++ % 64;
    state->sources |= read->bit;
  }
}

/* A write that depends on an unassigned read may still be fed by an earlier write in the region that was
 * partial, conditional or a helper's. That is believed, except of a scalar that has a value from outside, and
 * of the serial sum `if (t == 0) s = 0; s += x[t];`. */
static bool is_update(const tracer *state, const variable *written, const okl_region_use *use) {
  if (!use->reads_outside_value || !((state->sources | state->control_sources) & written->bit)) return false;
  bool has_value = written->facts.first_write_depth < state->depth;
  okl_type_kind kind = written->facts.symbol->type->kind;
  bool is_scalar = kind != OKL_TYPE_ARRAY && kind != OKL_TYPE_RECORD;
  bool is_unconditional = state->branches == state->regions[state->depth].branches;
  if (!use->writes.count) return has_value || written->region_wrote_at || (is_scalar && is_unconditional);
  const okl_flow_write *first = use->writes.items;
  if (!is_scalar || first->node->kind != OKL_NODE_ASSIGN) return false;
  return has_value || (is_unconditional && use->writes.count == 1 && !first->in_loop);
}

static void keep_sources(tracer *state, variable *written, bool replaces) {
  if (replaces || written->sources_at < state->regions[state->depth].start) written->sources = 0;
  written->sources |= state->sources | state->control_sources;
  written->sources_at = ++state->now;
}

static void trace_write(tracer *state, variable *written, const okl_access *access) {
  okl_flow_variable *facts = &written->facts;
  okl_region_use *use = use_at(state, written, state->depth);
  if (use) {
    if (access->how & OKL_ATOMICALLY) facts->atomic_write = access->node;
    else if (!facts->update && is_update(state, written, use)) facts->update = access->node;
    bool in_loop = state->loop && state->loop->start > state->regions[state->depth].start;
    okl_push(&state->unit->arena, &use->writes, (okl_flow_write){access->node, in_loop});
  }
  if (state->depth < facts->first_write_depth) facts->first_write_depth = state->depth;
  if (state->depth > facts->last_write_depth) facts->last_write_depth = state->depth;
  keep_sources(state, written,
               access->how & OKL_OVERWRITES && state->branches == state->regions[state->depth].branches);
  if (access->how & OKL_OVERWRITES) assign(state, written, state->now);
}

static void trace_access(const okl_access *access, void *context) {
  if (!access->variable) return;
  variable *accessed = variable_for(context, access->variable);
  if (access->how & OKL_WRITES) trace_write(context, accessed, access);
  else trace_read(context, accessed, access->node);
}

static void trace_expression(tracer *state, okl_node *expression) {
  state->sources = 0;
  if (expression->kind != OKL_NODE_COMMA) okl_visit_accesses(state->effects, expression, trace_access, state);
  else
    okl_each_child (part, expression) trace_expression(state, part);
}

/* Statements. */

static void trace(tracer *state, okl_node *node);

static void trace_declaration(tracer *state, okl_node *declaration) {
  variable *declared = variable_for(state, declaration->symbol);
  declared->facts.depth = state->depth;
  if (declaration->first_child) declared->facts.first_write_depth = state->depth;
  trace_expression(state, declaration);
  keep_sources(state, declared, true);
  if (declared->is_listed) assign(state, declared, state->now);
}

static void trace_condition(tracer *state, okl_node *condition) {
  trace_expression(state, condition);
  state->control_sources |= state->sources;
}

/* Code that may not run, or not to its end. */
static void trace_optional(tracer *state, okl_node *node) {
  int start = ++state->now;
  trace(state, node);
  forget_since(state, start);
}

static void trace_if(tracer *state, okl_node *node) {
  trace_condition(state, node->first_child);
  int start = ++state->now;
  trace(state, okl_child(node, 1));
  OKL_LIST(assignment) in_both = {0};
  if (okl_child(node, 2)->kind != OKL_NODE_EMPTY)
    for (int i = state->assignments.count - 1; i >= 0 && state->assignments.items[i].at > start; --i)
      if (state->assignments.items[i].before <= start)
        okl_push(&state->unit->arena, &in_both, state->assignments.items[i]);
  forget_since(state, start);
  trace(state, okl_child(node, 2));
  okl_each (made, &in_both)
    if (made->target->assigned_at <= start) made->target = NULL;
  forget_since(state, start);
  for (int i = in_both.count - 1; i >= 0; --i)
    if (in_both.items[i].target) assign(state, in_both.items[i].target, in_both.items[i].at);
}

/* `step` may be NULL. */
static void trace_loop(tracer *state, okl_node *condition, okl_node *body, okl_node *step) {
  open_loop *loop = okl_arena_new(&state->unit->arena, open_loop);
  *loop = (open_loop){state->loop, ++state->now, true};
  state->loop = loop;
  if (condition) trace_condition(state, condition);
  trace_optional(state, body);
  if (step) trace_optional(state, step);
  loop->is_open = false;
  state->loop = loop->enclosing;
}

static void trace_region(tracer *state, okl_node *loop) {
  okl_region *region = okl_arena_new(&state->unit->arena, okl_region);
  *region = (okl_region){.loop = loop, .depth = ++state->depth};
  region->outermost_loop = state->depth == 1 ? loop : state->regions[1].region->loop;
  okl_push(&state->unit->arena, &state->flow.regions, region);
  state->regions[state->depth] = (open_region){region, ++state->now, state->branches};
  state->control_sources = 0;
  trace_optional(state, okl_loop_body(loop));
  state->depth--;
  okl_each (use, &region->uses) {
    if (!(*use)->writes.count) continue;
    variable *written = (variable *)(*use)->variable;
    written->region_wrote_at = ++state->now;
    if (written->inside.loop && written->inside.loop->is_open) pass_value(written, NULL);
    if (written->outside.loop && written->outside.loop->is_open) pass_value(written, written->outside.read);
  }
}

static void trace_parallel_loop(tracer *state, okl_node *loop) {
  okl_node *body = okl_loop_body(loop);
  bool holds_grid = body->first_child && body->first_child->kind == OKL_NODE_OUTER;
  trace_expression(state, loop->first_child);
  if (loop->kind == state->kind && !holds_grid) {
    trace_region(state, loop);
  } else {
    state->branches--; /* An @inner loop within a block's region hides no update. */
    trace_optional(state, body);
    state->branches++;
  }
}

static void trace_switch(tracer *state, okl_node *node) {
  trace_condition(state, node->first_child);
  int enclosing = state->switch_start;
  state->switch_start = state->now;
  trace_optional(state, okl_child(node, 1));
  state->switch_start = enclosing;
}

typedef struct label_state {
  int first_jump;
  bool is_passed;
} label_state;

static void trace_jump(tracer *state, const okl_node *node) {
  label_state *label = okl_map_record(&state->unit->arena, &state->labels, node->label, sizeof *label);
  if (node->kind == OKL_NODE_GOTO) {
    state->jumps_back |= label->is_passed;
    if (!label->first_jump) label->first_jump = ++state->now;
  } else {
    label->is_passed = true;
    if (label->first_jump) forget_since(state, label->first_jump);
  }
}

static void trace_control(tracer *state, okl_node *node) {
  uint64_t control_sources = state->control_sources;
  state->branches++;
  switch (node->kind) {
  case OKL_NODE_IF: trace_if(state, node); break;
  case OKL_NODE_SWITCH: trace_switch(state, node); break;
  case OKL_NODE_DO: trace_loop(state, NULL, node->first_child, okl_child(node, 1)); break;
  case OKL_NODE_FOR:
    trace(state, node->first_child);
    trace_loop(state, okl_child(node, 1), okl_child(node, 3), okl_child(node, 2));
    break;
  default: trace_parallel_loop(state, node);
  }
  state->branches--;
  state->control_sources = control_sources;
}

static void trace(tracer *state, okl_node *node) {
  switch (node->kind) {
  case OKL_NODE_BLOCK:
    okl_each_child (statement, node) trace(state, statement);
    break;
  case OKL_NODE_DECLARE: trace_declaration(state, node); break;
  case OKL_NODE_EXPRESSION: trace_expression(state, node->first_child); break;
  case OKL_NODE_CASE:
  case OKL_NODE_DEFAULT: forget_since(state, state->switch_start); break;
  case OKL_NODE_GOTO:
  case OKL_NODE_LABEL: trace_jump(state, node); break;
  case OKL_NODE_IF:
  case OKL_NODE_SWITCH:
  case OKL_NODE_DO:
  case OKL_NODE_FOR:
  case OKL_NODE_OUTER:
  case OKL_NODE_INNER: trace_control(state, node); break;
  default: {
    int start = ++state->now;
    trace_expression(state, node);
    if (node->kind == OKL_NODE_ATOMIC || node->kind == OKL_NODE_REDUCE) forget_since(state, start);
  }
  }
}

okl_flow okl_trace_flow(okl_unit *unit, okl_effects *effects, okl_node *code, okl_node_kind kind) {
  tracer state = {.unit = unit, .effects = effects, .kind = kind};
  trace(&state, code);
  for (int i = 0; i < state.flow.variables.count; ++i) {
    variable *holder = (variable *)state.flow.variables.items[i];
    if (state.jumps_back && okl_is_written_in_region(&holder->facts))
      pass_value(holder, holder->outside.read);
    okl_each (pointee, &okl_use_of(effects, holder->facts.symbol)->pointees.variables) {
      okl_flow_variable *facts = &variable_for(&state, *pointee)->facts;
      facts->is_pinned |= holder->facts.depth < facts->last_write_depth;
    }
  }
  return state.flow;
}
