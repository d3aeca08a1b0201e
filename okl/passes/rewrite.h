/* The changes to statements that several passes and lowerings make. */
#ifndef OKL_PASSES_REWRITE_H
#define OKL_PASSES_REWRITE_H

#include "okl/tree/statements.h"

/* Gives the variables in `code` the symbols that `renamed` maps them to, and those symbols' types. */
void okl_rename(okl_node *code, const okl_map *renamed);
/* Makes `jump` a GOTO. */
void okl_jump_to(okl_node *jump, const okl_node *label);
/* Puts `label` at the end of `body`, outside the scope of its declarations. */
void okl_end_with_label(okl_unit *unit, okl_node *body, okl_node *label);
/* Makes a DECLARE's variable writable, takes away its initialiser, and returns a statement that assigns that
 * value instead; or NULL if there was none. */
okl_node *okl_take_initializer(okl_unit *unit, okl_node *declaration);

/* Follows `body` down through declarations with no side effects and `if`s with no `else`, to a last
 * statement of the given kind. Returns NULL if anything else is in the way. Adds what is declared on the
 * way to the set `declared`. */
okl_node *okl_find_sole_loop(okl_unit *unit, okl_node *body, okl_node_kind kind, okl_map *declared);
/* Moves `loop`, which okl_find_sole_loop found in `body`, around all else that `body` holds. */
void okl_lift_loop(okl_unit *unit, okl_node *body, okl_node *loop);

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
