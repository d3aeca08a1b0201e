/* The typing rules of the operators. */
#include "okl/front/parser/declarations.h"
#include "okl/front/parser/expressions.h"
#include "okl/front/parser/library.h"

static bool is_number(const okl_node *node) { return node->type->kind == OKL_TYPE_SCALAR; }
static bool is_integer(const okl_node *node) { return okl_is_integer_type(node->type); }
static bool is_pointer(const okl_node *node) { return node->type->kind == OKL_TYPE_POINTER; }

static const char *type_of(okl_parser *parser, const okl_node *node) {
  return okl_unqualified_name(parser->unit, node->type);
}

static okl_node *placed(okl_node *node, okl_location where) {
  node->location = where;
  return node;
}

static const char *record_hint(const okl_node *node) {
  if (okl_is_complex(node->type)) return "; work on its creal, cimag or cabs";
  return okl_is_vector(node->type) ? "; work on a vector's members one at a time" : "";
}

static okl_node *take_address(okl_parser *parser, okl_node *operand, okl_location where) {
  if (operand->type->kind == OKL_TYPE_FUNCTION) return okl_value_of(parser, operand);
  operand = okl_as_place(parser, operand);
  if (!okl_is_lvalue(operand)) return okl_reject(parser, where, "a temporary value has no address");
  if (okl_is_bit_field(operand)) return okl_reject(parser, where, "a bit-field has no address");
  okl_check_depth(parser, operand->type->depth + 1, where);
  return placed(okl_make_address(parser->unit, operand), where);
}

/* Returns NULL unless the operands suit an operator of vectors or of complex numbers. */
static okl_node *operate_on_records(okl_parser *parser, okl_operator op, okl_node *left, okl_node *right,
                                    okl_location where) {
  okl_node *result = okl_operate_on_vectors(parser, op, left, right, where);
  return result ? result : okl_operate_on_complex(parser, op, left, right, where);
}

okl_node *okl_check_unary(okl_parser *parser, const okl_token *sign, okl_node *operand) {
  okl_unit *unit = parser->unit;
  okl_location where = sign->location;
  if (sign->kind != '&')
    operand = sign->kind == '!' ? okl_require_condition(parser, operand) : okl_promote(parser, operand);
  if (okl_is_wrong(operand)) return operand;
  if (sign->kind == '&') return take_address(parser, operand, where);
  if (sign->kind == '!') return placed(okl_make_unary(unit, OKL_NOT, operand), where);
  if (sign->kind == '+' && (is_number(operand) || okl_is_built_in_record(operand->type))) return operand;
  if (operand->type->record && (sign->kind == '-' || sign->kind == '~')) {
    okl_node *result =
        operate_on_records(parser, sign->kind == '-' ? OKL_NEGATE : OKL_COMPLEMENT, operand, NULL, where);
    if (result) return result;
  }
  if (sign->kind == '-' && is_number(operand))
    return placed(okl_make_unary(unit, OKL_NEGATE, operand), where);
  if (sign->kind == '~' && is_integer(operand))
    return placed(okl_make_unary(unit, OKL_COMPLEMENT, operand), where);
  if (sign->kind == '*' && is_pointer(operand) && operand->type->base->kind != OKL_TYPE_VOID)
    return placed(okl_make_dereference(unit, operand), where);
  return okl_reject(parser, where, "cannot apply unary '%c' to '%s'%s", sign->kind, type_of(parser, operand),
                    record_hint(operand));
}

static bool can_step(const okl_node *pointer) {
  return is_pointer(pointer) && okl_is_complete(pointer->type->base);
}

/* The type in which `left op right` is computed, or NULL if there is none. Both are promoted. */
static const okl_type *operation_type(okl_parser *parser, okl_operator op, const okl_node *left,
                                      const okl_node *right) {
  if (is_number(left) && is_number(right)) {
    bool needs_integers = op >= OKL_REMAINDER && op <= OKL_BIT_XOR;
    if (needs_integers && !(is_integer(left) && is_integer(right))) return NULL;
    return okl_common_type(left->type,
                           op == OKL_SHIFT_LEFT || op == OKL_SHIFT_RIGHT ? left->type : right->type);
  }
  if (okl_is_comparison(op)) return okl_common_pointer(parser, left, right);
  if ((op != OKL_ADD && op != OKL_SUBTRACT) || !can_step(left)) return NULL;
  if (is_integer(right)) return okl_unqualified(parser->unit, left->type);
  return op == OKL_SUBTRACT && can_step(right) ? okl_common_pointer(parser, left, right) : NULL;
}

static okl_node *convert_operand(okl_parser *parser, const okl_type *type, okl_node *operand) {
  return okl_convert_to(parser, type, operand, "in this operation");
}

static okl_node *convert_right(okl_parser *parser, okl_operator op, const okl_type *type, okl_node *right) {
  bool is_offset = type->kind == OKL_TYPE_POINTER && !okl_is_comparison(op) && is_integer(right);
  return is_offset || op == OKL_SHIFT_LEFT || op == OKL_SHIFT_RIGHT ? right
                                                                    : convert_operand(parser, type, right);
}

static okl_node *reject_operands(okl_parser *parser, okl_operator op, const okl_node *left,
                                 const okl_node *right, okl_location where) {
  if (okl_is_wrong(left) || okl_is_wrong(right)) return okl_wrong_expression(parser, left->location);
  const char *hint = *record_hint(left) ? record_hint(left) : record_hint(right);
  if (is_number(left) && is_number(right))
    hint = op == OKL_REMAINDER ? "; use fmod" : op == OKL_BIT_XOR ? "; for a power, use pow" : "";
  return okl_reject(parser, where, "cannot apply '%s' to '%s' and '%s'%s", okl_operator_name(op),
                    type_of(parser, left), type_of(parser, right), hint);
}

okl_node *okl_check_binary(okl_parser *parser, okl_operator op, okl_node *left, okl_node *right,
                           okl_location where) {
  left = okl_promote(parser, left);
  right = okl_promote(parser, right);
  if (op == OKL_ADD && is_integer(left) && can_step(right)) {
    okl_node *offset = left, *pointer = right;
    return placed(okl_make_binary(parser->unit, op, pointer, offset), offset->location);
  }
  const okl_type *type = operation_type(parser, op, left, right);
  if (!type) {
    okl_node *result = operate_on_records(parser, op, left, right, where);
    return result ? result : reject_operands(parser, op, left, right, where);
  }
  return okl_make_binary(parser->unit, op, convert_operand(parser, type, left),
                         convert_right(parser, op, type, right));
}

okl_node *okl_check_logical(okl_parser *parser, okl_node_kind kind, okl_node *left, okl_node *right) {
  left = okl_require_condition(parser, left);
  right = okl_require_condition(parser, right);
  if (okl_is_wrong(left) || okl_is_wrong(right)) return okl_wrong_expression(parser, left->location);
  return okl_node_new(parser->unit, kind, okl_scalar_type(OKL_I32), left->location, left, right);
}

/* The type of `?:`, unless its promoted branches are void or records of one type; or NULL. */
static const okl_type *common_branch_type(okl_parser *parser, okl_node *then, okl_node *otherwise) {
  if (is_number(then) && is_number(otherwise)) return okl_common_type(then->type, otherwise->type);
  if (okl_is_number_type(then->type) && okl_is_number_type(otherwise->type) && !okl_is_narrow(then->type))
    return okl_common_complex(parser, OKL_OPERANDS(then, otherwise), false);
  return okl_common_pointer(parser, then, otherwise);
}

okl_node *okl_check_conditional(okl_parser *parser, okl_node *condition, okl_node *then, okl_node *otherwise,
                                okl_location where) {
  condition = okl_require_condition(parser, condition);
  if (!okl_is_narrow(then->type) || !okl_same_type(then->type, otherwise->type)) {
    then = okl_promote(parser, then);
    otherwise = okl_promote(parser, otherwise);
  }
  if (okl_is_wrong(condition) || okl_is_wrong(then) || okl_is_wrong(otherwise))
    return okl_wrong_expression(parser, where);
  const okl_type *type = common_branch_type(parser, then, otherwise);
  if (type) {
    then = convert_operand(parser, type, then);
    otherwise = convert_operand(parser, type, otherwise);
  } else if (then->type->kind == OKL_TYPE_VOID || otherwise->type->kind == OKL_TYPE_VOID) {
    type = okl_void_type();
    then = okl_make_cast(parser->unit, type, then);
    otherwise = okl_make_cast(parser->unit, type, otherwise);
  } else if (okl_same_type(then->type, otherwise->type)) {
    type = okl_unqualified(parser->unit, then->type);
  } else {
    return okl_reject(parser, where, "the branches of '?:' have unrelated types, '%s' and '%s'",
                      type_of(parser, then), type_of(parser, otherwise));
  }
  return okl_node_new(parser->unit, OKL_NODE_CONDITIONAL, type, condition->location, condition, then,
                      otherwise);
}

static void reject_const_target(okl_parser *parser, const okl_node *target, okl_location where) {
  const okl_symbol *variable = okl_variable_of(target);
  if (variable && variable->storage == OKL_STORAGE_CONSTANT) {
    okl_reject(parser, where,
               "cannot change '%s': file-scope and static data is constant; pass it to the kernel as memory",
               variable->name->text);
    return;
  }
  const okl_node *named = target;
  while (named->kind != OKL_NODE_VARIABLE && named->kind != OKL_NODE_MEMBER && named->first_child)
    named = named->first_child;
  const okl_name *name = named->kind == OKL_NODE_VARIABLE ? named->symbol->name
                         : named->kind == OKL_NODE_MEMBER ? named->member->name
                                                          : NULL;
  if (!name) okl_reject(parser, where, "cannot change a const value");
  else if (named == target || variable)
    okl_reject(parser, where, "cannot change '%s', which is const", name->text);
  else okl_reject(parser, where, "cannot change what '%s' points to, which is const", name->text);
}

/* Reports a target that cannot be stored to. */
static bool is_writable(okl_parser *parser, const okl_node *target, okl_location where) {
  const okl_type *type = target->type;
  if (okl_is_wrong(target)) return false;
  if (!okl_is_lvalue(target))
    okl_reject(parser, where, "only a variable, element or member can be assigned to");
  else if (type->kind == OKL_TYPE_ARRAY) okl_reject(parser, where, "an array cannot be assigned as a whole");
  else if (type->qualifiers & OKL_CONST) reject_const_target(parser, target, where);
  else if (type->record && type->record->has_const_member)
    okl_reject(parser, where, "cannot assign a '%s', which has a const member", type_of(parser, target));
  else return true;
  return false;
}

okl_node *okl_check_assign(okl_parser *parser, okl_node *target, okl_node *value, okl_location where) {
  target = okl_as_place(parser, target);
  if (!is_writable(parser, target, where)) return okl_wrong_expression(parser, where);
  value = okl_convert_to(parser, target->type, value, "in an assignment");
  if (okl_is_wrong(value)) return value;
  return okl_node_new(parser->unit, OKL_NODE_ASSIGN, okl_unqualified(parser->unit, target->type),
                      target->location, target, value);
}

okl_node *okl_check_update(okl_parser *parser, okl_operator op, okl_node *target, okl_node *value,
                           okl_location where) {
  target = okl_as_place(parser, target);
  if (!is_writable(parser, target, where)) return okl_wrong_expression(parser, where);
  value = okl_promote(parser, value);
  if (okl_is_built_in_record(target->type) || (okl_is_complex(value->type) && is_number(target)))
    return okl_update_record(parser, op, target, value, where);
  const okl_type *type =
      is_number(value) ? operation_type(parser, op, okl_promote(parser, target), value) : NULL;
  if (!type) return reject_operands(parser, op, target, value, where);
  okl_node *update = okl_node_new(parser->unit, OKL_NODE_UPDATE, okl_unqualified(parser->unit, target->type),
                                  target->location, target, convert_right(parser, op, type, value));
  update->op = op;
  update->operation_type = type;
  return update;
}

okl_node *okl_check_increment(okl_parser *parser, const okl_token *sign, okl_node *target,
                              unsigned placement) {
  if (okl_is_vector(target->type))
    return okl_reject(parser, sign->location, "cannot apply '%s' to '%s'%s", sign->name->text,
                      type_of(parser, target), record_hint(target));
  okl_scalar scalar = is_number(target) ? okl_promote(parser, target)->type->scalar : OKL_I32;
  okl_node *one = okl_make_integer(parser->unit, scalar, 1, sign->location);
  okl_operator op = sign->kind == OKL_TOKEN_INCREMENT ? OKL_ADD : OKL_SUBTRACT;
  okl_node *update = okl_check_update(parser, op, target, one, sign->location);
  if (update->type->record)
    return placement == OKL_PREFIX ? update : okl_step_record(parser, op, target, sign->location);
  update->flags |= placement;
  return placement == OKL_PREFIX ? placed(update, sign->location) : update;
}

okl_node *okl_check_index(okl_parser *parser, okl_node *base, okl_node *index, okl_location where) {
  base = okl_value_of(parser, base);
  index = okl_value_of(parser, index);
  if (is_integer(base) && is_pointer(index)) return okl_check_index(parser, index, base, where);
  if (!okl_is_wrong(base) && !can_step(base))
    return okl_reject(parser, where, "cannot index a value of type '%s'", type_of(parser, base));
  if (!is_integer(index)) index = okl_require_integer(parser, index, "an index");
  if (okl_is_wrong(base) || okl_is_wrong(index)) return okl_wrong_expression(parser, where);
  return okl_make_index(parser->unit, base, index);
}

okl_node *okl_check_member(okl_parser *parser, okl_node *operand, const okl_token *sign,
                           const okl_token *name) {
  if (okl_is_wrong(operand)) return operand;
  const okl_type *type = operand->type;
  bool leads_to_record =
      (type->kind == OKL_TYPE_POINTER || type->kind == OKL_TYPE_ARRAY) && type->base->record;
  if (sign->kind == '.' ? leads_to_record : type->record != NULL)
    return okl_reject(parser, sign->location, "'%s' is %s; did you mean '%s'?", type_of(parser, operand),
                      leads_to_record ? "not a struct" : "not a pointer", leads_to_record ? "->" : ".");
  if (leads_to_record) operand = okl_make_dereference(parser->unit, okl_value_of(parser, operand));
  do {
    const okl_member *member = okl_find_member(parser, operand->type, name);
    if (!member) return okl_wrong_expression(parser, name->location);
    operand = okl_make_member(parser->unit, operand, member);
  } while (operand->member->is_anonymous);
  return operand;
}
