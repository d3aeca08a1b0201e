/* Checks printf's arguments against its format. A mismatch prints different garbage on each back end, so an
 * integer is converted to the width that the format asks for, and the rest are errors. */
#include "okl/front/parser/expressions.h"

#include <string.h>

typedef struct format_reader {
  okl_parser *parser;
  okl_node_list arguments;
  int used;
  const char *start, *at; /* Of the conversion being read. */
} format_reader;

static const char *conversion_text(const format_reader *reader) {
  return okl_arena_copy(reader->parser->arena, reader->start, (size_t)(reader->at - reader->start));
}

/* Returns what the conversion needs, if the type is not that. */
static const char *mismatch(char conversion, const okl_type *type) {
  if (strchr("aAeEfFgG", conversion)) return okl_is_real_type(type) ? NULL : "a real number";
  if (conversion == 'p') return type->kind == OKL_TYPE_POINTER ? NULL : "a pointer";
  if (conversion != 's') return okl_is_integer_type(type) ? NULL : "an integer";
  return type->kind == OKL_TYPE_POINTER && okl_size_of(type->base) == 1 ? NULL : "a string";
}

static bool take_argument(format_reader *reader, char conversion, bool is_wide) {
  okl_parser *parser = reader->parser;
  if (reader->used == reader->arguments.count) {
    okl_reject(parser, reader->arguments.items[0]->location, "printf has no argument for '%s'",
               conversion_text(reader));
    return false;
  }
  okl_node **argument = &reader->arguments.items[reader->used++];
  const okl_type *type = (*argument)->type;
  if (type->kind == OKL_TYPE_ERROR) return true;
  const char *needed = mismatch(conversion, type);
  if (needed) {
    okl_reject(parser, (*argument)->location, "'%s' needs %s, not '%s'", conversion_text(reader), needed,
               okl_unqualified_name(parser->unit, type));
  } else if (okl_is_integer_type(type) && is_wide != (okl_size_of(type) == 8)) {
    if (!is_wide)
      okl_warning(parser->unit, (*argument)->location, "'%s' prints only the low 32 bits of this '%s'",
                  conversion_text(reader), okl_unqualified_name(parser->unit, type));
    *argument = okl_make_cast(parser->unit, okl_scalar_type(is_wide ? OKL_I64 : OKL_I32), *argument);
  }
  return true;
}

/* Reads a width or a precision. */
static bool read_amount(format_reader *reader) {
  if (*reader->at != '*') {
    reader->at += strspn(reader->at, "0123456789");
    return true;
  }
  ++reader->at;
  return take_argument(reader, 'd', false);
}

/* Reads what follows a `%`. Returns false if the rest of the format cannot be checked. */
static bool read_conversion(format_reader *reader) {
  reader->at += strspn(reader->at, "-+ #0");
  if (!read_amount(reader)) return false;
  bool has_precision = *reader->at == '.';
  reader->at += has_precision;
  if (has_precision && !read_amount(reader)) return false;
  bool is_wide = strspn(reader->at, "ljzt");
  reader->at += strspn(reader->at, "hljzt");
  char conversion = *reader->at;
  reader->at += conversion != '\0';
  if (conversion == '%') return true;
  if (conversion && strchr("diouxXcaAeEfFgGps", conversion))
    return take_argument(reader, conversion, is_wide);
  okl_reject(reader->parser, reader->arguments.items[0]->location, "printf has no conversion '%s'",
             conversion_text(reader));
  return false;
}

void okl_check_format(okl_parser *parser, okl_node_list arguments) {
  const okl_node *format = arguments.items[0];
  while (format->kind == OKL_NODE_CAST) format = format->first_child;
  if (format->kind != OKL_NODE_STRING) {
    if (!okl_is_wrong(format))
      okl_reject(parser, format->location, "printf's format must be a string literal");
    return;
  }
  format_reader reader = {.parser = parser, .arguments = arguments, .used = 1, .at = format->string};
  while ((reader.start = strchr(reader.at, '%'))) {
    reader.at = reader.start + 1;
    if (!read_conversion(&reader)) return;
  }
  if (reader.used < arguments.count && !parser->stuck_at)
    okl_warning(parser->unit, arguments.items[reader.used]->location,
                "printf's format does not use this argument");
}
