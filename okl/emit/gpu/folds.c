/* Replaces each FOLD with one lane's part in its tree, in two stages: the levels whose partners lie in one
 * group of 32 lanes, and the others. Where there are shuffles they serve for the first kind. Otherwise a few
 * lanes each run the levels of a subtree in shared memory, so a stage has one barrier. The tree is the same
 * either way. */
#include "okl/emit/gpu/target.h"
#include "okl/passes/collectives/primitives.h"
#include "okl/passes/reduce/fold.h"

enum { GROUP = OKL_GROUP_LANES, BATCH_BYTES = 16 << 10 };

/* A fold, and the shared array through which its lanes meet. */
typedef struct member {
  const okl_node *fold;
  okl_symbol *slots;
} member;

typedef struct folder {
  okl_gpu *gpu;
  okl_unit *unit;
  okl_gpu_nest *nest;
  int64_t most_lanes;
  okl_symbols slots; /* A batch ends with a barrier, so the next may use these again. */
  /* Of the batch in hand: neighbouring folds of one kind, which share their barriers. */
  OKL_LIST(member) batch;
  bool is_ordered;
  okl_location at;
  okl_symbol *lane;
  okl_sequence code;
  bool is_in_slots; /* The values are, as well as in their lanes. */
} folder;

static okl_node *number(const folder *state, int64_t value) {
  return okl_make_integer(state->unit, OKL_I32, value, state->at);
}

static okl_node *named(const folder *state, okl_symbol *symbol) {
  return okl_make_variable(state->unit, symbol, state->at);
}

static okl_node *operation(const folder *state, okl_symbol *left, okl_operator op, okl_node *right) {
  return okl_arithmetic(state->unit, named(state, left), op, right);
}

static okl_symbol *new_index(const folder *state, const char *name) {
  return okl_symbol_new(state->unit, name, okl_scalar_type(OKL_I32), state->at);
}

static okl_symbol *free_slots(folder *state, const okl_type *type) {
  okl_each (known, &state->slots) {
    bool is_free = okl_same_type((*known)->type->base, type);
    okl_each (other, &state->batch) is_free &= other->slots != *known;
    if (is_free) return *known;
  }
  okl_symbol *added = okl_add_shared(state->gpu, state->nest, "slots",
                                     okl_array_of(state->unit, type, state->most_lanes), state->at);
  okl_push(&state->unit->arena, &state->slots, added);
  return added;
}

static okl_node *slot(folder *state, member *of, okl_node *index) {
  if (!of->slots) of->slots = free_slots(state, of->fold->reduction->own->type);
  return okl_make_index(state->unit, named(state, of->slots), index);
}

/* A loop over the levels whose `gap` is from `low` to below `high`, in their order. */
static okl_node *for_levels(const folder *state, okl_symbol *gap, int64_t low, int64_t high,
                            okl_sequence level) {
  if (state->is_ordered)
    return okl_make_loop(state->unit, gap, number(state, low), OKL_LESS, number(state, high),
                         operation(state, gap, OKL_MULTIPLY, number(state, 2)), level);
  return okl_make_loop(state->unit, gap, number(state, high / 2), OKL_GREATER_EQUAL, number(state, low),
                       operation(state, gap, OKL_DIVIDE, number(state, 2)), level);
}

/* Whether the lane still has a value after the levels from `low` to below `high`. */
static okl_node *survives(const folder *state, okl_node *low, okl_node *high) {
  if (!state->is_ordered) return operation(state, state->lane, OKL_LESS, low);
  okl_node *phase = operation(state, state->lane, OKL_BIT_AND, okl_plus(state->unit, high, -1));
  return okl_arithmetic(state->unit, phase, OKL_EQUAL, number(state, 0));
}

/* The first lane with no partner at that gap. */
static okl_node *first_unpaired(const folder *state, okl_symbol *gap) {
  return okl_arithmetic(state->unit, okl_lanes_in_all(state->unit, state->nest->nest), OKL_SUBTRACT,
                        named(state, gap));
}

/* The merges of one level that lie in the subtree of this lane. */
static okl_node *make_subtree_level(folder *state, okl_symbol *gap, int64_t low, int64_t high) {
  okl_symbol *pair = new_index(state, "pair");
  okl_sequence merges = {0};
  okl_each (each, &state->batch) {
    okl_node *own = slot(state, each, named(state, pair)),
             *other = slot(state, each, operation(state, pair, OKL_ADD, named(state, gap)));
    okl_append(&merges,
               okl_applied(state->unit, each->fold->reduction, okl_child(each->fold, 1), own, other));
  }
  okl_node *end =
      state->is_ordered ? operation(state, state->lane, OKL_ADD, number(state, high)) : named(state, gap);
  okl_node *stride =
      state->is_ordered ? operation(state, gap, OKL_MULTIPLY, number(state, 2)) : number(state, low);
  return okl_make_loop(state->unit, pair, named(state, state->lane), OKL_LESS,
                       okl_lesser(state->unit, end, first_unpaired(state, gap)),
                       operation(state, pair, OKL_ADD, stride), merges);
}

static void fold_in_slots(folder *state, int64_t low, int64_t high) {
  okl_unit *unit = state->unit;
  okl_symbol *gap = new_index(state, "gap");
  okl_sequence level = {0}, subtree = {0};
  okl_append(&level, make_subtree_level(state, gap, low, high));
  okl_append(&subtree, for_levels(state, gap, low, high, level));
  okl_each (each, &state->batch) {
    okl_node *own = named(state, each->fold->reduction->own),
             *place = slot(state, each, named(state, state->lane));
    if (!state->is_in_slots)
      okl_append(&state->code, okl_make_assignment(unit, okl_clone(unit, place), okl_clone(unit, own)));
    okl_append(&subtree, okl_make_assignment(unit, own, place));
  }
  state->is_in_slots = true;
  okl_append(&state->code, okl_make_simple(unit, OKL_NODE_BARRIER, state->at));
  okl_append(&state->code, okl_make_if(unit, survives(state, number(state, low), number(state, high)),
                                       okl_make_block(unit, subtree, state->at)));
}

/* How many lanes there are from the first of this lane's group. */
static okl_node *lanes_present(const folder *state) {
  okl_node *lanes = okl_lanes_in_all(state->unit, state->nest->nest);
  int64_t known;
  if (okl_integer_value(lanes, &known) && known % GROUP == 0) return number(state, GROUP);
  return okl_arithmetic(state->unit, lanes, OKL_SUBTRACT,
                        operation(state, state->lane, OKL_BIT_AND, number(state, -GROUP)));
}

static void fold_by_shuffles(folder *state, int64_t high) {
  okl_unit *unit = state->unit;
  okl_symbol *gap = new_index(state, "gap");
  okl_sequence level = {0}, merges = {0};
  okl_each (each, &state->batch) {
    const okl_reduction *reduction = each->fold->reduction;
    okl_node *source = okl_arithmetic(unit, operation(state, state->lane, OKL_ADD, named(state, gap)),
                                      OKL_BIT_AND, number(state, GROUP - 1));
    okl_node *shuffle = okl_make_builtin(unit, &okl_group_shuffle, reduction->own->type, state->at,
                                         named(state, reduction->own), source, lanes_present(state));
    okl_append(&level, okl_make_declaration(unit, reduction->other, shuffle));
    okl_append(&merges, okl_clone(unit, okl_child(each->fold, 1)));
  }
  okl_node *takes = okl_make_and(
      unit, survives(state, named(state, gap), operation(state, gap, OKL_MULTIPLY, number(state, 2))),
      operation(state, state->lane, OKL_LESS, first_unpaired(state, gap)));
  okl_append(&level, okl_make_if(unit, takes, okl_make_block(unit, merges, state->at)));
  okl_node *levels = for_levels(state, gap, 1, high, level);
  okl_append(&state->code,
             state->is_in_slots
                 ? okl_make_if(unit, operation(state, state->lane, OKL_LESS, number(state, GROUP)), levels)
                 : levels);
}

static void fold_within_groups(folder *state, int64_t high) {
  if (state->gpu->dialect->shuffle) fold_by_shuffles(state, high);
  else fold_in_slots(state, 1, high);
}

/* Starts a batch with `fold`, and returns the statement after its last. */
static okl_node *gather_batch(folder *state, okl_node *fold) {
  state->batch.count = 0;
  state->is_ordered = fold->reduction->is_ordered;
  state->at = fold->location;
  state->code = (okl_sequence){0};
  state->is_in_slots = false;
  int64_t room = BATCH_BYTES / state->most_lanes;
  for (; fold && fold->kind == OKL_NODE_FOLD && fold->reduction->is_ordered == state->is_ordered;
       fold = fold->next) {
    room -= okl_size_of(fold->reduction->own->type);
    if (room < 0 && state->batch.count) break;
    okl_push(&state->unit->arena, &state->batch, (member){fold, NULL});
  }
  return fold;
}

static bool expand_folds(okl_node *node, void *context) {
  if (node->kind != OKL_NODE_FOLD) return !node->type;
  folder *state = context;
  okl_unit *unit = state->unit;
  okl_node *next = gather_batch(state, node);
  state->lane = okl_define_constant(unit, &state->code, "lane",
                                    okl_place_in_row(unit, state->nest->nest, state->gpu->lane_id, OKL_I32));
  int64_t span = 2 * okl_widest_gap(state->most_lanes);
  if (span > GROUP && !state->is_ordered) fold_in_slots(state, GROUP, span);
  if (span) fold_within_groups(state, span < GROUP ? span : GROUP);
  if (span > GROUP && state->is_ordered) fold_in_slots(state, GROUP, span);
  if (state->is_in_slots) okl_append(&state->code, okl_make_simple(unit, OKL_NODE_BARRIER, state->at));
  okl_replace(node, okl_make_block(unit, state->code, state->at));
  node->next = next;
  return false;
}

void okl_lower_gpu_folds(okl_gpu *gpu, okl_gpu_nest *nest) {
  if (!okl_holds_statement(nest->nest->block, OKL_NODE_FOLD)) return;
  folder state = {.gpu = gpu,
                  .unit = gpu->unit,
                  .nest = nest,
                  .most_lanes = okl_most_folded_on_gpu(gpu->unit, nest->nest)};
  okl_walk(nest->nest->block, expand_folds, &state);
}
