/* Shapes, axes and strides, and the windows through which views see arrays. */
#ifndef OKL_ARRAY_SHAPES_H
#define OKL_ARRAY_SHAPES_H

#include "okl/array.h"

typedef struct okl_shape_text {
  char text[OKL_MAX_RANK * 22 + 4];
} okl_shape_text;
/* "(3, 4)" */
okl_shape_text okl_spell_shape(const okl_shape *shape);

/* Every other function takes only shapes that pass this. Their counts, in bytes too, then fit an int64_t. */
okl_status okl_check_shape(const okl_shape *shape);

static inline int64_t okl_shape_count(const okl_shape *shape) {
  int64_t count = 1;
  for (int axis = 0; axis < shape->rank; ++axis) count *= shape->size[axis];
  return count;
}

static inline bool okl_same_shape(const okl_shape *a, const okl_shape *b) {
  bool same = a->rank == b->rank;
  for (int axis = 0; same && axis < a->rank; ++axis) same = a->size[axis] == b->size[axis];
  return same;
}

/* Makes an axis below 0 count from the start. */
okl_status okl_find_axis(const okl_shape *shape, int *axis);
/* Gives a bit for each of `axes`. */
okl_status okl_find_axes(const okl_shape *shape, okl_axes axes, unsigned *out);

/* ---- Strides ---- */

void okl_pack_strides(const okl_shape *shape, okl_array_order order, int64_t strides[OKL_MAX_RANK]);
/* Packs the axes in the order that the strides `like` have, or in C order if those give none. */
void okl_pack_strides_like(const okl_shape *shape, const int64_t *like, int64_t strides[OKL_MAX_RANK]);
/* Whether both reach the same elements. */
bool okl_same_strides(const okl_shape *shape, const int64_t *a, const int64_t *b);
bool okl_is_packed(const okl_shape *shape, const int64_t *strides, okl_array_order order);
/* Whether a stride of 0 makes one element stand for several. */
bool okl_repeats_elements(const okl_shape *shape, const int64_t *strides);

/* The least and greatest offsets of the elements. */
typedef struct okl_reach {
  int64_t first, last;
} okl_reach;
/* Not for an empty shape. Returns false if they overflow. */
bool okl_find_reach(const okl_shape *shape, const int64_t *strides, int64_t offset, okl_reach *out);

/* ---- Windows ---- */

/* An affine map from a view's indices to those of what it views: the first element is at `start`, and a step
 * along axis k of the view is step[k] along axis[k]. What is past the ranks is 0, and so is the axis of a
 * step of 0. */
typedef struct okl_window {
  okl_shape shape;
  int64_t start[OKL_MAX_RANK], step[OKL_MAX_RANK];
  int8_t axis[OKL_MAX_RANK];
} okl_window;

okl_window okl_whole_window(const okl_shape *shape);
/* Appends an axis to the view. */
void okl_add_window_axis(okl_window *window, int64_t size, int axis, int64_t step);
/* Narrows one axis of the view to `size` elements from `first`. */
void okl_narrow_window(okl_window *window, int axis, int64_t first, int64_t size);
/* `outer` views the view `inner`. */
okl_window okl_compose_windows(const okl_window *outer, const okl_window *inner);
bool okl_same_window(const okl_window *a, const okl_window *b);

/* Gives the view's strides, and returns what it adds to the offset. */
static inline int64_t okl_window_strides(const okl_window *window, int rank, const int64_t *strides,
                                         int64_t *out) {
  int64_t offset = 0;
  for (int axis = 0; axis < rank; ++axis) offset += window->start[axis] * strides[axis];
  for (int axis = 0; axis < window->shape.rank; ++axis)
    out[axis] = window->step[axis] * strides[window->axis[axis]];
  return offset;
}

/* The windows of NumPy's views of `shape`. */
okl_status okl_slice_window(const okl_shape *shape, int count, const okl_index *indices, okl_window *out);
okl_status okl_transpose_window(const okl_shape *shape, okl_axes axes, okl_window *out);
okl_status okl_flip_window(const okl_shape *shape, okl_axes axes, okl_window *out);
okl_status okl_broadcast_window(const okl_shape *shape, const okl_shape *to, okl_window *out);

/* Fills in a size of -1, and checks that `to` has as many elements as `shape`. */
okl_status okl_complete_shape(const okl_shape *shape, okl_shape *to);
/* Returns false if the new shape joins axes that do not follow one another in memory. With no `strides` it
 * may join none. Where it joins some, the window holds only for those strides. */
bool okl_reshape_window(const okl_shape *shape, const int64_t *strides, const okl_shape *to,
                        okl_array_order order, okl_window *out);

#endif
