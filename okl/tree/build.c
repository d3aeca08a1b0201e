/* Makes expressions, and moves nodes. */
#include "okl/tree/build.h"

okl_node *okl_node_from(okl_unit *unit, okl_node_kind kind, const okl_type *type, okl_location location,
                        okl_node *const *children, int count) {
  okl_node *node = okl_arena_new(&unit->arena, okl_node);
  *node = (okl_node){.kind = kind, .type = type, .location = location, .height = 1};
  okl_node **link = &node->first_child;
  for (int i = 0; i < count; ++i) {
    if (!children[i]) continue;
    if (children[i]->height >= node->height) node->height = children[i]->height + 1;
    *link = children[i];
    link = &children[i]->next;
  }
  *link = NULL;
  return node;
}

okl_symbol *okl_symbol_new(okl_unit *unit, const char *name, const okl_type *type, okl_location location) {
  okl_symbol *symbol = okl_arena_new(&unit->arena, okl_symbol);
  *symbol = (okl_symbol){.name = okl_intern_string(unit, name), .type = type, .location = location};
  return symbol;
}

okl_symbol *okl_symbol_like(okl_unit *unit, const okl_symbol *original, const char *suffix,
                            const okl_type *type) {
  const char *name = okl_format(&unit->arena, "%s%s", original->name->text, suffix);
  return okl_symbol_new(unit, name, type, original->location);
}

void okl_set_known_value(okl_unit *unit, okl_symbol *symbol, okl_value value) {
  symbol->known_value = (const okl_value *)okl_arena_copy(&unit->arena, &value, sizeof value);
}

okl_node *okl_make_constant(okl_unit *unit, const okl_type *type, okl_value value, okl_location location) {
  okl_node *node = okl_node_new(unit, OKL_NODE_CONSTANT, okl_unqualified(unit, type), location, NULL);
  node->value = value;
  return node;
}

okl_node *okl_make_real(okl_unit *unit, okl_scalar scalar, double value, okl_location location) {
  return okl_make_constant(unit, okl_scalar_type(scalar),
                           okl_convert((okl_value){.f64 = value}, OKL_F64, scalar), location);
}

okl_node *okl_make_integer(okl_unit *unit, okl_scalar scalar, int64_t value, okl_location location) {
  return okl_make_constant(unit, okl_scalar_type(scalar),
                           okl_convert((okl_value){.i = value}, OKL_I64, scalar), location);
}

okl_node *okl_make_variable(okl_unit *unit, okl_symbol *symbol, okl_location location) {
  const okl_type *type = symbol->type->kind == OKL_TYPE_REFERENCE ? symbol->type->base : symbol->type;
  okl_node *node = okl_node_new(unit, OKL_NODE_VARIABLE, type, location, NULL);
  node->symbol = symbol;
  return node;
}

okl_node *okl_make_cast(okl_unit *unit, const okl_type *type, okl_node *operand) {
  if (okl_same_type(type, operand->type)) return operand;
  return okl_node_new(unit, OKL_NODE_CAST, okl_unqualified(unit, type), operand->location, operand);
}

okl_node *okl_make_unary(okl_unit *unit, okl_operator op, okl_node *operand) {
  const okl_type *type = op == OKL_NOT ? okl_scalar_type(OKL_I32) : okl_unqualified(unit, operand->type);
  okl_node *node = okl_node_new(unit, OKL_NODE_UNARY, type, operand->location, operand);
  node->op = op;
  return node;
}

okl_node *okl_make_binary(okl_unit *unit, okl_operator op, okl_node *left, okl_node *right) {
  const okl_type *type = okl_is_comparison(op)                   ? okl_scalar_type(OKL_I32)
                         : right->type->kind == OKL_TYPE_POINTER ? okl_scalar_type(OKL_I64)
                                                                 : okl_unqualified(unit, left->type);
  okl_node *node = okl_node_new(unit, OKL_NODE_BINARY, type, left->location, left, right);
  node->op = op;
  return node;
}

okl_node *okl_make_test(okl_unit *unit, okl_symbol *variable, okl_operator op, int64_t number,
                        okl_location at) {
  return okl_make_binary(unit, op, okl_make_variable(unit, variable, at),
                         okl_make_integer(unit, variable->type->scalar, number, at));
}

okl_node *okl_make_and(okl_unit *unit, okl_node *left, okl_node *right) {
  if (!left || !right) return left ? left : right;
  return okl_node_new(unit, OKL_NODE_AND, okl_scalar_type(OKL_I32), left->location, left, right);
}

okl_node *okl_make_comma(okl_unit *unit, okl_node *first, okl_node *second) {
  if (!first || !second) return first ? first : second;
  return okl_node_new(unit, OKL_NODE_COMMA, okl_unqualified(unit, second->type), first->location, first,
                      second);
}

okl_node *okl_make_member(okl_unit *unit, okl_node *record, const okl_member *member) {
  const okl_type *type = okl_qualified(unit, member->type, record->type->qualifiers);
  okl_node *node = okl_node_new(unit, OKL_NODE_MEMBER, type, record->location, record);
  node->member = member;
  return node;
}

okl_node *okl_make_index(okl_unit *unit, okl_node *base, okl_node *index) {
  if (base->type->kind == OKL_TYPE_ARRAY) {
    base = okl_node_new(unit, OKL_NODE_CAST, okl_pointer_to(unit, base->type->base), base->location, base);
    base->flags = OKL_IMPLICIT;
  }
  return okl_node_new(unit, OKL_NODE_INDEX, base->type->base, base->location, base, index);
}

okl_node *okl_make_address(okl_unit *unit, okl_node *lvalue) {
  return okl_node_new(unit, OKL_NODE_ADDRESS, okl_pointer_to(unit, lvalue->type), lvalue->location, lvalue);
}

okl_node *okl_make_dereference(okl_unit *unit, okl_node *pointer) {
  return okl_node_new(unit, OKL_NODE_DEREFERENCE, pointer->type->base, pointer->location, pointer);
}

okl_node *okl_detach(okl_unit *unit, const okl_node *node) {
  okl_node *copy = okl_arena_new(&unit->arena, okl_node);
  *copy = *node;
  copy->next = NULL;
  return copy;
}

okl_node *okl_clone(okl_unit *unit, const okl_node *node) {
  okl_node *copy = okl_detach(unit, node);
  okl_node **link = &copy->first_child;
  okl_each_child (child, node) {
    *link = okl_clone(unit, child);
    link = &(*link)->next;
  }
  return copy;
}

void okl_replace(okl_node *node, const okl_node *replacement) {
  okl_node *next = node->next;
  *node = *replacement;
  node->next = next;
}
