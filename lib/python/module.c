/* The module itself, and how its calls fail, let other threads run, and survive a fork. */
#include "lib/python/binding.h"

#include <pthread.h>
#include <stdatomic.h>

PyObject *okl_py_hooks;

/* ---- Errors ---- */

PyObject *okl_py_raise_as(const char *name, const char *format, ...) {
  va_list values;
  va_start(values, format);
  PyObject *message = PyUnicode_FromFormatV(format, values);
  va_end(values);
  PyObject *kind = message ? PyObject_GetAttrString(okl_py_hooks, name) : NULL;
  if (kind) PyErr_SetObject(kind, message);
  Py_XDECREF(kind);
  Py_XDECREF(message);
  return NULL;
}

PyObject *okl_py_raise(okl_status status) {
  static const char *const names[] = {
      [OKL_ERROR_ARGUMENT] = "ArgumentError",
      [OKL_ERROR_PROPERTY] = "PropertyError",
      [OKL_ERROR_FILE] = "FileError",
      [OKL_ERROR_SOURCE] = "SourceError",
      [OKL_ERROR_COMPILER] = "CompilerError",
      [OKL_ERROR_DEVICE] = "DeviceError",
      [OKL_ERROR_LAUNCH] = "LaunchError",
      [OKL_ERROR_NO_MEMORY] = "OutOfMemoryError",
      [OKL_ERROR_UNSUPPORTED] = "UnsupportedError",
  };
  return okl_py_raise_as(names[status], "%s", okl_error_message());
}

PyObject *okl_py_text(okl_status status, char *text) {
  PyObject *string = status == OKL_OK ? PyUnicode_FromFormat("%s", text) : okl_py_raise(status);
  free(text);
  return string;
}

/* ---- Loans ---- */

static _Atomic(okl_py_loan *) ended_loans;

void okl_py_end_loan(void *context) {
  okl_py_loan *loan = context;
  loan->next = ended_loans;
  while (!atomic_compare_exchange_weak(&ended_loans, &loan->next, loan)) continue;
}

void okl_py_repay_loans(void) {
  if (!atomic_load_explicit(&ended_loans, memory_order_relaxed)) return;
  PyObject *kind, *value, *traceback;
  PyErr_Fetch(&kind, &value, &traceback);
  for (okl_py_loan *loan = atomic_exchange(&ended_loans, NULL), *next; loan; loan = next) {
    next = loan->next;
    loan->repay(loan);
  }
  PyErr_Restore(kind, value, traceback);
}

/* ---- Threads ----
 * A thread in libokl has either the GIL or this lock for reading, and never waits there for the GIL. So a
 * fork that has both leaves its child none of libokl's locks. */

static pthread_rwlock_t fork_lock = PTHREAD_RWLOCK_INITIALIZER;

okl_py_absence okl_py_leave(void) {
  PyThreadState *thread = PyEval_SaveThread();
  return (okl_py_absence){thread, pthread_rwlock_rdlock(&fork_lock) == 0}; /* Not if it is the forking one. */
}

void okl_py_return(okl_py_absence absence) {
  if (absence.holds_off_forks) pthread_rwlock_unlock(&fork_lock);
  PyEval_RestoreThread(absence.thread);
  okl_py_repay_loans();
}

static PyObject *before_fork(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
  PyThreadState *thread = PyEval_SaveThread(); /* Another that is forking needs it. */
  pthread_rwlock_wrlock(&fork_lock);
  PyEval_RestoreThread(thread);
  Py_RETURN_NONE;
}

static PyObject *after_fork_in_parent(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
  pthread_rwlock_unlock(&fork_lock);
  Py_RETURN_NONE;
}

static PyObject *reset_fork_lock(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
  pthread_rwlockattr_t attributes;
  pthread_rwlockattr_init(&attributes);
  pthread_rwlockattr_setkind_np(&attributes, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
  pthread_rwlock_init(&fork_lock, &attributes);
  pthread_rwlockattr_destroy(&attributes);
  Py_RETURN_NONE;
}

/* ---- The module ---- */

OKL_PY_DEFINE(connect) {
  if (!PyArg_ParseTuple(args, "OO!OO", &okl_py_hooks, &PyType_Type, &okl_py_array_type, &okl_py_named_type,
                        &okl_py_ufunc_code))
    return NULL;
  Py_INCREF(args); /* It keeps them for good. */
  Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    OKL_PY_FUNCTION(connect),
    OKL_PY_METHOD("before_fork", before_fork, METH_NOARGS),
    OKL_PY_METHOD("after_fork_in_parent", after_fork_in_parent, METH_NOARGS),
    OKL_PY_METHOD("after_fork_in_child", reset_fork_lock, METH_NOARGS),
    {0},
};

static bool fill(PyObject *module) {
  PyMethodDef *tables[] = {okl_py_array_functions,  okl_py_buffer_functions, okl_py_device_functions,
                           okl_py_dlpack_functions, okl_py_graph_functions,  okl_py_kernel_functions,
                           okl_py_layout_functions, okl_py_linalg_functions, okl_py_lookahead_functions};
  for (size_t i = 0; i < Py_ARRAY_LENGTH(tables); ++i)
    if (PyModule_AddFunctions(module, tables[i])) return false;
  PyObject *math = okl_py_make_math();
  bool failed = PyModule_AddObjectRef(module, "math", math) || PyModule_AddType(module, &okl_py_array_base) ||
                PyModule_AddType(module, &okl_py_kernel_base) ||
                PyModule_AddType(module, &okl_py_layout_base) ||
                PyModule_AddType(module, &okl_py_dispatcher_base) ||
                PyModule_AddStringConstant(module, "version", okl_version());
  Py_XDECREF(math);
  return !failed;
}

PyMODINIT_FUNC PyInit__okl(void) {
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "okl._okl", .m_size = -1,
                                   .m_methods = functions};
  Py_DECREF(reset_fork_lock(NULL, NULL));
  PyObject *module = PyModule_Create(&definition);
  if (module && !fill(module)) Py_CLEAR(module);
  return module;
}
