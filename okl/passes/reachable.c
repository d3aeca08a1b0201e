/* Finds what the wanted kernels reach, so that nothing else in the file affects their source. */
#include "okl/passes/passes.h"

typedef struct search {
  okl_unit *unit;
  okl_map reached;
  OKL_LIST(okl_symbol *) unvisited;
} search;

static void reach(search *state, okl_symbol *symbol) {
  if (okl_map_get(&state->reached, symbol)) return;
  okl_map_put(&state->unit->arena, &state->reached, symbol, symbol);
  if (symbol->definition) okl_push(&state->unit->arena, &state->unvisited, symbol);
}

static bool visit(okl_node *node, void *context) {
  search *state = context;
  if (node->kind == OKL_NODE_VARIABLE &&
      (node->symbol->storage == OKL_STORAGE_FUNCTION || node->symbol->storage == OKL_STORAGE_CONSTANT))
    reach(state, node->symbol);
  if (okl_calls_builtin(node, OKL_BUILTIN_VENDOR)) state->unit->calls_unknown_code = true;
  if (node->kind == OKL_NODE_FOR && node->attributes && node->attributes->tile_size)
    okl_walk(node->attributes->tile_size, visit, state);
  return true;
}

okl_program *okl_find_reachable(okl_unit *unit, const okl_file *file, okl_symbol *const *kernels, int count) {
  okl_program *program = okl_arena_new(&unit->arena, okl_program);
  search state = {.unit = unit};
  for (int i = 0; i < count; ++i) {
    okl_lowered_kernel *kernel = okl_arena_new(&unit->arena, okl_lowered_kernel);
    kernel->function = kernels[i];
    okl_push(&unit->arena, &program->kernels, kernel);
    reach(&state, kernels[i]);
  }
  while (state.unvisited.count)
    okl_walk(state.unvisited.items[--state.unvisited.count]->definition, visit, &state);
  okl_each (symbol, &file->symbols)
    if (!(*symbol)->is_kernel && okl_map_get(&state.reached, *symbol))
      okl_push(&unit->arena, &program->symbols, *symbol);
  return program;
}
