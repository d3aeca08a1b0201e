/* Reads `compiler_flags`. Applications write them for g++, nvcc or OpenCL, often without knowing which, so
 * the options that mean something for OKL are picked out and the rest dropped, -O0 to -O3 included. */
#include "lib/base/surroundings.h"
#include "lib/core/build.h"

#include <ctype.h>

void okl_split_words(okl_arena *arena, const char *text, okl_words *words) {
  char *out = okl_arena_alloc(arena, strlen(text) + 1);
  for (;; ++out) {
    while (isspace((unsigned char)*text)) ++text;
    if (!*text) return;
    okl_push(arena, words, out);
    for (char quote = 0; *text && (quote || !isspace((unsigned char)*text)); ++text) {
      if (*text == quote) quote = 0;
      else if (!quote && (*text == '"' || *text == '\'')) quote = *text;
      else if (*text == '\\' && quote != '\'' && text[1] && strchr("\"'\\ ", text[1])) *out++ = *++text;
      else *out++ = *text;
    }
  }
}

/* If word number *at is `option`, returns its value, which is attached or else the next word. */
static const char *option_value(const okl_words *words, int *at, const char *option) {
  const char *word = words->items[*at];
  size_t length = strlen(option);
  if (strncmp(word, option, length) != 0) return NULL;
  return word[length] ? word + length : *at + 1 < words->count ? words->items[++*at] : NULL;
}

static void define(okl_build *build, const char *text) {
  size_t length = strcspn(text, "=");
  okl_define macro = {okl_arena_copy(&build->arena, text, length), text[length] ? text + length + 1 : "1"};
  okl_push(&build->arena, &build->flags.defines, macro);
}

static void undefine(okl_defines *defines, const char *name) {
  int kept = 0;
  for (int i = 0; i < defines->count; ++i)
    if (strcmp(defines->items[i].name, name) != 0) defines->items[kept++] = defines->items[i];
  defines->count = kept;
}

static void read_other(okl_build *build, const char *word) {
  okl_flags *flags = &build->flags;
  okl_push(&build->arena, &flags->others, word);
  if (strncmp(word, "-march=", strlen("-march=")) == 0) flags->arch = word + strlen("-march=");
  const struct {
    const char *word;
    bool *flag, value;
  } switches[] = {
      {"-ffast-math", &flags->fast_math, true},
      {"-Ofast", &flags->fast_math, true},
      {"--use_fast_math", &flags->fast_math, true},
      {"-use_fast_math", &flags->fast_math, true},
      {"-cl-fast-relaxed-math", &flags->fast_math, true},
      {"-fno-fast-math", &flags->fast_math, false},
      {"-g", &flags->line_tables, true},
      {"-g1", &flags->line_tables, true},
      {"-g2", &flags->line_tables, true},
      {"-g3", &flags->line_tables, true},
      {"-ggdb", &flags->line_tables, true},
      {"-lineinfo", &flags->line_tables, true},
      {"--generate-line-info", &flags->line_tables, true},
      {"-g0", &flags->line_tables, false},
      {"-fno-unroll-loops", &flags->no_unrolling, true},
      {"-funroll-loops", &flags->no_unrolling, false},
  };
  for (size_t i = 0; i < sizeof switches / sizeof *switches; ++i)
    if (strcmp(word, switches[i].word) == 0) *switches[i].flag = switches[i].value;
}

static void read_words(okl_build *build, const okl_words *words) {
  okl_flags *flags = &build->flags;
  for (int i = 0; i < words->count; ++i) {
    const char *value;
    if ((value = option_value(words, &i, "-D"))) define(build, value);
    else if ((value = option_value(words, &i, "-U"))) undefine(&flags->defines, value);
    else if ((value = option_value(words, &i, "-I")) || (value = option_value(words, &i, "-isystem")))
      okl_push(&build->arena, &flags->folders, value);
    else if ((value = option_value(words, &i, "-include"))) okl_push(&build->arena, &flags->includes, value);
    else read_other(build, words->items[i]);
  }
}

bool okl_is_native_c(okl_build *build) {
  if (!build->is_native || !okl_is_for_host(build->order.mode)) return false;
  const char *language = okl_variable("OCCA_COMPILER_LANGUAGE");
  return strcasecmp(language ? language : okl_property_string(build, "compiler_language", "cpp"), "c") == 0;
}

/* The variables that stand in for the property: OCCA's own, and the one that every build system reads. */
static void read_variables(okl_build *build, const char **own, const char **ambient) {
  const char *for_gpu = build->order.mode->flags_variable;
  bool is_c = okl_is_native_c(build);
  *own = okl_variable(for_gpu ? for_gpu : is_c ? "OCCA_CFLAGS" : "OCCA_CXXFLAGS");
  *ambient = for_gpu ? NULL : okl_variable(is_c ? "CFLAGS" : "CXXFLAGS");
}

void okl_read_flags(okl_build *build) {
  okl_words texts = {0}, words = {0};
  okl_property_strings(build, "compiler_flags", &texts);
  const char *own, *ambient;
  read_variables(build, &own, &ambient);
  bool is_ambient = !texts.count && !own;
  if (!texts.count && (own || ambient)) okl_push(&build->arena, &texts, own ? own : ambient);
  const char *further = build->order.mode->flags_property;
  if (further) okl_property_strings(build, further, &texts);
  okl_each (text, &texts) okl_split_words(&build->arena, *text, &words);
  read_words(build, &words);
  /* Package managers export CXXFLAGS with the oldest CPU that their binaries must run on. */
  if (is_ambient) build->flags.arch = NULL;
}
