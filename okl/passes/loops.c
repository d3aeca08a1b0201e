/* Turns loops marked @outer, @inner or @tile into counting loops. */
#include "okl/passes/effects.h"
#include "okl/passes/exits.h"
#include "okl/passes/linear.h"
#include "okl/passes/passes.h"
#include "okl/passes/placement.h"
#include "okl/passes/ranges.h"
#include "okl/passes/rewrite.h"

typedef struct lowering {
  okl_unit *unit;
  okl_symbol *function;
  okl_effects *effects; /* Made for the first marked loop. */
} lowering;

/* What a body must not write. */

typedef struct write_check {
  lowering *state;
  const okl_symbol *index;
  okl_map fixed;
} write_check;

static void fix_variable(const okl_access *access, void *context) {
  write_check *check = context;
  if (access->variable && okl_use_of(check->state->effects, access->variable)->writes)
    okl_map_put(&check->state->unit->arena, &check->fixed, access->variable, access->node);
}

static void refuse_write(const okl_access *access, void *context) {
  write_check *check = context;
  if (!access->variable || !(access->how & OKL_WRITES) || !okl_map_get(&check->fixed, access->variable))
    return;
  okl_error(check->state->unit, access->node->location,
            access->variable == check->index
                ? "'%s' is the index of a parallel loop, whose body must not change it"
                : "'%s' sets the range of a parallel loop, whose body must not change it",
            access->variable->name->text);
}

static void check_writes(lowering *state, okl_node *loop, const okl_header *header) {
  write_check check = {.state = state, .index = header->index};
  okl_node *parts[] = {header->start, header->bound, header->stride, loop->attributes->tile_size};
  for (int i = 0; i < 4; ++i)
    if (parts[i]) okl_visit_accesses(state->effects, parts[i], fix_variable, &check);
  if (okl_use_of(state->effects, header->index)->writes > 1)
    okl_map_put(&state->unit->arena, &check.fixed, header->index, loop);
  if (check.fixed.count) okl_visit_accesses(state->effects, okl_loop_body(loop), refuse_write, &check);
}

/* Counters and indices. */

static okl_node *make_loop(okl_unit *unit, const okl_node *original, okl_loop_mark mark, okl_symbol *counter,
                           okl_node *count, okl_node *body) {
  okl_node *loop;
  int64_t most = -1;
  if (mark.kind == OKL_LOOP_PLAIN) {
    loop = okl_make_counting_loop(unit, counter, count, body);
  } else {
    most = !okl_integer_value(count, &most) ? -1 : most < 0 ? 0 : most;
    loop = okl_make_parallel_loop(unit, mark.kind == OKL_LOOP_OUTER ? OKL_NODE_OUTER : OKL_NODE_INNER,
                                  (okl_loop){counter, mark.axis, most, original->attributes}, count, body);
  }
  loop->location = original->location;
  return loop;
}

static okl_symbol *counter_for(okl_unit *unit, const okl_header *header, const char *suffix,
                               const okl_node *count) {
  return okl_symbol_like(unit, header->index, suffix, okl_scalar_type(count->type->scalar));
}

static okl_node *value_of(okl_unit *unit, okl_symbol *counter, okl_scalar scalar) {
  return okl_as_integer(unit, scalar, okl_make_variable(unit, counter, counter->location));
}

/* `from`, moved on by a number of steps, in the type of that number. */
static okl_node *advance(okl_unit *unit, const okl_header *header, okl_node *from, okl_node *steps) {
  okl_node *offset = okl_arithmetic(unit, steps, OKL_MULTIPLY, okl_clone(unit, header->stride));
  return okl_arithmetic(unit, okl_as_integer(unit, offset->type->scalar, okl_clone(unit, from)),
                        header->descending ? OKL_SUBTRACT : OKL_ADD, offset);
}

static void declare_index(okl_unit *unit, const okl_header *header, okl_node *value, okl_node *body) {
  value = okl_as_integer(unit, header->index->type->scalar, value);
  okl_node *declaration = okl_make_declaration(unit, header->index, value);
  okl_prepend(body, (okl_sequence){declaration, declaration});
}

/* The count in the type that its counter should have. Lanes count in 32 bits unless the index has more. */
static okl_node *typed_count(okl_unit *unit, const okl_header *header, const okl_range *range,
                             bool is_lanes) {
  okl_scalar index = header->index->type->scalar, scalar = range->count->type->scalar;
  int64_t known;
  if (okl_integer_value(range->count, &known) && known <= INT32_MAX)
    return okl_make_integer(unit, index > OKL_I32 ? index : OKL_I32, known < 0 ? 0 : known,
                            range->count->location);
  if (!is_lanes || scalar < OKL_I64 || index >= OKL_I64) return range->count;
  okl_node *count = okl_plus(unit, okl_clone(unit, range->last), 1);
  return okl_select(unit, range->nonempty, okl_as_integer(unit, OKL_I32, count), 0);
}

static okl_node *count_up_to(okl_unit *unit, okl_node *loop, const okl_header *header, okl_node *count,
                             okl_scalar offset) {
  okl_node *body = okl_loop_body(loop);
  okl_symbol *counter = header->index;
  if (header->descending || !okl_is_integer(header->start, 0) || !okl_is_integer(header->stride, 1) ||
      count->type->scalar != counter->type->scalar) {
    counter = counter_for(unit, header, "_step", count);
    declare_index(unit, header, advance(unit, header, header->start, value_of(unit, counter, offset)), body);
  }
  return make_loop(unit, loop, loop->attributes->mark, counter, count, body);
}

static okl_node *lower_untiled(okl_unit *unit, okl_node *loop, const okl_header *header) {
  bool is_lanes = loop->attributes->mark.kind == OKL_LOOP_INNER;
  okl_range range = okl_range_of(unit, header, is_lanes);
  return count_up_to(unit, loop, header, typed_count(unit, header, &range, is_lanes), range.offset);
}

/* Tiles. */

typedef struct tiling {
  const okl_header *header;
  okl_range range;
  okl_node *size;
  okl_symbol *tile, *lane;
} tiling;

static okl_node *tile_size(okl_unit *unit, okl_node *written) {
  int64_t known;
  if (okl_integer_value(written, &known))
    return okl_make_integer(unit, known > INT32_MAX ? OKL_I64 : OKL_I32, known, written->location);
  return written->type->scalar < OKL_I32 ? okl_as_integer(unit, OKL_I32, written) : written;
}

static okl_node *count_tiles(okl_unit *unit, const tiling *tiles) {
  okl_node *last = okl_divide_range(unit, okl_clone(unit, tiles->range.last), okl_clone(unit, tiles->size));
  return okl_select(unit, okl_clone(unit, tiles->range.nonempty), okl_plus(unit, last, 1), 0);
}

/* The number of iterations before this tile. */
static okl_node *tile_origin(okl_unit *unit, const tiling *tiles, okl_scalar scalar) {
  return okl_arithmetic(unit, value_of(unit, tiles->tile, scalar), OKL_MULTIPLY,
                        okl_clone(unit, tiles->size));
}

static okl_node *count_in_tile(okl_unit *unit, const tiling *tiles, bool unchecked) {
  okl_node *size = okl_clone(unit, tiles->size);
  okl_scalar scalar = tiles->tile->type->scalar, lane = size->type->scalar;
  okl_node *total = okl_plus(unit, okl_as_integer(unit, scalar, okl_clone(unit, tiles->range.last)), 1);
  int64_t known_total, known_size;
  if (unchecked || (okl_integer_value(total, &known_total) && okl_integer_value(size, &known_size) &&
                    known_total % known_size == 0))
    return size;
  okl_node *left = okl_arithmetic(unit, total, OKL_SUBTRACT, tile_origin(unit, tiles, scalar));
  return okl_as_integer(unit, lane, okl_lesser(unit, okl_as_integer(unit, scalar, size), left));
}

static okl_node *index_in_tile(okl_unit *unit, const tiling *tiles) {
  const okl_header *header = tiles->header;
  okl_scalar offset = tiles->range.offset;
  okl_node *origin = tile_origin(unit, tiles, offset);
  int64_t size, stride;
  /* Where only the tile's origin needs 64 bits, keep them out of the lanes. */
  if (offset == OKL_I64 && header->index->type->scalar <= OKL_I32 && okl_integer_value(tiles->size, &size) &&
      okl_integer_value(header->stride, &stride) && stride <= INT32_MAX / size) {
    okl_node *first = okl_as_integer(unit, OKL_I32, advance(unit, header, header->start, origin));
    return advance(unit, header, first, value_of(unit, tiles->lane, OKL_I32));
  }
  okl_node *steps = okl_arithmetic(unit, origin, OKL_ADD, value_of(unit, tiles->lane, offset));
  return advance(unit, header, header->start, steps);
}

/* Puts the @outer loops that come directly within `lanes`, an INNER, around it. Returns the outermost. */
static okl_node *lift_outer_loops(okl_unit *unit, okl_node *lanes) {
  okl_map declared = {0};
  okl_map_put(&unit->arena, &declared, lanes->loop->counter, lanes);
  okl_node *body = okl_loop_body(lanes), *outer = okl_find_sole_loop(unit, body, OKL_NODE_OUTER, &declared);
  if (!outer || okl_find_mention(outer->first_child, &declared)) return lanes;
  okl_lift_loop(unit, body, outer);
  body->first_child = okl_loop_body(outer)->first_child;
  okl_loop_body(outer)->first_child = lift_outer_loops(unit, lanes);
  return outer;
}

/* Where each lane runs a tile in a plain loop, a shorter last tile would keep its lane from some barriers.
 * So the plain loop goes outside, and each of its steps has the lanes whose tiles reach that far. */
static okl_node *step_tiles_together(okl_unit *unit, okl_node *loop, tiling *tiles) {
  okl_scalar scalar = tiles->tile->type->scalar;
  okl_node *steps = okl_lesser(unit, okl_as_integer(unit, scalar, okl_clone(unit, tiles->size)),
                               okl_clone(unit, tiles->range.count));
  tiles->lane = counter_for(unit, tiles->header, "_step", steps);
  okl_node *ahead = okl_arithmetic(unit, okl_as_integer(unit, scalar, okl_clone(unit, tiles->range.last)),
                                   OKL_SUBTRACT, value_of(unit, tiles->lane, scalar));
  okl_node *lane_count = okl_plus(unit, okl_divide_range(unit, ahead, okl_clone(unit, tiles->size)), 1);
  okl_node *body = okl_loop_body(loop);
  declare_index(unit, tiles->header, index_in_tile(unit, tiles), body);
  okl_node *lanes = make_loop(unit, loop, loop->attributes->mark, tiles->tile, lane_count, body);
  return make_loop(unit, loop, loop->attributes->within_tile, tiles->lane, steps,
                   okl_node_new(unit, OKL_NODE_BLOCK, NULL, body->location, lanes));
}

static okl_node *lower_tiled(okl_unit *unit, okl_node *loop, const okl_header *header) {
  const okl_loop_attributes *written = loop->attributes;
  tiling tiles = {header, okl_range_of(unit, header, false), tile_size(unit, written->tile_size), NULL, NULL};
  okl_node *tile_count = count_tiles(unit, &tiles), *body = okl_loop_body(loop);
  if (!okl_is_marked_parallel(loop))
    return count_up_to(unit, loop, header, okl_arithmetic(unit, tile_count, OKL_MULTIPLY, tiles.size),
                       tiles.range.offset);
  tiles.tile = counter_for(unit, header, "_tile", tile_count);
  if (written->mark.kind == OKL_LOOP_INNER && written->within_tile.kind == OKL_LOOP_PLAIN &&
      !written->unchecked && (okl_holds_statement(body, OKL_NODE_BARRIER) || okl_find_collective(body)))
    return step_tiles_together(unit, loop, &tiles);
  okl_node *lane_count = count_in_tile(unit, &tiles, written->unchecked);
  tiles.lane = counter_for(unit, header, "_lane", lane_count);
  declare_index(unit, header, index_in_tile(unit, &tiles), body);
  okl_node *within = make_loop(unit, loop, written->within_tile, tiles.lane, lane_count, body);
  if (within->kind == OKL_NODE_INNER && written->mark.kind == OKL_LOOP_OUTER)
    within = lift_outer_loops(unit, within);
  okl_node *tile_body = okl_node_new(unit, OKL_NODE_BLOCK, NULL, body->location, within);
  return make_loop(unit, loop, written->mark, tiles.tile, tile_count, tile_body);
}

/* The pass. */

/* C evaluates a start once, and every iteration now needs it. Returns its declaration if it must be kept. */
static okl_node *keep_start(lowering *state, okl_header *header) {
  okl_unit *unit = state->unit;
  if (okl_is_recomputable(state->effects, header->start)) return NULL;
  okl_symbol *start =
      okl_symbol_like(unit, header->index, "_start", okl_qualified(unit, header->index->type, OKL_CONST));
  okl_node *declaration = okl_make_declaration(unit, start, header->start);
  header->start = okl_make_variable(unit, start, header->start->location);
  return declaration;
}

/* A variant's constants are a launch's arguments, which may well be 0. */
static void check_not_empty(okl_unit *unit, const okl_node *loop, const okl_header *header) {
  if (!unit->request->special_values && okl_is_marked_parallel(loop) &&
      !okl_holds_kind(header->start, OKL_NODE_VARIABLE) &&
      !okl_holds_kind(header->bound, OKL_NODE_VARIABLE) &&
      okl_is_integer(okl_range_of(unit, header, false).nonempty, 0))
    okl_report_invalid(unit, loop->location, "this parallel loop's range is always empty");
}

static void lower_statement(lowering *state, okl_node *node);

static void lower_loop(lowering *state, okl_node *loop) {
  okl_unit *unit = state->unit;
  if (!state->effects) state->effects = okl_effects_of(unit, state->function->definition);
  okl_header header;
  bool is_valid = okl_read_header(unit, loop, &header);
  if (is_valid) check_writes(state, loop, &header);
  lower_statement(state, okl_loop_body(loop));
  if (!is_valid) return;
  check_not_empty(unit, loop, &header);
  loop->attributes->index = header.index;

  okl_node *start = keep_start(state, &header);
  okl_node *lowered = (loop->attributes->tile_size ? lower_tiled : lower_untiled)(unit, loop, &header);
  if (start) lowered = okl_node_new(unit, OKL_NODE_BLOCK, NULL, loop->location, start, lowered);
  lowered->comments = loop->comments;
  lowered->flags = loop->flags & OKL_AFTER_BLANK_LINE;
  okl_replace(loop, lowered);
}

static void lower_statement(lowering *state, okl_node *node) {
  if (node->type) return;
  /* A plain, checked tile runs the same iterations in the same order as its loop, so that stays as it is. */
  if (okl_is_marked_parallel(node) ||
      (node->kind == OKL_NODE_FOR && node->attributes && node->attributes->unchecked))
    lower_loop(state, node);
  else
    okl_each_child (child, node) lower_statement(state, child);
}

static bool holds_parallel_loop(const okl_node *node) {
  if (node->type) return false;
  okl_each_child (child, node)
    if (okl_is_marked_parallel(child) || holds_parallel_loop(child)) return true;
  return false;
}

static void make_single_block(okl_unit *unit, okl_node *body) {
  okl_node *one = okl_make_integer(unit, OKL_I32, 1, body->location);
  okl_symbol *block = okl_symbol_new(unit, "block", one->type, body->location);
  okl_node *loop = okl_make_counting_loop(unit, block, one, okl_detach(unit, body));
  loop->attributes = okl_arena_new(&unit->arena, okl_loop_attributes);
  loop->attributes->mark = (okl_loop_mark){OKL_LOOP_OUTER, -1};
  body->first_child = loop;
}

void okl_lower_loops(okl_unit *unit, okl_symbol *function) {
  if (function->is_kernel && !holds_parallel_loop(function->definition))
    make_single_block(unit, function->definition);
  if (function->is_kernel) okl_lower_exits(unit, function);
  lower_statement(&(lowering){.unit = unit, .function = function}, function->definition);
}
