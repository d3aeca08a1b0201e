/* The public face of okl/layout. */
#include "lib/layout/values.h"

#include "lib/core/error.h"

#include <inttypes.h>
#include <string.h>

_Static_assert(sizeof(okl_mapping) <= sizeof(okl_layout), "a layout must fit in its room");
_Static_assert((int)OKL_LAYOUT_MAX_MODES == OKL_MOST_MODES &&
                   (int)OKL_LAYOUT_TEXT_BYTES == OKL_MAPPING_TEXT_BYTES,
               "the header must state the algebra's limits");

#define fail_with(algebra) okl_fail(OKL_ERROR_ARGUMENT, "%s", (algebra).problem)

static bool is_set(const okl_layout *value) {
  const okl_mapping *mapping = (const okl_mapping *)value;
  return mapping && mapping->count > 0 && mapping->count <= OKL_MOST_MODES &&
         mapping->modes->span == mapping->count;
}

static const okl_mapping *mapping_of(okl_algebra *algebra, const okl_layout *value) {
  if (!is_set(value)) okl_give_up(algebra, "a layout is NULL, or was never set");
  return (const okl_mapping *)value;
}

static okl_status publish(const okl_mapping *value, okl_layout *out) {
  if (!out) return okl_fail(OKL_ERROR_ARGUMENT, "the place for a layout is NULL");
  okl_copy_mapping((okl_mapping *)out, value);
  return OKL_OK;
}

okl_status okl_open_layout(const okl_layout *value, okl_mapping *room, const okl_mapping **out) {
  okl_algebra algebra;
  if (okl_try(&algebra, NULL)) return fail_with(algebra);
  *out = okl_as_layout(&algebra, mapping_of(&algebra, value), room);
  return OKL_OK;
}

int64_t okl_known_size(const okl_layout_mode *mode) { return okl_mode_size(NULL, mode).factor; }

/* ---- Making and printing ---- */

okl_status okl_layout_parse(const char *text, okl_layout *out) {
  if (!text) return okl_fail_null("text");
  okl_algebra algebra;
  okl_mapping value;
  if (okl_try(&algebra, NULL)) return fail_with(algebra);
  okl_read_mapping(&algebra, text, &value);
  return publish(&value, out);
}

const char *okl_layout_print(const okl_layout *value, char text[OKL_LAYOUT_TEXT_BYTES]) {
  if (!text || !is_set(value)) return "(no layout)";
  okl_print_mapping((const okl_mapping *)value, text, OKL_LAYOUT_TEXT_BYTES);
  return text;
}

const okl_layout *okl_layout_numbers(int count, const int64_t *numbers, okl_layout *out) {
  if (count < 1 || count >= OKL_MOST_MODES || !numbers || !out) return NULL;
  okl_mapping *tuple = (okl_mapping *)out;
  okl_begin_mapping(tuple, NULL);
  tuple->count = count > 1;
  for (int i = 0; i < count; ++i)
    tuple->modes[tuple->count++] =
        numbers[i] == OKL_BLANK ? okl_blank_mode() : okl_number_mode(okl_known(numbers[i]));
  if (count > 1) okl_close_tuple(tuple, 0, false);
  return out;
}

static void join(okl_algebra *algebra, int count, const okl_layout *const *items, okl_mapping *out) {
  okl_begin_mapping(out, NULL);
  int tuple = okl_open_tuple(algebra, out);
  for (int i = 0; i < count; ++i)
    okl_put_mode(algebra, out, okl_plain_modes(algebra, mapping_of(algebra, items[i])));
  okl_close_tuple(out, tuple, false);
}

okl_status okl_layout_tuple(int count, const okl_layout *const *items, okl_layout *out) {
  if (count < 1 || !items) return okl_fail(OKL_ERROR_ARGUMENT, "a tuple needs at least one item");
  okl_algebra algebra;
  okl_mapping tuple;
  if (okl_try(&algebra, NULL)) return fail_with(algebra);
  join(&algebra, count, items, &tuple);
  return publish(&tuple, out);
}

/* ---- Calling the algebra ---- */

static void compute(okl_algebra *algebra, okl_layout_function function, int count,
                    const okl_layout *const *arguments, okl_mapping *out) {
  okl_layout_call call = {function, count, {0}};
  for (int i = 0; i < count; ++i) call.arguments[i] = mapping_of(algebra, arguments[i]);
  okl_call_layout_function(algebra, &call, out);
}

static okl_status apply(okl_layout_function function, int count, const okl_layout *const *arguments,
                        okl_layout *out) {
  okl_algebra algebra;
  okl_mapping result;
  if (okl_try(&algebra, NULL)) return fail_with(algebra);
  compute(&algebra, function, count, arguments, &result);
  return publish(&result, out);
}

#define ARGUMENTS(...) ((const okl_layout *const[]){__VA_ARGS__})
#define APPLY(function, out, ...)                                                                            \
  apply(function, (int)(sizeof ARGUMENTS(__VA_ARGS__) / sizeof(void *)), ARGUMENTS(__VA_ARGS__), out)

static okl_status measure(okl_layout_function function, const okl_layout *a, const okl_layout *b,
                          int64_t *out) {
  if (!out) return okl_fail(OKL_ERROR_ARGUMENT, "the place for a number is NULL");
  okl_layout number;
  okl_status status = APPLY(function, &number, a, b);
  if (status == OKL_OK) okl_layout_leaves(&number, 1, out);
  return status;
}

okl_status okl_layout_apply(const char *function, int count, const okl_layout *const *arguments,
                            okl_layout *out) {
  if (!function || !arguments) return okl_fail_null("function or arguments");
  if (count < 1 || count > OKL_MOST_LAYOUT_ARGUMENTS)
    return okl_fail(OKL_ERROR_ARGUMENT, "%s cannot take %d arguments", function, count);
  okl_algebra algebra;
  if (okl_try(&algebra, NULL)) return fail_with(algebra);
  okl_layout_function found = okl_find_layout_function(function, strlen(function));
  if (found == OKL_FN_COUNT) okl_refuse_layout_function(&algebra, function, strlen(function));
  return apply(found, count, arguments, out);
}

okl_status okl_layout_make(const okl_layout *shape, const okl_layout *stride, okl_layout *out) {
  return apply(OKL_FN_LAYOUT, stride ? 2 : 1, ARGUMENTS(shape, stride), out);
}
okl_status okl_layout_mode_at(const okl_layout *value, int position, okl_layout *out) {
  return APPLY(OKL_FN_MODE, out, value, OKL_TUPLE(position));
}
okl_status okl_layout_coordinate(const okl_layout *layout, int64_t index, okl_layout *out) {
  return APPLY(OKL_FN_COORDINATE, out, layout, OKL_TUPLE(index));
}
okl_status okl_layout_complement(const okl_layout *layout, int64_t bound, okl_layout *out) {
  return APPLY(OKL_FN_COMPLEMENT, out, layout, OKL_TUPLE(bound));
}
okl_status okl_layout_swizzle(const okl_layout *layout, int bits, int base, int shift, okl_layout *out) {
  return APPLY(OKL_FN_SWIZZLE, out, layout, OKL_TUPLE(bits), OKL_TUPLE(base), OKL_TUPLE(shift));
}
okl_status okl_layout_slice(const okl_layout *layout, const okl_layout *coordinate, okl_layout *out) {
  return APPLY(OKL_FN_SLICE, out, layout, coordinate);
}
okl_status okl_layout_coalesce(const okl_layout *layout, okl_layout *out) {
  return APPLY(OKL_FN_COALESCE, out, layout);
}
okl_status okl_layout_right_inverse(const okl_layout *layout, okl_layout *out) {
  return APPLY(OKL_FN_RIGHT_INVERSE, out, layout);
}
okl_status okl_layout_left_inverse(const okl_layout *layout, okl_layout *out) {
  return APPLY(OKL_FN_LEFT_INVERSE, out, layout);
}
okl_status okl_layout_composition(const okl_layout *layout, const okl_layout *tiler, okl_layout *out) {
  return APPLY(OKL_FN_COMPOSITION, out, layout, tiler);
}
okl_status okl_layout_logical_divide(const okl_layout *layout, const okl_layout *tiler, okl_layout *out) {
  return APPLY(OKL_FN_LOGICAL_DIVIDE, out, layout, tiler);
}
okl_status okl_layout_zipped_divide(const okl_layout *layout, const okl_layout *tiler, okl_layout *out) {
  return APPLY(OKL_FN_ZIPPED_DIVIDE, out, layout, tiler);
}
okl_status okl_layout_tiled_divide(const okl_layout *layout, const okl_layout *tiler, okl_layout *out) {
  return APPLY(OKL_FN_TILED_DIVIDE, out, layout, tiler);
}
okl_status okl_layout_logical_product(const okl_layout *layout, const okl_layout *tiler, okl_layout *out) {
  return APPLY(OKL_FN_LOGICAL_PRODUCT, out, layout, tiler);
}
okl_status okl_layout_blocked_product(const okl_layout *block, const okl_layout *pattern, okl_layout *out) {
  return APPLY(OKL_FN_BLOCKED_PRODUCT, out, block, pattern);
}
okl_status okl_layout_raked_product(const okl_layout *block, const okl_layout *pattern, okl_layout *out) {
  return APPLY(OKL_FN_RAKED_PRODUCT, out, block, pattern);
}
okl_status okl_layout_tile(const okl_layout *layout, const okl_layout *tiler, const okl_layout *where,
                           okl_layout *out) {
  return APPLY(OKL_FN_TILE, out, layout, tiler, where);
}
okl_status okl_layout_partition(const okl_layout *layout, const okl_layout *workers, const okl_layout *worker,
                                okl_layout *out) {
  return APPLY(OKL_FN_PARTITION, out, layout, workers, worker);
}
okl_status okl_layout_tile_count(const okl_layout *layout, const okl_layout *tiler, int64_t *out) {
  return measure(OKL_FN_TILE_COUNT, layout, tiler, out);
}
okl_status okl_layout_index(const okl_layout *layout, const okl_layout *coordinate, int64_t *out) {
  return measure(OKL_FN_INDEX, layout, coordinate, out);
}

/* ---- Reading ---- */

okl_status okl_layout_describe(const okl_layout *layout, okl_layout_info *out) {
  if (!out) return okl_fail_null("out");
  okl_algebra algebra;
  okl_mapping room;
  if (okl_try(&algebra, NULL)) return fail_with(algebra);
  const okl_mapping *value = okl_as_layout(&algebra, mapping_of(&algebra, layout), &room);
  *out = (okl_layout_info){.has_strides = okl_leaf_from(mapping_of(&algebra, layout)->modes)->is_strided,
                           .is_swizzled = value->swizzle.bits,
                           .rank = okl_rank_of(value->modes),
                           .depth = okl_depth_of(value->modes),
                           .size = okl_known_size(value->modes),
                           .cosize = okl_cosize(&algebra, value).factor,
                           .offset = value->offset.factor};
  return OKL_OK;
}

bool okl_layout_equal(const okl_layout *a, const okl_layout *b) {
  return is_set(a) && is_set(b) && okl_same_mapping((const okl_mapping *)a, (const okl_mapping *)b);
}

int okl_layout_leaves(const okl_layout *value, int capacity, int64_t *out) {
  if (!is_set(value)) return 0;
  int count = 0;
  okl_each_leaf (leaf, ((const okl_mapping *)value)->modes) {
    if (out && count < capacity) out[count] = leaf->is_blank ? OKL_BLANK : leaf->size.factor;
    ++count;
  }
  return count;
}

/* Goes in runs along the first leaf, so that it divides only once for each. */
static void list_indices(okl_algebra *algebra, const okl_mapping *layout, int64_t first, int64_t count,
                         int64_t *out) {
  okl_mapping flat;
  okl_begin_mapping(&flat, layout);
  okl_put_coalesced(algebra, layout->modes, &flat);
  flat.swizzle = (okl_swizzle){0};
  const okl_layout_mode *fastest = okl_leaf_from(flat.modes);
  for (int64_t done = 0; done < count;) {
    okl_layout_mode place = okl_number_mode(okl_known(first + done));
    int64_t start = okl_index_of(algebra, &flat, &place).factor;
    int64_t run = fastest->size.factor - (first + done) % fastest->size.factor;
    for (int64_t i = 0; i < run && done < count; ++i) out[done++] = start + i * fastest->stride.factor;
  }
  for (int64_t i = 0; layout->swizzle.bits && i < count; ++i)
    out[i] = okl_apply_swizzle(algebra, layout->swizzle, okl_known(out[i])).factor;
}

okl_status okl_layout_indices(const okl_layout *layout, int64_t first, int64_t count, int64_t *out) {
  if (!out && count) return okl_fail_null("out");
  okl_algebra algebra;
  okl_mapping room;
  if (okl_try(&algebra, NULL)) return fail_with(algebra);
  const okl_mapping *value = okl_as_layout(&algebra, mapping_of(&algebra, layout), &room);
  int64_t size = okl_known_size(value->modes);
  if (first < 0 || count < 0 || count > size - first)
    return okl_fail(OKL_ERROR_ARGUMENT,
                    "a layout of size %" PRId64 " has no %" PRId64 " coordinates from %" PRId64, size, count,
                    first);
  list_indices(&algebra, value, first, count, out);
  return OKL_OK;
}
