/* A kernel's call. Numbers, and contiguous arrays that the device sees, go straight to the launch. For the
 * rest Python's _call makes such arguments, and calls again. */
#include "lib/python/binding.h"

#include "okl/graph.h"

PyObject *okl_py_named_type;

typedef enum operand_kind { NUMBER, ARRAY, BUFFER, NOTHING, OTHER } operand_kind;

typedef struct operand {
  operand_kind kind;
  okl_dtype dtype;
  int rank;
  const int64_t *sizes;
  okl_term number;
  okl_py_array *array;
  Py_buffer view;      /* If its `obj` is set. */
  okl_memory *wrapped; /* A memory that was made for the call. */
  okl_named_argument named;
} operand;

/* ---- Looking at the arguments ---- */

static void inspect_buffer(PyObject *object, operand *out) {
  if (PyObject_GetBuffer(object, &out->view, PyBUF_RECORDS_RO)) {
    PyErr_Clear();
    return;
  }
  out->dtype = okl_py_buffer_dtype(&out->view);
  out->rank = out->view.ndim;
  out->sizes = out->view.shape;
  bool is_scalar = !out->rank && out->view.readonly && !Py_TYPE(object)->tp_iter; /* One of NumPy's. */
  out->kind = out->dtype && is_scalar ? NUMBER : BUFFER;
  if (out->kind == NUMBER) out->number = okl_py_load_number(out->dtype, out->view.buf);
}

static bool inspect(PyObject *object, operand *out) {
  out->kind = object == Py_None ? NOTHING : OTHER;
  out->dtype = out->rank = 0;
  out->view.obj = NULL;
  out->wrapped = NULL;
  out->named.name = NULL;
  if ((out->array = okl_py_as_array(object))) {
    out->kind = ARRAY;
    out->dtype = out->array->dtype;
    out->rank = out->array->shape.rank;
    out->sizes = out->array->shape.size;
  } else if (okl_py_is_number(object)) {
    if (!okl_py_to_number(object, &out->number)) return false;
    out->kind = NUMBER;
    out->dtype = out->number.dtype;
  } else if (PyObject_CheckBuffer(object)) {
    inspect_buffer(object, out);
  } else if ((PyObject *)Py_TYPE(object) == okl_py_named_type) {
    return inspect(PyTuple_GET_ITEM(object, 1), out) &&
           (out->named.name = PyUnicode_AsUTF8(PyTuple_GET_ITEM(object, 0)));
  }
  return true;
}

static void release(int count, operand *operands) {
  for (operand *at = operands; at < operands + count; ++at) {
    if (at->wrapped) okl_memory_free(at->wrapped);
    if (at->view.obj) PyBuffer_Release(&at->view);
  }
}

static bool inspect_all(PyObject *args, operand *operands) {
  for (int i = 0; i < PyTuple_GET_SIZE(args); ++i) {
    if (inspect(PyTuple_GET_ITEM(args, i), &operands[i])) continue;
    release(i + 1, operands);
    return false;
  }
  return true;
}

/* ---- Passing them ---- */

static okl_argument number_argument(const okl_term *number) {
  _Static_assert(offsetof(okl_term, imaginary) == offsetof(okl_term, as) + sizeof(double),
                 "the parts adjoin");
  if (okl_py_is_complex(number->dtype)) return okl_arg_bytes(&number->as, 2 * sizeof(double));
  if (okl_py_is_inexact(number->dtype)) return okl_arg_real(number->as.real);
  return okl_py_is_unsigned(number->dtype) ? okl_arg_unsigned(number->as.u) : okl_arg_signed(number->as.i);
}

/* Whether it is stored in C order, once it is evaluated. If so, it has its `memory`. */
static bool is_packed(okl_py_array *array) {
  if (array->memory) return true;
  okl_array_info info = okl_array_describe(array->handle);
  if (info.is_lazy) return okl_py_unlocked(okl_array_evaluate(array->handle)) == OKL_OK && is_packed(array);
  return info.is_c_contiguous && okl_array_memory(array->handle, OKL_ARRAY_READ, &array->memory) == OKL_OK;
}

bool okl_py_to_argument(PyObject *object, okl_term *room, okl_argument *out) {
  okl_py_array *array = okl_py_as_array(object);
  if (array && !is_packed(array)) return okl_py_raise_as("ArgumentError", "the array is not contiguous");
  if (!array && object != Py_None && !okl_py_to_number(object, room)) return false;
  *out = array || object == Py_None ? okl_arg_memory(array ? array->memory : NULL) : number_argument(room);
  return true;
}

/* Bytes can stand for structs of mixed members, which no array's type describes. */
static okl_dtype passed_dtype(const okl_parameter_info *parameter, const operand *given) {
  return given->dtype == OKL_UINT8 && !okl_dtype_scalar(parameter->dtype) ? OKL_BYTE : given->dtype;
}

static bool pass_buffer(const okl_py_kernel *kernel, const okl_parameter_info *parameter, operand *given,
                        okl_argument *out) {
  const Py_buffer *view = &given->view;
  if (!PyBuffer_IsContiguous(view, 'C')) return false;
  if (!parameter->is_memory) { /* A struct or vector. */
    *out = okl_arg_bytes(view->buf, (uint32_t)Py_MIN(view->len, UINT32_MAX));
    okl_dtype scalar = okl_dtype_scalar(parameter->dtype);
    return scalar != parameter->dtype &&
           (!scalar || given->dtype == scalar || given->dtype == OKL_UINT8 || !given->dtype);
  }
  if (!kernel->is_on_host || !given->dtype || (view->readonly && !parameter->read_only) ||
      !okl_py_is_aligned(view->buf, given->dtype))
    return false;
  okl_memory_wrap(okl_kernel_device(kernel->handle), passed_dtype(parameter, given),
                  (size_t)(view->len / view->itemsize), view->buf, &given->wrapped);
  *out = okl_arg_memory(given->wrapped);
  return given->wrapped;
}

static bool pass(const okl_py_kernel *kernel, const okl_parameter_info *parameter, operand *given,
                 okl_argument *out) {
  switch (given->kind) {
  case NUMBER: *out = number_argument(&given->number); return true;
  case NOTHING: *out = okl_arg_memory(NULL); return true;
  case BUFFER: return pass_buffer(kernel, parameter, given, out);
  case ARRAY:
    if (!parameter->is_memory || !is_packed(given->array)) return false;
    if (!passed_dtype(parameter, given)) okl_memory_cast(given->array->memory, OKL_BYTE, &given->wrapped);
    *out = okl_arg_memory(given->wrapped ? given->wrapped : given->array->memory);
    return true;
  default: return false;
  }
}

/* Returns how many arguments that makes, or -1 if some operand cannot be passed as it is. */
static int pass_all(const okl_py_kernel *kernel, operand *operands, okl_argument *arguments) {
  int count = kernel->count;
  for (int i = 0; i < kernel->count; ++i) {
    operand *given = &operands[i];
    if (!pass(kernel, &kernel->parameters[i], given, &arguments[i])) return -1;
    if (given->named.name) {
      given->named.value = arguments[i];
      arguments[i] = okl_arg_named(&given->named);
    }
    for (int axis = 0; kernel->passes_sizes && axis < given->rank && count < OKL_PY_MOST_ARGUMENTS; ++axis)
      arguments[count++] = okl_arg_signed(given->sizes[axis]);
  }
  return count;
}

/* ---- Launching ---- */

/* What prepared the arguments went to the current stream. */
static okl_status follow_current(okl_stream *stream) {
  okl_stream *current = okl_device_stream(okl_stream_device(stream));
  okl_event *ready = NULL;
  okl_status status = stream == current ? OKL_OK : okl_event_record(current, &ready);
  if (ready) status = okl_stream_follow(stream, ready);
  okl_event_free(ready);
  return status;
}

static okl_status launch(const okl_py_kernel *kernel, okl_stream *stream, const operand *operands, int count,
                         const okl_argument *arguments) {
  for (int i = 0; i < kernel->count; ++i) {
    if (operands[i].kind != ARRAY || kernel->parameters[i].read_only) continue;
    okl_status status = okl_array_open(operands[i].array->handle, OKL_ARRAY_WRITE, NULL);
    if (status == OKL_OK) continue;
    okl_set_message("kernel '%s', parameter '%s': %s", okl_kernel_name(kernel->handle),
                    kernel->parameters[i].name, okl_error_message());
    return status;
  }
  okl_status status = stream ? follow_current(stream) : OKL_OK;
  return status == OKL_OK ? okl_launch_array_on(stream, NULL, kernel->handle, count, arguments) : status;
}

/* Gives NotImplemented if some operand cannot be passed as it is. */
static PyObject *try_launch(const okl_py_kernel *kernel, okl_stream *stream, operand *operands) {
  okl_argument arguments[OKL_PY_MOST_ARGUMENTS];
  int count = pass_all(kernel, operands, arguments);
  if (count < 0) Py_RETURN_NOTIMPLEMENTED;
  return okl_py_none(okl_py_unlocked(launch(kernel, stream, operands, count, arguments)));
}

static PyObject *call_slowly(PyObject *self, PyObject *args, PyObject *keywords) {
  return PyObject_CallMethod(self, "_call", "OO", args, keywords ? keywords : Py_None);
}

static PyObject *call_on(const okl_py_kernel *kernel, okl_stream *stream, PyObject *args) {
  if (PyTuple_GET_SIZE(args) != kernel->count) Py_RETURN_NOTIMPLEMENTED;
  operand operands[kernel->count + 1];
  if (!inspect_all(args, operands)) return NULL;
  PyObject *result = try_launch(kernel, stream, operands);
  release(kernel->count, operands);
  return result;
}

PyObject *okl_py_launch(PyObject *kernel, PyObject *args) {
  okl_stream *stream;
  PyObject *arguments;
  if (!PyArg_ParseTuple(args, "O&O!", okl_py_to_stream, &stream, &PyTuple_Type, &arguments)) return NULL;
  return call_on((okl_py_kernel *)kernel, stream, arguments);
}

PyObject *okl_py_call_kernel(PyObject *kernel, PyObject *args, PyObject *keywords) {
  PyObject *result = keywords && PyDict_GET_SIZE(keywords) ? Py_NewRef(Py_NotImplemented)
                                                           : call_on((okl_py_kernel *)kernel, NULL, args);
  if (result != Py_NotImplemented) return result;
  Py_DECREF(result);
  return call_slowly(kernel, args, keywords);
}

/* ---- Python functions, which have a kernel for each device and types of arguments ---- */

static PyObject *make_key(int count, const operand *operands) {
  const okl_device *device = NULL;
  char key[sizeof(void *) + 2 * (size_t)count], *end = key + sizeof(void *);
  for (const operand *at = operands; at < operands + count; ++at) {
    if (at->kind == ARRAY && !device) device = at->array->device;
    bool is_number = at->kind == NUMBER;
    bool is_natural = is_number && !at->named.name && !okl_py_is_inexact(at->dtype) && at->number.as.i >= 0;
    *end++ = (char)(at->dtype | (is_number && at->view.obj) << 4 | is_natural << 5);
    *end++ = (char)(at->kind == ARRAY || at->kind == BUFFER ? at->rank : -1 - (int)at->kind);
  }
  memcpy(key, (void *)&device, sizeof(void *));
  return PyBytes_FromStringAndSize(key, end - key);
}

static PyObject *dispatch(okl_py_dispatcher *self, PyObject *args, const operand *operands) {
  PyObject *key = make_key((int)PyTuple_GET_SIZE(args), operands);
  if (!key) return NULL;
  PyObject *kernel = Py_XNewRef(PyDict_GetItem(self->kernels, key));
  if (!kernel && (kernel = PyObject_CallMethod((PyObject *)self, "_specialize", "(O)", args)) &&
      PyDict_SetItem(self->kernels, key, kernel))
    Py_CLEAR(kernel);
  Py_DECREF(key);
  return kernel;
}

static bool are_known(int count, const operand *operands) {
  for (int i = 0; i < count; ++i)
    if (!operands[i].dtype) return false;
  return true;
}

PyObject *okl_py_call_dispatcher(PyObject *dispatcher, PyObject *args, PyObject *keywords) {
  okl_py_dispatcher *self = (okl_py_dispatcher *)dispatcher;
  int count = self->count;
  if ((keywords && PyDict_GET_SIZE(keywords)) || PyTuple_GET_SIZE(args) != count)
    return call_slowly(dispatcher, args, keywords);
  operand operands[count + 1];
  if (!inspect_all(args, operands)) return NULL;
  PyObject *result = Py_NotImplemented;
  if (are_known(count, operands)) {
    PyObject *kernel = dispatch(self, args, operands);
    result = kernel ? try_launch((okl_py_kernel *)kernel, NULL, operands) : NULL;
    Py_XDECREF(kernel);
  } else {
    Py_INCREF(result);
  }
  release(count, operands);
  if (result != Py_NotImplemented) return result;
  Py_DECREF(result);
  return call_slowly(dispatcher, args, keywords);
}
