/* A launch: checks and converts the arguments, then runs the plan. It allocates nothing, takes no lock and
 * writes nothing in the kernel, unless it has to wait for the compile. */
#include "lib/core/launch.h"

#include "lib/base/error.h"
#include "lib/core/dtype.h"
#include "lib/core/module.h"
#include "lib/core/recorder.h"
#include "lib/core/spans.h"
#include "lib/core/stream.h"
#include "lib/core/variants.h"
#include "lib/core/workspace.h"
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

static __attribute__((noinline)) bool take(const okl_kernel *kernel, int index, const okl_argument *argument,
                                           okl_buffer *buffer, okl_value *out) {
  const okl_parameter *parameter = &kernel->signature.parameters[index];
  if (parameter->passing == OKL_PASS_SCALAR) return take_scalar(argument, parameter->scalar, out);
  if (parameter->passing == OKL_PASS_BYTES) return take_bytes(argument, parameter, buffer, out);
  bool taken = take_memory(kernel, parameter, argument, buffer);
  *out = buffer->handle ? okl_plan_pointer(index) : (okl_value){0};
  return taken;
}

/* ---- A shortcut past all that ---- */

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

static inline bool take_usual(const okl_kernel *kernel, int index, const okl_argument *argument,
                              okl_buffer *buffer, okl_value *out) {
  const okl_usual_argument *usual = &kernel->usual[index];
  if ((int)argument->kind != usual->kind) return false;
  if (usual->kind != OKL_ARGUMENT_MEMORY) {
    out->u = argument->as.u;
    return argument->as.u - usual->least <= usual->range;
  }
  const okl_memory *memory = argument->as.memory;
  if (!memory || memory->device != kernel->device || !memory->buffer.handle) return false;
  *buffer = memory->buffer;
  *out = okl_plan_pointer(index);
  return memory->dtype == usual->least || memory->dtype == OKL_BYTE;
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

__attribute__((cold)) static okl_status refuse(const okl_kernel *kernel, int index,
                                               const okl_argument *argument) {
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

okl_status okl_take_argument(const okl_kernel *kernel, int index, const okl_argument *argument,
                             okl_buffer *buffer, okl_value *out) {
  return take_usual(kernel, index, argument, buffer, out) || take(kernel, index, argument, buffer, out)
             ? OKL_OK
             : refuse(kernel, index, argument);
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

static okl_status launch_native(okl_queue queue, const okl_launch_size *size, const okl_kernel *kernel,
                                int count, const okl_argument *arguments) {
  okl_value numbers[OKL_MAX_PARAMETERS];
  okl_native_argument taken[OKL_MAX_PARAMETERS];
  okl_status status = OKL_OK;
  for (int i = 0; i < count && status == OKL_OK; ++i)
    status = okl_take_native_argument(kernel, i, okl_without_name(&arguments[i]), &numbers[i], &taken[i]);
  okl_grid grid;
  if (status == OKL_OK) status = okl_take_size(kernel, size, &grid);
  if (status != OKL_OK || !okl_has_blocks(&grid)) return status;
  okl_call call = {.queue = queue, .program = kernel->module->program};
  return kernel->device->backend->launch_native(&call, &grid, count, taken);
}

/* ---- OKL kernels ---- */

const okl_argument *okl_without_name(const okl_argument *argument) {
  const okl_named_argument *named = argument->kind == OKL_ARGUMENT_NAMED ? argument->as.pointer : NULL;
  return named ? &named->value : argument;
}

static okl_status launch_plan(const okl_stream *stream, const okl_kernel *kernel,
                              const okl_argument *arguments);

/* No parameter takes a name, so names are looked for only once an argument has failed. */
static __attribute__((noinline)) okl_status retry(const okl_stream *stream, const okl_kernel *kernel,
                                                  const okl_argument *arguments, int failed) {
  const okl_argument *value = okl_without_name(&arguments[failed]);
  if (value == &arguments[failed] || value->kind == OKL_ARGUMENT_NAMED) return refuse(kernel, failed, value);
  okl_argument values[OKL_MAX_PARAMETERS];
  for (int i = 0; i < kernel->signature.parameter_count; ++i) values[i] = *okl_without_name(&arguments[i]);
  return launch_plan(stream, kernel, values);
}

/* Adds the workspace as a last argument. */
static __attribute__((noinline)) okl_status run_with_workspace(const okl_stream *stream,
                                                               const okl_kernel *kernel, okl_call *call,
                                                               okl_buffer *buffers, okl_value *values) {
  okl_workspace *workspace;
  okl_status status =
      okl_borrow_workspace((okl_stream *)stream, kernel->signature.workspace_bytes, &workspace);
  if (status != OKL_OK) return status;
  int count = kernel->signature.parameter_count;
  okl_argument arguments[count + 1];
  for (int i = 0; i < count; ++i) arguments[i] = call->arguments[i];
  arguments[count] = okl_arg(&workspace->memory);
  buffers[count] = workspace->memory.buffer;
  values[count] = okl_plan_pointer(count);
  okl_call whole = *call;
  whole.arguments = arguments;
  status = okl_run_plan(kernel->signature.plan, values, kernel->device->backend->launch, &whole);
  okl_return_workspace(workspace);
  return status;
}

/* The kernel has been loaded. The usual launch has a copy of its own, which saves it a call. */
static inline __attribute__((always_inline)) okl_status launch_inline(const okl_stream *stream,
                                                                      const okl_kernel *kernel,
                                                                      const okl_argument *arguments) {
  okl_value values[OKL_MAX_PARAMETERS];
  okl_buffer buffers[OKL_MAX_PARAMETERS];
  for (int i = 0, count = kernel->signature.parameter_count; i < count; ++i)
    if (!take_usual(kernel, i, &arguments[i], &buffers[i], &values[i]) &&
        !take(kernel, i, &arguments[i], &buffers[i], &values[i]))
      return retry(stream, kernel, arguments, i);
  if (__builtin_expect(kernel->variants != NULL, 0)) kernel = okl_variant_for(kernel, values);
  const okl_signature *signature = &kernel->signature;
  okl_call call = {stream->queue, kernel->module->program, signature->entries, buffers, arguments, NULL};
  if (signature->workspace_bytes) return run_with_workspace(stream, kernel, &call, buffers, values);
  return okl_run_plan(signature->plan, values, kernel->device->backend->launch, &call);
}

static okl_status launch_plan(const okl_stream *stream, const okl_kernel *kernel,
                              const okl_argument *arguments) {
  return launch_inline(stream, kernel, arguments);
}

/* ---- Every launch ---- */

static okl_status check_launch(const okl_stream *stream, const okl_launch_size *size,
                               const okl_kernel *kernel, int count, const okl_argument *arguments) {
  if (!kernel || (count && !arguments))
    return okl_fail(OKL_ERROR_ARGUMENT, "cannot launch: kernel or arguments is NULL");
  okl_status status = okl_check_stream(stream, kernel->device, "kernel");
  if (status != OKL_OK) return status;
  const char *name = kernel->signature.name;
  if (!kernel->translation && (count < 0 || count > OKL_MAX_PARAMETERS))
    return okl_fail(OKL_ERROR_ARGUMENT, "native kernel '%s' was given %d arguments; the limit is %d", name,
                    count, OKL_MAX_PARAMETERS);
  if (kernel->translation && size)
    return okl_fail(OKL_ERROR_ARGUMENT,
                    "kernel '%s' was given a launch size, but an OKL kernel's loops decide that", name);
  if (kernel->translation && count != kernel->signature.parameter_count)
    return refuse_count(&kernel->signature, count);
  return okl_module_wait(kernel->module);
}

/* Whatever is not an OKL kernel with all that it needs, on a stream that nobody watches. */
static __attribute__((noinline)) okl_status launch_other(const okl_stream *stream,
                                                         const okl_launch_size *size,
                                                         const okl_kernel *kernel, int count,
                                                         const okl_argument *arguments) {
  okl_status status = check_launch(stream, size, kernel, count, arguments);
  if (status != OKL_OK) return status;
  stream = okl_stream_of(kernel->device, stream);
  if (stream->recorder)
    return stream->recorder->take_launch(stream->recorder, size, kernel, count, arguments);
  okl_span span = okl_begin_launch(stream, kernel);
  return okl_end_span(&span, kernel->translation
                                 ? launch_plan(stream, kernel, arguments)
                                 : launch_native(stream->queue, size, kernel, count, arguments));
}

okl_status okl_launch_array_on(okl_stream *stream, const okl_launch_size *size, const okl_kernel *kernel,
                               int count, const okl_argument *arguments) {
  if (kernel && (arguments || !count) && !size && kernel->translation &&
      count == kernel->signature.parameter_count && kernel->module->program) {
    const okl_stream *chosen = okl_stream_of(kernel->device, stream);
    if (chosen->queue.device == kernel->device && !chosen->is_watched)
      return launch_inline(chosen, kernel, arguments);
  }
  return launch_other(stream, size, kernel, count, arguments);
}

okl_status okl_launch_array(const okl_kernel *kernel, int count, const okl_argument *arguments) {
  return okl_launch_array_on(NULL, NULL, kernel, count, arguments);
}
