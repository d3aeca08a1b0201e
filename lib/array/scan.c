/* Launches a scan, fused with the expression that it scans. */
#include "lib/array/folding.h"

static void write_result(FILE *source, const okl_fusion *fusion) {
  okl_write_access(source, fusion, 0);
  fputs(" = array_result(running, 0);\n", source);
}

static void write_step(FILE *source, const okl_fusion *fusion) {
  okl_write_element(source, fusion);
  fputs("running = array_merge(running, element);\n", source);
  write_result(source, fusion);
}

static void write_across(FILE *source, const okl_fusion *fusion) {
  okl_open_tasks(source, fusion, false);
  fputs("@exclusive array_total running = ARRAY_IDENTITY;\n", source);
  okl_open_rows(source, fusion);
  okl_open_lanes(source, fusion);
  write_step(source, fusion);
  fputs("}\n}\n}\n", source);
}

/* A CPU's one lane adds an element in two or three cycles, which a scan across its vectors does not beat. */
static void write_one_lane(FILE *source, const okl_fusion *fusion) {
  fputs("for (int t = 0; t < 1; ++t; @inner) {\narray_total running = total;\n"
        "for (long i0 = first; i0 < last; ++i0) {\n",
        source);
  write_step(source, fusion);
  fputs("}\n}\n", source);
}

static void write_all_lanes(FILE *source, const okl_fusion *fusion) {
  int lanes = okl_fold_lanes(fusion);
  fprintf(source,
          "@exclusive array_total carried = total;\nfor (long base = first; base < last; base += %d)\n",
          lanes);
  okl_open_lanes(source, fusion);
  fputs("const long i0 = base + t;\narray_total own = ARRAY_IDENTITY;\nif (i0 < last) {\n", source);
  okl_write_element(source, fusion);
  fprintf(source,
          "own = element;\n}\n"
          "const array_total running = array_merge(carried, @inclusive_scan(array_merge, own));\n"
          "carried = @broadcast(running, %d);\nif (i0 < last) ",
          lanes - 1);
  write_result(source, fusion);
  fputs("}\n", source);
}

/* Each part starts from the total of those before it. */
static void write_along(FILE *source, const okl_fusion *fusion) {
  okl_open_tasks(source, fusion, false);
  if (fusion->form.variant & OKL_FOLD_SPLIT) {
    okl_write_part_total(source, fusion);
    fputs("partials[task] = total;\n}\n", source);
    okl_open_tasks(source, fusion, false);
    okl_write_partials_total(source, fusion, "part");
  } else {
    fputs("const array_total total = ARRAY_IDENTITY;\n", source);
  }
  (fusion->is_on_host ? write_one_lane : write_all_lanes)(source, fusion);
  fputs("}\n", source);
}

static const char *write_kernel(FILE *source, const void *context) {
  const okl_fusion *fusion = context;
  okl_write_monoid(source, fusion);
  okl_write_helpers(source, fusion);
  okl_write_head(source, fusion);
  (okl_folds_across(&fusion->form) ? write_across : write_along)(source, fusion);
  fputs("}\n", source);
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
  return okl_launch_folding(evaluation, &fusion, target->strides, 1u << source->axis, true, write_kernel);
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
