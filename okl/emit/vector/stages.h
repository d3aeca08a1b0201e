/* The stages between an @inner loop's tree and its vector text, in the order in which they run; and then what
 * they ask about a value whose shape is known. */
#ifndef OKL_EMIT_VECTOR_STAGES_H
#define OKL_EMIT_VECTOR_STAGES_H

#include "okl/emit/vector/ir.h"
#include "okl/emit/vector/recipes.h"
#include "okl/emit/vector/survey.h"

enum {
  IR_MOST_COLUMNS = 8,
  IR_LINE_BYTES = 64,
  IR_COST_SCALE = 16,
  IR_ASSUMED_TRIPS = 16 /* Of a loop whose length is not constant, when comparing two ways to run it. */
};

/* ---- On the block's tree ---- */

/* Moves the code between two @inner levels into the innermost. */
void okl_close_up_nests(okl_unit *unit, okl_node *block);
/* Makes @inner loops of the loops by which lanes stride over a range. */
void okl_absorb_strided_loops(okl_unit *unit, okl_node *block);
/* Turns flat @inner loops that divide their counters into nests. */
void okl_unflatten_loops(okl_unit *unit, okl_node *block);

/* ---- From one loop's tree to values with shapes ---- */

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
/* Its steps for one value. The first sets shape.low and shape.high, and returns whether the exact result is
 * known to fit the value's type. */
bool okl_ir_find_range(ir_value *value);
void okl_ir_find_fingerprint(ir_value *value, bool fits);
/* Withdraws what the region's shapes said about the lane arrays that it writes. */
void okl_ir_forget_affine_arrays(ir_region *region);
/* Marks in `survey` the loops that the next lowering should unroll. Returns whether there were any. */
bool okl_ir_choose_unrolling(const ir_region *region, okl_survey *survey);

/* ---- Which lanes run, and which run together. The first four return whether they changed anything. ---- */

/* Turns the conditions around the whole body into GUARDs. */
bool okl_ir_narrow(ir_region *region);
/* Turns divisions of the counter into SPLITs. */
bool okl_ir_split(ir_region *region);
/* Gives each @atomic update of one address a REDUCE. */
bool okl_ir_reduce_updates(ir_region *region);
/* Undoes that where a SERIAL has since made the address varying. */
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

/* ---- Traffic to global memory ---- */

typedef struct ir_block_form {
  bool has_rows;   /* The loop is inside another @inner loop. */
  bool has_phases; /* The block has other innermost loops. */
} ir_block_form;

/* These set the accesses' `streams` and `prefetch`. */
void okl_ir_find_streams(ir_region *region, okl_survey *survey);
void okl_ir_find_prefetches(ir_region *region, okl_survey *survey, ir_block_form block);
/* Sets region->wide_loop to a long loop in which each trip of the lanes reads a stretch of global memory far
 * from the last, as a grid-stride loop does. One gang after another would read a sliver of each. */
void okl_ir_find_wide_loop(ir_region *region, okl_survey *survey);
/* The bytes that one lane moves by the accesses that those three have marked. */
int64_t okl_ir_marked_bytes(const ir_region *region);
/* For a loop that is nearly all of its block's work, where fetching a few streams ahead only slows them. */
void okl_ir_leave_sweeps_to_processor(ir_region *region);

/* ---- The strategy ---- */

/* How a region runs: `rows` by `columns` vectors of `width` lanes at a time, which together are a gang. */
typedef struct ir_strategy {
  int width; /* 1 runs lane by lane. */
  int columns, rows;
  bool is_short;      /* Another copy of the body costs little compile time. */
  int64_t lane_cost;  /* Instructions for one lane, times IR_COST_SCALE. */
  const char *reason; /* For running lane by lane. */
} ir_strategy;

/* The instructions for one lane by itself, and for one vector. */
typedef struct ir_costs {
  int64_t scalar, vector;           /* For comparing the two. */
  int64_t scalar_time, vector_time; /* For guessing a launch's time. */
} ir_costs;

/* Takes the bytes of the gang's objects out of *stack_left. It calls the next three. */
ir_strategy okl_ir_choose_strategy(ir_region *region, bool rows_may_join, int64_t *stack_left);
/* May add to region->assumed_apart, if region->may_assume_apart. */
void okl_ir_group_accesses(ir_region *region, int width);
/* Sets `prefers_recipe`. */
void okl_ir_choose_recipes(ir_region *region);
ir_costs okl_ir_count_costs(const ir_region *region, int width);
/* Whether all that it stores is the block's own and fits the registers, where the C compiler can keep it once
 * the gangs are unrolled. That pays for the totals of a block-level loop, and for the steps of a fold. */
bool okl_ir_may_stay_in_registers(const ir_region *region, ir_strategy strategy, bool is_loop_body);

void okl_ir_explain(const ir_region *region, ir_strategy strategy, okl_text *out);
void okl_explain_line(okl_unit *unit, okl_text *out, okl_location where, const char *kind, const char *text);

/* ---- Questions about a value ---- */

/* Whether some lanes may be inactive when `value` runs. */
bool okl_ir_is_masked(const ir_value *value);
/* Whether that is likely, other than where a stretch of active lanes begins or ends. */
bool okl_ir_is_often_masked(const ir_value *value);
/* Whether an integer's first lane and stride, as longs, give its value in every lane. */
bool okl_ir_is_exact(const ir_value *value);
/* Whether an integer or address is a uniform multiple of the lane's counter, plus a uniform value. */
bool okl_ir_is_linear(const ir_value *value);
/* Whether a BINARY multiplies its other operand by a constant, as operand `side` of `*` or `<<`. */
bool okl_ir_multiplier(const ir_value *binary, int side, int64_t *out);
/* Whether `test`, or its negation, holds in just the lanes whose counter is below a constant. */
bool okl_ir_lanes_below(const ir_region *region, const ir_value *test, bool negated, int64_t *out);
/* How often `value` runs each time the loop's body does; `unknown` stands in for a run-time trip count. */
int64_t okl_ir_frequency(const ir_value *value, int64_t unknown);
/* Roughly the instructions that one lane takes for it. */
int64_t okl_ir_scalar_cost(const ir_value *value);
/* The hash that fingerprints are made with. */
uint64_t okl_ir_mix(uint64_t hash, uint64_t word);

/* ---- Questions about a load or store ---- */

typedef enum ir_access_kind {
  IR_SCALAR_ACCESS,
  IR_CONTIGUOUS,
  IR_REVERSED,
  IR_BUTTERFLY, /* `a[t ^ gap]` */
  IR_STRIDED,
  IR_SCATTERED
} ir_access_kind;

ir_access_kind okl_ir_access_kind(const ir_value *access);
/* Whether there are gaps between the lanes' elements, as far as we know. */
static inline bool ir_lies_apart(const ir_value *access) { return okl_ir_access_kind(access) >= IR_STRIDED; }
static inline bool ir_is_likely_contiguous(const ir_value *access) {
  return access->operands[0]->shape.likely_stride == okl_scalar_bytes(access->type);
}
/* The `gap` of an IR_BUTTERFLY. */
const ir_value *okl_ir_butterfly_gap(const ir_value *access);
/* The elements from one lane's to the next, if a load is best made of whole vectors and shuffles; else 0. */
int okl_ir_interleaving(const ir_value *access, int width);
/* The facts of the global array whose lines an access takes one after another, or NULL. */
const okl_symbol_facts *okl_ir_swept_array(okl_survey *survey, const ir_value *value);

/* ---- Questions about a MATH ---- */

typedef struct ir_math_method {
  enum { IR_MATH_ELEMENTWISE, IR_MATH_POWER, IR_MATH_RECIPE, IR_MATH_LIBRARY, IR_MATH_BY_LANE } kind;
  int halves;                    /* Twice a POWER's exponent. */
  const okl_math_recipe *recipe; /* NULL but for a RECIPE. */
} ir_math_method;

ir_math_method okl_ir_math_method(const ir_value *value, const okl_vector_unit *cpu);
/* Roughly the instructions for one vector, or 0 if that is a call. */
int okl_ir_inline_math_cost(const ir_value *value, const okl_vector_unit *cpu);

#endif
