/* Lowers expressions to IR. */
#include "okl/emit/vector/lower.h"

ir_value *okl_lower_undefined(ir_lowering *lowering, const okl_type *type) {
  ir_value *value = okl_ir_new(lowering->region, IR_UNDEFINED, ir_scalar_of(type), NULL);
  value->is_pointer = type->kind != OKL_TYPE_SCALAR;
  return value;
}

static ir_value *binary(ir_lowering *lowering, okl_operator op, ir_value *left, ir_value *right) {
  return okl_lower_emit(lowering, okl_ir_binary(lowering->region, op, left, right));
}

static ir_value *convert(ir_lowering *lowering, ir_value *value, okl_scalar type) {
  if (value->type == type && !value->is_pointer) return value;
  if (type != OKL_BOOL)
    return okl_lower_emit(lowering, okl_ir_new(lowering->region, IR_CONVERT, type, value));
  if (value->kind == IR_CONVERT && value->operands[0]->type == OKL_BOOL) return value->operands[0];
  value = convert(lowering, value, value->type);
  return binary(lowering, OKL_NOT_EQUAL, value, okl_ir_constant(lowering->region, value->type, 0));
}

ir_value *okl_lower_condition(ir_lowering *lowering, okl_node *node) {
  return convert(lowering, okl_lower_value(lowering, node), OKL_BOOL);
}

static ir_value *advance(ir_lowering *lowering, ir_value *pointer, ir_value *index, const okl_type *element,
                         bool backwards) {
  ir_value *wide = convert(lowering, index, OKL_I64);
  if (wide != index) wide->is_index = true;
  int64_t scale = element->kind == OKL_TYPE_VOID ? 1 : okl_size_of(element);
  return okl_lower_emit(lowering, okl_ir_offset(lowering->region, pointer, wide, backwards ? -scale : scale));
}

/* `type` is that of the left operand. */
static ir_value *operate(ir_lowering *lowering, okl_operator op, const okl_type *type, ir_value *left,
                         ir_value *right) {
  if (type->kind != OKL_TYPE_POINTER) return binary(lowering, op, left, convert(lowering, right, left->type));
  if (!right->is_pointer && !okl_is_comparison(op))
    return advance(lowering, left, right, type->base, op == OKL_SUBTRACT);
  left = convert(lowering, left, OKL_I64);
  ir_value *result = binary(lowering, op, left, convert(lowering, right, OKL_I64));
  int64_t size = okl_size_of(type->base);
  if (okl_is_comparison(op) || size <= 1) return result;
  return binary(lowering, OKL_DIVIDE, result, okl_ir_constant(lowering->region, OKL_I64, size));
}

static bool is_outside(ir_lowering *lowering, const okl_symbol *symbol) {
  return !okl_map_get(&lowering->frame->variables, symbol);
}

/* A variable declared outside the loop has one leaf: its value if the loop cannot change it, else its
 * address. */
static ir_value *outside_leaf(ir_lowering *lowering, okl_node *variable) {
  okl_symbol *symbol = variable->symbol;
  ir_value *leaf = okl_map_get(&lowering->inputs, symbol);
  if (leaf) return leaf;
  const okl_symbol_facts *facts = okl_facts_of(lowering->survey, symbol);
  /* The facts of a lane array in scratch are of its elements, and the pointer itself never changes. */
  bool may_change = symbol->storage != OKL_STORAGE_LANE_ARRAY &&
                    (facts->address_taken || (symbol->storage == OKL_STORAGE_SHARED && facts->writes));
  bool in_memory = okl_is_aggregate(symbol->type) || may_change;
  leaf = okl_ir_new(lowering->region, in_memory ? IR_SYMBOL : IR_INPUT,
                    in_memory ? OKL_U64 : ir_scalar_of(symbol->type), NULL);
  leaf->is_pointer = in_memory || symbol->type->kind == OKL_TYPE_POINTER;
  if (in_memory) {
    leaf->symbol = symbol;
  } else {
    leaf->node = variable;
    leaf->bounded = facts->bounded;
    leaf->shape = (ir_shape){.low = facts->low, .high = facts->high};
  }
  okl_map_put(&lowering->region->unit->arena, &lowering->inputs, symbol, leaf);
  return leaf;
}

static ir_value *read_variable(ir_lowering *lowering, okl_node *node) {
  const okl_symbol *symbol = node->symbol;
  if (symbol->known_value)
    return okl_ir_constant(lowering->region, node->type->scalar, symbol->known_value->i);
  ir_value *value = okl_map_get(&lowering->frame->constants, symbol);
  if (value) return value;
  if (is_outside(lowering, symbol) && (value = outside_leaf(lowering, node))->kind == IR_INPUT) return value;
  return okl_lower_load(lowering, okl_lower_address(lowering, node), node->type);
}

static ir_value *address_of_variable(ir_lowering *lowering, okl_node *node) {
  /* The counters have values but no storage; nothing writes them, so a copy serves. */
  ir_value *value = okl_map_get(&lowering->frame->constants, node->symbol);
  if (!value && !is_outside(lowering, node->symbol))
    return okl_map_get(&lowering->frame->variables, node->symbol);
  if (!value && (value = outside_leaf(lowering, node))->kind == IR_SYMBOL) return value;
  ir_value *copy = okl_lower_object(lowering, node->type, node->symbol->name);
  okl_lower_store(lowering, copy, value);
  return copy;
}

void okl_lower_discard(ir_lowering *lowering, okl_node *node) {
  if (okl_is_aggregate(node->type)) okl_lower_address(lowering, node);
  else okl_lower_value(lowering, node);
}

/* Returns the address of the result, or NULL if it is void. */
okl_node *okl_branch_taken(const okl_node *choice) {
  okl_node *condition = choice->first_child;
  okl_value value;
  if (condition->type->kind != OKL_TYPE_SCALAR || !okl_fold(condition, &value) ||
      okl_holds_statement(choice, OKL_NODE_LABEL) || okl_holds_statement(choice, OKL_NODE_CASE) ||
      okl_holds_statement(choice, OKL_NODE_DEFAULT))
    return NULL;
  return okl_convert(value, condition->type->scalar, OKL_BOOL).u ? condition->next : condition->next->next;
}

static ir_value *lower_conditional(ir_lowering *lowering, okl_node *node) {
  ir_value *result = node->type->kind == OKL_TYPE_VOID ? NULL : okl_lower_object(lowering, node->type, NULL);
  okl_node *taken = okl_branch_taken(node);
  if (taken && result) {
    okl_lower_initialize(lowering, result, node->type, taken);
    return result;
  }
  ir_value *choice = okl_lower_open(lowering, IR_IF, okl_lower_condition(lowering, node->first_child));
  for (okl_node *branch = node->first_child->next; branch; branch = branch->next) {
    if (result) okl_lower_initialize(lowering, result, node->type, branch);
    else okl_lower_discard(lowering, branch);
    lowering->list = &choice->construct->otherwise;
  }
  okl_lower_close(lowering, choice);
  return result;
}

static ir_value *lower_logical(ir_lowering *lowering, okl_node *node) {
  const okl_type *type = okl_scalar_type(OKL_BOOL);
  bool is_or = node->kind == OKL_NODE_OR;
  ir_value *left = okl_lower_condition(lowering, node->first_child);
  ir_value *result = okl_lower_object(lowering, type, NULL);
  okl_lower_store(lowering, result, okl_ir_constant(lowering->region, OKL_BOOL, is_or));
  ir_value *choice = okl_lower_open(lowering, IR_IF, left);
  if (is_or) lowering->list = &choice->construct->otherwise;
  okl_lower_store(lowering, result, okl_lower_condition(lowering, node->first_child->next));
  okl_lower_close(lowering, choice);
  return okl_lower_load(lowering, result, type);
}

/* Whether other threads may update what `address` points at. */
static bool is_contended(const ir_lowering *lowering, const ir_value *address) {
  return lowering->region->unit->request->mode != OKL_MODE_SERIAL && !okl_ir_is_in_block(address);
}

static ir_value *lower_update(ir_lowering *lowering, okl_node *node) {
  okl_node *target = node->first_child;
  bool atomic = lowering->atomic;
  lowering->atomic = false;
  ir_value *operand = okl_lower_value(lowering, target->next);
  ir_value *address = okl_lower_address(lowering, target);
  lowering->location = target->location;
  if (atomic && is_contended(lowering, address)) {
    ir_value *update = okl_ir_new(lowering->region, IR_ATOMIC, operand->type, address, operand);
    update->node = node;
    okl_lower_emit(lowering, update);
    return okl_lower_undefined(lowering, node->type);
  }
  lowering->atomic = atomic;
  ir_value *before = okl_lower_load(lowering, address, target->type), *after;
  if (before->is_pointer) {
    after = operate(lowering, node->op, target->type, before, operand);
  } else {
    ir_value *left = convert(lowering, before, node->operation_type->scalar);
    after = convert(lowering, operate(lowering, node->op, target->type, left, operand), before->type);
  }
  okl_lower_store(lowering, address, after);
  return node->flags & OKL_POSTFIX ? before : after;
}

static ir_value *lower_cast(ir_lowering *lowering, okl_node *node) {
  okl_node *operand = node->first_child;
  if (node->type->kind == OKL_TYPE_VOID) {
    okl_lower_discard(lowering, operand);
    return NULL;
  }
  if (operand->type->kind == OKL_TYPE_ARRAY) return okl_lower_address(lowering, operand);
  ir_value *value = okl_lower_value(lowering, operand);
  if (node->type->kind == OKL_TYPE_SCALAR) return convert(lowering, value, node->type->scalar);
  if (!value->is_pointer) {
    value = okl_ir_new(lowering->region, IR_CONVERT, OKL_U64, convert(lowering, value, OKL_U64));
    value->is_pointer = true;
    return okl_lower_emit(lowering, value);
  }
  if (value->root->kind == IR_OBJECT && !okl_same_type(node->type->base, operand->type->base))
    value->root->object->escapes = true;
  return value;
}

static ir_value *lower_unary(ir_lowering *lowering, okl_node *node) {
  if (node->op == OKL_NOT)
    return okl_lower_emit(lowering,
                          okl_ir_not(lowering->region, okl_lower_condition(lowering, node->first_child)));
  ir_value *operand = okl_lower_value(lowering, node->first_child);
  ir_value *value = okl_ir_new(lowering->region, IR_UNARY, operand->type, operand);
  value->op = node->op;
  return okl_lower_emit(lowering, value);
}

static ir_value *lower_scalar(ir_lowering *lowering, okl_node *node) {
  okl_node *first = node->first_child;
  ir_value *value;
  switch (node->kind) {
  case OKL_NODE_CONSTANT:
    value = okl_ir_constant(lowering->region, ir_scalar_of(node->type), node->value.i);
    value->is_pointer = node->type->kind == OKL_TYPE_POINTER;
    return value;
  case OKL_NODE_VARIABLE: return read_variable(lowering, node);
  case OKL_NODE_UNARY: return lower_unary(lowering, node);
  case OKL_NODE_BINARY:
    value = okl_lower_value(lowering, first);
    return operate(lowering, node->op, first->type, value, okl_lower_value(lowering, first->next));
  case OKL_NODE_AND:
  case OKL_NODE_OR: return lower_logical(lowering, node);
  case OKL_NODE_CONDITIONAL:
    value = lower_conditional(lowering, node);
    return value ? okl_lower_load(lowering, value, node->type) : NULL;
  case OKL_NODE_COMMA: okl_lower_discard(lowering, first); return okl_lower_value(lowering, first->next);
  case OKL_NODE_ASSIGN: {
    value = okl_lower_value(lowering, first->next);
    ir_value *address = okl_lower_address(lowering, first);
    lowering->location = first->location;
    okl_lower_store(lowering, address, value);
    return value;
  }
  case OKL_NODE_UPDATE: return lower_update(lowering, node);
  case OKL_NODE_CAST: return lower_cast(lowering, node);
  case OKL_NODE_ADDRESS: return okl_lower_address(lowering, first);
  case OKL_NODE_CALL:
  case OKL_NODE_BUILTIN: return okl_lower_call(lowering, node);
  default:
    value = okl_lower_address(lowering, node);
    lowering->location = node->location;
    return okl_lower_load(lowering, value, node->type);
  }
}

ir_value *okl_lower_value(ir_lowering *lowering, okl_node *node) {
  if (!okl_lower_enter(lowering, node)) return okl_lower_undefined(lowering, node->type);
  ir_value *value = lower_scalar(lowering, node);
  /* Comparisons are bools here and ints in C. */
  if (value && node->type->kind == OKL_TYPE_SCALAR) value = convert(lowering, value, node->type->scalar);
  okl_lower_leave(lowering);
  return value;
}

static ir_value *lower_place(ir_lowering *lowering, okl_node *node) {
  okl_node *first = node->first_child;
  ir_value *address;
  switch (node->kind) {
  case OKL_NODE_VARIABLE: return address_of_variable(lowering, node);
  case OKL_NODE_STRING:
    address = okl_ir_new(lowering->region, IR_INPUT, OKL_U64, NULL);
    address->is_pointer = true;
    address->node = node;
    return address;
  case OKL_NODE_DEREFERENCE: return okl_lower_value(lowering, first);
  case OKL_NODE_INDEX:
    address = okl_lower_value(lowering, first);
    return advance(lowering, address, okl_lower_value(lowering, first->next), node->type, false);
  case OKL_NODE_MEMBER:
    return okl_lower_byte_offset(lowering, okl_lower_address(lowering, first), node->member->offset);
  case OKL_NODE_CONDITIONAL: return lower_conditional(lowering, node);
  case OKL_NODE_COMMA: okl_lower_discard(lowering, first); return okl_lower_address(lowering, first->next);
  case OKL_NODE_CAST: return okl_lower_address(lowering, first);
  case OKL_NODE_CALL:
  case OKL_NODE_BUILTIN: return okl_lower_call(lowering, node);
  case OKL_NODE_ASSIGN: {
    ir_value *source = okl_lower_address(lowering, first->next);
    address = okl_lower_address(lowering, first);
    okl_lower_copy(lowering, address, source, node->type);
    return source->root->kind == IR_OBJECT ? source : address;
  }
  default:
    address = okl_lower_object(lowering, node->type, NULL);
    okl_lower_initialize(lowering, address, node->type, node->kind == OKL_NODE_LITERAL ? first : node);
    return address;
  }
}

ir_value *okl_lower_address(ir_lowering *lowering, okl_node *node) {
  if (!okl_lower_enter(lowering, node)) return okl_lower_undefined(lowering, okl_void_type());
  ir_value *address = lower_place(lowering, node);
  okl_lower_leave(lowering);
  return address;
}
