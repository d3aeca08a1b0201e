/* The intrinsic functions that formulas in Fortran's syntax call. */
#include "lib/array/formula/fortran.h"

#include <float.h>
#include <math.h>

typedef okl_expr *const argument;

static okl_expr *whole(int64_t value) { return okl_expr_literal(okl_term_int64(value)); }

static bool axes_of(okl_formula_reader *reader, const okl_expr *given, int rank, okl_axes *out) {
  *out = (okl_axes){.count = given ? 1 : -1};
  return !given || okl_fortran_axis(reader, given, rank, &out->axis[0]);
}

/* ---- Element-wise ---- */

static okl_expr *operate(okl_formula_reader *reader, int op, argument *given) {
  (void)reader;
  okl_expr *result = okl_expr_retain(given[0]);
  if (!given[1]) return okl_fortran_unary(op, result);
  for (int i = 1; i < OKL_MOST_FORTRAN_ARGUMENTS; ++i)
    if (given[i]) result = okl_fortran_binary(op, result, okl_expr_retain(given[i]));
  return result;
}

static okl_expr *merge(okl_formula_reader *reader, int code, argument *given) {
  (void)reader, (void)code;
  return okl_fortran_merge(okl_expr_retain(given[0]), okl_expr_retain(given[1]), okl_expr_retain(given[2]));
}

/* ---- Conversions ---- */

/* To `dtype`, or to the type of its class that a kind= names. */
static okl_expr *convert(okl_formula_reader *reader, okl_expr *value, okl_dtype dtype, const okl_expr *kind) {
  int64_t bytes;
  if (kind &&
      !(okl_fortran_integer(reader, kind, &bytes) && (dtype = okl_fortran_type(okl_kind_of(dtype), bytes))))
    return okl_replacing(value, NULL);
  return okl_expr_lazy(okl_expr_cast(value, dtype));
}

static okl_expr *to_integer(okl_formula_reader *reader, int rounding, argument *given) {
  okl_expr *value = okl_expr_retain(given[0]);
  if (rounding != OKL_OP_TRUNC) value = okl_fortran_unary(rounding, value);
  return convert(reader, value, OKL_INT32, given[1]);
}

static okl_expr *to_real(okl_formula_reader *reader, int dtype, argument *given) {
  bool keeps_kind = dtype == OKL_FLOAT && okl_kind_of(given[0]->dtype) == OKL_KIND_COMPLEX;
  return convert(reader, okl_expr_retain(given[0]),
                 keeps_kind ? okl_part_type(given[0]->dtype) : (okl_dtype)dtype, given[1]);
}

static okl_expr *to_complex(okl_formula_reader *reader, int dtype, argument *given) {
  okl_expr *value = okl_expr_retain(given[0]);
  if (given[1])
    value =
        okl_fortran_binary(OKL_FORTRAN_CMPLX, okl_expr_cast(value, OKL_DOUBLE), okl_expr_retain(given[1]));
  return convert(reader, value, (okl_dtype)dtype, given[2]);
}

/* ---- Inquiries about types ---- */

enum { HUGE_OF, TINY_OF, EPSILON_OF, KIND_OF };

static okl_term huge_of(okl_dtype dtype) {
  if (okl_kind_of(dtype) <= OKL_KIND_INTEGER)
    return okl_term_int64(INT64_MAX >> (64 - 8 * okl_element_bytes(dtype)));
  return okl_term_double(dtype == OKL_DOUBLE ? DBL_MAX : FLT_MAX);
}

static okl_expr *inquire(okl_formula_reader *reader, int what, argument *given) {
  (void)reader;
  okl_dtype dtype = given[0]->dtype;
  okl_number_kind kind = okl_kind_of(dtype);
  if (what == KIND_OF) return okl_expr_literal(okl_term_int32((int)okl_element_bytes(okl_part_type(dtype))));
  if (kind != OKL_KIND_REAL && (kind != OKL_KIND_INTEGER || what != HUGE_OF))
    return okl_refuse("this inquiry is not defined for %s", okl_type_name_of(given[0]));
  double tiny = dtype == OKL_DOUBLE ? DBL_MIN : FLT_MIN,
         epsilon = dtype == OKL_DOUBLE ? DBL_EPSILON : FLT_EPSILON;
  okl_term number = what == HUGE_OF ? huge_of(dtype) : okl_term_double(what == TINY_OF ? tiny : epsilon);
  return okl_expr_cast(okl_expr_literal(number), dtype);
}

/* ---- Reductions ---- */

/* What masked elements count as, and what no elements give. */
static okl_expr *identity_of(okl_reduction how, okl_dtype dtype) {
  bool is_least = how == OKL_REDUCE_MAX;
  if (how <= OKL_REDUCE_PROD) return okl_expr_cast(whole(how == OKL_REDUCE_PROD), dtype);
  okl_term end = huge_of(dtype);
  if (is_least) end = end.dtype == OKL_INT64 ? okl_term_int64(-end.as.i - 1) : okl_term_double(-end.as.real);
  return okl_expr_cast(okl_expr_literal(end), dtype);
}

/* The argument after the array is its dim or its mask, by its type. */
static void sort_out(const okl_expr **dim, const okl_expr **mask) {
  if (*dim && !*mask && ((*dim)->shape.rank || (*dim)->dtype == OKL_BOOLEAN)) *mask = *dim, *dim = NULL;
}

static okl_expr *reduce(okl_formula_reader *reader, int how, argument *given) {
  const okl_expr *array = given[0], *dim = given[1], *mask = given[2];
  sort_out(&dim, &mask);
  okl_axes axes;
  if (!axes_of(reader, dim, array->shape.rank, &axes)) return NULL;
  okl_expr *values = okl_expr_retain(array);
  if (mask) values = okl_fortran_merge(values, identity_of(how, array->dtype), okl_expr_retain(mask));
  if (okl_shape_count(&array->shape)) return okl_expr_reduce(how, values, axes, false, array->dtype);
  return okl_fortran_binary(OKL_OP_ADD, okl_expr_reduce(OKL_REDUCE_SUM, values, axes, false, array->dtype),
                            identity_of(how, array->dtype));
}

static okl_expr *tally(okl_formula_reader *reader, int how, argument *given) {
  okl_axes axes;
  if (!axes_of(reader, given[1], given[0]->shape.rank, &axes)) return NULL;
  return okl_expr_reduce(how, okl_expr_retain(given[0]), axes, false, OKL_BYTE);
}

static okl_expr *transposed(const okl_expr *array) {
  okl_window window;
  okl_transpose_window(&array->shape, OKL_ALL_AXES, &window);
  return okl_expr_view(okl_expr_retain(array), &window);
}

/* The subscripts, from 0, of the first such element in array element order. All are -1 if there is none. */
static okl_expr *locate_in_whole(okl_reduction how, const okl_expr *array) {
  okl_expr *place = okl_expr_reduce(how, transposed(array), OKL_ALL_AXES, false, OKL_BYTE);
  okl_expr *subscripts[OKL_MAX_RANK];
  int64_t faster = 1;
  for (int axis = 0; axis < array->shape.rank; faster *= array->shape.size[axis++]) {
    okl_expr *turns = okl_expr_apply(OKL_OP_FLOOR_DIVIDE, okl_expr_retain(place), whole(faster));
    subscripts[axis] =
        okl_expr_apply(OKL_OP_MINIMUM, okl_expr_retain(place),
                       okl_expr_apply(OKL_OP_REMAINDER, turns, whole(array->shape.size[axis])));
  }
  return okl_replacing(place, okl_expr_stack(array->shape.rank, subscripts, 0));
}

/* Takes over `array`. */
static okl_expr *locate(okl_formula_reader *reader, okl_reduction how, okl_expr *array, const okl_expr *dim) {
  if (!array) return NULL;
  if (!array->shape.rank) return okl_replacing(array, okl_refuse("a scalar has no locations"));
  okl_expr *place =
      dim ? tally(reader, (int)how, (argument[]){array, (okl_expr *)dim}) : locate_in_whole(how, array);
  return okl_replacing(array, okl_expr_apply(OKL_OP_ADD, place, whole(1)));
}

/* Takes over `matches`. */
static okl_expr *locate_match(okl_formula_reader *reader, okl_expr *matches, const okl_expr *dim,
                              const okl_expr *mask) {
  if (mask) matches = okl_fortran_binary(OKL_OP_LOGICAL_AND, matches, okl_expr_retain(mask));
  return locate(reader, OKL_REDUCE_FIND_FIRST, matches, dim);
}

static okl_expr *findloc(okl_formula_reader *reader, int op, argument *given) {
  const okl_expr *dim = given[2], *mask = given[3];
  sort_out(&dim, &mask);
  okl_expr *matches = okl_fortran_binary(op, okl_expr_retain(given[0]), okl_expr_retain(given[1]));
  return locate_match(reader, matches, dim, mask);
}

/* Under a mask it finds the extreme first, since a true element may equal what stands in for the others. */
static okl_expr *locate_extreme(okl_formula_reader *reader, int how, argument *given) {
  const okl_expr *array = given[0], *dim = given[1], *mask = given[2];
  bool is_most = how == OKL_REDUCE_MAX;
  okl_axes axes;
  sort_out(&dim, &mask);
  if (!mask)
    return locate(reader, is_most ? OKL_REDUCE_ARGMAX : OKL_REDUCE_ARGMIN, okl_expr_retain(array), dim);
  if (!axes_of(reader, dim, array->shape.rank, &axes)) return NULL;
  okl_expr *other = okl_kind_of(array->dtype) == OKL_KIND_REAL
                        ? okl_expr_literal(okl_term_float(is_most ? -INFINITY : INFINITY))
                        : identity_of(how, array->dtype);
  okl_expr *masked = okl_fortran_merge(okl_expr_retain(array), other, okl_expr_retain(mask));
  okl_expr *matches = okl_expr_apply(OKL_OP_EQUAL, okl_expr_retain(array),
                                     okl_expr_reduce(how, masked, axes, true, array->dtype));
  matches = okl_expr_apply(OKL_OP_LOGICAL_OR, matches, okl_expr_apply(OKL_OP_ISNAN, okl_expr_retain(array)));
  return locate_match(reader, matches, dim, mask);
}

static okl_expr *dot_product(okl_formula_reader *reader, int code, argument *given) {
  (void)reader, (void)code;
  okl_expr *left = okl_expr_retain(given[0]);
  if (okl_kind_of(left->dtype) == OKL_KIND_COMPLEX) left = okl_fortran_unary(OKL_OP_CONJ, left);
  okl_expr *products = okl_fortran_binary(OKL_OP_MULTIPLY, left, okl_expr_retain(given[1]));
  return products ? okl_expr_reduce(OKL_REDUCE_SUM, products, OKL_ALL_AXES, false, products->dtype) : NULL;
}

/* A float's square cannot overflow a double. */
static okl_expr *norm2(okl_formula_reader *reader, int how, argument *given) {
  if (okl_kind_of(given[0]->dtype) != OKL_KIND_REAL)
    return okl_refuse("norm2 takes reals, not %s", okl_type_name_of(given[0]));
  okl_expr *squares = okl_expr_apply(OKL_OP_SQUARE, okl_expr_cast(okl_expr_retain(given[0]), OKL_DOUBLE));
  okl_expr *total = squares ? tally(reader, how, (argument[]){squares, given[1]}) : NULL;
  return okl_expr_cast(okl_expr_apply(OKL_OP_SQRT, okl_replacing(squares, total)), given[0]->dtype);
}

/* ---- Shapes ---- */

static okl_expr *size(okl_formula_reader *reader, int code, argument *given) {
  (void)code;
  const okl_shape *shape = &given[0]->shape;
  int axis;
  if (!okl_fortran_axis(reader, given[1], shape->rank, &axis)) return NULL;
  return whole(given[1] ? shape->size[axis] : okl_shape_count(shape));
}

static okl_expr *transpose(okl_formula_reader *reader, int code, argument *given) {
  (void)reader, (void)code;
  if (given[0]->shape.rank == 2) return transposed(given[0]);
  return okl_refuse("transpose takes a matrix, not the shape %s", okl_spell_shape(&given[0]->shape).text);
}

static okl_expr *spread(okl_formula_reader *reader, int code, argument *given) {
  (void)code;
  const okl_shape *shape = &given[0]->shape;
  int added;
  int64_t copies;
  if (shape->rank == OKL_MAX_RANK) return okl_refuse("an array has at most %d dimensions", OKL_MAX_RANK);
  if (!okl_fortran_axis(reader, given[1], shape->rank + 1, &added) ||
      !okl_fortran_integer(reader, given[2], &copies))
    return NULL;
  okl_window window = {0};
  for (int axis = 0; axis <= shape->rank; ++axis) {
    if (axis == added) okl_add_window_axis(&window, copies > 0 ? copies : 0, 0, 0);
    if (axis < shape->rank) okl_add_window_axis(&window, shape->size[axis], axis, 1);
  }
  okl_expr *source = okl_expr_cast(okl_expr_retain(given[0]), given[0]->dtype);
  return okl_expr_view(okl_unless_failed(source, okl_check_shape(&window.shape)), &window);
}

static okl_expr *shift(okl_formula_reader *reader, int is_circular, argument *given) {
  int64_t distance;
  int axis;
  if (!okl_fortran_integer(reader, given[1], &distance) ||
      !okl_fortran_axis(reader, given[is_circular ? 2 : 3], given[0]->shape.rank, &axis))
    return NULL;
  distance = distance == INT64_MIN ? INT64_MAX : -distance;
  if (is_circular) return okl_expr_roll(okl_expr_retain(given[0]), distance, axis);
  if (given[2] && given[2]->shape.rank) return okl_refuse("the boundary of eoshift must be a scalar");
  okl_expr *boundary = given[2] ? okl_expr_retain(given[2]) : okl_expr_literal(okl_term_bool(false));
  return okl_expr_shift(okl_expr_retain(given[0]), distance, axis, boundary);
}

static const okl_intrinsic intrinsics[] = {
    {"abs", operate, OKL_OP_ABS, 1, {"a"}},
    {"acos", operate, OKL_OP_ACOS, 1, {"x"}},
    {"acosh", operate, OKL_OP_ACOSH, 1, {"x"}},
    {"aimag", operate, OKL_OP_IMAG, 1, {"z"}},
    {"aint", operate, OKL_OP_TRUNC, 1, {"a"}},
    {"all", tally, OKL_REDUCE_ALL, 1, {"mask", "dim"}},
    {"anint", operate, OKL_FORTRAN_ANINT, 1, {"a"}},
    {"any", tally, OKL_REDUCE_ANY, 1, {"mask", "dim"}},
    {"asin", operate, OKL_OP_ASIN, 1, {"x"}},
    {"asinh", operate, OKL_OP_ASINH, 1, {"x"}},
    {"atan", operate, OKL_OP_ATAN, 1, {"x"}},
    {"atan2", operate, OKL_OP_ATAN2, 2, {"y", "x"}},
    {"atanh", operate, OKL_OP_ATANH, 1, {"x"}},
    {"ceiling", to_integer, OKL_OP_CEIL, 1, {"a", "kind"}},
    {"cmplx", to_complex, OKL_COMPLEX_FLOAT, 1, {"x", "y", "kind"}},
    {"conjg", operate, OKL_OP_CONJ, 1, {"z"}},
    {"cos", operate, OKL_OP_COS, 1, {"x"}},
    {"cosh", operate, OKL_OP_COSH, 1, {"x"}},
    {"count", tally, OKL_REDUCE_COUNT_NONZERO, 1, {"mask", "dim"}},
    {"cshift", shift, true, 2, {"array", "shift", "dim"}},
    {"dble", to_real, OKL_DOUBLE, 1, {"a"}},
    {"dim", operate, OKL_FORTRAN_DIM, 2, {"x", "y"}},
    {"dot_product", dot_product, 0, 2, {"vector_a", "vector_b"}},
    {"eoshift", shift, false, 2, {"array", "shift", "boundary", "dim"}},
    {"epsilon", inquire, EPSILON_OF, 1, {"x"}},
    {"erf", operate, OKL_OP_ERF, 1, {"x"}},
    {"erfc", operate, OKL_OP_ERFC, 1, {"x"}},
    {"exp", operate, OKL_OP_EXP, 1, {"x"}},
    {"findloc", findloc, OKL_OP_EQUAL, 2, {"array", "value", "dim", "mask"}},
    {"floor", to_integer, OKL_OP_FLOOR, 1, {"a", "kind"}},
    {"gamma", operate, OKL_FORTRAN_GAMMA, 1, {"x"}},
    {"huge", inquire, HUGE_OF, 1, {"x"}},
    {"hypot", operate, OKL_OP_HYPOT, 2, {"x", "y"}},
    {"iand", operate, OKL_OP_BITWISE_AND, 2, {"i", "j"}},
    {"ieor", operate, OKL_OP_BITWISE_XOR, 2, {"i", "j"}},
    {"int", to_integer, OKL_OP_TRUNC, 1, {"a", "kind"}},
    {"ior", operate, OKL_OP_BITWISE_OR, 2, {"i", "j"}},
    {"isnan", operate, OKL_OP_ISNAN, 1, {"x"}},
    {"kind", inquire, KIND_OF, 1, {"x"}},
    {"log", operate, OKL_OP_LOG, 1, {"x"}},
    {"log10", operate, OKL_OP_LOG10, 1, {"x"}},
    {"log_gamma", operate, OKL_FORTRAN_LOG_GAMMA, 1, {"x"}},
    {"max", operate, OKL_OP_MAXIMUM, 2, {"a1", "a2", "a3", "a4", "a5", "a6", "a7", "a8"}},
    {"maxloc", locate_extreme, OKL_REDUCE_MAX, 1, {"array", "dim", "mask"}},
    {"maxval", reduce, OKL_REDUCE_MAX, 1, {"array", "dim", "mask"}},
    {"merge", merge, 0, 3, {"tsource", "fsource", "mask"}},
    {"min", operate, OKL_OP_MINIMUM, 2, {"a1", "a2", "a3", "a4", "a5", "a6", "a7", "a8"}},
    {"minloc", locate_extreme, OKL_REDUCE_MIN, 1, {"array", "dim", "mask"}},
    {"minval", reduce, OKL_REDUCE_MIN, 1, {"array", "dim", "mask"}},
    {"mod", operate, OKL_FORTRAN_MOD, 2, {"a", "p"}},
    {"modulo", operate, OKL_OP_REMAINDER, 2, {"a", "p"}},
    {"nint", to_integer, OKL_FORTRAN_ANINT, 1, {"a", "kind"}},
    {"norm2", norm2, OKL_REDUCE_SUM, 1, {"x", "dim"}},
    {"not", operate, OKL_OP_BITWISE_INVERT, 1, {"i"}},
    {"product", reduce, OKL_REDUCE_PROD, 1, {"array", "dim", "mask"}},
    {"real", to_real, OKL_FLOAT, 1, {"a", "kind"}},
    {"shifta", operate, OKL_OP_BITWISE_RIGHT_SHIFT, 2, {"i", "shift"}},
    {"shiftl", operate, OKL_OP_BITWISE_LEFT_SHIFT, 2, {"i", "shift"}},
    {"sign", operate, OKL_OP_COPYSIGN, 2, {"a", "b"}},
    {"sin", operate, OKL_OP_SIN, 1, {"x"}},
    {"sinh", operate, OKL_OP_SINH, 1, {"x"}},
    {"size", size, 0, 1, {"array", "dim"}},
    {"spread", spread, 0, 3, {"source", "dim", "ncopies"}},
    {"sqrt", operate, OKL_OP_SQRT, 1, {"x"}},
    {"sum", reduce, OKL_REDUCE_SUM, 1, {"array", "dim", "mask"}},
    {"tan", operate, OKL_OP_TAN, 1, {"x"}},
    {"tanh", operate, OKL_OP_TANH, 1, {"x"}},
    {"tiny", inquire, TINY_OF, 1, {"x"}},
    {"transpose", transpose, 0, 1, {"matrix"}},
};

const okl_intrinsic *okl_find_intrinsic(okl_word name) {
  for (size_t i = 0; i < sizeof intrinsics / sizeof *intrinsics; ++i)
    if (okl_name_is(name, intrinsics[i].name)) return &intrinsics[i];
  return NULL;
}
