/* Brings any array into a form that a kernel or library takes, by a copy only where a view will not do. */
#ifndef OKL_LINALG_OPERANDS_H
#define OKL_LINALG_OPERANDS_H

#include "lib/array/dtypes.h"
#include "lib/array/handle.h"
#include "lib/array/shapes.h"
#include "lib/base/error.h"
#include "okl/linalg.h"

/* ---- The four types ---- */

enum { OKL_BLAS_TYPES = 4 };

static inline bool okl_is_complex_dtype(okl_dtype dtype) {
  return dtype == OKL_COMPLEX_FLOAT || dtype == OKL_COMPLEX_DOUBLE;
}
static inline bool okl_is_double_dtype(okl_dtype dtype) {
  return dtype == OKL_DOUBLE || dtype == OKL_COMPLEX_DOUBLE;
}
static inline bool okl_is_blas_dtype(okl_dtype dtype) {
  return dtype == OKL_FLOAT || dtype == OKL_DOUBLE || okl_is_complex_dtype(dtype);
}
/* Its place in BLAS's order: s, d, c, z. */
static inline int okl_blas_type(okl_dtype dtype) {
  return 2 * okl_is_complex_dtype(dtype) + okl_is_double_dtype(dtype);
}
/* Here and below, `name` is an argument's, for the message. */
okl_status okl_check_blas_dtype(okl_dtype dtype, const char *name);

/* ---- Arrays ---- */

static inline bool okl_is_host(const okl_device *device) {
  return !okl_device_describe(device).separate_memory;
}
/* Puts the current stream in the place of NULL, and refuses one of another device. */
okl_status okl_choose_stream(okl_device *device, okl_stream **stream);
/* Fails unless the array is on `device`, and its values can be assigned to a `dtype`. */
okl_status okl_check_input(const okl_array_info *info, const okl_device *device, okl_dtype dtype,
                           const char *name);
/* A new array in C order. Unless `source` is NULL, it gets those values. */
okl_status okl_new_packed(okl_stream *stream, okl_dtype dtype, okl_shape shape, const okl_array *source,
                          okl_array **out);
/* Whether two stored arrays have each element in the same place. */
bool okl_is_same_view(const okl_array *a, const okl_array *b);
/* The same elements with one more axis, of size 1, which is `after` axes from the end. */
okl_status okl_add_axis(const okl_array *array, int after, okl_array **out);

/* The axes of `shape` before its last `inner`. */
static inline okl_shape okl_batch_of(okl_shape shape, int inner) {
  shape.rank -= inner;
  return shape;
}
bool okl_broadcasts_to(okl_shape shape, okl_shape to);

/* ---- Batches of matrices ---- */

/* Element (i, j) of matrix b is at offset + b * step + i * down + j * across, counted in elements. */
typedef struct okl_matrices {
  okl_array *array; /* The stored array that holds them. Whoever made this frees it. */
  okl_memory *memory;
  okl_dtype dtype;
  int64_t count, rows, columns;
  int64_t offset, step, down, across;
} okl_matrices;

static inline okl_matrices okl_transposed(okl_matrices m) {
  return (okl_matrices){m.array, m.memory, m.dtype, m.count,  m.columns,
                        m.rows,  m.offset, m.step,  m.across, m.down};
}
/* The host's or the device's address of the first element; not in OpenCL. */
static inline char *okl_first_element(const okl_matrices *m) {
  return (char *)okl_memory_address(m->memory) + m->offset * (int64_t)okl_dtype_bytes(m->dtype);
}
/* For a kernel's parameters `T *x, long first, long step`. */
#define OKL_BATCH_ARGUMENTS(m) okl_arg((m).memory), okl_arg((m).offset), okl_arg((m).step)

/* The values of `array`, which is not empty, as a `dtype` and broadcast to `batch`. */
okl_status okl_read_matrices(okl_stream *stream, const okl_array *array, okl_dtype dtype, okl_shape batch,
                             okl_matrices *out);
/* A place for the new values of `array`, which has been opened for writing: itself, unless `must_copy` or its
 * batch has no one step. A copy starts with the old values if `keeps_values`. */
okl_status okl_write_matrices(okl_stream *stream, okl_array *array, bool must_copy, bool keeps_values,
                              okl_matrices *out);
/* Unless `status` is a failure, brings the values of `written` into `array`, if that is another. Frees it. */
okl_status okl_finish_writing(okl_stream *stream, okl_status status, okl_array *written, okl_array *array);

/* As an array of rank 3. */
okl_status okl_view_matrices(const okl_matrices *m, okl_array **out);

#endif
