/* Function templates. A template is its tokens, which are parsed again for each list of arguments. Its
 * signature is also parsed once as a pattern, with stand-ins for the arguments, to deduce them from. */
#include "okl/front/parser/expressions.h"
#include "okl/front/parser/functions.h"

typedef struct template_parameter {
  const okl_token *name;
  const okl_token *fallback; /* Where its default begins, or NULL. */
  okl_alias stand_in;        /* For a type: what it is called in the pattern. */
  okl_symbol *variable;      /* For an integer: the same. */
} template_parameter;

struct okl_template {
  OKL_LIST(template_parameter *) parameters;
  okl_namespace *space;
  const okl_token *start; /* Of the function. */
  const okl_type *pattern;
  OKL_LIST(okl_instance *) instances;
};

/* ---- Declaring ---- */

static void bind_stand_in(okl_parser *parser, template_parameter *parameter, const okl_type *integer) {
  okl_binding binding = {.name = parameter->name->name, .location = parameter->name->location};
  if (integer) {
    binding.symbol = parameter->variable =
        okl_symbol_new(parser->unit, binding.name->text, integer, binding.location);
  } else {
    parameter->stand_in = (okl_alias){.name = binding.name, .type = okl_scalar_type(OKL_I32)};
    okl_type *type = okl_copy_type(parser->unit, parameter->stand_in.type);
    type->alias = &parameter->stand_in;
    binding.kind = OKL_BINDING_TYPEDEF;
    binding.type = type;
  }
  okl_bind(parser, binding);
}

static void parse_parameter(okl_parser *parser, okl_template *generic) {
  okl_specifiers integer = {0};
  okl_location where = parser->token->location;
  if (okl_is_word(parser->token, "class") || okl_is_word(parser->token, "typename")) okl_take(parser);
  else okl_parse_specifiers(parser, &integer);
  if (okl_at(parser, OKL_TOKEN_ELLIPSIS) || (integer.type && !okl_is_integer_type(integer.type)))
    okl_syntax_error(parser, where, "a template's parameter must be one type or one integer");
  template_parameter *parameter = okl_arena_new(parser->arena, template_parameter);
  if (!(parameter->name = okl_expect_identifier(parser, "a parameter's name"))) return;
  if (okl_accept(parser, '=')) parameter->fallback = okl_skip_to(parser, ",>");
  bind_stand_in(parser, parameter, integer.type);
  okl_push(parser->arena, &generic->parameters, parameter);
}

static okl_symbol *parse_pattern(okl_parser *parser, okl_template *generic) {
  const okl_token *start = generic->start = parser->token;
  if (okl_is_word(start, "struct") && okl_after(okl_after(start))->kind == '{')
    okl_syntax_error(parser, start->location, "only a function can be a template; use a macro for a struct");
  okl_declarator declarator;
  parser->in_pattern = true;
  okl_symbol *function = okl_parse_signature(parser, &declarator);
  parser->in_pattern = false;
  generic->pattern = declarator.type;
  if (declarator.attributes.written[OKL_AT_KERNEL])
    okl_syntax_error(parser, declarator.location,
                     "a kernel cannot be a template; pass its types and sizes as defines");
  else if (declarator.type->kind != OKL_TYPE_FUNCTION || !okl_at(parser, '{'))
    okl_syntax_error(parser, declarator.location, "only a function with its body can be a template");
  okl_allow_attributes(parser, &declarator.attributes, 0);
  okl_skip_statement(parser);
  return function;
}

void okl_parse_template(okl_parser *parser) {
  okl_template *generic = okl_arena_new(parser->arena, okl_template);
  generic->space = parser->space;
  okl_location where = okl_take(parser)->location;
  okl_expect(parser, '<');
  if (okl_at(parser, '>'))
    okl_syntax_error(parser, where, "OKL has no specialisations; overload the function");
  okl_enter_scope(parser);
  do parse_parameter(parser, generic);
  while (okl_accept(parser, ','));
  okl_expect(parser, '>');
  okl_symbol *function = parse_pattern(parser, generic);
  okl_leave_scope(parser);
  if (!parser->stuck_at) okl_bind_function(parser, (okl_overload){.function = function, .generic = generic});
}

/* ---- Arguments ---- */

static okl_template_argument parse_argument(okl_parser *parser) {
  okl_template_argument argument = {.is_given = true};
  if (okl_starts_type_name(parser, parser->token)) argument.type = okl_parse_type_name(parser);
  else okl_parse_template_integer(parser, &argument.value);
  return argument;
}

okl_template_arguments okl_parse_template_arguments(okl_parser *parser) {
  okl_template_arguments arguments = {0};
  okl_expect(parser, '<');
  if (okl_accept(parser, '>')) return arguments;
  do {
    okl_template_argument argument = parse_argument(parser);
    okl_push(parser->arena, &arguments, argument);
  } while (okl_accept(parser, ','));
  okl_expect(parser, '>');
  return arguments;
}

static bool are_alike(okl_template_argument a, okl_template_argument b) {
  if (!a.type || !b.type) return a.is_given == b.is_given && a.type == b.type && a.value == b.value;
  return okl_same_type(a.type, b.type) &&
         okl_element_type(a.type)->qualifiers == okl_element_type(b.type)->qualifiers;
}

typedef struct deduction {
  okl_parser *parser;
  const okl_template *generic;
  okl_template_argument *found;
  int written; /* How many of them the call spelt out. */
  bool conflicts;
} deduction;

static void conclude(deduction *self, int position, okl_template_argument argument) {
  if (position < self->written) return;
  argument.is_given = true;
  if (self->found[position].is_given) self->conflicts |= !are_alike(self->found[position], argument);
  self->found[position] = argument;
}

/* The variable that is the whole of an array's length, or NULL. */
static const okl_symbol *length_variable(const okl_type *array) {
  const okl_node *length = array->length_symbol ? array->length_symbol->definition : NULL;
  while (length && length->kind == OKL_NODE_CAST) length = length->first_child;
  return length && length->kind == OKL_NODE_VARIABLE ? length->symbol : NULL;
}

static void deduce(deduction *self, const okl_type *pattern, const okl_type *actual) {
  okl_unit *unit = self->parser->unit;
  okl_spend(self->parser, self->generic->parameters.count);
  for (int i = 0; i < self->generic->parameters.count; ++i) {
    const template_parameter *parameter = self->generic->parameters.items[i];
    if (pattern->alias == &parameter->stand_in) {
      unsigned kept =
          okl_element_type(actual)->qualifiers & ~pattern->qualifiers & (OKL_CONST | OKL_VOLATILE);
      conclude(self, i,
               (okl_template_argument){.type = okl_qualified(unit, okl_unqualified(unit, actual), kept)});
    } else if (parameter->variable && parameter->variable == length_variable(pattern) && actual->length > 0) {
      conclude(self, i, (okl_template_argument){.value = actual->length});
    }
  }
  if (pattern->base && pattern->kind == actual->kind) deduce(self, pattern->base, actual->base);
}

static void deduce_from_argument(deduction *self, const okl_type *pattern, okl_node *argument) {
  if (pattern->kind == OKL_TYPE_REFERENCE) deduce(self, pattern->base, okl_cpp_type_of(argument));
  else
    deduce(self, pattern,
           okl_unqualified(self->parser->unit, okl_cpp_type_of(okl_value_of(self->parser, argument))));
}

static bool suits(const template_parameter *parameter, okl_template_argument argument) {
  if (!argument.is_given) return parameter->fallback;
  return argument.type ? !parameter->variable && !okl_is_variably_modified(argument.type)
                       : parameter->variable != NULL;
}

/* ---- Instances ---- */

static okl_binding binding_for(okl_parser *parser, const template_parameter *parameter,
                               okl_template_argument argument) {
  if (!argument.is_given) {
    parser->token = parameter->fallback;
    if (parameter->variable) okl_parse_template_integer(parser, &argument.value);
    else argument.type = okl_parse_type_name(parser);
  }
  okl_binding binding = {.name = parameter->name->name, .location = parameter->name->location};
  binding.kind = parameter->variable ? OKL_BINDING_ENUMERATOR : OKL_BINDING_TYPEDEF;
  binding.type = argument.type;
  binding.value = argument.value;
  if (parameter->variable) binding.scalar = parameter->variable->type->scalar;
  return binding;
}

/* Returns the instance with its signature, but no body yet. */
static okl_instance *instance_for(okl_parser *parser, okl_template *generic,
                                  const okl_template_argument *arguments) {
  int count = generic->parameters.count;
  okl_spend(parser, generic->instances.count / 16);
  okl_each (known, &generic->instances) {
    int alike = 0;
    while (alike < count && are_alike((*known)->arguments[alike], arguments[alike])) ++alike;
    if (alike == count) return *known;
  }
  okl_instance *instance = okl_arena_new(parser->arena, okl_instance);
  *instance = (okl_instance){.generic = generic,
                             .arguments = arguments,
                             .bindings = okl_arena_array(parser->arena, okl_binding, count)};
  okl_detour detour = okl_begin_detour(parser, generic->space, generic->start);
  for (int i = 0; i < count; ++i)
    okl_bind(parser, instance->bindings[i] = binding_for(parser, generic->parameters.items[i], arguments[i]));
  if (!parser->stuck_at) parser->token = generic->start;
  instance->function = okl_parse_signature(parser, &instance->declarator);
  instance->body = parser->token;
  bool is_sound = !parser->stuck_at && instance->function->type->kind == OKL_TYPE_FUNCTION;
  okl_end_detour(parser, &detour);
  if (!is_sound) return NULL;
  okl_spend(parser, instance->body - generic->start);
  okl_push(parser->arena, &generic->instances, instance);
  return instance;
}

okl_instance *okl_match_template(okl_parser *parser, okl_template *generic, okl_template_arguments written,
                                 okl_node_list arguments) {
  int count = generic->parameters.count;
  if (written.count > count || arguments.count > generic->pattern->parameter_count) return NULL;
  deduction self = {parser, generic, okl_arena_array(parser->arena, okl_template_argument, count),
                    written.count, false};
  for (int i = 0; i < written.count; ++i) self.found[i] = written.items[i];
  for (int i = 0; i < arguments.count; ++i)
    deduce_from_argument(&self, generic->pattern->parameters[i], arguments.items[i]);
  for (int i = 0; i < count; ++i) self.conflicts |= !suits(generic->parameters.items[i], self.found[i]);
  return self.conflicts ? NULL : instance_for(parser, generic, self.found);
}

void okl_define_instance(okl_parser *parser, okl_instance *instance, okl_location use) {
  const okl_token *body = instance->body;
  if (!body) return;
  instance->body = NULL;
  int errors_before = parser->unit->error_count;
  okl_detour detour = okl_begin_detour(parser, instance->generic->space, body);
  for (int i = 0; i < instance->generic->parameters.count; ++i) okl_bind(parser, instance->bindings[i]);
  okl_parse_function_body(parser, instance->function, &instance->declarator);
  if (!parser->stuck_at) okl_spend(parser, parser->token - body);
  okl_end_detour(parser, &detour);
  if (parser->unit->error_count > errors_before)
    okl_note(parser->unit, use, "the template is used here, as '%s'",
             okl_type_name(parser->unit, instance->function->type));
}
