/* Runs launch plans. */
#include "okl/plan_code.h"

#include <stdio.h>
#include <string.h>

enum { PLAN_FAILED = -1 };

typedef struct machine {
  const okl_plan *plan;
  okl_value *frame;
  uintptr_t banks[3]; /* Each one's address less its number, so that adding an operand gives the value's. */
} machine;

static inline const okl_value *locate(const machine *m, okl_operand operand) {
  return (const okl_value *)(m->banks[okl_operand_bank(operand)] + operand);
}

static inline okl_value fetch(const machine *m, okl_operand operand) { return *locate(m, operand); }

static inline int64_t wrap(const okl_step *step, uint64_t result) {
  return (int64_t)(result << step->excess_bits) >> step->excess_bits;
}

/* Rounds towards zero, as division does. */
static inline int64_t halve(int64_t value, int64_t times) {
  return (value < 0 ? value + (((int64_t)1 << times) - 1) : value) >> times;
}

/* The host object that holds `bytes` bytes at `pointer`, or NULL if there is none. */
static const okl_host_object *object_at(const machine *m, okl_value pointer, int64_t bytes) {
  int number = okl_pointer_argument(pointer) - OKL_MAX_PARAMETERS;
  if (number < 0 || number >= m->plan->object_count) return NULL;
  const okl_host_object *object = &m->plan->objects[number];
  int64_t offset = okl_pointer_offset(pointer);
  return offset >= 0 && offset <= object->bytes - bytes ? object : NULL;
}

static char *writable(const machine *m, okl_value pointer, int64_t bytes) {
  const okl_host_object *object = object_at(m, pointer, bytes);
  return object && !object->data ? (char *)&m->frame[object->slot] + okl_pointer_offset(pointer) : NULL;
}

static const char *readable(const machine *m, okl_value pointer, int64_t bytes) {
  const okl_host_object *object = object_at(m, pointer, bytes);
  return object && object->data ? object->data + okl_pointer_offset(pointer) : writable(m, pointer, bytes);
}

static bool load(const machine *m, okl_value pointer, okl_scalar scalar, okl_value *out) {
  const char *source = readable(m, pointer, okl_scalar_bytes(scalar));
  if (!source) return false;
  okl_value bits = {0};
  memcpy(&bits, source, (size_t)okl_scalar_bytes(scalar));
  *out = okl_is_real(scalar) ? bits : okl_convert(bits, OKL_U64, scalar);
  return true;
}

static bool store(const machine *m, okl_value pointer, const void *source, int64_t bytes) {
  char *target = writable(m, pointer, bytes);
  if (!target || !source) return false;
  memmove(target, source, (size_t)bytes);
  return true;
}

static bool clear(const machine *m, okl_value pointer, int64_t bytes) {
  char *target = writable(m, pointer, bytes);
  if (target) memset(target, 0, (size_t)bytes);
  return target != NULL;
}

static bool is_memory_or_null(const okl_plan *plan, okl_value pointer) {
  int argument = okl_pointer_argument(pointer);
  return argument < 0 ||
         (argument < plan->parameter_count && plan->parameters[argument].passing == OKL_PASS_MEMORY);
}

/* Runs one of the rarer steps, which neither jump nor launch. Returns false if it fails. */
static __attribute__((noinline)) bool perform(const machine *m, const okl_step *step) {
  okl_value left = fetch(m, step->left), right = fetch(m, step->right), *frame = m->frame;
  switch (step->opcode) {
  case OKL_STEP_OPERATE: return okl_operate(step->op, step->scalar, left, right, &frame[step->to]);
  case OKL_STEP_CONVERT: frame[step->to] = okl_convert(left, step->scalar, step->result); break;
  case OKL_STEP_BUILTIN:
    okl_call_builtin(step->builtin, step->scalar, locate(m, step->left), &frame[step->to]);
    break;
  case OKL_STEP_LOAD: return load(m, left, step->scalar, &frame[step->to]);
  case OKL_STEP_STORE: return store(m, left, &right, okl_scalar_bytes(step->scalar));
  case OKL_STEP_COPY: return store(m, left, readable(m, right, step->to), step->to);
  case OKL_STEP_CLEAR: return clear(m, left, step->to);
  case OKL_STEP_RECEIVE: return store(m, left, right.pointer, step->to);
  case OKL_STEP_EXPOSE: return (frame[step->to].pointer = writable(m, left, 0)) != NULL;
  case OKL_STEP_REQUIRE: return left.i != 0;
  case OKL_STEP_CHECK_MEMORY: return is_memory_or_null(m->plan, left);
  case OKL_STEP_PRINT:
    if (step->scalar == OKL_F64) printf(step->format, left.f64);
    else if (step->scalar == OKL_I32) printf(step->format, (int)left.i);
    else printf(step->format, (long long)left.i);
    break;
  default: break;
  }
  return true;
}

/* Returns false if the blocks do not fit 62 bits, or the lanes 31. */
static inline bool measure_grid(const machine *m, const okl_plan_launch *planned, okl_grid *grid) {
  *grid = (okl_grid){{1, 1, 1}, {1, 1, 1}};
  int64_t all_blocks = 1, all_lanes = 1;
  for (int axis = 0; axis < planned->axes; ++axis) {
    int64_t lanes = fetch(m, planned->lanes[axis]).i;
    grid->blocks[axis] = fetch(m, planned->blocks[axis]).i;
    grid->lanes[axis] = lanes > 1 ? lanes : 1; /* Block-level code runs even with no lanes. */
    if (__builtin_mul_overflow(all_blocks, grid->blocks[axis], &all_blocks) ||
        __builtin_mul_overflow(all_lanes, grid->lanes[axis], &all_lanes))
      return false;
  }
  return (all_blocks >> 62 | all_lanes >> 31) == 0;
}

static inline int start_entry(const machine *m, int entry, okl_launcher *launch, void *context,
                              okl_value *arguments) {
  const okl_plan_launch *planned = &m->plan->launches[entry];
  okl_grid grid;
  if (!measure_grid(m, planned, &grid)) return PLAN_FAILED;
  for (int i = 0, count = planned->argument_count; i < count; ++i)
    arguments[i] = fetch(m, planned->arguments[i]);
  return launch(context, entry, &grid, arguments);
}

int okl_plan_run(const okl_plan *plan, const okl_value *arguments, okl_launcher *launch, void *context,
                 const char **why) {
  okl_value frame[plan->frame_slots], entry_arguments[OKL_MAX_PARAMETERS];
  const machine m = {plan,
                     frame,
                     {(uintptr_t)plan->constants - OKL_BANK_CONSTANTS,
                      (uintptr_t)arguments - OKL_BANK_ARGUMENTS, (uintptr_t)frame - OKL_BANK_FRAME}};
  for (const okl_step *next = plan->start;;) {
    const okl_step *step = next++;
    okl_value left = fetch(&m, step->left), right = fetch(&m, step->right);
    int status;
    switch (step->opcode) {
    case OKL_STEP_MOVE: frame[step->to] = left; continue;
    case OKL_STEP_ADD: frame[step->to].i = wrap(step, left.u + right.u); continue;
    case OKL_STEP_SUBTRACT: frame[step->to].i = wrap(step, left.u - right.u); continue;
    case OKL_STEP_MULTIPLY: frame[step->to].i = wrap(step, left.u * right.u); continue;
    case OKL_STEP_HALVE: frame[step->to].i = halve(left.i, right.i); continue;
    case OKL_STEP_JUMP: next = plan->steps + step->to; continue;
    case OKL_STEP_JUMP_IF_EQUAL: next = left.i == right.i ? plan->steps + step->to : next; continue;
    case OKL_STEP_JUMP_IF_UNEQUAL: next = left.i != right.i ? plan->steps + step->to : next; continue;
    case OKL_STEP_JUMP_IF_LESS: next = left.i < right.i ? plan->steps + step->to : next; continue;
    case OKL_STEP_JUMP_UNLESS_LESS: next = left.i >= right.i ? plan->steps + step->to : next; continue;
    case OKL_STEP_CALL:
      frame[okl_operand_index(step->left)].i = next - plan->steps;
      next = plan->steps + step->to;
      continue;
    case OKL_STEP_RETURN: next = plan->steps + left.i; continue;
    case OKL_STEP_LAUNCH: status = start_entry(&m, step->to, launch, context, entry_arguments); break;
    case OKL_STEP_END: return 0;
    default: status = perform(&m, step) ? 0 : PLAN_FAILED;
    }
    if (status == PLAN_FAILED) *why = step->why;
    if (status || next->opcode == OKL_STEP_END) return status;
  }
}

bool okl_plan_prints(const okl_plan *plan) {
  for (int i = 0; i < plan->step_count; ++i)
    if (plan->steps[i].opcode == OKL_STEP_PRINT) return true;
  return false;
}

bool okl_plan_reads(const okl_plan *plan, int argument) {
  okl_operand operand = okl_operand_at(OKL_BANK_ARGUMENTS, argument);
  for (const okl_step *step = plan->steps; step < plan->steps + plan->step_count; ++step) {
    if (step->left == operand || step->right == operand) return true;
    const okl_plan_launch *planned = step->opcode == OKL_STEP_LAUNCH ? &plan->launches[step->to] : NULL;
    for (int axis = 0; planned && axis < planned->axes; ++axis)
      if (planned->blocks[axis] == operand || planned->lanes[axis] == operand) return true;
  }
  return false;
}

void okl_plan_pass_on(const okl_plan *plan, int entry, const okl_value *arguments, okl_value *out) {
  const okl_plan_launch *planned = &plan->launches[entry];
  for (int i = 0; i < planned->argument_count; ++i)
    if (okl_operand_bank(planned->arguments[i]) == OKL_BANK_ARGUMENTS)
      out[i] = arguments[okl_operand_index(planned->arguments[i])];
}
