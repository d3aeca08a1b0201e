/* The calls of okl/layout.h, and the base of okl.layout.Layout, which holds any value of the algebra. */
#include "lib/python/binding.h"

#include "okl/layout.h"

enum { MOST_ARGUMENTS = 4 };

typedef struct layout_object {
  PyObject ob_base;
  okl_layout value;
} layout_object;

/* ---- Python's values as the algebra's. Each gives `room` or a Layout's own value; or raises. ---- */

static const okl_layout *value_of(PyObject *object, okl_layout *room);

static const okl_layout *checked(okl_status status, const okl_layout *value) {
  if (status == OKL_OK) return value;
  okl_py_raise(status);
  return NULL;
}

static const okl_layout *number_of(PyObject *object, okl_layout *room) {
  int overflows;
  int64_t number = PyLong_AsLongLongAndOverflow(object, &overflows);
  if (number == -1 && PyErr_Occurred()) return NULL;
  if (!overflows && number != OKL_BLANK) return okl_layout_numbers(1, &number, room);
  okl_py_raise_as("ArgumentError", "%S does not fit in 64 bits", object);
  return NULL;
}

/* Items past the limit are left out, since libokl refuses that many already. */
static const okl_layout *tuple_of(PyObject *tuple, okl_layout *room) {
  int count = (int)Py_MIN(PyTuple_GET_SIZE(tuple), OKL_LAYOUT_MAX_MODES), done = 0;
  const okl_layout *items[OKL_LAYOUT_MAX_MODES], *result = NULL;
  okl_layout *rooms = PyMem_Malloc((size_t)count * sizeof *rooms);
  if (!rooms) {
    PyErr_NoMemory();
  } else if (!Py_EnterRecursiveCall(" in a layout")) {
    while (done < count && (items[done] = value_of(PyTuple_GET_ITEM(tuple, done), &rooms[done]))) ++done;
    if (done == count) result = checked(okl_layout_tuple(count, items, room), room);
    Py_LeaveRecursiveCall();
  }
  PyMem_Free(rooms);
  return result;
}

static bool is_array(PyObject *object) {
  PyObject *rank = PyObject_GetAttrString(object, "ndim");
  bool has_axes = rank && PyObject_IsTrue(rank) > 0;
  Py_XDECREF(rank);
  PyErr_Clear();
  return has_axes;
}

static const okl_layout *value_of(PyObject *object, okl_layout *room) {
  if (PyLong_Check(object)) return number_of(object, room);
  if (PyTuple_Check(object)) return tuple_of(object, room);
  if (PyObject_TypeCheck(object, &okl_py_layout_base)) return &((layout_object *)object)->value;
  if (object == Py_None) return okl_layout_numbers(1, &(int64_t){OKL_BLANK}, room);
  if (PyUnicode_Check(object)) {
    const char *text;
    return PyArg_Parse(object, "s", &text) ? checked(okl_layout_parse(text, room), room) : NULL;
  }
  if (PyList_Check(object)) {
    PyObject *tuple = PyList_AsTuple(object);
    const okl_layout *value = tuple ? tuple_of(tuple, room) : NULL;
    Py_XDECREF(tuple);
    return value;
  }
  if (!is_array(object)) return number_of(object, room);
  okl_py_raise_as("ArgumentError",
                  "an array is no layout, and only an okl.Array has tiles; see layout_of and okl.asarray");
  return NULL;
}

/* A converter for O&. */
static int to_layout(PyObject *object, okl_layout *out) {
  const okl_layout *value = value_of(object, out);
  if (value && value != out) *out = *value;
  return value != NULL;
}

/* ---- The class ---- */

/* A new object of the class, whose value a call of libokl has written to `made`. */
#define make_layout(class, call)                                                                             \
  __extension__({                                                                                            \
    PyObject *object = PyType_GenericAlloc(class, 0);                                                        \
    okl_layout *made = object ? &((layout_object *)object)->value : NULL;                                    \
    if (made && !checked(call, made)) Py_CLEAR(object);                                                      \
    object;                                                                                                  \
  })

static PyObject *apply(PyTypeObject *class, PyObject *const *args, Py_ssize_t count) {
  const char *function = count ? PyUnicode_AsUTF8(*args) : "";
  if (!function) return NULL;
  if (--count > MOST_ARGUMENTS)
    return okl_py_raise_as("ArgumentError", "%s cannot take %zd arguments", function, count);
  okl_layout rooms[MOST_ARGUMENTS];
  const okl_layout *arguments[MOST_ARGUMENTS];
  for (int i = 0; i < count; ++i)
    if (!(arguments[i] = value_of(args[1 + i], &rooms[i]))) return NULL;
  return make_layout(class, okl_layout_apply(function, (int)count, arguments, made));
}

static PyObject *layout_of(PyTypeObject *class, PyObject *argument) {
  okl_array *array;
  if (!okl_py_to_array(argument, &array)) return NULL;
  return make_layout(class, okl_py_unlocked(okl_layout_of(array, made)));
}

static PyObject *index_or_slice(layout_object *self, PyObject *args, PyObject *keywords) {
  if (keywords && PyDict_GET_SIZE(keywords))
    return PyErr_Format(PyExc_TypeError, "a layout takes no keyword arguments");
  okl_layout room;
  const okl_layout *coordinate =
      value_of(PyTuple_GET_SIZE(args) == 1 ? PyTuple_GET_ITEM(args, 0) : args, &room);
  if (!coordinate) return NULL;
  int64_t leaves[OKL_LAYOUT_MAX_MODES], index;
  for (int i = okl_layout_leaves(coordinate, OKL_LAYOUT_MAX_MODES, leaves); i--;)
    if (leaves[i] == OKL_BLANK)
      return make_layout(Py_TYPE(self), okl_layout_slice(&self->value, coordinate, made));
  okl_status status = okl_layout_index(&self->value, coordinate, &index);
  return status == OKL_OK ? PyLong_FromLongLong(index) : okl_py_raise(status);
}

static PyObject *print(layout_object *self) {
  char text[OKL_LAYOUT_TEXT_BYTES];
  return PyUnicode_FromString(okl_layout_print(&self->value, text));
}

static PyObject *compare(layout_object *self, PyObject *other, int comparison) {
  if ((comparison != Py_EQ && comparison != Py_NE) || !PyObject_TypeCheck(other, &okl_py_layout_base))
    Py_RETURN_NOTIMPLEMENTED;
  bool is_equal = okl_layout_equal(&self->value, &((layout_object *)other)->value);
  return PyBool_FromLong(is_equal == (comparison == Py_EQ));
}

static PyObject *describe(layout_object *self, PyObject *Py_UNUSED(args)) {
  okl_layout_info info;
  okl_status status = okl_layout_describe(&self->value, &info);
  return status == OKL_OK
             ? okl_py_from_integers(4, (int64_t[]){info.rank, info.size, info.cosize, info.offset})
             : okl_py_raise(status);
}

static PyObject *list_indices(layout_object *self, PyObject *buffer) {
  Py_buffer out;
  if (!PyArg_Parse(buffer, "w*", &out)) return NULL;
  okl_status status = okl_layout_indices(&self->value, 0, out.len / (Py_ssize_t)sizeof(int64_t), out.buf);
  PyBuffer_Release(&out);
  return okl_py_none(status);
}

static PyObject *draw(layout_object *self, PyObject *args) {
  int is_svg;
  PyObject *threads;
  okl_layout tile;
  if (!PyArg_ParseTuple(args, "pO", &is_svg, &threads) || !to_layout(threads, &tile)) return NULL;
  char *text;
  okl_status status = okl_layout_draw(&self->value, threads == Py_None ? NULL : &tile,
                                      is_svg ? OKL_LAYOUT_SVG : OKL_LAYOUT_TABLE, &text);
  return okl_py_text(status, text);
}

PyTypeObject okl_py_layout_base = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "okl._okl.LayoutBase",
    .tp_basicsize = sizeof(layout_object),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_call = (ternaryfunc)index_or_slice,
    .tp_str = (reprfunc)print,
    .tp_richcompare = (richcmpfunc)compare,
    .tp_methods = (PyMethodDef[]){OKL_PY_METHOD("_apply", apply, METH_CLASS | METH_FASTCALL),
                                  OKL_PY_METHOD("_of", layout_of, METH_CLASS | METH_O),
                                  OKL_PY_METHOD("_describe", describe, METH_NOARGS),
                                  OKL_PY_METHOD("_list", list_indices, METH_O),
                                  OKL_PY_METHOD("_draw", draw, METH_VARARGS),
                                  {0}},
};

/* ---- Arrays ---- */

OKL_PY_DEFINE(cut_array) {
  okl_array *array;
  okl_layout how, which;
  int is_tile;
  if (!PyArg_ParseTuple(args, "O&O&O&p", okl_py_to_array, &array, to_layout, &how, to_layout, &which,
                        &is_tile))
    return NULL;
  return okl_py_compute((is_tile ? okl_array_tile : okl_array_partition)(array, &how, &which, &made));
}

OKL_PY_DEFINE(see_through_layout) {
  okl_array *array;
  okl_layout layout;
  int is_view;
  if (!PyArg_ParseTuple(args, "O&O&p", okl_py_to_array, &array, to_layout, &layout, &is_view)) return NULL;
  return okl_py_compute((is_view ? okl_layout_view : okl_layout_gather)(array, &layout, &made));
}

OKL_PY_DEFINE(scatter_through_layout) {
  okl_array *array, *source;
  okl_layout layout;
  if (!PyArg_ParseTuple(args, "O&O&O&", okl_py_to_array, &array, to_layout, &layout, okl_py_to_array,
                        &source))
    return NULL;
  return okl_py_none(okl_py_unlocked(okl_layout_scatter(array, &layout, okl_term_of(source))));
}

PyMethodDef okl_py_layout_functions[] = {
    OKL_PY_FUNCTION(cut_array),
    OKL_PY_FUNCTION(see_through_layout),
    OKL_PY_FUNCTION(scatter_through_layout),
    {0},
};
