/* The lexer: one source text to preprocessing tokens. */
#ifndef OKL_FRONT_LEX_H
#define OKL_FRONT_LEX_H

#include "okl/front/token.h"
#include "okl/source.h"

/* The comments that no token has claimed yet; see okl_comments. */
typedef struct okl_loose_comments {
  okl_text trailing, leading;
} okl_loose_comments;

/* Where a lexer stops giving tokens, and gives OKL_TOKEN_END instead. */
typedef enum okl_lex_extent {
  OKL_LEX_TEXT,     /* At the end of the text. */
  OKL_LEX_DIRECTIVE /* At the end of the line. */
} okl_lex_extent;

typedef struct okl_lexer {
  okl_unit *unit;
  const okl_source *source;
  const char *next, *end;
  uint32_t expansion; /* For the tokens' locations. */
  okl_lex_extent extent;
  okl_loose_comments *comments; /* NULL drops them, as does OKL_LEX_DIRECTIVE. */
} okl_lexer;

okl_lexer okl_lexer_for(okl_unit *unit, const okl_source *source);
/* Tokens are filled in place, here and in the preprocessor: copying one just written stalls the processor. */
void okl_lex(okl_lexer *lexer, okl_token *out);
/* Reads `<name>` or `"name"`, in which a backslash or `//` means nothing, as a string token. Returns false
 * if the directive goes on with something else. */
bool okl_lex_header_name(okl_lexer *lexer, okl_token *out);
/* Moves to the end of the line, without making tokens. */
void okl_skip_line(okl_lexer *lexer);

/* The kind of the token at `text`, which is not blank, and its end. `limit` points at a NUL. */
okl_token_kind okl_scan_token(const char *text, const char *limit, const char **end);

#endif
