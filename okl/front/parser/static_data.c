/* The initialisers of file-scope and static data, which must be known before any kernel runs. */
#include "okl/front/parser/functions.h"

/* Whether a pointer, or the address of an lvalue, is fixed before any kernel runs. Folds its integers. */
static bool is_fixed_address(okl_parser *parser, okl_node *node, bool is_place) {
  okl_node *first = node->first_child;
  switch (node->kind) {
  case OKL_NODE_CONSTANT:
  case OKL_NODE_STRING: return true;
  case OKL_NODE_VARIABLE:
    return is_place &&
           (node->symbol->storage == OKL_STORAGE_CONSTANT || node->symbol->storage == OKL_STORAGE_FUNCTION);
  case OKL_NODE_ADDRESS: return is_fixed_address(parser, first, true);
  case OKL_NODE_MEMBER: return is_place && is_fixed_address(parser, first, true);
  case OKL_NODE_DEREFERENCE: return is_place && is_fixed_address(parser, first, false);
  case OKL_NODE_CAST:
    return is_fixed_address(parser, first,
                            first->type->kind == OKL_TYPE_ARRAY || first->type->kind == OKL_TYPE_FUNCTION);
  case OKL_NODE_INDEX:
  case OKL_NODE_BINARY:
    okl_require_constants(parser, first->next);
    return is_place == (node->kind == OKL_NODE_INDEX) && is_fixed_address(parser, first, false);
  default: return false;
  }
}

/* Whether it is a number as the user spelt it, perhaps negated, which any compiler takes as it is. */
static bool is_plain_number(const okl_node *node) {
  if (okl_is_implicit_cast(node)) node = node->first_child;
  if (node->kind == OKL_NODE_UNARY) node = node->first_child;
  return node->kind == OKL_NODE_CONSTANT;
}

void okl_require_constants(okl_parser *parser, okl_node *initializer) {
  okl_node *constant;
  if (initializer->kind == OKL_NODE_LITERAL) okl_replace(initializer, initializer->first_child);
  if (initializer->kind == OKL_NODE_INITIALIZER) {
    okl_each_child (child, initializer) okl_require_constants(parser, child);
  } else if (initializer->kind == OKL_NODE_GAP || initializer->kind == OKL_NODE_STRING ||
             is_plain_number(initializer)) {
    return;
  } else if ((constant = okl_evaluate_constant(parser, initializer))) {
    okl_replace(initializer, constant);
  } else if (initializer->type->kind != OKL_TYPE_POINTER || !is_fixed_address(parser, initializer, false)) {
    okl_replace(initializer,
                okl_reject(parser, initializer->location,
                           "file-scope and static data must be initialised with compile-time constants"));
  }
}
