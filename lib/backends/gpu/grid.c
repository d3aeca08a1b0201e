/* Holds a launch against a device's limits, and cuts a grid that passes them into pieces. */
#include "lib/backends/gpu/gpu.h"

#include <inttypes.h>
#include <stdio.h>

okl_gpu_limits okl_usual_limits(const int64_t lanes[3], int64_t block_lanes, size_t shared_bytes) {
  return (okl_gpu_limits){.blocks = {INT32_MAX, UINT16_MAX, UINT16_MAX},
                          .lanes = {lanes[0], lanes[1], lanes[2]},
                          .block_lanes = block_lanes,
                          .span = UINT32_MAX,
                          .shared_bytes = shared_bytes};
}

void okl_start_gpu_program(const okl_build *build, const okl_gpu_limits *limits, okl_gpu_program *out) {
  out->limits = limits;
  snprintf(out->name, sizeof out->name, "%s", build->order.name);
}

okl_status okl_check_shared_storage(const okl_build *build, const okl_gpu_limits *limits) {
  for (int i = 0; !build->is_native && i < okl_entry_count(build); ++i) {
    size_t bytes = build->translation->kernels->entries[i].shared_bytes;
    if (bytes > limits->shared_bytes)
      return okl_fail(OKL_ERROR_DEVICE,
                      "kernel '%s' of %s needs %zu bytes of @shared storage, but a block on %s can have %zu",
                      build->order.name, build->request.path, bytes, build->order.device->hardware.name,
                      limits->shared_bytes);
  }
  return OKL_OK;
}

static okl_status check_block(const okl_gpu_program *program, const okl_grid *grid, int64_t most_lanes) {
  const okl_gpu_limits *limits = program->limits;
  int64_t lanes = grid->lanes[0] * grid->lanes[1] * grid->lanes[2];
  bool is_too_large = lanes > limits->block_lanes;
  if (is_too_large || lanes > most_lanes)
    return okl_fail(OKL_ERROR_LAUNCH, "kernel '%s' needs blocks of %" PRId64 " lanes, but %s %" PRId64,
                    program->name, lanes,
                    is_too_large ? "the device allows" : "its registers or declared bounds allow",
                    is_too_large ? limits->block_lanes : most_lanes);
  for (int axis = 0; axis < 3; ++axis)
    if (grid->lanes[axis] > limits->lanes[axis])
      return okl_fail(OKL_ERROR_LAUNCH,
                      "kernel '%s' needs %" PRId64 " lanes along axis %d, but the device allows %" PRId64,
                      program->name, grid->lanes[axis], axis, limits->lanes[axis]);
  return OKL_OK;
}

okl_status okl_check_entry(const okl_gpu_program *program, const okl_entry *entry, const okl_grid *grid,
                           int64_t most_lanes, size_t sized_bytes) {
  okl_status status = check_block(program, grid, most_lanes);
  size_t bytes = entry->shared_bytes + sized_bytes;
  if (status != OKL_OK || bytes <= program->limits->shared_bytes) return status;
  return okl_fail(
      OKL_ERROR_LAUNCH,
      "with these arguments kernel '%s' needs %zu bytes of @shared storage, but the device allows %zu",
      program->name, bytes, program->limits->shared_bytes);
}

okl_status okl_check_native_grid(const okl_gpu_program *program, const okl_grid *grid, int64_t most_lanes) {
  okl_status status = check_block(program, grid, most_lanes);
  if (status != OKL_OK) return status;
  okl_grid_piece piece;
  okl_first_piece(program->limits, grid, &piece);
  for (int axis = 0; axis < 3; ++axis)
    if (piece.blocks[axis] < grid->blocks[axis])
      return okl_fail(OKL_ERROR_LAUNCH,
                      "kernel '%s' needs %" PRId64 " blocks along axis %d, but the device allows %" PRId64,
                      program->name, grid->blocks[axis], axis, piece.blocks[axis]);
  return OKL_OK;
}

okl_status okl_check_native_count(const okl_gpu_program *program, int wanted, int given) {
  if (wanted == given) return OKL_OK;
  return okl_fail(OKL_ERROR_ARGUMENT, "kernel '%s' takes %d argument%s but was given %d", program->name,
                  wanted, wanted == 1 ? "" : "s", given);
}

okl_status okl_refuse_misaligned(const okl_gpu_program *program, const okl_parameter *memory) {
  return okl_fail(OKL_ERROR_ARGUMENT,
                  "kernel '%s': '%s' is %s, so its memory must start at a multiple of %zu bytes",
                  program->name, memory->name, memory->type_name, memory->alignment);
}

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

void okl_first_piece(const okl_gpu_limits *limits, const okl_grid *grid, okl_grid_piece *out) {
  for (int axis = 0; axis < 3; ++axis) {
    int64_t blocks = least(grid->blocks[axis], limits->blocks[axis]);
    if (blocks * grid->lanes[axis] > limits->span) blocks = limits->span / grid->lanes[axis];
    out->first[axis] = 0;
    out->blocks[axis] = out->most[axis] = blocks;
  }
}

bool okl_next_piece(const okl_grid *grid, okl_grid_piece *piece) {
  for (int axis = 0; axis < 3; ++axis) {
    piece->first[axis] += piece->blocks[axis];
    bool has_more = piece->first[axis] < grid->blocks[axis];
    if (!has_more) piece->first[axis] = 0;
    piece->blocks[axis] = least(piece->most[axis], grid->blocks[axis] - piece->first[axis]);
    if (has_more) return true;
  }
  return false;
}

/* A copy, since the kernel may be freed first. */
static _Thread_local char last_launch[64];

void okl_note_launch(const okl_gpu_program *program) {
  memcpy(last_launch, program->name, sizeof last_launch);
}

okl_status okl_blame_last_launch(okl_status status) {
  if (status == OKL_OK || !*last_launch) return status;
  return okl_fail(status, "%s; this thread last launched kernel '%.*s'", okl_error_message(),
                  (int)sizeof last_launch, last_launch);
}
