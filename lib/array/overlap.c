/* Tells whether two strided sets of elements meet. Halves, columns and alternate elements of one array do
 * not, although their ranges do. */
#include "lib/array/fusion/fusion.h"
#include "lib/array/handle.h"

#include <stdlib.h>

enum { MOST_TRIES = 1000 }; /* The problem is NP-complete; past this we take it that they meet. */

/* Can a sum of stride * index, each index from 0 to `most`, lie from `low` to `high`? */
typedef struct equation {
  struct {
    int64_t stride, most;
  } terms[2 * OKL_MAX_RANK]; /* The largest stride first. */
  int count, tries;
  int64_t low, high;
} equation;

static void add_term(equation *sum, int64_t stride, int64_t most) {
  if (!stride || !most) return;
  if (stride < 0) {
    stride = -stride;
    sum->low += stride * most;
    sum->high += stride * most;
  }
  int at = 0;
  while (at < sum->count && sum->terms[at].stride > stride) ++at;
  if (at == sum->count || sum->terms[at].stride != stride) {
    memmove(&sum->terms[at + 1], &sum->terms[at], (size_t)(sum->count++ - at) * sizeof *sum->terms);
    sum->terms[at].stride = stride;
    sum->terms[at].most = 0;
  }
  sum->terms[at].most += most;
}

static int64_t common_divisor(int64_t a, int64_t b) { return b ? common_divisor(b, a % b) : a; }

static bool is_solvable(equation *sum, int first, int64_t low, int64_t high) {
  if (first == sum->count || high < 0) return low <= 0 && high >= 0;
  int64_t stride = sum->terms[first].stride, divisor = stride, rest = 0;
  for (int i = first + 1; i < sum->count; ++i) {
    rest += sum->terms[i].stride * sum->terms[i].most;
    divisor = common_divisor(divisor, sum->terms[i].stride);
  }
  if (high - high % divisor < low) return false;
  int64_t index = low > rest ? (low - rest + stride - 1) / stride : 0;
  for (; index <= sum->terms[first].most && index * stride <= high; ++index)
    if (++sum->tries > MOST_TRIES || is_solvable(sum, first + 1, low - index * stride, high - index * stride))
      return true;
  return false;
}

static bool meets(const okl_access *access, const okl_shape *shape, const okl_expr *target) {
  if (!access->store || !okl_stores_overlap(access->store, target->store)) return false;
  if (access->is_lookup) return true;
  int64_t bytes = okl_element_bytes(access->dtype), target_bytes = okl_element_bytes(target->dtype);
  int64_t distance = (int64_t)(target->store->address - access->store->address) +
                     target->offset * target_bytes - access->offset * bytes;
  equation sum = {.low = distance - (bytes - 1), .high = distance + (target_bytes - 1)};
  for (int axis = 0; axis < shape->rank; ++axis)
    add_term(&sum, access->strides[axis] * bytes, shape->size[axis] - 1);
  for (int axis = 0; axis < target->shape.rank; ++axis)
    add_term(&sum, -target->strides[axis] * target_bytes, target->shape.size[axis] - 1);
  return is_solvable(&sum, 0, sum.low, sum.high);
}

/* Two indices meet only if, along some axis, a step is no longer than the reach of the shorter steps. */
static bool meets_along(const okl_shape *shape, const int64_t *strides, int axis) {
  int64_t stride = llabs(strides[axis]), reach = 0;
  for (int other = 0; other < shape->rank; ++other)
    if (other != axis && llabs(strides[other]) <= stride)
      reach += llabs(strides[other]) * (shape->size[other] - 1);
  if (reach < stride) return false;
  equation sum = {.low = reach - stride, .high = reach - stride};
  for (int other = 0; other < shape->rank; ++other)
    if (llabs(strides[other]) <= stride)
      add_term(&sum, llabs(strides[other]),
               other == axis ? shape->size[axis] - 2 : 2 * (shape->size[other] - 1));
  return is_solvable(&sum, 0, sum.low, sum.high);
}

bool okl_overlaps_itself(const okl_shape *shape, const int64_t *strides) {
  for (int axis = 0; axis < shape->rank; ++axis)
    if (shape->size[axis] > 1 && meets_along(shape, strides, axis)) return okl_shape_count(shape) > 0;
  return false;
}

bool okl_reads_from(const okl_fusion *fusion, const okl_expr *target) {
  for (int i = 1; i < fusion->form.accesses; ++i)
    if (meets(&fusion->accesses[i], &fusion->shape, target)) return true;
  return false;
}

bool okl_array_overlaps(const okl_array *a, const okl_array *b) {
  okl_expr *left = a ? okl_expr_of(a) : NULL, *right = b ? okl_expr_of(b) : NULL;
  bool overlaps = left && right && left->kind == OKL_EXPR_STORED && right->kind == OKL_EXPR_STORED &&
                  okl_shape_count(&left->shape) && okl_shape_count(&right->shape);
  if (overlaps) {
    okl_access access = {.store = left->store, .dtype = left->dtype, .offset = left->offset};
    memcpy(access.strides, left->strides, sizeof access.strides);
    overlaps = meets(&access, &left->shape, right);
  }
  okl_expr_free(right);
  okl_expr_free(left);
  return overlaps;
}
