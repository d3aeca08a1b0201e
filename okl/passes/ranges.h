/* The header of a loop, as a range of indices. */
#ifndef OKL_PASSES_RANGES_H
#define OKL_PASSES_RANGES_H

#include "okl/tree/tree.h"

/* The index runs from `start` towards `bound` in steps of `stride`. */
typedef struct okl_header {
  okl_symbol *index;
  okl_node *start;  /* Of the index's type. */
  okl_node *bound;  /* Of the integer type in which the two are compared. */
  okl_node *stride; /* Positive in any loop that ends. */
  bool descending, inclusive;
} okl_header;

/* loop_header.c: reports an error and returns false if the FOR's header has no such form. */
bool okl_read_header(okl_unit *unit, okl_node *loop, okl_header *out);

/* A header's iterations. No part of these expressions overflows. Clone them to use them. */
typedef struct okl_range {
  okl_node *count;    /* Zero or negative if there are none. */
  okl_node *nonempty; /* A condition. */
  okl_node *last;     /* count - 1, to be evaluated only if `nonempty`. */
  okl_scalar offset;  /* A type that holds the distance from the start to any index. */
} okl_range;

/* `is_lanes` promises that the count fits an int. */
okl_range okl_range_of(okl_unit *unit, const okl_header *header, bool is_lanes);

/* `dividend / divisor`, which fails as a division by zero unless the divisor is positive. */
okl_node *okl_divide_range(okl_unit *unit, okl_node *dividend, okl_node *divisor);

typedef struct okl_counted_loop {
  okl_symbol *index;
  int64_t low, high, trips, first, step;
} okl_counted_loop;

/* Recognises a plain FOR whose header runs its own integer index over a constant, non-empty range. Its body
 * may still write the index. */
bool okl_read_counted_loop(const okl_node *loop, okl_counted_loop *out);

#endif
