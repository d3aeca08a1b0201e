/* Array assignments in Fortran's syntax, as the Fortran module runs them. See docs/fortran.md. */
#ifndef OKL_FORTRAN_H
#define OKL_FORTRAN_H

#include "okl/array.h"

#ifdef __cplusplus
extern "C" {
#endif

/* As okl_compute_terms, with Fortran's operators, sections, intrinsics and rules for types and shapes:
 * "v(1:n) = (u(0:n-1) + u(2:n+1)) / 2". Unless `lower_bounds` is NULL, element c is NULL or holds the first
 * index on each axis of capture c. Other arrays count from 1. */
OKL_API okl_status okl_compute_fortran(okl_stream *stream, const char *text, okl_captures captures,
                                       const int64_t *const *lower_bounds);

#ifdef __cplusplus
}
#endif

#endif
