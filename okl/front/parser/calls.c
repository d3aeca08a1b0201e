/* Calls of the user's own functions, and of a vector's constructor. */
#include "okl/front/parser/expressions.h"
#include "okl/front/parser/functions.h"

bool okl_check_argument_count(okl_parser *parser, const char *name, int wanted, int given,
                              okl_location where) {
  if (wanted != given)
    okl_reject(parser, where, "'%s' takes %d argument%s, not %d", name, wanted, wanted == 1 ? "" : "s",
               given);
  return wanted == given;
}

okl_node *okl_promote_argument(okl_parser *parser, okl_node *argument) {
  argument = okl_promote(parser, argument);
  if (argument->type->kind == OKL_TYPE_VOID)
    return okl_reject(parser, argument->location, "this argument has no value");
  return okl_is_real_type(argument->type) ? okl_implicit_cast(parser, okl_scalar_type(OKL_F64), argument)
                                          : argument;
}

okl_node *okl_construct_vector(okl_parser *parser, const okl_type *type, okl_node_list arguments,
                               okl_location where) {
  const okl_record *vector = type->record;
  if (arguments.count &&
      !okl_check_argument_count(parser, vector->name->text, vector->members.count, arguments.count, where))
    return okl_wrong_expression(parser, where);
  okl_children members =
      okl_begin_node(parser, OKL_NODE_INITIALIZER, okl_unqualified(parser->unit, type), where);
  okl_each (argument, &arguments)
    okl_append_child(&members,
                     okl_convert_to(parser, vector->members.items->type, *argument, "in an argument"));
  return okl_node_new(parser->unit, OKL_NODE_LITERAL, members.parent->type, where, members.parent);
}

static okl_node *call_function(okl_parser *parser, okl_node *callee, const okl_type *function,
                               okl_node_list arguments) {
  okl_symbol *named = callee->kind == OKL_NODE_VARIABLE ? callee->symbol : NULL;
  bool has_enough = arguments.count >= function->parameter_count
                        ? function->variadic
                        : named && named->storage == OKL_STORAGE_FUNCTION &&
                              okl_has_defaults(parser, named, arguments.count);
  if (!has_enough &&
      !okl_check_argument_count(parser, named ? named->name->text : okl_type_name(parser->unit, function),
                                function->parameter_count, arguments.count, callee->location)) {
    if (named) okl_note(parser->unit, named->location, "it is declared here");
    return okl_wrong_expression(parser, callee->location);
  }
  okl_children call = okl_begin_node(parser, OKL_NODE_CALL, function->base, callee->location);
  okl_append_child(&call, callee);
  for (int i = 0; i < arguments.count; ++i)
    okl_append_child(
        &call, i < function->parameter_count
                   ? okl_convert_to(parser, function->parameters[i], arguments.items[i], "in an argument")
                   : okl_promote_argument(parser, arguments.items[i]));
  for (int i = arguments.count; i < function->parameter_count; ++i)
    okl_append_child(&call, okl_default_argument(parser, named, i));
  if (named && named->storage == OKL_STORAGE_FUNCTION && (!named->definition || named->is_kernel))
    okl_push(parser->arena, &parser->early_uses, call.parent);
  if (function->returns_reference) return okl_make_dereference(parser->unit, call.parent);
  return okl_value_of(parser, okl_fold_call(parser, call.parent));
}

okl_node *okl_check_call(okl_parser *parser, okl_node *callee, okl_node_list arguments) {
  if (okl_is_wrong(callee) || parser->stuck_at) return okl_wrong_expression(parser, callee->location);
  if (okl_dim_of(callee)) return okl_expand_dim(parser, callee, okl_dim_of(callee), arguments);
  if (callee->kind != OKL_NODE_VARIABLE && callee->type->kind == OKL_TYPE_FUNCTION)
    callee = okl_value_of(parser, callee);
  const okl_type *type = callee->type, *function = type->kind == OKL_TYPE_POINTER ? type->base : type;
  if (function->kind == OKL_TYPE_FUNCTION) return call_function(parser, callee, function, arguments);
  return okl_reject(parser, callee->location, "cannot call a value of type '%s'%s",
                    okl_type_name(parser->unit, type),
                    type->base ? "; index it with [], or declare it with @dim" : "");
}
