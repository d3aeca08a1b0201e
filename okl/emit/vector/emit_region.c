/* Prints the loops that take a region's lanes a gang at a time: whole vectors first, then the rest. */
#include "okl/emit/vector/emit.h"

static void set_gang(ir_emitter *emitter, int64_t lanes, const char *first_lane) {
  emitter->columns = (int)((lanes + emitter->width - 1) / emitter->width);
  emitter->last_lanes = (int)(lanes - (int64_t)(emitter->columns - 1) * emitter->width);
  emitter->first_lane = first_lane;
}

static void emit_gang(ir_emitter *emitter, const char *head, int64_t lanes, const char *first_lane) {
  set_gang(emitter, lanes, first_lane);
  ir_open(emitter, "%s{", head);
  okl_ir_emit_body(emitter, (ir_mask){0});
  okl_ir_close(emitter);
}

static void emit_constant_range(ir_emitter *emitter, int columns) {
  const ir_shape *lanes = &emitter->region->lane->shape;
  long gang = (long)columns * emitter->width, count = lanes->high - lanes->low + 1, rest = count % gang;
  long end = lanes->high + 1 - rest;
  if (count - rest == gang) emit_gang(emitter, "", gang, ir_format(emitter, "%ldL", (long)lanes->low));
  else if (count > gang)
    emit_gang(
        emitter,
        ir_format(emitter, "for (long okl_x = %ld; okl_x < %ld; okl_x += %ld) ", (long)lanes->low, end, gang),
        gang, "okl_x");
  if (rest) emit_gang(emitter, "", rest, ir_format(emitter, "%ldL", end));
}

static void emit_bound(ir_emitter *emitter, const ir_value *guard) {
  /* The difference of two longs may not fit one. */
  const char *type = okl_scalar_bytes(guard->operands[0]->type) == 8 ? "__int128" : "long";
  const char *bound = ir_format(emitter, "okl_bound%d", guard->id);
  ir_line(emitter, "%s %s = (%s)%s - %s + %s;", type, bound, type,
          okl_ir_base(emitter, guard->operands[1], 0), okl_ir_base(emitter, guard->operands[0], 0),
          emitter->first_lane);
  if (guard->op != OKL_LESS && guard->op != OKL_LESS_EQUAL) {
    const char *first = guard->op == OKL_GREATER ? ir_format(emitter, "%s + 1", bound) : bound;
    ir_line(emitter, "if (%s >= okl_end) break;", first);
    ir_line(emitter, "if (%s > okl_x) okl_x = %s;", first, first);
  }
  if (guard->op != OKL_GREATER && guard->op != OKL_GREATER_EQUAL) {
    const char *end = guard->op == OKL_LESS ? bound : ir_format(emitter, "%s + 1", bound);
    ir_line(emitter, "if (%s <= okl_x) break;", end);
    ir_line(emitter, "if (%s < okl_end) okl_end = %s;", end, end);
  }
}

static const ir_value *last_guard(const ir_region *region) {
  const ir_value *last = NULL;
  ir_each (value, &region->body)
    if (value->kind == IR_GUARD) last = value;
  return last;
}

/* Computes the scalars that the guards need, each only once the guards before it have held. A guard is
 * linear in the lane, so its operands at one lane tell where it stops holding. */
static void emit_guards(ir_emitter *emitter, const ir_value *last) {
  ir_emitter scalars = *emitter;
  scalars.rows = 1;
  scalars.all_serial = false;
  set_gang(&scalars, 1, ir_format(emitter, "%ldL", (long)emitter->region->lane->shape.low));
  ir_open(emitter, "{");
  okl_ir_declare_objects(&scalars); /* A guard may subtract two pointers into one. */
  for (const ir_value *value = emitter->region->body.first; value != last->next; value = value->next) {
    if (value->kind == IR_GUARD && value->operand_count == 2) emit_bound(&scalars, value);
    else if (value->kind == IR_GUARD)
      ir_line(emitter, "if (!%s) break;", okl_ir_scalar(&scalars, value->operands[0], 0));
    else if (!value->feeds_guard) continue;
    else if (value->kind == IR_LOAD) okl_ir_emit_access(&scalars, value, (ir_mask){0});
    else okl_ir_emit_operation(&scalars, value, (ir_mask){0});
  }
  okl_ir_close(emitter);
}

static void emit_masked_rest(ir_emitter *emitter, bool may_repeat) {
  int width = emitter->width;
  if (may_repeat) ir_line(emitter, "#pragma nounroll");
  ir_open(emitter, "%s {",
          may_repeat ? ir_format(emitter, "for (; okl_x < okl_end; okl_x += %d)", width)
                     : "if (okl_x < okl_end)");
  set_gang(emitter, width, "okl_x");
  ir_mask mask = {.id = ++*emitter->next_id};
  const char *type = okl_ir_vector_type(emitter, OKL_BOOL);
  ir_line(emitter, "%s %s = (%s){%s} < (%s)(int)(okl_end - okl_x);", type, okl_ir_mask(emitter, mask, 0),
          type, okl_number_list(emitter->arena, width, 0, 1), type);
  okl_ir_emit_body(emitter, mask);
  okl_ir_close(emitter);
}

static void emit_run_time_range(ir_emitter *emitter, int columns) {
  const ir_shape *lanes = &emitter->region->lane->shape;
  int gang = columns * emitter->width;
  if (lanes->high - lanes->low + 1 >= gang) {
    ir_line(emitter, "#pragma nounroll");
    emit_gang(emitter, ir_format(emitter, "for (; okl_x + %d <= okl_end; okl_x += %d) ", gang, gang), gang,
              "okl_x");
  }
  if (emitter->width > 1) emit_masked_rest(emitter, columns > 1);
}

static void emit_row(ir_emitter *emitter, int columns) {
  const ir_region *region = emitter->region;
  const ir_shape *lanes = &region->lane->shape;
  const ir_value *guard = last_guard(region);
  bool constant = region->constant_start && region->constant_end;
  if (constant && !guard) {
    emit_constant_range(emitter, columns);
    return;
  }
  ir_open(emitter, "do {");
  if (!constant) {
    const char *count = okl_operand_text(emitter->printer, region->loop->first_child);
    ir_line(emitter, "long okl_x = %ld, okl_end = %s;", (long)lanes->low, count);
    if (lanes->high < INT32_MAX - 1)
      ir_line(emitter, "if (okl_end > %ld) okl_end = %ld;", (long)lanes->high + 1, (long)lanes->high + 1);
    if (guard) ir_line(emitter, "if (okl_x >= okl_end) break;");
  }
  if (guard) emit_guards(emitter, guard);
  if (constant) emit_constant_range(emitter, columns);
  else emit_run_time_range(emitter, columns);
  --emitter->printer->indent;
  ir_line(emitter, "} while (0);");
}

static void emit_rows(ir_emitter *emitter, ir_strategy strategy) {
  okl_printer *printer = emitter->printer;
  const okl_node *rows = emitter->region->rows;
  const okl_symbol *symbol = rows->loop->counter;
  int scope = okl_open_scope(printer);
  const char *counter = okl_symbol_text(printer, symbol),
             *count = okl_operand_text(printer, rows->first_child);
  okl_value constant;
  bool is_constant = okl_fold(rows->first_child, &constant);
  ir_open(emitter, "{");
  ir_line(emitter, "%s %s = 0;", okl_scalar_text(symbol->type->scalar), counter);
  ir_open(emitter, "for (; (long)%s + %d <= (long)%s; %s += %d) {", counter, strategy.rows, count, counter,
          strategy.rows);
  emit_row(emitter, strategy.columns);
  okl_ir_close(emitter);
  emitter->rows = is_constant ? (int)(constant.i % strategy.rows) : 1;
  if (emitter->rows) {
    ir_open(emitter, "%s{",
            is_constant ? "" : ir_format(emitter, "for (; %s < %s; ++%s) ", counter, count, counter));
    emit_row(emitter, strategy.columns);
    okl_ir_close(emitter);
  }
  okl_ir_close(emitter);
  okl_close_scope(printer, scope);
}

/* Notes the uses that decide where a value is printed besides its own place. */
static void mark_uses(const ir_region *region) {
  ir_each_within (value, &region->body)
    for (int i = 0; i < value->operand_count; ++i)
      value->operands[i]->outlives_serial |= value->operands[i]->serial != value->serial;
  for (const ir_value *value = last_guard(region); value; value = value->previous)
    for (int i = 0; (value->kind == IR_GUARD || value->feeds_guard) && i < value->operand_count; ++i)
      value->operands[i]->feeds_guard = true;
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
  if (strategy.rows > 1) emit_rows(&emitter, strategy);
  else emit_row(&emitter, strategy.columns);
}
