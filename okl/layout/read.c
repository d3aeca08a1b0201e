/* The grammar of layout expressions, and its reader of plain text. */
#include "okl/layout/language.h"

#include <stdio.h>
#include <string.h>

_Noreturn static void expected(okl_layout_reader *reader, const char *what) {
  reader->blamed = reader->here(reader);
  okl_give_up(reader->algebra, "expected %s", what);
}

void okl_read_tuple(okl_layout_reader *reader, okl_mapping *out) {
  okl_read_value(reader, out);
  if (reader->accept(reader, ')')) return;
  okl_mapping item;
  okl_copy_mapping(&item, out);
  okl_begin_mapping(out, NULL);
  int tuple = okl_open_tuple(reader->algebra, out);
  for (;;) {
    okl_put_mode(reader->algebra, out, okl_plain_modes(reader->algebra, &item));
    bool has_comma = reader->accept(reader, ',');
    if (reader->accept(reader, ')')) break;
    if (!has_comma) expected(reader, "',' or ')'");
    okl_read_value(reader, &item);
  }
  okl_close_tuple(out, tuple, false);
}

/* It is not inlined, so that only calls take the stack that arguments need. */
__attribute__((noinline)) void okl_read_call(okl_layout_reader *reader, okl_layout_function function,
                                             const void *start, okl_mapping *out) {
  okl_mapping arguments[OKL_MOST_LAYOUT_ARGUMENTS];
  okl_layout_call call = {.function = function};
  if (!reader->accept(reader, '(')) expected(reader, "'('");
  do {
    okl_read_value(reader, &arguments[call.count]);
    call.arguments[call.count] = &arguments[call.count];
  } while (++call.count < OKL_MOST_LAYOUT_ARGUMENTS && reader->accept(reader, ','));
  if (!reader->accept(reader, ')'))
    expected(reader, call.count < OKL_MOST_LAYOUT_ARGUMENTS ? "',' or ')'" : "')'");
  reader->blamed = start;
  okl_call_layout_function(reader->algebra, &call, out);
}

static void read_term(okl_layout_reader *reader, okl_mapping *out) {
  const void *start = reader->blamed = reader->here(reader);
  if (reader->depth++ > OKL_MOST_LAYOUT_NESTING)
    okl_give_up(reader->algebra, "parentheses can nest at most %d deep in a layout", OKL_MOST_LAYOUT_NESTING);
  okl_begin_mapping(out, NULL);
  okl_layout_function function = reader->accept_function(reader);
  if (function != OKL_FN_COUNT) {
    okl_read_call(reader, function, start, out);
  } else if (reader->accept(reader, '_')) {
    out->modes[out->count++] = okl_blank_mode();
  } else if (!reader->accept_operand(reader, out)) {
    if (!reader->accept(reader, '(')) expected(reader, "a number, '(', '_' or a function");
    okl_read_tuple(reader, out);
  }
  --reader->depth;
}

void okl_read_value(okl_layout_reader *reader, okl_mapping *out) {
  const void *start = reader->here(reader);
  read_term(reader, out);
  if (!reader->accept(reader, ':')) return;
  okl_mapping shape, stride;
  okl_copy_mapping(&shape, out);
  read_term(reader, &stride);
  reader->blamed = start;
  okl_zip_layout(reader->algebra, shape.modes, stride.modes, out);
}

/* ---- Text ---- */

typedef struct text_reader {
  okl_layout_reader reader;
  const char *next;
} text_reader;

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static const void *text_here(okl_layout_reader *reader) {
  text_reader *text = (text_reader *)reader;
  while (*text->next == ' ' || (*text->next >= '\t' && *text->next <= '\r')) ++text->next;
  return text->next;
}

static bool text_accept(okl_layout_reader *reader, char punctuator) {
  const char *at = text_here(reader);
  if (*at != punctuator || (*at == '_' && (is_digit(at[1]) || at[1] == '-'))) return false;
  ((text_reader *)reader)->next = at + 1;
  return true;
}

static okl_layout_function text_accept_function(okl_layout_reader *reader) {
  const char *at = text_here(reader);
  if ((*at | 32) < 'a' || (*at | 32) > 'z') return OKL_FN_COUNT;
  size_t length = strspn(at, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
  okl_layout_function function = okl_find_layout_function(at, length);
  if (function == OKL_FN_COUNT) okl_refuse_layout_function(reader->algebra, at, length);
  ((text_reader *)reader)->next = at + length;
  return function;
}

/* CuTe prints its compile-time integers with a `_` before them. */
static bool text_accept_operand(okl_layout_reader *reader, okl_mapping *out) {
  const char *at = text_here(reader);
  at += *at == '_';
  int sign = *at == '-' ? -1 : 1;
  at += sign < 0;
  if (!is_digit(*at)) return false;
  int64_t value = 0;
  for (; is_digit(*at); ++at)
    if (__builtin_mul_overflow(value, 10, &value) ||
        __builtin_add_overflow(value, sign * (*at - '0'), &value))
      okl_give_up(reader->algebra, "this number does not fit in 64 bits");
  okl_put_number(reader->algebra, out, okl_known(value));
  ((text_reader *)reader)->next = at;
  return true;
}

/* Returns false after a failure. */
static bool read_all(text_reader *text, okl_mapping *out) {
  if (okl_try(text->reader.algebra, NULL)) return false;
  okl_read_value(&text->reader, out);
  if (*(const char *)text_here(&text->reader)) expected(&text->reader, "the end");
  return true;
}

void okl_read_mapping(okl_algebra *algebra, const char *text, okl_mapping *out) {
  enum { SHOWN = 60 }; /* Bytes on each side of the fault. */
  okl_algebra inner;
  text_reader reader = {{&inner, text_here, text_accept, text_accept_function, text_accept_operand, text, 0},
                        text};
  if (read_all(&reader, out)) return;
  const char *fault = reader.reader.blamed, *start = fault;
  while (start > text && fault - start < SHOWN && start[-1] != '\n') --start;
  size_t after = strcspn(fault, "\r\n");
  if (after > SHOWN)
    for (after = SHOWN; after && (fault[after] & 0xc0) == 0x80;) --after; /* No character is cut in two. */
  int before = (int)(fault - start);
  char excerpt[4 * SHOWN];
  (void)snprintf(excerpt, sizeof excerpt, "  %.*s\n  %*s^", before + (int)after, start, before, "");
  for (char *tab = excerpt; (tab = strchr(tab, '\t'));) *tab = ' ';
  okl_give_up(algebra, "%s\n%s", inner.problem, excerpt);
}
