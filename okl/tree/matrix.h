/* @mma and @elements. The parser writes each as the plain loops that it means, and marks the outermost:
 *
 *   for (i ...) for (j ...) for (k ...) target = fma(left, right, target);
 *   for (i ...) for (j ...) { ... }
 */
#ifndef OKL_TREE_MATRIX_H
#define OKL_TREE_MATRIX_H

#include "okl/tree/tree.h"

typedef enum okl_matrix_axis { OKL_ROW, OKL_COLUMN, OKL_DEPTH, OKL_MATRIX_AXES } okl_matrix_axis;

/* What the factors are. The first three are floats in the tree: calls that widen or round, perhaps negated.
 */
typedef enum okl_factor_kind {
  OKL_HALF_FACTORS,
  OKL_BFLOAT_FACTORS,
  OKL_TF32_FACTORS,
  OKL_FLOAT_FACTORS,
  OKL_DOUBLE_FACTORS,
  OKL_FACTOR_KINDS
} okl_factor_kind;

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
