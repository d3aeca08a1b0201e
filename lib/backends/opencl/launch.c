/* Launches kernels on OpenCL. */
#include "lib/backends/opencl/opencl.h"

/* Sets a function's arguments one after another, until one fails. */
typedef struct setter {
  okl_cl_function *function;
  uint32_t index;
  int error;
} setter;

static void set_bytes(setter *s, const void *value, size_t bytes) {
  if (!s->error) s->error = okl_cl.clSetKernelArg(s->function->kernel, s->index++, bytes, value);
}

/* Even if it is the same as last time: a new buffer may have the handle of one that was freed. */
static void set_buffer(setter *s, void *buffer) { set_bytes(s, &buffer, sizeof buffer); }

static void set_scalar(setter *s, okl_value value, size_t bytes) {
  if (s->error) return;
  uint64_t bits = value.u & (UINT64_MAX >> (64 - 8 * bytes)), *last = &s->function->scalars[s->index];
  if (s->function->has_scalars && *last == bits) {
    ++s->index;
    return;
  }
  *last = bits;
  set_bytes(s, last, bytes);
}

static void set_parameters(setter *s, const okl_call *call, const okl_entry *entry,
                           const okl_value *arguments) {
  for (int i = 0; i < entry->parameter_count; ++i) {
    const okl_parameter *parameter = &entry->parameters[i];
    if (parameter->passing == OKL_PASS_MEMORY) {
      okl_buffer buffer = okl_buffer_at(call, arguments[i]);
      set_buffer(s, buffer.handle);
      set_scalar(s, (okl_value){.u = buffer.offset}, sizeof(int64_t));
    } else if (parameter->passing == OKL_PASS_BYTES) set_bytes(s, arguments[i].pointer, parameter->bytes);
    else set_scalar(s, arguments[i], (size_t)okl_scalar_bytes(parameter->scalar));
  }
}

static int start(const okl_call *call, void *kernel, const int64_t blocks[3], const int64_t lanes[3]) {
  size_t global[3], local[3];
  for (int axis = 0; axis < 3; ++axis) {
    local[axis] = (size_t)lanes[axis];
    global[axis] = (size_t)blocks[axis] * local[axis];
  }
  return okl_cl.clEnqueueNDRangeKernel(call->queue.handle, kernel, 3, NULL, global, local, 0, NULL, NULL);
}

static int start_pieces(const okl_call *call, okl_cl_function *function, const okl_entry *entry,
                        const okl_grid *grid, const okl_value *arguments) {
  setter s = {.function = function};
  set_parameters(&s, call, entry, arguments);
  uint32_t first_after = s.index;
  size_t sized_bytes = okl_run_time_shared_bytes(entry, arguments);
  okl_grid_piece piece;
  okl_first_piece(call->program->common.limits, grid, &piece);
  do {
    s.index = first_after;
    for (int axis = 0; axis < 3; ++axis) set_scalar(&s, (okl_value){.i = piece.first[axis]}, sizeof(int64_t));
    if (entry->takes_lock) set_buffer(&s, call->program->device->lock);
    if (entry->shared_size_parameter) set_bytes(&s, NULL, sized_bytes ? sized_bytes : 1); /* 0 is refused. */
    function->has_scalars = !s.error;
    if (!s.error) s.error = start(call, function->kernel, piece.blocks, grid->lanes);
  } while (!s.error && okl_next_piece(grid, &piece));
  return s.error;
}

/* A device with memory of its own may keep a copy of a mapped buffer, which the host's never follows. */
static okl_status check_reach(const okl_program *program, void *buffer) {
  uint32_t mappings = 0;
  if (buffer && !program->device->shares_host_memory)
    okl_cl.clGetMemObjectInfo(buffer, OKL_CL_MEM_MAP_COUNT, sizeof mappings, &mappings, NULL);
  if (!mappings) return OKL_OK;
  return okl_fail(OKL_ERROR_ARGUMENT,
                  "kernel '%s' cannot take pinned (host: true) memory on this OpenCL device; "
                  "copy it to the device's own",
                  program->common.name);
}

static okl_status check_memories(const okl_call *call, const okl_entry *entry, const okl_value *arguments) {
  for (int i = 0; i < entry->parameter_count; ++i) {
    const okl_parameter *parameter = &entry->parameters[i];
    if (parameter->passing != OKL_PASS_MEMORY) continue;
    okl_buffer buffer = okl_buffer_at(call, arguments[i]);
    okl_status status = okl_is_aligned(parameter, buffer.offset)
                            ? check_reach(call->program, buffer.handle)
                            : okl_refuse_misaligned(&call->program->common, parameter);
    if (status != OKL_OK) return status;
  }
  return OKL_OK;
}

static okl_status conclude(const okl_program *program, int error) {
  if (error) return okl_cl_fail(error, "launch kernel '%s'", program->common.name);
  okl_note_launch(&program->common);
  return OKL_OK;
}

int okl_cl_launch(void *context, int entry, const okl_grid *grid, okl_value *arguments) {
  const okl_call *call = context;
  okl_cl_function *function = &call->program->functions[entry];
  const okl_entry *signature = &call->entries[entry];
  okl_status status = okl_check_entry(&call->program->common, signature, grid, (int64_t)function->most_lanes,
                                      okl_run_time_shared_bytes(signature, arguments));
  if (status == OKL_OK) status = check_memories(call, signature, arguments);
  if (status != OKL_OK) return status;
  pthread_mutex_lock(&function->mutex);
  int error = start_pieces(call, function, signature, grid, arguments);
  pthread_mutex_unlock(&function->mutex);
  return conclude(call->program, error);
}

/* A native kernel takes no offsets, so it gets a slice as a sub-buffer, which the caller releases. */
static void *set_slice(setter *s, okl_buffer slice) {
  size_t bytes = 0;
  s->error = okl_cl.clGetMemObjectInfo(slice.handle, OKL_CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
  size_t region[] = {slice.offset, bytes - slice.offset};
  void *part = NULL;
  if (!s->error && slice.offset < bytes)
    part = okl_cl.clCreateSubBuffer(slice.handle, 0, OKL_CL_BUFFER_CREATE_TYPE_REGION, region, &s->error);
  set_buffer(s, part);
  return part;
}

static okl_status start_native(const okl_call *call, const okl_grid *grid, int count,
                               const okl_native_argument *arguments) {
  const okl_program *program = call->program;
  setter s = {.function = program->functions};
  void *parts[OKL_MAX_PARAMETERS] = {0};
  int given = 0;
  for (; given < count && !s.error; ++given) {
    const okl_native_argument *argument = &arguments[given];
    if (argument->value) set_bytes(&s, argument->value, argument->bytes);
    else if (argument->buffer.offset) parts[given] = set_slice(&s, argument->buffer);
    else set_buffer(&s, argument->buffer.handle);
  }
  okl_status status = OKL_ERROR_ARGUMENT;
  if (s.error == OKL_CL_MISALIGNED_SUB_BUFFER_OFFSET)
    okl_set_message(
        "kernel '%s': parameter %d is a slice at byte %zu, but native OpenCL needs a multiple of %u",
        program->common.name, given, arguments[given - 1].buffer.offset, program->device->alignment_bits / 8);
  else if (s.error) okl_cl_fail(s.error, "set parameter %d of kernel '%s'", given, program->common.name);
  else status = conclude(program, start(call, s.function->kernel, grid->blocks, grid->lanes));
  for (int i = 0; i < given; ++i)
    if (parts[i]) okl_cl.clReleaseMemObject(parts[i]);
  return status;
}

okl_status okl_cl_launch_native(const okl_call *call, const okl_grid *grid, int count,
                                const okl_native_argument *arguments) {
  const okl_gpu_program *program = &call->program->common;
  okl_cl_function *function = call->program->functions;
  okl_status status = okl_check_native_count(program, (int)function->argument_count, count);
  if (status == OKL_OK) status = okl_check_native_grid(program, grid, (int64_t)function->most_lanes);
  for (int i = 0; i < count && status == OKL_OK; ++i)
    if (!arguments[i].value) status = check_reach(call->program, arguments[i].buffer.handle);
  if (status != OKL_OK) return status;
  pthread_mutex_lock(&function->mutex);
  status = start_native(call, grid, count, arguments);
  pthread_mutex_unlock(&function->mutex);
  return status;
}
