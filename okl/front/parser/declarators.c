/* Declarators: the pointers, arrays and parameter lists around a name. */
#include "okl/front/parser/declarations.h"
#include "okl/front/parser/expressions.h"

#include <inttypes.h>

static const int64_t most_bytes = INT64_C(1) << 47; /* Of one object: all that a process can address. */

/* One step from a type to a type derived from it. A declarator is read from its name outward, but its
 * type is built in the opposite order, so steps are stacked and then applied. */
typedef struct step {
  okl_type type; /* Lacks only its base. */
  okl_location location;
  okl_symbol **parameters;
  const okl_type *result; /* What follows a function's `->`, or NULL. */
  struct step *next;
} step;

static step *push_step(okl_parser *parser, step **steps, okl_type_kind kind, okl_location where) {
  step *added = okl_arena_new(parser->arena, step);
  *added = (step){.type.kind = kind, .location = where, .next = *steps};
  return *steps = added;
}

bool okl_is_complete(const okl_type *type) {
  switch (type->kind) {
  case OKL_TYPE_VOID:
  case OKL_TYPE_FUNCTION: return false;
  case OKL_TYPE_ARRAY: return type->length != OKL_UNKNOWN_LENGTH;
  case OKL_TYPE_RECORD: return type->record->complete;
  default: return true;
  }
}

bool okl_check_array_size(okl_parser *parser, const okl_type *element, int64_t length, okl_location where) {
  int64_t bytes = okl_size_of(element);
  if (length <= most_bytes / (bytes ? bytes : 1)) return true;
  okl_reject(parser, where, "this type is too large for any memory");
  return false;
}

const okl_type *okl_reference_to(okl_parser *parser, const okl_type *type) {
  return okl_copy_type(parser->unit,
                       &(okl_type){.kind = OKL_TYPE_REFERENCE, .base = type, .depth = type->depth + 1});
}

static unsigned parse_qualifiers(okl_parser *parser, okl_attributes *attributes) {
  for (unsigned qualifiers = 0;;) {
    okl_skip_decorations(parser);
    if (okl_at_attribute(parser)) okl_parse_attributes(parser, attributes);
    else if (okl_accept_keyword(parser, OKL_KEYWORD_CONST)) qualifiers |= OKL_CONST;
    else if (okl_accept_keyword(parser, OKL_KEYWORD_VOLATILE)) qualifiers |= OKL_VOLATILE;
    else if (okl_accept_keyword(parser, OKL_KEYWORD_RESTRICT))
      qualifiers |= parser->unit->request->ignore_restrict ? 0 : OKL_RESTRICT;
    else return qualifiers;
  }
}

static void set_length(okl_parser *parser, okl_type *array, okl_node *length) {
  okl_value value = {.i = 1};
  if (!okl_is_wrong(length) && !okl_fold(length, &value)) {
    array->length = OKL_RUN_TIME_LENGTH;
    array->length_symbol = okl_new_length(parser, length);
    return;
  }
  if (value.i < 0)
    okl_reject(parser, length->location, "an array's size cannot be negative, but this is %" PRId64, value.i);
  if (value.i == 0) okl_warning(parser->unit, length->location, "an array of size 0 is given one element");
  array->length = value.i > 0 ? value.i : 1;
}

static void parse_array_suffix(okl_parser *parser, okl_declarator *declarator, step *array) {
  okl_accept_keyword(parser, OKL_KEYWORD_STATIC);
  array->type.qualifiers = parse_qualifiers(parser, &declarator->attributes); /* For a parameter's pointer. */
  okl_accept_keyword(parser, OKL_KEYWORD_STATIC);
  if (okl_at(parser, ']')) {
    array->type.length = OKL_UNKNOWN_LENGTH;
  } else if (okl_at(parser, '*') && okl_after(parser->token)->kind == ']') {
    array->type.length = OKL_RUN_TIME_LENGTH;
    array->type.length_symbol =
        okl_new_length(parser, okl_make_integer(parser->unit, OKL_I64, 1, okl_take(parser)->location));
  } else {
    set_length(parser, &array->type,
               okl_require_integer(parser, okl_parse_assignment(parser), "an array's size"));
  }
  okl_expect(parser, ']');
}

static bool is_local(const okl_node *node, const void *context) {
  (void)context;
  return node->kind == OKL_NODE_VARIABLE && node->symbol->storage != OKL_STORAGE_CONSTANT &&
         !(node->symbol->storage == OKL_STORAGE_FUNCTION && node->symbol->definition);
}

static void parse_default_argument(okl_parser *parser, const okl_symbol *parameter) {
  okl_node *value = okl_at(parser, '{')
                        ? okl_parse_compound_literal(parser, parameter->type, parser->token->location)
                        : okl_parse_assignment(parser);
  if (parser->in_pattern) return;
  const okl_node *local = okl_search(value, is_local, NULL);
  if (local)
    value = okl_reject(parser, local->location,
                       "a default argument can name only constants, and functions that have a body");
  okl_map_put(parser->arena, &parser->defaults, parameter,
              okl_convert_to(parser, parameter->type, value, "in a default argument"));
}

static okl_symbol *parse_parameter(okl_parser *parser) {
  okl_specifiers specifiers = {0};
  okl_declarator declarator;
  okl_parse_specifiers(parser, &specifiers);
  okl_require_plain_type(parser, &specifiers, "a parameter");
  okl_parse_declarator(parser, &specifiers, NULL, &declarator);
  /* On an array parameter, @shared only documents what callers pass. */
  const okl_type *base = declarator.type->base;
  unsigned allowed = OKL_POINTER_ATTRIBUTES | OKL_DIM_ATTRIBUTES | (base ? 1 << OKL_AT_SHARED : 0);
  const okl_type *value = base && declarator.type->kind == OKL_TYPE_REFERENCE ? base : declarator.type;
  if (value->kind == OKL_TYPE_SCALAR || value->kind == OKL_TYPE_ERROR) allowed |= 1 << OKL_AT_SPECIALIZE;
  okl_allow_attributes(parser, &declarator.attributes, allowed);
  const okl_dim *dim = okl_finish_parameter_dim(parser, &declarator.attributes, declarator.type);
  const okl_type *type = declarator.type;
  if (type->kind == OKL_TYPE_ARRAY)
    type = okl_qualified(parser->unit, okl_pointer_to(parser->unit, type->base), declarator.in_brackets);
  else if (type->kind == OKL_TYPE_FUNCTION) type = okl_pointer_to(parser->unit, type);
  else if (type->kind == OKL_TYPE_VOID)
    type = okl_reject(parser, declarator.location, "a parameter cannot be void")->type;
  declarator.type = okl_apply_pointer_attributes(parser, &declarator.attributes, type);

  okl_symbol *parameter = okl_symbol_for(parser, &declarator, OKL_STORAGE_PARAMETER);
  parameter->dim = dim;
  parameter->is_specialized = declarator.attributes.written[OKL_AT_SPECIALIZE];
  if (parameter->name) okl_bind_symbol(parser, parameter);
  if (okl_accept(parser, '=')) parse_default_argument(parser, parameter);
  return parameter;
}

static void parse_parameters(okl_parser *parser, step *function) {
  okl_symbols parameters = {0};
  if (okl_keyword_of(parser->token) == OKL_KEYWORD_VOID && okl_after(parser->token)->kind == ')')
    okl_take(parser);
  okl_enter_scope(parser);
  for (bool has_more = !okl_at(parser, ')'); has_more; has_more = okl_accept(parser, ',')) {
    if ((function->type.variadic = okl_accept(parser, OKL_TOKEN_ELLIPSIS))) break;
    okl_symbol *parameter = parse_parameter(parser);
    okl_push(parser->arena, &parameters, parameter);
  }
  if (okl_at(parser, ';') || okl_at(parser, OKL_TOKEN_NAME)) okl_expected(parser, "',' or ')'");
  okl_expect(parser, ')');
  if (okl_is_word(parser->token, "noexcept")) okl_take(parser);
  if (okl_accept(parser, OKL_TOKEN_ARROW)) function->result = okl_parse_type_name(parser);
  okl_leave_scope(parser);
  if (!parameters.count) return;

  const okl_type **types = okl_arena_array(parser->arena, const okl_type *, parameters.count);
  for (int i = 0; i < parameters.count; ++i) {
    types[i] = parameters.items[i]->type;
    if (types[i]->depth > function->type.depth) function->type.depth = types[i]->depth;
  }
  function->type.parameters = types;
  function->type.parameter_count = parameters.count;
  function->parameters = parameters.items;
}

/* Whether the `(` at the cursor surrounds a declarator, rather than opening a parameter list. */
static bool at_nested_declarator(okl_parser *parser) {
  const okl_token *next = okl_after(parser->token);
  if (!okl_at(parser, '(')) return false;
  return okl_is_one_of(next, "*&([") || (okl_is_identifier(next) && okl_after(next)->kind != OKL_TOKEN_NAME &&
                                         !okl_starts_type(parser, next));
}

/* Whether the `(` at the cursor holds a variable's value, as in `double a(1)`, rather than parameters. */
static bool at_construction(okl_parser *parser) {
  const okl_token *next = okl_after(parser->token);
  if (!okl_at(parser, '(') || okl_starts_type_name(parser, next)) return false;
  if (okl_starts_type(parser, next)) /* `double (*rows)[3]` is a parameter, and `double(n)` a value. */
    return !okl_is_one_of(okl_look_up(parser, next).token + 2, "*&(");
  if (next->kind != OKL_TOKEN_NAME) return next->kind == OKL_TOKEN_NUMBER || okl_is_one_of(next, "-+~!*&(");
  okl_named named = okl_look_up(parser, next);
  return okl_after(named.token)->kind == '(' || (named.binding && !named.binding->type) ||
         okl_predefined_value(parser, next);
}

static void parse_steps(okl_parser *parser, const char *what, okl_declarator *out, step **steps);

static void parse_direct_declarator(okl_parser *parser, const char *what, okl_declarator *out, step **steps) {
  out->location = parser->token->location;
  if (at_nested_declarator(parser)) {
    okl_take(parser);
    parse_steps(parser, what, out, steps);
    okl_expect(parser, ')');
  } else if (okl_is_identifier(parser->token)) {
    out->name = okl_take(parser)->name;
    if (okl_is_word(parser->previous, "operator") && !okl_at(parser, ';') && !okl_at(parser, ',') &&
        okl_after(parser->token)->kind == '(')
      okl_syntax_error(parser, out->location, "OKL has no operator overloading; use a named function");
    if (okl_at(parser, OKL_TOKEN_SCOPE))
      okl_syntax_error(parser, out->location,
                       "a declaration's name cannot be qualified; put it inside its namespace");
    if (at_construction(parser)) return;
  } else if (what) {
    okl_expected(parser, what);
  }
  for (;;) {
    okl_location where = parser->token->location;
    if (okl_accept(parser, '(')) parse_parameters(parser, push_step(parser, steps, OKL_TYPE_FUNCTION, where));
    else if (okl_accept(parser, '['))
      parse_array_suffix(parser, out, push_step(parser, steps, OKL_TYPE_ARRAY, where));
    else return;
  }
}

static void parse_steps(okl_parser *parser, const char *what, okl_declarator *out, step **steps) {
  okl_descend(parser);
  if (okl_at(parser, '*') || okl_at(parser, '&')) {
    const okl_token *sign = okl_take(parser);
    unsigned qualifiers = parse_qualifiers(parser, &out->attributes);
    parse_steps(parser, what, out, steps);
    if (sign->kind == '*')
      push_step(parser, steps, OKL_TYPE_POINTER, sign->location)->type.qualifiers = qualifiers;
    else push_step(parser, steps, OKL_TYPE_REFERENCE, sign->location);
  } else {
    parse_direct_declarator(parser, what, out, steps);
  }
  okl_ascend(parser);
}

/* Returns the start of a message if C allows no such derived type. */
static const char *step_problem(const okl_parser *parser, okl_type_kind kind, const okl_type *base) {
  bool is_reference = base->kind == OKL_TYPE_REFERENCE;
  switch (kind) {
  case OKL_TYPE_POINTER: return is_reference ? "there can be no pointer to" : NULL;
  case OKL_TYPE_ARRAY: return is_reference || !okl_is_complete(base) ? "there can be no array of" : NULL;
  case OKL_TYPE_FUNCTION:
    return base->kind == OKL_TYPE_ARRAY || base->kind == OKL_TYPE_FUNCTION || okl_is_variably_modified(base)
               ? "a function cannot return"
               : NULL;
  default:
    return is_reference || !okl_is_complete(base) || (okl_is_variable_array(base) && !parser->in_pattern)
               ? "there can be no reference to"
               : NULL;
  }
}

static const okl_type *apply_step(okl_parser *parser, step *next, const okl_type *base) {
  okl_type *type = &next->type;
  const char *problem = step_problem(parser, type->kind, base);
  if (problem)
    return okl_reject(parser, next->location, "%s '%s'", problem, okl_type_name(parser->unit, base))->type;
  if (base->kind == OKL_TYPE_ERROR && type->kind != OKL_TYPE_FUNCTION) return base;
  if (type->kind == OKL_TYPE_ARRAY && !okl_check_array_size(parser, base, type->length, next->location))
    return okl_error_type();
  if (type->kind == OKL_TYPE_ARRAY) type->qualifiers = 0;
  if ((type->returns_reference = base->kind == OKL_TYPE_REFERENCE))
    base = okl_pointer_to(parser->unit, base->base);
  type->base = type->kind == OKL_TYPE_FUNCTION ? okl_unqualified(parser->unit, base) : base;
  type->depth = 1 + (type->depth > base->depth ? type->depth : base->depth);
  okl_check_depth(parser, type->depth, next->location);
  return type;
}

static void stand_in_for_auto(okl_parser *parser, const step *steps, okl_declarator *out) {
  bool is_function = steps && steps->type.kind == OKL_TYPE_FUNCTION;
  if (steps && (steps->next || steps->type.kind == OKL_TYPE_ARRAY))
    okl_syntax_error(parser, out->location,
                     "'auto' can declare only a variable, a pointer, a reference or a function's value");
  out->deduces_result = is_function && !steps->result;
  if (out->deduces_result && !okl_at(parser, '{'))
    okl_syntax_error(parser, out->location, "a function that returns 'auto' needs its body here");
  /* Until a variable's initialiser gives the type, any complete one stands in for it. */
  if (!is_function) out->type = okl_qualified(parser->unit, okl_scalar_type(OKL_I32), out->type->qualifiers);
  else if (steps->result) out->type = steps->result;
}

void okl_parse_declarator(okl_parser *parser, const okl_specifiers *specifiers, const char *what,
                          okl_declarator *out) {
  *out = (okl_declarator){.type = specifiers->type,
                          .attributes = specifiers->attributes,
                          .is_constexpr = specifiers->is_constexpr};
  step *steps = NULL;
  okl_parse_attributes(parser, &out->attributes);
  parse_steps(parser, what, out, &steps);
  okl_skip_decorations(parser);
  okl_parse_attributes(parser, &out->attributes);
  if (specifiers->is_deduced) stand_in_for_auto(parser, steps, out);
  for (; steps; steps = steps->next) {
    if (steps->result && !specifiers->is_deduced)
      okl_reject(parser, steps->location, "a function with '->' must begin with 'auto'");
    out->in_brackets = steps->type.qualifiers;
    out->parameters = steps->parameters;
    out->type = apply_step(parser, steps, out->type);
  }
}

const okl_type *okl_parse_type_name(okl_parser *parser) {
  okl_specifiers specifiers = {0};
  okl_declarator declarator;
  okl_parse_specifiers(parser, &specifiers);
  okl_require_plain_type(parser, &specifiers, "a type's name");
  okl_parse_declarator(parser, &specifiers, NULL, &declarator);
  if (declarator.name)
    okl_syntax_error(parser, declarator.location, "expected only a type, without the name '%s'",
                     declarator.name->text);
  okl_allow_attributes(parser, &declarator.attributes, OKL_POINTER_ATTRIBUTES);
  return okl_apply_pointer_attributes(parser, &declarator.attributes, declarator.type);
}
