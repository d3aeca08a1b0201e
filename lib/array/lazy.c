/* The public calls that make lazy arrays. They check what builders take for granted. */
#include "lib/array/handle.h"

#include <stdlib.h>

okl_status okl_result_dtype(int count, const okl_term *terms, okl_dtype *out) {
  if (count < 1 || !terms || !out)
    return okl_fail(OKL_ERROR_ARGUMENT, "okl_result_dtype needs terms and out");
  okl_type_mix mix = {0};
  for (int i = 0; i < count; ++i) {
    okl_expr *expr = okl_expr_of_term(&terms[i]);
    if (!expr) return okl_expr_failure;
    okl_mix_type(&mix, expr->dtype, expr->traits & OKL_IS_WEAK);
    okl_expr_free(expr);
  }
  *out = okl_mixed_type(mix);
  return OKL_OK;
}

/* ---- Element-wise ---- */

okl_status okl_array_apply(okl_op op, int count, const okl_term *terms, okl_array **out) {
  if (!okl_op_name(op)) return okl_publish(okl_refuse("%d is no okl_op", (int)op), out);
  if (count != okl_op_arity(op) || !terms)
    return okl_publish(
        okl_refuse("%s takes %d terms, not %d", okl_op_name(op), okl_op_arity(op), terms ? count : 0), out);
  okl_expr *inputs[3];
  for (int i = 0; i < count; ++i) inputs[i] = okl_expr_of_term(&terms[i]);
  return okl_publish(okl_expr_apply_all(op, inputs), out);
}

okl_status okl_array_cast(okl_term term, okl_dtype dtype, okl_array **out) {
  if (okl_check_element_type(dtype) != OKL_OK) return okl_publish_failure(OKL_ERROR_ARGUMENT, out);
  return okl_publish(okl_expr_lazy(okl_expr_cast(okl_expr_of_term(&term), dtype)), out);
}

okl_status okl_map_terms(okl_dtype dtype, const char *preamble, const char *body, okl_captures captures,
                         okl_array **out) {
  okl_word names[OKL_MAX_CAPTURES];
  okl_status status = body ? okl_check_element_type(dtype) : okl_fail_null("body");
  if (status == OKL_OK) status = okl_capture_names(captures, names);
  if (status != OKL_OK) return okl_publish_failure(status, out);
  okl_expr *inputs[OKL_MAX_CAPTURES];
  for (int i = 0; i < captures.count; ++i) inputs[i] = okl_expr_of_term(&captures.terms[i]);
  return okl_publish(okl_expr_map(dtype, preamble ? preamble : "", body, captures.count, names, inputs), out);
}

/* ---- Algorithms ---- */

okl_status okl_array_reduce(okl_reduction how, const okl_array *array, okl_axes axes, bool keep_axes,
                            okl_dtype dtype, okl_array **out) {
  return okl_publish(okl_expr_reduce(how, okl_expr_of(array), axes, keep_axes, dtype), out);
}

okl_status okl_array_dot(const okl_array *a, const okl_array *b, okl_axes axes, okl_array **out) {
  return okl_publish(okl_expr_dot(okl_expr_of(a), okl_expr_of(b), axes), out);
}

okl_status okl_array_variance(const okl_array *array, okl_axes axes, bool keep_axes, double correction,
                              okl_array **out) {
  return okl_publish(okl_expr_variance(okl_expr_of(array), axes, keep_axes, correction), out);
}

okl_status okl_array_scan(okl_reduction how, const okl_array *array, int axis, okl_scan_kind kind,
                          okl_dtype dtype, okl_array **out) {
  return okl_publish(okl_expr_scan(how, okl_expr_of(array), axis, kind, dtype), out);
}

static okl_expr *join(okl_expr *build(int, okl_expr **, int), int count, const okl_array *const *arrays,
                      int axis) {
  if (count < 1 || !arrays) return okl_refuse("there are no arrays to join");
  okl_expr **inputs = (okl_expr **)malloc((size_t)count * sizeof *inputs);
  if (!inputs) return okl_expr_fail(okl_fail_no_memory());
  for (int i = 0; i < count; ++i) inputs[i] = okl_expr_of(arrays[i]);
  okl_expr *joined = build(count, inputs, axis);
  free((void *)inputs);
  return joined;
}

okl_status okl_array_concatenate(int count, const okl_array *const *arrays, int axis, okl_array **out) {
  return okl_publish(join(okl_expr_concatenate, count, arrays, axis), out);
}

okl_status okl_array_stack(int count, const okl_array *const *arrays, int axis, okl_array **out) {
  return okl_publish(join(okl_expr_stack, count, arrays, axis), out);
}

okl_status okl_array_roll(const okl_array *array, int64_t distance, int axis, okl_array **out) {
  return okl_publish(okl_expr_roll(okl_expr_of(array), distance, axis), out);
}

okl_status okl_array_shift(const okl_array *array, int64_t distance, int axis, okl_term fill,
                           okl_array **out) {
  return okl_publish(okl_expr_shift(okl_expr_of(array), distance, axis, okl_expr_of_term(&fill)), out);
}

okl_status okl_array_take(const okl_array *array, const okl_array *indices, int axis, okl_array **out) {
  return okl_publish(okl_expr_take(okl_expr_of(array), okl_expr_of(indices), axis), out);
}

okl_status okl_array_gather(const okl_array *array, int count, const okl_array *const *indices,
                            okl_array **out) {
  if (count < 0 || count > OKL_MAX_RANK || (count && !indices))
    return okl_publish(
        okl_refuse("a gather takes one array of indices for each axis, not %d", indices ? count : 0), out);
  okl_expr *inputs[OKL_MAX_RANK + 1] = {okl_expr_of(array)};
  for (int i = 0; i < count; ++i) inputs[i + 1] = okl_expr_of(indices[i]);
  return okl_publish(okl_expr_gather(count + 1, inputs), out);
}
