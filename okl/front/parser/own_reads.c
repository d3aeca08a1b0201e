/* Warns of a variable that its own initialiser reads. In `int n = n + 1;` an outer `n` was most likely meant.
 */
#include "okl/front/parser/declarations.h"

/* The position of the element or member of a variable that `lvalue` lies in. It is 0 if only a run can tell,
 * and past them all for the whole variable. */
static int64_t position_in_variable(const okl_node *lvalue) {
  if (lvalue->kind == OKL_NODE_VARIABLE) return INT64_MAX;
  const okl_node *whole = lvalue->first_child;
  if (okl_is_array_decay(whole)) whole = whole->first_child;
  if (whole->kind != OKL_NODE_VARIABLE) return position_in_variable(whole);
  if (lvalue->kind == OKL_NODE_MEMBER) return lvalue->member - whole->type->record->members.items;
  int64_t index;
  return lvalue->kind == OKL_NODE_INDEX && okl_integer_value(okl_child(lvalue, 1), &index) ? index : 0;
}

/* The first place in `node` that takes a value from the variable, other than from its first `ready` parts; or
 * NULL. Taking an address is no read. */
static const okl_node *find_read(const okl_node *node, const okl_symbol *variable, int64_t ready) {
  if (okl_is_variable(node, variable) || okl_variable_of(node) == variable)
    return position_in_variable(node) >= ready ? node : NULL;
  const okl_type *callee = node->kind == OKL_NODE_CALL ? node->first_child->type : NULL;
  int position = -1; /* Among a call's arguments. */
  okl_each_child (child, node) {
    bool is_place = position < 0 ? okl_takes_address(node) || node->kind == OKL_NODE_ASSIGN
                                 : callee && position < callee->parameter_count &&
                                       callee->parameters[position]->kind == OKL_TYPE_REFERENCE;
    const okl_node *read =
        is_place && okl_variable_of(child) == variable ? NULL : find_read(child, variable, ready);
    if (read) return read;
    ++position;
  }
  return NULL;
}

/* A part may read those before it; and, if it has braces of its own, itself. */
static const okl_node *find_read_in_braces(const okl_node *initializer, const okl_symbol *variable) {
  int64_t position = 0;
  okl_each_child (part, initializer) {
    const okl_node *read = find_read(part, variable, position + (part->kind == OKL_NODE_INITIALIZER));
    if (read) return read;
    position += part->kind == OKL_NODE_GAP ? part->value.i : 1;
  }
  return NULL;
}

void okl_warn_of_own_read(okl_parser *parser, const okl_symbol *variable, const okl_node *initial) {
  if (!initial || variable->storage == OKL_STORAGE_CONSTANT || parser->stuck_at) return;
  const okl_node *read = initial->kind == OKL_NODE_INITIALIZER ? find_read_in_braces(initial, variable)
                                                               : find_read(initial, variable, 0);
  if (read)
    okl_warning(parser->unit, read->location, "'%s' is read in its own initialiser, before it has a value",
                variable->name->text);
}
