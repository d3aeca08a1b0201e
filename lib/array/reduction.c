/* Launches a reduction, fused with the expression that it reduces. */
#include "lib/array/folding.h"

static void write_result(FILE *source, const okl_fusion *fusion, const char *total) {
  okl_write_access(source, fusion, 0);
  fprintf(source, " = array_result(%s, ", total);
  okl_write_count(source, fusion->form.marked);
  fputs(");\n", source);
}

static void write_along(FILE *source, const okl_fusion *fusion, bool is_split) {
  okl_open_tasks(source, fusion, false);
  okl_write_part_total(source, fusion);
  if (is_split) {
    fputs("partials[task] = total;\n}\n", source);
    okl_open_tasks(source, fusion, true);
    okl_write_partials_total(source, fusion, "parts");
  }
  write_result(source, fusion, "total");
  fputs("}\n", source);
}

/* The rows are the outer loop, so a CPU reads each in one sweep. A pair's members are kept apart, as vectors.
 */
static void write_across(FILE *source, const okl_fusion *fusion, bool is_split) {
  bool is_pair = okl_total_is_pair(fusion);
  const char *load = is_pair ? "array_total own = {kept, kept_place};\n" : "array_total own = kept;\n";
  const char *keep = is_pair ? "kept = own.value;\nkept_place = own.place;\n}\n" : "kept = own;\n}\n";
  okl_open_tasks(source, fusion, false);
  fputs(is_pair ? "@exclusive array_value kept;\n@exclusive long kept_place;\n"
                : "@exclusive array_value kept;\n",
        source);
  okl_open_lanes(source, fusion);
  fprintf(source, "const array_total own = ARRAY_IDENTITY;\n%s", keep);
  okl_open_rows(source, fusion);
  okl_open_lanes(source, fusion);
  okl_write_element(source, fusion);
  fprintf(source, "%sown = array_merge(own, element);\n%s}\n", load, keep);
  okl_open_lanes(source, fusion);
  fputs(load, source);
  if (is_split) {
    fputs("partials[task * span + t] = own;\n}\n}\n", source);
    okl_open_tasks(source, fusion, true);
    okl_open_lanes(source, fusion);
    fputs("array_total own = ARRAY_IDENTITY;\n"
          "for (long k = 0; k < parts; ++k) own = array_merge(own, partials[(k * outputs + output) * span + "
          "t]);\n",
          source);
  }
  write_result(source, fusion, "own");
  fputs("}\n}\n", source);
}

static const char *write_kernel(FILE *source, const void *context) {
  const okl_fusion *fusion = context;
  okl_write_monoid(source, fusion);
  okl_write_helpers(source, fusion);
  okl_write_head(source, fusion);
  (okl_folds_across(&fusion->form) ? write_across : write_along)(source, fusion,
                                                                 fusion->form.variant & OKL_FOLD_SPLIT);
  fputs("}\n", source);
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
  return okl_launch_folding(evaluation, &fusion, pitch, source->axes, false, write_kernel);
}
