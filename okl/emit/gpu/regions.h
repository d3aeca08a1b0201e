/* The memory that a nest's accesses may touch, as sets of regions. Each @shared variable and each restricted
 * argument is a region, and so is all other global memory. */
#ifndef OKL_EMIT_GPU_REGIONS_H
#define OKL_EMIT_GPU_REGIONS_H

#include "okl/emit/gpu/target.h"

typedef uint64_t okl_regions; /* A bit mask. In a large kernel, some regions share a bit. */

typedef struct okl_memory_map {
  okl_unit *unit;
  okl_effects *effects; /* Of the block. */
  okl_regions global, written;
  okl_regions made_shared; /* See okl_symbol.is_made_shared. */
  /* Private: */
  okl_map variables;
  okl_regions stored; /* Where the pointers point that are not in a plain variable. */
  int count;
  bool grew;
} okl_memory_map;

okl_memory_map *okl_map_memory(okl_unit *unit, const okl_gpu_nest *nest);
/* 0 for an access to constants, or to a lane's own variables. */
okl_regions okl_regions_of(okl_memory_map *map, const okl_access *access);

/* Whether an access goes through a call's argument, and so may touch anything that this points into. */
static inline bool okl_is_by_call(const okl_access *access) {
  return access->node->kind == OKL_NODE_CALL || access->node->kind == OKL_NODE_BUILTIN;
}

#endif
