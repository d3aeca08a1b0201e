/* Follows the jumps in the statements that the GPU lowering moves. */
#ifndef OKL_EMIT_GPU_JUMPS_H
#define OKL_EMIT_GPU_JUMPS_H

#include "okl/passes/rewrite.h"

/* The GOTOs of some code: for each label, an int that counts them. */
okl_map okl_count_gotos(okl_unit *unit, okl_node *code);
/* Calls `visit` on each GOTO, BREAK, CONTINUE and RETURN that leaves `statement`. */
void okl_visit_exits(okl_unit *unit, okl_node *statement, void (*visit)(okl_node *jump, void *context),
                     void *context);
/* Whether no jump enters or leaves `statement`. `gotos` are those of its function. */
bool okl_is_closed(okl_unit *unit, const okl_map *gotos, okl_node *statement);

#endif
