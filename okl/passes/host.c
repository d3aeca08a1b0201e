/* What host code can compute. */
#include "okl/passes/host.h"

/* Whether the operation of `node` is one that a plan has, whatever its operands are. */
static bool host_has_operation(const okl_node *node) {
  switch (node->kind) {
  case OKL_NODE_CONSTANT:
  case OKL_NODE_VARIABLE:
  case OKL_NODE_UNARY:
  case OKL_NODE_BINARY:
  case OKL_NODE_AND:
  case OKL_NODE_OR:
  case OKL_NODE_CONDITIONAL:
  case OKL_NODE_CAST:
  case OKL_NODE_MEMBER: return true;
  case OKL_NODE_INDEX: {
    const okl_symbol *table = okl_variable_of(node);
    return table && table->storage == OKL_STORAGE_CONSTANT;
  }
  case OKL_NODE_BUILTIN: return okl_is_exact_builtin(node->builtin);
  case OKL_NODE_CALL:
    for (const okl_node *argument = node->first_child->next; argument; argument = argument->next)
      if (argument->type->kind != OKL_TYPE_SCALAR) return false;
    return okl_callee_of(node) && okl_callee_of(node)->is_pure;
  default: return false;
  }
}

bool okl_host_can_compute(const okl_node *expression, const okl_map *device_variables) {
  if (!host_has_operation(expression)) return false;
  if (expression->kind == OKL_NODE_VARIABLE) return !okl_map_get(device_variables, expression->symbol);
  okl_each_child (child, expression)
    if (!okl_host_can_compute(child, device_variables)) return false;
  return true;
}
