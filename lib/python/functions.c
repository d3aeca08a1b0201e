/* The other calls of okl/array.h, one for one. okl/_okl.pyi gives their arguments. */
#include "lib/python/binding.h"

/* ---- Types and shapes ---- */

OKL_PY_DEFINE(describe_dtype) {
  okl_dtype dtype;
  if (!PyArg_ParseTuple(args, "O&", DTYPE(dtype))) return NULL;
  return Py_BuildValue("zzn", okl_array_dtype_name(dtype), okl_dtype_name(dtype),
                       (Py_ssize_t)okl_dtype_bytes(dtype));
}

OKL_PY_DEFINE(promote) {
  okl_dtype a, b;
  if (!PyArg_ParseTuple(args, "O&O&", DTYPE(a), DTYPE(b))) return NULL;
  return PyLong_FromUnsignedLongLong(okl_array_promote(a, b));
}

OKL_PY_DEFINE(broadcast_shapes) {
  okl_shape a, b;
  if (!PyArg_ParseTuple(args, "O&O&", SHAPE(a), SHAPE(b))) return NULL;
  okl_status status = okl_shape_broadcast(a, b, &a);
  return status == OKL_OK ? okl_py_from_integers(a.rank, a.size) : okl_py_raise(status);
}

/* ---- Making and copying ---- */

OKL_PY_DEFINE(allocate) {
  okl_device *device;
  okl_dtype dtype;
  okl_shape shape;
  int zeroes;
  if (!PyArg_ParseTuple(args, "O&O&O&p", DEVICE(device), DTYPE(dtype), SHAPE(shape), &zeroes)) return NULL;
  return okl_py_compute(zeroes ? okl_array_zeros(device, dtype, shape, &made)
                               : okl_array_empty(device, dtype, shape, OKL_C_ORDER, &made));
}

OKL_PY_DEFINE(arange) {
  okl_device *device;
  okl_dtype dtype;
  okl_term start, stop, step;
  if (!PyArg_ParseTuple(args, "O&O&O&O&O&", DEVICE(device), DTYPE(dtype), NUMBER(start), NUMBER(stop),
                        NUMBER(step)))
    return NULL;
  return okl_py_compute(okl_array_range(device, dtype, start, stop, step, &made));
}

OKL_PY_DEFINE(iota) {
  okl_device *device;
  long long count;
  if (!PyArg_ParseTuple(args, "O&L", DEVICE(device), &count)) return NULL;
  return okl_py_make(okl_array_iota(device, count, &made));
}

OKL_PY_DEFINE(clone) {
  okl_array *array;
  okl_device *device;
  if (!PyArg_ParseTuple(args, "O&O&", ARRAY(array), DEVICE(device))) return NULL;
  return okl_py_compute(okl_array_clone(array, device, OKL_C_ORDER, &made));
}

OKL_PY_DEFINE(copy) {
  okl_array *target, *source;
  if (!PyArg_ParseTuple(args, "O&O&", ARRAY(target), ARRAY(source))) return NULL;
  return okl_py_none(okl_py_unlocked(okl_array_copy(target, source)));
}

OKL_PY_DEFINE(cast) {
  okl_array *array;
  okl_dtype dtype;
  if (!PyArg_ParseTuple(args, "O&O&", ARRAY(array), DTYPE(dtype))) return NULL;
  return okl_py_make(okl_array_cast(okl_term_array(array), dtype, &made));
}

/* ---- Views ---- */

OKL_PY_DEFINE(transpose) {
  okl_array *array;
  okl_axes axes;
  if (!PyArg_ParseTuple(args, "O&O&", ARRAY(array), AXES(axes))) return NULL;
  return okl_py_make(okl_array_transpose(array, axes, &made));
}

OKL_PY_DEFINE(flip) {
  okl_array *array;
  okl_axes axes;
  if (!PyArg_ParseTuple(args, "O&O&", ARRAY(array), AXES(axes))) return NULL;
  return okl_py_make(okl_array_flip(array, axes, &made));
}

OKL_PY_DEFINE(broadcast) {
  okl_array *array;
  okl_shape shape;
  if (!PyArg_ParseTuple(args, "O&O&", ARRAY(array), SHAPE(shape))) return NULL;
  return okl_py_make(okl_array_broadcast(array, shape, &made));
}

static okl_status reshape(okl_array *array, okl_shape shape, bool must_view, okl_array **out) {
  okl_status status = must_view ? okl_array_evaluate(array) : OKL_OK;
  if (status == OKL_OK) status = okl_array_reshape(array, shape, OKL_C_ORDER, out);
  if (status != OKL_OK || !must_view || !okl_array_describe(*out).is_lazy) return status;
  okl_set_message("no view of the array has that shape, and copy is False");
  return OKL_ERROR_ARGUMENT;
}

OKL_PY_DEFINE(reshape) {
  okl_array *array;
  okl_shape shape;
  int must_view;
  if (!PyArg_ParseTuple(args, "O&O&p", ARRAY(array), SHAPE(shape), &must_view)) return NULL;
  return okl_py_compute(reshape(array, shape, must_view, &made));
}

/* ---- Algorithms ---- */

OKL_PY_DEFINE(dot) {
  okl_array *a, *b;
  okl_axes axes;
  if (!PyArg_ParseTuple(args, "O&O&O&", ARRAY(a), ARRAY(b), AXES(axes))) return NULL;
  return okl_py_compute(okl_array_dot(a, b, axes, &made));
}

OKL_PY_DEFINE(variance) {
  okl_array *array;
  okl_axes axes;
  int keeps_axes;
  double correction;
  if (!PyArg_ParseTuple(args, "O&O&pd", ARRAY(array), AXES(axes), &keeps_axes, &correction)) return NULL;
  return okl_py_compute(okl_array_variance(array, axes, keeps_axes, correction, &made));
}

OKL_PY_DEFINE(scan) {
  okl_array *array;
  int multiplies, axis, includes_initial;
  okl_dtype dtype;
  if (!PyArg_ParseTuple(args, "O&pipO&", ARRAY(array), &multiplies, &axis, &includes_initial, DTYPE(dtype)))
    return NULL;
  return okl_py_compute(okl_array_scan(multiplies ? OKL_REDUCE_PROD : OKL_REDUCE_SUM, array, axis,
                                       includes_initial ? OKL_SCAN_BOTH_ENDS : OKL_SCAN_INCLUSIVE, dtype,
                                       &made));
}

OKL_PY_DEFINE(roll) {
  okl_array *array;
  long long distance;
  int axis;
  if (!PyArg_ParseTuple(args, "O&Li", ARRAY(array), &distance, &axis)) return NULL;
  return okl_py_make(okl_array_roll(array, distance, axis, &made));
}

/* Release the result with PyMem_Free. */
static const okl_array **list_handles(PyObject *arrays, int *count) {
  *count = (int)Py_MIN(PyTuple_GET_SIZE(arrays), INT_MAX);
  okl_array **handles = PyMem_New(okl_array *, (size_t)*count + 1);
  if (!handles) PyErr_NoMemory();
  for (int i = 0; handles && i < *count; ++i) {
    if (okl_py_to_array(PyTuple_GET_ITEM(arrays, i), &handles[i])) continue;
    PyMem_Free((void *)handles);
    handles = NULL;
  }
  return (const okl_array **)handles;
}

OKL_PY_DEFINE(join) {
  PyObject *arrays;
  int axis, stacks, count;
  if (!PyArg_ParseTuple(args, "O!ip", &PyTuple_Type, &arrays, &axis, &stacks)) return NULL;
  const okl_array **handles = list_handles(arrays, &count);
  if (!handles) return NULL;
  PyObject *joined =
      okl_py_compute((stacks ? okl_array_stack : okl_array_concatenate)(count, handles, axis, &made));
  PyMem_Free((void *)handles);
  return joined;
}

OKL_PY_DEFINE(gather) {
  okl_array *array;
  PyObject *indices;
  int count;
  if (!PyArg_ParseTuple(args, "O&O!", ARRAY(array), &PyTuple_Type, &indices)) return NULL;
  const okl_array **handles = list_handles(indices, &count);
  if (!handles) return NULL;
  okl_array *found = NULL;
  okl_status status =
      okl_py_unlocked(okl_array_gather(array, count, handles, &found) ?: okl_array_hold(found));
  PyMem_Free((void *)handles);
  if (status != OKL_ERROR_ARGUMENT) return okl_py_publish(status, found);
  okl_array_free(found);
  return okl_py_raise_as("IndexingError", "%s", okl_error_message());
}

PyMethodDef okl_py_array_functions[] = {
    OKL_PY_FUNCTION(describe_dtype),
    OKL_PY_FUNCTION(promote),
    OKL_PY_FUNCTION(broadcast_shapes),
    OKL_PY_FUNCTION(allocate),
    OKL_PY_FUNCTION(arange),
    OKL_PY_FUNCTION(iota),
    OKL_PY_FUNCTION(clone),
    OKL_PY_FUNCTION(copy),
    OKL_PY_FUNCTION(cast),
    OKL_PY_FUNCTION(transpose),
    OKL_PY_FUNCTION(flip),
    OKL_PY_FUNCTION(broadcast),
    OKL_PY_FUNCTION(reshape),
    OKL_PY_FUNCTION(dot),
    OKL_PY_FUNCTION(variance),
    OKL_PY_FUNCTION(scan),
    OKL_PY_FUNCTION(roll),
    OKL_PY_FUNCTION(join),
    OKL_PY_FUNCTION(gather),
    {0},
};
