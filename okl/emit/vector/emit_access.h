/* What the printing of adjacent and of scattered accesses share. An inactive lane never touches memory that
 * another thread could see. */
#ifndef OKL_EMIT_VECTOR_EMIT_ACCESS_H
#define OKL_EMIT_VECTOR_EMIT_ACCESS_H

#include "okl/emit/vector/emit.h"

/* One vector's worth of a load or store. */
typedef struct ir_access {
  ir_emitter *emitter;
  const ir_value *value, *address;
  ir_place place;
  ir_mask mask;
  int lanes;                    /* If not -1, the active lanes are the first so many. */
  const char *element, *vector; /* Type names. */
  int bytes;
} ir_access;

static inline bool ir_is_whole(const ir_access *at) { return at->lanes == at->emitter->width; }
static inline const char *ir_mask_of(const ir_access *at) {
  return okl_ir_mask(at->emitter, at->mask, at->place.column);
}
static inline const char *ir_vector_at(const ir_access *at, const char *address) {
  return ir_format(at->emitter, "*(%su *)%s", at->vector, address);
}

/* The expressions that load or store adjacent elements from `address` on, and touch none outside `mask`. */
const char *okl_ir_load_active(const ir_access *at, const char *address, const char *mask);
const char *okl_ir_store_active(const ir_access *at, const char *address, const char *mask, const char *data);
/* Prints the store of `count` lanes of `data`, from `first` on. */
void okl_ir_store_lanes(const ir_access *at, const char *address, const char *data, int first, int count);

/* The text of each lane's address, `bytes` further on; NULL past the last that may be active. */
const char **okl_ir_lane_addresses(const ir_access *at, int64_t bytes);
const char *okl_ir_gather(const ir_access *at);
void okl_ir_scatter(const ir_access *at, const char *data);
/* Makes all the accesses of the group that at->value leads. */
void okl_ir_emit_group(const ir_access *at);

#endif
