/* Functions and kernels: their prototypes, their definitions, and uses that come before a definition. */
#include "okl/front/parser/functions.h"
#include "okl/front/parser/expressions.h"
#include "okl/front/parser/statements.h"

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
  declarator->deduces_result = false;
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
  if (parameter->is_specialized && !parser->function->is_kernel)
    okl_reject(parser, parameter->location,
               "@specialize belongs on a kernel's parameter; a helper gets the constant when it is inlined");
  if (parameter->is_specialized) parameter->type = okl_qualified(parser->unit, parameter->type, OKL_CONST);
  if (!parameter->name) parameter->name = okl_intern_string(parser->unit, "unused");
  else if (!okl_bound_here(parser, parameter->name)) okl_bind_symbol(parser, parameter);
  if (okl_is_variably_modified(parameter->type)) okl_declare_lengths(parser, parameter, body);
  okl_push(parser->arena, &parser->function->parameters, parameter);
}

void okl_parse_function_body(okl_parser *parser, okl_symbol *function, const okl_declarator *declarator) {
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
  function->location = declarator->location;

  okl_jumps jumps = {.deduced = declarator->deduces_result ? okl_copy_type(parser->unit, type) : NULL};
  function->type = jumps.deduced ? jumps.deduced : type;
  okl_children body = okl_begin_node(parser, OKL_NODE_BLOCK, NULL, parser->token->location);
  parser->function = function;
  parser->jumps = &jumps;
  okl_enter_scope(parser);
  for (int i = 0; i < type->parameter_count; ++i) declare_parameter(parser, declarator->parameters[i], &body);
  for (int i = 0; i < type->parameter_count; ++i)
    okl_settle_layout(parser, declarator->parameters[i]->dim, declarator->parameters[i]->type);
  okl_parse_braced_statements(parser, &body);
  okl_leave_scope(parser);
  okl_check_gotos(parser);
  parser->function = NULL;
  parser->jumps = NULL;

  function->definition = okl_check_height(parser, body.parent);
  okl_push(parser->arena, &parser->file->symbols, function);
}

bool okl_has_defaults(const okl_parser *parser, const okl_symbol *function, int first) {
  okl_node **defaults = okl_map_get(&parser->defaults, function);
  while (defaults && first < function->type->parameter_count && defaults[first]) ++first;
  return first >= function->type->parameter_count;
}

okl_node *okl_default_argument(okl_parser *parser, const okl_symbol *function, int position) {
  okl_node **defaults = okl_map_get(&parser->defaults, function);
  return okl_clone(parser->unit, defaults[position]);
}

bool okl_is_constexpr(const okl_parser *parser, const okl_symbol *function) {
  return okl_map_get(&parser->constexprs, function);
}

/* Keeps what one declaration adds to the earlier ones. */
static void remember_declaration(okl_parser *parser, const okl_symbol *function,
                                 const okl_declarator *declarator) {
  if (declarator->is_constexpr) okl_map_put(parser->arena, &parser->constexprs, function, function);
  int count = declarator->parameters ? declarator->type->parameter_count : 0;
  for (int i = 0; i < count; ++i) {
    okl_node *value = okl_map_get(&parser->defaults, declarator->parameters[i]);
    if (!value) continue;
    okl_node **defaults =
        okl_map_record(parser->arena, &parser->defaults, function, (size_t)count * sizeof(okl_node *));
    if (defaults[i] && !okl_same_expression(defaults[i], value))
      okl_reject(parser, value->location, "this parameter already has another default argument");
    defaults[i] = value;
  }
}

okl_symbol *okl_parse_signature(okl_parser *parser, okl_declarator *out) {
  okl_specifiers specifiers = {0};
  okl_parse_specifiers(parser, &specifiers);
  okl_parse_declarator(parser, &specifiers, "a function's name", out);
  okl_symbol *function = okl_symbol_for(parser, out, OKL_STORAGE_FUNCTION);
  remember_declaration(parser, function, out);
  return function;
}

/* The earlier function that the declaration is about: the one with its parameters, or any for a kernel. */
static okl_symbol *find_earlier(okl_parser *parser, const okl_declarator *declarator) {
  bool is_kernel = declarator->attributes.written[OKL_AT_KERNEL];
  const okl_overload *other = okl_map_get(&parser->space->functions, declarator->name);
  for (; other; other = other->next)
    if (is_kernel || other->function->is_kernel ||
        okl_same_parameters(other->function->type, declarator->type))
      return other->function;
  return is_kernel ? okl_map_get(&parser->kernels, declarator->name) : NULL;
}

/* Whether a declaration may stand for the function that an earlier one declared. Reports it if not. */
static bool agrees(okl_parser *parser, const okl_symbol *earlier, const okl_declarator *declarator) {
  if (parser->stuck_at) return false;
  if (!okl_same_type(earlier->type, declarator->type) ||
      earlier->type->returns_reference != declarator->type->returns_reference) {
    okl_error(parser->unit, declarator->location, "'%s' is already declared with another type; %s",
              earlier->name->text,
              okl_same_parameters(earlier->type, declarator->type)
                  ? "overloads must differ in their parameters"
                  : "a kernel cannot be overloaded");
    okl_note(parser->unit, earlier->location, "it is declared here as '%s'",
             okl_type_name(parser->unit, earlier->type));
    return false;
  }
  if (!earlier->definition || !okl_at(parser, '{')) return true;
  okl_report_redefinition(parser, earlier->name, declarator->location, earlier->location);
  return false;
}

static okl_symbol *add_function(okl_parser *parser, const okl_declarator *declarator) {
  okl_map *functions = &parser->space->functions;
  okl_overload added = {.function = okl_symbol_for(parser, declarator, OKL_STORAGE_FUNCTION)};
  okl_map_put(parser->arena, functions, declarator->name,
              okl_add_overload(parser, added, okl_map_get(functions, declarator->name)));
  return added.function;
}

okl_symbol *okl_declare_function(okl_parser *parser, okl_declarator *declarator) {
  okl_allow_attributes(parser, &declarator->attributes, 1 << OKL_AT_KERNEL);
  okl_symbol *earlier = find_earlier(parser, declarator);
  bool is_kernel = declarator->attributes.written[OKL_AT_KERNEL] || (earlier && earlier->is_kernel);
  if (is_kernel) check_kernel(parser, declarator);
  okl_symbol *function = !earlier ? add_function(parser, declarator)
                         : agrees(parser, earlier, declarator)
                             ? earlier
                             : okl_symbol_for(parser, declarator, OKL_STORAGE_FUNCTION);
  function->is_kernel = is_kernel;
  if (is_kernel) okl_map_put(parser->arena, &parser->kernels, function->name, function);
  remember_declaration(parser, function, declarator);
  okl_bind_function(parser, (okl_overload){.function = earlier ? earlier : function});
  if (okl_at(parser, '{')) okl_parse_function_body(parser, function, declarator);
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

/* Nodes may have been copied since they were parsed, so these calls are found in the finished tree. */
static void call_builtins_in(okl_parser *parser, okl_node *node) {
  okl_each_child (child, node) call_builtins_in(parser, child);
  if (okl_tile_size_of(node)) call_builtins_in(parser, okl_tile_size_of(node));
  if (okl_callee_of(node) && !okl_callee_of(node)->definition) call_builtin_instead(parser, node);
}

void okl_resolve_early_uses(okl_parser *parser) {
  bool calls_builtins = false;
  okl_each (item, &parser->early_uses) {
    const okl_node *use = *item;
    bool is_call = use->kind == OKL_NODE_CALL;
    const okl_symbol *function = (is_call ? use->first_child : use)->symbol;
    if (function->is_kernel)
      okl_reject(parser, use->location, "'%s' is a kernel, which only the host can launch",
                 function->name->text);
    else if (function->definition) continue;
    else if (is_call && okl_is_builtin_name(parser, function->name)) calls_builtins = true;
    else okl_reject(parser, use->location, "'%s' is declared but never defined", function->name->text);
  }
  if (!calls_builtins || parser->unit->error_count) return;
  const okl_symbols *symbols = &parser->file->symbols; /* A built-in may add helpers to them. */
  for (int i = 0; i < symbols->count; ++i) call_builtins_in(parser, symbols->items[i]->definition);
}
