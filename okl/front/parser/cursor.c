/* Moves through the tokens, reports errors, recovers from them, and holds the limits on depth. */
#include "okl/front/parser/parser.h"

#include <string.h>

enum { MOST_SPENT = 4000000 };

bool okl_is_word(const okl_token *token, const char *word) {
  return token->kind == OKL_TOKEN_NAME && strcmp(token->name->text, word) == 0;
}

bool okl_is_one_of(const okl_token *token, const char *punctuators) {
  return token->kind != OKL_TOKEN_END && strchr(punctuators, token->kind);
}

const okl_token *okl_take(okl_parser *parser) {
  const okl_token *token = parser->token;
  if (token->kind != OKL_TOKEN_END) parser->previous = parser->token++;
  return token;
}

bool okl_accept(okl_parser *parser, int kind) { return okl_at(parser, kind) && okl_take(parser); }

bool okl_accept_keyword(okl_parser *parser, okl_keyword keyword) {
  return okl_keyword_of(parser->token) == keyword && okl_take(parser);
}

okl_node *okl_wrong_expression(okl_parser *parser, okl_location where) {
  return okl_node_new(parser->unit, OKL_NODE_CONSTANT, okl_error_type(), where, NULL);
}

static void report(okl_parser *parser, okl_location where, const char *format, va_list arguments)
    OKL_PRINTF(3, 0);
static void report(okl_parser *parser, okl_location where, const char *format, va_list arguments) {
  if (!parser->stuck_at) okl_error(parser->unit, where, "%s", okl_vformat(parser->arena, format, arguments));
}

okl_node *okl_reject(okl_parser *parser, okl_location where, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  report(parser, where, format, arguments);
  va_end(arguments);
  return okl_wrong_expression(parser, where);
}

void okl_syntax_error(okl_parser *parser, okl_location where, const char *format, ...) {
  static const okl_token end = {.kind = OKL_TOKEN_END};
  va_list arguments;
  va_start(arguments, format);
  report(parser, where, format, arguments);
  va_end(arguments);
  if (!parser->stuck_at) parser->stuck_at = parser->token;
  parser->token = &end;
}

/* Just after the previous token, where something is missing. */
static okl_location gap_location(const okl_parser *parser) {
  okl_location where = parser->previous->location;
  if (!where.expansion && parser->previous->kind != OKL_TOKEN_END)
    where.position += (uint32_t)parser->previous->name->length;
  return where;
}

static void report_expected(okl_parser *parser, okl_location where, const char *what) {
  if (okl_refuse_feature(parser)) return;
  if (okl_at(parser, OKL_TOKEN_END))
    okl_syntax_error(parser, gap_location(parser), "expected %s before the end of the file", what);
  else if (okl_at(parser, OKL_TOKEN_SCOPE))
    okl_syntax_error(parser, where, "'::' must follow a namespace or enumeration, in the use of a name");
  else okl_syntax_error(parser, where, "expected %s before '%s'", what, parser->token->name->text);
}

void okl_expected(okl_parser *parser, const char *what) {
  report_expected(parser, parser->token->location, what);
}

void okl_expect(okl_parser *parser, char punctuator) {
  if (okl_accept(parser, punctuator)) return;
  bool line_ended = parser->token->flags & OKL_TOKEN_STARTS_LINE;
  if (punctuator == ';' && (line_ended || okl_at(parser, '}'))) {
    okl_reject(parser, gap_location(parser), "expected ';' after '%s'", parser->previous->name->text);
  } else {
    report_expected(parser, line_ended ? gap_location(parser) : parser->token->location,
                    (char[]){'\'', punctuator, '\'', 0});
  }
}

const okl_token *okl_expect_identifier(okl_parser *parser, const char *what) {
  if (okl_is_identifier(parser->token)) return okl_take(parser);
  okl_expected(parser, what);
  return NULL;
}

/* How a token changes the count of open round and square brackets. */
static int bracket_change(const okl_token *token) {
  return (token->kind == '(' || token->kind == '[') - (token->kind == ')' || token->kind == ']');
}

void okl_skip_brackets(okl_parser *parser) {
  char closing = okl_at(parser, '[') ? ']' : ')';
  for (int open = bracket_change(okl_take(parser)); open > 0; open += bracket_change(okl_take(parser))) {
    if (okl_at(parser, OKL_TOKEN_END) || okl_at(parser, ';')) {
      okl_expect(parser, closing);
      return;
    }
  }
}

const okl_token *okl_skip_to(okl_parser *parser, const char *ends) {
  const okl_token *start = parser->token;
  while (!okl_is_one_of(parser->token, ends) && !okl_at(parser, ';') && !okl_at(parser, OKL_TOKEN_END)) {
    if (okl_at(parser, '(') || okl_at(parser, '[')) okl_skip_brackets(parser);
    else okl_take(parser);
  }
  return start;
}

okl_bookmark okl_revisit(okl_parser *parser, const okl_token *token) {
  okl_bookmark bookmark = {parser->token, parser->previous, parser->stuck_at};
  parser->token = token;
  return bookmark;
}

bool okl_resume(okl_parser *parser, okl_bookmark bookmark) {
  bool is_sound = !parser->stuck_at;
  parser->token = bookmark.token;
  parser->previous = bookmark.previous;
  parser->stuck_at = bookmark.stuck_at;
  return is_sound;
}

/* Moves past one token, or a bracket or brace with all that it holds. */
static void skip_group(okl_parser *parser) {
  int open = 0;
  do {
    if (okl_at(parser, OKL_TOKEN_END)) okl_expect(parser, '}');
    open += bracket_change(parser->token) + okl_at(parser, '{') - okl_at(parser, '}');
    okl_take(parser);
  } while (open > 0 && !parser->stuck_at);
}

static bool has_header(okl_keyword keyword) {
  return keyword == OKL_KEYWORD_FOR || keyword == OKL_KEYWORD_IF || keyword == OKL_KEYWORD_SWITCH ||
         keyword == OKL_KEYWORD_WHILE;
}

void okl_skip_statement(okl_parser *parser) {
  okl_descend(parser);
  bool is_block = okl_at(parser, '{');
  okl_keyword keyword = OKL_NO_KEYWORD;
  if (is_block) skip_group(parser);
  while (!is_block && !has_header(keyword) && !okl_at(parser, '}') && !parser->stuck_at &&
         !okl_accept(parser, ';')) {
    keyword = okl_keyword_of(parser->token);
    skip_group(parser);
    if (keyword == OKL_KEYWORD_DO) okl_skip_statement(parser); /* Then its `while (...);` reads as a loop. */
  }
  if (has_header(keyword)) {
    okl_accept_keyword(parser, OKL_KEYWORD_CONSTEXPR);
    skip_group(parser);
    okl_skip_statement(parser);
    if (keyword == OKL_KEYWORD_IF && okl_accept_keyword(parser, OKL_KEYWORD_ELSE)) okl_skip_statement(parser);
  }
  okl_ascend(parser);
}

/* The token that closes `open` brackets, or NULL if a brace comes first and so they were never closed. */
static const okl_token *find_closing(const okl_token *token, int open) {
  for (; token->kind != OKL_TOKEN_END && token->kind != '{' && token->kind != '}'; ++token)
    if (!(open += bracket_change(token))) return token;
  return NULL;
}

/* Whether the statement goes on after this `;` or `}`. */
static bool statement_continues(const okl_token *token) {
  if (okl_keyword_of(token + 1) == OKL_KEYWORD_ELSE) return true;
  return token->kind == '}' && (token[1].kind == ';' || !(token[1].flags & OKL_TOKEN_STARTS_LINE));
}

/* The token after the statement that begins at `token` and holds `error`. */
static const okl_token *skip_statement(const okl_token *token, const okl_token *error) {
  int braces = 0, brackets = 0;
  for (; token->kind != OKL_TOKEN_END; ++token) {
    if (token->kind == '}' && !braces) break;
    braces += (token->kind == '{') - (token->kind == '}');
    if (braces) continue;
    brackets += bracket_change(token);
    if (token < error || (token->kind != ';' && token->kind != '}')) continue;
    const okl_token *closing = brackets > 0 ? find_closing(token + 1, brackets) : NULL;
    if (closing) token = closing;
    else if (!statement_continues(token)) return token + 1;
    brackets = 0;
  }
  return token;
}

void okl_recover(okl_parser *parser, const okl_token *start) {
  if (!parser->stuck_at) return;
  const okl_token *next = skip_statement(start, parser->stuck_at);
  if (next->kind == OKL_TOKEN_END) return; /* Staying stuck keeps each open block from reporting it again. */
  parser->token = next + (next == start);
  parser->previous = parser->token - 1;
  parser->stuck_at = NULL;
}

void okl_check_depth(okl_parser *parser, int depth, okl_location where) {
  if (depth > OKL_MAX_NESTING)
    okl_fatal(parser->unit, where, "nesting is more than %d levels deep", OKL_MAX_NESTING);
  okl_need_depth(parser->unit, depth);
}

void okl_spend(okl_parser *parser, int64_t count) {
  if ((parser->spent += count) > MOST_SPENT)
    okl_fatal(parser->unit, parser->previous->location,
              "templates and namespaces have repeated more than %d tokens and declarations", MOST_SPENT);
}

void okl_descend(okl_parser *parser) {
  okl_check_depth(parser, ++parser->nesting, parser->previous->location);
}

okl_node *okl_check_height(okl_parser *parser, okl_node *node) {
  if (node->height > OKL_MAX_HEIGHT)
    okl_fatal(parser->unit, parser->previous->location,
              "this chain of operators or branches is more than %d levels deep; split it", OKL_MAX_HEIGHT);
  okl_need_depth(parser->unit, node->height);
  return node;
}

okl_children okl_begin_node(okl_parser *parser, okl_node_kind kind, const okl_type *type,
                            okl_location where) {
  okl_node *parent = okl_node_new(parser->unit, kind, type, where, NULL);
  return (okl_children){parent, &parent->first_child};
}

void okl_append_child(okl_children *children, okl_node *child) {
  if (child->height >= children->parent->height) children->parent->height = child->height + 1;
  *children->tail = child;
  children->tail = &child->next;
}
