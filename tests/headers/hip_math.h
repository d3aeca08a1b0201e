/* Our declarations of hipBLAS and hipFFT. */
#include "lib/linalg/api.h"
#include "tests/headers/check.h"

#include <hipblas/hipblas.h>
#include <hipfft/hipfft.h>

static_assert(sizeof(hipfftHandle) <= sizeof(okl_gpu_plan), "a plan's handle");
#define okl_gpu_plan hipfftHandle

#define CALL(name, cuda, hip, parameters) SAME_CALL(int, hip, parameters)
#define VALUE(name, cuda, hip, value) SAME_VALUE(hip, value)

OKL_GPU_BLAS_FUNCTIONS(CALL)
OKL_GPU_BLAS_TYPED_FUNCTIONS(CALL)
OKL_GPU_FFT_FUNCTIONS(CALL)
OKL_GPU_FFT_CONSTANTS(VALUE)
OKL_HIPBLAS_CONSTANTS(SAME_VALUE)
OKL_HIP_CONTEXT_FUNCTIONS(SAME_CALL)
