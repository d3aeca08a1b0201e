/* The parser's state and cursor. It is one pass of recursive descent that checks types as it builds; the
 * other headers here declare its rules, by subject.
 *
 * A wrong expression or type becomes one of OKL_TYPE_ERROR, about which nothing more is said. After a
 * syntax error the parser is stuck: it sees the end of the file and reports nothing, so every rule returns,
 * until a list of statements, members or declarations calls okl_recover. */
#ifndef OKL_FRONT_PARSER_PARSER_H
#define OKL_FRONT_PARSER_PARSER_H

#include "okl/base/nearest.h"
#include "okl/front/parse.h"
#include "okl/tree/statements.h"

/* A namespace, the file's own scope, or the enumerators of an enumeration. */
typedef struct okl_namespace {
  struct okl_namespace *parent; /* NULL for the file. */
  int scope_depth;
  OKL_LIST(struct okl_binding *) members; /* The file's are not kept here, as its scope never ends. */
  okl_map by_name;                        /* The same, without the tags. */
  okl_map functions;                      /* The okl_overloads of each name, also those declared in blocks. */
} okl_namespace;

typedef struct okl_parser {
  okl_unit *unit;
  okl_arena *arena;
  okl_file *file;
  const okl_comments *comments;

  const okl_token *token, *previous;
  const okl_token *stuck_at;
  int nesting;

  OKL_LIST(struct okl_binding *) bindings; /* Of all open scopes, outermost first. */
  int scope_depth;                         /* 0 at file scope. */
  okl_map tags;                            /* A name's innermost struct, union or enum, as a binding. */
  okl_namespace global, *space;            /* The file's, and the innermost that is open. */
  okl_map kernels;                         /* By name, in any namespace. */
  okl_map defaults;                 /* A parameter's default argument, and a function's array of them. */
  okl_map constexprs;               /* The functions that were declared so. */
  okl_map helpers, helper_texts;    /* See helpers.c. */
  okl_map members;                  /* Of each record: its members by name. */
  okl_map built_in_records;         /* Those in use, by name. */
  okl_map reported;                 /* For each undeclared name, where it was last reported. */
  okl_map made_const;               /* The constants that the user did not declare const. */
  okl_map flat_lengths, flat_types; /* See variable_arrays.c. */
  okl_node_list early_uses;         /* Calls and addresses of functions that had no body yet. */
  int open_parentheses, open_records, anonymous_members;
  int constexpr_steps;
  int64_t spent; /* See okl_spend. */
  bool has_variable_arrays, in_dim_extent, in_pattern;

  okl_symbol *function; /* The one whose body this is, or NULL. */
  struct okl_jumps *jumps;
  const okl_token *commented; /* The token whose trailing comment a statement last took. */
} okl_parser;

/* The type of a real where nothing names one: of `0.5`, and of `sqrt(2)`. Metal has no double. */
static inline okl_scalar okl_default_real(const okl_parser *parser) {
  return parser->unit->request->mode == OKL_MODE_METAL ? OKL_F32 : OKL_F64;
}

/* ../parse.c */

/* Parses `{ ... }` at file scope or in a namespace. */
void okl_parse_braced_declarations(okl_parser *parser);

/* keywords.c */

typedef enum okl_keyword {
  OKL_NO_KEYWORD,
  OKL_KEYWORD_BREAK,
  OKL_KEYWORD_CASE,
  OKL_KEYWORD_CONTINUE,
  OKL_KEYWORD_DEFAULT,
  OKL_KEYWORD_DO,
  OKL_KEYWORD_ELSE,
  OKL_KEYWORD_FOR,
  OKL_KEYWORD_GOTO,
  OKL_KEYWORD_IF,
  OKL_KEYWORD_RETURN,
  OKL_KEYWORD_SWITCH,
  OKL_KEYWORD_WHILE,
  OKL_KEYWORD_SIZEOF,
  OKL_KEYWORD_ALIGNOF,
  OKL_KEYWORD_STATIC_ASSERT,
  OKL_KEYWORD_NAMED_CAST,

  OKL_KEYWORD_VOID, /* From here to OKL_KEYWORD_SKIPPED_CALL, each can begin a declaration. */
  OKL_KEYWORD_BOOL,
  OKL_KEYWORD_CHAR,
  OKL_KEYWORD_SHORT,
  OKL_KEYWORD_INT,
  OKL_KEYWORD_LONG,
  OKL_KEYWORD_FLOAT,
  OKL_KEYWORD_DOUBLE,
  OKL_KEYWORD_COMPLEX,
  OKL_KEYWORD_SIGNED,
  OKL_KEYWORD_UNSIGNED,
  OKL_KEYWORD_STRUCT,
  OKL_KEYWORD_UNION,
  OKL_KEYWORD_ENUM,
  OKL_KEYWORD_TYPEOF,
  OKL_KEYWORD_CONST,
  OKL_KEYWORD_VOLATILE,
  OKL_KEYWORD_RESTRICT,
  OKL_KEYWORD_TYPEDEF,
  OKL_KEYWORD_STATIC,
  OKL_KEYWORD_EXTERN,
  OKL_KEYWORD_AUTO,
  OKL_KEYWORD_CONSTEXPR,
  OKL_KEYWORD_SKIPPED,      /* Changes nothing: inline, __device__. */
  OKL_KEYWORD_SKIPPED_CALL, /* The same, with arguments: __attribute__. */

  OKL_KEYWORD_USING, /* The rest are keywords only until the user declares such a name. */
  OKL_KEYWORD_REFUSED
} okl_keyword;

void okl_mark_keywords(okl_unit *unit);
okl_keyword okl_keyword_of(const okl_token *token);
/* Whether the token is a name that the user could declare. */
bool okl_is_identifier(const okl_token *token);
/* If the current token begins a feature that OKL lacks, says so as a syntax error and returns true. */
bool okl_refuse_feature(okl_parser *parser);
void okl_consider_keywords(okl_nearest *nearest);

/* cursor.c */

static inline bool okl_at(const okl_parser *parser, int kind) { return parser->token->kind == kind; }
static inline bool okl_is_wrong(const okl_node *node) { return node->type->kind == OKL_TYPE_ERROR; }

/* The token after `token`; the end is followed by itself. */
static inline const okl_token *okl_after(const okl_token *token) {
  return token + (token->kind != OKL_TOKEN_END);
}
bool okl_is_word(const okl_token *token, const char *word);
bool okl_is_one_of(const okl_token *token, const char *punctuators);
/* Moves past the current token and returns it. */
const okl_token *okl_take(okl_parser *parser);
bool okl_accept(okl_parser *parser, int kind);
bool okl_accept_keyword(okl_parser *parser, okl_keyword keyword);
void okl_expect(okl_parser *parser, char punctuator);
/* Returns NULL after a syntax error. */
const okl_token *okl_expect_identifier(okl_parser *parser, const char *what);
/* Moves past an opening bracket, its contents and its closing bracket. */
void okl_skip_brackets(okl_parser *parser);
/* Moves past a statement without parsing it. */
void okl_skip_statement(okl_parser *parser);
/* Moves to a `;` or to one of the punctuators `ends` outside brackets, past text that is parsed later.
 * Returns where that text begins. */
const okl_token *okl_skip_to(okl_parser *parser, const char *ends);

typedef struct okl_bookmark {
  const okl_token *token, *previous, *stuck_at;
} okl_bookmark;

/* Moves to text that was skipped, which is then parsed in the current scope. */
okl_bookmark okl_revisit(okl_parser *parser, const okl_token *token);
/* Comes back. Returns false if that text had a syntax error, which does not leave the parser stuck. */
bool okl_resume(okl_parser *parser, okl_bookmark bookmark);

/* Reports an error unless the parser is stuck, and returns a wrong expression. */
okl_node *okl_reject(okl_parser *parser, okl_location where, const char *format, ...) OKL_PRINTF(3, 4);
okl_node *okl_wrong_expression(okl_parser *parser, okl_location where);
/* These two report a syntax error, which leaves the parser stuck. */
void okl_syntax_error(okl_parser *parser, okl_location where, const char *format, ...) OKL_PRINTF(3, 4);
void okl_expected(okl_parser *parser, const char *what);
/* If the parser is stuck, goes on after the statement or declaration that began at `start`. */
void okl_recover(okl_parser *parser, const okl_token *start);

/* These surround each rule that can hold itself. */
void okl_descend(okl_parser *parser);
static inline void okl_ascend(okl_parser *parser) { --parser->nesting; }
/* These bound the recursion of whatever later walks the node or type. */
okl_node *okl_check_height(okl_parser *parser, okl_node *node);
void okl_check_depth(okl_parser *parser, int depth, okl_location where);

/* Counts tokens and declarations that are visited again, and stops the compilation past a limit. */
void okl_spend(okl_parser *parser, int64_t count);

/* A node that is gaining children. */
typedef struct okl_children {
  okl_node *parent, **tail;
} okl_children;

okl_children okl_begin_node(okl_parser *parser, okl_node_kind kind, const okl_type *type, okl_location where);
void okl_append_child(okl_children *children, okl_node *child);

#endif
