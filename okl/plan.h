/* Runs a launch plan: a kernel's host-side code and loop extents, as flat code for a small evaluator. */
#ifndef OKL_PLAN_H
#define OKL_PLAN_H

#include "okl/compiler.h"

/* A plan sees a pointer as (argument, byte offset) packed in one integer, so pointer arithmetic is
 * integer arithmetic. A null pointer is 0. */
enum { OKL_OFFSET_BITS = 52 };
static inline okl_value okl_plan_pointer(int argument) {
  return (okl_value){.i = (int64_t)(argument + 1) << OKL_OFFSET_BITS};
}
/* The argument that `pointer` was derived from, or -1 for a null pointer. */
static inline int okl_pointer_argument(okl_value pointer) {
  return (int)((pointer.u + ((uint64_t)1 << (OKL_OFFSET_BITS - 1))) >> OKL_OFFSET_BITS) - 1;
}
static inline int64_t okl_pointer_offset(okl_value pointer) {
  return (int64_t)(pointer.u << (64 - OKL_OFFSET_BITS)) >> (64 - OKL_OFFSET_BITS);
}

/* Starts entry number `entry`. `arguments` follows that entry's parameters, and the callee may overwrite
 * it. A grid is never empty, and the products of its blocks and of its lanes fit 62 and 31 bits.
 * Returns 0 to go on, or a positive number to end the plan. */
typedef int okl_launcher(void *context, int entry, const okl_grid *grid, okl_value *arguments);

/* Runs `plan` on the kernel's `arguments`, already converted to its parameters' types. Allocates nothing.
 * Returns 0, the launcher's positive result, or -1 if the host code failed (a division by zero, a zero
 * step); then *why names the user's line and the cause, and lives as long as the plan. */
int okl_plan_run(const okl_plan *plan, const okl_value *arguments, okl_launcher *launch, void *context,
                 const char **why);

/* For those who keep what a run has started, and would rather not run the plan again. */
bool okl_plan_prints(const okl_plan *plan);
/* If not, the plan only hands that argument on to its entries. */
bool okl_plan_reads(const okl_plan *plan, int argument);
/* Of an entry's arguments, sets those that are handed on from the kernel's. */
void okl_plan_pass_on(const okl_plan *plan, int entry, const okl_value *arguments, okl_value *out);

#endif
