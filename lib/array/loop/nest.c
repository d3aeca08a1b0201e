/* Turns a parallel loop's ranges into a nest: their counts, and their tiles. */
#include "lib/array/loop/loop.h"

#include "lib/base/cores.h"

#include <inttypes.h>

/* Iterations in a block. */
enum { USUAL_LANES = 256, DYNAMIC_LANES = 16, MOST_HOST_LANES = 4096, MOST_LANES = 1 << 20 };
enum { ENOUGH_BLOCKS = 64, MOST_DEPTH = 64 /* CUDA's limit along z. */ };

#define refuse_range(range, words, ...)                                                                      \
  okl_fail(OKL_ERROR_ARGUMENT, "the range of '%s' " words, (range)->index, __VA_ARGS__)

/* ---- Ranges ---- */

static void pass_progression(okl_loop_launch *launch, int place, int64_t start, int64_t step) {
  okl_range_form *form = &launch->form.ranges[place];
  form->starts_at_0 = start == 0;
  okl_pass(launch, okl_arg_signed(launch->counts[place]));
  if (start) okl_pass(launch, okl_arg_signed(start));
  form->step = okl_pass_stride(launch, step);
}

static okl_status take_indices(okl_loop_launch *launch, int place) {
  const okl_loop_range *range = launch->ranges[place];
  const okl_expr *indices = okl_values_for_loop(launch, range->indices);
  if (!indices) return okl_expr_failure;
  if (indices->shape.rank != 1 || okl_kind_of(indices->dtype) != OKL_KIND_INTEGER)
    return refuse_range(range, "needs integers of rank 1, but was given %s with the shape %s",
                        okl_type_name_of(indices), okl_spell_shape(&indices->shape).text);
  if (launch->form.index_type == OKL_INT32 &&
      (indices->dtype > OKL_INT32 || indices->shape.size[0] > INT32_MAX))
    return refuse_range(range, "has %" PRId64 " indices of %s, which int32 cannot count or hold",
                        indices->shape.size[0], okl_type_name_of(indices));
  launch->counts[place] = indices->shape.size[0];
  launch->form.ranges[place].indices = (uint8_t)indices->dtype;
  pass_progression(launch, place, indices->offset, indices->strides[0]);
  okl_pass(launch, okl_arg_memory(indices->store->memory));
  return OKL_OK;
}

static okl_status take_steps(okl_loop_launch *launch, int place) {
  const okl_loop_range *range = launch->ranges[place];
  int64_t start = range->start, stop = range->stop, step = range->step;
  if (!step) return refuse_range(range, "goes from %" PRId64 " to %" PRId64 " with a step of 0", start, stop);
  if (step > 0 ? stop <= start : stop >= start) {
    launch->counts[place] = 0;
    pass_progression(launch, place, 0, 1);
    return OKL_OK;
  }
  int64_t last = step > 0 ? stop - 1 : stop + 1, span;
  int64_t most = launch->form.index_type == OKL_INT32 ? INT32_MAX : INT64_MAX;
  if (__builtin_sub_overflow(last, start, &span) || span >= most || span <= -most || start > most ||
      start < ~most || last > most || last < ~most)
    return refuse_range(range, "goes from %" PRId64 " to %" PRId64 ", which is too far for %s", start, stop,
                        okl_array_dtype_name(launch->form.index_type));
  launch->counts[place] = (step == 1 ? span : span / step) + 1;
  pass_progression(launch, place, start, step > most || step < -most ? 1 : step); /* That is never taken. */
  return OKL_OK;
}

okl_status okl_take_ranges(okl_loop_launch *launch) {
  const okl_parallel_loop *loop = launch->loop;
  okl_loop_form *form = &launch->form;
  while (form->rank < OKL_MAX_RANK && loop->ranges[form->rank].index) ++form->rank;
  if (!form->rank) return okl_fail(OKL_ERROR_ARGUMENT, "a loop needs a range whose index has a name");
  if ((unsigned)loop->order > OKL_FORTRAN_ORDER || (unsigned)loop->schedule > OKL_SCHEDULE_DYNAMIC ||
      (loop->index_type && loop->index_type != OKL_INT32 && loop->index_type != OKL_INT64))
    return okl_fail(OKL_ERROR_ARGUMENT,
                    "a loop's order, schedule or index_type is none of those it may have");
  form->index_type = loop->index_type ? (uint32_t)loop->index_type : OKL_INT64;
  form->loops = form->rank < OKL_TILED_LOOPS ? form->rank : OKL_TILED_LOOPS;
  for (int place = 0; place < form->rank; ++place) {
    const okl_loop_range *range = launch->ranges[place] =
        &loop->ranges[loop->order == OKL_FORTRAN_ORDER ? place : form->rank - 1 - place];
    if (range->tile < 0 || range->tile > MOST_LANES)
      return refuse_range(range, "has the tile %d, which is not from 0 to %d", range->tile, MOST_LANES);
    if ((unsigned)range->level > OKL_LEVEL_INNER)
      return refuse_range(range, "has the level %d, which is no okl_loop_level", (int)range->level);
    form->ranges[place].level = (uint8_t)range->level;
    if (range->level != OKL_LEVEL_TILED) form->loops = form->rank;
    okl_status status = range->indices ? take_indices(launch, place) : take_steps(launch, place);
    if (status != OKL_OK) return status;
  }
  return OKL_OK;
}

/* ---- Tiles ---- */

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t power_of_2_from(int64_t n) {
  return n <= 1 ? 1 : (int64_t)2 << (63 - __builtin_clzll((uint64_t)n - 1));
}

static int core_count(void) {
  static atomic_int count;
  if (!count) count = okl_usable_cores().count;
  return count;
}

typedef struct block {
  int64_t lanes;
  bool is_constant; /* That makes a launch cheaper; but only exact tiles let a CPU join short rows. */
} block;

/* A reduction's tiles decide its grouping, so they depend on neither the device nor the schedule. */
static block choose_block(const okl_loop_launch *launch, int64_t iterations) {
  okl_schedule schedule = launch->loop->schedule;
  int64_t share = iterations / ENOUGH_BLOCKS;
  bool is_usual = schedule == OKL_SCHEDULE_AUTO && (launch->form.rank == 1 || share <= USUAL_LANES);
  if (is_usual || (launch->body.reductions && *launch->body.reductions) ||
      okl_device_describe(launch->device).separate_memory)
    return (block){USUAL_LANES, true};
  if (schedule == OKL_SCHEDULE_DYNAMIC) return (block){DYNAMIC_LANES, true};
  if (schedule == OKL_SCHEDULE_STATIC)
    return (block){least(iterations / core_count() + 1, MOST_LANES), false};
  return (block){power_of_2_from(least(share, MOST_HOST_LANES)), false};
}

/* The loops that have no tile share out `lanes`, the fastest first. So a block spans several rows only if it
 * has the whole of each, and the blocks keep the serial order. Constants take few values, since each costs a
 * compile. */
static void share_lanes(okl_loop_launch *launch, int64_t lanes, bool are_constant) {
  for (int place = 0; place < launch->form.loops; ++place) {
    okl_range_form *form = &launch->form.ranges[place];
    if (form->tile) continue;
    int64_t tile = lanes < 1 ? 1 : place == OKL_TILED_LOOPS - 1 ? least(lanes, MOST_DEPTH) : lanes;
    int64_t count = launch->counts[place];
    if (place < launch->form.loops - 1 && count < tile)
      tile = are_constant || !count ? least(power_of_2_from(count), tile) : count;
    if (are_constant) form->tile = (int32_t)tile;
    else okl_pass(launch, okl_arg_signed(tile));
    lanes = tile > lanes / 2 ? 1 : lanes / tile;
  }
}

okl_status okl_choose_tiles(okl_loop_launch *launch) {
  okl_loop_form *form = &launch->form;
  int64_t iterations = 1, given = 1;
  bool has_levels = false;
  for (int place = 0; place < form->rank; ++place) {
    int tile = launch->ranges[place]->tile;
    if (__builtin_mul_overflow(iterations, launch->counts[place], &iterations))
      return okl_fail(OKL_ERROR_ARGUMENT, "a loop has 2^63 iterations or more");
    if (tile && (given *= tile) > MOST_LANES)
      return okl_fail(OKL_ERROR_ARGUMENT, "a loop's tiles have over %d iterations together", MOST_LANES);
    int32_t *whole = &form->ranges[least(place, form->loops - 1)].tile;
    if (tile) *whole = *whole ? *whole * tile : tile;
    has_levels |= form->ranges[place].level != OKL_LEVEL_TILED;
  }
  block chosen = has_levels ? (block){1, true} : choose_block(launch, iterations);
  share_lanes(launch, given == 1 ? chosen.lanes : chosen.lanes / given, chosen.is_constant);
  return OKL_OK;
}
