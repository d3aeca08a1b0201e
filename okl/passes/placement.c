/* Checks where parallel loops, barriers and block-level variables stand, as the user wrote them. */
#include "okl/passes/placement.h"
#include "okl/tree/matrix.h"

/* What lies around a statement. Each parallel half of a tile counts as a loop. */
typedef struct place {
  int outer, inner;
  bool is_atomic;
} place;

typedef struct checker {
  okl_unit *unit;
  const okl_symbol *function;
  int loops; /* The parallel ones met so far. */
  /* The current nest's first loop that holds no other, and the place within it. */
  const okl_node *first_leaf;
  place first_depth;
} checker;

bool okl_report_invalid(okl_unit *unit, okl_location where, const char *problem) {
  if (unit->request->skip_validation) return false;
  okl_error(unit, where, "%s (okl/validate: false allows it)", problem);
  return true;
}

void okl_refuse_in_helper(okl_unit *unit, okl_location where, const char *what, const okl_symbol *helper) {
  okl_error(unit, where, "%s must be in a @kernel, not in the helper '%s'", what, helper->name->text);
}

/* NULL for a plain variable. */
static const char *block_attribute_of(const okl_symbol *variable) {
  if (variable->is_accumulator) return "@accumulator";
  if (variable->storage == OKL_STORAGE_SHARED) return "@shared";
  return variable->storage == OKL_STORAGE_EXCLUSIVE ? "@exclusive" : NULL;
}

static void check_declaration(okl_unit *unit, const okl_node *node, place at) {
  const char *attribute = block_attribute_of(node->symbol);
  if (attribute && (!at.outer || at.inner))
    okl_error(unit, node->location, "the %s variable '%s' must be declared inside @outer and outside @inner",
              attribute, node->symbol->name->text);
}

static bool check_block_level_use(okl_node *node, void *context) {
  okl_unit *unit = context;
  const char *attribute = node->kind == OKL_NODE_VARIABLE ? block_attribute_of(node->symbol) : NULL;
  if (attribute && !node->symbol->is_accumulator)
    okl_report_invalid(unit, node->location,
                       okl_format(&unit->arena, "the %s variable '%s' cannot be used outside an @inner loop",
                                  attribute, node->symbol->name->text));
  return true;
}

/* For a parallel loop or a barrier. Returns false after an error. */
static bool check_surroundings(const checker *state, const okl_node *node, place at) {
  const char *what = node->kind == OKL_NODE_BARRIER ? "a @barrier" : "a parallel loop";
  if (!state->function->is_kernel) okl_refuse_in_helper(state->unit, node->location, what, state->function);
  else if (at.is_atomic) okl_error(state->unit, node->location, "an @atomic statement cannot hold %s", what);
  else if (node->kind == OKL_NODE_BARRIER && !at.outer && !at.inner)
    okl_error(state->unit, node->location, "a @barrier must be inside an @outer loop");
  else return true;
  return false;
}

/* Returns the place within the loop. The @outer half of a tile may stand in an @inner loop, since it either
 * moves above that or becomes a plain loop. */
static place enter_loop(okl_unit *unit, const okl_node *loop, place at) {
  const okl_loop_kind halves[] = {loop->attributes->mark.kind, loop->attributes->within_tile.kind};
  for (int half = 0; half < 2; ++half) {
    bool may_move = half == 0 && loop->attributes->tile_size;
    if (halves[half] == OKL_LOOP_OUTER && at.inner && !may_move)
      okl_error(unit, loop->location, "an @outer loop cannot be inside an @inner loop");
    else if (halves[half] == OKL_LOOP_INNER && !at.outer && !at.inner)
      okl_error(unit, loop->location, "an @inner loop must be inside an @outer loop");
    at.outer += halves[half] == OKL_LOOP_OUTER;
    at.inner += halves[half] == OKL_LOOP_INNER;
  }
  return at;
}

/* For a parallel loop that holds no other. */
static void check_depth(checker *state, const okl_node *leaf, place within) {
  okl_unit *unit = state->unit;
  if (!within.inner) {
    okl_report_invalid(unit, leaf->location, "an @outer loop must hold an @inner loop");
  } else if (!state->first_leaf) {
    state->first_leaf = leaf;
    state->first_depth = within;
  } else if (within.outer != state->first_depth.outer || within.inner != state->first_depth.inner) {
    const char *problem = okl_format(&unit->arena, "every path through a nest must have as many %s loops",
                                     within.inner != state->first_depth.inner ? "@inner" : "@outer");
    if (okl_report_invalid(unit, leaf->location, problem))
      okl_note(unit, state->first_leaf->location, "the path to this loop has %d @outer and %d @inner",
               state->first_depth.outer, state->first_depth.inner);
  }
}

static void check_reduction(const checker *state, const okl_node *node, place at) {
  okl_unit *unit = state->unit;
  if (!state->function->is_kernel) okl_refuse_in_helper(unit, node->location, "@reduce", state->function);
  else if (!at.outer) okl_error(unit, node->location, "@reduce must be inside an @outer loop");
  else if (at.is_atomic) okl_error(unit, node->location, "an @atomic statement cannot hold @reduce");
  static const char *const parts[] = {"target", "function", "identity"};
  const okl_node *expressions[] = {okl_reduced_target(node), okl_child(node, 1), okl_child(node, 2)};
  for (int i = 0; i < 3; ++i)
    if (okl_has_side_effects(expressions[i]))
      okl_error(unit, expressions[i]->location, "the %s of @reduce must have no side effects", parts[i]);
}

/* What keeps `node` out of an @mma or @elements, whose lanes are not the user's; or NULL. */
static const char *name_if_foreign(const okl_node *node) {
  if (okl_matrix_loops_of(node)) return okl_matrix_loops_of(node)->name;
  if (okl_is_marked_parallel(node)) return "a parallel loop";
  switch (node->kind) {
  case OKL_NODE_BARRIER: return "a @barrier";
  case OKL_NODE_REDUCE: return "@reduce";
  case OKL_NODE_RETURN: return "a 'return'";
  case OKL_NODE_GOTO:
  case OKL_NODE_LABEL: return "a 'goto' or a label";
  case OKL_NODE_DECLARE: return block_attribute_of(node->symbol) ? "a variable of the whole block" : NULL;
  case OKL_NODE_VARIABLE:
    return node->symbol->storage == OKL_STORAGE_EXCLUSIVE ? "an @exclusive variable" : NULL;
  default: return NULL;
  }
}

static bool is_foreign(const okl_node *node, const void *outermost) {
  return node != outermost && name_if_foreign(node);
}

static void check_matrix_loops(checker *state, const okl_node *loop, place at) {
  const char *name = okl_matrix_loops_of(loop)->name;
  const okl_node *foreign = okl_search(loop, is_foreign, loop);
  ++state->loops;
  if (!state->function->is_kernel) okl_refuse_in_helper(state->unit, loop->location, name, state->function);
  else if (!at.outer || at.inner || at.is_atomic)
    okl_error(state->unit, loop->location,
              "all lanes share the work of %s, so it must be inside @outer, and outside @inner and @atomic",
              name);
  else if (foreign)
    okl_error(state->unit, foreign->location, "%s cannot hold %s", name, name_if_foreign(foreign));
}

static void check_node(checker *state, okl_node *node, place at) {
  if (node->type) {
    if (at.outer && !at.inner) okl_walk(node, check_block_level_use, state->unit);
    return;
  }
  if (okl_matrix_loops_of(node)) {
    check_matrix_loops(state, node, at);
    return;
  }
  bool is_parallel = okl_is_marked_parallel(node);
  if ((is_parallel || node->kind == OKL_NODE_BARRIER) && !check_surroundings(state, node, at)) return;
  if (node->kind == OKL_NODE_DECLARE) check_declaration(state->unit, node, at);
  if (node->kind == OKL_NODE_REDUCE) check_reduction(state, node, at);
  if (!at.outer && !at.inner) state->first_leaf = NULL;
  if (is_parallel) at = enter_loop(state->unit, node, at);
  at.is_atomic |= node->kind == OKL_NODE_ATOMIC;

  int loops = state->loops += is_parallel, errors = state->unit->error_count;
  okl_each_child (child, node) check_node(state, child, at);
  if (is_parallel && state->loops == loops && state->unit->error_count == errors)
    check_depth(state, node, at);
}

void okl_check_placement(okl_unit *unit, const okl_file *file) {
  okl_each (symbol, &file->symbols) {
    const okl_symbol *function = *symbol;
    if (function->storage != OKL_STORAGE_FUNCTION) continue;
    checker state = {.unit = unit, .function = function};
    int errors = unit->error_count;
    check_node(&state, function->definition, (place){0});
    if (function->is_kernel && !state.loops && unit->error_count == errors)
      okl_report_invalid(unit, function->location,
                         okl_format(&unit->arena,
                                    "the kernel '%s' needs an @outer loop with an @inner loop inside it",
                                    function->name->text));
  }
}
