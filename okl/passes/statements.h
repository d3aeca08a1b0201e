/* Builds the statements that passes and lowerings add. */
#ifndef OKL_PASSES_STATEMENTS_H
#define OKL_PASSES_STATEMENTS_H

#include "okl/passes/rewrite.h"

/* A statement with no children. */
okl_node *okl_make_simple(okl_unit *unit, okl_node_kind kind, okl_location at);
/* `statement` itself if it is a BLOCK. */
okl_node *okl_as_block(okl_unit *unit, okl_node *statement);
okl_node *okl_make_if(okl_unit *unit, okl_node *condition, okl_node *then);
/* `left && right`; either may be NULL. */
okl_node *okl_make_and(okl_unit *unit, okl_node *left, okl_node *right);
/* `variable op number` and `variable = number;` */
okl_node *okl_make_test(okl_unit *unit, okl_symbol *variable, okl_operator op, int64_t number,
                        okl_location at);
okl_node *okl_make_setting(okl_unit *unit, okl_symbol *variable, int64_t number, okl_location at);
/* Declares a new scalar variable that starts at zero. */
okl_node *okl_declare_zero(okl_unit *unit, const char *name, const okl_type *type, okl_location at);
/* Overwrites a statement, keeping its comments. */
void okl_replace_statement(okl_node *statement, okl_node *replacement);
/* Puts `statement` before `place`, a statement of a BLOCK. Returns the node that now holds the latter. */
okl_node *okl_insert_before(okl_unit *unit, okl_node *place, okl_node *statement);

/* Returns a declaration that computes `value`, which becomes a use of that variable. */
okl_node *okl_compute_before(okl_unit *unit, okl_node *value, const char *name);
/* Makes `statement` a BLOCK of `first`, which may have siblings, and then itself. */
void okl_put_after(okl_unit *unit, okl_node *statement, okl_node *first);
/* Moves all of a loop's header to the top of its body, where a `continue` still meets it:
 *   start; for (int is_again = 0;; is_again = 1) { if (is_again) step; if (!condition) break; body } */
void okl_open_loop(okl_unit *unit, okl_node *loop);

#endif
