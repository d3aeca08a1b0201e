/* What the parts of the preprocessor share. Tokens are pulled through a stack of inputs: files at the
 * bottom, and above them the results of the macros that are being rescanned. */
#ifndef OKL_FRONT_PREPROCESS_PREPROCESSOR_H
#define OKL_FRONT_PREPROCESS_PREPROCESSOR_H

#include "okl/front/lex.h"

#include <string.h>

/* Token kinds that never leave the preprocessor. The first two keep a number in okl_token.comment. */
enum {
  OKL_TOKEN_PARAMETER = OKL_TOKEN_STRAY + 1, /* Its index. */
  OKL_TOKEN_OPTIONAL,                        /* __VA_OPT__, and how many of the next tokens it holds. */
  OKL_TOKEN_PLACEMARKER                      /* An empty operand of ##. */
};

enum {
  OKL_TOKEN_LAYOUT = OKL_TOKEN_AFTER_SPACE | OKL_TOKEN_STARTS_LINE | OKL_TOKEN_AFTER_BLANK_LINE,
  OKL_TOKEN_INERT = 8,       /* Named its macro during that macro's own expansion, and is never replaced. */
  OKL_TOKEN_STRINGIZED = 16, /* In a macro's body: it came after #. */
  OKL_TOKEN_PASTED = 32      /* In a macro's body: it came before ##. */
};

typedef struct okl_token_span {
  const okl_token *first, *end;
} okl_token_span;

/* Tokens in recycled storage; all zeros is empty. */
typedef struct okl_buffer {
  okl_token *items;
  int count, capacity;
} okl_buffer;

typedef enum okl_macro_kind {
  OKL_MACRO_NONE,
  OKL_MACRO_OBJECT,
  OKL_MACRO_FUNCTION,
  OKL_MACRO_FILE, /* These are computed at each use. */
  OKL_MACRO_LINE,
  OKL_MACRO_COUNTER,
  OKL_MACRO_PRAGMA, /* These count as defined, but are left for their own readers. */
  OKL_MACRO_OKL,
  OKL_MACRO_HAS_INCLUDE
} okl_macro_kind;

typedef struct okl_macro {
  okl_macro_kind kind;
  int parameter_count; /* With the variadic one. */
  bool is_variadic;
  bool is_active;   /* Its result is being rescanned. */
  bool is_standard; /* From a standard header, so it gives way to the user's own declaration. */
  okl_token_span body;
  okl_location location;
} okl_macro;

typedef struct okl_open_text {
  okl_lexer lexer;
  okl_token ahead;        /* Already lexed, if it has a name. */
  const char *path;       /* Of the file that its includes are relative to. */
  const okl_source *file; /* Its own source, or the one in which OKL(), @directive or _Pragma injected it. */
  int outer_conditions;   /* How many were open before that file. */
} okl_open_text;

typedef struct okl_input {
  okl_open_text *text; /* NULL for one that is tokens. */
  okl_token_span tokens;
  okl_buffer storage; /* Released at the end. */
  okl_macro *macro;   /* Active until the end. */
  bool is_closed;     /* Gives OKL_TOKEN_END at its end, instead of going on with the input below. */
} okl_input;

typedef struct okl_condition {
  okl_location location;
  bool is_settled; /* No later branch can be taken. */
  bool has_else;
  bool in_skipped_text;
} okl_condition;

typedef struct okl_argument {
  okl_token_span written;
  okl_buffer expanded;
  bool is_expanded;
} okl_argument;

/* A standard macro whose name the user has declared, until the block at this depth closes. */
typedef struct okl_hidden_macro {
  okl_name *name;
  okl_macro *macro;
  int depth;
} okl_hidden_macro;

enum { OKL_BUFFER_SIZES = 32 };

typedef struct okl_preprocessor {
  okl_unit *unit;
  okl_macro undefined;               /* The okl_name.macro of a name that is known to be no macro. */
  OKL_LIST(okl_name *) names_in_use; /* Those whose `macro` is set. */
  okl_map saved_macros;              /* For each name, the list that `#pragma push_macro` made. */

  OKL_LIST(okl_input) inputs;
  int text_depth, macro_depth, argument_depth;
  okl_token inherited; /* The layout and comments of a replaced name, for the next token. */
  OKL_LIST(okl_argument) arguments;
  okl_text spelling; /* Of the token that # or ## is making. */

  OKL_LIST(okl_condition) conditions;
  bool is_skipping;
  okl_map read_once; /* The interned texts that hold `#pragma once`. */
  int counter;       /* __COUNTER__ */

  okl_token previous; /* The last one given to the parser. */
  int braces, parentheses;
  bool follows_type; /* Only `*` and `&` have come since a type's keyword. */
  bool after_enum;   /* Only names have come since `enum`. */
  bool in_enum;      /* Among its enumerators. */
  OKL_LIST(okl_hidden_macro) hidden;

  okl_loose_comments loose_comments;
  OKL_LIST(okl_comments) comments;

  size_t text_bytes, steps, buffered_tokens;
  void *free_buffers[OKL_BUFFER_SIZES];
  okl_location last_read; /* From a text: where to report that a limit was passed. */
} okl_preprocessor;

static inline bool okl_spells(const okl_token *token, const char *word) {
  return token->kind == OKL_TOKEN_NAME && !strcmp(token->name->text, word);
}

static inline okl_token_span okl_tokens_in(const okl_buffer *buffer) {
  return (okl_token_span){buffer->items, buffer->count ? buffer->items + buffer->count : buffer->items};
}

/* budget.c: the limits on size, work and memory. Passing one is fatal. */

_Noreturn void okl_refuse_size(okl_preprocessor *pp);
/* Counts text that is read or made. */
void okl_spend_bytes(okl_preprocessor *pp, size_t bytes);
/* Counts tokens that macros read or make, so that one which expands to nothing ends too. */
void okl_spend_steps(okl_preprocessor *pp, size_t steps);
/* `what` is plural: "macros". */
void okl_check_nesting(okl_preprocessor *pp, int depth, okl_location where, const char *what);
void okl_buffer_grow(okl_preprocessor *pp, okl_buffer *buffer);
void okl_buffer_release(okl_preprocessor *pp, okl_buffer *buffer);

static inline void okl_buffer_add(okl_preprocessor *pp, okl_buffer *buffer, okl_token token) {
  if (buffer->count == buffer->capacity) okl_buffer_grow(pp, buffer);
  buffer->items[buffer->count++] = token;
}

/* input.c: the stack of inputs. */

okl_source *okl_load_text(okl_preprocessor *pp, const char *path, const char *text, size_t length);
/* `path` is as in okl_open_text. */
void okl_push_text(okl_preprocessor *pp, const okl_source *source, const char *path);
/* Reads `text` next, as the expansion of the operator `name` at `where`. */
void okl_inject_text(okl_preprocessor *pp, const okl_name *name, okl_location where, const okl_text *text);
/* Takes over `tokens`. `macro` may be NULL. */
void okl_push_tokens(okl_preprocessor *pp, okl_buffer tokens, okl_macro *macro);
/* Makes `tokens` all there is to read, until okl_pop_closed. */
void okl_push_closed(okl_preprocessor *pp, okl_token_span tokens);
void okl_pop_closed(okl_preprocessor *pp);
/* The next token with no macro replaced, after running the directives before it. Returns its kind. */
okl_token_kind okl_next_unexpanded(okl_preprocessor *pp, okl_token *out);
/* Drops the token that okl_peek gave. */
void okl_drop_next(okl_preprocessor *pp);
/* Looks at the next token, but not past a directive or the end of a file. */
okl_token okl_peek(okl_preprocessor *pp);
/* Returns the okl_token.comment for those that the lexer has passed since the last call. */
uint32_t okl_claim_comments(okl_preprocessor *pp);

static inline okl_input *okl_top_input(okl_preprocessor *pp) {
  return &pp->inputs.items[pp->inputs.count - 1];
}

/* define.c and predefined.c: what names mean. */

void okl_set_macro(okl_preprocessor *pp, okl_name *name, okl_macro *macro);
/* Reads the name that `directive` needs, or reports that there is none and returns false. */
bool okl_read_macro_name(okl_preprocessor *pp, okl_lexer *lexer, const char *directive, okl_token *out);
/* Reads the rest of a #define. */
void okl_read_definition(okl_preprocessor *pp, okl_lexer *lexer);
/* `name` may have parameters. Messages call the definition's file `path`. */
void okl_define_macro(okl_preprocessor *pp, const char *path, const char *name, const char *value);
/* Gives a name that is met for the first time its built-in definition, or none. */
void okl_predefine(okl_preprocessor *pp, okl_name *name);
bool okl_is_standard_header(const char *name);
/* Defines those of its macros whose names are too common to be taken unasked. */
void okl_include_standard_header(okl_preprocessor *pp, const char *name);

static inline okl_macro *okl_macro_of(okl_preprocessor *pp, okl_name *name) {
  if (!name->macro) okl_predefine(pp, name);
  return name->macro;
}

/* standard_names.c: lets the user's declarations hide the standard macros. */

/* Whether the standard macro whose name was just read is meant as a plain name. If that is being declared,
 * hides the macro for the rest of the scope. */
bool okl_gives_way(okl_preprocessor *pp, okl_name *name);
/* Takes note of each token that the parser is given. */
void okl_follow_scopes(okl_preprocessor *pp, const okl_token *token);

/* expand.c and substitute.c: macro replacement. */

okl_token_kind okl_next_expanded(okl_preprocessor *pp, okl_token *out);
/* Expands `tokens` with nothing after them, and appends the result. */
void okl_expand_all(okl_preprocessor *pp, okl_token_span tokens, okl_buffer *out);
/* The body of `macro`, used at `name`, with the arguments from pp->arguments.items[first_argument] on. */
okl_buffer okl_substitute(okl_preprocessor *pp, const okl_macro *macro, const okl_token *name,
                          int first_argument);
/* Appends the tokens' spellings, with one space where they had any. */
void okl_spell(okl_preprocessor *pp, okl_token_span tokens, okl_text *out);
/* The string literal that stands for `text`. */
const char *okl_quote(okl_preprocessor *pp, const char *text);

/* directive.c, include.c and condition.c: directives. */

/* Runs the directive that `hash` began. The lexer is left at the end of its line. */
void okl_run_directive(okl_preprocessor *pp, okl_open_text *text, const okl_token *hash);
/* Reports and drops the conditionals that `text` left open. */
void okl_close_conditions(okl_preprocessor *pp, const okl_open_text *text);
/* Takes "name" or <name> from the front of `tokens`, or reports an error at `where` and returns NULL. */
const char *okl_take_header_name(okl_preprocessor *pp, okl_token_span *tokens, okl_location where);
void okl_include(okl_preprocessor *pp, const char *name, const char *includer, okl_location where);
bool okl_has_include(okl_preprocessor *pp, const char *name, const char *includer);
void okl_include_only_once(okl_preprocessor *pp, const okl_source *source);
/* Evaluates the expression of an #if in the file `path`; `end` is its end of line. A bad one is false. */
bool okl_evaluate_condition(okl_preprocessor *pp, okl_token_span tokens, const okl_token *end,
                            const char *path);

#endif
