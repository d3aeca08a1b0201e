/* Replaces each @inner loop with what one lane does in it: its counter is the lane's number, and a guard
 * keeps out the lanes that it does not need. */
#include "okl/passes/lanes.h"
#include "okl/emit/gpu/target.h"
#include "okl/passes/linear.h"
#include "okl/passes/rewrite.h"

typedef struct distributor {
  okl_gpu *gpu;
  okl_unit *unit;
  okl_gpu_nest *nest;
  const okl_lanes *study; /* Made if some barrier is between @inner levels. */
  okl_map divergent;      /* The outermost INNERs that some lanes might leave with a barrier unmet. */
} distributor;

/* ---- One loop ---- */

static bool fills_axis(const okl_gpu_nest *nest, const okl_node *inner) {
  int axis = inner->loop->axis;
  return nest->lanes[axis] && okl_is_integer(inner->first_child, nest->lanes[axis]);
}

/* No lane's number reaches the block's size, so a ragged tile's `min(size, rest)` needs only `rest`. */
static okl_node *without_block_size(const okl_gpu_nest *nest, okl_node *count, int axis) {
  bool narrows = count->kind == OKL_NODE_CAST && okl_is_integer_type(count->first_child->type);
  okl_node *lesser = narrows ? count->first_child : count;
  if (!okl_calls_builtin(lesser, OKL_BUILTIN_MIN)) return count;
  okl_node *size = lesser->first_child;
  return nest->lanes[axis] && okl_is_integer(size, nest->lanes[axis]) ? size->next : count;
}

static okl_node *lane_number(distributor *state, const okl_loop *loop, okl_location at) {
  okl_unit *unit = state->unit;
  okl_node *number =
      okl_make_cast(unit, loop->counter->type, okl_make_variable(unit, state->gpu->lane_id[loop->axis], at));
  if (number->kind == OKL_NODE_CAST) number->flags = OKL_IMPLICIT;
  return okl_make_declaration(unit, loop->counter, number);
}

/* `for (counter = lane, end = count; counter < end; counter += lanes) body` */
static okl_node *make_strided_loop(distributor *state, okl_node *inner, okl_node *count, okl_node *body) {
  okl_unit *unit = state->unit;
  okl_symbol *counter = inner->loop->counter;
  okl_symbol *end = okl_symbol_like(unit, counter, "_end", okl_unqualified(unit, counter->type));
  okl_node *loop = okl_make_counting_loop(unit, counter, okl_make_variable(unit, end, count->location), body);
  okl_node *step = okl_child(loop, 2);
  step->flags = 0;
  step->first_child->next->value.i = state->nest->lanes[inner->loop->axis];
  okl_replace(loop->first_child, okl_node_new(unit, OKL_NODE_BLOCK, NULL, inner->location,
                                              lane_number(state, inner->loop, inner->location),
                                              okl_make_declaration(unit, end, count)));
  return loop;
}

static okl_node *guarded(okl_unit *unit, okl_node *condition, okl_node *statement) {
  return condition ? okl_make_if(unit, condition, statement) : statement;
}

/* `idle` are the axes on which only lane 0 takes part. */
static okl_node *lane_part(distributor *state, okl_node *inner, unsigned idle) {
  okl_unit *unit = state->unit;
  okl_location at = inner->location;
  const okl_loop *loop = inner->loop;
  okl_node *count = okl_detach(unit, inner->first_child), *body = okl_loop_body(inner);
  if (loop->attributes == &okl_first_lane_only)
    return okl_make_if(unit, okl_is_first_lane(state->gpu, idle | 1U << loop->axis, at), body);
  okl_node *first = okl_is_first_lane(state->gpu, idle, at);
  if (state->nest->nest->is_strided[loop->axis])
    return guarded(unit, first, make_strided_loop(state, inner, count, body));

  loop->counter->type = okl_qualified(unit, loop->counter->type, OKL_CONST);
  okl_node *number = lane_number(state, loop, at);
  if (fills_axis(state->nest, inner)) {
    okl_prepend(body, (okl_sequence){number, number});
    return guarded(unit, first, body);
  }
  count = okl_detach(unit, without_block_size(state->nest, count, loop->axis));
  okl_node *counter = okl_make_cast(unit, count->type, okl_make_variable(unit, loop->counter, at));
  okl_node *test = okl_make_and(unit, first, okl_make_binary(unit, OKL_LESS, counter, count));
  return okl_node_new(unit, OKL_NODE_BLOCK, NULL, at, number, okl_make_if(unit, test, body));
}

/* ---- The step ---- */

/* Whether some lanes could miss a barrier in `node`, which is or lies within an INNER. */
static bool may_diverge(distributor *state, okl_node *node, bool is_guarded) {
  if (node->type) return false;
  if (node->kind == OKL_NODE_BARRIER) return is_guarded || okl_is_divergent(state->study, node);
  is_guarded |= node->kind == OKL_NODE_INNER && !fills_axis(state->nest, node);
  okl_each_child (child, node)
    if (may_diverge(state, child, is_guarded)) return true;
  return false;
}

static bool find_divergent(okl_node *node, void *context) {
  distributor *state = context;
  if (node->kind != OKL_NODE_INNER) return !node->type;
  if (!okl_holds_statement(node, OKL_NODE_BARRIER)) return false;
  okl_node *block = state->nest->nest->block;
  if (!state->study) state->study = okl_study_lanes(state->unit, okl_effects_of(state->unit, block), block);
  if (may_diverge(state, node, false)) okl_map_put(&state->unit->arena, &state->divergent, node, node);
  return false;
}

/* A BLOCK that ends another needs no braces of its own, as the printer never lets names clash. */
static void merge_last_block(okl_node *block) {
  okl_node **last = &block->first_child;
  while (*last && (*last)->next) last = &(*last)->next;
  if (*last && (*last)->kind == OKL_NODE_BLOCK && !(*last)->comments && !okl_ends_with_label(*last))
    *last = (*last)->first_child;
}

static void distribute(distributor *state, okl_node *node, unsigned around) {
  if (node->type) return;
  if (node->kind != OKL_NODE_INNER) {
    bool is_one_loop = node->kind == OKL_NODE_BLOCK && node->first_child && !node->first_child->next &&
                       node->first_child->kind == OKL_NODE_INNER;
    okl_each_child (child, node) distribute(state, child, around);
    if (is_one_loop) merge_last_block(node);
    return;
  }
  around |= 1U << node->loop->axis;
  bool is_innermost = okl_is_innermost(node);
  if (!is_innermost) distribute(state, okl_loop_body(node), around);
  okl_node *part = lane_part(state, node, is_innermost ? okl_wide_axes(state->nest) & ~around : 0);
  if (okl_map_get(&state->divergent, node))
    okl_converge(state->gpu, state->nest, part = okl_as_block(state->unit, part));
  okl_replace_statement(node, part);
}

void okl_distribute_lanes(okl_gpu *gpu, okl_gpu_nest *nest) {
  distributor state = {.gpu = gpu, .unit = gpu->unit, .nest = nest};
  okl_walk(nest->nest->block, find_divergent, &state);
  distribute(&state, nest->nest->block, 0);
}
