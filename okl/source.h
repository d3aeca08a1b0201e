/* The texts that a compilation has read and the macro expansions it has made: what an okl_location means. */
#ifndef OKL_SOURCE_H
#define OKL_SOURCE_H

#include "okl/unit.h"

/* The effect of a #line. */
typedef struct okl_line_mark {
  int first_line; /* Counted from 0, in the text itself. */
  int number;     /* What messages call that line. */
  const char *path;
} okl_line_mark;

/* One reading of a file, or a piece of injected text. */
typedef struct okl_source {
  const char *path;
  const char *text; /* With a NUL after it; no byte order mark, no line splices, and only \n ends a line. */
  uint32_t length;
  uint32_t start; /* The okl_location.position of text[0]. */
  okl_location included_at;
  OKL_LIST(uint32_t) splices;     /* The offsets at which a backslash and newline were taken out. */
  OKL_LIST(uint32_t) line_starts; /* Made on first use. */
  OKL_LIST(okl_line_mark) marks;
} okl_source;

/* Copies `text`. `path` must last as long as the unit. The caller keeps all sources together far below
 * 4 GiB, the range of a position. */
okl_source *okl_add_source(okl_unit *unit, const char *path, const char *text, size_t length);
/* Gives the line after the one at `position` this number and, unless it is NULL, this path. */
void okl_mark_line(okl_unit *unit, uint32_t position, int number, const char *path);

typedef struct okl_expansion {
  const okl_name *macro;
  okl_location use;
} okl_expansion;

/* Returns the okl_location.expansion for the tokens of the macro's body, or 0 once there are too many
 * expansions to remember. */
uint32_t okl_add_expansion(okl_unit *unit, const okl_name *macro, okl_location use);
const okl_expansion *okl_expansion_of(okl_unit *unit, okl_location where);
/* The position of the outermost macro use that led to `where`, or its own. */
uint32_t okl_use_position(okl_unit *unit, okl_location where);

/* A position, spelt out. */
typedef struct okl_place {
  okl_position position;
  const okl_source *source;
  const char *line, *at, *line_end;
} okl_place;

/* `position` is not 0. */
okl_place okl_place_of(okl_unit *unit, uint32_t position);

/* Returns the length of the UTF-8 character at `text` and sets *code, or returns 0 if there is no valid
 * one. Reads no further than a NUL. */
int okl_decode_utf8(const char *text, uint32_t *code);
static inline bool okl_continues_utf8(char byte) { return (byte & 0xC0) == 0x80; }

#endif
