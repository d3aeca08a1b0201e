/* Makes, prints and reads the values of okl/layout.h. */
#include "lib/layout/values.h"

#include <inttypes.h>

_Static_assert(sizeof(okl_mapping) <= sizeof(okl_layout), "a layout must fit in its room");
_Static_assert((int)OKL_LAYOUT_MAX_MODES == OKL_MOST_MODES &&
                   (int)OKL_LAYOUT_TEXT_BYTES == OKL_MAPPING_TEXT_BYTES,
               "the header must state the algebra's limits");

static bool is_set(const okl_layout *value) {
  const okl_mapping *mapping = (const okl_mapping *)value;
  return mapping && mapping->count > 0 && mapping->count <= OKL_MOST_MODES &&
         mapping->modes->span == mapping->count;
}

const okl_mapping *okl_mapping_of(okl_algebra *algebra, const okl_layout *value) {
  if (!is_set(value)) okl_give_up(algebra, "a layout is NULL, or was never set");
  return (const okl_mapping *)value;
}

okl_status okl_publish_layout(const okl_mapping *value, okl_layout *out) {
  if (!out) return okl_fail(OKL_ERROR_ARGUMENT, "the place for a layout is NULL");
  if (value->count > OKL_MOST_LAYOUT_DEPTH && okl_depth_of(value->modes) > OKL_MOST_LAYOUT_DEPTH)
    return okl_fail(OKL_ERROR_ARGUMENT, "a layout's tuples can nest at most %d deep", OKL_MOST_LAYOUT_DEPTH);
  okl_copy_mapping((okl_mapping *)out, value);
  return OKL_OK;
}

okl_status okl_open_layout(const okl_layout *value, okl_mapping *room, const okl_mapping **out) {
  okl_algebra algebra;
  if (okl_try(&algebra, NULL)) return okl_fail_with(&algebra);
  *out = okl_as_layout(&algebra, okl_mapping_of(&algebra, value), room);
  return OKL_OK;
}

int64_t okl_known_size(const okl_layout_mode *mode) { return okl_mode_size(NULL, mode).factor; }

/* ---- Making and printing ---- */

okl_status okl_layout_parse(const char *text, okl_layout *out) {
  if (!text) return okl_fail_null("text");
  okl_algebra algebra;
  okl_mapping value;
  if (okl_try(&algebra, NULL)) return okl_fail_with(&algebra);
  okl_read_mapping(&algebra, text, &value);
  return okl_publish_layout(&value, out);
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
    okl_put_mode(algebra, out, okl_plain_modes(algebra, okl_mapping_of(algebra, items[i])));
  okl_close_tuple(out, tuple, false);
}

okl_status okl_layout_tuple(int count, const okl_layout *const *items, okl_layout *out) {
  if (count < 1 || !items) return okl_fail(OKL_ERROR_ARGUMENT, "a tuple needs at least one item");
  okl_algebra algebra;
  okl_mapping tuple;
  if (okl_try(&algebra, NULL)) return okl_fail_with(&algebra);
  join(&algebra, count, items, &tuple);
  return okl_publish_layout(&tuple, out);
}

/* ---- Reading ---- */

okl_status okl_layout_describe(const okl_layout *layout, okl_layout_info *out) {
  if (!out) return okl_fail_null("out");
  okl_algebra algebra;
  okl_mapping room;
  if (okl_try(&algebra, NULL)) return okl_fail_with(&algebra);
  const okl_mapping *value = okl_as_layout(&algebra, okl_mapping_of(&algebra, layout), &room);
  *out = (okl_layout_info){.has_strides = okl_leaf_from(okl_mapping_of(&algebra, layout)->modes)->is_strided,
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
  if (okl_try(&algebra, NULL)) return okl_fail_with(&algebra);
  const okl_mapping *value = okl_as_layout(&algebra, okl_mapping_of(&algebra, layout), &room);
  int64_t size = okl_known_size(value->modes);
  if (first < 0 || count < 0 || count > size - first)
    return okl_fail(OKL_ERROR_ARGUMENT,
                    "a layout of size %" PRId64 " has no %" PRId64 " coordinates from %" PRId64, size, count,
                    first);
  list_indices(&algebra, value, first, count, out);
  return OKL_OK;
}
