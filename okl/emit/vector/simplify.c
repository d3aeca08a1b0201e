/* Removes needless phis and dead values, and turns cheap branches into SELECTs. */
#include "okl/emit/vector/stages.h"

enum { MOST_SPECULATED = 16, DIVISION_COST = 6 };

/* The one value that `phi` always has, if that is known before its construct; else NULL. */
static ir_value *only_value(ir_value *phi) {
  ir_value *only = phi->phi->carried ? phi->operands[0] : NULL;
  okl_each (set, &phi->phi->sets) {
    okl_ir_forward(*set);
    ir_value *value = (*set)->operands[0];
    if (value == phi || value == only) continue;
    if (only) return NULL;
    only = value;
  }
  return only && !okl_ir_encloses(phi->phi->construct, only) ? only : NULL;
}

static void replace_phi(ir_value *phi, ir_value *replacement) {
  phi->replacement = replacement;
  okl_each (set, &phi->phi->sets) okl_ir_remove(*set);
  okl_ir_remove(phi);
}

/* What running `value` for lanes that did not ask for it costs; over MOST_SPECULATED if it may not be. */
static int speculation_cost(const ir_value *value) {
  switch (value->kind) {
  case IR_SET: return 0;
  case IR_UNARY:
  case IR_SELECT:
  case IR_OFFSET: return 1;
  case IR_CONVERT:
    if (okl_is_real(value->operands[0]->type) && !okl_is_real(value->type)) break;
    return !value->bounded;
  case IR_BINARY: {
    if (!okl_is_division(value->op)) return 1;
    const ir_value *divisor = value->operands[1];
    if (okl_is_real(value->type) || (divisor->kind == IR_CONSTANT && divisor->value.i > 0))
      return DIVISION_COST;
    break;
  }
  case IR_MATH:
    if (value->builtin->kind == OKL_BUILTIN_MATH) break;
    return value->builtin->kind == OKL_BUILTIN_SQRT ? DIVISION_COST : 1;
  default: break;
  }
  return MOST_SPECULATED + 1;
}

static bool is_cheap(const ir_construct *choice) {
  int cost = 0;
  ir_each (value, &choice->body) cost += speculation_cost(value);
  ir_each (value, &choice->otherwise) cost += speculation_cost(value);
  return cost <= MOST_SPECULATED;
}

static bool is_bool_constant(const ir_value *value, bool truth) {
  return value->kind == IR_CONSTANT && value->type == OKL_BOOL && value->value.i == truth;
}

static ir_value *select(ir_region *region, ir_value *condition, ir_value *then, ir_value *otherwise) {
  if (is_bool_constant(otherwise, false)) return okl_ir_binary(region, OKL_BIT_AND, condition, then);
  if (is_bool_constant(then, true)) return okl_ir_binary(region, OKL_BIT_OR, condition, otherwise);
  ir_value *value = okl_ir_new(region, IR_SELECT, then->type, condition, then, otherwise);
  value->is_pointer = then->is_pointer;
  return value;
}

static void flatten(ir_region *region, ir_value *choice) {
  okl_each (entry, &choice->construct->phis) {
    ir_value *phi = *entry, **sets = phi->phi->sets.items;
    if (!phi->live || phi->replacement) continue;
    ir_value *merged =
        phi->phi->sets.count ? sets[0]->operands[0] : okl_ir_new(region, IR_UNDEFINED, phi->type, NULL);
    if (phi->phi->sets.count == 2) {
      merged = okl_ir_insert_after(choice, select(region, choice->operands[0], merged, sets[1]->operands[0]));
      merged->name = phi->name;
    }
    merged->is_pointer = phi->is_pointer;
    replace_phi(phi, merged);
  }
  okl_ir_hoist(&choice->construct->body, choice);
  okl_ir_hoist(&choice->construct->otherwise, choice);
  okl_ir_remove(choice);
}

static void drop_plain_phis(const ir_values *phis) {
  okl_each (phi, phis) {
    if (!(*phi)->live || (*phi)->replacement) continue;
    okl_ir_forward(*phi);
    ir_value *only = only_value(*phi);
    if (only) replace_phi(*phi, only);
  }
}

static void simplify(ir_region *region, ir_list *list) {
  for (ir_value *value = list->first; value; value = value->next) {
    okl_ir_forward(value);
    if (!ir_is_construct(value)) continue;
    ir_construct *construct = value->construct;
    simplify(region, &construct->body);
    simplify(region, &construct->otherwise);
    drop_plain_phis(&construct->carried);
    drop_plain_phis(&construct->phis);
    if (value->kind == IR_IF && is_cheap(construct)) flatten(region, value);
  }
}

static void keep_live(ir_values *phis) {
  int kept = 0;
  okl_each (phi, phis)
    if ((*phi)->live) phis->items[kept++] = *phi;
  phis->count = kept;
}

static void mark(okl_arena *arena, ir_values *pending, ir_value *value) {
  if (value->live) return;
  value->live = true;
  okl_push(arena, pending, value);
}

static void remove_dead_values(ir_region *region) {
  okl_arena *arena = &region->unit->arena;
  ir_values pending = {0};
  ir_each_within (value, &region->body) {
    okl_ir_forward(value);
    value->live = false;
    if (ir_is_construct(value)) {
      okl_each (phi, &value->construct->phis) (*phi)->live = false;
      okl_each (phi, &value->construct->carried) (*phi)->live = false;
    }
    if (ir_has_effect(value) && value->kind != IR_SET) mark(arena, &pending, value);
  }
  while (pending.count) {
    const ir_value *value = pending.items[--pending.count];
    for (int i = 0; i < value->operand_count; ++i) mark(arena, &pending, value->operands[i]);
    if (value->kind == IR_PHI)
      okl_each (set, &value->phi->sets) mark(arena, &pending, *set);
  }
  ir_each_within (value, &region->body) {
    if (!value->live) okl_ir_remove(value);
    if (!ir_is_construct(value)) continue;
    keep_live(&value->construct->phis);
    keep_live(&value->construct->carried);
  }
}

void okl_ir_simplify(ir_region *region) {
  remove_dead_values(region);
  simplify(region, &region->body);
  remove_dead_values(region);
}
