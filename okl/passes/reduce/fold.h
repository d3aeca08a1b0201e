/* The order in which a FOLD combines lanes. It is the same on every back end, and so are the bits.
 *
 * The lanes stand in one row, x fastest. At each level of a tree, lane t merges in the value of lane t + gap,
 * if there is one. The gaps are powers of two:
 *
 *   ordered     1, 2, 4, ... for each t that is a multiple of twice the gap
 *   otherwise   ..., 4, 2, 1 for each t below the gap, which suits vectors */
#ifndef OKL_PASSES_REDUCE_FOLD_H
#define OKL_PASSES_REDUCE_FOLD_H

#include "okl/passes/linear.h"
#include "okl/passes/passes.h"
#include "okl/passes/rewrite.h"

/* 0 for one lane. */
static inline int64_t okl_widest_gap(int64_t lanes) {
  return lanes > 1 ? (int64_t)1 << (63 - __builtin_clzll((uint64_t)lanes - 1)) : 0;
}

/* The block's size on one axis, and in all, as new int expressions. */
okl_node *okl_lanes_on(okl_unit *unit, const okl_nest *nest, int axis);
okl_node *okl_lanes_in_all(okl_unit *unit, const okl_nest *nest);
/* The lanes that a GPU's folds have room for. A launch with more is refused. */
int64_t okl_most_folded_on_gpu(okl_unit *unit, const okl_nest *nest);
/* A lane's place in the row, as a `scalar`. `counters` hold its place on each axis; NULL stands for 0. */
okl_node *okl_place_in_row(okl_unit *unit, const okl_nest *nest, okl_symbol *const counters[OKL_AXES],
                           okl_scalar scalar);

/* A copy of `code` with copies of the lvalues `own` and `other` in the places of the reduction's symbols.
 * `other` may be NULL if the code lacks it. */
okl_node *okl_applied(okl_unit *unit, const okl_reduction *reduction, const okl_node *code,
                      const okl_node *own, const okl_node *other);

/* An INNER of ours, with a new counter of the count's type and an empty body. */
okl_node *okl_make_lanes(okl_unit *unit, int axis, okl_node *count);
/* A `case` counts as a label. Without any, a loop is sure to pass through code that is put before and after
 * it. */
bool okl_holds_label_or_goto(const okl_node *code);

#endif
