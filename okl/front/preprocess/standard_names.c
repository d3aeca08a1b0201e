/* The user never asked for the standard macros, so their names stay free for variables and members. */
#include "okl/front/preprocess/preprocessor.h"

static bool is_one_of(const okl_token *token, const char *const *words) {
  if (token->kind != OKL_TOKEN_NAME) return false;
  while (*words && !(**words == *token->name->text && okl_spells(token, *words))) ++words;
  return *words != NULL;
}

static bool starts_enumerator(const okl_preprocessor *pp) {
  return pp->in_enum && !pp->parentheses && (pp->previous.kind == '{' || pp->previous.kind == ',');
}

/* Whether the name that was just read is being declared: it follows a type, or is given a value or a size. */
static bool is_declarator(okl_preprocessor *pp) {
  static const char *const before_expressions[] = {"return", "case", "else", "do", "sizeof", NULL};
  int next = okl_peek(pp).kind;
  return next == '=' || next == '[' || pp->follows_type || starts_enumerator(pp) ||
         (pp->previous.kind == OKL_TOKEN_NAME && !is_one_of(&pp->previous, before_expressions));
}

bool okl_gives_way(okl_preprocessor *pp, okl_name *name) {
  if (pp->argument_depth) return false;
  if (pp->previous.kind == '.' || pp->previous.kind == OKL_TOKEN_ARROW) return true;
  if (!is_declarator(pp)) return false;
  bool is_parameter = !pp->braces && pp->parentheses;
  int depth = pp->braces + is_parameter - starts_enumerator(pp);
  okl_push(&pp->unit->arena, &pp->hidden, (okl_hidden_macro){name, name->macro, depth});
  name->macro = &pp->undefined;
  return true;
}

void okl_follow_scopes(okl_preprocessor *pp, const okl_token *token) {
  static const char *const types[] = {"char",     "short", "int",   "long",     "float", "double",
                                      "unsigned", "void",  "const", "_Complex", NULL};
  int kind = token->kind;
  pp->follows_type = (kind == '*' || kind == '&') && (pp->follows_type || is_one_of(&pp->previous, types));
  if (kind == '{') pp->in_enum = pp->after_enum;
  else if (kind == '}') pp->in_enum = false;
  pp->after_enum = kind == OKL_TOKEN_NAME && (pp->after_enum || okl_spells(token, "enum"));
  pp->previous = *token;
  pp->parentheses += (kind == '(') - (kind == ')');
  pp->braces += (kind == '{') - (kind == '}');

  bool ends_scope = kind == '}' || (kind == ';' && !pp->braces);
  while (ends_scope && pp->hidden.count && pp->hidden.items[pp->hidden.count - 1].depth > pp->braces) {
    okl_hidden_macro hidden = pp->hidden.items[--pp->hidden.count];
    if (hidden.name->macro == &pp->undefined) hidden.name->macro = hidden.macro;
  }
}
