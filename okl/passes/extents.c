/* The sizes of a launch: moves counts to the host, or else finds upper bounds on them. */
#include "okl/passes/extents.h"

#include "okl/passes/host.h"
#include "okl/passes/linear.h"
#include "okl/tree/build.h"

/* Limits on the work for one count, which keep the pass linear. */
enum { MAX_INLINED_NODES = 256, MAX_SUBSTITUTIONS = 64, MAX_COMPARED = 64 };

/* What holds of a loop's index within the body. Either may be NULL. */
typedef struct limits {
  okl_node *least, *most;
} limits;

typedef struct axis_bound {
  int64_t constant, promised;
  okl_node_list expressions;
  bool is_unbounded;
} axis_bound;

struct okl_extents {
  okl_unit *unit;
  okl_effects *effects;
  okl_map device_variables; /* Declared or written in the nest. */
  okl_map limits;
  axis_bound axes[OKL_AXES];
  /* Of the count in hand: */
  int nodes_left, substitutions_left;
  bool is_guarded, wants_constant;
  bool is_loose; /* The bound ignores a value of which nothing is known, as `n` does for `min(x[b], n)`. */
};

okl_extents *okl_extents_new(okl_unit *unit, okl_effects *effects, okl_node *root) {
  okl_extents *extents = okl_arena_new(&unit->arena, okl_extents);
  *extents = (okl_extents){.unit = unit, .effects = effects};
  okl_map_declarations(unit, root, &extents->device_variables);
  return extents;
}

/* Replacing variables by their values. */

/* Charges for copying an expression. */
static bool is_small(okl_extents *extents, okl_node *expression) {
  return okl_spend_nodes(expression, &extents->nodes_left);
}

static void expand(okl_extents *extents, okl_node *node);

/* Inlines an initialiser that has the same value wherever its variable is in scope. */
static void expand_variable(okl_extents *extents, okl_node *node) {
  okl_unit *unit = extents->unit;
  const okl_symbol *symbol = node->symbol;
  okl_node *value = okl_only_value_of(extents->effects, symbol);
  if (okl_use_of(extents->effects, symbol)->writes)
    okl_map_put(&unit->arena, &extents->device_variables, symbol, node);
  if (!value || value->type->kind != OKL_TYPE_SCALAR) return;
  if (symbol->known_value) {
    node->kind = OKL_NODE_CONSTANT;
    node->value = *symbol->known_value;
  } else if (is_small(extents, value) && okl_is_invariant(extents->effects, value)) {
    okl_replace(node, okl_clone(unit, value));
    expand(extents, node);
  }
}

static void expand(okl_extents *extents, okl_node *node) {
  okl_each_child (child, node) expand(extents, child);
  if (node->kind == OKL_NODE_VARIABLE) {
    expand_variable(extents, node);
  } else if (extents->is_guarded && okl_may_divide_by_zero(node)) {
    okl_node **divisor = &node->first_child->next;
    if (is_small(extents, *divisor))
      *divisor = okl_select(extents->unit, okl_clone(extents->unit, *divisor), *divisor, 1);
  }
}

static okl_node *expanded(okl_extents *extents, const okl_node *expression) {
  okl_node *copy = okl_clone(extents->unit, expression);
  expand(extents, copy);
  return copy;
}

okl_node *okl_on_host(okl_extents *extents, okl_node *expression, bool is_guarded) {
  extents->nodes_left = MAX_INLINED_NODES;
  extents->is_guarded = is_guarded;
  okl_node *copy = expanded(extents, expression);
  return okl_host_can_compute(copy, &extents->device_variables) ? copy : NULL;
}

/* Upper bounds, as `long` expressions. A term that is not available gives way to what bounds it, within
 * the sum, so that `min(o + 4, n) - o` is found to be at most 4. */

static bool is_available(const okl_extents *extents, const okl_node *expression) {
  int64_t known;
  return extents->wants_constant ? okl_integer_value(expression, &known)
                                 : okl_host_can_compute(expression, &extents->device_variables);
}

static okl_node *bound_sum(okl_extents *extents, const okl_linear *sum, okl_location at);

static okl_node *bound_with(okl_extents *extents, okl_linear rest, int64_t coefficient, okl_node *factor) {
  if (!factor || !okl_add_linear(&rest, factor, coefficient)) return NULL;
  return bound_sum(extents, &rest, factor->location);
}

/* Whether a term is one of two values, and if so whether always the lesser (-1) or greater (1). */
static bool is_choice(okl_node *factor, okl_node **first, int *order) {
  if (factor->kind == OKL_NODE_BUILTIN) {
    *first = factor->first_child;
    *order = factor->builtin->kind == OKL_BUILTIN_MIN ? -1 : 1;
    return okl_calls_min_or_max(factor);
  }
  if (factor->kind != OKL_NODE_CONDITIONAL) return false;
  const okl_node *test = factor->first_child, *a = test->next, *b = a->next;
  *first = test->next;
  *order = 0;
  if (test->kind != OKL_NODE_BINARY || test->op < OKL_LESS) return true;
  const okl_node *left = test->first_child, *right = left->next;
  int sign = test->op >= OKL_GREATER ? 1 : -1;
  if (okl_same_expression(left, a) && okl_same_expression(right, b)) *order = sign;
  else if (okl_same_expression(left, b) && okl_same_expression(right, a)) *order = -sign;
  return true;
}

/* The most (for a positive sign) or least that `value / divisor` can be, whatever the rest of the sum is. */
static okl_node *limit_of_quotient(okl_extents *extents, okl_node *value, int64_t divisor, int sign) {
  okl_node *most = bound_with(extents, (okl_linear){0}, sign, value);
  if (!most) return NULL;
  return okl_arithmetic(extents->unit, most, OKL_DIVIDE,
                        okl_make_integer(extents->unit, OKL_I64, sign * divisor, value->location));
}

static okl_node *limit_of_operation(okl_extents *extents, okl_node *factor, int sign) {
  int64_t constant;
  if (!okl_integer_value(factor->first_child->next, &constant) || constant <= 0) return NULL;
  if (factor->op == OKL_DIVIDE) return limit_of_quotient(extents, factor->first_child, constant, sign);
  if (factor->op != OKL_REMAINDER && factor->op != OKL_BIT_AND) return NULL;
  int64_t limit = factor->op == OKL_REMAINDER ? sign * (constant - 1) : sign > 0 ? constant : 0;
  return okl_make_integer(extents->unit, OKL_I64, limit, factor->location);
}

/* An initialiser that was not inlined may have changed since, so nothing cancels against it. */
static okl_node *limit_of_variable(okl_extents *extents, const okl_symbol *variable, int sign) {
  okl_node *value = okl_only_value_of(extents->effects, variable);
  if (value)
    return is_small(extents, value) ? limit_of_quotient(extents, expanded(extents, value), 1, sign) : NULL;
  const limits *known = okl_map_get(&extents->limits, variable);
  const okl_node *limit = !known ? NULL : sign > 0 ? known->most : known->least;
  return limit ? expanded(extents, limit) : NULL;
}

/* What is at least (for a positive sign) or at most a term; or NULL. */
static okl_node *limit_of(okl_extents *extents, okl_node *factor, int sign) {
  if (factor->kind == OKL_NODE_BINARY) return limit_of_operation(extents, factor, sign);
  if (factor->kind == OKL_NODE_VARIABLE) return limit_of_variable(extents, factor->symbol, sign);
  bool keeps_value =
      factor->kind == OKL_NODE_CAST && factor->type->scalar >= OKL_I32 &&
      okl_is_integer_type(factor->first_child->type) &&
      (okl_is_signed(factor->type->scalar) || !okl_is_signed(factor->first_child->type->scalar));
  return keeps_value ? factor->first_child : NULL;
}

static okl_node *bound_term(okl_extents *extents, okl_linear rest, int position) {
  okl_term term = rest.terms[position];
  rest.terms[position] = rest.terms[--rest.count];
  int sign = term.coefficient > 0 ? 1 : -1, order;
  okl_node *choice;
  if (!is_choice(term.factor, &choice, &order))
    return bound_with(extents, rest, term.coefficient, limit_of(extents, term.factor, sign));
  okl_node *first = bound_with(extents, rest, term.coefficient, choice);
  okl_node *second = bound_with(extents, rest, term.coefficient, choice->next);
  if (first && second) return (order == -sign ? okl_lesser : okl_greater)(extents->unit, first, second);
  extents->is_loose = true;
  return order != -sign ? NULL : first ? first : second;
}

static okl_node *bound_sum(okl_extents *extents, const okl_linear *sum, okl_location at) {
  int chosen = -1, order;
  okl_node *choice;
  /* Choices come first, since what they hold may cancel other terms. */
  for (int i = 0; i < sum->count; ++i)
    if (!is_available(extents, sum->terms[i].factor) &&
        (chosen < 0 || is_choice(sum->terms[i].factor, &choice, &order)))
      chosen = i;
  if (chosen < 0) return okl_linear_expression(extents->unit, sum, OKL_I64, at);
  return --extents->substitutions_left > 0 ? bound_term(extents, *sum, chosen) : NULL;
}

static okl_node *upper_bound(okl_extents *extents, okl_node *count, bool wants_constant) {
  extents->wants_constant = wants_constant;
  extents->is_loose = false;
  extents->nodes_left = MAX_INLINED_NODES;
  extents->substitutions_left = MAX_SUBSTITUTIONS;
  count = expanded(extents, count);
  return is_available(extents, count) ? count : bound_with(extents, (okl_linear){0}, 1, count);
}

/* The limits of indices. */

static limits *limits_of(okl_extents *extents, const okl_symbol *index) {
  return okl_map_record(&extents->unit->arena, &extents->limits, index, sizeof(limits));
}

static void limit_counter(okl_extents *extents, okl_node *loop) {
  okl_unit *unit = extents->unit;
  *limits_of(extents, loop->loop->counter) =
      (limits){okl_make_integer(unit, OKL_I64, 0, loop->location),
               okl_plus(unit, okl_as_integer(unit, OKL_I64, okl_clone(unit, loop->first_child)), -1)};
}

/* For a FOR that declares a signed index which only its step writes. */
static void limit_index(okl_extents *extents, okl_node *loop) {
  okl_unit *unit = extents->unit;
  okl_node *start = loop->first_child, *test = start->next, *step = test->next;
  if (start->kind != OKL_NODE_DECLARE || !start->first_child || step->kind != OKL_NODE_UPDATE) return;
  const okl_symbol *index = start->symbol;
  if (!okl_is_integer_type(index->type) || !okl_is_variable(step->first_child, index) ||
      okl_use_of(extents->effects, index)->writes != 1)
    return;
  limits *known = limits_of(extents, index);
  okl_node *first = okl_as_integer(unit, OKL_I64, okl_clone(unit, start->first_child));
  int64_t amount;
  if (okl_integer_value(step->first_child->next, &amount) && amount > 0) {
    bool is_signed = okl_is_signed(index->type->scalar) && index->type->scalar >= OKL_I32;
    if (step->op == OKL_ADD && is_signed) known->least = first;
    else if (step->op == OKL_SUBTRACT && is_signed) known->most = first;
    else if (step->op == OKL_DIVIDE || step->op == OKL_SHIFT_RIGHT)
      known->most = okl_greater(unit, first, okl_make_integer(unit, OKL_I64, 0, first->location));
  }
  if (test->kind != OKL_NODE_BINARY || test->op < OKL_LESS || !okl_is_variable(test->first_child, index))
    return;
  okl_node *bound = okl_as_integer(unit, OKL_I64, okl_clone(unit, test->first_child->next));
  if (test->op >= OKL_GREATER) known->least = okl_plus(unit, bound, test->op == OKL_GREATER);
  else known->most = okl_plus(unit, bound, -(test->op == OKL_LESS));
}

/* The block's size. */

static void add_expression(okl_extents *extents, axis_bound *axis, okl_node *bound) {
  for (int i = 0; i < axis->expressions.count && i < MAX_COMPARED; ++i)
    if (okl_same_expression(axis->expressions.items[i], bound)) return;
  okl_push(&extents->unit->arena, &axis->expressions, bound);
}

static void bound_lanes(okl_extents *extents, okl_node *loop) {
  okl_unit *unit = extents->unit;
  axis_bound *axis = &extents->axes[loop->loop->axis];
  int64_t most, promised = axis->promised;
  okl_node *count = loop->first_child, *bound = upper_bound(extents, count, true);
  if (bound && okl_integer_value(bound, &most)) {
    loop->loop->most = most < 0 ? 0 : most;
  } else if ((bound = upper_bound(extents, count, false)) && !(promised && extents->is_loose)) {
    add_expression(extents, axis, bound);
  } else if (promised) {
    okl_node *limit = okl_make_integer(unit, count->type->scalar, promised, count->location);
    okl_replace(count, okl_lesser(unit, limit, okl_detach(unit, count)));
    loop->loop->most = promised;
  } else {
    axis->is_unbounded = true;
  }
  if (loop->loop->most > axis->constant) axis->constant = loop->loop->most;
}

static void find_counts(okl_extents *extents, okl_node *node, bool is_guarded) {
  if (node->type) return;
  if (node->kind == OKL_NODE_INNER) {
    extents->is_guarded = is_guarded;
    bound_lanes(extents, node);
    if (okl_is_innermost(node)) return;
    limit_counter(extents, node);
  }
  if (node->kind == OKL_NODE_FOR) limit_index(extents, node);
  is_guarded |= node->kind != OKL_NODE_BLOCK || okl_ends_with_label(node);
  okl_each_child (child, node) find_counts(extents, child, is_guarded);
}

/* A balanced tree of max calls. */
static okl_node *greatest(okl_unit *unit, okl_node **bounds, int count) {
  if (count == 1) return *bounds;
  okl_node *left = greatest(unit, bounds, count / 2),
           *right = greatest(unit, bounds + count / 2, count - count / 2);
  if (left->type->scalar != right->type->scalar) left = okl_as_integer(unit, OKL_I64, left);
  return okl_greater(unit, left, right);
}

static okl_node *lanes_on(okl_unit *unit, axis_bound *axis, okl_location at) {
  if (axis->is_unbounded) return NULL;
  if (axis->constant || !axis->expressions.count)
    okl_push(&unit->arena, &axis->expressions,
             okl_make_integer(unit, axis->constant > INT32_MAX ? OKL_I64 : OKL_I32,
                              axis->constant ? axis->constant : 1, at));
  return greatest(unit, axis->expressions.items, axis->expressions.count);
}

void okl_find_lane_counts(okl_extents *extents, okl_nest *nest) {
  for (int level = 0; level < nest->outer_count; ++level) limit_counter(extents, nest->outer[level]);
  for (int axis = 0; axis < OKL_AXES; ++axis) extents->axes[axis].promised = okl_promised_lanes(nest, axis);
  find_counts(extents, nest->block, false);
  for (int axis = 0; axis < OKL_AXES; ++axis)
    nest->lanes[axis] = lanes_on(extents->unit, &extents->axes[axis], nest->root->location);
}

void okl_choose_lanes(okl_unit *unit, okl_nest *nest, int64_t wanted) {
  int64_t spare = wanted, lanes;
  for (int axis = 0; axis < OKL_AXES; ++axis)
    if (nest->lanes[axis])
      spare = okl_integer_value(nest->lanes[axis], &lanes) && lanes > 0 ? spare / lanes : 0;
  for (int axis = 0; axis < OKL_AXES; ++axis) {
    if (nest->lanes[axis]) continue;
    nest->lanes[axis] = okl_make_integer(unit, OKL_I32, spare ? spare : 1, nest->root->location);
    spare = 0;
  }
}
