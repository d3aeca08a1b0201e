/* Declares again, in the blocks that use them, the host-side locals that a launch cannot pass on. */
#include "okl/passes/host.h"

#include "okl/passes/rewrite.h"

/* How many such locals may be made one from another, which bounds the recursion. */
enum { LONGEST_CHAIN = 16 };

typedef struct recipe {
  okl_node *value; /* The same in a block as it was where the local was declared. */
  int chain;
} recipe;

typedef struct rebuilder {
  okl_unit *unit;
  okl_effects *effects;
  okl_map recipes;
  /* Of the declaration or the block in hand: */
  okl_map renamed;
  okl_sequence added;
  int chain;
} rebuilder;

static const recipe *recipe_of(const rebuilder *state, const okl_node *node) {
  return node->kind == OKL_NODE_VARIABLE ? okl_map_get(&state->recipes, node->symbol) : NULL;
}

static bool may_point_at_host(const okl_node *node, const void *context) {
  return (okl_takes_address(node) && okl_variable_of(node->first_child)) || recipe_of(context, node);
}

static bool changes(const rebuilder *state, const okl_node *node) {
  return node->kind == OKL_NODE_VARIABLE && okl_use_of(state->effects, node->symbol)->writes;
}

/* Whether a copy could not stand in for a variable that changes. */
static bool changes_in_place(const okl_node *node, const void *context) {
  const rebuilder *state = context;
  return changes(state, node) &&
         (okl_is_aggregate(node->type) || okl_use_of(state->effects, node->symbol)->pointed_at);
}

/* Adds the declaration of a twin of `original`, for which it is renamed. */
static void add_twin(rebuilder *state, const okl_symbol *original, okl_node *value) {
  okl_symbol *twin = okl_symbol_like(state->unit, original, "", original->type);
  okl_map_put(&state->unit->arena, &state->renamed, original, twin);
  okl_append(&state->added, okl_make_declaration(state->unit, twin, value));
}

static bool keep_ingredient(okl_node *node, void *context) {
  rebuilder *state = context;
  const recipe *earlier = recipe_of(state, node);
  if (earlier && earlier->chain > state->chain) state->chain = earlier->chain;
  if (changes(state, node) && !okl_map_get(&state->renamed, node->symbol))
    add_twin(state, node->symbol, okl_clone(state->unit, node));
  return true;
}

static void begin(rebuilder *state) {
  *state = (rebuilder){.unit = state->unit, .effects = state->effects, .recipes = state->recipes};
}

/* Follows the declaration with copies of the changing variables that it reads. */
static void add_recipe(rebuilder *state, okl_node *declaration) {
  const okl_symbol *local = declaration->symbol;
  okl_node *value = okl_holds_pointer(local->type) ? okl_only_value_of(state->effects, local) : NULL;
  if (!value || !(okl_is_aggregate(local->type) || okl_search(value, may_point_at_host, state)) ||
      okl_has_side_effects(value) || okl_search(value, changes_in_place, state))
    return;
  begin(state);
  okl_walk(value, keep_ingredient, state);
  if (state->chain == LONGEST_CHAIN) return;
  recipe *added = okl_map_record(&state->unit->arena, &state->recipes, local, sizeof *added);
  *added = (recipe){okl_clone(state->unit, value), state->chain + 1};
  okl_rename(added->value, &state->renamed);
  if (!state->added.first) return;
  state->added.last->next = declaration->next;
  declaration->next = state->added.first;
}

static bool find_recipes(okl_node *node, void *context) {
  if (node->kind == OKL_NODE_BLOCK)
    okl_each_child (statement, node) {
      if (statement->kind == OKL_NODE_DECLARE) add_recipe(context, statement);
      else okl_walk(statement, find_recipes, context);
    }
  return !node->type && node->kind != OKL_NODE_BLOCK && node->kind != OKL_NODE_OUTER;
}

static bool rebuild(okl_node *node, void *context) {
  rebuilder *state = context;
  const recipe *wanted = recipe_of(state, node);
  if (wanted && !okl_map_get(&state->renamed, node->symbol)) {
    okl_walk(wanted->value, rebuild, state);
    add_twin(state, node->symbol, okl_clone(state->unit, wanted->value));
  }
  return true;
}

void okl_rebuild_host_pointers(okl_unit *unit, okl_effects *effects, okl_lowered_kernel *kernel) {
  rebuilder state = {.unit = unit, .effects = effects};
  okl_walk(kernel->function->definition, find_recipes, &state);
  if (!state.recipes.count) return;
  okl_each (nest, &kernel->nests) {
    begin(&state);
    okl_walk((*nest)->block, rebuild, &state);
    okl_prepend((*nest)->block, state.added);
    okl_rename((*nest)->block, &state.renamed);
  }
}
