/* The calls of okl/layout.h. Values of the algebra pass as text. */
#include "lib/python/binding.h"

#include "okl/layout.h"

static int to_layout(PyObject *object, okl_layout *out) {
  const char *text;
  if (!PyArg_Parse(object, "s", &text)) return 0;
  okl_status status = okl_layout_parse(text, out);
  return status == OKL_OK || okl_py_raise(status);
}

static PyObject *from_layout(const okl_layout *value) {
  char text[OKL_LAYOUT_TEXT_BYTES];
  return PyUnicode_FromString(okl_layout_print(value, text));
}

OKL_PY_DEFINE(evaluate_layout) {
  okl_layout value;
  return PyArg_ParseTuple(args, "O&", to_layout, &value) ? from_layout(&value) : NULL;
}

OKL_PY_DEFINE(describe_layout) {
  okl_layout layout;
  okl_layout_info info;
  if (!PyArg_ParseTuple(args, "O&", to_layout, &layout)) return NULL;
  okl_status status = okl_layout_describe(&layout, &info);
  return status == OKL_OK
             ? okl_py_from_integers(4, (int64_t[]){info.rank, info.size, info.cosize, info.offset})
             : okl_py_raise(status);
}

OKL_PY_DEFINE(list_indices) {
  okl_layout layout;
  Py_buffer out;
  if (!PyArg_ParseTuple(args, "O&w*", to_layout, &layout, &out)) return NULL;
  okl_status status = okl_layout_indices(&layout, 0, out.len / (Py_ssize_t)sizeof(int64_t), out.buf);
  PyBuffer_Release(&out);
  return okl_py_none(status);
}

OKL_PY_DEFINE(draw_layout) {
  okl_layout layout, tile;
  int is_svg;
  if (!PyArg_ParseTuple(args, "pO&|O&", &is_svg, to_layout, &layout, to_layout, &tile)) return NULL;
  char *text;
  okl_status status = okl_layout_draw(&layout, PyTuple_GET_SIZE(args) > 2 ? &tile : NULL,
                                      is_svg ? OKL_LAYOUT_SVG : OKL_LAYOUT_TABLE, &text);
  return okl_py_text(status, text);
}

OKL_PY_DEFINE(layout_of) {
  okl_array *array;
  okl_layout layout;
  if (!PyArg_ParseTuple(args, "O&", okl_py_to_array, &array)) return NULL;
  okl_status status = okl_py_unlocked(okl_layout_of(array, &layout));
  return status == OKL_OK ? from_layout(&layout) : okl_py_raise(status);
}

OKL_PY_DEFINE(cut_array) {
  okl_array *array;
  okl_layout how, which;
  int is_tile;
  if (!PyArg_ParseTuple(args, "O&O&O&p", okl_py_to_array, &array, to_layout, &how, to_layout, &which,
                        &is_tile))
    return NULL;
  return okl_py_compute((is_tile ? okl_array_tile : okl_array_partition)(array, &how, &which, &made));
}

OKL_PY_DEFINE(see_through_layout) {
  okl_array *array;
  okl_layout layout;
  int is_view;
  if (!PyArg_ParseTuple(args, "O&O&p", okl_py_to_array, &array, to_layout, &layout, &is_view)) return NULL;
  return okl_py_compute((is_view ? okl_layout_view : okl_layout_gather)(array, &layout, &made));
}

OKL_PY_DEFINE(scatter_through_layout) {
  okl_array *array, *source;
  okl_layout layout;
  if (!PyArg_ParseTuple(args, "O&O&O&", okl_py_to_array, &array, to_layout, &layout, okl_py_to_array,
                        &source))
    return NULL;
  return okl_py_none(okl_py_unlocked(okl_layout_scatter(array, &layout, okl_term_of(source))));
}

PyMethodDef okl_py_layout_functions[] = {
    OKL_PY_FUNCTION(evaluate_layout),
    OKL_PY_FUNCTION(describe_layout),
    OKL_PY_FUNCTION(list_indices),
    OKL_PY_FUNCTION(draw_layout),
    OKL_PY_FUNCTION(layout_of),
    OKL_PY_FUNCTION(cut_array),
    OKL_PY_FUNCTION(see_through_layout),
    OKL_PY_FUNCTION(scatter_through_layout),
    {0},
};
