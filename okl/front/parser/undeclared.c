/* Reports an undeclared name, with the one that was likely meant. */
#include "okl/front/parser/expressions.h"
#include "okl/front/parser/names.h"

static bool suits(const okl_binding *binding, okl_name_use use) {
  if (binding->type) return use == OKL_USED_AS_TYPE;
  if (binding->layout) return use != OKL_USED_AS_TYPE;
  const okl_symbol *symbol = binding->symbol;
  if (symbol && symbol->storage == OKL_STORAGE_FUNCTION)
    return use == OKL_USED_AS_FUNCTION && !symbol->is_kernel;
  return use == OKL_USED_AS_VALUE || (use == OKL_USED_AS_FUNCTION && symbol && symbol->dim);
}

static const char *suggest(okl_parser *parser, const okl_token *token, okl_name_use use) {
  static const char *const foreign_types[][2] = {
      {"half", "_Float16"},      {"__half", "_Float16"},   {"float16", "_Float16"},
      {"float16_t", "_Float16"}, {"__fp16", "_Float16"},   {"bfloat", "__bf16"},
      {"bfloat16", "__bf16"},    {"bfloat16_t", "__bf16"}, {"__nv_bfloat16", "__bf16"}};
  const okl_name *name = token->name;
  for (size_t i = 0; use == OKL_USED_AS_TYPE && i < sizeof foreign_types / sizeof *foreign_types; ++i)
    if (okl_is_word(token, foreign_types[i][0]))
      return okl_suggestion(parser->arena, &(okl_nearest){.best = foreign_types[i][1]});
  if (use == OKL_USED_AS_FUNCTION && okl_is_collective_name(token))
    return okl_suggestion(parser->arena,
                          &(okl_nearest){.best = okl_format(parser->arena, "@%s", name->text)});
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
             suggest(parser, token, use));
}
