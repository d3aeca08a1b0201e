/* Groups the scattered accesses by which each lane reaches neighbouring elements, such as a record's
 * members. A lane then moves them as one short vector, and a transposition sorts them out. */
#include "okl/emit/vector/stages.h"

#include <stdlib.h>

enum { MOST_CANDIDATES = 32, MOST_STEPS = 400 };

/* Accesses of one list whose addresses differ by constants, in the order of the source. */
typedef struct family {
  ir_value *members[MOST_CANDIDATES];
  int count;
  /* Unless `apart` is NULL, the members after the first `sure` can join only if that argument overlaps no
   * other. */
  okl_symbol *apart;
  int sure;
} family;

static bool is_candidate(const ir_value *value) {
  return ir_is_access(value) && !value->group && !value->serial && !value->is_pointer && !value->is_atomic &&
         okl_scalar_bytes(value->type) >= 4 && ir_lies_apart(value) && !ir_is_uniform(value->operands[0]) &&
         !ir_is_likely_contiguous(value);
}

static int64_t distance(const ir_value *from, const ir_value *to) {
  return (int64_t)(to->operands[0]->shape.constant - from->operands[0]->shape.constant);
}

static bool is_kin(const ir_value *first, const ir_value *value) {
  return is_candidate(value) && value->kind == first->kind && value->type == first->type &&
         value->operands[0]->shape.identity == first->operands[0]->shape.identity &&
         ir_varies_by_row(value) == ir_varies_by_row(first) &&
         distance(first, value) % okl_scalar_bytes(first->type) == 0;
}

/* Whether an access like `access` may move past `value`. */
static bool may_pass(const ir_value *access, const ir_value *value) {
  if (!ir_is_access(value)) return !ir_has_effect(value) || value->kind == IR_SET;
  return (access->kind == IR_LOAD && value->kind == IR_LOAD) ||
         okl_ir_are_apart(access->operands[0], value->operands[0]);
}

/* Whether the family may move past `value`, once a launch has checked that the argument which one of them
 * writes overlaps no other. */
static bool may_pass_if_apart(const ir_region *region, family *kin, const ir_value *value) {
  if (!region->may_assume_apart || !ir_is_access(value)) return false;
  const ir_value *access = kin->members[0];
  okl_symbol *own = okl_ir_root_argument(access->operands[0]),
             *other = okl_ir_root_argument(value->operands[0]);
  if (!own || !other || own == other) return false;
  okl_symbol *written = access->kind == IR_STORE ? own : other;
  if (!kin->apart) kin->apart = written, kin->sure = kin->count;
  return kin->apart == written;
}

static ir_value *member_at(const family *kin, int64_t place) {
  for (int i = 0; i < kin->count; ++i)
    if (distance(kin->members[0], kin->members[i]) == place) return kin->members[i];
  return NULL;
}

/* Also drops the loads that repeat a member. */
static family find_family(const ir_region *region, ir_value *first) {
  family kin = {.members = {first}, .count = 1};
  int steps = 0;
  for (ir_value *value = first->next; value && kin.count < MOST_CANDIDATES && ++steps < MOST_STEPS;
       value = value->next) {
    bool is_member = is_kin(first, value);
    ir_value *twin = is_member ? member_at(&kin, distance(first, value)) : NULL;
    if (is_member && !twin) kin.members[kin.count++] = value;
    else if (may_pass(first, value)) {
      if (twin && !kin.apart) value->replacement = twin, okl_ir_remove(value);
    } else if (!may_pass_if_apart(region, &kin, value)) break;
  }
  return kin;
}

static bool is_in(const ir_group *group, const ir_value *value) {
  for (int i = 0; i < group->size; ++i)
    if (group->members[i] == value) return true;
  return false;
}

/* The bytes from an access to the end of its element in an array of records, which are sure to exist. */
static int64_t rest_of_record(const ir_value *access) {
  const ir_value *address = access->operands[0];
  int64_t offset = 0;
  if (address->kind == IR_OFFSET && address->scale == 1 && address->operands[1]->kind == IR_CONSTANT) {
    offset = address->operands[1]->value.i;
    address = address->operands[0];
  }
  bool is_element = address->kind == IR_OFFSET && offset >= 0 && address->root->kind != IR_OBJECT;
  return is_element && address->scale > offset ? address->scale - offset : 0;
}

static bool suits_dense_pairs(const ir_value *access, int width) {
  int bytes = okl_scalar_bytes(access->type);
  return ir_stride(access->operands[0]) == 2 * bytes && width * bytes >= IR_GROUP_BYTES;
}

/* A load may take in elements that nothing asked for, if they exist. */
static void try_group(ir_region *region, const family *kin, const ir_value *start, ir_group group) {
  int size = group.size;
  int64_t place = distance(kin->members[0], start), bytes = okl_scalar_bytes(start->type);
  bool loads = start->kind == IR_LOAD;
  int count = 0;
  for (int i = 0; i < size; ++i) {
    ir_value *member = member_at(kin, place + i * bytes);
    if (!member && (!loads || (i == size - 1 && rest_of_record(start) < size * bytes))) return;
    count += member != NULL;
    if (member && member->group) return;
    group.members[i] = member;
  }
  if (count < 2) return;
  /* Loads are made at the first, and stores at the last. */
  for (int i = 0; i < kin->count; ++i)
    if (is_in(&group, kin->members[i]) && !(loads && group.leader)) group.leader = kin->members[i];
  for (int i = kin->sure; kin->apart && i < kin->count; ++i)
    if (is_in(&group, kin->members[i])) okl_push(&region->unit->arena, &region->assumed_apart, kin->apart);
  ir_group *kept = okl_arena_new(&region->unit->arena, ir_group);
  *kept = group;
  for (int i = 0; i < size; ++i)
    if (group.members[i]) group.members[i]->group = kept;
}

static int compare_addresses(const void *first, const void *second) {
  int64_t bytes = distance(*(ir_value *const *)second, *(ir_value *const *)first);
  return (bytes > 0) - (bytes < 0);
}

static void group_family(ir_region *region, ir_value *first, int width) {
  family kin = find_family(region, first), by_address = kin;
  qsort((void *)by_address.members, (size_t)kin.count, sizeof(ir_value *), compare_addresses);
  bool is_dense = suits_dense_pairs(first, width);
  int most = is_dense ? 2 : IR_GROUP_BYTES / okl_scalar_bytes(first->type);
  int fewest = okl_ir_interleaving(first, width) ? most : 2;
  for (int size = most < width ? most : width; size >= fewest; size /= 2)
    for (int i = 0; i < kin.count; ++i)
      try_group(region, &kin, by_address.members[i], (ir_group){.size = size, .is_dense = is_dense});
}

/* Whether `value` could tell one lane from another, but by the data that dense pairs of `bytes` give them. */
static bool sees_lane_order(const ir_value *value, int bytes) {
  bool moves_pairs = ir_is_access(value) && value->group && value->group->is_dense && !ir_parent(value) &&
                     okl_scalar_bytes(value->type) == bytes;
  if (value->kind == IR_LOAD && ir_is_uniform(value)) return false;
  if (ir_is_access(value)
          ? !moves_pairs
          : value->serial || (value->kind >= IR_REDUCE && value->kind <= IR_CALL) || ir_is_guard(value))
    return true;
  if (ir_is_computed(value) && !ir_is_uniform(value) && !ir_is_varying(value)) return false;
  for (int i = moves_pairs; i < value->operand_count; ++i) {
    const ir_value *operand = value->operands[i];
    if (!ir_is_uniform(operand) && (!ir_is_varying(operand) || ir_is_leaf(operand))) return true;
  }
  return false;
}

static bool suits_any_lane_order(const ir_region *region) {
  int bytes = 0;
  ir_each_within (value, &region->body) {
    if (!bytes && ir_is_access(value) && value->group) bytes = okl_scalar_bytes(value->type);
    if (sees_lane_order(value, bytes)) return false;
  }
  return true;
}

void okl_ir_group_accesses(ir_region *region, int width) {
  ir_each_within (value, &region->body) {
    okl_ir_forward(value);
    if (is_candidate(value)) group_family(region, value, width);
  }
  region->any_lane_order = suits_any_lane_order(region);
}
