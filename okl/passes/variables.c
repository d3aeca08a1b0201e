/* Settles the variables that are declared outside an @inner loop and written in it. */
#include "okl/passes/exclusives.h"
#include "okl/passes/flow.h"
#include "okl/passes/lanes.h"
#include "okl/passes/rewrite.h"

/* More stores than this are not compared with one another. */
enum { MAX_AGREEING_WRITES = 256 };

typedef struct placer {
  okl_unit *unit;
  okl_nest *nest;
  okl_effects *effects;
  okl_lanes *lanes; /* Made if block-level code reads what lanes wrote. */
  okl_flow flow;
  okl_map unshareable; /* For a variable, a write that lanes may disagree on. */
  okl_map copied;      /* The variables whose declarations may no longer be needed. */
} placer;

/* Whether lanes agree on a value. */

typedef struct invariance {
  okl_effects *effects;
  bool holds;
} invariance;

static bool check_invariant(okl_node *node, void *context) {
  invariance *check = context;
  if (node->kind == OKL_NODE_VARIABLE) {
    okl_node *value = okl_only_value_of(check->effects, node->symbol);
    check->holds &= !okl_use_of(check->effects, node->symbol)->writes &&
                    (!value || okl_is_invariant(check->effects, value));
  }
  return check->holds;
}

static bool stores_uniform_value(placer *state, const okl_flow_write *write) {
  okl_node *target = write->node->first_child;
  if (write->node->kind != OKL_NODE_ASSIGN || !okl_variable_of(target) || okl_has_side_effects(target) ||
      okl_value_varies(state->lanes, target->next))
    return false;
  for (okl_node *part = target; part->kind != OKL_NODE_VARIABLE; part = part->first_child)
    if (part->kind == OKL_NODE_INDEX && okl_value_varies(state->lanes, part->first_child->next)) return false;
  invariance check = {state->effects, true};
  if (write->in_loop) okl_walk(target->next, check_invariant, &check);
  return check.holds;
}

/* For a variable that only some lanes may write: a write that could leave two with different values. */
static okl_node *find_disagreement(placer *state, const okl_region_use *use) {
  okl_each (write, &use->writes) {
    if (write - use->writes.items == MAX_AGREEING_WRITES || !stores_uniform_value(state, write))
      return write->node;
    for (const okl_flow_write *earlier = write; earlier != use->writes.items;) {
      --earlier;
      if (!okl_same_expression(earlier->node->first_child, write->node->first_child)) continue;
      if (!okl_same_expression(earlier->node, write->node)) return write->node;
      break;
    }
  }
  return NULL;
}

static void find_unshareable(placer *state) {
  okl_each (region, &state->flow.regions) {
    okl_each (use, &(*region)->uses) {
      const okl_flow_variable *variable = (*use)->variable;
      if (!variable->outside_read || !(*use)->writes.count) continue;
      if (!state->lanes) state->lanes = okl_study_lanes(state->unit, state->effects, state->nest->block);
      if (!variable->depth && !okl_variable_varies(state->lanes, variable->symbol)) continue;
      bool is_per_lane = variable->depth || variable->symbol->storage == OKL_STORAGE_EXCLUSIVE;
      okl_node *write = is_per_lane ? (*use)->writes.items[0].node : find_disagreement(state, *use);
      if (write) okl_map_put(&state->unit->arena, &state->unshareable, variable, write);
    }
  }
}

/* Choosing a storage. */

static void share(okl_symbol *symbol) {
  symbol->storage = OKL_STORAGE_SHARED;
  symbol->is_made_shared = true;
}

static void place_atomic(placer *state, const okl_flow_variable *variable) {
  if (variable->depth)
    okl_error(state->unit, variable->atomic_write->location,
              "'%s' is declared between @inner loops; for @atomic or @reduce, declare it outside them",
              variable->symbol->name->text);
  share(variable->symbol);
}

static void place_read_outside(placer *state, const okl_flow_variable *variable) {
  const char *name = variable->symbol->name->text;
  const okl_node *write = okl_map_get(&state->unshareable, variable);
  share(variable->symbol);
  if (!write) return;
  okl_error(state->unit, variable->outside_read->location,
            "'%s' differs from lane to lane, so code outside the @inner loop cannot read it; pass the value "
            "through a @shared array",
            name);
  okl_note(state->unit, write->location, "lanes write '%s' here", name);
}

static void place(placer *state, const okl_flow_variable *variable) {
  okl_symbol *symbol = variable->symbol;
  bool is_plain = symbol->storage != OKL_STORAGE_EXCLUSIVE;
  if (!okl_is_written_in_region(variable)) {
    if (!is_plain) symbol->storage = OKL_STORAGE_LOCAL;
  } else if (is_plain && variable->atomic_write) {
    place_atomic(state, variable);
  } else if (is_plain && variable->update) {
    okl_error(
        state->unit, variable->update->location,
        "each lane has its own '%s', so an @inner loop cannot update it from a value set outside; declare "
        "it @exclusive to keep a value per lane, or write @reduce before the update",
        symbol->name->text);
  } else if (variable->outside_read) {
    place_read_outside(state, variable);
  } else {
    symbol->storage = variable->passes || variable->is_pinned ? OKL_STORAGE_EXCLUSIVE : OKL_STORAGE_LOCAL;
  }
}

static bool points_at_exclusive(placer *state, const okl_symbol *holder) {
  okl_each (pointee, &okl_use_of(state->effects, holder)->pointees.variables)
    if ((*pointee)->storage == OKL_STORAGE_EXCLUSIVE) return true;
  return false;
}

/* The address of an exclusive differs by lane, and so does a pointer that holds it. */
static void place_pointers(placer *state) {
  for (bool changed = true; changed;) {
    changed = false;
    okl_each (variable, &state->flow.variables) {
      okl_symbol *symbol = (*variable)->symbol;
      if ((*variable)->depth || symbol->storage != OKL_STORAGE_LOCAL || !points_at_exclusive(state, symbol))
        continue;
      symbol->storage = OKL_STORAGE_EXCLUSIVE;
      changed = true;
    }
  }
}

/* Copies. A lane that both reads and writes a SHARED variable works on a copy too, so that it never sees
 * what another lane has just stored. */

static bool needs_copy(const okl_region_use *use) {
  const okl_flow_variable *variable = use->variable;
  if (!use->writes.count || variable->symbol->storage == OKL_STORAGE_EXCLUSIVE) return false;
  return variable->symbol->storage == OKL_STORAGE_LOCAL ||
         (use->reads && !variable->atomic_write && !variable->is_pinned &&
          !(use->enclosing && use->enclosing->copy));
}

/* Saves a SHARED variable before the loop, for the copies to start from. */
static void take_snapshot(okl_unit *unit, const okl_region_use *use, okl_sequence *before, okl_map *sources) {
  okl_symbol *shared = use->variable->symbol,
             *snapshot = okl_symbol_like(unit, shared, "_before", shared->type);
  okl_location at = use->region->loop->location;
  okl_append(before, okl_make_declaration(unit, snapshot, NULL));
  okl_append(before,
             okl_make_copy(unit, okl_make_variable(unit, snapshot, at), okl_make_variable(unit, shared, at)));
  okl_map_put(&unit->arena, sources, shared, snapshot);
}

/* Stores a copy back: at the end if all lanes agree on it, and otherwise wherever a lane assigns it. */
static void publish(placer *state, const okl_region_use *use) {
  okl_unit *unit = state->unit;
  okl_symbol *shared = use->variable->symbol;
  if (!okl_variable_varies(state->lanes, shared)) {
    okl_node *last = okl_last_sibling(okl_loop_body(use->region->loop)->first_child);
    last->next = okl_make_copy(unit, okl_make_variable(unit, shared, last->location),
                               okl_make_variable(unit, use->copy, last->location));
    return;
  }
  okl_map original = {0};
  okl_map_put(&unit->arena, &original, use->copy, shared);
  okl_each (write, &use->writes) {
    okl_node *target = okl_clone(unit, write->node->first_child);
    okl_rename(target, &original);
    okl_replace(write->node, okl_make_assignment(unit, target, okl_detach(unit, write->node))->first_child);
  }
}

/* Adds to `before` what must precede the outermost loop around the region. */
static void copy_variables(placer *state, okl_region *region, okl_sequence *before) {
  okl_unit *unit = state->unit;
  okl_map sources = {0};
  okl_each (use, &region->uses) {
    okl_symbol *symbol = (*use)->variable->symbol;
    if (!needs_copy(*use)) continue;
    okl_plan_copy(unit, *use);
    okl_map_put(&unit->arena, &state->copied, symbol, symbol);
    if ((*use)->enclosing && (*use)->enclosing->copy)
      okl_map_put(&unit->arena, &state->copied, (*use)->enclosing->copy, symbol);
    if (symbol->storage == OKL_STORAGE_SHARED && (*use)->reads_outside_value)
      take_snapshot(unit, *use, before, &sources);
  }
  okl_copy_variables(unit, region, &sources);
  okl_each (use, &region->uses)
    if ((*use)->copy && (*use)->variable->symbol->storage == OKL_STORAGE_SHARED) publish(state, *use);
}

static void copy_in_regions(placer *state) {
  okl_sequence before = {0};
  okl_region **end = state->flow.regions.items + state->flow.regions.count;
  okl_each (region, &state->flow.regions) {
    copy_variables(state, *region, &before);
    if (!before.first || (region + 1 < end && region[1]->depth > 1)) continue;
    okl_node *loop = (*region)->outermost_loop;
    okl_append(&before, okl_detach(state->unit, loop));
    okl_replace(loop, okl_make_block(state->unit, before, loop->location));
    before = (okl_sequence){0};
  }
}

/* Declarations that copies have replaced. */

static bool keep_mentioned(okl_node *node, void *context) {
  placer *state = context;
  if (node->kind == OKL_NODE_VARIABLE && okl_map_get(&state->copied, node->symbol))
    okl_map_put(&state->unit->arena, &state->copied, node->symbol, NULL);
  return true;
}

static bool remove_unmentioned(okl_node *node, void *context) {
  const placer *state = context;
  for (okl_node **link = &node->first_child; node->kind == OKL_NODE_BLOCK && *link;) {
    okl_node *statement = *link;
    if (statement->kind == OKL_NODE_DECLARE && okl_map_get(&state->copied, statement->symbol) &&
        !okl_has_side_effects(statement))
      *link = statement->next;
    else link = &statement->next;
  }
  return !node->type;
}

void okl_place_variables(okl_unit *unit, okl_nest *nest) {
  placer state = {.unit = unit, .nest = nest, .effects = okl_effects_of(unit, nest->block)};
  int errors = unit->error_count;
  if (okl_spread_exclusive_copies(unit, state.effects, nest))
    state.effects = okl_effects_of(unit, nest->block);
  state.flow = okl_trace_flow(unit, state.effects, nest->block, OKL_NODE_INNER);
  find_unshareable(&state);
  okl_each (variable, &state.flow.variables) place(&state, *variable);
  if (unit->error_count > errors) return;
  place_pointers(&state);
  copy_in_regions(&state);
  if (state.copied.count) {
    okl_walk(nest->block, keep_mentioned, &state);
    okl_walk(nest->block, remove_unmentioned, &state);
  }
  okl_spread_exclusives(unit, state.effects, nest);
}
