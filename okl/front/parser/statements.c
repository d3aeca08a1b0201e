/* The grammar of statements, with their attributes. */
#include "okl/front/parser/statements.h"
#include "okl/front/parser/declarations.h"
#include "okl/front/parser/expressions.h"
#include "okl/front/parser/library.h"

static void parse_statement(okl_parser *parser, okl_children *block);
static okl_node *parse_for_start(okl_parser *parser);

static okl_children begin_block(okl_parser *parser) {
  return okl_begin_node(parser, OKL_NODE_BLOCK, NULL, parser->token->location);
}

static okl_node *new_empty(okl_parser *parser) {
  return okl_make_simple(parser->unit, OKL_NODE_EMPTY, parser->token->location);
}

void okl_parse_braced_statements(okl_parser *parser, okl_children *block) {
  const okl_token *opening = okl_take(parser);
  while (!okl_at(parser, '}') && !okl_at(parser, OKL_TOKEN_END)) {
    const okl_token *start = parser->token;
    parse_statement(parser, block);
    okl_recover(parser, start);
  }
  if (!okl_accept(parser, '}'))
    okl_syntax_error(parser, opening->location, "this '{' has no matching '}' before the end of the file");
}

okl_node *okl_parse_body(okl_parser *parser) {
  okl_children block = begin_block(parser);
  okl_enter_scope(parser);
  if (okl_at(parser, '{')) okl_parse_braced_statements(parser, &block);
  else if (okl_at(parser, '}')) okl_expected(parser, "a statement");
  else parse_statement(parser, &block);
  okl_leave_scope(parser);
  return block.parent;
}

static okl_node *parse_loop_body(okl_parser *parser) {
  ++parser->jumps->open_loops;
  okl_node *body = okl_parse_body(parser);
  --parser->jumps->open_loops;
  return body;
}

/* An expression, or a variable whose declaration is added to `before`. */
static okl_node *parse_subject(okl_parser *parser, okl_children *before) {
  return okl_starts_type_name(parser, parser->token) ? okl_parse_condition_variable(parser, before)
                                                     : okl_parse_expression(parser);
}

/* Whether the parentheses that were just opened hold a `;` of their own. One in braces, or a `}` too many,
 * shows that they are never closed. */
static bool has_start(const okl_token *token) {
  bool found = false;
  for (int open = 1, braces = 0; token->kind != OKL_TOKEN_END; ++token) {
    braces += (token->kind == '{') - (token->kind == '}');
    if (braces < 0 || (braces && token->kind == ';')) break;
    found |= open == 1 && token->kind == ';';
    if (!(open += (token->kind == '(') - (token->kind == ')'))) return found;
  }
  return false;
}

/* The parentheses of an `if` or `switch`. What runs before their subject is added to `before`. */
static okl_node *parse_header(okl_parser *parser, okl_children *before) {
  okl_expect(parser, '(');
  if (has_start(parser->token)) {
    okl_node *start = parse_for_start(parser);
    if (start->kind != OKL_NODE_BLOCK) okl_append_child(before, start);
    else
      okl_each_child (declaration, start) okl_append_child(before, declaration);
  }
  okl_node *subject = parse_subject(parser, before);
  okl_expect(parser, ')');
  return subject;
}

static okl_node *after(okl_children before, okl_node *statement) {
  if (!before.parent->first_child) return statement;
  okl_append_child(&before, statement);
  return before.parent;
}

/* The branch that `if constexpr` rejects need not make sense, so it is never parsed. */
static okl_node *parse_branch(okl_parser *parser, bool is_rejected) {
  if (!is_rejected) return okl_parse_body(parser);
  okl_node *empty = begin_block(parser).parent;
  okl_skip_statement(parser);
  return empty;
}

typedef struct chain_link {
  okl_children before;
  okl_node *branch;
} chain_link;

/* A chain of `else if` is read in a loop, since it is not nesting to the one who writes it. */
static okl_node *parse_if(okl_parser *parser) {
  okl_unit *unit = parser->unit;
  OKL_LIST(chain_link) chain = {0};
  okl_node *otherwise = NULL;
  while (!otherwise) {
    okl_location where = okl_take(parser)->location;
    bool is_constexpr = okl_accept_keyword(parser, OKL_KEYWORD_CONSTEXPR);
    okl_enter_scope(parser);
    okl_children before = begin_block(parser);
    okl_node *condition = okl_require_condition(parser, parse_header(parser, &before));
    okl_value value = {0};
    bool is_decided = is_constexpr && okl_fold(condition, &value);
    bool holds = is_decided && okl_convert(value, condition->type->scalar, OKL_BOOL).i;
    okl_node *branch =
        okl_node_new(unit, OKL_NODE_IF, NULL, where, condition, parse_branch(parser, is_decided && !holds));
    okl_push(parser->arena, &chain, (chain_link){before, branch});
    if (!okl_accept_keyword(parser, OKL_KEYWORD_ELSE))
      otherwise = okl_make_simple(unit, OKL_NODE_EMPTY, where);
    else if (holds || okl_keyword_of(parser->token) != OKL_KEYWORD_IF)
      otherwise = parse_branch(parser, holds);
  }
  for (int i = chain.count - 1;; --i) {
    okl_leave_scope(parser);
    okl_node *branch = chain.items[i].branch;
    okl_append_child(&(okl_children){branch, &okl_child(branch, 1)->next}, otherwise);
    branch = after(chain.items[i].before, branch);
    if (!i) return branch;
    otherwise = okl_node_new(unit, OKL_NODE_BLOCK, NULL, branch->location, branch);
  }
}

static okl_node *parse_switch(okl_parser *parser) {
  okl_jumps *jumps = parser->jumps;
  okl_location where = okl_take(parser)->location;
  okl_enter_scope(parser);
  okl_children before = begin_block(parser);
  okl_node *subject = okl_require_integer(parser, parse_header(parser, &before), "a switch's value");
  okl_switch cases = {.type = subject->type, .guard = jumps->guard}, *outer = jumps->open_switch;
  jumps->open_switch = &cases;
  okl_node *body = okl_parse_body(parser);
  jumps->open_switch = outer;
  okl_leave_scope(parser);
  return after(before, okl_node_new(parser->unit, OKL_NODE_SWITCH, NULL, where, subject, body));
}

/* A condition that declares a variable moves into the loop's body, as `type name = value; if (!name) break;`.
 * That is added to `before`. */
static okl_node *parse_loop_condition(okl_parser *parser, okl_children *before) {
  okl_unit *unit = parser->unit;
  okl_node *condition = okl_require_condition(parser, parse_subject(parser, before));
  if (!before->parent->first_child) return condition;
  okl_location where = condition->location;
  okl_append_child(before, okl_make_if(unit, okl_make_unary(unit, OKL_NOT, condition),
                                       okl_make_simple(unit, OKL_NODE_BREAK, where)));
  return okl_make_integer(unit, OKL_I32, 1, where);
}

static okl_node *parse_expression_statement(okl_parser *parser) {
  if (okl_at(parser, ';')) return new_empty(parser);
  okl_location where = parser->token->location;
  okl_node *expression = okl_parse_expression(parser);
  /* Nobody reads the `void *` that memcpy's result is converted to. */
  if (okl_is_implicit_cast(expression)) expression = expression->first_child;
  return okl_node_new(parser->unit, OKL_NODE_EXPRESSION, NULL, where, okl_value_of(parser, expression));
}

static okl_node *parse_for_start(okl_parser *parser) {
  if (!okl_at(parser, '@') && !okl_starts_declaration(parser)) {
    okl_node *start = parse_expression_statement(parser);
    okl_expect(parser, ';');
    return start;
  }
  okl_children declarations = begin_block(parser);
  okl_parse_declaration(parser, &(okl_attributes){0}, &declarations);
  okl_node *first = declarations.parent->first_child;
  return !first ? new_empty(parser) : first->next ? declarations.parent : first;
}

static void parse_fourth_clause(okl_parser *parser, okl_attributes *attributes) {
  do okl_parse_attributes(parser, attributes);
  while (okl_accept(parser, ',') || okl_accept(parser, ';'));
  if (okl_at(parser, OKL_TOKEN_NAME)) okl_expected(parser, "'@'");
  okl_allow_attributes(parser, attributes, OKL_LOOP_ATTRIBUTES);
}

static okl_node *parse_for(okl_parser *parser, okl_attributes *attributes) {
  okl_children loop = okl_begin_node(parser, OKL_NODE_FOR, NULL, okl_take(parser)->location);
  okl_expect(parser, '(');
  okl_enter_scope(parser);
  okl_append_child(&loop, parse_for_start(parser));
  okl_children before = begin_block(parser);
  okl_append_child(&loop, okl_at(parser, ';') ? new_empty(parser) : parse_loop_condition(parser, &before));
  okl_expect(parser, ';');
  bool has_step = !okl_at(parser, ';') && !okl_at(parser, ')');
  okl_node *step = has_step ? okl_value_of(parser, okl_parse_expression(parser)) : new_empty(parser);
  okl_append_child(&loop, step);
  if (before.parent->first_child && okl_mentions(step, before.parent->first_child->symbol))
    okl_reject(parser, step->location, "a loop's step cannot use the variable that its condition declares");
  if (okl_at(parser, '@')) okl_expected(parser, "';'");
  if (okl_accept(parser, ';')) parse_fourth_clause(parser, attributes);
  okl_expect(parser, ')');
  loop.parent->attributes = okl_finish_loop_attributes(parser, attributes);
  okl_append_child(&loop, after(before, parse_loop_body(parser)));
  okl_leave_scope(parser);
  return loop.parent;
}

static okl_node *parse_while(okl_parser *parser, const okl_attributes *attributes) {
  okl_children loop = okl_begin_node(parser, OKL_NODE_FOR, NULL, okl_take(parser)->location);
  loop.parent->flags = OKL_WHILE;
  loop.parent->attributes = okl_finish_loop_attributes(parser, attributes);
  okl_append_child(&loop, new_empty(parser));
  okl_expect(parser, '(');
  okl_enter_scope(parser);
  okl_children before = begin_block(parser);
  okl_append_child(&loop, parse_loop_condition(parser, &before));
  okl_expect(parser, ')');
  okl_append_child(&loop, new_empty(parser));
  okl_append_child(&loop, after(before, parse_loop_body(parser)));
  okl_leave_scope(parser);
  return loop.parent;
}

static okl_node *parse_do(okl_parser *parser, const okl_attributes *attributes) {
  okl_children loop = okl_begin_node(parser, OKL_NODE_DO, NULL, okl_take(parser)->location);
  loop.parent->attributes = okl_finish_loop_attributes(parser, attributes);
  okl_append_child(&loop, parse_loop_body(parser));
  if (!okl_accept_keyword(parser, OKL_KEYWORD_WHILE)) okl_expected(parser, "'while'");
  okl_expect(parser, '(');
  okl_append_child(&loop, okl_require_condition(parser, okl_parse_expression(parser)));
  okl_expect(parser, ')');
  okl_expect(parser, ';');
  return loop.parent;
}

/* An expression or a barrier. Its attributes may also stand before the `;`. */
static okl_node *parse_simple_statement(okl_parser *parser, okl_attributes *attributes) {
  const okl_token *barrier = attributes->written[OKL_AT_BARRIER], *start = parser->token;
  okl_node *statement = barrier ? okl_make_simple(parser->unit, OKL_NODE_BARRIER, barrier->location)
                                : parse_expression_statement(parser);
  attributes->written[OKL_AT_BARRIER] = NULL;
  if (!(parser->token->flags & OKL_TOKEN_STARTS_LINE)) okl_parse_attributes(parser, attributes);
  unsigned updates = 1 << OKL_AT_ATOMIC | 1 << OKL_AT_REDUCE;
  okl_allow_attributes(parser, attributes, statement->kind == OKL_NODE_EXPRESSION ? updates : 0);
  okl_expect(parser, ';');
  return attributes->written[OKL_AT_REDUCE] ? okl_check_reduction(parser, attributes, start, statement)
                                            : statement;
}

static bool is_structured(const okl_parser *parser) {
  okl_keyword keyword = okl_keyword_of(parser->token);
  return okl_at(parser, '{') || (keyword >= OKL_KEYWORD_BREAK && keyword <= OKL_KEYWORD_WHILE);
}

/* `@reduce { ... }`, whose every statement is an update or a declaration. */
static okl_node *parse_reductions(okl_parser *parser, const okl_attributes *attributes) {
  okl_children block = begin_block(parser);
  okl_enter_scope(parser);
  okl_take(parser);
  while (!parser->stuck_at && !okl_at(parser, '}')) {
    okl_attributes own = *attributes;
    own.written[OKL_AT_REDUCE] = parser->token;
    if (okl_starts_declaration(parser)) okl_parse_declaration(parser, &(okl_attributes){0}, &block);
    else if (is_structured(parser)) okl_expected(parser, "an update or a declaration in a @reduce block");
    else okl_append_child(&block, parse_simple_statement(parser, &own));
  }
  okl_expect(parser, '}');
  okl_leave_scope(parser);
  return block.parent;
}

/* Any statement but a declaration. */
static okl_node *parse_action(okl_parser *parser, okl_attributes *attributes) {
  okl_keyword keyword = okl_keyword_of(parser->token);
  if (!is_structured(parser) || attributes->written[OKL_AT_BARRIER])
    return parse_simple_statement(parser, attributes);
  if (okl_at(parser, '{') && attributes->written[OKL_AT_REDUCE]) {
    okl_allow_attributes(parser, attributes, 1 << OKL_AT_REDUCE);
    return parse_reductions(parser, attributes);
  }
  unsigned allowed = keyword == OKL_KEYWORD_FOR                         ? OKL_LOOP_ATTRIBUTES
                     : okl_at(parser, '{') || keyword == OKL_KEYWORD_IF ? 1 << OKL_AT_ATOMIC
                                                                        : 0;
  okl_allow_attributes(parser, attributes, allowed);
  switch (keyword) {
  case OKL_NO_KEYWORD: return okl_parse_body(parser);
  case OKL_KEYWORD_IF: return parse_if(parser);
  case OKL_KEYWORD_SWITCH: return parse_switch(parser);
  case OKL_KEYWORD_FOR: return parse_for(parser, attributes);
  case OKL_KEYWORD_WHILE: return parse_while(parser, attributes);
  case OKL_KEYWORD_DO: return parse_do(parser, attributes);
  case OKL_KEYWORD_ELSE:
    okl_syntax_error(parser, parser->token->location, "this 'else' follows no 'if'");
    break;
  case OKL_KEYWORD_CASE:
  case OKL_KEYWORD_DEFAULT: okl_expected(parser, "a statement"); break;
  default: {
    okl_node *jump = okl_parse_jump(parser);
    okl_expect(parser, ';');
    return jump;
  }
  }
  return new_empty(parser);
}

/* Reads the attributes and pragmas before a statement. */
static void parse_prefixes(okl_parser *parser, okl_attributes *attributes) {
  const okl_token *pragma = NULL;
  for (;;) {
    okl_parse_attributes(parser, attributes);
    okl_skip_decorations(parser);
    if (!okl_at(parser, OKL_TOKEN_UNROLL) && !okl_at(parser, OKL_TOKEN_NOUNROLL)) break;
    pragma = parser->token;
    attributes->loop.unroll = okl_parse_unroll_pragma(parser);
  }
  okl_keyword next = okl_keyword_of(parser->token);
  if (pragma && next != OKL_KEYWORD_FOR && next != OKL_KEYWORD_WHILE && next != OKL_KEYWORD_DO &&
      !parser->stuck_at)
    okl_warning(parser->unit, pragma->location, "ignoring this pragma, as no loop follows it");
}

static void make_atomic(okl_parser *parser, okl_node *statement, okl_location where) {
  okl_unit *unit = parser->unit;
  okl_node *first = okl_split_complex_sum(parser, statement);
  for (okl_node *part = first ? first : statement; part; part = part->next)
    okl_replace(part, okl_node_new(unit, OKL_NODE_ATOMIC, NULL, where, okl_detach(unit, part)));
}

static void parse_unlabelled(okl_parser *parser, okl_children *block) {
  if (okl_at(parser, '@') && okl_is_matrix_name(okl_after(parser->token))) {
    okl_parse_matrix_statement(parser, block);
    return;
  }
  if (okl_accept_layout_definition(parser, block)) return;
  okl_attributes attributes = {0};
  parse_prefixes(parser, &attributes);
  if (okl_at(parser, '}') && !attributes.written[OKL_AT_BARRIER]) {
    okl_allow_attributes(parser, &attributes, 0);
  } else if (!attributes.written[OKL_AT_BARRIER] && okl_starts_declaration(parser)) {
    okl_parse_declaration(parser, &attributes, block);
  } else {
    okl_node *statement = parse_action(parser, &attributes);
    const okl_token *atomic = attributes.written[OKL_AT_ATOMIC];
    if (atomic) make_atomic(parser, statement, atomic->location);
    if (statement->kind != OKL_NODE_EMPTY) okl_append_child(block, statement);
  }
}

/* Adds a statement and its labels to `block`. */
static void parse_statement(okl_parser *parser, okl_children *block) {
  okl_descend(parser);
  for (okl_node *label = block->parent; label;) {
    const okl_token *start = parser->token;
    const char *leading = okl_leading_comment(parser);
    okl_node **added = block->tail;
    if ((label = okl_parse_label(parser))) okl_append_child(block, label);
    else parse_unlabelled(parser, block);
    if (*added) okl_annotate(parser, *added, start, leading);
  }
  okl_check_height(parser, block->parent);
  okl_ascend(parser);
}
