/* Element types. */
#include "lib/core/dtype.h"

#include <string.h>

size_t okl_dtype_bytes(okl_dtype dtype) {
  if (okl_dtype_scalar(dtype) > OKL_COMPLEX_DOUBLE || okl_dtype_count(dtype) > UINT32_MAX) return 0;
  int scalar_bytes = okl_dtype_scalar(dtype) == OKL_BYTE ? 1 : okl_number_bytes(okl_number_of(dtype));
  return (size_t)scalar_bytes * okl_dtype_count(dtype);
}

const char *okl_dtype_name(okl_dtype dtype) {
  if (!okl_dtype_bytes(dtype)) return NULL;
  return okl_dtype_scalar(dtype) == OKL_BYTE ? "byte" : okl_number_name(okl_number_of(dtype));
}

uint16_t okl_half_from_real(double real) { return okl_narrow(real, OKL_F16); }
float okl_half_to_real(uint16_t bits) { return okl_widen(bits, OKL_F16); }
uint16_t okl_bfloat16_from_real(double real) { return okl_narrow(real, OKL_BF16); }
float okl_bfloat16_to_real(uint16_t bits) { return okl_widen(bits, OKL_BF16); }

/* As unsigned integers, or as the parts of complex numbers. */
static okl_scalar_run simplified(okl_number number, int64_t count) {
  if (okl_is_complex_number(number))
    return (okl_scalar_run){.scalar = okl_part_of(number), .count = 2 * count};
  return (okl_scalar_run){.scalar = number + (number < OKL_F32 && okl_is_signed((okl_scalar)number)),
                          .count = count};
}

bool okl_dtype_fits(okl_dtype dtype, const okl_parameter *pointer) {
  if (okl_dtype_scalar(dtype) == OKL_BYTE) return true;
  okl_scalar_run given = simplified(okl_number_of(dtype), (int64_t)okl_dtype_count(dtype));
  int64_t wanted = 0;
  for (int i = 0; i < pointer->run_count; ++i) {
    okl_scalar_run run = simplified(pointer->runs[i].scalar, pointer->runs[i].count);
    if (run.scalar != given.scalar) return false;
    wanted += run.count;
  }
  return given.count == 1 || wanted % given.count == 0 || given.count % wanted == 0;
}

okl_dtype okl_parameter_dtype(const okl_parameter *parameter) {
  if (parameter->passing == OKL_PASS_SCALAR) return okl_dtype_of(parameter->scalar);
  if (parameter->run_count == 1)
    return okl_tuple(okl_dtype_of(parameter->runs->scalar), (uint32_t)parameter->runs->count);
  return parameter->bytes ? okl_tuple(OKL_BYTE, (uint32_t)parameter->bytes) : OKL_BYTE;
}

/* A real's value as `part`, which is float or double. */
static okl_value real_value(const okl_argument *argument, okl_scalar part) {
  static const okl_scalar scalars[] = {
      [OKL_ARGUMENT_SIGNED] = OKL_I64, [OKL_ARGUMENT_UNSIGNED] = OKL_U64, [OKL_ARGUMENT_REAL] = OKL_F64};
  return okl_convert((okl_value){.u = argument->as.u}, scalars[argument->kind], part);
}

static bool convert_to_complex(const okl_argument *argument, okl_scalar part, char *out) {
  okl_scalar other = part == OKL_F32 ? OKL_F64 : OKL_F32;
  size_t bytes = (size_t)okl_scalar_bytes(part), other_bytes = (size_t)okl_scalar_bytes(other);
  okl_value parts[2] = {{0}, {0}};
  if (argument->kind <= OKL_ARGUMENT_REAL) {
    parts[0] = real_value(argument, part);
  } else if (argument->kind == OKL_ARGUMENT_BYTES && argument->bytes == 2 * other_bytes &&
             argument->as.pointer) {
    for (size_t i = 0; i < 2; ++i) {
      memcpy(&parts[i], (const char *)argument->as.pointer + i * other_bytes, other_bytes);
      parts[i] = okl_convert(parts[i], other, part);
    }
  } else {
    return false;
  }
  for (size_t i = 0; i < 2; ++i) memcpy(out + i * bytes, &parts[i], bytes);
  return true;
}

bool okl_convert_argument(const okl_argument *argument, okl_dtype dtype, void *out) {
  okl_number number = okl_number_of(dtype);
  if (okl_dtype_count(dtype) > 1) return false;
  if (okl_is_complex_number(number))
    return convert_to_complex(argument, (okl_scalar)okl_part_of(number), out);
  if (!okl_is_narrow_number(number) || argument->kind > OKL_ARGUMENT_REAL) return false;
  uint16_t bits = okl_narrow(real_value(argument, OKL_F64).f64, number);
  memcpy(out, &bits, sizeof bits);
  return true;
}
