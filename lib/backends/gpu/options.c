/* Makes a GPU compiler's options of ours and of those in `compiler_flags` that it understands. */
#include "lib/backends/gpu/gpu.h"

/* Returns what follows `name` in `word`: "" or "=VALUE". NULL if it is another option. */
static const char *after_name(const char *word, const char *name) {
  size_t length = strlen(name);
  if (strncmp(word, "--", 2) == 0 && name[1] != '-') ++word;
  return strncmp(word, name, length) == 0 && (!word[length] || word[length] == '=') ? word + length : NULL;
}

/* NVRTC refuses an option that it is given twice, so the later one takes the place of the earlier. */
static void put(okl_arena *arena, okl_words *options, const okl_option *option, const char *word) {
  okl_each (earlier, options) {
    if (option->kind == OKL_REPEATED_SETTING || !after_name(*earlier, option->name)) continue;
    *earlier = word;
    return;
  }
  okl_push(arena, options, word);
}

/* Word number *at, with its value, as `option`. NULL if it is not that. */
static const char *spell(okl_arena *arena, const okl_words *words, int *at, const okl_option *option) {
  const char *rest = after_name(words->items[*at], option->name);
  if (!rest) return NULL;
  if (option->kind == OKL_SWITCH) return *rest ? NULL : option->name;
  const char *value = *rest ? rest + 1 : *at + 1 < words->count ? words->items[++*at] : NULL;
  return value ? okl_format(arena, "%s=%s", option->name, value) : NULL;
}

static void add_understood(okl_build *build, const okl_option *understood, okl_words *options) {
  const okl_words *words = &build->flags.others;
  for (int i = 0; i < words->count; ++i)
    for (const okl_option *option = understood; option->name; ++option) {
      const char *word = spell(&build->arena, words, &i, option);
      if (!word) continue;
      if (build->is_native || !option->only_native) put(&build->arena, options, option, word);
      break;
    }
}

okl_words okl_choose_options(okl_build *build, const okl_option_table *table) {
  okl_arena *arena = &build->arena;
  okl_words options = {0};
  okl_split_words(arena, build->is_native ? table->native : table->generated, &options);
  if (build->request.fast_math) okl_split_words(arena, table->fast_math, &options);
  else if (!build->is_native) okl_split_words(arena, table->exact_math, &options);
  if (build->debug) okl_split_words(arena, table->debug, &options);
  else if (build->flags.line_tables) okl_split_words(arena, table->line_tables, &options);
  add_understood(build, table->understood, &options);
  return options;
}
