/* Turns each FOLD into @inner loops, one for each level of its tree, which the vector form then takes like
 * any others. The accumulator becomes a shared array with the lanes in one row, and is folded in place: a
 * lane overwrites only what lanes up to itself have read. */
#include "okl/emit/cpu/target.h"
#include "okl/passes/reduce/fold.h"

enum { LAST_VALUES = 8 }; /* So few are folded in scalar registers. */

typedef struct folder {
  okl_unit *unit;
  okl_nest *nest;
  okl_block_storage *storage;
  OKL_LIST(okl_symbol *) accumulators;
  okl_map is_accumulator;
  okl_symbol *counters[OKL_AXES]; /* Of the enclosing @inner loops. */
} folder;

/* ---- Folds ---- */

static okl_node *value_at(okl_unit *unit, const okl_node *fold, okl_node *index) {
  return okl_make_index(unit, okl_make_variable(unit, fold->reduction->own, fold->location), index);
}

static okl_node *merged(okl_unit *unit, const okl_node *fold, const okl_node *own, const okl_node *other) {
  return okl_applied(unit, fold->reduction, okl_child(fold, 1)->first_child->first_child->next, own, other);
}

static okl_node *number(okl_unit *unit, const okl_node *fold, int64_t value) {
  return okl_make_integer(unit, OKL_I32, value, fold->location);
}

/* `value[t] = merge(value[stride * t], value[stride * t + gap])` for each t below `pairs`. */
static okl_node *make_level(okl_unit *unit, const okl_node *fold, okl_node *pairs, int stride,
                            okl_node *gap) {
  okl_node *lanes = okl_make_lanes(unit, 0, pairs), *lane = okl_value_of_symbol(unit, lanes->loop->counter);
  okl_node *left = okl_arithmetic(unit, okl_clone(unit, lane), OKL_MULTIPLY, number(unit, fold, stride));
  okl_node *right = okl_arithmetic(unit, okl_clone(unit, left), OKL_ADD, gap);
  okl_loop_body(lanes)->first_child =
      okl_make_assignment(unit, value_at(unit, fold, lane),
                          merged(unit, fold, value_at(unit, fold, left), value_at(unit, fold, right)));
  return lanes;
}

/* Its levels together are as long as one loop over the lanes. */
static okl_node *as_one_pass(okl_unit *unit, okl_node *loop) {
  loop->attributes = okl_arena_new(&unit->arena, okl_loop_attributes);
  loop->attributes->likely_trips = 1;
  return loop;
}

/* The values that are left move together at each level. */
static void fold_in_order(okl_unit *unit, okl_sequence *code, const okl_node *fold, okl_node *lanes) {
  okl_symbol *live = okl_symbol_new(unit, "live", lanes->type, fold->location);
  okl_sequence level = {0};
  okl_node *pairs =
      okl_value_of_symbol(unit, okl_define_constant(unit, &level, "pairs",
                                                    okl_arithmetic(unit, okl_value_of_symbol(unit, live),
                                                                   OKL_SHIFT_RIGHT, number(unit, fold, 1))));
  okl_append(&level, make_level(unit, fold, okl_clone(unit, pairs), 2, number(unit, fold, 1)));
  okl_node *last = value_at(unit, fold, okl_plus(unit, okl_value_of_symbol(unit, live), -1));
  okl_append(&level, okl_make_if(unit,
                                 okl_arithmetic(unit, okl_value_of_symbol(unit, live), OKL_BIT_AND,
                                                number(unit, fold, 1)),
                                 okl_make_assignment(unit, value_at(unit, fold, pairs), last)));
  okl_append(code, as_one_pass(unit, okl_make_loop(unit, live, lanes, OKL_GREATER, number(unit, fold, 1),
                                                   okl_divide_up(unit, okl_value_of_symbol(unit, live),
                                                                 number(unit, fold, 2)),
                                                   level)));
}

static void fold_any_number(okl_unit *unit, okl_sequence *code, const okl_node *fold, okl_node *lanes) {
  okl_symbol *gap = okl_symbol_new(unit, "gap", lanes->type, fold->location);
  okl_node *value = okl_value_of_symbol(unit, gap);
  okl_node *paired = okl_arithmetic(unit, lanes, OKL_SUBTRACT, okl_clone(unit, value));
  okl_node *widen = okl_make_loop(
      unit, gap, NULL, OKL_LESS, okl_clone(unit, paired),
      okl_arithmetic(unit, okl_clone(unit, value), OKL_MULTIPLY, number(unit, fold, 2)), (okl_sequence){0});
  okl_node *level =
      make_level(unit, fold, okl_lesser(unit, okl_clone(unit, value), paired), 1, okl_clone(unit, value));
  okl_append(code, okl_make_declaration(unit, gap, number(unit, fold, 1)));
  okl_append(code, widen);
  okl_append(code,
             as_one_pass(unit, okl_make_loop(unit, gap, NULL, OKL_GREATER, number(unit, fold, 0),
                                             okl_arithmetic(unit, value, OKL_DIVIDE, number(unit, fold, 2)),
                                             (okl_sequence){level, level})));
}

static void fold_known_number(okl_unit *unit, okl_sequence *code, const okl_node *fold, int64_t live) {
  for (int64_t gap; live > LAST_VALUES; live = gap) {
    gap = okl_widest_gap(live);
    okl_append(code, make_level(unit, fold, number(unit, fold, live - gap), 1, number(unit, fold, gap)));
  }
  okl_node *values[LAST_VALUES];
  for (int i = 0; i < LAST_VALUES; ++i) values[i] = value_at(unit, fold, number(unit, fold, i));
  for (int64_t gap; (gap = okl_widest_gap(live)); live = gap)
    for (int64_t i = 0; i + gap < live; ++i)
      values[i] = okl_value_of_symbol(
          unit, okl_define_constant(unit, code, "pair", merged(unit, fold, values[i], values[i + gap])));
  okl_append(code, okl_make_assignment(unit, value_at(unit, fold, number(unit, fold, 0)), values[0]));
}

static okl_node *expand_fold(const folder *state, const okl_node *fold) {
  okl_unit *unit = state->unit;
  okl_node *lanes = okl_lanes_in_all(unit, state->nest);
  okl_sequence code = {0};
  int64_t known;
  if (fold->reduction->is_ordered) fold_in_order(unit, &code, fold, lanes);
  else if (okl_integer_value(lanes, &known)) fold_known_number(unit, &code, fold, known);
  else fold_any_number(unit, &code, fold, lanes);
  return okl_make_block(unit, code, fold->location);
}

/* ---- Accumulators ---- */

static bool find_accumulator(okl_node *node, void *context) {
  folder *state = context;
  if (node->kind != OKL_NODE_FOLD) return !node->type;
  okl_map_put(&state->unit->arena, &state->is_accumulator, node->reduction->own, node);
  okl_push(&state->unit->arena, &state->accumulators, node->reduction->own);
  return false;
}

typedef struct copier {
  folder *state;
  okl_map copies;
  okl_sequence before, after;
} copier;

static bool copy_accumulator(okl_node *node, void *context) {
  copier *loop = context;
  okl_unit *unit = loop->state->unit;
  if (node->kind != OKL_NODE_VARIABLE || !okl_map_get(&loop->state->is_accumulator, node->symbol) ||
      okl_map_get(&loop->copies, node->symbol))
    return true;
  okl_symbol *copy = okl_symbol_like(unit, node->symbol, "", node->type);
  okl_map_put(&unit->arena, &loop->copies, node->symbol, copy);
  okl_append(&loop->before, okl_make_declaration(unit, copy, okl_clone(unit, node)));
  okl_append(&loop->after, okl_make_assignment(unit, okl_clone(unit, node), okl_value_of_symbol(unit, copy)));
  return false;
}

/* A lane's own loop works on local copies, which stay in registers. */
static void copy_for_loops(folder *state, okl_node *node, bool in_lane) {
  if (node->type) return;
  if (in_lane && okl_is_plain_loop(node)) {
    copier loop = {.state = state};
    if (!okl_holds_label_or_goto(node)) okl_walk(node, copy_accumulator, &loop);
    if (!loop.before.first) return;
    okl_rename(node, &loop.copies);
    okl_append(&loop.before, okl_detach(state->unit, node));
    okl_append_all(&loop.before, loop.after.first);
    okl_replace(node, okl_make_block(state->unit, loop.before, node->location));
    return;
  }
  in_lane |= node->kind == OKL_NODE_INNER && okl_is_innermost(node);
  okl_each_child (child, node) copy_for_loops(state, child, in_lane);
}

static void make_row(const folder *state, okl_symbol *accumulator) {
  const okl_type *type = accumulator->type;
  int64_t lanes;
  if (okl_integer_value(okl_lanes_in_all(state->unit, state->nest), &lanes)) {
    accumulator->storage = OKL_STORAGE_SHARED;
    accumulator->type = okl_array_of(state->unit, type, lanes);
  } else {
    accumulator->storage = OKL_STORAGE_LOCAL;
    okl_point_at_lanes(state->unit, state->storage, accumulator, type, okl_size_of(type));
  }
  accumulator->is_made_shared = true;
}

static void rewrite(folder *state, okl_node *node) {
  okl_unit *unit = state->unit;
  if (node->kind == OKL_NODE_FOLD) {
    okl_replace(node, expand_fold(state, node));
  } else if (node->kind == OKL_NODE_VARIABLE && okl_map_get(&state->is_accumulator, node->symbol)) {
    okl_replace(node, okl_make_index(unit, okl_make_variable(unit, node->symbol, node->location),
                                     okl_place_in_row(unit, state->nest, state->counters, OKL_I64)));
  } else {
    if (node->kind == OKL_NODE_INNER) state->counters[node->loop->axis] = node->loop->counter;
    okl_each_child (child, node) rewrite(state, child);
    if (node->kind == OKL_NODE_INNER) state->counters[node->loop->axis] = NULL;
  }
}

void okl_lower_cpu_folds(okl_unit *unit, okl_nest *nest, okl_block_storage *storage) {
  folder state = {.unit = unit, .nest = nest, .storage = storage};
  okl_walk(nest->block, find_accumulator, &state);
  if (!state.accumulators.count) return;
  copy_for_loops(&state, nest->block, false);
  okl_each (accumulator, &state.accumulators) make_row(&state, *accumulator);
  rewrite(&state, nest->block);
}
