/* The state that the lowering of statements and of expressions share. */
#ifndef OKL_EMIT_VECTOR_LOWER_H
#define OKL_EMIT_VECTOR_LOWER_H

#include "okl/emit/vector/ir.h"
#include "okl/emit/vector/survey.h"

/* The loop's own body, or one call of a helper. */
typedef struct ir_frame {
  okl_map constants; /* From a scalar variable that never changes to its value. */
  okl_map variables; /* From any other to its IR_OBJECT. */
  okl_map labels;    /* To the BLOCK that each ends. */
  ir_value *on_break, *on_continue, *on_return;
  ir_value *result; /* The address where `return` stores. */
  const okl_type *result_type;
} ir_frame;

typedef struct ir_lowering {
  ir_region *region;
  okl_survey *survey;
  ir_frame *frame;
  ir_list *list; /* Where values go. */
  okl_location location;
  okl_map inputs; /* From outside symbols to their leaves. */
  int depth, recursion;
  bool atomic;
} ir_lowering;

/* Appends `value`, or returns the constant that it folds to. */
ir_value *okl_lower_emit(ir_lowering *lowering, ir_value *value);
/* Appends a construct and goes on in its body, until the matching close. */
ir_value *okl_lower_open(ir_lowering *lowering, ir_kind kind, ir_value *condition);
void okl_lower_close(ir_lowering *lowering, ir_value *construct);
/* These go around a recursive step. If the first returns false, skip the step and the second. */
bool okl_lower_enter(ir_lowering *lowering, const okl_node *node);
void okl_lower_leave(ir_lowering *lowering);

/* Each of these four appends the code of an expression. */
ir_value *okl_lower_value(ir_lowering *lowering, okl_node *node); /* NULL if it is void. */
/* Of an IF or CONDITIONAL whose condition is constant; else NULL. A merge would hide a subscript's stride. */
okl_node *okl_branch_taken(const okl_node *choice);
ir_value *okl_lower_condition(ir_lowering *lowering, okl_node *node);
ir_value *okl_lower_address(ir_lowering *lowering, okl_node *node); /* Of an lvalue, or of any record. */
void okl_lower_discard(ir_lowering *lowering, okl_node *node);

ir_value *okl_lower_undefined(ir_lowering *lowering, const okl_type *type);
/* Returns a scalar result, the address of a record, or NULL. */
ir_value *okl_lower_call(ir_lowering *lowering, okl_node *call);

ir_value *okl_lower_object(ir_lowering *lowering, const okl_type *type, const okl_name *name);
ir_value *okl_lower_load(ir_lowering *lowering, ir_value *address, const okl_type *type);
void okl_lower_store(ir_lowering *lowering, ir_value *address, ir_value *value);
ir_value *okl_lower_byte_offset(ir_lowering *lowering, ir_value *address, int64_t bytes);
/* Copies a value of any type; a NULL source gives zeros. */
void okl_lower_copy(ir_lowering *lowering, ir_value *to, ir_value *from, const okl_type *type);
/* Stores an expression or initialiser of any type. */
void okl_lower_initialize(ir_lowering *lowering, ir_value *address, const okl_type *type, okl_node *initial);
/* Gives `symbol` its place in `frame`, evaluating `initial` (which may be NULL) in the current one. */
void okl_lower_variable(ir_lowering *lowering, ir_frame *frame, okl_symbol *symbol, okl_node *initial,
                        bool may_be_skipped);
void okl_lower_bind(ir_lowering *lowering, ir_frame *frame, okl_symbol *symbol, ir_value *value);

void okl_lower_statement(ir_lowering *lowering, okl_node *node);

static inline okl_scalar ir_scalar_of(const okl_type *type) {
  return type->kind == OKL_TYPE_SCALAR ? type->scalar : OKL_U64;
}

#endif
