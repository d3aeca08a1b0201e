/* Fills arrays with constants, ramps, random numbers and permutations, alike on every machine. */
#include "bin/run/generate.h"

#include <math.h>
#include <string.h>

static bool put(const number_cursor *cursor, const recipe *how, long double value) {
  return store_number(cursor->scalar, cursor->at, value) ||
         fail("'%s' cannot hold %.20Lg: it is of type %s", how->name, value, okl_dtype_name(cursor->scalar));
}

static long double number_or(const recipe *how, size_t index, long double otherwise) {
  return index < how->numbers.count ? how->numbers.items[index] : otherwise;
}

bool fill_with_numbers(const host_array *zeros, const recipe *how) {
  size_t i = 0;
  for (number_cursor cursor = {.array = zeros}; next_number(&cursor);)
    if (!put(&cursor, how, how->numbers.items[i++ % how->numbers.count])) return false;
  return true;
}

static bool fill_with_ramp(const host_array *zeros, const recipe *how) {
  long double start = number_or(how, 0, 0), step = number_or(how, 1, 1), i = 0;
  for (number_cursor cursor = {.array = zeros}; next_number(&cursor);)
    if (!put(&cursor, how, start + step * i++)) return false;
  return true;
}

/* ---- Chance: SplitMix64, in a sequence of its own for each parameter's name ---- */

static uint64_t draw(uint64_t *state) {
  uint64_t bits = *state += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

static uint64_t first_state(const recipe *how) {
  uint64_t state = how->seed;
  for (const char *c = how->name; *c; ++c) state = draw(&state) ^ (unsigned char)*c;
  return state;
}

/* From 0 to `most`. */
static uint64_t draw_up_to(uint64_t *state, uint64_t most) {
  return (uint64_t)((draw(state) * ((unsigned __int128)most + 1)) >> 64);
}

/* The integers to draw from, for the last type that was met. */
typedef struct integer_range {
  okl_dtype scalar;
  long double least;
  uint64_t span;
} integer_range;

static bool find_range(const number_cursor *cursor, const recipe *how, integer_range *out) {
  size_t elements = cursor->array->bytes / cursor->array->element.bytes;
  long double least = ceill(number_or(how, 0, 0));
  long double most = ceill(number_or(how, 1, fminl(elements, most_of(cursor->scalar) + 1))) - 1;
  if (most < least) return fail("there is no integer within the bounds of '%s'", how->name);
  if (!put(cursor, how, least) || !put(cursor, how, most)) return false;
  *out = (integer_range){cursor->scalar, least, (uint64_t)(most - least)};
  return true;
}

static bool put_random_integer(const number_cursor *cursor, const recipe *how, uint64_t *state,
                               integer_range *range) {
  return (range->scalar == cursor->scalar || find_range(cursor, how, range)) &&
         put(cursor, how, range->least + draw_up_to(state, range->span));
}

/* Rounding to a narrow type can reach the upper bound, which is left out. */
static bool put_random_real(const number_cursor *cursor, const recipe *how, uint64_t *state) {
  double low = (double)number_or(how, 0, 0), high = (double)number_or(how, 1, 1);
  put(cursor, how, fma(high - low, 0x1p-53 * (double)(draw(state) >> 11), low));
  return load_number(cursor->scalar, cursor->at) < high || put(cursor, how, low);
}

static bool fill_at_random(const host_array *zeros, const recipe *how) {
  long double span = number_or(how, 1, 1) - number_or(how, 0, 0);
  if (how->numbers.count == 1 || !(span > 0 && isfinite(span)))
    return fail("the bounds of '%s' must be two finite numbers, the lower first", how->name);
  uint64_t state = first_state(how);
  integer_range range = {.scalar = UINT64_MAX};
  for (number_cursor cursor = {.array = zeros}; next_number(&cursor);)
    if (is_real(cursor.scalar) ? !put_random_real(&cursor, how, &state)
                               : !put_random_integer(&cursor, how, &state, &range))
      return false;
  return true;
}

static bool fill_with_permutation(const host_array *zeros, const recipe *how) {
  if (!is_uniform(&zeros->element)) return fail("'%s' mixes types, so it cannot be a permutation", how->name);
  if (!fill_with_ramp(zeros, how)) return false;
  size_t bytes = okl_dtype_bytes(part_of(zeros->element.runs->scalar));
  uint64_t state = first_state(how), held;
  for (size_t i = 1; i < zeros->bytes / bytes; ++i) {
    char *last = zeros->data + i * bytes, *other = zeros->data + draw_up_to(&state, i) * bytes;
    memcpy(&held, last, bytes);
    memmove(last, other, bytes);
    memcpy(other, &held, bytes);
  }
  return true;
}

static const generator generators[] = {
    {"zeros", "zeros:SHAPE", 0, 0, NULL},
    {"fill", "fill:SHAPE:VALUE[,VALUE]...", 1, SIZE_MAX, fill_with_numbers},
    {"ramp", "ramp:SHAPE[:START[,STEP]]", 0, 2, fill_with_ramp},
    {"random", "random:SHAPE[:LOW,HIGH]", 0, 2, fill_at_random},
    {"permutation", "permutation:SHAPE", 0, 0, fill_with_permutation},
};

const generator *find_generator(const char *text, size_t length) {
  for (const generator *known = generators; known < generators + COUNT_OF(generators); ++known)
    if (strlen(known->name) == length && strncmp(text, known->name, length) == 0) return known;
  return NULL;
}
