/* Statements, and where their jumps may go. */
#ifndef OKL_FRONT_PARSER_STATEMENTS_H
#define OKL_FRONT_PARSER_STATEMENTS_H

#include "okl/front/parser/attributes.h"

/* statements.c */

/* A block, or one statement that is given a block of its own. */
okl_node *okl_parse_body(okl_parser *parser);
/* Parses `{ ... }` into `block`, in the current scope. */
void okl_parse_braced_statements(okl_parser *parser, okl_children *block);

/* comments.c */

/* The comments between a token and the one before it. */
okl_comments okl_comments_before(const okl_parser *parser, const okl_token *token);
/* Either may be NULL. */
const char *okl_join_comments(okl_parser *parser, const char *first, const char *second);
/* The comments above the statement that begins at the cursor, with one that no statement has taken from
 * the end of the line before, as after a `{`. */
const char *okl_leading_comment(okl_parser *parser);
/* Gives the nodes of one statement, from `first` on, the comments and the blank line around it. */
void okl_annotate(okl_parser *parser, okl_node *first, const okl_token *start, const char *leading);

/* reductions.c */

/* Makes a REDUCE of an expression statement, whose first token is `start`. */
okl_node *okl_check_reduction(okl_parser *parser, const okl_attributes *attributes, const okl_token *start,
                              okl_node *statement);

/* matrix.c */

/* Whether it is `mma`, `elements` or `accumulator`. */
bool okl_is_matrix_name(const okl_token *name);
/* Adds the statement that begins with `@` and such a name to `block`. */
void okl_parse_matrix_statement(okl_parser *parser, okl_children *block);

/* jumps.c */

typedef struct okl_switch {
  const okl_type *type;
  okl_map cases; /* By value, except for the next two. */
  const okl_node *zero, *fallback;
  const struct okl_guard *guard;
} okl_switch;

/* Where control may go in the current function. */
typedef struct okl_jumps {
  okl_type *deduced; /* The function's type, if its result is `auto`. */
  bool has_returned;
  int open_loops;
  okl_switch *open_switch;
  struct okl_guard *guard; /* The innermost declaration whose scope no jump may enter. */
  okl_map labels;
  OKL_LIST(struct okl_jump_end *) label_list, gotos;
} okl_jumps;

/* Parses a label, `case` or `default`; returns NULL if there is none. */
okl_node *okl_parse_label(okl_parser *parser);
/* goto, break, continue and return, without the `;`. */
okl_node *okl_parse_jump(okl_parser *parser);
/* Forbids jumps into the rest of the current scope, where `symbol` has a run-time size. */
void okl_guard_scope(okl_parser *parser, const okl_symbol *symbol);
/* Ends the guards of the current scope. */
void okl_end_guards(okl_parser *parser);
void okl_check_gotos(okl_parser *parser);

#endif
