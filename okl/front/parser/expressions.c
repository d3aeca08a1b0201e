/* The grammar of expressions. Their types are the business of operators.c, calls.c and conversions.c. */
#include "okl/front/parser/expressions.h"
#include "okl/front/parser/functions.h"
#include "okl/front/parser/library.h"

#include <math.h>

static okl_node *parse_unary(okl_parser *parser);

/* Makes a double a float, unless that would turn it to zero or infinity. */
static bool narrow_literal(okl_literal *literal) {
  okl_value narrow = okl_convert(literal->value, OKL_F64, OKL_F32);
  if (isinf(narrow.f32) || (narrow.f32 == 0 && literal->value.f64 != 0)) return false;
  literal->scalar = OKL_F32;
  literal->value = narrow;
  return true;
}

static okl_node *parse_number(okl_parser *parser) {
  const okl_token *token = okl_take(parser);
  okl_literal literal = {0};
  if (!okl_read_literal(parser->unit, token, &literal)) return okl_wrong_expression(parser, token->location);
  bool is_narrowed =
      literal.scalar == OKL_F64 && okl_default_real(parser) == OKL_F32 && narrow_literal(&literal);
  okl_node *node =
      okl_make_constant(parser->unit, okl_scalar_type(literal.scalar), literal.value, token->location);
  if (literal.is_imaginary)
    return okl_make_complex(parser, okl_common_complex(parser, OKL_OPERANDS(node), false), NULL, node);
  if (token->kind == OKL_TOKEN_NUMBER && !is_narrowed) node->spelling = token->name->text;
  return node;
}

okl_node *okl_parse_string(okl_parser *parser) {
  okl_location where = parser->token->location;
  okl_text text = {.arena = parser->arena};
  if (!okl_at(parser, OKL_TOKEN_STRING)) okl_expected(parser, "a string");
  while (okl_at(parser, OKL_TOKEN_STRING)) okl_read_string(parser->unit, okl_take(parser), &text);
  const okl_type *type = okl_array_of(parser->unit, okl_scalar_type(OKL_I8), text.length + 1);
  okl_node *node = okl_node_new(parser->unit, OKL_NODE_STRING, type, where, NULL);
  node->string = okl_text_string(&text);
  return node;
}

/* Where `callee` is one known function, a struct may be given in braces. */
static okl_node *parse_argument(okl_parser *parser, const okl_type *callee, int position) {
  if (!okl_at(parser, '{') || !callee || callee->kind != OKL_TYPE_FUNCTION ||
      position >= callee->parameter_count)
    return okl_parse_assignment(parser);
  const okl_type *type = callee->parameters[position];
  if (type->kind == OKL_TYPE_REFERENCE && type->base->qualifiers & OKL_CONST) type = type->base;
  return type->record ? okl_parse_compound_literal(parser, type, parser->token->location)
                      : okl_parse_assignment(parser);
}

static okl_node_list parse_arguments_of(okl_parser *parser, const okl_type *callee) {
  okl_node_list arguments = {0};
  okl_expect(parser, '(');
  if (okl_accept(parser, ')')) return arguments;
  do {
    okl_node *argument = parse_argument(parser, callee, arguments.count);
    okl_push(parser->arena, &arguments, argument);
  } while (okl_accept(parser, ','));
  okl_expect(parser, ')');
  return arguments;
}

okl_node_list okl_parse_arguments(okl_parser *parser) { return parse_arguments_of(parser, NULL); }

okl_node *okl_parse_compound_literal(okl_parser *parser, const okl_type *type, okl_location where) {
  bool is_object =
      type->kind == OKL_TYPE_ARRAY || (okl_is_complete(type) && type->kind != OKL_TYPE_REFERENCE);
  if (!is_object)
    type = okl_reject(parser, where, "there can be no value of type '%s'", okl_type_name(parser->unit, type))
               ->type;
  okl_node *initializer = okl_parse_initializer(parser, &type);
  if (okl_is_wrong(initializer)) return initializer;
  if (type->record && initializer->kind != OKL_NODE_INITIALIZER)
    return okl_make_temporary(parser, type, initializer);
  return okl_node_new(parser->unit, OKL_NODE_LITERAL, type, where, initializer);
}

okl_node *okl_parse_construction(okl_parser *parser, const okl_type *type, okl_location where) {
  okl_node_list arguments = okl_parse_arguments(parser);
  bool is_copy = arguments.count == 1 && arguments.items[0]->type->record;
  if (okl_is_vector(type) && !is_copy) return okl_construct_vector(parser, type, arguments, where);
  if (okl_is_complex(type) && arguments.count == 2)
    return okl_make_complex(parser, type, arguments.items[0], arguments.items[1]);
  if (type->kind == OKL_TYPE_SCALAR && !arguments.count) return okl_zero_initializer(parser, type, where);
  if (type->record && !arguments.count && okl_is_complete(type))
    return okl_node_new(parser->unit, OKL_NODE_LITERAL, type, where,
                        okl_zero_initializer(parser, type, where));
  if (arguments.count != 1)
    return okl_reject(parser, where, "OKL has no constructors; put the members in braces");
  if (type->kind == OKL_TYPE_REFERENCE)
    return okl_convert_to(parser, type, arguments.items[0], "in an initialiser");
  return okl_explicit_cast(parser, type, arguments.items[0], where);
}

/* `double(x)`, `double4(x, y, z, w)` and `point{x, y}`, as C++ has them. */
static okl_node *parse_functional_cast(okl_parser *parser) {
  okl_location where = parser->token->location;
  okl_specifiers specifiers = {0};
  okl_parse_specifiers(parser, &specifiers);
  okl_require_plain_type(parser, &specifiers, "a cast");
  const okl_type *type = specifiers.type;
  if (okl_at(parser, '{')) return okl_parse_compound_literal(parser, type, where);
  if (!okl_at(parser, '(')) {
    okl_syntax_error(parser, where, "expected an expression, not a type");
    return okl_wrong_expression(parser, where);
  }
  return okl_parse_construction(parser, type, where);
}

static okl_node *parse_named_cast(okl_parser *parser) {
  okl_location where = okl_take(parser)->location;
  okl_expect(parser, '<');
  const okl_type *type = okl_parse_type_name(parser);
  okl_expect(parser, '>');
  okl_expect(parser, '(');
  okl_node *operand = okl_parse_expression(parser);
  okl_expect(parser, ')');
  return okl_explicit_cast(parser, type, operand, where);
}

static okl_node *use_binding(okl_parser *parser, const okl_token *token, const okl_binding *binding) {
  if (binding->kind == OKL_BINDING_ENUMERATOR)
    return okl_make_integer(parser->unit, binding->scalar, binding->value, token->location);
  if (binding->layout) return okl_parse_layout_access(parser, binding->layout, NULL, token->location);
  if (binding->kind == OKL_BINDING_NAMESPACE)
    return okl_reject(parser, token->location, "'%s' is a namespace, not a value", token->name->text);
  if (binding->kind == OKL_BINDING_AMBIGUOUS)
    return okl_reject(parser, token->location, "'using' has given '%s' two meanings; name its namespace",
                      token->name->text);
  if (binding->overloads && (binding->overloads->next || binding->overloads->generic))
    return okl_call_overloaded(parser, token, binding->overloads);
  if (!binding->symbol)
    return okl_reject(parser, token->location,
                      "'%s' is declared extern, but has no definition above this use", token->name->text);
  okl_node *variable = okl_make_variable(parser->unit, binding->symbol, token->location);
  bool is_function = binding->symbol->storage == OKL_STORAGE_FUNCTION;
  if (is_function && !okl_at(parser, '(') && (!binding->symbol->definition || binding->symbol->is_kernel))
    okl_push(parser->arena, &parser->early_uses, variable);
  return variable;
}

/* Whether `name(...)` can mean the user's own declaration. A kernel or variable called `max` leaves the
 * built-in usable. */
static bool is_callable(const okl_binding *binding) {
  const okl_symbol *symbol = binding ? binding->symbol : NULL;
  if (!symbol || symbol->is_kernel) return binding && binding->layout;
  const okl_type *type = symbol->type->kind == OKL_TYPE_POINTER ? symbol->type->base : symbol->type;
  return symbol->dim || type->kind == OKL_TYPE_FUNCTION;
}

static okl_node *reject_name(okl_parser *parser, okl_named named) {
  const okl_token *token = named.token;
  const char *name = token->name->text;
  if (okl_at(parser, OKL_TOKEN_SCOPE))
    okl_syntax_error(parser, token->location, "'%s' is not a namespace", name);
  else if (okl_at(parser, '<') && okl_starts_type(parser, okl_after(parser->token)))
    okl_syntax_error(parser, token->location, "there is no function template named '%s'", name);
  else if (!named.may_be_built_in)
    okl_reject(parser, token->location, "'%s' has no member '%s'", token[-2].name->text, name);
  else if (okl_is_builtin_name(parser, token->name))
    okl_reject(parser, token->location, "undeclared name '%s'; the built-in function can only be called",
               name);
  else okl_report_undeclared(parser, token, okl_at(parser, '(') ? OKL_USED_AS_FUNCTION : OKL_USED_AS_VALUE);
  return okl_wrong_expression(parser, token->location);
}

static okl_node *parse_name(okl_parser *parser, okl_named named) {
  const okl_token *token = named.token;
  okl_take_name(parser, named);
  if (parser->stuck_at) return okl_wrong_expression(parser, token->location);
  const okl_name *name = token->name;
  if (okl_at(parser, '(') && named.may_be_built_in && !is_callable(named.binding) &&
      okl_is_builtin_name(parser, name))
    return okl_check_builtin_call(parser, name, okl_parse_arguments(parser), token->location);
  if (named.binding) return use_binding(parser, token, named.binding);
  if (!named.may_be_built_in) return reject_name(parser, named);

  okl_node *value = okl_predefined_value(parser, token);
  if (value || (value = okl_parse_standard_form(parser, token))) return value;
  if (!okl_is_vendor_name(name)) return reject_name(parser, named);
  value = okl_pass_through(parser, name, okl_scalar_type(OKL_I32), (okl_node_list){0}, token->location);
  value->flags |= OKL_BARE_NAME;
  return value;
}

static bool at_parenthesized_type(okl_parser *parser) {
  return okl_at(parser, '(') && okl_starts_type_name(parser, parser->token + 1);
}

static const okl_type *parse_parenthesized_type(okl_parser *parser) {
  okl_take(parser);
  const okl_type *type = okl_parse_type_name(parser);
  okl_expect(parser, ')');
  return type;
}

static okl_node *parse_parenthesized(okl_parser *parser) {
  okl_take(parser);
  if (okl_at(parser, '{'))
    okl_syntax_error(parser, parser->token->location, "OKL has no statement expressions; use a function");
  ++parser->open_parentheses;
  okl_node *inner = okl_parse_expression(parser);
  --parser->open_parentheses;
  okl_expect(parser, ')');
  inner->flags |= OKL_PARENTHESIZED;
  return inner;
}

static okl_node *parse_primary(okl_parser *parser) {
  const okl_token *token = parser->token;
  okl_keyword keyword = okl_keyword_of(token);
  if (token->kind == OKL_TOKEN_NUMBER || token->kind == OKL_TOKEN_CHARACTER) return parse_number(parser);
  if (token->kind == OKL_TOKEN_STRING) return okl_parse_string(parser);
  if (token->kind == '(') return parse_parenthesized(parser);
  if (token->kind == '@' && okl_is_layout_measure(token + 1)) return okl_parse_layout_measure(parser);
  if (token->kind == '@') return okl_parse_collective(parser);
  if (keyword == OKL_KEYWORD_NAMED_CAST) return parse_named_cast(parser);
  if (!keyword && (token->kind == OKL_TOKEN_NAME || token->kind == OKL_TOKEN_SCOPE)) {
    okl_named named = okl_look_up(parser, token);
    return okl_type_named(parser, named) ? parse_functional_cast(parser) : parse_name(parser, named);
  }
  if (okl_starts_type(parser, token)) return parse_functional_cast(parser);
  if (token->kind == '[') okl_syntax_error(parser, token->location, "OKL has no lambdas; use a function");
  else okl_expected(parser, "an expression");
  return okl_wrong_expression(parser, token->location);
}

static okl_node *parse_postfix(okl_parser *parser, okl_node *node) {
  for (;; okl_check_height(parser, node)) {
    const okl_token *sign = parser->token;
    if (okl_accept(parser, '[')) {
      okl_node *index = okl_parse_expression(parser);
      okl_expect(parser, ']');
      node = okl_check_index(parser, node, index, sign->location);
    } else if (okl_at(parser, '(')) {
      const okl_dim *dim = okl_dim_of(node);
      node = dim && dim->layout_text
                 ? okl_parse_layout_access(parser, okl_layout_of_dim(parser, dim, node->location), node,
                                           node->location)
                 : okl_check_call(parser, node, parse_arguments_of(parser, node->type));
    } else if (okl_accept(parser, '.') || okl_accept(parser, OKL_TOKEN_ARROW)) {
      const okl_token *name = okl_expect_identifier(parser, "a member's name");
      if (name) node = okl_check_member(parser, node, sign, name);
    } else if (okl_accept(parser, OKL_TOKEN_INCREMENT) || okl_accept(parser, OKL_TOKEN_DECREMENT)) {
      node = okl_check_increment(parser, sign, node, OKL_POSTFIX);
    } else {
      return node;
    }
  }
}

/* A cast, or a compound literal and what follows it. */
static okl_node *parse_cast(okl_parser *parser) {
  okl_location where = parser->token->location;
  const okl_type *type = parse_parenthesized_type(parser);
  if (okl_at(parser, '{')) return parse_postfix(parser, okl_parse_compound_literal(parser, type, where));
  return okl_explicit_cast(parser, type, parse_unary(parser), where);
}

static const okl_type *parse_measured_type(okl_parser *parser) {
  okl_location where = parser->token->location;
  okl_node *operand;
  if (at_parenthesized_type(parser)) {
    const okl_type *type = parse_parenthesized_type(parser);
    if (!okl_at(parser, '{')) return type;
    operand = parse_postfix(parser, okl_parse_compound_literal(parser, type, where));
  } else {
    operand = parse_unary(parser);
  }
  if (okl_is_bit_field(operand)) okl_reject(parser, where, "a bit-field has no size in bytes");
  return operand->type;
}

/* sizeof and _Alignof. */
static okl_node *parse_measure(okl_parser *parser) {
  const okl_token *keyword = okl_take(parser);
  int early_uses = parser->early_uses.count, symbols = parser->file->symbols.count;
  const okl_type *type = parse_measured_type(parser);
  /* The operand is not evaluated, but a template's instance that it made may be. */
  if (!okl_is_variable_array(type) && parser->file->symbols.count == symbols)
    parser->early_uses.count = early_uses;
  if (type->kind == OKL_TYPE_ERROR) return okl_wrong_expression(parser, keyword->location);
  if (type->kind == OKL_TYPE_REFERENCE) type = type->base;
  if (!okl_is_complete(type))
    return okl_reject(parser, keyword->location, "'%s' has no known size", okl_type_name(parser->unit, type));
  if (okl_keyword_of(keyword) == OKL_KEYWORD_SIZEOF)
    return okl_size_expression(parser, type, keyword->location);
  return okl_make_integer(parser->unit, OKL_U64, okl_alignment_of(type), keyword->location);
}

static okl_node *parse_unary(okl_parser *parser) {
  const okl_token *sign = parser->token;
  okl_keyword keyword = okl_keyword_of(sign);
  okl_node *node;
  okl_descend(parser);
  switch (sign->kind) {
  case '+':
  case '-':
  case '~':
  case '!':
  case '*':
  case '&':
    okl_take(parser);
    node = okl_check_unary(parser, sign, parse_unary(parser));
    break;
  case OKL_TOKEN_INCREMENT:
  case OKL_TOKEN_DECREMENT:
    okl_take(parser);
    node = okl_check_increment(parser, sign, parse_unary(parser), OKL_PREFIX);
    break;
  default:
    if (keyword == OKL_KEYWORD_SIZEOF || keyword == OKL_KEYWORD_ALIGNOF) node = parse_measure(parser);
    else if (at_parenthesized_type(parser)) node = parse_cast(parser);
    else node = parse_postfix(parser, parse_primary(parser));
  }
  okl_ascend(parser);
  return okl_check_height(parser, node);
}

/* OCCA reads `(a; + b)` as `(a + b)`, and applications hold such sums. */
static void skip_stray_semicolon(okl_parser *parser) {
  okl_token_kind next = okl_after(parser->token)->kind;
  if (parser->open_parentheses && okl_at(parser, ';') && (next == '+' || next == '-'))
    okl_warning(parser->unit, okl_take(parser)->location, "ignoring this ';' inside parentheses");
}

/* Parses the operators that bind tighter than `precedence`. */
static okl_node *parse_binary(okl_parser *parser, int precedence) {
  okl_node *left = parse_unary(parser);
  skip_stray_semicolon(parser);
  while (okl_infix_of[parser->token->kind].precedence > precedence) {
    const okl_token *sign = okl_take(parser);
    okl_node *right = parse_binary(parser, okl_infix_of[sign->kind].precedence);
    if (sign->kind == OKL_TOKEN_AND) left = okl_check_logical(parser, OKL_NODE_AND, left, right);
    else if (sign->kind == OKL_TOKEN_OR) left = okl_check_logical(parser, OKL_NODE_OR, left, right);
    else left = okl_check_binary(parser, okl_infix_of[sign->kind].op, left, right, sign->location);
    okl_check_height(parser, left);
  }
  return left;
}

static okl_node *parse_conditional(okl_parser *parser) {
  okl_node *condition = parse_binary(parser, 0);
  okl_location where = parser->token->location;
  if (!okl_accept(parser, '?')) return condition;
  okl_descend(parser);
  okl_node *then = okl_parse_expression(parser);
  okl_expect(parser, ':');
  okl_node *otherwise = okl_parse_assignment(parser); /* C++ allows `c ? a = 1 : b = 2`. */
  okl_ascend(parser);
  return okl_check_height(parser, okl_check_conditional(parser, condition, then, otherwise, where));
}

/* Nothing can catch what a kernel throws, so that ends the program. */
static okl_node *parse_throw(okl_parser *parser) {
  okl_unit *unit = parser->unit;
  okl_location where = okl_take(parser)->location;
  if (!okl_is_cpu_mode(unit->request->mode))
    okl_reject(parser, where, "a GPU has no exceptions; store an error code in memory");
  else okl_warning(unit, where, "OKL has no exceptions, so this 'throw' ends the program");
  okl_node *trap = okl_pass_through(parser, okl_intern_string(unit, "__builtin_trap"), okl_void_type(),
                                    (okl_node_list){0}, where);
  if (okl_at(parser, ';')) return trap;
  okl_descend(parser);
  okl_node *thrown = okl_explicit_cast(parser, okl_void_type(), okl_parse_assignment(parser), where);
  okl_ascend(parser);
  return okl_check_height(parser, okl_node_new(unit, OKL_NODE_COMMA, okl_void_type(), where, thrown, trap));
}

okl_node *okl_parse_assignment(okl_parser *parser) {
  if (okl_keyword_of(parser->token) == OKL_KEYWORD_REFUSED && okl_is_word(parser->token, "throw"))
    return parse_throw(parser);
  okl_node *target = parse_conditional(parser);
  const okl_token *sign = parser->token;
  if (sign->kind != '=' && sign->kind < OKL_TOKEN_ADD_ASSIGN) return target;
  okl_take(parser);
  okl_descend(parser);
  okl_node *value = okl_at(parser, '{') && target->type->kind != OKL_TYPE_ARRAY
                        ? okl_parse_compound_literal(parser, okl_unqualified(parser->unit, target->type),
                                                     parser->token->location)
                        : okl_parse_assignment(parser);
  okl_ascend(parser);
  if (sign->kind == '=')
    return okl_check_height(parser, okl_check_assign(parser, target, value, sign->location));
  return okl_check_height(
      parser, okl_check_update(parser, sign->kind - OKL_TOKEN_ADD_ASSIGN, target, value, sign->location));
}

okl_node *okl_parse_expression(okl_parser *parser) {
  okl_node *node = okl_parse_assignment(parser);
  while (okl_accept(parser, ',')) {
    okl_node *second = okl_value_of(parser, okl_parse_assignment(parser));
    node = okl_check_height(parser, okl_make_comma(parser->unit, okl_value_of(parser, node), second));
  }
  return node;
}

static bool require_constant(okl_parser *parser, okl_node *node, const char *what, int64_t *out) {
  node = okl_require_integer(parser, node, what);
  okl_value value;
  if (okl_fold(node, &value)) {
    *out = value.i;
    return true;
  }
  if (!okl_is_wrong(node)) okl_reject(parser, node->location, "%s must be a compile-time constant", what);
  return false;
}

bool okl_parse_integer(okl_parser *parser, const char *what, int64_t *out) {
  return require_constant(parser, parse_conditional(parser), what, out);
}

void okl_parse_template_integer(okl_parser *parser, int64_t *out) {
  require_constant(parser, parse_binary(parser, okl_infix_of['>'].precedence), "a template's argument", out);
}
