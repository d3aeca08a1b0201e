/* The bases of okl.Kernel and okl.Function, and building and tuning. */
#include "lib/python/binding.h"

#include "okl/tune.h"

#include <structmember.h>

/* ---- Kernels ---- */

static void free_kernel(okl_py_kernel *self) {
  okl_py_unlocked((okl_kernel_free(self->handle), OKL_OK)); /* It waits for the compile. */
  PyMem_Free(self->parameters);
  Py_TYPE(self)->tp_free(self);
}

static PyObject *list_parameters(okl_py_kernel *self, PyObject *Py_UNUSED(args)) {
  PyObject *list = PyTuple_New(self->count);
  for (int i = 0; list && i < self->count; ++i) {
    const okl_parameter_info *at = &self->parameters[i];
    PyObject *item = Py_BuildValue("ssNNkn", at->name, at->type, PyBool_FromLong(at->is_memory),
                                   PyBool_FromLong(at->read_only), okl_dtype_scalar(at->dtype),
                                   okl_dtype_bytes(at->dtype));
    if (item) PyTuple_SET_ITEM(list, i, item);
    else Py_CLEAR(list);
  }
  return list;
}

PyTypeObject okl_py_kernel_base = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "okl._okl.KernelBase",
    .tp_basicsize = sizeof(okl_py_kernel),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_dealloc = (destructor)free_kernel,
    .tp_call = okl_py_call_kernel,
    .tp_methods = (PyMethodDef[]){OKL_PY_METHOD("_list_parameters", list_parameters, METH_NOARGS),
                                  OKL_PY_METHOD("_launch", okl_py_launch, METH_VARARGS),
                                  {0}},
};

typedef struct request {
  PyTypeObject *type;
  okl_device *device;
  okl_input input;
  const char *name;
  okl_json *properties;
} request;

/* The caller frees the properties. */
static bool read_request(PyObject *tuple, request *out) {
  const char *properties;
  if (!PyArg_ParseTuple(tuple, "O!O&yzss", &PyType_Type, &out->type, okl_py_to_device, &out->device,
                        &out->input.path, &out->input.text, &out->name, &properties))
    return false;
  if (!*out->input.path && out->input.text) out->input.path = NULL;
  okl_status status = okl_json_parse(properties, &out->properties);
  return status == OKL_OK || okl_py_raise(status);
}

/* Takes over `kernel`. Unless `count` is -1, the parameters past that many are the arrays' sizes. */
static PyObject *publish(okl_status status, okl_kernel *kernel, const request *asked, int count) {
  okl_json_free(asked->properties);
  if (status != OKL_OK) return okl_py_raise(status);
  okl_py_kernel *self =
      (okl_py_kernel *)(okl_kernel_is_native(kernel)
                            ? okl_py_raise_as("UnsupportedError", "Python cannot call native kernels")
                            : asked->type->tp_alloc(asked->type, 0));
  if (!self) {
    okl_kernel_free(kernel);
    return NULL;
  }
  self->handle = kernel;
  self->passes_sizes = count >= 0;
  self->count = self->passes_sizes ? count : okl_kernel_parameter_count(kernel);
  self->is_on_host = !okl_device_describe(asked->device).separate_memory;
  if (!(self->parameters = PyMem_New(okl_parameter_info, (size_t)self->count + 1))) {
    Py_DECREF(self);
    return PyErr_NoMemory();
  }
  for (int i = 0; i < self->count; ++i) okl_kernel_parameter(kernel, i, &self->parameters[i]);
  return (PyObject *)self;
}

OKL_PY_DEFINE(build) {
  PyObject *tuple;
  int count;
  request asked;
  if (!PyArg_ParseTuple(args, "O!i", &PyTuple_Type, &tuple, &count) || !read_request(tuple, &asked))
    return NULL;
  okl_kernel *kernel;
  okl_status status =
      okl_py_unlocked(okl_kernel_build(asked.device, asked.input, asked.name, asked.properties, &kernel));
  return publish(status, kernel, &asked, count);
}

OKL_PY_DEFINE(tune) {
  PyObject *tuple, *objects;
  if (!PyArg_ParseTuple(args, "O!O!", &PyTuple_Type, &tuple, &PyTuple_Type, &objects)) return NULL;
  if (PyTuple_GET_SIZE(objects) > OKL_PY_MOST_ARGUMENTS)
    return okl_py_raise_as("ArgumentError", "there are too many arguments");
  int count = (int)PyTuple_GET_SIZE(objects);
  okl_term numbers[count + 1];
  okl_argument arguments[count + 1];
  for (int i = 0; i < count; ++i)
    if (!okl_py_to_argument(PyTuple_GET_ITEM(objects, i), &numbers[i], &arguments[i])) return NULL;
  request asked;
  if (!read_request(tuple, &asked)) return NULL;
  okl_kernel *kernel;
  okl_tuning *report = NULL;
  okl_status status = okl_py_unlocked(
      okl_tune(asked.device, asked.input, asked.name, asked.properties, count, arguments, &kernel, &report));
  PyObject *winner = publish(status, kernel, &asked, -1);
  PyObject *result = winner ? Py_BuildValue("Ns", winner, report->winner->defines) : NULL;
  okl_tuning_free(report);
  return result;
}

PyMethodDef okl_py_kernel_functions[] = {OKL_PY_FUNCTION(build), OKL_PY_FUNCTION(tune), {0}};

/* ---- Python functions ---- */

static PyObject *new_dispatcher(PyTypeObject *type, PyObject *Py_UNUSED(args),
                                PyObject *Py_UNUSED(keywords)) {
  okl_py_dispatcher *self = (okl_py_dispatcher *)type->tp_alloc(type, 0);
  if (self && !(self->kernels = PyDict_New())) Py_CLEAR(self);
  return (PyObject *)self;
}

static void free_dispatcher(okl_py_dispatcher *self) {
  Py_XDECREF(self->kernels);
  Py_TYPE(self)->tp_free(self);
}

PyTypeObject okl_py_dispatcher_base = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "okl._okl.DispatcherBase",
    .tp_basicsize = sizeof(okl_py_dispatcher),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = new_dispatcher,
    .tp_dealloc = (destructor)free_dispatcher,
    .tp_call = okl_py_call_dispatcher,
    .tp_members =
        (PyMemberDef[]){{"_count", T_INT, offsetof(okl_py_dispatcher, count), 0, NULL},
                        {"_kernels", T_OBJECT, offsetof(okl_py_dispatcher, kernels), READONLY, NULL},
                        {0}},
};
