/* Turns references into pointers. Function types keep them, and the printer spells those as pointers. */
#include "okl/passes/passes.h"
#include "okl/tree/build.h"

typedef struct lowering {
  okl_unit *unit;
  okl_map references; /* The symbols that were references. */
} lowering;

static bool make_pointer(lowering *state, okl_symbol *symbol) {
  if (symbol->type->kind != OKL_TYPE_REFERENCE) return false;
  unsigned qualifiers = OKL_CONST | symbol->type->qualifiers;
  symbol->type = okl_qualified(state->unit, okl_pointer_to(state->unit, symbol->type->base), qualifiers);
  okl_map_put(&state->unit->arena, &state->references, symbol, symbol);
  return true;
}

/* Replaces what a reference is bound to by its address. */
static void bind(okl_unit *unit, okl_node *lvalue) {
  if (lvalue->kind == OKL_NODE_DEREFERENCE) okl_replace(lvalue, lvalue->first_child);
  else okl_replace(lvalue, okl_make_address(unit, okl_detach(unit, lvalue)));
}

static void bind_arguments(okl_unit *unit, okl_node *call) {
  const okl_type *function = call->first_child->type;
  if (function->kind == OKL_TYPE_POINTER) function = function->base;
  okl_node *argument = call->first_child->next;
  for (int i = 0; i < function->parameter_count; ++i, argument = argument->next)
    if (function->parameters[i]->kind == OKL_TYPE_REFERENCE) bind(unit, argument);
}

static void lower(lowering *state, okl_node *node) {
  okl_unit *unit = state->unit;
  bool declares_reference = node->kind == OKL_NODE_DECLARE && make_pointer(state, node->symbol);
  okl_each_child (child, node) lower(state, child);
  if (okl_tile_size_of(node)) lower(state, okl_tile_size_of(node));

  if (declares_reference) bind(unit, node->first_child);
  else if (node->kind == OKL_NODE_CALL) bind_arguments(unit, node);
  else if (node->kind == OKL_NODE_VARIABLE && okl_map_get(&state->references, node->symbol))
    okl_replace(node, okl_make_dereference(unit, okl_make_variable(unit, node->symbol, node->location)));
}

void okl_lower_references(okl_unit *unit, okl_symbol *function) {
  lowering state = {.unit = unit};
  okl_each (parameter, &function->parameters) make_pointer(&state, *parameter);
  lower(&state, function->definition);
}
