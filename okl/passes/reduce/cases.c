/* Gives each trip of a short plain loop a @reduce of its own, where the loop's index picks the target:
 *
 *   for (k = 0; k < 2; ++k) @reduce sums[k] += v;
 *   for (k = 0; k < 2; ++k) { if (k == 0) @reduce sums[0] += v; if (k == 1) @reduce sums[1] += v; }
 *
 * Each target then has its accumulator, and the tests vanish when the loop is unrolled. */
#include "okl/passes/ranges.h"
#include "okl/passes/reduce/reduce.h"
#include "okl/passes/reduce/scope.h"

/* The counted loops around a statement, innermost first. */
typedef struct enclosure {
  okl_counted_loop range;
  const struct enclosure *outer;
} enclosure;

typedef struct separator {
  okl_unit *unit;
  const okl_scope *whole, *lanes;
  okl_map targets; /* Those of the REDUCEs, as a set. */
  int budget;      /* Of statements in the nest. */
} separator;

typedef struct setting {
  okl_unit *unit;
  const okl_symbol *index;
  int64_t value;
} setting;

static bool set_index(okl_node *node, void *context) {
  const setting *to = context;
  if (okl_is_variable(node, to->index))
    okl_replace(node, okl_make_integer(to->unit, node->type->scalar, to->value, node->location));
  return true;
}

/* The target of `reduce` is spelt out. */
static void separate(okl_unit *unit, okl_node *reduce, const enclosure *loop, const okl_scope *scope) {
  while (loop && (!okl_map_get(&scope->declared, loop->range.index) ||
                  !okl_mentions(okl_reduced_target(reduce), loop->range.index)))
    loop = loop->outer;
  if (!loop) return;
  okl_sequence cases = {0};
  for (int64_t trip = 0; trip < loop->range.trips; ++trip) {
    setting to = {unit, loop->range.index, loop->range.first + trip * loop->range.step};
    okl_node *copy = okl_clone(unit, reduce);
    okl_walk(okl_reduced_target(copy), set_index, &to);
    separate(unit, copy, loop->outer, scope);
    okl_append(&cases,
               okl_make_if(unit,
                           okl_make_test(unit, loop->range.index, OKL_EQUAL, to.value, reduce->location),
                           copy));
  }
  okl_replace_statement(reduce, okl_make_block(unit, cases, reduce->location));
}

/* Once the target is a constant element, nothing would show that `sums[k]` is the same one. */
static void refuse_other_uses(const separator *state, const okl_scope *scope, const okl_node *reduce) {
  okl_span span = okl_span_of(okl_reduced_target(reduce));
  okl_each (use, &scope->uses) {
    if (okl_map_get(&state->targets, use->lvalue) ||
        okl_compare_spans(scope, &span, &use->span) < OKL_OVERLAPPING)
      continue;
    okl_refuse_rival(scope, reduce, use->lvalue, false);
    return;
  }
}

static bool note_target(okl_node *node, void *context) {
  separator *state = context;
  if (node->kind == OKL_NODE_REDUCE)
    okl_map_put(&state->unit->arena, &state->targets, okl_reduced_target(node), node);
  return !node->type;
}

/* Separates the statement if that gives targets which are the same throughout the scope. */
static bool try_scope(separator *state, okl_node *reduce, const enclosure *loops, const okl_scope *scope) {
  okl_node *target = okl_spelt_out(scope, okl_reduced_target(reduce), true),
           *first = okl_clone(state->unit, target);
  int64_t cases = 1;
  for (const enclosure *loop = loops; loop && cases <= OKL_MOST_CASES; loop = loop->outer) {
    if (!okl_map_get(&scope->declared, loop->range.index)) continue;
    if (okl_mentions(first, loop->range.index)) cases *= loop->range.trips;
    okl_walk(first, set_index, &(setting){state->unit, loop->range.index, loop->range.first});
  }
  if (cases > OKL_MOST_CASES || cases > state->budget || okl_same_expression(first, target) ||
      okl_find_unsteady(scope, first, true))
    return false;
  state->budget -= (int)cases;
  okl_replace(okl_reduced_target(reduce), target);
  refuse_other_uses(state, scope, reduce);
  separate(state->unit, reduce, loops, scope);
  okl_walk(reduce, note_target, state);
  return true;
}

static void visit(separator *state, okl_node *node, const enclosure *loops, okl_node *lanes) {
  if (node->type) return;
  const okl_scope *whole = state->whole;
  if (node->kind == OKL_NODE_REDUCE) {
    if (!loops || (okl_levels_with_many_blocks(whole->nest) && try_scope(state, node, loops, whole)) ||
        !lanes)
      return;
    if (!state->lanes || state->lanes->code != lanes)
      state->lanes = okl_study_scope(state->unit, whole->effects, whole->nest, lanes);
    try_scope(state, node, loops, state->lanes);
    return;
  }
  enclosure own = {.outer = loops};
  if (node->kind == OKL_NODE_FOR && okl_read_counted_loop(node, &own.range) &&
      okl_use_of(whole->effects, own.range.index)->writes == 1)
    loops = &own;
  if (node->kind == OKL_NODE_INNER && !lanes) lanes = node;
  okl_each_child (child, node) visit(state, child, loops, lanes);
}

void okl_separate_targets(okl_unit *unit, const okl_nest *nest) {
  if (!okl_holds_statement(nest->block, OKL_NODE_FOR)) return;
  const okl_scope *whole = okl_study_scope(unit, okl_effects_of(unit, nest->root), nest, nest->root);
  separator state = {unit, whole, .budget = OKL_MOST_REDUCTIONS};
  okl_walk(nest->block, note_target, &state);
  visit(&state, nest->block, NULL, NULL);
}
