/* Finds the helpers, constants and types that run on the device, and refuses the calls that cannot. */
#include "okl/emit/gpu/target.h"

typedef struct survey {
  okl_gpu *gpu;
  okl_map reached;  /* Symbols and records. */
  okl_map finished; /* The symbols whose definitions the walk has left. */
  bool has_vectors;
  okl_map unaligned; /* The vectors that may lie anywhere that their elements may. */
  int depth;
} survey;

static bool is_new(survey *state, const void *thing) {
  if (okl_map_get(&state->reached, thing)) return false;
  okl_map_put(&state->gpu->unit->arena, &state->reached, thing, thing);
  return true;
}

/* ---- Types ---- */

static void leave_unaligned(survey *state, const okl_type *type) {
  type = okl_element_type(type);
  if (type->kind == OKL_TYPE_RECORD)
    okl_map_put(&state->gpu->unit->arena, &state->unaligned, type->record, type);
}

static void reach_type(survey *state, const okl_type *type) {
  okl_unit *unit = state->gpu->unit;
  while (type->base) type = type->base;
  if (type->kind != OKL_TYPE_RECORD || !is_new(state, type->record)) return;
  okl_need_depth(unit, ++state->depth);
  okl_push(&unit->arena, &state->gpu->records, type->record);
  state->has_vectors |= okl_is_built_in_record(type);
  okl_each (member, &type->record->members) {
    /* The checker is done with const, and C++ would not let us declare or copy the record. */
    member->type = okl_without_qualifiers(unit, member->type, OKL_CONST);
    leave_unaligned(state, member->type);
    reach_type(state, member->type);
  }
  --state->depth;
}

/* A vector or complex number that is aligned to its size takes one load. That must move no member of a
 * struct, and no cast may make a pointer to one; a launch checks the pointers that it is given. */
static void align_vectors(survey *state) {
  okl_each (vector, &state->gpu->records)
    if (((*vector)->is_vector || (*vector)->number) && (*vector)->members.count != 3 &&
        !okl_map_get(&state->unaligned, *vector))
      (*vector)->alignment = (*vector)->bytes < OKL_WIDEST_LOAD ? (*vector)->bytes : OKL_WIDEST_LOAD;
}

static bool find_pointer_cast(okl_node *node, void *state) {
  if (node->kind != OKL_NODE_CAST || !okl_is_pointer_type(node->type)) return true;
  const okl_type *from = node->first_child->type;
  if (!from->base || okl_element_type(from->base)->record != okl_element_type(node->type->base)->record)
    leave_unaligned(state, node->type->base);
  return true;
}

/* ---- Code ---- */

static bool visit(okl_node *node, void *context);

static void reach_symbol(survey *state, okl_symbol *symbol, okl_location use) {
  okl_gpu *gpu = state->gpu;
  bool is_helper = symbol->storage == OKL_STORAGE_FUNCTION;
  if (!is_new(state, symbol)) {
    if (is_helper && gpu->dialect->lacks.recursion && !okl_map_get(&state->finished, symbol))
      okl_error(gpu->unit, use, "in %s, this call of '%s' cannot be recursive; write a loop",
                gpu->dialect->name, symbol->name->text);
    return;
  }
  if (symbol->definition) {
    int depth = state->depth;
    state->depth += symbol->definition->height;
    okl_need_depth(gpu->unit, state->depth);
    if (state->depth > OKL_MAX_HEIGHT) okl_fatal(gpu->unit, use, "this chain of calls is too deep for a GPU");
    okl_walk(symbol->definition, visit, state);
    okl_walk(symbol->definition, find_pointer_cast, state);
    state->depth = depth;
  }
  okl_each (parameter, &symbol->parameters) reach_type(state, (*parameter)->type);
  okl_map_put(&gpu->unit->arena, &state->finished, symbol, symbol);
  if (is_helper) okl_push(&gpu->unit->arena, &gpu->helpers, symbol);
  else okl_push(&gpu->unit->arena, &gpu->constants, symbol);
}

static bool names_function(const okl_node *node) {
  return node->kind == OKL_NODE_VARIABLE && node->symbol->storage == OKL_STORAGE_FUNCTION;
}

static bool visit(okl_node *node, void *context) {
  survey *state = context;
  okl_gpu *gpu = state->gpu;
  if (node->type) reach_type(state, node->type);
  if (node->kind == OKL_NODE_DECLARE) reach_type(state, node->symbol->type);
  if (okl_callee_of(node)) {
    reach_symbol(state, okl_callee_of(node), node->location);
    for (okl_node *argument = node->first_child->next; argument; argument = argument->next)
      okl_walk(argument, visit, state);
    return false;
  }
  if ((names_function(node) || node->kind == OKL_NODE_CALL) && gpu->dialect->lacks.function_pointers) {
    okl_error(gpu->unit, node->location,
              "in %s, there can be no pointers to functions; call each by its name", gpu->dialect->name);
    return false;
  }
  if (names_function(node) ||
      (node->kind == OKL_NODE_VARIABLE && node->symbol->storage == OKL_STORAGE_CONSTANT))
    reach_symbol(state, node->symbol, node->location);
  return true;
}

void okl_for_each_body(okl_gpu *gpu, void (*step)(okl_gpu *gpu, okl_node *body)) {
  okl_each (helper, &gpu->helpers) step(gpu, (*helper)->definition);
  okl_each (nest, &gpu->nests) step(gpu, (*nest)->nest->block);
}

void okl_survey_device_code(okl_gpu *gpu) {
  survey state = {.gpu = gpu};
  okl_each (nest, &gpu->nests) {
    okl_each (capture, &(*nest)->nest->captures) reach_type(&state, (*capture)->type);
    okl_walk((*nest)->nest->block, visit, &state);
    if (state.has_vectors) okl_walk((*nest)->kernel->definition, find_pointer_cast, &state);
  }
  align_vectors(&state);
}
