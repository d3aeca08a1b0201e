/* Gives statements the user's comments and blank lines, which a translation for people keeps. */
#include "okl/front/parser/statements.h"

okl_comments okl_comments_before(const okl_parser *parser, const okl_token *token) {
  return token->comment ? parser->comments[token->comment] : (okl_comments){0};
}

const char *okl_join_comments(okl_parser *parser, const char *first, const char *second) {
  if (!first || !second) return first ? first : second;
  return okl_format(parser->arena, "%s\n%s", first, second);
}

static void attach(okl_parser *parser, okl_node *statement, okl_comments comments) {
  if (!comments.leading && !comments.trailing) return;
  statement->comments = (const okl_comments *)okl_arena_copy(parser->arena, &comments, sizeof comments);
}

const char *okl_leading_comment(okl_parser *parser) {
  okl_comments comments = okl_comments_before(parser, parser->token);
  return okl_join_comments(parser, parser->commented == parser->token ? NULL : comments.trailing,
                           comments.leading);
}

void okl_annotate(okl_parser *parser, okl_node *first, const okl_token *start, const char *leading) {
  if (start->flags & OKL_TOKEN_AFTER_BLANK_LINE) first->flags |= OKL_AFTER_BLANK_LINE;
  okl_node *last = okl_last_sibling(first);
  okl_comments after =
      parser->commented == parser->token ? (okl_comments){0} : okl_comments_before(parser, parser->token);
  const char *trailing = after.trailing;
  if (after.leading && okl_at(parser, '}'))
    trailing = okl_join_comments(parser, trailing ? trailing : "", after.leading);
  parser->commented = parser->token;
  attach(parser, first, (okl_comments){.leading = leading});
  attach(parser, last, (okl_comments){.trailing = trailing, .leading = last == first ? leading : NULL});
}
