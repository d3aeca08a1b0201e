/* Turns a gather into loads at computed offsets, once its indices are known to be in range. */
#include "lib/array/evaluation.h"
#include "lib/array/fusion/replay.h"

#include <inttypes.h>

static okl_expr *literal(int64_t value) { return okl_expr_literal(okl_term_int64(value)); }

/* As an int64, which keeps an index that is too large so. */
static okl_expr *widened(okl_expr *index) {
  if (index->dtype == OKL_UINT64) index = okl_expr_apply(OKL_OP_MINIMUM, index, literal(INT64_MAX));
  return okl_expr_cast(index, OKL_INT64);
}

static okl_status find_extreme(okl_evaluation evaluation, okl_reduction how, okl_expr *values, int64_t *out) {
  return okl_read_expr(evaluation, okl_expr_reduce(how, values, OKL_ALL_AXES, false, OKL_BYTE), out);
}

static okl_status check_range(okl_evaluation evaluation, const okl_expr *index, const okl_shape *shape,
                              int axis) {
  if (!okl_shape_count(&index->shape)) return OKL_OK;
  if (evaluation.recording) okl_spoil_recording(evaluation.recording);
  okl_expr *from_end = okl_expr_apply(OKL_OP_BITWISE_INVERT, okl_expr_retain(index));
  int64_t farthest, most;
  okl_status status =
      find_extreme(evaluation, OKL_REDUCE_MAX,
                   okl_expr_apply(OKL_OP_MAXIMUM, okl_expr_retain(index), from_end), &farthest);
  if (status != OKL_OK || farthest < shape->size[axis]) return status;
  if (evaluation.has_bounds)
    return okl_fail(OKL_ERROR_ARGUMENT,
                    "a vector subscript is outside the bounds of an array with the shape %s",
                    okl_spell_shape(shape).text);
  if ((status = find_extreme(evaluation, OKL_REDUCE_MAX, okl_expr_retain(index), &most)) != OKL_OK)
    return status;
  return okl_fail(OKL_ERROR_ARGUMENT, "index %" PRId64 " is out of range for axis %d of the shape %s",
                  most == farthest ? most : ~farthest, axis, okl_spell_shape(shape).text);
}

/* What the indices along one axis add to the offsets. */
static okl_expr *offsets_along(okl_evaluation *evaluation, const okl_expr *array, int axis, okl_expr *index) {
  if (!(index = widened(index))) return NULL;
  okl_status status = check_range(*evaluation, index, &array->shape, axis);
  if (status != OKL_OK) return okl_replacing(index, okl_expr_fail(status));
  okl_expr *is_negative = okl_expr_apply(OKL_OP_LESS, okl_expr_retain(index), literal(0));
  okl_expr *size = okl_expr_number(okl_term_int64(array->shape.size[axis]));
  index = okl_expr_apply(OKL_OP_ADD, index, okl_expr_apply(OKL_OP_WHERE, is_negative, size, literal(0)));
  int64_t stride = array->strides[axis];
  return stride == 1 ? index
                     : okl_expr_apply(OKL_OP_MULTIPLY, index, okl_expr_number(okl_term_int64(stride)));
}

static bool is_plain_range(const okl_expr *index, int64_t size) {
  okl_reach reach;
  return index->kind == OKL_EXPR_INDEX &&
         (!okl_shape_count(&index->shape) ||
          (okl_find_reach(&index->shape, index->strides, index->offset, &reach) && reach.first >= 0 &&
           reach.last < size));
}

/* Axes that are taken whole or in slices become strides, so their elements are still loaded as vectors. */
okl_expr *okl_settle_gather(okl_evaluation *evaluation, okl_expr *gather) {
  const okl_expr *array = gather->inputs[0];
  const okl_shape *shape = &gather->shape;
  int64_t offset = array->offset, strides[OKL_MAX_RANK] = {0};
  okl_expr *offsets = okl_expr_cast(literal(0), OKL_INT64);
  for (int axis = 0; offsets && axis < array->shape.rank; ++axis) {
    const okl_expr *index = gather->inputs[axis + 1];
    if (!is_plain_range(index, array->shape.size[axis])) {
      offsets =
          okl_expr_apply(OKL_OP_ADD, offsets, offsets_along(evaluation, array, axis, okl_expr_retain(index)));
      continue;
    }
    offset += index->offset * array->strides[axis];
    for (int k = 0; k < index->shape.rank; ++k)
      if (index->shape.size[k] > 1)
        strides[shape->rank - index->shape.rank + k] += index->strides[k] * array->strides[axis];
  }
  offsets = okl_expr_broadcast(offsets, shape);
  okl_expr *lookup = okl_expr_new(OKL_EXPR_LOOKUP, array->dtype, shape, 1, &offsets, 0);
  if (lookup) {
    lookup->device = array->device;
    lookup->store = okl_store_retain(array->store);
    lookup->offset = offset;
    memcpy(lookup->strides, strides, sizeof strides);
  }
  return okl_replacing(gather, lookup);
}
