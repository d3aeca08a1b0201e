/* The axes of a product of matrices, and the kinds of its factors. */
#ifndef OKL_TREE_MATRIX_KINDS_H
#define OKL_TREE_MATRIX_KINDS_H

typedef enum okl_matrix_axis { OKL_ROW, OKL_COLUMN, OKL_DEPTH, OKL_MATRIX_AXES } okl_matrix_axis;

/* The first three are floats in the tree: calls that widen or round, perhaps negated. */
typedef enum okl_factor_kind {
  OKL_HALF_FACTORS,
  OKL_BFLOAT_FACTORS,
  OKL_TF32_FACTORS,
  OKL_FLOAT_FACTORS,
  OKL_DOUBLE_FACTORS,
  OKL_FACTOR_KINDS
} okl_factor_kind;

#endif
