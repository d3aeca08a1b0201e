/* Our declarations of OpenBLAS and FFTW. */
#include "lib/linalg/api.h"
#include "tests/headers/check.h"

#include <cblas.h>
#include <f77blas.h>
#include <fftw3.h>

#define LAPACK(name, symbol, parameters)                                                                     \
  SAME_CALL(int, s##symbol, parameters)                                                                      \
  SAME_CALL(int, d##symbol, parameters)                                                                      \
  SAME_CALL(int, c##symbol, parameters) SAME_CALL(int, z##symbol, parameters)
#define FFTW(result, name, parameters)                                                                       \
  SAME_CALL(result, fftwf_##name, parameters) SAME_CALL(result, fftw_##name, parameters)

OKL_OPENBLAS_FUNCTIONS(SAME_CALL)
OKL_OPENBLAS_CONSTANTS(SAME_VALUE)
OKL_LAPACK_FUNCTIONS(LAPACK)

OKL_FFTW_FUNCTIONS(FFTW)
OKL_FFTW_3_3_9_FUNCTIONS(FFTW)
OKL_FFTW_CONSTANTS(SAME_VALUE)
SAME_PLACE(fftw_iodim64, n, okl_fftw_axis, size)
SAME_PLACE(fftw_iodim64, is, okl_fftw_axis, in_stride)
SAME_PLACE(fftw_iodim64, os, okl_fftw_axis, out_stride)
