/* Walks, searches and compares trees. */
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

bool okl_holds_kind(const okl_node *code, okl_node_kind kind) { return okl_search(code, is_of_kind, &kind); }

bool okl_holds_statement(const okl_node *code, okl_node_kind kind) {
  if (code->type || code->kind == kind) return !code->type;
  okl_each_child (child, code)
    if (okl_holds_statement(child, kind)) return true;
  return false;
}

static bool is_among(const okl_node *node, const void *variables) {
  return node->kind == OKL_NODE_VARIABLE && okl_map_get(variables, node->symbol);
}

okl_node *okl_find_mention(const okl_node *code, const okl_map *variables) {
  return okl_search(code, is_among, variables);
}

static bool is_named(const okl_node *node, const void *variable) { return okl_is_variable(node, variable); }

bool okl_mentions(const okl_node *code, const okl_symbol *variable) {
  return okl_search(code, is_named, variable);
}

static bool is_alike(const okl_node *node, const void *other) { return okl_same_expression(node, other); }

bool okl_holds_expression(const okl_node *code, const okl_node *expression) {
  return okl_search(code, is_alike, expression);
}

void okl_map_declarations(okl_unit *unit, const okl_node *code, okl_map *declared) {
  if (code->type) return;
  if (code->kind == OKL_NODE_DECLARE) okl_map_put(&unit->arena, declared, code->symbol, code);
  if (code->kind == OKL_NODE_OUTER || code->kind == OKL_NODE_INNER)
    okl_map_put(&unit->arena, declared, code->loop->counter, code);
  okl_each_child (child, code) okl_map_declarations(unit, child, declared);
}

bool okl_spend_nodes(const okl_node *code, int *budget) {
  if (--*budget <= 0) return false;
  okl_each_child (child, code)
    if (!okl_spend_nodes(child, budget)) return false;
  return true;
}

bool okl_ends_with_label(const okl_node *block) {
  const okl_node *last = okl_last_sibling(block->first_child);
  return last && last->kind == OKL_NODE_LABEL;
}

okl_node *okl_as_written(okl_node *expression) {
  while (okl_is_implicit_cast(expression)) expression = expression->first_child;
  return expression;
}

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

const okl_node *okl_base_of(const okl_node *lvalue) {
  while (lvalue->kind == OKL_NODE_INDEX || lvalue->kind == OKL_NODE_MEMBER || okl_is_array_decay(lvalue))
    lvalue = lvalue->first_child;
  return lvalue;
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
