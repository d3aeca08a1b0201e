/* Launches OKL kernels on SYCL. */
#include "lib/backends/sycl/sycl.h"

static okl_status take_parameters(const okl_call *call, const okl_entry *entry, const okl_value *values,
                                  okl_sycl_argument *out) {
  for (int i = 0; i < entry->parameter_count; ++i) {
    const okl_parameter *parameter = &entry->parameters[i];
    switch (parameter->passing) {
    case OKL_PASS_SCALAR:
      out[i] = (okl_sycl_argument){&values[i], (size_t)okl_scalar_bytes(parameter->scalar)};
      break;
    case OKL_PASS_BYTES: out[i] = (okl_sycl_argument){values[i].pointer, parameter->bytes}; break;
    case OKL_PASS_MEMORY:
      out[i] = (okl_sycl_argument){.address = okl_buffer_address(okl_buffer_at(call, values[i]))};
      if (!okl_is_aligned(parameter, (uintptr_t)out[i].address))
        return okl_refuse_misaligned(&okl_sycl_program_of(call)->common, parameter);
    }
  }
  return OKL_OK;
}

int okl_sycl_launch(void *context, int index, const okl_grid *grid, okl_value *values) {
  const okl_call *call = context;
  const okl_sycl_program *program = okl_sycl_program_of(call);
  const okl_sycl_kernel *kernel = &program->kernels[index];
  const okl_entry *entry = &call->entries[index];
  size_t sized_bytes = okl_run_time_shared_bytes(entry, values);
  okl_sycl_argument arguments[OKL_MAX_PARAMETERS + 4];
  okl_status status = okl_check_entry(&program->common, entry, grid, kernel->most_lanes, sized_bytes);
  if (status == OKL_OK) status = take_parameters(call, entry, values, arguments);
  if (status != OKL_OK) return status;

  okl_grid_piece piece;
  okl_sycl_work work = {piece.blocks, grid->lanes, arguments, entry->parameter_count,
                        entry->shared_size_parameter && !sized_bytes ? 1 : sized_bytes};
  for (int axis = 0; axis < 3; ++axis)
    arguments[work.count++] = (okl_sycl_argument){&piece.first[axis], sizeof *piece.first};
  if (entry->takes_lock) arguments[work.count++] = (okl_sycl_argument){.address = program->device->lock};

  okl_sycl_failure failure;
  okl_first_piece(program->common.limits, grid, &piece);
  do failure = okl_sycl->launch(call->queue.handle, kernel->handle, &work);
  while (!failure && okl_next_piece(grid, &piece));
  return okl_sycl_conclude_launch(program, failure);
}

okl_status okl_sycl_conclude_launch(const okl_sycl_program *program, okl_sycl_failure failure) {
  if (failure) return okl_sycl_check(failure, "launch kernel '%s'", program->common.name);
  okl_note_launch(&program->common);
  return OKL_OK;
}
