/* Replaces each FOLD with one lane's part in its tree, in two stages: the levels whose partners lie in one
 * group of 32 lanes, and the others. Where there are shuffles they serve for the first kind. Otherwise a few
 * lanes each run the levels of a subtree in shared memory, so a stage has one barrier. The tree is the same
 * either way. */
#include "okl/emit/gpu/target.h"
#include "okl/passes/reduce/fold.h"

enum { GROUP = 32 };

typedef struct folder {
  okl_gpu *gpu;
  okl_unit *unit;
  okl_gpu_nest *nest;
  int64_t most_lanes;
  okl_symbols slots; /* An array for each type. A fold ends with a barrier, so the next may use it again. */
  /* Of the fold in hand: */
  const okl_node *fold;
  okl_symbol *lane;
  okl_sequence code;
  bool is_in_slots; /* The values are, as well as in their lanes. */
} folder;

static okl_node *number(const folder *state, int64_t value) {
  return okl_make_integer(state->unit, OKL_I32, value, state->fold->location);
}

static okl_node *named(const folder *state, okl_symbol *symbol) {
  return okl_make_variable(state->unit, symbol, state->fold->location);
}

static okl_node *operation(const folder *state, okl_symbol *left, okl_operator op, okl_node *right) {
  return okl_arithmetic(state->unit, named(state, left), op, right);
}

static okl_symbol *new_index(const folder *state, const char *name) {
  return okl_symbol_new(state->unit, name, okl_scalar_type(OKL_I32), state->fold->location);
}

static okl_node *slot(folder *state, okl_node *index) {
  okl_unit *unit = state->unit;
  const okl_type *type = state->fold->reduction->own->type;
  okl_each (known, &state->slots)
    if (okl_same_type((*known)->type->base, type)) return okl_make_index(unit, named(state, *known), index);
  okl_push(&unit->arena, &state->slots,
           okl_add_shared(state->gpu, state->nest, "slots", okl_array_of(unit, type, state->most_lanes),
                          index->location));
  return slot(state, index);
}

/* A loop over the levels whose `gap` is from `low` to below `high`, in their order. */
static okl_node *for_levels(const folder *state, okl_symbol *gap, int64_t low, int64_t high,
                            okl_sequence level) {
  if (state->fold->reduction->is_ordered)
    return okl_make_loop(state->unit, gap, number(state, low), OKL_LESS, number(state, high),
                         operation(state, gap, OKL_MULTIPLY, number(state, 2)), level);
  return okl_make_loop(state->unit, gap, number(state, high / 2), OKL_GREATER_EQUAL, number(state, low),
                       operation(state, gap, OKL_DIVIDE, number(state, 2)), level);
}

/* Whether the lane still has a value after the levels from `low` to below `high`, which it takes over. */
static okl_node *survives(const folder *state, okl_node *low, okl_node *high) {
  if (!state->fold->reduction->is_ordered) return operation(state, state->lane, OKL_LESS, low);
  okl_node *phase = operation(state, state->lane, OKL_BIT_AND, okl_plus(state->unit, high, -1));
  return okl_arithmetic(state->unit, phase, OKL_EQUAL, number(state, 0));
}

/* The first lane with no partner at that gap. */
static okl_node *first_unpaired(const folder *state, okl_symbol *gap) {
  return okl_arithmetic(state->unit, okl_lanes_in_all(state->unit, state->nest->nest), OKL_SUBTRACT,
                        named(state, gap));
}

static void fold_in_slots(folder *state, int64_t low, int64_t high) {
  okl_unit *unit = state->unit;
  const okl_reduction *reduction = state->fold->reduction;
  okl_symbol *gap = new_index(state, "gap"), *pair = new_index(state, "pair");
  okl_sequence merge = {0}, level = {0}, subtree = {0};
  okl_append(&merge, okl_applied(unit, reduction, okl_child(state->fold, 1), slot(state, named(state, pair)),
                                 slot(state, operation(state, pair, OKL_ADD, named(state, gap)))));
  okl_node *end =
      reduction->is_ordered ? operation(state, state->lane, OKL_ADD, number(state, high)) : named(state, gap);
  okl_node *stride =
      reduction->is_ordered ? operation(state, gap, OKL_MULTIPLY, number(state, 2)) : number(state, low);
  okl_append(&level, okl_make_loop(unit, pair, named(state, state->lane), OKL_LESS,
                                   okl_lesser(unit, end, first_unpaired(state, gap)),
                                   operation(state, pair, OKL_ADD, stride), merge));
  okl_append(&subtree, for_levels(state, gap, low, high, level));
  okl_append(&subtree,
             okl_make_assignment(unit, named(state, reduction->own), slot(state, named(state, state->lane))));

  if (!state->is_in_slots)
    okl_append(&state->code, okl_make_assignment(unit, slot(state, named(state, state->lane)),
                                                 named(state, reduction->own)));
  state->is_in_slots = true;
  okl_append(&state->code, okl_make_simple(unit, OKL_NODE_BARRIER, state->fold->location));
  okl_append(&state->code, okl_make_if(unit, survives(state, number(state, low), number(state, high)),
                                       okl_make_block(unit, subtree, state->fold->location)));
}

static void fold_within_groups(folder *state, int64_t high) { fold_in_slots(state, 1, high); }

static bool expand_fold(okl_node *fold, void *context) {
  if (fold->kind != OKL_NODE_FOLD) return !fold->type;
  folder *state = context;
  okl_unit *unit = state->unit;
  state->fold = fold;
  state->code = (okl_sequence){0};
  state->is_in_slots = false;
  state->lane = okl_define_constant(unit, &state->code, "lane",
                                    okl_place_in_row(unit, state->nest->nest, state->gpu->lane_id, OKL_I32));
  int64_t span = 2 * okl_widest_gap(state->most_lanes);
  if (span > GROUP && !fold->reduction->is_ordered) fold_in_slots(state, GROUP, span);
  if (span) fold_within_groups(state, span < GROUP ? span : GROUP);
  if (span > GROUP && fold->reduction->is_ordered) fold_in_slots(state, GROUP, span);
  if (state->is_in_slots) okl_append(&state->code, okl_make_simple(unit, OKL_NODE_BARRIER, fold->location));
  okl_replace(fold, okl_make_block(unit, state->code, fold->location));
  return false;
}

void okl_lower_gpu_folds(okl_gpu *gpu, okl_gpu_nest *nest) {
  folder state = {.gpu = gpu, .unit = gpu->unit, .nest = nest, .most_lanes = 1};
  if (!okl_holds_statement(nest->nest->block, OKL_NODE_FOLD)) return;
  for (int axis = 0; axis < OKL_AXES; ++axis) {
    int64_t most = nest->most_lanes[axis];
    state.most_lanes =
        most && most < OKL_MOST_LANES / state.most_lanes ? state.most_lanes * most : OKL_MOST_LANES;
  }
  okl_integer_value(okl_lanes_in_all(gpu->unit, nest->nest), &state.most_lanes);
  okl_walk(nest->nest->block, expand_fold, &state);
}
