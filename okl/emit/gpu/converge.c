/* Between @inner levels, a barrier may lie under conditions on which lanes disagree. All lanes then walk
 * through all of that code. Each keeps the number of the place that it is waiting for, or 0 while it runs:
 * a branch or a jump only sets that number, and every other statement is skipped unless it is 0. */
#include "okl/emit/gpu/jumps.h"
#include "okl/emit/gpu/target.h"

typedef struct label {
  int number;
  bool is_passed;
} label;

typedef struct converger {
  okl_gpu *gpu;
  okl_unit *unit;
  okl_gpu_nest *nest;
  okl_map gotos, labels; /* The latter by name, or by the node of a case. */
  okl_symbol *awaited, *vote;
  int numbers;
  int on_break, on_continue, loop_start; /* The last is the first number within the nearest loop. */
} converger;

static okl_node *is_running(converger *state, okl_location at) {
  return okl_make_test(state->unit, state->awaited, OKL_EQUAL, 0, at);
}

static void add_if_running(converger *state, okl_sequence *out, okl_node *statement) {
  statement->next = NULL;
  okl_append(out, okl_make_if(state->unit, is_running(state, statement->location), statement));
}

/* Sends the running lanes to a place; with a condition, only those for which it fails. */
static void add_jump(converger *state, okl_sequence *out, int place, okl_node *unless, okl_location at) {
  okl_unit *unit = state->unit;
  okl_node *fails = unless ? okl_make_unary(unit, OKL_NOT, okl_detach(unit, unless)) : NULL;
  okl_append(out, okl_make_if(unit, okl_make_and(unit, is_running(state, at), fails),
                              okl_make_setting(unit, state->awaited, place, at)));
}

static void add_place(converger *state, okl_sequence *out, int place, okl_location at) {
  okl_unit *unit = state->unit;
  okl_append(out, okl_make_if(unit, okl_make_test(unit, state->awaited, OKL_EQUAL, place, at),
                              okl_make_setting(unit, state->awaited, 0, at)));
}

static label *label_for(converger *state, const void *key) {
  label *found = okl_map_record(&state->unit->arena, &state->labels, key, sizeof *found);
  if (!found->number) found->number = ++state->numbers;
  return found;
}

static void refuse_jump(converger *state, const okl_node *node) {
  okl_error(state->unit, node->location,
            "on a GPU, code between @inner levels that needs a barrier cannot jump backwards or into a loop");
}

static void flatten(converger *state, okl_sequence *out, okl_node *node);

static void flatten_children(converger *state, okl_sequence *out, okl_node *block) {
  for (okl_node *child = block->first_child, *next; child; child = next) {
    next = child->next;
    flatten(state, out, child);
  }
}

static void flatten_if(converger *state, okl_sequence *out, okl_node *node) {
  okl_node *then = okl_child(node, 1), *otherwise = then->next;
  int second = ++state->numbers, end = ++state->numbers;
  bool has_else = otherwise->kind != OKL_NODE_EMPTY;
  add_jump(state, out, has_else ? second : end, node->first_child, node->location);
  flatten(state, out, then);
  if (has_else) {
    add_jump(state, out, end, NULL, node->location);
    add_place(state, out, second, node->location);
    flatten(state, out, otherwise);
  }
  add_place(state, out, end, node->location);
}

static void add_cases(converger *state, okl_sequence *cases, const okl_node *node) {
  okl_unit *unit = state->unit;
  if (node->kind == OKL_NODE_CASE || node->kind == OKL_NODE_DEFAULT) {
    okl_append(cases, okl_detach(unit, node));
    okl_append(cases, okl_make_setting(unit, state->awaited, label_for(state, node)->number, node->location));
    okl_append(cases, okl_make_simple(unit, OKL_NODE_BREAK, node->location));
  } else if (!node->type && node->kind != OKL_NODE_SWITCH) {
    okl_each_child (child, node) add_cases(state, cases, child);
  }
}

static void flatten_switch(converger *state, okl_sequence *out, okl_node *node) {
  okl_unit *unit = state->unit;
  okl_location at = node->location;
  okl_node *body = okl_child(node, 1);
  int on_break = state->on_break;
  state->on_break = ++state->numbers;
  okl_sequence cases = {0};
  add_cases(state, &cases, body);
  okl_node *dispatch =
      okl_node_new(unit, OKL_NODE_SWITCH, NULL, at, node->first_child, okl_make_block(unit, cases, at));
  add_if_running(state, out,
                 okl_node_new(unit, OKL_NODE_BLOCK, NULL, at,
                              okl_make_setting(unit, state->awaited, state->on_break, at), dispatch));
  flatten(state, out, body);
  add_place(state, out, state->on_break, at);
  state->on_break = on_break;
}

/* Leaves the loop once no lane of the block is running. */
static void add_vote(converger *state, okl_sequence *out, okl_location at) {
  okl_unit *unit = state->unit;
  if (!state->vote)
    state->vote = okl_add_shared(state->gpu, state->nest, "is_any_running", okl_scalar_type(OKL_I32), at);
  okl_node *clear = okl_make_setting(unit, state->vote, 0, at),
           *first = okl_is_first_lane(state->gpu, okl_wide_axes(state->nest), at);
  okl_append(out, okl_make_simple(unit, OKL_NODE_BARRIER, at));
  okl_append(out, first ? okl_make_if(unit, first, clear) : clear);
  okl_append(out, okl_make_simple(unit, OKL_NODE_BARRIER, at));
  add_if_running(state, out, okl_make_setting(unit, state->vote, 1, at));
  okl_append(out, okl_make_simple(unit, OKL_NODE_BARRIER, at));
  okl_append(out, okl_make_if(unit, okl_make_test(unit, state->vote, OKL_EQUAL, 0, at),
                              okl_make_simple(unit, OKL_NODE_BREAK, at)));
}

static void flatten_loop(converger *state, okl_sequence *out, okl_node *loop) {
  okl_unit *unit = state->unit;
  okl_location at = loop->location;
  bool is_for = loop->kind == OKL_NODE_FOR;
  okl_node *body = okl_loop_body(loop), *test = okl_child(loop, 1), *step = is_for ? test->next : NULL;
  if (is_for && loop->first_child->kind == OKL_NODE_BLOCK) flatten_children(state, out, loop->first_child);
  else if (is_for) flatten(state, out, loop->first_child);

  int around[] = {state->on_break, state->on_continue, state->loop_start};
  state->loop_start = state->on_break = ++state->numbers;
  state->on_continue = ++state->numbers;
  okl_sequence pass = {0};
  if (is_for && test->kind != OKL_NODE_EMPTY) add_jump(state, &pass, state->on_break, test, at);
  add_vote(state, &pass, at);
  flatten(state, &pass, body);
  add_place(state, &pass, state->on_continue, at);
  if (!is_for) add_jump(state, &pass, state->on_break, test, at);
  else if (step->kind != OKL_NODE_EMPTY) add_if_running(state, &pass, okl_make_statement(unit, step));
  okl_append(out, okl_node_new(unit, OKL_NODE_FOR, NULL, at, okl_make_simple(unit, OKL_NODE_EMPTY, at),
                               okl_make_simple(unit, OKL_NODE_EMPTY, at),
                               okl_make_simple(unit, OKL_NODE_EMPTY, at), okl_make_block(unit, pass, at)));
  add_place(state, out, state->on_break, at);
  state->on_break = around[0];
  state->on_continue = around[1];
  state->loop_start = around[2];
}

static void flatten_marker(converger *state, okl_sequence *out, okl_node *node) {
  label *place = label_for(
      state, node->kind == OKL_NODE_GOTO || node->kind == OKL_NODE_LABEL ? (const void *)node->label : node);
  if (node->kind == OKL_NODE_GOTO ? place->is_passed : place->number < state->loop_start)
    refuse_jump(state, node);
  if (node->kind == OKL_NODE_GOTO) add_jump(state, out, place->number, NULL, node->location);
  else add_place(state, out, place->number, node->location);
  place->is_passed = node->kind != OKL_NODE_GOTO;
}

static void flatten(converger *state, okl_sequence *out, okl_node *node) {
  okl_unit *unit = state->unit;
  okl_node_kind kind = node->kind;
  if (kind == OKL_NODE_EMPTY) return;
  if (kind == OKL_NODE_BARRIER || kind == OKL_NODE_DECLARE) {
    bool is_variable = kind == OKL_NODE_DECLARE && node->symbol->storage != OKL_STORAGE_CONSTANT;
    okl_node *assignment = is_variable ? okl_take_initializer(unit, node) : NULL;
    okl_append(out, node);
    if (assignment) add_if_running(state, out, assignment);
  } else if (!okl_holds_statement(node, OKL_NODE_BARRIER) && okl_is_closed(unit, &state->gotos, node)) {
    add_if_running(state, out, node);
  } else if (kind == OKL_NODE_BLOCK) {
    flatten_children(state, out, node);
  } else if (kind == OKL_NODE_IF) {
    flatten_if(state, out, node);
  } else if (kind == OKL_NODE_SWITCH) {
    flatten_switch(state, out, node);
  } else if (okl_is_plain_loop(node)) {
    flatten_loop(state, out, node);
  } else if (kind == OKL_NODE_BREAK || kind == OKL_NODE_CONTINUE) {
    add_jump(state, out, kind == OKL_NODE_BREAK ? state->on_break : state->on_continue, NULL, node->location);
  } else {
    flatten_marker(state, out, node);
  }
}

void okl_converge(okl_gpu *gpu, okl_gpu_nest *nest, okl_node *block) {
  okl_unit *unit = gpu->unit;
  okl_sequence out = {0};
  okl_append(&out, okl_declare_zero(unit, "awaited", okl_scalar_type(OKL_I32), block->location));
  converger state = {.gpu = gpu,
                     .unit = unit,
                     .nest = nest,
                     .gotos = okl_count_gotos(unit, block),
                     .awaited = out.first->symbol};
  flatten_children(&state, &out, block);
  block->first_child = out.first;
}
