/* Errors, warnings and notes: the place, the source line with a caret, and the macro and include trail. */
#include "okl/source.h"

#include <string.h>

struct okl_reports {
  okl_map shown;        /* Keyed by the interned place and text. */
  int errors, warnings; /* Without repeats. */
  int warning_count;    /* With them, like okl_unit.error_count. */
  bool hides_notes;     /* The message that they belong to was left out. */
};

enum {
  MAX_ERRORS = 20,
  MAX_WARNINGS = 20,
  MAX_WITH_REPEATS = 5000, /* A macro can repeat one fault millions of times. */
  MAX_TRAIL = 6,           /* Notes on macros, and on includes. */
  MAX_TEXT = 2000,         /* Bytes of a message, which may quote a token of any length. */
  EXCERPT_WIDTH = 160      /* Bytes shown of a source line. */
};

typedef struct severity {
  const char *label, *color;
} severity;

static const severity error = {"error", "\033[1;31m"}, warning = {"warning", "\033[1;35m"},
                      note = {"note", "\033[1;36m"};
static const char bold[] = "\033[1m", green[] = "\033[1;32m", plain[] = "\033[0m";

static void set_color(const okl_unit *unit, okl_text *out, const char *color) {
  if (unit->request->color) okl_text_put(out, color);
}

/* Characters that would drive a terminal, or reorder the text on it. */
static bool is_control(uint32_t code) {
  return (code < ' ' && code != '\t') || (code >= 0x7F && code < 0xA0) ||
         (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

/* Returns how many bytes the character at `text` takes. *code is '?' for one that must not be shown. */
static int read_character(const char *text, uint32_t *code) {
  int length = okl_decode_utf8(text, code);
  if (!length || is_control(*code)) *code = '?';
  return length ? length : 1;
}

static void put_harmless(okl_text *out, const char *text, const char *end) {
  for (uint32_t code; text < end;) {
    int length = read_character(text, &code);
    if (code == '?') okl_text_put(out, "?");
    else okl_text_add(out, text, (size_t)length);
    text += length;
  }
}

static void put_shortened(okl_text *out, const char *text) {
  size_t length = strlen(text);
  put_harmless(out, text, text + (length < MAX_TEXT ? length : MAX_TEXT));
  if (length > MAX_TEXT) okl_text_put(out, "...");
}

/* Blank space as wide as the character. wcwidth would depend on the application's locale. */
static const char *padding_for(uint32_t code) {
  if (code == '\t') return "\t";
  if ((code >= 0x300 && code <= 0x36F) || (code >= 0x200B && code <= 0x200F) || code == 0xFEFF) return "";
  bool is_wide = (code >= 0x2E80 && code <= 0xD7A3) || (code >= 0xFF01 && code <= 0xFF60) ||
                 (code >= 0x1F300 && code <= 0x3FFFD);
  return is_wide ? "  " : " ";
}

static void put_excerpt(const okl_unit *unit, okl_text *out, const okl_place *place) {
  const char *first = place->line, *end = place->line_end;
  if (end - first > EXCERPT_WIDTH && place->at - first > EXCERPT_WIDTH / 2) {
    first = place->at - EXCERPT_WIDTH / 2;
    while (first < place->at && okl_continues_utf8(*first)) ++first;
  }
  if (end - first > EXCERPT_WIDTH) end = first + EXCERPT_WIDTH;

  if (first > place->line) okl_text_put(out, "...");
  put_harmless(out, first, end);
  okl_text_put(out, end < place->line_end ? "...\n" : "\n");

  if (first > place->line) okl_text_put(out, "   ");
  for (uint32_t code; first < place->at;) {
    first += read_character(first, &code);
    okl_text_put(out, padding_for(code));
  }
  set_color(unit, out, green);
  okl_text_put(out, "^");
  set_color(unit, out, plain);
  okl_text_put(out, "\n");
}

/* `position` may be 0, for the file as a whole. */
static void put_position(okl_unit *unit, okl_text *out, uint32_t position) {
  okl_position at = okl_position_of(unit, (okl_location){.position = position});
  put_shortened(out, at.path);
  if (position) okl_text_format(out, ":%d:%d", at.line, at.column);
}

static void put_heading(okl_unit *unit, uint32_t position, const severity *kind, const char *text) {
  okl_text *out = &unit->messages;
  set_color(unit, out, bold);
  put_position(unit, out, position);
  okl_text_put(out, ": ");
  set_color(unit, out, kind->color);
  okl_text_format(out, "%s: ", kind->label);
  set_color(unit, out, plain);
  put_shortened(out, text);
  okl_text_put(out, "\n");
}

static void put_entry(okl_unit *unit, uint32_t position, const severity *kind, const char *text) {
  put_heading(unit, position, kind, text);
  if (!position) return;
  okl_place place = okl_place_of(unit, position);
  put_excerpt(unit, &unit->messages, &place);
}

okl_citation okl_cite(okl_unit *unit, okl_location where) {
  okl_text name = {.arena = &unit->arena}, excerpt = name;
  uint32_t position = okl_use_position(unit, where);
  put_position(unit, &name, position);
  if (position) {
    okl_place place = okl_place_of(unit, position);
    put_excerpt(unit, &excerpt, &place);
  }
  return (okl_citation){okl_text_string(&name), okl_text_string(&excerpt)};
}

/* From the macro that the user wrote down to the one that holds the token. A long trail keeps its ends. */
static void put_macro_trail(okl_unit *unit, okl_location where) {
  OKL_LIST(okl_location) trail = {0};
  for (; where.expansion; where = okl_expansion_of(unit, where)->use) okl_push(&unit->arena, &trail, where);
  for (int i = trail.count - 1; i >= 0; --i) {
    if (i >= MAX_TRAIL / 2 && i < trail.count - MAX_TRAIL / 2) continue;
    const char *macro = okl_expansion_of(unit, trail.items[i])->macro->text;
    const char *gap = i == MAX_TRAIL / 2 - 1 && trail.count > MAX_TRAIL
                          ? okl_format(&unit->arena, ", by way of %d more", trail.count - MAX_TRAIL)
                          : "";
    put_entry(unit, trail.items[i].position, &note,
              okl_format(&unit->arena, "expanded from macro '%s'%s", macro, gap));
  }
}

static void put_include_trail(okl_unit *unit, uint32_t position) {
  for (int depth = 1; position; ++depth) {
    position = okl_use_position(unit, okl_place_of(unit, position).source->included_at);
    if (!position) break;
    bool is_last = !okl_place_of(unit, position).source->included_at.position;
    if (depth < MAX_TRAIL || is_last) put_heading(unit, position, &note, "included from here");
  }
}

static void put_message(okl_unit *unit, okl_location where, const severity *kind, const char *text) {
  uint32_t position = okl_use_position(unit, where);
  put_entry(unit, position, kind, text);
  put_macro_trail(unit, where);
  if (kind != &note) put_include_trail(unit, position);
}

static struct okl_reports *reports_of(okl_unit *unit) {
  if (!unit->reports) {
    unit->reports = okl_arena_new(&unit->arena, struct okl_reports);
    if (!unit->messages.arena) unit->messages.arena = &unit->arena;
  }
  return unit->reports;
}

/* Tells whether this message is new, and decides the same for the notes that follow it. */
static bool admit(okl_unit *unit, okl_location where, const severity *kind, const char *text) {
  struct okl_reports *reports = reports_of(unit);
  okl_position at = okl_position_of(unit, where);
  const okl_name *key =
      okl_intern_string(unit, okl_format(&unit->arena, "%.*s:%d:%d:%s:%.*s", MAX_TEXT, at.path, at.line,
                                         at.column, kind->label, MAX_TEXT, text));
  reports->hides_notes = okl_map_get(&reports->shown, key);
  okl_map_put(&unit->arena, &reports->shown, key, key);
  return !reports->hides_notes;
}

static _Noreturn void stop(okl_unit *unit) { longjmp(*unit->arena.escape, OKL_ESCAPE_STOPPED); }

static void report_error(okl_unit *unit, okl_location where, const char *text) {
  bool is_new = admit(unit, where, &error, text);
  unit->reports->errors += is_new;
  if (++unit->error_count > MAX_WITH_REPEATS || unit->reports->errors > MAX_ERRORS) {
    put_heading(unit, 0, &note, "stopping here: there are too many errors");
    stop(unit);
  }
  if (is_new) put_message(unit, where, &error, text);
}

/* Declares `text`, the formatted arguments of the enclosing function. */
#define FORMAT_TEXT(unit, format)                                                                            \
  va_list arguments;                                                                                         \
  va_start(arguments, format);                                                                               \
  const char *text = okl_vformat(&(unit)->arena, format, arguments);                                         \
  va_end(arguments)

void okl_error(okl_unit *unit, okl_location where, const char *format, ...) {
  FORMAT_TEXT(unit, format);
  report_error(unit, where, text);
}

void okl_fatal(okl_unit *unit, okl_location where, const char *format, ...) {
  FORMAT_TEXT(unit, format);
  report_error(unit, where, text);
  stop(unit);
}

void okl_warning(okl_unit *unit, okl_location where, const char *format, ...) {
  struct okl_reports *reports = reports_of(unit);
  reports->hides_notes = true;
  if (reports->warnings > MAX_WARNINGS || ++reports->warning_count > MAX_WITH_REPEATS) return;
  FORMAT_TEXT(unit, format);
  if (!admit(unit, where, &warning, text)) return;
  reports->hides_notes = ++reports->warnings > MAX_WARNINGS;
  if (reports->hides_notes) put_heading(unit, 0, &note, "further warnings are not shown");
  else put_message(unit, where, &warning, text);
}

void okl_note(okl_unit *unit, okl_location where, const char *format, ...) {
  if (reports_of(unit)->hides_notes) return;
  FORMAT_TEXT(unit, format);
  put_message(unit, where, &note, text);
}
