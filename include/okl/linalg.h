/* BLAS, Fourier transforms and batched LU on arrays. See docs/linalg.md.
 *
 *   okl_blas_gemm(NULL, 1, a, b, 0, c);
 *
 * An input is any array, stored or lazy, whose kind of type is no higher than the result's. A result is any
 * writable view. It is as if all inputs were read first, however they overlap it. A NULL stream is the
 * current one. Errors and lifetimes are as in okl.h; a missing library is OKL_ERROR_UNSUPPORTED, and names
 * its package.
 *
 * The *four types* are float, double and their complex numbers. The last two axes of an array are a matrix's
 * rows and columns, and any before them are a *batch*. */
#ifndef OKL_LINALG_H
#define OKL_LINALG_H

#include "okl/array.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Vectors: arrays of any one shape. `alpha` is a number, or an array of rank 0. ---- */

/* y += alpha * x */
#define okl_blas_axpy(stream, alpha, x, y) okl_blas_axpy_terms(stream, okl_term_of(alpha), x, y)
OKL_API okl_status okl_blas_axpy_terms(okl_stream *stream, okl_term alpha, const okl_array *x, okl_array *y);
/* x *= alpha */
#define okl_blas_scal(stream, alpha, x) okl_blas_scal_terms(stream, okl_term_of(alpha), x)
OKL_API okl_status okl_blas_scal_terms(okl_stream *stream, okl_term alpha, okl_array *x);
/* y = x */
OKL_API okl_status okl_blas_copy(okl_stream *stream, const okl_array *x, okl_array *y);
/* The sum of conj(x) * y. `result` is an array of rank 0; or a pointer to a number, and then this waits. */
#define okl_blas_dot(stream, x, y, result) okl_blas_dot_terms(stream, x, y, okl_term_of(result))
OKL_API okl_status okl_blas_dot_terms(okl_stream *stream, const okl_array *x, const okl_array *y,
                                      okl_term result);
/* The Euclidean norm of one of the four types, even where the squares overflow or underflow. It waits. */
OKL_API okl_status okl_blas_nrm2(okl_stream *stream, const okl_array *x, double *out);

/* ---- Products ----
 * They are computed in the result's type, one of the four, and the inputs' batches broadcast to its batch.
 * `alpha` and `beta` are numbers; what one of them multiplies by 0 is not read. To transpose, pass a view. */

/* y = alpha * a @ x + beta * y, with the shapes (..., m, n), (..., n) and (..., m). */
#define okl_blas_gemv(stream, alpha, a, x, beta, y)                                                          \
  okl_blas_gemv_terms(stream, okl_term_of(alpha), a, x, okl_term_of(beta), y)
OKL_API okl_status okl_blas_gemv_terms(okl_stream *stream, okl_term alpha, const okl_array *a,
                                       const okl_array *x, okl_term beta, okl_array *y);
/* c = alpha * a @ b + beta * c, with the shapes (..., m, k), (..., k, n) and (..., m, n). */
#define okl_blas_gemm(stream, alpha, a, b, beta, c)                                                          \
  okl_blas_gemm_terms(stream, okl_term_of(alpha), a, b, okl_term_of(beta), c)
OKL_API okl_status okl_blas_gemm_terms(okl_stream *stream, okl_term alpha, const okl_array *a,
                                       const okl_array *b, okl_term beta, okl_array *c);

/* NumPy's a @ b, of any element types, as a new stored array. */
OKL_API okl_status okl_array_matmul(const okl_array *a, const okl_array *b, okl_array **out);

/* ---- Fourier transforms ---- */

typedef struct okl_fft okl_fft;

/* Which direction divides by the number of points. The first three are NumPy's `norm`. */
typedef enum okl_fft_norm {
  OKL_FFT_BACKWARD,
  OKL_FFT_ORTHO, /* Both, by its root. */
  OKL_FFT_FORWARD,
  OKL_FFT_UNSCALED /* Neither, as in FFTW. */
} okl_fft_norm;

/* Zeros are the defaults. */
typedef struct okl_fft_options {
  okl_fft_norm norm;
  bool measure; /* On a CPU, spend up to seconds on finding the fastest algorithm. */
} okl_fft_options;

/* Plans for signals of this shape and one of the four types, along 1 to 3 `axes`; the others are a batch. If
 * the type is real, the last of `axes` has size / 2 + 1 in the spectrum, as in rfftn. `options` may be NULL.
 */
OKL_API okl_status okl_fft_new(okl_device *device, okl_dtype dtype, okl_shape shape, okl_axes axes,
                               const okl_fft_options *options, okl_fft **out);
OKL_API void okl_fft_free(okl_fft *plan);
OKL_API okl_shape okl_fft_spectrum_shape(const okl_fft *plan);
OKL_API okl_dtype okl_fft_spectrum_dtype(const okl_fft *plan);
/* The input keeps its values, unless it overlaps the result. */
OKL_API okl_status okl_fft_forward(okl_stream *stream, okl_fft *plan, const okl_array *signal,
                                   okl_array *spectrum);
OKL_API okl_status okl_fft_inverse(okl_stream *stream, okl_fft *plan, const okl_array *spectrum,
                                   okl_array *signal);

/* ---- LU with partial pivoting ---- */

typedef struct okl_lu okl_lu;

/* Factors the matrices (..., n, n), of one of the four types, into memory of its own, and waits for that. A
 * pivot that is exactly 0 is OKL_ERROR_ARGUMENT, with a message that says which matrix is singular. */
OKL_API okl_status okl_lu_new(okl_stream *stream, const okl_array *matrices, okl_lu **out);
/* The same for `lower` diagonals below the main one and `upper` above it. As in SciPy's solve_banded, `bands`
 * is (..., lower + upper + 1, n), and holds element (i, j) at (upper + i - j, j). Its corners are not read.
 */
OKL_API okl_status okl_lu_new_banded(okl_stream *stream, const okl_array *bands, int lower, int upper,
                                     okl_lu **out);
OKL_API void okl_lu_free(okl_lu *lu);
/* Factors other values of the same shape into the same memory. No solve may be running on another thread or
 * stream. After a singular matrix, solves fail until this succeeds. */
OKL_API okl_status okl_lu_refactor(okl_stream *stream, okl_lu *lu, const okl_array *matrices);
/* Solves a @ x = b for each matrix. `x` has their type and batch, and then (n) or (n, columns). `b` has its
 * shape, or a batch that broadcasts to it. */
OKL_API okl_status okl_lu_solve(okl_stream *stream, const okl_lu *lu, const okl_array *b, okl_array *x);

#ifdef __cplusplus
}
#endif

#endif
