/* What the parts of okl_plan_launches share. A survey checks the host code, which is then compiled
 * function by function, callees first, each into its own part of the frame. */
#ifndef OKL_PASSES_PLAN_PLANNER_H
#define OKL_PASSES_PLAN_PLANNER_H

#include "okl/passes/passes.h"
#include "okl/plan_code.h"

/* Where a value is kept: in `operand`, or in the host storage that `operand` points at. */
typedef struct okl_host_place {
  okl_operand operand;
  bool in_memory;
} okl_host_place;

/* A variable, constant or helper of host code. A helper's origin and place are those of its result. */
typedef struct okl_host_symbol {
  /* From the survey. */
  bool named, written, addressed;
  bool being_surveyed;
  struct okl_origin *origin;
  okl_nest *last_captor;
  /* From compiling. */
  bool placed;
  okl_host_place place;
  int first_label;
  okl_operand return_step;
} okl_host_symbol;

typedef struct okl_planner {
  okl_unit *unit;
  okl_lowered_kernel *kernel;
  okl_map symbols;     /* okl_symbol to okl_host_symbol. */
  okl_symbols helpers; /* Each after those that it calls. */

  OKL_LIST(okl_step) steps; /* Jumps name labels until the end. */
  OKL_LIST(int) labels;     /* The step of each. */
  OKL_LIST(okl_value) constants;
  OKL_LIST(okl_host_object) objects;
  okl_plan_launch *launches;
  int launch_count;
  /* Slots below `live` hold variables, and from there to `top` the current statement's temporaries. */
  int live, top, frame_slots;
  okl_location where; /* Of the current statement. */
  bool in_extent;
} okl_planner;

static inline okl_host_symbol *okl_host_symbol_of(okl_planner *p, const okl_symbol *symbol) {
  return okl_map_record(&p->unit->arena, &p->symbols, symbol, sizeof(okl_host_symbol));
}

#define OKL_NO_HOST_BIT_FIELDS "host code cannot use bit-fields; move this inside @outer"

/* survey.c */

/* Reports what host code cannot do; fills p->symbols, p->helpers and each nest's captures. */
void okl_survey_host_code(okl_planner *p);

/* signature.c */

/* Fills kernel->signature, except for its plan, and each nest's entry. */
void okl_describe_kernel(okl_unit *unit, okl_lowered_kernel *kernel);

/* steps.c */

void okl_plan_emit(okl_planner *p, okl_step step);
/* Emits a step whose `to` is a new temporary, and returns that. */
okl_operand okl_plan_compute(okl_planner *p, okl_step step);
void okl_plan_move(okl_planner *p, okl_operand target, okl_operand source);
int okl_plan_label(okl_planner *p);
void okl_plan_put_label(okl_planner *p, int label);
void okl_plan_jump(okl_planner *p, okl_opcode opcode, okl_operand left, okl_operand right, int label);
/* The `why` of a step. */
const char *okl_plan_failure(okl_planner *p, okl_location where, const char *cause);

okl_operand okl_plan_constant(okl_planner *p, okl_value value);
okl_operand okl_plan_integer(okl_planner *p, int64_t value);
/* The value of `operand` if it is a constant, else NULL. Valid until the next constant is made. */
const okl_value *okl_plan_known(const okl_planner *p, okl_operand operand);
okl_operand okl_plan_temporary(okl_planner *p);
/* Returns a pointer to new storage: the read-only `data`, or if that is NULL a temporary. */
okl_operand okl_plan_object(okl_planner *p, const char *data, int64_t bytes);
/* A temporary place for a value of `type`. */
okl_host_place okl_plan_place(okl_planner *p, const okl_type *type, bool addressed);

/* These two fold constants. */
okl_operand okl_plan_convert(okl_planner *p, okl_operand value, okl_scalar from, okl_scalar to);
okl_operand okl_plan_operate(okl_planner *p, okl_operator op, okl_scalar scalar, okl_operand left,
                             okl_operand right, okl_location where);
/* The value of an aggregate is a pointer to it. */
okl_operand okl_plan_load(okl_planner *p, okl_host_place place, const okl_type *type, okl_location where);
void okl_plan_store(okl_planner *p, okl_host_place place, const okl_type *type, okl_operand value,
                    okl_location where);

/* Pointers are longs. */
static inline okl_scalar okl_host_scalar(const okl_type *type) {
  return type->kind == OKL_TYPE_SCALAR ? type->scalar : OKL_I64;
}

/* expression.c */

okl_operand okl_plan_value(okl_planner *p, const okl_node *node);
/* The values of `first` and its later siblings. */
const okl_operand *okl_plan_values(okl_planner *p, const okl_node *first);
okl_operand okl_plan_value_of(okl_planner *p, const okl_symbol *symbol, okl_location where);
/* Jumps to `label` if the truth of `condition` equals `sense`. */
void okl_plan_branch(okl_planner *p, const okl_node *condition, bool sense, int label);

/* data.c */

void okl_plan_initialize(okl_planner *p, okl_host_place place, const okl_type *type, const okl_node *initial);
/* Returns a pointer to a read-only object that holds the constant `initial`, or zeros if that is NULL. */
okl_operand okl_plan_table(okl_planner *p, const okl_type *type, const okl_node *initial);

/* print.c */

void okl_plan_printf(okl_planner *p, const okl_node *call);

#endif
