/* Checks operands, and views or copies them as batches of matrices. */
#include "lib/linalg/operands.h"

okl_status okl_check_blas_dtype(okl_dtype dtype, const char *name) {
  if (okl_is_blas_dtype(dtype)) return OKL_OK;
  const char *found = okl_array_dtype_name(dtype);
  return okl_fail(OKL_ERROR_ARGUMENT, "%s must be of float32, float64, complex64 or complex128, not %s", name,
                  found ? found : "a type that arrays lack");
}

okl_status okl_choose_stream(okl_device *device, okl_stream **stream) {
  if (!device) return okl_fail(OKL_ERROR_ARGUMENT, "an array that is made of numbers alone has no device");
  if (!*stream) *stream = okl_device_stream(device);
  if (okl_stream_device(*stream) == device) return OKL_OK;
  return okl_fail(OKL_ERROR_ARGUMENT, "the stream and the arrays are of different devices");
}

okl_status okl_check_input(const okl_array_info *info, const okl_device *device, okl_dtype dtype,
                           const char *name) {
  if (info->device && info->device != device)
    return okl_fail(OKL_ERROR_ARGUMENT, "%s is on another device (%s) than the work (%s)", name,
                    okl_device_describe(info->device).mode, okl_device_describe(device).mode);
  if (okl_is_complex_dtype(info->dtype) && !okl_is_complex_dtype(dtype))
    return okl_fail(OKL_ERROR_ARGUMENT, "%s is of %s, but the work is in %s", name,
                    okl_array_dtype_name(info->dtype), okl_array_dtype_name(dtype));
  return OKL_OK;
}

okl_status okl_new_packed(okl_stream *stream, okl_dtype dtype, okl_shape shape, const okl_array *source,
                          okl_array **out) {
  okl_status status = okl_array_empty(okl_stream_device(stream), dtype, shape, OKL_C_ORDER, out);
  if (status == OKL_OK && source && (status = okl_array_assign(stream, *out, okl_term_array(source)))) {
    okl_array_free(*out);
    *out = NULL;
  }
  return status;
}

bool okl_is_same_view(const okl_array *a, const okl_array *b) {
  okl_array_info left = okl_array_describe(a), right = okl_array_describe(b);
  return left.memory == right.memory && left.dtype == right.dtype && left.offset == right.offset &&
         okl_same_shape(&left.shape, &right.shape) &&
         okl_same_strides(&left.shape, left.strides, right.strides);
}

okl_status okl_add_axis(const okl_array *array, int after, okl_array **out) {
  const okl_index all = {OKL_INDEX_RANGE, OKL_OMITTED, OKL_OMITTED, OKL_OMITTED};
  const okl_index indices[] = {{.kind = OKL_INDEX_REST}, {.kind = OKL_INDEX_NEW_AXIS}, all, all};
  return okl_array_slice(array, 2 + after, indices, out);
}

bool okl_broadcasts_to(okl_shape shape, okl_shape to) {
  bool fits = shape.rank <= to.rank;
  for (int back = 1; fits && back <= shape.rank; ++back)
    fits = shape.size[shape.rank - back] == 1 || shape.size[shape.rank - back] == to.size[to.rank - back];
  return fits;
}

/* Returns false if the matrices of a stored array, broadcast to `batch`, are not evenly spaced. */
static bool find_step(const okl_array_info *info, const okl_shape *batch, int64_t *step) {
  int64_t count = 1;
  *step = 0;
  for (int axis = batch->rank - 1, own = info->shape.rank - 3; axis >= 0; --axis, --own) {
    int64_t stride = own < 0 || info->shape.size[own] == 1 ? 0 : info->strides[own];
    if (batch->size[axis] == 1) continue;
    if (count == 1) *step = stride;
    if (stride != *step * count) return false;
    count *= batch->size[axis];
  }
  return true;
}

/* Takes over `array`, unless this returns false. */
static bool take_matrices(okl_array *array, const okl_shape *batch, okl_matrices *out) {
  okl_array_info info = okl_array_describe(array);
  int rows = info.shape.rank - 2;
  int64_t step;
  if (!find_step(&info, batch, &step)) return false;
  *out = (okl_matrices){.array = array,
                        .memory = info.memory,
                        .dtype = info.dtype,
                        .count = okl_shape_count(batch),
                        .rows = info.shape.size[rows],
                        .columns = info.shape.size[rows + 1],
                        .offset = info.offset,
                        .step = step,
                        .down = info.strides[rows],
                        .across = info.strides[rows + 1]};
  return true;
}

okl_status okl_read_matrices(okl_stream *stream, const okl_array *array, okl_dtype dtype, okl_shape batch,
                             okl_matrices *out) {
  okl_array_info info = okl_array_describe(array);
  okl_array *stored, *spread;
  okl_status status = OKL_OK;
  if (info.is_lazy || info.dtype != dtype) status = okl_new_packed(stream, dtype, info.shape, array, &stored);
  else stored = okl_array_retain((okl_array *)array);
  if (status != OKL_OK || take_matrices(stored, &batch, out)) return status;

  okl_shape shape = batch;
  for (int back = 2; back > 0; --back) shape.size[shape.rank++] = info.shape.size[info.shape.rank - back];
  if ((status = okl_new_packed(stream, dtype, shape, stored, &spread)) == OKL_OK)
    take_matrices(spread, &batch, out);
  okl_array_free(stored);
  return status;
}

okl_status okl_write_matrices(okl_stream *stream, okl_array *array, bool must_copy, bool keeps_values,
                              okl_matrices *out) {
  okl_array_info info = okl_array_describe(array);
  okl_shape batch = okl_batch_of(info.shape, 2);
  if (!must_copy && take_matrices(array, &batch, out)) {
    okl_array_retain(array);
    return OKL_OK;
  }
  okl_array *copy;
  okl_status status = okl_new_packed(stream, info.dtype, info.shape, keeps_values ? array : NULL, &copy);
  if (status == OKL_OK) take_matrices(copy, &batch, out);
  return status;
}

okl_status okl_finish_writing(okl_stream *stream, okl_status status, okl_array *written, okl_array *array) {
  if (status == OKL_OK && written != array) status = okl_array_assign(stream, array, okl_term_array(written));
  okl_array_free(written);
  return status;
}

okl_status okl_view_matrices(const okl_matrices *m, okl_array **out) {
  okl_array_format format = {.dtype = m->dtype,
                             .shape = OKL_SHAPE(m->count, m->rows, m->columns),
                             .strides = (const int64_t[]){m->step, m->down, m->across},
                             .offset = m->offset};
  return okl_array_adapt(m->memory, &format, out);
}
