/* Finds the reads down a column of a @shared array, and points them at a transposed copy. */
#include "okl/emit/vector/transpose.h"

#include "okl/tree/build.h"

enum {
  MOST_COPY_BYTES = 64 << 10,
  MOST_RANK = 6,
  ASSUMED_TRIPS = 8,
  MOST_CANDIDATES = 64,
  FEWEST_FLAT_COLUMNS = 3
};

typedef struct write_search {
  okl_arena *arena;
  okl_copy_uses *uses;
} write_search;

static bool note_write(okl_node *node, void *context) {
  write_search *search = context;
  okl_symbol *target = okl_is_store(node) ? okl_variable_of(node->first_child) : NULL;
  if (target && target->storage == OKL_STORAGE_SHARED && !okl_map_get(&search->uses->is_written, target)) {
    okl_map_put(search->arena, &search->uses->is_written, target, target);
    okl_push(search->arena, &search->uses->written, target);
  }
  return true;
}

void okl_find_written_arrays(okl_unit *unit, okl_node *outermost, okl_copy_uses *uses) {
  okl_walk(outermost, note_write, &(write_search){&unit->arena, uses});
}

/* A load `array[...][lane][...]`, or its like in a flat array. */
typedef struct column_read {
  ir_value *load;
  ir_value *steps[MOST_RANK]; /* The OFFSET of each subscript. */
  int rank, lane_step;
  okl_transposed shape;
} column_read;

static bool match_subscripts(column_read *read, const okl_type *type) {
  ir_value *address = read->load->operands[0];
  for (int i = read->rank; i--; address = address->operands[0]) {
    if (address->kind != IR_OFFSET) return false;
    read->steps[i] = address;
  }
  read->lane_step = -1;
  for (int i = 0; i < read->rank; ++i, type = type->base) {
    const ir_value *subscript = read->steps[i]->operands[1];
    if (!ir_is_uniform(subscript)) {
      if (read->lane_step >= 0 || (ir_stride(subscript) != 1 && ir_stride(subscript) != -1)) return false;
      read->lane_step = i;
    }
    /* A subscript that runs past its end into the next row would land elsewhere in the copy. */
    if (i > 0 && read->lane_step >= 0 && (subscript->shape.low < 0 || subscript->shape.high >= type->length))
      return false;
    *(read->lane_step < 0    ? &read->shape.planes
      : read->lane_step == i ? &read->shape.rows
                             : &read->shape.columns) *= type->length;
  }
  return address->kind == IR_SYMBOL && read->shape.rows > 1 && read->shape.columns > 1;
}

/* An array of one dimension is seen as rows as long as the lanes' stride, as in `array[lane * N + m]`. */
static bool match_flat(column_read *read, const okl_type *type) {
  ir_value *address = read->steps[0] = read->load->operands[0];
  if (address->kind != IR_OFFSET || address->operands[0]->kind != IR_SYMBOL ||
      !okl_ir_is_exact(address->operands[1]))
    return false;
  int64_t columns = ir_stride(address->operands[1]);
  if (columns < FEWEST_FLAT_COLUMNS || columns >= type->length || type->length % columns) return false;
  read->shape.columns = columns;
  read->shape.rows = type->length / columns;
  return true;
}

static bool match_read(const okl_transposer *transposer, ir_value *load, const okl_copy_uses *uses,
                       column_read *read) {
  if (load->kind != IR_LOAD || load->serial || okl_ir_access_kind(load) != IR_STRIDED) return false;
  okl_symbol *array = okl_ir_root_symbol(load->operands[0]);
  if (!array || array->storage != OKL_STORAGE_SHARED || !okl_size_of(array->type) ||
      okl_map_get(&uses->is_written, array))
    return false;
  const okl_symbol_facts *facts = okl_facts_of(transposer->survey, array);
  *read = (column_read){.load = load, .shape = {.array = array, .planes = 1, .rows = 1, .columns = 1}};
  const okl_type *element = array->type;
  for (; element->kind == OKL_TYPE_ARRAY; element = element->base) ++read->rank;
  return !facts->address_taken && !facts->used_by_block && element->kind == OKL_TYPE_SCALAR &&
         okl_size_of(element) >= 4 && read->rank <= MOST_RANK &&
         (read->rank == 1 ? match_flat(read, array->type) : match_subscripts(read, array->type));
}

static okl_transposed *find_copy(const okl_transposed_list *copies, const okl_transposed *shape) {
  okl_each (copy, copies)
    if ((*copy)->array == shape->array && (*copy)->planes == shape->planes && (*copy)->rows == shape->rows)
      return *copy;
  return NULL;
}

static okl_transposed *obtain_copy(okl_transposer *transposer, const okl_transposed *shape) {
  okl_unit *unit = transposer->survey->unit;
  okl_transposed_list *copies =
      okl_map_record(&unit->arena, &transposer->copies_of, shape->array, sizeof *copies);
  okl_transposed *copy = find_copy(copies, shape);
  int64_t bytes = okl_size_of(shape->array->type);
  if (copy || transposer->bytes + bytes > MOST_COPY_BYTES) return copy;
  transposer->bytes += bytes;
  copy = okl_arena_new(&unit->arena, okl_transposed);
  *copy = *shape;
  copy->id = ++transposer->count;
  copy->copy = okl_symbol_like(unit, shape->array, "_transposed", shape->array->type);
  copy->copy->storage = OKL_STORAGE_SHARED;
  okl_push(&unit->arena, copies, copy);
  return copy;
}

/* All lanes have one column, which is that of any lane. The last has no negative subscript, even if it is
 * inactive. */
static ir_value *flat_subscript(ir_region *region, const column_read *read, const okl_transposed *copy) {
  ir_value *columns = okl_ir_constant(region, OKL_I64, copy->columns),
           *rows = okl_ir_constant(region, OKL_I64, copy->rows);
  ir_value *lane = okl_ir_insert_before(read->load, okl_ir_new(region, IR_CONVERT, OKL_I64, region->lane));
  ir_value *load = read->load, *last = okl_ir_constant(region, OKL_I64, region->lane->shape.high);
  ir_value *to_end = okl_ir_compute_before(region, load, OKL_SUBTRACT, last, lane);
  ir_value *ahead = okl_ir_compute_before(region, load, OKL_MULTIPLY, to_end, columns);
  ir_value *at_end = okl_ir_compute_before(region, load, OKL_ADD, read->steps[0]->operands[1], ahead);
  ir_value *last_row = okl_ir_compute_before(region, load, OKL_DIVIDE, at_end, columns);
  ir_value *row = okl_ir_compute_before(region, load, OKL_SUBTRACT, last_row, to_end);
  ir_value *column = okl_ir_compute_before(region, load, OKL_REMAINDER, at_end, columns);
  ir_value *start = okl_ir_compute_before(region, load, OKL_MULTIPLY, column, rows);
  return okl_ir_compute_before(region, load, OKL_ADD, start, row);
}

static void redirect(ir_region *region, const column_read *read, const okl_transposed *copy) {
  ir_value *address = okl_ir_new(region, IR_SYMBOL, OKL_U64, NULL);
  address->is_pointer = true;
  address->symbol = copy->copy;
  if (read->rank == 1)
    address =
        okl_ir_insert_before(read->load, okl_ir_offset(region, address, flat_subscript(region, read, copy),
                                                       read->steps[0]->scale));
  for (int i = 0; read->rank > 1 && i < read->rank; ++i) {
    int64_t scale = read->steps[i]->scale;
    if (i == read->lane_step) scale /= copy->columns;
    else if (i > read->lane_step) scale *= copy->rows;
    address =
        okl_ir_insert_before(read->load, okl_ir_offset(region, address, read->steps[i]->operands[1], scale));
  }
  read->load->operands[0] = address;
}

bool okl_transpose_reads(okl_transposer *transposer, ir_region *region, int64_t row_count,
                         okl_copy_uses *uses) {
  okl_arena *arena = &region->unit->arena;
  int64_t lanes = ir_count(region->lane);
  OKL_LIST(column_read) reads = {0};
  okl_map reads_of = {0};
  ir_each_within (value, &region->body) {
    column_read read;
    if (!match_read(transposer, value, uses, &read)) continue;
    okl_push(arena, &reads, read);
    double *count = okl_map_record(arena, &reads_of, read.shape.array, sizeof *count);
    *count += (double)okl_ir_frequency(value, ASSUMED_TRIPS) *
              (double)(lanes < read.shape.rows ? lanes : read.shape.rows) * (double)row_count;
  }
  bool changed = false;
  okl_each (read, &reads) {
    const okl_transposed *shape = &read->shape;
    const double *count = okl_map_get(&reads_of, shape->array);
    bool pays = 2 * *count >= (double)(shape->planes * shape->rows * shape->columns) &&
                uses->read.count < MOST_CANDIDATES;
    okl_transposed *copy = pays ? obtain_copy(transposer, shape) : NULL;
    if (!copy) continue;
    if (!find_copy(&uses->read, copy)) okl_push(arena, &uses->read, copy);
    redirect(region, read, copy);
    changed = true;
  }
  return changed;
}
