/* Walks the tree and answers questions about expressions. */
#include "okl/tree/tree.h"

#include <string.h>

void okl_walk(okl_node *node, okl_visitor *visit, void *context) {
  if (!visit(node, context)) return;
  okl_each_child (child, node) okl_walk(child, visit, context);
}

okl_node *okl_search(const okl_node *node, okl_test *test, const void *context) {
  if (test(node, context)) return (okl_node *)node;
  okl_each_child (child, node) {
    okl_node *found = okl_search(child, test, context);
    if (found) return found;
  }
  return NULL;
}

static bool is_of_kind(const okl_node *node, const void *kind) {
  return node->kind == *(const okl_node_kind *)kind;
}

bool okl_holds_kind(const okl_node *node, okl_node_kind kind) { return okl_search(node, is_of_kind, &kind); }

okl_symbol *okl_variable_of(const okl_node *lvalue) {
  switch (lvalue->kind) {
  case OKL_NODE_VARIABLE: return lvalue->symbol->type->kind == OKL_TYPE_REFERENCE ? NULL : lvalue->symbol;
  case OKL_NODE_MEMBER: return okl_variable_of(lvalue->first_child);
  case OKL_NODE_INDEX:
  case OKL_NODE_DEREFERENCE:
    return okl_is_array_decay(lvalue->first_child) ? okl_variable_of(lvalue->first_child->first_child) : NULL;
  default: return NULL;
  }
}

/* The function that a CALL names, or NULL if it goes through a pointer. */
static okl_symbol *callee_of(const okl_node *call) {
  const okl_node *callee = call->first_child;
  bool is_direct = callee->kind == OKL_NODE_VARIABLE && callee->symbol->storage == OKL_STORAGE_FUNCTION;
  return is_direct ? callee->symbol : NULL;
}

static bool is_impure_call(const okl_node *node) {
  if (node->kind == OKL_NODE_BUILTIN) return !okl_is_pure_builtin(node->builtin);
  return node->kind == OKL_NODE_CALL && !(callee_of(node) && callee_of(node)->is_pure);
}

bool okl_has_side_effects(const okl_node *expression) {
  if (okl_is_store(expression) || is_impure_call(expression)) return true;
  okl_each_child (child, expression)
    if (okl_has_side_effects(child)) return true;
  return false;
}

typedef OKL_LIST(okl_symbol *) symbol_list;

typedef struct purity {
  okl_arena *arena;
  okl_symbol *function; /* The one being walked. */
  okl_map callers;      /* Of each function, as a symbol_list. */
  symbol_list impure;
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
    symbol_list *callers = okl_map_record(state->arena, &state->callers, callee_of(node), sizeof *callers);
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
    const symbol_list *callers = okl_map_get(&state.callers, state.impure.items[i]);
    if (callers)
      okl_each (caller, callers) mark_impure(&state, *caller);
  }
}

static bool same_details(const okl_node *a, const okl_node *b) {
  switch (a->kind) {
  case OKL_NODE_CONSTANT: return memcmp(&a->value, &b->value, (size_t)okl_size_of(a->type)) == 0;
  case OKL_NODE_GAP: return a->value.i == b->value.i;
  case OKL_NODE_STRING: return memcmp(a->string, b->string, (size_t)a->type->length) == 0;
  case OKL_NODE_VARIABLE: return a->symbol == b->symbol;
  case OKL_NODE_UNARY:
  case OKL_NODE_BINARY: return a->op == b->op;
  case OKL_NODE_UPDATE: return a->op == b->op && !((a->flags ^ b->flags) & OKL_POSTFIX);
  case OKL_NODE_MEMBER:
  case OKL_NODE_INITIALIZER: return a->member == b->member;
  case OKL_NODE_BUILTIN: return strcmp(a->builtin->name, b->builtin->name) == 0;
  default: return true;
  }
}

bool okl_same_expression(const okl_node *a, const okl_node *b) {
  if (a->kind != b->kind || (a->type && !okl_same_type(a->type, b->type)) || !same_details(a, b))
    return false;
  for (a = a->first_child, b = b->first_child; a && b; a = a->next, b = b->next)
    if (!okl_same_expression(a, b)) return false;
  return !a && !b;
}
