/* Builds reductions and scans. */
#include "lib/array/expr.h"

const char *okl_reduction_name(okl_reduction how) {
  static const char *const names[] = {"sum",  "prod", "min", "max",           "argmin",     "argmax",
                                      "mean", "any",  "all", "count_nonzero", "find_first", "find_last"};
  return (unsigned)how < sizeof names / sizeof *names ? names[how] : NULL;
}

static bool compares(okl_reduction how) { return how >= OKL_REDUCE_MIN && how <= OKL_REDUCE_ARGMAX; }

/* Casts the input to the type in which it is combined. */
static okl_expr *prepare(okl_reduction how, okl_expr *input, okl_dtype dtype) {
  if (!input) return NULL;
  if (!okl_reduction_name(how)) return okl_replacing(input, okl_refuse("%d is no okl_reduction", (int)how));
  if (dtype && okl_check_element_type(dtype) != OKL_OK)
    return okl_replacing(input, okl_expr_fail(OKL_ERROR_ARGUMENT));
  if (!dtype && how <= OKL_REDUCE_PROD && okl_kind_of(input->dtype) <= OKL_KIND_INTEGER)
    dtype = input->dtype != OKL_BOOLEAN && okl_is_unsigned_type(input->dtype) ? OKL_UINT64 : OKL_INT64;
  if (!dtype) dtype = input->dtype;
  if (compares(how) && okl_kind_of(dtype) == OKL_KIND_COMPLEX)
    return okl_replacing(
        input, okl_refuse("%s is not defined for %s", okl_reduction_name(how), okl_array_dtype_name(dtype)));
  input = okl_expr_cast(input, dtype);
  if (how == OKL_REDUCE_MEAN && okl_kind_of(dtype) <= OKL_KIND_INTEGER)
    return okl_expr_cast(input, OKL_DOUBLE);
  if (how >= OKL_REDUCE_ANY) input = okl_expr_cast(input, OKL_BOOLEAN);
  return how == OKL_REDUCE_COUNT_NONZERO ? okl_expr_cast(input, OKL_INT64) : input;
}

okl_expr *okl_expr_reduce(okl_reduction how, okl_expr *input, okl_axes axes, bool keep_axes,
                          okl_dtype dtype) {
  if (!(input = prepare(how, input, dtype))) return NULL;
  unsigned reduced;
  if (okl_find_axes(&input->shape, axes, &reduced) != OKL_OK)
    return okl_replacing(input, okl_expr_fail(OKL_ERROR_ARGUMENT));
  okl_window kept = {0};
  for (int axis = 0; axis < input->shape.rank; ++axis) {
    bool goes = reduced >> axis & 1;
    if (goes && compares(how) && !input->shape.size[axis])
      return okl_replacing(input,
                           okl_refuse("%s needs an element, but axis %d of the shape %s is empty",
                                      okl_reduction_name(how), axis, okl_spell_shape(&input->shape).text));
    if (!goes || keep_axes) okl_add_window_axis(&kept, goes ? 1 : input->shape.size[axis], axis, 1);
  }
  okl_expr *expr = okl_expr_new(OKL_EXPR_REDUCE, okl_gives_place(how) ? OKL_INT64 : input->dtype, &kept.shape,
                                1, &input, 0);
  if (!expr) return NULL;
  expr->how = how == OKL_REDUCE_COUNT_NONZERO ? OKL_REDUCE_SUM : how;
  expr->axes = reduced;
  okl_window_strides(&kept, input->shape.rank, input->strides, expr->strides);
  return expr;
}

okl_expr *okl_expr_dot(okl_expr *a, okl_expr *b, okl_axes axes) {
  if (a && okl_kind_of(a->dtype) == OKL_KIND_COMPLEX) a = okl_expr_apply(OKL_OP_CONJ, a);
  okl_expr *products = okl_expr_apply(OKL_OP_MULTIPLY, a, b);
  return products ? okl_expr_reduce(OKL_REDUCE_SUM, products, axes, false, products->dtype) : NULL;
}

static okl_expr *squared_magnitude(okl_expr *input) {
  if (!input || okl_kind_of(input->dtype) != OKL_KIND_COMPLEX) return okl_expr_apply(OKL_OP_SQUARE, input);
  okl_expr *real = okl_expr_apply(OKL_OP_REAL, okl_expr_retain(input));
  return okl_expr_apply(OKL_OP_ADD, squared_magnitude(real),
                        squared_magnitude(okl_expr_apply(OKL_OP_IMAG, input)));
}

okl_expr *okl_expr_variance(okl_expr *input, okl_axes axes, bool keep_axes, double correction) {
  if (!input) return NULL;
  bool is_narrow = okl_is_16_bit_real(input->dtype);
  okl_dtype narrow = input->dtype;
  okl_expr *mean =
      okl_expr_reduce(OKL_REDUCE_MEAN, okl_expr_retain(input), axes, true, is_narrow ? OKL_FLOAT : OKL_BYTE);
  if (!mean) return okl_replacing(input, NULL);
  double count = 1;
  for (int axis = 0; axis < input->shape.rank; ++axis)
    if (mean->axes >> axis & 1) count *= (double)input->shape.size[axis];
  okl_expr *squares = squared_magnitude(okl_expr_apply(OKL_OP_SUBTRACT, input, mean));
  okl_expr *variance =
      okl_expr_apply(OKL_OP_DIVIDE, okl_expr_reduce(OKL_REDUCE_SUM, squares, axes, keep_axes, OKL_BYTE),
                     okl_expr_number(okl_term_double(count > correction ? count - correction : 0)));
  return is_narrow ? okl_expr_cast(variance, narrow) : variance;
}

okl_expr *okl_expr_scan(okl_reduction how, okl_expr *input, int axis, okl_scan_kind kind, okl_dtype dtype) {
  if (!(input = prepare(how, input, dtype))) return NULL;
  if (how > OKL_REDUCE_MAX)
    return okl_replacing(input,
                         okl_refuse("a scan takes sum, prod, min or max, not %s", okl_reduction_name(how)));
  if ((unsigned)kind > OKL_SCAN_BOTH_ENDS)
    return okl_replacing(input, okl_refuse("%d is no okl_scan_kind", (int)kind));
  okl_shape shape = input->shape;
  if (okl_find_axis(&shape, &axis) != OKL_OK) return okl_replacing(input, okl_expr_fail(OKL_ERROR_ARGUMENT));
  shape.size[axis] += kind == OKL_SCAN_BOTH_ENDS;
  okl_expr *expr = okl_expr_new(OKL_EXPR_SCAN, input->dtype, &shape, 1, &input, 0);
  if (!expr) return NULL;
  expr->how = how;
  expr->axis = axis;
  expr->scan = kind;
  return expr;
}
