/* Adds steps, constants and storage to a plan. */
#include "okl/passes/plan/planner.h"

void okl_plan_emit(okl_planner *p, okl_step step) { okl_push(&p->unit->arena, &p->steps, step); }

okl_operand okl_plan_compute(okl_planner *p, okl_step step) {
  okl_operand result = okl_plan_temporary(p);
  step.to = okl_operand_index(result);
  okl_plan_emit(p, step);
  return result;
}

void okl_plan_move(okl_planner *p, okl_operand target, okl_operand source) {
  okl_plan_emit(p, (okl_step){.opcode = OKL_STEP_MOVE, .to = okl_operand_index(target), .left = source});
}

int okl_plan_label(okl_planner *p) {
  okl_push(&p->unit->arena, &p->labels, 0);
  return p->labels.count - 1;
}

void okl_plan_put_label(okl_planner *p, int label) { p->labels.items[label] = p->steps.count; }

void okl_plan_jump(okl_planner *p, okl_opcode opcode, okl_operand left, okl_operand right, int label) {
  okl_plan_emit(p, (okl_step){.opcode = opcode, .to = label, .left = left, .right = right});
}

const char *okl_plan_failure(okl_planner *p, okl_location where, const char *cause) {
  okl_position at = okl_position_of(p->unit, where);
  return okl_format(p->unit->kept, "%s:%d:%d: %s", at.path, at.line, at.column, cause);
}

okl_operand okl_plan_constant(okl_planner *p, okl_value value) {
  okl_push(&p->unit->arena, &p->constants, value);
  return okl_operand_at(OKL_BANK_CONSTANTS, p->constants.count - 1);
}

okl_operand okl_plan_integer(okl_planner *p, int64_t value) {
  return okl_plan_constant(p, (okl_value){.i = value});
}

const okl_value *okl_plan_known(const okl_planner *p, okl_operand operand) {
  if (okl_operand_bank(operand) != OKL_BANK_CONSTANTS) return NULL;
  return &p->constants.items[okl_operand_index(operand)];
}

static int reserve_slots(okl_planner *p, int64_t bytes) {
  int first = p->top, slot_bytes = sizeof(okl_value);
  if (bytes > OKL_MAX_FRAME_BYTES - first * slot_bytes)
    okl_fatal(p->unit, p->where,
              "the variables of host code need more than %d KiB; declare large arrays inside @outer, or as "
              "const data outside the kernel",
              OKL_MAX_FRAME_BYTES >> 10);
  p->top += (int)((bytes + slot_bytes - 1) / slot_bytes);
  if (p->top > p->frame_slots) p->frame_slots = p->top;
  return first;
}

okl_operand okl_plan_temporary(okl_planner *p) {
  return okl_operand_at(OKL_BANK_FRAME, reserve_slots(p, sizeof(okl_value)));
}

okl_operand okl_plan_object(okl_planner *p, const char *data, int64_t bytes) {
  if (p->objects.count == OKL_MAX_HOST_OBJECTS)
    okl_fatal(p->unit, p->where, "host code has more than %d arrays and structs; split this kernel",
              OKL_MAX_HOST_OBJECTS);
  okl_host_object object = {.data = data, .slot = data ? 0 : reserve_slots(p, bytes), .bytes = bytes};
  okl_push(&p->unit->arena, &p->objects, object);
  return okl_plan_constant(p, okl_plan_pointer(OKL_MAX_PARAMETERS + p->objects.count - 1));
}

okl_host_place okl_plan_place(okl_planner *p, const okl_type *type, bool addressed) {
  if (!addressed && !okl_is_aggregate(type)) return (okl_host_place){okl_plan_temporary(p), false};
  return (okl_host_place){okl_plan_object(p, NULL, okl_size_of(type)), true};
}

static okl_step wrapping_step(okl_opcode opcode, okl_scalar scalar, okl_operand left, okl_operand right) {
  return (okl_step){
      .opcode = opcode, .excess_bits = scalar == OKL_I32 ? 32 : 0, .left = left, .right = right};
}

okl_operand okl_plan_convert(okl_planner *p, okl_operand value, okl_scalar from, okl_scalar to) {
  bool integers = !okl_is_real(from) && !okl_is_real(to);
  if (from == to || (integers && okl_scalar_bytes(to) == 8)) return value;
  const okl_value *known = okl_plan_known(p, value);
  if (known) return okl_plan_constant(p, okl_convert(*known, from, to));
  if (integers && to == OKL_I32)
    return okl_plan_compute(p, wrapping_step(OKL_STEP_ADD, to, value, OKL_ZERO_OPERAND));
  return okl_plan_compute(
      p, (okl_step){.opcode = OKL_STEP_CONVERT, .scalar = from, .result = to, .left = value});
}

static const char *division_failure(okl_planner *p, okl_location where) {
  return okl_plan_failure(p, where,
                          p->in_extent ? "this loop has a step of zero, or its bounds divide by zero"
                                       : "division by zero in host code");
}

okl_operand okl_plan_operate(okl_planner *p, okl_operator op, okl_scalar scalar, okl_operand left,
                             okl_operand right, okl_location where) {
  const okl_value *known_left = okl_plan_known(p, left), *known_right = okl_plan_known(p, right);
  okl_value folded;
  if (known_left && known_right && okl_operate(op, scalar, *known_left, *known_right, &folded))
    return okl_plan_constant(p, folded);

  int64_t divisor = known_right ? known_right->i : 0;
  if (scalar == OKL_I32 || scalar == OKL_I64) {
    if (op == OKL_ADD) return okl_plan_compute(p, wrapping_step(OKL_STEP_ADD, scalar, left, right));
    if (op == OKL_SUBTRACT) return okl_plan_compute(p, wrapping_step(OKL_STEP_SUBTRACT, scalar, left, right));
    if (op == OKL_MULTIPLY) return okl_plan_compute(p, wrapping_step(OKL_STEP_MULTIPLY, scalar, left, right));
    if (op == OKL_DIVIDE && divisor > 0 && (divisor & (divisor - 1)) == 0) {
      okl_operand times = okl_plan_integer(p, __builtin_ctzll((uint64_t)divisor));
      return okl_plan_compute(p, (okl_step){.opcode = OKL_STEP_HALVE, .left = left, .right = times});
    }
  }
  okl_step step = {.opcode = OKL_STEP_OPERATE, .op = op, .scalar = scalar, .left = left, .right = right};
  if (okl_is_division(op) && !okl_is_real(scalar) && divisor == 0) step.why = division_failure(p, where);
  return okl_plan_compute(p, step);
}

static okl_step access_step(okl_planner *p, okl_opcode opcode, okl_host_place place, const okl_type *type,
                            okl_location where) {
  const char *why = okl_plan_failure(p, where, "this access is outside the host code's own variables");
  return (okl_step){.opcode = opcode, .scalar = okl_host_scalar(type), .left = place.operand, .why = why};
}

okl_operand okl_plan_load(okl_planner *p, okl_host_place place, const okl_type *type, okl_location where) {
  if (!place.in_memory || okl_is_aggregate(type)) return place.operand;
  return okl_plan_compute(p, access_step(p, OKL_STEP_LOAD, place, type, where));
}

void okl_plan_store(okl_planner *p, okl_host_place place, const okl_type *type, okl_operand value,
                    okl_location where) {
  if (!place.in_memory) {
    okl_plan_move(p, place.operand, value);
    return;
  }
  okl_step step = access_step(p, okl_is_aggregate(type) ? OKL_STEP_COPY : OKL_STEP_STORE, place, type, where);
  int64_t bytes = okl_size_of(type);
  step.right = value;
  step.to = bytes < INT32_MAX ? (int32_t)bytes : INT32_MAX;
  okl_plan_emit(p, step);
}
