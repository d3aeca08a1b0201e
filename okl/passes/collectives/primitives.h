/* What lowered collectives ask of a target. Each is a vendor's built-in to the passes that follow. */
#ifndef OKL_PASSES_COLLECTIVES_PRIMITIVES_H
#define OKL_PASSES_COLLECTIVES_PRIMITIVES_H

#include "okl/tree/tree.h"

/* A scan's order, on which the bits of its result depend. Within each group of this many lanes, for a gap of
 * 1, 2, 4 and so on, each lane whose number has that bit puts the value of lane `(lane & -gap) - 1` before
 * its own. Then the totals of the groups before its own, combined from left to right, go before that. */
enum { OKL_GROUP_LANES = 32 };

/* CUDA and HIP: `shuffle(value, source, present)` is the value, of any type, of lane `source` in the caller's
 * group. The first `present` lanes of the group, or all, call it together. */
extern const okl_builtin okl_group_shuffle;

typedef enum okl_scan_operator {
  OKL_SCAN_ADD,
  OKL_SCAN_MULTIPLY,
  OKL_SCAN_AND,
  OKL_SCAN_OR,
  OKL_SCAN_XOR,
  OKL_SCAN_MIN,
  OKL_SCAN_MAX,
  OKL_SCAN_OPERATORS
} okl_scan_operator;

/* The vector form: `scan(values, count)` replaces scalars by their inclusive scan. The array has room for
 * whole groups. */
extern const okl_builtin okl_vector_scans[OKL_SCAN_OPERATORS];

#endif
