/* The operations from which the others are made: coalescing, composition, complement and the inverses. */
#include "okl/layout/layout.h"

static const okl_amount zero = {0, NULL}, one = {1, NULL};

/* The end of a message that says why one amount is not known to divide another. */
static const char *does_not_divide(okl_amount a, okl_amount b) {
  return okl_both_known(a, b) ? "does not divide" : "is not known before run time to divide";
}

/* ---- Coalescing ---- */

/* Adds a leaf to the open tuple, as a part of the one before if it continues that. */
static void merge_leaf(okl_algebra *algebra, okl_mapping *out, int tuple, okl_amount size,
                       okl_amount stride) {
  if (okl_amount_is(size, 1)) return;
  okl_layout_mode *last = &out->modes[out->count - 1];
  int64_t next;
  if (out->count > tuple + 1 && !__builtin_mul_overflow(last->size.factor, last->stride.factor, &next) &&
      next == stride.factor && okl_same_amount(okl_times(algebra, last->size, last->stride), stride))
    last->size = okl_times(algebra, last->size, size);
  else okl_put_leaf(algebra, out, size, stride);
}

void okl_put_coalesced(okl_algebra *algebra, const okl_layout_mode *layout, okl_mapping *out) {
  int tuple = okl_open_tuple(algebra, out);
  okl_each_leaf (leaf, layout) merge_leaf(algebra, out, tuple, leaf->size, leaf->stride);
  okl_close_briefly(out, tuple);
}

void okl_put_filtered(okl_algebra *algebra, const okl_layout_mode *layout, okl_mapping *out) {
  int tuple = okl_open_tuple(algebra, out);
  okl_each_leaf (leaf, layout)
    if (leaf->stride.factor) merge_leaf(algebra, out, tuple, leaf->size, leaf->stride);
  okl_close_briefly(out, tuple);
}

/* ---- Composition ----
 * An index of B is a number whose digits are coordinates in the leaves of A. Each leaf of B must step evenly
 * through those digits, and the sum of all of them must never carry; then A(B(c)) is linear in c. */

typedef struct composition {
  okl_algebra *algebra;
  okl_mapping a;                      /* Coalesced. Its last leaf has no end. */
  okl_amount highest[OKL_MOST_MODES]; /* The greatest digit that B puts in each leaf of A. */
} composition;

/* Steps of one leaf of B are known to fit. So do those of another, if it steps over all that came before. */
static void claim_digits(composition *c, const okl_layout_mode *leaf, okl_amount count, okl_amount step) {
  okl_algebra *algebra = c->algebra;
  okl_amount *highest = &c->highest[leaf - c->a.modes], before = *highest;
  *highest = okl_add(algebra, before, okl_times(algebra, okl_add(algebra, count, okl_known(-1)), step));
  if (okl_amount_is(before, 0)) return;
  bool is_known = okl_both_known(*highest, leaf->size);
  bool fits = is_known ? highest->factor < leaf->size.factor
                       : !before.unknown && before.factor < step.factor &&
                             okl_divides(okl_times(algebra, count, step), leaf->size);
  if (!fits)
    okl_give_up(algebra,
                "the modes of the second together reach %A in the mode %M, so the result %s no layout",
                *highest, leaf, is_known ? "is" : "may be");
}

/* How many of `count` steps fall within the leaf before they move on to the next. */
static okl_amount steps_within(okl_algebra *algebra, const okl_layout_mode *leaf, okl_amount count,
                               okl_amount step) {
  if (okl_both_known(count, step) && !leaf->size.unknown &&
      count.factor - 1 <= (leaf->size.factor - 1) / step.factor)
    return count;
  if (!okl_divides(step, leaf->size))
    okl_give_up(algebra, "the stride %A %s the extent of the mode %M, or the other way round", step,
                does_not_divide(step, leaf->size), leaf);
  okl_amount room = okl_calculate(algebra, leaf->size, OKL_DIVIDE, step);
  if (okl_divides(count, room)) return count;
  if (!okl_divides(room, count))
    okl_give_up(algebra, "the mode %M holds %A steps of %A, which %s the extent %A", leaf, room, step,
                does_not_divide(room, count), count);
  return room;
}

static void compose_leaf(composition *c, okl_amount count, okl_amount step, okl_mapping *out) {
  okl_algebra *algebra = c->algebra;
  const okl_layout_mode *last = &c->a.modes[c->a.count - 1];
  if (step.factor < 0) okl_give_up(algebra, "the second has the negative stride %A", step);
  int tuple = okl_open_tuple(algebra, out);
  for (const okl_layout_mode *leaf = okl_leaf_from(c->a.modes); leaf < last; ++leaf) {
    if (okl_amount_is(count, 1) || okl_divides(leaf->size, step)) {
      step = okl_ceiling_quotient(algebra, step, leaf->size);
      continue;
    }
    okl_amount taken = steps_within(algebra, leaf, count, step);
    claim_digits(c, leaf, taken, step);
    okl_put_leaf(algebra, out, taken, okl_times(algebra, step, leaf->stride));
    count = okl_calculate(algebra, count, OKL_DIVIDE, taken);
    step = one;
  }
  if (!okl_amount_is(count, 1) || out->count == tuple + 1)
    okl_put_leaf(algebra, out, count, okl_times(algebra, step, last->stride));
  okl_close_briefly(out, tuple);
}

static void compose_mode(composition *c, const okl_layout_mode *b, okl_mapping *out) {
  if (!b->rank) {
    compose_leaf(c, b->size, b->stride, out);
    return;
  }
  int tuple = okl_open_tuple(c->algebra, out);
  okl_each_mode (mode, b) compose_mode(c, mode, out);
  okl_close_tuple(out, tuple, true);
}

void okl_put_composition(okl_algebra *algebra, const okl_layout_mode *a, const okl_layout_mode *b,
                         okl_mapping *out) {
  composition c;
  c.algebra = algebra;
  okl_begin_mapping(&c.a, NULL);
  okl_put_coalesced(algebra, a, &c.a);
  for (int i = 0; i < c.a.count; ++i) c.highest[i] = zero;
  compose_mode(&c, b, out);
}

/* ---- Complement and inverses, which take the leaves in the order of their strides ---- */

static bool comes_after(okl_algebra *algebra, const okl_ranked_leaf *a, const okl_layout_mode *b) {
  if (okl_same_amount(a->stride, b->stride))
    return okl_both_known(a->size, b->size) && a->size.factor > b->size.factor;
  if (okl_both_known(a->stride, b->stride)) return a->stride.factor > b->stride.factor;
  if (!okl_divides(a->stride, b->stride) && !okl_divides(b->stride, a->stride))
    okl_give_up(algebra, "the order of the strides %A and %A is not known before run time", a->stride,
                b->stride);
  return okl_divides(b->stride, a->stride);
}

int okl_sort_leaves(okl_algebra *algebra, const okl_layout_mode *layout, okl_ranked_leaf *out) {
  int count = 0;
  okl_amount place = one;
  okl_each_leaf (leaf, layout) {
    if (leaf->stride.factor && !okl_amount_is(leaf->size, 1)) {
      if (leaf->stride.factor < 0) okl_give_up(algebra, "the mode %M has a negative stride", leaf);
      int at = count++;
      for (; at && comes_after(algebra, &out[at - 1], leaf); --at) out[at] = out[at - 1];
      out[at] = (okl_ranked_leaf){leaf->size, leaf->stride, place, (int)(leaf - layout)};
    }
    place = okl_times(algebra, place, leaf->size);
  }
  return count;
}

/* Adds the gaps between the layout's leaves to the open tuple, and returns where the last leaf ends. Unless
 * `is_exact`, what is left of a gap stays unused. */
static okl_amount put_gaps(okl_algebra *algebra, const okl_layout_mode *layout, bool is_exact,
                           okl_mapping *out, int tuple) {
  okl_ranked_leaf leaves[OKL_MOST_MODES];
  okl_amount end = one;
  for (int count = okl_sort_leaves(algebra, layout, leaves), i = 0; i < count; ++i) {
    okl_amount stride = leaves[i].stride;
    bool has_room = okl_both_known(end, stride) && end.factor <= stride.factor;
    if (!okl_divides(end, stride) && (is_exact || !has_room))
      okl_give_up(algebra, "in %M, the mode %M spans %A, which %s the next stride, %A", layout,
                  layout + leaves[i - 1].position, end, does_not_divide(end, stride), stride);
    merge_leaf(algebra, out, tuple, okl_calculate(algebra, stride, OKL_DIVIDE, end), end);
    end = okl_times(algebra, leaves[i].size, stride);
  }
  return end;
}

void okl_put_complement(okl_algebra *algebra, const okl_layout_mode *layout, okl_amount bound,
                        okl_mapping *out) {
  if (bound.factor < 1) okl_give_up(algebra, "the bound must be at least 1, not %A", bound);
  int tuple = okl_open_tuple(algebra, out);
  okl_amount end = put_gaps(algebra, layout, true, out, tuple);
  merge_leaf(algebra, out, tuple, okl_ceiling_quotient(algebra, bound, end), end);
  okl_close_briefly(out, tuple);
}

void okl_put_repetitions(okl_algebra *algebra, const okl_layout_mode *layout, okl_amount count,
                         okl_mapping *out) {
  int tuple = okl_open_tuple(algebra, out);
  okl_amount end = put_gaps(algebra, layout, false, out, tuple), in_gaps = one;
  for (int i = tuple + 1; i < out->count; ++i) in_gaps = okl_times(algebra, in_gaps, out->modes[i].size);
  okl_each_leaf (leaf, layout)
    if (!leaf->stride.factor) count = okl_times(algebra, count, leaf->size);
  merge_leaf(algebra, out, tuple, okl_ceiling_quotient(algebra, count, in_gaps), end);
  okl_close_briefly(out, tuple);
}

void okl_put_right_inverse(okl_algebra *algebra, const okl_layout_mode *layout, okl_mapping *out) {
  okl_ranked_leaf leaves[OKL_MOST_MODES];
  int count = okl_sort_leaves(algebra, layout, leaves), tuple = okl_open_tuple(algebra, out);
  okl_amount end = one;
  for (int i = 0; i < count && okl_same_amount(leaves[i].stride, end); ++i) {
    merge_leaf(algebra, out, tuple, leaves[i].size, leaves[i].place);
    end = okl_times(algebra, end, leaves[i].size);
  }
  okl_close_briefly(out, tuple);
}

/* A gap that is a whole number of what lies below it gets coordinates of its own, past the layout's size. Any
 * other is padding, which widens the leaf below. */
void okl_put_left_inverse(okl_algebra *algebra, const okl_layout_mode *layout, okl_mapping *out) {
  okl_each_leaf (leaf, layout)
    if (!leaf->stride.factor && !okl_amount_is(leaf->size, 1))
      okl_give_up(algebra, "the mode %M gives many coordinates one index", leaf);
  okl_ranked_leaf leaves[OKL_MOST_MODES], below = {one, one, zero, 0};
  int count = okl_sort_leaves(algebra, layout, leaves), tuple = okl_open_tuple(algebra, out);
  okl_amount spare = okl_mode_size(algebra, layout);
  for (int i = 0; i < count; below = leaves[i++]) {
    okl_amount stride = leaves[i].stride, width = okl_calculate(algebra, stride, OKL_DIVIDE, below.stride);
    if (!okl_divides(below.stride, stride))
      okl_give_up(algebra, "the stride %A %s the next, %A", below.stride,
                  does_not_divide(below.stride, stride), stride);
    if (okl_divides(below.size, width)) {
      okl_amount gap = okl_calculate(algebra, width, OKL_DIVIDE, below.size);
      merge_leaf(algebra, out, tuple, below.size, below.place);
      merge_leaf(algebra, out, tuple, gap, spare);
      spare = okl_times(algebra, spare, gap);
    } else if (okl_both_known(width, below.size) && width.factor > below.size.factor) {
      merge_leaf(algebra, out, tuple, width, below.place);
    } else {
      okl_give_up(algebra, "the modes %M and %M %s", layout + below.position, layout + leaves[i].position,
                  okl_both_known(width, below.size) ? "overlap" : "may overlap at run time");
    }
  }
  merge_leaf(algebra, out, tuple, below.size, below.place);
  okl_close_briefly(out, tuple);
}
