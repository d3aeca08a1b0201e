/* Random ranges over random views against plain loops. LOOP_CASES=N runs N cases on each device, and
 * LOOP_SEED names the first. */
#include "tests/support/arrays.h"

enum { MOST_RANK = 5, MOST_SIZE = 700 };

static uint64_t random_state;

static int64_t below(int64_t limit) {
  random_state = random_state * 6364136223846793005u + 1442695040888963407u;
  return (int64_t)((random_state >> 33) % (uint64_t)limit);
}

/* Each iteration adds a code of its indices to its own element of a view, and to a sum and an ordered hash.
 */
typedef struct trial {
  okl_device *device;
  okl_parallel_loop loop;
  int rank;
  bool is_tiled;
  okl_array_format format;
  int64_t strides[MOST_RANK], bounds[MOST_RANK], counts[MOST_RANK], values[MOST_RANK][MOST_SIZE];
  int64_t elements;
} trial;

typedef struct hash {
  uint64_t value, power;
} hash;
static const char preamble[] =
    "typedef struct { ulong value, power; } hash;\n"
    "hash chain(hash a, hash b) { return {a.value * b.power + b.value, a.power * b.power}; }";

/* Its axes lie in any order, with gaps and either way round. */
static void choose_view(trial *t) {
  static const int64_t longest[] = {MOST_SIZE, 90, 24, 9, 6};
  t->format = (okl_array_format){.dtype = OKL_DOUBLE, .shape.rank = t->rank, .strides = t->strides};
  t->elements = 1;
  for (int k = 0, first = (int)below(t->rank); k < t->rank; ++k) {
    int axis = (first + k) % t->rank;
    int64_t size = t->format.shape.size[axis] = 1 + below(longest[t->rank - 1]);
    int64_t stride = t->elements * (below(4) ? 1 : 2);
    t->strides[axis] = below(4) ? stride : -stride;
    if (t->strides[axis] < 0) t->format.offset += stride * (size - 1);
    t->elements = stride * size;
  }
}

static void choose_range(trial *t, int axis) {
  static const char *const names[] = {"a", "b", "c", "d", "e"};
  int64_t size = t->format.shape.size[axis], margin = size / 4 + 1, step = below(2) ? 1 : 1 + below(6);
  int64_t low = t->bounds[axis] + below(margin), high = t->bounds[axis] + size - below(margin);
  if (!below(40)) high = low - below(3);
  okl_loop_range *range = &t->loop.ranges[axis];
  *range = below(3)
               ? (okl_loop_range){.index = names[axis], .start = low, .stop = high, .step = step}
               : (okl_loop_range){.index = names[axis], .start = high - 1, .stop = low - 1, .step = -step};
  int64_t *values = t->values[axis], count = 0;
  for (int64_t i = range->start; range->step > 0 ? i < range->stop : i > range->stop; i += range->step)
    values[count++] = i;
  t->counts[axis] = count;
  if (t->is_tiled && below(2)) range->tile = 1 + (int)below(t->rank < 3 ? 15 : 3);
  if (below(5)) return;
  int16_t reversed[MOST_SIZE];
  for (int64_t i = count; i > 0; --i) {
    int64_t picked = below(i);
    reversed[count - i] = (int16_t)values[picked];
    values[picked] = values[i - 1];
    values[i - 1] = reversed[count - i];
  }
  okl_array *stored = MADE(okl_array_from(t->device, OKL_INT16, OKL_SHAPE(count), reversed, out));
  range->indices = MADE(okl_array_flip(stored, OKL_ALL_AXES, out));
}

static void run_plainly(const trial *t, double *y, long *total, hash *ordered) {
  int64_t iterations = 1;
  for (int axis = 0; axis < t->rank; ++axis) iterations *= t->counts[axis];
  for (int64_t flat = 0; flat < iterations; ++flat) {
    int64_t left = flat, code = 1, offset = t->format.offset;
    for (int k = 0; k < t->rank; ++k) {
      int axis = t->loop.order == OKL_FORTRAN_ORDER ? k : t->rank - 1 - k;
      int64_t index = t->values[axis][left % t->counts[axis]];
      left /= t->counts[axis];
      code += index * (1 + 100 * axis);
      offset += (index - t->bounds[axis]) * t->strides[axis];
    }
    y[offset] += (double)code;
    *total += code;
    *ordered = (hash){ordered->value * 31 + (uint64_t)code, ordered->power * 31};
  }
}

static void run_case(okl_device *device, long seed) {
  random_state = (uint64_t)seed * 0x9e3779b97f4a7c15u;
  trial t = {.device = device, .rank = 1 + (int)(seed % MOST_RANK), .loop.preamble = preamble};
  t.is_tiled = !below(3);
  t.loop.order = (okl_array_order)below(2);
  t.loop.schedule = (okl_schedule)below(3);
  t.loop.index_type = below(3) ? OKL_INT64 : OKL_INT32;
  t.loop.lower_bounds = below(2) ? (const int64_t *const[]){t.bounds} : NULL;
  choose_view(&t);
  const char *code = "const long code = 1", *element = "y";
  for (int axis = 0; axis < t.rank; ++axis) {
    t.bounds[axis] = t.loop.lower_bounds ? below(21) - 10 : t.loop.order == OKL_FORTRAN_ORDER;
    choose_range(&t, axis);
    code = format_text("%s + %c * %d", code, 'a' + axis, 1 + 100 * axis);
    element = format_text("%s[%c]", element, 'a' + axis);
  }

  double *expected = calloc((size_t)t.elements, sizeof *expected);
  long total = 1, expected_total = 0;
  hash ordered, expected_hash = {0, 1};
  run_plainly(&t, expected, &expected_total, &expected_hash);
  okl_memory *memory = guarded_memory(device, OKL_DOUBLE, (size_t)t.elements, NULL);
  okl_array *y = MADE(okl_array_adapt(memory, &t.format, out));
  const char *body = format_text("%s; %s += code;", code, element), *name = format_text("seed %ld", seed);
  if (seed % 2) {
    cr_assert_eq(okl_parallel_for(&t.loop, body, y), OKL_OK, "%s: %s", name, okl_error_message());
  } else {
    body = format_text("%s total += code; ordered = (hash){(ulong)code, 31};", body);
    cr_assert_eq(okl_parallel_reduce(&t.loop, "sum(total), chain(ordered, {0, 1})", body, y, &total,
                                     OKL_STRUCT_RESULT(hash, ordered)),
                 OKL_OK, "%s: %s", name, okl_error_message());
    cr_expect_eq(total, expected_total, "%s", name);
    cr_expect_eq(ordered.power, expected_hash.power, "%s", name);
    if (!t.is_tiled || t.rank == 1) cr_expect_eq(ordered.value, expected_hash.value, "%s", name);
  }
  okl_array_format whole = {.dtype = OKL_DOUBLE, .shape = OKL_SHAPE(t.elements)};
  expect_all(MADE(okl_array_adapt(memory, &whole, out)), expected, t.elements, name);
  free_arrays();
  okl_memory_free(memory);
  free(expected);
}

Test(parallel_for_random, ranges_agree_with_plain_loops) {
  const char *cases = getenv("LOOP_CASES"), *first = getenv("LOOP_SEED");
  long seed = first ? strtol(first, NULL, 10) : 1;
  for_each_device(device) {
    long count = cases ? strtol(cases, NULL, 10) : okl_device_describe(device).separate_memory ? 1 : 6;
    for (long end = seed + count; seed < end; ++seed) run_case(device, seed);
  }
}
