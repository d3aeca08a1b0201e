/* Compiles the expressions of host code. */
#include "okl/passes/plan/planner.h"

static okl_host_place place_of_symbol(okl_planner *p, const okl_symbol *symbol) {
  okl_host_symbol *host = okl_host_symbol_of(p, symbol);
  if (symbol->storage == OKL_STORAGE_CONSTANT && !host->placed) {
    host->place = (okl_host_place){okl_plan_table(p, symbol->type, symbol->definition), true};
    host->placed = true;
  }
  return host->place;
}

okl_operand okl_plan_value_of(okl_planner *p, const okl_symbol *symbol, okl_location where) {
  if (symbol->known_value) return okl_plan_constant(p, *symbol->known_value);
  return okl_plan_load(p, place_of_symbol(p, symbol), symbol->type, where);
}

/* As in GNU C, void has one byte. */
static okl_operand element_bytes(okl_planner *p, const okl_type *pointer) {
  int64_t bytes = okl_size_of(pointer->base);
  return okl_plan_integer(p, bytes ? bytes : 1);
}

static okl_operand move_pointer(okl_planner *p, okl_operator op, const okl_type *type, okl_operand pointer,
                                okl_operand elements) {
  okl_operand bytes = okl_plan_operate(p, OKL_MULTIPLY, OKL_I64, elements, element_bytes(p, type), p->where);
  return okl_plan_operate(p, op, OKL_I64, pointer, bytes, p->where);
}

static okl_host_place place_of_literal(okl_planner *p, const okl_type *type, const okl_node *initial) {
  okl_host_place place = okl_plan_place(p, type, true);
  okl_plan_initialize(p, place, type, initial);
  return place;
}

static okl_host_place place_of(okl_planner *p, const okl_node *node) {
  const okl_node *base = node->first_child;
  okl_host_place place = {.in_memory = true};
  switch (node->kind) {
  case OKL_NODE_VARIABLE: return place_of_symbol(p, node->symbol);
  case OKL_NODE_DEREFERENCE: place.operand = okl_plan_value(p, base); break;
  case OKL_NODE_INDEX:
    place.operand = okl_plan_value(p, base);
    place.operand = move_pointer(p, OKL_ADD, base->type, place.operand, okl_plan_value(p, base->next));
    break;
  case OKL_NODE_MEMBER:
    place.operand = okl_plan_value(p, base);
    place.operand = okl_plan_operate(p, OKL_ADD, OKL_I64, place.operand,
                                     okl_plan_integer(p, node->member->offset), node->location);
    break;
  case OKL_NODE_LITERAL:
    place = place_of_literal(p, node->type, base);
    p->live = p->top; /* It lasts as long as its block. */
    break;
  default: place.operand = okl_plan_value(p, node);
  }
  return place;
}

static okl_operand binary(okl_planner *p, const okl_node *node) {
  const okl_node *first = node->first_child, *second = first->next;
  okl_operand left = okl_plan_value(p, first), right = okl_plan_value(p, second);
  if (node->type->kind == OKL_TYPE_POINTER) return move_pointer(p, node->op, first->type, left, right);
  okl_operand result =
      okl_plan_operate(p, node->op, okl_host_scalar(first->type), left, right, node->location);
  if (first->type->kind != OKL_TYPE_POINTER || node->op != OKL_SUBTRACT) return result;
  return okl_plan_operate(p, OKL_DIVIDE, OKL_I64, result, element_bytes(p, first->type), node->location);
}

static okl_operand cast(okl_planner *p, const okl_node *node) {
  const okl_node *operand = node->first_child;
  okl_operand value = okl_plan_value(p, operand);
  if (node->type->kind != OKL_TYPE_SCALAR) return value;
  return okl_plan_convert(p, value, okl_host_scalar(operand->type), node->type->scalar);
}

static okl_operand assign(okl_planner *p, const okl_node *node) {
  const okl_node *target = node->first_child;
  okl_operand value = okl_plan_value(p, target->next);
  okl_host_place place = place_of(p, target);
  okl_plan_store(p, place, target->type, value, target->location);
  return value;
}

static okl_operand update(okl_planner *p, const okl_node *node) {
  const okl_node *target = node->first_child;
  const okl_type *type = target->type;
  okl_operand operand = okl_plan_value(p, target->next);
  okl_host_place place = place_of(p, target);
  okl_operand old = okl_plan_load(p, place, type, target->location), result;
  if (node->flags & OKL_POSTFIX) old = okl_plan_compute(p, (okl_step){.opcode = OKL_STEP_MOVE, .left = old});
  if (type->kind == OKL_TYPE_POINTER) {
    result = move_pointer(p, node->op, type, old, operand);
  } else {
    okl_scalar operation = node->operation_type->scalar;
    result = okl_plan_convert(p, old, type->scalar, operation);
    result = okl_plan_operate(p, node->op, operation, result, operand, node->location);
    result = okl_plan_convert(p, result, operation, type->scalar);
  }
  okl_plan_store(p, place, type, result, target->location);
  return node->flags & OKL_POSTFIX ? old : result;
}

/* Both `?:` and, with no branches, the 1 or 0 of a condition. */
static okl_operand choose(okl_planner *p, const okl_node *condition, const okl_node *then) {
  okl_operand result = okl_plan_temporary(p);
  int otherwise = okl_plan_label(p), done = okl_plan_label(p);
  okl_plan_branch(p, condition, false, otherwise);
  okl_plan_move(p, result, then ? okl_plan_value(p, then) : okl_plan_integer(p, 1));
  okl_plan_jump(p, OKL_STEP_JUMP, 0, 0, done);
  okl_plan_put_label(p, otherwise);
  okl_plan_move(p, result, then ? okl_plan_value(p, then->next) : OKL_ZERO_OPERAND);
  okl_plan_put_label(p, done);
  return result;
}

const okl_operand *okl_plan_values(okl_planner *p, const okl_node *first) {
  OKL_LIST(okl_operand) values = {0};
  for (const okl_node *node = first; node; node = node->next) {
    okl_operand value = okl_plan_value(p, node);
    okl_push(&p->unit->arena, &values, value);
  }
  return values.items;
}

static okl_operand call_helper(okl_planner *p, const okl_node *node) {
  const okl_symbol *function = node->first_child->symbol;
  const okl_host_symbol *helper = okl_host_symbol_of(p, function);
  const okl_operand *argument = okl_plan_values(p, node->first_child->next);
  okl_each (parameter, &function->parameters)
    okl_plan_store(p, place_of_symbol(p, *parameter), (*parameter)->type, *argument++, node->location);
  okl_plan_jump(p, OKL_STEP_CALL, helper->return_step, 0, helper->first_label);
  if (node->type->kind == OKL_TYPE_VOID) return OKL_ZERO_OPERAND;
  okl_host_place result = okl_plan_place(p, node->type, false);
  okl_plan_store(p, result, node->type, helper->place.operand, node->location);
  return result.operand;
}

static okl_operand call_builtin(okl_planner *p, const okl_node *node) {
  if (node->builtin->kind == OKL_BUILTIN_PRINTF) {
    okl_plan_printf(p, node);
    return OKL_ZERO_OPERAND;
  }
  const okl_operand *value = okl_plan_values(p, node->first_child);
  okl_step step = {.opcode = OKL_STEP_BUILTIN,
                   .builtin = node->builtin,
                   .scalar = node->first_child->type->scalar,
                   .left = okl_operand_at(OKL_BANK_FRAME, p->top)};
  okl_each_child (argument, node) okl_plan_move(p, okl_plan_temporary(p), *value++);
  return okl_plan_compute(p, step);
}

okl_operand okl_plan_value(okl_planner *p, const okl_node *node) {
  const okl_node *first = node->first_child;
  switch (node->kind) {
  case OKL_NODE_CONSTANT: return okl_plan_constant(p, node->value);
  case OKL_NODE_STRING: return okl_plan_table(p, node->type, node);
  case OKL_NODE_VARIABLE: return okl_plan_value_of(p, node->symbol, node->location);
  case OKL_NODE_UNARY:
    return okl_plan_operate(p, node->op, okl_host_scalar(first->type), okl_plan_value(p, first),
                            OKL_ZERO_OPERAND, node->location);
  case OKL_NODE_BINARY: return binary(p, node);
  case OKL_NODE_AND:
  case OKL_NODE_OR: return choose(p, node, NULL);
  case OKL_NODE_CONDITIONAL: return choose(p, first, first->next);
  case OKL_NODE_COMMA: okl_plan_value(p, first); return okl_plan_value(p, first->next);
  case OKL_NODE_ASSIGN: return assign(p, node);
  case OKL_NODE_UPDATE: return update(p, node);
  case OKL_NODE_CAST: return cast(p, node);
  case OKL_NODE_ADDRESS: return place_of(p, first).operand;
  case OKL_NODE_CALL: return call_helper(p, node);
  case OKL_NODE_BUILTIN: return call_builtin(p, node);
  case OKL_NODE_INITIALIZER:
    if (okl_is_aggregate(node->type)) return place_of_literal(p, node->type, node).operand;
    return first ? okl_plan_value(p, first) : OKL_ZERO_OPERAND;
  default: return okl_plan_load(p, place_of(p, node), node->type, node->location);
  }
}

/* Integers other than unsigned long, and pointers, compare as the longs that hold them. */
static bool compares_as_longs(const okl_node *node) {
  return node->kind == OKL_NODE_BINARY && okl_is_comparison(node->op) &&
         okl_host_scalar(node->first_child->type) <= OKL_I64;
}

static void branch_on_comparison(okl_planner *p, const okl_node *node, bool sense, int label) {
  okl_operand left = okl_plan_value(p, node->first_child), right = okl_plan_value(p, node->first_child->next);
  okl_operator op = node->op;
  if (op == OKL_NOT_EQUAL || op == OKL_LESS_EQUAL || op == OKL_GREATER_EQUAL) sense = !sense;
  okl_opcode less = sense ? OKL_STEP_JUMP_IF_LESS : OKL_STEP_JUMP_UNLESS_LESS;
  if (op == OKL_LESS || op == OKL_GREATER_EQUAL) okl_plan_jump(p, less, left, right, label);
  else if (op == OKL_GREATER || op == OKL_LESS_EQUAL) okl_plan_jump(p, less, right, left, label);
  else okl_plan_jump(p, sense ? OKL_STEP_JUMP_IF_EQUAL : OKL_STEP_JUMP_IF_UNEQUAL, left, right, label);
}

void okl_plan_branch(okl_planner *p, const okl_node *condition, bool sense, int label) {
  const okl_node *first = condition->first_child;
  if (condition->kind == OKL_NODE_AND || condition->kind == OKL_NODE_OR) {
    bool decisive = condition->kind == OKL_NODE_OR;
    int past = okl_plan_label(p);
    okl_plan_branch(p, first, decisive, decisive == sense ? label : past);
    okl_plan_branch(p, first->next, sense, label);
    okl_plan_put_label(p, past);
  } else if (compares_as_longs(condition)) {
    branch_on_comparison(p, condition, sense, label);
  } else {
    okl_operand value = okl_plan_value(p, condition);
    if (okl_is_real_type(condition->type))
      value = okl_plan_convert(p, value, condition->type->scalar, OKL_BOOL);
    okl_plan_jump(p, sense ? OKL_STEP_JUMP_IF_UNEQUAL : OKL_STEP_JUMP_IF_EQUAL, value, OKL_ZERO_OPERAND,
                  label);
  }
}
