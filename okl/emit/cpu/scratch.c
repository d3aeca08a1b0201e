/* Keeps a block's large variables off the stack, which on a worker thread may be small. The tree stays as it
 * is: such a variable `s` is printed as `(*s)`, and the block gets a restrict pointer `s` into scratch. */
#include "okl/emit/cpu/target.h"

enum {
  STACK_BUDGET = 64 << 10,
  SMALL_VARIABLE = 512, /* Stays on the stack, where a compiler may keep it in registers. */
  MARGIN = 512          /* The longest gang: eight vectors of eight doubles. */
};
static const int64_t largest_scratch = (int64_t)1 << 60;

typedef struct placement {
  okl_unit *unit;
  okl_block_storage *storage;
  OKL_LIST(okl_symbol *) variables;
} placement;

bool okl_has_margins(const okl_unit *unit, const okl_symbol *array) {
  const okl_vector_unit *cpu = &unit->request->vector;
  return cpu->bytes && !cpu->mask_registers && array->storage == OKL_STORAGE_SHARED &&
         !array->is_made_shared && array->type->kind == OKL_TYPE_ARRAY && !okl_is_sized_at_launch(array);
}

static int64_t margin_of(const okl_unit *unit, const okl_symbol *variable) {
  return okl_has_margins(unit, variable) ? MARGIN : 0;
}

static bool collect_variable(okl_node *node, void *context) {
  placement *state = context;
  if (node->kind == OKL_NODE_DECLARE && node->symbol->storage != OKL_STORAGE_CONSTANT)
    okl_push(&state->unit->arena, &state->variables, node->symbol);
  return !node->type;
}

static okl_scratch_slot *add_slot(placement *state, okl_symbol *symbol, const okl_type *pointer) {
  okl_arena *arena = &state->unit->arena;
  okl_scratch_slot *slot = okl_map_record(arena, &state->storage->slot_of, symbol, sizeof *slot);
  *slot = (okl_scratch_slot){.symbol = symbol, .pointer = pointer};
  okl_push(arena, &state->storage->slots, slot);
  return slot;
}

/* Adds `bytes`, rounded up to a multiple of `unit`, to *total, and returns what that was. */
static int64_t reserve(placement *state, const okl_symbol *symbol, size_t *total, int64_t bytes,
                       int64_t unit) {
  int64_t start = (int64_t)*total;
  if (bytes > largest_scratch - start)
    okl_fatal(state->unit, symbol->location, "'%s' makes the block's variables too large",
              symbol->name->text);
  *total += (size_t)((bytes + unit - 1) / unit * unit);
  return start;
}

static bool fit_on_stack(const placement *state) {
  int64_t room = STACK_BUDGET;
  okl_each (symbol, &state->variables)
    if ((room -= okl_size_of((*symbol)->type) + 2 * margin_of(state->unit, *symbol)) < 0) return false;
  return true;
}

void okl_place_in_scratch(okl_unit *unit, okl_nest *nest, okl_block_storage *storage) {
  placement state = {.unit = unit, .storage = storage};
  okl_entry *entry = nest->entry;
  okl_walk(nest->block, collect_variable, &state);
  bool all_fit = fit_on_stack(&state);
  okl_each (symbol, &state.variables) {
    int64_t margin = margin_of(unit, *symbol), bytes = okl_size_of((*symbol)->type) + 2 * margin;
    bool placed = okl_map_get(&storage->slot_of, *symbol); /* Several loops may declare it. */
    if (all_fit || bytes <= SMALL_VARIABLE || placed) continue;
    const okl_type *pointer = okl_pointer_to(unit, okl_unqualified(unit, (*symbol)->type));
    okl_scratch_slot *slot = add_slot(&state, *symbol, okl_qualified(unit, pointer, OKL_RESTRICT));
    slot->offset = margin + reserve(&state, *symbol, &entry->scratch_bytes, bytes, OKL_CACHE_LINE);
  }
  okl_each (symbol, &state.variables) {
    const int64_t *bytes = okl_map_get(&storage->per_lane_bytes, *symbol);
    if (!bytes) continue;
    okl_scratch_slot *slot = add_slot(&state, *symbol, (*symbol)->type);
    slot->per_lane = true;
    slot->offset = (int64_t)entry->scratch_bytes;
    slot->lane_offset =
        reserve(&state, *symbol, &entry->scratch_per_lane, *bytes, OKL_CACHE_LINE / OKL_ROW_PADDING);
  }
  okl_each (sized, &nest->sized_arrays) {
    const okl_type *array = okl_array_of(unit, sized->array->type->base, OKL_UNKNOWN_LENGTH);
    add_slot(&state, sized->array, okl_qualified(unit, okl_pointer_to(unit, array), OKL_RESTRICT))->sized =
        sized;
  }
}

/* Stores the parts of `value` in the zeroed `object`, so that no copy of it is ever on the stack. */
static void print_stores(okl_printer *printer, const char *object, okl_node *value) {
  okl_arena *arena = &printer->unit->arena;
  const okl_type *type = value->type;
  if (value->kind == OKL_NODE_STRING) {
    okl_print_line(printer, "__builtin_strncpy((char *)%s, %s, sizeof %s);", object,
                   okl_expression_text(printer, value), object);
    return;
  }
  if (value->kind != OKL_NODE_INITIALIZER) {
    okl_print_line(printer, "%s = %s;", object, okl_expression_text(printer, value));
    return;
  }
  int64_t position = 0;
  okl_each_child (part, value) {
    if (part->kind == OKL_NODE_GAP) {
      position += part->value.i;
    } else if (type->kind == OKL_TYPE_RECORD) {
      const okl_member *member =
          type->record->is_union ? value->member : &type->record->members.items[position++];
      print_stores(printer, okl_format(arena, "%s.%s", object, okl_member_text(printer, member)), part);
    } else {
      print_stores(printer, okl_format(arena, "%s[%lld]", object, (long long)position++), part);
    }
  }
}

static void print_in_scratch(okl_printer *printer, okl_node *declaration) {
  const char *object = okl_symbol_text(printer, declaration->symbol);
  if (*object != '(') object = okl_format(&printer->unit->arena, "(*%s)", object);
  okl_respell_symbol(printer, declaration->symbol, object);
  if (!declaration->first_child) return;
  okl_print_line(printer, "__builtin_memset((void *)&%s, 0, sizeof %s);", object, object);
  print_stores(printer, object, declaration->first_child);
}

static void print_with_margins(okl_printer *printer, const okl_symbol *array) {
  const char *name = okl_symbol_text(printer, array);
  okl_print_line(printer, "__attribute__((aligned(%d))) struct { char before[%d]; %s; char after[%d]; } %s;",
                 OKL_CACHE_LINE, MARGIN, okl_declaration_text(printer, array->type, "within"), MARGIN, name);
  okl_respell_symbol(printer, array, okl_format(&printer->unit->arena, "%s.within", name));
}

bool okl_print_block_variable(okl_printer *printer, okl_node *declaration) {
  const okl_cpu_target *target = printer->target;
  const okl_symbol *symbol = declaration->symbol;
  const okl_scratch_slot *slot = okl_map_get(&target->storage->slot_of, symbol);
  if (slot) {
    if (!slot->per_lane) print_in_scratch(printer, declaration);
    return true;
  }
  if (okl_has_margins(printer->unit, symbol)) {
    print_with_margins(printer, symbol);
    return true;
  }
  bool read_as_vectors = symbol->storage == OKL_STORAGE_SHARED || symbol->storage == OKL_STORAGE_LANE_ARRAY;
  if (!printer->unit->request->vector.bytes || !read_as_vectors || symbol->type->kind != OKL_TYPE_ARRAY)
    return false;
  okl_print_declaration(printer,
                        okl_format(&printer->unit->arena, "__attribute__((aligned(%d))) ", OKL_CACHE_LINE),
                        declaration);
  return true;
}
