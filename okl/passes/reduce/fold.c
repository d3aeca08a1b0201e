/* The pieces that reductions and their folds are built from. */
#include "okl/passes/reduce/fold.h"

okl_node *okl_lanes_on(okl_unit *unit, const okl_nest *nest, int axis) {
  okl_node *lanes = okl_clone(unit, nest->lanes[axis]);
  return okl_as_integer(unit, OKL_I32,
                        okl_greater(unit, lanes, okl_make_integer(unit, OKL_I32, 1, lanes->location)));
}

okl_node *okl_lanes_in_all(okl_unit *unit, const okl_nest *nest) {
  okl_node *plane =
      okl_arithmetic(unit, okl_lanes_on(unit, nest, 0), OKL_MULTIPLY, okl_lanes_on(unit, nest, 1));
  return okl_arithmetic(unit, plane, OKL_MULTIPLY, okl_lanes_on(unit, nest, 2));
}

int64_t okl_most_folded_on_gpu(okl_unit *unit, const okl_nest *nest) {
  enum { LARGEST_BLOCK = 1024 };
  int64_t most = 1;
  if (okl_integer_value(okl_lanes_in_all(unit, nest), &most)) return most > 1 ? most : 1;
  for (int axis = 0; axis < OKL_AXES; ++axis) {
    int64_t lanes = 0;
    okl_integer_value(okl_lanes_on(unit, nest, axis), &lanes);
    if (!lanes) lanes = okl_promised_lanes(nest, axis);
    most = lanes && lanes < LARGEST_BLOCK / most ? most * lanes : LARGEST_BLOCK;
  }
  return most;
}

okl_node *okl_place_in_row(okl_unit *unit, const okl_nest *nest, okl_symbol *const counters[OKL_AXES],
                           okl_scalar scalar) {
  okl_node *place = okl_make_integer(unit, scalar, 0, nest->root->location);
  for (int axis = 2; axis >= 0; --axis) {
    okl_node *lanes = okl_lanes_on(unit, nest, axis);
    if (okl_is_integer(lanes, 1)) continue;
    if (!okl_is_integer(place, 0)) place = okl_arithmetic(unit, place, OKL_MULTIPLY, lanes);
    if (counters[axis])
      place = okl_arithmetic(unit, place, OKL_ADD, okl_value_of_symbol(unit, counters[axis]));
  }
  return place;
}

typedef struct application {
  okl_unit *unit;
  const okl_reduction *reduction;
  const okl_node *own, *other;
} application;

static bool fill_place(okl_node *node, void *context) {
  const application *with = context;
  bool is_own = okl_is_variable(node, with->reduction->own);
  if (!is_own && !okl_is_variable(node, with->reduction->other)) return true;
  okl_replace(node, okl_clone(with->unit, is_own ? with->own : with->other));
  return false;
}

okl_node *okl_applied(okl_unit *unit, const okl_reduction *reduction, const okl_node *code,
                      const okl_node *own, const okl_node *other) {
  okl_node *copy = okl_clone(unit, code);
  okl_walk(copy, fill_place, &(application){unit, reduction, own, other});
  return copy;
}

okl_node *okl_make_lanes(okl_unit *unit, int axis, okl_node *count) {
  static const okl_loop_attributes ours = {.is_ours = true};
  okl_location at = count->location;
  okl_loop loop = {okl_symbol_new(unit, "lane", okl_scalar_type(count->type->scalar), at), axis, -1, &ours};
  okl_integer_value(count, &loop.most);
  return okl_make_parallel_loop(unit, OKL_NODE_INNER, loop, count, okl_make_simple(unit, OKL_NODE_BLOCK, at));
}

static bool is_end_of_jump(const okl_node *node, const void *unused) {
  (void)unused;
  return node->kind >= OKL_NODE_CASE && node->kind <= OKL_NODE_GOTO;
}

bool okl_holds_label_or_goto(const okl_node *code) { return okl_search(code, is_end_of_jump, NULL); }
