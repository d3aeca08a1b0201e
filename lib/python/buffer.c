/* The buffer protocol, both ways. */
#include "lib/python/binding.h"

static const char *const formats[] = {
    [OKL_BOOLEAN] = "?",        [OKL_INT8] = "b",           [OKL_UINT8] = "B",  [OKL_INT16] = "h",
    [OKL_UINT16] = "H",         [OKL_INT32] = "i",          [OKL_UINT32] = "I", [OKL_INT64] = "l",
    [OKL_UINT64] = "L",         [OKL_FLOAT] = "f",          [OKL_DOUBLE] = "d", [OKL_HALF] = "e",
    [OKL_COMPLEX_FLOAT] = "Zf", [OKL_COMPLEX_DOUBLE] = "Zd"};

/* ---- Others' buffers ---- */

static const char *format_of(const Py_buffer *view) { return view->format ? view->format : "B"; }

okl_dtype okl_py_buffer_dtype(const Py_buffer *view) {
  const char *format = format_of(view);
  format += *format == '@' || *format == '=' || *format == '<';
  if (*format && !format[1] && strchr("lLqQnN", *format)) /* Their width depends on that prefix. */
    return (view->itemsize == 8 ? OKL_INT64 : OKL_INT32) + (*format < 'a');
  for (okl_dtype dtype = OKL_COMPLEX_DOUBLE; dtype; --dtype)
    if (formats[dtype] && *format == *formats[dtype] && !strcmp(format, formats[dtype])) return dtype;
  return OKL_BYTE;
}

bool okl_py_is_aligned(const void *address, okl_dtype dtype) {
  return !((uintptr_t)address & ((okl_dtype_bytes(dtype) >> okl_py_is_complex(dtype)) - 1));
}

typedef struct borrowed {
  okl_py_loan loan;
  Py_buffer view;
} borrowed;

static void repay(okl_py_loan *loan) {
  PyBuffer_Release(&((borrowed *)loan)->view);
  PyMem_Free(loan);
}

/* Records become a last axis of `member`, unless that is OKL_BYTE. */
static bool find_format(const Py_buffer *view, okl_dtype member, int64_t *strides, okl_array_format *out) {
  const char *format = format_of(view);
  bool has_records = member && *format == 'T';
  okl_dtype dtype = has_records ? member : okl_py_buffer_dtype(view);
  if (!dtype)
    return okl_py_raise_as("ArgumentError", "an array cannot have elements of the format '%s'%s", format,
                           *format == '>' ? ", which are big-endian" : "");
  if (view->ndim + has_records > OKL_MAX_RANK)
    return okl_py_raise_as("ArgumentError", "an array has at most %d axes, not %d", OKL_MAX_RANK,
                           view->ndim + has_records);
  Py_ssize_t bytes = (Py_ssize_t)okl_dtype_bytes(dtype);
  *out = (okl_array_format){.dtype = dtype,
                            .shape.rank = view->ndim + has_records,
                            .strides = view->strides ? strides : NULL,
                            .read_only = view->readonly};
  bool is_regular = okl_py_is_aligned(view->buf, dtype) && view->itemsize % bytes == 0;
  for (int axis = 0; axis < out->shape.rank; ++axis) {
    Py_ssize_t stride = axis < view->ndim && view->strides ? view->strides[axis] : bytes;
    out->shape.size[axis] = axis < view->ndim ? view->shape[axis] : view->itemsize / bytes;
    strides[axis] = stride / bytes;
    is_regular &= stride % bytes == 0 || out->shape.size[axis] < 2;
  }
  if (!is_regular && view->len) PyErr_SetString(PyExc_BufferError, "the buffer's elements are not aligned");
  return is_regular || !view->len;
}

OKL_PY_DEFINE(from_buffer) {
  PyObject *object;
  okl_device *device;
  okl_dtype member;
  if (!PyArg_ParseTuple(args, "OO&O&", &object, okl_py_to_device, &device, okl_py_to_dtype, &member))
    return NULL;
  borrowed *buffer = PyMem_Calloc(1, sizeof *buffer);
  if (!buffer) return PyErr_NoMemory();
  buffer->loan.repay = repay;
  int64_t strides[OKL_MAX_RANK];
  okl_array_format format;
  if (!PyObject_GetBuffer(object, &buffer->view, PyBUF_RECORDS_RO) &&
      find_format(&buffer->view, member, strides, &format)) {
    format.release = okl_py_end_loan;
    format.context = buffer;
    okl_array *array;
    okl_status status = okl_array_wrap(device, buffer->view.buf, &format, &array);
    if (status == OKL_OK) return okl_py_publish(status, array);
    okl_py_raise(status);
  }
  repay(&buffer->loan);
  return NULL;
}

OKL_PY_DEFINE(transfer) {
  okl_array *array;
  okl_dtype dtype;
  Py_buffer values;
  int writes;
  if (!PyArg_ParseTuple(args, "O&O&pw*", okl_py_to_array, &array, okl_py_to_dtype, &dtype, &writes, &values))
    return NULL;
  okl_status status = OKL_ERROR_ARGUMENT;
  if ((size_t)values.len != (size_t)okl_array_describe(array).count * okl_dtype_bytes(dtype))
    okl_set_message("the buffer does not have the array's size");
  else
    status = okl_py_unlocked(writes ? okl_array_write(array, dtype, values.buf)
                                    : okl_array_read(array, dtype, values.buf));
  PyBuffer_Release(&values);
  return okl_py_none(status);
}

PyMethodDef okl_py_buffer_functions[] = {OKL_PY_FUNCTION(from_buffer), OKL_PY_FUNCTION(transfer), {0}};

/* ---- Our own ---- */

static bool asks_for(int flags, int request) { return (flags & request) == request; }

static const char *find_objection(const okl_array_info *info, int flags) {
  if (!formats[info->dtype]) return "buffers have no format for bfloat16";
  if (info->read_only && asks_for(flags, PyBUF_WRITABLE)) return "the array is read-only";
  bool needs_c_order = !asks_for(flags, PyBUF_STRIDES) || asks_for(flags, PyBUF_C_CONTIGUOUS);
  if ((needs_c_order && !info->is_c_contiguous) ||
      (asks_for(flags, PyBUF_F_CONTIGUOUS) && !info->is_fortran_contiguous) ||
      (asks_for(flags, PyBUF_ANY_CONTIGUOUS) && !info->is_c_contiguous && !info->is_fortran_contiguous))
    return "the array is not contiguous";
  return NULL;
}

static void release_buffer(okl_py_array *self, Py_buffer *view) {
  PyMem_Free(view->internal);
  okl_array_end_export(self->handle);
}

static int refuse(const char *objection) {
  PyErr_SetString(PyExc_BufferError, objection);
  return -1;
}

static int get_buffer(okl_py_array *self, Py_buffer *view, int flags) {
  static double no_elements[2];
  *view = (Py_buffer){0};
  if (okl_device_describe(self->device).separate_memory)
    return refuse("the host cannot see the array's memory");
  okl_array_info info;
  okl_status status = okl_py_unlocked(okl_array_open(self->handle, OKL_ARRAY_EXPORT, &info));
  if (status != OKL_OK) {
    okl_py_raise(status);
    return -1;
  }
  const char *objection = find_objection(&info, flags);
  Py_ssize_t bytes = (Py_ssize_t)okl_dtype_bytes(info.dtype);
  Py_ssize_t *strides = objection ? NULL : PyMem_New(Py_ssize_t, OKL_MAX_RANK);
  if (!strides) {
    release_buffer(self, view);
    return refuse(objection ? objection : "there is no memory for a buffer's strides");
  }
  for (int axis = 0; axis < info.shape.rank; ++axis) strides[axis] = info.strides[axis] * bytes;
  bool has_axes = info.shape.rank && asks_for(flags, PyBUF_ND);
  *view = (Py_buffer){.buf = info.host ? info.host : no_elements,
                      .obj = Py_NewRef(self),
                      .len = info.count * bytes,
                      .itemsize = bytes,
                      .readonly = info.read_only,
                      .ndim = asks_for(flags, PyBUF_ND) ? info.shape.rank : 1,
                      .format = asks_for(flags, PyBUF_FORMAT) ? (char *)formats[info.dtype] : NULL,
                      .shape = has_axes ? self->shape.size : NULL,
                      .strides = has_axes && asks_for(flags, PyBUF_STRIDES) ? strides : NULL,
                      .internal = strides};
  return 0;
}

PyBufferProcs okl_py_buffer_procs = {(getbufferproc)get_buffer, (releasebufferproc)release_buffer};
