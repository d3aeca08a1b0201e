/* Element types. */
#include "lib/core/dtype.h"

size_t okl_dtype_bytes(okl_dtype dtype) {
  if (okl_dtype_scalar(dtype) > OKL_DOUBLE || okl_dtype_count(dtype) > UINT32_MAX) return 0;
  int scalar_bytes = okl_dtype_scalar(dtype) == OKL_BYTE ? 1 : okl_scalar_bytes(okl_scalar_of(dtype));
  return (size_t)scalar_bytes * okl_dtype_count(dtype);
}

okl_dtype okl_parameter_dtype(const okl_parameter *parameter) {
  if (parameter->passing == OKL_PASS_SCALAR) return okl_dtype_of(parameter->scalar);
  if (parameter->run_count == 1)
    return okl_tuple(okl_dtype_of(parameter->runs->scalar), (uint32_t)parameter->runs->count);
  return parameter->bytes ? okl_tuple(OKL_BYTE, (uint32_t)parameter->bytes) : OKL_BYTE;
}
