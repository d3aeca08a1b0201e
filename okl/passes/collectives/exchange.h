/* Turns one collective into statements around a barrier. */
#ifndef OKL_PASSES_COLLECTIVES_EXCHANGE_H
#define OKL_PASSES_COLLECTIVES_EXCHANGE_H

#include "okl/passes/passes.h"
#include "okl/passes/rewrite.h"
#include "okl/tree/collective.h"

/* The lanes of an innermost INNER and those around it, numbered in the order of a serial run. */
typedef struct okl_lane_order {
  okl_node *lane, *count; /* Ints, to be cloned. Block-level code can compute the second. */
  int64_t most;           /* A bound on the count, at most INT32_MAX. */
  bool is_physical;       /* A GPU numbers them alike. */
} okl_lane_order;

/* Where the lanes of a collective meet. */
typedef struct okl_meeting {
  const okl_collective *collective;
  okl_node *barrier;
  okl_node *work;     /* A statement to take the barrier's place once that is at block level, or NULL. */
  okl_symbol *source; /* Must be the same in every lane; or NULL. */
} okl_meeting;

/* Two arrays with an element for each lane. One piece of a loop may read one collective's and write the
 * next's, so collectives take them in turn. */
typedef struct okl_slot_pair {
  const okl_type *element;
  okl_symbol *arrays[2];
  int uses;
} okl_slot_pair;

/* What the collectives of a nest share. */
typedef struct okl_exchanges {
  okl_unit *unit;
  const okl_nest *nest; /* Its lanes are bounded. */
  okl_sequence storage; /* Declarations for the top of the block. */
  OKL_LIST(okl_slot_pair) pairs;
  OKL_LIST(okl_meeting) meetings;
} okl_exchanges;

/* Adds the statements that compute `call` to `out`, and makes it a use of their result. */
void okl_exchange(okl_exchanges *exchanges, const okl_lane_order *order, okl_node *call, okl_sequence *out);

#endif
