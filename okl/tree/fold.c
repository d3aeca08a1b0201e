/* Evaluates constant expressions. */
#include "okl/tree/tree.h"

enum { MOST_OPERANDS = 3 };

static bool fold(const okl_node *node, bool inexact, okl_value *out);

/* Evaluates a condition to 0 or 1. */
static bool fold_condition(const okl_node *node, bool inexact, okl_value *out) {
  if (!fold(node, inexact, out)) return false;
  *out = okl_convert(*out, node->type->scalar, OKL_BOOL);
  return true;
}

/* Evaluates a node that needs all its operands. */
static bool fold_operation(const okl_node *node, bool inexact, okl_value *out) {
  okl_value operands[MOST_OPERANDS] = {{0}};
  okl_value *operand = operands;
  okl_each_child (child, node)
    if (!fold(child, inexact, operand++)) return false;
  okl_scalar scalar = node->first_child->type->scalar;
  if (node->kind == OKL_NODE_BUILTIN) return okl_call_builtin(node->builtin, scalar, operands, out);
  if (node->kind != OKL_NODE_CAST) return okl_operate(node->op, scalar, operands[0], operands[1], out);
  *out = okl_convert(operands[0], scalar, node->type->scalar);
  return true;
}

/* The initialiser of the element or member at `position`, or NULL if it is zero. */
static const okl_node *part_at(const okl_node *initializer, int64_t position) {
  okl_each_child (part, initializer) {
    position -= part->kind == OKL_NODE_GAP ? part->value.i : 1;
    if (position < 0) return part->kind == OKL_NODE_GAP ? NULL : part;
  }
  return NULL;
}

bool okl_find_data(const okl_node *place, const okl_node **out) {
  if (place->kind == OKL_NODE_VARIABLE)
    return place->symbol->storage == OKL_STORAGE_CONSTANT && (*out = place->symbol->definition);
  const okl_node *whole = place->first_child;
  okl_value position;
  if (place->kind == OKL_NODE_MEMBER && !whole->type->record->is_union && !place->member->is_bit_field) {
    position.i = place->member - whole->type->record->members.items;
  } else if (place->kind == OKL_NODE_INDEX && okl_variable_of(place) && fold(whole->next, true, &position)) {
    whole = whole->first_child;
    if (position.i < 0 || position.i >= whole->type->length || !okl_same_type(whole->type->base, place->type))
      return false;
  } else {
    return false;
  }
  if (!okl_find_data(whole, out) || (*out && (*out)->kind != OKL_NODE_INITIALIZER)) return false;
  if (*out) *out = part_at(*out, position.i);
  return true;
}

static bool fold_data(const okl_node *place, okl_value *out) {
  const okl_node *initializer;
  *out = (okl_value){0};
  return okl_find_data(place, &initializer) && (!initializer || fold(initializer, true, out));
}

static bool fold(const okl_node *node, bool inexact, okl_value *out) {
  if (node->type->kind != OKL_TYPE_SCALAR) return false;
  const okl_node *first = node->first_child;
  switch (node->kind) {
  case OKL_NODE_CONSTANT: *out = node->value; return true;
  case OKL_NODE_VARIABLE:
    if (!node->symbol->known_value) return false;
    *out = *node->symbol->known_value;
    return true;
  case OKL_NODE_INDEX:
  case OKL_NODE_MEMBER: return inexact && fold_data(node, out);
  case OKL_NODE_AND:
  case OKL_NODE_OR:
    if (!fold_condition(first, inexact, out)) return false;
    return out->i == (node->kind == OKL_NODE_OR) || fold_condition(first->next, inexact, out);
  case OKL_NODE_CONDITIONAL:
    return fold_condition(first, inexact, out) && fold(okl_child(node, out->i ? 1 : 2), inexact, out);
  case OKL_NODE_BUILTIN:
    if (!(inexact ? okl_is_pure_builtin(node->builtin) : okl_is_exact_builtin(node->builtin))) return false;
    return fold_operation(node, inexact, out);
  case OKL_NODE_UNARY:
  case OKL_NODE_BINARY:
  case OKL_NODE_CAST: return fold_operation(node, inexact, out);
  default: return false;
  }
}

static bool fold_or_leave(const okl_node *expression, bool inexact, okl_value *out) {
  okl_value value;
  if (!fold(expression, inexact, &value)) return false;
  *out = value;
  return true;
}

bool okl_fold(const okl_node *expression, okl_value *out) { return fold_or_leave(expression, false, out); }

bool okl_fold_inexact(const okl_node *expression, okl_value *out) {
  return fold_or_leave(expression, true, out);
}

bool okl_integer_value(const okl_node *expression, int64_t *out) {
  okl_value value;
  if (!okl_is_integer_type(expression->type) || !okl_fold(expression, &value)) return false;
  *out = value.i;
  return value.i >= 0 || okl_is_signed(expression->type->scalar);
}

bool okl_is_integer(const okl_node *expression, int64_t value) {
  int64_t found;
  return okl_integer_value(expression, &found) && found == value;
}
