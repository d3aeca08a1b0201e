/* The base of okl.Array: its life, its attributes and basic indexing. */
#include "lib/python/binding.h"

#include <structmember.h>

/* A pass over this many elements costs more than a proof that it can be put off, or giving up the GIL. */
enum { LARGE = 1 << 15 };
enum { MOST_INDICES = 2 * OKL_MAX_RANK + 1 };

PyTypeObject *okl_py_array_type;

/* ---- Life ---- */

/* Another library may write what a lazy result reads as soon as it runs. */
static bool settle_shared(okl_py_array *self) {
  int is_used_at_once = okl_py_is_used_at_once(self->count >= LARGE);
  self->is_temporary = is_used_at_once > 0;
  if (is_used_at_once) return self->is_temporary;
  okl_status status =
      okl_py_unlocked(okl_array_evaluate(self->handle) ?: okl_stream_finish(okl_device_stream(self->device)));
  return status == OKL_OK || okl_py_raise(status);
}

PyObject *okl_py_publish(okl_status status, okl_array *array) {
  okl_array_info info = okl_array_describe(array);
  if (status == OKL_OK && info.is_lazy) /* This may evaluate it. */
    status = info.count < LARGE ? okl_array_hold(array) : okl_py_unlocked(okl_array_hold(array));
  okl_py_array *self = (okl_py_array *)(status == OKL_OK ? okl_py_array_type->tp_alloc(okl_py_array_type, 0)
                                                         : okl_py_raise(status));
  if (!self) {
    okl_array_free(array);
    return NULL;
  }
  self->handle = array;
  self->device = info.device;
  self->dtype = info.dtype;
  self->shape = info.shape;
  self->count = info.count;
  if (info.is_lazy && info.is_shared && !settle_shared(self)) Py_CLEAR(self);
  return (PyObject *)self;
}

static void deallocate(okl_py_array *self) {
  okl_memory_free(self->memory);
  okl_array_free(self->handle);
  Py_TYPE(self)->tp_free(self);
  okl_py_repay_loans();
}

/* ---- Indexing ---- */

static bool read_bound(PyObject *bound, int64_t *out) {
  *out = bound == Py_None ? OKL_OMITTED : Py_MAX(PyNumber_AsSsize_t(bound, NULL), -INT64_MAX);
  return *out != -1 || !PyErr_Occurred();
}

typedef enum key_kind { KEY_FAILED = -1, KEY_OTHER, KEY_BASIC } key_kind;

static key_kind read_index(PyObject *item, okl_index *out) {
  *out = (okl_index){.kind = item == Py_None ? OKL_INDEX_NEW_AXIS : OKL_INDEX_REST};
  if (item == Py_None || item == Py_Ellipsis) return KEY_BASIC;
  const PySliceObject *slice = PySlice_Check(item) ? (PySliceObject *)item : NULL;
  if (!slice && !PyLong_CheckExact(item)) return KEY_OTHER;
  out->kind = slice ? OKL_INDEX_RANGE : OKL_INDEX_AT;
  bool is_read = slice ? read_bound(slice->start, &out->start) && read_bound(slice->stop, &out->stop) &&
                             read_bound(slice->step, &out->step)
                       : read_bound(item, &out->start);
  return is_read ? KEY_BASIC : KEY_FAILED;
}

/* *is_element says that the key is an integer for each axis. */
static key_kind view_by_key(const okl_py_array *self, PyObject *key, okl_array **out, bool *is_element) {
  bool is_tuple = PyTuple_CheckExact(key);
  Py_ssize_t count = is_tuple ? PyTuple_GET_SIZE(key) : 1;
  if (count > MOST_INDICES) return KEY_OTHER;
  okl_index indices[MOST_INDICES];
  *is_element = count == self->shape.rank;
  for (Py_ssize_t i = 0; i < count; ++i) {
    key_kind kind = read_index(is_tuple ? PyTuple_GET_ITEM(key, i) : key, &indices[i]);
    if (kind != KEY_BASIC) return kind;
    *is_element &= indices[i].kind == OKL_INDEX_AT;
  }
  if (okl_array_slice(self->handle, (int)count, indices, out) == OKL_OK) return KEY_BASIC;
  okl_py_raise_as("IndexingError", "%s", okl_error_message());
  return KEY_FAILED;
}

static PyObject *get_item(okl_py_array *self, PyObject *key) {
  okl_array *view;
  bool is_element;
  key_kind kind = view_by_key(self, key, &view, &is_element);
  if (kind != KEY_BASIC) return kind == KEY_OTHER ? okl_py_hook("get_item", "OO", self, key) : NULL;
  if (!is_element) return okl_py_publish(OKL_OK, view);
  /* As in NumPy one element is a value and no view, so that `x[0], x[1] = x[1], x[0]` swaps. */
  PyObject *element = okl_py_make(okl_array_cast(okl_term_array(view), self->dtype, &made));
  okl_array_free(view);
  return element;
}

static int set_item(okl_py_array *self, PyObject *key, PyObject *value) {
  if (!value) {
    okl_py_raise_as("ArgumentError", "an array's elements cannot be deleted");
    return -1;
  }
  if (key == Py_Ellipsis) return okl_py_assign(self, self->handle, value);
  okl_array *view;
  bool is_element;
  key_kind kind = view_by_key(self, key, &view, &is_element);
  if (kind != KEY_BASIC) {
    PyObject *none = kind == KEY_OTHER ? okl_py_hook("set_item", "OOO", self, key, value) : NULL;
    Py_XDECREF(none);
    return none ? 0 : -1;
  }
  int outcome = okl_py_assign(self, view, value);
  okl_array_free(view);
  return outcome;
}

static Py_ssize_t get_length(okl_py_array *self) {
  if (self->shape.rank) return self->shape.size[0];
  okl_py_raise_as("ArgumentError", "an array with no axes has no length");
  return -1;
}

/* ---- Attributes and methods ---- */

static PyObject *get_shape(okl_py_array *self, void *Py_UNUSED(context)) {
  return okl_py_from_integers(self->shape.rank, self->shape.size);
}

static PyObject *get_transpose(okl_py_array *self, void *Py_UNUSED(context)) {
  return okl_py_make(okl_array_transpose(self->handle, OKL_ALL_AXES, &made));
}

static PyObject *get_only_item(okl_py_array *self, PyObject *Py_UNUSED(args)) {
  if (self->count != 1)
    return okl_py_raise_as("ArgumentError", "an array of %lld elements is not one number",
                           (long long)self->count);
  double element[2];
  okl_status status = okl_py_unlocked(okl_array_read(self->handle, self->dtype, element));
  return status == OKL_OK ? okl_py_from_number(okl_py_load_number(self->dtype, element))
                          : okl_py_raise(status);
}

static PyObject *open_array(okl_py_array *self, PyObject *writes) {
  okl_array_access access = writes == Py_True ? OKL_ARRAY_WRITE : OKL_ARRAY_READ;
  return okl_py_none(okl_py_unlocked(okl_array_open(self->handle, access, NULL)));
}

static PyObject *describe(okl_py_array *self, PyObject *Py_UNUSED(args)) {
  okl_array_info info = okl_array_describe(self->handle);
  size_t start = 0;
  void *base = info.memory ? okl_memory_unwrap(info.memory, &start) : NULL;
  return Py_BuildValue("NNNNkN", PyBool_FromLong(info.is_lazy), PyBool_FromLong(info.read_only),
                       PyBool_FromLong(info.is_c_contiguous), PyLong_FromVoidPtr(base),
                       start + (size_t)info.offset * okl_dtype_bytes(info.dtype),
                       okl_py_from_integers(info.shape.rank, info.strides));
}

static PyObject *print(okl_py_array *self) {
  char *text = NULL;
  okl_status status = okl_py_unlocked(okl_array_print(self->handle, &text));
  return okl_py_text(status, text);
}

PyTypeObject okl_py_array_base = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "okl._okl.ArrayBase",
    .tp_basicsize = sizeof(okl_py_array),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_dealloc = (destructor)deallocate,
    .tp_str = (reprfunc)print,
    .tp_richcompare = okl_py_compare,
    .tp_as_number = &okl_py_operators,
    .tp_as_buffer = &okl_py_buffer_procs,
    .tp_as_mapping = &(PyMappingMethods){(lenfunc)get_length, (binaryfunc)get_item, (objobjargproc)set_item},
    .tp_getset = (PyGetSetDef[]){{.name = "shape", .get = (getter)get_shape},
                                 {.name = "T", .get = (getter)get_transpose},
                                 {0}},
    .tp_members = (PyMemberDef[]){{"ndim", T_INT, offsetof(okl_py_array, shape.rank), READONLY, NULL},
                                  {"size", T_LONGLONG, offsetof(okl_py_array, count), READONLY, NULL},
                                  {"_dtype", T_ULONGLONG, offsetof(okl_py_array, dtype), READONLY, NULL},
                                  {"_device", T_ULONG, offsetof(okl_py_array, device), READONLY, NULL},
                                  {0}},
    .tp_methods = (PyMethodDef[]){OKL_PY_METHOD("item", get_only_item, METH_NOARGS),
                                  OKL_PY_METHOD("_open", open_array, METH_O),
                                  OKL_PY_METHOD("_describe", describe, METH_NOARGS),
                                  {0}},
};
