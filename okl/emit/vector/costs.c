/* Counts, roughly, the instructions that a region takes lane by lane and in vectors. */
#include "okl/emit/vector/stages.h"

enum {
  LONG_TRIPS = 256, /* Replaces IR_ASSUMED_TRIPS in a launch's time, where too low a guess costs more. */
  MOST_FREQUENT = 1 << 30,
  DIVERGENT_TRIP_COST = 8
};

int64_t okl_ir_frequency(const ir_value *value, int64_t unknown) {
  int64_t frequency = 1;
  for (value = ir_parent(value); value && frequency < MOST_FREQUENT; value = ir_parent(value))
    if (value->kind == IR_LOOP) frequency *= value->construct->trips ? value->construct->trips : unknown;
  return frequency < MOST_FREQUENT ? frequency : MOST_FREQUENT;
}

static bool is_slow_division(const ir_value *value) {
  return value->kind == IR_BINARY && okl_is_division(value->op) &&
         (okl_is_real(value->type) || value->operands[1]->kind != IR_CONSTANT);
}

int64_t okl_ir_scalar_cost(const ir_value *value) {
  if (ir_is_library_math(value) || value->kind == IR_CALL || value->kind == IR_ATOMIC) return 50;
  if (is_slow_division(value) || (value->kind == IR_MATH && value->builtin->kind == OKL_BUILTIN_SQRT))
    return 10;
  if (value->kind == IR_IF) return value->divergent ? 2 : 1;
  bool is_free = value->kind == IR_OFFSET || value->kind == IR_PHI || value->kind == IR_SET ||
                 value->kind == IR_REDUCE || value->is_index || value->bounded || value->kind >= IR_EXIT;
  return !is_free;
}

static int64_t access_cost(const ir_value *access, const okl_vector_unit *cpu, int width) {
  bool masked = okl_ir_is_often_masked(access), gathers = access->kind == IR_LOAD && cpu->fast_gather;
  switch (okl_ir_access_kind(access)) {
  case IR_SCALAR_ACCESS: return 1;
  case IR_CONTIGUOUS:
  case IR_REVERSED: return !masked || cpu->mask_registers ? 1 : cpu->bytes < 32 ? 2 * width : 3;
  case IR_BUTTERFLY: return 4;
  default: break;
  }
  if (!masked && ir_is_likely_contiguous(access)) return width;
  if (!masked && access->group && access->group->is_dense) return 3;
  if (!masked && !access->group && okl_ir_interleaving(access, width))
    return 2 * (int64_t)okl_ir_interleaving(access, width);
  /* Addresses that are not computed one by one must first be taken out of a vector. */
  bool extracts = masked || !okl_ir_is_linear(access->operands[0]);
  if (access->group) return (1 + extracts) * width / access->group->size + 2 + masked;
  return gathers ? width + extracts * width / 2 : (2 + extracts) * width + 2 * masked;
}

/* Each trip keeps masks and results for the lanes that have left. Where lanes wait for global memory
 * together, that is free. */
static int64_t divergence_cost(const ir_value *loop) {
  ir_each_within (value, &loop->construct->body)
    if (ir_is_access(value) && !okl_ir_is_in_block(value->operands[0])) return 0;
  return (int64_t)DIVERGENT_TRIP_COST * IR_ASSUMED_TRIPS;
}

static int64_t vector_cost(const ir_value *value, const okl_vector_unit *cpu, int width) {
  if (value->serial) return width * okl_ir_scalar_cost(value);
  if (value->kind == IR_SERIAL) return 3 * (int64_t)width;
  if (ir_is_access(value)) return access_cost(value, cpu, width);
  if (value->kind == IR_IF && value->divergent) return 3;
  if (value->kind == IR_LOOP && value->divergent) return divergence_cost(value);
  if (value->kind == IR_REDUCE) return 6;
  if (!ir_is_varying(value)) return okl_ir_scalar_cost(value);
  int inline_math = ir_is_library_math(value) ? okl_ir_inline_math_cost(value, cpu) : 0;
  if (inline_math) return inline_math;
  bool lane_by_lane =
      (ir_is_library_math(value) && !cpu->math_isa) ||
      (is_slow_division(value) && !okl_is_real(value->type) && okl_scalar_bytes(value->type) == 8);
  return lane_by_lane ? width * (okl_ir_scalar_cost(value) + 1) : okl_ir_scalar_cost(value);
}

/* Counting and addressing, which unrolling and addressing modes mostly absorb in either form. */
static bool is_bookkeeping(const ir_value *value) {
  if (value->kind == IR_IF) return !value->divergent;
  return ir_is_computed(value) && !okl_is_real(value->type) &&
         (!ir_is_varying(value) || value->shape.is_linear);
}

ir_costs okl_ir_count_costs(const ir_region *region, int width) {
  ir_costs costs = {0};
  ir_each_within (value, &region->body) {
    int64_t scalar = okl_ir_scalar_cost(value),
            vector = vector_cost(value, &region->unit->request->vector, width);
    int64_t frequency = is_bookkeeping(value) ? 0 : okl_ir_frequency(value, IR_ASSUMED_TRIPS);
    int64_t worst = okl_ir_frequency(value, LONG_TRIPS);
    costs.scalar += frequency * scalar;
    costs.vector += frequency * vector;
    costs.scalar_time += worst * scalar;
    costs.vector_time += worst * vector;
  }
  return costs;
}
