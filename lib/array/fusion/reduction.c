/* Launches a reduction, fused with the expression that it reduces. */
#include "lib/array/fusion/folding.h"

static const char *write_kernel(FILE *source, const void *context) {
  const okl_fusion *fusion = context;
  bool is_split = okl_is_split(&fusion->form);
  okl_open_folding_kernel(source, fusion);
  okl_open_tasks(source, fusion, is_split);
  if (is_split) okl_write_totals_of_partials(source, fusion, "parts");
  else okl_write_part_totals(source, fusion);
  okl_open_result(source, fusion);
  okl_write_access(source, fusion, 0);
  fputs(" = array_result(total, ", source);
  okl_write_count(source, fusion->form.marked);
  fputs(");\n}\n}\n}\n", source);
  return fusion->form.name;
}

/* The target as seen from the input: with strides of 0 along the reduced axes. Also gives the strides of a
 * place. */
static okl_expr spread_target(const okl_expr *target, const okl_expr *reduction, int64_t *places) {
  okl_expr spread = {.dtype = target->dtype, .device = target->device, .shape = reduction->inputs[0]->shape};
  spread.store = target->store;
  spread.offset = target->offset;
  bool keeps_axes = target->shape.rank == spread.shape.rank;
  int64_t place = 1;
  for (int axis = spread.shape.rank, own = target->shape.rank; axis-- > 0;) {
    bool is_reduced = reduction->axes >> axis & 1;
    own -= keeps_axes || !is_reduced;
    spread.strides[axis] = is_reduced ? 0 : target->strides[own];
    places[axis] = is_reduced ? place : 0;
    if (is_reduced) place *= spread.shape.size[axis];
  }
  return spread;
}

okl_status okl_launch_reduction(okl_evaluation *evaluation, const okl_expr *target, const okl_expr *source,
                                bool *overlaps) {
  const okl_expr *input = source->inputs[0];
  int64_t places[OKL_MAX_RANK] = {0}, pitch[OKL_MAX_RANK];
  okl_expr spread = spread_target(target, source, places);
  okl_window whole = okl_whole_window(&input->shape);
  okl_fusion fusion;
  okl_status status = okl_fuse(&fusion, &spread, input, &whole);
  if (status == OKL_OK && okl_gives_place(source->how)) status = okl_fuse_place(&fusion, places);
  if (status != OKL_OK) return status;
  *overlaps =
      fusion.accesses[0].step >= 0 || (okl_shape_count(&input->shape) && okl_reads_from(&fusion, target));
  if (*overlaps) return OKL_OK;
  memcpy(fusion.form.name, "reduce", sizeof "reduce");
  fusion.form.how = (uint8_t)source->how;
  okl_pack_strides_like(&input->shape, input->strides, pitch);
  return okl_launch_folding(evaluation, &fusion, pitch, source->axes, write_kernel);
}
