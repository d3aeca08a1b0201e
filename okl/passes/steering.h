/* The statements of an @inner loop that the block must run as a whole, for its barriers to be met. */
#ifndef OKL_PASSES_STEERING_H
#define OKL_PASSES_STEERING_H

#include "okl/passes/lanes.h"

/* Returns the set of the barriers in `body`, none of them divergent, with the statements around them, the
 * jumps past them, and whatever computes the conditions of those. Moves the parts of a FOR's header that
 * vary by lane into statements of their own. */
okl_map okl_find_steering(okl_unit *unit, okl_effects *effects, const okl_lanes *lanes, okl_node *body);

#endif
