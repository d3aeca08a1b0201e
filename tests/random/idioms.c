/* The ways of writing a loop for which the vector form has a transformation of its own. Statements drawn
 * wholly at random seldom meet all that one of those asks for. */
#include "tests/random/generator.h"

/* ---- What opens a loop's body ---- */

static expression index_or_constant(generator *g, int value) {
  expression argument = chance(g, 50) ? g->grid.stride : g->grid.limit;
  if (chance(g, 40)) return integer(g, value);
  return operate(g, OKL_ADD, argument, integer(g, value - (int)argument.range.low));
}

static expression limit_on(generator *g, expression index) {
  if (chance(g, 25))
    index = operate(g, okl_is_signed(index.type) && chance(g, 50) ? OKL_SUBTRACT : OKL_ADD, index,
                    g->grid.stride);
  okl_operator op = PICK(g, okl_operator, OKL_LESS, OKL_LESS, OKL_LESS, OKL_LESS_EQUAL, OKL_GREATER,
                         OKL_GREATER_EQUAL, OKL_GREATER_EQUAL, OKL_EQUAL, OKL_NOT_EQUAL);
  expression bound = index_or_constant(g, between(g, (int)index.range.low, (int)index.range.high));
  return chance(g, 85) ? operate(g, op, index, bound) : operate(g, op, bound, index);
}

static expression limit_on_any(generator *g) {
  if (chance(g, 35)) return limit_on(g, value_of(g, find_index(g), 0));
  return limit_on(g, g->grid.coordinates[g->grid.inner_depth > 1 && chance(g, 60)]);
}

static code declare_index(generator *g, const char *stem, expression value) {
  variable *v = add_index(g, new_name(g, stem), value.type, value.range);
  v->was_read = false;
  return compose(g, "const $s $c = $x;\n", v->element->name, v->name, value);
}

/* Takes a flat index apart, and sometimes one of the parts too. */
static code divide_index(generator *g) {
  expression flat = chance(g, 70) ? value_of(g, g->grid.id, 0) : g->grid.coordinates[0];
  if (chance(g, 30)) flat = cast(g, flat, PICK(g, okl_scalar, OKL_U32, OKL_U32, OKL_U64));
  if (chance(g, 25)) flat = operate(g, OKL_SUBTRACT, flat, index_or_constant(g, between(g, 1, 40)));
  if (flat.type == OKL_U32 && chance(g, 25))
    flat = cast(g, operate(g, OKL_ADD, flat, integer(g, INT32_MAX - below(g, 40))), OKL_I32);
  expression divisor = chance(g, 75) ? g->grid.divisor : integer(g, between(g, 24, 40));
  expression parts[] = {operate(g, OKL_DIVIDE, flat, divisor), operate(g, OKL_REMAINDER, flat, divisor)};
  code text = declare_index(g, "quotient", parts[0]);
  append(g, &text, "$c", declare_index(g, "remainder", parts[1]));
  if (chance(g, 70)) return text;
  divisor = chance(g, 50) ? index_or_constant(g, between(g, 8, 30)) : parts[below(g, 2)];
  okl_operator op = chance(g, 50) ? OKL_DIVIDE : OKL_REMAINDER;
  return compose(g, "$c$c", text, declare_index(g, "part", operate(g, op, flat, divisor)));
}

/* Leaves `id` as the only index that tells lanes apart, so that rows may follow one another in memory. */
static void hide_counters(generator *g, int first) {
  for (variable *v = &g->variables[first]; v < g->grid.id; ++v) v->rights = HIDDEN;
}

bool is_input(const generator *g, const variable *v, const void *wanted) {
  return v->level == BLOCK && v->rights == READ && is_readable_array(g, v, wanted) && !is_record(v->element);
}

static code grid_stride_sum(generator *g) {
  variable *array = find_variable(g, is_input, NULL);
  int length = array->dimensions[0].length;
  const char *k = new_name(g, "k");
  variable *sum = add_variable(g, new_variable(g, "sum", &g->scalars[g->favourite_real]));
  expression step = index_or_constant(g, length / between(g, 1, 40) + 1);
  expression term =
      cast(g, value_in(place_in(array, compose(g, "$c[$s]", array->name, k))), g->favourite_real);
  return compose(g, "$s $c = 0;\nfor (int $s = $x; $s < $d; $s += $x) $c += $x;\n", sum->element->name,
                 sum->name, k, g->grid.coordinates[0], k, length, k, step, sum->name, term);
}

code between_levels(generator *g, expression row, bool may_skip) {
  code text = declare_index(g, "row", operate(g, OKL_ADD, row, g->grid.stride));
  return may_skip && chance(g, 50) ? compose(g, "$cif ($x)\n", text, limit_on(g, row)) : text;
}

code opened_body(generator *g, int first, body_maker *rest) {
  const grid *shape = &g->grid;
  bool is_rectangle = shape->inner_depth > 1 && shape->lanes[0].constant && shape->lanes[1].constant;
  if (shape->is_plain && is_rectangle && chance(g, 55)) {
    hide_counters(g, first);
    return rest(g, first);
  }
  bool is_long_row = shape->inner_depth == 1 && shape->outer_depth && shape->lanes[0].range.high > 64;
  code text = is_long_row && chance(g, 65) ? grid_stride_sum(g) : chance(g, 20) ? divide_index(g) : NO_CODE;
  if (chance(g, 60)) return compose(g, "$c$c", text, rest(g, first));
  expression test = limit_on_any(g);
  for (int i = PICK(g, int, 0, 0, 1, 2); i > 0; --i)
    test = truth(compose(g, "$x && $e", test, limit_on_any(g)));
  if (chance(g, 20)) return compose(g, "$cif (!$e) continue;\n$c", text, test, rest(g, first));
  return compose(g, "$cif ($x) {\n$c}\n", text, test, rest(g, first));
}

/* ---- Statements ---- */

static bool is_wide_array(const generator *g, const variable *v, const void *wanted) {
  return is_readable_array(g, v, wanted) && v->element->bytes >= 4 && v->dimensions[0].length >= 4;
}

/* Members of one record, or elements near one subscript; some twice, and some not at all. */
static code read_neighbours(generator *g) {
  variable *array = find_variable(g, is_wide_array, NULL);
  if (!array) return NO_CODE;
  int reach = is_record(array->element) ? 1 : between(g, 2, 4), first = g->scope.end;
  expression start = fit(g, integer_expression(g, 1), 0, array->dimensions[0].length - reach);
  if (chance(g, 50)) start = subscript(g, array->dimensions[0].length - reach + 1, 1);
  code text = declare_index(g, "at", start);
  code at = g->variables[first].name;
  for (int i = between(g, 2, 5); i > 0; --i) {
    code whole = compose(g, "$c[$c + $d]", array->name, at, below(g, reach));
    place part = field_of(g, place_in(array, whole));
    variable *copy = add_variable(g, new_variable(g, "near", part.element));
    append(g, &text, "$s $c = $c;\n", part.element->name, copy->name, part.text);
  }
  return text;
}

static bool has_neighbours(const generator *g, const variable *v, const void *wanted) {
  return v->is_output && v->level == LANE && is_writable(g, v, wanted) &&
         (is_record(v->element) || (v->copies > 1 && v->layout % 2 == 0));
}

/* The values mostly come first, since a store can move past a load only if their arguments lie apart. */
static code write_neighbours(generator *g) {
  variable *output = find_variable(g, has_neighbours, NULL);
  if (!output) return NO_CODE;
  const element *type = output->element;
  int order[MAX_FIELDS] = {0, 1, 2, 3}, count = is_record(type) ? type->field_count : output->copies;
  shuffle(g, order, count);
  const char *own = new_name(g, "own");
  code text = compose(g, "$s *$s = $c + $e;\n", type->name, own, output->name,
                      subscript_of_copy(g, output, integer(g, 0))),
       stores = NO_CODE;
  bool alternates = chance(g, 40);
  for (int i = chance(g, 20); i < count; ++i) {
    const struct field *field = &type->fields[is_record(type) ? order[i] : 0];
    place target = {compose(g, "$s[$d]$s", own, is_record(type) ? 0 : order[i], field->name),
                    &g->scalars[field->scalar], range_of(field->scalar), false};
    const char *name = new_name(g, "part");
    append(g, &text, "const $s $s = $c;\n", target.element->name, name, value_for(g, target, 0));
    append(g, alternates ? &text : &stores, "$c = $s;\n", target.text, name);
  }
  return optional(g, compose(g, "$c$c", text, stores));
}

expression butterfly_gap(generator *g, int limit) {
  level own = g->scope.level;
  g->scope.level = BLOCK;
  expression gap = fit(g, cast(g, subscript(g, limit, -1), OKL_I32), 0, limit - 1);
  g->scope.level = own;
  return gap;
}

/* Only the condition keeps a partner inside the array, whose end it may reach. */
static code read_partner(generator *g) {
  variable *array = find_variable(g, is_wide_array, NULL);
  if (!array || is_record(array->element)) return NO_CODE;
  int length = array->dimensions[0].length, room = between(g, 1, length < 80 ? length : 80);
  expression partner = operate(g, OKL_BIT_XOR, g->grid.coordinates[0], butterfly_gap(g, 64));
  variable *copy = add_variable(g, new_variable(g, "partner", array->element));
  return compose(g, "$s $c = $e < $d ? ($c + $d)[$x] : 0;\n", array->element->name, copy->name, partner, room,
                 array->name, length - room, partner);
}

static bool is_kept_index(const generator *g, const variable *v, const void *wanted) {
  return v->is_exclusive && v->fixed && is_readable(g, v, wanted);
}

/* Mostly one that all rows share, so that they can share their loads. */
static expression start_of_sum(generator *g, int limit) {
  variable *kept = find_variable(g, is_kept_index, NULL);
  expression start = kept ? value_of(g, kept, 0) : g->grid.coordinates[0];
  return start.range.high < limit && chance(g, 80) ? start : subscript(g, limit, 0);
}

/* Rows run together only round a loop that carries a value. */
static code sum_of_products(generator *g) {
  variable *array = find_variable(g, is_wide_array, NULL);
  if (!array) return NO_CODE;
  scope outer = g->scope;
  const char *k = new_name(g, "k");
  variable sum = new_variable(g, "sum", &g->scalars[g->favourite_real]);
  int trips = between(g, 1, 4);
  expression count = index_or_constant(g, trips),
             start = start_of_sum(g, array->dimensions[0].length - trips + 1);
  add_index(g, k, OKL_I32, (range){0, trips - 1});
  expression term = value_in(field_of(g, place_in(array, compose(g, "$c[$e + $s]", array->name, start, k))));
  term = operate(g, OKL_MULTIPLY, cast(g, term, g->favourite_real), any_expression(g, 0));
  g->scope = outer;
  add_variable(g, sum);
  return compose(g, "$s $c = 0;\nfor (int $s = 0; $s < $e; ++$s) $c;\n", sum.element->name, sum.name, k, k,
                 count, k, accumulate(g, value_in(place_in(&sum, sum.name)), OKL_ADD, term));
}

/* Beside other statements, this is a mask rather than a bound. */
static code first_lanes(generator *g) {
  expression lane = g->grid.coordinates[0];
  expression test = operate(g, PICK(g, okl_operator, OKL_LESS, OKL_LESS, OKL_LESS_EQUAL, OKL_GREATER_EQUAL),
                            lane, integer(g, between(g, 1, (int)lane.range.high + 1)));
  code then = scoped_statements(g, 1);
  if (chance(g, 70)) return compose(g, "if ($x) {\n$c}\n", test, then);
  return compose(g, "if ($x) {\n$c} else {\n$c}\n", test, then, scoped_statements(g, 1));
}

/* The first lanes' subscripts wrap, and only the condition keeps them out. */
static code read_unsigned(generator *g) {
  variable *array = find_variable(g, is_wide_array, NULL);
  if (!array || is_record(array->element)) return NO_CODE;
  expression shift = cast(g, index_or_constant(g, between(g, 1, 9)), OKL_U32);
  expression at = operate(g, OKL_SUBTRACT, cast(g, value_of(g, g->grid.id, 0), OKL_U32), shift);
  variable *copy = add_variable(g, new_variable(g, "shifted", array->element));
  return compose(g, "$s $c = $e < $d ? $c[$x] : 0;\n", array->element->name, copy->name, at,
                 array->dimensions[0].length, array->name, at);
}

static code declare_lookup(generator *g) {
  variable v = new_variable(g, "lookup", &g->scalars[chance(g, 50) ? OKL_I32 : g->favourite_real]);
  v.rights = READ;
  add_dimension(&v, between(g, 2, 9), 0, ANYONE);
  if (chance(g, 20)) add_dimension(&v, between(g, 2, 3), 0, ANYONE);
  code items = NO_CODE;
  for (int i = between(g, 1, v.dimensions[0].length); i > 0; --i)
    append(g, &items, "$d, ", between(g, -99, 99));
  add_variable(g, v);
  return compose(g, "$s$s $c$c = {$c};\n", PICK_TEXT(g, "", "const "), v.element->name, v.name,
                 declared_dimensions(g, &v, 0), items);
}

/* ---- Loops through a record or a table ---- */

/* Opens a loop of `trips`, some of which may be left out, and adds its index to the scope. */
static code open_short_loop(generator *g, int trips, expression *index) {
  const char *c = new_name(g, "c");
  *index = value_of(g, add_index(g, c, OKL_I32, (range){0, trips - 1}), 0);
  code text = chance(g, 80) ? compose(g, "for (int $s = 0; $s < $d; ++$s) {\n", c, c, trips, c)
                            : compose(g, "for (int $s = $d; $s >= 0; --$s) {\n", c, trips - 1, c, c);
  if (chance(g, 75)) return text;
  expression test = condition(g, 0);
  return compose(g, "$cif ($x) $s;\n", text, test, PICK_TEXT(g, "break", "continue"));
}

static code sum_from(generator *g, const variable *array, expression start, int trips) {
  scope outer = g->scope;
  variable sum = new_variable(g, "sum", &g->scalars[g->favourite_real]);
  expression c;
  code head = open_short_loop(g, trips, &c);
  expression term = value_in(field_of(g, place_in(array, compose(g, "$c[$e + $x]", array->name, start, c))));
  term = operate(g, OKL_MULTIPLY, cast(g, term, g->favourite_real), operate(g, OKL_ADD, c, integer(g, 1)));
  g->scope = outer;
  add_variable(g, sum);
  return compose(g, "$s $c = 0;\n$c$c;\n}\n", sum.element->name, sum.name, head,
                 accumulate(g, value_in(place_in(&sum, sum.name)), OKL_ADD, term));
}

static code sum_of_record(generator *g) {
  variable *array = find_variable(g, is_wide_array, NULL);
  if (!array) return NO_CODE;
  int trips = between(g, 2, 4), first = g->scope.end;
  expression record = subscript(g, array->dimensions[0].length / trips, 1);
  code text = declare_index(g, "at", operate(g, OKL_MULTIPLY, record, integer(g, trips)));
  return compose(g, "$c$c", text, sum_from(g, array, value_of(g, &g->variables[first], 0), trips));
}

static bool has_copies(const generator *g, const variable *v, const void *wanted) {
  return v->is_output && v->level == LANE && v->copies > 1 && is_writable(g, v, wanted);
}

/* Each value may come from another argument, or from this one under another name. */
code write_record(generator *g) {
  variable *output = find_variable(g, has_copies, NULL);
  if (!output) return NO_CODE;
  variable *source = find_variable(g, is_input, NULL);
  scope outer = g->scope;
  expression c;
  code head = open_short_loop(g, output->copies, &c);
  place target = place_in(output, compose(g, "$c[$x]", output->name, subscript_of_copy(g, output, c)));
  code value = value_for(g, target, 1);
  if (!is_record(output->element) && chance(g, 60))
    value = convertible(g, value_of(g, source, 0), scalar_of(output->element)).text;
  code text = compose(g, "$c$c = $c;\n}\n", head, target.text, value);
  g->scope = outer;
  return optional(g, text);
}

/* Returns the scope to go back to with show_variables. */
static scope hide_lane_variables(generator *g, rights before[MAX_VARIABLES]) {
  for (int i = 0; i < g->scope.end; ++i) {
    before[i] = g->variables[i].rights;
    if (g->variables[i].level == LANE) g->variables[i].rights = HIDDEN;
  }
  return g->scope;
}

static void show_variables(generator *g, scope outer, const rights before[MAX_VARIABLES]) {
  for (int i = 0; i < outer.end; ++i) g->variables[i].rights = before[i];
  g->scope = outer;
}

code mix_pair(generator *g) {
  rights before[MAX_VARIABLES];
  scope outer = hide_lane_variables(g, before);
  if (chance(g, 30)) show_variables(g, outer, before);
  code text = NO_CODE;
  place parts[2];
  for (int i = 0; i < 2; ++i) {
    parts[i] = place_in(g->pairs, compose(g, "$c[2 * $c + $d]", g->pairs->name, g->grid.id->name, i));
    const variable *copy = add_variable(g, new_variable(g, "half", g->pairs->element));
    append(g, &text, "$s $c = $c;\n", copy->element->name, copy->name, parts[i].text);
  }
  if (chance(g, 25)) append(g, &text, "$c", statements(g, 1));
  for (int i = 0; i < 2; ++i) {
    expression other = value_of(g, &g->variables[outer.end + !i], 0);
    expression sum = operate(g, OKL_SUBTRACT, other, any_expression(g, below(g, 2)));
    append(g, &text, "$c = $x;\n", parts[i].text, convertible(g, sum, scalar_of(g->pairs->element)));
  }
  show_variables(g, outer, before);
  return text;
}

static bool is_flat_table(const generator *g, const variable *v, const void *wanted) {
  return v->columns && is_readable(g, v, wanted);
}

/* With a shift, the first lane is inactive, and its subscripts are negative. */
code read_columns(generator *g) {
  variable *table = find_variable(g, is_flat_table, NULL);
  if (!table) return NO_CODE;
  scope outer = g->scope;
  expression lane = g->grid.coordinates[0];
  int shift = chance(g, 30) ? between(g, 1, table->columns) : 0;
  expression start =
      operate(g, OKL_SUBTRACT, operate(g, OKL_MULTIPLY, lane, integer(g, table->columns)), integer(g, shift));
  code text = sum_from(g, table, start, table->columns);
  append(g, &text, "$c", observe_variables(g, outer.end));
  g->scope = outer;
  return shift ? compose(g, "if ($e != 0) {\n$c}\n", lane, text) : text;
}

static code write_in_trip(generator *g, place target) {
  code text = compose(g, "$c = $c;\n", target.text, value_for(g, target, 1));
  if (chance(g, 60)) return text;
  scope outer = g->scope;
  expression c;
  code head = chance(g, 50) ? open_short_loop(g, 2, &c) : compose(g, "if ($x) {\n", condition(g, 0));
  place part = field_of(g, target);
  append(g, &text, "$c$c;\n}\n", head, update(g, part, any_expression(g, 1)));
  g->scope = outer;
  return text;
}

code stride_over(generator *g, const variable *table, bool fills) {
  rights before[MAX_VARIABLES];
  scope outer = hide_lane_variables(g, before);
  int length = table->dimensions[0].length, lanes = g->grid.lane_count;
  okl_scalar type = PICK(g, okl_scalar, OKL_I32, OKL_I32, OKL_I32, OKL_U32, OKL_I64, OKL_U64);
  expression first = chance(g, 65) ? integer(g, 0) : index_or_constant(g, between(g, 1, 9));
  const char *k = new_name(g, "strider");
  range values = {first.range.low, first.range.low + length - 1};
  expression at = operate(g, OKL_SUBTRACT, value_of(g, add_index(g, k, type, values), 0), first);
  if (!fills) at = operate(g, OKL_REMAINDER, at, integer(g, lanes));
  expression end = index_or_constant(g, (int)values.high + 1);
  code body = write_in_trip(g, place_in(table, compose(g, "$c[$x]", table->name, at)));
  show_variables(g, outer, before);
  return compose(g, "for ($s $s = $x; $s < $e; $s += $d) {\n$c}\n", okl_scalar_name(type), k,
                 operate(g, OKL_ADD, first, lane_number(g)), k, end, k, lanes, body);
}

/* ---- Choosing among them ---- */

code idiom(generator *g) {
  typedef code maker(generator *);
  return PICK(g, maker *, read_neighbours, write_neighbours, read_partner, sum_of_products, first_lanes,
              atomic_statement, read_unsigned, declare_lookup, sum_of_record, write_record)(g);
}

code short_statements(generator *g) {
  int first = g->scope.end;
  code text = chance(g, 60) ? sum_of_products(g) : chance(g, 30) ? first_lanes(g) : NO_CODE;
  if (chance(g, 50)) append(g, &text, "$c", write_record(g));
  if (g->scope.end > first) return compose(g, "$c$c", text, observe_variables(g, first));
  return compose(g, "$c$c", text, observe(g, any_expression(g, 1), first));
}

/* Where all lanes have an element, each may write its partner's. */
code fill_sink(generator *g) {
  const grid *shape = &g->grid;
  if (!g->sink) return NO_CODE;
  int lanes = (int)shape->lanes[0].range.high, run = lanes & -lanes;
  place target = place_in(g->sink, compose(g, "$c[$c]", g->sink->name, shape->id->name));
  if (run > 1 && shape->limit.range.low == shape->block_count * shape->lane_count && chance(g, 35))
    target.text = compose(g, "($c + ($c - $e))[$e ^ $e]", g->sink->name, shape->id->name,
                          shape->coordinates[0], shape->coordinates[0], butterfly_gap(g, run));
  return optional(g, compose(g, "$c = $c;\n", target.text, value_for(g, target, 1)));
}
