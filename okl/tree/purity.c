/* Tells the expressions and functions that only compute a value from those with side effects. */
#include "okl/tree/tree.h"

static bool is_impure_call(const okl_node *node) {
  if (node->kind == OKL_NODE_BUILTIN) return !okl_is_pure_builtin(node->builtin);
  return node->kind == OKL_NODE_CALL && !(okl_callee_of(node) && okl_callee_of(node)->is_pure);
}

bool okl_has_side_effects(const okl_node *expression) {
  if (okl_is_store(expression) || is_impure_call(expression)) return true;
  okl_each_child (child, expression)
    if (okl_has_side_effects(child)) return true;
  return false;
}

typedef struct purity {
  okl_arena *arena;
  okl_symbol *function; /* The one being walked. */
  okl_map callers;      /* Of each function, as okl_symbols. */
  okl_symbols impure;
} purity;

static void mark_impure(purity *state, okl_symbol *function) {
  if (function->is_pure) okl_push(state->arena, &state->impure, function);
  function->is_pure = false;
}

static bool find_effects(okl_node *node, void *context) {
  purity *state = context;
  if (is_impure_call(node) || node->kind == OKL_NODE_BARRIER ||
      (okl_is_store(node) && !okl_variable_of(node->first_child))) {
    mark_impure(state, state->function);
  } else if (node->kind == OKL_NODE_CALL) {
    okl_symbols *callers =
        okl_map_record(state->arena, &state->callers, okl_callee_of(node), sizeof *callers);
    okl_push(state->arena, callers, state->function);
  }
  return state->function->is_pure;
}

/* Assumes every function pure, then spreads each effect from callees to callers. */
void okl_find_pure_functions(okl_unit *unit, const okl_file *file) {
  purity state = {.arena = &unit->arena};
  okl_each (symbol, &file->symbols)
    (*symbol)->is_pure = (*symbol)->storage == OKL_STORAGE_FUNCTION && !(*symbol)->is_kernel;
  okl_each (symbol, &file->symbols) {
    state.function = *symbol;
    if (state.function->is_pure) okl_walk(state.function->definition, find_effects, &state);
  }
  for (int i = 0; i < state.impure.count; ++i) {
    const okl_symbols *callers = okl_map_get(&state.callers, state.impure.items[i]);
    if (callers)
      okl_each (caller, callers) mark_impure(&state, *caller);
  }
}
