/* What the files that lower @reduce share. */
#ifndef OKL_PASSES_REDUCE_REDUCE_H
#define OKL_PASSES_REDUCE_REDUCE_H

#include "okl/passes/reduce/fold.h"

enum { OKL_MOST_REDUCTIONS = 256 /* In one nest. */, OKL_MOST_CASES = 64 /* Targets of one statement. */ };

/* What some @reduce statements combine, and where it goes. Its expressions belong to no tree. */
typedef struct okl_total {
  const okl_reduction *reduction;
  okl_node *merge, *identity, *target;
  const okl_node *round_trip; /* The REDUCE's fourth child, or NULL. */
} okl_total;

/* A total that each lane accumulates while a block-level statement runs. */
typedef struct okl_gathering {
  okl_total total;
  okl_node *scope;
  okl_symbol *accumulator; /* An EXCLUSIVE. */
} okl_gathering;

typedef struct okl_site {
  okl_node *statement; /* The REDUCE. */
  okl_node *lanes;     /* The outermost INNER around it, or NULL. */
  unsigned axes;       /* Of the INNERs around it, as a bit mask. */
  bool is_innermost;
  okl_total total;   /* Spelt out for `scope`, or for the host if `carry` is set. */
  okl_node *scope;   /* NULL at block level. */
  okl_symbol *carry; /* For a target of the whole launch: what a run of blocks has gathered for it. */
} okl_site;

typedef struct okl_reducer {
  okl_unit *unit;
  okl_lowered_kernel *kernel;
  okl_nest *nest;
  OKL_LIST(okl_site) sites;
  OKL_LIST(const okl_site *) carriers; /* The first site of each carry. */
  OKL_LIST(okl_gathering) gatherings;
} okl_reducer;

/* ---- The steps, in their order ---- */

/* strips.c: gives each axis that has no bound a size, and runs its loops in strips of that size. */
void okl_bound_lanes(okl_unit *unit, okl_nest *nest);
/* cases.c: makes a @reduce whose target a short plain loop picks into one for each trip. */
void okl_separate_targets(okl_unit *unit, const okl_nest *nest);
/* sites.c: fills `sites` and `carriers`, and reports misuse. It may turn levels of the grid into FORs. */
void okl_find_sites(okl_reducer *reducer);
/* runs.c: makes the grid one of runs of blocks. Returns the loop over a run, and the second nest. That has no
 * code yet. */
typedef struct okl_runs {
  okl_node *loop;
  okl_nest *second;
  okl_symbol *run, *count; /* The counter of the first nest, and the host's number of runs. */
  int64_t most;
} okl_runs;
okl_runs okl_make_runs(okl_reducer *state);

/* ---- Their parts ---- */

/* runs.c: turns the levels of the grid that are not in the bit mask `kept` into loops within each block.
 * Returns the outermost of those. */
okl_node *okl_demote_levels(okl_unit *unit, okl_nest *nest, unsigned kept);
/* runs.c: the partial of run number `index`, among those that start `offset` bytes into the workspace. */
okl_node *okl_partial(okl_reducer *state, const okl_runs *runs, const okl_type *type, int64_t offset,
                      okl_symbol *index);

#endif
