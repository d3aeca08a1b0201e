/* Builds the statements that the GPU lowering adds, and follows the jumps in those that it moves. */
#ifndef OKL_EMIT_GPU_STATEMENTS_H
#define OKL_EMIT_GPU_STATEMENTS_H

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

/* The GOTOs of some code: for each label, an int that counts them. */
okl_map okl_count_gotos(okl_unit *unit, okl_node *code);
/* Calls `visit` on each GOTO, BREAK, CONTINUE and RETURN that leaves `statement`. */
void okl_visit_exits(okl_unit *unit, okl_node *statement, void (*visit)(okl_node *jump, void *context),
                     void *context);
/* Whether no jump enters or leaves `statement`. `gotos` are those of its function. */
bool okl_is_closed(okl_unit *unit, const okl_map *gotos, okl_node *statement);

#endif
