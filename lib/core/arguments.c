/* Checks a launch's arguments and size, converts them, and finds the words for those that do not suit. */
#include "lib/core/arguments.h"
#include "lib/base/error.h"
#include "lib/core/dtype.h"
#include "okl/graph.h"

#include <inttypes.h>
#include <stdio.h>

static const struct {
  int64_t least;
  uint64_t most;
} limits[] = {
    [OKL_BOOL] = {0, 1},         [OKL_I8] = {INT8_MIN, INT8_MAX},
    [OKL_U8] = {0, UINT8_MAX},   [OKL_I16] = {INT16_MIN, INT16_MAX},
    [OKL_U16] = {0, UINT16_MAX}, [OKL_I32] = {INT32_MIN, INT32_MAX},
    [OKL_U32] = {0, UINT32_MAX}, [OKL_I64] = {INT64_MIN, INT64_MAX},
    [OKL_U64] = {0, UINT64_MAX},
};

/* Each take_ function returns false for an argument that does not suit; okl_refuse_argument then finds the
 * words. */

static bool take_integer(okl_value value, bool negative, okl_scalar scalar, okl_value *out) {
  *out = value;
  return negative ? value.i >= limits[scalar].least : value.u <= limits[scalar].most;
}

static bool take_real(double real, okl_scalar scalar, okl_value *out) {
  if (okl_is_real(scalar)) {
    *out = scalar == OKL_F64 ? (okl_value){.f64 = real} : (okl_value){.f32 = (float)real};
    return true;
  }
  if (!(real >= -0x1p63 && real < 0x1p64)) return false;
  okl_value whole = real < 0 ? (okl_value){.i = (int64_t)real} : (okl_value){.u = (uint64_t)real};
  return (real < 0 ? (double)whole.i : (double)whole.u) == real && take_integer(whole, real < 0, scalar, out);
}

static bool take_scalar(const okl_argument *argument, okl_scalar scalar, okl_value *out) {
  if (argument->kind == OKL_ARGUMENT_REAL) return take_real(argument->as.real, scalar, out);
  bool is_signed = argument->kind == OKL_ARGUMENT_SIGNED;
  if (!is_signed && argument->kind != OKL_ARGUMENT_UNSIGNED) return false;
  okl_value value = {.u = argument->as.u};
  if (!okl_is_real(scalar)) return take_integer(value, is_signed && value.i < 0, scalar, out);
  *out = okl_convert(value, is_signed ? OKL_I64 : OKL_U64, scalar);
  return true;
}

/* `parameter` is NULL for a native kernel. */
static bool take_memory(const okl_kernel *kernel, const okl_parameter *parameter,
                        const okl_argument *argument, okl_buffer *out) {
  const okl_memory *memory = argument->as.memory;
  if (argument->kind == OKL_ARGUMENT_MEMORY && memory) {
    *out = memory->buffer;
    return okl_can_reach(kernel->device, memory->device) &&
           (!parameter || okl_dtype_fits(memory->dtype, parameter) || !kernel->check_types);
  }
  *out = (okl_buffer){.handle = (void *)argument->as.pointer};
  if (argument->kind != OKL_ARGUMENT_POINTER) return argument->kind == OKL_ARGUMENT_MEMORY;
  return !out->handle || (!kernel->check_types && !kernel->device->info.separate_memory);
}

/* A number that has to be converted is kept in `room`, the buffer that only a memory would use. */
static bool take_bytes(const okl_argument *argument, const okl_parameter *parameter, okl_buffer *room,
                       okl_value *out) {
  _Static_assert(sizeof *room >= 2 * sizeof(double), "any number fits");
  bool is_alike = argument->kind == OKL_ARGUMENT_BYTES && argument->bytes == parameter->bytes;
  out->pointer = is_alike ? (void *)argument->as.pointer : room;
  return is_alike ? out->pointer != NULL
                  : okl_convert_argument(argument, okl_parameter_dtype(parameter), room);
}

bool okl_take_any(const okl_kernel *kernel, int index, const okl_argument *argument, okl_buffer *buffer,
                  okl_value *out) {
  const okl_parameter *parameter = &kernel->signature.parameters[index];
  if (parameter->passing == OKL_PASS_SCALAR) return take_scalar(argument, parameter->scalar, out);
  if (parameter->passing == OKL_PASS_BYTES) return take_bytes(argument, parameter, buffer, out);
  bool taken = take_memory(kernel, parameter, argument, buffer);
  *out = buffer->handle ? okl_plan_pointer(index) : (okl_value){0};
  return taken;
}

/* ---- What okl_take_usual lets past all that ---- */

enum { NO_KIND = -1 };

okl_usual_argument okl_usual_argument_of(const okl_parameter *parameter) {
  okl_scalar scalar = parameter->scalar;
  if (parameter->passing == OKL_PASS_MEMORY)
    return (okl_usual_argument){OKL_ARGUMENT_MEMORY, okl_dtype_scalar(okl_parameter_dtype(parameter)), 0};
  if (parameter->passing == OKL_PASS_BYTES || scalar == OKL_F32) return (okl_usual_argument){NO_KIND, 0, 0};
  if (scalar == OKL_F64) return (okl_usual_argument){OKL_ARGUMENT_REAL, 0, UINT64_MAX};
  uint64_t least = (uint64_t)limits[scalar].least;
  return (okl_usual_argument){least ? OKL_ARGUMENT_SIGNED : OKL_ARGUMENT_UNSIGNED, least,
                              limits[scalar].most - least};
}

/* ---- Refusals ---- */

enum { DESCRIPTION_BYTES = 96 };

static void describe_memory(const okl_device *device, const okl_memory *memory, char out[DESCRIPTION_BYTES]) {
  if (!memory) snprintf(out, DESCRIPTION_BYTES, "NULL");
  else if (!okl_can_reach(device, memory->device))
    snprintf(out, DESCRIPTION_BYTES, "memory of another device (%s, not %s)", memory->device->info.mode,
             device->info.mode);
  else if (okl_dtype_scalar(memory->dtype) == OKL_BYTE) snprintf(out, DESCRIPTION_BYTES, "memory");
  else
    snprintf(out, DESCRIPTION_BYTES,
             okl_dtype_count(memory->dtype) > 1 ? "memory of %s[%zu]" : "memory of %s",
             okl_dtype_name(memory->dtype), okl_dtype_count(memory->dtype));
}

static void describe(const okl_device *device, const okl_argument *argument, char out[DESCRIPTION_BYTES]) {
  switch (argument->kind) {
  case OKL_ARGUMENT_SIGNED: snprintf(out, DESCRIPTION_BYTES, "the number %" PRId64, argument->as.i); break;
  case OKL_ARGUMENT_UNSIGNED: snprintf(out, DESCRIPTION_BYTES, "the number %" PRIu64, argument->as.u); break;
  case OKL_ARGUMENT_REAL: snprintf(out, DESCRIPTION_BYTES, "the number %.17g", argument->as.real); break;
  case OKL_ARGUMENT_MEMORY: describe_memory(device, argument->as.memory, out); break;
  case OKL_ARGUMENT_BYTES:
    snprintf(out, DESCRIPTION_BYTES, argument->as.pointer ? "a value of %" PRIu32 " bytes" : "NULL",
             argument->bytes);
    break;
  case OKL_ARGUMENT_NAMED: snprintf(out, DESCRIPTION_BYTES, "a name without a value"); break;
  default: snprintf(out, DESCRIPTION_BYTES, argument->as.pointer ? "a host pointer" : "NULL");
  }
}

okl_status okl_refuse_argument(const okl_kernel *kernel, int index, const okl_argument *argument) {
  const okl_parameter *parameter = &kernel->signature.parameters[index];
  char given[DESCRIPTION_BYTES], hint[DESCRIPTION_BYTES] = "";
  describe(kernel->device, argument, given);
  if (parameter->passing == OKL_PASS_BYTES)
    snprintf(hint, sizeof hint, "; it takes a value of %zu bytes", parameter->bytes);
  else if (parameter->passing == OKL_PASS_MEMORY && argument->kind != OKL_ARGUMENT_MEMORY)
    snprintf(hint, sizeof hint, "; it takes device memory");
  else if (parameter->passing == OKL_PASS_SCALAR && argument->kind <= OKL_ARGUMENT_REAL)
    snprintf(hint, sizeof hint, ", which does not fit");
  return okl_fail(OKL_ERROR_ARGUMENT, "kernel '%s': parameter %d, '%s', is %s but was given %s%s",
                  kernel->signature.name, index + 1, parameter->name, parameter->type_name, given, hint);
}

okl_status okl_take_argument(const okl_kernel *kernel, int index, const okl_argument *argument,
                             okl_buffer *buffer, okl_value *out) {
  return okl_take_usual(kernel, index, argument, buffer, out) ||
                 okl_take_any(kernel, index, argument, buffer, out)
             ? OKL_OK
             : okl_refuse_argument(kernel, index, argument);
}

/* ---- Native kernels, whose parameters we do not know ---- */

/* A number keeps its own type, in `room`. Every machine that we run on is little-endian. */
static bool take_native(const okl_kernel *kernel, const okl_argument *argument, okl_value *room,
                        okl_native_argument *out) {
  *out = (okl_native_argument){.bytes = argument->bytes};
  if (argument->kind == OKL_ARGUMENT_BYTES) return (out->value = argument->as.pointer) != NULL;
  if (argument->kind > OKL_ARGUMENT_REAL) return take_memory(kernel, NULL, argument, &out->buffer);
  if (argument->kind == OKL_ARGUMENT_REAL && argument->bytes == sizeof(float))
    room->f32 = (float)argument->as.real;
  else room->u = argument->as.u;
  out->value = room;
  return argument->bytes > 0 && argument->bytes <= sizeof *room;
}

okl_status okl_take_native_argument(const okl_kernel *kernel, int index, const okl_argument *argument,
                                    okl_value *room, okl_native_argument *out) {
  if (take_native(kernel, argument, room, out)) return OKL_OK;
  char given[DESCRIPTION_BYTES];
  describe(kernel->device, argument, given);
  return okl_fail(OKL_ERROR_ARGUMENT, "native kernel '%s': argument %d is %s, which it cannot take",
                  kernel->signature.name, index + 1, given);
}

static bool take_counts(const size_t given[3], int bits, int64_t out[3]) {
  int64_t product = 1;
  for (int axis = 0; axis < 3; ++axis) {
    if (__builtin_mul_overflow(product, given[axis], &product) || product >> bits) return false;
    out[axis] = (int64_t)given[axis];
  }
  return true;
}

okl_status okl_take_size(const okl_kernel *kernel, const okl_launch_size *size, okl_grid *out) {
  const char *name = kernel->signature.name;
  *out = (okl_grid){{1, 1, 1}, {1, 1, 1}};
  if (!size && kernel->device->info.separate_memory)
    return okl_fail(OKL_ERROR_ARGUMENT,
                    "native kernel '%s' needs a launch size (okl_launch_sized, occaKernelSetRunDims)", name);
  if (!size) return OKL_OK;
  const size_t *blocks = size->blocks, *lanes = size->lanes;
  if (take_counts(blocks, 62, out->blocks) && take_counts(lanes, 31, out->lanes) && lanes[0] && lanes[1] &&
      lanes[2])
    return OKL_OK;
  return okl_fail(OKL_ERROR_ARGUMENT,
                  "native kernel '%s' cannot run %zu x %zu x %zu blocks of %zu x %zu x %zu lanes", name,
                  blocks[0], blocks[1], blocks[2], lanes[0], lanes[1], lanes[2]);
}

/* ---- Names ---- */

const okl_argument *okl_without_name(const okl_argument *argument) {
  const okl_named_argument *named = argument->kind == OKL_ARGUMENT_NAMED ? argument->as.pointer : NULL;
  return named ? &named->value : argument;
}
