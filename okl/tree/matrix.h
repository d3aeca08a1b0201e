/* @mma and @elements. The parser writes each as the plain loops that it means, and marks the outermost:
 *
 *   for (i ...) for (j ...) for (k ...) target = fma(left, right, target);
 *   for (i ...) for (j ...) { ... }
 */
#ifndef OKL_TREE_MATRIX_H
#define OKL_TREE_MATRIX_H

#include "okl/tree/matrix_kinds.h"
#include "okl/tree/tree.h"

typedef struct okl_matrix_loops {
  const char *name; /* With its `@`. */
  int axes;         /* The number of loops. The rest is for the three of an @mma. */
  okl_factor_kind factors;
  bool overwrites; /* The sum starts from zero, and not from the target. */
} okl_matrix_loops;

/* NULL for any other node. */
static inline const okl_matrix_loops *okl_matrix_loops_of(const okl_node *node) {
  return node->kind == OKL_NODE_FOR && node->attributes ? node->attributes->matrix : NULL;
}

#endif
