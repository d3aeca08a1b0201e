/* Compiles the statements of host code, and with them each launch, into a plan. */
#include "okl/passes/plan/planner.h"

typedef struct switch_case {
  okl_value value;
  int label;
} switch_case;

typedef struct open_switch {
  OKL_LIST(switch_case) cases;
  int default_label;
} open_switch;

/* Where the jumps of a statement lead. */
typedef struct targets {
  const okl_symbol *function;
  okl_map *named_labels;
  int on_return, on_break, on_continue;
  open_switch *dispatch;
} targets;

static void statement(okl_planner *p, const okl_node *node, const targets *to);

static void jump(okl_planner *p, int label) { okl_plan_jump(p, OKL_STEP_JUMP, 0, 0, label); }

static int label_here(okl_planner *p) {
  int label = okl_plan_label(p);
  okl_plan_put_label(p, label);
  return label;
}

static int named_label(okl_planner *p, const targets *to, const okl_name *name) {
  int *number = okl_map_record(&p->unit->arena, to->named_labels, name, sizeof(int));
  if (!*number) *number = okl_plan_label(p) + 1;
  return *number - 1;
}

static okl_host_place declare(okl_planner *p, const okl_symbol *symbol, const okl_type *type) {
  okl_host_symbol *host = okl_host_symbol_of(p, symbol);
  host->place = okl_plan_place(p, type, host->addressed);
  p->live = p->top;
  return host->place;
}

static void declaration(okl_planner *p, const okl_node *node) {
  const okl_symbol *symbol = node->symbol;
  if (symbol->storage == OKL_STORAGE_CONSTANT) return;
  if (symbol->known_value && !okl_host_symbol_of(p, symbol)->addressed) return;
  okl_host_place place = declare(p, symbol, symbol->type);
  if (node->first_child) okl_plan_initialize(p, place, symbol->type, node->first_child);
}

static void if_statement(okl_planner *p, const okl_node *node, const targets *to) {
  const okl_node *then = okl_child(node, 1), *otherwise = then->next;
  int skip = okl_plan_label(p), done = okl_plan_label(p);
  okl_plan_branch(p, node->first_child, false, skip);
  statement(p, then, to);
  if (otherwise->kind != OKL_NODE_EMPTY) jump(p, done);
  okl_plan_put_label(p, skip);
  statement(p, otherwise, to);
  okl_plan_put_label(p, done);
}

/* The part of a FOR or DO that repeats. `step` is NULL for a DO, which also skips the first test. */
static void repeat(okl_planner *p, const okl_node *condition, const okl_node *step, const okl_node *body,
                   targets to) {
  int test = okl_plan_label(p);
  to.on_break = okl_plan_label(p);
  to.on_continue = okl_plan_label(p);
  if (step) jump(p, test);
  int top = label_here(p);
  statement(p, body, &to);
  okl_plan_put_label(p, to.on_continue);
  if (step) statement(p, step, &to);
  okl_plan_put_label(p, test);
  if (condition->kind == OKL_NODE_EMPTY) jump(p, top);
  else okl_plan_branch(p, condition, true, top);
  okl_plan_put_label(p, to.on_break);
}

static void statements(okl_planner *p, const okl_node *node, const targets *to) {
  if (node->kind != OKL_NODE_BLOCK) statement(p, node, to);
  else
    okl_each_child (child, node) statement(p, child, to);
}

/* The cases are known once the body is compiled, so the tests come after it. */
static void switch_statement(okl_planner *p, const okl_node *node, targets to) {
  okl_operand value = okl_plan_value(p, node->first_child);
  int tests = okl_plan_label(p);
  to.on_break = okl_plan_label(p);
  to.dispatch = &(open_switch){.default_label = to.on_break};
  jump(p, tests);
  statement(p, okl_child(node, 1), &to);
  jump(p, to.on_break);
  okl_plan_put_label(p, tests);
  okl_each (option, &to.dispatch->cases)
    okl_plan_jump(p, OKL_STEP_JUMP_IF_EQUAL, value, okl_plan_constant(p, option->value), option->label);
  jump(p, to.dispatch->default_label);
  okl_plan_put_label(p, to.on_break);
}

static void return_statement(okl_planner *p, const okl_node *node, const targets *to) {
  const okl_type *type = to->function->type->base;
  okl_operand value = node->first_child ? okl_plan_value(p, node->first_child) : OKL_ZERO_OPERAND;
  if (node->first_child && type->kind != OKL_TYPE_VOID)
    okl_plan_store(p, okl_host_symbol_of(p, to->function)->place, type, value, node->location);
  jump(p, to->on_return);
}

/* Jumps to `skip` unless the count is positive. The usual `nonempty ? count : 0` goes there directly. */
static okl_operand block_count(okl_planner *p, const okl_node *count, int skip) {
  okl_value otherwise;
  if (count->kind == OKL_NODE_CONDITIONAL && okl_fold(okl_child(count, 2), &otherwise) && otherwise.i == 0) {
    okl_plan_branch(p, count->first_child, false, skip);
    count = okl_child(count, 1);
  }
  okl_operand value = okl_plan_value(p, count);
  const okl_value *known = okl_plan_known(p, value);
  if (!known || known->i <= 0) okl_plan_jump(p, OKL_STEP_JUMP_UNLESS_LESS, OKL_ZERO_OPERAND, value, skip);
  return value;
}

static okl_operand launch_argument(okl_planner *p, const okl_symbol *symbol, okl_location where) {
  okl_operand value = okl_plan_value_of(p, symbol, where);
  if (okl_operand_bank(value) == OKL_BANK_ARGUMENTS) return value;
  if (okl_is_aggregate(symbol->type))
    return okl_plan_compute(p, (okl_step){.opcode = OKL_STEP_EXPOSE, .left = value});
  if (symbol->type->kind == OKL_TYPE_POINTER) {
    const char *cause =
        okl_format(&p->unit->arena, "'%s' does not point into device memory", symbol->name->text);
    okl_plan_emit(
        p,
        (okl_step){.opcode = OKL_STEP_CHECK_MEMORY, .left = value, .why = okl_plan_failure(p, where, cause)});
  }
  return value;
}

static bool is_one(const okl_planner *p, okl_operand count) {
  const okl_value *known = okl_plan_known(p, count);
  return known && known->i == 1;
}

static void prepare_launch(okl_planner *p, const okl_nest *nest) {
  okl_each (required, &nest->requirements) {
    okl_operand holds = okl_plan_value(p, required->condition);
    const char *why = okl_plan_failure(p, required->location, required->failure);
    okl_plan_emit(p, (okl_step){.opcode = OKL_STEP_REQUIRE, .left = holds, .why = why});
  }
  okl_each (sized, &nest->sized_arrays) declaration(p, sized->end);
}

static void launch(okl_planner *p, const okl_node *root) {
  int entry = p->launch_count++, skip = okl_plan_label(p);
  const okl_nest *nest = p->kernel->nests.items[entry];
  okl_operand one = okl_plan_integer(p, 1);
  okl_operand *arguments = okl_arena_array(p->unit->kept, okl_operand, nest->captures.count + 1);
  okl_plan_launch planned = {{one, one, one}, {one, one, one}, arguments, nest->captures.count, OKL_AXES};
  p->in_extent = true;
  for (int i = 0; i < nest->outer_count; ++i)
    planned.blocks[nest->outer[i]->loop->axis] = block_count(p, nest->outer[i]->first_child, skip);
  for (int axis = 0; axis < OKL_AXES; ++axis)
    if (nest->lanes[axis]) planned.lanes[axis] = okl_plan_value(p, nest->lanes[axis]);
  p->in_extent = false;
  while (planned.axes > 1 && is_one(p, planned.blocks[planned.axes - 1]) &&
         is_one(p, planned.lanes[planned.axes - 1]))
    --planned.axes;
  prepare_launch(p, nest);
  okl_each (symbol, &nest->captures) *arguments++ = launch_argument(p, *symbol, root->location);
  p->launches[entry] = planned;
  const char *why =
      okl_plan_failure(p, root->location, "this loop has too many blocks (2^62) or lanes (2^31)");
  okl_plan_emit(p, (okl_step){.opcode = OKL_STEP_LAUNCH, .to = entry, .why = why});
  okl_plan_put_label(p, skip);
}

static void statement(okl_planner *p, const okl_node *node, const targets *to) {
  const okl_node *first = node->first_child;
  int live = p->live;
  if (node->location.position) p->where = node->location;
  switch (node->kind) {
  case OKL_NODE_EMPTY:
  case OKL_NODE_BARRIER: break;
  case OKL_NODE_EXPRESSION:
  case OKL_NODE_ATOMIC: statement(p, first, to); break;
  case OKL_NODE_DECLARE: declaration(p, node); break;
  case OKL_NODE_BLOCK:
    statements(p, node, to);
    p->live = live;
    break;
  case OKL_NODE_IF: if_statement(p, node, to); break;
  case OKL_NODE_FOR:
    statements(p, first, to);
    repeat(p, first->next, okl_child(node, 2), okl_child(node, 3), *to);
    p->live = live;
    break;
  case OKL_NODE_DO: repeat(p, first->next, NULL, first, *to); break;
  case OKL_NODE_SWITCH: switch_statement(p, node, *to); break;
  case OKL_NODE_CASE:
    okl_push(&p->unit->arena, &to->dispatch->cases, (switch_case){node->value, label_here(p)});
    break;
  case OKL_NODE_DEFAULT: to->dispatch->default_label = label_here(p); break;
  case OKL_NODE_LABEL: okl_plan_put_label(p, named_label(p, to, node->label)); break;
  case OKL_NODE_GOTO: jump(p, named_label(p, to, node->label)); break;
  case OKL_NODE_BREAK: jump(p, to->on_break); break;
  case OKL_NODE_CONTINUE: jump(p, to->on_continue); break;
  case OKL_NODE_RETURN: return_statement(p, node, to); break;
  case OKL_NODE_OUTER: launch(p, node); break;
  default: okl_plan_value(p, node);
  }
  p->top = p->live;
}

static void function_body(okl_planner *p, const okl_symbol *function, okl_step last) {
  targets to = {.function = function, .named_labels = &(okl_map){0}, .on_return = okl_plan_label(p)};
  statement(p, function->definition, &to);
  okl_plan_put_label(p, to.on_return);
  okl_plan_emit(p, last);
  p->live = p->top = p->frame_slots;
}

static void compile_helper(okl_planner *p, const okl_symbol *function) {
  okl_host_symbol *host = okl_host_symbol_of(p, function);
  p->where = function->location;
  host->first_label = label_here(p);
  host->return_step = okl_plan_temporary(p);
  declare(p, function, function->type->base);
  okl_each (parameter, &function->parameters) declare(p, *parameter, (*parameter)->type);
  function_body(p, function, (okl_step){.opcode = OKL_STEP_RETURN, .left = host->return_step});
}

/* An argument stays where it is, unless host code changes it or needs a pointer to it. */
static void receive_argument(okl_planner *p, const okl_symbol *parameter, int position) {
  okl_host_symbol *host = okl_host_symbol_of(p, parameter);
  const okl_type *type = parameter->type;
  okl_operand argument = okl_operand_at(OKL_BANK_ARGUMENTS, position);
  host->place = (okl_host_place){argument, false};
  if (okl_is_aggregate(type) && host->named) {
    okl_operand copy = declare(p, parameter, type).operand;
    okl_plan_emit(
        p, (okl_step){
               .opcode = OKL_STEP_RECEIVE, .left = copy, .right = argument, .to = (int)okl_size_of(type)});
  } else if (host->written || host->addressed) {
    okl_plan_store(p, declare(p, parameter, type), type, argument, parameter->location);
  }
}

static void compile_kernel(okl_planner *p, const okl_symbol *function) {
  p->where = function->location;
  for (int i = 0; i < function->parameters.count; ++i) receive_argument(p, function->parameters.items[i], i);
  if (p->kernel->workspace) receive_argument(p, p->kernel->workspace, function->parameters.count);
  function_body(p, function, (okl_step){.opcode = OKL_STEP_END});
}

static void *keep(okl_unit *unit, const void *items, size_t bytes) {
  return bytes ? okl_arena_copy(unit->kept, items, bytes) : NULL;
}

static const okl_plan *finish(okl_planner *p, int first_step) {
  okl_unit *unit = p->unit;
  okl_each (step, &p->steps)
    if (step->opcode >= OKL_STEP_JUMP && step->opcode <= OKL_STEP_CALL) step->to = p->labels.items[step->to];
  okl_plan *plan = okl_arena_new(unit->kept, okl_plan);
  *plan = (okl_plan){
      .steps = keep(unit, p->steps.items, sizeof(okl_step) * (size_t)p->steps.count),
      .constants = keep(unit, p->constants.items, sizeof(okl_value) * (size_t)p->constants.count),
      .objects = keep(unit, p->objects.items, sizeof(okl_host_object) * (size_t)p->objects.count),
      .launches = p->launches,
      .parameters = p->kernel->signature->parameters,
      .step_count = p->steps.count,
      .parameter_count = p->kernel->signature->parameter_count,
      .object_count = p->objects.count,
      .frame_slots = p->frame_slots + 1,
  };
  plan->start = plan->steps + first_step;
  return plan;
}

void okl_plan_launches(okl_unit *unit, okl_lowered_kernel *kernel) {
  okl_planner planner = {.unit = unit, .kernel = kernel}, *p = &planner;
  int errors = unit->error_count;
  okl_survey_host_code(p);
  if (unit->error_count > errors) return;
  okl_describe_kernel(unit, kernel);

  p->launches = okl_arena_array(unit->kept, okl_plan_launch, kernel->nests.count);
  okl_plan_integer(p, 0); /* OKL_ZERO_OPERAND */
  okl_each (helper, &p->helpers) compile_helper(p, *helper);
  int first_step = p->steps.count;
  compile_kernel(p, kernel->function);
  kernel->signature->plan = finish(p, first_step);
}
