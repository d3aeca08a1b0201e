/* Our declarations of cuBLAS and cuFFT. */
#include "lib/linalg/api.h"
#include "tests/headers/check.h"

#include <cublas_v2.h>
#include <cuda.h>
#include <cufft.h>

static_assert(sizeof(cufftHandle) <= sizeof(okl_gpu_plan), "a plan's handle");
#define okl_gpu_plan cufftHandle

#define CALL(name, cuda, hip, parameters) SAME_CALL(int, cuda, parameters)
#define VALUE(name, cuda, hip, value) SAME_VALUE(cuda, value)

OKL_GPU_BLAS_FUNCTIONS(CALL)
OKL_GPU_BLAS_TYPED_FUNCTIONS(CALL)
OKL_GPU_FFT_FUNCTIONS(CALL)
OKL_GPU_FFT_CONSTANTS(VALUE)
OKL_CUBLAS_CONSTANTS(SAME_VALUE)
OKL_CUDA_CONTEXT_FUNCTIONS(SAME_CALL)
