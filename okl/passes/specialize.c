/* Makes a variant of a kernel, whose @specialize parameters are constants. It runs after okl_contract, so
 * that a variant fuses the same products as the general kernel and has the same results. */
#include "okl/passes/passes.h"
#include "okl/tree/build.h"

static const int64_t most_array_bytes = INT64_C(1) << 40;

/* Every use of an array shares or copies its type, so each is changed where it is. */
static void fix_length(const okl_type *type) {
  const okl_value *length = type && type->length_symbol ? type->length_symbol->known_value : NULL;
  if (!length || length->i < 1 || length->i > most_array_bytes / (okl_size_of(type->base) + 1)) return;
  okl_type *array = (okl_type *)type;
  array->length = length->i;
  array->length_symbol = NULL;
}

static bool substitute(okl_node *node, void *unit);

static void substitute_in_declaration(okl_unit *unit, okl_node *declaration) {
  okl_symbol *symbol = declaration->symbol;
  okl_node *initial = declaration->first_child;
  fix_length(symbol->type);
  if (!initial) return;
  okl_walk(initial, substitute, unit);
  okl_value value;
  if (symbol->storage == OKL_STORAGE_LOCAL && symbol->type->qualifiers == OKL_CONST &&
      okl_fold(initial, &value))
    okl_set_known_value(unit, symbol, value);
}

static bool substitute(okl_node *node, void *unit) {
  fix_length(node->type);
  if (node->kind == OKL_NODE_DECLARE) {
    substitute_in_declaration(unit, node);
    return false;
  }
  if (okl_tile_size_of(node)) okl_walk(okl_tile_size_of(node), substitute, unit);
  if (node->kind == OKL_NODE_VARIABLE && node->symbol->known_value)
    okl_replace(node, okl_make_constant(unit, node->type, *node->symbol->known_value, node->location));
  return node->kind != OKL_NODE_ADDRESS || node->first_child->kind != OKL_NODE_VARIABLE ||
         node->first_child->type->kind != OKL_TYPE_SCALAR;
}

void okl_specialize(okl_unit *unit, okl_lowered_kernel *kernel) {
  const okl_value *value = unit->request->special_values;
  if (!value) return;
  okl_each (parameter, &kernel->function->parameters)
    if ((*parameter)->is_specialized) okl_set_known_value(unit, *parameter, *value++);
  okl_walk(kernel->function->definition, substitute, unit);
}
