/* Lowers @mma and @elements: checks each against its arrays and accumulators, and picks its form. */
#include "okl/passes/effects.h"
#include "okl/passes/matrix/writer.h"

#include <inttypes.h>

typedef okl_matrix_writer writer;

enum { MOST_COUNT = 1024, MOST_ACCUMULATOR_BYTES = 1 << 20, MOST_SUBSTITUTIONS = 16 };
/* A GPU's block with no @inner loop gets a power of two in this range, for about so many elements a lane. */
enum { FEWEST_LANES = 64, MOST_LANES = 256, ELEMENTS_PER_LANE = 16 };

typedef struct statement {
  okl_node *node; /* The outermost loop, or what takes the place of an accumulator's initialiser. */
  writer code;
} statement;

typedef struct lowering {
  okl_unit *unit;
  okl_nest *nest;
  okl_effects *effects;
  OKL_LIST(statement) statements;
  okl_symbols accumulators;
} lowering;

/* ---- Counts ---- */

/* The general kernel has passed the checks. In its variant a `min` may have folded to any smaller number. */
static bool is_variant(const okl_unit *unit) { return unit->request->special_values; }

/* Gives a range with a constant count a larger bound. */
static void widen_range(writer *w, int axis, int64_t most) {
  okl_matrix_range *range = &w->ranges[axis];
  if (range->most >= most) return;
  if (!range->count) range->count = okl_matrix_let(w, "count", okl_matrix_number(w, range->most));
  range->most = (int)most;
}

/* The constant that `count` is, or the least that a `min` holds it under; INT64_MAX if there is none. */
static int64_t bound_of(const lowering *state, const okl_node *count, int substitutions) {
  int64_t bound = INT64_MAX;
  if (!count || !okl_is_integer_type(count->type) || okl_integer_value(count, &bound)) return bound;
  if (count->kind == OKL_NODE_VARIABLE && substitutions)
    return bound_of(state, okl_only_value_of(state->effects, count->symbol), substitutions - 1);
  if (count->kind == OKL_NODE_CAST || okl_calls_builtin(count, OKL_BUILTIN_MIN))
    okl_each_child (operand, count) {
      int64_t other = bound_of(state, operand, substitutions / 2);
      if (other < bound) bound = other;
    }
  return bound;
}

/* Holds a count from 0 to `most`. One that was converted from a long is held first, so that it cannot wrap.
 */
static okl_node *clamped(const writer *w, okl_node *count, int most) {
  if (count->kind == OKL_NODE_CAST && count->flags & OKL_IMPLICIT &&
      count->first_child->type->scalar == OKL_I64)
    count = count->first_child;
  count = okl_greater(w->unit, count, okl_matrix_number(w, 0));
  return okl_as_integer(w->unit, OKL_I32, okl_lesser(w->unit, count, okl_matrix_number(w, most)));
}

static void read_range(const lowering *state, writer *w, int axis, const okl_node *loop) {
  okl_unit *unit = state->unit;
  okl_node *count = okl_detach(unit, okl_child(okl_child(loop, 1), 1));
  int64_t most = bound_of(state, count, MOST_SUBSTITUTIONS);
  if (is_variant(unit) && most < 1) most = 1;
  okl_matrix_range *range = &w->ranges[axis];
  *range = (okl_matrix_range){.index = loop->first_child->symbol, .most = (int)most};
  if (most == INT64_MAX)
    okl_error(unit, count->location, "the bound of '%s' must be a constant, or 'min(constant, ...)'",
              range->index->name->text);
  else if (most < 1 || most > MOST_COUNT)
    okl_error(unit, count->location, "the bound of '%s' must be from 1 to %d, not %" PRId64,
              range->index->name->text, MOST_COUNT, most);
  else if (!okl_is_integer(count, most))
    range->count = okl_matrix_let(w, okl_format(&unit->arena, "%s_count", range->index->name->text),
                                  clamped(w, count, range->most));
}

/* ---- Checks ---- */

static bool is_accumulator(const okl_node *node) {
  return node->kind == OKL_NODE_VARIABLE && node->symbol->is_accumulator;
}

static void report_stray(okl_unit *unit, const okl_node *use) {
  const char *name = use->symbol->name->text;
  okl_error(unit, use->location,
            "the @accumulator '%s' can only be the target of @mma or stand in @elements, as '%s[i][j]' with "
            "their first two indices",
            name, name);
}

static void check_accumulator(writer *w, const okl_node *use) {
  const okl_type *type = use->symbol->type;
  if (is_variant(w->unit)) {
    widen_range(w, OKL_ROW, type->length);
    widen_range(w, OKL_COLUMN, type->base->length);
  }
  if (type->length != w->ranges[OKL_ROW].most || type->base->length != w->ranges[OKL_COLUMN].most)
    okl_error(w->unit, use->location, "'%s' has %" PRId64 " x %" PRId64 " elements, but this %s has %d x %d",
              use->symbol->name->text, type->length, type->base->length, w->loops->name,
              w->ranges[OKL_ROW].most, w->ranges[OKL_COLUMN].most);
  else if (w->accumulator && !okl_same_type(type, w->accumulator->type))
    okl_error(w->unit, use->location, "one @elements cannot use accumulators of both float and double");
  w->accumulator = use->symbol;
}

/* A subscript that is just an index must fit its array. */
static void check_subscript(const writer *w, const okl_node *node) {
  if (node->kind != OKL_NODE_INDEX || !okl_is_array_decay(node->first_child) || is_variant(w->unit)) return;
  int64_t length = node->first_child->first_child->type->length;
  for (int axis = 0; axis < w->loops->axes; ++axis) {
    const okl_matrix_range *range = &w->ranges[axis];
    if (okl_is_variable(okl_child(node, 1), range->index) && !range->count && length > 0 &&
        length < range->most)
      okl_error(w->unit, okl_child(node, 1)->location,
                "'%s' takes %d values, but this dimension of the array has only %" PRId64,
                range->index->name->text, range->most, length);
  }
}

/* `array` if `node` is `array[row][column]`; else NULL. */
static const okl_node *subscripted_array(const writer *w, const okl_node *node) {
  for (int axis = OKL_COLUMN; axis >= OKL_ROW; --axis, node = node->first_child->first_child)
    if (node->kind != OKL_NODE_INDEX || !okl_is_array_decay(node->first_child) ||
        !okl_is_variable(okl_child(node, 1), w->ranges[axis].index))
      return NULL;
  return node;
}

/* The array of which `node` is an element, if each subscript is just an index; else NULL. */
static const okl_symbol *plainly_indexed(const writer *w, const okl_node *node) {
  if (node->type->kind == OKL_TYPE_ARRAY || node->kind != OKL_NODE_INDEX) return NULL;
  for (; node->kind == OKL_NODE_INDEX && okl_is_array_decay(node->first_child);
       node = node->first_child->first_child)
    if (okl_child(node, 1)->kind != OKL_NODE_VARIABLE || !okl_matrix_varies(w, okl_child(node, 1)))
      return NULL;
  return node->kind == OKL_NODE_VARIABLE && !node->symbol->is_accumulator ? node->symbol : NULL;
}

static bool check_product_part(okl_node *node, void *context) {
  const writer *w = context;
  if (is_accumulator(node)) report_stray(w->unit, node);
  const okl_symbol *array = node == w->target ? NULL : plainly_indexed(w, node);
  if (array && array == plainly_indexed(w, w->target))
    okl_error(w->unit, node->location, "a factor reads elements of '%s' that this @mma writes",
              array->name->text);
  check_subscript(w, node);
  return true;
}

static bool check_elements_part(okl_node *node, void *context) {
  writer *w = context;
  const okl_node *array = subscripted_array(w, node);
  bool is_own_element = array && is_accumulator(array);
  if (is_own_element) check_accumulator(w, array);
  else if (is_accumulator(node)) report_stray(w->unit, node);
  return !is_own_element;
}

typedef struct store_check {
  const writer *code;
  okl_effects *own; /* Of the statement alone. */
} store_check;

static void check_store(const okl_access *access, void *context) {
  const store_check *check = context;
  if (access->variable && access->how & OKL_WRITES && !okl_use_of(check->own, access->variable)->declaration)
    okl_error(check->code->unit, access->node->location,
              "%s cannot change '%s', of which each lane has its own; make it @shared",
              check->code->loops->name, access->variable->name->text);
}

static void read_product(writer *w) {
  w->target = w->statement->first_child->first_child;
  w->factors[OKL_ROW] = w->target->next->first_child;
  w->factors[OKL_COLUMN] = w->factors[OKL_ROW]->next;
  okl_node *const parts[] = {w->target, w->factors[OKL_ROW], w->factors[OKL_COLUMN]};
  for (int i = 0; i < 3; ++i) {
    const okl_node *array = i ? NULL : subscripted_array(w, w->target);
    if (array && is_accumulator(array)) check_accumulator(w, array);
    else okl_walk(parts[i], check_product_part, w);
    if (okl_has_side_effects(parts[i]))
      okl_error(w->unit, parts[i]->location, "the target and factors of @mma must have no side effects");
  }
}

static void read_statement(lowering *state, okl_node *node) {
  okl_unit *unit = state->unit;
  writer w = {unit, state->nest, node->location, okl_matrix_loops_of(node),
              .block = okl_make_simple(unit, OKL_NODE_BLOCK, node->location)};
  int errors = unit->error_count;
  w.statement = node;
  for (int axis = 0; axis < w.loops->axes; ++axis) {
    read_range(state, &w, axis, w.statement);
    w.statement = okl_loop_body(w.statement)->first_child;
  }
  if (unit->error_count > errors) return;
  if (okl_is_product(&w)) read_product(&w);
  else okl_walk(w.statement, check_elements_part, &w);
  okl_visit_accesses(state->effects, w.statement, check_store,
                     &(store_check){&w, okl_effects_of(unit, w.statement)});
  okl_push(&unit->arena, &state->statements, (statement){node, w});
}

/* Adds an @elements that clears it. */
static void read_accumulator(lowering *state, okl_node *declaration) {
  static const okl_matrix_loops clearing = {.name = "@accumulator", .axes = 2};
  okl_unit *unit = state->unit;
  okl_symbol *accumulator = declaration->symbol;
  okl_location at = declaration->location;
  writer w = {unit,
              state->nest,
              at,
              &clearing,
              .accumulator = accumulator,
              .block = okl_make_simple(unit, OKL_NODE_BLOCK, at)};
  const okl_type *type = accumulator->type;
  if (type->length > MOST_COUNT || type->base->length > MOST_COUNT ||
      okl_size_of(type) > MOST_ACCUMULATOR_BYTES)
    okl_error(unit, at, "an @accumulator has at most %d rows, as many columns, and 1 MiB", MOST_COUNT);
  okl_node *element = okl_matrix_use(&w, accumulator);
  for (int axis = 0; axis < 2; ++axis) {
    w.ranges[axis] =
        (okl_matrix_range){okl_matrix_counter(&w, axis ? "j" : "i"), NULL, (int)element->type->length};
    element = okl_make_index(unit, element, okl_matrix_use(&w, w.ranges[axis].index));
  }
  w.statement = okl_make_assignment(unit, element, okl_make_integer(unit, element->type->scalar, 0, at));
  okl_node *place = okl_make_simple(unit, OKL_NODE_EMPTY, at);
  place->next = declaration->next;
  declaration->next = place;
  okl_push(&unit->arena, &state->accumulators, accumulator);
  okl_push(&unit->arena, &state->statements, (statement){place, w});
}

static bool read_code(okl_node *node, void *context) {
  lowering *state = context;
  if (okl_matrix_loops_of(node)) read_statement(state, node);
  else if (node->kind == OKL_NODE_DECLARE && node->symbol->is_accumulator) read_accumulator(state, node);
  else if (is_accumulator(node)) report_stray(state->unit, node);
  return !okl_matrix_loops_of(node);
}

/* ---- The pass ---- */

static void choose_lanes(const lowering *state) {
  int lanes = FEWEST_LANES;
  okl_each (found, &state->statements) {
    const okl_matrix_range *ranges = found->code.ranges;
    while (lanes < MOST_LANES && lanes * ELEMENTS_PER_LANE < ranges[OKL_ROW].most * ranges[OKL_COLUMN].most)
      lanes *= 2;
  }
  state->nest->lanes[0] = okl_make_integer(state->unit, OKL_I32, lanes, state->nest->root->location);
}

/* The size of a GPU's block, or 0 if only a launch knows it or no GPU has room for it. */
static int constant_lanes(const okl_nest *nest) {
  int64_t all = 1, lanes;
  for (int axis = 0; axis < 3; ++axis) {
    if (!nest->lanes[axis] || !okl_integer_value(nest->lanes[axis], &lanes) || lanes > INT16_MAX / all)
      return 0;
    if (lanes > 1) all *= lanes;
  }
  return (int)all;
}

static void place_accumulator(okl_unit *unit, okl_symbol *accumulator, int lanes) {
  if (!lanes) return;
  accumulator->storage = OKL_STORAGE_EXCLUSIVE;
  accumulator->type = okl_array_of(unit, okl_element_type(accumulator->type),
                                   okl_fragment_length(unit, accumulator->type, lanes));
}

static void write_statement(const writer *w, int lanes) {
  const okl_request *request = w->unit->request;
  if (lanes && (okl_is_product(w) || w->accumulator)) okl_write_fragments(w, lanes);
  else if (!okl_is_cpu_mode(request->mode)) okl_write_strided_elements(w);
  else if (okl_is_product(w) && request->vector.bytes) okl_write_vector_product(w);
  else okl_write_lane_per_element(w);
}

void okl_lower_matrix_loops(okl_unit *unit, okl_nest *nest) {
  if (!unit->has_matrix_statements) return;
  lowering state = {.unit = unit, .nest = nest, .effects = okl_effects_of(unit, nest->block)};
  int errors = unit->error_count, lanes = 0;
  okl_walk(nest->block, read_code, &state);
  if (!state.statements.count || unit->error_count > errors) return;
  if (!okl_is_cpu_mode(unit->request->mode)) {
    if (!okl_holds_statement(nest->block, OKL_NODE_INNER)) choose_lanes(&state);
    lanes = constant_lanes(nest);
  }
  okl_each (accumulator, &state.accumulators) place_accumulator(unit, *accumulator, lanes);
  okl_each (found, &state.statements) {
    write_statement(&found->code, lanes);
    okl_replace_statement(found->node, found->code.block);
  }
}
