/* Parallel loops, and what a block's lanes share.
 *
 * A phase is the code between two barriers. In each, a @shared array is either read by all, or updated
 * atomically, or touched only where a subscript is the lane's own; so no phase has a race. */
#include "tests/random/generator.h"

typedef enum coverage { ALL_LANES, SOME_LANES } coverage;

/* Opens a loop whose index, less `base` if any, takes distinct values below `extent`. The reference counts
 * its trips in `counter`, which is what tells lanes apart. */
static code open_loop(generator *g, const char *stem, expression extent, coverage covers,
                      const expression *base, const char *attribute, const char *counter,
                      expression *coordinate) {
  const char *i = new_name(g, stem);
  okl_scalar type = PICK(g, okl_scalar, OKL_I32, OKL_I32, OKL_I32, OKL_I32, OKL_I32, OKL_I64, OKL_U64);
  if (g->grid.is_plain) type = OKL_I32;
  int size = (int)extent.range.high, first = 0, step = 1;
  if (covers == SOME_LANES) {
    if (chance(g, 40)) extent = integer(g, size = between(g, 1, size));
    if (chance(g, 40)) first = below(g, size < 4 ? size : 4);
    if (chance(g, 30)) step = between(g, 2, 3);
  }
  expression start = integer(g, first), end = extent;
  if (base) start = first ? operate(g, OKL_ADD, *base, start) : *base, end = operate(g, OKL_ADD, *base, end);
  code header;
  if (okl_is_signed(type) && okl_is_signed(end.type) && !g->grid.is_plain && chance(g, 12)) {
    header = compose(g, "$e - 1; $s >= $e; $s -= $d", end, i, start, i, step);
  } else {
    const char *test = extent.range.low > 0 ? PICK_TEXT(g, "$s < $e", "$s < $e", "$s <= $e - 1") : "$s < $e";
    code advance = step > 1 ? compose(g, "$s += $d", i, step) : compose(g, PICK_TEXT(g, "++$s", "$s++"), i);
    header = compose(g, "$x; $c; $c", start, compose(g, test, i, end), advance);
  }
  range values = {start.range.low, end.range.high - 1};
  *coordinate = value_of(g, add_index(g, i, type, values), 0);
  if (base) *coordinate = operate(g, OKL_SUBTRACT, *coordinate, *base);
  coordinate->range = (range){first, size - 1};
  return compose(g, "for ($s $s = $c`; $s`, ++$s`) {\n", type == OKL_U64 ? "size_t" : okl_scalar_name(type),
                 i, header, attribute, counter);
}

static code close_loops(generator *g, int count) {
  return count ? compose(g, "$c}\n", close_loops(g, count - 1)) : NO_CODE;
}

static const char *loop_attribute(generator *g, const char *kind, int axis) {
  return okl_format(g->arena, g->grid.numbered ? "@%s(%d)" : "@%s", kind, axis);
}

/* The axes from the outermost loop inwards. */
static void order_axes(generator *g, int *axes, int depth) {
  for (int i = 0; i < depth; ++i) axes[i] = depth - 1 - i;
  if (g->grid.numbered && chance(g, 30)) shuffle(g, axes, depth);
}

static code declare_id(generator *g, expression id) {
  okl_scalar type = PICK(g, okl_scalar, OKL_I32, OKL_I32, OKL_I32, OKL_U32, OKL_I64, OKL_U64);
  if (g->grid.is_plain) type = OKL_I32;
  g->grid.id = add_index(g, new_name(g, "id"), type, id.range);
  return compose(g, "const $s $c = $x;\n", okl_scalar_name(type), g->grid.id->name, id);
}

/* Enters the lanes' scope. */
static code open_lanes(generator *g, coverage covers, bool may_skip_rows) {
  grid *shape = &g->grid;
  int axes[3];
  order_axes(g, axes, shape->inner_depth);
  expression extents[3] = {shape->lanes[0], shape->lanes[1], shape->lanes[2]};
  if (covers == SOME_LANES && !shape->has_exclusives && !shape->barriers_in_body && chance(g, 25)) {
    expression varying = cast(g, subscript(g, (int)extents[0].range.high + 3, 0), OKL_I32);
    if (varying.range.low < extents[0].range.low && varying.range.high >= extents[0].range.high)
      extents[0] = extreme(g, "min", varying, extents[0]), covers = ALL_LANES;
  }
  expression block = shape->block.type == OKL_U64 ? cast(g, shape->block, OKL_I32) : shape->block;
  expression base = operate(g, OKL_MULTIPLY, block, shape->lanes[0]);
  g->scope.level = LANE, g->scope.depth = 0;
  g->scope.can_break = g->scope.can_continue = false;
  code text = NO_CODE;
  for (int i = 0; i < shape->inner_depth; ++i) {
    int axis = axes[i];
    const char *counter = okl_format(g->arena, "trip[%d]", axis);
    bool from_base = axis == 0 && !shape->is_plain && chance(g, 15);
    code prelude =
        i && chance(g, 15) ? between_levels(g, shape->coordinates[axes[i - 1]], may_skip_rows) : NO_CODE;
    append(g, &text, "``$s = 0;\n`$c$c", counter, prelude,
           open_loop(g, "t", extents[axis], covers, from_base ? &base : NULL,
                     loop_attribute(g, "inner", axis), counter, &shape->coordinates[axis]));
  }
  append(g, &text, "``const int lane = trip[0] + $x * (trip[1] + $x * trip[2]);\n`", shape->lanes[0],
         shape->lanes[1]);
  expression first = operate(g, OKL_MULTIPLY, shape->block, integer(g, shape->lane_count));
  return compose(g, "$c$c", text, declare_id(g, operate(g, OKL_ADD, first, lane_number(g))));
}

static code observed_statements(generator *g, int first) {
  bool is_short = g->grid.is_plain && chance(g, 55);
  int end = g->scope.end;
  code text = is_short ? short_statements(g) : scoped_statements(g, between(g, 1, 3));
  g->scope.end = end;
  append(g, &text, "$c", observe_variables(g, first));
  if (chance(g, 70)) append(g, &text, "$c", read_columns(g));
  if (!g->grid.is_plain && chance(g, 30)) append(g, &text, "$c", write_record(g));
  if (chance(g, 85)) append(g, &text, "$c", fill_sink(g));
  for (variable *v = g->variables; v < &g->variables[first]; ++v)
    if ((v->is_shared || v->is_exclusive) && is_readable(g, v, NULL) && chance(g, is_short ? 40 : 60))
      append(g, &text, "$c", observe(g, value_of(g, v, 0), first));
  return text;
}

/* Statements for the lanes that have elements in the outputs. */
static code output_statements(generator *g, int first) {
  variable *id = g->grid.id;
  range whole = id->range;
  expression limit = g->grid.limit;
  if (whole.low >= limit.range.low) return NO_CODE;
  bool ragged = whole.high >= limit.range.low;
  if (ragged) id->range.high = limit.range.low - 1;
  code text = g->pairs && chance(g, 70) ? mix_pair(g) : observed_statements(g, first);
  id->range = whole;
  if (!ragged) return compose(g, "{\n$c}\n", text);
  if (g->scope.can_continue && chance(g, 25))
    return compose(g, "if ($c >= $e) continue;\n$c", id->name, limit, text);
  return compose(g, "if ($c < $e) {\n$c}\n", id->name, limit, text);
}

static code lane_statements(generator *g, int first) {
  g->scope.can_continue = !g->grid.barriers_in_body && chance(g, 15);
  code text = chance(g, g->grid.is_plain ? 25 : 70) ? statements(g, between(g, 1, 4)) : NO_CODE;
  if (g->totals.element && chance(g, 60)) append(g, &text, "$c", optional(g, reduction(g)));
  return compose(g, "$c$c", text, output_statements(g, first));
}

/* Partners stay inside a dimension if the gap is below a power of two that divides its length. */
static void choose_gap(generator *g, struct dimension *d) {
  int run = d->length & -d->length;
  d->gap = NULL;
  if (d->owner == ANYONE || run == 1 || chance(g, 30)) return;
  expression *gap = okl_arena_new(g->arena, expression);
  *gap = butterfly_gap(g, run);
  d->gap = gap;
}

static void assign_rights(generator *g) {
  for (variable *v = g->variables; v < &g->variables[g->scope.end]; ++v) {
    if (!v->is_shared) continue;
    okl_scalar type = scalar_of(v->element);
    bool can_tally = v->sums || (!is_record(v->element) && (type == OKL_U32 || type == OKL_U64) &&
                                 within(range_of(type), v->range));
    v->rights = can_tally && chance(g, 35) ? TALLY : v->is_table || chance(g, 50) ? READ : OWN;
    v->tally_op = v->sums ? OKL_ADD : random_tally_op(g, type);
    choose_gap(g, &v->dimensions[v->rank - 1]);
  }
}

static bool can_fold(const generator *g, const variable *v, const void *wanted) {
  (void)g, (void)wanted;
  return v->is_shared && v->rights == OWN && !v->sums;
}

/* One step of a tree reduction, which only its guard keeps free of races. */
static code fold_shared(generator *g) {
  variable *v = find_variable(g, can_fold, NULL);
  const struct dimension *last = v ? &v->dimensions[v->rank - 1] : NULL;
  if (!v || last->length < 2) return NO_CODE;
  code row = v->name;
  for (const struct dimension *d = v->dimensions; d < last; ++d)
    append(g, &row, "[$x]", d->owner == ANYONE ? subscript(g, d->length, 0) : own_subscript(g, d));
  expression lane = own_subscript(g, last);
  int half = between(g, 1, last->length / 2);
  v->rights = HIDDEN;
  place own = field_of(g, place_in(v, compose(g, "$c[$x]", row, lane)));
  expression other = value_in(field_of(g, place_in(v, compose(g, "$c[$e + $d]", row, lane, half))));
  return optional(g, compose(g, "if ($e < $d) $c;\n", lane, half, update(g, own, other)));
}

static code phase_body(generator *g, int first) {
  assign_rights(g);
  code text = chance(g, 30) ? fold_shared(g) : NO_CODE;
  return compose(g, "$c$c", text, lane_statements(g, first));
}

static coverage random_coverage(generator *g) {
  return chance(g, g->grid.is_plain ? 8 : 25) ? SOME_LANES : ALL_LANES;
}

static code barrier(generator *g) {
  return compose(g, "`$s\n``", PICK_TEXT(g, "@barrier();", "@barrier;", "@barrier(\"local\");"));
}

/* A phase that ends at a barrier in the body of the OKL's loops, and has loops of its own in the reference.
 */
static code enclosed_phase(generator *g, int first) {
  assign_rights(g);
  code exchanged = chance(g, 45) ? declare_collective(g, close_loops(g, g->grid.inner_depth)) : NO_CODE;
  code kept = chance(g, 70) ? declare_scalar(g, true) : NO_CODE;
  scope outer = g->scope;
  code body = lane_statements(g, first);
  g->scope = outer;
  return compose(g, "$c``$c`$c{\n$c}\n``$c`$c", exchanged, g->grid.reference_head, kept, body,
                 close_loops(g, g->grid.inner_depth), barrier(g));
}

static code enclosed_phases(generator *g, int first) {
  code text = enclosed_phase(g, first);
  if (chance(g, 50)) return compose(g, "$c$c", text, enclosed_phase(g, first));
  scope outer = g->scope;
  g->scope.level = BLOCK;
  expression uniform = fit(g, value_of(g, find_index(g), 0), 0, 3);
  code head = compose(g, "if ($e != 1)", uniform);
  if (chance(g, 70)) {
    const char *k = new_name(g, "k");
    head = compose(g, "for (int $s = 0; $s <= $e; ++$s)", k, k, uniform, k);
    add_index(g, k, OKL_I32, (range){0, uniform.range.high});
    g->scope.trips *= 4;
  }
  g->scope.level = LANE;
  append(g, &text, "$c {\n$c}\n", head, enclosed_phase(g, first));
  g->scope = outer;
  return chance(g, 60) ? compose(g, "$c$c", text, enclosed_phase(g, first)) : text;
}

code phases(generator *g) {
  grid *shape = &g->grid;
  scope outer = g->scope;
  shape->barriers_in_body = g->budget > 0 && chance(g, 15);
  code head = shape->reference_head = open_lanes(g, random_coverage(g), !shape->barriers_in_body);
  code tail = close_loops(g, shape->inner_depth), text;
  if (shape->barriers_in_body) text = compose(g, "`$c``$c`$c``", head, enclosed_phases(g, outer.end), tail);
  else text = compose(g, "$c$c$c", head, opened_body(g, outer.end, phase_body), tail);
  shape->barriers_in_body = false;
  g->scope = outer;
  return chance(g, 25) ? compose(g, "$c$c", text, barrier(g)) : text;
}

/* In OKL, some of a @shared array's lengths depend on an argument. */
static code shared_dimensions(generator *g, const variable *v) {
  if (chance(g, 80)) return declared_dimensions(g, v, 0);
  expression argument = g->grid.stride;
  code text = NO_CODE;
  for (const struct dimension *d = v->dimensions; d < v->dimensions + v->rank; ++d)
    append(g, &text, "[$d$c]", d->declared,
           chance(g, 70) ? compose(g, "` - $d + $e``", (int)argument.range.low, argument) : NO_CODE);
  return text;
}

static code declare_shared(generator *g) {
  const grid *shape = &g->grid;
  variable v = new_variable(g, "s", random_element(g));
  choose_range(g, &v);
  v.level = LANE, v.rights = HIDDEN, v.is_shared = true, v.is_table = chance(g, 25);
  if (v.is_table || (shape->inner_depth < 3 && chance(g, 20))) add_dimension(&v, between(g, 2, 6), 0, ANYONE);
  if (v.is_table) {
    add_dimension(&v, chance(g, 50) ? (int)shape->lanes[0].range.high : between(g, 2, 9), 0, ANYONE);
  } else if (chance(g, 20)) {
    add_dimension(&v, shape->lane_count, 0, EVERY_LANE);
  } else {
    int axes[] = {shape->inner_depth - 1, shape->inner_depth - 2, 0};
    if (chance(g, 25)) shuffle(g, axes, shape->inner_depth);
    for (int i = 0; i < shape->inner_depth; ++i)
      add_dimension(&v, (int)shape->lanes[axes[i]].range.high, chance(g, 25), axes[i]);
  }
  add_variable(g, v);
  return compose(g, "`@shared ``$s $c$c;\n", v.element->name, v.name, shared_dimensions(g, &v));
}

static code declare_exclusive(generator *g) {
  bool is_index = chance(g, g->grid.is_plain ? 65 : 20);
  const variable *source = !is_index && chance(g, 40) ? find_variable(g, is_input, NULL) : NULL;
  variable v = new_variable(g, "e",
                            is_index ? &g->scalars[OKL_I32]
                            : source ? source->element
                                     : random_element(g));
  if (is_index) v.range = (range){0, g->grid.lanes[0].range.high + 3}, v.fixed = true;
  else if (source) v.range = source->range, v.source = source;
  else choose_range(g, &v);
  v.level = LANE, v.rights = HIDDEN, v.is_exclusive = g->grid.has_exclusives = true;
  if (chance(g, 35)) add_dimension(&v, between(g, 2, 5), 0, ANYONE);
  code text = compose(g, "`@exclusive ``$s $c``[$d]`$c;\n", v.element->name, v.name, g->grid.lane_count,
                      declared_dimensions(g, &v, 0));
  v.name = compose(g, "$c``[lane]`", v.name);
  add_variable(g, v);
  return text;
}

/* Mostly the block's element, or the lane's, as kernels keep them. */
static code kept_element(generator *g, const variable *input) {
  expression at = chance(g, 50) ? g->grid.block : operate(g, OKL_ADD, g->grid.block, lane_number(g));
  return compose(g, "$c[$x]", input->name, fit(g, at, 0, input->dimensions[0].length - 1));
}

/* Writes all of the lane's part of a @shared or @exclusive variable. */
static code initialise(generator *g, variable *v) {
  scope outer = g->scope;
  const char *k = new_name(g, "k");
  code head = NO_CODE, target = v->name;
  if (v->is_table) {
    int columns = v->dimensions[1].length, size = v->dimensions[0].length * columns;
    head = compose(g, "for (int $s = $x; $s < $d; $s += $d) ", k, lane_number(g), k, size, k,
                   g->grid.lane_count);
    append(g, &target, "[$s / $d][$s % $d]", k, columns, k, columns);
    add_index(g, k, OKL_I32, (range){0, size - 1});
  }
  for (const struct dimension *d = v->dimensions; !v->is_table && d < v->dimensions + v->rank; ++d) {
    if (d->owner == ANYONE) head = compose(g, "for (int $s = 0; $s < $d; ++$s) ", k, k, d->length, k);
    append(g, &target, "[$x]",
           d->owner == ANYONE ? value_of(g, add_index(g, k, OKL_I32, (range){0, d->length - 1}), 0)
                              : own_subscript(g, d));
  }
  code value =
      v->fixed ? compose(g, "$e + $c", g->grid.coordinates[0], v->rank ? (code){k, k} : g->grid.stride.text)
      : v->source ? kept_element(g, v->source)
                  : value_for(g, place_in(v, target), 1);
  code text = compose(g, "$c$c = $c;\n", head, target, value);
  g->scope = outer;
  v->rights = v->fixed || v->source ? READ : v->is_exclusive ? PRIVATE : v->is_table ? HIDDEN : OWN;
  return text;
}

static code block_storage(generator *g) {
  int first = g->scope.end;
  code text = NO_CODE;
  for (int i = PICK(g, int, 0, 1, 1, 2); i > 0; --i) append(g, &text, "$c", declare_shared(g));
  for (int i = PICK(g, int, 0, 0, 1, 2); i > 0; --i) append(g, &text, "$c", declare_exclusive(g));
  scope outer = g->scope;
  if (outer.end == first) return text;
  append(g, &text, "$c", open_lanes(g, ALL_LANES, false));
  for (int i = first; i < outer.end; ++i) append(g, &text, "$c", initialise(g, &g->variables[i]));
  if (chance(g, 30)) append(g, &text, "$c", lane_statements(g, outer.end));
  g->scope = outer;
  return compose(g, "$c$c", text, close_loops(g, g->grid.inner_depth));
}

/* A @shared array with a row for each lane of axis 0, and the nest that fills it. */
static code flat_table(generator *g) {
  variable v = new_variable(g, "flat", random_element(g));
  choose_range(g, &v);
  v.name = compose(g, "$c_table", v.name);
  v.level = LANE, v.rights = HIDDEN, v.is_shared = v.is_table = true, v.columns = between(g, 3, 6);
  add_dimension(&v, v.columns * ((int)g->grid.lanes[0].range.high + below(g, 3)), 0, ANYONE);
  code text = compose(g, "`@shared ``$s $c$c;\n", v.element->name, v.name, shared_dimensions(g, &v));
  scope outer = g->scope;
  append(g, &text, "$c", open_lanes(g, ALL_LANES, false));
  if (chance(g, 30)) append(g, &text, "$c", output_statements(g, outer.end));
  append(g, &text, "$c", stride_over(g, &v, true));
  if (chance(g, 30)) append(g, &text, "$c", stride_over(g, &v, false));
  g->scope = outer;
  add_variable(g, v);
  return compose(g, "$c$c", text, close_loops(g, g->grid.inner_depth));
}

static code tile_body(generator *g, int first) {
  code text = g->grid.is_plain ? NO_CODE : statements(g, between(g, 1, 4));
  return compose(g, "$c$c", text, lane_statements(g, first));
}

static code tiled_nest(generator *g) {
  grid *shape = &g->grid;
  int first = g->scope.end;
  code text = NO_CODE;
  g->scope.level = LANE;
  for (int axis = shape->inner_depth - 1; axis >= 0; --axis) {
    int size = shape->inner_depth > 1 ? PICK(g, int, 2, 4, 5, 8, 16) : PICK(g, int, 1, 7, 16, 32, 64, 256);
    const char *tile = okl_format(g->arena, "@tile(%d, %s, %s)", size, loop_attribute(g, "outer", axis),
                                  loop_attribute(g, "inner", axis));
    coverage covers = random_coverage(g);
    append(g, &text, "$c",
           open_loop(g, "i", shape->lanes[axis], covers, NULL, tile, "trip[3]", &shape->coordinates[axis]));
  }
  append(g, &text, "$c", declare_id(g, lane_number(g)));
  return compose(g, "$c$c$c", text, opened_body(g, first, tile_body), close_loops(g, shape->inner_depth));
}

static code block_nest(generator *g) {
  grid *shape = &g->grid;
  int axes[3];
  order_axes(g, axes, shape->outer_depth);
  code text = NO_CODE;
  g->scope.level = BLOCK;
  for (int i = 0; i < shape->outer_depth; ++i) {
    expression coordinate, extent = shape->blocks[axes[i]];
    coverage covers = chance(g, 15) ? SOME_LANES : ALL_LANES;
    append(
        g, &text, "$c",
        open_loop(g, "b", extent, covers, NULL, loop_attribute(g, "outer", axes[i]), "trip[3]", &coordinate));
    shape->block =
        i ? operate(g, OKL_ADD, operate(g, OKL_MULTIPLY, shape->block, extent), coordinate) : coordinate;
  }
  shape->has_exclusives = false;
  append(g, &text, "$c", declare_own_total(g));
  if (chance(g, 30)) append(g, &text, "$c", declare_scalar(g, false));
  append(g, &text, "$c", block_storage(g));
  if (chance(g, 30)) append(g, &text, "$c", flat_table(g));
  if (chance(g, 55)) append(g, &text, "$c", statements(g, between(g, 1, 2)));
  append(g, &text, "$c", phases(g));
  return compose(g, "$c$c$c", text, store_own_total(g), close_loops(g, shape->outer_depth));
}

code outer_nest(generator *g) {
  scope host = g->scope;
  code text = g->grid.outer_depth ? block_nest(g) : tiled_nest(g);
  g->scope = host;
  return text;
}
