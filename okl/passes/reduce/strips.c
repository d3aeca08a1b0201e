/* Accumulators need a block of known size. So an axis whose counts have no bound, such as the length of a
 * sparse row, gets a size of our choice, on every back end alike. */
#include "okl/passes/extents.h"
#include "okl/passes/reduce/reduce.h"

enum { BLOCK_LANES = 64 };

typedef struct stripper {
  okl_unit *unit;
  int64_t widths[OKL_AXES]; /* 0 where the axis has its own bound. */
} stripper;

static bool is_ordered_reduction(const okl_node *node, const void *unused) {
  (void)unused;
  return node->kind == OKL_NODE_REDUCE && node->reduction->is_ordered;
}

/* for (strip = 0; strip < count; strip += width)
 *   INNER (lane < min(width, count - strip)) { counter = strip + lane; ... } */
static void cut_into_strips(okl_unit *unit, okl_node *inner, int64_t width) {
  okl_location at = inner->location;
  okl_symbol *counter = inner->loop->counter;
  okl_node *body = okl_loop_body(inner);
  okl_sequence whole = {0}, one = {0};
  okl_symbol *count =
      okl_define_constant(unit, &whole, "count", okl_as_integer(unit, OKL_I64, inner->first_child));
  okl_symbol *strip = okl_symbol_like(unit, counter, "_strip", okl_scalar_type(OKL_I64));
  okl_node *left =
      okl_arithmetic(unit, okl_value_of_symbol(unit, count), OKL_SUBTRACT, okl_value_of_symbol(unit, strip));
  left = okl_as_integer(unit, OKL_I32, okl_lesser(unit, okl_make_integer(unit, OKL_I64, width, at), left));

  okl_loop loop = {okl_symbol_like(unit, counter, "_lane", left->type), inner->loop->axis, width,
                   inner->loop->attributes};
  okl_node *first = okl_as_integer(unit, counter->type->scalar, okl_value_of_symbol(unit, strip));
  okl_node *declaration = okl_make_declaration(
      unit, counter, okl_arithmetic(unit, first, OKL_ADD, okl_value_of_symbol(unit, loop.counter)));
  okl_prepend(body, (okl_sequence){declaration, declaration});
  okl_append(&one, okl_make_parallel_loop(unit, OKL_NODE_INNER, loop, left, body));
  one.first->location = at;
  okl_append(&whole, okl_make_loop(unit, strip, okl_make_integer(unit, OKL_I64, 0, at), OKL_LESS,
                                   okl_value_of_symbol(unit, count),
                                   okl_plus(unit, okl_value_of_symbol(unit, strip), width), one));
  okl_replace_statement(inner, okl_make_block(unit, whole, at));
}

static void cut_loops(const stripper *state, okl_node *node, bool in_lanes) {
  if (node->type) return;
  okl_each_child (child, node) cut_loops(state, child, in_lanes || node->kind == OKL_NODE_INNER);
  int64_t width = node->kind == OKL_NODE_INNER ? state->widths[node->loop->axis] : 0;
  if (!width || (node->loop->most >= 0 && node->loop->most <= width)) return;
  const okl_node *ordered = in_lanes ? okl_search(node, is_ordered_reduction, NULL) : NULL;
  if (ordered)
    okl_error(state->unit, ordered->location,
              "@reduce with your own function needs a bound on a nested @inner loop, to keep the order; put "
              "@max_inner_dims on the @outer loop");
  cut_into_strips(state->unit, node, width);
}

void okl_bound_lanes(okl_unit *unit, okl_nest *nest) {
  stripper state = {.unit = unit};
  bool was_bounded[OKL_AXES];
  for (int axis = 0; axis < OKL_AXES; ++axis) was_bounded[axis] = nest->lanes[axis];
  okl_choose_lanes(unit, nest, BLOCK_LANES);
  for (int axis = 0; axis < OKL_AXES; ++axis)
    if (!was_bounded[axis]) okl_integer_value(nest->lanes[axis], &state.widths[axis]);
  cut_loops(&state, nest->block, false);
}
