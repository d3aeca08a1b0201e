/* What `name(...)` can mean for the user's own names: a call, a @dim access, or making a vector. */
#include "okl/front/parser/parser.h"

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

okl_node *okl_parse_extent(okl_parser *parser, const okl_token *extent, okl_location use) {
  const okl_token *token = parser->token, *previous = parser->previous;
  int errors_before = parser->unit->error_count;
  parser->token = extent;
  parser->in_dim_extent = true;
  okl_node *value = okl_require_integer(parser, okl_parse_assignment(parser), "an extent of @dim");
  if (!okl_at(parser, ',')) okl_expect(parser, ')');
  if (parser->unit->error_count > errors_before)
    okl_note(parser->unit, use, "the extents of @dim are computed here, where it is used");
  parser->in_dim_extent = false;
  parser->stuck_at = NULL;
  parser->token = token;
  parser->previous = previous;
  return value;
}

/* Turns `v(i, j, k)` into `v[i + a * (j + b * k)]`. */
static okl_node *expand_dim(okl_parser *parser, okl_node *array, const okl_dim *dim, okl_node_list indices) {
  okl_location where = array->location;
  if (parser->in_dim_extent) return okl_reject(parser, where, "an extent of @dim cannot itself use @dim");
  if (indices.count != dim->extents.count)
    return okl_reject(parser, where, "@dim gives this array %d dimension%s, but it is used with %d",
                      dim->extents.count, dim->extents.count == 1 ? "" : "s", indices.count);
  okl_node *offset = NULL;
  for (int i = indices.count - 1; i >= 0; --i) {
    int64_t axis = dim->order.count ? dim->order.items[i] : i;
    okl_node *index = okl_require_integer(parser, indices.items[axis], "an index");
    if (offset) {
      okl_node *skipped = okl_check_binary(
          parser, OKL_MULTIPLY, okl_parse_extent(parser, dim->extents.items[axis], where), offset, where);
      index = okl_check_height(parser, okl_check_binary(parser, OKL_ADD, index, skipped, where));
    }
    offset = index;
  }
  return okl_check_index(parser, array, offset, where);
}

const okl_dim *okl_dim_of(const okl_node *node) {
  if (node->kind == OKL_NODE_VARIABLE && node->symbol->dim) return node->symbol->dim;
  if (node->kind == OKL_NODE_MEMBER && node->member->dim) return node->member->dim;
  return node->type->alias ? node->type->alias->dim : NULL;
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
  if (okl_dim_of(callee)) return expand_dim(parser, callee, okl_dim_of(callee), arguments);
  if (callee->kind != OKL_NODE_VARIABLE && callee->type->kind == OKL_TYPE_FUNCTION)
    callee = okl_value_of(parser, callee);
  const okl_type *type = callee->type, *function = type->kind == OKL_TYPE_POINTER ? type->base : type;
  if (function->kind == OKL_TYPE_FUNCTION) return call_function(parser, callee, function, arguments);
  return okl_reject(parser, callee->location, "cannot call a value of type '%s'%s",
                    okl_type_name(parser->unit, type),
                    type->base ? "; index it with [], or declare it with @dim" : "");
}
