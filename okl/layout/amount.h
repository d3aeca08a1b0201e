/* The integers of the layout algebra. In a kernel some are known only at run time, so an amount is a constant
 * times an optional unknown, and arithmetic folds what it can and keeps the rest as an expression. */
#ifndef OKL_LAYOUT_AMOUNT_H
#define OKL_LAYOUT_AMOUNT_H

#include "okl/unit.h"

typedef struct okl_node okl_node;

typedef struct okl_amount {
  int64_t factor;
  const struct okl_unknown *unknown; /* NULL for a constant. */
} okl_amount;

typedef struct okl_unknown {
  const okl_node *given; /* An integer expression of the kernel; or NULL, for `left op right`. */
  okl_operator op;
  okl_amount left, right;
  int weight; /* The operations that it takes when written out. */
} okl_unknown;

/* What every operation takes first. One that fails writes `problem` and jumps to `escape`:
 *
 *   okl_algebra algebra;
 *   if (okl_try(&algebra, arena)) return report(algebra.problem);
 *
 * Only unknowns are allocated, so without them the arena may be NULL. */
typedef struct okl_algebra {
  jmp_buf escape;
  okl_arena *arena;
  const struct okl_layout_call *call; /* The one in progress, which messages show; or NULL. */
  char problem[2048];
} okl_algebra;

#define okl_try(algebra, its_arena) setjmp(okl_begin_algebra(algebra, its_arena)->escape)
static inline okl_algebra *okl_begin_algebra(okl_algebra *algebra, okl_arena *arena) {
  algebra->arena = arena;
  algebra->call = NULL;
  return algebra;
}

/* Fails. Besides %s and %d, the format has %A for an okl_amount and %M for an okl_layout_mode *. */
_Noreturn void okl_give_up(okl_algebra *algebra, const char *format, ...);

static inline okl_amount okl_known(int64_t value) { return (okl_amount){value, NULL}; }
static inline bool okl_amount_is(okl_amount a, int64_t value) { return !a.unknown && a.factor == value; }
static inline bool okl_both_known(okl_amount a, okl_amount b) { return !a.unknown && !b.unknown; }
/* The value of an integer expression, which is a constant if it folds. */
okl_amount okl_given(okl_algebra *algebra, const okl_node *expression);

/* `op` is + * / % << >> & or ^, as in C. Overflow fails. */
okl_amount okl_calculate(okl_algebra *algebra, okl_amount a, okl_operator op, okl_amount b);

static inline okl_amount okl_add(okl_algebra *algebra, okl_amount a, okl_amount b) {
  int64_t sum;
  if (okl_both_known(a, b) && !__builtin_add_overflow(a.factor, b.factor, &sum)) return okl_known(sum);
  return okl_calculate(algebra, a, OKL_ADD, b);
}
static inline okl_amount okl_times(okl_algebra *algebra, okl_amount a, okl_amount b) {
  int64_t product;
  if (okl_both_known(a, b) && !__builtin_mul_overflow(a.factor, b.factor, &product))
    return okl_known(product);
  return okl_calculate(algebra, a, OKL_MULTIPLY, b);
}

/* These two say whether it is so for every value of the unknowns. A divisor is positive. */
bool okl_same_amount(okl_amount a, okl_amount b);
bool okl_divides(okl_amount divisor, okl_amount a);
okl_amount okl_ceiling_quotient(okl_algebra *algebra, okl_amount a, okl_amount divisor);

/* How often the written-out amount computes `given`. */
int okl_count_uses(okl_amount amount, const okl_node *given);
/* Writes the amount out. It computes in int, except where `is_wide` or where an operand needs a long. */
okl_node *okl_expand_amount(okl_unit *unit, okl_amount amount, bool is_wide, okl_location where);

#endif
