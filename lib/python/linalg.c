/* The calls of okl/linalg.h. A plan or solver is a capsule. */
#include "lib/python/binding.h"

#include "okl/linalg.h"

/* A lazy factor is a value, which its next use should not compute again. */
static okl_status store_factors(okl_array *a, okl_array *b) {
  return okl_array_evaluate(a) ?: okl_array_evaluate(b);
}

/* ---- BLAS ---- */

OKL_PY_DEFINE(matmul) {
  okl_array *a, *b;
  if (!PyArg_ParseTuple(args, "O&O&", ARRAY(a), ARRAY(b))) return NULL;
  return okl_py_compute(store_factors(a, b) ?: okl_array_matmul(a, b, &made));
}

OKL_PY_DEFINE(multiply_into) {
  okl_term alpha, beta;
  okl_array *a, *b, *c;
  int is_gemv;
  if (!PyArg_ParseTuple(args, "O&O&O&O&O&p", NUMBER(alpha), ARRAY(a), ARRAY(b), NUMBER(beta), ARRAY(c),
                        &is_gemv))
    return NULL;
  return okl_py_none(okl_py_unlocked(
      store_factors(a, b)
          ?: (is_gemv ? okl_blas_gemv_terms : okl_blas_gemm_terms)(NULL, alpha, a, b, beta, c)));
}

OKL_PY_DEFINE(nrm2) {
  okl_array *x;
  double norm;
  if (!PyArg_ParseTuple(args, "O&", ARRAY(x))) return NULL;
  okl_status status = okl_py_unlocked(okl_blas_nrm2(NULL, x, &norm));
  return status == OKL_OK ? PyFloat_FromDouble(norm) : okl_py_raise(status);
}

/* ---- FFT ---- */

static int to_plan(PyObject *capsule, okl_fft **out) {
  return !!(*out = PyCapsule_GetPointer(capsule, "okl_fft"));
}
static void free_plan(PyObject *capsule) { okl_fft_free(PyCapsule_GetPointer(capsule, "okl_fft")); }

OKL_PY_DEFINE(plan_fft) {
  okl_device *device;
  okl_dtype dtype;
  okl_shape shape;
  okl_axes axes;
  int norm, measures;
  if (!PyArg_ParseTuple(args, "O&O&O&O&ip", DEVICE(device), DTYPE(dtype), SHAPE(shape), AXES(axes), &norm,
                        &measures))
    return NULL;
  okl_fft *plan;
  okl_status status = okl_fft_new(device, dtype, shape, axes, &(okl_fft_options){norm, measures}, &plan);
  if (status != OKL_OK) return okl_py_raise(status);
  okl_shape spectrum = okl_fft_spectrum_shape(plan);
  okl_dtype spectrum_dtype = okl_fft_spectrum_dtype(plan);
  PyObject *capsule = PyCapsule_New(plan, "okl_fft", free_plan);
  if (!capsule) okl_fft_free(plan);
  return Py_BuildValue("NKN", capsule, (unsigned long long)spectrum_dtype,
                       okl_py_from_integers(spectrum.rank, spectrum.size));
}

OKL_PY_DEFINE(transform) {
  okl_fft *plan;
  okl_array *input, *result;
  int is_inverse;
  if (!PyArg_ParseTuple(args, "O&O&O&p", to_plan, &plan, ARRAY(input), ARRAY(result), &is_inverse))
    return NULL;
  return okl_py_none(
      okl_py_unlocked((is_inverse ? okl_fft_inverse : okl_fft_forward)(NULL, plan, input, result)));
}

/* ---- LU ---- */

static int to_lu(PyObject *capsule, okl_lu **out) {
  return !!(*out = PyCapsule_GetPointer(capsule, "okl_lu"));
}
static void free_lu(PyObject *capsule) { okl_lu_free(PyCapsule_GetPointer(capsule, "okl_lu")); }

OKL_PY_DEFINE(factor) {
  okl_array *a;
  int lower = 0, upper = 0;
  if (!PyArg_ParseTuple(args, "O&|ii", ARRAY(a), &lower, &upper)) return NULL;
  bool is_banded = PyTuple_GET_SIZE(args) > 1;
  okl_lu *lu;
  okl_status status =
      okl_py_unlocked(is_banded ? okl_lu_new_banded(NULL, a, lower, upper, &lu) : okl_lu_new(NULL, a, &lu));
  if (status != OKL_OK) return okl_py_raise(status);
  PyObject *capsule = PyCapsule_New(lu, "okl_lu", free_lu);
  if (!capsule) okl_lu_free(lu);
  return capsule;
}

OKL_PY_DEFINE(refactor) {
  okl_lu *lu;
  okl_array *a;
  if (!PyArg_ParseTuple(args, "O&O&", to_lu, &lu, ARRAY(a))) return NULL;
  return okl_py_none(okl_py_unlocked(okl_lu_refactor(NULL, lu, a)));
}

OKL_PY_DEFINE(solve) {
  okl_lu *lu;
  okl_array *b, *x;
  if (!PyArg_ParseTuple(args, "O&O&O&", to_lu, &lu, ARRAY(b), ARRAY(x))) return NULL;
  return okl_py_none(okl_py_unlocked(okl_lu_solve(NULL, lu, b, x)));
}

PyMethodDef okl_py_linalg_functions[] = {
    OKL_PY_FUNCTION(matmul),   OKL_PY_FUNCTION(multiply_into), OKL_PY_FUNCTION(nrm2),
    OKL_PY_FUNCTION(plan_fft), OKL_PY_FUNCTION(transform),     OKL_PY_FUNCTION(factor),
    OKL_PY_FUNCTION(refactor), OKL_PY_FUNCTION(solve),         {0},
};
