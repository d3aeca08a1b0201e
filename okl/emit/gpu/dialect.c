/* Finds a mode's table, and reads its patterns and lists. */
#include "okl/emit/gpu/dialect.h"

#include <string.h>

const okl_dialect *okl_dialect_for(okl_mode mode) {
  static const okl_dialect *const dialects[OKL_MODE_COUNT] = {[OKL_MODE_CUDA] = &okl_cuda_dialect,
                                                              [OKL_MODE_HIP] = &okl_hip_dialect,
                                                              [OKL_MODE_OPENCL] = &okl_opencl_dialect,
                                                              [OKL_MODE_SYCL] = &okl_sycl_dialect,
                                                              [OKL_MODE_METAL] = &okl_metal_dialect};
  return dialects[mode];
}

/* With no `length`, whether `name` starts with one of the words. */
static bool has_word(const char *list, const char *name, size_t length) {
  for (const char *word = list + 1, *end; *word; word = end + 1) {
    end = strchr(word, ' ');
    size_t own = (size_t)(end - word);
    if (*word == *name && (!length || own == length) && strncmp(word, name, own) == 0) return true;
  }
  return false;
}

bool okl_has_word(const char *words, const char *name) { return has_word(words, name, strlen(name)); }

static bool is_vector_name(const char *name) {
  size_t stem = strcspn(name, "0123456789");
  return name[stem] && okl_has_word(" 2 3 4 8 16 ", name + stem) &&
         has_word(" bool char uchar short ushort int uint long ulong half float double ", name, stem);
}

/* Few macros are shorter than three letters, and many of the user's names are. */
static bool looks_like_macro(const char *name) {
  size_t length = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
  return length >= 3 && !name[length];
}

bool okl_dialect_reserves(const okl_dialect *dialect, const char *name) {
  return okl_has_word(dialect->reserved_words, name) || has_word(dialect->reserved_prefixes, name, 0) ||
         (dialect->reserves_vectors && is_vector_name(name)) ||
         (dialect->reserves_capitals && looks_like_macro(name));
}

const char *okl_substitute_for(const okl_substitute *list, const char *name) {
  for (; list && list->name; ++list)
    if (strcmp(list->name, name) == 0) return list->text;
  return NULL;
}

const char *okl_fill(okl_unit *unit, const char *pattern, const char *const *operands) {
  okl_text text = {.arena = &unit->arena};
  for (const char *mark; (mark = strchr(pattern, '$')); pattern = mark + 2) {
    okl_text_add(&text, pattern, (size_t)(mark - pattern));
    okl_text_put(&text, operands[mark[1] - '1']);
  }
  okl_text_put(&text, pattern);
  return okl_text_string(&text);
}

const char *okl_parameters_text(okl_printer *printer, const okl_entry_frame *frame, const char *last) {
  okl_arena *arena = &printer->unit->arena;
  OKL_LIST(const char *) items = {0};
  okl_each (parameter, &frame->parameters)
    okl_push(arena, &items, okl_declaration_text(printer, parameter->type, parameter->name));
  if (last) okl_push(arena, &items, last);
  return okl_list_text(printer, items.items, items.count);
}
