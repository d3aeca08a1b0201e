/* Lowers calls: a helper is inlined where it can be. */
#include "okl/emit/vector/lower.h"

/* A call that each lane makes on its own. */
static ir_value *lower_opaque_call(ir_lowering *lowering, okl_node *call) {
  ir_values values = {0};
  bool passes_record = okl_is_aggregate(call->type);
  for (okl_node *argument = okl_first_argument(call); argument; argument = argument->next) {
    passes_record |= okl_is_aggregate(argument->type);
    if (passes_record) break;
    ir_value *value = okl_lower_value(lowering, argument);
    okl_push(&lowering->region->unit->arena, &values, value);
  }
  if (passes_record) {
    okl_ir_refuse(lowering->region, call->location, "it passes a struct to a call that cannot be inlined");
    return okl_lower_undefined(lowering, call->type);
  }
  bool pure = call->kind == OKL_NODE_BUILTIN && okl_is_pure_builtin(call->builtin);
  ir_value *value = okl_ir_from(lowering->region, pure ? IR_MATH : IR_CALL, ir_scalar_of(call->type),
                                values.items, values.count);
  value->is_pointer = call->type->kind == OKL_TYPE_POINTER;
  if (pure) value->builtin = call->builtin;
  else value->node = call;
  lowering->location = call->location;
  value = okl_lower_emit(lowering, value);
  return call->type->kind == OKL_TYPE_VOID ? NULL : value;
}

static ir_value *inline_call(ir_lowering *lowering, okl_node *call, okl_function_facts *facts) {
  const okl_symbol *helper = okl_callee_of(call);
  ir_frame frame = {.result_type = call->type}, *caller = lowering->frame;
  okl_node *argument = okl_first_argument(call);
  okl_each (parameter, &helper->parameters) {
    okl_lower_variable(lowering, &frame, *parameter, argument, false);
    argument = argument->next;
  }
  if (call->type->kind != OKL_TYPE_VOID) frame.result = okl_lower_object(lowering, call->type, helper->name);

  facts->being_inlined = true;
  lowering->frame = &frame;
  frame.on_return = okl_lower_open(lowering, IR_BLOCK, NULL);
  okl_lower_statement(lowering, helper->definition);
  okl_lower_close(lowering, frame.on_return);
  lowering->frame = caller;
  facts->being_inlined = false;
  if (!frame.result || okl_is_aggregate(call->type)) return frame.result;
  return okl_lower_load(lowering, frame.result, call->type);
}

ir_value *okl_lower_call(ir_lowering *lowering, okl_node *call) {
  if (call->kind == OKL_NODE_BUILTIN) return lower_opaque_call(lowering, call);
  const okl_symbol *helper = okl_callee_of(call);
  okl_function_facts *facts = helper->definition && !helper->type->variadic
                                  ? okl_survey_body(lowering->survey, helper->definition, true)
                                  : NULL;
  bool has_room = lowering->region->value_count < IR_MAX_VALUES / 3 && lowering->depth < IR_MAX_DEPTH / 2;
  if (facts && !facts->obstacle && !facts->being_inlined && has_room)
    return inline_call(lowering, call, facts);
  return lower_opaque_call(lowering, call);
}
