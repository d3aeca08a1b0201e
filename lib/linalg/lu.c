/* Batched LU: the solver, its choice of a method, and its messages. */
#include "lib/linalg/kernels.h"
#include "lib/linalg/openblas.h"
#include "lib/linalg/operands.h"
#include "lib/linalg/sources.h"
#include "okl/foreign.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_HOST_SIZE = 64, MOST_DEVICE_SIZE = 32, MOST_DIAGONALS = 4096 };
enum { HOST_LANE_BYTES = 64, DEVICE_LANES = 64, WIDE_LANES = 128, CLASHING_SIZES = 16 };

/* All have the same parameters. */
typedef struct method {
  okl_kernel_text factor, solve;
} method;

#define METHOD(source, name, macros)                                                                         \
  {                                                                                                          \
    {source, "factor_" name, macros}, { source, "solve_" name, macros }                                      \
  }
static const method dense = METHOD(OKL_SOURCE_DENSE_LU, "dense", "LANES SIDES N PITCH IS_PACKED");
static const method banded = METHOD(OKL_SOURCE_BANDED_LU, "banded", "LANES SIDES LOWER UPPER");
static const method wide = METHOD(OKL_SOURCE_WIDE_LU, "wide", "LANES");

struct okl_lu {
  okl_device *device;
  okl_dtype dtype;
  okl_shape shape, batch; /* Of what is factored. */
  int64_t count, n;
  int64_t pitch;         /* From one row of the factors to the next. */
  const method *kernels; /* NULL for LAPACK. */
  int lanes, lower, upper;
  okl_array *factors, *pivots, *faults; /* The last as prelude.okl says. */
  bool is_factored;
};

void okl_lu_free(okl_lu *lu) {
  if (!lu) return;
  okl_array_free(lu->faults);
  okl_array_free(lu->pivots);
  okl_array_free(lu->factors);
  okl_device_free(lu->device);
  free(lu);
}

/* A kernel's argument. Our own arrays start with their memory. */
static okl_memory *memory_of(const okl_array *array) { return okl_array_describe(array).memory; }

static okl_lapack_batch lapack_batch(const okl_lu *lu) {
  return (okl_lapack_batch){lu->dtype, lu->count, (int)lu->n, okl_array_describe(lu->factors).host,
                            okl_array_describe(lu->pivots).host};
}

/* A view of packed matrices that lie column by column, with the shape that they have for the user. */
static okl_status view_by_columns(okl_array *packed, okl_shape shape, okl_array **out) {
  okl_axes axes = {.count = shape.rank};
  int last = shape.rank - 1;
  for (int axis = 0; axis < shape.rank; ++axis) axes.axis[axis] = axis;
  axes.axis[last] = last - 1, axes.axis[last - 1] = last;
  int64_t rows = shape.size[last - 1];
  shape.size[last - 1] = shape.size[last], shape.size[last] = rows;
  okl_array *columns;
  okl_status status = okl_array_reshape(packed, shape, OKL_C_ORDER, &columns);
  *out = NULL;
  if (status == OKL_OK) status = okl_array_transpose(columns, axes, out);
  okl_array_free(columns);
  return status;
}

static okl_status specialise(const okl_lu *lu, const okl_kernel_text *text, bool is_packed, int sides,
                             const okl_kernel **out) {
  const int64_t dense_macros[OKL_MOST_MACROS] = {lu->lanes, sides, lu->n, lu->pitch, is_packed};
  const int64_t other_macros[OKL_MOST_MACROS] = {lu->lanes, sides, lu->lower, lu->upper};
  return okl_specialise(lu->device, text, lu->dtype, lu->kernels == &dense ? dense_macros : other_macros,
                        out);
}

/* For so many matrices or columns. Fewer than half a block are not worth the padding. */
static int choose_lanes(const okl_lu *lu, int64_t count) {
  int part_bytes = (int)okl_element_bytes(okl_part_type(lu->dtype));
  int lanes = okl_is_host(lu->device) ? HOST_LANE_BYTES / part_bytes : DEVICE_LANES;
  return count < lanes / 2 ? 1 : lanes;
}

/* ---- Factoring ---- */

static okl_status factor_with_lapack(okl_stream *stream, okl_lu *lu, const okl_array *matrices) {
  okl_array *view;
  int *faults = okl_array_describe(lu->faults).host;
  okl_lapack_batch batch = lapack_batch(lu);
  okl_status status = view_by_columns(lu->factors, lu->shape, &view);
  if (status == OKL_OK) status = okl_array_assign(stream, view, okl_term_array(matrices));
  if (status == OKL_OK) status = okl_factor_with_openblas(stream, &batch, faults + 1);
  for (int64_t i = 1; status == OKL_OK && i <= lu->count; ++i) *faults |= faults[i] != 0;
  okl_array_free(view);
  return status;
}

static okl_status factor_with_kernel(okl_stream *stream, okl_lu *lu, const okl_array *matrices) {
  okl_matrices a = {0};
  const okl_kernel *kernel;
  okl_status status = okl_read_matrices(stream, matrices, lu->dtype, lu->batch, &a);
  if (status == OKL_OK) status = specialise(lu, &lu->kernels->factor, a.across == 1, 1, &kernel);
  if (status == OKL_OK)
    status = okl_launch_on(stream, kernel, lu->count, lu->n, memory_of(lu->factors), memory_of(lu->pivots),
                           memory_of(lu->faults), OKL_BATCH_ARGUMENTS(a), a.down, a.across);
  okl_array_free(a.array);
  return status;
}

static okl_status read_faults(okl_stream *stream, const okl_lu *lu, int64_t count, int *faults) {
  okl_status status =
      okl_stream_read(stream, memory_of(lu->faults), 0, (size_t)count * sizeof *faults, faults);
  return status == OKL_OK ? okl_stream_finish(stream) : status;
}

static okl_status blame(const okl_lu *lu, const int *faults) {
  int64_t first = 0, count = 0;
  for (int64_t i = lu->count; i-- > 0;)
    if (faults[i]) first = i, ++count;
  if (!lu->batch.rank)
    return okl_fail(OKL_ERROR_ARGUMENT, "the matrix is singular: its column %d has no pivot", faults[0] - 1);
  okl_shape index = lu->batch;
  int64_t rest = first;
  for (int axis = index.rank; axis-- > 0; rest /= lu->batch.size[axis])
    index.size[axis] = rest % lu->batch.size[axis];
  char number[24];
  snprintf(number, sizeof number, "%lld", (long long)first);
  return okl_fail(OKL_ERROR_ARGUMENT,
                  "matrix %s of the batch is singular: its column %d has no pivot (counting from 0; %lld of "
                  "%lld are singular)",
                  index.rank == 1 ? number : okl_spell_shape(&index).text, faults[first] - 1,
                  (long long)count, (long long)lu->count);
}

static okl_status check_faults(okl_stream *stream, const okl_lu *lu) {
  int any = 0;
  okl_status status = read_faults(stream, lu, 1, &any);
  if (status != OKL_OK || !any) return status;
  int *faults = calloc((size_t)lu->count + 1, sizeof *faults);
  status = faults ? read_faults(stream, lu, lu->count + 1, faults) : okl_fail_no_memory();
  if (status == OKL_OK) status = blame(lu, faults + 1);
  free(faults);
  return status;
}

static okl_status factor(okl_stream *stream, okl_lu *lu, const okl_array *matrices) {
  if (!lu->count || !lu->n) return OKL_OK;
  okl_status status = okl_stream_fill(stream, memory_of(lu->faults), 0, sizeof(int), &(char){0});
  if (status == OKL_OK)
    status = (lu->kernels ? factor_with_kernel : factor_with_lapack)(stream, lu, matrices);
  return status == OKL_OK ? check_faults(stream, lu) : status;
}

okl_status okl_lu_refactor(okl_stream *stream, okl_lu *lu, const okl_array *matrices) {
  if (!lu || !matrices) return okl_fail_null("lu or matrices");
  okl_array_info info = okl_array_describe(matrices);
  if (!okl_same_shape(&info.shape, &lu->shape))
    return okl_fail(OKL_ERROR_ARGUMENT, "the solver is for the shape %s, not %s",
                    okl_spell_shape(&lu->shape).text, okl_spell_shape(&info.shape).text);
  okl_status status = okl_choose_stream(lu->device, &stream);
  if (status == OKL_OK) status = okl_check_input(&info, lu->device, lu->dtype, "the array of matrices");
  /* A recording would never bring the verdict. */
  if (status == OKL_OK) status = okl_stream_admit_foreign(stream, "factor matrices");
  if (status != OKL_OK) return status;
  status = factor(stream, lu, matrices);
  lu->is_factored = status == OKL_OK;
  return status;
}

/* ---- Making a solver ---- */

static okl_status begin(okl_stream **stream, const okl_array_info *info, okl_lu **out) {
  okl_status status = okl_check_blas_dtype(info->dtype, "the matrices");
  if (status == OKL_OK) status = okl_choose_stream(info->device, stream);
  if (status != OKL_OK) return status;
  okl_lu *lu = *out = malloc(sizeof *lu);
  if (!lu) return okl_fail_no_memory();
  *lu = (okl_lu){.device = okl_device_retain(info->device),
                 .dtype = info->dtype,
                 .shape = info->shape,
                 .batch = okl_batch_of(info->shape, 2),
                 .n = info->shape.size[info->shape.rank - 1]};
  lu->count = okl_shape_count(&lu->batch);
  return OKL_OK;
}

/* Takes over `lu`, whose matrices lie in groups of `group`. */
static okl_status complete(okl_stream *stream, okl_lu *lu, int64_t group, const okl_array *matrices,
                           okl_lu **out) {
  int64_t padded = lu->n ? (lu->count + group - 1) / group * group : 0;
  okl_status status =
      okl_new_packed(stream, lu->dtype, OKL_SHAPE(padded, lu->n, lu->pitch), NULL, &lu->factors);
  if (status == OKL_OK)
    status = okl_new_packed(stream, OKL_INT32, OKL_SHAPE(padded, lu->n), NULL, &lu->pivots);
  if (status == OKL_OK) status = okl_new_packed(stream, OKL_INT32, OKL_SHAPE(1 + padded), NULL, &lu->faults);
  if (status == OKL_OK) status = okl_lu_refactor(stream, lu, matrices);
  if (status == OKL_OK) *out = lu;
  else okl_lu_free(lu);
  return status;
}

okl_status okl_lu_new(okl_stream *stream, const okl_array *matrices, okl_lu **out) {
  if (out) *out = NULL;
  if (!matrices || !out) return okl_fail_null("matrices or out");
  okl_array_info info = okl_array_describe(matrices);
  int rank = info.shape.rank;
  if (rank < 2 || info.shape.size[rank - 1] != info.shape.size[rank - 2])
    return okl_fail(OKL_ERROR_ARGUMENT, "LU takes square matrices (..., n, n), not the shape %s",
                    okl_spell_shape(&info.shape).text);
  okl_lu *lu;
  okl_status status = begin(&stream, &info, &lu);
  if (status != OKL_OK) return status;
  bool is_host = okl_is_host(lu->device), is_small = lu->n <= (is_host ? MOST_HOST_SIZE : MOST_DEVICE_SIZE);
  lu->kernels = is_small ? &dense : is_host ? NULL : &wide;
  lu->lanes = is_small ? choose_lanes(lu, lu->count) : WIDE_LANES;
  /* A column's elements should not all fall in a few sets of the cache. */
  lu->pitch = lu->n + (is_small && lu->n % CLASHING_SIZES == 0);
  return complete(stream, lu, is_small ? lu->lanes : 1, matrices, out);
}

okl_status okl_lu_new_banded(okl_stream *stream, const okl_array *bands, int lower, int upper, okl_lu **out) {
  if (out) *out = NULL;
  if (!bands || !out) return okl_fail_null("bands or out");
  okl_array_info info = okl_array_describe(bands);
  int64_t diagonals = (int64_t)lower + upper + 1;
  if (lower < 0 || upper < 0 || diagonals > MOST_DIAGONALS)
    return okl_fail(OKL_ERROR_ARGUMENT,
                    "a band cannot have %d lower and %d upper diagonals; it has 1 to %d in all", lower, upper,
                    MOST_DIAGONALS);
  if (info.shape.rank < 2 || info.shape.size[info.shape.rank - 2] != diagonals)
    return okl_fail(OKL_ERROR_ARGUMENT, "%d lower and %d upper diagonals take the shape (..., %d, n), not %s",
                    lower, upper, (int)diagonals, okl_spell_shape(&info.shape).text);
  okl_lu *lu;
  okl_status status = begin(&stream, &info, &lu);
  if (status != OKL_OK) return status;
  lu->kernels = &banded;
  lu->lanes = choose_lanes(lu, lu->count), lu->lower = lower, lu->upper = upper;
  lu->pitch = diagonals + lower;
  return complete(stream, lu, lu->lanes, bands, out);
}

/* ---- Solving. In these, b and x have columns. ---- */

static okl_status solve_with_lapack(okl_stream *stream, const okl_lu *lu, const okl_array *b, okl_array *x) {
  okl_array_info info = okl_array_describe(x);
  int64_t columns = info.shape.size[info.shape.rank - 1];
  if (columns > INT_MAX)
    return okl_fail(OKL_ERROR_UNSUPPORTED, "LAPACK cannot solve for %lld columns", (long long)columns);
  okl_array *packed, *view = NULL;
  okl_lapack_batch batch = lapack_batch(lu);
  okl_status status = okl_new_packed(stream, lu->dtype, OKL_SHAPE(info.count), NULL, &packed);
  if (status == OKL_OK) status = view_by_columns(packed, info.shape, &view);
  if (status == OKL_OK) status = okl_array_assign(stream, view, okl_term_array(b));
  if (status == OKL_OK)
    status = okl_solve_with_openblas(stream, &batch, (int)columns, okl_array_describe(packed).host);
  okl_array_free(packed);
  return okl_finish_writing(stream, status, view, x);
}

static okl_status solve_with_kernel(okl_stream *stream, const okl_lu *lu, const okl_array *b, okl_array *x) {
  okl_matrices from = {0}, to = {0};
  const okl_kernel *kernel;
  okl_status status = okl_read_matrices(stream, b, lu->dtype, lu->batch, &from);
  int sides = lu->lanes == 1 ? choose_lanes(lu, from.columns) : 1;
  if (status == OKL_OK) status = specialise(lu, &lu->kernels->solve, false, sides, &kernel);
  if (status == OKL_OK) {
    bool must_copy = okl_array_overlaps(from.array, x) && !okl_is_same_view(from.array, x);
    status = okl_write_matrices(stream, x, must_copy, false, &to);
  }
  if (status == OKL_OK)
    status = okl_launch_on(stream, kernel, lu->count, lu->n, to.columns, memory_of(lu->factors),
                           memory_of(lu->pivots), OKL_BATCH_ARGUMENTS(from), from.down, from.across,
                           OKL_BATCH_ARGUMENTS(to), to.down, to.across);
  okl_array_free(from.array);
  return okl_finish_writing(stream, status, to.array, x);
}

static okl_status check_sides(const okl_lu *lu, const okl_array_info *b, const okl_array_info *x) {
  int inner = x->shape.rank - lu->batch.rank;
  okl_shape batch = okl_batch_of(x->shape, inner);
  bool fits = (inner == 1 || inner == 2) && okl_same_shape(&batch, &lu->batch) &&
              x->shape.size[batch.rank] == lu->n && b->shape.rank >= inner &&
              okl_broadcasts_to(okl_batch_of(b->shape, inner), batch);
  for (int back = 1; fits && back <= inner; ++back)
    fits = b->shape.size[b->shape.rank - back] == x->shape.size[x->shape.rank - back];
  if (!fits)
    return okl_fail(OKL_ERROR_ARGUMENT, "a solver for the shape %s cannot take b of %s and x of %s",
                    okl_spell_shape(&lu->shape).text, okl_spell_shape(&b->shape).text,
                    okl_spell_shape(&x->shape).text);
  if (x->dtype != lu->dtype)
    return okl_fail(OKL_ERROR_ARGUMENT, "x is of %s, but the matrices are of %s",
                    okl_array_dtype_name(x->dtype), okl_array_dtype_name(lu->dtype));
  okl_status status = okl_check_input(b, lu->device, lu->dtype, "b");
  return status == OKL_OK ? okl_check_input(x, lu->device, lu->dtype, "x") : status;
}

okl_status okl_lu_solve(okl_stream *stream, const okl_lu *lu, const okl_array *b, okl_array *x) {
  if (!lu || !b || !x) return okl_fail_null("lu, b or x");
  if (!lu->is_factored) return okl_fail(OKL_ERROR_ARGUMENT, "the solver's last factoring failed");
  okl_array_info right = okl_array_describe(b), result = okl_array_describe(x);
  okl_status status = check_sides(lu, &right, &result);
  if (status == OKL_OK) status = okl_choose_stream(lu->device, &stream);
  if (status == OKL_OK) status = okl_open_for_writing(x, stream);
  if (status != OKL_OK || !result.count) return status;

  __typeof__(solve_with_kernel) *solve = lu->kernels ? solve_with_kernel : solve_with_lapack;
  if (result.shape.rank == lu->shape.rank) return solve(stream, lu, b, x);
  okl_array *from, *to = NULL;
  status = okl_add_axis(b, 0, &from);
  if (status == OKL_OK) status = okl_add_axis(x, 0, &to);
  if (status == OKL_OK) status = solve(stream, lu, from, to);
  okl_array_free(to);
  okl_array_free(from);
  return status;
}
