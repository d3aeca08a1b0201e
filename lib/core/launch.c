/* A launch: checks and converts the arguments, then runs the plan. It allocates nothing, takes no lock and
 * writes nothing in the kernel. */
#include "lib/core/dtype.h"
#include "lib/core/error.h"
#include "lib/core/objects.h"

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

/* Each take_ function returns false for an argument that does not suit; `refuse` then finds the words. */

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

/* Devices of one mode that use the host's memory are interchangeable. */
static bool can_reach(const okl_device *device, const okl_memory *memory) {
  return memory->device == device ||
         (memory->device->backend == device->backend && !device->info.separate_memory);
}

static bool take_memory(const okl_kernel *kernel, int index, const okl_argument *argument, okl_buffer *buffer,
                        okl_value *out) {
  *out = (okl_value){0};
  if (argument->kind == OKL_ARGUMENT_POINTER) {
    if (!argument->as.pointer) return true;
    *buffer = (okl_buffer){.handle = (void *)argument->as.pointer};
    *out = okl_plan_pointer(index);
    return !kernel->check_types && !kernel->device->info.separate_memory;
  }
  if (argument->kind != OKL_ARGUMENT_MEMORY) return false;
  const okl_memory *memory = argument->as.memory;
  if (!memory) return true;
  *buffer = memory->buffer;
  if (buffer->handle) *out = okl_plan_pointer(index);
  return can_reach(kernel->device, memory) &&
         (!kernel->check_types || okl_dtype_fits(memory->dtype, &kernel->signature->parameters[index]));
}

static bool take_bytes(const okl_argument *argument, const okl_parameter *parameter, okl_value *out) {
  out->pointer = (void *)argument->as.pointer;
  return argument->kind == OKL_ARGUMENT_BYTES && argument->bytes == parameter->bytes && out->pointer;
}

enum { DESCRIPTION_BYTES = 96 };

static void describe_memory(const okl_device *device, const okl_memory *memory, char out[DESCRIPTION_BYTES]) {
  if (!memory) snprintf(out, DESCRIPTION_BYTES, "NULL");
  else if (!can_reach(device, memory))
    snprintf(out, DESCRIPTION_BYTES, "memory of another device (%s, not %s)", memory->device->info.mode,
             device->info.mode);
  else if (okl_dtype_scalar(memory->dtype) == OKL_BYTE) snprintf(out, DESCRIPTION_BYTES, "memory");
  else
    snprintf(out, DESCRIPTION_BYTES, memory->dtype > OKL_DOUBLE ? "memory of %s[%zu]" : "memory of %s",
             okl_scalar_name(okl_scalar_of(memory->dtype)), okl_dtype_count(memory->dtype));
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
  default: snprintf(out, DESCRIPTION_BYTES, argument->as.pointer ? "a host pointer" : "NULL");
  }
}

__attribute__((cold)) static okl_status refuse(const okl_kernel *kernel, int index,
                                               const okl_argument *argument) {
  const okl_parameter *parameter = &kernel->signature->parameters[index];
  char given[DESCRIPTION_BYTES], hint[DESCRIPTION_BYTES] = "";
  describe(kernel->device, argument, given);
  if (parameter->passing == OKL_PASS_BYTES)
    snprintf(hint, sizeof hint, "; it takes a value of %zu bytes", parameter->bytes);
  else if (parameter->passing == OKL_PASS_MEMORY && argument->kind != OKL_ARGUMENT_MEMORY)
    snprintf(hint, sizeof hint, "; it takes device memory");
  else if (parameter->passing == OKL_PASS_SCALAR && argument->kind <= OKL_ARGUMENT_REAL)
    snprintf(hint, sizeof hint, ", which does not fit");
  return okl_fail(OKL_ERROR_ARGUMENT, "kernel '%s': parameter %d, '%s', is %s but was given %s%s",
                  kernel->signature->name, index + 1, parameter->name, parameter->type_name, given, hint);
}

__attribute__((cold)) static okl_status refuse_count(const okl_signature *signature, int count) {
  int wanted = signature->parameter_count;
  okl_set_message("kernel '%s' takes %d argument%s but was given %d", signature->name, wanted,
                  wanted == 1 ? "" : "s", count);
  if (count >= 0 && count < wanted)
    okl_set_message("%s: nothing for '%s'", okl_error_message(), signature->parameters[count].name);
  else if (count > wanted && wanted > 0)
    okl_set_message("%s: the last parameter is '%s'", okl_error_message(),
                    signature->parameters[wanted - 1].name);
  return OKL_ERROR_ARGUMENT;
}

okl_status okl_launch_array(const okl_kernel *kernel, int count, const okl_argument *arguments) {
  if (!kernel || (count && !arguments)) return okl_fail_null("kernel or arguments");
  const okl_signature *signature = kernel->signature;
  if (count != signature->parameter_count) return refuse_count(signature, count);

  okl_value values[OKL_MAX_PARAMETERS];
  okl_buffer buffers[OKL_MAX_PARAMETERS];
  for (int i = 0; i < count; ++i) {
    const okl_parameter *parameter = &signature->parameters[i];
    bool taken;
    switch (parameter->passing) {
    case OKL_PASS_MEMORY: taken = take_memory(kernel, i, &arguments[i], &buffers[i], &values[i]); break;
    case OKL_PASS_SCALAR: taken = take_scalar(&arguments[i], parameter->scalar, &values[i]); break;
    default: taken = take_bytes(&arguments[i], parameter, &values[i]);
    }
    if (!taken) return refuse(kernel, i, &arguments[i]);
  }

  okl_call call = {kernel->device->queue, kernel->program, signature->entries, buffers};
  const char *why;
  int result = okl_plan_run(signature->plan, values, kernel->device->backend->launch, &call, &why);
  return result < 0 ? okl_fail(OKL_ERROR_LAUNCH, "%s", why) : (okl_status)result;
}
