/* Prints arithmetic and calls: on scalars, on the first lane of an affine value, or on vectors. */
#include "okl/emit/cpu/scalar.h"
#include "okl/emit/vector/emit.h"

static bool is_shift(const ir_value *value) {
  return value->op == OKL_SHIFT_LEFT || value->op == OKL_SHIFT_RIGHT;
}
static int highest_bit(const ir_value *value) { return 8 * okl_scalar_bytes(value->type) - 1; }

static const char *scalar_operation(ir_emitter *emitter, const ir_value *value, int row) {
  const char *operands[3] = {0};
  for (int i = 0; i < value->operand_count; ++i)
    operands[i] = okl_ir_scalar(emitter, value->operands[i], row);
  const char *sign = okl_operator_name(value->op);
  switch (value->kind) {
  case IR_UNARY: return ir_format(emitter, "%s%s", sign, operands[0]);
  case IR_CONVERT:
    return ir_format(emitter, "(%s)%s", value->is_pointer ? "char *" : okl_scalar_text(value->type),
                     operands[0]);
  case IR_SELECT: return ir_format(emitter, "%s ? %s : %s", operands[0], operands[1], operands[2]);
  case IR_OFFSET: return ir_format(emitter, "%s + %s * %ld", operands[0], operands[1], (long)value->scale);
  case IR_MATH:
    return okl_cpu_builtin_text(emitter->printer, value->builtin, value->operands[0]->type, operands,
                                value->operand_count);
  default:
    /* The right side may have been computed for a lane that did not ask for it. */
    if (value->type == OKL_BOOL && !okl_is_comparison(value->op))
      sign = value->op == OKL_BIT_AND ? "&&" : "||";
    if (is_shift(value) && value->operands[1]->kind != IR_CONSTANT)
      return ir_format(emitter, "%s %s (%s & %d)", operands[0], sign, operands[1], highest_bit(value));
    return ir_format(emitter, "%s %s %s", operands[0], sign, operands[1]);
  }
}

/* Computed in 64 bits, so that it is right even if the first lane is inactive and overflows. */
static const char *affine_operation(ir_emitter *emitter, const ir_value *value, int row) {
  const char *left = okl_ir_base(emitter, value->operands[0], row), *text;
  const char *right = value->operand_count > 1 ? okl_ir_base(emitter, value->operands[1], row) : NULL;
  if (value->kind == IR_OFFSET) return ir_format(emitter, "%s + %s * %ld", left, right, (long)value->scale);
  if (value->kind == IR_CONVERT && value->is_pointer) return ir_format(emitter, "(char *)%s", left);
  bool wraps = value->shape.may_wrap;
  if (wraps || value->operands[0]->is_pointer) left = ir_format(emitter, "(unsigned long)%s", left);
  int64_t factor;
  if (value->kind == IR_CONVERT) text = left;
  else if (value->kind == IR_UNARY) text = ir_format(emitter, "%s%s", okl_operator_name(value->op), left);
  else if (value->op == OKL_SHIFT_LEFT && okl_ir_multiplier(value, 1, &factor))
    text = ir_format(emitter, "%s * %ld", left, (long)factor);
  else text = ir_format(emitter, "%s %s %s", left, okl_operator_name(value->op), right);
  return wraps ? ir_format(emitter, "(long)(%s)(%s)", okl_scalar_text(value->type), text) : text;
}

static const char *splat(ir_emitter *emitter, okl_scalar type, int number) {
  return ir_format(emitter, "(%s)%d", okl_ir_vector_type(emitter, type), number);
}

/* No CPU divides integer vectors, but the quotient of two 32-bit integers is exact in doubles. */
static const char *divide_integers(ir_emitter *emitter, const ir_value *value, const char *left,
                                   const char *right) {
  if (okl_scalar_bytes(value->type) == 8)
    return ir_format(emitter, "%s %s %s", left, okl_operator_name(value->op), right);
  const char *quotient =
      okl_ir_converted(emitter,
                       ir_format(emitter, "%s / %s", okl_ir_converted(emitter, left, OKL_F64),
                                 okl_ir_converted(emitter, right, OKL_F64)),
                       value->type);
  return value->op == OKL_DIVIDE ? quotient : ir_format(emitter, "%s - %s * %s", left, quotient, right);
}

static const char *vector_binary(ir_emitter *emitter, const ir_value *value, ir_place place, ir_mask mask) {
  const ir_value *second = value->operands[1];
  const char *left = okl_ir_vector(emitter, value->operands[0], place),
             *right = okl_ir_vector(emitter, second, place);
  bool divides = okl_is_division(value->op) && !okl_is_real(value->type);
  if (divides && (second->kind != IR_CONSTANT || second->value.i <= 0))
    return divide_integers(emitter, value, left,
                           okl_ir_blend(emitter, mask, place.column, right, splat(emitter, value->type, 1)));
  if (is_shift(value) && second->kind != IR_CONSTANT)
    right = ir_format(emitter, "(%s & %s)", right, splat(emitter, value->type, highest_bit(value)));
  const char *text = ir_format(emitter, "%s %s %s", left, okl_operator_name(value->op), right);
  return okl_is_comparison(value->op) ? okl_ir_converted(emitter, text, OKL_BOOL) : text;
}

static const char *vector_conversion(ir_emitter *emitter, const ir_value *value, ir_place place,
                                     ir_mask mask) {
  okl_scalar from = value->operands[0]->type;
  const char *operand = okl_ir_vector(emitter, value->operands[0], place);
  if (from == OKL_BOOL) operand = ir_format(emitter, "-%s", operand);
  /* Converting a real that does not fit is undefined, in an inactive lane too. */
  if (okl_is_real(from) && !okl_is_real(value->type))
    operand = okl_ir_blend(emitter, mask, place.column, operand, splat(emitter, from, 0));
  return from == value->type ? operand : okl_ir_converted(emitter, operand, value->type);
}

static const char *vector_operation(ir_emitter *emitter, const ir_value *value, ir_place place,
                                    ir_mask mask) {
  ir_value *const *operands = value->operands;
  switch (value->kind) {
  case IR_UNARY:
    return ir_format(emitter, "%s%s", value->op == OKL_NEGATE ? "-" : "~",
                     okl_ir_vector(emitter, operands[0], place));
  case IR_BINARY: return vector_binary(emitter, value, place, mask);
  case IR_CONVERT: return vector_conversion(emitter, value, place, mask);
  case IR_SELECT:
    return ir_format(emitter, "%s ? %s : %s",
                     ir_is_uniform(operands[0])
                         ? okl_ir_scalar(emitter, operands[0], place.row)
                         : okl_ir_bits(emitter, okl_ir_vector(emitter, operands[0], place)),
                     okl_ir_vector(emitter, operands[1], place), okl_ir_vector(emitter, operands[2], place));
  case IR_OFFSET:
    return ir_format(emitter, "%s + %s * %ldUL", okl_ir_vector(emitter, operands[0], place),
                     okl_ir_converted(emitter, okl_ir_vector(emitter, operands[1], place), OKL_U64),
                     (long)value->scale);
  default: return okl_ir_vector_math(emitter, value, place, mask);
  }
}

void okl_ir_emit_operation(ir_emitter *emitter, const ir_value *value, ir_mask mask) {
  ir_each_place (place, emitter, value) {
    const char *text = ir_is_uniform(value) || ir_is_lone(emitter, value)
                           ? scalar_operation(emitter, value, place.row)
                       : ir_is_varying(value) ? vector_operation(emitter, value, place, mask)
                                              : affine_operation(emitter, value, place.row);
    okl_ir_define(emitter, value, place, text);
  }
}

/* Adds the columns, and then the halves of what is left. Integers are unsigned meanwhile, and so may wrap. */
static const char *total_of_lanes(ir_emitter *emitter, const ir_value *value, ir_mask mask) {
  okl_scalar type = okl_wrapping(value->type);
  const char *sign = okl_operator_name(value->op), *vector = okl_ir_vector_type(emitter, type);
  const char *neutral = ir_format(emitter, "(%s)%s", vector,
                                  okl_is_real(type)          ? "-0.0"
                                  : value->op == OKL_BIT_AND ? "-1"
                                                             : "0");
  const char *total = ir_format(emitter, "okl_total%d", ++*emitter->next_id);
  for (int column = 0; column < emitter->columns; ++column) {
    const char *lanes =
        okl_ir_converted(emitter, okl_ir_vector(emitter, value->operands[0], (ir_place){0, column}), type);
    lanes = okl_ir_blend(emitter, mask, column, lanes, neutral);
    if (column) ir_line(emitter, "%s %s= %s;", total, sign, lanes);
    else ir_line(emitter, "%s %s = %s;", vector, total, lanes);
  }
  for (int half = emitter->width / 2; half; half /= 2)
    ir_line(emitter, "%s %s= %s;", total, sign,
            okl_ir_shuffled(emitter, total, total, emitter->width, half, 1));
  return ir_format(emitter, "%s[0]", total);
}

void okl_ir_emit_reduction(ir_emitter *emitter, const ir_value *value, ir_mask mask) {
  okl_ir_define(emitter, value, (ir_place){0},
                ir_is_lone(emitter, value) ? okl_ir_scalar(emitter, value->operands[0], 0)
                                           : total_of_lanes(emitter, value, mask));
}

static const char *const *argument_texts(ir_emitter *emitter, const ir_value *call,
                                         const okl_node *argument) {
  const char **texts = okl_arena_array(emitter->arena, const char *, call->operand_count);
  for (int i = 0; i < call->operand_count; ++i, argument = argument->next) {
    texts[i] = okl_ir_scalar(emitter, call->operands[i], 0);
    const okl_type *type = call->kind == IR_ATOMIC && !i
                               ? okl_pointer_to(emitter->region->unit, argument->type)
                               : argument->type;
    if (argument->kind == OKL_NODE_CAST && argument->first_child->kind == OKL_NODE_STRING)
      texts[i] = okl_expression_text(emitter->printer, argument->first_child);
    else if (type->kind == OKL_TYPE_POINTER)
      texts[i] = ir_format(emitter, "(%s)%s", okl_declaration_text(emitter->printer, type, ""), texts[i]);
  }
  return texts;
}

static const char *call_text(ir_emitter *emitter, const ir_value *value) {
  okl_printer *printer = emitter->printer;
  const okl_node *node = value->node, *first = node->first_child;
  const char *const *arguments = argument_texts(emitter, value, okl_first_argument(node));
  if (node->kind == OKL_NODE_UPDATE) return okl_cpu_atomic_text(printer, node, arguments[0], arguments[1]);
  if (node->kind == OKL_NODE_CALL)
    return ir_format(emitter, "%s(%s)", okl_symbol_text(printer, first->symbol),
                     okl_list_text(printer, arguments, value->operand_count));
  if (node->flags & OKL_BARE_NAME) return node->builtin->name;
  const okl_type *type = !first                                  ? node->type
                         : first->type->kind == OKL_TYPE_POINTER ? first->type->base
                                                                 : first->type;
  return okl_cpu_builtin_text(printer, node->builtin, type->scalar, arguments, value->operand_count);
}

void okl_ir_emit_call(ir_emitter *emitter, const ir_value *value) {
  const char *text = call_text(emitter, value);
  if (value->kind == IR_ATOMIC || value->node->type->kind == OKL_TYPE_VOID) ir_line(emitter, "%s;", text);
  else
    okl_ir_define(emitter, value, (ir_place){0},
                  value->is_pointer ? ir_format(emitter, "(char *)%s", text) : text);
}
