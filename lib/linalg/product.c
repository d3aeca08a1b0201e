/* gemv, gemm and matmul: their checks, and the cases that need no product of matrices. */
#include "lib/linalg/product.h"

#include "lib/linalg/libraries.h"

static okl_status convert(okl_term term, okl_dtype dtype, const char *name, okl_scalar *out) {
  if (term.kind != OKL_TERM_NUMBER) return okl_fail(OKL_ERROR_ARGUMENT, "%s must be a number", name);
  bool is_complex = okl_is_complex_dtype(term.dtype);
  if (is_complex && !okl_is_complex_dtype(dtype))
    return okl_fail(OKL_ERROR_ARGUMENT, "%s is complex, but the result is of %s", name,
                    okl_array_dtype_name(dtype));
  *out = okl_scalar_of(dtype, okl_number_real(&term), is_complex ? term.imaginary : 0);
  return OKL_OK;
}

static int64_t size_from_end(const okl_shape *shape, int back) { return shape->size[shape->rank - back]; }

/* b and c have `inner` axes after their batches. */
static okl_status check_shapes(const okl_shape *a, const okl_shape *b, const okl_shape *c, int inner) {
  bool fits = a->rank >= 2 && b->rank >= inner && c->rank >= inner &&
              size_from_end(a, 1) == size_from_end(b, inner) &&
              size_from_end(a, 2) == size_from_end(c, inner) &&
              (inner == 1 || size_from_end(b, 1) == size_from_end(c, 1)) &&
              okl_broadcasts_to(okl_batch_of(*a, 2), okl_batch_of(*c, inner)) &&
              okl_broadcasts_to(okl_batch_of(*b, inner), okl_batch_of(*c, inner));
  if (fits) return OKL_OK;
  return okl_fail(OKL_ERROR_ARGUMENT, "cannot multiply the shapes %s and %s into %s; %s",
                  okl_spell_shape(a).text, okl_spell_shape(b).text, okl_spell_shape(c).text,
                  inner == 1 ? "gemv takes (..., m, n), (..., n) and (..., m)"
                             : "gemm takes (..., m, k), (..., k, n) and (..., m, n)");
}

/* Also opens c. */
static okl_status check_arrays(okl_stream **stream, const okl_array *a, const okl_array *b, okl_array *c,
                               int inner) {
  if (!a || !b || !c) return okl_fail(OKL_ERROR_ARGUMENT, "an array of a product is NULL");
  okl_array_info left = okl_array_describe(a), right = okl_array_describe(b), result = okl_array_describe(c);
  okl_status status = check_shapes(&left.shape, &right.shape, &result.shape, inner);
  if (status == OKL_OK) status = okl_check_blas_dtype(result.dtype, inner == 1 ? "y" : "c");
  if (status == OKL_OK) status = okl_choose_stream(result.device, stream);
  if (status == OKL_OK) status = okl_check_input(&left, result.device, result.dtype, "a");
  if (status == OKL_OK) status = okl_check_input(&right, result.device, result.dtype, inner == 1 ? "x" : "b");
  return status == OKL_OK ? okl_open_for_writing(c, *stream) : status;
}

/* For a device that has no library. */
static okl_status multiply_by_formula(okl_stream *stream, okl_term alpha, okl_term beta,
                                      const okl_product *p) {
#define PRODUCT "c = alpha * sum(a[..., None] * b[:, None], 2)"
  okl_array *a, *b = NULL, *c = NULL;
  okl_status status = okl_view_matrices(&p->a, &a);
  if (status == OKL_OK) status = okl_view_matrices(&p->b, &b);
  if (status == OKL_OK) status = okl_view_matrices(&p->c, &c);
  if (status == OKL_OK)
    status = okl_reads_c(p) ? okl_compute_on(stream, PRODUCT " + beta * c", c, alpha, a, b, beta)
                            : okl_compute_on(stream, PRODUCT, c, alpha, a, b);
  okl_array_free(c);
  okl_array_free(b);
  okl_array_free(a);
  return status;
}

static okl_status multiply(okl_stream *stream, okl_term alpha, const okl_array *a, const okl_array *b,
                           okl_term beta, okl_array *c) {
  okl_array_info result = okl_array_describe(c);
  okl_product p = {0};
  okl_status status = convert(alpha, result.dtype, "alpha", &p.alpha);
  if (status == OKL_OK) status = convert(beta, result.dtype, "beta", &p.beta);
  if (status != OKL_OK || !result.count) return status;
  bool reads_c = !okl_scalar_equals(p.beta, result.dtype, 0);
  if (okl_scalar_equals(p.alpha, result.dtype, 0) || !okl_array_describe(a).count)
    return reads_c ? okl_blas_scal_terms(stream, beta, c) : okl_array_assign(stream, c, okl_term_int32(0));

  okl_shape batch = okl_batch_of(result.shape, 2);
  status = okl_read_matrices(stream, a, result.dtype, batch, &p.a);
  if (status == OKL_OK) status = okl_read_matrices(stream, b, result.dtype, batch, &p.b);
  if (status == OKL_OK) {
    bool overlaps = okl_array_overlaps(p.a.array, c) || okl_array_overlaps(p.b.array, c);
    status = okl_write_matrices(stream, c, overlaps, reads_c, &p.c);
  }
  if (status == OKL_OK) {
    if (okl_is_small_product(&p)) status = okl_multiply_small(stream, &p);
    else if (okl_family_of(result.device) != OKL_FAMILY_NONE) status = okl_multiply_large(stream, &p);
    else status = multiply_by_formula(stream, alpha, beta, &p);
  }
  okl_array_free(p.a.array);
  okl_array_free(p.b.array);
  return okl_finish_writing(stream, status, p.c.array, c);
}

okl_status okl_blas_gemm_terms(okl_stream *stream, okl_term alpha, const okl_array *a, const okl_array *b,
                               okl_term beta, okl_array *c) {
  okl_status status = check_arrays(&stream, a, b, c, 2);
  return status == OKL_OK ? multiply(stream, alpha, a, b, beta, c) : status;
}

okl_status okl_blas_gemv_terms(okl_stream *stream, okl_term alpha, const okl_array *a, const okl_array *x,
                               okl_term beta, okl_array *y) {
  okl_array *b = NULL, *c = NULL;
  okl_status status = check_arrays(&stream, a, x, y, 1);
  if (status == OKL_OK) status = okl_add_axis(x, 0, &b);
  if (status == OKL_OK) status = okl_add_axis(y, 0, &c);
  if (status == OKL_OK) status = multiply(stream, alpha, a, b, beta, c);
  okl_array_free(c);
  okl_array_free(b);
  return status;
}

/* ---- matmul ---- */

/* For integers and bools, which BLAS lacks. */
static okl_status sum_products(const okl_array *a, const okl_array *b, okl_array *c) {
  okl_array *left = NULL, *right = NULL, *terms = NULL, *sums = NULL;
  okl_dtype dtype = okl_array_describe(c).dtype;
  bool is_bool = dtype == OKL_BOOLEAN;
  okl_status status = okl_add_axis(a, 0, &left);
  if (status == OKL_OK) status = okl_add_axis(b, 2, &right);
  const okl_term pair[] = {okl_term_array(left), okl_term_array(right)};
  if (status == OKL_OK)
    status = okl_array_apply(is_bool ? OKL_OP_LOGICAL_AND : OKL_OP_MULTIPLY, 2, pair, &terms);
  if (status == OKL_OK)
    status =
        okl_array_reduce(is_bool ? OKL_REDUCE_ANY : OKL_REDUCE_SUM, terms, OKL_AXES(-2), false, dtype, &sums);
  if (status == OKL_OK) status = okl_array_assign(NULL, c, okl_term_array(sums));
  okl_array_free(sums);
  okl_array_free(terms);
  okl_array_free(right);
  okl_array_free(left);
  return status;
}

/* Both have at least two axes. */
static okl_status matmul_into(const okl_array *a, const okl_array *b, okl_array *c) {
  okl_array_info result = okl_array_describe(c);
  if (okl_is_blas_dtype(result.dtype)) return okl_blas_gemm(NULL, 1, a, b, 0, c);
  if (!okl_is_16_bit_real(result.dtype)) return sum_products(a, b, c);
  okl_array *wide;
  okl_status status = okl_array_empty_like(c, OKL_FLOAT, &wide);
  if (status == OKL_OK) status = okl_blas_gemm(NULL, 1, a, b, 0, wide);
  return okl_finish_writing(NULL, status, wide, c);
}

static okl_status find_matmul_shape(const okl_shape *a, const okl_shape *b, okl_shape *out) {
  int a_inner = a->rank > 1 ? 2 : 1, b_inner = b->rank > 1 ? 2 : 1;
  if (!a->rank || !b->rank || size_from_end(a, 1) != size_from_end(b, b_inner) ||
      okl_shape_broadcast(okl_batch_of(*a, a_inner), okl_batch_of(*b, b_inner), out) != OKL_OK)
    return okl_fail(OKL_ERROR_ARGUMENT, "cannot multiply the shapes %s and %s as matrices",
                    okl_spell_shape(a).text, okl_spell_shape(b).text);
  if (a_inner == 2) out->size[out->rank++] = size_from_end(a, 2);
  if (b_inner == 2) out->size[out->rank++] = size_from_end(b, 1);
  return OKL_OK;
}

/* Replaces a reference to an array by one to its view with another axis. */
static okl_status widen(okl_array **array, int after) {
  okl_array *narrow = *array;
  okl_status status = okl_add_axis(narrow, after, array);
  okl_array_free(narrow);
  return status;
}

okl_status okl_array_matmul(const okl_array *a, const okl_array *b, okl_array **out) {
  if (out) *out = NULL;
  if (!a || !b || !out) return okl_fail_null("a, b or out");
  okl_array_info left = okl_array_describe(a), right = okl_array_describe(b);
  okl_shape shape;
  okl_array *result = NULL;
  okl_status status = find_matmul_shape(&left.shape, &right.shape, &shape);
  if (status == OKL_OK)
    status = okl_array_empty(left.device ? left.device : right.device,
                             okl_array_promote(left.dtype, right.dtype), shape, OKL_C_ORDER, &result);
  okl_array *rows = okl_array_retain((okl_array *)a), *columns = okl_array_retain((okl_array *)b);
  okl_array *c = okl_array_retain(result);
  if (status == OKL_OK && right.shape.rank == 1 && (status = widen(&columns, 0)) == OKL_OK)
    status = widen(&c, 0);
  if (status == OKL_OK && left.shape.rank == 1 && (status = widen(&rows, 1)) == OKL_OK) status = widen(&c, 1);
  if (status == OKL_OK) status = matmul_into(rows, columns, c);
  okl_array_free(c);
  okl_array_free(columns);
  okl_array_free(rows);
  if (status == OKL_OK) *out = result;
  else okl_array_free(result);
  return status;
}
