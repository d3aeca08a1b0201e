/* What takes a tiler: composition, divides and products, and the tiles and shares that divides give. */
#include "okl/layout/layout.h"

/* Adds to `out` the one mode that comes of a mode and a tiler that is no tuple of tilers. */
typedef void operation(okl_algebra *algebra, const okl_layout_mode *mode, const okl_layout_mode *tiler,
                       okl_mapping *out);

static bool is_by_mode(const okl_layout_mode *tiler) { return tiler->rank && !tiler->is_strided; }

/* Applies the operation to each mode that the tiler has a part for. A number n reaches it as n:1. */
static void put_by_mode(okl_algebra *algebra, operation *operate, const okl_layout_mode *layout,
                        const okl_layout_mode *tiler, okl_mapping *out) {
  if (tiler->is_blank) {
    okl_put_mode(algebra, out, layout);
  } else if (okl_is_number(tiler)) {
    if (tiler->size.factor < 1)
      okl_give_up(algebra, "a tile's extent must be at least 1, not %A", tiler->size);
    okl_layout_mode run = okl_leaf_mode(tiler->size, okl_known(1));
    operate(algebra, layout, &run, out);
  } else if (tiler->is_strided) {
    operate(algebra, layout, tiler, out);
  } else {
    if (tiler->rank > okl_rank_of(layout))
      okl_give_up(algebra, "%M has %d modes, but %M has only %d", tiler, tiler->rank, layout,
                  okl_rank_of(layout));
    int tuple = okl_open_tuple(algebra, out), position = 0;
    okl_each_mode (mode, layout) {
      if (position < tiler->rank) put_by_mode(algebra, operate, mode, okl_submode(tiler, position++), out);
      else okl_put_mode(algebra, out, mode);
    }
    okl_close_tuple(out, tuple, true);
  }
}

static void put_coalesced(okl_algebra *algebra, const okl_layout_mode *mode, const okl_layout_mode *profile,
                          okl_mapping *out) {
  (void)profile;
  okl_put_coalesced(algebra, mode, out);
}

void okl_coalesce(okl_algebra *algebra, const okl_mapping *layout, const okl_layout_mode *profile,
                  okl_mapping *out) {
  okl_begin_mapping(out, layout);
  put_by_mode(algebra, put_coalesced, layout->modes, profile, out);
}

void okl_compose(okl_algebra *algebra, const okl_mapping *layout, const okl_layout_mode *tiler,
                 okl_mapping *out) {
  okl_begin_mapping(out, layout);
  put_by_mode(algebra, okl_put_composition, layout->modes, tiler, out);
}

/* ---- Divides and products. Each makes a pair of a mode, and the pairs are then regrouped. ---- */

static void put_quotient(okl_algebra *algebra, const okl_layout_mode *mode, const okl_layout_mode *tile,
                         okl_mapping *out) {
  okl_mapping cover;
  okl_begin_mapping(&cover, NULL);
  int pair = okl_open_tuple(algebra, &cover);
  okl_put_mode(algebra, &cover, tile);
  okl_put_complement(algebra, tile, okl_mode_size(algebra, mode), &cover);
  okl_close_tuple(&cover, pair, true);
  okl_put_composition(algebra, mode, cover.modes, out);
}

static void put_product(okl_algebra *algebra, const okl_layout_mode *mode, const okl_layout_mode *pattern,
                        okl_mapping *out) {
  okl_mapping starts;
  okl_begin_mapping(&starts, NULL);
  okl_put_mode(algebra, &starts, pattern);
  okl_amount count = okl_cosize(algebra, &starts);
  okl_begin_mapping(&starts, NULL);
  okl_put_repetitions(algebra, mode, count, &starts);
  int pair = okl_open_tuple(algebra, out);
  okl_put_mode(algebra, out, mode);
  okl_put_composition(algebra, starts.modes, pattern, out);
  okl_close_tuple(out, pair, true);
}

/* Adds the first (0) or second (1) half of each pair. A mode under a blank goes whole to `blank_half`, and
 * one past the tiler's end to the second. */
static void put_halves(okl_algebra *algebra, const okl_layout_mode *pairs, const okl_layout_mode *tiler,
                       int half, int blank_half, okl_mapping *out) {
  if (is_by_mode(tiler)) {
    int tuple = okl_open_tuple(algebra, out), position = 0;
    okl_each_mode (mode, pairs) {
      if (position < tiler->rank)
        put_halves(algebra, mode, okl_submode(tiler, position++), half, blank_half, out);
      else if (half) okl_put_mode(algebra, out, mode);
    }
    okl_close_tuple(out, tuple, true);
  } else if (tiler->is_blank && half != blank_half) {
    okl_put_leaf(algebra, out, okl_known(1), okl_known(0));
  } else {
    okl_put_mode(algebra, out, tiler->is_blank ? pairs : okl_submode(pairs, half));
  }
}

static void put_zipped(okl_algebra *algebra, operation *operate, const okl_layout_mode *layout,
                       const okl_layout_mode *tiler, int blank_half, okl_mapping *out) {
  okl_mapping pairs;
  okl_begin_mapping(&pairs, NULL);
  put_by_mode(algebra, operate, layout, tiler, &pairs);
  int tuple = okl_open_tuple(algebra, out);
  for (int half = 0; half < 2; ++half) put_halves(algebra, pairs.modes, tiler, half, blank_half, out);
  okl_close_tuple(out, tuple, true);
}

static void group(okl_algebra *algebra, operation *operate, const okl_mapping *layout,
                  const okl_layout_mode *tiler, okl_grouping grouping, okl_mapping *out) {
  okl_begin_mapping(out, layout);
  if (grouping == OKL_LOGICAL) {
    put_by_mode(algebra, operate, layout->modes, tiler, out);
  } else if (grouping == OKL_ZIPPED) {
    put_zipped(algebra, operate, layout->modes, tiler, 1, out);
  } else {
    okl_mapping zipped;
    group(algebra, operate, layout, tiler, OKL_ZIPPED, &zipped);
    const okl_layout_mode *rest = okl_submode(zipped.modes, 1);
    int tuple = okl_open_tuple(algebra, out);
    okl_put_mode(algebra, out, okl_submode(zipped.modes, 0));
    okl_each_mode (mode, rest) okl_put_mode(algebra, out, mode);
    okl_close_tuple(out, tuple, true);
  }
}

void okl_divide(okl_algebra *algebra, const okl_mapping *layout, const okl_layout_mode *tiler,
                okl_grouping grouping, okl_mapping *out) {
  group(algebra, put_quotient, layout, tiler, grouping, out);
}

void okl_product(okl_algebra *algebra, const okl_mapping *layout, const okl_layout_mode *tiler,
                 okl_grouping grouping, okl_mapping *out) {
  group(algebra, put_product, layout, tiler, grouping, out);
}

void okl_paired_product(okl_algebra *algebra, const okl_mapping *block, const okl_layout_mode *pattern,
                        bool is_raked, okl_mapping *out) {
  okl_mapping product;
  okl_product(algebra, block, pattern, OKL_LOGICAL, &product);
  const okl_layout_mode *halves[] = {okl_submode(product.modes, 0), okl_submode(product.modes, 1)};
  int ranks[] = {okl_rank_of(block->modes), okl_rank_of(pattern)};
  okl_begin_mapping(out, block);
  int tuple = okl_open_tuple(algebra, out);
  for (int position = 0; position < ranks[0] || position < ranks[1]; ++position) {
    int pair = okl_open_tuple(algebra, out);
    for (int i = 0; i < 2; ++i) {
      int half = i ^ is_raked;
      if (position >= ranks[half]) okl_put_leaf(algebra, out, okl_known(1), okl_known(0));
      else
        okl_put_mode(algebra, out, half && !pattern->rank ? halves[1] : okl_submode(halves[half], position));
    }
    okl_close_tuple(out, pair, true);
  }
  okl_close_tuple(out, tuple, true);
}

/* ---- Tiles and shares ---- */

/* A last tile that hung over would alias other elements. */
static void put_exact_quotient(okl_algebra *algebra, const okl_layout_mode *mode, const okl_layout_mode *tile,
                               okl_mapping *out) {
  okl_ranked_leaf leaves[OKL_MOST_MODES];
  int count = okl_sort_leaves(algebra, tile, leaves);
  okl_amount size = okl_mode_size(algebra, mode);
  okl_amount span =
      count ? okl_times(algebra, leaves[count - 1].size, leaves[count - 1].stride) : okl_known(1);
  if (okl_both_known(span, size) && !okl_divides(span, size))
    okl_give_up(algebra, "%M spans %A, which does not divide %A, the size of %M", tile, span, size, mode);
  put_quotient(algebra, mode, tile, out);
}

/* Makes (tile, which tile). Under a blank, the whole mode is in the tile. */
static void cut(okl_algebra *algebra, const okl_mapping *layout, const okl_layout_mode *tiler,
                okl_mapping *out) {
  okl_begin_mapping(out, layout);
  put_zipped(algebra, put_exact_quotient, layout->modes, tiler, 0, out);
}

okl_amount okl_count_tiles(okl_algebra *algebra, const okl_mapping *layout, const okl_layout_mode *tiler) {
  okl_mapping tiles;
  cut(algebra, layout, tiler, &tiles);
  return okl_mode_size(algebra, okl_submode(tiles.modes, 1));
}

void okl_tile(okl_algebra *algebra, const okl_mapping *layout, const okl_layout_mode *tiler,
              const okl_layout_mode *coordinate, okl_mapping *out) {
  okl_mapping tiles;
  cut(algebra, layout, tiler, &tiles);
  const okl_layout_mode *tile = okl_submode(tiles.modes, 0), *rest = okl_submode(tiles.modes, 1);
  okl_begin_mapping(out, layout);
  int tuple = okl_open_tuple(algebra, out);
  if (tiler->rank) {
    okl_each_mode (mode, tile) okl_put_mode(algebra, out, mode);
  } else {
    okl_put_mode(algebra, out, tile);
  }
  if (is_by_mode(tiler) && is_by_mode(coordinate) && coordinate->rank < rest->rank) {
    for (int i = 0; i < rest->rank; ++i) {
      if (i < coordinate->rank) okl_put_slice(algebra, okl_submode(rest, i), okl_submode(coordinate, i), out);
      else okl_put_mode(algebra, out, okl_submode(rest, i));
    }
  } else {
    okl_put_slice(algebra, rest, coordinate, out);
  }
  okl_close_briefly(out, tuple);
}

/* Adds, for each mode of the workers, the place in it of the worker with this number. */
static void put_worker(okl_algebra *algebra, const okl_mapping *workers, okl_amount number,
                       okl_mapping *out) {
  okl_mapping digits, packed;
  okl_begin_mapping(&packed, NULL);
  okl_put_right_inverse(algebra, workers->modes, &packed);
  okl_amount count = okl_mode_size(algebra, workers->modes), reached = okl_mode_size(algebra, packed.modes);
  if (okl_both_known(count, reached) && reached.factor != count.factor)
    okl_give_up(algebra, "%M does not number its %A workers from 0, each once", workers->modes, count);
  okl_coordinate_of(algebra, workers, number, &digits);
  okl_each_mode (mode, workers->modes) {
    okl_amount place = okl_known(0), step = okl_known(1);
    okl_each_leaf (leaf, mode) {
      place = okl_add(algebra, place, okl_times(algebra, digits.modes[leaf - workers->modes].size, step));
      step = okl_times(algebra, step, leaf->size);
    }
    okl_put_number(algebra, out, place);
  }
}

void okl_partition(okl_algebra *algebra, const okl_mapping *layout, const okl_mapping *workers,
                   const okl_layout_mode *worker, okl_mapping *out) {
  okl_mapping tuples, shares; /* The tuples are the tiler, and then the worker's place in a tile. */
  okl_begin_mapping(&tuples, NULL);
  int tiler = okl_open_tuple(algebra, &tuples);
  okl_each_mode (mode, workers->modes) okl_put_number(algebra, &tuples, okl_mode_size(algebra, mode));
  okl_close_tuple(&tuples, tiler, false);
  if (okl_is_number(worker)) {
    int place = okl_open_tuple(algebra, &tuples);
    put_worker(algebra, workers, worker->size, &tuples);
    okl_close_tuple(&tuples, place, false);
    worker = &tuples.modes[workers->modes->rank ? place : place + 1];
  }
  cut(algebra, layout, &tuples.modes[workers->modes->rank ? tiler : tiler + 1], &shares);
  const okl_layout_mode *share = okl_submode(shares.modes, 1);
  okl_begin_mapping(out, layout);
  okl_put_slice(algebra, okl_submode(shares.modes, 0), worker, out);
  if (out->count) okl_give_up(algebra, "the worker %M cannot have a blank", worker);
  okl_put_mode(algebra, out, share);
}
