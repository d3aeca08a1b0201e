/* How the public element types relate to the compiler's scalars. */
#ifndef OKL_CORE_DTYPE_H
#define OKL_CORE_DTYPE_H

#include "okl.h"
#include "okl/compiler.h"

_Static_assert(OKL_BOOLEAN == OKL_BOOL + 1 && OKL_COMPLEX_DOUBLE == OKL_C64 + 1, "dtypes follow okl_number");

static inline okl_dtype okl_dtype_of(okl_number number) { return (okl_dtype)number + 1; }
/* Not for OKL_BYTE; and the second only up to OKL_DOUBLE. */
static inline okl_number okl_number_of(okl_dtype dtype) { return (okl_number)okl_dtype_scalar(dtype) - 1; }
static inline okl_scalar okl_scalar_of(okl_dtype dtype) { return (okl_scalar)okl_number_of(dtype); }

/* Whether memory of `dtype` may be passed for a pointer: one flattened type must repeat the other. Signs do
 * not count, and a complex number is two reals. */
bool okl_dtype_fits(okl_dtype dtype, const okl_parameter *pointer);

/* The type of a parameter's value or element, as okl_parameter_info gives it. */
okl_dtype okl_parameter_dtype(const okl_parameter *parameter);

/* Stores a real as a 16-bit float, or any number as a complex one. Returns false for any other pair. */
bool okl_convert_argument(const okl_argument *argument, okl_dtype dtype, void *out);

#endif
