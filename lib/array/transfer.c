/* Moves elements between devices, and to and from the host. */
#include "lib/array/evaluation.h"
#include "lib/array/handle.h"

#include <stdlib.h>

static size_t byte_offset(const okl_expr *stored) {
  return (size_t)(stored->offset * okl_element_bytes(stored->dtype));
}

static bool is_stored_as(const okl_expr *expr, const int64_t *strides) {
  return expr->kind == OKL_EXPR_STORED && okl_same_strides(&expr->shape, expr->strides, strides);
}

/* Gives `source` stored with these packed strides: itself if it is, or else a copy. */
static okl_expr *packed_as(okl_evaluation evaluation, okl_expr *source, const int64_t *strides) {
  if (!source || is_stored_as(source, strides)) return source;
  if (source->device) evaluation.device = source->device;
  okl_expr *copy = okl_new_temporary(&evaluation, source->dtype, &source->shape, strides);
  if (!copy) return okl_replacing(source, NULL);
  okl_status status = okl_evaluate_into(evaluation, copy, source);
  return okl_unless_failed(copy, status);
}

static okl_status finish(okl_device *device, okl_stream *stream) {
  return okl_stream_finish(stream ? stream : okl_device_stream(device));
}

/* ---- The host's values ---- */

okl_status okl_read_expr(okl_evaluation evaluation, okl_expr *source, void *values) {
  int64_t strides[OKL_MAX_RANK];
  if (source) okl_pack_strides(&source->shape, OKL_C_ORDER, strides);
  if (!(source = packed_as(evaluation, source, strides))) return okl_expr_failure;
  okl_status status = okl_stream_read(evaluation.stream, source->store->memory, byte_offset(source),
                                      okl_bytes_of(source), values);
  if (status == OKL_OK) status = finish(source->device, evaluation.stream);
  okl_expr_free(source);
  return status;
}

okl_status okl_write_packed(const okl_expr *target, const void *values) {
  if (!values) return okl_fail(OKL_ERROR_ARGUMENT, "the values of an array are NULL");
  okl_status status =
      okl_stream_write(NULL, target->store->memory, byte_offset(target), okl_bytes_of(target), values);
  return status == OKL_OK ? finish(target->device, NULL) : status;
}

static bool is_on_host(const okl_expr *expr) {
  return expr->device && !okl_device_describe(expr->device).separate_memory;
}

/* The host's values with the shape and device of `like`: on a CPU themselves, and otherwise a copy. */
static okl_expr *values_like(const okl_expr *like, okl_dtype dtype, const void *values) {
  okl_array *array;
  okl_status status = is_on_host(like)
                          ? okl_array_wrap(like->device, (void *)values,
                                           &(okl_array_format){.dtype = dtype, .shape = like->shape}, &array)
                          : okl_array_from(like->device, dtype, like->shape, values, &array);
  okl_expr *expr = status == OKL_OK ? okl_expr_of(array) : okl_expr_fail(status);
  okl_array_free(array);
  return expr;
}

static bool is_like_values(const okl_expr *expr, okl_dtype dtype) {
  return expr->kind == OKL_EXPR_STORED && expr->dtype == dtype &&
         okl_is_packed(&expr->shape, expr->strides, OKL_C_ORDER);
}

static okl_status read_values(const okl_expr *source, okl_dtype dtype, void *values) {
  if (!okl_shape_count(&source->shape)) return OKL_OK;
  if (!values) return okl_fail(OKL_ERROR_ARGUMENT, "the place for an array's values is NULL");
  okl_evaluation evaluation = {0};
  if (!is_on_host(source) || is_like_values(source, dtype))
    return okl_read_expr(evaluation, okl_expr_cast(okl_expr_retain(source), dtype), values);
  okl_expr *target = values_like(source, dtype, values);
  if (!target) return okl_expr_failure;
  okl_status status = okl_evaluate_into(evaluation, target, okl_expr_cast(okl_expr_retain(source), dtype));
  okl_expr_free(target);
  return status == OKL_OK ? finish(source->device, NULL) : status;
}

okl_status okl_array_read(const okl_array *array, okl_dtype dtype, void *values) {
  if (okl_check_element_type(dtype) != OKL_OK) return OKL_ERROR_ARGUMENT;
  okl_expr *source = okl_expr_to_read(array);
  okl_status status = source ? read_values(source, dtype, values) : okl_expr_failure;
  okl_expr_free(source);
  return status;
}

okl_status okl_array_write(okl_array *array, okl_dtype dtype, const void *values) {
  okl_status status = okl_check_element_type(dtype);
  if (status == OKL_OK) status = okl_open_for_writing(array, NULL);
  if (status != OKL_OK || !okl_shape_count(&array->expr->shape)) return status;
  const okl_expr *target = array->expr;
  if (!values || is_like_values(target, dtype)) return okl_write_packed(target, values);
  status = okl_evaluate_into((okl_evaluation){0}, target,
                             okl_expr_cast(values_like(target, dtype, values), target->dtype));
  return status == OKL_OK ? finish(target->device, NULL) : status;
}

/* ---- Other devices ---- */

/* Each side that is not packed goes through a copy that is. */
static okl_status copy_across(const okl_expr *target, okl_expr *source) {
  okl_evaluation evaluation = {0};
  int64_t strides[OKL_MAX_RANK];
  okl_pack_strides_like(
      &source->shape, target->shape.rank == source->shape.rank ? target->strides : source->strides, strides);
  bool is_direct = source->dtype == target->dtype && okl_same_shape(&source->shape, &target->shape) &&
                   is_stored_as(target, strides);
  if (!(source = packed_as(evaluation, source, strides))) return okl_expr_failure;
  okl_expr *arrived = is_direct ? okl_expr_retain(target)
                                : okl_expr_allocate(target->device, source->dtype, &source->shape, strides);
  okl_status status = arrived ? OKL_OK : okl_expr_failure;
  if (arrived && okl_bytes_of(source))
    status = okl_stream_copy(NULL, arrived->store->memory, byte_offset(arrived), source->store->memory,
                             byte_offset(source), okl_bytes_of(source));
  if (status == OKL_OK && !is_direct)
    status = okl_evaluate_into(evaluation, target, okl_expr_retain(arrived));
  okl_instead_of(2, (okl_expr *[]){source, arrived}, NULL);
  return status;
}

bool okl_is_same_memory(const okl_expr *a, const okl_expr *b) {
  return is_stored_as(b, a->strides) && a->store == b->store && a->offset == b->offset &&
         okl_same_shape(&a->shape, &b->shape);
}

/* Takes over `source`. */
static okl_status copy(const okl_expr *target, okl_expr *source) {
  if (!source) return okl_expr_failure;
  if (okl_is_same_memory(target, source)) {
    okl_expr_free(source);
    return finish(target->device, NULL);
  }
  if (source->device && source->device != target->device) return copy_across(target, source);
  return okl_evaluate_into((okl_evaluation){0}, target, source);
}

okl_status okl_array_copy(okl_array *target, const okl_array *source) {
  okl_status status = okl_open_for_writing(target, NULL);
  return status == OKL_OK ? copy(target->expr, okl_expr_to_read(source)) : status;
}

static okl_expr *clone_on(okl_expr *source, okl_device *device, const int64_t *like) {
  okl_expr *target = okl_expr_allocate(device, source->dtype, &source->shape, like);
  if (!target) return okl_replacing(source, NULL);
  okl_status status = copy(target, source);
  return okl_unless_failed(target, status);
}

okl_status okl_array_clone(const okl_array *array, okl_device *device, okl_array_order order,
                           okl_array **out) {
  if ((unsigned)order > OKL_FORTRAN_ORDER)
    return okl_publish(okl_refuse("%d is no okl_array_order", (int)order), out);
  okl_expr *source = okl_expr_to_read(array);
  if (!source) return okl_publish(NULL, out);
  int64_t strides[OKL_MAX_RANK];
  okl_pack_strides(&source->shape, order, strides);
  return okl_publish(clone_on(source, device ? device : source->device, strides), out);
}

/* ---- Mirrors. All those of one device are on the same CPU device, so they can be combined. ---- */

typedef struct host_side {
  okl_device *device, *host;
} host_side;

static void free_host_side(void *value) {
  host_side *side = value;
  okl_device_free(side->host);
  okl_device_free(side->device);
  free(side);
}

static okl_status find_host(okl_device *device, okl_device **out) {
  static const char name[] = "array mirrors";
  okl_key key = {name, sizeof name};
  void *kept = okl_device_kept(device, key);
  okl_status status = OKL_OK;
  if (!kept) {
    host_side *side = malloc(sizeof *side);
    if (!side) return okl_fail_no_memory();
    side->device = okl_device_retain(device);
    status = okl_device_open(okl_device_count("OpenMP") ? "OpenMP" : "Serial", &side->host);
    if (status == OKL_OK) status = okl_device_keep(device, key, side, free_host_side, &kept);
    else free_host_side(side);
  }
  *out = kept ? ((host_side *)kept)->host : NULL;
  return status;
}

okl_status okl_array_mirror(const okl_array *array, okl_array **out) {
  okl_expr *source = okl_evaluate_stored((okl_evaluation){0}, okl_expr_to_read(array));
  if (!source) return okl_publish(NULL, out);
  bool is_visible = source->store->is_on_host || okl_memory_host(source->store->memory);
  okl_device *host = NULL;
  okl_status status = is_visible ? okl_device_finish(source->device) : find_host(source->device, &host);
  if (status != OKL_OK) return okl_publish(okl_replacing(source, okl_expr_fail(status)), out);
  return okl_publish(is_visible ? source : clone_on(source, host, source->strides), out);
}

okl_status okl_array_fence(const okl_array *array) {
  if (!array) return okl_fail_null("array");
  okl_device *device = okl_array_describe(array).device;
  return device ? okl_device_finish(device) : OKL_OK;
}
