/* The lexer. Line splices and line ends were dealt with when the source was read. */
#include "okl/front/lex.h"

#include <string.h>

const okl_infix okl_infix_of[UINT8_MAX + 1] = {[OKL_TOKEN_OR] = {1, 0},
                                               [OKL_TOKEN_AND] = {2, 0},
                                               ['|'] = {3, OKL_BIT_OR},
                                               ['^'] = {4, OKL_BIT_XOR},
                                               ['&'] = {5, OKL_BIT_AND},
                                               [OKL_TOKEN_EQUAL] = {6, OKL_EQUAL},
                                               [OKL_TOKEN_NOT_EQUAL] = {6, OKL_NOT_EQUAL},
                                               ['<'] = {7, OKL_LESS},
                                               [OKL_TOKEN_LESS_EQUAL] = {7, OKL_LESS_EQUAL},
                                               ['>'] = {7, OKL_GREATER},
                                               [OKL_TOKEN_GREATER_EQUAL] = {7, OKL_GREATER_EQUAL},
                                               [OKL_TOKEN_SHIFT_LEFT] = {8, OKL_SHIFT_LEFT},
                                               [OKL_TOKEN_SHIFT_RIGHT] = {8, OKL_SHIFT_RIGHT},
                                               ['+'] = {9, OKL_ADD},
                                               ['-'] = {9, OKL_SUBTRACT},
                                               ['*'] = {10, OKL_MULTIPLY},
                                               ['/'] = {10, OKL_DIVIDE},
                                               ['%'] = {10, OKL_REMAINDER}};

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool starts_name(char c) { return (unsigned)((c | 0x20) - 'a') < 26 || c == '_' || c == '$'; }
static bool continues_name(char c) { return starts_name(c) || is_digit(c); }

static const char *end_of_line(const char *text, const char *limit) {
  const char *newline = memchr(text, '\n', (size_t)(limit - text));
  return newline ? newline : limit;
}

static const char *end_of_number(const char *at) {
  for (;; ++at) {
    bool is_exponent = (*at | 0x20) == 'e' || (*at | 0x20) == 'p';
    if ((is_exponent && (at[1] == '+' || at[1] == '-')) || (*at == '\'' && continues_name(at[1]))) ++at;
    else if (!continues_name(*at) && *at != '.') return at;
  }
}

/* An unclosed quote takes the rest of its line, as a stray token. */
static okl_token_kind scan_quoted(const char *quote, const char *limit, const char **end) {
  const char *at = quote + 1;
  for (; at < limit && *at != '\n' && *at != *quote; ++at)
    if (*at == '\\' && at + 1 < limit && at[1] != '\n') ++at;
  *end = at + (*at == *quote);
  return *at != *quote ? OKL_TOKEN_STRAY : *quote == '"' ? OKL_TOKEN_STRING : OKL_TOKEN_CHARACTER;
}

static bool is_encoding_prefix(const char *text, const char *end) {
  if (end - text == 2) return text[0] == 'u' && text[1] == '8';
  return end - text == 1 && (*text == 'L' || *text == 'u' || *text == 'U');
}

/* Longer spellings come before their own beginnings. */
static const struct {
  char spelling[5];
  uint8_t kind;
} long_punctuators[] = {{"++", OKL_TOKEN_INCREMENT},
                        {"+=", OKL_TOKEN_ADD_ASSIGN},
                        {"==", OKL_TOKEN_EQUAL},
                        {"&&", OKL_TOKEN_AND},
                        {"||", OKL_TOKEN_OR},
                        {"->", OKL_TOKEN_ARROW},
                        {"--", OKL_TOKEN_DECREMENT},
                        {"!=", OKL_TOKEN_NOT_EQUAL},
                        {"<=", OKL_TOKEN_LESS_EQUAL},
                        {">=", OKL_TOKEN_GREATER_EQUAL},
                        {"<<=", OKL_TOKEN_SHIFT_LEFT_ASSIGN},
                        {">>=", OKL_TOKEN_SHIFT_RIGHT_ASSIGN},
                        {"<<", OKL_TOKEN_SHIFT_LEFT},
                        {">>", OKL_TOKEN_SHIFT_RIGHT},
                        {"-=", OKL_TOKEN_SUBTRACT_ASSIGN},
                        {"*=", OKL_TOKEN_MULTIPLY_ASSIGN},
                        {"/=", OKL_TOKEN_DIVIDE_ASSIGN},
                        {"%=", OKL_TOKEN_REMAINDER_ASSIGN},
                        {"&=", OKL_TOKEN_BIT_AND_ASSIGN},
                        {"|=", OKL_TOKEN_BIT_OR_ASSIGN},
                        {"^=", OKL_TOKEN_BIT_XOR_ASSIGN},
                        {"...", OKL_TOKEN_ELLIPSIS},
                        {"##", OKL_TOKEN_PASTE},
                        {"::", OKL_TOKEN_SCOPE},
                        {"%:%:", OKL_TOKEN_PASTE},
                        {"%:", '#'},
                        {"<:", '['},
                        {":>", ']'},
                        {"<%", '{'},
                        {"%>", '}'}};

static okl_token_kind scan_operator(const char *text, const char **end) {
  if (text[1] == ' ' || text[1] == '(' || continues_name(text[1])) return (okl_token_kind)*text;
  for (size_t i = 0; i < sizeof long_punctuators / sizeof *long_punctuators; ++i) {
    const char *spelling = long_punctuators[i].spelling;
    if (spelling[0] != text[0] || strncmp(spelling, text, strlen(spelling)) != 0) continue;
    *end = text + strlen(spelling);
    return long_punctuators[i].kind;
  }
  return (okl_token_kind)*text;
}

okl_token_kind okl_scan_token(const char *text, const char *limit, const char **end) {
  if (starts_name(*text)) {
    const char *at = text + 1;
    while (continues_name(*at)) ++at;
    if ((*at == '"' || *at == '\'') && is_encoding_prefix(text, at)) return scan_quoted(at, limit, end);
    *end = at;
    return OKL_TOKEN_NAME;
  }
  if (is_digit(*text) || (*text == '.' && is_digit(text[1]))) {
    *end = end_of_number(text);
    return OKL_TOKEN_NUMBER;
  }
  *end = text + 1;
  switch (*text) {
    /* clang-format off */
  case '(': case ')': case '[': case ']': case '{': case '}': case ',': case ';': case '?': case '~': case '@':
    return (okl_token_kind)*text;
  case '+': case '-': case '*': case '/': case '%': case '&': case '|': case '^': case '<': case '>': case '=':
  case '!': case '.': case ':': case '#':
    return scan_operator(text, end);
  case '"': case '\'':
    return scan_quoted(text, limit, end);
    /* clang-format on */
  default:
    while (*text & 0x80 && **end & 0x80) ++*end;
    return OKL_TOKEN_STRAY;
  }
}

okl_lexer okl_lexer_for(okl_unit *unit, const okl_source *source) {
  return (okl_lexer){
      .unit = unit, .source = source, .next = source->text, .end = source->text + source->length};
}

static okl_location location_of(const okl_lexer *lexer, const char *at) {
  return (okl_location){lexer->source->start + (uint32_t)(at - lexer->source->text), lexer->expansion};
}

static bool starts_comment(const char *text) { return text[0] == '/' && (text[1] == '/' || text[1] == '*'); }

static const char *end_of_comment(const okl_lexer *lexer, const char *start) {
  if (start[1] == '/') return end_of_line(start, lexer->end);
  for (const char *at = start + 2; (at = memchr(at, '*', (size_t)(lexer->end - at))); ++at)
    if (at[1] == '/') return at + 2;
  okl_fatal(lexer->unit, location_of(lexer, start), "this comment is never closed by '*/'");
}

static void keep_comment(okl_lexer *lexer, const char *start, const char *end, bool starts_line) {
  if (!lexer->comments || lexer->extent == OKL_LEX_DIRECTIVE) return;
  okl_text *text = starts_line ? &lexer->comments->leading : &lexer->comments->trailing;
  if (text->length) okl_text_put(text, "\n");
  for (const char *at = start; at < end; ++at) okl_text_add(text, *at ? at : " ", 1);
}

/* Moves past blanks and comments, and returns the flags of the token after them. */
static uint8_t skip_space(okl_lexer *lexer) {
  const char *at = lexer->next;
  bool line_is_blank = at == lexer->source->text;
  uint8_t flags = line_is_blank ? OKL_TOKEN_STARTS_LINE : 0;
  for (;; flags |= OKL_TOKEN_AFTER_SPACE) {
    if (*at == ' ' || *at == '\t' || *at == '\f' || *at == '\v') {
      ++at;
    } else if (*at == '\n' && lexer->extent == OKL_LEX_TEXT) {
      flags |= OKL_TOKEN_STARTS_LINE | (line_is_blank ? OKL_TOKEN_AFTER_BLANK_LINE : 0);
      line_is_blank = true;
      ++at;
    } else if (at[0] == '\xC2' && at[1] == '\xA0') { /* A no-break space, as web pages indent code. */
      at += 2;
    } else if (starts_comment(at)) {
      const char *end = end_of_comment(lexer, at);
      keep_comment(lexer, at, end, flags & OKL_TOKEN_STARTS_LINE);
      line_is_blank = false;
      at = end;
    } else {
      lexer->next = at;
      return flags;
    }
  }
}

static void take_token(okl_lexer *lexer, okl_token_kind kind, uint8_t flags, const char *end,
                       okl_token *out) {
  const char *start = lexer->next;
  lexer->next = end;
  *out = (okl_token){.kind = (uint8_t)kind,
                     .flags = flags,
                     .location = location_of(lexer, start),
                     .name = okl_intern(lexer->unit, start, (size_t)(end - start))};
}

void okl_lex(okl_lexer *lexer, okl_token *out) {
  uint8_t flags = skip_space(lexer);
  const char *end = lexer->next;
  bool at_end = end == lexer->end || *end == '\n';
  okl_token_kind kind = at_end ? OKL_TOKEN_END : okl_scan_token(lexer->next, lexer->end, &end);
  take_token(lexer, kind, flags, end, out);
}

bool okl_lex_header_name(okl_lexer *lexer, okl_token *out) {
  uint8_t flags = skip_space(lexer);
  const char *start = lexer->next;
  if (*start != '<' && *start != '"') return false;
  const char *close = start + 1 + strcspn(start + 1, *start == '<' ? ">\n" : "\"\n");
  if (*close == '\n' || *close == '\0') return false;
  take_token(lexer, OKL_TOKEN_STRING, flags, close + 1, out);
  return true;
}

void okl_skip_line(okl_lexer *lexer) {
  const char *at = lexer->next;
  while ((at += strcspn(at, "\n/\"'")) < lexer->end && *at != '\n') {
    if (starts_comment(at)) at = end_of_comment(lexer, at);
    else if (*at == '"' || *at == '\'') scan_quoted(at, lexer->end, &at);
    else ++at;
  }
  lexer->next = at;
}
