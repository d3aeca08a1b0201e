/* Where parallel loops, barriers and block-level variables may stand. */
#ifndef OKL_PASSES_PLACEMENT_H
#define OKL_PASSES_PLACEMENT_H

#include "okl/tree/tree.h"

/* Checks every function of a parsed file, whether or not the wanted kernel reaches it. */
void okl_check_placement(okl_unit *unit, const okl_file *file);

/* Reports what OKL forbids although it has a meaning, unless the request skips validation. Returns whether
 * it did. */
bool okl_report_invalid(okl_unit *unit, okl_location where, const char *problem);

/* Reports that `what`, such as "@reduce", stands in a helper. */
void okl_refuse_in_helper(okl_unit *unit, okl_location where, const char *what, const okl_symbol *helper);

static inline bool okl_is_marked_parallel(const okl_node *node) {
  const okl_loop_attributes *written = node->kind == OKL_NODE_FOR ? node->attributes : NULL;
  return written && (written->mark.kind != OKL_LOOP_PLAIN || written->within_tile.kind != OKL_LOOP_PLAIN);
}

#endif
