/* Finds a kernel's launches, makes a grid of each, and gives each loop its axis. */
#include "okl/passes/extents.h"
#include "okl/passes/host.h"
#include "okl/passes/rewrite.h"

/* The grid. */

typedef struct carry_check {
  okl_effects *effects;
  const okl_map *declared;
  bool carries;
} carry_check;

static bool find_carried(okl_node *node, void *context) {
  carry_check *check = context;
  if (node->kind == OKL_NODE_DECLARE && okl_map_get(check->declared, node->symbol))
    check->carries |= node->first_child && node->symbol->storage == OKL_STORAGE_LOCAL &&
                      okl_use_of(check->effects, node->symbol)->writes;
  return !node->type && node->kind != OKL_NODE_OUTER;
}

/* Returns the OUTER within `outer` that can join the grid, having made it the body's only statement. */
static okl_node *join_next_level(okl_unit *unit, okl_effects *effects, okl_extents *extents,
                                 okl_node *outer) {
  okl_map declared = {0};
  okl_node *body = okl_loop_body(outer), *next = okl_find_sole_loop(unit, body, OKL_NODE_OUTER, &declared);
  if (!next) return NULL;
  carry_check check = {effects, &declared, false};
  okl_walk(body, find_carried, &check);
  bool is_guarded = true;
  okl_each_child (statement, body) is_guarded &= statement != next;
  okl_node *count = check.carries ? NULL : okl_on_host(extents, next->first_child, is_guarded);
  if (!count) return NULL;
  okl_replace(next->first_child, count);
  okl_lift_loop(unit, body, next);
  return next;
}

static bool make_outer_plain(okl_node *node, void *context) {
  if (node->kind == OKL_NODE_OUTER) {
    okl_node *loop =
        okl_make_counting_loop(context, node->loop->counter, node->first_child, okl_loop_body(node));
    loop->location = node->location;
    loop->comments = node->comments;
    loop->flags = node->flags;
    okl_replace(node, loop);
  }
  return !node->type;
}

/* Axes. Sets of them are bit masks. */

static const char *attribute_of(const okl_node *loop) {
  return loop->kind == OKL_NODE_OUTER ? "@outer" : "@inner";
}

/* A loop with no number takes the lowest axis that the loops within it and the numbered ones around it
 * leave. Returns the axes of the loops of that kind in `node`. */
static unsigned assign_axes(okl_unit *unit, okl_node *node, okl_node_kind kind, unsigned around, int depth) {
  if (node->type) return 0;
  okl_loop *loop = node->kind == kind ? node->loop : NULL;
  if (loop && depth == OKL_AXES) {
    okl_error(unit, node->location, "%s loops nest at most three deep", attribute_of(node));
    return 0;
  }
  if (loop && loop->axis >= 0) {
    if (around & 1U << loop->axis)
      okl_error(unit, node->location, "%s(%d) is inside another loop on the same axis", attribute_of(node),
                loop->axis);
    around |= 1U << loop->axis;
  }
  unsigned within = 0;
  if (kind == OKL_NODE_INNER || node->kind != OKL_NODE_INNER)
    okl_each_child (child, node) within |= assign_axes(unit, child, kind, around, depth + (loop != NULL));
  if (!loop) return within;
  if (loop->axis < 0) loop->axis = __builtin_ctz(~(around | within));
  if (loop->axis == OKL_AXES) {
    okl_error(unit, node->location, "the %s loops within this one leave it no axis", attribute_of(node));
    loop->axis = 0;
  }
  return within | 1U << loop->axis;
}

/* Declarations between @inner levels. */

typedef struct sinking {
  okl_unit *unit;
  okl_effects *effects;
  okl_map needed; /* By what stays above the inner loop. */
  bool may_sink;
} sinking;

static bool add_needed(okl_node *node, void *context) {
  sinking *state = context;
  if (node->kind == OKL_NODE_VARIABLE) okl_map_put(&state->unit->arena, &state->needed, node->symbol, node);
  return true;
}

/* Lanes might change what a declaration reads, unless that is a kernel's read-only argument. */
static void check_input(const okl_access *access, void *context) {
  const okl_node *read = access->node, *base = read->kind == OKL_NODE_INDEX ? read->first_child : read;
  bool is_input = read != base && base->kind == OKL_NODE_VARIABLE &&
                  base->symbol->storage == OKL_STORAGE_PARAMETER && read->type->qualifiers & OKL_CONST;
  ((sinking *)context)->may_sink &= access->variable || is_input;
}

static bool may_sink(sinking *state, okl_node *declaration) {
  const okl_symbol *variable = declaration->symbol;
  state->may_sink = !okl_map_get(&state->needed, variable) && !okl_use_of(state->effects, variable)->writes;
  if (variable->type->kind == OKL_TYPE_ARRAY && variable->type->length_symbol)
    okl_map_put(&state->unit->arena, &state->needed, variable->type->length_symbol, declaration);
  okl_visit_accesses(state->effects, declaration, check_input, state);
  return state->may_sink;
}

/* If `body` is pure declarations and then an INNER, moves into that loop those that can go. */
static void sink_declarations(okl_unit *unit, okl_effects *effects, okl_node *body) {
  okl_node *inner = body->first_child;
  while (inner && inner->kind == OKL_NODE_DECLARE) inner = inner->next;
  if (!inner || inner->kind != OKL_NODE_INNER || inner->next) return;
  okl_node_list declarations = {0};
  for (okl_node *statement = body->first_child; statement != inner; statement = statement->next) {
    if (okl_has_side_effects(statement)) return;
    okl_push(&unit->arena, &declarations, statement);
  }
  sinking state = {.unit = unit, .effects = effects};
  okl_walk(inner->first_child, add_needed, &state);
  body->first_child = inner;
  for (int i = declarations.count - 1; i >= 0; --i) {
    okl_node *declaration = declarations.items[i];
    bool sinks = may_sink(&state, declaration);
    if (!sinks) okl_walk(declaration, add_needed, &state);
    okl_prepend(sinks ? okl_loop_body(inner) : body, (okl_sequence){declaration, declaration});
  }
}

static void perfect_nests(okl_unit *unit, okl_effects *effects, okl_node *node) {
  if (node->type) return;
  if (node->kind == OKL_NODE_INNER) sink_declarations(unit, effects, okl_loop_body(node));
  okl_each_child (child, node) perfect_nests(unit, effects, child);
}

static void shape_nest(okl_unit *unit, okl_nest *nest) {
  okl_effects *effects = okl_effects_of(unit, nest->root);
  okl_extents *extents = okl_extents_new(unit, effects, nest->root);
  for (okl_node *outer = nest->root; outer;) {
    nest->written_grid[nest->outer_count] = outer->loop;
    nest->outer[nest->outer_count++] = outer;
    nest->block = okl_loop_body(outer);
    outer = nest->outer_count < OKL_AXES ? join_next_level(unit, effects, extents, outer) : NULL;
  }
  okl_walk(nest->block, make_outer_plain, unit);
  int errors = unit->error_count;
  assign_axes(unit, nest->root, OKL_NODE_OUTER, 0, 0);
  assign_axes(unit, nest->block, OKL_NODE_INNER, 0, 0);
  if (unit->error_count > errors) return;
  perfect_nests(unit, effects, nest->block);
  okl_find_lane_counts(extents, nest);
}

static void find_roots(okl_unit *unit, okl_lowered_kernel *kernel, okl_node *node) {
  if (node->kind == OKL_NODE_OUTER) {
    okl_nest *nest = okl_arena_new(&unit->arena, okl_nest);
    nest->root = node;
    okl_push(&unit->arena, &kernel->nests, nest);
  } else if (!node->type) {
    okl_each_child (child, node) find_roots(unit, kernel, child);
  }
}

void okl_find_nests(okl_unit *unit, okl_lowered_kernel *kernel) {
  find_roots(unit, kernel, kernel->function->definition);
  okl_each (nest, &kernel->nests) shape_nest(unit, *nest);
  okl_effects *effects = okl_effects_of(unit, kernel->function->definition);
  okl_copy_host_variables(unit, effects, kernel);
  okl_rebuild_host_pointers(unit, effects, kernel);
}
