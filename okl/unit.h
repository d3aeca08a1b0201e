/* The state of one compilation, and its messages. */
#ifndef OKL_UNIT_H
#define OKL_UNIT_H

#include "okl/base/map.h"
#include "okl/base/text.h"
#include "okl/compiler.h"

enum {
  OKL_MAX_SOURCE_BYTES = 64 << 20, /* After expansion. */
  OKL_MAX_NESTING = 1000,          /* Of brackets, statements, declarators, macros and includes. */
  OKL_MAX_HEIGHT = 100000,         /* Of the tree: `a + b + ...` and `else if` chains add to it. */
  OKL_SHALLOW = 128                /* Nesting or height that any caller's stack has room for. */
};

/* A place in the user's text, with the macro expansions that led there. All zeros is nowhere. */
typedef struct okl_location {
  uint32_t position, expansion;
} okl_location;

/* An interned spelling: equal texts are one object, so names compare by address. */
typedef struct okl_name {
  const char *text; /* NUL-terminated. */
  int length;
  int keyword;                 /* The parser's: an okl_keyword, or 0. */
  int parameter;               /* The preprocessor's: from 1, in the #define being read. */
  struct okl_macro *macro;     /* The preprocessor's. */
  struct okl_binding *binding; /* The parser's: its innermost declarations. */
} okl_name;

/* The comments between two tokens, with their delimiters, joined by newlines. Either may be NULL. */
typedef struct okl_comments {
  const char *trailing; /* On the line of the token before. */
  const char *leading;  /* On later lines. */
} okl_comments;

typedef struct okl_unit {
  okl_arena arena; /* Working memory. */
  okl_arena *kept; /* Outlives the compilation: signatures and plans go here. */
  const okl_request *request;
  bool large_stack; /* False on the caller's own stack; see okl_need_depth. */
  bool calls_unknown_code, has_collectives, has_matrix_statements;
  unsigned unfit_modes; /* As in okl_translation. */

  struct okl_names *names;     /* Made on first use. */
  struct okl_sources *sources; /* Files and expansions; made on first use. */
  struct okl_reports *reports; /* What `messages` already holds; made on first use. */
  okl_text messages;
  int error_count;
} okl_unit;

okl_name *okl_intern(okl_unit *unit, const char *text, size_t length);
okl_name *okl_intern_string(okl_unit *unit, const char *text);

/* Each adds `file:line:column: kind: message`, the source line, a caret, and the macro and include
 * trail. Compilation goes on, so that one run finds several errors, and stops by itself after many. */
void okl_error(okl_unit *unit, okl_location where, const char *format, ...) OKL_PRINTF(3, 4);
void okl_warning(okl_unit *unit, okl_location where, const char *format, ...) OKL_PRINTF(3, 4);
/* Adds detail to the message before it. */
void okl_note(okl_unit *unit, okl_location where, const char *format, ...) OKL_PRINTF(3, 4);
/* Reports an error and ends the compilation with OKL_ESCAPE_STOPPED. */
_Noreturn void okl_fatal(okl_unit *unit, okl_location where, const char *format, ...) OKL_PRINTF(3, 4);

/* Call before recursing `depth` levels deep. Past OKL_SHALLOW on the caller's stack, it escapes with
 * OKL_ESCAPE_NEEDS_STACK and the compilation starts again on a large one. */
static inline void okl_need_depth(okl_unit *unit, int depth) {
  if (depth > OKL_SHALLOW && !unit->large_stack) longjmp(*unit->arena.escape, OKL_ESCAPE_NEEDS_STACK);
}

typedef struct okl_position {
  const char *path;
  int line, column;
} okl_position;

/* Where a message about `where` would point. */
okl_position okl_position_of(okl_unit *unit, okl_location where);

/* What a message shows of a place: "file:line:column"; and the source line, with a caret under it. */
typedef struct okl_citation {
  const char *place, *excerpt;
} okl_citation;
okl_citation okl_cite(okl_unit *unit, okl_location where);

#endif
