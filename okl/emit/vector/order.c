/* Finds what lanes cannot do at once: updates that may meet at one address, calls with effects, and
 * stores that a neighbouring lane depends on. */
#include "okl/emit/vector/stages.h"

#include <stdlib.h>

enum { MOST_SERIAL_SPANS = 256, NEIGHBOURS_CHECKED = 8 };

typedef struct span {
  ir_value *first, *last;
} span;

typedef OKL_LIST(span) spans;

static int depth_of(const ir_value *value) {
  int depth = 0;
  for (; value; value = ir_parent(value)) ++depth;
  return depth;
}

/* The shortest stretch of one list that holds both ends. */
static span in_one_list(span ends) {
  int deeper = depth_of(ends.first) - depth_of(ends.last);
  for (; deeper > 0; --deeper) ends.first = ir_parent(ends.first);
  for (; deeper < 0; ++deeper) ends.last = ir_parent(ends.last);
  while (ends.first->list != ends.last->list) ends = (span){ir_parent(ends.first), ir_parent(ends.last)};
  return ends;
}

static bool is_in_serial(const ir_value *value) {
  while (value && value->kind != IR_SERIAL) value = ir_parent(value);
  return value != NULL;
}

/* Moves out in front what needs nothing from the lane-by-lane code, so that it stays in vectors. */
static void hoist_independent(ir_value *serial) {
  for (ir_value *value = serial->construct->body.first, *next; value; value = next) {
    next = value->next;
    bool independent = ir_is_computed(value);
    for (int i = 0; independent && i < value->operand_count; ++i)
      independent = value->operands[i]->list != &serial->construct->body;
    if (!independent) continue;
    okl_ir_remove(value);
    okl_ir_insert_before(serial, value);
  }
}

static void serialize(ir_region *region, span ends) {
  ends = in_one_list(ends);
  if (ends.first == ends.last ? is_in_serial(ends.first) : is_in_serial(ir_parent(ends.first))) return;
  while (ends.last->next && ends.last->next->kind == IR_PHI) ends.last = ends.last->next;
  ir_value *serial = okl_ir_insert_before(ends.first, okl_ir_new(region, IR_SERIAL, OKL_BOOL, NULL));
  serial->location = ends.last->location;
  ir_list *body = &serial->construct->body;
  okl_ir_move(ends.first, ends.last, body);

  ir_value *left = NULL;
  ir_values nested = {0};
  ir_each_within (value, body) {
    if (value->kind == IR_SERIAL) okl_push(&region->unit->arena, &nested, value);
    if (value->kind == IR_EXIT && !okl_ir_encloses(serial, value->target)) left = value->target;
  }
  okl_each (inner, &nested) {
    okl_ir_hoist(&(*inner)->construct->body, *inner);
    okl_ir_remove(*inner);
  }
  if (left) serialize(region, (span){left, left});
  else hoist_independent(serial);
}

static bool is_visible_access(const ir_value *value) {
  return ir_is_access(value) && !okl_ir_is_private(value->operands[0]);
}

static bool lanes_are_apart(const ir_value *address) {
  return !ir_is_uniform(address) && !ir_is_varying(address);
}

/* Whether two lanes that make this access at once may do so at one address. */
static bool may_collide(const ir_value *access) {
  const ir_value *address = access->operands[0];
  return is_visible_access(access) && !access->is_reduced && !lanes_are_apart(address) &&
         !address->shape.is_distinct;
}

/* A map key for `address` with `constant` as its constant term. Where fingerprints may miss that two
 * addresses are equal, as in `y[bin(v)] = y[bin(v)] + 1`, it stands for the whole array. */
static const void *address_key(const ir_value *address, uint64_t constant) {
  if (!address->shape.has_unseen_twins) return ir_key((address->shape.fingerprint + constant) << 1 | 1);
  const okl_symbol *array = okl_ir_root_symbol(address);
  return array ? (const void *)array : ir_key(2);
}

/* From the first load of an address that lanes may share to each store that follows it. */
static spans find_updates(ir_region *region) {
  okl_arena *arena = &region->unit->arena;
  spans found = {0};
  okl_map updates = {0};
  ir_each_within (value, &region->body) {
    if ((value->kind == IR_CALL || value->kind == IR_ATOMIC) && !value->serial && !value->is_reduced)
      okl_push(arena, &found, (span){value, value});
    if (!ir_is_access(value) || !may_collide(value)) continue;
    const ir_value *address = value->operands[0];
    span *update =
        okl_map_record(arena, &updates, address_key(address, address->shape.constant), sizeof *update);
    if (value->kind == IR_LOAD) {
      if (!update->first) update->first = value;
    } else if (update->first) {
      update->last = value;
      if (!value->serial || value->serial != update->first->serial) okl_push(arena, &found, *update);
    }
  }
  return found;
}

static int by_address(const void *first, const void *second) {
  const ir_value *x = *(ir_value *const *)first, *y = *(ir_value *const *)second;
  const ir_shape *a = &x->operands[0]->shape, *b = &y->operands[0]->shape;
  if (a->fingerprint != b->fingerprint) return a->fingerprint < b->fingerprint ? -1 : 1;
  if (a->constant != b->constant) return (int64_t)a->constant < (int64_t)b->constant ? -1 : 1;
  return x->kind != y->kind ? (int)x->kind - (int)y->kind : x->id - y->id;
}

static int64_t spread(const ir_value *counter) { return counter->shape.high - counter->shape.low; }

/* Notes whether a lane reaches, `bytes` further on, the element that another stores at `store`. */
static void check_distance(const ir_region *region, const ir_value *store, int64_t bytes,
                           ir_dependences *found) {
  const ir_shape *address = &store->operands[0]->shape;
  int64_t stride = address->stride[IR_ACROSS_LANES], row_stride = address->stride[IR_ACROSS_ROWS];
  if (bytes % stride == 0 && llabs(bytes / stride) <= spread(region->lane)) {
    found->ordered = store;
    /* Otherwise there may be too few lanes at run time for two to meet. */
    if (ir_has_constant_lanes(region) || llabs(bytes / stride) == 1) found->proven = store;
  }
  if (row_stride && row_stride != IR_IRREGULAR && bytes % row_stride == 0 && !region->rows_diverge &&
      region->constant_rows && llabs(bytes / row_stride) <= spread(region->row))
    found->proven = store;
}

static void find_dependences(const ir_region *region, ir_dependences *found) {
  ir_values accesses = {0};
  ir_each_within (value, &region->body)
    if (is_visible_access(value) && lanes_are_apart(value->operands[0]) && !value->is_atomic &&
        !okl_ir_is_masked(value))
      okl_push(&region->unit->arena, &accesses, value);
  if (accesses.count < 2) return;
  qsort((void *)accesses.items, (size_t)accesses.count, sizeof(ir_value *), by_address);
  for (int i = 0; i < accesses.count; ++i) {
    const ir_value *access = accesses.items[i];
    for (int j = i + 1; j < accesses.count && j <= i + NEIGHBOURS_CHECKED; ++j) {
      const ir_value *other = accesses.items[j];
      const ir_shape *a = &access->operands[0]->shape, *b = &other->operands[0]->shape;
      int64_t bytes = (int64_t)(b->constant - a->constant);
      /* Under different conditions, the two may never run in one pass of the loop. */
      bool together = okl_ir_encloses(ir_parent(access), other) || okl_ir_encloses(ir_parent(other), access);
      if (a->fingerprint == b->fingerprint && bytes > 0 && together &&
          (access->kind == IR_STORE || other->kind == IR_STORE))
        check_distance(region, access->kind == IR_STORE ? access : other, bytes, found);
    }
  }
}

/* Rows may run together unless they could update one element. */
static bool rows_may_meet(const ir_region *region) {
  okl_map loaded = {0};
  ir_each_within (value, &region->body) {
    if (value->kind == IR_REDUCE) return true;
    if (!is_visible_access(value)) continue;
    const ir_shape *address = &value->operands[0]->shape;
    const void *key = address_key(value->operands[0], 0);
    if (value->kind == IR_LOAD) okl_map_put(&region->unit->arena, &loaded, key, value);
    if (value->kind == IR_LOAD || !okl_map_get(&loaded, key)) continue;
    int64_t stride = address->stride[IR_ACROSS_LANES], row_stride = address->stride[IR_ACROSS_ROWS];
    if (stride == IR_IRREGULAR || row_stride == IR_IRREGULAR ||
        llabs(row_stride) <= llabs(stride) * spread(region->lane))
      return true;
  }
  return false;
}

ir_dependences okl_ir_order_lanes(ir_region *region) {
  ir_dependences found = {0};
  if (region->one_lane) return found;
  find_dependences(region, &found);
  found.between_rows = found.proven || rows_may_meet(region);
  spans updates = find_updates(region);
  if (updates.count > MOST_SERIAL_SPANS) found.ordered = updates.items[0].last;
  if (found.ordered) return found;
  okl_each (update, &updates) serialize(region, *update);
  /* A guard is settled before any lane runs, so it cannot read what lanes update. */
  ir_each_within (value, &region->body)
    if (ir_is_guard(value) && ir_parent(value)) found.ordered = ir_parent(value);
  found.changed = updates.count > 0;
  return found;
}
