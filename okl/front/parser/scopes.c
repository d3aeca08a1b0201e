/* Scopes. A name points at its innermost declaration, so looking it up takes no search. */
#include "okl/front/parser/parser.h"

static void make_visible(okl_parser *parser, okl_name *name, bool is_tag, okl_binding *binding) {
  if (is_tag) okl_map_put(parser->arena, &parser->tags, name, binding);
  else name->binding = binding;
}

void okl_enter_scope(okl_parser *parser) { ++parser->scope_depth; }

void okl_leave_scope(okl_parser *parser) {
  if (parser->jumps) okl_end_guards(parser);
  for (; parser->bindings.count; --parser->bindings.count) {
    okl_binding *binding = parser->bindings.items[parser->bindings.count - 1];
    if (binding->scope_depth < parser->scope_depth) break;
    make_visible(parser, binding->name, binding->kind == OKL_BINDING_TAG, binding->hidden);
  }
  --parser->scope_depth;
}

okl_binding *okl_bound_here(const okl_parser *parser, const okl_name *name) {
  return name->binding && name->binding->scope_depth == parser->scope_depth ? name->binding : NULL;
}

void okl_report_redefinition(okl_parser *parser, const okl_name *name, okl_location where,
                             okl_location first) {
  if (parser->stuck_at) return;
  okl_error(parser->unit, where, "'%s' is already defined", name->text);
  okl_note(parser->unit, first, "the first definition is here");
}

void okl_bind(okl_parser *parser, okl_binding binding) {
  bool is_tag = binding.kind == OKL_BINDING_TAG;
  const okl_binding *rival = is_tag ? NULL : okl_bound_here(parser, binding.name);
  if (rival && rival->kind < OKL_BINDING_BARE_TAG)
    okl_report_redefinition(parser, binding.name, binding.location, rival->location);
  okl_binding *added = okl_arena_new(parser->arena, okl_binding);
  *added = binding;
  added->scope_depth = parser->scope_depth;
  added->hidden = is_tag ? okl_map_get(&parser->tags, binding.name) : binding.name->binding;
  okl_push(parser->arena, &parser->bindings, added);
  make_visible(parser, binding.name, is_tag, added);
}

static bool suits(const okl_binding *binding, okl_name_use use) {
  if (binding->type) return use == OKL_USED_AS_TYPE;
  const okl_symbol *symbol = binding->symbol;
  if (symbol && symbol->storage == OKL_STORAGE_FUNCTION)
    return use == OKL_USED_AS_FUNCTION && !symbol->is_kernel;
  return use == OKL_USED_AS_VALUE || (use == OKL_USED_AS_FUNCTION && symbol && symbol->dim);
}

static const char *suggest(okl_parser *parser, const okl_name *name, okl_name_use use) {
  okl_nearest nearest = {.written = name->text};
  for (int i = parser->bindings.count - 1; i >= 0; --i)
    if (suits(parser->bindings.items[i], use)) okl_consider(&nearest, parser->bindings.items[i]->name->text);
  if (use == OKL_USED_AS_FUNCTION)
    for (int i = 0; okl_builtin_at(i); ++i) okl_consider(&nearest, okl_builtin_at(i)->name);
  if (use != OKL_USED_AS_VALUE || okl_at(parser, OKL_TOKEN_NUMBER)) okl_consider_keywords(&nearest);
  if (use == OKL_USED_AS_TYPE) okl_consider_predefined_types(&nearest);
  return okl_suggestion(parser->arena, &nearest);
}

void okl_report_undeclared(okl_parser *parser, const okl_token *token, okl_name_use use) {
  static const char *const problems[] = {"undeclared name", "undeclared function", "unknown type"};
  /* An unknown type is most often one missing define, which needs saying only once. */
  const void *place = parser->function && use != OKL_USED_AS_TYPE ? (void *)parser->function : parser->file;
  const void *reported = okl_map_get(&parser->reported, token->name);
  if (reported == place || reported == parser->file) return;
  okl_map_put(parser->arena, &parser->reported, token->name, place);
  okl_reject(parser, token->location, "%s '%s'%s", problems[use], token->name->text,
             suggest(parser, token->name, use));
}
