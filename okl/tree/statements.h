/* Makes statements. As in build.h, nothing here checks types. */
#ifndef OKL_TREE_STATEMENTS_H
#define OKL_TREE_STATEMENTS_H

#include "okl/tree/build.h"

/* Statements being chained together; all zeros is empty. */
typedef struct okl_sequence {
  okl_node *first, *last;
} okl_sequence;

/* Cuts `statement` off from its siblings and adds it. */
void okl_append(okl_sequence *sequence, okl_node *statement);
/* Adds `first`, which may be NULL, and its later siblings. */
void okl_append_all(okl_sequence *sequence, okl_node *first);
/* Moves the statements to the start of `block`. */
void okl_prepend(okl_node *block, okl_sequence statements);

/* A statement with no children. */
okl_node *okl_make_simple(okl_unit *unit, okl_node_kind kind, okl_location at);
/* `expression;` */
okl_node *okl_make_statement(okl_unit *unit, okl_node *expression);
/* `target = value;` and `variable = number;` */
okl_node *okl_make_assignment(okl_unit *unit, okl_node *target, okl_node *value);
okl_node *okl_make_setting(okl_unit *unit, okl_symbol *variable, int64_t number, okl_location at);
/* Copies an lvalue of any type, arrays included, to another. */
okl_node *okl_make_copy(okl_unit *unit, okl_node *target, okl_node *source);

/* `initial` may be NULL. */
okl_node *okl_make_declaration(okl_unit *unit, okl_symbol *symbol, okl_node *initial);
/* Declares a new scalar variable that starts at zero. */
okl_node *okl_declare_zero(okl_unit *unit, const char *name, const okl_type *type, okl_location at);
/* Appends the declaration of a new const variable. */
okl_symbol *okl_define_constant(okl_unit *unit, okl_sequence *code, const char *name, okl_node *value);

okl_node *okl_make_block(okl_unit *unit, okl_sequence statements, okl_location location);
/* `statement` itself if it is a BLOCK. */
okl_node *okl_as_block(okl_unit *unit, okl_node *statement);
okl_node *okl_make_if(okl_unit *unit, okl_node *condition, okl_node *then);
/* A new LABEL. Its name is not interned, so it differs from every other. */
okl_node *okl_make_label(okl_unit *unit, okl_location location);

/* An OUTER or INNER over `body`. */
okl_node *okl_make_parallel_loop(okl_unit *unit, okl_node_kind kind, okl_loop loop, okl_node *count,
                                 okl_node *body);
/* `for (counter = 0; counter < count; ++counter) body` */
okl_node *okl_make_counting_loop(okl_unit *unit, okl_symbol *counter, okl_node *count, okl_node *body);
/* `for (index = start; index op bound; index = next) body`, where `next` may name the index. With no `start`,
 * the index is declared already. */
okl_node *okl_make_loop(okl_unit *unit, okl_symbol *index, okl_node *start, okl_operator op, okl_node *bound,
                        okl_node *next, okl_sequence body);

#endif
