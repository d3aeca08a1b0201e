/* The sizes of a launch, as expressions that host code can evaluate. */
#ifndef OKL_PASSES_EXTENTS_H
#define OKL_PASSES_EXTENTS_H

#include "okl/passes/effects.h"
#include "okl/passes/passes.h"

typedef struct okl_extents okl_extents;

/* `effects` are those of `root`, an outermost OUTER. */
okl_extents *okl_extents_new(okl_unit *unit, okl_effects *effects, okl_node *root);
/* A copy of an expression of the nest for host code, or NULL if that cannot compute it. With `is_guarded`,
 * the nest may never evaluate the original, so the copy does not divide by zero. */
okl_node *okl_on_host(okl_extents *extents, okl_node *expression, bool is_guarded);
/* Fills nest->lanes and each INNER's `most`, once axes are known. */
void okl_find_lane_counts(okl_extents *extents, okl_nest *nest);
/* Gives each axis that has no bound a constant size, so that the block has about `wanted` lanes in all. */
void okl_choose_lanes(okl_unit *unit, okl_nest *nest, int64_t wanted);

#endif
