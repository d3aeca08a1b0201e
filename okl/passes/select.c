/* Finds the kernels asked for and what they reach, so that nothing else in the file affects their source. */
#include "okl/base/nearest.h"
#include "okl/passes/passes.h"

#include <string.h>

enum { MOST_KERNELS_LISTED = 40 };

typedef struct search {
  okl_unit *unit;
  okl_map reached;
  okl_symbols unvisited;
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
  if (okl_tile_size_of(node)) okl_walk(okl_tile_size_of(node), visit, state);
  return true;
}

static void report_missing_kernel(okl_unit *unit, const okl_file *file) {
  const okl_name *wanted = okl_intern_string(unit, unit->request->kernel);
  okl_nearest nearest = {.written = wanted->text};
  okl_text kernels = {.arena = &unit->arena};
  const okl_symbol *namesake = NULL;
  int count = 0;
  okl_each (symbol, &file->symbols) {
    if ((*symbol)->name == wanted) namesake = *symbol;
    if (!(*symbol)->is_kernel) continue;
    okl_consider(&nearest, (*symbol)->name->text);
    if (count++ < MOST_KERNELS_LISTED)
      okl_text_format(&kernels, "%s%s", count > 1 ? ", " : "", (*symbol)->name->text);
  }
  if (count > MOST_KERNELS_LISTED) okl_text_format(&kernels, " and %d more", count - MOST_KERNELS_LISTED);

  const okl_location nowhere = {0};
  okl_error(unit, nowhere, "there is no kernel named '%s'%s", wanted->text,
            okl_suggestion(&unit->arena, &nearest));
  if (namesake) okl_note(unit, namesake->location, "'%s' is not marked @kernel", wanted->text);
  if (count) okl_note(unit, nowhere, "the kernels are: %s", okl_text_string(&kernels));
  else okl_note(unit, nowhere, "the source defines no @kernel");
}

okl_program *okl_select_kernels(okl_unit *unit, const okl_file *file) {
  const char *wanted = unit->request->kernel;
  okl_program *program = okl_arena_new(&unit->arena, okl_program);
  search state = {.unit = unit};
  okl_each (symbol, &file->symbols) {
    if (!(*symbol)->is_kernel || (wanted && strcmp((*symbol)->name->text, wanted) != 0)) continue;
    okl_lowered_kernel *kernel = okl_arena_new(&unit->arena, okl_lowered_kernel);
    kernel->function = *symbol;
    okl_push(&unit->arena, &program->kernels, kernel);
    reach(&state, *symbol);
  }
  if (!program->kernels.count && wanted) {
    report_missing_kernel(unit, file);
    return NULL;
  }
  if (!program->kernels.count) okl_warning(unit, (okl_location){0}, "the source defines no @kernel");
  while (state.unvisited.count)
    okl_walk(state.unvisited.items[--state.unvisited.count]->definition, visit, &state);
  okl_each (symbol, &file->symbols)
    if (!(*symbol)->is_kernel && okl_map_get(&state.reached, *symbol))
      okl_push(&unit->arena, &program->symbols, *symbol);
  return program;
}
