/* Reads and checks @inclusive_scan, @exclusive_scan, @broadcast and @shuffle. */
#include "okl/front/parser/expressions.h"
#include "okl/front/parser/functions.h"
#include "okl/front/parser/library.h"
#include "okl/tree/collective.h"

#include <math.h>

static const char *const names[OKL_COLLECTIVE_FORMS] = {"@inclusive_scan", "@exclusive_scan", "@broadcast",
                                                        "@shuffle"};

static okl_collective_form form_named(const okl_token *name) {
  okl_collective_form form = 0;
  while (form < OKL_COLLECTIVE_FORMS && !okl_is_word(name, names[form] + 1)) ++form;
  return form;
}

bool okl_is_collective_name(const okl_token *name) { return form_named(name) != OKL_COLLECTIVE_FORMS; }

static okl_node *parse_value(okl_parser *parser, const okl_collective *collective) {
  okl_node *value = okl_value_of(parser, okl_parse_assignment(parser));
  const okl_type *type = value->type;
  const char *problem = type->kind == OKL_TYPE_VOID ? "has no value"
                        : okl_holds_pointer(type)   ? "is or holds a pointer; pass an index"
                        : type->record && type->record->has_const_member ? "has a const member"
                                                                         : NULL;
  if (!problem) return value;
  return okl_reject(parser, value->location, "%s cannot pass '%s' between lanes, since it %s",
                    collective->builtin.name, okl_type_name(parser->unit, type), problem);
}

/* ---- Scans ---- */

typedef struct scan {
  okl_parser *parser;
  okl_collective *collective;
  const okl_token *operation, *comma; /* An operator or a function's name, and what ends it. */
} scan;

static bool is_operator(const okl_token *token) { return okl_is_one_of(token, "+*&|^"); }

static void skip_operation(okl_parser *parser) {
  if (is_operator(parser->token)) {
    okl_take(parser);
  } else if (okl_at(parser, OKL_TOKEN_NAME) || okl_at(parser, OKL_TOKEN_SCOPE)) {
    okl_take_name(parser, okl_look_up(parser, parser->token));
    if (okl_at(parser, '<')) okl_parse_template_arguments(parser);
  } else {
    okl_expected(parser, "one of '+ * & | ^', or the name of a function such as 'max'");
  }
}

typedef OKL_LIST(okl_token) token_list;

static void add_token(const scan *s, token_list *tokens, int kind, const char *text) {
  okl_token token = {.kind = (uint8_t)kind, .location = s->operation->location};
  token.name = okl_intern_string(s->parser->unit, text);
  okl_push(s->parser->arena, tokens, token);
}

/* No user can write the operand's name, so it hides none of theirs. */
static okl_symbol *add_operand(const scan *s, token_list *tokens, const char *name, const okl_type *type) {
  okl_unit *unit = s->parser->unit;
  okl_symbol *operand =
      okl_symbol_new(unit, name, okl_qualified(unit, type, OKL_CONST), s->operation->location);
  okl_bind_symbol(s->parser, operand);
  add_token(s, tokens, OKL_TOKEN_NAME, name);
  return operand;
}

/* Parses `earlier + later` or `function(earlier, later)`, with the meaning that it has in the user's text. */
static okl_node *parse_combination(const scan *s, const okl_type *type) {
  okl_parser *parser = s->parser;
  bool is_call = !is_operator(s->operation);
  token_list tokens = {0};
  okl_enter_scope(parser);
  for (const okl_token *part = s->operation; is_call && part < s->comma; ++part)
    okl_push(parser->arena, &tokens, *part);
  if (is_call) add_token(s, &tokens, '(', "(");
  s->collective->earlier = add_operand(s, &tokens, "the earlier value", type);
  okl_push(parser->arena, &tokens, is_call ? *s->comma : *s->operation);
  s->collective->later = add_operand(s, &tokens, "the later value", type);
  if (is_call) add_token(s, &tokens, ')', ")");
  add_token(s, &tokens, OKL_TOKEN_END, "");

  okl_bookmark bookmark = okl_revisit(parser, tokens.items);
  okl_node *combination = okl_value_of(parser, okl_parse_assignment(parser));
  okl_leave_scope(parser);
  if (!okl_resume(parser, bookmark)) parser->stuck_at = s->operation;
  return combination;
}

static bool calls_extreme(const scan *s, const okl_node *combination, okl_builtin_kind kind,
                          const char *real_name) {
  return okl_calls_builtin(combination, kind) || okl_calls_helper(s->parser, combination, real_name) ||
         okl_calls_helper(s->parser, combination, real_name + 1);
}

/* Of a number, or of one member of a vector. NULL if there is none. */
static okl_node *scalar_identity(const scan *s, const okl_node *combination, const okl_type *type) {
  okl_unit *unit = s->parser->unit;
  okl_location where = s->operation->location;
  int kind = s->operation->kind;
  if (calls_extreme(s, combination, OKL_BUILTIN_MIN, "fmin"))
    return okl_make_real(unit, type->scalar, INFINITY, where);
  if (calls_extreme(s, combination, OKL_BUILTIN_MAX, "fmax"))
    return okl_make_real(unit, type->scalar, -INFINITY, where);
  if (!is_operator(s->operation)) return NULL;
  return okl_make_integer(unit, type->scalar, kind == '*' ? 1 : kind == '&' ? -1 : 0, where);
}

static okl_node *make_identity(const scan *s, const okl_node *combination) {
  okl_parser *parser = s->parser;
  const okl_type *type = combination->type;
  okl_node *part = scalar_identity(s, combination, okl_member_type(type));
  if (!part)
    return okl_reject(parser, s->operation->location,
                      "this @exclusive_scan needs a third argument: the value to start from");
  if (!type->record) return part;
  if (okl_is_complex(type)) return okl_make_complex(parser, type, part, NULL);
  okl_children members = okl_begin_node(parser, OKL_NODE_INITIALIZER, type, part->location);
  for (int i = 0; i < type->record->members.count; ++i)
    okl_append_child(&members, okl_clone(parser->unit, part));
  return members.parent;
}

/* Values take the type of their combination, so small integers are promoted. A scan regroups its operands, so
 * signed sums and products are unsigned meanwhile, and cannot overflow where those in order would not. */
static const okl_type *working_type(const okl_node *combination) {
  const okl_type *type = combination->type;
  bool may_overflow = combination->kind == OKL_NODE_BINARY && combination->op <= OKL_MULTIPLY &&
                      okl_is_integer_type(type) && okl_is_signed(type->scalar);
  return !may_overflow ? type : okl_scalar_type(type->scalar == OKL_I64 ? OKL_U64 : OKL_U32);
}

static okl_node *make_call(okl_parser *parser, okl_collective *collective, okl_location where,
                           okl_node *value, okl_node *second, okl_node *third) {
  return okl_make_builtin(parser->unit, &collective->builtin, okl_unqualified(parser->unit, value->type),
                          where, value, second, third);
}

static okl_node *check_scan(const scan *s, okl_node *value, okl_node *start, okl_location where) {
  okl_parser *parser = s->parser;
  okl_node *combination = parse_combination(s, okl_unqualified(parser->unit, value->type));
  if (okl_is_wrong(combination)) return combination;
  if (combination->type->kind == OKL_TYPE_VOID)
    return okl_reject(parser, s->operation->location,
                      "a scan's function must return its two values combined");
  const okl_type *result = okl_unqualified(parser->unit, combination->type);
  const okl_type *type = okl_unqualified(parser->unit, working_type(combination));
  if (!okl_same_type(type, value->type)) {
    value = okl_convert_to(parser, type, value, "in a scan, whose function returns that type");
    if (okl_is_wrong(value)) return value;
    combination = okl_convert_to(parser, type, parse_combination(s, type), "in a scan");
    if (okl_is_wrong(combination)) return combination;
  }
  s->collective->has_start = start;
  if (start) start = okl_convert_to(parser, type, okl_convert_to(parser, result, start, "in a scan"), "");
  else if (s->collective->form == OKL_EXCLUSIVE_SCAN) start = make_identity(s, combination);
  if (start && okl_is_wrong(start)) return start;
  return okl_make_cast(parser->unit, result,
                       make_call(parser, s->collective, where, value, combination, start));
}

static okl_node *parse_scan(okl_parser *parser, okl_collective *collective, okl_location where) {
  scan s = {.parser = parser, .collective = collective, .operation = parser->token};
  skip_operation(parser);
  s.comma = parser->token;
  if (!okl_accept(parser, ','))
    okl_syntax_error(parser, s.operation->location, "a scan takes its operation first, as in '%s(+, value)'",
                     collective->builtin.name);
  okl_node *value = parse_value(parser, collective), *start = NULL;
  if (collective->form == OKL_EXCLUSIVE_SCAN && okl_accept(parser, ','))
    start = okl_at(parser, '{') ? okl_parse_compound_literal(parser, value->type, parser->token->location)
                                : okl_parse_assignment(parser);
  okl_expect(parser, ')');
  if (parser->stuck_at || okl_is_wrong(value)) return okl_wrong_expression(parser, where);
  return check_scan(&s, value, start, where);
}

/* ---- The others ---- */

static okl_node *parse_exchange(okl_parser *parser, okl_collective *collective, okl_location where) {
  okl_node *value = parse_value(parser, collective);
  okl_expect(parser, ',');
  okl_node *lane = okl_require_integer(parser, okl_parse_assignment(parser), "a lane's number");
  okl_expect(parser, ')');
  if (okl_is_wrong(value) || okl_is_wrong(lane)) return okl_wrong_expression(parser, where);
  return make_call(parser, collective, where, value, lane, NULL);
}

okl_node *okl_parse_collective(okl_parser *parser) {
  okl_location where = okl_take(parser)->location;
  okl_collective_form form = form_named(parser->token);
  if (form == OKL_COLLECTIVE_FORMS) {
    okl_syntax_error(parser, where, "expected an expression; only %s, %s, %s and %s give a value", names[0],
                     names[1], names[2], names[3]);
    return okl_wrong_expression(parser, where);
  }
  okl_take(parser);
  okl_expect(parser, '(');
  okl_collective *collective = okl_arena_new(parser->arena, okl_collective);
  *collective = (okl_collective){.builtin = {names[form], OKL_BUILTIN_COLLECTIVE, ""}, .form = form};
  parser->unit->has_collectives = true;
  return (form <= OKL_EXCLUSIVE_SCAN ? parse_scan : parse_exchange)(parser, collective, where);
}
