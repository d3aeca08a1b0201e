/* A whole program: its types, grid, arguments and data. */
#include "tests/random/generator.h"

#include <math.h>
#include <string.h>

enum { MAX_LANES = 300, MANY_ITEMS = 3000 };

/* The suffixes of min and max are okl_scalars. */
const char reference_prelude[] =
    "#include <math.h>\n#include <stdbool.h>\n#include <stddef.h>\n"
    "#define EXTREMES(n, T) \\\n"
    "  static T min_##n(T a, T b) { return b < a || a != a ? b : a; } \\\n"
    "  static T max_##n(T a, T b) { return b > a || a != a ? b : a; }\n"
    "EXTREMES(5, int) EXTREMES(6, unsigned) EXTREMES(7, long) EXTREMES(8, unsigned long)\n"
    "EXTREMES(9, float) EXTREMES(10, double)\n"
    "typedef struct { double x, y, z, w; } double4;\n"
    "typedef struct { float x, y, z, w; } float4;\n"
    "typedef struct { int x, y; } int2;\n";

static void add_field(element *type, const char *name, okl_scalar scalar) {
  int bytes = okl_scalar_bytes(scalar), offset = (type->bytes + bytes - 1) / bytes * bytes;
  type->fields[type->field_count++] = (struct field){name, scalar, offset};
  type->bytes = offset + bytes;
}

static void choose_types(generator *g) {
  static const char *const names[] = {".x", ".y", ".z", ".w"};
  g->favourite_real = chance(g, 50) ? OKL_F32 : OKL_F64;
  for (okl_scalar scalar = 0; scalar < OKL_SCALAR_COUNT; ++scalar) {
    g->scalars[scalar].name = okl_scalar_name(scalar);
    add_field(&g->scalars[scalar], "", scalar);
  }
  element *vector = &g->records[0], *record = &g->records[1];
  okl_scalar scalar = chance(g, 80) ? g->favourite_real : OKL_I32;
  vector->name = scalar == OKL_F64 ? "double4" : scalar == OKL_F32 ? "float4" : "int2";
  for (int i = 0; i < (scalar == OKL_I32 ? 2 : 4); ++i) add_field(vector, names[i], scalar);

  record->name = okl_format(g->arena, "record_%u", g->program->seed);
  int alignment = 1;
  g->file_scope = compose(g, "typedef struct {");
  for (int i = 0, count = between(g, 2, 3); i < count; ++i) {
    add_field(record, names[i], scalar = random_scalar(g));
    if (okl_scalar_bytes(scalar) > alignment) alignment = okl_scalar_bytes(scalar);
    append(g, &g->file_scope, " $s $s;", okl_scalar_name(scalar), names[i] + 1);
  }
  record->bytes = (record->bytes + alignment - 1) / alignment * alignment;
  append(g, &g->file_scope, " } $s;\n", record->name);
}

/* What the kernel's first line declares, and the reference's first lines. */
static void add_parameter(generator *g, code declaration, const char *value) {
  append(g, &g->parameters, "`$s``$c`` = $s;\n`", *g->parameters.okl ? ", " : "", declaration, value);
}

static expression integer_argument(generator *g, int value) {
  okl_scalar type = chance(g, 85) ? OKL_I32 : OKL_I64;
  variable *v = add_index(g, new_name(g, "n"), type, (range){value, value});
  g->program->scalars[g->program->scalar_count++] = okl_arg_signed(value);
  add_parameter(g, compose(g, "`const ``$s $c", v->element->name, v->name), integer(g, value).text.c);
  append(g, &g->arguments_note, " $c=$d", v->name, value);
  return value_of(g, v, 0);
}

static void add_real_argument(generator *g) {
  variable *v = add_variable(g, new_variable(g, "alpha", &g->scalars[g->favourite_real]));
  double value = between(g, -300, 300) / 97.0;
  const char *text = okl_format(g->arena, "%.17g", value);
  g->program->scalars[g->program->scalar_count++] = okl_arg_real(value);
  add_parameter(g, compose(g, "$s $c", v->element->name, v->name), text);
  append(g, &g->arguments_note, " $c=$s", v->name, text);
}

static expression extent(generator *g, int value, int percent_at_run_time) {
  return chance(g, percent_at_run_time) ? integer_argument(g, value) : integer(g, value);
}

static void choose_grid(generator *g) {
  grid *shape = &g->grid;
  shape->is_plain = chance(g, 50);
  shape->outer_depth = PICK(g, int, 0, 1, 1, 1, 1, 2, 3);
  shape->inner_depth = shape->outer_depth ? PICK(g, int, 1, 1, 1, 2, 2, 2, 3) : PICK(g, int, 1, 1, 2);
  if (shape->is_plain && chance(g, 45)) shape->inner_depth = 2;
  shape->numbered = chance(g, shape->is_plain ? 15 : 40);
  shape->block_count = shape->lane_count = 1;
  int size = 1;
  for (int axis = 0; axis < 3; ++axis) {
    int room = MAX_LANES / shape->lane_count;
    if (axis == 0 || chance(g, 60)) /* The others are square. */
      size = chance(g, 40) ? PICK(g, int, 2, 4, 8, 8, 16, 32, 64) : between(g, 1, chance(g, 55) ? 12 : 70);
    if (shape->is_plain && shape->inner_depth > 1 && chance(g, 60)) size = between(g, 2, 10);
    if (shape->inner_depth == 1 && chance(g, 30)) size = PICK(g, int, 96, 128, 150, 256);
    if (size > room) size = between(g, 1, room);
    bool used = axis < shape->inner_depth;
    shape->lanes[axis] = used ? extent(g, size,
                                       !shape->outer_depth ? 85
                                       : shape->is_plain   ? 12
                                                           : 25)
                              : integer(g, 1);
    shape->lane_count *= (int)shape->lanes[axis].range.high;
  }
  for (int axis = 0; axis < 3; ++axis) {
    int most = shape->outer_depth > 1 ? 2
               : chance(g, 60)        ? 4
                                      : MANY_ITEMS / shape->lane_count; /* For threads. */
    shape->blocks[axis] = axis < shape->outer_depth ? extent(g, between(g, 1, most), 70) : integer(g, 1);
    shape->block_count *= (int)shape->blocks[axis].range.high;
  }
  int missing = chance(g, shape->is_plain ? 15 : 45) ? below(g, shape->lane_count) : 0;
  shape->limit = integer_argument(g, shape->block_count * shape->lane_count - missing);
  shape->stride = integer_argument(g, between(g, 2, 4));
  shape->divisor = integer_argument(g, chance(g, 80) ? between(g, 8, 50) : PICK(g, int, 1, 3, 7, -2, -20));
}

static okl_value random_value(generator *g, okl_scalar type, range values, bool special) {
  if (okl_is_real(type)) {
    double value = between(g, -400000, 400000) / 65521.0;
    if (special && chance(g, 10))
      value = PICK(g, double, 0.0, -0.0, 1, 2.5, 1e-40, 1e30, INFINITY, -INFINITY, NAN);
    return type == OKL_F32 ? (okl_value){.f32 = (float)value} : (okl_value){.f64 = value};
  }
  if (values.low <= 0 && values.high > 1000 && chance(g, 50)) values = (range){values.low ? -9 : 0, 9};
  wide value = values.low + random_bits(g) % (values.high - values.low + 1);
  return (okl_value){
      .u = (uint64_t)(special && chance(g, 10) ? PICK(g, wide, values.low, values.high) : value)};
}

static char *random_contents(generator *g, variable v, int count) {
  const element *type = v.element;
  char *data = okl_arena_alloc(g->arena, (size_t)count * (size_t)type->bytes);
  bool special = chance(g, 20);
  for (int i = 0; i < count; ++i) {
    for (const struct field *f = type->fields; f < type->fields + type->field_count; ++f) {
      range values = is_record(type) ? range_of(f->scalar)
                     : v.sums        ? (range){-SUM_START, SUM_START}
                                     : v.range;
      okl_value value = random_value(g, f->scalar, values, special);
      if (v.rights == TALLY && okl_is_real(f->scalar))
        value = okl_convert(random_value(g, OKL_I32, values, false), OKL_I32, f->scalar);
      memcpy(data + i * type->bytes + f->offset, &value, (size_t)okl_scalar_bytes(f->scalar));
    }
  }
  return data;
}

/* Makes `v` a name for the last buffer. */
static void add_pointer(generator *g, variable v, bool is_only_name) {
  program *p = g->program;
  int last = p->buffer_count - 1, count = p->buffers[last].count;
  code declaration = compose(g, "`$s``$s$s *$c", is_only_name && chance(g, 50) ? "@restrict " : "",
                             v.rights == READ ? "const " : "", v.element->name, v.name);
  add_parameter(g, declaration, okl_format(g->arena, "(void *)buffers[%d]", last));
  append(g, &g->arguments_note, " $c[$d]", v.name, count);
  p->buffer_of_pointer[p->pointer_count++] = last;
  add_dimension(&v, count, 0, ANYONE);
  add_variable(g, v);
}

/* Returns its random contents. One that is written sometimes gets two names. */
static char *add_buffer(generator *g, variable v, int count) {
  program *p = g->program;
  char *data = random_contents(g, v, count);
  p->buffers[p->buffer_count++] = (buffer){v.name.okl, v.element, count, data};
  bool has_alias = v.rights >= OWN && chance(g, 15);
  add_pointer(g, v, !has_alias);
  v.name = compose(g, "$c_alias", v.name);
  if (has_alias) add_pointer(g, v, false);
  return data;
}

static variable device_variable(generator *g, const char *stem, const element *type, level where,
                                rights allowed) {
  variable v = new_variable(g, stem, type);
  v.level = where, v.rights = allowed, v.is_output = allowed == OWN;
  return v;
}

static void add_inputs(generator *g, int limit) {
  for (int i = between(g, 2, 3); i > 0; --i) {
    variable input = device_variable(g, "in", random_element(g), BLOCK, READ);
    choose_range(g, &input);
    add_buffer(g, input, PICK(g, int, limit, limit, limit + 2, 3 * limit, g->grid.lane_count));
  }
  variable map = device_variable(g, "map", &g->scalars[OKL_I32], BLOCK, READ);
  map.range = (range){0, limit - 1};
  int *order = (int *)add_buffer(g, map, limit);
  for (int i = 0; i < limit; ++i) order[i] = i;
  shuffle(g, order, limit);
  g->permutation = &g->variables[g->scope.end - 1];
}

static void add_outputs(generator *g, int limit) {
  for (int i = between(g, 2, 3); i > 0; --i) {
    variable output =
        device_variable(g, "out", i == 1 ? &g->scalars[g->favourite_real] : random_element(g), LANE, OWN);
    output.layout = below(g, g->grid.is_plain ? 20 : 8);
    output.copies = chance(g, g->grid.is_plain ? 80 : 65) ? 1 : between(g, 2, 4);
    add_buffer(g, output, limit * output.copies);
  }
  if (g->grid.outer_depth && chance(g, 30))
    add_buffer(g, device_variable(g, "per_block", random_element(g), BLOCK, OWN), g->grid.block_count);
  for (int i = PICK(g, int, 0, 0, 1, 1, 2); i > 0; --i) {
    okl_scalar type = (okl_scalar)between(g, OKL_I32, OKL_F64);
    variable tally = device_variable(g, "tally", &g->scalars[type], BLOCK, TALLY);
    tally.tally_op = random_tally_op(g, type);
    if (tally.tally_op == OKL_ADD) tally.range = (range){0, 9};
    add_buffer(g, tally, chance(g, 30) ? 1 : between(g, 2, chance(g, 80) ? 9 : limit + 2));
  }
  if (g->grid.is_plain && g->program->seed % 4 == 2) {
    variable pairs = device_variable(g, "pairs", &g->scalars[between(g, OKL_I32, OKL_F64)], LANE, HIDDEN);
    add_buffer(g, pairs, 2 * limit);
    g->pairs = &g->variables[g->scope.end - 1];
  }
  if (g->program->seed % 8 == 5) {
    choose_totals(g);
    variable totals = device_variable(g, "totals", g->totals.element, BLOCK, HIDDEN);
    totals.name = (code){"totals", "totals"};
    add_buffer(g, totals, TOTALS + g->grid.block_count);
  }
  if (chance(g, 60)) {
    const element *type = chance(g, 60) ? &g->scalars[g->favourite_real] : random_element(g);
    add_buffer(g, device_variable(g, "sink", type, LANE, HIDDEN), limit);
    g->sink = &g->variables[g->scope.end - 1];
  }
}

static void add_table(generator *g) {
  variable v = new_variable(g, "table", &g->scalars[g->favourite_real]);
  v.name = compose(g, "$c_$d", v.name, (int)g->program->seed);
  v.rights = READ;
  add_dimension(&v, between(g, 2, 20), 0, ANYONE);
  append(g, &g->file_scope, "const $s $c[] = {", v.element->name, v.name);
  for (int i = 0; i < v.dimensions[0].length; ++i)
    append(g, &g->file_scope, "$x, ", real(g, g->favourite_real, between(g, -99, 99) / 10.0));
  append(g, &g->file_scope, "$s", "};\n");
  add_variable(g, v);
}

static code kernel_body(generator *g) {
  code text = chance(g, 20) ? statements(g, between(g, 1, 2)) : NO_CODE;
  g->budget = between(g, 3, g->grid.is_plain ? 9 : 16);
  code nest = outer_nest(g);
  if (chance(g, 8)) nest = compose(g, "for (int pass = 0; pass < 2; ++pass) {\n$c}\n", nest);
  else if (g->budget > 0 && chance(g, 15)) append(g, &nest, "$c", outer_nest(g));
  return compose(g, "$c$c", text, nest);
}

const program *generate_program(okl_arena *arena, unsigned seed, const bool *omitted) {
  program *made = okl_arena_new(arena, program);
  generator *g = okl_arena_new(arena, generator);
  made->seed = seed;
  g->arena = arena, g->program = made, g->state = seed, g->omitted = omitted;
  g->parameters = g->arguments_note = g->lane_storage = NO_CODE;
  g->scope.trips = 1;
  g->budget = 3;
  choose_types(g);
  choose_grid(g);
  add_real_argument(g);
  add_inputs(g, (int)g->grid.limit.range.low);
  add_outputs(g, (int)g->grid.limit.range.low);
  if (chance(g, 20)) add_table(g);
  code body = kernel_body(g);
  code text = compose(g,
                      "// Seed $d:$c\n$c`@kernel void run($c) {\n`void reference_$d(char **buffers) {\n$c"
                      "int trip[4] = {0};\n`$c$c}\n",
                      (int)seed, g->arguments_note, g->file_scope, g->parameters, (int)seed, g->parameters,
                      g->lane_storage, body);
  made->kernel = indented(g, text.okl);
  made->reference = indented(g, text.c);
  return made;
}
