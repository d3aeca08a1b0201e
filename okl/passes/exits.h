/* The jumps that end or cross a parallel loop. */
#ifndef OKL_PASSES_EXITS_H
#define OKL_PASSES_EXITS_H

#include "okl/tree/tree.h"

/* Turns each `continue` and `return` that ends a lane or a block into a GOTO to the end of the marked FOR's
 * body, and reports every other jump into or out of one. */
void okl_lower_exits(okl_unit *unit, okl_symbol *kernel);

#endif
