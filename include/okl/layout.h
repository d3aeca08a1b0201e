/* The layout algebra of CuTe, and views of arrays through it. See docs/layouts.md.
 *
 *   okl_layout tiles;
 *   okl_layout_parse("zipped_divide((4,9), (2,3))", &tiles);   // ((2,3),(2,3)):((1,4),(2,12))
 *   okl_array_tile(matrix, OKL_TUPLE(3, 4), OKL_TUPLE(0, 1), &tile);
 *
 * Coordinates count from 0, and the first mode runs fastest. Errors are as in okl.h: a bad text or operand, a
 * failed condition or an overflow gives OKL_ERROR_ARGUMENT, and leaves an okl_layout *out as it was. */
#ifndef OKL_LAYOUT_H
#define OKL_LAYOUT_H

#include "okl/array.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { OKL_LAYOUT_MAX_MODES = 64 /* Tuples and leaves, at all depths. */, OKL_LAYOUT_TEXT_BYTES = 4096 };

/* Any value of the algebra: a layout; or a number, a blank or a tuple, which serve as shapes, coordinates and
 * tilers. Where a layout is wanted, a shape stands for its column-major one.
 *
 * It owns nothing and is copied by assignment. An `out` may be an operand. To store one, print it. */
typedef struct okl_layout {
  int64_t hidden[328];
} okl_layout;

/* ---- Making and printing ---- */

/* Evaluates an expression, such as "(2,(3,4)):(1,(2,6))" or "complement(4:2, 24)". */
OKL_API okl_status okl_layout_parse(const char *text, okl_layout *out);
/* Writes the text that gives the value back, and returns `text`. */
OKL_API const char *okl_layout_print(const okl_layout *value, char text[OKL_LAYOUT_TEXT_BYTES]);

/* OKL_TUPLE(3, 4) points at (3,4) until the end of the enclosing block, and OKL_TUPLE(3) at the number 3. A
 * number may be OKL_BLANK. In C++ call the function, which returns `out`, or NULL for a bad count. */
#define OKL_BLANK INT64_MIN
#define OKL_TUPLE(...)                                                                                       \
  okl_layout_numbers(OKL_LENGTH(__VA_ARGS__), (const int64_t[]){__VA_ARGS__}, &(okl_layout){{0}})
OKL_API const okl_layout *okl_layout_numbers(int count, const int64_t *numbers, okl_layout *out);
/* A tuple of any values: a nested shape or coordinate, or a tiler with a layout for each mode. */
OKL_API okl_status okl_layout_tuple(int count, const okl_layout *const *items, okl_layout *out);
/* shape:stride. If `stride` is NULL it is column-major. */
OKL_API okl_status okl_layout_make(const okl_layout *shape, const okl_layout *stride, okl_layout *out);

/* ---- Reading ---- */

typedef struct okl_layout_info {
  bool has_strides; /* False for a shape, which the rest describes as its layout. */
  bool is_swizzled;
  int rank, depth;
  int64_t size, cosize, offset;
} okl_layout_info;
OKL_API okl_status okl_layout_describe(const okl_layout *layout, okl_layout_info *out);
/* Whether both are written alike. */
OKL_API bool okl_layout_equal(const okl_layout *a, const okl_layout *b);
/* Copies up to `capacity` of a tuple's numbers, or of a layout's extents. Returns how many it has. */
OKL_API int okl_layout_leaves(const okl_layout *value, int capacity, int64_t *out);

/* A coordinate is a number below the size, or a tuple with a coordinate for each mode. */
OKL_API okl_status okl_layout_index(const okl_layout *layout, const okl_layout *coordinate, int64_t *out);
/* The indices of the coordinates `first` to `first + count - 1`. */
OKL_API okl_status okl_layout_indices(const okl_layout *layout, int64_t first, int64_t count, int64_t *out);
/* The coordinate, with a number for each leaf, that has this index. */
OKL_API okl_status okl_layout_coordinate(const okl_layout *layout, int64_t index, okl_layout *out);

/* ---- The algebra ---- */

/* Any function of docs/layouts.md by its name. Those below are the usual ones. */
OKL_API okl_status okl_layout_apply(const char *function, int count, const okl_layout *const *arguments,
                                    okl_layout *out);

OKL_API okl_status okl_layout_mode_at(const okl_layout *value, int position, okl_layout *out);
/* Keeps the modes at the coordinate's blanks. The others go into the offset. */
OKL_API okl_status okl_layout_slice(const okl_layout *layout, const okl_layout *coordinate, okl_layout *out);
OKL_API okl_status okl_layout_coalesce(const okl_layout *layout, okl_layout *out);
OKL_API okl_status okl_layout_complement(const okl_layout *layout, int64_t bound, okl_layout *out);
OKL_API okl_status okl_layout_right_inverse(const okl_layout *layout, okl_layout *out);
OKL_API okl_status okl_layout_left_inverse(const okl_layout *layout, okl_layout *out);
OKL_API okl_status okl_layout_swizzle(const okl_layout *layout, int bits, int base, int shift,
                                      okl_layout *out);

/* A tiler is a layout, a number n for n:1, a blank, or a tuple of tilers for the first modes. */
OKL_API okl_status okl_layout_composition(const okl_layout *layout, const okl_layout *tiler, okl_layout *out);
OKL_API okl_status okl_layout_logical_divide(const okl_layout *layout, const okl_layout *tiler,
                                             okl_layout *out);
OKL_API okl_status okl_layout_zipped_divide(const okl_layout *layout, const okl_layout *tiler,
                                            okl_layout *out);
OKL_API okl_status okl_layout_tiled_divide(const okl_layout *layout, const okl_layout *tiler,
                                           okl_layout *out);
OKL_API okl_status okl_layout_logical_product(const okl_layout *layout, const okl_layout *tiler,
                                              okl_layout *out);
OKL_API okl_status okl_layout_blocked_product(const okl_layout *block, const okl_layout *pattern,
                                              okl_layout *out);
OKL_API okl_status okl_layout_raked_product(const okl_layout *block, const okl_layout *pattern,
                                            okl_layout *out);

/* Here the tiler must divide the layout. As `where`, the numbers below the count visit every tile. */
OKL_API okl_status okl_layout_tile(const okl_layout *layout, const okl_layout *tiler, const okl_layout *where,
                                   okl_layout *out);
OKL_API okl_status okl_layout_tile_count(const okl_layout *layout, const okl_layout *tiler, int64_t *out);
/* One element of each tile that has the workers' shape. `workers` maps their coordinates to their numbers,
 * and `worker` is either. */
OKL_API okl_status okl_layout_partition(const okl_layout *layout, const okl_layout *workers,
                                        const okl_layout *worker, okl_layout *out);

/* ---- Arrays, which must be stored. The caller frees each *out. ---- */

/* The array's shape and strides. */
OKL_API okl_status okl_layout_of(const okl_array *array, okl_layout *out);
/* okl_layout_tile and okl_layout_partition of that, as views with an axis for each leaf. */
OKL_API okl_status okl_array_tile(const okl_array *array, const okl_layout *tiler, const okl_layout *where,
                                  okl_array **out);
OKL_API okl_status okl_array_partition(const okl_array *array, const okl_layout *workers,
                                       const okl_layout *worker, okl_array **out);

/* In the rest a layout indexes memory from the array's first element, as in a kernel. So the array must have
 * no gaps, and every index must be within it. */

/* A view with an axis for each leaf, and no swizzle. It is read-only if its modes overlap or interleave. */
OKL_API okl_status okl_layout_view(const okl_array *array, const okl_layout *layout, okl_array **out);
/* For any layout, with an axis for each top-level mode: a lazy array; and an assignment from an array or
 * number that broadcasts to that shape. Of several values for one index, any may stay. */
OKL_API okl_status okl_layout_gather(const okl_array *array, const okl_layout *layout, okl_array **out);
OKL_API okl_status okl_layout_scatter(okl_array *array, const okl_layout *layout, okl_term source);

/* ---- Pictures ---- */

typedef enum okl_layout_picture { OKL_LAYOUT_TABLE, OKL_LAYOUT_SVG } okl_layout_picture;

/* Shows each coordinate's index, for up to 65536. Or, unless `tile` is NULL, takes the layout as a map from
 * (thread, value) to the elements of that tile, and shows who holds each. Release *out with free. */
OKL_API okl_status okl_layout_draw(const okl_layout *layout, const okl_layout *tile,
                                   okl_layout_picture picture, char **out);

#ifdef __cplusplus
}
#endif

#endif
