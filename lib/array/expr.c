/* The nodes of expressions: their lifetime, the leaves, and views. */
#include "lib/array/expr.h"

#include <limits.h>
#include <stdlib.h>

_Thread_local okl_status okl_expr_failure;

void okl_expr_free(okl_expr *expr) {
  if (!expr || !okl_drop_reference(&expr->references)) return;
  if (expr->kind == OKL_EXPR_STORED || expr->kind == OKL_EXPR_LOOKUP) okl_store_free(expr->store);
  if (expr->kind == OKL_EXPR_INDEX) okl_device_free(expr->device);
  okl_instead_of(expr->count, expr->inputs, NULL);
  free(expr);
}

okl_expr *okl_instead_of(int count, okl_expr **inputs, okl_expr *result) {
  for (int i = 0; i < count; ++i) okl_expr_free(inputs[i]);
  return result;
}

/* Whether its strides say how it would best be laid out with this shape. */
static bool suggests_order(const okl_expr *input, const okl_shape *shape) {
  return input->shape.rank == shape->rank && !okl_repeats_elements(&input->shape, input->strides);
}

static okl_status inherit(okl_expr *expr) {
  const okl_expr *model = NULL;
  for (int i = 0; i < expr->count; ++i) {
    const okl_expr *input = expr->inputs[i];
    if (input->device && expr->device && input->device != expr->device)
      return okl_fail(OKL_ERROR_ARGUMENT, "the arrays are on two devices, one %s and one %s",
                      okl_device_describe(expr->device).mode, okl_device_describe(input->device).mode);
    if (input->device) expr->device = input->device;
    expr->traits |= input->traits & OKL_INHERITED;
    if (input->kind == OKL_EXPR_STORED && input->store->sharers) expr->traits |= OKL_HAS_SHARED;
    if (input->depth >= expr->depth) expr->depth = input->depth + 1;
    if ((expr->weight += input->weight) >= INT_MAX / 2) expr->weight = INT_MAX / 2;
    if (!model && suggests_order(input, &expr->shape)) model = input;
  }
  if (model) memcpy(expr->strides, model->strides, sizeof expr->strides);
  if (expr->depth <= OKL_MOST_DEPTH) return OKL_OK;
  return okl_fail(OKL_ERROR_ARGUMENT, "an expression nests over %d deep; evaluate a part of it first",
                  OKL_MOST_DEPTH);
}

okl_expr *okl_expr_new(okl_expr_kind kind, okl_dtype dtype, const okl_shape *shape, int count,
                       okl_expr **inputs, size_t extra) {
  if (!okl_all_built(count, inputs)) return okl_instead_of(count, inputs, NULL);
  okl_expr *expr = malloc(sizeof *expr + (size_t)count * sizeof(okl_expr *) + extra);
  if (!expr) return okl_instead_of(count, inputs, okl_expr_fail(okl_fail_no_memory()));
  static const okl_expr blank = {.references = 1}; /* GCC would zero it by a slow string instruction. */
  memcpy(expr, (const void *)&blank, sizeof blank);
  expr->kind = kind;
  expr->dtype = dtype;
  expr->shape = *shape;
  expr->count = count;
  expr->weight = kind != OKL_EXPR_VIEW;
  if (shape->rank || kind < OKL_EXPR_NUMBER || kind >= OKL_EXPR_LOOKUP) expr->traits = OKL_HAS_ARRAY;
  if (kind >= OKL_EXPR_JOIN) expr->traits |= kind == OKL_EXPR_JOIN ? OKL_HAS_JOIN : OKL_HAS_PHASE;
  for (int i = 0; i < count; ++i) expr->inputs[i] = inputs[i];
  return count ? okl_unless_failed(expr, inherit(expr)) : expr;
}

okl_expr *okl_expr_rebuild(const okl_expr *model, okl_expr **inputs) {
  okl_expr *expr = okl_expr_new(model->kind, model->dtype, &model->shape, model->count, inputs, 0);
  if (!expr) return NULL;
  memcpy(expr->strides, model->strides, sizeof expr->strides);
  memcpy(&expr->store, &model->store, offsetof(okl_expr, count) - offsetof(okl_expr, store));
  return expr;
}

okl_expr *okl_expr_strided(okl_store *store, okl_dtype dtype, const okl_shape *shape, const int64_t *strides,
                           int64_t offset) {
  okl_expr *expr = okl_expr_new(store ? OKL_EXPR_STORED : OKL_EXPR_INDEX, dtype, shape, 0, NULL, 0);
  if (!expr) {
    okl_store_free(store);
    return NULL;
  }
  expr->device = store ? store->device : NULL;
  expr->store = store;
  expr->offset = offset;
  for (int axis = 0; axis < shape->rank; ++axis) expr->strides[axis] = strides[axis];
  return expr;
}

okl_expr *okl_expr_allocate(okl_device *device, okl_dtype dtype, const okl_shape *shape,
                            const int64_t *like) {
  if (!device) return okl_refuse("an expression of numbers alone has no device to be stored on");
  okl_store *store;
  okl_status status =
      okl_store_new(device, (size_t)(okl_shape_count(shape) * okl_element_bytes(dtype)), &store);
  if (status != OKL_OK) return okl_expr_fail(status);
  int64_t strides[OKL_MAX_RANK];
  okl_pack_strides_like(shape, like, strides);
  return okl_expr_strided(store, dtype, shape, strides, 0);
}

okl_expr *okl_expr_iota(okl_device *device, const okl_shape *shape, int axis) {
  int64_t strides[OKL_MAX_RANK] = {0};
  strides[axis] = 1;
  okl_expr *expr = okl_expr_strided(NULL, OKL_INT64, shape, strides, 0);
  if (expr) expr->device = okl_device_retain(device);
  return expr;
}

okl_expr *okl_expr_number(okl_term number) {
  if (okl_check_element_type(number.dtype) != OKL_OK) return okl_expr_fail(OKL_ERROR_ARGUMENT);
  okl_expr *expr = okl_expr_new(OKL_EXPR_NUMBER, number.dtype, &(okl_shape){0}, 0, NULL, 0);
  if (!expr) return NULL;
  expr->traits = OKL_IS_WEAK;
  expr->number = number;
  expr->capture = -1;
  return expr;
}

okl_expr *okl_expr_literal(okl_term number) {
  okl_expr *expr = okl_expr_number(number);
  if (expr && okl_kind_of(number.dtype) != OKL_KIND_COMPLEX) expr->traits |= OKL_IS_LITERAL;
  return expr;
}

/* ---- Views ---- */

static okl_expr *view_strided(okl_expr *input, const okl_window *window) {
  int64_t strides[OKL_MAX_RANK];
  int64_t offset = input->offset + okl_window_strides(window, input->shape.rank, input->strides, strides);
  okl_expr *view =
      okl_expr_strided(okl_store_retain(input->store), input->dtype, &window->shape, strides, offset);
  if (view && !input->store) view->device = okl_device_retain(input->device);
  if (view) view->traits |= input->traits & OKL_IS_READ_ONLY;
  return okl_replacing(input, view);
}

okl_expr *okl_expr_view(okl_expr *input, const okl_window *window) {
  if (!input) return NULL;
  if (input->kind <= OKL_EXPR_INDEX) return view_strided(input, window);
  if (input->kind == OKL_EXPR_VIEW) {
    okl_window both = okl_compose_windows(window, input->window);
    return okl_replacing(input, okl_expr_view(okl_expr_retain(input->inputs[0]), &both));
  }
  okl_expr *view = okl_expr_new(OKL_EXPR_VIEW, input->dtype, &window->shape, 1, &input, sizeof *window);
  if (!view) return NULL;
  view->window = memcpy(okl_expr_extra(view), window, sizeof *window);
  okl_window_strides(window, input->shape.rank, input->strides, view->strides);
  return view;
}

okl_expr *okl_expr_broadcast(okl_expr *input, const okl_shape *shape) {
  if (!input || okl_same_shape(&input->shape, shape)) return input;
  okl_window window;
  okl_status status = okl_broadcast_window(&input->shape, shape, &window);
  return status == OKL_OK ? okl_expr_view(input, &window) : okl_replacing(input, okl_expr_fail(status));
}

okl_expr *okl_expr_reshape(okl_expr *input, okl_shape shape, okl_array_order order) {
  if (!input) return NULL;
  okl_status status = okl_complete_shape(&input->shape, &shape);
  if (status != OKL_OK) return okl_replacing(input, okl_expr_fail(status));
  /* A launch is cut at a join along one axis, so no view may split that. */
  okl_window window;
  if (!(input->traits & OKL_HAS_JOIN) &&
      okl_reshape_window(&input->shape, input->kind <= OKL_EXPR_INDEX ? input->strides : NULL, &shape, order,
                         &window))
    return okl_expr_view(input, &window);
  okl_expr *expr = okl_expr_new(OKL_EXPR_RESHAPE, input->dtype, &shape, 1, &input, 0);
  if (!expr) return NULL;
  expr->order = order;
  okl_pack_strides(&shape, order, expr->strides);
  return expr;
}
