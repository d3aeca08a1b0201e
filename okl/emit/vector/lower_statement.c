/* Lowers statements to IR. Every jump becomes an EXIT from a construct around it. */
#include "okl/emit/vector/lower.h"
#include "okl/emit/vector/stages.h"

#include "okl/tree/build.h"

enum { MOST_RECURSION = 20000, STEPS_PER_TREE_LEVEL = 2 };

/* Far past any block that would finish, yet times any stride it fits a long. */
#define MOST_LANES (INT64_C(1) << 34)

static bool fold(const ir_value *value, okl_value *out) {
  if (ir_is_leaf(value) || value->kind > IR_CONVERT || value->is_pointer) return false;
  const ir_value *left = value->operands[0], *right = ir_last_operand(value);
  if (left->kind != IR_CONSTANT || right->kind != IR_CONSTANT) return false;
  if (value->kind != IR_CONVERT) return okl_operate(value->op, left->type, left->value, right->value, out);
  *out = okl_convert(left->value, left->type, value->type);
  return true;
}

ir_value *okl_lower_emit(ir_lowering *lowering, ir_value *value) {
  okl_value folded;
  if (fold(value, &folded)) return okl_ir_constant(lowering->region, value->type, folded.i);
  value->location = lowering->location;
  return okl_ir_append(lowering->list, value);
}

ir_value *okl_lower_open(ir_lowering *lowering, ir_kind kind, ir_value *condition) {
  ir_value *construct = okl_lower_emit(lowering, okl_ir_new(lowering->region, kind, OKL_BOOL, condition));
  lowering->list = &construct->construct->body;
  if (++lowering->depth > IR_MAX_DEPTH)
    okl_ir_refuse(lowering->region, lowering->location, "its branches and loops nest too deeply");
  return construct;
}

void okl_lower_close(ir_lowering *lowering, ir_value *construct) {
  lowering->list = construct->list;
  --lowering->depth;
}

bool okl_lower_enter(ir_lowering *lowering, const okl_node *node) {
  if (lowering->recursion >= MOST_RECURSION)
    okl_ir_refuse(lowering->region, node->location, "an expression is too long");
  if (lowering->region->refusal) return false;
  okl_need_depth(lowering->region->unit, ++lowering->recursion / STEPS_PER_TREE_LEVEL);
  lowering->location = node->location;
  return true;
}

void okl_lower_leave(ir_lowering *lowering) { --lowering->recursion; }

static void lower_exit(ir_lowering *lowering, ir_value *target) {
  ir_value *exit = okl_ir_new(lowering->region, IR_EXIT, OKL_BOOL, NULL);
  exit->target = target;
  okl_lower_emit(lowering, exit);
}

static void lower_effect(ir_lowering *lowering, okl_node *node) {
  if (node->type) okl_lower_discard(lowering, node);
  else okl_lower_statement(lowering, node);
}

static void lower_list_item(ir_lowering *lowering, okl_node *statement, bool may_be_skipped) {
  if (statement->kind != OKL_NODE_DECLARE) {
    okl_lower_statement(lowering, statement);
    return;
  }
  lowering->location = statement->location;
  okl_lower_variable(lowering, lowering->frame, statement->symbol, statement->first_child, may_be_skipped);
}

/* Opens a BLOCK for each label from `statement` on, the last label's outermost. Returns their number. */
static int open_label_blocks(ir_lowering *lowering, okl_node *statement) {
  okl_arena *arena = &lowering->region->unit->arena;
  OKL_LIST(const okl_name *) labels = {0};
  for (; statement; statement = statement->next)
    if (statement->kind == OKL_NODE_LABEL) okl_push(arena, &labels, statement->label);
  for (int i = labels.count; i--;)
    okl_map_put(arena, &lowering->frame->labels, labels.items[i], okl_lower_open(lowering, IR_BLOCK, NULL));
  return labels.count;
}

static void lower_block(ir_lowering *lowering, okl_node *block) {
  const okl_node *last_label = NULL;
  okl_each_child (statement, block)
    if (statement->kind == OKL_NODE_LABEL) last_label = statement;
  int open = 0;
  okl_each_child (statement, block) {
    if (last_label && !open && okl_holds_statement(statement, OKL_NODE_GOTO))
      open = open_label_blocks(lowering, statement);
    if (statement->kind == OKL_NODE_LABEL && open) {
      okl_lower_close(lowering, okl_map_get(&lowering->frame->labels, statement->label));
      --open;
    }
    if (statement == last_label) last_label = NULL;
    /* A value made inside a BLOCK is out of reach after it, unless nothing follows. */
    lower_list_item(lowering, statement, open > 1 || (open && last_label && last_label->next));
  }
}

/* `if (a && b)` with no else nests, so that `a` can narrow the lanes whatever `b` is. */
static void lower_if(ir_lowering *lowering, okl_node *condition, okl_node *then, okl_node *otherwise) {
  enum { MOST_NESTED = 8 };
  okl_node *later[MOST_NESTED];
  ir_value *choices[MOST_NESTED + 1];
  int count = 0;
  for (; otherwise->kind == OKL_NODE_EMPTY && condition->kind == OKL_NODE_AND && count < MOST_NESTED;
       ++count) {
    later[count] = condition->first_child->next;
    condition = condition->first_child;
  }
  choices[count] = okl_lower_open(lowering, IR_IF, okl_lower_condition(lowering, condition));
  for (int i = count; i--;)
    choices[i] = okl_lower_open(lowering, IR_IF, okl_lower_condition(lowering, later[i]));
  okl_lower_statement(lowering, then);
  lowering->list = &choices[0]->construct->otherwise;
  okl_lower_statement(lowering, otherwise);
  for (int i = 0; i <= count; ++i) okl_lower_close(lowering, choices[i]);
}

static void lower_loop_test(ir_lowering *lowering, okl_node *test, ir_value *loop) {
  if (test->kind == OKL_NODE_EMPTY) return;
  ir_value *choice = okl_lower_open(lowering, IR_IF, okl_lower_condition(lowering, test));
  lowering->list = &choice->construct->otherwise;
  lower_exit(lowering, loop);
  okl_lower_close(lowering, choice);
}

static void lower_loop_body(ir_lowering *lowering, okl_node *body, ir_value *loop) {
  ir_frame *frame = lowering->frame;
  ir_value *outer_break = frame->on_break, *outer_continue = frame->on_continue;
  frame->on_break = loop;
  frame->on_continue = okl_lower_open(lowering, IR_BLOCK, NULL);
  okl_lower_statement(lowering, body);
  okl_lower_close(lowering, frame->on_continue);
  frame->on_break = outer_break;
  frame->on_continue = outer_continue;
}

/* Within the body, the index stands for a copy that carries its bounds. */
static void bind_bounded_index(ir_lowering *lowering, const okl_counted_loop *counted) {
  okl_symbol *index = counted->index;
  ir_value *value =
      okl_lower_value(lowering, okl_make_variable(lowering->region->unit, index, index->location));
  value = okl_ir_new(lowering->region, IR_CONVERT, value->type, value);
  value->bounded = true;
  value->shape = (ir_shape){.low = counted->low, .high = counted->high};
  okl_lower_bind(lowering, lowering->frame, index, okl_lower_emit(lowering, value));
}

static void lower_unrolled(ir_lowering *lowering, okl_node *body, const okl_counted_loop *counted) {
  ir_value *whole = okl_lower_open(lowering, IR_BLOCK, NULL);
  for (int64_t trip = 0; trip < counted->trips; ++trip) {
    okl_lower_bind(lowering, lowering->frame, counted->index,
                   okl_ir_constant(lowering->region, counted->index->type->scalar,
                                   counted->first + trip * counted->step));
    lower_loop_body(lowering, body, whole);
  }
  okl_lower_close(lowering, whole);
}

static void lower_for(ir_lowering *lowering, okl_node *node) {
  okl_node *start = node->first_child, *test = start->next, *step = test->next;
  okl_counted_loop counted = {0};
  bool is_counted = okl_count_loop(lowering->survey, node, &counted);
  if (is_counted && lowering->region->unrolls_loops &&
      okl_facts_of(lowering->survey, counted.index)->is_unrolled) {
    lower_unrolled(lowering, step->next, &counted);
    return;
  }
  lower_list_item(lowering, start, false);
  lowering->location = node->location;
  ir_value *loop = okl_lower_open(lowering, IR_LOOP, NULL);
  loop->construct->trips = counted.trips;
  loop->construct->index = counted.index;
  loop->construct->unroll = node->attributes ? node->attributes->unroll : 0;
  lower_loop_test(lowering, test, loop);
  if (is_counted) bind_bounded_index(lowering, &counted);
  lower_loop_body(lowering, step->next, loop);
  if (is_counted)
    okl_map_put(&lowering->region->unit->arena, &lowering->frame->constants, counted.index, NULL);
  lower_effect(lowering, step);
  okl_lower_close(lowering, loop);
}

static void lower_do(ir_lowering *lowering, okl_node *node) {
  ir_value *loop = okl_lower_open(lowering, IR_LOOP, NULL);
  lower_loop_body(lowering, node->first_child, loop);
  lower_loop_test(lowering, node->first_child->next, loop);
  okl_lower_close(lowering, loop);
}

static ir_value *either(ir_lowering *lowering, ir_value *a, ir_value *b) {
  return a ? okl_lower_emit(lowering, okl_ir_binary(lowering->region, OKL_BIT_OR, a, b)) : b;
}

static ir_value *matches(ir_lowering *lowering, ir_value *key, const okl_node *label) {
  ir_value *constant = okl_ir_constant(lowering->region, key->type, label->value.i);
  return okl_lower_emit(lowering, okl_ir_binary(lowering->region, OKL_EQUAL, key, constant));
}

static ir_value *matches_none(ir_lowering *lowering, ir_value *key, const okl_node *body) {
  ir_value *any = okl_ir_constant(lowering->region, OKL_BOOL, 0);
  okl_each_child (statement, body)
    if (statement->kind == OKL_NODE_CASE) any = either(lowering, any, matches(lowering, key, statement));
  return okl_lower_emit(lowering, okl_ir_not(lowering->region, any));
}

/* A flat row of IFs. Each takes the lanes that matched it or any before it: those that broke are gone. */
static void lower_switch(ir_lowering *lowering, okl_node *node) {
  okl_node *body = node->first_child->next;
  ir_value *key = okl_lower_value(lowering, node->first_child), *entered = NULL, *section = NULL;
  ir_value *outer_break = lowering->frame->on_break;
  lowering->frame->on_break = okl_lower_open(lowering, IR_BLOCK, NULL);
  okl_each_child (statement, body) {
    if (statement->kind == OKL_NODE_CASE || statement->kind == OKL_NODE_DEFAULT) {
      if (section) okl_lower_close(lowering, section);
      section = NULL;
      entered = either(lowering, entered,
                       statement->kind == OKL_NODE_CASE ? matches(lowering, key, statement)
                                                        : matches_none(lowering, key, body));
    } else if (entered) {
      if (!section) section = okl_lower_open(lowering, IR_IF, entered);
      lower_list_item(lowering, statement, true);
    } else if (statement->kind == OKL_NODE_DECLARE) {
      okl_lower_variable(lowering, lowering->frame, statement->symbol, NULL, true);
    }
  }
  if (section) okl_lower_close(lowering, section);
  okl_lower_close(lowering, lowering->frame->on_break);
  lowering->frame->on_break = outer_break;
}

static void lower_return(ir_lowering *lowering, okl_node *node) {
  ir_frame *frame = lowering->frame;
  if (node->first_child && frame->result)
    okl_lower_initialize(lowering, frame->result, frame->result_type, node->first_child);
  else if (node->first_child) lower_effect(lowering, node->first_child);
  lower_exit(lowering, frame->on_return);
}

void okl_lower_statement(ir_lowering *lowering, okl_node *node) {
  if (!okl_lower_enter(lowering, node)) return;
  okl_node *first = node->first_child;
  switch (node->kind) {
  case OKL_NODE_EXPRESSION: lower_effect(lowering, first); break;
  case OKL_NODE_BLOCK: lower_block(lowering, node); break;
  case OKL_NODE_IF: {
    okl_node *taken = okl_branch_taken(node);
    if (taken) okl_lower_statement(lowering, taken);
    else lower_if(lowering, first, first->next, first->next->next);
    break;
  }
  case OKL_NODE_FOR: lower_for(lowering, node); break;
  case OKL_NODE_DO: lower_do(lowering, node); break;
  case OKL_NODE_SWITCH: lower_switch(lowering, node); break;
  case OKL_NODE_GOTO: lower_exit(lowering, okl_map_get(&lowering->frame->labels, node->label)); break;
  case OKL_NODE_BREAK: lower_exit(lowering, lowering->frame->on_break); break;
  case OKL_NODE_CONTINUE: lower_exit(lowering, lowering->frame->on_continue); break;
  case OKL_NODE_RETURN: lower_return(lowering, node); break;
  case OKL_NODE_ATOMIC:
    lowering->atomic = true;
    okl_lower_statement(lowering, first);
    lowering->atomic = false;
    break;
  default: break;
  }
  okl_lower_leave(lowering);
}

static ir_value *bind_counter(ir_lowering *lowering, const okl_node *inner, ir_kind kind) {
  const okl_loop *loop = inner->loop;
  ir_value *counter = okl_ir_new(lowering->region, kind, loop->counter->type->scalar, NULL);
  okl_value count;
  int64_t most = okl_fold(inner->first_child, &count) ? count.i : loop->most;
  counter->bounded = true;
  int64_t limit = counter->type == OKL_I32 ? INT32_MAX : counter->type == OKL_U32 ? UINT32_MAX : MOST_LANES;
  counter->shape = (ir_shape){.low = 0, .high = (most < 0 || most > limit ? limit : most) - 1};
  counter->shape.stride[kind == IR_LANE ? IR_ACROSS_LANES : IR_ACROSS_ROWS] = 1;
  okl_lower_bind(lowering, lowering->frame, loop->counter, counter);
  return counter;
}

void okl_ir_lower(ir_region *region, okl_survey *survey) {
  okl_node *body = okl_loop_body(region->loop);
  const okl_function_facts *facts = okl_survey_body(survey, body, false);
  if (facts->obstacle) okl_ir_refuse(region, facts->obstacle_location, facts->obstacle);

  ir_frame frame = {0};
  ir_lowering lowering = {.region = region, .survey = survey, .frame = &frame, .list = &region->body};
  region->lane = bind_counter(&lowering, region->loop, IR_LANE);
  if (region->rows) region->row = bind_counter(&lowering, region->rows, IR_ROW);
  okl_value count;
  region->constant_rows = region->rows && okl_fold(region->rows->first_child, &count);
  region->constant_start = true;
  region->constant_end = okl_fold(region->loop->first_child, &count);
  okl_lower_statement(&lowering, body);
}
