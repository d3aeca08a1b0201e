/* Windows: NumPy's views as affine maps of indices. */
#include "lib/array/shapes.h"
#include "lib/base/error.h"

#include <inttypes.h>
#include <string.h>

void okl_add_window_axis(okl_window *window, int64_t size, int axis, int64_t step) {
  int added = window->shape.rank++;
  window->shape.size[added] = size;
  window->step[added] = size > 1 ? step : 0;
  window->axis[added] = (int8_t)(window->step[added] ? axis : 0);
}

okl_window okl_whole_window(const okl_shape *shape) {
  okl_window window;
  window.shape = *shape;
  for (int axis = 0; axis < OKL_MAX_RANK; ++axis) {
    window.start[axis] = 0;
    window.step[axis] = axis < shape->rank && shape->size[axis] > 1;
    window.axis[axis] = (int8_t)(window.step[axis] ? axis : 0);
  }
  return window;
}

void okl_narrow_window(okl_window *window, int axis, int64_t first, int64_t size) {
  window->start[window->axis[axis]] += first * window->step[axis];
  window->shape.size[axis] = size;
  if (size <= 1) window->step[axis] = window->axis[axis] = 0;
}

okl_window okl_compose_windows(const okl_window *outer, const okl_window *inner) {
  okl_window window = {0};
  memcpy(window.start, inner->start, sizeof window.start);
  for (int axis = 0; axis < inner->shape.rank; ++axis)
    window.start[inner->axis[axis]] += outer->start[axis] * inner->step[axis];
  for (int axis = 0; axis < outer->shape.rank; ++axis)
    okl_add_window_axis(&window, outer->shape.size[axis], inner->axis[outer->axis[axis]],
                        outer->step[axis] * inner->step[outer->axis[axis]]);
  return window;
}

bool okl_same_window(const okl_window *a, const okl_window *b) {
  return memcmp(a->start, b->start, sizeof a->start) == 0 && memcmp(a->step, b->step, sizeof a->step) == 0 &&
         memcmp(a->axis, b->axis, sizeof a->axis) == 0 && okl_same_shape(&a->shape, &b->shape);
}

/* ---- Slices ---- */

static int64_t clip_bound(int64_t bound, int64_t size, int64_t least, int64_t otherwise) {
  if (bound == OKL_OMITTED) return otherwise;
  if (bound < 0) bound += size;
  return bound < least ? least : bound > size + least ? size + least : bound;
}

static void add_range(okl_window *window, okl_index range, int axis, int64_t size) {
  int64_t step = range.step == OKL_OMITTED ? 1 : range.step, least = step < 0 ? -1 : 0;
  int64_t start = clip_bound(range.start, size, least, step < 0 ? size - 1 : 0);
  int64_t stop = clip_bound(range.stop, size, least, step < 0 ? -1 : size);
  int64_t span = step < 0 ? start - stop : stop - start;
  int64_t count = span > 0 ? (span - 1) / (step < 0 ? -step : step) + 1 : 0;
  window->start[axis] = count ? start : 0;
  okl_add_window_axis(window, count, axis, step);
}

/* Gives how many axes the indices leave to `...`. */
static okl_status check_indices(const okl_shape *shape, int count, const okl_index *indices, int *rest) {
  int of_kind[OKL_INDEX_REST + 1] = {0};
  for (int i = 0; i < count; ++i) {
    if ((unsigned)indices[i].kind > OKL_INDEX_REST)
      return okl_fail(OKL_ERROR_ARGUMENT, "index %d has no okl_index_kind", i);
    if (indices[i].kind == OKL_INDEX_RANGE && !indices[i].step)
      return okl_fail(OKL_ERROR_ARGUMENT, "a slice's step cannot be 0");
    ++of_kind[indices[i].kind];
  }
  int used = of_kind[OKL_INDEX_RANGE] + of_kind[OKL_INDEX_AT];
  int rank = shape->rank - of_kind[OKL_INDEX_AT] + of_kind[OKL_INDEX_NEW_AXIS];
  if ((*rest = shape->rank - used) < 0)
    return okl_fail(OKL_ERROR_ARGUMENT, "%d indices are too many for the shape %s", used,
                    okl_spell_shape(shape).text);
  if (of_kind[OKL_INDEX_REST] > 1) return okl_fail(OKL_ERROR_ARGUMENT, "an index can have only one '...'");
  return rank > OKL_MAX_RANK ? okl_check_shape(&(okl_shape){.rank = rank}) : OKL_OK;
}

okl_status okl_slice_window(const okl_shape *shape, int count, const okl_index *indices, okl_window *out) {
  int rest, axis = 0;
  if (check_indices(shape, count, indices, &rest) != OKL_OK) return OKL_ERROR_ARGUMENT;
  *out = (okl_window){0};
  for (int i = 0; i <= count; ++i) {
    okl_index index = i < count ? indices[i] : (okl_index){.kind = OKL_INDEX_REST};
    if (index.kind == OKL_INDEX_NEW_AXIS) {
      okl_add_window_axis(out, 1, 0, 0);
    } else if (index.kind == OKL_INDEX_REST) {
      for (; rest; --rest, ++axis) okl_add_window_axis(out, shape->size[axis], axis, 1);
    } else if (index.kind == OKL_INDEX_RANGE) {
      add_range(out, index, axis, shape->size[axis]);
      ++axis;
    } else if (index.start >= -shape->size[axis] && index.start < shape->size[axis]) {
      out->start[axis] = index.start + (index.start < 0 ? shape->size[axis] : 0);
      ++axis;
    } else {
      return okl_fail(OKL_ERROR_ARGUMENT, "index %" PRId64 " is out of range for axis %d of the shape %s",
                      index.start, axis, okl_spell_shape(shape).text);
    }
  }
  return OKL_OK;
}

/* ---- Other views ---- */

okl_status okl_transpose_window(const okl_shape *shape, okl_axes axes, okl_window *out) {
  unsigned named;
  if (okl_find_axes(shape, axes, &named) != OKL_OK) return OKL_ERROR_ARGUMENT;
  if (axes.count >= 0 && axes.count != shape->rank)
    return okl_fail(OKL_ERROR_ARGUMENT, "a transposition of the shape %s names %d axes, not %d",
                    okl_spell_shape(shape).text, shape->rank, axes.count);
  *out = (okl_window){0};
  for (int i = 0; i < shape->rank; ++i) {
    int axis = axes.count < 0 ? shape->rank - 1 - i : (axes.axis[i] + shape->rank) % shape->rank;
    okl_add_window_axis(out, shape->size[axis], axis, 1);
  }
  return OKL_OK;
}

okl_status okl_flip_window(const okl_shape *shape, okl_axes axes, okl_window *out) {
  unsigned flipped;
  if (okl_find_axes(shape, axes, &flipped) != OKL_OK) return OKL_ERROR_ARGUMENT;
  *out = (okl_window){0};
  for (int axis = 0; axis < shape->rank; ++axis) {
    okl_index whole = {OKL_INDEX_RANGE, OKL_OMITTED, OKL_OMITTED, flipped >> axis & 1 ? -1 : 1};
    add_range(out, whole, axis, shape->size[axis]);
  }
  return OKL_OK;
}

okl_status okl_broadcast_window(const okl_shape *shape, const okl_shape *to, okl_window *out) {
  bool fits = shape->rank <= to->rank;
  *out = (okl_window){0};
  for (int i = 0; i < to->rank; ++i) {
    int axis = i - (to->rank - shape->rank);
    bool repeats = axis < 0 || shape->size[axis] == 1;
    fits &= repeats || shape->size[axis] == to->size[i];
    okl_add_window_axis(out, to->size[i], axis, !repeats);
  }
  if (fits) return OKL_OK;
  return okl_fail(OKL_ERROR_ARGUMENT, "cannot broadcast the shape %s to %s", okl_spell_shape(shape).text,
                  okl_spell_shape(to).text);
}

/* Goes from the fastest axes to the slowest. Each new axis takes its share of a run of old ones, which is
 * reached by steps along the run's first. */
bool okl_reshape_window(const okl_shape *shape, const int64_t *strides, const okl_shape *to,
                        okl_array_order order, okl_window *out) {
  *out = (okl_window){0};
  out->shape = *to;
  if (!okl_shape_count(to)) return strides != NULL;
  int direction = order == OKL_C_ORDER ? -1 : 1, next = direction < 0 ? shape->rank - 1 : 0, run = 0;
  int64_t length = 1, taken = 1;
  for (int i = 0; i < to->rank; ++i) {
    int axis = direction < 0 ? to->rank - 1 - i : i;
    if (to->size[axis] == 1) continue;
    if (taken == length) length = taken = 1;
    for (; length % (taken * to->size[axis]); next += direction) {
      if (length == 1) run = next;
      else if (shape->size[next] > 1 && (!strides || strides[next] != strides[run] * length)) return false;
      length *= shape->size[next];
    }
    out->axis[axis] = (int8_t)run;
    out->step[axis] = taken;
    taken *= to->size[axis];
  }
  return true;
}
