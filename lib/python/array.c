/* The base of okl.Array: its life and its attributes. */
#include "lib/python/binding.h"

#include <structmember.h>

/* A pass over this many elements costs more than a proof that it can be put off, or giving up the GIL. */
enum { LARGE = 1 << 15 };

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

okl_py_array *okl_py_new_array(okl_array *handle, okl_device *device, okl_dtype dtype, const okl_shape *shape,
                               int64_t count) {
  okl_py_array *self = (okl_py_array *)okl_py_array_type->tp_alloc(okl_py_array_type, 0);
  if (!self) {
    okl_array_free(handle);
    return NULL;
  }
  self->handle = handle;
  self->device = device;
  self->dtype = dtype;
  self->shape = *shape;
  self->count = count;
  return self;
}

PyObject *okl_py_publish(okl_status status, okl_array *array) {
  okl_array_info info = okl_array_describe(array);
  if (status == OKL_OK && info.is_lazy) /* This may evaluate it. */
    status = info.count < LARGE ? okl_array_hold(array) : okl_py_unlocked(okl_array_hold(array));
  if (status != OKL_OK) {
    okl_py_raise(status);
    okl_array_free(array);
    return NULL;
  }
  okl_py_array *self = okl_py_new_array(array, info.device, info.dtype, &info.shape, info.count);
  if (self && info.is_lazy && info.is_shared && !settle_shared(self)) Py_CLEAR(self);
  return (PyObject *)self;
}

static void deallocate(okl_py_array *self) {
  if (self->views) okl_py_free_views(self->views);
  if (self->memory) okl_memory_free(self->memory);
  okl_array_free(self->handle);
  Py_TYPE(self)->tp_free(self);
  okl_py_repay_loans();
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
    .tp_as_mapping = &okl_py_indexing,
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
