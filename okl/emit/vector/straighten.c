/* Drops unreachable code and turns early exits into plain branches, which need fewer masks. */
#include "okl/emit/vector/stages.h"

enum { MOST_ADDED_DEPTH = 8 };

static bool ends_by_leaving(const ir_list *list, const ir_value *block) {
  return list->last && list->last->kind == IR_EXIT && list->last->target == block;
}

/* Removes exits from `block` that only skip the rest of `list`, which is the last thing in it. */
static void drop_exits(ir_list *list, ir_value *block, int depth) {
  if (depth == MOST_ADDED_DEPTH) return;
  ir_each (value, list) {
    if (value->kind != IR_IF || !value->next) continue;
    ir_construct *choice = value->construct;
    if (ends_by_leaving(&choice->body, block)) okl_ir_move(value->next, list->last, &choice->otherwise);
    else if (ends_by_leaving(&choice->otherwise, block)) okl_ir_move(value->next, list->last, &choice->body);
  }
  ir_value *last = list->last;
  if (ends_by_leaving(list, block)) {
    okl_ir_remove(last);
    --block->construct->exit_count;
  } else if (last && (last->kind == IR_IF || last->kind == IR_BLOCK)) {
    drop_exits(&last->construct->body, block, depth + 1);
    drop_exits(&last->construct->otherwise, block, depth + 1);
  }
}

static bool straighten(ir_list *list);

/* Returns whether control can pass beyond `value`. */
static bool straighten_value(ir_value *value) {
  if (value->kind == IR_EXIT) ++value->target->construct->exit_count;
  if (!ir_is_construct(value)) return value->kind != IR_EXIT;
  ir_construct *construct = value->construct;
  bool reaches_end = straighten(&construct->body);
  if (value->kind == IR_IF) return straighten(&construct->otherwise) || reaches_end;
  if (value->kind == IR_LOOP) return construct->exit_count > 0;
  reaches_end |= construct->exit_count > 0;
  if (construct->exit_count) drop_exits(&construct->body, value, 0);
  if (!construct->exit_count) {
    okl_ir_hoist(&construct->body, value);
    okl_ir_remove(value);
  }
  return reaches_end;
}

static bool straighten(ir_list *list) {
  ir_each (value, list) {
    if (straighten_value(value)) continue;
    for (ir_value *unreachable = value->next; unreachable; unreachable = unreachable->next)
      okl_ir_remove(unreachable);
    return false;
  }
  return true;
}

void okl_ir_straighten(ir_region *region) { straighten(&region->body); }
