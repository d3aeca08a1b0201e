/* Functions and kernels: their prototypes, their definitions, and uses that come before a definition. */
#include "okl/front/parser/parser.h"

/* A kernel's arguments come from the host, so a const reference is a value. */
static void adjust_kernel_parameter(okl_parser *parser, okl_symbol *parameter) {
  const okl_type *type = parameter->type;
  if (type->kind == OKL_TYPE_REFERENCE && type->base->qualifiers & OKL_CONST) parameter->type = type->base;
  else if (type->kind == OKL_TYPE_REFERENCE)
    okl_reject(parser, parameter->location,
               "a kernel cannot change its arguments; make this reference const, or use a pointer");
  else if (type->kind == OKL_TYPE_POINTER && type->base->kind == OKL_TYPE_FUNCTION)
    okl_reject(parser, parameter->location, "a kernel cannot take a function pointer");
}

static void check_kernel(okl_parser *parser, okl_declarator *declarator) {
  okl_type *type = okl_copy_type(parser->unit, declarator->type);
  if (type->base->kind != OKL_TYPE_VOID && type->base->kind != OKL_TYPE_ERROR)
    okl_reject(parser, declarator->location, "a kernel must return void, not '%s'",
               okl_type_name(parser->unit, type->base));
  if (!declarator->parameters) return;
  const okl_type **types = okl_arena_array(parser->arena, const okl_type *, type->parameter_count);
  for (int i = 0; i < type->parameter_count; ++i) {
    adjust_kernel_parameter(parser, declarator->parameters[i]);
    types[i] = declarator->parameters[i]->type;
  }
  type->parameters = types;
  declarator->type = type;
}

static void declare_parameter(okl_parser *parser, okl_symbol *parameter, okl_children *body) {
  if (!okl_is_complete(parameter->type))
    parameter->type =
        okl_reject(parser, parameter->location, "this parameter's type is declared but not defined")->type;
  if (!parameter->name) parameter->name = okl_intern_string(parser->unit, "unused");
  else if (!okl_bound_here(parser, parameter->name)) okl_bind_symbol(parser, parameter);
  if (okl_is_variably_modified(parameter->type)) okl_declare_lengths(parser, parameter, body);
  okl_push(parser->arena, &parser->function->parameters, parameter);
}

static void parse_body(okl_parser *parser, okl_symbol *function, const okl_declarator *declarator) {
  const okl_type *type = declarator->type;
  if (parser->function)
    okl_syntax_error(parser, declarator->location,
                     "a function cannot be defined inside another; is a '}' missing above?");
  bool lacks_list = type->alias || (type->parameter_count && !declarator->parameters);
  if (lacks_list)
    okl_syntax_error(parser, declarator->location, "a function's definition needs its own parameter list");
  if (lacks_list || parser->stuck_at) return;
  if (type->variadic) okl_reject(parser, declarator->location, "OKL functions cannot take '...'");
  if (type->base->record && !okl_is_complete(type->base))
    okl_reject(parser, declarator->location, "the result's type is declared but not defined");
  function->type = type;
  function->location = declarator->location;

  okl_jumps jumps = {0};
  okl_children body = okl_begin_node(parser, OKL_NODE_BLOCK, NULL, parser->token->location);
  parser->function = function;
  parser->jumps = &jumps;
  okl_enter_scope(parser);
  for (int i = 0; i < type->parameter_count; ++i) declare_parameter(parser, declarator->parameters[i], &body);
  okl_parse_braced_statements(parser, &body);
  okl_leave_scope(parser);
  okl_check_gotos(parser);
  parser->function = NULL;
  parser->jumps = NULL;

  function->definition = okl_check_height(parser, body.parent);
  okl_push(parser->arena, &parser->file->symbols, function);
}

/* Whether a declaration may stand for the function that an earlier one declared. Reports it if not. */
static bool agrees(okl_parser *parser, const okl_symbol *earlier, const okl_declarator *declarator) {
  if (parser->stuck_at) return false;
  if (!okl_same_type(earlier->type, declarator->type)) {
    okl_error(parser->unit, declarator->location,
              "'%s' is already declared with another type, and OKL has no overloading", earlier->name->text);
    okl_note(parser->unit, earlier->location, "it is declared here as '%s'",
             okl_type_name(parser->unit, earlier->type));
    return false;
  }
  if (!earlier->definition || !okl_at(parser, '{')) return true;
  okl_report_redefinition(parser, earlier->name, declarator->location, earlier->location);
  return false;
}

okl_symbol *okl_declare_function(okl_parser *parser, okl_declarator *declarator) {
  okl_allow_attributes(parser, &declarator->attributes, 1 << OKL_AT_KERNEL);
  okl_symbol *earlier = okl_map_get(&parser->functions, declarator->name), *function = earlier;
  bool is_kernel = declarator->attributes.written[OKL_AT_KERNEL] || (earlier && earlier->is_kernel);
  if (is_kernel) check_kernel(parser, declarator);
  if (!earlier || !agrees(parser, earlier, declarator))
    function = okl_symbol_for(parser, declarator, OKL_STORAGE_FUNCTION);
  function->is_kernel = is_kernel;
  if (!earlier) okl_map_put(parser->arena, &parser->functions, function->name, function);

  const okl_binding *here = okl_bound_here(parser, declarator->name);
  if (!earlier || !here || here->symbol != earlier) okl_bind_symbol(parser, function);
  if (okl_at(parser, '{')) parse_body(parser, function, declarator);
  return function;
}

/* A prototype alone stands for the built-in or vendor function of that name. */
static void call_builtin_instead(okl_parser *parser, okl_node *call) {
  const okl_name *name = call->first_child->symbol->name;
  okl_node_list arguments = {0};
  for (okl_node *argument = call->first_child->next; argument; argument = argument->next)
    okl_push(parser->arena, &arguments, okl_detach(parser->unit, argument));
  okl_node *result = okl_is_vendor_name(name) && !okl_find_builtin(name->text)
                         ? okl_pass_through(parser, name, call->type, arguments, call->location)
                         : okl_check_builtin_call(parser, name, arguments, call->location);
  okl_replace(call, okl_same_type(result->type, call->type)
                        ? result
                        : okl_explicit_cast(parser, call->type, result, call->location));
}

void okl_resolve_early_uses(okl_parser *parser) {
  /* Inner calls come first, so each is settled before the call that holds it copies its arguments. */
  okl_each (item, &parser->early_uses) {
    okl_node *use = *item;
    bool is_call = use->kind == OKL_NODE_CALL;
    const okl_symbol *function = (is_call ? use->first_child : use)->symbol;
    if (function->is_kernel)
      okl_reject(parser, use->location, "'%s' is a kernel, which only the host can launch",
                 function->name->text);
    else if (function->definition) continue;
    else if (is_call && okl_is_builtin_name(parser, function->name)) call_builtin_instead(parser, use);
    else okl_reject(parser, use->location, "'%s' is declared but never defined", function->name->text);
  }
}
