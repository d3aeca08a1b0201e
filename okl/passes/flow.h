/* How values pass into and out of parallel regions: the bodies of INNER loops, or the blocks of nests. */
#ifndef OKL_PASSES_FLOW_H
#define OKL_PASSES_FLOW_H

#include "okl/passes/effects.h"

/* A depth is the number of regions around some code. */
typedef struct okl_flow_variable {
  okl_symbol *symbol;
  int depth;              /* Of its declaration. */
  int first_write_depth;  /* The least at which it is given a value, */
  int last_write_depth;   /* and the greatest. */
  bool passes;            /* Something outside a region may read what that region wrote. */
  bool is_pinned;         /* Its address is kept outside a region that writes it, so it cannot be copied. */
  okl_node *outside_read; /* A read at its own depth that may see what a region wrote. */
  okl_node *update;       /* A write in a region that depends on the value from outside. */
  okl_node *atomic_write; /* In a region. */
} okl_flow_variable;

typedef struct okl_flow_write {
  okl_node *node;
  bool in_loop; /* A plain one within the region. */
} okl_flow_write;

/* What one region does with a variable from outside it. */
typedef struct okl_region_use {
  okl_flow_variable *variable;
  struct okl_region *region;
  struct okl_region_use *enclosing;
  OKL_LIST(okl_flow_write) writes; /* Not those of the regions within. */
  bool reads, reads_outside_value;
  okl_symbol *copy; /* See okl_copy_variables. */
} okl_region_use;

typedef struct okl_region {
  okl_node *loop, *outermost_loop;
  int depth;
  OKL_LIST(okl_region_use *) uses;
} okl_region;

/* Lists the variables that are exclusive, written after their declaration, or hold a variable's address. */
typedef struct okl_flow {
  OKL_LIST(okl_flow_variable *) variables;
  OKL_LIST(okl_region *) regions; /* Each before those within it. */
} okl_flow;

/* `kind` is OKL_NODE_INNER, or OKL_NODE_OUTER once grids are formed. */
okl_flow okl_trace_flow(okl_unit *unit, okl_effects *effects, okl_node *code, okl_node_kind kind);

static inline bool okl_is_written_in_region(const okl_flow_variable *variable) {
  return variable->last_write_depth > variable->depth;
}

/* ---- copies.c ---- */

/* Gives `region` a LOCAL copy of each variable whose use has `copy` set to a new symbol. A copy that may be
 * read before it is assigned starts from the variable, or from what `sources` maps the variable to. */
void okl_copy_variables(okl_unit *unit, okl_region *region, const okl_map *sources);
/* Sets use->copy. */
void okl_plan_copy(okl_unit *unit, okl_region_use *use);

#endif
