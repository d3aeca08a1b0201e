/* Reads macro definitions. A body is stored with its parameters numbered, and # and ## turned into flags. */
#include "okl/front/preprocess/preprocessor.h"

typedef struct definition {
  okl_preprocessor *pp;
  okl_lexer *lexer;
  okl_token token; /* The next one to deal with. */
  okl_macro macro;
  okl_buffer parameters, body;
} definition;

void okl_set_macro(okl_preprocessor *pp, okl_name *name, okl_macro *macro) {
  if (!name->macro) okl_push(&pp->unit->arena, &pp->names_in_use, name);
  name->macro = macro;
}

static void advance(definition *self) { okl_lex(self->lexer, &self->token); }

static bool refuse(definition *self, okl_location where, const char *problem) {
  okl_error(self->pp->unit, where, "%s", problem);
  return false;
}

static bool read_parameter(definition *self) {
  okl_token parameter = self->token;
  if (parameter.kind == OKL_TOKEN_ELLIPSIS) parameter.name = okl_intern_string(self->pp->unit, "__VA_ARGS__");
  else if (parameter.kind == OKL_TOKEN_NAME) advance(self);
  else return refuse(self, parameter.location, "expected the name of a macro parameter");
  if (parameter.name->parameter) {
    okl_error(self->pp->unit, parameter.location, "this macro already has a parameter named '%s'",
              parameter.name->text);
    return false;
  }
  okl_buffer_add(self->pp, &self->parameters, parameter);
  parameter.name->parameter = ++self->macro.parameter_count;
  self->macro.is_variadic = self->token.kind == OKL_TOKEN_ELLIPSIS;
  if (self->macro.is_variadic) advance(self);
  return true;
}

static bool read_parameters(definition *self) {
  self->macro.kind = OKL_MACRO_FUNCTION;
  advance(self);
  for (bool more = self->token.kind != ')'; more;) {
    if (!read_parameter(self)) return false;
    more = self->token.kind == ',' && !self->macro.is_variadic;
    if (more) advance(self);
  }
  if (self->token.kind != ')')
    return refuse(self, self->token.location, "expected ')' after the macro's parameters");
  advance(self);
  return true;
}

static bool read_body(definition *self, bool in_optional);

/* Reads the parentheses of the __VA_OPT__ that ends the body so far. */
static bool read_optional(definition *self) {
  int index = self->body.count - 1;
  okl_location where = self->body.items[index].location;
  if (self->token.kind != '(') return refuse(self, where, "expected '(' after __VA_OPT__");
  advance(self);
  if (!read_body(self, true)) return false;
  if (self->token.kind != ')') return refuse(self, where, "this __VA_OPT__ is never closed by ')'");
  advance(self);
  self->body.items[index].comment = (uint32_t)(self->body.count - index - 1);
  return true;
}

/* Reads a token, parameter or __VA_OPT__ group, with the # before it. */
static bool read_operand(definition *self, bool in_optional) {
  okl_token first = self->token;
  bool is_stringized = first.kind == '#' && self->macro.kind == OKL_MACRO_FUNCTION;
  if (is_stringized) advance(self);
  okl_token operand = self->token;
  operand.flags = (first.flags & OKL_TOKEN_AFTER_SPACE) | (is_stringized ? OKL_TOKEN_STRINGIZED : 0);
  if (operand.name->parameter) {
    operand.kind = OKL_TOKEN_PARAMETER;
    operand.comment = (uint32_t)operand.name->parameter - 1;
  } else if (self->macro.is_variadic && okl_spells(&operand, "__VA_OPT__")) {
    if (in_optional) return refuse(self, operand.location, "__VA_OPT__ cannot be inside another");
    operand.kind = OKL_TOKEN_OPTIONAL;
  } else if (is_stringized) {
    return refuse(self, first.location, "'#' must be followed by a macro parameter");
  }
  okl_buffer_add(self->pp, &self->body, operand);
  advance(self);
  return operand.kind != OKL_TOKEN_OPTIONAL || read_optional(self);
}

static bool read_body(definition *self, bool in_optional) {
  static const char lonely_paste[] = "'##' needs a token on each side";
  int depth = 0, last = -1;
  okl_location paste = {0};
  while (self->token.kind != OKL_TOKEN_END && !(in_optional && !depth && self->token.kind == ')')) {
    paste = self->token.kind == OKL_TOKEN_PASTE ? self->token.location : (okl_location){0};
    if (paste.position) {
      if (last < 0) return refuse(self, paste, lonely_paste);
      self->body.items[last].flags |= OKL_TOKEN_PASTED;
      advance(self);
      continue;
    }
    depth += (self->token.kind == '(') - (self->token.kind == ')');
    if (last < 0) self->token.flags = 0;
    last = self->body.count;
    if (!read_operand(self, in_optional)) return false;
  }
  return !paste.position || refuse(self, paste, lonely_paste);
}

static okl_macro *finish(definition *self) {
  size_t bytes = (size_t)self->body.count * sizeof(okl_token);
  okl_macro *macro = okl_arena_alloc(&self->pp->unit->arena, sizeof *macro + bytes);
  okl_token *body = (okl_token *)(macro + 1);
  if (bytes) memcpy(body, self->body.items, bytes);
  *macro = self->macro;
  macro->body = (okl_token_span){body, body + self->body.count};
  return macro;
}

bool okl_read_macro_name(okl_preprocessor *pp, okl_lexer *lexer, const char *directive, okl_token *out) {
  okl_lex(lexer, out);
  bool only_tests = strcmp(directive, "define") != 0 && strcmp(directive, "undef") != 0;
  if (out->kind == OKL_TOKEN_NAME && (only_tests || !okl_spells(out, "defined"))) return true;
  okl_error(pp->unit, out->location, "expected a macro name after #%s", directive);
  return false;
}

void okl_read_definition(okl_preprocessor *pp, okl_lexer *lexer) {
  okl_token name;
  if (!okl_read_macro_name(pp, lexer, "define", &name)) return;
  definition self = {
      .pp = pp, .lexer = lexer, .macro = {.kind = OKL_MACRO_OBJECT, .location = name.location}};
  advance(&self);
  bool has_parameters = self.token.kind == '(' && !(self.token.flags & OKL_TOKEN_AFTER_SPACE);
  if ((!has_parameters || read_parameters(&self)) && read_body(&self, false))
    okl_set_macro(pp, name.name, finish(&self));
  okl_each (parameter, &self.parameters) parameter->name->parameter = 0;
  okl_buffer_release(pp, &self.parameters);
  okl_buffer_release(pp, &self.body);
}

static const char *after_blanks(const char *text) { return text + strspn(text, " \t"); }

static bool is_name_with_any_parameters(const char *text, size_t length) {
  const char *end;
  if (okl_scan_token(after_blanks(text), text + length, &end) != OKL_TOKEN_NAME) return false;
  const char *close = *end == '(' ? strchr(end, ')') : NULL;
  return !*after_blanks(close ? close + 1 : end);
}

/* Each definition is a text of its own, so nothing in its value can spill into other code. */
void okl_define_macro(okl_preprocessor *pp, const char *path, const char *name, const char *value) {
  static const char directive[] = "#define ";
  size_t name_at = sizeof directive - 1, name_length = strlen(name), value_length = strlen(value);
  size_t value_at = name_at + name_length + 1;
  char *line = okl_arena_alloc(&pp->unit->arena, value_at + value_length + 1);
  stpcpy(stpcpy(stpcpy(stpcpy(line, directive), name), " "), value);

  okl_source *source = okl_load_text(pp, path, line, value_at + value_length);
  okl_lexer lexer = okl_lexer_for(pp->unit, source);
  lexer.next += name_at;
  if (is_name_with_any_parameters(name, name_length)) okl_read_definition(pp, &lexer);
  else
    okl_error(pp->unit, (okl_location){.position = source->start + (uint32_t)name_at},
              "'%s' is not a valid name for a define", name);
}
