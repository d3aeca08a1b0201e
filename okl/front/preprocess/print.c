/* Prints preprocessed tokens as OKL that stands alone. Each token keeps its file and line, and where macros
 * leave room its column. A line starts only where one did, since the parser looks at that. */
#include "okl/front/token.h"

#include <string.h>

enum { MOST_BLANK_LINES = 8, MOST_SPLICES = 64, LAST_ALIGNED_COLUMN = 120 };

typedef struct page {
  okl_unit *unit;
  okl_text text;
  const char *path; /* With `line`, the place of the text's last line. */
  int line, line_start;
} page;

static void end_line(page *self, const char *ending) {
  okl_text_put(&self->text, ending);
  self->line_start = self->text.length;
  self->line += self->line < INT32_MAX;
}

static bool is_near(const page *self, okl_position to, int lines) {
  return to.line >= self->line && to.line - self->line <= lines && strcmp(to.path, self->path) == 0;
}

static void start_line(page *self, okl_position to) {
  if (self->text.length > self->line_start) end_line(self, "\n");
  if (self->text.length && is_near(self, to, MOST_BLANK_LINES)) {
    while (self->line < to.line) end_line(self, "\n");
    return;
  }
  okl_text_format(&self->text, "#line %d", to.line);
  if (strcmp(to.path, self->path) != 0) {
    okl_text_put(&self->text, " ");
    okl_put_quoted(&self->text, to.path);
  }
  end_line(self, "\n");
  self->path = to.path;
  self->line = to.line;
}

static bool is_word(const okl_token *token) {
  return token->kind >= OKL_TOKEN_NAME && token->kind <= OKL_TOKEN_STRING;
}

static bool joins_nothing(const okl_token *token) { return token->kind && strchr("()[]{},;@", token->kind); }

static bool needs_space(const okl_token *before, const okl_token *token) {
  if (token->flags & OKL_TOKEN_AFTER_SPACE) return true;
  if (joins_nothing(before) || joins_nothing(token)) return false;
  if (before->kind == OKL_TOKEN_NUMBER) return true;
  return is_word(before) == is_word(token) || (before->kind == '.' && token->kind == OKL_TOKEN_NUMBER);
}

/* `before` is NULL for a token that starts a line. */
static void print_token(page *self, const okl_token *before, const okl_token *token) {
  okl_position at = okl_position_of(self->unit, token->location);
  if (!before) start_line(self, at);
  else if (needs_space(before, token)) okl_text_put(&self->text, " ");
  while (at.line > self->line && is_near(self, at, MOST_SPLICES)) end_line(self, "\\\n");

  if (token->kind == OKL_TOKEN_UNROLL || token->kind == OKL_TOKEN_NOUNROLL)
    okl_text_put(&self->text, "#pragma ");
  while (at.column <= LAST_ALIGNED_COLUMN && self->text.length - self->line_start < at.column - 1)
    okl_text_put(&self->text, " ");
  okl_text_add(&self->text, token->name->text, (size_t)token->name->length);
}

okl_text okl_print_tokens(okl_unit *unit, okl_tokens tokens) {
  page self = {.unit = unit, .text = {.arena = &unit->arena}, .path = ""};
  const okl_token *before = NULL;
  bool in_pragma = false;
  for (const okl_token *token = tokens.items; token->kind != OKL_TOKEN_END; ++token) {
    bool starts_pragma = token->kind == OKL_TOKEN_UNROLL || token->kind == OKL_TOKEN_NOUNROLL;
    if (starts_pragma || (!in_pragma && token->flags & OKL_TOKEN_STARTS_LINE)) before = NULL;
    if (token->kind == OKL_TOKEN_PRAGMA_END) {
      in_pragma = false;
      before = NULL;
      continue;
    }
    print_token(&self, before, token);
    if (starts_pragma) okl_text_put(&self.text, " ");
    in_pragma |= starts_pragma;
    before = token;
    if (self.text.length > OKL_MAX_SOURCE_BYTES)
      okl_fatal(unit, token->location, "the preprocessed source is larger than %d MiB",
                OKL_MAX_SOURCE_BYTES >> 20);
  }
  okl_text_put(&self.text, "\n");
  return self.text;
}
