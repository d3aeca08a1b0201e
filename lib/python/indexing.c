/* Basic indexing of okl.Array, by integers, slices, None and `...`. Other keys go to okl/_indexing.py.
 *
 * A time step takes the same slices again and again, and making them is a third of a small stencil's cost. A
 * view of a stored array never changes, so each such array keeps its recent ones. */
#include "lib/python/binding.h"

enum { MOST_INDICES = 2 * OKL_MAX_RANK + 1 };

/* ---- Keys ---- */

typedef enum key_kind { KEY_FAILED = -1, KEY_OTHER, KEY_BASIC } key_kind;

typedef struct basic_key {
  int count;
  bool is_element; /* It has an integer for each axis. */
  okl_index indices[MOST_INDICES];
} basic_key;

static bool read_bound(PyObject *bound, int64_t *out) {
  int overflow = !PyLong_CheckExact(bound);
  int64_t value = overflow ? 0 : PyLong_AsLongLongAndOverflow(bound, &overflow);
  if (overflow && bound != Py_None && (value = PyNumber_AsSsize_t(bound, NULL)) == -1 && PyErr_Occurred())
    return false;
  *out = bound == Py_None ? OKL_OMITTED : Py_MAX(value, -INT64_MAX);
  return true;
}

static key_kind read_index(PyObject *item, okl_index *out) {
  *out = (okl_index){.kind = item == Py_None ? OKL_INDEX_NEW_AXIS : OKL_INDEX_REST};
  if (item == Py_None || item == Py_Ellipsis) return KEY_BASIC;
  const PySliceObject *slice = PySlice_Check(item) ? (PySliceObject *)item : NULL;
  if (!slice && !PyLong_CheckExact(item)) return KEY_OTHER;
  out->kind = slice ? OKL_INDEX_RANGE : OKL_INDEX_AT;
  bool is_read = slice ? read_bound(slice->start, &out->start) && read_bound(slice->stop, &out->stop) &&
                             read_bound(slice->step, &out->step)
                       : read_bound(item, &out->start);
  return is_read ? KEY_BASIC : KEY_FAILED;
}

static key_kind read_key(const okl_py_array *self, PyObject *key, basic_key *out) {
  bool is_tuple = PyTuple_CheckExact(key);
  if (is_tuple && PyTuple_GET_SIZE(key) > MOST_INDICES) return KEY_OTHER;
  out->count = is_tuple ? (int)PyTuple_GET_SIZE(key) : 1;
  out->is_element = out->count == self->shape.rank;
  for (int i = 0; i < out->count; ++i) {
    key_kind kind = read_index(is_tuple ? PyTuple_GET_ITEM(key, i) : key, &out->indices[i]);
    if (kind != KEY_BASIC) return kind;
    out->is_element &= out->indices[i].kind == OKL_INDEX_AT;
  }
  return KEY_BASIC;
}

/* ---- Recent views ---- */

enum { MOST_VIEWS = 32, MOST_KEPT_INDICES = 4 }; /* A 27-point stencil fits, with an axis of components. */

typedef struct known_view {
  uint32_t hash;
  int index_count;
  okl_array *handle;
  okl_shape shape;
  int64_t count;
  okl_index indices[MOST_KEPT_INDICES];
} known_view;

typedef struct okl_py_views {
  int count, oldest;
  known_view views[];
} okl_py_views;

void okl_py_free_views(okl_py_views *views) {
  for (int i = 0; i < views->count; ++i) okl_array_free(views->views[i].handle);
  PyMem_Free(views);
}

static uint32_t hash_of(const basic_key *key) {
  uint64_t mix = 0;
  for (const okl_index *at = key->indices; at < key->indices + key->count; ++at)
    mix =
        mix * 0x9e3779b97f4a7c15u + (uint64_t)at->start * 1021 + (uint64_t)at->stop * 31 + (uint64_t)at->step;
  return (uint32_t)(mix ^ mix >> 32);
}

static bool has_key(const known_view *view, const basic_key *key) {
  bool same = view->index_count == key->count;
  for (int i = 0; same && i < key->count; ++i) {
    const okl_index *a = &view->indices[i], *b = &key->indices[i];
    same = a->kind == b->kind && a->start == b->start && a->stop == b->stop && a->step == b->step;
  }
  return same;
}

static const known_view *recall(const okl_py_array *self, const basic_key *key) {
  uint32_t hash = self->views ? hash_of(key) : 0;
  for (int i = 0; self->views && i < self->views->count; ++i)
    if (self->views->views[i].hash == hash && has_key(&self->views->views[i], key))
      return &self->views->views[i];
  return NULL;
}

/* A new place, or else that of the oldest view. NULL if there is no memory. */
static known_view *make_room(okl_py_array *self) {
  int count = self->views ? self->views->count : 0;
  if (count == MOST_VIEWS) {
    known_view *oldest = &self->views->views[self->views->oldest];
    self->views->oldest = (self->views->oldest + 1) % MOST_VIEWS;
    okl_array_free(oldest->handle);
    return oldest;
  }
  okl_py_views *more = PyMem_Realloc(self->views, sizeof *more + (size_t)(count + 1) * sizeof(known_view));
  if (!more) return NULL;
  more->count = count + 1;
  more->oldest = 0;
  self->views = more;
  return &more->views[count];
}

/* A lazy view is not kept, since that would keep its base held. */
static void remember(okl_py_array *self, const basic_key *key, okl_array *handle) {
  bool is_first = !self->was_sliced;
  self->was_sliced = true;
  if (is_first || key->is_element || key->count > MOST_KEPT_INDICES) return;
  okl_array_info info = okl_array_describe(handle);
  known_view *view = info.is_lazy ? NULL : make_room(self);
  if (!view) return;
  view->hash = hash_of(key);
  view->index_count = key->count;
  view->handle = okl_array_retain(handle);
  view->shape = info.shape;
  view->count = info.count;
  memcpy(view->indices, key->indices, (size_t)key->count * sizeof *key->indices);
}

/* NULL, with the exception raised, on failure. */
static okl_array *new_view(okl_py_array *self, const basic_key *key) {
  okl_array *view;
  if (okl_array_slice(self->handle, key->count, key->indices, &view) == OKL_OK) remember(self, key, view);
  else okl_py_raise_as("IndexingError", "%s", okl_error_message());
  return view;
}

/* ---- The mapping protocol ---- */

static PyObject *get_item(okl_py_array *self, PyObject *given) {
  basic_key key;
  key_kind kind = read_key(self, given, &key);
  if (kind != KEY_BASIC) return kind == KEY_OTHER ? okl_py_hook("get_item", "OO", self, given) : NULL;
  const known_view *known = recall(self, &key);
  if (known) {
    okl_shape shape = known->shape; /* Allocating may collect garbage, whose finalisers can slice `self`. */
    return (PyObject *)okl_py_new_array(okl_array_retain(known->handle), self->device, self->dtype, &shape,
                                        known->count);
  }
  okl_array *view = new_view(self, &key);
  if (!view || !key.is_element) return view ? okl_py_publish(OKL_OK, view) : NULL;
  /* As in NumPy one element is a value and no view, so that `x[0], x[1] = x[1], x[0]` swaps. */
  PyObject *element = okl_py_make(okl_array_cast(okl_term_array(view), self->dtype, &made));
  okl_array_free(view);
  return element;
}

static int set_item(okl_py_array *self, PyObject *given, PyObject *value) {
  if (!value) {
    okl_py_raise_as("ArgumentError", "an array's elements cannot be deleted");
    return -1;
  }
  if (given == Py_Ellipsis) return okl_py_assign(self, self->handle, value);
  basic_key key;
  key_kind kind = read_key(self, given, &key);
  if (kind != KEY_BASIC) {
    PyObject *none = kind == KEY_OTHER ? okl_py_hook("set_item", "OOO", self, given, value) : NULL;
    Py_XDECREF(none);
    return none ? 0 : -1;
  }
  const known_view *known = recall(self, &key);
  okl_array *view = known ? okl_array_retain(known->handle) : new_view(self, &key);
  int outcome = view ? okl_py_assign(self, view, value) : -1;
  okl_array_free(view);
  return outcome;
}

static Py_ssize_t get_length(okl_py_array *self) {
  if (self->shape.rank) return self->shape.size[0];
  okl_py_raise_as("ArgumentError", "an array with no axes has no length");
  return -1;
}

PyMappingMethods okl_py_indexing = {(lenfunc)get_length, (binaryfunc)get_item, (objobjargproc)set_item};
