/* Prints a nest as the function that okl/compiler.h calls a GPU entry, and completes its okl_entry. */
#include "okl/emit/gpu/target.h"

typedef struct entry_printer {
  okl_printer *printer;
  okl_unit *unit;
  const okl_dialect *dialect;
  const okl_gpu_nest *nest;
  okl_entry_frame frame;
  OKL_LIST(const char *) preparations; /* Statements that turn parameters into the user's variables. */
} entry_printer;

static void take(entry_printer *e, const okl_type *type, const char *name) {
  okl_push(&e->unit->arena, &e->frame.parameters, (okl_gpu_parameter){type, name});
}

static void prepare(entry_printer *e, const okl_type *type, const char *name, const char *value) {
  const char *declaration = okl_declaration_text(e->printer, type, name);
  okl_push(&e->unit->arena, &e->preparations, okl_format(&e->unit->arena, "%s = %s;", declaration, value));
}

static const okl_type *constant(entry_printer *e, okl_scalar scalar) {
  return okl_qualified(e->unit, okl_scalar_type(scalar), OKL_CONST);
}

/* ---- Parameters ---- */

/* A compiler may move accesses through a restricted pointer past a barrier or a lock, since nothing there
 * names the pointer. So one that lanes write through loses it, if they rely on either. */
static const okl_type *memory_type(const entry_printer *e, const okl_type *type) {
  bool is_read_only = okl_element_type(type->base)->qualifiers & OKL_CONST;
  if (e->nest->trusts_restrict && (is_read_only || !(e->nest->shares_global_memory || e->nest->lock)))
    return type;
  return okl_without_qualifiers(e->unit, type, OKL_RESTRICT);
}

static bool points_to_rows(const okl_type *type) {
  while (okl_is_pointer_type(type)) type = type->base;
  return type->kind == OKL_TYPE_ARRAY;
}

static void take_memory(entry_printer *e, const okl_type *type, const char *name) {
  okl_unit *unit = e->unit;
  bool has_offset = e->dialect->takes_buffers;
  if (!has_offset && !(e->dialect->lacks.row_parameters && points_to_rows(type))) {
    take(e, type, name);
    return;
  }
  unsigned qualifiers = okl_element_type(type->base)->qualifiers & OKL_CONST;
  if (okl_has_address_spaces(e->dialect)) qualifiers |= OKL_IN_GLOBAL;
  const okl_type *bytes = okl_pointer_to(unit, okl_qualified(unit, okl_scalar_type(OKL_U8), qualifiers));
  const char *address = okl_format(&unit->arena, "okl_%s_buffer", name);
  take(e, okl_qualified(unit, bytes, type->qualifiers & OKL_RESTRICT), address);
  if (has_offset) {
    const char *offset = okl_format(&unit->arena, "okl_%s_offset", name);
    take(e, constant(e, OKL_I64), offset);
    address = okl_format(&unit->arena, "(%s + %s)", address, offset);
  }
  const okl_type *plain = okl_unqualified(unit, type);
  prepare(e, plain, name,
          okl_format(&unit->arena, "(%s)%s", okl_declaration_text(e->printer, plain, ""), address));
}

static bool is_barred_argument(const okl_type *type) {
  return okl_is_pointer_type(type) || (type->kind == OKL_TYPE_SCALAR && type->scalar == OKL_BOOL);
}

static bool can_take(const okl_dialect *dialect, const okl_type *type) {
  if (dialect->lacks.union_parameters && type->kind == OKL_TYPE_RECORD && type->record->is_union)
    return false;
  return !dialect->takes_buffers || !okl_may_hold(type, is_barred_argument);
}

/* A value whose type an entry cannot take comes as words of its alignment. */
static void take_words(entry_printer *e, const okl_symbol *symbol, const char *name) {
  okl_unit *unit = e->unit;
  int64_t width = okl_alignment_of(symbol->type);
  okl_scalar word = width == 1 ? OKL_U8 : width == 2 ? OKL_U16 : width == 4 ? OKL_U32 : OKL_U64;
  const okl_type *words = okl_box_type(
      unit, "words",
      okl_array_of(unit, okl_scalar_type(word), okl_size_of(symbol->type) / okl_scalar_bytes(word)));
  const char *parameter = okl_format(&unit->arena, "okl_%s_words", name);
  take(e, words, parameter);
  const char *first = okl_declaration_text(e->printer, words, "words"),
             *second = okl_declaration_text(e->printer, symbol->type, "value");
  okl_push(&unit->arena, &e->preparations,
           okl_format(&unit->arena, "union { %s; %s; } %s = {%s};", first, second, name, parameter));
}

static void take_capture(entry_printer *e, const okl_symbol *symbol, okl_parameter *described) {
  okl_unit *unit = e->unit;
  const okl_type *type = symbol->type;
  const char *name = okl_symbol_text(e->printer, symbol);
  bool is_barred = !can_take(e->dialect, type);
  if (okl_is_pointer_type(type)) {
    const okl_type *element = okl_element_type(type->base);
    if (okl_is_built_in_record(element)) described->alignment = (size_t)element->record->alignment;
    take_memory(e, memory_type(e, type), name);
  } else if (is_barred && type->kind == OKL_TYPE_SCALAR) {
    const char *byte = okl_format(&unit->arena, "okl_%s_byte", name);
    take(e, constant(e, OKL_U8), byte);
    prepare(e, type, name, byte);
  } else if (is_barred || type->kind == OKL_TYPE_ARRAY) {
    if (is_barred) take_words(e, symbol, name);
    else take(e, okl_box_type(unit, "array", type), name);
    okl_respell_symbol(e->printer, symbol, okl_format(&unit->arena, "%s.value", name));
  } else {
    take(e, type, name);
  }
}

static const char *const first_blocks[OKL_AXES] = {"okl_first_x", "okl_first_y", "okl_first_z"};

static void take_parameters(entry_printer *e) {
  const okl_nest *nest = e->nest->nest;
  for (int i = 0; i < nest->captures.count; ++i)
    take_capture(e, nest->captures.items[i], (okl_parameter *)&nest->entry->parameters[i]);
  for (int axis = 0; axis < OKL_AXES; ++axis) take(e, constant(e, OKL_I64), first_blocks[axis]);
  if (e->nest->lock) take(e, e->nest->lock->type, okl_symbol_text(e->printer, e->nest->lock));
  nest->entry->takes_lock = e->nest->lock;
}

/* ---- The function ---- */

static const char *launch_bounds(const entry_printer *e) {
  okl_unit *unit = e->unit;
  const char *sizes[OKL_AXES];
  int64_t product = 1;
  bool is_exact = true;
  for (int axis = 0; axis < OKL_AXES; ++axis) {
    int64_t most = e->nest->most_lanes[axis];
    if (!most || most > OKL_MOST_LANES / product) return "";
    product *= most;
    is_exact &= e->nest->lanes[axis] != 0;
    sizes[axis] = okl_format(&unit->arena, "%d", (int)most);
  }
  if (is_exact && e->dialect->exact_lanes) return okl_fill(unit, e->dialect->exact_lanes, sizes);
  return e->dialect->most_lanes
             ? okl_spell(unit, e->dialect->most_lanes, okl_format(&unit->arena, "%d", (int)product))
             : "";
}

static const char *attributes(const entry_printer *e) {
  okl_arena *arena = &e->unit->arena;
  const okl_nest *nest = e->nest->nest;
  int lanes = 0;
  for (int level = 0; level < nest->outer_count && !lanes; ++level)
    lanes = nest->outer[level]->loop->attributes->simd_length;
  if (!lanes) lanes = e->unit->request->simd_length;
  nest->entry->simd_length = lanes;
  if (!lanes || !e->dialect->simd_lanes) return launch_bounds(e);
  return okl_format(arena, "%s%s", launch_bounds(e),
                    okl_spell(e->unit, e->dialect->simd_lanes, okl_format(arena, "%d", lanes)));
}

/* Returns the offset of a variable that is placed after `*bytes`, and adds it to those. */
static int64_t place_after(int64_t *bytes, const okl_type *type) {
  int64_t alignment = okl_alignment_of(type), offset = (*bytes + alignment - 1) / alignment * alignment;
  *bytes = offset + okl_size_of(type);
  return offset;
}

static const okl_type *in_shared_memory(const entry_printer *e, const okl_type *type) {
  return okl_has_address_spaces(e->dialect) ? okl_qualified(e->unit, type, OKL_IN_SHARED) : type;
}

/* Declares a variable that lies at `offset` in the storage which the launch provides. */
static void print_dynamic(entry_printer *e, const okl_symbol *shared, const char *offset) {
  okl_printer *printer = e->printer;
  bool is_sized = okl_is_sized_at_launch(shared); /* It is only ever used as a pointer to its elements. */
  const okl_type *pointer =
      okl_pointer_to(e->unit, in_shared_memory(e, is_sized ? shared->type->base : shared->type));
  const char *name = okl_symbol_text(printer, shared),
             *declaration = okl_declaration_text(printer, pointer, name);
  okl_print_comment(printer, shared->comment);
  okl_print_line(printer, "%s = (%s)(%s + %s);", declaration, okl_declaration_text(printer, pointer, ""),
                 e->dialect->dynamic_shared, offset);
  if (!is_sized) okl_respell_symbol(printer, shared, okl_format(&e->unit->arena, "(*%s)", name));
}

static void print_static(entry_printer *e, const okl_symbol *shared) {
  const char *name = okl_symbol_text(e->printer, shared);
  okl_print_comment(e->printer, shared->comment);
  const okl_type *type = in_shared_memory(e, shared->type);
  const char *declaration = okl_declaration_text(e->printer, type, name);
  okl_print_line(e->printer, "%s;",
                 okl_spell(e->unit, e->dialect->static_shared, declaration, name,
                           okl_declaration_text(e->printer, type, "")));
}

/* Where some of it is dynamic, all is if it can be, so that the launch may ask for all that the device has.
 */
static void measure_shared(entry_printer *e) {
  const okl_nest *nest = e->nest->nest;
  bool sized = nest->sized_arrays.count;
  int64_t bytes = 0;
  okl_each (shared, &e->nest->shared)
    if (!okl_is_sized_at_launch(*shared)) place_after(&bytes, (*shared)->type);
  if (sized) bytes = (bytes + OKL_WIDEST_LOAD - 1) / OKL_WIDEST_LOAD * OKL_WIDEST_LOAD;
  bool is_pooled = e->dialect->pools_shared && (sized || bytes > e->dialect->static_shared_bytes);
  nest->entry->shared_bytes = (size_t)bytes;
  nest->entry->dynamic_shared_bytes = is_pooled ? (size_t)bytes : 0;
  e->frame.has_dynamic_shared = sized || is_pooled;
}

static void print_shared(entry_printer *e) {
  okl_arena *arena = &e->unit->arena;
  const okl_nest *nest = e->nest->nest;
  const okl_sized_array *sized = nest->sized_arrays.items; /* In the order of e->nest->shared. */
  int64_t placed = 0;
  okl_each (shared, &e->nest->shared) {
    if (sized && okl_is_sized_at_launch(*shared)) {
      const okl_symbol *start = sized++->start;
      print_dynamic(e, *shared,
                    okl_format(arena, "%zu%s%s", nest->entry->dynamic_shared_bytes, start ? " + " : "",
                               start ? okl_symbol_text(e->printer, start) : ""));
    } else if (e->dialect->pools_shared && e->frame.has_dynamic_shared) {
      print_dynamic(e, *shared, okl_format(arena, "%lld", (long long)place_after(&placed, (*shared)->type)));
    } else {
      print_static(e, *shared);
    }
  }
}

static void print_block_numbers(entry_printer *e) {
  const okl_nest *nest = e->nest->nest;
  for (int level = 0; level < nest->outer_count; ++level) {
    const okl_loop *loop = nest->outer[level]->loop;
    const char *name = okl_symbol_text(e->printer, loop->counter);
    const okl_type *type = okl_qualified(e->unit, loop->counter->type, OKL_CONST);
    okl_print_comment(e->printer, level ? okl_comment_above(nest->outer[level]) : NULL);
    okl_print_line(e->printer, "%s = %s + %s;", okl_declaration_text(e->printer, type, name),
                   first_blocks[loop->axis], e->dialect->block_id[loop->axis]);
    if (e->dialect->assume && okl_is_signed(type->scalar))
      okl_print_line(e->printer, "%s;",
                     okl_spell(e->unit, e->dialect->assume, okl_format(&e->unit->arena, "%s >= 0", name)));
  }
}

void okl_print_gpu_entry(okl_printer *printer, const okl_gpu_nest *nest) {
  okl_gpu *gpu = printer->target;
  entry_printer e = {.printer = printer, .unit = printer->unit, .dialect = gpu->dialect, .nest = nest};
  gpu->current = nest;
  int scope = okl_open_scope(printer);
  e.frame = (okl_entry_frame){.symbol = nest->nest->entry->symbol,
                              .attributes = attributes(&e),
                              .location = nest->nest->root->location};
  take_parameters(&e);
  measure_shared(&e);
  okl_text_put(&printer->out, "\n");
  okl_print_comment(printer, okl_comment_above(nest->nest->root));
  okl_print_line_marker(printer, nest->nest->root->location);
  e.dialect->begin_entry(printer, &e.frame);
  ++printer->indent;
  print_shared(&e);
  okl_each (statement, &e.preparations) okl_print_line(printer, "%s", *statement);
  print_block_numbers(&e);
  okl_print_statements(printer, nest->nest->block);
  --printer->indent;
  okl_print_line(printer, "}");
  okl_close_scope(printer, scope);
}
