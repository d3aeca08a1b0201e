/* Makes stored arrays, in new memory or in the user's. */
#include "lib/array/evaluation.h"
#include "lib/array/handle.h"

#include <inttypes.h>
#include <math.h>

static okl_status check_request(const void *device, okl_dtype dtype, const okl_shape *shape,
                                okl_array_order order) {
  if (!device) return okl_fail(OKL_ERROR_ARGUMENT, "cannot make an array: the device is NULL");
  if ((unsigned)order > OKL_FORTRAN_ORDER)
    return okl_fail(OKL_ERROR_ARGUMENT, "%d is no okl_array_order", (int)order);
  okl_status status = okl_check_element_type(dtype);
  return status == OKL_OK ? okl_check_shape(shape) : status;
}

/* ---- New memory ---- */

static okl_expr *new_packed(okl_device *device, okl_dtype dtype, const okl_shape *shape,
                            okl_array_order order) {
  okl_status status = check_request(device, dtype, shape, order);
  if (status != OKL_OK) return okl_expr_fail(status);
  int64_t strides[OKL_MAX_RANK];
  okl_pack_strides(shape, order, strides);
  return okl_expr_allocate(device, dtype, shape, strides);
}

static okl_expr *new_like(const okl_array *array, okl_dtype dtype) {
  if (dtype && okl_check_element_type(dtype) != OKL_OK) return okl_expr_fail(OKL_ERROR_ARGUMENT);
  okl_expr *like = okl_expr_of(array);
  if (!like) return NULL;
  return okl_replacing(
      like, okl_expr_allocate(like->device, dtype ? dtype : like->dtype, &like->shape, like->strides));
}

static okl_expr *zeroed(okl_expr *array) {
  return array ? okl_unless_failed(array,
                                   okl_stream_fill(NULL, array->store->memory, 0, okl_bytes_of(array), ""))
               : NULL;
}

static okl_expr *filled(okl_expr *array, okl_expr *values) {
  if (!array) return okl_replacing(values, NULL);
  return okl_unless_failed(
      array, okl_evaluate_into((okl_evaluation){0}, array, okl_expr_convert(values, array->dtype)));
}

okl_status okl_array_empty(okl_device *device, okl_dtype dtype, okl_shape shape, okl_array_order order,
                           okl_array **out) {
  return okl_publish(new_packed(device, dtype, &shape, order), out);
}

okl_status okl_array_zeros(okl_device *device, okl_dtype dtype, okl_shape shape, okl_array **out) {
  return okl_publish(zeroed(new_packed(device, dtype, &shape, OKL_C_ORDER)), out);
}

okl_status okl_array_full(okl_device *device, okl_dtype dtype, okl_shape shape, okl_term value,
                          okl_array **out) {
  return okl_publish(filled(new_packed(device, dtype, &shape, OKL_C_ORDER), okl_expr_of_term(&value)), out);
}

okl_status okl_array_from(okl_device *device, okl_dtype dtype, okl_shape shape, const void *values,
                          okl_array **out) {
  okl_expr *array = new_packed(device, dtype, &shape, OKL_C_ORDER);
  if (array && okl_bytes_of(array)) array = okl_unless_failed(array, okl_write_packed(array, values));
  return okl_publish(array, out);
}

okl_status okl_array_empty_like(const okl_array *like, okl_dtype dtype, okl_array **out) {
  return okl_publish(new_like(like, dtype), out);
}

okl_status okl_array_zeros_like(const okl_array *like, okl_dtype dtype, okl_array **out) {
  return okl_publish(zeroed(new_like(like, dtype)), out);
}

okl_status okl_array_full_like(const okl_array *like, okl_dtype dtype, okl_term value, okl_array **out) {
  return okl_publish(filled(new_like(like, dtype), okl_expr_of_term(&value)), out);
}

/* ---- Ranges ---- */

okl_status okl_array_iota(okl_device *device, int64_t count, okl_array **out) {
  okl_status status = check_request(device, OKL_INT64, &OKL_SHAPE(count), OKL_C_ORDER);
  return okl_publish(status == OKL_OK ? okl_expr_iota(device, &OKL_SHAPE(count), 0) : okl_expr_fail(status),
                     out);
}

static __int128 wide_integer(const okl_term *number) {
  return okl_is_unsigned_type(number->dtype) ? (__int128)number->as.u : number->as.i;
}

/* `ends` are the start, stop and step. Gives the type in which the values are computed. */
static okl_status measure_range(const okl_term ends[3], int64_t *count, okl_dtype *dtype) {
  *dtype = OKL_INT64;
  for (int i = 0; i < 3; ++i) {
    if (ends[i].kind != OKL_TERM_NUMBER || !okl_is_element_type(ends[i].dtype) ||
        okl_kind_of(ends[i].dtype) == OKL_KIND_COMPLEX)
      return okl_fail(OKL_ERROR_ARGUMENT, "a range's start, stop and step must be integers or reals");
    if (okl_kind_of(ends[i].dtype) == OKL_KIND_REAL) *dtype = OKL_DOUBLE;
  }
  double start = okl_number_real(&ends[0]), stop = okl_number_real(&ends[1]),
         step = okl_number_real(&ends[2]);
  double length = step != 0 ? ceil((stop - start) / step) : NAN;
  if (!(length < 0x1p62))
    return okl_fail(OKL_ERROR_ARGUMENT, "the range from %g to %g by %g has no end that an array could reach",
                    start, stop, step);
  *count = length > 0 ? (int64_t)length : 0;
  if (*dtype == OKL_DOUBLE) return OKL_OK;
  __int128 stride = wide_integer(&ends[2]), span = wide_integer(&ends[1]) - wide_integer(&ends[0]);
  __int128 exact = (span + stride - (stride > 0 ? 1 : -1)) / stride;
  *count = exact > 0 ? (int64_t)exact : 0;
  return OKL_OK;
}

okl_status okl_array_range(okl_device *device, okl_dtype dtype, okl_term start, okl_term stop, okl_term step,
                           okl_array **out) {
  okl_shape shape = {.rank = 1};
  okl_dtype working;
  okl_status status = measure_range((okl_term[]){start, stop, step}, &shape.size[0], &working);
  okl_expr *array = status == OKL_OK ? new_packed(device, dtype ? dtype : working, &shape, OKL_C_ORDER)
                                     : okl_expr_fail(status);
  if (!array) return okl_publish(NULL, out);
  okl_expr *steps = okl_expr_apply(OKL_OP_MULTIPLY, okl_expr_iota(device, &shape, 0),
                                   okl_expr_cast(okl_expr_number(step), working));
  return okl_publish(
      filled(array, okl_expr_apply(OKL_OP_ADD, okl_expr_cast(okl_expr_number(start), working), steps)), out);
}

/* ---- The user's memory ---- */

typedef struct placement {
  int64_t strides[OKL_MAX_RANK];
  okl_reach reach; /* With no elements, it ends before it starts. */
} placement;

static okl_status place(const void *owner, const okl_array_format *format, placement *out) {
  if (!format) return okl_fail(OKL_ERROR_ARGUMENT, "cannot make an array: the format is NULL");
  const okl_shape *shape = &format->shape;
  okl_status status = check_request(owner, format->dtype, shape, format->order);
  if (status != OKL_OK) return status;
  bool is_empty = !okl_shape_count(shape);
  *out = (placement){.reach = {0, -1}};
  okl_pack_strides(shape, format->order, out->strides);
  for (int axis = 0; format->strides && !is_empty && axis < shape->rank; ++axis)
    if (shape->size[axis] > 1) out->strides[axis] = format->strides[axis];
  if (is_empty || okl_find_reach(shape, out->strides, format->offset, &out->reach)) return OKL_OK;
  return okl_fail(OKL_ERROR_ARGUMENT, "the strides and offset of the shape %s reach past 2^56 elements",
                  okl_spell_shape(shape).text);
}

/* Takes over `memory`, whose first element is the format's element number `first`. */
static okl_status publish_foreign(okl_memory *memory, const okl_array_format *format, const placement *layout,
                                  int64_t first, okl_array **out) {
  okl_store *store;
  okl_status status = okl_store_adopt(memory, &store);
  if (status != OKL_OK) return okl_publish_failure(status, out);
  int64_t alignment = okl_element_bytes(okl_part_type(format->dtype));
  if (store->bytes && store->address % (uint64_t)alignment) {
    okl_store_free(store);
    return okl_publish(okl_refuse("elements of %s must start at a multiple of %" PRId64 " bytes",
                                  okl_array_dtype_name(format->dtype), alignment),
                       out);
  }
  int64_t offset = okl_shape_count(&format->shape) ? format->offset - first : 0;
  okl_expr *array = okl_expr_strided(store, format->dtype, &format->shape, layout->strides, offset);
  if (array && (format->read_only || okl_overlaps_itself(&array->shape, array->strides)))
    array->traits |= OKL_IS_READ_ONLY;
  if ((status = okl_publish(array, out)) != OKL_OK || !format->release) return status;
  if ((status = okl_store_borrow(store, format->release, format->context)) == OKL_OK) return OKL_OK;
  okl_array_free(*out);
  return okl_publish_failure(status, out);
}

okl_status okl_array_wrap(okl_device *device, void *address, const okl_array_format *format,
                          okl_array **out) {
  placement layout;
  okl_status status = place(device, format, &layout);
  if (status != OKL_OK) return okl_publish_failure(status, out);
  int64_t first = okl_has_opaque_addresses(device) ? 0 : layout.reach.first,
          bytes = okl_element_bytes(format->dtype);
  if (layout.reach.first < first)
    return okl_publish(okl_refuse("the array reaches before the start of its cl_mem"), out);
  okl_memory *memory;
  status = okl_memory_wrap(device, OKL_BYTE, (size_t)((layout.reach.last + 1 - first) * bytes),
                           address ? (char *)address + first * bytes : NULL, &memory);
  return status == OKL_OK ? publish_foreign(memory, format, &layout, first, out)
                          : okl_publish_failure(status, out);
}

okl_status okl_array_adapt(okl_memory *memory, const okl_array_format *format, okl_array **out) {
  if (!memory) return okl_publish_failure(okl_fail_null("memory"), out);
  placement layout;
  okl_status status = place(memory, format, &layout);
  if (status != OKL_OK) return okl_publish_failure(status, out);
  okl_dtype own = okl_dtype_scalar(okl_memory_dtype(memory));
  int64_t count = (int64_t)okl_memory_bytes(memory) / okl_element_bytes(format->dtype);
  if (own && okl_part_type(own) != okl_part_type(format->dtype))
    return okl_publish(okl_refuse("memory of %s cannot be an array of %s without okl_memory_cast",
                                  okl_array_dtype_name(own), okl_array_dtype_name(format->dtype)),
                       out);
  if (layout.reach.first < 0 || layout.reach.last >= count)
    return okl_publish(okl_refuse("the shape %s reaches from element %" PRId64 " to %" PRId64
                                  ", but the memory has %" PRId64,
                                  okl_spell_shape(&format->shape).text, layout.reach.first, layout.reach.last,
                                  count),
                       out);
  okl_memory *untyped;
  status = okl_memory_cast(memory, OKL_BYTE, &untyped);
  return status == OKL_OK ? publish_foreign(untyped, format, &layout, 0, out)
                          : okl_publish_failure(status, out);
}
