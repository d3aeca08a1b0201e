/* LAPACK's LU, from OpenBLAS, for `count` packed matrices that lie column by column in the host's memory. */
#ifndef OKL_LINALG_OPENBLAS_H
#define OKL_LINALG_OPENBLAS_H

#include "okl.h"

typedef struct okl_lapack_batch {
  okl_dtype dtype;
  int64_t count;
  int n;
  char *factors;
  int *pivots;
} okl_lapack_batch;

/* Each matrix's fault is its first column with no pivot, counted from 1, or 0. */
okl_status okl_factor_with_openblas(okl_stream *stream, const okl_lapack_batch *batch, int *faults);
/* Solves in place. */
okl_status okl_solve_with_openblas(okl_stream *stream, const okl_lapack_batch *batch, int columns, char *x);

#endif
