/* CLBlast, for OpenCL. */
#include "lib/linalg/libraries.h"
#include "lib/linalg/product.h"
#include "okl/foreign.h"

enum { OKL_CLBLAST_CONSTANTS(OKL_CONSTANT) };

static struct {
  OKL_CLBLAST_FUNCTIONS(OKL_POINTER)
} api;

static okl_provider clblast = {
    .library = {"CLBlast", {"libclblast.so.1"}, NULL},
    .packages = "libclblast1 (Debian) or clblast (conda-forge)",
    .imports = (const okl_import[]){OKL_CLBLAST_FUNCTIONS(OKL_IMPORT){0}},
};

typedef struct buffer {
  void *handle;
  size_t offset; /* In elements. */
} buffer;

static okl_status find_buffer(const okl_matrices *m, buffer *out) {
  size_t start, bytes = okl_dtype_bytes(m->dtype);
  out->handle = okl_memory_unwrap(m->memory, &start);
  out->offset = start / bytes + (size_t)m->offset;
  if (start % bytes)
    return okl_fail(OKL_ERROR_UNSUPPORTED, "CLBlast cannot use elements of %zu bytes at byte %zu of a buffer",
                    bytes, start);
  int64_t last = (int64_t)out->offset + (m->count - 1) * m->step + (m->rows - 1) * m->down +
                 (m->columns - 1) * m->across;
  if (last <= INT32_MAX) return OKL_OK;
  return okl_fail(OKL_ERROR_UNSUPPORTED,
                  "CLBlast counts in 32 bits, and cannot reach element %lld of a buffer", (long long)last);
}

static int operation(okl_blas_layout layout) {
  return layout.is_transposed ? OKL_CLBlastTransposeYes : OKL_CLBlastTransposeNo;
}

static int multiply(void *queue, const okl_blas_call *call, buffer a, buffer b, buffer c) {
  const okl_product *p = call->product;
#define MATRIX(m) m.handle, m.offset, call->m.leading
#define VECTOR(m) m.handle, m.offset, call->m.increment
#define SIZES OKL_CLBlastLayoutColMajor, operation(call->a), operation(call->b), call->m, call->n, call->k
#define MULTIPLY(letter, factor)                                                                               \
  (call->is_gemv      ? api.CLBlast##letter##gemv(OKL_CLBlastLayoutColMajor, operation(call->a), call->a.rows, \
                                                  call->a.columns, factor(p->alpha), MATRIX(a), VECTOR(b),     \
                                                  factor(p->beta), VECTOR(c), &queue, NULL)                    \
   : call->count == 1 ? api.CLBlast##letter##gemm(SIZES, factor(p->alpha), MATRIX(a), MATRIX(b),               \
                                                  factor(p->beta), MATRIX(c), &queue, NULL)                    \
                      : api.CLBlast##letter##gemmStridedBatched(                                               \
                            SIZES, factor(p->alpha), MATRIX(a), p->a.step, MATRIX(b), p->b.step,               \
                            factor(p->beta), MATRIX(c), p->c.step, call->count, &queue, NULL))
#define SINGLE(scalar) (scalar).single[0]
#define WIDE(scalar) (scalar).wide[0]
#define SINGLE_PAIR(scalar) ((okl_cl_float2){{(scalar).single[0], (scalar).single[1]}})
#define WIDE_PAIR(scalar) ((okl_cl_double2){{(scalar).wide[0], (scalar).wide[1]}})
  switch (p->c.dtype) {
  case OKL_FLOAT: return MULTIPLY(S, SINGLE);
  case OKL_DOUBLE: return MULTIPLY(D, WIDE);
  case OKL_COMPLEX_FLOAT: return MULTIPLY(C, SINGLE_PAIR);
  default: return MULTIPLY(Z, WIDE_PAIR);
  }
}

static okl_status clear(okl_stream *stream, const okl_matrices *m) {
  okl_array *view;
  okl_status status = okl_view_matrices(m, &view);
  if (status == OKL_OK) status = okl_array_assign(stream, view, okl_term_int32(0));
  okl_array_free(view);
  return status;
}

okl_status okl_multiply_with_clblast(okl_stream *stream, const okl_blas_call *call) {
  const okl_product *p = call->product;
  buffer a, b, c;
  okl_status status = okl_stream_admit_foreign(stream, "call CLBlast");
  if (status == OKL_OK) status = okl_open_provider(&clblast);
  if (status == OKL_OK) status = find_buffer(&p->a, &a);
  if (status == OKL_OK) status = find_buffer(&p->b, &b);
  if (status == OKL_OK) status = find_buffer(&p->c, &c);
  /* Its gemv multiplies y by a beta of 0, which leaves a NaN in place. */
  if (status == OKL_OK && call->is_gemv && !okl_reads_c(p)) status = clear(stream, &p->c);
  if (status != OKL_OK) return status;
  int error = multiply(okl_stream_unwrap(stream), call, a, b, c);
  return error ? okl_fail(OKL_ERROR_DEVICE, "CLBlast cannot multiply: error %d", error) : OKL_OK;
}
