/* What the files of the extension okl._okl share. It holds the paths that must be fast and the bare calls of
 * libokl; the modules in okl/ hold the rest. */
#ifndef OKL_PYTHON_BINDING_H
#define OKL_PYTHON_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "okl/array.h"

/* An entry of a table of methods, for a function of any calling convention. */
#define OKL_PY_METHOD(name, function, flags) {name, (PyCFunction)(void (*)(void))(function), flags, NULL}
#define OKL_PY_FUNCTION(name) OKL_PY_METHOD(#name, py_##name, METH_VARARGS)
#define OKL_PY_DEFINE(name) static PyObject *py_##name(PyObject *Py_UNUSED(module), PyObject *args)

/* ---- module.c ---- */

/* Calls a function of okl._hooks, with arguments as for Py_BuildValue. */
extern PyObject *okl_py_hooks;
#define okl_py_hook(...) PyObject_CallMethod(okl_py_hooks, __VA_ARGS__)

/* These raise the exception for a status, or one of okl's by its name, and give NULL. */
PyObject *okl_py_raise(okl_status status);
PyObject *okl_py_raise_as(const char *name, const char *format, ...);
static inline PyObject *okl_py_none(okl_status status) {
  return status == OKL_OK ? Py_NewRef(Py_None) : okl_py_raise(status);
}
/* Takes over `text`. */
PyObject *okl_py_text(okl_status status, char *text);

/* Gives the status of a call of libokl, during which other threads run. */
#define okl_py_unlocked(call)                                                                                \
  __extension__({                                                                                            \
    okl_py_absence absence = okl_py_leave();                                                                 \
    okl_status unlocked_status = (call);                                                                     \
    okl_py_return(absence);                                                                                  \
    unlocked_status;                                                                                         \
  })
typedef struct okl_py_absence {
  PyThreadState *thread;
  bool holds_off_forks;
} okl_py_absence;
okl_py_absence okl_py_leave(void);
void okl_py_return(okl_py_absence absence);

/* Memory that another library lent us. libokl may be done with it on any thread and under its own locks, so
 * okl_py_end_loan only queues it, and okl_py_repay_loans, which needs the GIL, gives it back. */
typedef struct okl_py_loan {
  void (*repay)(struct okl_py_loan *loan);
  struct okl_py_loan *next;
} okl_py_loan;
void okl_py_end_loan(void *context);
void okl_py_repay_loans(void);

/* ---- convert.c: the `to` functions are converters for PyArg_ParseTuple's O&. ---- */

int okl_py_to_array(PyObject *object, okl_array **out);
int okl_py_to_device(PyObject *address, okl_device **out);
int okl_py_to_stream(PyObject *capsule_or_none, okl_stream **out);
int okl_py_to_dtype(PyObject *code, okl_dtype *out);
int okl_py_to_shape(PyObject *integers, okl_shape *out);
int okl_py_to_axes(PyObject *integers_or_none, okl_axes *out);
/* A bool, int, float or complex. */
int okl_py_to_number(PyObject *object, okl_term *out);

/* Each takes an O& of the format. */
#define ARRAY(name) okl_py_to_array, &name
#define AXES(name) okl_py_to_axes, &name
#define DEVICE(name) okl_py_to_device, &name
#define DTYPE(name) okl_py_to_dtype, &name
#define NUMBER(name) okl_py_to_number, &name
#define SHAPE(name) okl_py_to_shape, &name

static inline bool okl_py_is_number(PyObject *object) {
  return PyFloat_CheckExact(object) || PyLong_Check(object) || PyComplex_CheckExact(object);
}
static inline bool okl_py_is_complex(okl_dtype dtype) { return dtype >= OKL_COMPLEX_FLOAT; }
static inline bool okl_py_is_inexact(okl_dtype dtype) { return dtype >= OKL_FLOAT; }
static inline bool okl_py_is_unsigned(okl_dtype dtype) { return dtype <= OKL_UINT64 && dtype % 2; }
okl_term okl_py_load_number(okl_dtype dtype, const void *element);
PyObject *okl_py_from_number(okl_term number);
PyObject *okl_py_from_integers(int count, const int64_t *integers);

/* ---- array.c ---- */

typedef struct okl_py_array {
  PyObject ob_base;
  okl_array *handle;
  okl_device *device;
  okl_dtype dtype;
  okl_shape shape;
  int64_t count;
  okl_memory *memory; /* Its elements, once a kernel has been given them. */
  bool is_temporary;  /* It is known to die in its next use. */
  bool was_sliced;
  struct okl_py_views *views; /* Its recent ones, from its second slicing on. */
} okl_py_array;

extern PyTypeObject okl_py_array_base;
extern PyTypeObject *okl_py_array_type; /* okl.Array, its subclass. */

static inline okl_py_array *okl_py_as_array(PyObject *object) {
  return Py_IS_TYPE(object, okl_py_array_type) ? (okl_py_array *)object : NULL;
}
/* Takes over `handle`, which is stored or held. */
okl_py_array *okl_py_new_array(okl_array *handle, okl_device *device, okl_dtype dtype, const okl_shape *shape,
                               int64_t count);
/* Takes over the result of a call of libokl, and makes it a value. */
PyObject *okl_py_publish(okl_status status, okl_array *array);
/* The same for a call whose result goes to `made`. The second is for one that computes. */
#define okl_py_make(call)                                                                                    \
  __extension__({                                                                                            \
    okl_array *made = NULL;                                                                                  \
    okl_status made_status = (call);                                                                         \
    okl_py_publish(made_status, made);                                                                       \
  })
#define okl_py_compute(call) okl_py_make(okl_py_unlocked((call) ?: okl_array_hold(made)))

/* ---- indexing.c ---- */

extern PyMappingMethods okl_py_indexing;
void okl_py_free_views(struct okl_py_views *views);

/* ---- lookahead.c ---- */

/* That of Array.__array_ufunc__, which only passes an operator on. */
extern PyObject *okl_py_ufunc_code;
/* Whether the array that is being made goes straight into another of our operations, and nowhere else; or -1.
 * Where an earlier proof does not hold, it seeks another only if `is_worth_a_proof`. */
int okl_py_is_used_at_once(bool is_worth_a_proof);

/* ---- operators.c ---- */

extern PyNumberMethods okl_py_operators;
PyObject *okl_py_compare(PyObject *a, PyObject *b, int comparison);
/* Gives NotImplemented if an operand is no array or number. */
PyObject *okl_py_apply(okl_op op, PyObject *const *operands);
/* Assigns anything that can be an array, with a cast if need be. `target` is a view of `owner`. */
int okl_py_assign(const okl_py_array *owner, okl_array *target, PyObject *value);

/* ---- buffer.c ---- */

extern PyBufferProcs okl_py_buffer_procs;
/* OKL_BYTE if arrays cannot have its elements. */
okl_dtype okl_py_buffer_dtype(const Py_buffer *view);
bool okl_py_is_aligned(const void *address, okl_dtype dtype);

/* ---- call.c and kernel.c ---- */

enum { OKL_PY_MOST_ARGUMENTS = 256 };

typedef struct okl_py_kernel {
  PyObject ob_base;
  okl_kernel *handle;
  okl_parameter_info *parameters;
  int count;         /* Of the arguments that the caller gives. */
  bool passes_sizes; /* After those come the sizes of each array in turn. */
  bool is_on_host;
} okl_py_kernel;

typedef struct okl_py_dispatcher {
  PyObject ob_base;
  PyObject *kernels; /* A dict, by the arguments' types. */
  int count;
} okl_py_dispatcher;

extern PyObject *okl_py_named_type; /* okl.Named */
extern PyTypeObject okl_py_kernel_base, okl_py_dispatcher_base;
PyObject *okl_py_call_kernel(PyObject *kernel, PyObject *args, PyObject *keywords);
PyObject *okl_py_call_dispatcher(PyObject *dispatcher, PyObject *args, PyObject *keywords);
PyObject *okl_py_launch(PyObject *kernel, PyObject *args);
/* A number, or an array that is stored in C order. The argument may point into `room`. */
bool okl_py_to_argument(PyObject *object, okl_term *room, okl_argument *out);

/* ---- layout.c ---- */

extern PyTypeObject okl_py_layout_base;

/* ---- The module's functions ---- */

extern PyMethodDef okl_py_array_functions[], okl_py_buffer_functions[], okl_py_device_functions[],
    okl_py_dlpack_functions[], okl_py_graph_functions[], okl_py_kernel_functions[], okl_py_layout_functions[],
    okl_py_linalg_functions[], okl_py_lookahead_functions[];
/* A dict of the element-wise functions and reductions, which users call directly. */
PyObject *okl_py_make_math(void);

#endif
