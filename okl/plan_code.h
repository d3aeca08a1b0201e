/* The code of a launch plan: what okl/passes/plan writes and okl/plan.c runs. */
#ifndef OKL_PLAN_CODE_H
#define OKL_PLAN_CODE_H

#include "okl/plan.h"
#include "okl/tree/builtin.h"

/* Values are read in place from three banks, so a run copies and clears nothing. Only the frame, which is
 * on the caller's stack, is written. */
typedef enum okl_bank { OKL_BANK_CONSTANTS, OKL_BANK_ARGUMENTS, OKL_BANK_FRAME } okl_bank;

/* One okl_value: its offset in bytes, plus its bank. */
typedef uint32_t okl_operand;

/* The first constant, and so also the operand of a step that has no use for one. */
enum { OKL_ZERO_OPERAND = 0 };

static inline okl_operand okl_operand_at(okl_bank bank, int index) { return (uint32_t)index << 3 | bank; }
static inline okl_bank okl_operand_bank(okl_operand operand) { return (okl_bank)(operand & 3); }
static inline int okl_operand_index(okl_operand operand) { return (int)(operand >> 3); }

/* Host storage that has an address. Pointers number these objects after the kernel's arguments. */
typedef struct okl_host_object {
  const char *data; /* Read-only bytes, or NULL for those at `slot` in the frame. */
  int slot;
  int64_t bytes;
} okl_host_object;

enum {
  OKL_MAX_FRAME_BYTES = 64 << 10,
  OKL_MAX_HOST_OBJECTS = 1500 /* Keeps packed pointers positive. */
};

/* `to` is a slot of the frame unless said otherwise. A step marked `fails` may end the plan with `why`. */
typedef enum okl_opcode {
  OKL_STEP_MOVE,
  /* Shortcuts through OKL_STEP_OPERATE for int and long. The result loses its top `excess_bits` bits. */
  OKL_STEP_ADD,
  OKL_STEP_SUBTRACT,
  OKL_STEP_MULTIPLY,
  OKL_STEP_HALVE,   /* Divides a signed `left` by 2, `right` times. */
  OKL_STEP_OPERATE, /* `left op right` in `scalar`; fails. */
  OKL_STEP_CONVERT, /* `left` from `scalar` to `result`. */
  OKL_STEP_BUILTIN, /* Its arguments start at `left`. */

  /* `left` is a pointer to host storage; all fail. */
  OKL_STEP_LOAD,    /* A `scalar`. */
  OKL_STEP_STORE,   /* The `scalar` in `right`. */
  OKL_STEP_COPY,    /* `to` bytes from the pointer `right`. */
  OKL_STEP_CLEAR,   /* `to` bytes. */
  OKL_STEP_RECEIVE, /* `to` bytes from the OKL_PASS_BYTES argument `right`. */
  OKL_STEP_EXPOSE,  /* Gives the real address, as an OKL_PASS_BYTES argument. */

  OKL_STEP_REQUIRE,      /* Fails if `left` is 0. */
  OKL_STEP_CHECK_MEMORY, /* Fails unless `left` is null or derives from a memory argument. */
  OKL_STEP_PRINT,        /* `format` has at most one conversion, of the int, long or double `left`. */

  /* `to` is a step. The operands are compared as longs. */
  OKL_STEP_JUMP,
  OKL_STEP_JUMP_IF_EQUAL,
  OKL_STEP_JUMP_IF_UNEQUAL,
  OKL_STEP_JUMP_IF_LESS,
  OKL_STEP_JUMP_UNLESS_LESS,
  OKL_STEP_CALL, /* Leaves the next step's number in `left`. Helpers do not recur, so they need no stack. */

  OKL_STEP_RETURN, /* To the step numbered `left`. */
  OKL_STEP_LAUNCH, /* Entry number `to`; fails. */
  OKL_STEP_END
} okl_opcode;

typedef struct okl_step {
  uint8_t opcode, op, scalar;
  union {
    uint8_t excess_bits, result;
  };
  int32_t to;
  okl_operand left, right;
  union {
    const char *why, *format;
    const okl_builtin *builtin;
  };
} okl_step;

typedef struct okl_plan_launch {
  okl_operand blocks[3], lanes[3]; /* Longs. The steps before the launch skip it if it has no blocks. */
  const okl_operand *arguments;
  int argument_count;
  int axes; /* Those from here on have one block and one lane. */
} okl_plan_launch;

struct okl_plan {
  const okl_step *steps, *start;
  const okl_value *constants;
  const okl_host_object *objects;
  const okl_plan_launch *launches;
  const okl_parameter *parameters;
  int step_count, parameter_count, object_count, frame_slots;
};

#endif
