/* The functions that formulas call. */
#include "lib/array/formula/formula.h"

#include <limits.h>

typedef const okl_formula_argument argument;

static okl_expr *array_of(argument *given) { return okl_expr_retain(given->items[0]); }

/* Leaves *out as it is if the argument is left out. */
static bool integer_of(okl_formula_reader *reader, argument *given, int64_t *out) {
  return !given->count || okl_fold_integer(reader, given->items[0], out);
}

static bool shape_of(okl_formula_reader *reader, argument *given, okl_shape *out) {
  *out = (okl_shape){.rank = given->count};
  if (out->rank > OKL_MAX_RANK) return okl_expr_fail(okl_check_shape(out));
  for (int i = 0; i < given->count; ++i)
    if (!okl_fold_integer(reader, given->items[i], &out->size[i])) return false;
  return true;
}

static bool axes_of(okl_formula_reader *reader, argument *given, okl_axes *out) {
  okl_shape numbers;
  if (!shape_of(reader, given, &numbers)) return false;
  *out = (okl_axes){.count = given->count ? given->count : -1};
  for (int i = 0; i < given->count; ++i)
    out->axis[i] = numbers.size[i] < INT_MIN   ? INT_MIN
                   : numbers.size[i] > INT_MAX ? INT_MAX
                                               : (int)numbers.size[i];
  return true;
}

/* The one axis along which `array` is worked on. Only a vector's may be left out. */
static bool axis_of(okl_formula_reader *reader, argument *array, argument *given, int *out) {
  okl_axes axes;
  if (!given->count && array && array->items[0]->shape.rank != 1)
    return okl_refuse("the shape %s needs an axis to be named",
                      okl_spell_shape(&array->items[0]->shape).text);
  if (!axes_of(reader, given, &axes)) return false;
  *out = axes.axis[0];
  return true;
}

static okl_expr *operate(okl_formula_reader *reader, int op, argument *given) {
  (void)reader;
  okl_expr *inputs[3];
  for (int i = 0; i < okl_op_arity(op); ++i) inputs[i] = array_of(&given[i]);
  return okl_expr_apply_all(op, inputs);
}

static okl_expr *cast(okl_formula_reader *reader, int dtype, argument *given) {
  (void)reader;
  return okl_expr_lazy(okl_expr_cast(array_of(given), (okl_dtype)dtype));
}

static okl_expr *reduce(okl_formula_reader *reader, int how, argument *given) {
  okl_axes axes;
  int64_t keeps = false;
  if (!axes_of(reader, &given[1], &axes) || !integer_of(reader, &given[2], &keeps)) return NULL;
  return okl_expr_reduce(how, array_of(given), axes, keeps, OKL_BYTE);
}

static okl_expr *spread(okl_formula_reader *reader, int takes_root, argument *given) {
  okl_axes axes;
  int64_t keeps = false, correction = 0;
  if (!axes_of(reader, &given[1], &axes) || !integer_of(reader, &given[2], &keeps) ||
      !integer_of(reader, &given[3], &correction))
    return NULL;
  okl_expr *variance = okl_expr_variance(array_of(given), axes, keeps, (double)correction);
  return takes_root ? okl_expr_apply(OKL_OP_SQRT, variance) : variance;
}

static okl_expr *dot(okl_formula_reader *reader, int code, argument *given) {
  (void)code;
  okl_axes axes;
  return axes_of(reader, &given[2], &axes) ? okl_expr_dot(array_of(given), array_of(&given[1]), axes) : NULL;
}

static okl_expr *scan(okl_formula_reader *reader, int how, argument *given) {
  int axis;
  return axis_of(reader, given, &given[1], &axis)
             ? okl_expr_scan(how, array_of(given), axis, OKL_SCAN_INCLUSIVE, OKL_BYTE)
             : NULL;
}

static okl_expr *reorder(okl_formula_reader *reader, int flips, argument *given) {
  okl_axes axes;
  okl_window window;
  if (!axes_of(reader, &given[1], &axes)) return NULL;
  okl_status status =
      (flips ? okl_flip_window : okl_transpose_window)(&given->items[0]->shape, axes, &window);
  return okl_expr_view(okl_unless_failed(array_of(given), status), &window);
}

static okl_expr *reshape(okl_formula_reader *reader, int code, argument *given) {
  (void)code;
  okl_shape shape;
  return shape_of(reader, &given[1], &shape) ? okl_expr_reshape(array_of(given), shape, OKL_C_ORDER) : NULL;
}

static okl_expr *shift(okl_formula_reader *reader, int rolls, argument *given) {
  int64_t distance = 0;
  int axis;
  if (!integer_of(reader, &given[1], &distance) || !axis_of(reader, given, &given[2], &axis)) return NULL;
  if (rolls) return okl_expr_roll(array_of(given), distance, axis);
  return okl_expr_shift(array_of(given), distance, axis,
                        given[3].count ? array_of(&given[3]) : okl_expr_literal(okl_term_bool(false)));
}

static okl_expr *take(okl_formula_reader *reader, int code, argument *given) {
  (void)code;
  int axis;
  return axis_of(reader, given, &given[2], &axis) ? okl_expr_take(array_of(given), array_of(&given[1]), axis)
                                                  : NULL;
}

static okl_expr *join(okl_formula_reader *reader, int stacks, argument *given) {
  int axis;
  if (!axis_of(reader, NULL, &given[1], &axis)) return NULL;
  okl_expr *inputs[OKL_MOST_ITEMS];
  for (int i = 0; i < given->count; ++i) inputs[i] = okl_expr_retain(given->items[i]);
  return (stacks ? okl_expr_stack : okl_expr_concatenate)(given->count, inputs, axis);
}

static okl_expr *count_up(okl_formula_reader *reader, int code, argument *given) {
  (void)code;
  okl_shape shape;
  if (!shape_of(reader, given, &shape)) return NULL;
  return okl_check_shape(&shape) == OKL_OK ? okl_expr_iota(NULL, &shape, 0)
                                           : okl_expr_fail(OKL_ERROR_ARGUMENT);
}

static const struct {
  const char *name;
  okl_function function;
} functions[] = {
    {"arange", {count_up, 0, 1, {"stop"}, NULL}},
    {"clip", {operate, OKL_OP_CLIP, 3, {"x", "min", "max"}, NULL}},
    {"concatenate", {join, false, 1, {"*arrays", "axis"}, NULL}},
    {"cumprod", {scan, OKL_REDUCE_PROD, 1, {"x", "axis"}, NULL}},
    {"cumsum", {scan, OKL_REDUCE_SUM, 1, {"x", "axis"}, NULL}},
    {"dot", {dot, 0, 2, {"a", "b", "*axis"}, NULL}},
    {"flip", {reorder, true, 1, {"x", "*axis"}, NULL}},
    /* To one who writes C, max(x, 0) is not a reduction along axis 0. */
    {"max", {reduce, OKL_REDUCE_MAX, 1, {"x", "*axis", "keepdims"}, "maximum"}},
    {"min", {reduce, OKL_REDUCE_MIN, 1, {"x", "*axis", "keepdims"}, "minimum"}},
    {"reshape", {reshape, 0, 2, {"x", "*shape"}, NULL}},
    {"roll", {shift, true, 2, {"x", "shift", "axis"}, NULL}},
    {"shift", {shift, false, 2, {"x", "shift", "axis", "fill"}, NULL}},
    {"stack", {join, true, 1, {"*arrays", "axis"}, NULL}},
    {"std", {spread, true, 1, {"x", "*axis", "keepdims", "ddof"}, NULL}},
    {"take", {take, 0, 2, {"x", "indices", "axis"}, NULL}},
    {"transpose", {reorder, false, 1, {"x", "*axes"}, NULL}},
    {"var", {spread, false, 1, {"x", "*axis", "keepdims", "ddof"}, NULL}},
    {"where", {operate, OKL_OP_WHERE, 3, {"condition", "x1", "x2"}, NULL}},
};

static bool found(okl_function function, okl_function *out) {
  *out = function;
  return true;
}

bool okl_find_function(okl_word name, okl_function *out) {
  for (size_t i = 0; i < sizeof functions / sizeof *functions; ++i)
    if (okl_word_is(name, functions[i].name)) return found(functions[i].function, out);
  for (int op = 0, arity; (arity = okl_op_arity(op)); ++op)
    if (okl_word_is(name, okl_op_name(op)))
      return found(
          (okl_function){operate, op, arity, {"x1", arity > 1 ? "x2" : NULL, arity > 2 ? "x3" : NULL}, NULL},
          out);
  for (int how = 0; okl_reduction_name(how); ++how)
    if (okl_word_is(name, okl_reduction_name(how)))
      return found((okl_function){reduce, how, 1, {"x", "*axis", "keepdims"}, NULL}, out);
  for (int dtype = OKL_BOOLEAN; okl_array_dtype_name((okl_dtype)dtype); ++dtype)
    if (okl_word_is(name, okl_array_dtype_name((okl_dtype)dtype)))
      return found((okl_function){cast, dtype, 1, {"x"}, NULL}, out);
  return false;
}
