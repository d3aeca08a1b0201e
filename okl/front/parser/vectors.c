/* Operators and math on vector types, member by member. */
#include "okl/front/parser/library.h"

const char *okl_for_members(okl_parser *parser, const okl_type *vector, const char *term,
                            const char *separator) {
  okl_text text = {.arena = parser->arena};
  okl_each (member, &vector->record->members) {
    if (text.length) okl_text_put(&text, separator);
    for (const char *at = term; *at; ++at) okl_text_add(&text, *at == '#' ? member->name->text : at, 1);
  }
  return okl_text_string(&text);
}

static bool suits_vector(const okl_type *vector, const okl_type *operand) {
  if (operand->kind != OKL_TYPE_SCALAR) return operand->record == vector->record;
  return okl_is_real_type(okl_member_type(vector)) || okl_is_integer_type(operand);
}

/* A parameter for `operand`, and how a term names its member. */
static char parameter_for(const okl_node *operand) { return okl_is_vector(operand->type) ? 'T' : 'E'; }
static const char *member_of(const okl_node *operand) { return okl_is_vector(operand->type) ? ".#" : ""; }

static okl_node *call_for_members(okl_parser *parser, const okl_type *vector, const char *name,
                                  const char *term, okl_node_list operands, okl_location where) {
  okl_text text = {.arena = parser->arena};
  okl_text_format(&text, "T %s(", name);
  for (int i = 0; i < operands.count; ++i)
    okl_text_format(&text, "%s%c %c", i ? ", " : "", parameter_for(operands.items[i]), 'a' + i);
  okl_text_format(&text, ") { return {%s}; }", okl_for_members(parser, vector, term, ", "));
  return okl_call_helper(parser, okl_text_string(&text), vector, operands, where);
}

okl_node *okl_operate_on_vectors(okl_parser *parser, okl_operator op, okl_node *left, okl_node *right,
                                 okl_location where) {
  const okl_type *vector = okl_is_vector(left->type) || !right ? left->type : right->type;
  if (!okl_is_vector(vector) || okl_is_comparison(op)) return NULL;
  if (op > OKL_DIVIDE && op != OKL_NEGATE && !okl_is_integer_type(okl_member_type(vector))) return NULL;
  const char *sign = okl_operator_name(op);
  if (!right)
    return call_for_members(parser, vector, op == OKL_NEGATE ? "negate" : "complement",
                            okl_format(parser->arena, "%sa.#", sign), OKL_OPERANDS(left), where);
  if (!suits_vector(vector, left->type) || !suits_vector(vector, right->type)) return NULL;
  const char *term = okl_format(parser->arena, "a%s %s b%s", member_of(left), sign, member_of(right));
  return call_for_members(parser, vector, okl_operator_word(op), term, OKL_OPERANDS(left, right), where);
}

okl_node *okl_call_on_members(okl_parser *parser, const char *name, bool needs_reals, okl_node_list arguments,
                              okl_location where) {
  const okl_type *vector = NULL;
  okl_each (argument, &arguments)
    if (!vector && okl_is_vector((*argument)->type)) vector = (*argument)->type;
  if (!vector) return NULL;
  const char *vector_name = vector->record->name->text;
  if (needs_reals && !okl_is_real_type(okl_member_type(vector)))
    return okl_reject(parser, where, "'%s' cannot work on '%s'", name, vector_name);
  okl_text term = {.arena = parser->arena};
  okl_text_format(&term, "std::%s(", name);
  for (int i = 0; i < arguments.count; ++i) {
    okl_node *argument = arguments.items[i] = okl_widened(parser, arguments.items[i]);
    if (okl_is_wrong(argument)) return argument;
    if (!suits_vector(vector, argument->type))
      return okl_reject(parser, where, "'%s' cannot work on '%s' and '%s'", name, vector_name,
                        okl_unqualified_name(parser->unit, argument->type));
    okl_text_format(&term, "%s%c%s", i ? ", " : "", 'a' + i, member_of(argument));
  }
  okl_text_put(&term, ")");
  return call_for_members(parser, vector, name, okl_text_string(&term), arguments, where);
}
