/* Random numbers, and text in two languages. */
#include "tests/random/generator.h"

#include <string.h>

/* SplitMix64. */
uint64_t random_bits(generator *g) {
  uint64_t bits = g->state += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

int below(generator *g, int limit) { return (int)(random_bits(g) % (uint64_t)limit); }
int between(generator *g, int low, int high) { return low + below(g, high - low + 1); }
bool chance(generator *g, int percent) { return below(g, 100) < percent; }

void shuffle(generator *g, int *items, int count) {
  for (int i = 1; i < count; ++i) {
    int other = below(g, i + 1), item = items[i];
    items[i] = items[other];
    items[other] = item;
  }
}

const char *new_name(generator *g, const char *stem) {
  return okl_format(g->arena, "%s%d", stem, ++g->name_count);
}

static code next_argument(generator *g, char kind, va_list *arguments) {
  if (kind == 'c') return va_arg(*arguments, code);
  if (kind == 'd' || kind == 's') {
    const char *text =
        kind == 's' ? va_arg(*arguments, const char *) : okl_format(g->arena, "%d", va_arg(*arguments, int));
    return (code){text, text};
  }
  expression value = va_arg(*arguments, expression);
  return kind == 'e' && value.compound ? compose(g, "($c)", value.text) : value.text;
}

code compose(generator *g, const char *format, ...) {
  enum { BOTH, OKL_ONLY, C_ONLY };
  okl_text okl = {.arena = g->arena}, c = {.arena = g->arena};
  int side = BOTH;
  va_list arguments;
  va_start(arguments, format);
  for (; *format; ++format) {
    if (*format == '`') {
      side = (side + 1) % 3;
      continue;
    }
    char letter[] = {*format, 0};
    code piece = *format == '$' ? next_argument(g, *++format, &arguments) : (code){letter, letter};
    if (side != C_ONLY) okl_text_put(&okl, piece.okl);
    if (side != OKL_ONLY) okl_text_put(&c, piece.c);
  }
  va_end(arguments);
  return (code){okl_text_string(&okl), okl_text_string(&c)};
}

const char *indented(generator *g, const char *text) {
  okl_text out = {.arena = g->arena};
  int depth = 0;
  for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
    if (end == text) continue;
    depth -= *text == '}';
    okl_text_format(&out, "%*s%.*s\n", 2 * depth, "", (int)(end - text), text);
    depth += end[-1] == '{';
  }
  return okl_text_string(&out);
}
