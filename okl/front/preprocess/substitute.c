/* Builds the result of one macro use: arguments put in, # and ## carried out. */
#include "okl/front/preprocess/preprocessor.h"

enum {
  STEPS_PER_USE = 2,
  BYTES_PER_NEW_TOKEN = 32 /* Counted beside its spelling, which stays in the table of names. */
};

typedef struct use {
  okl_preprocessor *pp;
  const okl_macro *macro;
  okl_location location;
  uint32_t expansion;
  int first_argument;
  bool has_placemarkers;
} use;

static okl_location location_in(const use *self, const okl_token *body_token) {
  return self->expansion ? (okl_location){body_token->location.position, self->expansion} : self->location;
}

static void put_escaped(okl_text *out, const char *text, size_t length) {
  for (size_t i = 0; i < length; ++i) {
    if (text[i] == '"' || text[i] == '\\' || text[i] == '\n') okl_text_put(out, "\\");
    okl_text_add(out, text[i] == '\n' ? "n" : &text[i], 1);
  }
}

static void spell(okl_token_span tokens, bool escapes_literals, okl_text *out) {
  int start = out->length;
  bool wants_space = false;
  for (const okl_token *token = tokens.first; token != tokens.end; ++token) {
    wants_space |= token->flags & OKL_TOKEN_AFTER_SPACE;
    if (token->kind == OKL_TOKEN_PLACEMARKER) continue;
    if (wants_space && out->length > start) okl_text_put(out, " ");
    wants_space = false;
    bool is_quoted = token->kind == OKL_TOKEN_STRING || token->kind == OKL_TOKEN_CHARACTER;
    if (escapes_literals && is_quoted) put_escaped(out, token->name->text, (size_t)token->name->length);
    else okl_text_add(out, token->name->text, (size_t)token->name->length);
  }
}

/* A few tokens may have very long spellings, so their length is counted before any is copied. */
static void spend_spellings(okl_preprocessor *pp, okl_token_span tokens) {
  okl_spend_bytes(pp, BYTES_PER_NEW_TOKEN);
  for (const okl_token *token = tokens.first; token != tokens.end; ++token)
    okl_spend_bytes(pp, (size_t)token->name->length + 1);
}

void okl_spell(okl_preprocessor *pp, okl_token_span tokens, okl_text *out) {
  spend_spellings(pp, tokens);
  spell(tokens, false, out);
}

/* Makes *token the one that `text` spells, or returns false if it is not exactly one. */
static bool respell(okl_preprocessor *pp, const okl_text *text, okl_token *token) {
  const char *limit = text->bytes + text->length, *end;
  okl_token_kind kind = okl_scan_token(text->bytes, limit, &end);
  if (end != limit || kind == OKL_TOKEN_STRAY) return false;
  token->kind = (uint8_t)kind;
  token->flags &= OKL_TOKEN_LAYOUT;
  token->name = okl_intern(pp->unit, text->bytes, (size_t)text->length);
  return true;
}

const char *okl_quote(okl_preprocessor *pp, const char *text) {
  okl_spend_bytes(pp, strlen(text));
  okl_text quoted = {.arena = &pp->unit->arena};
  okl_put_quoted(&quoted, text);
  return quoted.bytes;
}

static okl_token stringize(okl_preprocessor *pp, okl_token_span tokens, okl_location where) {
  spend_spellings(pp, tokens);
  okl_text *text = &pp->spelling;
  text->length = 0;
  okl_text_put(text, "\"");
  spell(tokens, true, text);
  okl_text_put(text, "\"");
  okl_token string = {.location = where};
  if (!respell(pp, text, &string))
    okl_fatal(pp->unit, where, "'#' gives %s, which is not a valid string", text->bytes);
  return string;
}

/* Joins `right` to the last token of `out`. */
static void paste(use *self, okl_buffer *out, okl_token right, okl_location where) {
  okl_preprocessor *pp = self->pp;
  okl_token *left = &out->items[out->count - 1];
  if (right.kind == OKL_TOKEN_PLACEMARKER) return;
  if (left->kind == OKL_TOKEN_PLACEMARKER) {
    right.flags = (right.flags & ~OKL_TOKEN_LAYOUT) | (left->flags & OKL_TOKEN_LAYOUT);
    *left = right;
    return;
  }
  okl_spend_bytes(pp, (size_t)left->name->length + (size_t)right.name->length + BYTES_PER_NEW_TOKEN);
  okl_text *text = &pp->spelling;
  text->length = 0;
  okl_text_add(text, left->name->text, (size_t)left->name->length);
  okl_text_add(text, right.name->text, (size_t)right.name->length);
  if (respell(pp, text, left)) {
    left->location = where;
    return;
  }
  okl_error(pp->unit, where, "pasting '%s' and '%s' does not give a valid token", left->name->text,
            right.name->text);
  okl_buffer_add(pp, out, right);
}

/* pp->arguments may move while an argument is expanded. */
static okl_argument *argument_at(const use *self, int index) {
  return &self->pp->arguments.items[self->first_argument + index];
}

static okl_token_span expanded_argument(const use *self, int index) {
  if (!argument_at(self, index)->is_expanded) {
    okl_buffer expanded = {0};
    okl_expand_all(self->pp, argument_at(self, index)->written, &expanded);
    argument_at(self, index)->expanded = expanded;
    argument_at(self, index)->is_expanded = true;
  }
  return okl_tokens_in(&argument_at(self, index)->expanded);
}

/* Adds what the body's token `item` stands for, in the place and with the spacing of `item`. */
static void add_operand(use *self, const okl_token *item, okl_token_span tokens, bool after_paste,
                        okl_buffer *out) {
  okl_token first = {.kind = OKL_TOKEN_PLACEMARKER, .name = item->name};
  if (item->flags & OKL_TOKEN_STRINGIZED) {
    first = stringize(self->pp, tokens, location_in(self, item));
    tokens.first = tokens.end;
  } else if (tokens.first != tokens.end) {
    first = *tokens.first++;
  }
  self->has_placemarkers |= first.kind == OKL_TOKEN_PLACEMARKER;
  first.flags = (first.flags & OKL_TOKEN_INERT) | (item->flags & OKL_TOKEN_AFTER_SPACE);
  if (after_paste) paste(self, out, first, location_in(self, item));
  else okl_buffer_add(self->pp, out, first);

  okl_spend_steps(self->pp, (size_t)(tokens.end - tokens.first));
  for (; tokens.first != tokens.end; ++tokens.first) okl_buffer_add(self->pp, out, *tokens.first);
}

static void add_argument(use *self, const okl_token *item, bool after_paste, okl_buffer *out) {
  int index = (int)item->comment;
  bool as_written = after_paste || item->flags & (OKL_TOKEN_STRINGIZED | OKL_TOKEN_PASTED);
  okl_token_span tokens = as_written ? argument_at(self, index)->written : expanded_argument(self, index);
  bool is_rest = self->macro->is_variadic && index == self->macro->parameter_count - 1;
  /* GNU's `, ## __VA_ARGS__` pastes nothing, and drops the comma if no argument follows it. */
  if (after_paste && is_rest && item[-1].kind == ',') {
    if (tokens.first == tokens.end) out->items[out->count - 1].kind = OKL_TOKEN_PLACEMARKER;
    else after_paste = false;
  }
  add_operand(self, item, tokens, after_paste, out);
}

static void add_body(use *self, okl_token_span body, okl_buffer *out);

static void add_optional(use *self, const okl_token *item, bool after_paste, okl_buffer *out) {
  okl_token_span rest = expanded_argument(self, self->macro->parameter_count - 1);
  okl_buffer content = {0};
  if (rest.first != rest.end) add_body(self, (okl_token_span){item + 1, item + 1 + item->comment}, &content);
  add_operand(self, item, okl_tokens_in(&content), after_paste, out);
  okl_buffer_release(self->pp, &content);
}

static void add_body(use *self, okl_token_span body, okl_buffer *out) {
  bool after_paste = false;
  for (const okl_token *item = body.first; item != body.end; ++item) {
    bool before_paste = item->flags & OKL_TOKEN_PASTED;
    if (item->kind == OKL_TOKEN_PARAMETER) {
      add_argument(self, item, after_paste, out);
    } else if (item->kind == OKL_TOKEN_OPTIONAL) {
      add_optional(self, item, after_paste, out);
      item += item->comment;
    } else {
      okl_token token = {item->kind, item->flags & OKL_TOKEN_LAYOUT, 0, location_in(self, item), item->name};
      if (after_paste) paste(self, out, token, token.location);
      else okl_buffer_add(self->pp, out, token);
    }
    after_paste = before_paste;
  }
}

static void remove_placemarkers(okl_buffer *tokens) {
  int kept = 0;
  uint8_t space = 0;
  for (int i = 0; i < tokens->count; ++i) {
    okl_token token = tokens->items[i];
    token.flags |= space;
    space = token.kind == OKL_TOKEN_PLACEMARKER ? token.flags & OKL_TOKEN_AFTER_SPACE : 0;
    if (token.kind != OKL_TOKEN_PLACEMARKER) tokens->items[kept++] = token;
  }
  tokens->count = kept;
}

okl_buffer okl_substitute(okl_preprocessor *pp, const okl_macro *macro, const okl_token *name,
                          int first_argument) {
  okl_spend_steps(pp, STEPS_PER_USE + (size_t)(macro->body.end - macro->body.first));
  use self = {.pp = pp,
              .macro = macro,
              .location = name->location,
              .expansion = okl_add_expansion(pp->unit, name->name, name->location),
              .first_argument = first_argument};
  okl_buffer result = {0};
  add_body(&self, macro->body, &result);
  if (self.has_placemarkers) remove_placemarkers(&result);
  return result;
}
