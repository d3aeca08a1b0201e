/* Makes, links and moves IR values. */
#include "okl/emit/vector/ir.h"

void okl_ir_refuse(ir_region *region, okl_location where, const char *reason) {
  if (region->refusal) return;
  region->refusal = reason;
  region->refusal_location = where;
}

ir_value *okl_ir_from(ir_region *region, ir_kind kind, okl_scalar type, ir_value *const *operands,
                      int count) {
  okl_arena *arena = &region->unit->arena;
  ir_value *value = okl_arena_new(arena, ir_value);
  *value = (ir_value){.kind = kind, .type = type, .id = ++region->value_count, .root = value};
  value->operands = okl_arena_array(arena, ir_value *, count);
  for (int i = 0; i < count; ++i)
    if (operands[i]) value->operands[value->operand_count++] = operands[i];
  if (ir_is_construct(value)) {
    value->construct = okl_arena_new(arena, ir_construct);
    value->construct->body.owner = value->construct->otherwise.owner = value;
  }
  if (value->id == IR_MAX_VALUES) okl_ir_refuse(region, region->loop->location, "its body is too long");
  return value;
}

ir_value *okl_ir_constant(ir_region *region, okl_scalar type, int64_t bits) {
  ir_value *value = okl_ir_new(region, IR_CONSTANT, type, NULL);
  value->value.i = bits;
  return value;
}

ir_value *okl_ir_binary(ir_region *region, okl_operator op, ir_value *left, ir_value *right) {
  ir_value *value = okl_ir_new(region, IR_BINARY, okl_is_comparison(op) ? OKL_BOOL : left->type, left, right);
  value->op = op;
  return value;
}

ir_value *okl_ir_not(ir_region *region, ir_value *condition) {
  ir_value *value = okl_ir_new(region, IR_UNARY, OKL_BOOL, condition);
  value->op = OKL_NOT;
  return value;
}

ir_value *okl_ir_offset(ir_region *region, ir_value *pointer, ir_value *index, int64_t scale) {
  ir_value *value = okl_ir_new(region, IR_OFFSET, OKL_U64, pointer, index);
  value->is_pointer = true;
  value->scale = scale;
  value->root = pointer->root;
  return value;
}

static ir_value *link_between(ir_list *list, ir_value *previous, ir_value *next, ir_value *value) {
  value->list = list;
  value->previous = previous;
  value->next = next;
  *(previous ? &previous->next : &list->first) = value;
  *(next ? &next->previous : &list->last) = value;
  return value;
}

ir_value *okl_ir_append(ir_list *list, ir_value *value) {
  return link_between(list, list->last, NULL, value);
}

ir_value *okl_ir_insert_before(ir_value *place, ir_value *value) {
  return link_between(place->list, place->previous, place, value);
}

ir_value *okl_ir_insert_after(ir_value *place, ir_value *value) {
  return link_between(place->list, place, place->next, value);
}

ir_value *okl_ir_compute_before(ir_region *region, ir_value *place, okl_operator op, ir_value *left,
                                ir_value *right) {
  return okl_ir_insert_before(place, okl_ir_binary(region, op, left, right));
}

/* The value keeps its own links, so that a walk may go on from it. */
void okl_ir_remove(ir_value *value) {
  *(value->previous ? &value->previous->next : &value->list->first) = value->next;
  *(value->next ? &value->next->previous : &value->list->last) = value->previous;
}

void okl_ir_move(ir_value *first, ir_value *last, ir_list *to) {
  for (ir_value *value = first, *end = last->next, *next; value != end; value = next) {
    next = value->next;
    okl_ir_remove(value);
    okl_ir_append(to, value);
  }
}

void okl_ir_hoist(ir_list *list, ir_value *place) {
  for (ir_value *value; (value = list->first);) {
    okl_ir_remove(value);
    okl_ir_insert_before(place, value);
  }
}

void okl_ir_forward(ir_value *value) {
  for (int i = 0; i < value->operand_count; ++i)
    while (value->operands[i]->replacement) value->operands[i] = value->operands[i]->replacement;
  if (value->kind == IR_OFFSET) value->root = value->operands[0]->root;
}

ir_value *okl_ir_next_within(const ir_value *value, const ir_list *outermost) {
  if (ir_is_construct(value)) {
    if (value->construct->body.first) return value->construct->body.first;
    if (value->construct->otherwise.first) return value->construct->otherwise.first;
  }
  for (; !value->next; value = ir_parent(value)) {
    if (value->list == outermost) return NULL;
    const ir_list *otherwise = &ir_parent(value)->construct->otherwise;
    if (value->list != otherwise && otherwise->first) return otherwise->first;
  }
  return value->next;
}

int64_t okl_ir_lane_bytes(const ir_region *region) {
  int64_t bytes = 0;
  okl_each (object, &region->objects) bytes += (*object)->bytes;
  return bytes;
}

bool okl_ir_encloses(const ir_value *construct, const ir_value *value) {
  while (value && value != construct) value = value->list ? ir_parent(value) : NULL;
  return value == construct;
}

okl_symbol *okl_ir_root_symbol(const ir_value *address) {
  const ir_value *root = address->root;
  if (root->kind == IR_SYMBOL) return root->symbol;
  return root->kind == IR_INPUT && root->node->kind == OKL_NODE_VARIABLE ? root->node->symbol : NULL;
}

okl_symbol *okl_ir_root_argument(const ir_value *address) {
  okl_symbol *pointer = address->root->kind == IR_INPUT ? okl_ir_root_symbol(address) : NULL;
  return pointer && pointer->storage == OKL_STORAGE_PARAMETER ? pointer : NULL;
}

bool okl_ir_is_private(const ir_value *address) {
  const okl_symbol *symbol = okl_ir_root_symbol(address);
  return address->root->kind == IR_OBJECT || (symbol && symbol->storage == OKL_STORAGE_LANE_ARRAY);
}

bool okl_ir_is_in_block(const ir_value *address) {
  return address->root->kind == IR_SYMBOL || okl_ir_is_private(address);
}

static bool is_restricted(const okl_symbol *pointer) { return pointer->type->qualifiers & OKL_RESTRICT; }

bool okl_ir_are_apart(const ir_value *first, const ir_value *second) {
  if (first->root->kind == IR_OBJECT || second->root->kind == IR_OBJECT) {
    const ir_value *own = first->root->kind == IR_OBJECT ? first : second,
                   *other = own == first ? second : first;
    return other->root->kind == IR_OBJECT ? own->root->object != other->root->object
                                          : !own->root->object->escapes;
  }
  const okl_symbol *a = okl_ir_root_symbol(first), *b = okl_ir_root_symbol(second);
  if (!a || !b || a == b) return false;
  bool a_is_argument = okl_ir_root_argument(first), b_is_argument = okl_ir_root_argument(second);
  if (a_is_argument && b_is_argument) return is_restricted(a) && is_restricted(b);
  return (a_is_argument || okl_ir_is_in_block(first)) && (b_is_argument || okl_ir_is_in_block(second));
}

bool okl_ir_only_merges(const ir_list *list) {
  ir_each (value, list)
    if (value->kind != IR_SET && value->kind != IR_EXIT) return false;
  return true;
}

const ir_value *okl_ir_opening_test(const ir_value *loop) {
  const ir_value *test = loop->construct->body.first;
  while (test && !ir_has_effect(test)) test = test->next;
  if (!test || test->kind != IR_IF || loop->leaks || loop->construct->exit_count != 1) return NULL;
  const ir_construct *choice = test->construct;
  bool only_leaves = choice->otherwise.last && choice->otherwise.last->kind == IR_EXIT &&
                     okl_ir_only_merges(&choice->otherwise);
  return only_leaves && !choice->body.first && !choice->phis.count ? test : NULL;
}
