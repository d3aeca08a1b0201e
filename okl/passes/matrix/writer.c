/* Builds the expressions and statements of a lowered @mma or @elements. */
#include "okl/passes/matrix/writer.h"

typedef okl_matrix_writer writer;

enum { BLOCK_AXES = 3, STRIDED_LANES = 32 /* Our count on an axis whose size is not known. */ };

/* ---- Expressions ---- */

okl_node *okl_matrix_number(const writer *w, int value) {
  return okl_make_integer(w->unit, OKL_I32, value, w->at);
}

okl_node *okl_matrix_use(const writer *w, okl_symbol *variable) {
  return okl_make_variable(w->unit, variable, w->at);
}

okl_node *okl_matrix_with(const writer *w, okl_symbol *variable, okl_operator op, int value) {
  if (okl_is_comparison(op)) return okl_make_test(w->unit, variable, op, value, w->at);
  if (op == OKL_REMAINDER && value == 1) return okl_matrix_number(w, 0);
  return okl_arithmetic(w->unit, okl_matrix_use(w, variable), op, okl_matrix_number(w, value));
}

okl_node *okl_matrix_scale(const writer *w, okl_node *value, int size) {
  return okl_arithmetic(w->unit, value, OKL_MULTIPLY, okl_matrix_number(w, size));
}

okl_node *okl_matrix_join(const writer *w, okl_node *major, int size, okl_node *minor) {
  return okl_arithmetic(w->unit, okl_matrix_scale(w, major, size), OKL_ADD, minor);
}

okl_node *okl_matrix_element(const writer *w, okl_symbol *array, okl_node *index) {
  return okl_make_index(w->unit, okl_matrix_use(w, array), index);
}

okl_node *okl_matrix_count(const writer *w, okl_matrix_axis axis) {
  const okl_matrix_range *range = &w->ranges[axis];
  return range->count ? okl_matrix_use(w, range->count) : okl_matrix_number(w, range->most);
}

okl_node *okl_matrix_in_range(const writer *w, okl_matrix_axis axis, okl_symbol *index) {
  return okl_make_binary(w->unit, OKL_LESS, okl_matrix_use(w, index), okl_matrix_count(w, axis));
}

okl_node *okl_matrix_choice(const writer *w, okl_node *condition, okl_node *value, okl_node *otherwise) {
  if (!condition) return value;
  return okl_node_new(w->unit, OKL_NODE_CONDITIONAL, okl_unqualified(w->unit, value->type), w->at, condition,
                      value, otherwise);
}

okl_node *okl_matrix_part(const writer *w, const okl_node *part, okl_matrix_place place) {
  okl_map renamed = {0};
  for (int axis = 0; axis < w->loops->axes; ++axis)
    if (place.at[axis]) okl_map_put(&w->unit->arena, &renamed, w->ranges[axis].index, place.at[axis]);
  okl_node *copy = okl_clone(w->unit, part);
  okl_rename(copy, &renamed);
  return copy;
}

okl_node *okl_matrix_step(const writer *w, okl_node *sum, okl_matrix_place place) {
  okl_node *step = okl_matrix_part(w, w->target->next, place);
  okl_replace(okl_child(step, 2), okl_clone(w->unit, sum));
  return okl_make_assignment(w->unit, sum, step);
}

okl_node *okl_matrix_start(const writer *w, okl_matrix_place place) {
  return w->loops->overwrites ? okl_make_integer(w->unit, w->target->type->scalar, 0, w->at)
                              : okl_matrix_part(w, w->target, place);
}

okl_node *okl_matrix_call(const writer *w, okl_supplied_builtin function, const okl_type *result,
                          okl_node *const *arguments, int count) {
  okl_supplied_builtin *kept = okl_arena_new(&w->unit->arena, okl_supplied_builtin);
  *kept = function;
  kept->builtin = (okl_builtin){function.builtin.name, OKL_BUILTIN_VENDOR, ""};
  okl_node *call = okl_node_from(w->unit, OKL_NODE_BUILTIN, result, w->at, arguments, count);
  call->builtin = &kept->builtin;
  call->flags = OKL_SUPPLIED;
  return call;
}

static bool is_index(const okl_node *node, const void *context) {
  const writer *w = context;
  for (int axis = 0; axis < w->loops->axes; ++axis)
    if (okl_is_variable(node, w->ranges[axis].index)) return true;
  return false;
}

bool okl_matrix_varies(const writer *w, const okl_node *node) { return okl_search(node, is_index, w); }

/* ---- Statements ---- */

void okl_matrix_add(const writer *w, okl_node *statement) {
  okl_node **end = &w->block->first_child;
  while (*end) end = &(*end)->next;
  *end = statement;
}

void okl_matrix_assign(const writer *w, okl_node *target, okl_node *value) {
  okl_matrix_add(w, okl_make_assignment(w->unit, target, value));
}

okl_symbol *okl_matrix_let(const writer *w, const char *name, okl_node *value) {
  okl_symbol *variable = okl_symbol_new(w->unit, name, okl_unqualified(w->unit, value->type), w->at);
  okl_matrix_add(w, okl_make_declaration(w->unit, variable, value));
  return variable;
}

okl_symbol *okl_matrix_array(const writer *w, const char *name, const okl_type *element, int length) {
  const okl_type *type = okl_array_of(w->unit, okl_scalar_type(element->scalar), length);
  okl_symbol *array = okl_symbol_new(w->unit, name, type, w->at);
  okl_matrix_add(w, okl_make_declaration(w->unit, array, NULL));
  return array;
}

okl_symbol *okl_matrix_counter(const writer *w, const char *name) {
  return okl_symbol_new(w->unit, name, okl_scalar_type(OKL_I32), w->at);
}

okl_symbol *okl_matrix_index(const writer *w, okl_matrix_axis axis) {
  return okl_matrix_counter(w, w->ranges[axis].index->name->text);
}

okl_symbol *okl_matrix_let_index(const writer *w, okl_matrix_axis axis, okl_node *value) {
  return okl_matrix_let(w, w->ranges[axis].index->name->text, value);
}

static writer with_new_block(const writer *w) {
  writer body = *w;
  body.block = okl_make_simple(w->unit, OKL_NODE_BLOCK, w->at);
  return body;
}

writer okl_matrix_if(const writer *w, okl_node *condition, writer *otherwise) {
  if (!condition) return *w;
  writer then = with_new_block(w);
  okl_node *branch = okl_make_if(w->unit, condition, then.block);
  if (otherwise) {
    *otherwise = with_new_block(w);
    then.block->next = otherwise->block;
  }
  okl_matrix_add(w, branch);
  return then;
}

writer okl_matrix_for(const writer *w, okl_symbol *counter, okl_node *count, int unroll) {
  writer body = with_new_block(w);
  okl_node *loop = okl_make_counting_loop(w->unit, counter, count, body.block);
  loop->attributes = okl_arena_new(&w->unit->arena, okl_loop_attributes);
  loop->attributes->unroll = unroll;
  okl_matrix_add(w, loop);
  return body;
}

writer okl_matrix_inner(const writer *w, okl_symbol *counter, okl_node *count, int64_t most, int axis) {
  static const okl_loop_attributes ours = {.is_ours = true};
  writer body = with_new_block(w);
  okl_matrix_add(w, okl_make_parallel_loop(w->unit, OKL_NODE_INNER, (okl_loop){counter, axis, most, &ours},
                                           count, body.block));
  return body;
}

writer okl_matrix_all_lanes(const writer *w, okl_symbol **lane, okl_node **count) {
  static const char *const names[BLOCK_AXES] = {"x", "y", "z"};
  okl_unit *unit = w->unit;
  writer body = *w;
  okl_node *number = NULL;
  *count = okl_matrix_number(w, 1);
  for (int axis = BLOCK_AXES - 1; axis >= 0; --axis) {
    const okl_node *lanes = w->nest->lanes[axis];
    if (axis && lanes && okl_is_integer(lanes, 1)) continue;
    okl_node *size =
        lanes ? okl_as_integer(unit, OKL_I32, okl_clone(unit, lanes)) : okl_matrix_number(w, STRIDED_LANES);
    size = okl_greater(unit, size, okl_matrix_number(w, 1));
    int64_t most;
    okl_symbol *counter = okl_matrix_counter(w, names[axis]);
    body = okl_matrix_inner(&body, counter, okl_clone(unit, size), okl_integer_value(size, &most) ? most : -1,
                            axis);
    okl_node *before = number ? okl_arithmetic(unit, number, OKL_MULTIPLY, okl_clone(unit, size)) : NULL;
    number = okl_matrix_use(w, counter);
    if (before) number = okl_arithmetic(unit, before, OKL_ADD, number);
    *count = okl_arithmetic(unit, *count, OKL_MULTIPLY, size);
  }
  *lane = okl_matrix_let(&body, "lane", number);
  return body;
}
