/* Devices, which Python knows by their addresses and keeps for good; streams and events, which are capsules.
 */
#include "lib/python/binding.h"

/* ---- Devices ---- */

OKL_PY_DEFINE(list_hardware) {
  (void)args;
  PyObject *list = PyList_New(0);
  const char *mode;
  for (int i = 0; list && (mode = okl_mode_at(i)); ++i) {
    int count = 0;
    okl_py_unlocked((count = okl_device_count(mode), OKL_OK));
    okl_hardware found;
    for (int k = 0; list && k < count && okl_hardware_at(mode, k, &found) == OKL_OK; ++k) {
      PyObject *item = Py_BuildValue("sii", mode, found.platform_id, found.device_id);
      if (!item || PyList_Append(list, item)) Py_CLEAR(list);
      Py_XDECREF(item);
    }
  }
  return list;
}

OKL_PY_DEFINE(open_device) {
  const char *properties;
  if (!PyArg_ParseTuple(args, "z", &properties)) return NULL;
  okl_device *device;
  okl_status status = okl_py_unlocked(okl_device_open(properties, &device));
  return status == OKL_OK ? PyLong_FromVoidPtr(device) : okl_py_raise(status);
}

OKL_PY_DEFINE(close_device) {
  okl_device *device;
  if (!PyArg_ParseTuple(args, "O&", okl_py_to_device, &device)) return NULL;
  okl_device_free(device);
  Py_RETURN_NONE;
}

/* What it was opened with, apart from what picks the hardware. */
static PyObject *print_settings(const okl_json *properties) {
  static const char *const keys[] = {"mode", "platform_id", "device_id"};
  okl_json *rest;
  char *text = NULL;
  okl_status status = okl_json_copy(properties, &rest);
  for (size_t i = 0; rest && i < Py_ARRAY_LENGTH(keys); ++i)
    okl_json_remove(rest, okl_json_find(rest, keys[i]));
  if (status == OKL_OK) status = okl_json_print(rest, 0, &text);
  okl_json_free(rest);
  return okl_py_text(status, text);
}

OKL_PY_DEFINE(describe_device) {
  okl_device *device;
  if (!PyArg_ParseTuple(args, "O&", okl_py_to_device, &device)) return NULL;
  okl_device_info info = okl_device_describe(device);
  const okl_json *properties = okl_device_properties(device);
  return Py_BuildValue("sllNsNnnn", info.mode, okl_json_integer(okl_json_find(properties, "platform_id"), 0),
                       okl_json_integer(okl_json_find(properties, "device_id"), 0),
                       print_settings(properties), info.arch, PyBool_FromLong(!info.separate_memory),
                       info.memory_bytes, info.allocated_bytes, info.peak_bytes);
}

OKL_PY_DEFINE(describe_compiler) {
  const char *mode;
  if (!PyArg_ParseTuple(args, "s", &mode)) return NULL;
  char *text = NULL;
  okl_status status = okl_py_unlocked(okl_describe_compiler(mode, &text));
  return okl_py_text(status, text);
}

OKL_PY_DEFINE(finish_device) {
  okl_device *device;
  if (!PyArg_ParseTuple(args, "O&", okl_py_to_device, &device)) return NULL;
  return okl_py_none(okl_py_unlocked(okl_device_finish(device)));
}

/* ---- Streams ---- */

static void free_stream(PyObject *capsule) {
  okl_stream *stream = PyCapsule_GetPointer(capsule, "okl_stream");
  okl_py_unlocked((okl_stream_free(stream), OKL_OK));
}

static PyObject *publish_stream(okl_status status, okl_stream *stream) {
  if (status != OKL_OK) return okl_py_raise(status);
  PyObject *capsule = PyCapsule_New(stream, "okl_stream", free_stream);
  if (!capsule) okl_stream_free(stream);
  return capsule;
}

OKL_PY_DEFINE(new_stream) {
  okl_device *device;
  if (!PyArg_ParseTuple(args, "O&", okl_py_to_device, &device)) return NULL;
  okl_stream *stream;
  okl_status status = okl_stream_new(device, NULL, &stream);
  return publish_stream(status, stream);
}

OKL_PY_DEFINE(current_stream) {
  okl_device *device;
  if (!PyArg_ParseTuple(args, "O&", okl_py_to_device, &device)) return NULL;
  return publish_stream(OKL_OK, okl_stream_retain(okl_device_stream(device)));
}

OKL_PY_DEFINE(make_current) {
  okl_stream *stream;
  if (!PyArg_ParseTuple(args, "O&", okl_py_to_stream, &stream)) return NULL;
  return okl_py_none(okl_device_set_stream(okl_stream_device(stream), stream));
}

OKL_PY_DEFINE(finish_stream) {
  okl_stream *stream;
  if (!PyArg_ParseTuple(args, "O&", okl_py_to_stream, &stream)) return NULL;
  return okl_py_none(okl_py_unlocked(okl_stream_finish(stream)));
}

OKL_PY_DEFINE(unwrap_stream) {
  okl_stream *stream;
  if (!PyArg_ParseTuple(args, "O&", okl_py_to_stream, &stream)) return NULL;
  return PyLong_FromVoidPtr(okl_stream_unwrap(stream));
}

/* ---- Events ---- */

static int to_event(PyObject *capsule, okl_event **out) {
  return !!(*out = PyCapsule_GetPointer(capsule, "okl_event"));
}

static void free_event(PyObject *capsule) { okl_event_free(PyCapsule_GetPointer(capsule, "okl_event")); }

OKL_PY_DEFINE(record_event) {
  okl_stream *stream;
  if (!PyArg_ParseTuple(args, "O&", okl_py_to_stream, &stream)) return NULL;
  okl_event *event;
  okl_status status = okl_event_record(stream, &event);
  PyObject *capsule = status == OKL_OK ? PyCapsule_New(event, "okl_event", free_event) : okl_py_raise(status);
  if (!capsule) okl_event_free(event);
  return capsule;
}

OKL_PY_DEFINE(wait_for_event) {
  okl_stream *stream;
  okl_event *event;
  if (!PyArg_ParseTuple(args, "O&O&", okl_py_to_stream, &stream, to_event, &event)) return NULL;
  return okl_py_none(okl_py_unlocked(stream ? okl_stream_follow(stream, event) : okl_event_wait(event)));
}

OKL_PY_DEFINE(seconds_between) {
  okl_event *start, *end;
  if (!PyArg_ParseTuple(args, "O&O&", to_event, &start, to_event, &end)) return NULL;
  double seconds;
  okl_status status = okl_py_unlocked(okl_event_seconds(start, end, &seconds));
  return status == OKL_OK ? PyFloat_FromDouble(seconds) : okl_py_raise(status);
}

PyMethodDef okl_py_device_functions[] = {
    OKL_PY_FUNCTION(list_hardware),   OKL_PY_FUNCTION(open_device),       OKL_PY_FUNCTION(close_device),
    OKL_PY_FUNCTION(describe_device), OKL_PY_FUNCTION(describe_compiler), OKL_PY_FUNCTION(finish_device),
    OKL_PY_FUNCTION(new_stream),      OKL_PY_FUNCTION(current_stream),    OKL_PY_FUNCTION(make_current),
    OKL_PY_FUNCTION(finish_stream),   OKL_PY_FUNCTION(unwrap_stream),     OKL_PY_FUNCTION(record_event),
    OKL_PY_FUNCTION(wait_for_event),  OKL_PY_FUNCTION(seconds_between),   {0},
};
