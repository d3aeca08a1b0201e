/* How the public element types relate to the compiler's scalars. */
#ifndef OKL_CORE_DTYPE_H
#define OKL_CORE_DTYPE_H

#include "okl.h"
#include "okl/compiler.h"

_Static_assert(OKL_BOOLEAN == OKL_BOOL + 1 && OKL_DOUBLE == OKL_F64 + 1, "dtypes follow okl_scalar");

static inline okl_dtype okl_dtype_of(okl_scalar scalar) { return (okl_dtype)scalar + 1; }
/* Not for OKL_BYTE. */
static inline okl_scalar okl_scalar_of(okl_dtype dtype) { return (okl_scalar)(okl_dtype_scalar(dtype) - 1); }

static inline okl_scalar okl_without_sign(okl_scalar scalar) {
  return okl_is_signed(scalar) ? (okl_scalar)(scalar + 1) : scalar;
}

/* Whether memory of `dtype` may be passed for a pointer: one flattened type must repeat the other. */
static inline bool okl_dtype_fits(okl_dtype dtype, const okl_parameter *pointer) {
  if (okl_dtype_scalar(dtype) == OKL_BYTE) return true;
  size_t wanted = 0, given = okl_dtype_count(dtype);
  for (int i = 0; i < pointer->run_count; ++i) {
    if (okl_without_sign(pointer->runs[i].scalar) != okl_without_sign(okl_scalar_of(dtype))) return false;
    wanted += (size_t)pointer->runs[i].count;
  }
  return given == 1 || wanted % given == 0 || given % wanted == 0;
}

/* The type of a parameter's value or element, as okl_parameter_info gives it. */
okl_dtype okl_parameter_dtype(const okl_parameter *parameter);

#endif
