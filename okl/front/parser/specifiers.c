/* Declaration specifiers: the type, qualifiers and storage class that come before a declarator. */
#include "okl/front/parser/declarations.h"
#include "okl/front/parser/expressions.h"
#include "okl/front/parser/library.h"

const okl_type *okl_type_named(okl_parser *parser, okl_named named) {
  if (named.binding) return named.binding->type;
  return named.may_be_built_in ? okl_predefined_type(parser, named.token->name) : NULL;
}

/* Whether an undeclared name reads as a type: `real x`, `real *p = ...`, `(real *)`, `(real) 1`. */
static bool looks_like_type(okl_parser *parser, const okl_token *token) {
  if (token->name->binding || okl_is_vendor_name(token->name) || okl_predefined_value(parser, token))
    return false;
  const okl_token *next = token + 1;
  bool in_parentheses = token != parser->token;
  if (next->kind == OKL_TOKEN_NAME) return !(next->flags & OKL_TOKEN_STARTS_LINE);
  if (in_parentheses && next->kind == ')')
    return okl_is_identifier(next + 1) || next[1].kind == OKL_TOKEN_NUMBER;
  if (next->kind != '*') return false;
  return in_parentheses ? next[1].kind == ')'
                        : next[1].kind == OKL_TOKEN_NAME && (next[2].kind == '=' || next[2].kind == ';');
}

bool okl_starts_type(okl_parser *parser, const okl_token *token) {
  okl_keyword keyword = okl_keyword_of(token);
  if (keyword) return keyword >= OKL_KEYWORD_VOID && keyword <= OKL_KEYWORD_SKIPPED_CALL;
  okl_named named = okl_look_up(parser, token);
  if (okl_type_named(parser, named)) return true;
  if (named.token->kind != OKL_TOKEN_NAME || named.binding) return false;
  return named.token == token ? looks_like_type(parser, token) : named.token[1].kind == OKL_TOKEN_NAME;
}

bool okl_starts_type_name(okl_parser *parser, const okl_token *token) {
  if (!okl_starts_type(parser, token)) return false;
  if (okl_keyword_of(token) > OKL_KEYWORD_UNSIGNED) return true;
  token = okl_look_up(parser, token).token + 1;
  if (token->kind != '(') return token->kind != '{';
  do ++token;
  while (token->kind == '*' || okl_keyword_of(token) == OKL_KEYWORD_CONST ||
         okl_keyword_of(token) == OKL_KEYWORD_RESTRICT);
  return token[-1].kind != '(' && (token->kind == ')' || token->kind == '[');
}

/* Types are laid out alike on every back end, so what would change a layout cannot be dropped in silence. */
static void check_layout_words(okl_parser *parser, const okl_token *first) {
  static const char *const layouts[] = {"packed", "__packed__", "vector_size", "__vector_size__",
                                        "ext_vector_type"};
  static const char *const alignments[] = {"aligned", "__aligned__", "__align__", "alignas", "_Alignas"};
  for (const okl_token *token = first; !parser->stuck_at && token < parser->token; ++token) {
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; ++i)
      if (okl_is_word(token, layouts[i]))
        okl_reject(parser, token->location, "OKL has no '%s' types", layouts[i]);
    for (size_t i = 0; parser->open_records && i < sizeof alignments / sizeof *alignments; ++i)
      if (okl_is_word(token, alignments[i]))
        okl_warning(parser->unit, token->location, "ignoring '%s': a struct has the alignment of its members",
                    alignments[i]);
  }
}

void okl_skip_decorations(okl_parser *parser) {
  const okl_token *first = parser->token;
  for (;;) {
    bool has_arguments = okl_accept_keyword(parser, OKL_KEYWORD_SKIPPED_CALL) && okl_at(parser, '(');
    if (has_arguments || (okl_at(parser, '[') && okl_after(parser->token)->kind == '['))
      okl_skip_brackets(parser);
    else if (!okl_accept_keyword(parser, OKL_KEYWORD_SKIPPED)) break;
  }
  check_layout_words(parser, first);
}

/* The words of a basic type, such as `unsigned long long int`. */
typedef struct basic_words {
  okl_keyword kind, sign; /* VOID, BOOL, CHAR, INT, FLOAT or DOUBLE; SIGNED or UNSIGNED. */
  int shorts, longs;
  bool is_complex, repeats;
  const okl_token *first;
} basic_words;

static void add_basic_word(basic_words *words, const okl_token *token) {
  okl_keyword word = okl_keyword_of(token);
  if (!words->first) words->first = token;
  if (word == OKL_KEYWORD_SHORT) {
    ++words->shorts;
  } else if (word == OKL_KEYWORD_LONG) {
    ++words->longs;
  } else if (word == OKL_KEYWORD_COMPLEX) {
    words->repeats |= words->is_complex;
    words->is_complex = true;
  } else {
    okl_keyword *slot =
        word == OKL_KEYWORD_SIGNED || word == OKL_KEYWORD_UNSIGNED ? &words->sign : &words->kind;
    words->repeats |= *slot != OKL_NO_KEYWORD;
    *slot = word;
  }
}

/* Returns NULL if the words make no type. */
static const okl_type *basic_type(okl_parser *parser, basic_words words) {
  bool is_unsigned = words.sign == OKL_KEYWORD_UNSIGNED;
  if (words.repeats || words.shorts > 1 || words.longs > 2 || (words.shorts && words.longs)) return NULL;
  if (!words.kind || words.kind == OKL_KEYWORD_INT)
    return okl_scalar_type((words.shorts ? OKL_I16 : words.longs ? OKL_I64 : OKL_I32) + is_unsigned);
  if (words.kind == OKL_KEYWORD_DOUBLE && words.longs == 1)
    okl_warning(parser->unit, words.first->location, "'long double' is 'double' in OKL");
  else if (words.shorts || words.longs) return NULL;
  if (words.kind == OKL_KEYWORD_CHAR) return okl_scalar_type(OKL_I8 + is_unsigned);
  if (words.sign) return NULL;
  if (words.kind == OKL_KEYWORD_VOID) return okl_void_type();
  return okl_scalar_type(words.kind == OKL_KEYWORD_BOOL    ? OKL_BOOL
                         : words.kind == OKL_KEYWORD_FLOAT ? OKL_F32
                                                           : OKL_F64);
}

static const okl_type *type_of_words(okl_parser *parser, basic_words words) {
  const okl_type *type = basic_type(parser, words);
  if (!type || !words.is_complex) return type;
  if (okl_is_real_type(type)) return okl_number_type(parser, type->scalar == OKL_F32 ? OKL_C32 : OKL_C64);
  return okl_reject(parser, words.first->location, "only 'float' and 'double' can be complex")->type;
}

/* Whether `complex` is followed by a declarator, and so cannot be one itself. */
static bool at_bare_complex(const okl_parser *parser) {
  int next = okl_after(parser->token)->kind;
  return (next == OKL_TOKEN_NAME || next == '*' || next == '&') && okl_is_word(parser->token, "complex") &&
         okl_keyword_of(parser->token + 1) != OKL_KEYWORD_SKIPPED_CALL;
}

static const okl_type *parse_typeof(okl_parser *parser) {
  okl_take(parser);
  okl_descend(parser);
  okl_expect(parser, '(');
  const okl_type *type = okl_starts_type(parser, parser->token) ? okl_parse_type_name(parser)
                                                                : okl_parse_expression(parser)->type;
  okl_expect(parser, ')');
  okl_ascend(parser);
  return type;
}

/* Reads a name where a type is due. Returns NULL if it is the declarator's, and so the type is missing. */
static const okl_type *parse_named_type(okl_parser *parser) {
  okl_named named = okl_look_up(parser, parser->token);
  const okl_token *token = named.token, *next = okl_after(token);
  const okl_type *type = okl_type_named(parser, named);
  if (!type && (token->kind != OKL_TOKEN_NAME || next->kind == '=' || next->kind == ';' ||
                next->kind == '(' || next->kind == '[' || next->kind == OKL_TOKEN_SCOPE))
    return NULL;
  while (okl_take(parser) != token) continue;
  if (type) return type;
  if (next->kind == '<')
    okl_syntax_error(parser, token->location,
                     "only a function can be a template; use a plain struct or array");
  else if (named.binding) okl_reject(parser, token->location, "'%s' is not a type", token->name->text);
  else okl_report_undeclared(parser, token, OKL_USED_AS_TYPE);
  return okl_error_type();
}

static void parse_storage_class(okl_parser *parser, okl_specifiers *specifiers) {
  const okl_token *token = okl_take(parser);
  if (okl_keyword_of(token) == OKL_KEYWORD_EXTERN && okl_accept(parser, OKL_TOKEN_STRING)) return;
  if (specifiers->storage)
    okl_reject(parser, token->location, "'%s' cannot go with another storage class", token->name->text);
  specifiers->storage = okl_keyword_of(token);
}

typedef struct specifier_list {
  okl_specifiers *out;
  basic_words words;
  unsigned qualifiers;
} specifier_list;

/* Reads one specifier, if there is one. */
static void parse_specifier(okl_parser *parser, specifier_list *list) {
  okl_specifiers *out = list->out;
  const okl_token *token = parser->token;
  okl_keyword keyword = okl_keyword_of(token);
  bool is_basic = keyword >= OKL_KEYWORD_VOID && keyword <= OKL_KEYWORD_UNSIGNED;
  bool is_whole = keyword >= OKL_KEYWORD_STRUCT && keyword <= OKL_KEYWORD_TYPEOF;

  if ((out->type && (is_basic || is_whole)) || (list->words.first && is_whole))
    okl_syntax_error(parser, token->location, "'%s' cannot follow another type", token->name->text);
  if (parser->stuck_at) return;
  switch (keyword) {
  case OKL_KEYWORD_STRUCT:
  case OKL_KEYWORD_UNION: out->type = okl_parse_record(parser); return;
  case OKL_KEYWORD_ENUM: out->type = okl_parse_enum(parser); return;
  case OKL_KEYWORD_TYPEOF: out->type = parse_typeof(parser); return;
  case OKL_KEYWORD_TYPEDEF:
  case OKL_KEYWORD_STATIC:
  case OKL_KEYWORD_EXTERN: parse_storage_class(parser, out); return;
  case OKL_KEYWORD_CONST: list->qualifiers |= OKL_CONST; break;
  case OKL_KEYWORD_VOLATILE: list->qualifiers |= OKL_VOLATILE; break;
  case OKL_KEYWORD_RESTRICT: out->attributes.written[OKL_AT_RESTRICT] = token; break;
  case OKL_KEYWORD_AUTO: out->is_deduced = true; break;
  case OKL_KEYWORD_CONSTEXPR: out->is_constexpr = true; break;
  case OKL_NO_KEYWORD:
    if (list->words.first && at_bare_complex(parser))
      okl_syntax_error(parser, token->location,
                       "'complex' needs #include <complex.h>; '_Complex' needs none");
    if (out->type || list->words.first || (out->is_deduced && okl_after(token)->kind != OKL_TOKEN_NAME))
      return;
    out->type = parse_named_type(parser);
    return;
  default:
    if (!is_basic) return;
    add_basic_word(&list->words, token);
  }
  okl_take(parser);
}

static const okl_type *settle_type(okl_parser *parser, const specifier_list *list) {
  const okl_type *type = list->words.first ? type_of_words(parser, list->words) : list->out->type;
  if (type || list->words.first) list->out->is_deduced = false;
  if (type) return type;
  if (list->out->is_deduced) return okl_void_type();
  if (list->words.first) okl_reject(parser, list->words.first->location, "these words do not make a type");
  else if (okl_after(parser->token)->kind == OKL_TOKEN_SCOPE)
    okl_syntax_error(parser, parser->token->location, "expected a type, but this qualified name is none");
  else okl_expected(parser, "a type");
  return okl_error_type();
}

bool okl_lacks_semicolon(okl_parser *parser) {
  const okl_token *token = parser->token, *next = okl_after(token);
  if (parser->previous->kind != '}' || !(token->flags & OKL_TOKEN_STARTS_LINE)) return false;
  if (token->kind == '@') return okl_is_word(next, "kernel");
  return (next->kind == OKL_TOKEN_NAME || next->kind == '*') && okl_starts_type(parser, token);
}

void okl_parse_specifiers(okl_parser *parser, okl_specifiers *specifiers) {
  specifier_list list = {.out = specifiers};
  for (const okl_token *before = NULL; before != parser->token;) {
    before = parser->token;
    okl_parse_attributes(parser, &specifiers->attributes);
    okl_skip_decorations(parser);
    parse_specifier(parser, &list);
    if (specifiers->type && okl_lacks_semicolon(parser)) break;
  }
  const okl_type *type = settle_type(parser, &list);
  bool takes_qualifiers = type->kind != OKL_TYPE_FUNCTION && type->kind != OKL_TYPE_REFERENCE;
  specifiers->type = takes_qualifiers ? okl_qualified(parser->unit, type, list.qualifiers) : type;
}

void okl_require_plain_type(okl_parser *parser, okl_specifiers *specifiers, const char *what) {
  if (!specifiers->storage && !specifiers->is_deduced) return;
  const char *word = specifiers->is_deduced                      ? "auto"
                     : specifiers->storage == OKL_KEYWORD_STATIC ? "static"
                     : specifiers->storage == OKL_KEYWORD_EXTERN ? "extern"
                                                                 : "a typedef";
  specifiers->type = okl_reject(parser, parser->previous->location, "%s cannot be %s", what, word)->type;
}
