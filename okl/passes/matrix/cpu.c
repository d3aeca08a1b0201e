/* An @mma in the vector form. A function of ours keeps a few rows of sums, a few vectors wide, in registers
 * through all of the depth. Loops of lanes first copy what does not lie in memory as it needs. */
#include "okl/passes/matrix/writer.h"

typedef okl_matrix_writer writer;

enum {
  MOST_ROWS = 6,            /* Of sums. With a row of the right factor and one element of the left, */
  REGISTERS_PER_VECTOR = 8, /* each vector of width then takes this many. */
  FEWEST_ROWS = 4,          /* That still hide a multiply-add's latency. */
  SHORT_TILE = 48,
  CACHE_LINE = 64,
  MOST_BYTES_IN_PLACE = 16 << 10 /* A right factor that fits the first cache gains nothing by panels. */
};

/* A matrix in memory whose rows are `step` elements apart. */
typedef struct rows {
  okl_node *first, *step; /* An lvalue, and a long. */
  okl_symbol *copy;       /* The array of ours that it is, or NULL. */
} rows;

typedef struct blocking {
  const okl_type *real;
  int rows, columns; /* Of the sums in registers. */
  int panel;         /* Its elements. One spare row keeps panels out of each other's cache sets. */
} blocking;

/* Rows past the last are wasted work, which fewer at a time may save. */
static int choose_rows(int height) {
  if (height <= SHORT_TILE && height % FEWEST_ROWS == 0 && height % MOST_ROWS) return FEWEST_ROWS;
  return okl_parts_for(height, okl_parts_for(height, MOST_ROWS));
}

static blocking choose_blocking(const writer *w) {
  const okl_vector_unit *cpu = &w->unit->request->vector;
  const okl_type *real = okl_scalar_type(w->target->type->scalar);
  int lanes = cpu->bytes / (int)okl_size_of(real);
  int columns = lanes * (cpu->registers / REGISTERS_PER_VECTOR);
  while (columns > 2 && columns / 2 >= w->ranges[OKL_COLUMN].most) columns /= 2;
  return (blocking){real, choose_rows(w->ranges[OKL_ROW].most), columns,
                    (w->ranges[OKL_DEPTH].most + 1) * columns};
}

/* ---- The function ---- */

/* Rows past the last repeat it, and so store the same sums again. */
static const char definition[] =
    "static inline __attribute__((always_inline)) void %s(%s *c, long c_step, const %s *a, long a_step,\n"
    "    const %s *b, long b_step, long panel, int rows, int columns, int depth, int overwrites) {\n"
    "  typedef %s real;\n"
    "  enum { height = %d, width = %d };\n"
    "  typedef real row __attribute__((ext_vector_type(width), aligned(sizeof(real)), may_alias));\n"
    "  typedef _Bool mask __attribute__((ext_vector_type(width)));\n"
    "#pragma nounroll\n"
    "  for (long i = 0; i < rows; i += height) {\n"
    "    long at[height];\n"
    "#pragma unroll\n"
    "    for (int r = 0; r < height; ++r) at[r] = i + r < rows ? i + r : rows - 1;\n"
    "#pragma nounroll\n"
    "    for (long j = 0; j < columns; j += width) {\n"
    "      const real *right = b + j / width * panel;\n"
    "      const bool is_whole = j + width <= columns;\n"
    "      const mask inside = __builtin_convertvector((row){%s} < (real)(columns - j), mask);\n"
    "      row sums[height];\n"
    "#pragma unroll\n"
    "      for (int r = 0; r < height; ++r) {\n"
    "        real *sum = c + at[r] * c_step + j;\n"
    "        if (overwrites) sums[r] = 0;\n"
    "        else sums[r] = is_whole ? *(row *)sum : __builtin_masked_load(inside, sum, (row)0);\n"
    "      }\n"
    "#pragma unroll 4\n"
    "      for (long k = 0; k < depth; ++k) {\n"
    "        const row factors = *(const row *)(right + k * b_step);\n"
    "#pragma unroll\n"
    "        for (int r = 0; r < height; ++r)\n"
    "          sums[r] = __builtin_elementwise_fma((row)a[at[r] * a_step + k], factors, sums[r]);\n"
    "      }\n"
    "#pragma unroll\n"
    "      for (int r = 0; r < height; ++r) {\n"
    "        real *sum = c + at[r] * c_step + j;\n"
    "        if (is_whole) *(row *)sum = sums[r];\n"
    "        else __builtin_masked_store(inside, sums[r], sum);\n"
    "      }\n"
    "    }\n"
    "  }\n"
    "}\n";

static okl_supplied_builtin multiplier(const writer *w, blocking block) {
  okl_arena *arena = &w->unit->arena;
  const char *real = okl_scalar_name(block.real->scalar);
  const char *name = okl_format(arena, "okl_multiply_%s_%dx%d", real, block.rows, block.columns);
  okl_text numbers = {.arena = arena};
  for (int lane = 0; lane < block.columns; ++lane) okl_text_format(&numbers, "%s%d", lane ? ", " : "", lane);
  double products = (double)w->ranges[OKL_ROW].most * w->ranges[OKL_COLUMN].most * w->ranges[OKL_DEPTH].most;
  return (okl_supplied_builtin){
      .builtin.name = name,
      .definition = okl_format(arena, definition, name, real, real, real, real, block.rows, block.columns,
                               okl_text_string(&numbers)),
      .instructions = products * (double)okl_size_of(block.real) / w->unit->request->vector.bytes};
}

/* ---- Its operands ---- */

static okl_symbol *declare_copy(const writer *w, const char *name, int length) {
  okl_symbol *copy = okl_matrix_array(w, name, w->target->type, length);
  copy->storage = OKL_STORAGE_SHARED;
  copy->is_made_shared = true;
  return copy;
}

static okl_node *wide(const writer *w, int64_t value) {
  return okl_make_integer(w->unit, OKL_I64, value, w->at);
}

/* What an integer gains when the index of `axis` gains one. NULL if that is not the same everywhere. */
static okl_node *step_of(const writer *w, const okl_node *node, okl_matrix_axis axis) {
  okl_unit *unit = w->unit;
  if (!okl_matrix_varies(w, node)) return wide(w, 0);
  if (!okl_is_integer_type(node->type) || !okl_is_signed(node->type->scalar)) return NULL;
  if (node->kind == OKL_NODE_VARIABLE) return wide(w, node->symbol == w->ranges[axis].index);
  const okl_node *left = node->first_child, *right = left->next;
  if (node->kind == OKL_NODE_CAST)
    return okl_size_of(node->type) >= okl_size_of(left->type) ? step_of(w, left, axis) : NULL;
  if (node->kind != OKL_NODE_BINARY || node->op > OKL_MULTIPLY) return NULL;
  okl_node *steps[] = {step_of(w, left, axis), step_of(w, right, axis)};
  if (!steps[0] || !steps[1]) return NULL;
  if (node->op != OKL_MULTIPLY) return okl_arithmetic(unit, steps[0], node->op, steps[1]);
  bool left_varies = okl_matrix_varies(w, left);
  if (left_varies && okl_matrix_varies(w, right)) return NULL;
  okl_node *step = steps[!left_varies];
  return okl_is_integer(step, 0)
             ? step
             : okl_arithmetic(unit, step, OKL_MULTIPLY, okl_clone(unit, left_varies ? right : left));
}

/* The same for the address of an lvalue, in units of the sum's type. */
static okl_node *distance_of(const writer *w, const okl_node *place, okl_matrix_axis axis) {
  if (!okl_matrix_varies(w, place)) return wide(w, 0);
  if (place->kind != OKL_NODE_INDEX) return NULL;
  const okl_node *base = place->first_child;
  okl_node *outer = okl_is_array_decay(base)     ? distance_of(w, base->first_child, axis)
                    : okl_matrix_varies(w, base) ? NULL
                                                 : wide(w, 0);
  okl_node *step = step_of(w, base->next, axis);
  if (!outer || !step) return NULL;
  int64_t size = okl_size_of(place->type) / okl_size_of(w->target->type);
  return okl_arithmetic(w->unit, outer, OKL_ADD, okl_arithmetic(w->unit, step, OKL_MULTIPLY, wide(w, size)));
}

static bool may_fault(const okl_node *node, const void *unused) {
  (void)unused;
  bool is_read = (node->kind == OKL_NODE_INDEX || node->kind == OKL_NODE_DEREFERENCE) &&
                 node->type->kind != OKL_TYPE_ARRAY;
  return is_read || node->kind == OKL_NODE_CALL || okl_may_divide_by_zero(node);
}

/* Whether an element's address can be computed even if the part turns out to have none. */
static bool always_has_address(const writer *w, const okl_node *part, okl_matrix_axis down,
                               okl_matrix_axis along) {
  if (!w->ranges[down].count && !w->ranges[along].count) return true;
  okl_each_child (operand, part)
    if (okl_search(operand, may_fault, NULL)) return false;
  return true;
}

/* `first` is NULL unless the part is evenly spaced rows of adjacent elements. */
static rows find_in_place(const writer *w, const okl_node *part, okl_matrix_axis down,
                          okl_matrix_axis along) {
  okl_node *step = distance_of(w, part, down), *gap = distance_of(w, part, along);
  if (!step || !gap || !okl_is_integer(gap, 1) || part->type->qualifiers & OKL_VOLATILE ||
      !always_has_address(w, part, down, along))
    return (rows){0};
  okl_matrix_place origin = {0};
  origin.at[down] = origin.at[along] = okl_matrix_let(w, "zero", okl_matrix_number(w, 0));
  return (rows){okl_matrix_part(w, part, origin), step, NULL};
}

/* Finds a part that depends on the row and on `axis`: where it is, or else in a new array. */
static rows find_rows(const writer *w, const okl_node *part, okl_matrix_axis axis, const char *name) {
  rows found = find_in_place(w, part, OKL_ROW, axis);
  if (found.first) return found;
  int line = CACHE_LINE / (int)okl_size_of(part->type), step = w->ranges[axis].most;
  if (step > line)
    step = (okl_parts_for(step, line) | 1) * line; /* Rows then fall in different cache sets. */
  okl_symbol *copy = declare_copy(w, name, w->ranges[OKL_ROW].most * step);
  return (rows){okl_matrix_element(w, copy, okl_matrix_number(w, 0)), wide(w, step), copy};
}

static void copy_rows(const writer *w, rows matrix, const okl_node *part, okl_matrix_axis axis,
                      bool is_back) {
  okl_matrix_place place = {0};
  okl_symbol *row = place.at[OKL_ROW] = okl_matrix_index(w, OKL_ROW);
  okl_symbol *along = place.at[axis] = okl_matrix_index(w, axis);
  writer all = okl_matrix_inner(w, row, okl_matrix_count(w, OKL_ROW), w->ranges[OKL_ROW].most, 1);
  writer lane = okl_matrix_inner(&all, along, okl_matrix_count(w, axis), w->ranges[axis].most, 0);
  okl_node *theirs = okl_matrix_part(w, part, place);
  okl_node *ours = okl_matrix_element(
      w, matrix.copy,
      okl_matrix_join(w, okl_matrix_use(w, row), (int)matrix.step->value.i, okl_matrix_use(w, along)));
  okl_matrix_assign(&lane, is_back ? theirs : ours, is_back ? ours : theirs);
}

/* Fills row `k` of a panel. A ragged one ends in zeros. */
static void fill_panel(const writer *w, blocking block, okl_symbol *panels, okl_symbol *panel, okl_symbol *k,
                       bool is_ragged) {
  okl_symbol *x = okl_matrix_counter(w, "x");
  writer lane = okl_matrix_inner(w, x, okl_matrix_number(w, block.columns), block.columns, 0);
  okl_symbol *column = okl_matrix_let(
      &lane, "column", okl_matrix_join(w, okl_matrix_use(w, panel), block.columns, okl_matrix_use(w, x)));
  okl_node *value = okl_matrix_part(w, w->factors[OKL_COLUMN], (okl_matrix_place){{NULL, column, k}});
  okl_node *within = okl_matrix_join(w, okl_matrix_use(w, k), block.columns, okl_matrix_use(w, x));
  okl_matrix_assign(
      &lane, okl_matrix_element(w, panels, okl_matrix_join(w, okl_matrix_use(w, panel), block.panel, within)),
      okl_matrix_choice(w, is_ragged ? okl_matrix_in_range(w, OKL_COLUMN, column) : NULL, value,
                        okl_make_integer(w->unit, block.real->scalar, 0, w->at)));
}

static okl_node *split_columns(const writer *w, okl_operator op, blocking block) {
  return okl_arithmetic(w->unit, okl_matrix_count(w, OKL_COLUMN), op, okl_matrix_number(w, block.columns));
}

static okl_symbol *make_panels(const writer *w, blocking block) {
  okl_symbol *panels =
      declare_copy(w, "panels", okl_parts_for(w->ranges[OKL_COLUMN].most, block.columns) * block.panel);
  okl_symbol *k = okl_matrix_index(w, OKL_DEPTH), *panel = okl_matrix_counter(w, "panel");
  writer row = okl_matrix_for(w, k, okl_matrix_count(w, OKL_DEPTH), 0);
  if (w->ranges[OKL_COLUMN].most >= block.columns) {
    writer whole = okl_matrix_for(&row, panel, split_columns(w, OKL_DIVIDE, block), 0);
    fill_panel(&whole, block, panels, panel, k, false);
  }
  okl_node *rest = split_columns(w, OKL_REMAINDER, block);
  if (okl_is_integer(rest, 0)) return panels;
  writer ragged = okl_matrix_if(&row, w->ranges[OKL_COLUMN].count ? rest : NULL, NULL);
  fill_panel(&ragged, block, panels, okl_matrix_let(&ragged, "last", split_columns(w, OKL_DIVIDE, block)), k,
             true);
  return panels;
}

static rows find_right(const writer *w, blocking block) {
  const okl_matrix_range *columns = &w->ranges[OKL_COLUMN];
  bool may_stay = !columns->count && columns->most % block.columns == 0 &&
                  okl_size_of(block.real) * columns->most * w->ranges[OKL_DEPTH].most <= MOST_BYTES_IN_PLACE;
  rows found = may_stay ? find_in_place(w, w->factors[OKL_COLUMN], OKL_DEPTH, OKL_COLUMN) : (rows){0};
  if (found.first) return found;
  okl_symbol *panels = make_panels(w, block);
  return (rows){okl_matrix_element(w, panels, okl_matrix_number(w, 0)), wide(w, block.columns), panels};
}

static okl_node *address_to_read(const writer *w, okl_node *element) {
  const okl_type *pointer = okl_pointer_to(w->unit, okl_qualified(w->unit, element->type, OKL_CONST));
  return okl_make_cast(w->unit, pointer, okl_make_address(w->unit, element));
}

void okl_write_vector_product(const writer *w) {
  okl_unit *unit = w->unit;
  blocking block = choose_blocking(w);
  rows sums = find_rows(w, w->target, OKL_COLUMN, "sums");
  rows left = find_rows(w, w->factors[OKL_ROW], OKL_DEPTH, "left");
  if (sums.copy && !w->loops->overwrites) copy_rows(w, sums, w->target, OKL_COLUMN, false);
  if (left.copy) copy_rows(w, left, w->factors[OKL_ROW], OKL_DEPTH, false);
  rows right = find_right(w, block);
  okl_node *arguments[] = {okl_make_address(unit, sums.first),
                           okl_clone(unit, sums.step),
                           address_to_read(w, left.first),
                           left.step,
                           address_to_read(w, right.first),
                           right.step,
                           wide(w, right.copy ? block.panel : block.columns),
                           okl_matrix_count(w, OKL_ROW),
                           okl_matrix_count(w, OKL_COLUMN),
                           okl_matrix_count(w, OKL_DEPTH),
                           okl_matrix_number(w, w->loops->overwrites)};
  okl_node *call = okl_matrix_call(w, multiplier(w, block), okl_void_type(), arguments,
                                   sizeof arguments / sizeof(okl_node *));
  okl_matrix_add(w, okl_node_new(unit, OKL_NODE_EXPRESSION, NULL, w->at, call));
  if (sums.copy) copy_rows(w, sums, w->target, OKL_COLUMN, true);
}
