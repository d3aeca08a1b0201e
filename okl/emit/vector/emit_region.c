/* Prints the loops that take a region's lanes a gang at a time: whole vectors first, then the rest. */
#include "okl/emit/vector/emit.h"

enum { SHORTEST_SEGMENT = 8 }; /* No constant divisor is below this. */

/* `start` is the first lane's counter, or -1 for the variable okl_x. */
static void set_gang(ir_emitter *emitter, int64_t lanes, int64_t start) {
  emitter->columns = (int)((lanes + emitter->width - 1) / emitter->width);
  emitter->last_lanes = (int)(lanes - (int64_t)(emitter->columns - 1) * emitter->width);
  emitter->start = start;
  emitter->first_lane = start < 0 ? "okl_x" : ir_format(emitter, "%ldL", (long)start);
}

static void emit_gang(ir_emitter *emitter, const char *head, int64_t lanes, int64_t start) {
  set_gang(emitter, lanes, start);
  ir_open(emitter, "%s{", head);
  okl_ir_emit_body(emitter, (ir_mask){0});
  okl_ir_close(emitter);
}

static void emit_gang_loop(ir_emitter *emitter, long gang, long end) {
  enum { MOST_KEPT_GANGS = 64 };
  const ir_region *region = emitter->region;
  long start = region->lane->shape.low, gangs = (end - start) / gang;
  const char *head =
      ir_format(emitter, "for (long okl_x = %ld; okl_x < %ld; okl_x += %ld) ", start, end, gang);
  set_gang(emitter, gang, -1);
  emitter->wide_loop = gangs <= MOST_KEPT_GANGS && !emitter->all_serial ? region->wide_loop : NULL;
  if (emitter->wide_loop) {
    ir_open(emitter, "{");
    okl_ir_emit_passes(emitter, head, (int)gangs);
  }
  if (region->unrolls_gangs) ir_line(emitter, "#pragma unroll");
  else if (emitter->columns > 1) ir_line(emitter, "#pragma nounroll");
  emit_gang(emitter, head, gang, -1);
  if (emitter->wide_loop) okl_ir_close(emitter);
  emitter->wide_loop = NULL;
}

static void emit_constant_range(ir_emitter *emitter, int columns) {
  const ir_shape *lanes = &emitter->region->lane->shape;
  long gang = (long)columns * emitter->width, count = ir_count(emitter->region->lane), rest = count % gang;
  long end = lanes->high + 1 - rest;
  if (count - rest == gang) emit_gang(emitter, "", gang, lanes->low);
  else if (count > gang) emit_gang_loop(emitter, gang, end);
  if (rest) emit_gang(emitter, "", rest, end);
}

/* The variables that hold the next lane or row to run, and the one after the last. */
static const char *const next_names[IR_AXES] = {"okl_x", "okl_y"};
static const char *const end_names[IR_AXES] = {"okl_end", "okl_y_end"};

static const ir_value *counter_of(const ir_region *region, int axis) {
  return axis == IR_ACROSS_LANES ? region->lane : region->row;
}

static void emit_bound(ir_emitter *emitter, const ir_value *guard, int axis) {
  /* The difference of two longs may not fit one. */
  const char *type = okl_scalar_bytes(guard->operands[0]->type) == 8 ? "__int128" : "long";
  const char *bound = ir_format(emitter, "okl_bound%d", guard->id), *next = next_names[axis],
             *end = end_names[axis];
  ir_line(emitter, "%s %s = (%s)%s - %s + %s;", type, bound, type,
          okl_ir_base(emitter, guard->operands[1], 0), okl_ir_base(emitter, guard->operands[0], 0),
          axis == IR_ACROSS_LANES ? emitter->first_lane
                                  : ir_format(emitter, "%ldL", (long)emitter->region->row->shape.low));
  if (guard->op != OKL_LESS && guard->op != OKL_LESS_EQUAL) {
    const char *first = guard->op == OKL_GREATER ? ir_format(emitter, "%s + 1", bound) : bound;
    ir_line(emitter, "if (%s >= %s) break;", first, end);
    ir_line(emitter, "if (%s > %s) %s = %s;", first, next, next, first);
  }
  if (guard->op != OKL_GREATER && guard->op != OKL_GREATER_EQUAL) {
    const char *past = guard->op == OKL_LESS ? bound : ir_format(emitter, "%s + 1", bound);
    ir_line(emitter, "if (%s <= %s) break;", past, next);
    ir_line(emitter, "if (%s < %s) %s = %s;", past, end, end, past);
  }
}

/* A negative operand gets a segment of one lane, whose quotient is then right whatever the rounding. A
 * segment also ends where the dividend wraps. */
static void emit_split(ir_emitter *emitter, const ir_value *split) {
  const char *quotient = okl_ir_scalar(emitter, split->target, 0), *type = okl_scalar_text(split->type);
  ir_open(emitter, "{");
  ir_line(emitter, "long okl_dividend = (%s)((unsigned long)%s + (okl_x - okl_from)), okl_divisor = %s;",
          type, okl_ir_base(emitter, split->operands[0], 0), okl_ir_base(emitter, split->operands[1], 0));
  ir_line(emitter, "%s = (%s)okl_dividend / (%s)okl_divisor;", quotient, type, type);
  ir_line(emitter, "if (okl_divisor < %d && okl_divisor > 0 && okl_from == %ld) { okl_short = 1; break; }",
          SHORTEST_SEGMENT, (long)emitter->region->lane->shape.low);
  ir_line(emitter,
          "long okl_left = (okl_dividend | okl_divisor) < 0 ? 1 : okl_divisor - (okl_dividend - %s * "
          "okl_divisor);",
          quotient);
  long largest = split->type == OKL_I32 ? INT32_MAX : split->type == OKL_U32 ? UINT32_MAX : INT64_MAX;
  if (split->operands[0]->shape.may_wrap)
    ir_line(emitter,
            "if (okl_dividend >= 0 && okl_left > %ldL - okl_dividend) okl_left = %ldL - okl_dividend + 1;",
            largest, largest);
  ir_line(emitter, "if (okl_left < okl_end - okl_x) okl_to = okl_end = okl_x + okl_left;");
  okl_ir_close(emitter);
}

static const ir_value *last_guard(const ir_region *region, int axis) {
  const ir_value *last = NULL;
  ir_each (value, &region->body)
    if (ir_is_guard(value) && value->guards[axis]) last = value;
  return last;
}

/* Computes the scalars that the guards need, each only once the guards before it have held. A guard is
 * linear in the counter, so its operands at one lane or row tell where it stops holding. */
static void emit_guards(ir_emitter *emitter, int axis) {
  const ir_value *last = last_guard(emitter->region, axis);
  if (!last) return;
  ir_emitter scalars = *emitter;
  scalars.rows = 1;
  scalars.all_serial = false;
  set_gang(&scalars, 1, emitter->region->lane->shape.low);
  if (emitter->region->is_split && axis == IR_ACROSS_LANES) scalars.first_lane = "okl_from";
  ir_open(emitter, "{");
  okl_ir_declare_objects(&scalars); /* A guard may subtract two pointers into one. */
  for (const ir_value *value = emitter->region->body.first; value != last->next; value = value->next) {
    if (!value->guards[axis]) continue;
    if (value->kind == IR_SPLIT) emit_split(&scalars, value);
    else if (value->kind == IR_GUARD && value->operand_count == 2) emit_bound(&scalars, value, axis);
    else if (value->kind == IR_GUARD)
      ir_line(emitter, "if (!%s) break;", okl_ir_scalar(&scalars, value->operands[0], 0));
    else if (value->kind == IR_LOAD) okl_ir_emit_access(&scalars, value, (ir_mask){0});
    else okl_ir_emit_operation(&scalars, value, (ir_mask){0});
  }
  okl_ir_close(emitter);
}

/* Declares the range of an axis whose ends are found at run time. It is left by `break` if it is empty. */
static void emit_range(ir_emitter *emitter, const okl_node *loop, int axis) {
  const ir_shape *range = &counter_of(emitter->region, axis)->shape;
  const char *next = next_names[axis], *end = end_names[axis];
  ir_line(emitter, "long %s = %ld, %s = %s;", next, (long)range->low, end,
          okl_operand_text(emitter->printer, loop->first_child));
  if (range->high < INT32_MAX - 1)
    ir_line(emitter, "if (%s > %ld) %s = %ld;", end, (long)range->high + 1, end, (long)range->high + 1);
  if (last_guard(emitter->region, axis)) ir_line(emitter, "if (%s >= %s) break;", next, end);
}

static void close_range(ir_emitter *emitter) {
  --emitter->printer->indent;
  ir_line(emitter, "} while (0);");
}

static void emit_masked_rest(ir_emitter *emitter, bool may_repeat) {
  int width = emitter->width;
  if (may_repeat) ir_line(emitter, "#pragma nounroll");
  ir_open(emitter, "%s {",
          may_repeat ? ir_format(emitter, "for (; okl_x < okl_end; okl_x += %d)", width)
                     : "if (okl_x < okl_end)");
  set_gang(emitter, width, -1);
  ir_mask mask = {.id = ++*emitter->next_id};
  const char *type = okl_ir_vector_type(emitter, OKL_BOOL);
  ir_line(emitter, "%s %s = (%s){%s} < (%s)(int)(okl_end - okl_x);", type, okl_ir_mask(emitter, mask, 0),
          type, okl_number_list(emitter->arena, width, 0, 1), type);
  okl_ir_emit_body(emitter, mask);
  okl_ir_close(emitter);
}

static void emit_whole_gangs(ir_emitter *emitter, int columns) {
  int gang = columns * emitter->width;
  if (ir_count(emitter->region->lane) < gang) return;
  if (gang > 1) ir_line(emitter, "#pragma nounroll");
  emit_gang(emitter, ir_format(emitter, "for (; okl_x + %d <= okl_end; okl_x += %d) ", gang, gang), gang, -1);
}

static void emit_run_time_range(ir_emitter *emitter, ir_strategy strategy) {
  /* Without mask registers, a mask that is all ones still slows its stores. */
  bool singles = strategy.columns > 1 && strategy.is_short && !emitter->cpu->mask_registers;
  emit_whole_gangs(emitter, strategy.columns);
  if (singles) emit_whole_gangs(emitter, 1);
  if (emitter->width > 1) emit_masked_rest(emitter, strategy.columns > 1 && !singles);
}

/* The test by which a launch rules out the region's vectors, or NULL. */
static const char *overlap_test(ir_emitter *emitter) {
  if (!emitter->region->assumed_apart.count || emitter->all_serial) return NULL;
  return ir_format(emitter, "!(okl_liberties & %d)", OKL_MAY_REORDER);
}

/* A guard that fails skips a segment, or all that is left if it comes before the splits. If the first segment
 * finds that they would all be short, the loop runs lane by lane instead. That copy also serves for arguments
 * that overlap, since a second would repeat its labels. */
static void emit_segments(ir_emitter *emitter, ir_strategy strategy) {
  ir_each (value, &emitter->region->body)
    if (value->kind == IR_SPLIT)
      ir_line(emitter, "%s %s;", okl_scalar_text(value->type), okl_ir_scalar(emitter, value->target, 0));
  const char *overlaps = overlap_test(emitter);
  ir_line(emitter, "bool okl_short = %s;", overlaps ? overlaps : "0");
  ir_open(emitter, "for (long okl_from = okl_x, okl_to, okl_all = okl_end; okl_from < okl_all && !okl_short; "
                   "okl_from = okl_to) do {");
  ir_line(emitter, "okl_x = okl_from, okl_to = okl_end = okl_all;");
  emit_guards(emitter, IR_ACROSS_LANES);
  emit_run_time_range(emitter, strategy);
  close_range(emitter);
  bool may_be_short = overlaps != NULL;
  ir_each (value, &emitter->region->body)
    may_be_short |= value->kind == IR_SPLIT && value->operands[1]->kind != IR_CONSTANT;
  if (!may_be_short) return;
  ir_line(emitter, "if (!okl_short) break;");
  okl_print_statement(emitter->printer, emitter->region->loop);
}

static void emit_row(ir_emitter *emitter, ir_strategy strategy) {
  const ir_region *region = emitter->region;
  bool constant = ir_has_constant_lanes(region);
  bool may_break = !constant || last_guard(region, IR_ACROSS_LANES);
  if (may_break) ir_open(emitter, "do {");
  if (!constant) emit_range(emitter, region->loop, IR_ACROSS_LANES);
  if (!region->is_split) emit_guards(emitter, IR_ACROSS_LANES);
  if (region->is_split) emit_segments(emitter, strategy);
  else if (constant) emit_constant_range(emitter, strategy.columns);
  else emit_run_time_range(emitter, strategy);
  if (may_break) close_range(emitter);
}

/* Runs `rows` rows at a time for as long as there are that many. */
static void emit_row_gangs(ir_emitter *emitter, ir_strategy strategy, int rows, const char *counter) {
  emitter->rows = rows;
  ir_open(emitter, "for (; okl_y + %d <= okl_y_end; okl_y += %d) {", rows, rows);
  ir_line(emitter, "%s = okl_y;", counter);
  emit_row(emitter, strategy);
  okl_ir_close(emitter);
}

static void emit_rows(ir_emitter *emitter, ir_strategy strategy) {
  okl_printer *printer = emitter->printer;
  const ir_region *region = emitter->region;
  const okl_symbol *symbol = region->rows->loop->counter;
  int scope = okl_open_scope(printer);
  const char *counter = okl_symbol_text(printer, symbol);
  ir_open(emitter, "do {");
  ir_line(emitter, "%s %s = %ld;", okl_scalar_text(symbol->type->scalar), counter,
          (long)region->row->shape.low);
  if (region->is_flat) {
    emit_row(emitter, strategy);
  } else {
    emit_range(emitter, region->rows, IR_ACROSS_ROWS);
    emit_guards(emitter, IR_ACROSS_ROWS);
    emit_row_gangs(emitter, strategy, strategy.rows, counter);
    int rest = region->constant_rows ? (int)(ir_count(region->row) % strategy.rows) : strategy.rows > 1;
    if (rest) emit_row_gangs(emitter, strategy, rest, counter);
  }
  close_range(emitter);
  okl_close_scope(printer, scope);
}

/* Notes the uses that decide where a value is printed besides its own place. */
static void mark_uses(const ir_region *region) {
  ir_each_within (value, &region->body)
    for (int i = 0; i < value->operand_count; ++i)
      value->operands[i]->outlives_serial |= value->operands[i]->serial != value->serial;
  for (int axis = 0; axis < IR_AXES; ++axis)
    for (const ir_value *value = last_guard(region, axis); value; value = value->previous)
      for (int i = 0; value->guards[axis] && i < value->operand_count; ++i)
        value->operands[i]->guards[axis] = true;
}

void okl_ir_emit_region(okl_printer *printer, const ir_region *region, ir_strategy strategy, int *next_id) {
  ir_emitter emitter = {.printer = printer,
                        .arena = &printer->unit->arena,
                        .region = region,
                        .cpu = &printer->unit->request->vector,
                        .width = strategy.width,
                        .rows = strategy.rows,
                        .aligned = region->constant_start && region->lane->shape.low % strategy.width == 0,
                        .all_serial = strategy.width == 1,
                        .next_id = next_id};
  mark_uses(region);
  bool has_rows = ir_prints_rows(region, strategy);
  const char *overlaps = region->is_split ? NULL : overlap_test(&emitter);
  if (overlaps) {
    ir_open(&emitter, "if (%s) {", overlaps);
    okl_print_statement(printer, has_rows ? region->rows : region->loop);
    okl_ir_close(&emitter);
    ir_open(&emitter, "else {");
  }
  if (has_rows) emit_rows(&emitter, strategy);
  else emit_row(&emitter, strategy);
  if (overlaps) okl_ir_close(&emitter);
}
