/* Reads and builds the trees of modes that all values of the algebra are. */
#include "okl/layout/layout.h"

#include <string.h>

const okl_layout_mode *okl_submode(const okl_layout_mode *mode, int position) {
  if (!mode->rank) return mode;
  for (++mode; position--;) mode += mode->span;
  return mode;
}

int okl_depth_of(const okl_layout_mode *mode) {
  if (!mode->rank) return 0;
  int deepest = 0;
  okl_each_mode (inner, mode) {
    int depth = okl_depth_of(inner);
    if (depth > deepest) deepest = depth;
  }
  return deepest + 1;
}

okl_amount okl_mode_size(okl_algebra *algebra, const okl_layout_mode *mode) {
  okl_amount size = okl_known(1);
  okl_each_leaf (leaf, mode) size = okl_times(algebra, size, leaf->size);
  return size;
}

static bool same_mode(const okl_layout_mode *a, const okl_layout_mode *b) {
  return a->rank == b->rank && a->is_strided == b->is_strided && a->is_blank == b->is_blank &&
         okl_same_amount(a->size, b->size) && okl_same_amount(a->stride, b->stride);
}

bool okl_same_mapping(const okl_mapping *a, const okl_mapping *b) {
  bool is_same = a->count == b->count && okl_same_amount(a->offset, b->offset) &&
                 !memcmp(&a->swizzle, &b->swizzle, sizeof a->swizzle);
  for (int i = 0; is_same && i < a->count; ++i) is_same = same_mode(&a->modes[i], &b->modes[i]);
  return is_same;
}

/* ---- Building ---- */

void okl_begin_mapping(okl_mapping *out, const okl_mapping *like) {
  out->offset = like ? like->offset : okl_known(0);
  out->swizzle = like ? like->swizzle : (okl_swizzle){0};
  out->array = like ? like->array : NULL;
  out->count = 0;
}

void okl_copy_mapping(okl_mapping *out, const okl_mapping *from) {
  memcpy(out, from, okl_bytes_of_mapping(from));
}

static okl_layout_mode *extend(okl_algebra *algebra, okl_mapping *out, int count) {
  if (out->count + count > OKL_MOST_MODES)
    okl_give_up(algebra, "a layout can have at most %d modes, counting those at every depth", OKL_MOST_MODES);
  out->count += count;
  return &out->modes[out->count - count];
}

void okl_put_mode(okl_algebra *algebra, okl_mapping *out, const okl_layout_mode *mode) {
  memcpy(extend(algebra, out, mode->span), mode, (size_t)mode->span * sizeof *mode);
}

void okl_put_leaf(okl_algebra *algebra, okl_mapping *out, okl_amount size, okl_amount stride) {
  *extend(algebra, out, 1) = okl_leaf_mode(size, stride);
}

void okl_put_number(okl_algebra *algebra, okl_mapping *out, okl_amount value) {
  *extend(algebra, out, 1) = okl_number_mode(value);
}

int okl_open_tuple(okl_algebra *algebra, okl_mapping *out) {
  extend(algebra, out, 1);
  return out->count - 1;
}

void okl_close_tuple(okl_mapping *out, int tuple, bool is_strided) {
  okl_layout_mode closed = {.span = (int16_t)(out->count - tuple), .is_strided = is_strided};
  for (int at = tuple + 1; at < out->count; at += out->modes[at].span) ++closed.rank;
  out->modes[tuple] = closed;
}

void okl_close_briefly(okl_mapping *out, int tuple) {
  okl_close_tuple(out, tuple, true);
  okl_layout_mode *mode = &out->modes[tuple];
  if (!mode->rank) *mode = okl_leaf_mode(okl_known(1), okl_known(0));
  else if (mode->rank == 1) memmove(mode, mode + 1, (size_t)(--out->count - tuple) * sizeof *mode);
}

/* ---- Layouts from shapes, and back ---- */

const okl_layout_mode *okl_plain_modes(okl_algebra *algebra, const okl_mapping *value) {
  if (value->swizzle.bits) okl_give_up(algebra, "%M cannot have a swizzle here", value->modes);
  if (value->offset.factor) okl_give_up(algebra, "%M cannot have an offset here", value->modes);
  return value->modes;
}

static void require_numbers(okl_algebra *algebra, const okl_layout_mode *tuple, const char *what) {
  okl_each_leaf (leaf, tuple)
    if (!okl_is_number(leaf)) okl_give_up(algebra, "the %s %M must hold only numbers", what, tuple);
}

static void begin_with_shape(okl_algebra *algebra, const okl_layout_mode *shape, okl_mapping *out) {
  require_numbers(algebra, shape, "shape");
  okl_each_leaf (leaf, shape)
    if (leaf->size.factor < 1)
      okl_give_up(algebra, "the shape %M has the extent %A, but each must be at least 1", shape, leaf->size);
  okl_begin_mapping(out, NULL);
  okl_put_mode(algebra, out, shape);
  for (int i = 0; i < out->count; ++i) out->modes[i].is_strided = true;
}

void okl_zip_layout(okl_algebra *algebra, const okl_layout_mode *shape, const okl_layout_mode *stride,
                    okl_mapping *out) {
  begin_with_shape(algebra, shape, out);
  require_numbers(algebra, stride, "stride");
  for (int i = 0; i < out->count; ++i) {
    if (shape[i].rank != stride[i].rank)
      okl_give_up(algebra, "the shape %M and the stride %M are not nested alike", shape, stride);
    out->modes[i].stride = stride[i].size;
  }
  okl_bounds_of(algebra, out);
}

void okl_unzip_layout(const okl_layout_mode *layout, bool wants_stride, okl_mapping *out) {
  okl_begin_mapping(out, NULL);
  for (const okl_layout_mode *mode = layout; mode < layout + layout->span; ++mode)
    out->modes[out->count++] = (okl_layout_mode){
        .size = wants_stride ? mode->stride : mode->size, .rank = mode->rank, .span = mode->span};
}

void okl_pack_shape(okl_algebra *algebra, const okl_layout_mode *shape, bool is_row_major, okl_mapping *out) {
  begin_with_shape(algebra, shape, out);
  okl_amount stride = okl_known(1);
  for (int i = 0; i < out->count; ++i) {
    okl_layout_mode *mode = &out->modes[is_row_major ? out->count - 1 - i : i];
    if (mode->rank) continue;
    mode->stride = stride;
    stride = okl_times(algebra, stride, mode->size);
  }
}

const okl_mapping *okl_as_layout(okl_algebra *algebra, const okl_mapping *value, okl_mapping *room) {
  if (value->modes->is_strided) return value;
  bool has_strides = okl_leaf_from(value->modes)->is_strided;
  okl_each_leaf (leaf, value->modes)
    if (leaf->is_blank || leaf->is_strided != has_strides)
      okl_give_up(algebra, "%M is neither a layout nor a shape", value->modes);
  if (!has_strides) {
    okl_pack_shape(algebra, value->modes, false, room);
    room->array = value->array;
    return room;
  }
  okl_copy_mapping(room, value);
  for (int i = 0; i < room->count; ++i) room->modes[i].is_strided = true;
  okl_bounds_of(algebra, room);
  return room;
}
