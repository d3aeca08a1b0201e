/* Makes statements. */
#include "okl/tree/statements.h"

void okl_append(okl_sequence *sequence, okl_node *statement) {
  statement->next = NULL;
  *(sequence->last ? &sequence->last->next : &sequence->first) = statement;
  sequence->last = statement;
}

void okl_append_all(okl_sequence *sequence, okl_node *first) {
  for (okl_node *statement = first, *next; statement; statement = next) {
    next = statement->next;
    okl_append(sequence, statement);
  }
}

void okl_prepend(okl_node *block, okl_sequence statements) {
  if (!statements.first) return;
  statements.last->next = block->first_child;
  block->first_child = statements.first;
}

okl_node *okl_make_simple(okl_unit *unit, okl_node_kind kind, okl_location at) {
  return okl_node_new(unit, kind, NULL, at, NULL);
}

okl_node *okl_make_statement(okl_unit *unit, okl_node *expression) {
  return okl_node_new(unit, OKL_NODE_EXPRESSION, NULL, expression->location, expression);
}

okl_node *okl_make_assignment(okl_unit *unit, okl_node *target, okl_node *value) {
  const okl_type *type = okl_unqualified(unit, target->type);
  return okl_make_statement(unit, okl_node_new(unit, OKL_NODE_ASSIGN, type, target->location, target, value));
}

okl_node *okl_make_declaration(okl_unit *unit, okl_symbol *symbol, okl_node *initial) {
  okl_node *node = okl_node_new(unit, OKL_NODE_DECLARE, NULL, symbol->location, initial);
  node->symbol = symbol;
  return node;
}

okl_node *okl_make_setting(okl_unit *unit, okl_symbol *variable, int64_t number, okl_location at) {
  return okl_make_assignment(unit, okl_make_variable(unit, variable, at),
                             okl_make_integer(unit, variable->type->scalar, number, at));
}

okl_node *okl_declare_zero(okl_unit *unit, const char *name, const okl_type *type, okl_location at) {
  return okl_make_declaration(unit, okl_symbol_new(unit, name, type, at),
                              okl_make_integer(unit, type->scalar, 0, at));
}

okl_symbol *okl_define_constant(okl_unit *unit, okl_sequence *code, const char *name, okl_node *value) {
  okl_symbol *symbol =
      okl_symbol_new(unit, name, okl_qualified(unit, value->type, OKL_CONST), value->location);
  okl_append(code, okl_make_declaration(unit, symbol, value));
  return symbol;
}

okl_node *okl_make_block(okl_unit *unit, okl_sequence statements, okl_location location) {
  okl_node *block = okl_node_new(unit, OKL_NODE_BLOCK, NULL, location, NULL);
  block->first_child = statements.first;
  return block;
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

okl_node *okl_make_label(okl_unit *unit, okl_location location) {
  okl_node *label = okl_node_new(unit, OKL_NODE_LABEL, NULL, location, NULL);
  okl_name *name = okl_arena_new(&unit->arena, okl_name);
  *name = *okl_intern_string(unit, "done");
  label->label = name;
  return label;
}

okl_node *okl_make_parallel_loop(okl_unit *unit, okl_node_kind kind, okl_loop loop, okl_node *count,
                                 okl_node *body) {
  okl_node *node = okl_node_new(unit, kind, NULL, body->location, count, body);
  node->loop = okl_arena_new(&unit->arena, okl_loop);
  *node->loop = loop;
  return node;
}

okl_node *okl_make_counting_loop(okl_unit *unit, okl_symbol *counter, okl_node *count, okl_node *body) {
  okl_location at = count->location;
  const okl_type *type = okl_unqualified(unit, counter->type);
  counter->type = type;
  okl_scalar promoted = okl_promoted(type->scalar);
  okl_node *start = okl_make_declaration(unit, counter, okl_make_integer(unit, type->scalar, 0, at));
  okl_node *condition = okl_make_binary(unit, OKL_LESS, okl_make_variable(unit, counter, at), count);
  okl_node *step = okl_node_new(unit, OKL_NODE_UPDATE, type, at, okl_make_variable(unit, counter, at),
                                okl_make_integer(unit, promoted, 1, at));
  step->op = OKL_ADD;
  step->flags = OKL_PREFIX;
  step->operation_type = okl_scalar_type(promoted);
  return okl_node_new(unit, OKL_NODE_FOR, NULL, at, start, condition, step, body);
}

okl_node *okl_make_loop(okl_unit *unit, okl_symbol *index, okl_node *start, okl_operator op, okl_node *bound,
                        okl_node *next, okl_sequence body) {
  okl_location at = index->location;
  return okl_node_new(unit, OKL_NODE_FOR, NULL, at,
                      start ? okl_make_declaration(unit, index, start)
                            : okl_make_simple(unit, OKL_NODE_EMPTY, at),
                      okl_make_binary(unit, op, okl_value_of_symbol(unit, index), bound),
                      okl_make_assignment(unit, okl_value_of_symbol(unit, index), next)->first_child,
                      okl_make_block(unit, body, at));
}

okl_node *okl_make_copy(okl_unit *unit, okl_node *target, okl_node *source) {
  const okl_type *type = target->type;
  if (type->kind != OKL_TYPE_ARRAY) return okl_make_assignment(unit, target, source);
  okl_location at = target->location;
  okl_node *count =
      type->length == OKL_RUN_TIME_LENGTH
          ? okl_make_variable(unit, type->length_symbol, at)
          : okl_make_integer(unit, type->length > INT32_MAX ? OKL_I64 : OKL_I32, type->length, at);
  okl_symbol *position = okl_symbol_new(unit, "entry", count->type, at);
  okl_node *copy = okl_make_copy(unit, okl_make_index(unit, target, okl_make_variable(unit, position, at)),
                                 okl_make_index(unit, source, okl_make_variable(unit, position, at)));
  return okl_make_counting_loop(unit, position, count, okl_node_new(unit, OKL_NODE_BLOCK, NULL, at, copy));
}
