/* Turns Python's objects into libokl's handles, shapes and numbers, and numbers back. */
#include "lib/python/binding.h"

int okl_py_to_array(PyObject *object, okl_array **out) {
  const okl_py_array *array = okl_py_as_array(object);
  if (!array)
    return !!okl_py_raise_as("ArgumentError", "expected an okl.Array, not %s", Py_TYPE(object)->tp_name);
  *out = array->handle;
  return true;
}

int okl_py_to_device(PyObject *address, okl_device **out) { return !!(*out = PyLong_AsVoidPtr(address)); }

int okl_py_to_stream(PyObject *capsule_or_none, okl_stream **out) {
  *out = NULL;
  return capsule_or_none == Py_None || (*out = PyCapsule_GetPointer(capsule_or_none, "okl_stream"));
}

int okl_py_to_dtype(PyObject *code, okl_dtype *out) {
  *out = PyLong_AsUnsignedLongLong(code);
  return !PyErr_Occurred();
}

static bool read_integer(PyObject *object, int64_t *out) {
  *out = PyNumber_AsSsize_t(object, NULL);
  return *out != -1 || !PyErr_Occurred();
}

int okl_py_to_shape(PyObject *integers, okl_shape *out) {
  *out = (okl_shape){.rank = 1};
  if (!PyTuple_Check(integers) && !PyList_Check(integers)) return read_integer(integers, out->size);
  PyObject *tuple = PySequence_Tuple(integers);
  if (!tuple) return false;
  Py_ssize_t count = PyTuple_GET_SIZE(tuple);
  bool fits = count <= OKL_MAX_RANK ||
              okl_py_raise_as("ArgumentError", "an array has at most %d axes, not %zd", OKL_MAX_RANK, count);
  for (out->rank = 0; fits && out->rank < count; ++out->rank)
    fits = read_integer(PyTuple_GET_ITEM(tuple, out->rank), &out->size[out->rank]);
  Py_DECREF(tuple);
  return fits;
}

int okl_py_to_axes(PyObject *integers_or_none, okl_axes *out) {
  okl_shape numbers = {.rank = -1};
  if (integers_or_none != Py_None && !okl_py_to_shape(integers_or_none, &numbers)) return false;
  out->count = numbers.rank;
  for (int i = 0; i < out->count; ++i) out->axis[i] = (int)Py_MAX(INT_MIN, Py_MIN(numbers.size[i], INT_MAX));
  return true;
}

static bool read_whole_number(PyObject *object, okl_term *out) {
  int overflow;
  *out = okl_term_int64(PyLong_AsLongLongAndOverflow(object, &overflow));
  if (PyBool_Check(object)) out->dtype = OKL_BOOLEAN;
  if (!overflow) return true;
  *out = okl_term_uint64(PyLong_AsUnsignedLongLong(object));
  if (!PyErr_Occurred()) return true;
  PyErr_SetString(PyExc_OverflowError, "the integer does not fit in 64 bits");
  return false;
}

int okl_py_to_number(PyObject *object, okl_term *out) {
  if (PyLong_Check(object)) return read_whole_number(object, out);
  if (PyFloat_Check(object)) *out = okl_term_double(PyFloat_AS_DOUBLE(object));
  else if (PyComplex_Check(object))
    *out =
        okl_term_complex(OKL_COMPLEX_DOUBLE, PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object));
  else return !!okl_py_raise_as("ArgumentError", "expected a number, not %s", Py_TYPE(object)->tp_name);
  return true;
}

okl_term okl_py_load_number(okl_dtype dtype, const void *element) {
  union {
    uint64_t bits;
    float floats[2];
    double doubles[2];
  } raw = {0};
  size_t bytes = okl_dtype_bytes(dtype);
  memcpy(&raw, element, bytes);
  okl_term number = {.kind = OKL_TERM_NUMBER, .dtype = dtype, .as.u = raw.bits};
  if (dtype == OKL_HALF) number.as.real = okl_half_to_real((uint16_t)raw.bits);
  else if (dtype == OKL_BFLOAT16) number.as.real = okl_bfloat16_to_real((uint16_t)raw.bits);
  else if (dtype == OKL_FLOAT || dtype == OKL_COMPLEX_FLOAT)
    number = okl_term_complex(dtype, raw.floats[0], raw.floats[1]);
  else if (dtype == OKL_COMPLEX_DOUBLE) number.imaginary = raw.doubles[1];
  else if (bytes < 8 && !okl_py_is_unsigned(dtype))
    number.as.i = (int64_t)(raw.bits << (64 - 8 * bytes)) >> (64 - 8 * bytes);
  return number;
}

PyObject *okl_py_from_number(okl_term number) {
  if (okl_py_is_complex(number.dtype)) return PyComplex_FromDoubles(number.as.real, number.imaginary);
  if (okl_py_is_inexact(number.dtype)) return PyFloat_FromDouble(number.as.real);
  if (number.dtype == OKL_BOOLEAN) return PyBool_FromLong(number.as.i);
  return okl_py_is_unsigned(number.dtype) ? PyLong_FromUnsignedLongLong(number.as.u)
                                          : PyLong_FromLongLong(number.as.i);
}

PyObject *okl_py_from_integers(int count, const int64_t *integers) {
  PyObject *tuple = PyTuple_New(count);
  for (int i = 0; tuple && i < count; ++i) {
    PyObject *integer = PyLong_FromLongLong(integers[i]);
    if (integer) PyTuple_SET_ITEM(tuple, i, integer);
    else Py_CLEAR(tuple);
  }
  return tuple;
}
