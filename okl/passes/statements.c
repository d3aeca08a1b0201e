/* Builds the statements that passes and lowerings add. */
#include "okl/passes/statements.h"

okl_node *okl_make_simple(okl_unit *unit, okl_node_kind kind, okl_location at) {
  return okl_node_new(unit, kind, NULL, at, NULL);
}

okl_node *okl_as_block(okl_unit *unit, okl_node *statement) {
  if (statement->kind == OKL_NODE_BLOCK) return statement;
  return okl_node_new(unit, OKL_NODE_BLOCK, NULL, statement->location, statement);
}

okl_node *okl_make_if(okl_unit *unit, okl_node *condition, okl_node *then) {
  okl_location at = condition->location;
  return okl_node_new(unit, OKL_NODE_IF, NULL, at, condition, okl_as_block(unit, then),
                      okl_make_simple(unit, OKL_NODE_EMPTY, at));
}

okl_node *okl_make_and(okl_unit *unit, okl_node *left, okl_node *right) {
  if (!left || !right) return left ? left : right;
  return okl_node_new(unit, OKL_NODE_AND, okl_scalar_type(OKL_I32), left->location, left, right);
}

okl_node *okl_make_test(okl_unit *unit, okl_symbol *variable, okl_operator op, int64_t number,
                        okl_location at) {
  return okl_make_binary(unit, op, okl_make_variable(unit, variable, at),
                         okl_make_integer(unit, variable->type->scalar, number, at));
}

okl_node *okl_make_setting(okl_unit *unit, okl_symbol *variable, int64_t number, okl_location at) {
  return okl_make_assignment(unit, okl_make_variable(unit, variable, at),
                             okl_make_integer(unit, variable->type->scalar, number, at));
}

okl_node *okl_declare_zero(okl_unit *unit, const char *name, const okl_type *type, okl_location at) {
  return okl_make_declaration(unit, okl_symbol_new(unit, name, type, at),
                              okl_make_integer(unit, type->scalar, 0, at));
}

void okl_replace_statement(okl_node *statement, okl_node *replacement) {
  replacement->comments = statement->comments;
  replacement->flags |= statement->flags & OKL_AFTER_BLANK_LINE;
  okl_replace(statement, replacement);
}

okl_node *okl_insert_before(okl_unit *unit, okl_node *place, okl_node *statement) {
  okl_node *moved = okl_detach(unit, place);
  moved->next = place->next;
  *place = *statement;
  place->next = moved;
  return moved;
}

okl_node *okl_compute_before(okl_unit *unit, okl_node *value, const char *name) {
  okl_symbol *variable = okl_symbol_new(unit, name, okl_unqualified(unit, value->type), value->location);
  okl_node *declaration = okl_make_declaration(unit, variable, okl_detach(unit, value));
  okl_replace(value, okl_make_variable(unit, variable, value->location));
  return declaration;
}

void okl_put_after(okl_unit *unit, okl_node *statement, okl_node *first) {
  okl_node *block = okl_make_block(unit, (okl_sequence){first, NULL}, statement->location), *last = first;
  while (last->next) last = last->next;
  last->next = okl_detach(unit, statement);
  last->next->comments = NULL;
  okl_replace_statement(statement, block);
}

/* `{ holds = condition; if (!holds) break; }` */
static okl_node *leave_unless(okl_unit *unit, okl_node *condition) {
  okl_location at = condition->location;
  if (condition->kind == OKL_NODE_EMPTY) return NULL;
  okl_node *declaration = okl_compute_before(unit, condition, "holds");
  okl_node *leave =
      okl_make_if(unit, okl_make_unary(unit, OKL_NOT, condition), okl_make_simple(unit, OKL_NODE_BREAK, at));
  return okl_node_new(unit, OKL_NODE_BLOCK, NULL, at, declaration, leave);
}

void okl_open_loop(okl_unit *unit, okl_node *loop) {
  okl_location at = loop->location;
  okl_node *body = okl_detach(unit, okl_loop_body(loop)), *start = NULL, *again;
  okl_node *test = leave_unless(unit, okl_detach(unit, okl_child(loop, 1)));
  if (loop->kind == OKL_NODE_DO) {
    again = test;
    test = NULL;
  } else {
    start = okl_detach(unit, loop->first_child);
    again = okl_detach(unit, okl_child(loop, 2));
    if (again->kind != OKL_NODE_EMPTY)
      again = okl_node_new(unit, OKL_NODE_EXPRESSION, NULL, again->location, again);
  }
  okl_node *flag = okl_declare_zero(unit, "is_again", okl_scalar_type(OKL_I32), at);
  again = okl_make_if(unit, okl_make_variable(unit, flag->symbol, at), again);
  okl_replace_statement(loop, okl_node_new(unit, OKL_NODE_FOR, NULL, at, flag,
                                           okl_make_simple(unit, OKL_NODE_EMPTY, at),
                                           okl_make_setting(unit, flag->symbol, 1, at)->first_child,
                                           okl_node_new(unit, OKL_NODE_BLOCK, NULL, at, again, test, body)));
  if (start) okl_put_after(unit, loop, start->kind == OKL_NODE_BLOCK ? start->first_child : start);
}
