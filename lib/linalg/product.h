/* A product of matrices, and those who compute it. */
#ifndef OKL_LINALG_PRODUCT_H
#define OKL_LINALG_PRODUCT_H

#include "lib/linalg/operands.h"

/* A number of one of the four types. */
typedef union okl_scalar {
  float single[2];
  _Alignas(16) double wide[2];
} okl_scalar;

static inline okl_scalar okl_scalar_of(okl_dtype dtype, double re, double im) {
  return okl_is_double_dtype(dtype) ? (okl_scalar){.wide = {re, im}}
                                    : (okl_scalar){.single = {(float)re, (float)im}};
}
static inline bool okl_scalar_equals(okl_scalar scalar, okl_dtype dtype, double value) {
  return okl_is_double_dtype(dtype) ? scalar.wide[0] == value && scalar.wide[1] == 0
                                    : scalar.single[0] == value && scalar.single[1] == 0;
}

/* c = alpha * a @ b + beta * c. Nothing is empty, and c overlaps neither input. */
typedef struct okl_product {
  okl_matrices a, b, c;
  okl_scalar alpha, beta;
} okl_product;

static inline bool okl_reads_c(const okl_product *p) { return !okl_scalar_equals(p->beta, p->c.dtype, 0); }

static inline okl_product okl_transposed_product(const okl_product *p) {
  return (okl_product){okl_transposed(p->b), okl_transposed(p->a), okl_transposed(p->c), p->alpha, p->beta};
}

/* ---- small_product.c: our own kernels, for any strides ---- */

bool okl_is_small_product(const okl_product *p);
okl_status okl_multiply_small(okl_stream *stream, const okl_product *p);

/* ---- large_product.c: the device's library, for any sizes and strides ---- */

okl_status okl_multiply_large(okl_stream *stream, const okl_product *p);

/* How BLAS sees a matrix: column by column, or its transpose so. */
typedef struct okl_blas_layout {
  bool is_transposed;
  int leading;
  int rows, columns; /* As they lie, before it is transposed. */
  int increment;     /* If it has one column, from one element to the next. */
} okl_blas_layout;

/* A product whose sizes fit an int and whose steps are not negative. c is not transposed, unless `is_gemv`.
 */
typedef struct okl_blas_call {
  const okl_product *product;
  okl_blas_layout a, b, c;
  int count, m, n, k;
  bool is_gemv; /* There is one matrix a, and n is 1. */
} okl_blas_call;

okl_status okl_multiply_with_openblas(okl_stream *stream, const okl_blas_call *call);
okl_status okl_multiply_with_vendor(okl_stream *stream, const okl_blas_call *call);
okl_status okl_multiply_with_clblast(okl_stream *stream, const okl_blas_call *call);

#endif
