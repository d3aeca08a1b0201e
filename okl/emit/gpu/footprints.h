/* The bytes that the lanes of a block touch in one access, and whether two lanes can meet in two accesses. */
#ifndef OKL_EMIT_GPU_FOOTPRINTS_H
#define OKL_EMIT_GPU_FOOTPRINTS_H

#include "okl/emit/gpu/regions.h"
#include "okl/passes/linear.h"

typedef enum okl_touch {
  OKL_TOUCH_READ,
  OKL_TOUCH_WRITE,
  OKL_TOUCH_SUM /* Unordered atomic sums. */
} okl_touch;

typedef struct okl_footprint {
  okl_regions regions;
  okl_touch touch;
  bool is_ours;              /* The user could not know that it needs a barrier. */
  bool is_excused;           /* The user has asked for no barrier after it. */
  int64_t extents[OKL_AXES]; /* Of the lanes that take part; 0 if unknown. */
  /* Unless `base` is NULL, a lane touches only bytes at these offsets from it:
   *   strides . lane + fixed + (low .. high) + any multiple of period */
  const okl_symbol *base;
  int64_t strides[OKL_AXES];
  okl_linear fixed; /* Terms that have one value throughout the block. */
  int64_t low, high, period;
} okl_footprint;

/* What is known of the variables in an address. */
typedef struct okl_index_facts {
  okl_memory_map *memory;
  okl_map axes;   /* For a lane's counter, its okl_loop. */
  okl_map fixed;  /* A set: the variables with one value throughout the block. */
  okl_map ranges; /* For the index of a plain loop, its okl_index_range. */
} okl_index_facts;

typedef struct okl_index_range {
  int64_t first, last;
} okl_index_range;

/* Notes the range of a FOR's index, if that is constant. Returns whether the loop surely runs. */
bool okl_study_plain_loop(okl_index_facts *facts, const okl_node *loop);
/* Fills in `base` and what follows it, as far as the lvalue shows them. `extents` are set. */
void okl_trace_address(okl_index_facts *facts, okl_node *lvalue, okl_footprint *footprint);
/* Whether two different lanes may touch one byte, one in each access, in ways whose order matters. */
bool okl_may_meet(const okl_footprint *a, const okl_footprint *b);
bool okl_same_footprint(const okl_footprint *a, const okl_footprint *b);

#endif
