/* What a type(okl_array) tells of itself. These are functions, so a failure stops the program. */
#include "lib/fortran/okl/binding.h"

/* Returns the rank. Unless `dim` is NULL, it checks that. */
OKL_API int okl_fortran_bounds(const okl_array_variable *variable, int64_t *lower, int64_t *extents,
                               const int *dim) {
  okl_conclude("an inquiry", okl_check_allocated(variable), NULL, NULL);
  const okl_shape *shape = &variable->array->view.form.shape;
  if (dim && (*dim < 1 || *dim > shape->rank))
    okl_conclude("an inquiry", okl_refuse("dim is %d, but the rank is %d", *dim, shape->rank), NULL, NULL);
  memcpy(lower, variable->array->lower, sizeof variable->array->lower);
  memcpy(extents, shape->size, sizeof shape->size);
  return shape->rank;
}

static okl_status locate(const okl_view *view, char **out) {
  if (!view->memory) return okl_refuse("the array is a section that is not contiguous");
  size_t offset;
  *out = okl_memory_unwrap(view->memory, &offset);
  if (!offset) return OKL_OK;
  *out += offset;
  return strcmp(okl_device_describe(view->device).mode, "OpenCL") != 0
             ? OKL_OK
             : okl_refuse("the array starts inside a cl_mem, and so has no address");
}

OKL_API void *okl_fortran_device_loc(const okl_array_variable *variable) {
  char *address = NULL;
  okl_status status = okl_check_allocated(variable);
  okl_conclude("device_loc", status == OKL_OK ? locate(&variable->array->view, &address) : status, NULL,
               NULL);
  return address;
}
