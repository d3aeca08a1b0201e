/* Source texts, macro expansions, and the way from a location to a line and column. */
#include "okl/source.h"

#include <string.h>

struct okl_sources {
  OKL_LIST(okl_source *) texts;
  OKL_LIST(uint32_t) starts; /* Of each text. */
  OKL_LIST(okl_expansion) expansions;
  uint32_t last_position;
};

enum {
  MAX_EXPANSIONS = 1 << 19,
  LONG_LINE = 1024 /* Beyond it columns count bytes, so that finding one takes constant time. */
};

static struct okl_sources *sources_of(okl_unit *unit) {
  if (!unit->sources) unit->sources = okl_arena_new(&unit->arena, struct okl_sources);
  return unit->sources;
}

static size_t newline_length(const char *text) {
  return text[0] == '\r' ? 1 + (text[1] == '\n') : text[0] == '\n';
}

/* Blanks after the backslash are invisible, so they count as part of the splice, as in GCC and Clang. */
static size_t splice_length(const char *backslash) {
  size_t before = 1 + strspn(backslash + 1, " \t"), newline = newline_length(backslash + before);
  return newline ? before + newline : 0;
}

/* C's first two phases of translation, in place. Returns the new length. */
static size_t join_lines(okl_unit *unit, okl_source *source, char *text, size_t length) {
  char *to = text;
  for (const char *from = text, *end = text + length; from < end;) {
    size_t plain = strcspn(from, "\\\r"), splice;
    if (plain) {
      if (to != from) memmove(to, from, plain);
      to += plain;
      from += plain;
    } else if (*from == '\r') {
      from += newline_length(from);
      *to++ = '\n';
    } else if (*from == '\\' && (splice = splice_length(from))) {
      from += splice;
      okl_push(&unit->arena, &source->splices, (uint32_t)(to - text));
    } else {
      *to++ = *from++;
    }
  }
  *to = '\0';
  return (size_t)(to - text);
}

okl_source *okl_add_source(okl_unit *unit, const char *path, const char *text, size_t length) {
  struct okl_sources *sources = sources_of(unit);
  if (length >= 3 && !memcmp(text, "\xEF\xBB\xBF", 3)) {
    text += 3;
    length -= 3;
  }
  char *copy = okl_arena_copy(&unit->arena, text, length);
  okl_source *source = okl_arena_new(&unit->arena, okl_source);
  *source = (okl_source){.path = path, .text = copy, .start = sources->last_position + 1};
  source->length = (uint32_t)join_lines(unit, source, copy, length);
  sources->last_position = source->start + source->length;
  okl_push(&unit->arena, &sources->texts, source);
  okl_push(&unit->arena, &sources->starts, source->start);
  return source;
}

uint32_t okl_add_expansion(okl_unit *unit, const okl_name *macro, okl_location use) {
  struct okl_sources *sources = sources_of(unit);
  if (sources->expansions.count == MAX_EXPANSIONS) return 0;
  okl_push(&unit->arena, &sources->expansions, (okl_expansion){macro, use});
  return (uint32_t)sources->expansions.count;
}

const okl_expansion *okl_expansion_of(okl_unit *unit, okl_location where) {
  return &unit->sources->expansions.items[where.expansion - 1];
}

uint32_t okl_use_position(okl_unit *unit, okl_location where) {
  while (where.expansion) where = okl_expansion_of(unit, where)->use;
  return where.position;
}

/* The index of the last of the sorted `starts` that is at most `value`; the first always is. */
static int last_at_most(const uint32_t *starts, int count, uint32_t value) {
  int low = 0;
  for (int high = count; high - low > 1;) {
    int middle = low + (high - low) / 2;
    if (starts[middle] <= value) low = middle;
    else high = middle;
  }
  return low;
}

static okl_source *source_at(okl_unit *unit, uint32_t position) {
  struct okl_sources *sources = unit->sources;
  return sources->texts.items[last_at_most(sources->starts.items, sources->starts.count, position)];
}

static void find_lines(okl_unit *unit, okl_source *source) {
  int splice = 0;
  for (uint32_t offset = 0; offset <= source->length; ++offset) {
    if (offset == 0 || source->text[offset - 1] == '\n') okl_push(&unit->arena, &source->line_starts, offset);
    for (; splice < source->splices.count && source->splices.items[splice] == offset; ++splice)
      okl_push(&unit->arena, &source->line_starts, offset);
  }
}

static int line_index(okl_unit *unit, okl_source *source, uint32_t position) {
  if (!source->line_starts.count) find_lines(unit, source);
  return last_at_most(source->line_starts.items, source->line_starts.count, position - source->start);
}

static okl_line_mark mark_for(const okl_source *source, int line) {
  int low = 0;
  for (int high = source->marks.count; low < high;) {
    int middle = low + (high - low) / 2;
    if (source->marks.items[middle].first_line <= line) low = middle + 1;
    else high = middle;
  }
  return low ? source->marks.items[low - 1] : (okl_line_mark){.number = 1, .path = source->path};
}

void okl_mark_line(okl_unit *unit, uint32_t position, int number, const char *path) {
  okl_source *source = source_at(unit, position);
  int line = line_index(unit, source, position);
  okl_line_mark mark = {line + 1, number, path ? path : mark_for(source, line).path};
  okl_push(&unit->arena, &source->marks, mark);
}

static int column_of(const char *line, const char *at) {
  int column = 1 + (int)(at - line);
  if (column > LONG_LINE) return column;
  for (uint32_t code; line < at;) {
    int length = okl_decode_utf8(line, &code);
    if (length) column -= length - 1;
    line += length ? length : 1;
  }
  return column;
}

okl_place okl_place_of(okl_unit *unit, uint32_t position) {
  okl_source *source = source_at(unit, position);
  int line = line_index(unit, source, position);
  const uint32_t *starts = source->line_starts.items;
  okl_place place = {.source = source,
                     .line = source->text + starts[line],
                     .at = source->text + (position - source->start),
                     .line_end = source->text +
                                 (line + 1 < source->line_starts.count ? starts[line + 1] : source->length)};
  if (place.line_end > place.line && place.line_end[-1] == '\n') --place.line_end;

  okl_line_mark mark = mark_for(source, line);
  int64_t number = (int64_t)mark.number + line - mark.first_line;
  place.position = (okl_position){mark.path, number < INT32_MAX ? (int)number : INT32_MAX,
                                  column_of(place.line, place.at)};
  return place;
}

okl_position okl_position_of(okl_unit *unit, okl_location where) {
  uint32_t position = okl_use_position(unit, where);
  return position ? okl_place_of(unit, position).position : (okl_position){.path = unit->request->path};
}

int okl_decode_utf8(const char *text, uint32_t *code) {
  static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
  *code = (unsigned char)text[0];
  if (*code < 0x80) return 1;
  if (*code < 0xC0 || *code >= 0xF8) return 0;
  int length = *code < 0xE0 ? 2 : *code < 0xF0 ? 3 : 4;
  *code &= 0x7Fu >> length;
  for (int i = 1; i < length; ++i) {
    if (!okl_continues_utf8(text[i])) return 0;
    *code = *code << 6 | (text[i] & 0x3F);
  }
  bool is_surrogate = *code >= 0xD800 && *code <= 0xDFFF;
  return *code >= smallest[length] && *code <= 0x10FFFF && !is_surrogate ? length : 0;
}
