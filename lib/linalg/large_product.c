/* Fits a product to BLAS, which counts in 32 bits, and wants one stride of each matrix to be 1. */
#include "lib/linalg/libraries.h"
#include "lib/linalg/product.h"

enum { MOST_SIZE = 1 << 30 };

static bool find_layout(const okl_matrices *m, okl_blas_layout *out) {
  for (int is_transposed = 0; is_transposed < 2; ++is_transposed) {
    okl_matrices lying = is_transposed ? okl_transposed(*m) : *m;
    int64_t leading = lying.columns == 1 ? lying.rows : lying.across;
    if ((lying.down != 1 && lying.rows > 1) || leading < lying.rows || leading > MOST_SIZE) continue;
    *out = (okl_blas_layout){is_transposed, (int)leading, (int)lying.rows, (int)lying.columns,
                             is_transposed ? (int)leading : 1};
    return m->step >= 0;
  }
  return false;
}

static okl_status call_library(okl_stream *stream, const okl_product *given) {
  okl_blas_call call = {0};
  find_layout(&given->c, &call.c);
  call.is_gemv = given->c.count == 1 && (given->c.rows == 1 || given->c.columns == 1);
  bool transposes = call.is_gemv ? given->c.columns > 1 : call.c.is_transposed;
  okl_product p = transposes ? okl_transposed_product(given) : *given;
  find_layout(&p.a, &call.a);
  find_layout(&p.b, &call.b);
  find_layout(&p.c, &call.c);
  call.product = &p;
  call.count = (int)p.c.count, call.m = (int)p.c.rows, call.n = (int)p.c.columns, call.k = (int)p.a.columns;
  switch (okl_family_of(okl_stream_device(stream))) {
  case OKL_FAMILY_CPU: return okl_multiply_with_openblas(stream, &call);
  case OKL_FAMILY_OPENCL: return okl_multiply_with_clblast(stream, &call);
  default: return okl_multiply_with_vendor(stream, &call);
  }
}

/* Replaces matrices that BLAS cannot take by a packed copy. Then *view is set to the old ones. */
static okl_status pack_if_needed(okl_stream *stream, okl_matrices *m, bool keeps_values, okl_array **view) {
  if (find_layout(m, &(okl_blas_layout){0})) return OKL_OK;
  int64_t count = m->count;
  if (!m->step) m->count = 1;
  okl_status status = okl_view_matrices(m, view);
  m->array = NULL;
  if (status == OKL_OK) status = okl_write_matrices(stream, *view, true, keeps_values, m);
  m->count = count;
  return status;
}

static okl_status pack_and_call(okl_stream *stream, okl_product p) {
  okl_array *a = NULL, *b = NULL, *c = NULL;
  okl_status status = pack_if_needed(stream, &p.a, true, &a);
  if (status == OKL_OK) status = pack_if_needed(stream, &p.b, true, &b);
  if (status == OKL_OK) status = pack_if_needed(stream, &p.c, okl_reads_c(&p), &c);
  if (status == OKL_OK) status = call_library(stream, &p);
  if (c) status = okl_finish_writing(stream, status, p.c.array, c);
  if (b) okl_array_free(p.b.array);
  if (a) okl_array_free(p.a.array);
  okl_array_free(c);
  okl_array_free(b);
  okl_array_free(a);
  return status;
}

/* These leave the first part in `m`, and the others in `rest`. */
static void cut_batch(okl_matrices *m, okl_matrices *rest) {
  rest->count -= m->count = MOST_SIZE;
  rest->offset += MOST_SIZE * m->step;
}
static void cut_rows(okl_matrices *m, okl_matrices *rest) {
  rest->rows -= m->rows = MOST_SIZE;
  rest->offset += MOST_SIZE * m->down;
}
static void cut_columns(okl_matrices *m, okl_matrices *rest) {
  rest->columns -= m->columns = MOST_SIZE;
  rest->offset += MOST_SIZE * m->across;
}

/* Returns false if no size is too large. */
static bool cut(okl_product *p, okl_product *rest) {
  *rest = *p;
  if (p->c.count > MOST_SIZE) {
    cut_batch(&p->a, &rest->a), cut_batch(&p->b, &rest->b), cut_batch(&p->c, &rest->c);
  } else if (p->c.rows > MOST_SIZE) {
    cut_rows(&p->a, &rest->a), cut_rows(&p->c, &rest->c);
  } else if (p->c.columns > MOST_SIZE) {
    cut_columns(&p->b, &rest->b), cut_columns(&p->c, &rest->c);
  } else if (p->a.columns > MOST_SIZE) {
    cut_columns(&p->a, &rest->a), cut_rows(&p->b, &rest->b);
    rest->beta = okl_scalar_of(p->c.dtype, 1, 0);
  } else {
    return false;
  }
  return true;
}

okl_status okl_multiply_large(okl_stream *stream, const okl_product *p) {
  okl_product first = *p, rest;
  for (; cut(&first, &rest); first = rest) {
    okl_status status = okl_multiply_large(stream, &first);
    if (status != OKL_OK) return status;
  }
  return pack_and_call(stream, first);
}
