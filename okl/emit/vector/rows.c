/* Gives @inner loops the plain form of rows and lanes. A flat loop that takes its counter apart, as `t / Q`
 * and `t % Q`, becomes the nest that it stands for: the quotient is then uniform and the remainder affine. */
#include "okl/emit/vector/stages.h"
#include "okl/passes/linear.h"
#include "okl/tree/statements.h"

enum { SHORTEST_ROW = 3 };

typedef struct split {
  okl_unit *unit;
  const okl_symbol *counter;
  int64_t count, row_length;
  bool has_loop;
  okl_symbol *row, *lane;
} split;

/* The constant by which `node` divides the counter, or 0. */
static int64_t divisor_in(const split *state, const okl_node *node) {
  if (node->kind != OKL_NODE_BINARY || (node->op != OKL_DIVIDE && node->op != OKL_REMAINDER)) return 0;
  const okl_node *left = node->first_child;
  okl_value divisor;
  bool matches =
      left->kind == OKL_NODE_VARIABLE && left->symbol == state->counter && okl_fold(left->next, &divisor);
  return matches && divisor.i > 0 ? divisor.i : 0;
}

static bool find_row_length(okl_node *node, void *context) {
  split *state = context;
  int64_t divisor = divisor_in(state, node);
  if (divisor >= SHORTEST_ROW && divisor < state->row_length && state->count % divisor == 0)
    state->row_length = divisor;
  state->has_loop |= node->kind == OKL_NODE_FOR;
  return true;
}

static bool replace_division(okl_node *node, void *context) {
  const split *state = context;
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
  okl_node *loop = okl_node_new(unit, OKL_NODE_INNER, NULL, like->location,
                                okl_make_integer(unit, counter->type->scalar, count, like->location), body);
  loop->loop = okl_arena_new(&unit->arena, okl_loop);
  *loop->loop =
      (okl_loop){.counter = counter, .axis = -1, .most = count, .attributes = like->loop->attributes};
  return loop;
}

static void make_nest(split *state, okl_node *loop) {
  okl_unit *unit = state->unit;
  okl_symbol *counter = loop->loop->counter;
  okl_location where = loop->location;
  okl_node *body = okl_child(loop, 1);
  state->row =
      okl_symbol_new(unit, okl_format(&unit->arena, "%s_row", counter->name->text), counter->type, where);
  state->lane =
      okl_symbol_new(unit, okl_format(&unit->arena, "%s_lane", counter->name->text), counter->type, where);
  okl_walk(body, replace_division, state);

  okl_node *start = okl_make_binary(unit, OKL_MULTIPLY, okl_make_variable(unit, state->row, where),
                                    okl_make_integer(unit, counter->type->scalar, state->row_length, where));
  okl_node *declaration = okl_make_declaration(
      unit, counter, okl_make_binary(unit, OKL_ADD, start, okl_make_variable(unit, state->lane, where)));
  declaration->next = body->first_child;
  body->first_child = declaration;
  okl_node *lanes = make_loop(unit, loop, state->lane, state->row_length, body);
  okl_replace(loop, make_loop(unit, loop, state->row, state->count / state->row_length,
                              okl_node_new(unit, OKL_NODE_BLOCK, NULL, where, lanes)));
}

static void unflatten(okl_unit *unit, okl_node *node) {
  okl_value count;
  if (!okl_fold(node->first_child, &count)) return;
  split state = {.unit = unit, .counter = node->loop->counter, .count = count.i, .row_length = count.i};
  okl_walk(okl_child(node, 1), find_row_length, &state);
  /* Short rows leave lanes idle, which only the gathers of a loop are sure to outweigh. */
  int64_t width = unit->request->vector.bytes / 8, idle = -state.row_length & (width - 1);
  if (state.row_length < state.count && (state.has_loop || 3 * idle <= state.row_length))
    make_nest(&state, node);
}

/* Whether each lane could not repeat a node, or run it where the user did not, with the same result. */
static bool is_bound_to_its_place(const okl_node *node, const void *unused) {
  (void)unused;
  return node->kind == OKL_NODE_INDEX || node->kind == OKL_NODE_DEREFERENCE ||
         node->kind == OKL_NODE_MEMBER || node->kind == OKL_NODE_CALL || okl_takes_address(node) ||
         okl_may_divide_by_zero(node) ||
         (node->kind == OKL_NODE_VARIABLE && node->symbol->storage != OKL_STORAGE_LOCAL &&
          node->symbol->storage != OKL_STORAGE_PARAMETER) ||
         (node->kind == OKL_NODE_DECLARE &&
          (node->symbol->type->kind == OKL_TYPE_ARRAY || !node->first_child));
}

/* Moves the declarations and conditions between two levels into the innermost loop. */
static void close_up(okl_unit *unit, okl_node *rows) {
  okl_node *body = okl_loop_body(rows);
  okl_map declared = {0};
  okl_node *lanes = okl_find_sole_loop(unit, body, OKL_NODE_INNER, &declared);
  if (!lanes || lanes == body->first_child || !okl_is_innermost(lanes) ||
      okl_find_mention(lanes->first_child, &declared))
    return;
  okl_node *statements = okl_loop_body(lanes)->first_child;
  okl_loop_body(lanes)->first_child = NULL;
  bool may_move = !okl_search(body, is_bound_to_its_place, NULL);
  okl_loop_body(lanes)->first_child = statements;
  if (may_move) okl_lift_loop(unit, body, lanes);
}

static bool close_up_nest(okl_node *node, void *unit) {
  if (node->kind == OKL_NODE_INNER && !okl_is_innermost(node)) close_up(unit, node);
  return !node->type;
}

void okl_close_up_nests(okl_unit *unit, okl_node *block) { okl_walk(block, close_up_nest, unit); }

static bool unflatten_loop(okl_node *node, void *unit) {
  if (node->kind != OKL_NODE_INNER || !okl_is_innermost(node)) return !node->type;
  unflatten(unit, node);
  return false;
}

void okl_unflatten_loops(okl_unit *unit, okl_node *block) { okl_walk(block, unflatten_loop, unit); }
