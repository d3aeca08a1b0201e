/* Remembers what okl/_lookahead.py has proved of each place in the callers' code, and checks that the names
 * there still have such values as the proof assumed. */
#include "lib/python/binding.h"

#if PY_VERSION_HEX < 0x030C0000
#include <internal/pycore_frame.h>
#endif

enum { MOST_PROOFS = 8192 };

/* ---- Reading names. Each function gives NULL, and no error, if there is no value or code would run. ---- */

enum { LOCAL, GLOBAL, ANY_SCOPE };

static PyObject *read_local(PyFrameObject *frame, PyObject *name, PyObject *slot) {
#if PY_VERSION_HEX < 0x030C0000
  (void)name;
  PyObject *value = frame->f_frame->localsplus[PyLong_AsLong(slot)];
  return Py_XNewRef(value && PyCell_Check(value) ? PyCell_GET(value) : value);
#else
  (void)slot;
  PyObject *value = PyFrame_GetVar(frame, name);
  if (!value) PyErr_Clear();
  return value;
#endif
}

static PyObject *read_name(PyFrameObject *frame, long scope, PyObject *name) {
  PyObject *(*const scopes[])(PyFrameObject *) = {PyFrame_GetLocals, PyFrame_GetGlobals, PyFrame_GetBuiltins};
  PyObject *value = NULL;
  bool is_plain = true;
  for (size_t i = scope == GLOBAL; is_plain && !value && i < Py_ARRAY_LENGTH(scopes); ++i) {
    PyObject *names = scopes[i](frame);
    if (!names) PyErr_Clear();
    if ((is_plain = names && PyDict_CheckExact(names))) value = Py_XNewRef(PyDict_GetItem(names, name));
    Py_XDECREF(names);
  }
  return value;
}

static PyObject *read_attribute(PyObject *owner, PyObject *name) {
  PyObject *of_type = _PyType_Lookup(Py_TYPE(owner), name);
  if (of_type && Py_TYPE(of_type)->tp_descr_get && !Py_IS_TYPE(of_type, &PyMemberDescr_Type)) return NULL;
  if (!PyModule_CheckExact(owner) && Py_TYPE(owner)->tp_getattro != PyObject_GenericGetAttr) return NULL;
  PyObject *value = PyObject_GenericGetAttr(owner, name);
  if (!value) PyErr_Clear();
  return value;
}

/* `path` is a scope, a local's slot, a name, and then any attributes. */
static PyObject *read_path(PyFrameObject *frame, PyObject *path) {
  long scope = PyLong_AsLong(PyTuple_GET_ITEM(path, 0));
  PyObject *name = PyTuple_GET_ITEM(path, 2);
  PyObject *value =
      scope == LOCAL ? read_local(frame, name, PyTuple_GET_ITEM(path, 1)) : read_name(frame, scope, name);
  for (Py_ssize_t i = 3; value && i < PyTuple_GET_SIZE(path); ++i)
    Py_SETREF(value, read_attribute(value, PyTuple_GET_ITEM(path, i)));
  return value;
}

OKL_PY_DEFINE(peek) {
  PyObject *frame, *path, *otherwise;
  if (!PyArg_ParseTuple(args, "O!O!O", &PyFrame_Type, &frame, &PyTuple_Type, &path, &otherwise)) return NULL;
  PyObject *value = read_path((PyFrameObject *)frame, path);
  return value ? value : Py_NewRef(otherwise);
}

PyMethodDef okl_py_lookahead_functions[] = {OKL_PY_FUNCTION(peek), {0}};

/* ---- Proofs. One is None, or else pairs of a path and the type or the very object that it must lead to.
 * ---- */

static bool holds(PyFrameObject *frame, PyObject *proof) {
  bool is_met = proof != Py_None;
  for (Py_ssize_t i = 0; is_met && i < PyTuple_GET_SIZE(proof); ++i) {
    PyObject *pair = PyTuple_GET_ITEM(proof, i), *wanted = PyTuple_GET_ITEM(pair, 1);
    PyObject *value = read_path(frame, PyTuple_GET_ITEM(pair, 0));
    is_met = value && (PyType_Check(wanted) ? (PyObject *)Py_TYPE(value) : value) == wanted;
    Py_XDECREF(value);
  }
  return is_met;
}

/* Gives a pair of the proof and the code, which must live for its address to stand for it. */
static PyObject *find_proof(PyFrameObject *frame, bool afresh) {
  static PyObject *proofs;
  if (!proofs && !(proofs = PyDict_New())) return NULL;
  PyCodeObject *code = PyFrame_GetCode(frame);
  PyObject *key = PyLong_FromVoidPtr((char *)code + PyFrame_GetLasti(frame)); /* The bytecode is inside it. */
  PyObject *found = key && !afresh ? Py_XNewRef(PyDict_GetItem(proofs, key)) : NULL;
  if (key && !found) {
    if (PyDict_GET_SIZE(proofs) >= MOST_PROOFS) PyDict_Clear(proofs);
    found = Py_BuildValue("NO", okl_py_hook("prove_used_at_once", "(O)", frame), code);
    if (found && PyDict_SetItem(proofs, key, found)) Py_CLEAR(found);
  }
  Py_XDECREF(key);
  Py_DECREF(code);
  return found;
}

static int check(PyFrameObject *frame, bool afresh) {
  PyObject *found = find_proof(frame, afresh);
  int answer = found ? holds(frame, PyTuple_GET_ITEM(found, 0)) : -1;
  Py_XDECREF(found);
  return answer;
}

PyObject *okl_py_ufunc_code;

int okl_py_is_used_at_once(bool is_worth_a_proof) {
  PyFrameObject *frame = (PyFrameObject *)Py_XNewRef(PyEval_GetFrame());
  PyCodeObject *code = frame ? PyFrame_GetCode(frame) : NULL;
  if (code && (PyObject *)code == okl_py_ufunc_code) Py_SETREF(frame, PyFrame_GetBack(frame));
  Py_XDECREF(code);
  bool may_prove = frame && !PyThreadState_Get()->c_tracefunc; /* A debugger runs anything between lines. */
  int answer = may_prove ? check(frame, false) : 0;
  if (!answer && may_prove && is_worth_a_proof) answer = check(frame, true);
  Py_XDECREF(frame);
  return answer;
}
