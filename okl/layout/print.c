/* Prints the algebra's values, and the messages of its failures. */
#include "okl/layout/language.h"

#include "okl/tree/tree.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MOST_SHOWN = 240 }; /* Bytes of one value in a message. */

/* Drops what does not fit. The text always ends in a NUL, for which `end` leaves room. */
typedef struct writer {
  char *next, *end;
} writer;

static void put(writer *w, const char *text) {
  while (*text && w->next < w->end) *w->next++ = *text++;
  *w->next = 0;
}

static void put_integer(writer *w, int64_t value) {
  char digits[24];
  (void)snprintf(digits, sizeof digits, "%" PRId64, value);
  put(w, digits);
}

static void put_amount(writer *w, okl_amount amount) {
  static const char *const signs[] = {
      [OKL_ADD] = "+",         [OKL_MULTIPLY] = "*",     [OKL_DIVIDE] = "/",  [OKL_REMAINDER] = "%",
      [OKL_SHIFT_LEFT] = "<<", [OKL_SHIFT_RIGHT] = ">>", [OKL_BIT_AND] = "&", [OKL_BIT_XOR] = "^"};
  const okl_unknown *unknown = amount.unknown;
  if (!unknown || amount.factor != 1) put_integer(w, amount.factor);
  if (!unknown) return;
  if (amount.factor != 1) put(w, "*");
  if (unknown->given) {
    const okl_node *given = unknown->given;
    while (given->kind == OKL_NODE_CAST) given = given->first_child;
    put(w, given->kind == OKL_NODE_VARIABLE ? given->symbol->name->text : "?");
    return;
  }
  put(w, "(");
  put_amount(w, unknown->left);
  if (unknown->op != OKL_ADD || unknown->right.factor >= 0) put(w, signs[unknown->op]);
  put_amount(w, unknown->right);
  put(w, ")");
}

typedef enum part { WHOLE, SHAPE, STRIDE } part;

static void put_mode(writer *w, const okl_layout_mode *mode, part which) {
  if (mode->is_strided && which == WHOLE) {
    put_mode(w, mode, SHAPE);
    put(w, ":");
    put_mode(w, mode, STRIDE);
  } else if (mode->is_blank) {
    put(w, "_");
  } else if (!mode->rank) {
    put_amount(w, which == STRIDE ? mode->stride : mode->size);
  } else {
    okl_each_mode (inner, mode) {
      put(w, inner == mode + 1 ? "(" : ",");
      put_mode(w, inner, which);
    }
    put(w, mode->rank == 1 ? ",)" : ")");
  }
}

static void put_mapping(writer *w, const okl_mapping *value) {
  if (value->swizzle.bits) put(w, "swizzle(");
  if (value->offset.factor) put(w, "offset(");
  put_mode(w, value->modes, WHOLE);
  if (value->offset.factor) {
    put(w, ",");
    put_amount(w, value->offset);
    put(w, ")");
  }
  if (!value->swizzle.bits) return;
  char rest[48];
  (void)snprintf(rest, sizeof rest, ",%d,%d,%d)", value->swizzle.bits, value->swizzle.base,
                 value->swizzle.shift);
  put(w, rest);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it is written through the writer. */
void okl_print_mapping(const okl_mapping *value, char *text, size_t bytes) {
  put_mapping(&(writer){text, text + bytes - 1}, value);
}

/* Shows one of the two, and cuts it short so that the rest of a message has room. */
static void show(writer *w, const okl_mapping *value, const okl_layout_mode *mode) {
  char text[MOST_SHOWN];
  writer brief = {text, text + sizeof text - 1};
  if (value) put_mapping(&brief, value);
  else put_mode(&brief, mode, WHOLE);
  put(w, text);
  if (brief.next == brief.end) put(w, "...");
}

static void put_call(writer *w, const okl_layout_call *call) {
  put(w, okl_layout_function_name(call->function));
  put(w, "(");
  for (int i = 0; i < call->count; ++i) {
    if (i) put(w, ", ");
    show(w, call->arguments[i], NULL);
  }
  put(w, "): ");
}

void okl_give_up(okl_algebra *algebra, const char *format, ...) {
  writer w = {algebra->problem, algebra->problem + sizeof algebra->problem - 1};
  if (algebra->call) put_call(&w, algebra->call);
  va_list values;
  va_start(values, format);
  for (const char *at = format; *at; ++at) {
    if (*at != '%') put(&w, (char[]){*at, 0});
    else if (*++at == 's') put(&w, va_arg(values, const char *));
    else if (*at == 'd') put_integer(&w, va_arg(values, int));
    else if (*at == 'A') put_amount(&w, va_arg(values, okl_amount));
    else show(&w, NULL, va_arg(values, const okl_layout_mode *));
  }
  va_end(values);
  longjmp(algebra->escape, 1);
}
