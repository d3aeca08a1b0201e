/* The stages between an @inner loop's tree and its vector text, in the order in which they run. */
#ifndef OKL_EMIT_VECTOR_STAGES_H
#define OKL_EMIT_VECTOR_STAGES_H

#include "okl/emit/vector/ir.h"
#include "okl/emit/vector/survey.h"

/* Moves the code between two @inner levels into the innermost. */
void okl_close_up_nests(okl_unit *unit, okl_node *block);
/* Makes @inner loops of the loops by which lanes stride over a range. */
void okl_absorb_strided_loops(okl_unit *unit, okl_node *block);
/* Turns flat @inner loops that divide their counters into nests. */
void okl_unflatten_loops(okl_unit *unit, okl_node *block);
/* Fills region->body from region->loop, or sets region->refusal. */
void okl_ir_lower(ir_region *region, okl_survey *survey);
/* Drops unreachable code, and turns early exits into plain branches where it can. */
void okl_ir_straighten(ir_region *region);
/* Replaces objects by values and phis, and lays out the others across the lanes. May refuse. */
void okl_ir_promote(ir_region *region);
/* Removes dead values, and turns cheap branches into SELECTs. */
void okl_ir_simplify(ir_region *region);
/* Sets every value's shape, and marks divergent control flow. Runs again after each change below.
 * `repeats` says that block-level code may run the loop more than once. */
void okl_ir_find_shapes(ir_region *region, okl_survey *survey, bool repeats);
/* Marks in `survey` the loops that the next lowering should unroll. Returns whether there were any. */
bool okl_ir_choose_unrolling(const ir_region *region, okl_survey *survey);
/* Withdraws what the region's shapes said about the lane arrays that it writes. */
void okl_ir_forget_affine_arrays(ir_region *region);
/* Whether some lanes may be inactive when `value` runs. */
bool okl_ir_is_masked(const ir_value *value);
/* Whether an integer's first lane and stride, as longs, give its value in every lane. */
bool okl_ir_is_exact(const ir_value *value);
/* Whether an integer or address is a uniform multiple of the lane's counter, plus a uniform value. */
bool okl_ir_is_linear(const ir_value *value);
/* Turns the conditions around the whole body into GUARDs. Returns whether it changed anything. */
bool okl_ir_narrow(ir_region *region);

/* Turns divisions of the counter into SPLITs. Returns whether there were any. */
bool okl_ir_split(ir_region *region);
/* Whether lanes may well disagree on the way to `value`: by more than where a stretch of them begins or ends.
 */
bool okl_ir_is_often_masked(const ir_value *value);
/* Whether `test`, or its negation, holds in just the lanes whose counter is below a constant. */
bool okl_ir_lanes_below(const ir_region *region, const ir_value *test, bool negated, int64_t *out);
/* Gives each @atomic update of one address a REDUCE. Returns whether there were any. */
bool okl_ir_reduce_updates(ir_region *region);
/* Undoes that where a SERIAL has since made the address varying. Returns whether there were any. */
bool okl_ir_restore_updates(ir_region *region);

typedef struct ir_dependences {
  bool changed;            /* Something was put in a SERIAL. */
  const ir_value *ordered; /* A store for whose sake the whole loop must run in lane order. */
  const ir_value *proven;  /* A store that another lane depends on whatever the arguments are. */
  bool between_rows;       /* Rows must not run together. */
} ir_dependences;

/* Puts in SERIALs whatever lanes cannot do at once. */
ir_dependences okl_ir_order_lanes(ir_region *region);

/* Joins the rows into one, if that changes no value. Shapes cannot be found again after it. */
void okl_ir_flatten(ir_region *region);
/* May add to region->assumed_apart, if region->may_assume_apart. */
void okl_ir_group_accesses(ir_region *region, int width);
typedef struct ir_block_form {
  bool has_rows;   /* The loop is inside another @inner loop. */
  bool has_phases; /* The block has other innermost loops. */
} ir_block_form;

/* Sets region->wide_loop to a long loop in which each trip of the lanes reads a stretch of global memory far
 * from the last, as a grid-stride loop does. One gang after another would read a sliver of each. */
void okl_ir_find_wide_loop(ir_region *region, okl_survey *survey);
/* These set `streams` and `prefetch`; the last tells how many bytes one lane moves by such accesses. */
void okl_ir_find_streams(ir_region *region, okl_survey *survey);
void okl_ir_find_prefetches(ir_region *region, okl_survey *survey, ir_block_form block);
/* For a loop that is nearly all of its block's work, where fetching a few streams ahead only slows them. */
void okl_ir_leave_sweeps_to_processor(ir_region *region);
/* The facts of the global array whose lines an access takes one after another, or NULL. */
const okl_symbol_facts *okl_ir_swept_array(okl_survey *survey, const ir_value *value);
int64_t okl_ir_marked_bytes(const ir_region *region);

enum { IR_MOST_COLUMNS = 8, IR_LINE_BYTES = 64 };

/* How a region runs: `rows` by `columns` vectors of `width` lanes at a time, which together are a gang. */
typedef struct ir_strategy {
  int width; /* 1 runs lane by lane. */
  int columns, rows;
  bool is_short;      /* Another copy of the body costs little compile time. */
  int64_t lane_cost;  /* Instructions for one lane, in sixteenths. */
  const char *reason; /* For running lane by lane. */
} ir_strategy;

/* Takes the bytes of the gang's objects out of *stack_left. */
ir_strategy okl_ir_choose_strategy(ir_region *region, bool rows_may_join, int64_t *stack_left);
/* Whether all that it stores is the block's own and fits the registers, where the C compiler can keep it once
 * the gangs are unrolled. That pays for totals that a block-level loop adds to, and for the steps of a fold.
 */
bool okl_ir_may_stay_in_registers(const ir_region *region, ir_strategy strategy, bool is_loop_body);
void okl_explain_line(okl_unit *unit, okl_text *out, okl_location where, const char *kind, const char *text);
void okl_ir_explain(const ir_region *region, ir_strategy strategy, okl_text *out);
/* How often `value` runs each time the loop's body does; `unknown` stands in for a run-time trip count. */
int64_t okl_ir_frequency(const ir_value *value, int64_t unknown);
/* Sets `prefers_recipe`. */
void okl_ir_choose_recipes(ir_region *region);
/* Roughly the instructions for one vector of a library MATH, or 0 if that is a call. */
int okl_ir_inline_math_cost(const ir_value *value, const okl_vector_unit *cpu);

typedef enum ir_access_kind {
  IR_SCALAR_ACCESS,
  IR_CONTIGUOUS,
  IR_REVERSED,
  IR_BUTTERFLY, /* `a[t ^ gap]` */
  IR_STRIDED,
  IR_SCATTERED
} ir_access_kind;
ir_access_kind okl_ir_access_kind(const ir_value *access);
/* The `gap` of an IR_BUTTERFLY. */
const ir_value *okl_ir_butterfly_gap(const ir_value *access);
/* The elements from one lane's to the next, if a load is best made of whole vectors and shuffles; else 0. */
int okl_ir_interleaving(const ir_value *access, int width);
static inline bool okl_ir_is_likely_contiguous(const ir_value *access) {
  return access->operands[0]->shape.likely_stride == okl_scalar_bytes(access->type);
}

#endif
