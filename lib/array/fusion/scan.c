/* Launches a scan, fused with the expression that it scans. */
#include "lib/array/fusion/folding.h"

static void write_strip(FILE *source, const okl_fusion *fusion) {
  bool across = okl_folds_across(&fusion->form);
  okl_open_lanes(source, fusion, across);
  if (across) {
    okl_write_element(source, fusion);
    fputs("const array_total running = kept = array_merge(kept, element);\n", source);
  } else {
    fputs("const long i0 = first + t;\narray_total own = ARRAY_IDENTITY;\nif (t < count) {\n", source);
    okl_write_element(source, fusion);
    fputs("own = element;\n}\nconst array_total running = array_merge(kept, ", source);
    okl_write_lane_scan(source, fusion);
    fprintf(source, ");\nkept = @broadcast(running, %d);\nif (t < count) ", okl_fold_lanes(fusion) - 1);
  }
  okl_write_access(source, fusion, 0);
  fputs(" = array_result(running, 0);\n}\n", source);
}

/* Each part starts from the total of those before it, which every lane keeps. */
static const char *write_kernel(FILE *source, const void *context) {
  const okl_fusion *fusion = context;
  bool is_split = okl_is_split(&fusion->form);
  okl_open_folding_kernel(source, fusion);
  okl_open_tasks(source, fusion, false);
  if (is_split) okl_write_totals_of_partials(source, fusion, "part");
  else fputs("@exclusive array_total kept = ARRAY_IDENTITY;\n", source);
  if (is_split && !okl_folds_across(&fusion->form)) {
    okl_open_result(source, fusion);
    okl_open_lanes(source, fusion, false);
    fputs("kept = total;\n}\n}\n", source);
  }
  okl_open_strips(source, fusion);
  write_strip(source, fusion);
  fputs("}\n}\n}\n}\n", source);
  return fusion->form.name;
}

/* The elements of a stored array from `first` along an axis. It borrows from the array. */
static okl_expr part_of(const okl_expr *array, int axis, int64_t first, int64_t size) {
  okl_expr part = {.dtype = array->dtype, .device = array->device, .shape = array->shape};
  part.store = array->store;
  part.offset = array->offset + first * array->strides[axis];
  part.shape.size[axis] = size;
  memcpy(part.strides, array->strides, sizeof part.strides);
  return part;
}

static __attribute__((noinline)) okl_status launch_inclusive(okl_evaluation *evaluation,
                                                             const okl_expr *target, const okl_expr *source,
                                                             int64_t skipped, bool *overlaps) {
  okl_expr rest = part_of(target, source->axis, skipped, target->shape.size[source->axis] - skipped);
  if (!rest.shape.size[source->axis]) return OKL_OK;
  okl_window window = okl_whole_window(&rest.shape);
  okl_fusion fusion;
  okl_status status = okl_fuse(&fusion, &rest, source->inputs[0], &window);
  if (status != OKL_OK || (*overlaps = okl_reads_from(&fusion, &rest))) return status;
  memcpy(fusion.form.name, "scan", sizeof "scan");
  fusion.form.how = (uint8_t)source->how;
  return okl_launch_folding(evaluation, &fusion, target->strides, 1u << source->axis, write_kernel);
}

/* The kinds that start with the identity are an inclusive scan into the rest. */
okl_status okl_launch_scan(okl_evaluation *evaluation, const okl_expr *target, const okl_expr *source,
                           bool *overlaps) {
  bool has_identity = source->scan != OKL_SCAN_INCLUSIVE;
  okl_status status = launch_inclusive(evaluation, target, source, has_identity, overlaps);
  if (status != OKL_OK || *overlaps || !has_identity) return status;
  okl_expr start = part_of(target, source->axis, 0, 1);
  okl_expr *identity =
      okl_expr_cast(okl_expr_number(okl_identity_of(source->how, target->dtype)), target->dtype);
  status = identity ? okl_launch_elementwise(evaluation, &start, identity, overlaps) : okl_expr_failure;
  okl_expr_free(identity);
  return status;
}
