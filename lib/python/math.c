/* The element-wise functions and the reductions. Each one's `self` is its okl_op or okl_reduction. */
#include "lib/python/binding.h"

static PyObject *apply(PyObject *self, PyObject *const *args, Py_ssize_t count) {
  okl_op op = (okl_op)PyLong_AsLong(self);
  if (count != okl_op_arity(op))
    return okl_py_raise_as("ArgumentError", "%s takes %d argument%s but was given %zd", okl_op_name(op),
                           okl_op_arity(op), okl_op_arity(op) > 1 ? "s" : "", count);
  PyObject *result = okl_py_apply(op, args);
  if (result != Py_NotImplemented) return result;
  Py_DECREF(result);
  return okl_py_raise_as("ArgumentError", "%s takes only arrays and numbers", okl_op_name(op));
}

typedef struct options {
  okl_axes axes;
  int keeps_axes;
  okl_dtype dtype;
} options;

static bool read_option(okl_reduction how, PyObject *name, PyObject *value, options *out) {
  if (!PyUnicode_CompareWithASCIIString(name, "axis")) return okl_py_to_axes(value, &out->axes);
  if (!PyUnicode_CompareWithASCIIString(name, "keepdims"))
    return (out->keeps_axes = PyObject_IsTrue(value)) >= 0;
  if (how > OKL_REDUCE_PROD || PyUnicode_CompareWithASCIIString(name, "dtype"))
    return okl_py_raise_as("ArgumentError", "the reduction has no argument %R", name);
  PyObject *code = okl_py_hook("dtype_code", "(O)", value);
  bool is_read = code && okl_py_to_dtype(code, &out->dtype);
  Py_XDECREF(code);
  return is_read;
}

static PyObject *reduce(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *names) {
  okl_reduction how = (okl_reduction)PyLong_AsLong(self);
  if (count != 1)
    return okl_py_raise_as("ArgumentError", "a reduction takes one array, then axis= and keepdims=");
  options given = {.axes = OKL_ALL_AXES};
  for (Py_ssize_t i = 0; names && i < PyTuple_GET_SIZE(names); ++i)
    if (!read_option(how, PyTuple_GET_ITEM(names, i), args[1 + i], &given)) return NULL;
  PyObject *array = okl_py_as_array(args[0]) ? Py_NewRef(args[0]) : okl_py_hook("asarray", "(O)", args[0]);
  if (!array) return NULL;
  const okl_array *handle = ((okl_py_array *)array)->handle;
  PyObject *result =
      okl_py_compute(okl_array_reduce(how, handle, given.axes, given.keeps_axes, given.dtype, &made));
  Py_DECREF(array);
  return result;
}

/* Python keeps pointers into this for good. */
typedef struct definition {
  PyMethodDef method;
  char doc[96];
} definition;

static bool add(PyObject *math, definition *place, PyMethodDef method, int code, const char *parameters) {
  snprintf(place->doc, sizeof place->doc, "%s(%s)\n--\n\n", method.ml_name, parameters);
  place->method = method;
  place->method.ml_doc = place->doc;
  PyObject *self = PyLong_FromLong(code), *home = PyUnicode_FromString("okl");
  PyObject *function = self && home ? PyCFunction_NewEx(&place->method, self, home) : NULL;
  bool is_added = function && !PyDict_SetItemString(math, method.ml_name, function);
  Py_XDECREF(function);
  Py_XDECREF(home);
  Py_XDECREF(self);
  return is_added;
}

PyObject *okl_py_make_math(void) {
  static const char *const reductions[] = {[OKL_REDUCE_SUM] = "sum",
                                           [OKL_REDUCE_PROD] = "prod",
                                           [OKL_REDUCE_MIN] = "min",
                                           [OKL_REDUCE_MAX] = "max",
                                           [OKL_REDUCE_ARGMIN] = "argmin",
                                           [OKL_REDUCE_ARGMAX] = "argmax",
                                           [OKL_REDUCE_MEAN] = "mean",
                                           [OKL_REDUCE_ANY] = "any",
                                           [OKL_REDUCE_ALL] = "all",
                                           [OKL_REDUCE_COUNT_NONZERO] = "count_nonzero",
                                           [OKL_REDUCE_FIND_FIRST] = "find_first",
                                           [OKL_REDUCE_FIND_LAST] = "find_last"};
  static const char *const operands[] = {NULL, "x, /", "x1, x2, /", "x1, x2, x3, /"};
  static definition definitions[OKL_OP_WHERE + 1 + OKL_REDUCE_FIND_LAST + 1];
  definition *next = definitions;
  PyObject *math = PyDict_New();
  for (int op = 0; math && op <= OKL_OP_WHERE; ++op)
    if (!add(math, next++, (PyMethodDef)OKL_PY_METHOD(okl_op_name(op), apply, METH_FASTCALL), op,
             op == OKL_OP_WHERE ? "condition, x1, x2, /" : operands[okl_op_arity(op)]))
      Py_CLEAR(math);
  for (int how = 0; math && how <= OKL_REDUCE_FIND_LAST; ++how)
    if (!add(math, next++, (PyMethodDef)OKL_PY_METHOD(reductions[how], reduce, METH_FASTCALL | METH_KEYWORDS),
             how,
             how <= OKL_REDUCE_PROD ? "x, /, *, axis=None, dtype=None, keepdims=False"
                                    : "x, /, *, axis=None, keepdims=False"))
      Py_CLEAR(math);
  return math;
}
