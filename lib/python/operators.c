/* Element-wise operations on arrays and numbers, Python's operators for them, and assignment. */
#include "lib/python/binding.h"

enum { MOST_OPERANDS = 3 };

/* A term, and whatever had to be made for it. */
typedef struct operand {
  okl_term term;
  okl_dtype dtype;
  okl_array *array;
  PyObject *object;
} operand;

typedef enum outcome { FAILED = -1, NO_OPERAND, TAKEN } outcome;

static void release(operand *taken) {
  if (taken->array) okl_array_free(taken->array);
  Py_XDECREF(taken->object);
}

static outcome take_number(PyObject *object, const okl_py_array *beside, operand *out) {
  if (PyLong_Check(object) && okl_py_is_inexact(beside->dtype)) { /* It may have any size. */
    out->term = okl_term_double(PyLong_AsDouble(object));
    if (out->term.as.real == -1 && PyErr_Occurred()) return FAILED;
  } else if (!okl_py_to_number(object, &out->term)) {
    return FAILED;
  }
  out->dtype = out->term.dtype;
  return TAKEN;
}

/* One of NumPy's scalars is a number whose type is not weak. */
static bool take_typed_number(PyObject *object, operand *out) {
  Py_buffer view;
  if (!PyObject_CheckBuffer(object)) return false;
  if (PyObject_GetBuffer(object, &view, PyBUF_RECORDS_RO)) {
    PyErr_Clear();
    return false;
  }
  out->dtype = view.ndim ? OKL_BYTE : okl_py_buffer_dtype(&view);
  if (out->dtype) okl_array_cast(okl_py_load_number(out->dtype, view.buf), out->dtype, &out->array);
  PyBuffer_Release(&view);
  out->term = okl_term_array(out->array);
  return out->array;
}

/* `hook` makes arrays of other objects. */
static outcome take(PyObject *object, const okl_py_array *beside, const char *hook, operand *out) {
  out->array = NULL;
  out->object = NULL;
  const okl_py_array *array = okl_py_as_array(object);
  if (!array && okl_py_is_number(object)) return take_number(object, beside, out);
  if (!array && take_typed_number(object, out)) return TAKEN;
  if (!array && !(out->object = okl_py_hook(hook, "OO", object, beside))) return FAILED;
  if (!array && !(array = okl_py_as_array(out->object))) return NO_OPERAND;
  out->term = okl_term_array(array->handle);
  out->dtype = array->dtype;
  return TAKEN;
}

static outcome build(okl_op op, PyObject *const *objects, const okl_py_array *beside, okl_array **out) {
  operand operands[MOST_OPERANDS];
  okl_term terms[MOST_OPERANDS];
  outcome result = TAKEN;
  int count = 0;
  for (int arity = okl_op_arity(op); result == TAKEN && count < arity; ++count) {
    result = take(objects[count], beside, "to_operand", &operands[count]);
    terms[count] = operands[count].term;
  }
  okl_status status = result == TAKEN ? okl_array_apply(op, count, terms, out) : OKL_OK;
  if (status != OKL_OK) okl_py_raise(status);
  while (count) release(&operands[--count]);
  return status == OKL_OK ? result : FAILED;
}

static PyObject *unless_taken(outcome result) {
  return result == FAILED ? NULL : Py_NewRef(Py_NotImplemented);
}

/* With no array of ours among them, the first becomes one. */
static PyObject *apply_to_others(okl_op op, PyObject *const *operands) {
  PyObject *objects[MOST_OPERANDS] = {okl_py_hook("asarray", "(O)", operands[0])};
  if (!objects[0]) return NULL;
  for (int i = 1; i < okl_op_arity(op); ++i) objects[i] = operands[i];
  PyObject *result = okl_py_apply(op, objects);
  Py_DECREF(objects[0]);
  return result;
}

PyObject *okl_py_apply(okl_op op, PyObject *const *operands) {
  const okl_py_array *beside = NULL;
  for (int i = okl_op_arity(op); !beside && i--;) beside = okl_py_as_array(operands[i]);
  if (!beside) return apply_to_others(op, operands);
  okl_array *result;
  outcome built = build(op, operands, beside, &result);
  return built == TAKEN ? okl_py_publish(OKL_OK, result) : unless_taken(built);
}

/* ---- Assignment ---- */

/* Otherwise it would be computed before the target changes, in case it is needed again. */
static void let_go_if_temporary(PyObject *object) {
  const okl_py_array *array = okl_py_as_array(object);
  if (array && array->is_temporary) okl_array_let_go(array->handle);
}

static bool needs_cast(okl_dtype from, okl_dtype to) {
  return to == OKL_BOOLEAN ? from != to
                           : okl_py_is_inexact(from) && !okl_py_is_complex(from) && !okl_py_is_inexact(to);
}

int okl_py_assign(const okl_py_array *owner, okl_array *target, PyObject *value) {
  operand source;
  if (take(value, owner, "to_assigned", &source) != TAKEN) return -1;
  okl_array *cast = NULL;
  okl_status status =
      needs_cast(source.dtype, owner->dtype) ? okl_array_cast(source.term, owner->dtype, &cast) : OKL_OK;
  let_go_if_temporary(value);
  if (status == OKL_OK)
    status = okl_py_unlocked(okl_array_assign(NULL, target, cast ? okl_term_array(cast) : source.term));
  if (status != OKL_OK) okl_py_raise(status);
  okl_array_free(cast);
  release(&source);
  return status == OKL_OK ? 0 : -1;
}

static PyObject *apply_in_place(okl_op op, PyObject *target, PyObject *value) {
  const okl_py_array *self = (okl_py_array *)target;
  okl_status status =
      okl_array_describe(self->handle).is_lazy ? okl_py_unlocked(okl_array_evaluate(self->handle)) : OKL_OK;
  if (status != OKL_OK) return okl_py_raise(status);
  okl_array *result;
  outcome built = build(op, (PyObject *[]){target, value}, self, &result);
  if (built != TAKEN) return unless_taken(built);
  let_go_if_temporary(value);
  status = okl_py_unlocked(okl_array_assign(NULL, self->handle, okl_term_array(result)));
  okl_array_free(result);
  return status == OKL_OK ? Py_NewRef(target) : okl_py_raise(status);
}

/* ---- Operators ---- */

PyObject *okl_py_compare(PyObject *a, PyObject *b, int comparison) {
  static const okl_op ops[] = {[Py_LT] = OKL_OP_LESS,    [Py_LE] = OKL_OP_LESS_EQUAL,
                               [Py_EQ] = OKL_OP_EQUAL,   [Py_NE] = OKL_OP_NOT_EQUAL,
                               [Py_GT] = OKL_OP_GREATER, [Py_GE] = OKL_OP_GREATER_EQUAL};
  return okl_py_apply(ops[comparison], (PyObject *[]){a, b});
}

static PyObject *power(PyObject *a, PyObject *b, PyObject *modulus) {
  return modulus == Py_None ? okl_py_apply(OKL_OP_POW, (PyObject *[]){a, b}) : Py_NewRef(Py_NotImplemented);
}

static PyObject *power_in_place(PyObject *a, PyObject *b, PyObject *Py_UNUSED(modulus)) {
  return apply_in_place(OKL_OP_POW, a, b);
}

/* clang-format off */
#define EACH_UNARY(X) X(negative, NEGATIVE) X(positive, POSITIVE) X(absolute, ABS) X(invert, BITWISE_INVERT)
#define EACH_BINARY(X) \
  X(add, ADD) X(subtract, SUBTRACT) X(multiply, MULTIPLY) X(true_divide, DIVIDE) X(floor_divide, FLOOR_DIVIDE) \
  X(remainder, REMAINDER) X(lshift, BITWISE_LEFT_SHIFT) X(rshift, BITWISE_RIGHT_SHIFT) X(and, BITWISE_AND) \
  X(or, BITWISE_OR) X(xor, BITWISE_XOR)

#define DEFINE_UNARY(name, op) \
  static PyObject *do_##name(PyObject *a) { return okl_py_apply(OKL_OP_##op, &a); }
#define DEFINE_BINARY(name, op) \
  static PyObject *do_##name(PyObject *a, PyObject *b) { return okl_py_apply(OKL_OP_##op, (PyObject *[]){a, b}); } \
  static PyObject *do_##name##_in_place(PyObject *a, PyObject *b) { return apply_in_place(OKL_OP_##op, a, b); }
EACH_UNARY(DEFINE_UNARY)
EACH_BINARY(DEFINE_BINARY)

#define LIST_UNARY(name, op) .nb_##name = do_##name,
#define LIST_BINARY(name, op) .nb_##name = do_##name, .nb_inplace_##name = do_##name##_in_place,
PyNumberMethods okl_py_operators = {
  EACH_UNARY(LIST_UNARY) EACH_BINARY(LIST_BINARY) .nb_power = power, .nb_inplace_power = power_in_place,
};
/* clang-format on */
