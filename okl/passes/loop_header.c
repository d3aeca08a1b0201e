/* Reads the header of a parallel or tiled loop, and says what is wrong with one that has no range. */
#include "okl/passes/linear.h"
#include "okl/passes/ranges.h"
#include "okl/tree/build.h"

static bool is_index(okl_node *expression, const okl_header *header) {
  return okl_is_variable(okl_before_widening(okl_as_written(expression)), header->index);
}

static bool refuse(okl_unit *unit, const okl_node *part, const okl_node *loop, const char *rule) {
  okl_error(unit, (part->kind == OKL_NODE_EMPTY ? loop : part)->location, "%s loop %s",
            loop->attributes->tile_size                     ? "a @tile"
            : loop->attributes->mark.kind == OKL_LOOP_OUTER ? "an @outer"
                                                            : "an @inner",
            rule);
  return false;
}

static bool read_start(okl_unit *unit, okl_node *loop, okl_header *header) {
  okl_node *start = loop->first_child;
  if (start->kind != OKL_NODE_DECLARE)
    return refuse(unit, start, loop, "must declare exactly one index, as in 'for (int i = 0; ...)'");
  header->index = start->symbol;
  header->start = start->first_child;
  if (!okl_is_integer_type(header->index->type) || header->index->type->scalar == OKL_BOOL)
    return refuse(unit, start, loop, "must have an index of an integer type");
  return header->start || refuse(unit, start, loop, "must give its index an initial value");
}

/* Leaves in the header what the step adds, or if `descending` subtracts. */
static bool read_step(okl_unit *unit, okl_node *loop, okl_header *header) {
  okl_node *step = okl_child(loop, 2);
  okl_node *operation = step->kind == OKL_NODE_ASSIGN ? okl_as_written(step->first_child->next) : step;
  if (okl_is_store(step) && is_index(step->first_child, header) &&
      (operation == step || operation->kind == OKL_NODE_BINARY) && operation->op <= OKL_SUBTRACT) {
    okl_node *left = operation->first_child, *right = left->next;
    header->descending = operation->op == OKL_SUBTRACT;
    if (is_index(left, header)) header->stride = okl_as_written(right);
    else if (is_index(right, header) && !header->descending) header->stride = okl_as_written(left);
  }
  if (!header->stride) return refuse(unit, step, loop, "must step its index with ++, --, += or -=");
  if (!okl_is_integer_type(header->stride->type)) return refuse(unit, step, loop, "must step by an integer");
  header->stride = okl_clone(unit, header->stride);
  header->stride = okl_as_integer(unit, okl_promoted(header->stride->type->scalar), header->stride);
  return true;
}

/* The integer that bounds the same indices as a real does. */
static okl_node *round_bound(okl_unit *unit, const okl_header *header) {
  okl_node *bound = header->bound;
  const okl_builtin *rounding = okl_find_builtin(header->descending == header->inclusive ? "ceil" : "floor");
  return okl_as_integer(unit, OKL_I64, okl_make_builtin(unit, rounding, bound->type, bound->location, bound));
}

static okl_node *negated(okl_unit *unit, okl_node *stride) {
  if (stride->kind == OKL_NODE_UNARY && stride->op == OKL_NEGATE) return stride->first_child;
  return okl_make_unary(unit, OKL_NEGATE, stride);
}

static bool read_condition(okl_unit *unit, okl_node *loop, okl_header *header) {
  okl_node *condition = okl_child(loop, 1), *left = condition->first_child;
  okl_operator op = condition->op;
  if (condition->kind != OKL_NODE_BINARY || !okl_is_comparison(op) || op == OKL_EQUAL ||
      !(is_index(left, header) || is_index(left->next, header)) || left->type->kind != OKL_TYPE_SCALAR)
    return refuse(unit, condition, loop, "must compare its index with a bound, using <, <=, > or >=");
  bool bound_first = !is_index(left, header);
  header->bound = okl_clone(unit, bound_first ? left : left->next);
  header->inclusive = op == OKL_LESS_EQUAL || op == OKL_GREATER_EQUAL;

  int64_t stride;
  bool is_constant = okl_integer_value(header->stride, &stride),
       descending = (op >= OKL_GREATER) != bound_first;
  if (op == OKL_NOT_EQUAL) {
    if (!is_constant || (stride != 1 && stride != -1))
      return refuse(unit, condition, loop, "may compare with != only if it steps by 1");
    descending = header->descending != (stride < 0);
  }
  if (is_constant && !stride) return refuse(unit, okl_child(loop, 2), loop, "must not step by 0");
  if (is_constant && (header->descending != (stride < 0)) != descending)
    return refuse(unit, okl_child(loop, 2), loop, "must step towards its bound");
  if (header->descending != descending) header->stride = negated(unit, header->stride);
  header->descending = descending;
  if (okl_is_real_type(header->bound->type)) header->bound = round_bound(unit, header);
  return true;
}

static bool check_fixed(okl_unit *unit, okl_node *loop, okl_node *part, const okl_symbol *index) {
  if (!part) return true;
  if (okl_has_side_effects(part))
    return refuse(unit, part, loop, "must have no side effect in its bound or step");
  return !okl_mentions(part, index) ||
         refuse(unit, part, loop, "must have a bound and a step that do not depend on its index");
}

bool okl_read_header(okl_unit *unit, okl_node *loop, okl_header *out) {
  *out = (okl_header){0};
  if (!read_start(unit, loop, out) || !read_step(unit, loop, out) || !read_condition(unit, loop, out))
    return false;
  if (okl_mentions(out->start, out->index))
    return refuse(unit, out->start, loop, "must not start its index from itself");
  return check_fixed(unit, loop, out->bound, out->index) &&
         check_fixed(unit, loop, out->stride, out->index) &&
         check_fixed(unit, loop, loop->attributes->tile_size, out->index);
}
