/* Initialisers in host code: steps for a local, and ready bytes for a constant table. */
#include "okl/passes/plan/planner.h"

#include <string.h>

enum { MAX_TABLE_BYTES = 64 << 20 };

/* What an initialiser fills: `bytes` now, or if that is NULL the object at `pointer` when the plan runs. */
typedef struct destination {
  char *bytes;
  okl_operand pointer;
} destination;

static void write_constant(okl_planner *p, char *bytes, const okl_type *type, const okl_node *initial) {
  okl_value value;
  if (initial->kind == OKL_NODE_STRING) {
    int64_t room = okl_size_of(type), length = okl_size_of(initial->type);
    memcpy(bytes, initial->string, (size_t)(length < room ? length : room));
  } else if (type->kind == OKL_TYPE_SCALAR && okl_fold(initial, &value)) {
    memcpy(bytes, &value, (size_t)okl_size_of(type));
  } else {
    okl_fatal(
        p->unit, p->where,
        "host code can use only constant data whose initialiser is plain numbers; use it inside @outer");
  }
}

static void write_value(okl_planner *p, okl_host_place place, const okl_type *type, const okl_node *initial) {
  okl_operand value =
      initial->kind == OKL_NODE_STRING ? okl_plan_table(p, type, initial) : okl_plan_value(p, initial);
  okl_plan_store(p, place, type, value, initial->location);
}

static void fill(okl_planner *p, destination to, int64_t offset, const okl_type *type,
                 const okl_node *initial);

static void fill_parts(okl_planner *p, destination to, int64_t offset, const okl_type *type,
                       const okl_node *initial) {
  int64_t position = 0;
  okl_each_child (part, initial) {
    if (part->kind == OKL_NODE_GAP) {
      position += part->value.i;
    } else if (type->kind == OKL_TYPE_ARRAY) {
      fill(p, to, offset + position++ * okl_size_of(type->base), type->base, part);
    } else {
      const okl_record *record = type->record;
      const okl_member *member = record->is_union ? initial->member : &record->members.items[position++];
      if (member->is_bit_field) okl_fatal(p->unit, part->location, OKL_NO_HOST_BIT_FIELDS);
      fill(p, to, offset + member->offset, member->type, part);
    }
  }
}

static void fill(okl_planner *p, destination to, int64_t offset, const okl_type *type,
                 const okl_node *initial) {
  if (initial->kind == OKL_NODE_INITIALIZER && okl_is_aggregate(type)) {
    fill_parts(p, to, offset, type, initial);
  } else if (to.bytes) {
    write_constant(p, to.bytes + offset, type, initial);
  } else {
    okl_operand pointer = okl_plan_integer(p, okl_plan_known(p, to.pointer)->i + offset);
    write_value(p, (okl_host_place){pointer, true}, type, initial);
  }
}

void okl_plan_initialize(okl_planner *p, okl_host_place place, const okl_type *type,
                         const okl_node *initial) {
  if (initial->kind != OKL_NODE_INITIALIZER || !okl_is_aggregate(type)) {
    write_value(p, place, type, initial);
    return;
  }
  okl_plan_emit(p, (okl_step){.opcode = OKL_STEP_CLEAR, .left = place.operand, .to = (int)okl_size_of(type)});
  fill_parts(p, (destination){.pointer = place.operand}, 0, type, initial);
}

okl_operand okl_plan_table(okl_planner *p, const okl_type *type, const okl_node *initial) {
  int64_t size = okl_size_of(type);
  if (size > MAX_TABLE_BYTES)
    okl_fatal(p->unit, p->where, "host code cannot use constant data of more than %d MiB",
              MAX_TABLE_BYTES >> 20);
  char *bytes = okl_arena_alloc(p->unit->kept, (size_t)size + 1);
  if (initial) fill(p, (destination){.bytes = bytes}, 0, type, initial);
  return okl_plan_object(p, bytes, size);
}
