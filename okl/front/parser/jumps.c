/* Labels, cases, and the statements that jump. */
#include "okl/front/parser/declarations.h"
#include "okl/front/parser/expressions.h"
#include "okl/front/parser/statements.h"

#include <inttypes.h>

/* The scope of a declaration with a run-time size: the tokens that a jump into it must come from. */
typedef struct okl_guard {
  const okl_symbol *symbol;
  const okl_token *first, *last;
  int scope_depth;
  struct okl_guard *outer;
} okl_guard;

/* A label or a goto. */
typedef struct okl_jump_end {
  const okl_token *name;
  const okl_guard *guard;
} okl_jump_end;

void okl_guard_scope(okl_parser *parser, const okl_symbol *symbol) {
  okl_guard *guard = okl_arena_new(parser->arena, okl_guard);
  *guard = (okl_guard){.symbol = symbol,
                       .first = parser->previous,
                       .scope_depth = parser->scope_depth,
                       .outer = parser->jumps->guard};
  parser->jumps->guard = guard;
}

void okl_end_guards(okl_parser *parser) {
  okl_jumps *jumps = parser->jumps;
  for (; jumps->guard && jumps->guard->scope_depth == parser->scope_depth; jumps->guard = jumps->guard->outer)
    jumps->guard->last = parser->previous;
}

static void reject_entry(okl_parser *parser, const okl_guard *guard, okl_location where) {
  okl_reject(parser, where, "this jumps past the declaration of '%s', whose size is computed at run time",
             guard->symbol->name->text);
}

static okl_jump_end *new_jump_end(okl_parser *parser, const okl_token *name) {
  okl_jump_end *end = okl_arena_new(parser->arena, okl_jump_end);
  *end = (okl_jump_end){name, parser->jumps->guard};
  return end;
}

void okl_check_gotos(okl_parser *parser) {
  const okl_jumps *jumps = parser->jumps;
  if (parser->stuck_at) return;
  okl_each (jump, &jumps->gotos) {
    const okl_token *name = (*jump)->name;
    const okl_jump_end *label = okl_map_get(&jumps->labels, name->name);
    if (!label) {
      okl_nearest nearest = {.written = name->name->text};
      okl_each (other, &jumps->label_list) okl_consider(&nearest, (*other)->name->name->text);
      okl_reject(parser, name->location, "this function has no label '%s'%s", name->name->text,
                 okl_suggestion(parser->arena, &nearest));
    } else if (label->guard && (name < label->guard->first || name > label->guard->last)) {
      reject_entry(parser, label->guard, name->location);
    }
  }
}

static okl_node *new_statement(okl_parser *parser, okl_node_kind kind, const okl_token *token) {
  return okl_make_simple(parser->unit, kind, token->location);
}

static okl_node *parse_named_label(okl_parser *parser) {
  okl_jumps *jumps = parser->jumps;
  const okl_token *name = okl_take(parser);
  const okl_jump_end *earlier = okl_map_get(&jumps->labels, name->name);
  if (earlier) okl_report_redefinition(parser, name->name, name->location, earlier->name->location);
  okl_jump_end *end = new_jump_end(parser, name);
  okl_map_put(parser->arena, &jumps->labels, name->name, end);
  okl_push(parser->arena, &jumps->label_list, end);
  okl_node *label = new_statement(parser, OKL_NODE_LABEL, name);
  label->label = name->name;
  return label;
}

/* Records a CASE or DEFAULT in its switch. */
static void add_case(okl_parser *parser, okl_switch *owner, okl_node *marker) {
  const okl_node **slot = marker->kind == OKL_NODE_DEFAULT ? &owner->fallback
                          : !marker->value.i ? &owner->zero
                                             : okl_map_record(parser->arena, &owner->cases,
                                                              marker->value.pointer, sizeof(okl_node *));
  if (*slot && !parser->stuck_at) {
    if (marker->kind == OKL_NODE_DEFAULT)
      okl_error(parser->unit, marker->location, "this switch already has a default");
    else
      okl_error(parser->unit, marker->location, "this switch already has a case for %" PRId64,
                marker->value.i);
    okl_note(parser->unit, (*slot)->location, "the first is here");
  }
  *slot = marker;
  if (parser->jumps->guard != owner->guard) reject_entry(parser, parser->jumps->guard, marker->location);
}

static okl_node *parse_case(okl_parser *parser) {
  const okl_token *keyword = okl_take(parser);
  bool is_default = okl_keyword_of(keyword) == OKL_KEYWORD_DEFAULT;
  okl_node *marker = new_statement(parser, is_default ? OKL_NODE_DEFAULT : OKL_NODE_CASE, keyword);
  okl_switch *owner = parser->jumps->open_switch;
  bool is_known = is_default || okl_parse_integer(parser, "a case's value", &marker->value.i);
  if (!owner) {
    okl_reject(parser, keyword->location, "'%s' must be inside a switch", keyword->name->text);
  } else if (is_known && okl_is_integer_type(owner->type)) {
    marker->value = okl_convert(marker->value, OKL_I64, owner->type->scalar);
    add_case(parser, owner, marker);
  }
  return marker;
}

okl_node *okl_parse_label(okl_parser *parser) {
  okl_keyword keyword = okl_keyword_of(parser->token);
  okl_node *label;
  if (keyword == OKL_KEYWORD_CASE || keyword == OKL_KEYWORD_DEFAULT) label = parse_case(parser);
  else if (okl_is_identifier(parser->token) && parser->token[1].kind == ':')
    label = parse_named_label(parser);
  else return NULL;
  okl_expect(parser, ':');
  return label;
}

static okl_node *parse_goto(okl_parser *parser, const okl_token *keyword) {
  okl_node *jump = new_statement(parser, OKL_NODE_GOTO, keyword);
  const okl_token *name = okl_expect_identifier(parser, "a label");
  if (!name) return jump;
  jump->label = name->name;
  okl_jump_end *end = new_jump_end(parser, name);
  okl_push(parser->arena, &parser->jumps->gotos, end);
  return jump;
}

/* The first `return` settles an `auto` result, and the others must agree with it. */
static const okl_type *deduce_result(okl_parser *parser, okl_node *value) {
  okl_jumps *jumps = parser->jumps;
  const okl_type *type = okl_unqualified(parser->unit, okl_value_of(parser, value)->type);
  if (okl_is_variably_modified(type))
    type = okl_reject(parser, value->location, "a function cannot return '%s'",
                      okl_type_name(parser->unit, type))
               ->type;
  const okl_type *earlier = jumps->deduced->base;
  if (!jumps->has_returned) jumps->deduced->base = type;
  else if (!okl_same_type(earlier, type) && type->kind != OKL_TYPE_ERROR && earlier->kind != OKL_TYPE_ERROR)
    okl_reject(parser, value->location, "this is '%s', but an earlier 'return' made the result '%s'",
               okl_type_name(parser->unit, type), okl_type_name(parser->unit, earlier));
  jumps->has_returned = true;
  return jumps->deduced->base;
}

/* A reference is returned as a pointer. */
static okl_node *convert_result(okl_parser *parser, const okl_type *result, okl_node *value) {
  if (parser->function->type->returns_reference && !okl_is_wrong(value)) {
    value = okl_as_place(parser, value);
    if (!okl_is_lvalue(value) || !okl_same_type(value->type, result->base))
      return okl_reject(parser, value->location, "this returns a reference to a temporary value");
    value = okl_convert_to(parser, okl_reference_to(parser, result->base), value, "in a return");
    if (!okl_is_wrong(value)) value = okl_make_address(parser->unit, value);
  }
  return okl_convert_to(parser, result, value, "in a return");
}

static okl_node *parse_return(okl_parser *parser, const okl_token *keyword) {
  okl_unit *unit = parser->unit;
  okl_location where = keyword->location;
  const okl_type *result = parser->function->type->base;
  const char *name = parser->function->name->text;
  okl_node *plain = new_statement(parser, OKL_NODE_RETURN, keyword);
  if (okl_at(parser, ';') || okl_at(parser, '}')) {
    if (result->kind != OKL_TYPE_VOID && result->kind != OKL_TYPE_ERROR)
      okl_reject(parser, where, "'%s' must return a value of type '%s'", name, okl_type_name(unit, result));
    parser->jumps->has_returned = true;
    return plain;
  }
  okl_node *value =
      okl_at(parser, '{') ? okl_parse_compound_literal(parser, result, where) : okl_parse_expression(parser);
  if (parser->jumps->deduced) result = deduce_result(parser, value);
  if (result->kind != OKL_TYPE_VOID)
    return okl_node_new(unit, OKL_NODE_RETURN, NULL, where, convert_result(parser, result, value));
  if (value->type->kind != OKL_TYPE_VOID && !okl_is_wrong(value))
    okl_reject(parser, value->location, "'%s' is void, so it cannot return a value", name);
  return okl_node_new(unit, OKL_NODE_BLOCK, NULL, where,
                      okl_node_new(unit, OKL_NODE_EXPRESSION, NULL, where, value), plain);
}

okl_node *okl_parse_jump(okl_parser *parser) {
  const okl_token *keyword = okl_take(parser);
  const okl_jumps *jumps = parser->jumps;
  switch (okl_keyword_of(keyword)) {
  case OKL_KEYWORD_GOTO: return parse_goto(parser, keyword);
  case OKL_KEYWORD_RETURN: return parse_return(parser, keyword);
  case OKL_KEYWORD_BREAK:
    if (!jumps->open_loops && !jumps->open_switch)
      okl_reject(parser, keyword->location, "'break' must be inside a loop or a switch");
    return new_statement(parser, OKL_NODE_BREAK, keyword);
  default:
    if (!jumps->open_loops) okl_reject(parser, keyword->location, "'continue' must be inside a loop");
    return new_statement(parser, OKL_NODE_CONTINUE, keyword);
  }
}
