/* Shapes, axes and strides. */
#include "lib/array/shapes.h"

#include "lib/base/error.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_ELEMENTS (INT64_C(1) << 56)

okl_shape_text okl_spell_shape(const okl_shape *shape) {
  okl_shape_text spelling;
  char *end = stpcpy(spelling.text, "(");
  for (int axis = 0; axis < shape->rank; ++axis)
    end += sprintf(end, "%s%" PRId64, axis ? ", " : "", shape->size[axis]);
  stpcpy(end, shape->rank == 1 ? ",)" : ")");
  return spelling;
}

static okl_status check_rank(int rank) {
  if (rank >= 0 && rank <= OKL_MAX_RANK) return OKL_OK;
  return okl_fail(OKL_ERROR_ARGUMENT, "an array has 0 to %d axes, not %d", OKL_MAX_RANK, rank);
}

okl_status okl_check_shape(const okl_shape *shape) {
  if (check_rank(shape->rank) != OKL_OK) return OKL_ERROR_ARGUMENT;
  int64_t count = 1;
  for (int axis = 0; axis < shape->rank; ++axis) {
    int64_t size = shape->size[axis];
    if (size < 0)
      return okl_fail(OKL_ERROR_ARGUMENT, "the shape %s has a negative size", okl_spell_shape(shape).text);
    if (size && (__builtin_mul_overflow(count, size, &count) || count > MOST_ELEMENTS))
      return okl_fail(OKL_ERROR_ARGUMENT, "the shape %s has over 2^56 elements", okl_spell_shape(shape).text);
  }
  return OKL_OK;
}

okl_status okl_shape_broadcast(okl_shape a, okl_shape b, okl_shape *out) {
  if (!out) return okl_fail_null("out");
  if (okl_check_shape(&a) != OKL_OK || okl_check_shape(&b) != OKL_OK) return OKL_ERROR_ARGUMENT;
  const okl_shape *shorter = a.rank < b.rank ? &a : &b;
  *out = a.rank < b.rank ? b : a;
  for (int axis = 0; axis < shorter->rank; ++axis) {
    int64_t size = shorter->size[axis], *other = &out->size[out->rank - shorter->rank + axis];
    if (*other == 1) *other = size;
    else if (size != 1 && size != *other)
      return okl_fail(OKL_ERROR_ARGUMENT, "the shapes %s and %s do not broadcast together",
                      okl_spell_shape(&a).text, okl_spell_shape(&b).text);
  }
  return okl_check_shape(out);
}

okl_status okl_complete_shape(const okl_shape *shape, okl_shape *to) {
  if (check_rank(to->rank) != OKL_OK) return OKL_ERROR_ARGUMENT;
  okl_shape given = *to;
  int64_t *unknown = NULL, count = okl_shape_count(shape);
  for (int axis = 0; axis < to->rank && !unknown; ++axis)
    if (to->size[axis] == -1) *(unknown = &to->size[axis]) = 1;
  if (okl_check_shape(to) == OKL_OK) {
    int64_t known = okl_shape_count(to);
    if (unknown && known) *unknown = count / known;
    if (okl_shape_count(to) == count && (known || !unknown)) return OKL_OK;
  }
  return okl_fail(OKL_ERROR_ARGUMENT, "cannot reshape the %" PRId64 " elements of %s as %s", count,
                  okl_spell_shape(shape).text, okl_spell_shape(&given).text);
}

okl_status okl_find_axis(const okl_shape *shape, int *axis) {
  if (*axis < -shape->rank || *axis >= shape->rank)
    return okl_fail(OKL_ERROR_ARGUMENT, "axis %d is out of range for the shape %s", *axis,
                    okl_spell_shape(shape).text);
  if (*axis < 0) *axis += shape->rank;
  return OKL_OK;
}

okl_status okl_find_axes(const okl_shape *shape, okl_axes axes, unsigned *out) {
  if (axes.count < -1 || axes.count > OKL_MAX_RANK)
    return okl_fail(OKL_ERROR_ARGUMENT, "a list has 0 to %d axes, not %d", OKL_MAX_RANK, axes.count);
  *out = axes.count == -1 ? (1u << shape->rank) - 1 : 0;
  for (int *axis = axes.axis; axis < axes.axis + (axes.count < 0 ? 0 : axes.count); ++axis) {
    if (okl_find_axis(shape, axis) != OKL_OK) return OKL_ERROR_ARGUMENT;
    if (*out >> *axis & 1)
      return okl_fail(OKL_ERROR_ARGUMENT, "axis %d of the shape %s is named twice", *axis,
                      okl_spell_shape(shape).text);
    *out |= 1u << *axis;
  }
  return OKL_OK;
}

void okl_pack_strides(const okl_shape *shape, okl_array_order order, int64_t strides[OKL_MAX_RANK]) {
  int64_t stride = 1;
  for (int i = 0; i < shape->rank; ++i) {
    int axis = order == OKL_C_ORDER ? shape->rank - 1 - i : i;
    strides[axis] = stride;
    if (shape->size[axis]) stride *= shape->size[axis];
  }
}

void okl_pack_strides_like(const okl_shape *shape, const int64_t *like, int64_t strides[OKL_MAX_RANK]) {
  okl_pack_strides(shape, OKL_C_ORDER, strides);
  if (shape->rank < 2 || okl_repeats_elements(shape, like)) return;
  for (int axis = 0; axis < shape->rank; ++axis) {
    if (shape->size[axis] <= 1) continue;
    strides[axis] = 1;
    for (int other = 0; other < shape->rank; ++other) {
      int64_t difference = llabs(like[other]) - llabs(like[axis]);
      if (shape->size[other] && (difference < 0 || (difference == 0 && other > axis)))
        strides[axis] *= shape->size[other];
    }
  }
}

bool okl_same_strides(const okl_shape *shape, const int64_t *a, const int64_t *b) {
  for (int axis = 0; axis < shape->rank; ++axis)
    if (a[axis] != b[axis] && shape->size[axis] > 1) return false;
  return true;
}

bool okl_is_packed(const okl_shape *shape, const int64_t *strides, okl_array_order order) {
  int64_t packed[OKL_MAX_RANK];
  okl_pack_strides(shape, order, packed);
  return okl_same_strides(shape, strides, packed) || !okl_shape_count(shape);
}

bool okl_repeats_elements(const okl_shape *shape, const int64_t *strides) {
  for (int axis = 0; axis < shape->rank; ++axis)
    if (!strides[axis] && shape->size[axis] > 1) return true;
  return false;
}

bool okl_find_reach(const okl_shape *shape, const int64_t *strides, int64_t offset, okl_reach *out) {
  *out = (okl_reach){offset, offset};
  for (int axis = 0; axis < shape->rank; ++axis) {
    int64_t span, *end = strides[axis] < 0 ? &out->first : &out->last;
    if (__builtin_mul_overflow(strides[axis], shape->size[axis] - 1, &span) ||
        __builtin_add_overflow(*end, span, end))
      return false;
  }
  return out->first > -MOST_ELEMENTS && out->last < MOST_ELEMENTS;
}
