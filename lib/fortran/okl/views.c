/* Arrays in Fortran's order on a device: in new memory, over memory that is not ours, or over a part of
 * another. */
#include "lib/fortran/okl/binding.h"

static okl_dtype stored_type(const okl_form *form) {
  return okl_is_derived(form->dtype) ? OKL_UINT8 : form->dtype;
}

static okl_status format_of(const okl_form *form, okl_array_format *out) {
  *out = (okl_array_format){.dtype = stored_type(form), .shape = form->shape, .order = OKL_FORTRAN_ORDER};
  if (!okl_is_derived(form->dtype)) return OKL_OK;
  if (form->shape.rank == OKL_MAX_RANK)
    return okl_refuse("an array of a derived type has rank %d; the limit is %d", OKL_MAX_RANK,
                      OKL_MAX_RANK - 1);
  out->shape.size[0] = (int64_t)okl_dtype_count(form->dtype);
  memcpy(out->shape.size + 1, form->shape.size, (size_t)out->shape.rank++ * sizeof(int64_t));
  return OKL_OK;
}

static okl_status add_memory(okl_view *view) {
  okl_memory *stored;
  okl_status status = okl_array_memory(view->array, OKL_ARRAY_READ, &stored);
  if (status == OKL_OK) status = okl_memory_cast(stored, view->form.dtype, &view->memory);
  okl_memory_free(stored);
  return status;
}

static okl_status free_if_failed(okl_view *view, okl_status status) {
  if (status != OKL_OK) okl_free_view(view);
  return status;
}

okl_status okl_allocate_view(okl_device *device, const okl_form *form, okl_view *out) {
  *out = (okl_view){.form = *form, .device = device};
  okl_array_format format;
  okl_status status = format_of(form, &format);
  if (status == OKL_OK)
    status = okl_array_empty(device, format.dtype, format.shape, format.order, &out->array);
  return free_if_failed(out, status == OKL_OK ? add_memory(out) : status);
}

/* What a native array's strides are counted in. */
static CFI_index_t unit_of(okl_actual *actual) {
  return actual->type == CFI_type_struct || !actual->elem_len ? 1 : (CFI_index_t)actual->elem_len;
}

bool okl_can_wrap(const okl_device *device, okl_actual *actual) {
  bool can = !okl_device_describe(device).separate_memory;
  for (int axis = 0; can && axis < actual->rank; ++axis) can = actual->dim[axis].sm % unit_of(actual) == 0;
  return can;
}

okl_status okl_wrap_view(okl_device *device, okl_actual *actual, okl_view *out) {
  *out = (okl_view){.device = device};
  okl_array_format format;
  okl_status status = okl_form_of(actual, &out->form);
  if (status == OKL_OK) status = format_of(&out->form, &format);
  if (status != OKL_OK) return free_if_failed(out, status);
  int64_t strides[OKL_MAX_RANK] = {1};
  for (int axis = 0; axis < actual->rank; ++axis)
    strides[format.shape.rank - actual->rank + axis] = actual->dim[axis].sm / unit_of(actual);
  format.strides = strides;
  status = okl_array_wrap(device, actual->base_addr, &format, &out->array);
  return free_if_failed(out, status == OKL_OK && okl_is_contiguous(actual) ? add_memory(out) : status);
}

okl_status okl_wrap_address(okl_device *device, void *address, const okl_form *form, okl_view *out) {
  *out = (okl_view){.form = *form, .device = device};
  okl_array_format format;
  okl_status status = format_of(form, &format);
  if (status == OKL_OK) status = okl_array_wrap(device, address, &format, &out->array);
  return free_if_failed(out, status == OKL_OK ? add_memory(out) : status);
}

okl_status okl_slice_view(const okl_view *whole, const okl_index *indices, okl_view *out) {
  *out = (okl_view){.form.dtype = whole->form.dtype, .device = whole->device};
  int rank = whole->form.shape.rank, byte_axes = okl_is_derived(whole->form.dtype);
  okl_index all[1 + OKL_MAX_RANK] = {{.kind = OKL_INDEX_REST}};
  memcpy(all + 1, indices, (size_t)rank * sizeof *indices);
  okl_status status = okl_array_slice(whole->array, 1 + rank, all, &out->array);
  if (status != OKL_OK) return free_if_failed(out, status);
  okl_array_info info = okl_array_describe(out->array);
  out->form.shape.rank = info.shape.rank - byte_axes;
  memcpy(out->form.shape.size, info.shape.size + byte_axes, (size_t)out->form.shape.rank * sizeof(int64_t));
  return free_if_failed(out, info.is_fortran_contiguous ? add_memory(out) : OKL_OK);
}

void okl_free_view(okl_view *view) {
  okl_memory_free(view->memory);
  okl_array_free(view->array);
  *view = (okl_view){0};
}

/* Array element order is the C order of the transpose. */

okl_status okl_write_view(const okl_view *view, const void *packed) {
  okl_array *transpose;
  okl_status status = okl_array_transpose(view->array, OKL_ALL_AXES, &transpose);
  if (status == OKL_OK) status = okl_array_write(transpose, stored_type(&view->form), packed);
  okl_array_free(transpose);
  return status;
}

okl_status okl_read_view(const okl_view *view, void *packed) {
  okl_array *transpose = NULL;
  okl_status status = okl_device_finish(view->device);
  if (status == OKL_OK) status = okl_array_transpose(view->array, OKL_ALL_AXES, &transpose);
  if (status == OKL_OK) status = okl_array_read(transpose, stored_type(&view->form), packed);
  okl_array_free(transpose);
  return status;
}
