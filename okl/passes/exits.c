/* The jumps that end or cross a parallel loop. */
#include "okl/passes/exits.h"

#include "okl/passes/placement.h"
#include "okl/passes/rewrite.h"

enum { MAX_GUARDS = 8 };

typedef struct parallel_body {
  okl_node *loop;
  int jumps;      /* To its end. */
  okl_node *end;  /* Its label, once a jump needs one. */
  bool ends_nest; /* Nothing of the nest can run after the loop, or after one iteration in its thread. */
} parallel_body;

typedef struct placed_goto {
  const okl_node *jump, *loop;
} placed_goto;

typedef struct exit_finder {
  okl_unit *unit;
  okl_map label_loops; /* The innermost parallel loop around each label that has one. */
  OKL_LIST(placed_goto) gotos;
} exit_finder;

/* Where a statement stands within the innermost parallel loop around it. */
typedef struct place {
  parallel_body *body; /* NULL in host code. */
  bool in_loop, in_switch, is_last;
} place;

static void end_iteration(okl_unit *unit, okl_node *jump, parallel_body *body) {
  if (!body->end) body->end = okl_make_label(unit, jump->location);
  okl_jump_to(jump, body->end);
  body->jumps++;
}

static bool ends_in_plain_tile(const okl_node *loop) {
  return loop->attributes->tile_size && loop->attributes->within_tile.kind == OKL_LOOP_PLAIN;
}

static void check_jump(exit_finder *finder, okl_node *node, place at) {
  okl_unit *unit = finder->unit;
  if (node->kind == OKL_NODE_GOTO)
    okl_push(&unit->arena, &finder->gotos, (placed_goto){node, at.body ? at.body->loop : NULL});
  if (!at.body) return;
  switch (node->kind) {
  case OKL_NODE_LABEL: okl_map_put(&unit->arena, &finder->label_loops, node->label, at.body->loop); break;
  case OKL_NODE_CASE:
  case OKL_NODE_DEFAULT:
    if (!at.in_switch) okl_error(unit, node->location, "a switch cannot jump into a parallel loop");
    break;
  case OKL_NODE_BREAK:
    if (!at.in_loop && !at.in_switch)
      okl_error(unit, node->location, "'break' cannot leave a parallel loop, whose iterations have no order");
    break;
  case OKL_NODE_CONTINUE:
    if (at.in_loop) break;
    if (!at.in_switch && !ends_in_plain_tile(at.body->loop))
      okl_report_invalid(unit, node->location,
                         "'continue' cannot belong to a parallel loop; put the rest of the body in an 'if'");
    end_iteration(unit, node, at.body);
    break;
  case OKL_NODE_RETURN:
    if (at.body->ends_nest) end_iteration(unit, node, at.body);
    else
      okl_error(unit, node->location,
                "'return' cannot leave a parallel loop after which the block has more to do; use an 'if'");
    break;
  default: break;
  }
}

static bool is_guard(const okl_node *statement, const parallel_body *body) {
  if (statement->kind != OKL_NODE_IF || okl_child(statement, 2)->kind != OKL_NODE_EMPTY) return false;
  const okl_node *jump = okl_child(statement, 1)->first_child;
  return jump && !jump->next && jump->kind == OKL_NODE_GOTO && jump->label == body->end->label;
}

/* Above another @outer loop, writes `if (c) continue; rest` as `if (!c) { rest }`, which lets that loop join
 * the grid. Returns whether that removed every jump. */
static bool invert_guards(okl_unit *unit, const parallel_body *body) {
  okl_node *first = okl_loop_body(body->loop)->first_child, *last = first;
  int guards = 0;
  for (; last->next; last = last->next) guards += is_guard(last, body);
  if (guards != body->jumps || guards > MAX_GUARDS || !okl_is_marked_parallel(last) ||
      last->attributes->mark.kind != OKL_LOOP_OUTER)
    return false;
  for (okl_node *statement = first, *next; statement; statement = next) {
    next = statement->next;
    if (!is_guard(statement, body)) continue;
    okl_child(statement, 1)->first_child = next;
    statement->next = NULL;
    okl_replace(statement->first_child,
                okl_make_unary(unit, OKL_NOT, okl_detach(unit, statement->first_child)));
  }
  return true;
}

static void find_exits(exit_finder *finder, okl_node *node, place at);

static void find_in_parallel_loop(exit_finder *finder, okl_node *loop, place at) {
  bool is_half_plain = loop->attributes->mark.kind == OKL_LOOP_PLAIN || ends_in_plain_tile(loop);
  parallel_body body = {.loop = loop,
                        .ends_nest = !is_half_plain && (!at.body || (at.body->ends_nest && at.is_last))};
  find_exits(finder, okl_loop_body(loop), (place){.body = &body, .is_last = true});
  if (body.end && !invert_guards(finder->unit, &body))
    okl_end_with_label(finder->unit, okl_loop_body(loop), body.end);
}

static void find_in_block(exit_finder *finder, okl_node *block, place at) {
  const okl_node *last = NULL;
  okl_each_child (statement, block)
    if (statement->kind != OKL_NODE_EMPTY && statement->kind != OKL_NODE_BARRIER) last = statement;
  bool block_is_last = at.is_last;
  okl_each_child (statement, block) {
    at.is_last = block_is_last && statement == last;
    find_exits(finder, statement, at);
  }
}

static void find_exits(exit_finder *finder, okl_node *node, place at) {
  if (node->type) return;
  if (okl_is_marked_parallel(node)) {
    find_in_parallel_loop(finder, node, at);
  } else if (node->kind == OKL_NODE_BLOCK) {
    find_in_block(finder, node, at);
  } else {
    check_jump(finder, node, at);
    at.in_loop |= okl_is_plain_loop(node);
    at.in_switch |= node->kind == OKL_NODE_SWITCH;
    at.is_last &= node->kind == OKL_NODE_IF;
    okl_each_child (child, node) find_exits(finder, child, at);
  }
}

void okl_lower_exits(okl_unit *unit, okl_symbol *kernel) {
  exit_finder finder = {.unit = unit};
  find_exits(&finder, kernel->definition, (place){0});
  okl_each (placed, &finder.gotos)
    if (okl_map_get(&finder.label_loops, placed->jump->label) != placed->loop)
      okl_error(unit, placed->jump->location, "'goto' cannot enter or leave a parallel loop");
}
