/* Turns a flat @inner loop that takes its counter apart, as `t / Q` and `t % Q`, into the nest that it stands
 * for. The quotient is then uniform and the remainder affine. */
#include "okl/emit/vector/stages.h"
#include "okl/passes/linear.h"
#include "okl/tree/statements.h"

enum { SHORTEST_ROW = 3 };

typedef struct flat_loop {
  okl_unit *unit;
  const okl_symbol *counter;
  int64_t count, row_length;
  bool has_loop;
  okl_symbol *row, *lane;
} flat_loop;

/* The constant by which `node` divides the counter, or 0. */
static int64_t divisor_in(const flat_loop *state, const okl_node *node) {
  if (node->kind != OKL_NODE_BINARY || !okl_is_division(node->op)) return 0;
  const okl_node *left = node->first_child;
  okl_value divisor;
  bool matches = okl_is_variable(left, state->counter) && okl_fold(left->next, &divisor);
  return matches && divisor.i > 0 ? divisor.i : 0;
}

static bool find_row_length(okl_node *node, void *context) {
  flat_loop *state = context;
  int64_t divisor = divisor_in(state, node);
  if (divisor >= SHORTEST_ROW && divisor < state->row_length && state->count % divisor == 0)
    state->row_length = divisor;
  state->has_loop |= node->kind == OKL_NODE_FOR;
  return true;
}

static bool replace_division(okl_node *node, void *context) {
  const flat_loop *state = context;
  okl_unit *unit = state->unit;
  int64_t divisor = divisor_in(state, node), rows = divisor / state->row_length;
  if (!divisor || divisor % state->row_length) return true;
  okl_node *part = okl_make_variable(unit, state->row, node->location),
           *lane = okl_make_variable(unit, state->lane, node->location);
  if (rows > 1)
    part = okl_make_binary(unit, node->op, part,
                           okl_make_integer(unit, node->type->scalar, rows, node->location));
  if (node->op == OKL_REMAINDER && rows > 1) {
    part = okl_make_binary(unit, OKL_MULTIPLY, part,
                           okl_make_integer(unit, node->type->scalar, state->row_length, node->location));
    lane = okl_make_binary(unit, OKL_ADD, part, lane);
  }
  okl_replace(node, node->op == OKL_DIVIDE ? part : lane);
  return false;
}

/* Neither new loop runs along an axis of the block's lane arrays. */
static okl_node *make_loop(okl_unit *unit, const okl_node *like, okl_symbol *counter, int64_t count,
                           okl_node *body) {
  okl_loop range = {.counter = counter, .axis = -1, .most = count, .attributes = like->loop->attributes};
  okl_node *loop =
      okl_make_parallel_loop(unit, OKL_NODE_INNER, range,
                             okl_make_integer(unit, counter->type->scalar, count, like->location), body);
  loop->location = like->location;
  return loop;
}

static void make_nest(flat_loop *state, okl_node *loop) {
  okl_unit *unit = state->unit;
  okl_symbol *counter = loop->loop->counter;
  okl_location where = loop->location;
  okl_node *body = okl_loop_body(loop);
  state->row = okl_symbol_like(unit, counter, "_row", counter->type);
  state->lane = okl_symbol_like(unit, counter, "_lane", counter->type);
  okl_walk(body, replace_division, state);

  okl_node *start = okl_make_binary(unit, OKL_MULTIPLY, okl_make_variable(unit, state->row, where),
                                    okl_make_integer(unit, counter->type->scalar, state->row_length, where));
  okl_node *declaration = okl_make_declaration(
      unit, counter, okl_make_binary(unit, OKL_ADD, start, okl_make_variable(unit, state->lane, where)));
  okl_prepend(body, (okl_sequence){declaration, declaration});
  okl_node *lanes = make_loop(unit, loop, state->lane, state->row_length, body);
  okl_replace(loop, make_loop(unit, loop, state->row, state->count / state->row_length,
                              okl_node_new(unit, OKL_NODE_BLOCK, NULL, where, lanes)));
}

static void unflatten(okl_unit *unit, okl_node *node) {
  okl_value count;
  if (!okl_fold(node->first_child, &count)) return;
  flat_loop state = {.unit = unit, .counter = node->loop->counter, .count = count.i, .row_length = count.i};
  okl_walk(okl_loop_body(node), find_row_length, &state);
  /* Short rows leave lanes idle, which only the gathers of a loop are sure to outweigh. Those of a
   * vector of eight cost no more time than those of four. */
  int64_t width = unit->request->vector.bytes < 32 ? 2 : 4, idle = -state.row_length & (width - 1);
  if (state.row_length < state.count && (state.has_loop || 3 * idle <= state.row_length))
    make_nest(&state, node);
}

static bool unflatten_loop(okl_node *node, void *unit) {
  if (node->kind != OKL_NODE_INNER || !okl_is_innermost(node)) return !node->type;
  unflatten(unit, node);
  return false;
}

void okl_unflatten_loops(okl_unit *unit, okl_node *block) { okl_walk(block, unflatten_loop, unit); }
