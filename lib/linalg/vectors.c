/* BLAS on vectors. Memory sets their pace, so fused array kernels match any library, and take any view. */
#include "lib/linalg/operands.h"

#include <float.h>
#include <math.h>

static okl_status check_pair(const okl_array *x, const okl_array *y) {
  if (!x || !y) return okl_fail(OKL_ERROR_ARGUMENT, "x or y is NULL");
  okl_shape left = okl_array_describe(x).shape, right = okl_array_describe(y).shape;
  if (okl_same_shape(&left, &right)) return OKL_OK;
  return okl_fail(OKL_ERROR_ARGUMENT, "x has the shape %s, but y has %s", okl_spell_shape(&left).text,
                  okl_spell_shape(&right).text);
}

static okl_status check_factor(okl_term alpha) {
  if (alpha.kind != OKL_TERM_ARRAY || !okl_array_describe(alpha.as.array).shape.rank) return OKL_OK;
  return okl_fail(OKL_ERROR_ARGUMENT, "alpha must be a number, or an array of rank 0");
}

okl_status okl_blas_axpy_terms(okl_stream *stream, okl_term alpha, const okl_array *x, okl_array *y) {
  okl_status status = check_pair(x, y);
  if (status == OKL_OK) status = check_factor(alpha);
  return status == OKL_OK ? okl_compute_on(stream, "y += alpha * x", y, alpha, x) : status;
}

okl_status okl_blas_scal_terms(okl_stream *stream, okl_term alpha, okl_array *x) {
  okl_status status = check_factor(alpha);
  return status == OKL_OK ? okl_compute_on(stream, "x *= alpha", x, alpha) : status;
}

okl_status okl_blas_copy(okl_stream *stream, const okl_array *x, okl_array *y) {
  okl_status status = check_pair(x, y);
  return status == OKL_OK ? okl_compute_on(stream, "y = x", y, x) : status;
}

okl_status okl_blas_dot_terms(okl_stream *stream, const okl_array *x, const okl_array *y, okl_term result) {
  okl_status status = check_pair(x, y);
  return status == OKL_OK ? okl_compute_on(stream, "result = dot(x, y)", result, x, y) : status;
}

static okl_status find_scaled_norm(okl_stream *stream, const okl_array *x, bool is_complex, double *out) {
  double most = 0, total = 1;
  const char *text = is_complex ? "most = max(maximum(abs(real(x)), abs(imag(x))))" : "most = max(abs(x))";
  okl_status status = okl_compute_on(stream, text, &most, x);
  text = is_complex ? "total = sum(square(real(x) / most) + square(imag(x) / most))"
                    : "total = sum(square(x / most))";
  if (status == OKL_OK && most > 0 && isfinite(most)) status = okl_compute_on(stream, text, &total, x, most);
  *out = most * sqrt(total);
  return status;
}

okl_status okl_blas_nrm2(okl_stream *stream, const okl_array *x, double *out) {
  if (!x || !out) return okl_fail_null("x or out");
  okl_array_info info = okl_array_describe(x);
  bool is_complex = okl_is_complex_dtype(info.dtype);
  double total = 0;
  okl_status status = okl_check_blas_dtype(info.dtype, "x");
  const char *text = is_complex ? "total = sum(square(real(x)) + square(imag(x)))" : "total = sum(square(x))";
  if (status == OKL_OK) status = okl_compute_on(stream, text, &total, x);
  *out = sqrt(total);
  /* A square that underflows loses less than the least normal number times the type's epsilon. */
  double least = (okl_is_double_dtype(info.dtype) ? DBL_MIN : FLT_MIN) * (double)info.count;
  if (status == OKL_OK && (isinf(total) || total < least))
    status = find_scaled_norm(stream, x, is_complex, out);
  return status;
}
