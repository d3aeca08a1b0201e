/* Which values and statements of a block differ from lane to lane. What is not shown to be the same in
 * every lane varies. Memory that is read at one address gives one value. */
#ifndef OKL_PASSES_LANES_H
#define OKL_PASSES_LANES_H

#include "okl/passes/effects.h"

typedef struct okl_lanes okl_lanes;

/* `effects` are those of `block`. */
okl_lanes *okl_study_lanes(okl_unit *unit, okl_effects *effects, okl_node *block);

/* A variable also varies if only some of the lanes that declare it assign it. */
bool okl_variable_varies(const okl_lanes *lanes, const okl_symbol *variable);
bool okl_value_varies(const okl_lanes *lanes, okl_node *expression);
/* Whether the user's conditions may keep some lanes from a BARRIER or a jump that others reach. */
bool okl_is_divergent(const okl_lanes *lanes, const okl_node *statement);

#endif
