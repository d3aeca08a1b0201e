/* Building and launching kernels. */
#include "lib/occa/handles.h"

#include <string.h>

enum { MAX_ARGUMENTS = 256, SHORT_HASH_DIGITS = 16 };

struct okl_occa_kernel {
  okl_kernel *kernel;
  okl_argument *pushed; /* Room for MAX_ARGUMENTS, from the first occaKernelPushArg on. */
  int pushed_count;
  okl_launch_size run_dims;
  const okl_launch_size *size; /* Those, once they are set on a native kernel. */
};

static void *allocated(const char *call, void *block) {
  if (!block) okl_occa_fail(call, "out of memory");
  return block;
}

static bool is_silent(const char *call, const okl_device *device, const okl_json *properties) {
  okl_json *layered;
  check(call, okl_device_layer(device, "kernel", properties, &layered));
  bool silent = okl_json_boolean(okl_json_find(layered, "silent"), false);
  okl_json_free(layered);
  return silent;
}

static occaKernel build(const char *call, occaDevice handle, okl_input input, const char *name,
                        occaJson json) {
  okl_device *device = object_of(call, handle, OCCA_DEVICE);
  const okl_json *properties = properties_of(call, json);
  okl_kernel *kernel;
  okl_status status = okl_kernel_build(device, input, name, properties, &kernel);
  if (status == OKL_ERROR_SOURCE && is_silent(call, device, properties)) return owned(OCCA_KERNEL, NULL);
  check(call, status);
  okl_occa_kernel *holder = allocated(call, malloc(sizeof *holder));
  *holder = (okl_occa_kernel){.kernel = kernel};
  return owned(OCCA_KERNEL, holder);
}

occaKernel occaDeviceBuildKernel(occaDevice device, const char *path, const char *name, occaJson properties) {
  return build(__func__, device, (okl_input){.path = path}, name, properties);
}

occaKernel occaDeviceBuildKernelFromString(occaDevice device, const char *source, const char *name,
                                           occaJson properties) {
  return build(__func__, device, (okl_input){.text = source}, name, properties);
}

void okl_occa_kernel_free(okl_occa_kernel *holder) {
  if (!holder) return;
  okl_kernel_free(holder->kernel);
  free(holder->pushed);
  free(holder);
}

static okl_occa_kernel *holder_of(const char *call, occaKernel kernel) {
  return object_of(call, kernel, OCCA_KERNEL);
}

static const okl_kernel *kernel_or_null(const char *call, occaKernel kernel) {
  const okl_occa_kernel *holder = object_or_null(call, kernel, OCCA_KERNEL);
  return holder ? holder->kernel : NULL;
}

static const char *or_empty(const char *text) { return text ? text : ""; }

bool occaKernelIsInitialized(occaKernel kernel) { return kernel_or_null(__func__, kernel); }

occaDevice occaKernelGetDevice(occaKernel kernel) {
  return lent(OCCA_DEVICE, okl_kernel_device(kernel_or_null(__func__, kernel)));
}

occaJson occaKernelGetProperties(occaKernel kernel) {
  return lent(OCCA_JSON, okl_kernel_properties(kernel_or_null(__func__, kernel)));
}

const char *occaKernelName(occaKernel kernel) {
  return or_empty(okl_kernel_name(kernel_or_null(__func__, kernel)));
}

const char *occaKernelSourceFilename(occaKernel kernel) {
  return or_empty(okl_kernel_source_path(kernel_or_null(__func__, kernel)));
}

const char *occaKernelBinaryFilename(occaKernel kernel) {
  return or_empty(okl_kernel_binary_path(kernel_or_null(__func__, kernel)));
}

const char *occaKernelHash(occaKernel kernel) {
  const char *hash = okl_kernel_hash(kernel_or_null(__func__, kernel));
  return hash ? allocated(__func__, strndup(hash, SHORT_HASH_DIGITS)) : NULL;
}

const char *occaKernelFullHash(occaKernel kernel) {
  const char *hash = okl_kernel_hash(kernel_or_null(__func__, kernel));
  return hash ? allocated(__func__, strdup(hash)) : NULL;
}

int occaKernelMaxDims(occaKernel kernel) { return kernel_or_null(__func__, kernel) ? 3 : -1; }

occaDim occaKernelMaxOuterDims(occaKernel kernel) {
  kernel_or_null(__func__, kernel);
  return (occaDim){UINT64_MAX, UINT64_MAX, UINT64_MAX};
}

occaDim occaKernelMaxInnerDims(occaKernel kernel) { return occaKernelMaxOuterDims(kernel); }

void occaKernelSetRunDims(occaKernel kernel, occaDim outer, occaDim inner) {
  okl_occa_kernel *holder = object_or_null(__func__, kernel, OCCA_KERNEL);
  if (!holder || !okl_kernel_is_native(holder->kernel)) return;
  /* As in OCCA, any zero means that nothing runs. */
  holder->run_dims = inner.x && inner.y && inner.z
                         ? (okl_launch_size){{outer.x, outer.y, outer.z}, {inner.x, inner.y, inner.z}}
                         : (okl_launch_size){.lanes = {1, 1, 1}};
  holder->size = &holder->run_dims;
}

static inline okl_argument argument_of(const char *call, occaType given, int index) {
  switch (given.type) {
  case OCCA_MEMORY: return okl_arg_memory((const void *)given.value.ptr);
  case OCCA_INT8: return okl_arg_int8(given.value.int8_);
  case OCCA_INT16: return okl_arg_int16(given.value.int16_);
  case OCCA_INT32: return okl_arg_int32(given.value.int32_);
  case OCCA_INT64: return okl_arg_signed(given.value.int64_);
  case OCCA_BOOL:
  case OCCA_UINT8: return okl_arg_uint8(given.value.uint8_);
  case OCCA_UINT16: return okl_arg_uint16(given.value.uint16_);
  case OCCA_UINT32: return okl_arg_uint32(given.value.uint32_);
  case OCCA_UINT64: return okl_arg_unsigned(given.value.uint64_);
  case OCCA_FLOAT: return okl_arg_float(given.value.float_);
  case OCCA_DOUBLE: return okl_arg_real(given.value.double_);
  case OCCA_STRUCT: return okl_arg_bytes(given.value.ptr, given.bytes);
  case OCCA_NULL:
  case OCCA_PTR:
  case OCCA_STRING: return okl_arg_pointer(given.value.ptr);
  default:
    okl_occa_fail(call, "argument %d is %s, which a kernel cannot take", index + 1,
                  okl_occa_type_name(given.type));
  }
}

static void check_count(const char *call, int count) {
  if (count < 0 || count > MAX_ARGUMENTS)
    okl_occa_fail(call, "a launch takes 0 to %d arguments, not %d", MAX_ARGUMENTS, count);
}

void occaKernelRunWithArgs(occaKernel kernel, int count, const occaType *arguments) {
  check_count(__func__, count);
  if (count && !arguments) okl_occa_fail(__func__, "the array of arguments is NULL");
  okl_argument converted[MAX_ARGUMENTS];
  for (int i = 0; i < count; ++i) converted[i] = argument_of(__func__, arguments[i], i);
  const okl_occa_kernel *holder = holder_of(__func__, kernel);
  check(__func__, okl_launch_array_on(NULL, holder->size, holder->kernel, count, count ? converted : NULL));
}

void occaKernelVaRun(occaKernel kernel, int count, va_list arguments) {
  check_count(__func__, count);
  occaType list[MAX_ARGUMENTS];
  va_list rest;
  va_copy(rest, arguments);
  for (int i = 0; i < count; ++i) list[i] = va_arg(rest, occaType);
  va_end(rest);
  occaKernelRunWithArgs(kernel, count, count ? list : NULL);
}

void occaKernelRunN(occaKernel kernel, int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  occaKernelVaRun(kernel, count, arguments);
  va_end(arguments);
}

void occaKernelPushArg(occaKernel kernel, occaType argument) {
  okl_occa_kernel *holder = holder_of(__func__, kernel);
  check_count(__func__, holder->pushed_count + 1);
  if (!holder->pushed) holder->pushed = allocated(__func__, malloc(MAX_ARGUMENTS * sizeof *holder->pushed));
  holder->pushed[holder->pushed_count] = argument_of(__func__, argument, holder->pushed_count);
  ++holder->pushed_count;
}

void occaKernelClearArgs(occaKernel kernel) { holder_of(__func__, kernel)->pushed_count = 0; }

void occaKernelRunFromArgs(occaKernel kernel) {
  const okl_occa_kernel *holder = holder_of(__func__, kernel);
  check(__func__,
        okl_launch_array_on(NULL, holder->size, holder->kernel, holder->pushed_count, holder->pushed));
}
