/* A layout as a function: from coordinates to indices and back, its slices, and the bounds of its indices. */
#include "okl/layout/layout.h"

okl_amount okl_apply_swizzle(okl_algebra *algebra, okl_swizzle swizzle, okl_amount index) {
  if (!swizzle.bits) return index;
  bool goes_down = swizzle.shift > 0;
  okl_amount distance = okl_known(goes_down ? swizzle.shift : -swizzle.shift);
  okl_amount mask = okl_known(((INT64_C(1) << swizzle.bits) - 1) << swizzle.base);
  okl_amount flips = goes_down ? okl_calculate(algebra, index, OKL_SHIFT_RIGHT, distance) : index;
  flips = okl_calculate(algebra, flips, OKL_BIT_AND, mask);
  if (!goes_down) flips = okl_calculate(algebra, flips, OKL_SHIFT_LEFT, distance);
  return okl_calculate(algebra, index, OKL_BIT_XOR, flips);
}

/* ---- Coordinates to indices ---- */

/* The index of the mode's element number `place`, with its first leaf counting fastest. */
static okl_amount index_at(okl_algebra *algebra, const okl_layout_mode *mode, okl_amount place) {
  if (!place.unknown) {
    okl_amount size = okl_mode_size(algebra, mode);
    if (place.factor < 0 || (!size.unknown && place.factor >= size.factor))
      okl_give_up(algebra, "the coordinate %A is outside %M, whose size is %A", place, mode, size);
  }
  if (!mode->rank) return okl_times(algebra, place, mode->stride);
  okl_mapping flat; /* Leaves that merge need no division. */
  okl_begin_mapping(&flat, NULL);
  if (place.unknown) {
    okl_put_coalesced(algebra, mode, &flat);
    mode = flat.modes;
  }
  okl_amount index = okl_known(0);
  okl_each_leaf (leaf, mode) {
    bool is_last = leaf == mode + mode->span - 1;
    okl_amount digit = is_last ? place : okl_calculate(algebra, place, OKL_REMAINDER, leaf->size);
    index = okl_add(algebra, index, okl_times(algebra, digit, leaf->stride));
    if (!is_last) place = okl_calculate(algebra, place, OKL_DIVIDE, leaf->size);
  }
  return index;
}

void okl_put_slice(okl_algebra *algebra, const okl_layout_mode *layout, const okl_layout_mode *coordinate,
                   okl_mapping *out) {
  if (coordinate->is_strided) okl_give_up(algebra, "%M is a layout, not a coordinate", coordinate);
  if (coordinate->is_blank) {
    okl_put_mode(algebra, out, layout);
  } else if (!coordinate->rank) {
    out->offset = okl_add(algebra, out->offset, index_at(algebra, layout, coordinate->size));
  } else {
    if (coordinate->rank != okl_rank_of(layout))
      okl_give_up(algebra, "the coordinate %M has rank %d, but %M has rank %d", coordinate, coordinate->rank,
                  layout, okl_rank_of(layout));
    const okl_layout_mode *part = coordinate + 1;
    okl_each_mode (mode, layout) {
      okl_put_slice(algebra, mode, part, out);
      part += part->span;
    }
  }
}

void okl_slice(okl_algebra *algebra, const okl_mapping *layout, const okl_layout_mode *coordinate,
               okl_mapping *out) {
  okl_begin_mapping(out, layout);
  int tuple = okl_open_tuple(algebra, out);
  okl_put_slice(algebra, layout->modes, coordinate, out);
  if (coordinate->is_blank || out->count == 1) okl_close_briefly(out, tuple);
  else okl_close_tuple(out, tuple, true);
}

okl_amount okl_index_of(okl_algebra *algebra, const okl_mapping *layout, const okl_layout_mode *coordinate) {
  okl_mapping point;
  okl_begin_mapping(&point, layout);
  okl_put_slice(algebra, layout->modes, coordinate, &point);
  if (point.count)
    okl_give_up(algebra, "%M has a blank, so it names a slice and not one element", coordinate);
  return okl_apply_swizzle(algebra, layout->swizzle, point.offset);
}

/* ---- Indices to coordinates ---- */

void okl_coordinate_of(okl_algebra *algebra, const okl_mapping *layout, okl_amount index, okl_mapping *out) {
  okl_ranked_leaf leaves[OKL_MOST_MODES];
  int count = okl_sort_leaves(algebra, layout->modes, leaves);
  okl_amount reached = okl_known(0);
  for (const okl_ranked_leaf *leaf = leaves; leaf < leaves + count; ++leaf) {
    if (okl_both_known(reached, leaf->stride) && reached.factor >= leaf->stride.factor)
      okl_give_up(algebra, "the modes of %M overlap or interleave", layout->modes);
    okl_amount last = okl_add(algebra, leaf->size, okl_known(-1));
    reached = okl_add(algebra, reached, okl_times(algebra, last, leaf->stride));
  }

  okl_unzip_layout(layout->modes, false, out);
  for (int i = 0; i < out->count; ++i) out->modes[i].size = okl_known(0);
  okl_amount rest = okl_add(algebra, okl_apply_swizzle(algebra, layout->swizzle, index),
                            okl_times(algebra, layout->offset, okl_known(-1)));
  bool is_missing = false;
  while (count--) {
    const okl_ranked_leaf *leaf = &leaves[count];
    okl_amount digit = okl_calculate(algebra, rest, OKL_DIVIDE, leaf->stride);
    is_missing |=
        okl_both_known(digit, leaf->size) && (digit.factor < 0 || digit.factor >= leaf->size.factor);
    out->modes[leaf->position].size = digit;
    rest = okl_calculate(algebra, rest, OKL_REMAINDER, leaf->stride);
  }
  if (is_missing || (!rest.unknown && rest.factor))
    okl_give_up(algebra, "no coordinate of %M has the index %A", layout->modes, index);
}

/* ---- Bounds ---- */

/* A swizzle moves indices only within aligned blocks of this many. */
static int64_t block_of(okl_swizzle swizzle) {
  return INT64_C(1) << (swizzle.base + swizzle.bits + (swizzle.shift < 0 ? -swizzle.shift : 0));
}

/* The lowest index that it moves. */
static int64_t first_moved(okl_swizzle swizzle) {
  return INT64_C(1) << (swizzle.base + (swizzle.shift > 0 ? swizzle.shift : 0));
}

okl_amount okl_cosize(okl_algebra *algebra, const okl_mapping *layout) {
  okl_amount end = okl_add(algebra, layout->offset, okl_known(1));
  okl_each_leaf (leaf, layout->modes)
    if (leaf->stride.factor > 0)
      end = okl_add(algebra, end,
                    okl_times(algebra, okl_add(algebra, leaf->size, okl_known(-1)), leaf->stride));
  bool stays = !end.unknown && end.factor > 0 && end.factor <= first_moved(layout->swizzle);
  if (!layout->swizzle.bits || stays) return end;
  okl_amount block = okl_known(block_of(layout->swizzle));
  return okl_times(algebra, okl_ceiling_quotient(algebra, end, block), block);
}

okl_index_bounds okl_bounds_of(okl_algebra *algebra, const okl_mapping *layout) {
  okl_amount least = layout->offset.unknown ? okl_known(0) : layout->offset, most = least,
             size = okl_known(1);
  okl_each_leaf (leaf, layout->modes) {
    if (leaf->size.unknown) continue;
    size = okl_times(algebra, size, leaf->size);
    if (leaf->stride.unknown) continue;
    okl_amount *end = leaf->stride.factor < 0 ? &least : &most;
    *end = okl_add(algebra, *end, okl_times(algebra, okl_known(leaf->size.factor - 1), leaf->stride));
  }
  int64_t within = block_of(layout->swizzle) - 1;
  if (least.factor >= 0 && most.factor < first_moved(layout->swizzle)) within = 0;
  return (okl_index_bounds){least.factor & ~within, most.factor | within};
}
