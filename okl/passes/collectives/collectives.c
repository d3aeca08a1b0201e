/* Lowers collectives: numbers the lanes of each loop that has some, takes each out of its expression, and
 * checks that all lanes come to it. */
#include "okl/passes/collectives/exchange.h"
#include "okl/passes/lanes.h"
#include "okl/passes/linear.h"
#include "okl/passes/placement.h"

enum { MOST_SUBSTITUTIONS = 16 };

/* An INNER around the code in hand. */
typedef struct level {
  okl_node *loop;
  okl_node *count; /* An int that block-level code can compute; NULL until a collective needs it. */
} level;

typedef struct lowering {
  okl_unit *unit;
  okl_exchanges exchanges;
  level levels[OKL_AXES]; /* Outermost first. */
  int depth;
  okl_effects *effects; /* Of the outermost level. */
  okl_sequence counts;  /* Declarations that go before it. */
  int substitutions_left;
  okl_lane_order order; /* Of the innermost level. */
} lowering;

static bool is_collective(const okl_node *node, const void *unused) {
  (void)unused;
  return okl_collective_of(node);
}

const okl_node *okl_find_collective(const okl_node *code) { return okl_search(code, is_collective, NULL); }

/* ---- The lanes' order ---- */

/* Replaces the variables that are declared between @inner levels by their values. Returns whether block-level
 * code can then compute `node`. */
static bool move_to_block(lowering *state, okl_node *node) {
  if (node->kind == OKL_NODE_VARIABLE) {
    for (int i = 0; i < state->depth; ++i)
      if (node->symbol == state->levels[i].loop->loop->counter) return false;
    const okl_variable_use *use = okl_use_of(state->effects, node->symbol);
    if (!use->declaration) return !use->writes;
    const okl_node *value = okl_only_value_of(state->effects, node->symbol);
    if (!value || value->type->kind != OKL_TYPE_SCALAR || okl_has_side_effects(value) ||
        !state->substitutions_left--)
      return false;
    okl_replace(node, okl_clone(state->unit, value));
    return move_to_block(state, node);
  }
  okl_each_child (child, node)
    if (!move_to_block(state, child)) return false;
  return true;
}

static bool settle_count(lowering *state, level *at) {
  okl_unit *unit = state->unit;
  okl_node *own = at->loop->first_child, *count = okl_clone(unit, own);
  state->substitutions_left = MOST_SUBSTITUTIONS;
  if (!move_to_block(state, count)) return false;
  bool may_change = !okl_is_recomputable(state->effects, count);
  count = okl_as_integer(unit, OKL_I32,
                         okl_greater(unit, count, okl_make_integer(unit, OKL_I32, 0, own->location)));
  at->count = count;
  if (count->kind == OKL_NODE_CONSTANT) return true;
  okl_append(&state->counts, okl_compute_before(unit, count, "lanes"));
  if (may_change) okl_replace(own, okl_as_integer(unit, own->type->scalar, okl_clone(unit, count)));
  return true;
}

/* Whether a GPU's rows along this level are as long as the loop's. */
static bool fills_axis(const lowering *state, const okl_node *loop) {
  const okl_node *lanes = state->exchanges.nest->lanes[loop->loop->axis];
  int64_t size;
  return okl_integer_value(lanes, &size) ? okl_is_integer(loop->first_child, size)
                                         : okl_same_expression(lanes, loop->first_child);
}

static void add_level(lowering *state, int position) {
  okl_unit *unit = state->unit;
  const level *at = &state->levels[position];
  const okl_loop *loop = at->loop->loop;
  okl_lane_order *order = &state->order;
  okl_node *counter = okl_make_variable(unit, loop->counter, at->loop->location);
  okl_node *before = okl_arithmetic(unit, order->lane, OKL_MULTIPLY, okl_clone(unit, at->count));
  order->lane =
      position ? okl_arithmetic(unit, before, OKL_ADD, counter) : okl_as_integer(unit, OKL_I32, counter);
  order->count = okl_arithmetic(unit, order->count, OKL_MULTIPLY, okl_clone(unit, at->count));
  bool is_small = loop->most >= 0 && loop->most < INT32_MAX && order->most * loop->most < INT32_MAX;
  order->most = is_small ? order->most * loop->most : INT32_MAX;
  order->is_physical &=
      loop->axis == state->depth - 1 - position && (!position || fills_axis(state, at->loop));
}

static bool has_few_enough_lanes(const okl_nest *nest) {
  double all = 1;
  int64_t lanes;
  for (int axis = 0; axis < OKL_AXES; ++axis)
    if (okl_integer_value(nest->lanes[axis], &lanes)) all *= (double)lanes;
  return all <= INT32_MAX;
}

/* Fills state->order, or reports why the lanes have none. */
static bool order_lanes(lowering *state, const okl_node *collective) {
  okl_unit *unit = state->unit;
  const okl_nest *nest = state->exchanges.nest;
  const char *name = collective->builtin->name;
  okl_location at = collective->location;
  if (!okl_has_bounded_lanes(nest)) {
    okl_error(unit, at,
              "%s needs the number of lanes before the launch; put @max_inner_dims on the @outer loop", name);
    return false;
  }
  if (!has_few_enough_lanes(nest)) {
    okl_error(unit, at, "%s needs a block of fewer than 2^31 lanes", name);
    return false;
  }
  if (!state->effects) state->effects = okl_effects_of(unit, state->levels[0].loop);
  state->order = (okl_lane_order){okl_make_integer(unit, OKL_I32, 0, at),
                                  okl_make_integer(unit, OKL_I32, 1, at), 1, true};
  for (int i = 0; i < state->depth; ++i) {
    if (!state->levels[i].count && !settle_count(state, &state->levels[i])) {
      okl_error(unit, at, "%s needs rows of lanes that are equally long", name);
      okl_note(unit, state->levels[i].loop->location, "this loop's count may differ from row to row");
      return false;
    }
    add_level(state, i);
  }
  return true;
}

/* ---- Out of expressions. Each of these adds to `out` what must run before what remains of `node`. ---- */

static void hoist(lowering *state, okl_node *node, okl_sequence *out);

static okl_node *as_statement(okl_unit *unit, const okl_node *expression) {
  return okl_make_statement(unit, okl_detach(unit, expression));
}

/* Turns `condition ? values[0] : values[1]` into an IF, whose branches begin with `starts`. */
static void hoist_branches(okl_unit *unit, okl_node *node, okl_node *const values[2], okl_sequence starts[2],
                           okl_sequence *out) {
  okl_location at = node->location;
  bool has_value = node->type->kind != OKL_TYPE_VOID;
  okl_symbol *chosen = okl_symbol_new(unit, "chosen", okl_unqualified(unit, node->type), at);
  if (has_value) okl_append(out, okl_make_declaration(unit, chosen, NULL));
  for (int i = 0; i < 2; ++i)
    okl_append(&starts[i], has_value ? okl_make_assignment(unit, okl_make_variable(unit, chosen, at),
                                                           okl_detach(unit, values[i]))
                                     : as_statement(unit, values[i]));
  okl_append(out, okl_node_new(unit, OKL_NODE_IF, NULL, at, okl_detach(unit, node->first_child),
                               okl_make_block(unit, starts[0], at), okl_make_block(unit, starts[1], at)));
  okl_replace(node, has_value ? okl_make_variable(unit, chosen, at)
                              : okl_make_cast(unit, node->type, okl_make_integer(unit, OKL_I32, 0, at)));
}

/* For a node whose later operands run after its first, if at all. */
static void hoist_in_order(lowering *state, okl_node *node, okl_sequence *out) {
  okl_unit *unit = state->unit;
  okl_node *first = node->first_child, *values[2] = {first->next, first->next->next};
  okl_sequence starts[2] = {{0}, {0}};
  hoist(state, first, out);
  for (int i = 0; i < 2 && values[i]; ++i) hoist(state, values[i], &starts[i]);
  if (!starts[0].first && !starts[1].first) return;
  if (node->kind == OKL_NODE_COMMA) {
    okl_append(out, as_statement(unit, first));
    okl_append_all(out, starts[0].first);
    okl_replace(node, values[0]);
    return;
  }
  if (node->kind != OKL_NODE_CONDITIONAL) {
    values[0] = okl_make_unary(unit, OKL_NOT, okl_make_unary(unit, OKL_NOT, values[0]));
    values[1] = okl_make_integer(unit, OKL_I32, node->kind == OKL_NODE_OR, node->location);
    if (node->kind == OKL_NODE_OR) okl_replace(first, okl_make_unary(unit, OKL_NOT, okl_detach(unit, first)));
  }
  hoist_branches(unit, node, values, starts, out);
}

static void hoist(lowering *state, okl_node *node, okl_sequence *out) {
  if (node->kind >= OKL_NODE_AND && node->kind <= OKL_NODE_COMMA) {
    hoist_in_order(state, node, out);
    return;
  }
  okl_each_child (child, node) hoist(state, child, out);
  if (okl_collective_of(node)) okl_exchange(&state->exchanges, &state->order, node, out);
}

static bool header_holds_collective(const okl_node *loop) {
  okl_each_child (part, loop)
    if (part != okl_loop_body(loop) && okl_find_collective(part)) return true;
  return false;
}

static void hoist_from_block(lowering *state, okl_node *block);

static void hoist_from_statement(lowering *state, okl_node *node, okl_sequence *out) {
  bool is_loop = okl_is_plain_loop(node);
  if (is_loop && header_holds_collective(node)) okl_open_loop(state->unit, node);
  if (node->kind == OKL_NODE_BLOCK) {
    hoist_from_block(state, node);
  } else if (node->kind == OKL_NODE_ATOMIC || node->kind == OKL_NODE_REDUCE) {
    /* Lanes cannot meet within a critical section, which is a BLOCK. */
    if (node->first_child->kind == OKL_NODE_EXPRESSION) hoist_from_statement(state, node->first_child, out);
  } else {
    okl_each_child (part, node) (part->type ? hoist : hoist_from_statement)(state, part, out);
  }
}

static void hoist_from_block(lowering *state, okl_node *block) {
  okl_sequence statements = {0};
  for (okl_node *statement = block->first_child, *next; statement; statement = next) {
    next = statement->next;
    hoist_from_statement(state, statement, &statements);
    okl_append(&statements, statement);
  }
  block->first_child = statements.first;
}

/* ---- The pass ---- */

static void lower_loops(lowering *state, okl_node *node) {
  if (node->type) return;
  if (node->kind != OKL_NODE_INNER) {
    okl_each_child (child, node) lower_loops(state, child);
    return;
  }
  okl_node *body = okl_loop_body(node);
  const okl_node *collective = okl_find_collective(body);
  if (!collective) return;
  state->levels[state->depth++] = (level){.loop = node};
  if (!okl_is_innermost(node)) lower_loops(state, body);
  else if (order_lanes(state, collective)) hoist_from_block(state, body);
  if (--state->depth) return;
  if (state->counts.first) okl_put_after(state->unit, node, state->counts.first);
  state->counts = (okl_sequence){0};
  state->effects = NULL;
}

static void check_meetings(const okl_exchanges *exchanges) {
  okl_unit *unit = exchanges->unit;
  okl_node *block = exchanges->nest->block;
  const okl_lanes *lanes = okl_study_lanes(unit, okl_effects_of(unit, block), block);
  okl_each (meeting, &exchanges->meetings) {
    if (okl_is_divergent(lanes, meeting->barrier))
      okl_error(unit, meeting->barrier->location,
                "every lane must reach this %s, but a branch, loop or jump around it may differ from lane to "
                "lane; move it out, and let the other lanes pass a neutral value",
                meeting->collective->builtin.name);
    else if (meeting->source && okl_variable_varies(lanes, meeting->source))
      okl_error(unit, meeting->barrier->location,
                "every lane must give @broadcast the same lane's number; @shuffle takes one for each");
  }
}

/* PoCL 3.1 lets the first lane choose for all at a branch that lies between two conditional barriers. So each
 * statement that holds a barrier follows one. Returns whether `node` holds one. */
static bool shield_barriers(okl_unit *unit, okl_node *node) {
  if (node->type || node->kind == OKL_NODE_INNER) return false;
  bool holds_barrier = node->kind == OKL_NODE_BARRIER;
  okl_each_child (child, node) holds_barrier |= shield_barriers(unit, child);
  if (holds_barrier && node->kind != OKL_NODE_BARRIER && node->kind != OKL_NODE_BLOCK)
    okl_put_after(unit, node, okl_make_simple(unit, OKL_NODE_BARRIER, node->location));
  return holds_barrier;
}

void okl_lower_collectives(okl_unit *unit, okl_nest *nest) {
  if (!unit->has_collectives) return;
  lowering state = {.unit = unit, .exchanges = {.unit = unit, .nest = nest}};
  int errors = unit->error_count;
  lower_loops(&state, nest->block);
  if (!state.exchanges.meetings.count || unit->error_count > errors) return;
  okl_prepend(nest->block, state.exchanges.storage);
  check_meetings(&state.exchanges);
  if (unit->error_count > errors) return;
  okl_split_at_barriers(unit, nest);
  okl_each (meeting, &state.exchanges.meetings)
    if (meeting->work) okl_replace(meeting->barrier, meeting->work);
  if (unit->request->mode == OKL_MODE_OPENCL) shield_barriers(unit, nest->block);
}

void okl_refuse_stray_collectives(okl_unit *unit, okl_symbol *function) {
  const okl_node *stray = unit->has_collectives ? okl_find_collective(function->definition) : NULL;
  if (stray && function->is_kernel)
    okl_error(unit, stray->location,
              "%s must be in the body of an innermost @inner loop, outside any @atomic block",
              stray->builtin->name);
  else if (stray) okl_refuse_in_helper(unit, stray->location, stray->builtin->name, function);
}
