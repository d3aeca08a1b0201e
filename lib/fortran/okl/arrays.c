/* type(okl_array): allocation, association, copies and mirrors. */
#include "lib/fortran/okl/binding.h"

#include <inttypes.h>
#include <stdlib.h>

/* One side of a copy, or a source= or mold=. */
typedef struct operand {
  okl_form form;
  const okl_bounded_array *array; /* Or else it is ... */
  okl_actual *native;
} operand;

static okl_status take_operand(okl_actual *actual, operand *out) {
  const okl_array_variable *variable = okl_as_array_variable(actual);
  *out = (operand){.array = variable ? variable->array : NULL, .native = actual};
  if (out->array) out->form = out->array->view.form;
  return variable ? okl_check_allocated(variable) : okl_form_of(actual, &out->form);
}

/* ---- Copies ---- */

static bool same_form(const okl_form *a, const okl_form *b) {
  return a->dtype == b->dtype && a->shape.rank == b->shape.rank &&
         memcmp(a->shape.size, b->shape.size, (size_t)a->shape.rank * sizeof(int64_t)) == 0;
}

static okl_status refuse_copy(const okl_form *to, const okl_form *from) {
  return okl_refuse("cannot copy %s to %s", okl_spell_form(from).chars, okl_spell_form(to).chars);
}

static okl_status fill(const okl_view *to, const operand *from) {
  if (to->memory && to->form.dtype == from->form.dtype)
    return okl_stream_fill(NULL, to->memory, 0, OKL_ALL, from->native->base_addr);
  if (okl_is_derived(to->form.dtype) || okl_is_derived(from->form.dtype))
    return refuse_copy(&to->form, &from->form);
  okl_term number;
  okl_status status = okl_term_of_scalar(from->native, &number);
  return status == OKL_OK ? okl_array_assign(NULL, to->array, number) : status;
}

static okl_status transfer(const okl_view *view, okl_actual *native, bool is_upload) {
  if (okl_is_contiguous(native)) {
    if (okl_memory_host(view->memory) == native->base_addr) return okl_device_finish(view->device);
    return is_upload ? okl_write_view(view, native->base_addr) : okl_read_view(view, native->base_addr);
  }
  char *packed = malloc(okl_packed_bytes(native));
  if (!packed) return okl_no_memory();
  if (is_upload) okl_pack(native, packed);
  okl_status status = is_upload ? okl_write_view(view, packed) : okl_read_view(view, packed);
  if (!is_upload && status == OKL_OK) okl_unpack(native, packed, NULL);
  free(packed);
  return status;
}

static okl_status copy(const operand *to, const operand *from) {
  if (!to->array && !from->array) return okl_refuse("neither side is an okl_array");
  if (!from->array && !from->form.shape.rank) return fill(&to->array->view, from);
  if (!same_form(&to->form, &from->form)) return refuse_copy(&to->form, &from->form);
  if (to->array && from->array) return okl_array_copy(to->array->view.array, from->array->view.array);
  return to->array ? transfer(&to->array->view, from->native, true)
                   : transfer(&from->array->view, to->native, false);
}

OKL_API void okl_fortran_device_copy(okl_actual *to, okl_actual *from, OKL_OUTCOME) {
  operand target, source;
  okl_status status = take_operand(to, &target);
  if (status == OKL_OK) status = take_operand(from, &source);
  okl_conclude("device_copy", status == OKL_OK ? copy(&target, &source) : status, stat, errmsg);
}

/* ---- Allocation and association ---- */

/* An integer for each dimension, which is 1 if `actual` is absent. A scalar serves for all. */
static okl_status take_each(okl_actual *actual, const char *name, int rank, int64_t *out) {
  okl_shape given = {rank, {1, 1, 1, 1, 1, 1, 1, 1}};
  okl_status status = actual ? okl_integers_of(actual, name, OKL_MAX_RANK, &given) : OKL_OK;
  bool is_one = actual && !actual->rank;
  if (status == OKL_OK && !is_one && given.rank != rank)
    return okl_refuse("%s has %d elements, but the rank is %d", name, given.rank, rank);
  for (int axis = 0; axis < rank; ++axis) out[axis] = given.size[is_one ? 0 : axis];
  return status;
}

static okl_status take_bounds(okl_actual *upper, okl_actual *lower, const operand *model, okl_shape *shape,
                              int64_t *first) {
  *shape = model->form.shape;
  okl_status status = upper ? okl_integers_of(upper, "upper", OKL_MAX_RANK, shape) : OKL_OK;
  if (status == OKL_OK) status = take_each(lower, "lower", shape->rank, first);
  if (!upper && !lower && model->array) memcpy(first, model->array->lower, sizeof model->array->lower);
  for (int axis = 0; upper && status == OKL_OK && axis < shape->rank; ++axis) {
    __int128 extent = (__int128)shape->size[axis] - first[axis] + 1;
    shape->size[axis] = extent < 0 ? 0 : extent > INT64_MAX ? INT64_MAX : (int64_t)extent;
  }
  return status;
}

/* Its elements are at *address, or in new memory if `address` is NULL. */
static okl_status allocate(okl_bounded_array *array, void *const *address, okl_actual *upper,
                           okl_actual *lower, okl_actual *source, okl_actual *mold,
                           okl_device *const *device) {
  if (!source == !mold) return okl_refuse("give either source= or mold=, for the type");
  operand model, target = {.array = array};
  okl_device *chosen;
  okl_status status = take_operand(source ? source : mold, &model);
  if (status == OKL_OK) status = take_bounds(upper, lower, &model, &target.form.shape, array->lower);
  if (status == OKL_OK)
    status = okl_choose_device(!device && model.array ? &model.array->view.device : device, &chosen);
  if (status != OKL_OK) return status;
  target.form.dtype = model.form.dtype;
  status = address ? okl_wrap_address(chosen, *address, &target.form, &array->view)
                   : okl_allocate_view(chosen, &target.form, &array->view);
  return status == OKL_OK && source ? copy(&target, &model) : status;
}

static okl_status associate(okl_bounded_array *array, okl_actual *target, okl_actual *lower,
                            okl_device *const *device) {
  okl_device *chosen;
  okl_status status = okl_choose_device(device, &chosen);
  if (status != OKL_OK) return status;
  if (okl_as_array_variable(target))
    return okl_refuse("the target must be a native array; device_section views an okl_array");
  okl_device_info info = okl_device_describe(chosen);
  if (info.separate_memory) {
    okl_set_message("a %s device cannot see the host's memory; use device_allocate with source=", info.mode);
    return OKL_ERROR_UNSUPPORTED;
  }
  if (!okl_can_wrap(chosen, target)) return okl_refuse("the target's strides are not whole elements");
  status = okl_wrap_view(chosen, target, &array->view);
  return status == OKL_OK ? take_each(lower, "lower", target->rank, array->lower) : status;
}

/* A `step` of 0 takes the element `first`, and drops the dimension. */
static okl_status take_triplet(const okl_bounded_array *whole, int axis, int64_t first, int64_t last,
                               int64_t step, okl_index *out) {
  __int128 lower = whole->lower[axis], size = whole->view.form.shape.size[axis];
  __int128 count = step ? ((__int128)last - first + step) / step : 1;
  __int128 start = first - lower, end = start + (count - 1) * step;
  *out = (okl_index){OKL_INDEX_RANGE, 0, 0, 1};
  if (count <= 0) return OKL_OK;
  if (start < 0 || start >= size || end < 0 || end >= size)
    return okl_refuse("the section %" PRId64 ":%" PRId64 " is outside dimension %d, which is %" PRId64
                      ":%" PRId64,
                      first, step ? last : first, axis + 1, (int64_t)lower, (int64_t)(lower + size - 1));
  int64_t stop = end >= start ? (int64_t)end + 1 : end ? (int64_t)end - 1 : OKL_OMITTED;
  *out = (okl_index){step ? OKL_INDEX_RANGE : OKL_INDEX_AT, (int64_t)start, stop, count > 1 ? step : 1};
  return OKL_OK;
}

static okl_status take_section(okl_bounded_array *array, const okl_bounded_array *whole, okl_actual *first,
                               okl_actual *last, okl_actual *step, okl_actual *lower) {
  const okl_shape *shape = &whole->view.form.shape;
  int64_t firsts[OKL_MAX_RANK], lasts[OKL_MAX_RANK], steps[OKL_MAX_RANK];
  okl_index indices[OKL_MAX_RANK];
  okl_status status = take_each(first, "first", shape->rank, firsts);
  if (status == OKL_OK) status = take_each(last, "last", shape->rank, lasts);
  if (status == OKL_OK) status = take_each(step, "step", shape->rank, steps);
  for (int axis = 0; status == OKL_OK && axis < shape->rank; ++axis) {
    int64_t upper = (int64_t)((uint64_t)whole->lower[axis] + (uint64_t)shape->size[axis] - 1);
    status = take_triplet(whole, axis, first ? firsts[axis] : whole->lower[axis], last ? lasts[axis] : upper,
                          steps[axis], &indices[axis]);
  }
  if (status == OKL_OK) status = okl_slice_view(&whole->view, indices, &array->view);
  return status == OKL_OK ? take_each(lower, "lower", array->view.form.shape.rank, array->lower) : status;
}

static okl_status check_unallocated(const okl_array_variable *variable) {
  return variable->array ? okl_refuse("the array is already allocated") : OKL_OK;
}

/* Takes over what `array` has. */
static okl_status publish(okl_status status, okl_bounded_array *array, okl_array_variable *variable) {
  if (status == OKL_OK && !(variable->array = malloc(sizeof *array))) status = okl_no_memory();
  if (status == OKL_OK) *variable->array = *array;
  else okl_free_view(&array->view);
  return status;
}

OKL_API void okl_fortran_device_allocate(okl_array_variable *variable, okl_actual *upper, okl_actual *lower,
                                         okl_actual *source, okl_actual *mold, okl_device *const *device,
                                         OKL_OUTCOME) {
  okl_bounded_array array = {0};
  okl_status status = check_unallocated(variable);
  if (status == OKL_OK) status = allocate(&array, NULL, upper, lower, source, mold, device);
  okl_conclude("device_allocate", publish(status, &array, variable), stat, errmsg);
}

OKL_API void okl_fortran_device_associate(okl_array_variable *variable, okl_actual *target, okl_actual *lower,
                                          okl_device *const *device, OKL_OUTCOME) {
  okl_bounded_array array = {0};
  okl_status status = check_unallocated(variable);
  if (status == OKL_OK) status = associate(&array, target, lower, device);
  okl_conclude("device_associate", publish(status, &array, variable), stat, errmsg);
}

OKL_API void okl_fortran_device_wrap(okl_array_variable *variable, void *const *address, okl_actual *upper,
                                     okl_actual *mold, okl_actual *lower, okl_device *const *device,
                                     OKL_OUTCOME) {
  okl_bounded_array array = {0};
  okl_status status = check_unallocated(variable);
  if (status == OKL_OK) status = allocate(&array, address, upper, lower, NULL, mold, device);
  okl_conclude("device_wrap", publish(status, &array, variable), stat, errmsg);
}

OKL_API void okl_fortran_device_section(okl_array_variable *variable, const okl_array_variable *whole,
                                        okl_actual *first, okl_actual *last, okl_actual *step,
                                        okl_actual *lower, OKL_OUTCOME) {
  okl_bounded_array array = {0};
  okl_status status = check_unallocated(variable);
  if (status == OKL_OK) status = okl_check_allocated(whole);
  if (status == OKL_OK) status = take_section(&array, whole->array, first, last, step, lower);
  okl_conclude("device_section", publish(status, &array, variable), stat, errmsg);
}

OKL_API void okl_fortran_device_deallocate(okl_array_variable *variable) {
  if (!variable->array) return;
  okl_free_view(&variable->array->view);
  free(variable->array->mirror);
  free(variable->array);
  variable->array = NULL;
}

/* ---- Mirrors ---- */

static okl_status mirror(okl_bounded_array *array, okl_actual *mold, int rank, void **out) {
  const okl_view *view = &array->view;
  okl_form pointer;
  okl_status status = okl_form_of(mold, &pointer);
  if (status != OKL_OK) return status;
  if (pointer.dtype != view->form.dtype || rank != view->form.shape.rank)
    return okl_refuse("the array is %s, but the pointer is %s of rank %d", okl_spell_form(&view->form).chars,
                      okl_spell_form(&pointer).chars, rank);
  if ((*out = okl_memory_host(view->memory))) return okl_device_finish(view->device);
  size_t bytes = (size_t)okl_array_describe(view->array).count * mold->elem_len;
  if (!array->mirror && !(array->mirror = malloc(bytes + 1))) return okl_no_memory();
  return okl_read_view(view, *out = array->mirror);
}

/* NULL on failure. */
OKL_API void *okl_fortran_mirror(const okl_array_variable *variable, okl_actual *mold, int rank,
                                 int64_t *lower, int64_t *extents, OKL_OUTCOME) {
  void *address = NULL;
  okl_status status = okl_check_allocated(variable);
  if (status == OKL_OK) status = mirror(variable->array, mold, rank, &address);
  if (status == OKL_OK) okl_fortran_bounds(variable, lower, extents, NULL);
  return okl_conclude("host_mirror", status, stat, errmsg) ? address : NULL;
}
