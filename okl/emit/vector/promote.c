/* Turns each lane's variables into single-assignment values, and gives storage to those that need it. */
#include "okl/emit/vector/stages.h"

/* One scalar of an object. */
typedef struct cell {
  ir_value *current;
  const okl_name *name;
} cell;

/* The cells that a construct stores to. */
typedef struct changes {
  OKL_LIST(cell *) cells;
  okl_map known;
} changes;

typedef struct promotion {
  ir_region *region;
  okl_arena *arena;
  okl_map changes;
} promotion;

static ir_object *object_of(const ir_value *address) {
  return address->is_pointer && address->root->kind == IR_OBJECT ? address->root->object : NULL;
}

static bool constant_offset(const ir_value *address, int64_t *out) {
  uint64_t offset = 0;
  for (; address->kind == IR_OFFSET; address = address->operands[0]) {
    if (address->operands[1]->kind != IR_CONSTANT) return false;
    offset += address->operands[1]->value.u * (uint64_t)address->scale;
  }
  *out = (int64_t)offset;
  return true;
}

static void classify_objects(ir_region *region) {
  ir_each_within (value, &region->body) {
    for (int i = 0; i < value->operand_count; ++i) {
      ir_object *object = object_of(value->operands[i]);
      int64_t offset;
      if (!object || value->kind == IR_OFFSET) continue;
      if (i > 0 || !ir_is_access(value)) object->escapes = true;
      else if (!constant_offset(value->operands[0], &offset) || offset < 0) object->indexed = true;
    }
  }
}

/* The cell that `value` loads or stores, or NULL if it does not. */
static cell *cell_of(promotion *pass, const ir_value *value) {
  ir_object *object = ir_is_access(value) ? object_of(value->operands[0]) : NULL;
  int64_t offset;
  if (!object || object->escapes || object->indexed || !constant_offset(value->operands[0], &offset))
    return NULL;
  cell *found = okl_map_record(pass->arena, &object->cells, ir_key((uint64_t)offset + 1), sizeof *found);
  if (!found->current) {
    found->name = object->name;
    found->current = okl_ir_new(pass->region, IR_UNDEFINED, value->type, NULL);
    found->current->is_pointer = value->is_pointer;
  }
  return found;
}

static changes *changes_in(promotion *pass, const ir_value *construct) {
  return okl_map_record(pass->arena, &pass->changes, construct, sizeof(changes));
}

static void find_changes(promotion *pass) {
  ir_each_within (value, &pass->region->body) {
    cell *stored = value->kind == IR_STORE ? cell_of(pass, value) : NULL;
    for (ir_value *construct = ir_parent(value); stored && construct; construct = ir_parent(construct)) {
      changes *within = changes_in(pass, construct);
      if (okl_map_get(&within->known, stored)) break;
      okl_map_put(pass->arena, &within->known, stored, stored);
      okl_push(pass->arena, &within->cells, stored);
    }
  }
}

static ir_value *new_phi(promotion *pass, ir_value *construct, const cell *merged, bool carried) {
  ir_value *phi = okl_ir_new(pass->region, IR_PHI, merged->current->type, carried ? merged->current : NULL);
  phi->is_pointer = merged->current->is_pointer;
  phi->name = merged->name;
  phi->phi = okl_arena_new(pass->arena, ir_phi);
  *phi->phi = (ir_phi){.construct = construct, .carried = carried};
  okl_push(pass->arena, carried ? &construct->construct->carried : &construct->construct->phis, phi);
  return phi;
}

/* Gives `phis` their cells' current values at the end of `list`, or just before the EXIT that ends it. */
static void set_phis(promotion *pass, const ir_value *construct, const ir_values *phis, ir_list *list) {
  const changes *changed = changes_in(pass, construct);
  ir_value *exit = list->last && list->last->kind == IR_EXIT ? list->last : NULL;
  for (int i = 0; i < phis->count && !pass->region->refusal; ++i) {
    ir_value *value = changed->cells.items[i]->current;
    if (value->kind == IR_UNDEFINED) continue;
    ir_value *set = okl_ir_new(pass->region, IR_SET, value->type, value);
    set->target = phis->items[i];
    okl_push(pass->arena, &set->target->phi->sets, set);
    if (exit) okl_ir_insert_before(exit, set);
    else okl_ir_append(list, set);
  }
}

static void promote_list(promotion *pass, ir_list *list);

static void promote_branch(promotion *pass, ir_value *construct, const ir_values *phis, ir_list *list) {
  promote_list(pass, list);
  if (!list->last || list->last->kind != IR_EXIT) set_phis(pass, construct, phis, list);
}

static void promote_construct(promotion *pass, ir_value *value) {
  ir_construct *construct = value->construct;
  const changes *changed = changes_in(pass, value);
  cell **cells = changed->cells.items;
  int count = changed->cells.count;
  ir_value **before = okl_arena_array(pass->arena, ir_value *, count);
  for (int i = 0; i < count; ++i) {
    before[i] = cells[i]->current;
    new_phi(pass, value, cells[i], false);
    if (value->kind != IR_LOOP) continue;
    ir_value *carried = cells[i]->current = new_phi(pass, value, cells[i], true);
    okl_ir_insert_before(construct->body.first, carried);
  }
  promote_branch(pass, value, value->kind == IR_LOOP ? &construct->carried : &construct->phis,
                 &construct->body);
  if (value->kind == IR_IF) {
    for (int i = 0; i < count; ++i) cells[i]->current = before[i];
    promote_branch(pass, value, &construct->phis, &construct->otherwise);
  }
  for (int i = 0; i < count; ++i) cells[i]->current = okl_ir_insert_after(value, construct->phis.items[i]);
}

static void promote_list(promotion *pass, ir_list *list) {
  for (ir_value *value = list->first; value && !pass->region->refusal; value = value->next) {
    okl_ir_forward(value);
    cell *accessed = cell_of(pass, value);
    if (accessed) {
      if (value->kind == IR_LOAD) value->replacement = accessed->current;
      else accessed->current = value->operands[1];
      if (!accessed->current->name) accessed->current->name = accessed->name;
      okl_ir_remove(value);
    } else if (value->kind == IR_EXIT) {
      set_phis(pass, value->target, &value->target->construct->phis, list);
    } else if (ir_is_construct(value)) {
      promote_construct(pass, value);
    }
  }
}

static ir_value *gang_lane(ir_region *region) {
  ir_value *lane = okl_ir_new(region, IR_GANG_LANE, OKL_I64, NULL);
  lane->shape.stride[IR_ACROSS_LANES] = 1;
  lane->shape.stride[IR_ACROSS_ROWS] = IR_IRREGULAR;
  return lane;
}

/* Spreads every offset by the size of the gang, so that the lanes' copies of one scalar lie side by side. */
static ir_value *interleaved(ir_region *region, ir_value *address, ir_value *place) {
  if (address->kind != IR_OFFSET) return address;
  ir_value *size = okl_ir_new(region, IR_GANG_SIZE, OKL_I64, NULL);
  ir_value *base = interleaved(region, address->operands[0], place);
  ir_value *index = okl_ir_compute_before(region, place, OKL_MULTIPLY, address->operands[1], size);
  return okl_ir_insert_before(place, okl_ir_offset(region, base, index, address->scale));
}

static void lay_out_objects(ir_region *region) {
  okl_arena *arena = &region->unit->arena;
  okl_map listed = {0};
  ir_each_within (value, &region->body) {
    for (int i = 0; i < value->operand_count && !region->refusal; ++i) {
      ir_value **address = &value->operands[i];
      ir_object *object = object_of(*address);
      if (!object || (object->escapes ? (*address)->kind != IR_OBJECT : !ir_is_access(value))) continue;
      if (!okl_map_get(&listed, object)) okl_push(arena, &region->objects, object);
      okl_map_put(arena, &listed, object, object);
      ir_value *base = object->escapes ? *address : interleaved(region, *address, value);
      int64_t bytes = object->escapes ? object->bytes : okl_scalar_bytes(value->type);
      ir_value *place = value->kind == IR_PHI ? value->phi->construct : value;
      *address = okl_ir_insert_before(place, okl_ir_offset(region, base, gang_lane(region), bytes));
    }
  }
}

/* A bool is a mask in a register, but a byte in memory. */
static void widen_bools(ir_region *region) {
  ir_each_within (value, &region->body) {
    okl_ir_forward(value);
    if (!ir_is_access(value) || value->type != OKL_BOOL) continue;
    if (value->kind == IR_STORE) {
      value->type = OKL_U8;
      value->operands[1] =
          okl_ir_insert_before(value, okl_ir_new(region, IR_CONVERT, OKL_U8, value->operands[1]));
    } else {
      ir_value *byte = okl_ir_insert_before(value, okl_ir_new(region, IR_LOAD, OKL_U8, value->operands[0]));
      byte->location = value->location;
      value->replacement =
          okl_ir_compute_before(region, value, OKL_NOT_EQUAL, byte, okl_ir_constant(region, OKL_U8, 0));
      okl_ir_remove(value);
    }
  }
}

void okl_ir_promote(ir_region *region) {
  promotion pass = {.region = region, .arena = &region->unit->arena};
  classify_objects(region);
  find_changes(&pass);
  promote_list(&pass, &region->body);
  if (region->refusal) return;
  lay_out_objects(region);
  widen_bools(region);
}
