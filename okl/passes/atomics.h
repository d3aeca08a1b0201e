/* Tells the @atomic statements that hardware can perform from those that need a lock. */
#ifndef OKL_PASSES_ATOMICS_H
#define OKL_PASSES_ATOMICS_H

#include "okl/tree/tree.h"

/* `target op= operand`, or `target = extreme(target, operand)`. The target is an addressable scalar. */
typedef struct okl_atomic_update {
  okl_node *target, *operand;
  okl_scalar operation;       /* The type in which the new value is computed. */
  okl_operator op;            /* Unless `extreme` is set. */
  const okl_builtin *extreme; /* A min or max, or NULL. */
} okl_atomic_update;

/* Whether the ATOMIC node `atomic`, after okl_normalize_atomics, is one update and not a critical section. */
bool okl_match_atomic_update(const okl_node *atomic, okl_atomic_update *out);
/* Whether a critical section is only a list of ATOMIC updates that commute. Unless another section could see
 * it half done, or an operand reads what it writes, they may then run one by one. */
bool okl_is_list_of_updates(const okl_node *atomic);
/* Makes it a critical section, whose child is a BLOCK. */
void okl_make_critical(okl_unit *unit, okl_node *atomic);

#endif
