/* Moves the code between two @inner levels into the innermost, which leaves a plain nest. */
#include "okl/emit/vector/stages.h"
#include "okl/passes/linear.h"

/* Whether a node might fault or give another result, if each lane repeated it. */
static bool is_bound_to_its_place(const okl_node *node, const void *unused) {
  (void)unused;
  return node->kind == OKL_NODE_INDEX || node->kind == OKL_NODE_DEREFERENCE ||
         node->kind == OKL_NODE_MEMBER || node->kind == OKL_NODE_CALL || okl_takes_address(node) ||
         okl_may_divide_by_zero(node) ||
         (node->kind == OKL_NODE_VARIABLE && !okl_is_local_or_parameter(node->symbol)) ||
         (node->kind == OKL_NODE_DECLARE &&
          (node->symbol->type->kind == OKL_TYPE_ARRAY || !node->first_child));
}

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
