/* DLPack's capsules, both ways. okl/_exchange.py has the protocol around them. */
#include "lib/python/binding.h"

/* ---- The ABI, of version 1 ---- */

enum { MAJOR_VERSION = 1, IS_READ_ONLY = 1, IS_COPIED = 2, ON_CPU = 1, ON_OPENCL = 4 };
enum { INTEGER = 0, UNSIGNED = 1, REAL = 2, BRAIN_REAL = 4, COMPLEX = 5, BOOLEAN = 6 };

typedef struct tensor {
  void *data;
  int32_t device_type, device_id, rank;
  uint8_t code, bits;
  uint16_t lanes;
  int64_t *shape, *strides;
  uint64_t byte_offset;
} tensor;

typedef struct legacy_tensor {
  tensor tensor;
  void *context;
  void (*deleter)(struct legacy_tensor *self);
} legacy_tensor;

typedef struct versioned_tensor {
  uint32_t major, minor;
  void *context;
  void (*deleter)(struct versioned_tensor *self);
  uint64_t flags;
  tensor tensor;
} versioned_tensor;

static const char legacy_name[] = "dltensor", versioned_name[] = "dltensor_versioned";

static uint8_t type_code(okl_dtype dtype) {
  if (dtype == OKL_BOOLEAN) return BOOLEAN;
  if (dtype == OKL_BFLOAT16) return BRAIN_REAL;
  if (okl_py_is_inexact(dtype)) return okl_py_is_complex(dtype) ? COMPLEX : REAL;
  return okl_py_is_unsigned(dtype) ? UNSIGNED : INTEGER;
}

/* At most one is set. */
typedef struct managed {
  legacy_tensor *legacy;
  versioned_tensor *versioned;
} managed;

/* Neither is set once a consumer has taken it. */
static managed look_into(PyObject *capsule) {
  return (managed){
      PyCapsule_IsValid(capsule, legacy_name) ? PyCapsule_GetPointer(capsule, legacy_name) : NULL,
      PyCapsule_IsValid(capsule, versioned_name) ? PyCapsule_GetPointer(capsule, versioned_name) : NULL};
}

static void delete_managed(managed held) {
  if (held.legacy && held.legacy->deleter) held.legacy->deleter(held.legacy);
  if (held.versioned && held.versioned->deleter) held.versioned->deleter(held.versioned);
}

/* ---- Export ---- */

/* It holds nothing of Python's, so any thread may delete it, at any time. */
typedef struct exported {
  legacy_tensor legacy;
  versioned_tensor versioned;
  okl_array *array;
  okl_array_info info;
} exported;

static void end_export(exported *out) {
  okl_array_end_export(out->array);
  okl_array_free(out->array);
  free(out);
}

static void delete_legacy(legacy_tensor *self) { end_export(self->context); }
static void delete_versioned(versioned_tensor *self) { end_export(self->context); }
static void destroy_capsule(PyObject *capsule) { delete_managed(look_into(capsule)); }

static tensor describe(okl_array_info *info, int device_type, int device_id) {
  size_t start, bytes = okl_dtype_bytes(info->dtype);
  char *base = okl_memory_unwrap(info->memory, &start);
  start += (size_t)info->offset * bytes;
  bool is_handle = device_type == ON_OPENCL; /* Elsewhere consumers ignore the offset. */
  return (tensor){.data = !info->count ? NULL
                          : is_handle  ? base
                                       : base + start,
                  .device_type = device_type,
                  .device_id = device_id,
                  .rank = info->shape.rank,
                  .code = type_code(info->dtype),
                  .bits = (uint8_t)(8 * bytes),
                  .lanes = 1,
                  .shape = info->shape.size,
                  .strides = info->strides,
                  .byte_offset = is_handle ? start : 0};
}

OKL_PY_DEFINE(to_capsule) {
  okl_array *array;
  int device_type, device_id, is_versioned, is_copy;
  if (!PyArg_ParseTuple(args, "O&(ii)pp", okl_py_to_array, &array, &device_type, &device_id, &is_versioned,
                        &is_copy))
    return NULL;
  exported *out = malloc(sizeof *out);
  if (!out) return PyErr_NoMemory();
  okl_status status = okl_py_unlocked(okl_array_open(array, OKL_ARRAY_EXPORT, &out->info));
  if (status != OKL_OK) {
    free(out);
    return okl_py_raise(status);
  }
  out->array = okl_array_retain(array);
  out->legacy = (legacy_tensor){describe(&out->info, device_type, device_id), out, delete_legacy};
  out->versioned = (versioned_tensor){MAJOR_VERSION,
                                      0,
                                      out,
                                      delete_versioned,
                                      (out->info.read_only ? IS_READ_ONLY : 0) | (is_copy ? IS_COPIED : 0),
                                      out->legacy.tensor};
  PyObject *capsule = is_versioned ? PyCapsule_New(&out->versioned, versioned_name, destroy_capsule)
                                   : PyCapsule_New(&out->legacy, legacy_name, destroy_capsule);
  if (!capsule) end_export(out);
  return capsule;
}

/* ---- Import ---- */

typedef struct imported {
  okl_py_loan loan;
  managed held;
} imported;

static void repay(okl_py_loan *loan) {
  delete_managed(((imported *)loan)->held);
  PyMem_Free(loan);
}

static bool find_format(const tensor *given, bool is_on_host, okl_array_format *out) {
  okl_dtype dtype = OKL_COMPLEX_DOUBLE;
  while (dtype && (type_code(dtype) != given->code || 8 * okl_dtype_bytes(dtype) != given->bits)) --dtype;
  if (!dtype || given->lanes != 1)
    return PyErr_Format(PyExc_BufferError,
                        "an array cannot have elements of DLPack's type %d with %d x %d bits", given->code,
                        given->lanes, given->bits);
  if (given->rank < 0 || given->rank > OKL_MAX_RANK)
    return PyErr_Format(PyExc_BufferError, "an array has at most %d axes, not %d", OKL_MAX_RANK, given->rank);
  if (given->device_type == ON_CPU && !is_on_host)
    return PyErr_Format(PyExc_BufferError,
                        "the tensor is on the host, which is not the device that it named");
  *out = (okl_array_format){.dtype = dtype, .shape.rank = given->rank, .strides = given->strides};
  for (int axis = 0; axis < given->rank; ++axis) out->shape.size[axis] = given->shape[axis];
  return true;
}

OKL_PY_DEFINE(from_capsule) {
  PyObject *capsule;
  okl_device *device;
  if (!PyArg_ParseTuple(args, "OO&", &capsule, okl_py_to_device, &device)) return NULL;
  managed held = look_into(capsule);
  if (!held.legacy && !held.versioned)
    return PyErr_Format(PyExc_BufferError, "%R is no unused DLPack capsule", capsule);
  if (held.versioned && held.versioned->major != MAJOR_VERSION)
    return PyErr_Format(PyExc_BufferError, "DLPack %u is not supported", held.versioned->major);
  const tensor *given = held.legacy ? &held.legacy->tensor : &held.versioned->tensor;
  okl_array_format format;
  if (!find_format(given, !okl_device_describe(device).separate_memory, &format)) return NULL;
  imported *in = format.context = PyMem_Malloc(sizeof *in);
  if (!in) return PyErr_NoMemory();
  *in = (imported){{.repay = repay}, held};
  format.read_only = held.versioned && held.versioned->flags & IS_READ_ONLY;
  format.release = okl_py_end_loan;
  okl_array *array;
  okl_status status =
      okl_array_wrap(device, given->data ? (char *)given->data + given->byte_offset : NULL, &format, &array);
  if (status == OKL_OK) PyCapsule_SetName(capsule, held.legacy ? "used_dltensor" : "used_dltensor_versioned");
  else PyMem_Free(in);
  return okl_py_publish(status, array);
}

PyMethodDef okl_py_dlpack_functions[] = {OKL_PY_FUNCTION(to_capsule), OKL_PY_FUNCTION(from_capsule), {0}};
