/* Prints a nest as two functions. One runs a block: all that it needs comes as parameters, the only place
 * where compilers heed `restrict`. The other, the okl_cpu_function, calls it for a range of blocks. */
#include "okl/emit/cpu/target.h"

/* As in okl/value.h and okl/compiler.h. */
static const char interface_code[] =
    "typedef union okl_value { long i; float f32; double f64; void *pointer; } okl_value;\n"
    "typedef struct okl_grid { long blocks[3], lanes[3]; } okl_grid;\n";

void okl_require_interface(okl_printer *printer) {
  if (okl_first_use(printer, "okl_value")) okl_text_put(&printer->prelude, interface_code);
}

/* The parameters of the block's function, and what the entry passes for them. */
typedef struct block_call {
  okl_printer *printer;
  OKL_LIST(const char *) parameters, arguments;
  OKL_LIST(const char *) preparations, endings; /* The entry's statements before and after its loop. */
} block_call;

static const char *pass(block_call *call, const okl_symbol *symbol, const okl_type *type,
                        const char *argument) {
  okl_printer *printer = call->printer;
  const char *name = okl_symbol_text(printer, symbol);
  okl_push(&printer->unit->arena, &call->parameters, okl_declaration_text(printer, type, name));
  okl_push(&printer->unit->arena, &call->arguments, argument ? argument : name);
  return name;
}

static void prepare(block_call *call, const char *statement) {
  okl_push(&call->printer->unit->arena, &call->preparations, statement);
}

static const okl_type *plain(okl_printer *printer, const okl_type *type) {
  return okl_unqualified(printer->unit, type);
}

/* Passes `value` through a variable of the symbol's name. */
static void pass_value(block_call *call, const okl_symbol *symbol, const okl_type *type, const char *value) {
  okl_printer *printer = call->printer;
  const char *name = pass(call, symbol, type, NULL);
  const char *cast =
      type->kind == OKL_TYPE_POINTER ? okl_declaration_text(printer, plain(printer, type), "") : NULL;
  okl_arena *arena = &printer->unit->arena;
  prepare(call, okl_format(arena, "%s = %s%s;", okl_declaration_text(printer, plain(printer, type), name),
                           cast ? okl_format(arena, "(%s)", cast) : "", value));
}

const char *okl_value_member(const okl_type *type) {
  if (type->kind != OKL_TYPE_SCALAR) return "pointer";
  return okl_is_real(type->scalar) ? okl_scalar_suffix(type->scalar) : "i";
}

static void pass_capture(block_call *call, const okl_symbol *symbol, int position) {
  okl_printer *printer = call->printer;
  okl_arena *arena = &printer->unit->arena;
  const okl_type *type = symbol->type;
  const char *value = okl_format(arena, "okl_arguments[%d].%s", position, okl_value_member(type));
  if (type->kind == OKL_TYPE_ARRAY) {
    const char *name = okl_symbol_text(printer, symbol);
    pass_value(call, symbol, okl_pointer_to(printer->unit, type), value);
    okl_respell_symbol(printer, symbol, okl_format(arena, "(*%s)", name));
  } else if (type->kind == OKL_TYPE_RECORD) { /* The caller's bytes need not be aligned. */
    const char *name = pass(call, symbol, type, NULL);
    prepare(call, okl_format(arena, "%s = {0};", okl_declaration_text(printer, plain(printer, type), name)));
    prepare(call, okl_format(arena, "__builtin_memcpy((void *)&%s, %s, sizeof %s);", name, value, name));
  } else {
    pass_value(call, symbol, type, value);
  }
}

/* `lanes` is okl_padded_lanes(grid). */
static const char *slot_offset(okl_printer *printer, const okl_entry *entry, const okl_scratch_slot *slot,
                               const char *lanes) {
  okl_text text = {.arena = &printer->unit->arena};
  long long per_lane = slot->sized ? (long long)entry->scratch_per_lane : slot->lane_offset;
  okl_text_format(&text, "%lld", slot->sized ? (long long)entry->scratch_bytes : slot->offset);
  if (slot->per_lane || per_lane) okl_text_format(&text, " + %lld * %s", per_lane, lanes);
  if (slot->sized && slot->sized->start)
    okl_text_format(&text, " + %s", okl_symbol_text(printer, slot->sized->start));
  return okl_text_string(&text);
}

static void pass_storage(block_call *call, const okl_entry *entry, const okl_block_storage *storage) {
  okl_printer *printer = call->printer;
  okl_arena *arena = &printer->unit->arena;
  const char *lanes = okl_format(arena, "(okl_shape->lanes[0] + %d) / %d * %d", OKL_ROW_PADDING - 1,
                                 OKL_ROW_PADDING, OKL_ROW_PADDING);
  for (int axis = 0; axis < OKL_AXES && storage->strides[axis]; ++axis) {
    if (axis) lanes = okl_format(arena, "%s * okl_shape->lanes[%d]", lanes, axis);
    pass_value(call, storage->strides[axis], storage->strides[axis]->type, lanes);
    lanes = okl_symbol_text(printer, storage->strides[axis]);
  }
  okl_each (item, &storage->slots) {
    const okl_scratch_slot *slot = *item;
    const char *offset = slot_offset(printer, entry, slot, lanes);
    pass_value(call, slot->symbol, slot->pointer, okl_format(arena, "((char *)okl_scratch + %s)", offset));
  }
}

static void pass_own(block_call *call, const char *type, const char *name) {
  okl_arena *arena = &call->printer->unit->arena;
  okl_push(arena, &call->parameters, okl_format(arena, "%s%s", type, name));
  okl_push(arena, &call->arguments, name);
}

static void pass_sums(block_call *call, okl_scalar scalar, size_t offset) {
  okl_arena *arena = &call->printer->unit->arena;
  const char *suffix = okl_sums_suffix(call->printer, scalar);
  const char *type = okl_format(arena, "okl_sums_%s *", suffix),
             *name = okl_format(arena, "okl_pending_%s", suffix);
  pass_own(call, okl_format(arena, "%s__restrict ", type), name);
  prepare(call, okl_format(arena, "%s%s = okl_liberties & %d ? (%s)((char *)okl_scratch + %zu) : 0;", type,
                           name, OKL_MAY_DEFER, type, offset));
  prepare(call,
          okl_format(arena, "if (%s) __builtin_memset(&%s->state, 0, sizeof %s->state);", name, name, name));
  okl_push(arena, &call->endings, okl_format(arena, "if (%s) okl_settle_%s(%s);", name, suffix, name));
}

static void pass_liberties(block_call *call, const okl_entry *entry, const okl_block_storage *storage) {
  okl_arena *arena = &call->printer->unit->arena;
  for (int scalar = 0; scalar < OKL_SCALAR_COUNT; ++scalar)
    if (storage->sums[scalar].is_used) pass_sums(call, scalar, storage->sums[scalar].offset);
  if (!entry->streamed_bytes && !entry->reorders) return;
  pass_own(call, "long ", "okl_liberties");
  if (storage->has_tracks) {
    pass_own(call, "char *__restrict ", "okl_tracks");
    prepare(call, okl_format(arena, "char *okl_tracks = (char *)okl_scratch + %zu;", storage->tracks));
  }
  /* These change no result, and a test's arrays are small. */
  if (call->printer->unit->request->vector.always)
    prepare(call, okl_format(arena, "okl_liberties |= %d;", OKL_MAY_STREAM | OKL_MAY_PREFETCH));
  /* Other threads are not otherwise sure to see streamed stores. */
  okl_push(
      arena, &call->endings,
      okl_format(arena, "if (okl_liberties & %d) __atomic_thread_fence(__ATOMIC_SEQ_CST);", OKL_MAY_STREAM));
}

/* The variable that holds the position along @outer loop number `level`. */
static const char *position_name(const okl_nest *nest, int level) {
  static const char *const names[] = {"okl_x", "okl_y", "okl_z"};
  return nest->outer_count == 1 ? "okl_block" : names[nest->outer[level]->loop->axis];
}

/* Prints the loop over blocks. The innermost @outer loop moves fastest, and only the start divides. */
static void print_walk(okl_printer *printer, const okl_nest *nest, const char *function, block_call *call) {
  okl_arena *arena = &printer->unit->arena;
  const char *rest = "okl_first";
  for (int level = nest->outer_count - 1; level > 0; --level) {
    const char *at = position_name(nest, level);
    okl_print_line(printer, "const long %s_count = okl_shape->blocks[%d];", at,
                   nest->outer[level]->loop->axis);
    okl_print_line(printer, "long %s = %s %% %s_count;", at, rest, at);
    rest = okl_format(arena, "%s / %s_count", rest, at);
  }
  if (nest->outer_count > 1) okl_print_line(printer, "long %s = %s;", position_name(nest, 0), rest);

  /* A second copy of a block's loops takes time to compile, and by turns with the first it streams slower. */
  if (printer->unit->request->vector.bytes) okl_print_line(printer, "#pragma nounroll");
  okl_print_line(printer, "for (long okl_block = okl_first; okl_block < okl_end; ++okl_block) {");
  ++printer->indent;
  okl_print_line(printer, "%s(%s);", function,
                 okl_list_text(printer, call->arguments.items, call->arguments.count));
  for (int level = nest->outer_count - 1; level > 0; --level) {
    const char *at = position_name(nest, level);
    okl_print_line(printer, "if (++%s < %s_count) continue;", at, at);
    okl_print_line(printer, "%s = 0;", at);
  }
  if (nest->outer_count > 1) okl_print_line(printer, "++%s;", position_name(nest, 0));
  --printer->indent;
  okl_print_line(printer, "}");
}

static void print_block(okl_printer *printer, const okl_nest *nest, const char *function, block_call *call) {
  okl_text_put(&printer->out, "\n");
  for (int level = 0; level < nest->outer_count; ++level)
    okl_print_comment(printer, okl_comment_above(nest->outer[level]));
  okl_print_line_marker(printer, nest->root->location);
  okl_print_line(printer, "static inline void %s(%s) {", function,
                 okl_list_text(printer, call->parameters.items, call->parameters.count));
  ++printer->indent;
  int scope = okl_open_scope(printer);
  okl_print_block_opening(((okl_cpu_target *)printer->target)->vectorizer, printer);
  okl_print_statements(printer, nest->block);
  okl_close_scope(printer, scope);
  --printer->indent;
  okl_print_line(printer, "}");
}

static void print_functions(okl_printer *printer, const okl_nest *nest, const okl_block_storage *storage) {
  const char *function = okl_format(&printer->unit->arena, "%s_block", nest->entry->symbol);
  block_call call = {.printer = printer};
  int scope = okl_open_scope(printer);
  for (int i = 0; i < nest->captures.count; ++i) pass_capture(&call, nest->captures.items[i], i);
  for (int level = 0; level < nest->outer_count; ++level) {
    const okl_symbol *counter = nest->outer[level]->loop->counter;
    pass(&call, counter, counter->type, position_name(nest, level));
  }
  pass_storage(&call, nest->entry, storage);
  pass_liberties(&call, nest->entry, storage);
  print_block(printer, nest, function, &call);

  okl_text_put(&printer->out, "\n");
  okl_print_line_marker(printer, nest->root->location);
  okl_print_line(printer, "void %s(const okl_value *okl_arguments, const okl_grid *okl_shape,",
                 nest->entry->symbol);
  okl_print_line(printer, "    long okl_first, long okl_end, void *okl_scratch, long okl_liberties) {");
  ++printer->indent;
  okl_print_line(printer, "(void)okl_arguments, (void)okl_shape, (void)okl_scratch, (void)okl_liberties;");
  okl_each (statement, &call.preparations) okl_print_line(printer, "%s", *statement);
  print_walk(printer, nest, function, &call);
  okl_each (statement, &call.endings) okl_print_line(printer, "%s", *statement);
  --printer->indent;
  okl_print_line(printer, "}");
  okl_close_scope(printer, scope);
}

static void reserve_tracks(okl_entry *entry, okl_cpu_target *target) {
  size_t bytes = okl_track_bytes(target->vectorizer);
  target->storage->has_tracks = bytes > 0;
  target->storage->tracks = entry->scratch_bytes;
  entry->scratch_bytes += (bytes + OKL_CACHE_LINE - 1) / OKL_CACHE_LINE * OKL_CACHE_LINE;
}

void okl_print_entry(okl_printer *printer, okl_nest *nest, okl_text *explanation) {
  okl_unit *unit = printer->unit;
  okl_cpu_target *target = printer->target;
  okl_require_interface(printer);
  target->storage = okl_arena_new(&unit->arena, okl_block_storage);
  if (target->exclusion == OKL_LOCK_FREE) okl_defer_atomics(unit, nest, target->storage);
  if (unit->request->vector.bytes) okl_recompute_exclusives(unit, nest->block, explanation);
  okl_lower_cpu_folds(unit, nest, target->storage);
  okl_make_lane_arrays(unit, nest, target->storage);
  target->vectorizer = okl_vectorizer_new(unit, nest, explanation);
  reserve_tracks(nest->entry, target);
  okl_place_in_scratch(unit, nest, target->storage);
  print_functions(printer, nest, target->storage);
  target->storage = NULL;
  target->vectorizer = NULL;
}
