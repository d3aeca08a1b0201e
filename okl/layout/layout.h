/* The algebra of layouts, for the compiler and the library alike. docs/layouts.md gives the mathematics.
 *
 * Values are bounded and own nothing. An operation's `out` must not be one of its operands. Operations fail
 * as amount.h says. okl/layout/language.h has them by name, and reads them from text. */
#ifndef OKL_LAYOUT_LAYOUT_H
#define OKL_LAYOUT_LAYOUT_H

#include "okl/layout/amount.h"

enum { OKL_MOST_MODES = 64 }; /* Tuples and leaves, at all depths. */

/* A leaf, or a tuple, whose modes follow it in the same array. A *strided* one is a layout throughout. The
 * others are numbers, blanks (`_`) and tuples of anything, which make shapes, coordinates and tilers. */
typedef struct okl_layout_mode {
  okl_amount size, stride; /* Of a leaf. A number is its `size`. */
  int16_t rank;            /* 0 for a leaf. */
  int16_t span;            /* It and all that it holds. */
  bool is_strided, is_blank;
} okl_layout_mode;

/* XORs `bits` bits from `base` up with those `shift` places higher; if that is negative, the other way. */
typedef struct okl_swizzle {
  int bits, base, shift;
} okl_swizzle;

/* Any value of the algebra. A layout maps a coordinate c to swizzle(offset + modes(c)). */
typedef struct okl_mapping {
  okl_amount offset;
  okl_swizzle swizzle;
  int count;
  const okl_node *array; /* In a kernel, what it views, or NULL. Tiles and slices view the same. */
  okl_layout_mode modes[OKL_MOST_MODES];
} okl_mapping;

/* ---- modes.c: reading and building ---- */

/* A leaf has one mode: itself. */
static inline int okl_rank_of(const okl_layout_mode *mode) { return mode->rank ? mode->rank : 1; }
const okl_layout_mode *okl_submode(const okl_layout_mode *mode, int position);
#define okl_each_mode(mode, whole)                                                                           \
  for (const okl_layout_mode *mode = (whole) + ((whole)->rank > 0); mode < (whole) + (whole)->span;          \
       mode += mode->span)
#define okl_each_leaf(leaf, whole)                                                                           \
  for (const okl_layout_mode *leaf = okl_leaf_from(whole); leaf < (whole) + (whole)->span;                   \
       leaf = leaf + 1 < (whole) + (whole)->span ? okl_leaf_from(leaf + 1) : leaf + 1)
static inline const okl_layout_mode *okl_leaf_from(const okl_layout_mode *mode) {
  while (mode->rank) ++mode;
  return mode;
}
static inline bool okl_is_number(const okl_layout_mode *mode) {
  return !mode->rank && !mode->is_strided && !mode->is_blank;
}
static inline okl_layout_mode okl_number_mode(okl_amount value) {
  return (okl_layout_mode){.size = value, .span = 1};
}
static inline okl_layout_mode okl_blank_mode(void) { return (okl_layout_mode){.span = 1, .is_blank = true}; }
static inline okl_layout_mode okl_leaf_mode(okl_amount size, okl_amount stride) {
  return (okl_layout_mode){.size = size, .stride = stride, .span = 1, .is_strided = true};
}

int okl_depth_of(const okl_layout_mode *mode);
okl_amount okl_mode_size(okl_algebra *algebra, const okl_layout_mode *mode);
bool okl_same_mapping(const okl_mapping *a, const okl_mapping *b);

/* Only these first bytes are ever read. */
static inline size_t okl_bytes_of_mapping(const okl_mapping *value) {
  return offsetof(okl_mapping, modes) + (size_t)value->count * sizeof *value->modes;
}
/* Empties `out`, and gives it the offset, swizzle and array of `like` unless that is NULL. */
void okl_begin_mapping(okl_mapping *out, const okl_mapping *like);
void okl_copy_mapping(okl_mapping *out, const okl_mapping *from);
/* These add to the end of `out`. What is added between okl_open_tuple and okl_close_tuple is the tuple's. */
void okl_put_mode(okl_algebra *algebra, okl_mapping *out, const okl_layout_mode *mode);
void okl_put_leaf(okl_algebra *algebra, okl_mapping *out, okl_amount size, okl_amount stride);
void okl_put_number(okl_algebra *algebra, okl_mapping *out, okl_amount value);
int okl_open_tuple(okl_algebra *algebra, okl_mapping *out);
void okl_close_tuple(okl_mapping *out, int tuple, bool is_strided);
/* Closes a strided tuple, or leaves its only mode in its place, or 1:0 if it has none. */
void okl_close_briefly(okl_mapping *out, int tuple);

/* Fails if the value has an offset or a swizzle. */
const okl_layout_mode *okl_plain_modes(okl_algebra *algebra, const okl_mapping *value);
void okl_zip_layout(okl_algebra *algebra, const okl_layout_mode *shape, const okl_layout_mode *stride,
                    okl_mapping *out);
/* The shape or the stride of a layout. */
void okl_unzip_layout(const okl_layout_mode *layout, bool wants_stride, okl_mapping *out);
/* Gives a shape the strides that leave no gaps. */
void okl_pack_shape(okl_algebra *algebra, const okl_layout_mode *shape, bool is_row_major, okl_mapping *out);
/* The layout that a value stands for, which is the value itself or `room`. A shape is column-major, and a
 * tuple of layouts has them as its modes. */
const okl_mapping *okl_as_layout(okl_algebra *algebra, const okl_mapping *value, okl_mapping *room);

/* ---- coordinates.c. A coordinate is a number, or a tuple of coordinates, one for each mode. ---- */

okl_amount okl_index_of(okl_algebra *algebra, const okl_mapping *layout, const okl_layout_mode *coordinate);
/* The coordinate, with a number for each leaf, that has this index. */
void okl_coordinate_of(okl_algebra *algebra, const okl_mapping *layout, okl_amount index, okl_mapping *out);
/* Keeps the modes at the coordinate's blanks. */
void okl_slice(okl_algebra *algebra, const okl_mapping *layout, const okl_layout_mode *coordinate,
               okl_mapping *out);
/* Adds those modes to `out`, and the index of the others to its offset. */
void okl_put_slice(okl_algebra *algebra, const okl_layout_mode *layout, const okl_layout_mode *coordinate,
                   okl_mapping *out);
/* One more than the greatest index; with a swizzle, rounded up to a block that it permutes. */
okl_amount okl_cosize(okl_algebra *algebra, const okl_mapping *layout);
/* Bounds on the indices, with unknown terms left out. Fails if they or the size do not fit in 64 bits. */
typedef struct okl_index_bounds {
  int64_t least, most;
} okl_index_bounds;
okl_index_bounds okl_bounds_of(okl_algebra *algebra, const okl_mapping *layout);
okl_amount okl_apply_swizzle(okl_algebra *algebra, okl_swizzle swizzle, okl_amount index);

/* ---- algebra.c. Each adds one mode to `out`. ---- */

void okl_put_coalesced(okl_algebra *algebra, const okl_layout_mode *layout, okl_mapping *out);
/* Coalesced, without the leaves of stride 0. */
void okl_put_filtered(okl_algebra *algebra, const okl_layout_mode *layout, okl_mapping *out);
void okl_put_composition(okl_algebra *algebra, const okl_layout_mode *a, const okl_layout_mode *b,
                         okl_mapping *out);
void okl_put_complement(okl_algebra *algebra, const okl_layout_mode *layout, okl_amount bound,
                        okl_mapping *out);
/* Where at least `count` copies of the layout can start, so that no two meet. */
void okl_put_repetitions(okl_algebra *algebra, const okl_layout_mode *layout, okl_amount count,
                         okl_mapping *out);
void okl_put_right_inverse(okl_algebra *algebra, const okl_layout_mode *layout, okl_mapping *out);
void okl_put_left_inverse(okl_algebra *algebra, const okl_layout_mode *layout, okl_mapping *out);

/* A leaf, and the stride that it would have if its layout were column-major. */
typedef struct okl_ranked_leaf {
  okl_amount size, stride, place;
  int position; /* In the layout's array of modes. */
} okl_ranked_leaf;
/* Lists the leaves that move the index, by rising stride, and returns how many. Fails if one is negative. */
int okl_sort_leaves(okl_algebra *algebra, const okl_layout_mode *layout, okl_ranked_leaf *out);

/* ---- tiling.c. A tiler is a layout, n for n:1, a blank, or a tuple of tilers for the first modes. ---- */

typedef enum okl_grouping {
  OKL_LOGICAL, /* ((tile, rest), (tile, rest), ...) */
  OKL_ZIPPED,  /* ((tile, tile, ...), (rest, rest, ...)) */
  OKL_TILED    /* ((tile, tile, ...), rest, rest, ...) */
} okl_grouping;

/* Coalesces within each of the modes that `profile` has. */
void okl_coalesce(okl_algebra *algebra, const okl_mapping *layout, const okl_layout_mode *profile,
                  okl_mapping *out);
void okl_compose(okl_algebra *algebra, const okl_mapping *layout, const okl_layout_mode *tiler,
                 okl_mapping *out);
void okl_divide(okl_algebra *algebra, const okl_mapping *layout, const okl_layout_mode *tiler,
                okl_grouping grouping, okl_mapping *out);
void okl_product(okl_algebra *algebra, const okl_mapping *layout, const okl_layout_mode *tiler,
                 okl_grouping grouping, okl_mapping *out);
/* The blocked or the raked product. */
void okl_paired_product(okl_algebra *algebra, const okl_mapping *block, const okl_layout_mode *pattern,
                        bool is_raked, okl_mapping *out);
/* These three fail if the tiler is known not to divide the layout. */
okl_amount okl_count_tiles(okl_algebra *algebra, const okl_mapping *layout, const okl_layout_mode *tiler);
void okl_tile(okl_algebra *algebra, const okl_mapping *layout, const okl_layout_mode *tiler,
              const okl_layout_mode *coordinate, okl_mapping *out);
/* `workers` is a layout from their coordinates to their numbers, and `worker` is either. */
void okl_partition(okl_algebra *algebra, const okl_mapping *layout, const okl_mapping *workers,
                   const okl_layout_mode *worker, okl_mapping *out);

/* ---- print.c ---- */

enum { OKL_MAPPING_TEXT_BYTES = 4096 }; /* Enough for any value with no unknowns. */
/* Writes what okl_read_mapping reads, cut to fit. */
void okl_print_mapping(const okl_mapping *value, char *text, size_t bytes);

#endif
