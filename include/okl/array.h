/* Arrays, views and lazy expressions, which run as fused kernels on any device. See docs/arrays.md.
 *
 *   okl_compute("y[1:-1] = a * (x[:-2] + x[2:]) + sin(z)", y, a, x, z);
 *
 * An okl_array is *stored*, a strided view of memory, or *lazy*, an expression over other arrays that takes
 * no memory and reads them each time that it is used. Every function takes either, unless it says otherwise.
 * Shapes, slices, broadcasting and types follow NumPy 2 and the array API standard; an axis below 0 counts
 * from the end.
 *
 * Errors and lifetimes are as in okl.h. Each array that comes through `out` is the caller's to free, and
 * keeps what it was made from alive. Work goes to the device's current stream, unless a call takes another.
 */
#ifndef OKL_ARRAY_H
#define OKL_ARRAY_H

#include "../okl.h"
#include "terms.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Shapes ---- */

enum { OKL_MAX_RANK = 8 };

/* With rank 0 it has one element. */
typedef struct okl_shape {
  int rank;
  int64_t size[OKL_MAX_RANK];
} okl_shape;

/* A count of -1 is all of them. */
typedef struct okl_axes {
  int count;
  int axis[OKL_MAX_RANK];
} okl_axes;

/* OKL_SHAPE(rows, columns), OKL_AXES(0, 2) and OKL_ALL_AXES. In C++ write the braces: {2, {rows, columns}}.
 */
#define OKL_SHAPE(...) ((okl_shape){OKL_LENGTH(__VA_ARGS__), {__VA_ARGS__}})
#define OKL_AXES(...) ((okl_axes){OKL_LENGTH(__VA_ARGS__), {__VA_ARGS__}})
#define OKL_ALL_AXES ((okl_axes){-1, {0}})

typedef enum okl_array_order {
  OKL_C_ORDER,      /* The last index runs fastest through memory. */
  OKL_FORTRAN_ORDER /* The first does. */
} okl_array_order;

/* The shape that both broadcast to. */
OKL_API okl_status okl_shape_broadcast(okl_shape a, okl_shape b, okl_shape *out);

/* ---- Element types: any okl_dtype that is one bool or number ---- */

/* As NumPy calls it: "float64". NULL if arrays cannot have it. */
OKL_API const char *okl_array_dtype_name(okl_dtype dtype);
/* The type in which arrays of these two are combined; OKL_BYTE if one is no element type. */
OKL_API okl_dtype okl_array_promote(okl_dtype a, okl_dtype b);
/* The same for any number of arrays and numbers. A number is *weak*: it takes the arrays' type if that is of
 * its kind or a higher one (bool < integer < real < complex), so 2.5 * x is a float if x is. */
OKL_API okl_status okl_result_dtype(int count, const okl_term *terms, okl_dtype *out);

/* ---- Making arrays ---- */

OKL_API okl_status okl_array_empty(okl_device *device, okl_dtype dtype, okl_shape shape,
                                   okl_array_order order, okl_array **out);
/* In C order. */
OKL_API okl_status okl_array_zeros(okl_device *device, okl_dtype dtype, okl_shape shape, okl_array **out);
OKL_API okl_status okl_array_full(okl_device *device, okl_dtype dtype, okl_shape shape, okl_term value,
                                  okl_array **out);
/* A copy of the host's `values`, which are in C order. */
OKL_API okl_status okl_array_from(okl_device *device, okl_dtype dtype, okl_shape shape, const void *values,
                                  okl_array **out);
/* The numbers start, start + step, ... that come before `stop`. */
OKL_API okl_status okl_array_range(okl_device *device, okl_dtype dtype, okl_term start, okl_term stop,
                                   okl_term step, okl_array **out);
/* The int64 numbers 0 to count - 1, as a lazy array. */
OKL_API okl_status okl_array_iota(okl_device *device, int64_t count, okl_array **out);

/* With the device, shape and order of axes of `like`, and with its type if `dtype` is OKL_BYTE. */
OKL_API okl_status okl_array_empty_like(const okl_array *like, okl_dtype dtype, okl_array **out);
OKL_API okl_status okl_array_zeros_like(const okl_array *like, okl_dtype dtype, okl_array **out);
OKL_API okl_status okl_array_full_like(const okl_array *like, okl_dtype dtype, okl_term value,
                                       okl_array **out);

/* How elements lie in memory that is not ours. */
typedef struct okl_array_format {
  okl_dtype dtype;
  okl_shape shape;
  const int64_t *strides; /* In elements, of any sign. If NULL, the elements are packed in `order`. */
  okl_array_order order;
  int64_t offset; /* Of the element whose indices are all 0, in elements. */
  bool read_only;
  /* Unless NULL, it is called once, on any thread, when nothing uses the memory any more; but not on failure.
   */
  void (*release)(void *context);
  void *context;
} okl_array_format;

/* Use memory with no copy: at a device address or cl_mem, which on a CPU device is any host address; or in an
 * okl_memory, which the caller may then free. */
OKL_API okl_status okl_array_wrap(okl_device *device, void *address, const okl_array_format *format,
                                  okl_array **out);
OKL_API okl_status okl_array_adapt(okl_memory *memory, const okl_array_format *format, okl_array **out);

/* Adds an owner, who calls okl_array_free in turn. Returns `array`. */
OKL_API okl_array *okl_array_retain(okl_array *array);
OKL_API void okl_array_free(okl_array *array);

typedef struct okl_array_info {
  okl_device *device; /* NULL for an expression of numbers alone. */
  okl_dtype dtype;
  okl_shape shape;
  int64_t count; /* Of elements. */
  bool is_lazy, read_only;
  bool
      is_shared; /* It views or reads memory that was wrapped, adapted or exported, which others can write. */
  /* The rest is for a stored array. Element (i, j) is at offset + i * strides[0] + j * strides[1] in
   * `memory`. */
  int64_t strides[OKL_MAX_RANK], offset;
  okl_memory *memory; /* It belongs to the array. */
  void *host;         /* Where the host sees the element whose indices are all 0, or NULL. */
  bool is_c_contiguous, is_fortran_contiguous;
} okl_array_info;
OKL_API okl_array_info okl_array_describe(const okl_array *array);
/* Whether both are stored, and share an element. Where that is hard to tell it says that they do. */
OKL_API bool okl_array_overlaps(const okl_array *a, const okl_array *b);

/* ---- Views ----
 * A view of a stored array shares its memory, and is read-only if that is. A view of a lazy one is lazy. */

typedef enum okl_index_kind {
  OKL_INDEX_RANGE,    /* start:stop:step, clipped to the axis */
  OKL_INDEX_AT,       /* start alone, which drops the axis */
  OKL_INDEX_NEW_AXIS, /* None */
  OKL_INDEX_REST      /* ... */
} okl_index_kind;

/* A start, stop or step that is left out. */
#define OKL_OMITTED INT64_MIN

typedef struct okl_index {
  okl_index_kind kind;
  int64_t start, stop, step;
} okl_index;

/* array[indices]. In C, okl_formula(&out, "x[1:-1, ::2]", x) says the same more briefly. */
OKL_API okl_status okl_array_slice(const okl_array *array, int count, const okl_index *indices,
                                   okl_array **out);
/* Axis k of the result is axes.axis[k] of `array`. All axes reverses them. */
OKL_API okl_status okl_array_transpose(const okl_array *array, okl_axes axes, okl_array **out);
OKL_API okl_status okl_array_flip(const okl_array *array, okl_axes axes, okl_array **out);
/* The result is read-only. */
OKL_API okl_status okl_array_broadcast(const okl_array *array, okl_shape shape, okl_array **out);
/* The same elements, counted in `order`. One size may be -1. If no view has that shape, the result is lazy.
 */
OKL_API okl_status okl_array_reshape(const okl_array *array, okl_shape shape, okl_array_order order,
                                     okl_array **out);
OKL_API okl_status okl_array_read_only(const okl_array *array, okl_array **out);

/* ---- Formulas: expressions as text ----
 * The syntax is NumPy's, without `np.`. After the text come up to 32 arrays and numbers, each known by the
 * last name in its own spelling: `grid->u` is u, and `&total` is total. */

/* Runs "TARGET = EXPRESSION", or +=, -=, *= and the like. The target is an array, a view of one, or a pointer
 * to a number, for which the call waits: okl_compute("total = dot(x, y)", &total, x, y). */
#define okl_compute(text, ...) okl_compute_terms(NULL, text, OKL_CAPTURES(#__VA_ARGS__, __VA_ARGS__))
#define okl_compute_on(stream, text, ...)                                                                    \
  okl_compute_terms(stream, text, OKL_CAPTURES(#__VA_ARGS__, __VA_ARGS__))
OKL_API okl_status okl_compute_terms(okl_stream *stream, const char *text, okl_captures captures);

/* Makes the view or lazy array that "EXPRESSION" stands for, with the values that its numbers have now. */
#define okl_formula(out, text, ...) okl_formula_terms(text, OKL_CAPTURES(#__VA_ARGS__, __VA_ARGS__), out)
OKL_API okl_status okl_formula_terms(const char *text, okl_captures captures, okl_array **out);

/* ---- Element-wise expressions. They broadcast, and their results are lazy. ---- */

/* clang-format off */
typedef enum okl_op {
  /* Of one term. */
  OKL_OP_ABS, OKL_OP_ACOS, OKL_OP_ACOSH, OKL_OP_ASIN, OKL_OP_ASINH, OKL_OP_ATAN, OKL_OP_ATANH,
  OKL_OP_BITWISE_INVERT, OKL_OP_CBRT, OKL_OP_CEIL, OKL_OP_CONJ, OKL_OP_COS, OKL_OP_COSH, OKL_OP_ERF,
  OKL_OP_ERFC, OKL_OP_EXP, OKL_OP_EXP2, OKL_OP_EXPM1, OKL_OP_FLOOR, OKL_OP_IMAG, OKL_OP_ISFINITE,
  OKL_OP_ISINF, OKL_OP_ISNAN, OKL_OP_LOG, OKL_OP_LOG10, OKL_OP_LOG1P, OKL_OP_LOG2, OKL_OP_LOGICAL_NOT,
  OKL_OP_NEGATIVE, OKL_OP_POSITIVE, OKL_OP_REAL, OKL_OP_RECIPROCAL, OKL_OP_ROUND, OKL_OP_SIGN,
  OKL_OP_SIGNBIT, OKL_OP_SIN, OKL_OP_SINH, OKL_OP_SQRT, OKL_OP_SQUARE, OKL_OP_TAN, OKL_OP_TANH,
  OKL_OP_TRUNC,
  /* Of two. */
  OKL_OP_ADD, OKL_OP_ATAN2, OKL_OP_BITWISE_AND, OKL_OP_BITWISE_LEFT_SHIFT, OKL_OP_BITWISE_OR,
  OKL_OP_BITWISE_RIGHT_SHIFT, OKL_OP_BITWISE_XOR, OKL_OP_COPYSIGN, OKL_OP_DIVIDE, OKL_OP_EQUAL,
  OKL_OP_FLOOR_DIVIDE, OKL_OP_GREATER, OKL_OP_GREATER_EQUAL, OKL_OP_HYPOT, OKL_OP_LESS, OKL_OP_LESS_EQUAL,
  OKL_OP_LOGADDEXP, OKL_OP_LOGICAL_AND, OKL_OP_LOGICAL_OR, OKL_OP_LOGICAL_XOR, OKL_OP_MAXIMUM,
  OKL_OP_MINIMUM, OKL_OP_MULTIPLY, OKL_OP_NEXTAFTER, OKL_OP_NOT_EQUAL, OKL_OP_POW, OKL_OP_REMAINDER,
  OKL_OP_SUBTRACT,
  /* Of three: clip(x, least, most), fma(a, b, c) and where(condition, a, b). */
  OKL_OP_CLIP, OKL_OP_FMA, OKL_OP_WHERE
} okl_op;
/* clang-format on */

/* Its name in the array API standard and in formulas, and how many terms it takes. NULL and 0 past the last.
 */
OKL_API const char *okl_op_name(okl_op op);
OKL_API int okl_op_arity(okl_op op);

/* Each operation rounds on its own, as in NumPy. Integers wrap around, and their division by 0 gives 0. */
OKL_API okl_status okl_array_apply(okl_op op, int count, const okl_term *terms, okl_array **out);
/* Any type to any other. A real beyond an integer type's range gives the nearest end, and a NaN 0. Of a
 * number it makes an array of rank 0, whose type is not weak. */
OKL_API okl_status okl_array_cast(okl_term term, okl_dtype dtype, okl_array **out);

/* Your own operation in OKL: an expression, or statements that `return` a `dtype`. In `body` each name stands
 * for one element. `preamble` (or NULL) holds helpers. Its errors come when the result is first used.
 *   okl_map(&steps, OKL_INT32, NULL, "int n = 0; while (x > limit) x /= 2, ++n; return n;", x, limit) */
#define okl_map(out, dtype, preamble, body, ...)                                                             \
  okl_map_terms(dtype, preamble, body, OKL_CAPTURES(#__VA_ARGS__, __VA_ARGS__), out)
OKL_API okl_status okl_map_terms(okl_dtype dtype, const char *preamble, const char *body,
                                 okl_captures captures, okl_array **out);

/* ---- Algorithms. These results are lazy too, and fuse with the expressions that they are given. ---- */

typedef enum okl_reduction {
  OKL_REDUCE_SUM,
  OKL_REDUCE_PROD,
  OKL_REDUCE_MIN, /* These four give a NaN, or the first one's place, if there is one. They need an element.
                   */
  OKL_REDUCE_MAX,
  OKL_REDUCE_ARGMIN, /* A place is an int64 that counts through the reduced axes in C order. The first wins.
                      */
  OKL_REDUCE_ARGMAX,
  OKL_REDUCE_MEAN,
  OKL_REDUCE_ANY,
  OKL_REDUCE_ALL,
  OKL_REDUCE_COUNT_NONZERO,
  OKL_REDUCE_FIND_FIRST, /* The place of the first or last element that is not 0, or else -1. */
  OKL_REDUCE_FIND_LAST
} okl_reduction;

/* Reduces along `axes`, which stay with size 1 if `keep_axes`. The elements are first cast to `dtype`, unless
 * that is OKL_BYTE: then sums and products of integers have 64 bits, and their mean is a double. */
OKL_API okl_status okl_array_reduce(okl_reduction how, const okl_array *array, okl_axes axes, bool keep_axes,
                                    okl_dtype dtype, okl_array **out);
/* The sum of conj(a) * b along `axes`, in the type of that product. */
OKL_API okl_status okl_array_dot(const okl_array *a, const okl_array *b, okl_axes axes, okl_array **out);
/* The sum of squared distances from the mean, over their count less `correction`. */
OKL_API okl_status okl_array_variance(const okl_array *array, okl_axes axes, bool keep_axes,
                                      double correction, okl_array **out);

typedef enum okl_scan_kind {
  OKL_SCAN_INCLUSIVE,
  OKL_SCAN_EXCLUSIVE,
  OKL_SCAN_BOTH_ENDS /* One longer: it starts with the identity and ends with the total. */
} okl_scan_kind;

/* The running SUM, PROD, MIN or MAX along an axis. `dtype` is as for a reduction. */
OKL_API okl_status okl_array_scan(okl_reduction how, const okl_array *array, int axis, okl_scan_kind kind,
                                  okl_dtype dtype, okl_array **out);

/* Join arrays along an axis that they have, or along a new one. */
OKL_API okl_status okl_array_concatenate(int count, const okl_array *const *arrays, int axis,
                                         okl_array **out);
OKL_API okl_status okl_array_stack(int count, const okl_array *const *arrays, int axis, okl_array **out);
/* Move element i of an axis to i + distance. Those that leave it come round again, or give way to `fill`. */
OKL_API okl_status okl_array_roll(const okl_array *array, int64_t distance, int axis, okl_array **out);
OKL_API okl_status okl_array_shift(const okl_array *array, int64_t distance, int axis, okl_term fill,
                                   okl_array **out);

/* array[:, ..., indices], with the integers `indices` at `axis`. One that is out of range is an error when
 * the result is used, which therefore waits for the device. */
OKL_API okl_status okl_array_take(const okl_array *array, const okl_array *indices, int axis,
                                  okl_array **out);
/* The same for array[indices[0], indices[1], ...]: one array for each axis, and they broadcast together. */
OKL_API okl_status okl_array_gather(const okl_array *array, int count, const okl_array *const *indices,
                                    okl_array **out);

/* ---- Evaluating, copying and reading ---- */

/* Sets the elements of `target` to those of `source`, an array or number that broadcasts to its shape and
 * whose kind of type is no higher. The result is as if all of `source` were read first, however the two
 * overlap. `stream` may be NULL. */
OKL_API okl_status okl_array_assign(okl_stream *stream, okl_array *target, okl_term source);
#define okl_array_fill(target, value) okl_array_assign(NULL, target, okl_term_of(value))

/* Makes a lazy array stored, with the values that it has now, for all its owners. Expressions that were made
 * from it before do not change. Does nothing to a stored one. */
OKL_API okl_status okl_array_evaluate(okl_array *array);
/* A new array with the same values, packed in `order`, on `device` or, if that is NULL, on its own. */
OKL_API okl_status okl_array_clone(const okl_array *array, okl_device *device, okl_array_order order,
                                   okl_array **out);
/* A stored array that the host can read and write: one with the same memory if the host sees that, and
 * otherwise a clone on a CPU device. Waits, so that the values are there. */
OKL_API okl_status okl_array_mirror(const okl_array *array, okl_array **out);
/* An assignment between arrays of any two devices, which waits if they differ. Between an array and a mirror
 * with the same memory it only waits. */
OKL_API okl_status okl_array_copy(okl_array *target, const okl_array *source);
/* Waits for the work of the array's device. */
OKL_API okl_status okl_array_fence(const okl_array *array);

/* Copy all elements to or from the host's `values`, which are of `dtype` and in C order, and wait for that.
 */
OKL_API okl_status okl_array_read(const okl_array *array, okl_dtype dtype, void *values);
OKL_API okl_status okl_array_write(okl_array *array, okl_dtype dtype, const void *values);
/* Nested brackets, as NumPy prints them, with the middle of a large array left out. Release *out with free.
 */
OKL_API okl_status okl_array_print(const okl_array *array, char **out);

/* ---- For bindings, and for those who launch their own kernels ---- */

/* Gives a lazy array the behaviour of a value, as in NumPy: it is evaluated before this library writes or
 * exports anything that it reads, and when it or a view of it is assigned to. Views of it follow it into its
 * memory. A binding holds each result at once; so this also evaluates what should not be computed twice or
 * grow further (a reduction, a long expression), and chains of any length then work. It does nothing to a
 * stored array or to a view of a held one.
 *
 * Between the call that made it and this, no other thread may write what it reads. Writes by others to shared
 * memory are not seen: evaluate an array that `is_shared` before they can happen.
 */
OKL_API okl_status okl_array_hold(okl_array *array);
/* Undoes that, for a temporary that is about to be assigned and freed. */
OKL_API void okl_array_let_go(okl_array *array);

typedef enum okl_array_access {
  OKL_ARRAY_READ,
  OKL_ARRAY_WRITE, /* Now. It fails for a read-only array, and for a lazy one that is not held. */
  OKL_ARRAY_EXPORT /* At any later time, unless it is read-only. Until the export ends it `is_shared`. */
} okl_array_access;

/* Readies an array for code that uses its memory: evaluates it, and before a write the held arrays that read
 * it. Unless `out` is NULL it gets the description. It does not wait for the device. */
OKL_API okl_status okl_array_open(okl_array *array, okl_array_access access, okl_array_info *out);
/* Says that the code to which it was exported is done with it. Call it at most once for each export. */
OKL_API void okl_array_end_export(okl_array *array);
/* Opens a contiguous array, and gives just its elements as a kernel's argument. The caller frees *out. */
OKL_API okl_status okl_array_memory(okl_array *array, okl_array_access access, okl_memory **out);

#ifdef __cplusplus
}
#endif

#include "okl/parallel.h"

#endif
