/* A launch: checks and converts the arguments, then runs the plan. It allocates nothing, takes no lock and
 * writes nothing in the kernel, unless it has to wait for the compile. */
#include "lib/base/error.h"
#include "lib/core/arguments.h"
#include "lib/core/module.h"
#include "lib/core/recorder.h"
#include "lib/core/spans.h"
#include "lib/core/stream.h"
#include "lib/core/variants.h"
#include "lib/core/workspace.h"

/* ---- Native kernels ---- */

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

static okl_status launch_plan(const okl_stream *stream, const okl_kernel *kernel,
                              const okl_argument *arguments);

/* No parameter takes a name, so names are looked for only once an argument has failed. */
static __attribute__((noinline)) okl_status retry(const okl_stream *stream, const okl_kernel *kernel,
                                                  const okl_argument *arguments, int failed) {
  const okl_argument *value = okl_without_name(&arguments[failed]);
  if (value == &arguments[failed] || value->kind == OKL_ARGUMENT_NAMED)
    return okl_refuse_argument(kernel, failed, value);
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
    if (!okl_take_usual(kernel, i, &arguments[i], &buffers[i], &values[i]) &&
        !okl_take_any(kernel, i, &arguments[i], &buffers[i], &values[i]))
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
