/* Makes expressions, and moves nodes. Nothing here checks types: callers pass operands that already agree.
 * A new node takes the location of its first operand unless one is given. */
#ifndef OKL_TREE_BUILD_H
#define OKL_TREE_BUILD_H

#include "okl/tree/tree.h"

/* The children are given as further arguments. NULL ones are left out. */
#define okl_node_new(unit, kind, type, location, ...)                                                        \
  okl_node_from(unit, kind, type, location, (okl_node *[]){__VA_ARGS__},                                     \
                (int)(sizeof((okl_node *[]){__VA_ARGS__}) / sizeof(okl_node *)))
okl_node *okl_node_from(okl_unit *unit, okl_node_kind kind, const okl_type *type, okl_location location,
                        okl_node *const *children, int count);

okl_symbol *okl_symbol_new(okl_unit *unit, const char *name, const okl_type *type, okl_location location);
/* A local named after `original`, with a suffix. */
okl_symbol *okl_symbol_like(okl_unit *unit, const okl_symbol *original, const char *suffix,
                            const okl_type *type);
/* Sets symbol->known_value. */
void okl_set_known_value(okl_unit *unit, okl_symbol *symbol, okl_value value);

okl_node *okl_make_constant(okl_unit *unit, const okl_type *type, okl_value value, okl_location location);
/* These two convert the value to `scalar`, which may be any. */
okl_node *okl_make_real(okl_unit *unit, okl_scalar scalar, double value, okl_location location);
okl_node *okl_make_integer(okl_unit *unit, okl_scalar scalar, int64_t value, okl_location location);
okl_node *okl_make_variable(okl_unit *unit, okl_symbol *symbol, okl_location location);
/* The same, at the symbol's own location. */
static inline okl_node *okl_value_of_symbol(okl_unit *unit, okl_symbol *symbol) {
  return okl_make_variable(unit, symbol, symbol->location);
}
/* Returns `operand` itself if it already has the type. */
okl_node *okl_make_cast(okl_unit *unit, const okl_type *type, okl_node *operand);
okl_node *okl_make_unary(okl_unit *unit, okl_operator op, okl_node *operand);
okl_node *okl_make_binary(okl_unit *unit, okl_operator op, okl_node *left, okl_node *right);
/* `variable op number` */
okl_node *okl_make_test(okl_unit *unit, okl_symbol *variable, okl_operator op, int64_t number,
                        okl_location at);
/* `left && right` and `first, second`. Where one operand is NULL, each returns the other. */
okl_node *okl_make_and(okl_unit *unit, okl_node *left, okl_node *right);
okl_node *okl_make_comma(okl_unit *unit, okl_node *first, okl_node *second);
/* The arguments are given as to okl_node_new. */
#define okl_make_builtin(unit, builtin, type, location, ...)                                                 \
  okl_with_builtin(okl_node_new(unit, OKL_NODE_BUILTIN, type, location, __VA_ARGS__), builtin)
static inline okl_node *okl_with_builtin(okl_node *call, const okl_builtin *builtin) {
  call->builtin = builtin;
  return call;
}
okl_node *okl_make_member(okl_unit *unit, okl_node *record, const okl_member *member);
/* `base` is a pointer or an array. */
okl_node *okl_make_index(okl_unit *unit, okl_node *base, okl_node *index);
okl_node *okl_make_address(okl_unit *unit, okl_node *lvalue);
okl_node *okl_make_dereference(okl_unit *unit, okl_node *pointer);

/* A deep copy, with the same symbols and no sibling. */
okl_node *okl_clone(okl_unit *unit, const okl_node *node);
/* Returns a node with the contents and children of `node` but no sibling, so that `node` can be replaced
 * by something that holds it. */
okl_node *okl_detach(okl_unit *unit, const okl_node *node);
/* Overwrites `node` with `replacement`, keeping its place among its siblings. */
void okl_replace(okl_node *node, const okl_node *replacement);

#endif
