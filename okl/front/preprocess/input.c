/* The stack of inputs, from which tokens are read before macro replacement. */
#include "okl/front/preprocess/preprocessor.h"

/* Counted for each injected text, so that many tiny ones cannot exhaust memory. */
enum { INJECTION_BYTES = 256 };

/* With a byte order mark, or as two ASCII characters of two bytes each. */
static bool is_utf16(const char *text, size_t length) {
  if (length < 2) return false;
  if (!memcmp(text, "\xFF\xFE", 2) || !memcmp(text, "\xFE\xFF", 2)) return true;
  return length >= 4 && !text[0] == !text[2] && !text[1] == !text[3] && !text[0] != !text[1];
}

okl_source *okl_load_text(okl_preprocessor *pp, const char *path, const char *text, size_t length) {
  okl_spend_bytes(pp, length);
  if (is_utf16(text, length)) okl_fatal(pp->unit, pp->last_read, "'%s' is in UTF-16; save it as UTF-8", path);
  return okl_add_source(pp->unit, path, text, length);
}

void okl_push_text(okl_preprocessor *pp, const okl_source *source, const char *path) {
  okl_open_text *text = okl_arena_new(&pp->unit->arena, okl_open_text);
  *text = (okl_open_text){.lexer = okl_lexer_for(pp->unit, source),
                          .path = path,
                          .file = source,
                          .outer_conditions = pp->conditions.count};
  okl_push(&pp->unit->arena, &pp->inputs, (okl_input){.text = text});
  ++pp->text_depth;
}

void okl_inject_text(okl_preprocessor *pp, const okl_name *name, okl_location where, const okl_text *text) {
  okl_check_nesting(pp, pp->text_depth, where, "injected texts");
  okl_spend_bytes(pp, INJECTION_BYTES);
  const okl_input *below = okl_top_input(pp);
  while (!below->text) --below;
  const okl_open_text *outer = below->text;
  okl_push_text(pp, okl_load_text(pp, "<string>", okl_text_string(text), (size_t)text->length), outer->path);
  okl_open_text *injected = okl_top_input(pp)->text;
  injected->file = outer->file;
  injected->outer_conditions = outer->outer_conditions;
  injected->lexer.expansion = okl_add_expansion(pp->unit, name, where);
}

void okl_push_tokens(okl_preprocessor *pp, okl_buffer tokens, okl_macro *macro) {
  okl_input input = {.tokens = okl_tokens_in(&tokens), .storage = tokens, .macro = macro};
  okl_push(&pp->unit->arena, &pp->inputs, input);
  if (!macro) return;
  macro->is_active = true;
  ++pp->macro_depth;
}

void okl_push_closed(okl_preprocessor *pp, okl_token_span tokens) {
  okl_push(&pp->unit->arena, &pp->inputs, (okl_input){.tokens = tokens, .is_closed = true});
  ++pp->argument_depth;
}

static void pop_input(okl_preprocessor *pp) {
  okl_input *input = &pp->inputs.items[--pp->inputs.count];
  okl_buffer_release(pp, &input->storage);
  pp->text_depth -= input->text != NULL;
  pp->argument_depth -= input->is_closed;
  if (!input->macro) return;
  input->macro->is_active = false;
  --pp->macro_depth;
}

void okl_pop_closed(okl_preprocessor *pp) {
  while (!okl_top_input(pp)->is_closed) pop_input(pp);
  pop_input(pp);
  pp->inherited = (okl_token){0};
}

static const char *take_comment(okl_text *text) {
  const char *comment = text->length ? text->bytes : NULL;
  *text = (okl_text){.arena = text->arena};
  return comment;
}

uint32_t okl_claim_comments(okl_preprocessor *pp) {
  okl_loose_comments *loose = &pp->loose_comments;
  if (!loose->trailing.length && !loose->leading.length) return 0;
  okl_comments comments = {take_comment(&loose->trailing), take_comment(&loose->leading)};
  okl_push(&pp->unit->arena, &pp->comments, comments);
  return (uint32_t)pp->comments.count - 1;
}

static void lex(okl_preprocessor *pp, okl_open_text *text, okl_token *out) {
  if (text->ahead.name) {
    *out = text->ahead;
    text->ahead.name = NULL;
    return;
  }
  text->lexer.comments = pp->unit->request->standalone && !pp->is_skipping ? &pp->loose_comments : NULL;
  okl_lex(&text->lexer, out);
}

/* Skipped text is not expanded, but an @directive that starts one of its lines may end it. */
static void skip_line(okl_preprocessor *pp, okl_lexer *lexer, const okl_token *first) {
  okl_token words[4] = {0};
  if (first->kind == '@') {
    lexer->extent = OKL_LEX_DIRECTIVE;
    for (int i = 0; i < 4; ++i) okl_lex(lexer, &words[i]);
    lexer->extent = OKL_LEX_TEXT;
  }
  if (!okl_spells(&words[0], "directive") || words[1].kind != '(' || words[2].kind != OKL_TOKEN_STRING ||
      words[3].kind != ')') {
    okl_skip_line(lexer);
    return;
  }
  okl_text line = {.arena = &pp->unit->arena};
  okl_read_string(pp->unit, &words[2], &line);
  okl_inject_text(pp, words[0].name, words[2].location, &line);
}

/* Returns false if it dealt with something that gives no token, after which the top input may differ. */
static bool read_text(okl_preprocessor *pp, okl_open_text *text, okl_token *out) {
  lex(pp, text, out);
  if (out->kind == OKL_TOKEN_END) {
    if (text->file == text->lexer.source) okl_close_conditions(pp, text);
    if (pp->inputs.count > 1) {
      pop_input(pp);
      return false;
    }
  } else if (out->kind == '#' && out->flags & OKL_TOKEN_STARTS_LINE) {
    pp->last_read = out->location;
    okl_token inherited = pp->inherited;
    okl_run_directive(pp, text, out);
    pp->inherited = inherited;
    pp->inherited.flags |= out->flags & OKL_TOKEN_AFTER_BLANK_LINE;
    return false;
  } else if (pp->is_skipping) {
    skip_line(pp, &text->lexer, out);
    return false;
  }
  pp->last_read = out->location;
  out->comment = okl_claim_comments(pp);
  return true;
}

/* Drops the token inputs that are used up. Only now do their macros become replaceable again. */
static okl_input *current_input(okl_preprocessor *pp) {
  for (;; pop_input(pp)) {
    okl_input *input = okl_top_input(pp);
    if (input->text || input->is_closed || input->tokens.first != input->tokens.end) return input;
  }
}

okl_token_kind okl_next_unexpanded(okl_preprocessor *pp, okl_token *out) {
  okl_input *input;
  do input = current_input(pp);
  while (input->text && !read_text(pp, input->text, out));
  if (!input->text) *out = input->tokens.first != input->tokens.end ? *input->tokens.first++ : (okl_token){0};
  out->flags |= pp->inherited.flags;
  if (!out->comment) out->comment = pp->inherited.comment;
  pp->inherited.flags = 0;
  pp->inherited.comment = 0;
  return out->kind;
}

void okl_drop_next(okl_preprocessor *pp) { okl_next_unexpanded(pp, &(okl_token){0}); }

okl_token okl_peek(okl_preprocessor *pp) {
  okl_input *input = current_input(pp);
  if (!input->text) return input->tokens.first != input->tokens.end ? *input->tokens.first : (okl_token){0};
  if (!input->text->ahead.name) lex(pp, input->text, &input->text->ahead);
  return input->text->ahead;
}
