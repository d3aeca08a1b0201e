/* Reads and runs directives. */
#include "okl/front/preprocess/preprocessor.h"

typedef struct directive {
  okl_preprocessor *pp;
  okl_open_text *text;
  okl_lexer *lexer;
  okl_token hash, word;
  okl_buffer line; /* After read_line. */
  okl_token end;   /* After read_line. */
} directive;

/* Adds the rest of the line to self->line. */
static okl_token_span read_line(directive *self) {
  for (okl_lex(self->lexer, &self->end); self->end.kind != OKL_TOKEN_END; okl_lex(self->lexer, &self->end))
    okl_buffer_add(self->pp, &self->line, self->end);
  return okl_tokens_in(&self->line);
}

static okl_token_span read_expanded_line(directive *self) {
  okl_buffer expanded = {0};
  okl_expand_all(self->pp, read_line(self), &expanded);
  okl_buffer_release(self->pp, &self->line);
  self->line = expanded;
  return okl_tokens_in(&self->line);
}

static void warn_of_extra(directive *self, okl_token_span rest) {
  if (rest.first == rest.end) return;
  okl_warning(self->pp->unit, rest.first->location, "extra tokens after #%s are ignored",
              self->word.name->text);
}

static void expect_end(directive *self) { warn_of_extra(self, read_line(self)); }

static bool test_expression(directive *self) {
  okl_token_span tokens = read_line(self);
  return okl_evaluate_condition(self->pp, tokens, &self->end, self->text->path);
}

static bool test_defined(directive *self) {
  okl_token name;
  if (!okl_read_macro_name(self->pp, self->lexer, self->word.name->text, &name)) return false;
  expect_end(self);
  return okl_macro_of(self->pp, name.name)->kind != OKL_MACRO_NONE;
}

static bool test_undefined(directive *self) { return !test_defined(self); }

typedef bool test(directive *self);

/* Starts a branch of the innermost conditional. One with no test is an #else. */
static void begin_branch(directive *self, test *holds) {
  okl_preprocessor *pp = self->pp;
  okl_condition *condition = &pp->conditions.items[pp->conditions.count - 1];
  pp->is_skipping = condition->is_settled || (holds && !holds(self));
  condition->is_settled |= !pp->is_skipping;
  condition->has_else |= !holds;
  if (!holds && !condition->in_skipped_text) expect_end(self);
}

static void open_conditional(directive *self, test *holds) {
  okl_preprocessor *pp = self->pp;
  okl_condition condition = {self->word.location, .is_settled = pp->is_skipping,
                             .in_skipped_text = pp->is_skipping};
  okl_push(&pp->unit->arena, &pp->conditions, condition);
  okl_check_nesting(pp, pp->conditions.count, self->word.location, "conditionals");
  begin_branch(self, holds);
}

static okl_condition *innermost_conditional(directive *self) {
  okl_preprocessor *pp = self->pp;
  if (pp->conditions.count > self->text->outer_conditions)
    return &pp->conditions.items[pp->conditions.count - 1];
  okl_error(pp->unit, self->word.location, "#%s without #if", self->word.name->text);
  return NULL;
}

static void continue_conditional(directive *self, test *holds) {
  okl_condition *condition = innermost_conditional(self);
  if (!condition) return;
  if (condition->has_else) {
    okl_error(self->pp->unit, self->word.location, "#%s after #else", self->word.name->text);
    okl_note(self->pp->unit, condition->location, "the conditional begins here");
  }
  begin_branch(self, holds);
}

static void pop_conditional(okl_preprocessor *pp) {
  pp->is_skipping = pp->conditions.items[--pp->conditions.count].in_skipped_text;
}

static void close_conditional(directive *self) {
  if (!innermost_conditional(self)) return;
  pop_conditional(self->pp);
  if (!self->pp->is_skipping) expect_end(self);
}

void okl_close_conditions(okl_preprocessor *pp, const okl_open_text *text) {
  for (; pp->conditions.count > text->outer_conditions; pop_conditional(pp))
    okl_error(pp->unit, pp->conditions.items[pp->conditions.count - 1].location,
              "this conditional is never closed by #endif");
}

/* Returns false if the directive is not one of the conditional ones. */
static bool run_conditional(directive *self) {
  static const struct {
    const char *opening, *continuing;
    test *holds;
  } tests[] = {{"if", "elif", test_expression},
               {"ifdef", "elifdef", test_defined},
               {"ifndef", "elifndef", test_undefined}};
  for (size_t i = 0; i < sizeof tests / sizeof *tests; ++i) {
    if (okl_spells(&self->word, tests[i].opening)) open_conditional(self, tests[i].holds);
    else if (okl_spells(&self->word, tests[i].continuing)) continue_conditional(self, tests[i].holds);
    else continue;
    return true;
  }
  if (okl_spells(&self->word, "else")) continue_conditional(self, NULL);
  else if (okl_spells(&self->word, "endif")) close_conditional(self);
  else return false;
  return true;
}

static void run_undef(directive *self) {
  okl_token name;
  if (!okl_read_macro_name(self->pp, self->lexer, "undef", &name)) return;
  okl_set_macro(self->pp, name.name, &self->pp->undefined);
  expect_end(self);
}

static void run_include(directive *self) {
  okl_token header;
  if (okl_lex_header_name(self->lexer, &header)) okl_buffer_add(self->pp, &self->line, header);
  okl_token_span tokens = read_expanded_line(self);
  okl_location where = tokens.first != tokens.end ? tokens.first->location : self->end.location;
  const char *name = okl_take_header_name(self->pp, &tokens, where);
  if (!name) return;
  warn_of_extra(self, tokens);
  okl_include(self->pp, name, self->text->path, where);
}

static bool read_line_number(const okl_token *token, int *number) {
  *number = 0;
  for (const char *digit = token->name->text; *digit; ++digit)
    if (*digit < '0' || *digit > '9' || __builtin_mul_overflow(*number, 10, number) ||
        __builtin_add_overflow(*number, *digit - '0', number))
      return false;
  return token->kind == OKL_TOKEN_NUMBER;
}

/* Also `# 12 "file" 1`, as other preprocessors write it. */
static void run_line(directive *self) {
  okl_unit *unit = self->pp->unit;
  if (self->word.kind == OKL_TOKEN_NUMBER) okl_buffer_add(self->pp, &self->line, self->word);
  read_expanded_line(self);
  const okl_token *tokens = self->line.count ? self->line.items : &self->end;
  bool has_path = self->line.count > 1;
  int number;
  if (!read_line_number(tokens, &number) || (has_path && tokens[1].kind != OKL_TOKEN_STRING)) {
    okl_error(unit, tokens->location, "#line takes a line number and an optional \"file name\"");
    return;
  }
  okl_text path = {.arena = &unit->arena};
  if (has_path) okl_read_string(unit, &tokens[1], &path);
  okl_spend_bytes(self->pp, (size_t)path.length);
  okl_mark_line(unit, self->end.location.position, number, has_path ? okl_text_string(&path) : NULL);
}

static const char *read_message(directive *self) {
  okl_text message = {.arena = &self->pp->unit->arena};
  okl_buffer_add(self->pp, &self->line, self->word);
  okl_spell(self->pp, read_line(self), &message);
  return message.bytes;
}

/* Hands self->line on as the next input, in the place of the directive. */
static void pass_line_on(directive *self) {
  if (!self->line.count) return;
  self->line.items->flags = self->hash.flags;
  self->line.items->comment = okl_claim_comments(self->pp);
  okl_push_tokens(self->pp, self->line, NULL);
  self->line = (okl_buffer){0};
}

static void run_unroll(directive *self, okl_token word, okl_token_kind kind) {
  word.kind = (uint8_t)kind;
  okl_buffer_add(self->pp, &self->line, word);
  read_line(self);
  self->end.kind = OKL_TOKEN_PRAGMA_END;
  okl_buffer_add(self->pp, &self->line, self->end);
  pass_line_on(self);
}

/* `#pragma occa attributes @a @b`, where older files leave out the second word. */
static void run_attributes(directive *self) {
  okl_token word;
  okl_lex(self->lexer, &word);
  if (word.kind == '@') {
    okl_buffer_add(self->pp, &self->line, word);
  } else if (!okl_spells(&word, "attributes")) {
    okl_warning(self->pp->unit, word.location, "this pragma is ignored; expected 'attributes' after 'occa'");
    return;
  }
  read_line(self);
  pass_line_on(self);
}

/* Dropping `atomic` or `critical` would leave a race, so they become @atomic. */
static void run_openmp(directive *self) {
  okl_token word;
  okl_lex(self->lexer, &word);
  if (!okl_spells(&word, "atomic") && !okl_spells(&word, "critical")) return;
  okl_unit *unit = self->pp->unit;
  okl_buffer_add(self->pp, &self->line,
                 (okl_token){.kind = '@', .location = word.location, .name = okl_intern_string(unit, "@")});
  word.name = okl_intern_string(unit, "atomic");
  okl_buffer_add(self->pp, &self->line, word);
  pass_line_on(self);
}

static void run_macro_stack(directive *self, const okl_token *word, bool pushes) {
  okl_preprocessor *pp = self->pp;
  const okl_token *tokens = read_line(self).first;
  okl_text text = {.arena = &pp->unit->arena};
  if (self->line.count == 3 && tokens[0].kind == '(' && tokens[1].kind == OKL_TOKEN_STRING)
    okl_read_string(pp->unit, &tokens[1], &text);
  if (!text.length) {
    okl_error(pp->unit, word->location, "expected (\"NAME\") after %s", word->name->text);
    return;
  }
  okl_name *name = okl_intern_string(pp->unit, okl_text_string(&text));
  OKL_LIST(okl_macro *) *saved = okl_map_record(&pp->unit->arena, &pp->saved_macros, name, sizeof *saved);
  okl_macro *current = okl_macro_of(pp, name);
  if (pushes) okl_push(&pp->unit->arena, saved, current);
  else if (saved->count) okl_set_macro(pp, name, saved->items[--saved->count]);
}

static void run_pragma(directive *self) {
  okl_token word;
  okl_lex(self->lexer, &word);
  if (okl_spells(&word, "unroll")) run_unroll(self, word, OKL_TOKEN_UNROLL);
  else if (okl_spells(&word, "nounroll")) run_unroll(self, word, OKL_TOKEN_NOUNROLL);
  else if (okl_spells(&word, "once")) okl_include_only_once(self->pp, self->text->file);
  else if (okl_spells(&word, "occa")) run_attributes(self);
  else if (okl_spells(&word, "omp")) run_openmp(self);
  else if (okl_spells(&word, "push_macro")) run_macro_stack(self, &word, true);
  else if (okl_spells(&word, "pop_macro")) run_macro_stack(self, &word, false);
}

static void run_unconditional(directive *self) {
  okl_unit *unit = self->pp->unit;
  const okl_token *word = &self->word;
  if (okl_spells(word, "define")) okl_read_definition(self->pp, self->lexer);
  else if (okl_spells(word, "pragma")) run_pragma(self);
  else if (okl_spells(word, "undef")) run_undef(self);
  else if (okl_spells(word, "include")) run_include(self);
  else if (okl_spells(word, "line") || word->kind == OKL_TOKEN_NUMBER) run_line(self);
  else if (okl_spells(word, "error")) okl_error(unit, word->location, "#%s", read_message(self));
  else if (okl_spells(word, "warning")) okl_warning(unit, word->location, "#%s", read_message(self));
  else if (word->kind != OKL_TOKEN_END)
    okl_error(unit, word->location, "unknown directive '#%s'", word->name->text);
}

void okl_run_directive(okl_preprocessor *pp, okl_open_text *text, const okl_token *hash) {
  text->lexer.extent = OKL_LEX_DIRECTIVE;
  directive self = {.pp = pp, .text = text, .lexer = &text->lexer, .hash = *hash};
  okl_lex(self.lexer, &self.word);
  if (!run_conditional(&self) && !pp->is_skipping) run_unconditional(&self);
  okl_buffer_release(pp, &self.line);
  okl_skip_line(&text->lexer);
  text->lexer.extent = OKL_LEX_TEXT;
}
