/* Parses a file: a list of declarations, some of them in namespaces or `extern "C"` braces. */
#include "okl/front/parser/functions.h"

static bool at_linkage_block(const okl_parser *parser) {
  const okl_token *language = okl_after(parser->token);
  return okl_keyword_of(parser->token) == OKL_KEYWORD_EXTERN && language->kind == OKL_TOKEN_STRING &&
         okl_after(language)->kind == '{';
}

static void parse_external_declaration(okl_parser *parser) {
  if (okl_accept(parser, ';') || okl_accept_layout_definition(parser, NULL)) return;
  if (okl_at(parser, OKL_TOKEN_UNROLL) || okl_at(parser, OKL_TOKEN_NOUNROLL)) {
    okl_parse_unroll_pragma(parser);
  } else if (okl_at(parser, '}')) {
    okl_reject(parser, okl_take(parser)->location, "this '}' closes nothing");
  } else if (at_linkage_block(parser)) {
    okl_take(parser);
    okl_take(parser);
    okl_parse_braced_declarations(parser);
  } else if (okl_keyword_of(parser->token) && okl_is_word(parser->token, "namespace")) {
    okl_parse_namespace(parser);
  } else if (okl_keyword_of(parser->token) && okl_is_word(parser->token, "template")) {
    okl_parse_template(parser);
  } else {
    okl_parse_declaration(parser, &(okl_attributes){0}, NULL);
  }
}

static void parse_declarations(okl_parser *parser, int closing) {
  while (!okl_at(parser, closing) && !okl_at(parser, OKL_TOKEN_END)) {
    const okl_token *start = parser->token;
    parse_external_declaration(parser);
    okl_recover(parser, start);
  }
}

void okl_parse_braced_declarations(okl_parser *parser) {
  okl_expect(parser, '{');
  okl_descend(parser);
  parse_declarations(parser, '}');
  okl_ascend(parser);
  okl_expect(parser, '}');
}

okl_file *okl_parse(okl_unit *unit, okl_tokens tokens) {
  okl_parser parser = {.unit = unit,
                       .arena = &unit->arena,
                       .file = okl_arena_new(&unit->arena, okl_file),
                       .comments = tokens.comments,
                       .token = tokens.items,
                       .previous = tokens.items};
  okl_mark_keywords(unit);
  parser.space = &parser.global;
  parse_declarations(&parser, OKL_TOKEN_END);
  okl_resolve_early_uses(&parser);
  if (unit->error_count) return parser.file;
  if (parser.has_variable_arrays) okl_flatten_variable_arrays(&parser);
  okl_find_pure_functions(unit, parser.file);
  return parser.file;
}
