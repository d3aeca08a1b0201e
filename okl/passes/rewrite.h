/* Small rewrites of statements that the loop passes share. */
#ifndef OKL_PASSES_REWRITE_H
#define OKL_PASSES_REWRITE_H

#include "okl/tree/build.h"

/* Statements being chained together; all zeros is empty. */
typedef struct okl_sequence {
  okl_node *first, *last;
} okl_sequence;

/* Cuts `statement` off from its siblings and adds it. */
void okl_append(okl_sequence *sequence, okl_node *statement);
/* Moves the statements to the start of `block`. */
void okl_prepend(okl_node *block, okl_sequence statements);
okl_node *okl_make_block(okl_unit *unit, okl_sequence statements, okl_location location);

/* A local named after `original`, with a suffix. */
okl_symbol *okl_symbol_like(okl_unit *unit, const okl_symbol *original, const char *suffix,
                            const okl_type *type);
/* An OUTER or INNER over `body`. */
okl_node *okl_make_parallel_loop(okl_unit *unit, okl_node_kind kind, okl_loop loop, okl_node *count,
                                 okl_node *body);
/* `for (counter = 0; counter < count; ++counter) body` */
okl_node *okl_make_counting_loop(okl_unit *unit, okl_symbol *counter, okl_node *count, okl_node *body);
/* Gives the variables in `code` the symbols that `renamed` maps them to, and those symbols' types. */
void okl_rename(okl_node *code, const okl_map *renamed);
/* A new LABEL. Its name is not interned, so it differs from every other. */
okl_node *okl_make_label(okl_unit *unit, okl_location location);
/* Makes `jump` a GOTO. */
void okl_jump_to(okl_node *jump, const okl_node *label);
/* Puts `label` at the end of `body`, outside the scope of its declarations. */
void okl_end_with_label(okl_unit *unit, okl_node *body, okl_node *label);
bool okl_ends_with_label(const okl_node *block);

/* A statement that copies an lvalue of any type, arrays included, to another. */
okl_node *okl_make_copy(okl_unit *unit, okl_node *target, okl_node *source);
/* Makes a DECLARE's variable writable, takes away its initialiser, and returns a statement that assigns that
 * value instead; or NULL if there was none. */
okl_node *okl_take_initializer(okl_unit *unit, okl_node *declaration);

/* Follows `body` down through declarations with no side effects and `if`s with no `else`, to a last
 * statement of the given kind. Returns NULL if anything else is in the way. Adds what is declared on the
 * way to the set `declared`. */
okl_node *okl_find_sole_loop(okl_unit *unit, okl_node *body, okl_node_kind kind, okl_map *declared);
/* Moves `loop`, which okl_find_sole_loop found in `body`, around all else that `body` holds. */
void okl_lift_loop(okl_unit *unit, okl_node *body, okl_node *loop);

/* The first use in `code` of a variable in the set `variables`, or NULL. */
okl_node *okl_find_mention(okl_node *code, const okl_map *variables);
/* Whether `code` is or holds a statement of that kind. */
bool okl_holds_statement(const okl_node *code, okl_node_kind kind);

static inline okl_node *okl_loop_body(const okl_node *loop) {
  return okl_child(loop, loop->kind == OKL_NODE_FOR ? 3 : loop->kind == OKL_NODE_DO ? 0 : 1);
}

static inline bool okl_is_innermost(const okl_node *inner) {
  return !okl_holds_statement(okl_loop_body(inner), OKL_NODE_INNER);
}

#endif
