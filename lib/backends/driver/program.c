/* Loads and launches kernels on CUDA and HIP. */
#include "lib/backends/driver/driver.h"

#include <stdlib.h>

typedef struct function {
  void *handle;
  int most_lanes;
} function;

struct okl_program {
  const okl_gpu *gpu;
  void *module;
  int parameter_count; /* Of a native kernel; -1 if the driver does not tell. */
  uint16_t parameter_bytes[OKL_MAX_PARAMETERS];
  okl_gpu_program common;
  function functions[];
};

static int find_function(const okl_build *build, okl_program *program, int entry) {
  const okl_gpu *gpu = program->gpu;
  const okl_vendor *vendor = gpu->vendor;
  function *found = &program->functions[entry];
  int error = gpu->api->get_function(&found->handle, program->module, okl_entry_symbol(build, entry));
  if (!error)
    error = gpu->api->get_function_attribute(&found->most_lanes, OKL_DRIVER_FUNCTION_LANES, found->handle);
  if (error) return error;
  if (build->is_native) {
    program->parameter_count =
        vendor->list_parameters ? vendor->list_parameters(found->handle, program->parameter_bytes) : -1;
    return 0;
  }
  const okl_entry *signature = &build->translation->kernels->entries[entry];
  size_t bytes =
      signature->shared_size_parameter ? gpu->limits.shared_bytes : signature->dynamic_shared_bytes;
  return bytes && vendor->allow_shared ? vendor->allow_shared(found->handle, bytes) : 0;
}

static int load_module(const okl_build *build, okl_program *program, okl_bytes binary) {
  int error = program->gpu->api->load_module(&program->module, binary.bytes);
  if (error) return error;
  for (int i = 0; !error && i < okl_entry_count(build); ++i) error = find_function(build, program, i);
  if (error) program->gpu->api->unload_module(program->module);
  return error;
}

okl_status okl_driver_load(const okl_build *build, okl_bytes binary, const char *path, okl_program **out) {
  (void)path;
  okl_program *program = calloc(1, sizeof *program + (size_t)okl_entry_count(build) * sizeof(function));
  if (!program) return okl_fail_no_memory();
  const okl_gpu *gpu = program->gpu = build->order.device->state;
  okl_start_gpu_program(build, &gpu->limits, &program->common);
  int error = okl_within(gpu, load_module(build, program, binary));
  if (!error) {
    *out = program;
    return OKL_OK;
  }
  free(program);
  if (error == OKL_DRIVER_NOT_FOUND && build->is_native)
    return okl_fail(OKL_ERROR_SOURCE, "%s has no extern \"C\" __global__ function named '%s'",
                    build->request.path, build->order.name);
  return okl_driver_fail(gpu->vendor, error, "load kernel '%s'", build->order.name);
}

void okl_driver_unload(okl_program *program) {
  const okl_gpu *gpu = program->gpu;
  okl_within(gpu, (gpu->api->finish_device(), gpu->api->unload_module(program->module)));
  free(program);
}

static okl_dimensions dimensions_of(const int64_t counts[3]) {
  return (okl_dimensions){(unsigned)counts[0], (unsigned)counts[1], (unsigned)counts[2]};
}

static okl_status start(const okl_call *call, const function *entry, const int64_t blocks[3],
                        const int64_t lanes[3], size_t shared_bytes, void **arguments) {
  const okl_program *program = call->program;
  const okl_gpu *gpu = program->gpu;
  okl_dimensions b = dimensions_of(blocks), l = dimensions_of(lanes);
  unsigned shared = (unsigned)shared_bytes;
  int error =
      okl_within(gpu, call->capture ? okl_capture_work(call->capture,
                                                       &(okl_work){OKL_WORK_LAUNCH, entry->handle, arguments,
                                                                   b, l, .shared_bytes = shared})
                                    : gpu->api->launch(entry->handle, b.x, b.y, b.z, l.x, l.y, l.z, shared,
                                                       call->queue.handle, arguments, NULL));
  if (error)
    return okl_blame_last_launch(
        okl_driver_fail(gpu->vendor, error, "launch kernel '%s'", program->common.name));
  okl_note_launch(&program->common);
  return OKL_OK;
}

int okl_driver_launch(void *context, int entry, const okl_grid *grid, okl_value *arguments) {
  const okl_call *call = context;
  const okl_program *program = call->program;
  const okl_entry *signature = &call->entries[entry];
  size_t sized_bytes = okl_run_time_shared_bytes(signature, arguments);
  okl_status status =
      okl_check_entry(&program->common, signature, grid, program->functions[entry].most_lanes, sized_bytes);
  if (status != OKL_OK) return status;

  void *addresses[OKL_MAX_PARAMETERS + 4];
  int count = signature->parameter_count;
  for (int i = 0; i < count; ++i) {
    const okl_parameter *parameter = &signature->parameters[i];
    addresses[i] = parameter->passing == OKL_PASS_BYTES ? arguments[i].pointer : &arguments[i];
    if (parameter->passing != OKL_PASS_MEMORY) continue;
    arguments[i].u = okl_address_of(okl_buffer_at(call, arguments[i]));
    if (!okl_is_aligned(parameter, arguments[i].u)) return okl_refuse_misaligned(&program->common, parameter);
  }
  okl_grid_piece piece;
  for (int axis = 0; axis < 3; ++axis) addresses[count++] = &piece.first[axis];
  addresses[count] = (void *)&program->gpu->lock; /* The driver reads only as many as the entry takes. */

  okl_first_piece(program->common.limits, grid, &piece);
  do
    status = start(call, &program->functions[entry], piece.blocks, grid->lanes,
                   signature->dynamic_shared_bytes + sized_bytes, addresses);
  while (status == OKL_OK && okl_next_piece(grid, &piece));
  return status;
}

static okl_status check_native_arguments(const okl_program *program, int count,
                                         const okl_native_argument *arguments) {
  if (program->parameter_count < 0) return OKL_OK;
  okl_status status = okl_check_native_count(&program->common, program->parameter_count, count);
  for (int i = 0; status == OKL_OK && i < count; ++i) {
    size_t bytes = arguments[i].value ? arguments[i].bytes : sizeof(okl_address);
    if (bytes != program->parameter_bytes[i])
      status = okl_fail(OKL_ERROR_ARGUMENT, "kernel '%s': parameter %d has %d bytes but was given %zu",
                        program->common.name, i + 1, program->parameter_bytes[i], bytes);
  }
  return status;
}

okl_status okl_driver_launch_native(const okl_call *call, const okl_grid *grid, int count,
                                    const okl_native_argument *arguments) {
  const okl_program *program = call->program;
  okl_status status = check_native_arguments(program, count, arguments);
  if (status == OKL_OK)
    status = okl_check_native_grid(&program->common, grid, program->functions->most_lanes);
  if (status != OKL_OK) return status;

  okl_address memories[OKL_MAX_PARAMETERS];
  void *addresses[OKL_MAX_PARAMETERS];
  for (int i = 0; i < count; ++i) {
    memories[i] = okl_address_of(arguments[i].buffer);
    addresses[i] = arguments[i].value ? (void *)arguments[i].value : &memories[i];
  }
  return start(call, program->functions, grid->blocks, grid->lanes, 0, addresses);
}
