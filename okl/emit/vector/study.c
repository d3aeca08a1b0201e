/* Takes one innermost @inner loop through the stages that come before printing. */
#include "okl/emit/vector/study.h"

enum {
  ASSUMED_COST = 1024, /* Instructions for one lane of a loop that has no IR. */
  MOST_ORDERINGS = 4
};

static bool has_vectors(const ir_region *region) {
  return region->unit->request->vector.bytes && !region->one_lane;
}

static void reshape(ir_region *region, okl_survey *survey, bool repeats) {
  okl_ir_simplify(region);
  okl_ir_find_shapes(region, survey, repeats);
}

/* Starts afresh from `blank`. */
static void lower(ir_region *region, const ir_region *blank, okl_survey *survey, bool repeats) {
  okl_ir_forget_affine_arrays(region);
  *region = *blank;
  okl_ir_lower(region, survey);
  if (!region->refusal) okl_ir_straighten(region);
  if (!region->refusal) okl_ir_promote(region);
  if (!region->refusal) reshape(region, survey, repeats);
}

/* Puts in SERIALs what needs it. That makes more values varying, which may call for more. */
static ir_dependences settle_order(ir_region *region, okl_survey *survey, bool repeats) {
  ir_dependences found = {0};
  for (int round = 0; round < MOST_ORDERINGS; ++round) {
    const ir_value *proven = found.proven;
    found = okl_ir_order_lanes(region);
    if (proven) found.proven = proven;
    if (!found.changed || found.ordered) return found;
    okl_ir_find_shapes(region, survey, repeats);
    if (okl_ir_restore_updates(region)) okl_ir_find_shapes(region, survey, repeats);
  }
  found.ordered = region->body.last;
  return found;
}

/* Settles which lanes run, and which of them may run together. */
static ir_dependences arrange_lanes(ir_region *region, okl_survey *survey, bool repeats) {
  if (region->refusal) return (ir_dependences){0};
  if (okl_ir_narrow(region)) reshape(region, survey, repeats);
  if (has_vectors(region) && okl_ir_split(region)) {
    okl_ir_find_shapes(region, survey, repeats);
    if (okl_ir_narrow(region)) reshape(region, survey, repeats);
  }
  if (has_vectors(region) && okl_ir_reduce_updates(region)) okl_ir_find_shapes(region, survey, repeats);
  return settle_order(region, survey, repeats);
}

/* Unrolling is undone if it does harm: trips that never run, as after a `break`, can look like a race. */
static ir_dependences lower_and_arrange(ir_region *region, okl_survey *survey, bool repeats) {
  ir_region rolled = *region, unrolled = *region;
  unrolled.unrolls_loops = true;
  lower(region, &rolled, survey, repeats);
  if (!region->refusal && has_vectors(region) && okl_ir_choose_unrolling(region, survey)) {
    lower(region, &unrolled, survey, repeats);
    ir_dependences found = arrange_lanes(region, survey, repeats);
    if (!region->refusal && !found.ordered && !found.proven) return found;
    lower(region, &rolled, survey, repeats);
  }
  return arrange_lanes(region, survey, repeats);
}

static void plan_traffic(ir_region *region, okl_survey *survey, ir_setting where) {
  okl_ir_find_streams(region, survey);
  okl_ir_find_prefetches(region, survey, (ir_block_form){where.row_count > 1, survey->innermost_loops > 1});
  if (where.row_count == 1 && !ir_safe_lanes(region)) okl_ir_find_wide_loop(region, survey);
}

ir_strategy okl_ir_study(ir_region *region, ir_setting where, okl_transposer *transposer,
                         int64_t *stack_left) {
  okl_survey *survey = transposer->survey;
  ir_dependences dependences = lower_and_arrange(region, survey, where.repeats);
  if (dependences.proven)
    okl_warning(region->unit, dependences.proven->location,
                "a lane depends on another lane through this store; a CPU runs them in order, but on a GPU "
                "this is a race");
  if (dependences.ordered) {
    okl_ir_forget_affine_arrays(region);
    okl_ir_refuse(region, dependences.ordered->location, "a lane may depend on another");
  }
  if (region->refusal)
    return (ir_strategy){.width = 1,
                         .columns = 1,
                         .rows = 1,
                         .lane_cost = (int64_t)IR_COST_SCALE * ASSUMED_COST,
                         .reason = region->refusal};

  bool rows_may_join = !dependences.between_rows && !ir_safe_lanes(region);
  if (has_vectors(region)) {
    if (okl_transpose_reads(transposer, region, where.row_count, where.uses))
      reshape(region, survey, where.repeats);
    if (rows_may_join) okl_ir_flatten(region);
    plan_traffic(region, survey, where);
  }
  ir_strategy strategy = okl_ir_choose_strategy(region, rows_may_join, stack_left);
  region->unrolls_gangs = okl_ir_may_stay_in_registers(region, strategy, where.is_loop_body);
  return strategy;
}
