/* The algebra's functions by name: what each takes, and which operation it is. */
#include "okl/layout/language.h"

#include "okl/base/nearest.h"

#include <stdio.h>
#include <string.h>

enum { MOST_SWIZZLED_BITS = 62 };

static const struct {
  const char *name;
  int least, most; /* Arguments. */
} functions[OKL_FN_COUNT] = {
    [OKL_FN_LAYOUT] = {"layout", 1, 2},
    [OKL_FN_ROW_MAJOR] = {"row_major", 1, 1},
    [OKL_FN_OFFSET] = {"offset", 2, 2},
    [OKL_FN_SWIZZLE] = {"swizzle", 4, 4},
    [OKL_FN_SIZE] = {"size", 1, 4},
    [OKL_FN_COSIZE] = {"cosize", 1, 1},
    [OKL_FN_RANK] = {"rank", 1, 1},
    [OKL_FN_DEPTH] = {"depth", 1, 1},
    [OKL_FN_SHAPE] = {"shape", 1, 1},
    [OKL_FN_STRIDE] = {"stride", 1, 1},
    [OKL_FN_MODE] = {"mode", 2, 4},
    [OKL_FN_INDEX] = {"index", 2, 2},
    [OKL_FN_COORDINATE] = {"coordinate", 2, 2},
    [OKL_FN_SLICE] = {"slice", 2, 2},
    [OKL_FN_FLATTEN] = {"flatten", 1, 1},
    [OKL_FN_COALESCE] = {"coalesce", 1, 2},
    [OKL_FN_FILTER] = {"filter", 1, 1},
    [OKL_FN_COMPOSITION] = {"composition", 2, 2},
    [OKL_FN_COMPLEMENT] = {"complement", 1, 2},
    [OKL_FN_RIGHT_INVERSE] = {"right_inverse", 1, 1},
    [OKL_FN_LEFT_INVERSE] = {"left_inverse", 1, 1},
    [OKL_FN_LOGICAL_DIVIDE] = {"logical_divide", 2, 2},
    [OKL_FN_ZIPPED_DIVIDE] = {"zipped_divide", 2, 2},
    [OKL_FN_TILED_DIVIDE] = {"tiled_divide", 2, 2},
    [OKL_FN_LOGICAL_PRODUCT] = {"logical_product", 2, 2},
    [OKL_FN_ZIPPED_PRODUCT] = {"zipped_product", 2, 2},
    [OKL_FN_TILED_PRODUCT] = {"tiled_product", 2, 2},
    [OKL_FN_BLOCKED_PRODUCT] = {"blocked_product", 2, 2},
    [OKL_FN_RAKED_PRODUCT] = {"raked_product", 2, 2},
    [OKL_FN_TILE] = {"tile", 3, 3},
    [OKL_FN_TILE_COUNT] = {"tile_count", 2, 2},
    [OKL_FN_PARTITION] = {"partition", 3, 3},
};

const char *okl_layout_function_name(okl_layout_function function) { return functions[function].name; }

okl_layout_function okl_find_layout_function(const char *name, size_t length) {
  okl_layout_function function = 0;
  while (function < OKL_FN_COUNT &&
         (*functions[function].name != *name || strncmp(functions[function].name, name, length) != 0 ||
          functions[function].name[length]))
    ++function;
  return function;
}

void okl_refuse_layout_function(okl_algebra *algebra, const char *start, size_t length) {
  char name[40];
  (void)snprintf(name, sizeof name, "%.*s", length < sizeof name ? (int)length : (int)sizeof name, start);
  okl_nearest nearest = {.written = name};
  for (okl_layout_function function = 0; function < OKL_FN_COUNT; ++function)
    okl_consider(&nearest, okl_layout_function_name(function));
  if (!strcmp(name, "compose")) nearest.best = okl_layout_function_name(OKL_FN_COMPOSITION);
  if (nearest.best) okl_give_up(algebra, "unknown function '%s'; did you mean '%s'?", name, nearest.best);
  okl_give_up(algebra, "unknown function '%s'", name);
}

/* ---- Arguments of the call in progress ---- */

static const okl_layout_mode *modes_at(okl_algebra *algebra, int position) {
  return okl_plain_modes(algebra, algebra->call->arguments[position]);
}

static okl_amount number_at(okl_algebra *algebra, int position) {
  const okl_layout_mode *mode = modes_at(algebra, position);
  if (!okl_is_number(mode)) okl_give_up(algebra, "%M must be a number", mode);
  return mode->size;
}

static int constant_at(okl_algebra *algebra, int position, const char *what, int least, int most) {
  okl_amount number = number_at(algebra, position);
  if (number.unknown || number.factor < least || number.factor > most)
    okl_give_up(algebra, "%s must be a constant from %d to %d, not %A", what, least, most, number);
  return (int)number.factor;
}

/* The mode that the arguments after the first lead to. */
static const okl_layout_mode *follow_path(okl_algebra *algebra, const okl_layout_mode *mode) {
  for (int i = 1; i < algebra->call->count; ++i)
    mode = okl_submode(mode, constant_at(algebra, i, "the mode", 0, okl_rank_of(mode) - 1));
  return mode;
}

/* ---- The functions ---- */

static void add_swizzle(okl_algebra *algebra, const okl_mapping *layout, okl_mapping *out) {
  if (layout->swizzle.bits) okl_give_up(algebra, "a layout can have only one swizzle");
  int bits = constant_at(algebra, 1, "the number of bits", 0, MOST_SWIZZLED_BITS / 2);
  int base = constant_at(algebra, 2, "the base", 0, MOST_SWIZZLED_BITS - 2 * bits);
  int farthest = MOST_SWIZZLED_BITS - bits - base;
  int shift = constant_at(algebra, 3, "the shift", -farthest, farthest);
  if (shift < bits && shift > -bits)
    okl_give_up(algebra, "a shift of %d would make the two fields of %d bits overlap", shift, bits);
  okl_copy_mapping(out, layout);
  if (bits) out->swizzle = (okl_swizzle){bits, base, shift};
}

static void add_offset(okl_algebra *algebra, const okl_mapping *layout, okl_mapping *out) {
  if (layout->swizzle.bits) okl_give_up(algebra, "the offset must be inside the swizzle");
  okl_copy_mapping(out, layout);
  out->offset = okl_add(algebra, layout->offset, number_at(algebra, 1));
}

static void put_flattened(okl_algebra *algebra, const okl_layout_mode *layout, okl_mapping *out) {
  int tuple = okl_open_tuple(algebra, out);
  okl_each_leaf (leaf, layout) okl_put_mode(algebra, out, leaf);
  okl_close_briefly(out, tuple);
}

/* Those that keep the layout's offset, swizzle and array. Returns false for another. */
static bool make_view(okl_algebra *algebra, const okl_mapping *layout, okl_mapping *out) {
  const okl_layout_call *call = algebra->call;
  okl_layout_mode whole = okl_number_mode(okl_known(1));
  okl_mapping room;
  okl_begin_mapping(out, layout);
  switch (call->function) {
  case OKL_FN_OFFSET: add_offset(algebra, layout, out); break;
  case OKL_FN_SWIZZLE: add_swizzle(algebra, layout, out); break;
  case OKL_FN_SLICE: okl_slice(algebra, layout, modes_at(algebra, 1), out); break;
  case OKL_FN_FLATTEN: put_flattened(algebra, layout->modes, out); break;
  case OKL_FN_COALESCE:
    okl_coalesce(algebra, layout, call->count > 1 ? modes_at(algebra, 1) : &whole, out);
    break;
  case OKL_FN_FILTER: okl_put_filtered(algebra, layout->modes, out); break;
  case OKL_FN_COMPOSITION: okl_compose(algebra, layout, modes_at(algebra, 1), out); break;
  case OKL_FN_LOGICAL_DIVIDE ... OKL_FN_TILED_DIVIDE:
    okl_divide(algebra, layout, modes_at(algebra, 1), (okl_grouping)(call->function - OKL_FN_LOGICAL_DIVIDE),
               out);
    break;
  case OKL_FN_LOGICAL_PRODUCT ... OKL_FN_TILED_PRODUCT:
    okl_product(algebra, layout, modes_at(algebra, 1),
                (okl_grouping)(call->function - OKL_FN_LOGICAL_PRODUCT), out);
    break;
  case OKL_FN_BLOCKED_PRODUCT:
  case OKL_FN_RAKED_PRODUCT:
    okl_paired_product(algebra, layout,
                       okl_plain_modes(algebra, okl_as_layout(algebra, call->arguments[1], &room)),
                       call->function == OKL_FN_RAKED_PRODUCT, out);
    break;
  case OKL_FN_TILE: okl_tile(algebra, layout, modes_at(algebra, 1), modes_at(algebra, 2), out); break;
  case OKL_FN_PARTITION:
    modes_at(algebra, 1);
    okl_partition(algebra, layout, okl_as_layout(algebra, call->arguments[1], &room), modes_at(algebra, 2),
                  out);
    break;
  default: return false;
  }
  return true;
}

static void derive(okl_algebra *algebra, const okl_mapping *layout, okl_mapping *out) {
  const okl_layout_call *call = algebra->call;
  okl_begin_mapping(out, NULL);
  switch (call->function) {
  case OKL_FN_SIZE:
    okl_put_number(algebra, out, okl_mode_size(algebra, follow_path(algebra, layout->modes)));
    break;
  case OKL_FN_COSIZE: okl_put_number(algebra, out, okl_cosize(algebra, layout)); break;
  case OKL_FN_SHAPE:
  case OKL_FN_STRIDE: okl_unzip_layout(layout->modes, call->function == OKL_FN_STRIDE, out); break;
  case OKL_FN_INDEX: okl_put_number(algebra, out, okl_index_of(algebra, layout, modes_at(algebra, 1))); break;
  case OKL_FN_COORDINATE: okl_coordinate_of(algebra, layout, number_at(algebra, 1), out); break;
  case OKL_FN_TILE_COUNT:
    okl_put_number(algebra, out, okl_count_tiles(algebra, layout, modes_at(algebra, 1)));
    break;
  case OKL_FN_COMPLEMENT:
    okl_put_complement(algebra, okl_plain_modes(algebra, layout),
                       call->count > 1 ? number_at(algebra, 1) : okl_known(1), out);
    break;
  case OKL_FN_RIGHT_INVERSE: okl_put_right_inverse(algebra, okl_plain_modes(algebra, layout), out); break;
  case OKL_FN_LEFT_INVERSE: okl_put_left_inverse(algebra, okl_plain_modes(algebra, layout), out); break;
  default: /* layout(x) */ okl_copy_mapping(out, layout); out->array = NULL;
  }
}

/* Those whose first argument is not taken as a layout. Returns false for another. */
static bool work_on_tuples(okl_algebra *algebra, const okl_mapping *first, okl_mapping *out) {
  const okl_layout_call *call = algebra->call;
  okl_begin_mapping(out, call->function == OKL_FN_MODE ? first : NULL);
  switch (call->function) {
  case OKL_FN_LAYOUT:
    if (call->count == 1) return false;
    okl_zip_layout(algebra, first->modes, modes_at(algebra, 1), out);
    break;
  case OKL_FN_ROW_MAJOR: okl_pack_shape(algebra, first->modes, true, out); break;
  case OKL_FN_RANK: okl_put_number(algebra, out, okl_known(okl_rank_of(first->modes))); break;
  case OKL_FN_DEPTH: okl_put_number(algebra, out, okl_known(okl_depth_of(first->modes))); break;
  case OKL_FN_MODE: okl_put_mode(algebra, out, follow_path(algebra, first->modes)); break;
  default: return false;
  }
  return true;
}

void okl_call_layout_function(okl_algebra *algebra, const okl_layout_call *call, okl_mapping *out) {
  int least = functions[call->function].least, most = functions[call->function].most;
  algebra->call = call;
  if (least == most && call->count != least)
    okl_give_up(algebra, "it takes %d argument%s", least, least == 1 ? "" : "s");
  if (call->count < least || call->count > most)
    okl_give_up(algebra, "it takes %d to %d arguments", least, most);
  if (!work_on_tuples(algebra, call->arguments[0], out)) {
    okl_mapping room;
    const okl_mapping *layout = okl_as_layout(algebra, call->arguments[0], &room);
    if (!make_view(algebra, layout, out)) derive(algebra, layout, out);
  }
  if (out->modes->is_strided) okl_bounds_of(algebra, out);
  algebra->call = NULL;
}
