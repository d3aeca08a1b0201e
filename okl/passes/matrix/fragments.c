/* @mma and @elements on a GPU. A tile is cut into pieces of a matrix unit's shape, which are dealt out to a
 * grid of warps, and a lane keeps its fragment of each of its warp's pieces in registers. Where there is no
 * unit, a piece is one element and a warp is one lane.
 *
 * Only the vendor's compiler knows the architecture, so the code holds the plain form as well. That reads the
 * factors where they are, and needs nothing of other lanes. */
#include "okl/layout/language.h"
#include "okl/passes/matrix/units.h"
#include "okl/passes/matrix/writer.h"

#include <assert.h>

typedef okl_matrix_writer writer;

enum { MOST_REGISTERS = 256, UNROLLED_STEPS = 4 };
enum { MOST_SUMS_AT_ONCE = 64 }; /* In a lane, for a target in memory. */

static const okl_matrix_unit no_unit = {.shape = {1, 1, 1}, .sum_map = "(1,1):(0,0)"};

/* ---- Fragment maps ---- */

typedef struct fragment_map {
  okl_mapping layout;
  int lanes, values;
  int height; /* Of the matrix in whose column-major order it counts. */
} fragment_map;

static const fragment_map *read_map(okl_unit *unit, const char *text, int height) {
  fragment_map *map = okl_arena_new(&unit->arena, fragment_map);
  okl_algebra algebra;
  if (okl_try(&algebra, NULL)) assert(!"a fragment map is not a layout");
  okl_read_mapping(&algebra, text, &map->layout);
  map->lanes = (int)okl_mode_size(&algebra, okl_submode(map->layout.modes, 0)).factor;
  map->values = (int)okl_mode_size(&algebra, okl_submode(map->layout.modes, 1)).factor;
  map->height = height;
  return map;
}

/* Adds to `start` the row (0) or column (1) that the map gives a lane's value. Each leaf moves only one. */
static okl_node *add_coordinate(const writer *w, okl_node *start, const fragment_map *map, int which,
                                okl_symbol *const lane_and_value[2]) {
  for (int part = 0; part < 2; ++part) {
    const okl_layout_mode *mode = okl_submode(map->layout.modes, part);
    int before = 1;
    okl_each_leaf (leaf, mode) {
      int size = (int)leaf->size.factor, stride = (int)leaf->stride.factor;
      int step = which ? stride / map->height : stride % map->height;
      okl_node *digit = okl_matrix_with(w, lane_and_value[part], OKL_DIVIDE, before);
      before *= size;
      if (before < (part ? map->values : map->lanes))
        digit = okl_arithmetic(w->unit, digit, OKL_REMAINDER, okl_matrix_number(w, size));
      if (step) start = okl_arithmetic(w->unit, start, OKL_ADD, okl_matrix_scale(w, digit, step));
    }
  }
  return start;
}

/* ---- Dealing out a tile ---- */

typedef struct dealing {
  const okl_matrix_unit *unit;
  const fragment_map *sums;
  int warps[2], pieces[2]; /* Along rows and columns; the second is of one warp. */
  int length;              /* Of all a lane's fragments. */
} dealing;

/* A warp gets as few pieces as may be, and then as few of the factors. Columns win a tie, since they are
 * usually adjacent in memory. */
static void choose_warps(dealing *deal, const int sizes[2], int warps) {
  const int *shape = deal->unit->shape;
  int rows = okl_parts_for(sizes[0], shape[0]), columns = okl_parts_for(sizes[1], shape[1]);
  int64_t least = INT64_MAX;
  for (int down = 1; down <= warps && down <= rows; ++down) {
    int height = okl_parts_for(rows, down), width = okl_parts_for(columns, warps / down);
    int64_t cost = ((int64_t)height * width << 32) + (height * shape[0] + width * shape[1]);
    if (cost >= least) continue;
    least = cost;
    *deal = (dealing){deal->unit,
                      deal->sums,
                      {down, okl_parts_for(columns, width)},
                      {height, width},
                      height * width * deal->sums->values};
  }
}

static dealing deal_tile(okl_unit *unit, okl_factor_kind factors, const int sizes[2], int lanes) {
  okl_mode mode = unit->request->mode;
  dealing deal = {.unit = mode == OKL_MODE_CUDA  ? &okl_nvidia_units[factors]
                          : mode == OKL_MODE_HIP ? &okl_amd_units[factors]
                                                 : &no_unit};
  deal.sums = read_map(unit, deal.unit->sum_map, deal.unit->shape[OKL_ROW]);
  if (lanes < deal.sums->lanes)
    deal = (dealing){.unit = &no_unit, .sums = read_map(unit, no_unit.sum_map, 1)};
  choose_warps(&deal, sizes, lanes / deal.sums->lanes);
  return deal;
}

/* The rows or columns of one deal, or the depth of one step. */
static int extent_of(const dealing *deal, int axis) {
  return deal->unit->shape[axis] * (axis == OKL_DEPTH ? 1 : deal->warps[axis] * deal->pieces[axis]);
}

static okl_factor_kind factors_like(const okl_type *sums) {
  return okl_element_type(sums)->scalar == OKL_F64 ? OKL_DOUBLE_FACTORS : OKL_FLOAT_FACTORS;
}

int okl_fragment_length(okl_unit *unit, const okl_type *accumulator, int lanes) {
  const int sizes[] = {(int)accumulator->length, (int)accumulator->base->length};
  return deal_tile(unit, factors_like(accumulator), sizes, lanes).length;
}

/* ---- A lane's elements ---- */

typedef struct lane {
  dealing deal;
  okl_symbol *number;   /* Within its warp. */
  okl_symbol *warp[2];  /* In the grid of them. */
  okl_symbol *round[2]; /* Of a tile that takes several deals: which this is. Else NULL. */
  okl_symbol *sums;     /* The array of its fragments. */
} lane;

/* One value of one fragment. */
typedef struct element {
  writer code;
  okl_matrix_place place;
  okl_symbol *slot; /* In the lane's array. */
} element;

/* Registers cannot be indexed, so a loop over fragments is unrolled, unless they cannot fit anyway. */
static writer repeat(const writer *w, const lane *own, okl_symbol **counter, const char *name, int count) {
  if (count == 1) {
    *counter = okl_matrix_let(w, name, okl_matrix_number(w, 0));
    return *w;
  }
  *counter = okl_matrix_counter(w, name);
  return okl_matrix_for(w, *counter, okl_matrix_number(w, count),
                        own->deal.length <= MOST_REGISTERS ? OKL_UNROLL_FULLY : 0);
}

/* The row or column where one of the warp's pieces starts. Neighbouring pieces go to neighbouring warps. */
static okl_node *piece_start(const writer *w, const lane *own, int axis, okl_symbol *piece) {
  okl_node *number =
      okl_matrix_join(w, okl_matrix_use(w, piece), own->deal.warps[axis], okl_matrix_use(w, own->warp[axis]));
  okl_node *start = okl_matrix_scale(w, number, own->deal.unit->shape[axis]);
  if (!own->round[axis]) return start;
  return okl_matrix_join(w, okl_matrix_use(w, own->round[axis]), extent_of(&own->deal, axis), start);
}

/* That the indices are in range; NULL if they always are. */
static okl_node *is_inside(const writer *w, const lane *own, okl_matrix_place place) {
  okl_node *test = NULL;
  for (int axis = 0; axis < OKL_MATRIX_AXES; ++axis) {
    if (place.at[axis] && (w->ranges[axis].count || w->ranges[axis].most % extent_of(&own->deal, axis)))
      test = okl_make_and(w->unit, test, okl_matrix_in_range(w, axis, place.at[axis]));
  }
  return test;
}

static writer each_piece(const writer *w, const lane *own, okl_symbol *piece[2]) {
  writer row = repeat(w, own, &piece[OKL_ROW], "down", own->deal.pieces[OKL_ROW]);
  return repeat(&row, own, &piece[OKL_COLUMN], "across", own->deal.pieces[OKL_COLUMN]);
}

static okl_node *slot_of(const writer *w, const lane *own, okl_symbol *const piece[2], okl_node *value) {
  okl_node *number = okl_matrix_join(w, okl_matrix_use(w, piece[OKL_ROW]), own->deal.pieces[OKL_COLUMN],
                                     okl_matrix_use(w, piece[OKL_COLUMN]));
  return okl_matrix_join(w, number, own->deal.sums->values, value);
}

/* Those of the piece's values that are in range. */
static element each_value(const writer *w, const lane *own, okl_symbol *const piece[2], okl_symbol **value) {
  element e = {.code = repeat(w, own, value, "value", own->deal.sums->values)};
  for (int axis = 0; axis < 2; ++axis)
    e.place.at[axis] =
        okl_matrix_let_index(&e.code, axis,
                             add_coordinate(w, piece_start(w, own, axis, piece[axis]), own->deal.sums, axis,
                                            (okl_symbol *[]){own->number, *value}));
  e.slot = okl_matrix_let(&e.code, "slot", slot_of(w, own, piece, okl_matrix_use(w, *value)));
  e.code = okl_matrix_if(&e.code, is_inside(w, own, e.place), NULL);
  return e;
}

static element each_sum(const writer *w, const lane *own) {
  okl_symbol *piece[2], *value;
  writer body = each_piece(w, own, piece);
  return each_value(&body, own, piece, &value);
}

static okl_node *sum_at(const lane *own, const element *e) {
  return okl_matrix_element(&e->code, own->sums, okl_matrix_use(&e->code, e->slot));
}

/* ---- Products ---- */

static void multiply_plainly(const writer *w, const lane *own) {
  okl_symbol *k = okl_matrix_index(w, OKL_DEPTH);
  writer step = okl_matrix_for(w, k, okl_matrix_count(w, OKL_DEPTH), 0);
  element e = each_sum(&step, own);
  e.place.at[OKL_DEPTH] = k;
  okl_matrix_add(&e.code, okl_matrix_step(w, sum_at(own, &e), e.place));
}

enum { SIGN_OF_16_BITS = 0x8000 };

/* The bits of the 16-bit float that `factor` widens. */
static okl_node *narrow_bits(const writer *w, okl_node *factor) {
  const okl_type *bits = okl_scalar_type(OKL_U16);
  if (factor->kind == OKL_NODE_UNARY) {
    okl_node *positive = okl_as_integer(w->unit, OKL_I32, narrow_bits(w, factor->first_child));
    return okl_make_cast(
        w->unit, bits,
        okl_make_binary(w->unit, OKL_BIT_XOR, positive, okl_matrix_number(w, SIGN_OF_16_BITS)));
  }
  okl_node *narrow = okl_child(factor, 1),
           *member = okl_node_new(w->unit, OKL_NODE_MEMBER, bits, w->at, narrow);
  member->member = narrow->type->record->members.items;
  return member;
}

static bool has_narrow_factors(const writer *w) { return w->loops->factors <= OKL_BFLOAT_FACTORS; }

static const okl_type *factor_type(const writer *w) {
  return okl_scalar_type(has_narrow_factors(w) ? OKL_U16 : w->target->type->scalar);
}

/* Zeros fill a piece out. The left ones are negative, since adding -0 changes no sum. */
static okl_node *padding(const writer *w, int side) {
  okl_node *zero = okl_make_integer(w->unit, factor_type(w)->scalar, 0, w->at);
  if (side == OKL_ROW && has_narrow_factors(w)) zero->value.i = SIGN_OF_16_BITS;
  else if (side == OKL_ROW) zero->value = okl_convert((okl_value){.f64 = -0.0}, OKL_F64, zero->type->scalar);
  return zero;
}

typedef struct factor_fragments {
  okl_symbol *array;
  int values; /* For each piece. */
} factor_fragments;

static factor_fragments load_factor(const writer *w, const lane *own, int side, okl_symbol *step) {
  const okl_matrix_unit *unit = own->deal.unit;
  const fragment_map *map = read_map(w->unit, unit->factor_maps[side], unit->shape[side]);
  okl_symbol *array =
      okl_matrix_array(w, side ? "right" : "left", factor_type(w), own->deal.pieces[side] * map->values);
  okl_symbol *piece, *who[2] = {own->number};
  writer pieces = repeat(w, own, &piece, "piece", own->deal.pieces[side]);
  writer body = repeat(&pieces, own, &who[1], "value", map->values);
  okl_matrix_place place = {0};
  place.at[side] =
      okl_matrix_let_index(&body, side, add_coordinate(w, piece_start(w, own, side, piece), map, 0, who));
  okl_node *first = okl_matrix_with(w, step, OKL_MULTIPLY, unit->shape[OKL_DEPTH]);
  place.at[OKL_DEPTH] = okl_matrix_let_index(&body, OKL_DEPTH, add_coordinate(w, first, map, 1, who));
  okl_node *value = okl_matrix_part(w, w->factors[side], place);
  if (has_narrow_factors(w)) value = narrow_bits(w, value);
  okl_node *slot = okl_matrix_join(w, okl_matrix_use(w, piece), map->values, okl_matrix_use(w, who[1]));
  okl_matrix_assign(&body, okl_matrix_element(w, array, slot),
                    okl_matrix_choice(w, is_inside(w, own, place), value, padding(w, side)));
  return (factor_fragments){array, map->values};
}

static okl_node *has_units(const writer *w) {
  const char *definition =
      okl_format(&w->unit->arena,
                 "#if %s\n#define okl_has_matrix_units() 1\n"
                 "#else\n#define okl_has_matrix_units() 0\n#endif\n",
                 w->unit->request->mode == OKL_MODE_CUDA ? OKL_HAS_NVIDIA_UNITS : OKL_HAS_AMD_UNITS);
  return okl_matrix_call(
      w, (okl_supplied_builtin){.builtin.name = "okl_has_matrix_units", .definition = definition},
      okl_scalar_type(OKL_I32), NULL, 0);
}

static void call_unit(const writer *w, const okl_matrix_unit *unit, okl_node *sums,
                      const factor_fragments factors[2], okl_symbol *const piece[2]) {
  const char *factor = okl_scalar_name(factor_type(w)->scalar);
  okl_supplied_builtin function = {
      .builtin.name = unit->name,
      .definition =
          okl_format(&w->unit->arena,
                     "static __device__ __forceinline__ void %s(%s *c, const %s *a, const %s *b) {\n"
                     "#if okl_has_matrix_units()\n%s#endif\n}\n",
                     unit->name, okl_scalar_name(sums->type->scalar), factor, factor, unit->code)};
  okl_node *arguments[3] = {okl_make_address(w->unit, sums)};
  for (int side = 0; side < 2; ++side) {
    okl_node *first = okl_matrix_with(w, piece[side], OKL_MULTIPLY, factors[side].values);
    arguments[1 + side] = okl_make_address(w->unit, okl_matrix_element(w, factors[side].array, first));
  }
  okl_matrix_add(w, okl_node_new(w->unit, OKL_NODE_EXPRESSION, NULL, w->at,
                                 okl_matrix_call(w, function, okl_void_type(), arguments, 3)));
}

/* An accumulator's elements that are out of range must stay, although padding times an infinity is NaN. */
static void call_unit_on_copy(const writer *w, const lane *own, const factor_fragments factors[2],
                              okl_symbol *const piece[2]) {
  okl_symbol *value, *copy = okl_matrix_array(w, "copy", w->target->type, own->deal.sums->values);
  writer all = repeat(w, own, &value, "value", own->deal.sums->values);
  okl_matrix_assign(&all, okl_matrix_element(w, copy, okl_matrix_use(w, value)),
                    okl_matrix_element(w, own->sums, slot_of(w, own, piece, okl_matrix_use(w, value))));
  call_unit(w, own->deal.unit, okl_matrix_element(w, copy, okl_matrix_number(w, 0)), factors, piece);
  element e = each_value(w, own, piece, &value);
  okl_matrix_assign(&e.code, sum_at(own, &e), okl_matrix_element(w, copy, okl_matrix_use(w, value)));
}

static void multiply_in_units(const writer *w, const lane *own) {
  int depth = own->deal.unit->shape[OKL_DEPTH];
  okl_symbol *step = okl_matrix_counter(w, "step"), *piece[2];
  okl_node *steps = okl_arithmetic(w->unit, okl_plus(w->unit, okl_matrix_count(w, OKL_DEPTH), depth - 1),
                                   OKL_DIVIDE, okl_matrix_number(w, depth));
  writer body = okl_matrix_for(w, step, steps, w->ranges[OKL_DEPTH].count ? 1 : UNROLLED_STEPS);
  factor_fragments factors[2];
  for (int side = 0; side < 2; ++side) factors[side] = load_factor(&body, own, side, step);
  writer one = each_piece(&body, own, piece);
  if (w->accumulator && (w->ranges[OKL_ROW].count || w->ranges[OKL_COLUMN].count))
    call_unit_on_copy(&one, own, factors, piece);
  else
    call_unit(&one, own->deal.unit,
              okl_matrix_element(w, own->sums, slot_of(w, own, piece, okl_matrix_number(w, 0))), factors,
              piece);
}

static void multiply(const writer *w, const lane *own) {
  writer plain = *w;
  if (own->deal.unit->code) {
    writer units = okl_matrix_if(w, has_units(w), &plain);
    multiply_in_units(&units, own);
  }
  multiply_plainly(&plain, own);
}

/* A whole tile gets code of its own, with no test of the counts. */
static void multiply_whole_or_ragged(const writer *w, const lane *own) {
  okl_node *is_whole = NULL;
  for (int axis = 0; axis < OKL_MATRIX_AXES; ++axis)
    if (w->ranges[axis].count)
      is_whole = okl_make_and(w->unit, is_whole,
                              okl_matrix_with(w, w->ranges[axis].count, OKL_EQUAL, w->ranges[axis].most));
  writer ragged, whole = okl_matrix_if(w, is_whole, &ragged);
  for (int axis = 0; axis < OKL_MATRIX_AXES; ++axis) whole.ranges[axis].count = NULL;
  multiply(&whole, own);
  if (is_whole) multiply(&ragged, own);
}

static void write_product(const writer *w, lane *own) {
  own->sums = w->accumulator;
  if (!own->sums) {
    own->sums = okl_symbol_new(
        w->unit, "sums", okl_array_of(w->unit, okl_scalar_type(w->target->type->scalar), own->deal.length),
        w->at);
    okl_node *zero = okl_make_integer(w->unit, w->target->type->scalar, 0, w->at);
    okl_matrix_add(
        w, okl_make_declaration(w->unit, own->sums,
                                okl_node_new(w->unit, OKL_NODE_INITIALIZER, own->sums->type, w->at, zero)));
  }
  bool holds_start = w->accumulator ? !w->loops->overwrites : w->loops->overwrites;
  if (!holds_start) {
    element e = each_sum(w, own);
    okl_matrix_assign(&e.code, sum_at(own, &e), okl_matrix_start(w, e.place));
  }
  multiply_whole_or_ragged(w, own);
  if (w->accumulator) return;
  element e = each_sum(w, own);
  okl_matrix_assign(&e.code, okl_matrix_part(w, w->target, e.place), sum_at(own, &e));
}

/* ---- The statement ---- */

static bool use_fragments(okl_node *node, void *context) {
  const element *e = context;
  okl_symbol *variable = node->kind == OKL_NODE_INDEX ? okl_variable_of(node) : NULL;
  if (!variable || !variable->is_accumulator) return true;
  okl_replace(node, okl_matrix_element(&e->code, variable, okl_matrix_use(&e->code, e->slot)));
  return false;
}

static dealing deal_statement(const writer *w, int lanes) {
  int sizes[] = {w->ranges[OKL_ROW].most, w->ranges[OKL_COLUMN].most};
  okl_factor_kind factors = okl_is_product(w) ? w->loops->factors : factors_like(w->accumulator->type);
  for (;;) {
    dealing deal = deal_tile(w->unit, factors, sizes, lanes);
    if (w->accumulator || deal.length <= MOST_SUMS_AT_ONCE) return deal;
    int longer = sizes[OKL_COLUMN] > sizes[OKL_ROW];
    sizes[longer] = okl_parts_for(sizes[longer], 2);
  }
}

/* Writes the loops over the lanes that have pieces, and over the rounds. */
static writer each_lane(const writer *w, lane *own, int lanes) {
  int width = own->deal.sums->lanes, across = own->deal.warps[OKL_COLUMN];
  int busy = own->deal.warps[OKL_ROW] * across * width;
  okl_symbol *number;
  okl_node *count;
  writer all = okl_matrix_all_lanes(w, &number, &count);
  writer body = okl_matrix_if(&all, busy < lanes ? okl_matrix_with(w, number, OKL_LESS, busy) : NULL, NULL);
  okl_symbol *warp = okl_matrix_let(&body, "warp", okl_matrix_with(w, number, OKL_DIVIDE, width));
  own->number = okl_matrix_let(&body, "in_warp", okl_matrix_with(w, number, OKL_REMAINDER, width));
  own->warp[OKL_ROW] = okl_matrix_let(&body, "warp_row", okl_matrix_with(w, warp, OKL_DIVIDE, across));
  own->warp[OKL_COLUMN] =
      okl_matrix_let(&body, "warp_column", okl_matrix_with(w, warp, OKL_REMAINDER, across));
  for (int axis = 0; axis < 2; ++axis) {
    int rounds = okl_parts_for(w->ranges[axis].most, extent_of(&own->deal, axis));
    if (rounds == 1) continue;
    own->round[axis] = okl_matrix_counter(w, "round");
    body = okl_matrix_for(&body, own->round[axis], okl_matrix_number(w, rounds), 1);
  }
  return body;
}

void okl_write_fragments(const writer *w, int lanes) {
  lane own = {.deal = deal_statement(w, lanes)};
  writer body = each_lane(w, &own, lanes);
  if (okl_is_product(w)) {
    write_product(&body, &own);
    return;
  }
  element e = each_sum(&body, &own);
  okl_node *statement = okl_matrix_part(w, w->statement, e.place);
  okl_walk(statement, use_fragments, &e);
  okl_matrix_add(&e.code, statement);
}
