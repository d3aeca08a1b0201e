/* Random views, expressions and reductions against plain C. Every value is a small integer, so any order of
 * summing is exact. ARRAY_CASES=N runs N cases of each test on each device, and ARRAY_SEED names the first.
 */
#include "tests/support/arrays.h"

TestSuite(array_random, .fini = free_arrays);

enum { POOL = 1 << 20 };

/* ---- Arrays with their expected elements, in C order ---- */

typedef struct model {
  okl_array *array;
  okl_shape shape;
  double *values;
} model;

static struct {
  uint64_t random;
  okl_device *device;
  model pool; /* The vector that all leaves view. */
  void *blocks[4096];
  size_t block_count;
} state;

static int64_t below(int64_t limit) {
  state.random = state.random * 6364136223846793005u + 1442695040888963407u;
  return (int64_t)((state.random >> 33) % (uint64_t)limit);
}

static int64_t count_of(okl_shape shape) {
  int64_t count = 1;
  for (int axis = 0; axis < shape.rank; ++axis) count *= shape.size[axis];
  return count;
}

static model new_model(okl_array *array, okl_shape shape) {
  cr_assert_lt(state.block_count, COUNT_OF(state.blocks));
  return (model){array, shape,
                 state.blocks[state.block_count++] = calloc((size_t)count_of(shape) + 1, sizeof(double))};
}

static okl_shape indices_of(okl_shape shape, int64_t flat) {
  for (int axis = shape.rank; axis-- > 0;) {
    int64_t size = shape.size[axis];
    shape.size[axis] = flat % size;
    flat /= size;
  }
  return shape;
}

/* It broadcasts. */
static double *element(model of, okl_shape indices) {
  int64_t flat = 0;
  for (int axis = 0; axis < of.shape.rank; ++axis)
    flat = flat * of.shape.size[axis] +
           (of.shape.size[axis] > 1 ? indices.size[indices.rank - of.shape.rank + axis] : 0);
  return &of.values[flat];
}

#define each_element(at, i, of)                                                                              \
  for (int64_t i = 0, count_ = count_of((of).shape); i < count_; ++i)                                        \
    for (okl_shape at = indices_of((of).shape, i); at.rank >= 0; at.rank = -1)

static okl_shape with_size(okl_shape shape, int axis, int64_t size) {
  shape.size[axis] = size;
  return shape;
}

static okl_shape with_new_axis(okl_shape shape, int axis, int64_t size) {
  for (int k = shape.rank++; k > axis; --k) shape.size[k] = shape.size[k - 1];
  return with_size(shape, axis, size);
}

/* ---- Views. Each asks `source` for what it needs to give a shape. ---- */

typedef model maker(okl_shape shape, int depth);

static model sliced(maker *source, okl_shape shape, int depth) {
  okl_index indices[OKL_MAX_RANK];
  okl_shape whole = shape;
  for (int axis = 0; axis < shape.rank; ++axis) {
    int64_t size = shape.size[axis],
            step = below(3) ? 1 : LIST(int, -1, 2, -2, 3, 5)[below(size > 20 ? 3 : 5)];
    int64_t span = size ? (size - 1) * llabs(step) + 1 : 0, before = below(2),
            length = before + span + below(2);
    int64_t start = step > 0 ? before : before + span - 1, stop = step > 0 ? before + span : before - 1;
    indices[axis] = (okl_index){OKL_INDEX_RANGE, start - (below(2) && start < length ? length : 0),
                                stop < 0 ? OKL_OMITTED : stop, step};
    if (!size) indices[axis] = (okl_index){OKL_INDEX_RANGE, 1, 1, step};
    whole.size[axis] = length;
  }
  model from = source(whole, depth),
        to = new_model(MADE(okl_array_slice(from.array, shape.rank, indices, out)), shape);
  each_element (at, i, to) {
    for (int axis = 0; axis < shape.rank; ++axis)
      at.size[axis] =
          (indices[axis].start + whole.size[axis]) % whole.size[axis] + at.size[axis] * indices[axis].step;
    to.values[i] = *element(from, at);
  }
  return to;
}

static model transposed(maker *source, okl_shape shape, int depth) {
  okl_axes axes = {.count = shape.rank};
  for (int k = 0; k < shape.rank; ++k) {
    int other = (int)below(k + 1);
    axes.axis[k] = axes.axis[other];
    axes.axis[other] = k;
  }
  okl_shape whole = shape;
  for (int k = 0; k < shape.rank; ++k) whole.size[axes.axis[k]] = shape.size[k];
  model from = source(whole, depth), to = new_model(MADE(okl_array_transpose(from.array, axes, out)), shape);
  each_element (at, i, to) {
    for (int k = 0; k < shape.rank; ++k) whole.size[axes.axis[k]] = at.size[k];
    to.values[i] = *element(from, whole);
  }
  return to;
}

static model reshaped(maker *source, okl_shape shape, int depth) {
  int64_t count = count_of(shape), factor = 2 + below(4);
  okl_shape whole = count % factor || below(3) == 0 ? OKL_SHAPE(count) : OKL_SHAPE(factor, count / factor);
  model to = source(whole, depth);
  return (model){MADE(okl_array_reshape(to.array, shape, OKL_C_ORDER, out)), shape, to.values};
}

static model part_of_pool(okl_shape shape, int depth) {
  (void)depth;
  int64_t count = count_of(shape), start = below(4) || count > POOL / 3 ? below(3) : count + 2;
  if (start + count > state.pool.shape.size[0]) cr_assert_fail("the pool is too small for %ld", (long)count);
  okl_array *pool = state.pool.array, *part = FORMULA("pool[start : start + count]", pool, start, count);
  return (model){MADE(okl_array_reshape(part, shape, OKL_C_ORDER, out)), shape, state.pool.values + start};
}

static model turned_part(okl_shape shape, int depth) {
  return below(3) ? part_of_pool(shape, depth) : transposed(part_of_pool, shape, depth);
}
static model leaf(okl_shape shape, int depth) {
  return below(2) ? turned_part(shape, depth) : sliced(turned_part, shape, depth);
}

/* ---- Expressions ---- */

static model expression(okl_shape shape, int depth);

static model broadcastable(okl_shape shape, int depth) {
  if (below(2)) return expression(shape, depth);
  okl_shape small = {0};
  for (int axis = (int)below(shape.rank + 1) / 2; axis < shape.rank; ++axis)
    small.size[small.rank++] = below(2) ? 1 : shape.size[axis];
  return expression(small, depth);
}

static model combined(okl_shape shape, int depth) {
  model first = expression(shape, depth), second = broadcastable(shape, depth);
  okl_array *a = first.array, *b = second.array;
  int which = (int)below(4), k = (int)below(5) - 2;
  model to = new_model(
      FORMULA(LIST(const char *, "a + b", "b - k * a", "maximum(a, b)", "where(b > k, a, -b)")[which], a, b,
              k),
      shape);
  each_element (at, i, to) {
    double x = first.values[i], y = *element(second, at);
    to.values[i] = LIST(double, x + y, y - k * x, fmax(x, y), y > k ? x : -y)[which];
  }
  return to;
}

static model moved(okl_shape shape, int depth, int axis) {
  model from = expression(shape, depth);
  int64_t size = shape.size[axis], distance = below(2) ? below(5) - 2 : below(4 * size + 1) - 2 * size;
  bool rolls = below(2);
  model to = new_model(
      MADE(rolls ? okl_array_roll(from.array, distance, axis, out)
                 : okl_array_shift(from.array, distance, axis - shape.rank, okl_term_int32(7), out)),
      shape);
  each_element (at, i, to) {
    int64_t k = at.size[axis] - distance;
    to.values[i] =
        rolls || (k >= 0 && k < size) ? *element(from, with_size(at, axis, (k % size + size) % size)) : 7;
  }
  return to;
}

static model joined(okl_shape shape, int depth, int axis) {
  int64_t cut = below(shape.size[axis] + 1);
  model a = expression(with_size(shape, axis, cut), depth),
        b = expression(with_size(shape, axis, shape.size[axis] - cut), depth);
  model to =
      new_model(MADE(okl_array_concatenate(2, LIST(const okl_array *, a.array, b.array), axis, out)), shape);
  each_element (at, i, to)
    to.values[i] =
        at.size[axis] < cut ? *element(a, at) : *element(b, with_size(at, axis, at.size[axis] - cut));
  return to;
}

static model taken(okl_shape shape, int depth, int axis) {
  int64_t size = 1 + below(5);
  model from = expression(with_size(shape, axis, size), depth),
        picks = new_model(NULL, OKL_SHAPE(shape.size[axis]));
  for (int64_t i = 0; i < shape.size[axis]; ++i) picks.values[i] = (double)(below(2 * size) - size);
  okl_array *reals = MADE(okl_array_from(state.device, OKL_DOUBLE, picks.shape, picks.values, out));
  picks.array = FORMULA("int64(reals)", reals);
  model to = new_model(MADE(okl_array_take(from.array, picks.array, axis, out)), shape);
  each_element (at, i, to)
    to.values[i] = *element(from, with_size(at, axis, ((int64_t)picks.values[at.size[axis]] + size) % size));
  return to;
}

static model scan_of(model from, okl_reduction how, int axis, okl_scan_kind kind) {
  int64_t size = from.shape.size[axis], lag = kind != OKL_SCAN_INCLUSIVE;
  model to = new_model(MADE(okl_array_scan(how, from.array, axis, kind, OKL_BYTE, out)),
                       with_size(from.shape, axis, size + (kind == OKL_SCAN_BOTH_ENDS)));
  each_element (at, i, to) {
    int64_t k = at.size[axis];
    double added = k < lag ? 0 : *element(from, with_size(at, axis, k - lag)),
           before = k ? *element(to, with_size(at, axis, k - 1)) : 0;
    to.values[i] = !k ? added : how == OKL_REDUCE_SUM ? before + added : fmax(before, added);
  }
  return to;
}

static model scanned(okl_shape shape, int depth, int axis) {
  okl_scan_kind kind = (okl_scan_kind)below(shape.size[axis] ? 3 : 2);
  model from = expression(with_size(shape, axis, shape.size[axis] - (kind == OKL_SCAN_BOTH_ENDS)), depth);
  return scan_of(from, kind == OKL_SCAN_INCLUSIVE && below(2) ? OKL_REDUCE_MAX : OKL_REDUCE_SUM, axis, kind);
}

/* Takes in the element at `place`. `best` is the least or greatest so far. */
static double fold(okl_reduction how, double total, double *best, double value, double place) {
  bool is_best =
      place == 0 || (how == OKL_REDUCE_MIN || how == OKL_REDUCE_ARGMIN ? value < *best : value > *best);
  if (is_best) *best = value;
  switch (how) {
  case OKL_REDUCE_SUM: return total + value;
  case OKL_REDUCE_MIN:
  case OKL_REDUCE_MAX: return *best;
  case OKL_REDUCE_ARGMIN:
  case OKL_REDUCE_ARGMAX: return is_best ? place : total;
  case OKL_REDUCE_COUNT_NONZERO: return total + (value != 0);
  case OKL_REDUCE_FIND_FIRST: return total < 0 && value != 0 ? place : total;
  default: return value != 0 ? place : total;
  }
}

static okl_reduction any_reduction(void) {
  return LIST(okl_reduction, OKL_REDUCE_SUM, OKL_REDUCE_SUM, OKL_REDUCE_MIN, OKL_REDUCE_MAX,
              OKL_REDUCE_ARGMIN, OKL_REDUCE_ARGMAX, OKL_REDUCE_COUNT_NONZERO, OKL_REDUCE_FIND_FIRST,
              OKL_REDUCE_FIND_LAST)[below(9)];
}

static model reduction_of(model from, okl_reduction how, unsigned reduced) {
  okl_axes axes = {0};
  okl_shape kept = from.shape, left = {0};
  for (int axis = 0; axis < kept.rank; ++axis) {
    if (reduced >> axis & 1) kept.size[axes.axis[axes.count++] = axis] = 1;
    else left.size[left.rank++] = kept.size[axis];
  }
  model to = new_model(MADE(okl_array_reduce(how, from.array, axes, false, OKL_BYTE, out)), kept);
  model best = new_model(NULL, kept), places = new_model(NULL, kept);
  each_element (at, i, to) to.values[i] = how >= OKL_REDUCE_FIND_FIRST ? -1 : 0;
  each_element (at, i, from)
    *element(to, at) =
        fold(how, *element(to, at), element(best, at), from.values[i], (*element(places, at))++);
  return (model){to.array, left, to.values};
}

static model reduced(okl_shape shape, int depth) {
  int axis = (int)below(shape.rank + 1);
  return reduction_of(expression(with_new_axis(shape, axis, 1 + below(count_of(shape) > 40 ? 3 : 20)), depth),
                      any_reduction(), 1u << axis);
}

static model expression(okl_shape shape, int depth) {
  if (depth-- <= 0 || count_of(shape) > 3000 || shape.rank > 4) return leaf(shape, 0);
  int axis = shape.rank ? (int)below(shape.rank) : 0;
  switch (below(shape.rank ? 14 : 8)) {
  case 0: return sliced(expression, shape, depth);
  case 1: return transposed(expression, shape, depth);
  case 2: return reshaped(expression, shape, depth);
  case 3: return reduced(shape, depth);
  case 8:
  case 9: return moved(shape, depth, axis);
  case 10: return joined(shape, depth, axis);
  case 11: return taken(shape, depth, axis);
  case 12: return scanned(shape, depth, axis);
  default: return combined(shape, depth);
  }
}

/* ---- Cases ---- */

static void fill_pool(okl_dtype dtype) {
  state.pool = new_model(MADE(okl_array_empty(state.device, dtype, OKL_SHAPE(POOL), OKL_C_ORDER, out)),
                         OKL_SHAPE(POOL));
  for (int64_t i = 0; i < POOL; ++i) state.pool.values[i] = (double)(below(7) - 3);
  assert_ok(okl_array_write(state.pool.array, OKL_DOUBLE, state.pool.values));
}

static void run_cases(void run(const char *name), int on_host, int elsewhere) {
  const char *cases = getenv("ARRAY_CASES"), *seed = getenv("ARRAY_SEED");
  long next = seed ? strtol(seed, NULL, 10) : 1;
  for_each_device(device) {
    long count = cases                                         ? strtol(cases, NULL, 10)
                 : okl_device_describe(device).separate_memory ? elsewhere
                                                               : on_host;
    for (long end = next + count; next < end; ++next) {
      state.random = (uint64_t)next * 0x9e3779b97f4a7c15u;
      state.device = device;
      fill_pool(below(3) ? OKL_DOUBLE : OKL_INT32);
      run(format_text("the case of seed %ld", next));
      free_arrays();
      while (state.block_count) free(state.blocks[--state.block_count]);
    }
  }
}

/* The target is a view of the pool too, so it often overlaps what is read. */
static void assign_expression(const char *name) {
  okl_shape shape = {.rank = (int)below(5)};
  for (int axis = 0; axis < shape.rank; ++axis)
    shape.size[axis] = below(30) ? 1 + below(shape.rank < 3 ? 40 : 5) : 0;
  model source = expression(shape, 3), pool = state.pool, expected = new_model(NULL, pool.shape);
  state.pool.values = expected.values;
  for (int64_t i = 0; i < POOL; ++i) expected.values[i] = (double)i;
  model target = leaf(shape, 0), places = new_model(NULL, shape);
  memcpy(places.values, target.values, (size_t)count_of(shape) * sizeof(double));
  memcpy(expected.values, pool.values, POOL * sizeof(double));
  each_element (at, i, places) expected.values[(int64_t)places.values[i]] = source.values[i];
  cr_assert_eq(okl_array_assign(NULL, target.array, okl_term_of(source.array)), OKL_OK, "%s: %s", name,
               okl_error_message());
  expect_all(pool.array, expected.values, POOL, name);
}

Test(array_random, assignments_of_expressions_agree_with_plain_c) { run_cases(assign_expression, 10, 1); }

/* Large enough to be split, with long and short axes in any order. */
static void fold_large_array(const char *name) {
  okl_shape shape = {.rank = 1 + (int)below(3)};
  for (int axis = 0; axis < shape.rank; ++axis) shape.size[axis] = 1 + below(below(2) ? 6 : 100);
  int axis = (int)below(shape.rank);
  if (below(4)) shape.size[axis] = 1 + (70000 + below(50000)) / count_of(with_size(shape, axis, 1));
  model from = below(3)                  ? turned_part(shape, 0)
               : count_of(shape) < 10000 ? leaf(shape, 0)
                                         : part_of_pool(shape, 0);
  model to = below(3) ? reduction_of(from, any_reduction(),
                                     1u << below(shape.rank) | (unsigned)below(1 << shape.rank) * below(2))
                      : scan_of(from, OKL_REDUCE_SUM, (int)below(shape.rank), (okl_scan_kind)below(3));
  expect_all(to.array, to.values, count_of(to.shape), name);
}

Test(array_random, large_reductions_and_scans_agree_with_plain_c) { run_cases(fold_large_array, 6, 1); }
