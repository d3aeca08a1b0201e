/* The statements that steer an @inner loop's barriers. */
#include "okl/passes/steering.h"

#include "okl/passes/rewrite.h"

typedef struct steering {
  okl_unit *unit;
  okl_effects *effects;
  const okl_lanes *lanes;
  okl_map parents;
  /* What must move when the key does: a variable's writers, a label's gotos, a loop's or switch's jumps. */
  okl_map followers;
  okl_node_list barriers, labels;
  okl_map found;
  okl_node_list unvisited;
  okl_node *statement; /* The one whose accesses are being visited. */
  bool is_mixed;
} steering;

static okl_node_list *followers_of(steering *state, const void *leader) {
  return okl_map_record(&state->unit->arena, &state->followers, leader, sizeof(okl_node_list));
}

static void add_follower(steering *state, const void *leader, okl_node *follower) {
  okl_node_list *followers = followers_of(state, leader);
  okl_push(&state->unit->arena, followers, follower);
}

/* Separating what varies from the loops around barriers. */

static void find_store(const okl_access *access, void *context) {
  *(bool *)context |= !access->variable && access->how & OKL_WRITES;
}

static bool belongs_to_lanes(steering *state, okl_node *part) {
  bool stores = false;
  okl_visit_accesses(state->effects, part, find_store, &stores);
  return stores || okl_value_varies(state->lanes, part);
}

static void add_statements(okl_unit *unit, okl_sequence *statements, okl_node *expression) {
  if (expression->kind != OKL_NODE_COMMA) {
    okl_append(statements, okl_make_statement(unit, expression));
    return;
  }
  okl_node *second = expression->first_child->next;
  add_statements(unit, statements, expression->first_child);
  add_statements(unit, statements, second);
}

/* Empties a FOR's start or step, and returns it as statements. */
static okl_sequence take_part(okl_unit *unit, okl_node *part) {
  okl_sequence statements = {0};
  okl_node *taken = okl_detach(unit, part);
  okl_replace(part, okl_make_simple(unit, OKL_NODE_EMPTY, part->location));
  if (taken->kind == OKL_NODE_DECLARE) {
    okl_append(&statements, taken);
  } else if (taken->kind != OKL_NODE_BLOCK) {
    add_statements(unit, &statements, taken->type ? taken : taken->first_child);
  } else {
    okl_append_all(&statements, taken->first_child);
  }
  return statements;
}

static bool declares_varying(const steering *state, const okl_node *start) {
  if (start->kind == OKL_NODE_DECLARE) return okl_variable_varies(state->lanes, start->symbol);
  okl_each_child (declaration, start)
    if (declares_varying(state, declaration)) return true;
  return false;
}

static void separate_loop(steering *state, okl_node *loop, const okl_node_list *continues) {
  okl_unit *unit = state->unit;
  okl_node *body = okl_loop_body(loop), *label = NULL;
  bool moves_step = loop->kind == OKL_NODE_FOR && belongs_to_lanes(state, okl_child(loop, 2));
  okl_each (jump, continues) {
    if (!moves_step && !okl_is_divergent(state->lanes, *jump)) continue;
    if (!label) okl_end_with_label(unit, body, label = okl_make_label(unit, loop->location));
    okl_jump_to(*jump, label);
  }
  if (moves_step) okl_last_sibling(body->first_child)->next = take_part(unit, okl_child(loop, 2)).first;
  okl_node *start = loop->first_child;
  if (loop->kind == OKL_NODE_FOR && (belongs_to_lanes(state, start) || declares_varying(state, start))) {
    okl_sequence statements = take_part(unit, start);
    okl_append(&statements, okl_detach(unit, loop));
    okl_replace(loop, okl_make_block(unit, statements, loop->location));
  }
}

/* Returns whether `node` holds a barrier. */
static bool separate_loops(steering *state, okl_node *node, okl_node_list *continues) {
  if (node->type || node->kind == OKL_NODE_INNER) return false;
  if (node->kind == OKL_NODE_CONTINUE) okl_push(&state->unit->arena, continues, node);
  bool is_loop = okl_is_plain_loop(node);
  bool holds_barrier = node->kind == OKL_NODE_BARRIER;
  okl_node_list own = {0};
  okl_each_child (child, node) holds_barrier |= separate_loops(state, child, is_loop ? &own : continues);
  if (is_loop && holds_barrier) separate_loop(state, node, &own);
  return holds_barrier;
}

/* What follows what. */

static bool is_simple(const okl_node *statement) {
  return statement->kind == OKL_NODE_EXPRESSION || statement->kind == OKL_NODE_DECLARE;
}

/* Whether a child is evaluated by its statement, as opposed to being a statement within it. */
static bool is_own_part(const okl_node *statement, const okl_node *child) {
  return child->type || (statement->kind == OKL_NODE_FOR && child == statement->first_child);
}

static void add_writer(const okl_access *access, void *context) {
  steering *state = context;
  if (access->variable && access->how & OKL_WRITES) add_follower(state, access->variable, state->statement);
}

static bool add_declarer(okl_node *node, void *context) {
  steering *state = context;
  if (node->kind == OKL_NODE_DECLARE) add_follower(state, node->symbol, state->statement);
  return !node->type;
}

typedef struct jump_targets {
  okl_node *loop, *breakable, *selection;
} jump_targets;

static void relate(steering *state, okl_node *node, jump_targets targets) {
  switch (node->kind) {
  case OKL_NODE_INNER:
  case OKL_NODE_REDUCE:
  case OKL_NODE_ATOMIC: return;
  case OKL_NODE_BARRIER: okl_push(&state->unit->arena, &state->barriers, node); break;
  case OKL_NODE_LABEL: okl_push(&state->unit->arena, &state->labels, node); break;
  case OKL_NODE_GOTO: add_follower(state, node->label, node); break;
  case OKL_NODE_BREAK: add_follower(state, targets.breakable, node); break;
  case OKL_NODE_CONTINUE: add_follower(state, targets.loop, node); break;
  case OKL_NODE_CASE:
  case OKL_NODE_DEFAULT: add_follower(state, targets.selection, node); break;
  case OKL_NODE_DECLARE: add_follower(state, node->symbol, node); break;
  case OKL_NODE_SWITCH: targets.breakable = targets.selection = node; break;
  case OKL_NODE_FOR:
  case OKL_NODE_DO: targets.breakable = targets.loop = node; break;
  default: break;
  }
  okl_each_child (child, node) {
    if (is_own_part(node, child)) {
      state->statement = node;
      okl_walk(child, add_declarer, state);
      okl_visit_accesses(state->effects, child, add_writer, state);
    } else {
      okl_map_put(&state->unit->arena, &state->parents, child, node);
      relate(state, child, targets);
    }
  }
}

/* The closure. */

static void add_steering(steering *state, okl_node *statement) {
  if (!statement || okl_map_get(&state->found, statement)) return;
  okl_map_put(&state->unit->arena, &state->found, statement, statement);
  okl_push(&state->unit->arena, &state->unvisited, statement);
}

static void add_followers(steering *state, const void *leader) {
  okl_node_list *followers = okl_map_get(&state->followers, leader);
  if (!followers) return;
  okl_each (follower, followers) add_steering(state, *follower);
  followers->count = 0;
}

static void follow_access(const okl_access *access, void *context) {
  if (access->variable) add_followers(context, access->variable);
}

static bool follow_variable(okl_node *node, void *context) {
  if (node->kind == OKL_NODE_VARIABLE || node->kind == OKL_NODE_DECLARE) add_followers(context, node->symbol);
  return true;
}

static void follow(steering *state, okl_node *statement) {
  add_steering(state, okl_map_get(&state->parents, statement));
  add_followers(state, statement);
  if (statement->kind == OKL_NODE_DECLARE) add_followers(state, statement->symbol);
  bool is_mixed = okl_is_divergent(state->lanes, statement);
  okl_each_child (part, statement) {
    if (!is_own_part(statement, part)) continue;
    okl_walk(part, follow_variable, state);
    okl_visit_accesses(state->effects, part, follow_access, state);
    is_mixed |= belongs_to_lanes(state, part);
  }
  if (is_mixed && !state->is_mixed)
    okl_error(state->unit, statement->location,
              "this %s steers a @barrier, so it must do the same in every lane%s",
              is_simple(statement) ? "computation" : "statement",
              is_simple(statement) ? "; put what it stores in a statement of its own" : "");
  state->is_mixed |= is_mixed;
}

/* A label steers if all lanes jump to it together. Divergent jumps to it get a label of their own. */
static void add_label(steering *state, okl_node *label) {
  okl_node_list *jumps = followers_of(state, label->label);
  okl_node *twin = NULL;
  bool steers = false;
  okl_each (jump, jumps) steers |= !okl_is_divergent(state->lanes, *jump);
  if (!steers) return;
  okl_each (jump, jumps) {
    if (!okl_is_divergent(state->lanes, *jump)) add_steering(state, *jump);
    else okl_jump_to(*jump, twin ? twin : (twin = okl_make_label(state->unit, label->location)));
  }
  add_steering(state, okl_map_get(&state->parents, label));
  if (twin) {
    okl_node *original = okl_detach(state->unit, label);
    okl_replace(label, twin);
    original->next = label->next;
    label = label->next = original;
  }
  add_steering(state, label);
}

okl_map okl_find_steering(okl_unit *unit, okl_effects *effects, const okl_lanes *lanes, okl_node *body) {
  steering state = {.unit = unit, .effects = effects, .lanes = lanes};
  separate_loops(&state, body, &(okl_node_list){0});
  relate(&state, body, (jump_targets){0});
  okl_each (barrier, &state.barriers) add_steering(&state, *barrier);
  okl_each (label, &state.labels) add_label(&state, *label);
  while (state.unvisited.count) follow(&state, state.unvisited.items[--state.unvisited.count]);
  return state.found;
}
