/* The calls of okl/layout.h that are functions of the algebra. */
#include "lib/layout/values.h"

#include <string.h>

static void compute(okl_algebra *algebra, okl_layout_function function, int count,
                    const okl_layout *const *arguments, okl_mapping *out) {
  okl_layout_call call = {function, count, {0}};
  for (int i = 0; i < count; ++i) call.arguments[i] = okl_mapping_of(algebra, arguments[i]);
  okl_call_layout_function(algebra, &call, out);
}

static okl_status apply(okl_layout_function function, int count, const okl_layout *const *arguments,
                        okl_layout *out) {
  okl_algebra algebra;
  okl_mapping result;
  if (okl_try(&algebra, NULL)) return okl_fail_with(&algebra);
  compute(&algebra, function, count, arguments, &result);
  return okl_publish_layout(&result, out);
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
  if (okl_try(&algebra, NULL)) return okl_fail_with(&algebra);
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

#define DEFINE_UNARY(name, function)                                                                         \
  okl_status name(const okl_layout *layout, okl_layout *out) { return APPLY(function, out, layout); }
#define DEFINE_BINARY(name, function, first, second)                                                         \
  okl_status name(const okl_layout *(first), const okl_layout *(second), okl_layout *out) {                  \
    return APPLY(function, out, first, second);                                                              \
  }

DEFINE_UNARY(okl_layout_coalesce, OKL_FN_COALESCE)
DEFINE_UNARY(okl_layout_right_inverse, OKL_FN_RIGHT_INVERSE)
DEFINE_UNARY(okl_layout_left_inverse, OKL_FN_LEFT_INVERSE)
DEFINE_BINARY(okl_layout_slice, OKL_FN_SLICE, layout, coordinate)
DEFINE_BINARY(okl_layout_composition, OKL_FN_COMPOSITION, layout, tiler)
DEFINE_BINARY(okl_layout_logical_divide, OKL_FN_LOGICAL_DIVIDE, layout, tiler)
DEFINE_BINARY(okl_layout_zipped_divide, OKL_FN_ZIPPED_DIVIDE, layout, tiler)
DEFINE_BINARY(okl_layout_tiled_divide, OKL_FN_TILED_DIVIDE, layout, tiler)
DEFINE_BINARY(okl_layout_logical_product, OKL_FN_LOGICAL_PRODUCT, layout, tiler)
DEFINE_BINARY(okl_layout_blocked_product, OKL_FN_BLOCKED_PRODUCT, block, pattern)
DEFINE_BINARY(okl_layout_raked_product, OKL_FN_RAKED_PRODUCT, block, pattern)
