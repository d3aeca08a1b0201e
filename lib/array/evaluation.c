/* Runs an expression: first its phases, from the inside out, and then all the rest in one launch. */
#include "lib/array/evaluation.h"

#include "lib/array/fusion/replay.h"

#include <search.h>
#include <stdlib.h>

okl_expr *okl_new_temporary(okl_evaluation *evaluation, okl_dtype dtype, const okl_shape *shape,
                            const int64_t *like) {
  okl_expr *temporary = okl_expr_allocate(evaluation->device, dtype, shape, like);
  if (temporary && evaluation->recording) okl_record_temporary(evaluation->recording, temporary->store);
  return temporary;
}

okl_status okl_launch_fusion(okl_evaluation *evaluation, const okl_fusion *fusion, okl_source_writer *write) {
  const okl_kernel *kernel;
  okl_status status = okl_find_fused_kernel(fusion, write, &kernel);
  if (status != OKL_OK) return status;
  if (evaluation->recording) okl_record_fusion(evaluation->recording, kernel, fusion);
  return okl_launch_array_on(evaluation->stream, NULL, kernel, fusion->argument_count, fusion->arguments);
}

/* ---- Expressions whose inputs have no phases. These borrow `source`. ---- */

static okl_expr *store_anew(okl_evaluation *evaluation, const okl_expr *source, const int64_t *like);

static okl_status store(okl_evaluation *evaluation, const okl_expr *target, const okl_expr *source) {
  if (!okl_shape_count(&target->shape)) return OKL_OK;
  okl_launcher *launch = source->kind == OKL_EXPR_REDUCE ? okl_launch_reduction
                         : source->kind == OKL_EXPR_SCAN ? okl_launch_scan
                                                         : okl_launch_elementwise;
  bool overlaps = false;
  okl_status status = launch(evaluation, target, source, &overlaps);
  if (status != OKL_OK || !overlaps) return status;
  okl_expr *copy = store_anew(evaluation, source, target->strides);
  status = copy ? store(evaluation, target, copy) : okl_expr_failure;
  okl_expr_free(copy);
  return status;
}

static okl_expr *store_anew(okl_evaluation *evaluation, const okl_expr *source, const int64_t *like) {
  okl_expr *result = okl_new_temporary(evaluation, source->dtype, &source->shape, like);
  okl_status status = result ? store(evaluation, result, source) : okl_expr_failure;
  return okl_unless_failed(result, status);
}

static okl_expr *store_reshaped(okl_evaluation *evaluation, const okl_expr *reshape) {
  int64_t packed[OKL_MAX_RANK];
  okl_pack_strides(&reshape->inputs[0]->shape, reshape->order, packed);
  return okl_expr_reshape(store_anew(evaluation, reshape->inputs[0], packed), reshape->shape, reshape->order);
}

/* ---- Phases ---- */

typedef struct outcome {
  okl_expr *from, *to;
} outcome;

static int compare_outcomes(const void *a, const void *b) {
  uintptr_t left = (uintptr_t)((const outcome *)a)->from, right = (uintptr_t)((const outcome *)b)->from;
  return (left > right) - (left < right);
}

static void free_outcome(void *known) {
  okl_expr_free(((outcome *)known)->to);
  okl_expr_free(((outcome *)known)->from);
  free(known);
}

static okl_expr *remember(okl_evaluation *evaluation, const okl_expr *from, okl_expr *to) {
  outcome *known = malloc(sizeof *known);
  if (!known) return okl_replacing(to, okl_expr_fail(okl_fail_no_memory()));
  *known = (outcome){okl_expr_retain(from), to};
  if (tsearch(known, &evaluation->settled, compare_outcomes)) return okl_expr_retain(to);
  free_outcome(known);
  return okl_expr_fail(okl_fail_no_memory());
}

static okl_expr *settle(okl_evaluation *evaluation, const okl_expr *expr);

static bool must_be_stored(const okl_expr *user, int index, const okl_expr *input) {
  if (user->kind == OKL_EXPR_GATHER) return index == 0 && input->kind != OKL_EXPR_STORED;
  return user->kind >= OKL_EXPR_REDUCE && input->traits & OKL_HAS_JOIN;
}

/* Gives the same node, with inputs that have no phases. */
static okl_expr *settle_inputs(okl_evaluation *evaluation, const okl_expr *expr) {
  okl_expr **inputs = (okl_expr **)calloc((size_t)expr->count, sizeof *inputs);
  if (!inputs) return okl_expr_fail(okl_fail_no_memory());
  for (int i = 0; i < expr->count && (!i || inputs[i - 1]); ++i) {
    okl_expr *input = settle(evaluation, expr->inputs[i]);
    inputs[i] = input && must_be_stored(expr, i, input)
                    ? okl_replacing(input, store_anew(evaluation, input, input->strides))
                    : input;
  }
  okl_expr *settled = okl_expr_rebuild(expr, inputs);
  free((void *)inputs);
  return settled;
}

static okl_expr *run_phase(okl_evaluation *evaluation, okl_expr *phase) {
  if (phase->kind == OKL_EXPR_GATHER) return okl_settle_gather(evaluation, phase);
  return okl_replacing(phase, phase->kind == OKL_EXPR_RESHAPE
                                  ? store_reshaped(evaluation, phase)
                                  : store_anew(evaluation, phase, phase->strides));
}

/* Gives an expression with the same values and no phases, which must not outlive `expr` unless it is stored.
 */
static okl_expr *settle(okl_evaluation *evaluation, const okl_expr *expr) {
  if (!(expr->traits & OKL_HAS_PHASE)) return okl_expr_retain(expr);
  outcome **known =
      (outcome **)tfind(&(outcome){.from = (okl_expr *)expr}, &evaluation->settled, compare_outcomes);
  if (known) return okl_expr_retain((*known)->to);
  okl_expr *settled = settle_inputs(evaluation, expr);
  if (settled && settled->kind >= OKL_EXPR_GATHER) settled = run_phase(evaluation, settled);
  return settled && expr->references > 1 ? remember(evaluation, expr, settled) : settled;
}

/* ---- Whole evaluations ---- */

static okl_expr *fit(const okl_expr *target, okl_expr *source) {
  if (!source) return NULL;
  if (target->traits & OKL_IS_READ_ONLY)
    return okl_replacing(source, okl_refuse("cannot assign to a read-only array"));
  if (source->device && source->device != target->device)
    return okl_replacing(source,
                         okl_refuse("cannot assign from one device (%s) to another (%s); use okl_array_copy",
                                    okl_device_describe(source->device).mode,
                                    okl_device_describe(target->device).mode));
  if (okl_kind_of(source->dtype) > okl_kind_of(target->dtype))
    return okl_replacing(source, okl_refuse("cannot assign %s to an array of %s without a cast",
                                            okl_type_name_of(source), okl_type_name_of(target)));
  source = okl_expr_convert(source, target->dtype);
  return source && okl_is_uniform(source) ? source : okl_expr_broadcast(source, &target->shape);
}

static void forget_phases(okl_evaluation *evaluation) {
  if (evaluation->settled) tdestroy(evaluation->settled, free_outcome);
}

static okl_status run(okl_evaluation evaluation, const okl_expr *target, const okl_expr *source) {
  evaluation.device = target->device;
  evaluation.settled = NULL;
  /* A last reduction or scan goes straight to the target. */
  okl_expr *settled =
      source->kind >= OKL_EXPR_REDUCE ? settle_inputs(&evaluation, source) : settle(&evaluation, source);
  okl_status status = settled ? store(&evaluation, target, settled) : okl_expr_failure;
  okl_expr_free(settled);
  forget_phases(&evaluation);
  return status;
}

/* Nodes that are built anew in each trip of a loop are a statement too. */
static okl_status replay_or_run(okl_evaluation evaluation, const okl_expr *target, const okl_expr *source) {
  okl_statement_key key;
  okl_status status;
  okl_describe_assignment(&key, target, source);
  if (okl_replay(evaluation.stream, &key, &status)) return status;
  evaluation.recording = okl_start_recording(&key);
  status = run(evaluation, target, source);
  okl_end_recording(evaluation.recording,
                    status == OKL_OK ? &(okl_statement_facts){.device = target->device} : NULL);
  return status;
}

okl_status okl_evaluate_into(okl_evaluation evaluation, const okl_expr *target, okl_expr *source) {
  if (!(source = fit(target, source))) return okl_expr_failure;
  okl_status status =
      evaluation.recording ? run(evaluation, target, source) : replay_or_run(evaluation, target, source);
  okl_expr_free(source);
  return status;
}

okl_expr *okl_evaluate_stored(okl_evaluation evaluation, okl_expr *source) {
  if (!source || source->kind == OKL_EXPR_STORED) return source;
  if (source->device) evaluation.device = source->device;
  if (!(source->traits & OKL_HAS_PHASE)) {
    okl_expr *result = okl_new_temporary(&evaluation, source->dtype, &source->shape, source->strides);
    return result ? okl_unless_failed(result, okl_evaluate_into(evaluation, result, source))
                  : okl_replacing(source, NULL);
  }
  /* The last phase's own memory may serve. */
  evaluation.settled = NULL;
  okl_expr *result = settle(&evaluation, source);
  if (result && result->kind != OKL_EXPR_STORED)
    result = okl_replacing(result, store_anew(&evaluation, result, source->strides));
  forget_phases(&evaluation);
  return okl_replacing(source, result);
}
