/* The public views. */
#include "lib/array/handle.h"

/* Takes over `expr`, which is the array's. `status` is that of finding the window. */
static okl_status publish_view(const okl_array *array, okl_expr *expr, okl_status status,
                               const okl_window *window, okl_array **out) {
  if (status != OKL_OK) return okl_publish(okl_replacing(expr, okl_expr_fail(status)), out);
  if (out && expr->kind != OKL_EXPR_STORED && (array->is_stored || okl_is_pending(array))) {
    okl_expr_free(expr);
    return okl_follow(array, window, out);
  }
  status = okl_publish(okl_expr_view(expr, window), out);
  if (out && *out) (*out)->read_only = array->read_only;
  return status;
}

static okl_status make_read_only(okl_status status, okl_array **view) {
  if (status != OKL_OK) return status;
  (*view)->read_only = true;
  if ((*view)->is_stored) (*view)->expr->traits |= OKL_IS_READ_ONLY;
  return OKL_OK;
}

okl_status okl_array_slice(const okl_array *array, int count, const okl_index *indices, okl_array **out) {
  okl_expr *expr = count < 0 || (count && !indices)
                       ? okl_refuse("the indices are NULL, or their count is negative")
                       : okl_expr_of(array);
  if (!expr) return okl_publish(NULL, out);
  okl_window window;
  return publish_view(array, expr, okl_slice_window(&expr->shape, count, indices, &window), &window, out);
}

okl_status okl_array_transpose(const okl_array *array, okl_axes axes, okl_array **out) {
  okl_expr *expr = okl_expr_of(array);
  if (!expr) return okl_publish(NULL, out);
  okl_window window;
  return publish_view(array, expr, okl_transpose_window(&expr->shape, axes, &window), &window, out);
}

okl_status okl_array_flip(const okl_array *array, okl_axes axes, okl_array **out) {
  okl_expr *expr = okl_expr_of(array);
  if (!expr) return okl_publish(NULL, out);
  okl_window window;
  return publish_view(array, expr, okl_flip_window(&expr->shape, axes, &window), &window, out);
}

okl_status okl_array_broadcast(const okl_array *array, okl_shape shape, okl_array **out) {
  okl_expr *expr = okl_check_shape(&shape) == OKL_OK ? okl_expr_of(array) : okl_expr_fail(OKL_ERROR_ARGUMENT);
  if (!expr) return okl_publish(NULL, out);
  okl_window window;
  return make_read_only(
      publish_view(array, expr, okl_broadcast_window(&expr->shape, &shape, &window), &window, out), out);
}

okl_status okl_array_read_only(const okl_array *array, okl_array **out) {
  return make_read_only(okl_array_slice(array, 0, NULL, out), out);
}

okl_status okl_array_reshape(const okl_array *array, okl_shape shape, okl_array_order order,
                             okl_array **out) {
  okl_expr *expr = (unsigned)order <= OKL_FORTRAN_ORDER ? okl_expr_of(array)
                                                        : okl_refuse("%d is no okl_array_order", (int)order);
  if (!expr) return okl_publish(NULL, out);
  okl_window window;
  okl_status status = okl_complete_shape(&expr->shape, &shape);
  if (status != OKL_OK ||
      (!(expr->traits & OKL_HAS_JOIN) && okl_reshape_window(&expr->shape, NULL, &shape, order, &window)))
    return publish_view(array, expr, status, &window, out);
  /* A held array needs its memory now, so that the result can be a view of that. */
  return okl_publish(okl_expr_reshape(okl_replacing(expr, okl_expr_to_read(array)), shape, order), out);
}
