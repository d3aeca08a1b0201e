/* Turns each exclusive into a block-level array with an element for each lane.
 *
 * The lane's subscripts come last, so that neighbouring lanes are neighbours in memory: `r[k]` becomes
 * `r[k][y][x]`. An array whose address is used must stay in one piece, and becomes `r[y][x][k]`. When the
 * block's size is not a constant, the array is a pointer, and the same subscripts are flattened. */
#include "okl/emit/cpu/target.h"
#include "okl/tree/build.h"

static const int64_t largest_array = (int64_t)1 << 46;

typedef struct exclusive {
  const okl_type *type; /* As declared. */
  bool in_one_piece;
} exclusive;

typedef struct lowering {
  okl_unit *unit;
  okl_block_storage *storage;
  okl_map exclusives; /* By symbol. */
  bool constant_size;
  int64_t lanes[OKL_AXES];        /* With x padded; 0 if not a constant. */
  okl_symbol *counters[OKL_AXES]; /* Of the enclosing @inner loops. */
} lowering;

static exclusive *exclusive_named(lowering *state, const okl_node *node) {
  return node->kind == OKL_NODE_VARIABLE ? okl_map_get(&state->exclusives, node->symbol) : NULL;
}

/* The array that `node` subscripts, or NULL. */
static okl_node *subscripted_array(const okl_node *node) {
  if (node->kind != OKL_NODE_INDEX || node->first_child->kind != OKL_NODE_CAST) return NULL;
  okl_node *array = node->first_child->first_child;
  return array->type->kind == OKL_TYPE_ARRAY && okl_same_type(array->type->base, node->type) ? array : NULL;
}

/* The variable `r` if `node` is `r` or `r[i][j]`, and no array itself; else NULL. */
static okl_node *variable_of_element(lowering *state, okl_node *node) {
  if (!node->type || node->type->kind == OKL_TYPE_ARRAY) return NULL;
  while (subscripted_array(node)) node = subscripted_array(node);
  return exclusive_named(state, node) ? node : NULL;
}

static bool study(okl_node *node, void *context) {
  lowering *state = context;
  if (node->kind == OKL_NODE_DECLARE && node->symbol->storage == OKL_STORAGE_EXCLUSIVE) {
    exclusive *variable =
        okl_map_record(&state->unit->arena, &state->exclusives, node->symbol, sizeof *variable);
    variable->type = node->symbol->type;
  }
  okl_node *whole = node->kind == OKL_NODE_ADDRESS ? variable_of_element(state, node->first_child) : NULL;
  if (whole) exclusive_named(state, whole)->in_one_piece = true;
  if (variable_of_element(state, node)) {
    for (; node->kind == OKL_NODE_INDEX; node = subscripted_array(node))
      okl_walk(node->first_child->next, study, state);
    return false;
  }
  if (exclusive_named(state, node)) exclusive_named(state, node)->in_one_piece = true;
  return true;
}

/* An axis of one lane gets no subscript, unless it would leave none. */
static bool has_subscript(const lowering *state, int axis) {
  return state->lanes[axis] != 1 || (axis == 0 && state->lanes[1] == 1 && state->lanes[2] == 1);
}

/* ---- Declarations ---- */

static const okl_type *lanes_of(lowering *state, const okl_type *type) {
  for (int axis = 0; axis < OKL_AXES; ++axis)
    if (has_subscript(state, axis)) type = okl_array_of(state->unit, type, state->lanes[axis]);
  return type;
}

static const okl_type *with_lanes_last(lowering *state, const okl_type *type) {
  if (type->kind != OKL_TYPE_ARRAY) return lanes_of(state, type);
  return okl_array_of(state->unit, with_lanes_last(state, type->base), type->length);
}

void okl_point_at_lanes(okl_unit *unit, okl_block_storage *storage, okl_symbol *symbol,
                        const okl_type *element, int64_t bytes) {
  static const char *const names[OKL_AXES] = {"row_lanes", "plane_lanes", "block_lanes"};
  const okl_type *type = okl_qualified(unit, okl_scalar_type(OKL_I64), OKL_CONST);
  for (int axis = 0; axis < OKL_AXES && !storage->strides[axis]; ++axis) {
    storage->strides[axis] = okl_symbol_new(unit, names[axis], type, symbol->location);
    storage->strides[axis]->storage = OKL_STORAGE_PARAMETER;
  }
  symbol->type = okl_qualified(unit, okl_pointer_to(unit, element), OKL_CONST | OKL_RESTRICT);
  *(int64_t *)okl_map_record(&unit->arena, &storage->per_lane_bytes, symbol, sizeof(int64_t)) = bytes;
}

static void check_size(lowering *state, const okl_symbol *symbol) {
  int64_t bytes = okl_size_of(symbol->type);
  if (symbol->type->kind == OKL_TYPE_ARRAY && symbol->type->length == OKL_RUN_TIME_LENGTH)
    okl_fatal(state->unit, symbol->location,
              "'%s' is kept from one @inner loop to the next, so its size "
              "must be a constant",
              symbol->name->text);
  for (int axis = 0; axis < OKL_AXES; ++axis) {
    int64_t lanes = state->lanes[axis] ? state->lanes[axis] : 1;
    if (bytes > largest_array / lanes)
      okl_fatal(state->unit, symbol->location, "'%s' is too large to have one for each lane",
                symbol->name->text);
    bytes *= lanes;
  }
}

static void declare(lowering *state, okl_symbol *symbol) {
  okl_unit *unit = state->unit;
  exclusive *variable = okl_map_get(&state->exclusives, symbol);
  const okl_type *type = variable->type;
  check_size(state, symbol);
  symbol->storage = OKL_STORAGE_LANE_ARRAY;
  symbol->known_value = NULL;
  if (state->constant_size) {
    symbol->type = variable->in_one_piece ? lanes_of(state, type) : with_lanes_last(state, type);
    return;
  }
  okl_point_at_lanes(unit, state->storage, symbol, variable->in_one_piece ? type : okl_element_type(type),
                     okl_size_of(type));
}

/* ---- Uses ---- */

static okl_node *widened(okl_unit *unit, okl_node *integer) {
  okl_node *cast = okl_make_cast(unit, okl_scalar_type(OKL_I64), integer);
  if (cast != integer) cast->flags = OKL_IMPLICIT;
  return cast;
}

/* Either term may be NULL, for zero. */
static okl_node *plus(okl_unit *unit, okl_node *left, okl_node *right) {
  return left && right ? okl_make_binary(unit, OKL_ADD, left, right) : left ? left : right;
}

static okl_node *times_stride(lowering *state, okl_node *index, int stride) {
  okl_node *factor = okl_make_variable(state->unit, state->storage->strides[stride], index->location);
  return okl_make_binary(state->unit, OKL_MULTIPLY, index, factor);
}

/* Subscripts `array` by the lane. A flat one starts at `offset`, if that is not NULL. */
static okl_node *index_by_lane(lowering *state, okl_node *array, okl_node *offset) {
  okl_unit *unit = state->unit;
  okl_node *zero = okl_make_integer(unit, OKL_I32, 0, array->location);
  for (int axis = OKL_AXES - 1; axis >= 0; --axis) {
    if (!has_subscript(state, axis)) continue;
    okl_symbol *counter = state->counters[axis];
    okl_node *lane = counter ? okl_make_variable(unit, counter, array->location) : okl_clone(unit, zero);
    if (state->constant_size) array = okl_make_index(unit, array, lane);
    else if (counter)
      offset =
          plus(unit, offset, axis ? times_stride(state, widened(unit, lane), axis - 1) : widened(unit, lane));
  }
  return state->constant_size ? array : okl_make_index(unit, array, offset ? offset : zero);
}

static void rewrite(lowering *state, okl_node *node);

static okl_node *subscript_of(lowering *state, okl_node *element) {
  rewrite(state, element->first_child->next);
  return element->first_child->next;
}

/* `element` with its subscripts, applied to the lane array. */
static okl_node *resubscripted(lowering *state, okl_node *element) {
  if (element->kind == OKL_NODE_VARIABLE)
    return okl_make_variable(state->unit, element->symbol, element->location);
  return okl_make_index(state->unit, resubscripted(state, subscripted_array(element)),
                        subscript_of(state, element));
}

/* The number of `element` within its variable, or NULL for a variable that is no array. */
static okl_node *flattened(lowering *state, okl_node *element) {
  if (element->kind == OKL_NODE_VARIABLE) return NULL;
  okl_unit *unit = state->unit;
  okl_node *array = subscripted_array(element), *rows = flattened(state, array);
  if (rows)
    rows = okl_make_binary(unit, OKL_MULTIPLY, rows,
                           okl_make_integer(unit, OKL_I64, array->type->length, rows->location));
  return plus(unit, rows, widened(unit, subscript_of(state, element)));
}

static okl_node *lane_element(lowering *state, okl_node *element, const okl_node *variable) {
  if (state->constant_size) return index_by_lane(state, resubscripted(state, element), NULL);
  okl_node *number = flattened(state, element);
  return index_by_lane(state, okl_make_variable(state->unit, variable->symbol, variable->location),
                       number ? times_stride(state, number, OKL_AXES - 1) : NULL);
}

static void rewrite(lowering *state, okl_node *node) {
  okl_node *variable = variable_of_element(state, node);
  if (exclusive_named(state, node)) {
    okl_replace(node, lane_element(state, node, node));
  } else if (variable && !exclusive_named(state, variable)->in_one_piece) {
    okl_replace(node, lane_element(state, node, variable));
  } else if (node->kind == OKL_NODE_DECLARE && node->symbol->storage == OKL_STORAGE_EXCLUSIVE) {
    declare(state, node->symbol);
  } else {
    if (node->kind == OKL_NODE_INNER) state->counters[node->loop->axis] = node->loop->counter;
    okl_each_child (child, node) rewrite(state, child);
    if (node->kind == OKL_NODE_INNER) state->counters[node->loop->axis] = NULL;
  }
}

void okl_make_lane_arrays(okl_unit *unit, okl_nest *nest, okl_block_storage *storage) {
  lowering state = {.unit = unit, .storage = storage, .constant_size = true};
  okl_walk(nest->block, study, &state);
  if (!state.exclusives.count) return;
  for (int axis = 0; axis < OKL_AXES; ++axis) {
    okl_value lanes;
    if (okl_fold(nest->lanes[axis], &lanes)) state.lanes[axis] = lanes.i < 1 ? 1 : lanes.i;
    else state.constant_size = false;
  }
  int64_t row = unit->request->vector.bytes / (int)sizeof(float); /* The most lanes in one vector. */
  if (row && has_subscript(&state, 0) && state.lanes[0] < largest_array)
    state.lanes[0] = (state.lanes[0] + row - 1) / row * row;
  rewrite(&state, nest->block);
}
