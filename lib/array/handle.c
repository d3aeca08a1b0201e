/* Array handles: their lifetime, and what they tell of themselves. */
#include "lib/array/handle.h"

#include <stdlib.h>

okl_expr *okl_expr_of(const okl_array *array) {
  if (!array) return okl_refuse("an array is NULL");
  return array->is_stored ? okl_expr_retain(array->expr) : okl_expr_of_lazy((okl_array *)array);
}

okl_expr *okl_expr_of_term(const okl_term *term) {
  switch (term->kind) {
  case OKL_TERM_ARRAY: return okl_expr_of(term->as.array);
  case OKL_TERM_NUMBER: return okl_expr_number(*term);
  case OKL_TERM_MEMORY: return okl_refuse("an okl_memory is not an array; okl_array_adapt makes one of it");
  default: return okl_refuse("a term of an expression must be an array or a number");
  }
}

okl_status okl_publish(okl_expr *expr, okl_array **out) {
  if (out) *out = NULL;
  if (expr && expr->traits & OKL_IS_WEAK)
    expr = okl_expr_cast(expr, okl_default_type(okl_kind_of(expr->dtype)));
  if (!expr) return okl_expr_failure;
  okl_array *array = out ? malloc(sizeof *array) : NULL;
  if (!array) {
    okl_expr_free(expr);
    return out ? okl_fail_no_memory()
               : okl_fail(OKL_ERROR_ARGUMENT, "the place for a new array, out, is NULL");
  }
  *array = (okl_array){.owners = 1, .is_stored = expr->kind == OKL_EXPR_STORED, .expr = expr};
  *out = array;
  return OKL_OK;
}

okl_array *okl_array_retain(okl_array *array) {
  if (array) ++array->owners;
  return array;
}

void okl_array_free(okl_array *array) {
  if (!array || !okl_drop_reference(&array->owners)) return;
  if (array->is_held) okl_stop_holding(array);
  okl_expr_free(array->expr);
  okl_array_free(array->base);
  free(array);
}

static void describe_stored(const okl_expr *expr, okl_array_info *info) {
  char *host = okl_memory_host(expr->store->memory);
  memcpy(info->strides, expr->strides, sizeof info->strides);
  info->offset = info->count ? expr->offset : 0;
  info->memory = expr->store->memory;
  info->host = host ? host + info->offset * okl_element_bytes(expr->dtype) : NULL;
  info->is_shared = expr->store->sharers > 0;
  info->is_c_contiguous = okl_is_packed(&expr->shape, expr->strides, OKL_C_ORDER);
  info->is_fortran_contiguous = okl_is_packed(&expr->shape, expr->strides, OKL_FORTRAN_ORDER);
}

okl_array_info okl_array_describe(const okl_array *array) {
  static const okl_array_info blank; /* GCC would zero it by a slow string instruction. */
  okl_array_info info;
  memcpy(&info, (const void *)&blank, sizeof info);
  okl_expr *expr = array ? okl_expr_of(array) : NULL;
  if (!expr) return info;
  info.device = expr->device;
  info.dtype = expr->dtype;
  info.shape = expr->shape;
  info.count = okl_shape_count(&expr->shape);
  info.is_lazy = expr->kind != OKL_EXPR_STORED;
  info.read_only = array->read_only || expr->traits & OKL_IS_READ_ONLY;
  info.is_shared = expr->traits & OKL_HAS_SHARED;
  if (!info.is_lazy) describe_stored(expr, &info);
  okl_expr_free(expr);
  return info;
}

okl_status okl_array_memory(okl_array *array, okl_array_access access, okl_memory **out) {
  if (!out) return okl_fail_null("out");
  *out = NULL;
  okl_array_info info;
  okl_status status = okl_array_open(array, access, &info);
  if (status != OKL_OK) return status;
  if (!info.is_c_contiguous && !info.is_fortran_contiguous) {
    okl_shape strides = {.rank = info.shape.rank};
    memcpy(strides.size, info.strides, sizeof strides.size);
    return okl_fail(OKL_ERROR_ARGUMENT,
                    "an array with the shape %s and the strides %s is not contiguous; clone it first",
                    okl_spell_shape(&info.shape).text, okl_spell_shape(&strides).text);
  }
  size_t bytes = okl_dtype_bytes(info.dtype);
  okl_memory *untyped;
  status = okl_memory_slice(info.memory, (size_t)info.offset * bytes, (size_t)info.count * bytes, &untyped);
  if (status == OKL_OK) status = okl_memory_cast(untyped, info.dtype, out);
  okl_memory_free(untyped);
  return status;
}
