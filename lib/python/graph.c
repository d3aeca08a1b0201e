/* The calls of okl/graph.h. A graph is a capsule. */
#include "lib/python/binding.h"

#include "okl/graph.h"

static int to_graph(PyObject *capsule, okl_graph **out) {
  return !!(*out = PyCapsule_GetPointer(capsule, "okl_graph"));
}

static void free_graph(PyObject *capsule) { okl_graph_free(PyCapsule_GetPointer(capsule, "okl_graph")); }

OKL_PY_DEFINE(record_graph) {
  okl_stream *stream;
  PyObject *make_calls;
  if (!PyArg_ParseTuple(args, "O&O", okl_py_to_stream, &stream, &make_calls)) return NULL;
  okl_graph *graph;
  okl_status status = okl_graph_begin(stream, &graph);
  PyObject *none = status == OKL_OK ? PyObject_CallNoArgs(make_calls) : okl_py_raise(status), *capsule = NULL;
  if (none)
    capsule = (status = okl_graph_end(graph)) == OKL_OK ? PyCapsule_New(graph, "okl_graph", free_graph)
                                                        : okl_py_raise(status);
  Py_XDECREF(none);
  if (!capsule) okl_graph_free(graph);
  return capsule;
}

OKL_PY_DEFINE(replay_graph) {
  okl_graph *graph;
  if (!PyArg_ParseTuple(args, "O&", to_graph, &graph)) return NULL;
  return okl_py_none(okl_py_unlocked(okl_graph_replay(graph)));
}

OKL_PY_DEFINE(set_in_graph) {
  okl_graph *graph;
  const char *name;
  PyObject *object;
  okl_term number;
  okl_argument value;
  if (!PyArg_ParseTuple(args, "O&sO", to_graph, &graph, &name, &object) ||
      !okl_py_to_argument(object, &number, &value))
    return NULL;
  return okl_py_none(okl_graph_set_argument(graph, name, value));
}

OKL_PY_DEFINE(swap_in_graph) {
  okl_graph *graph;
  PyObject *first, *second;
  okl_argument a, b;
  if (!PyArg_ParseTuple(args, "O&O!O!", to_graph, &graph, okl_py_array_type, &first, okl_py_array_type,
                        &second) ||
      !okl_py_to_argument(first, NULL, &a) || !okl_py_to_argument(second, NULL, &b))
    return NULL;
  return okl_py_none(okl_graph_swap(graph, a.as.memory, b.as.memory));
}

PyMethodDef okl_py_graph_functions[] = {OKL_PY_FUNCTION(record_graph),
                                        OKL_PY_FUNCTION(replay_graph),
                                        OKL_PY_FUNCTION(set_in_graph),
                                        OKL_PY_FUNCTION(swap_in_graph),
                                        {0}};
