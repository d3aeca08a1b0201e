/* Our declarations of the libraries, so that building needs none of them. Handles and arrays are `void *`,
 * and enumerations `int`. tests/gpu_headers.c holds them against the libraries' own headers. */
#ifndef OKL_LINALG_API_H
#define OKL_LINALG_API_H

#include <stddef.h>
#include <stdint.h>

/* Unless it says otherwise, each list is of X(result, name, parameters) or X(name, value). These make the
 * members of a struct called `api`, its imports, and constants with OKL_ before their names. */
#define OKL_POINTER(result, name, parameters) result(*name) parameters;
#define OKL_IMPORT(result, name, parameters) {#name, &api.name},
#define OKL_CONSTANT(name, value) OKL_##name = (value),

/* clang-format off */

/* ---- OpenBLAS. A real factor is passed by value, and a complex one by address. ---- */

#define OKL_CBLAS_FUNCTIONS_OF(X, letter, factor) \
  X(void, cblas_##letter##gemv, (int order, int transpose, int m, int n, factor alpha, const void *a, int lda, \
    const void *x, int incx, factor beta, void *y, int incy)) \
  X(void, cblas_##letter##gemm, (int order, int transpose_a, int transpose_b, int m, int n, int k, factor alpha, \
    const void *a, int lda, const void *b, int ldb, factor beta, void *c, int ldc))
#define OKL_OPENBLAS_FUNCTIONS(X) \
  OKL_CBLAS_FUNCTIONS_OF(X, s, float) OKL_CBLAS_FUNCTIONS_OF(X, d, double) \
  OKL_CBLAS_FUNCTIONS_OF(X, c, const void *) OKL_CBLAS_FUNCTIONS_OF(X, z, const void *) \
  X(int, openblas_get_parallel, (void)) \
  X(char *, openblas_get_config, (void)) \
  X(int, openblas_get_num_threads, (void)) \
  X(void, openblas_set_num_threads, (int threads))
#define OKL_OPENBLAS_CONSTANTS(X) \
  X(CblasColMajor, 102) X(CblasNoTrans, 111) X(CblasTrans, 112) \
  X(OPENBLAS_SEQUENTIAL, 0) X(OPENBLAS_THREAD, 1) X(OPENBLAS_OPENMP, 2)

/* X(our name, LAPACK's after the type's letter, parameters). OpenBLAS has these two in C, with no hidden length. */
#define OKL_LAPACK_FUNCTIONS(X) \
  X(getrf, getrf_, (const int *m, const int *n, void *a, const int *lda, int *pivots, int *info)) \
  X(getrs, getrs_, (const char *transpose, const int *n, const int *columns, const void *a, const int *lda, \
    const int *pivots, void *b, const int *ldb, int *info))

/* ---- FFTW: X(result, the name after fftw_ or fftwf_, parameters) ---- */

typedef struct okl_fftw_axis {
  ptrdiff_t size, in_stride, out_stride;
} okl_fftw_axis;

#define OKL_FFTW_PROBLEM int rank, const okl_fftw_axis *axes, int batch_rank, const okl_fftw_axis *batch, void *in, void *out
#define OKL_FFTW_FUNCTIONS(X) \
  X(int, init_threads, (void)) \
  X(void, make_planner_thread_safe, (void)) \
  X(void, plan_with_nthreads, (int threads)) \
  X(void *, plan_guru64_dft, (OKL_FFTW_PROBLEM, int sign, unsigned flags)) \
  X(void *, plan_guru64_dft_r2c, (OKL_FFTW_PROBLEM, unsigned flags)) \
  X(void *, plan_guru64_dft_c2r, (OKL_FFTW_PROBLEM, unsigned flags)) \
  X(void, execute_dft, (void *plan, void *in, void *out)) \
  X(void, execute_dft_r2c, (void *plan, void *in, void *out)) \
  X(void, execute_dft_c2r, (void *plan, void *in, void *out)) \
  X(void, destroy_plan, (void *plan))
#define OKL_FFTW_3_3_9_FUNCTIONS(X) X(int, planner_nthreads, (void))
#define OKL_FFTW_CONSTANTS(X) X(FFTW_FORWARD, -1) X(FFTW_BACKWARD, 1) X(FFTW_MEASURE, 0) X(FFTW_ESTIMATE, 64)

/* ---- NVIDIA's and AMD's: X(our name, NVIDIA's, AMD's, parameters or value). Each returns 0 or an error. ---- */

#define OKL_CUDA_CONTEXT_FUNCTIONS(X) X(int, cuCtxGetCurrent, (void **context)) X(int, cuCtxSetCurrent, (void *context))
#define OKL_HIP_CONTEXT_FUNCTIONS(X) X(int, hipGetDevice, (int *device)) X(int, hipSetDevice, (int device))

#define OKL_GPU_BLAS_FUNCTIONS(X) \
  X(create, cublasCreate_v2, hipblasCreate, (void **handle)) \
  X(destroy, cublasDestroy_v2, hipblasDestroy, (void *handle)) \
  X(set_stream, cublasSetStream_v2, hipblasSetStream, (void *handle, void *stream))
#define OKL_GPU_BLAS_FUNCTIONS_OF(X, owner, letter) \
  X(owner gemv, cublas##letter##gemv_v2, hipblas##letter##gemv, (void *handle, int transpose, int m, int n, \
    const void *alpha, const void *a, int lda, const void *x, int incx, const void *beta, void *y, int incy)) \
  X(owner gemm, cublas##letter##gemmStridedBatched, hipblas##letter##gemmStridedBatched, (void *handle, \
    int transpose_a, int transpose_b, int m, int n, int k, const void *alpha, const void *a, int lda, \
    long long step_a, const void *b, int ldb, long long step_b, const void *beta, void *c, int ldc, \
    long long step_c, int count))
#define OKL_GPU_BLAS_TYPED_FUNCTIONS(X) \
  OKL_GPU_BLAS_FUNCTIONS_OF(X, typed[0]., S) OKL_GPU_BLAS_FUNCTIONS_OF(X, typed[1]., D) \
  OKL_GPU_BLAS_FUNCTIONS_OF(X, typed[2]., C) OKL_GPU_BLAS_FUNCTIONS_OF(X, typed[3]., Z)
#define OKL_CUBLAS_CONSTANTS(X) X(CUBLAS_OP_N, 0) X(CUBLAS_OP_T, 1) X(CUBLAS_STATUS_ALLOC_FAILED, 3)
#define OKL_HIPBLAS_CONSTANTS(X) X(HIPBLAS_OP_N, 111) X(HIPBLAS_OP_T, 112) X(HIPBLAS_STATUS_ALLOC_FAILED, 2)

/* AMD's is a pointer. NVIDIA's is an int, and so the low half of this in memory and in a register. */
typedef intptr_t okl_gpu_plan;

#define OKL_GPU_FFT_FUNCTIONS(X) \
  X(create, cufftCreate, hipfftCreate, (okl_gpu_plan *plan)) \
  X(destroy, cufftDestroy, hipfftDestroy, (okl_gpu_plan plan)) \
  X(set_stream, cufftSetStream, hipfftSetStream, (okl_gpu_plan plan, void *stream)) \
  X(make_plan, cufftMakePlanMany64, hipfftMakePlanMany64, (okl_gpu_plan plan, int rank, long long *sizes, \
    long long *in_sizes, long long in_stride, long long in_step, long long *out_sizes, long long out_stride, \
    long long out_step, int type, long long count, size_t *work_bytes)) \
  X(c2c, cufftExecC2C, hipfftExecC2C, (okl_gpu_plan plan, void *in, void *out, int sign)) \
  X(z2z, cufftExecZ2Z, hipfftExecZ2Z, (okl_gpu_plan plan, void *in, void *out, int sign)) \
  X(r2c, cufftExecR2C, hipfftExecR2C, (okl_gpu_plan plan, void *in, void *out)) \
  X(d2z, cufftExecD2Z, hipfftExecD2Z, (okl_gpu_plan plan, void *in, void *out)) \
  X(c2r, cufftExecC2R, hipfftExecC2R, (okl_gpu_plan plan, void *in, void *out)) \
  X(z2d, cufftExecZ2D, hipfftExecZ2D, (okl_gpu_plan plan, void *in, void *out))
#define OKL_GPU_FFT_CONSTANTS(X) \
  X(GPU_FFT_FORWARD, CUFFT_FORWARD, HIPFFT_FORWARD, -1) X(GPU_FFT_INVERSE, CUFFT_INVERSE, HIPFFT_BACKWARD, 1) \
  X(GPU_FFT_C2C, CUFFT_C2C, HIPFFT_C2C, 0x29) X(GPU_FFT_Z2Z, CUFFT_Z2Z, HIPFFT_Z2Z, 0x69) \
  X(GPU_FFT_R2C, CUFFT_R2C, HIPFFT_R2C, 0x2a) X(GPU_FFT_D2Z, CUFFT_D2Z, HIPFFT_D2Z, 0x6a) \
  X(GPU_FFT_C2R, CUFFT_C2R, HIPFFT_C2R, 0x2c) X(GPU_FFT_Z2D, CUFFT_Z2D, HIPFFT_Z2D, 0x6c) \
  X(GPU_FFT_NO_MEMORY, CUFFT_ALLOC_FAILED, HIPFFT_ALLOC_FAILED, 2)

/* ---- CLBlast. Complex factors are passed by value, as unions with the members of cl_float2 and cl_double2. ---- */

typedef union okl_cl_float2 {
  float parts[2];
  float vector __attribute__((vector_size(8)));
} okl_cl_float2;
typedef union okl_cl_double2 {
  double parts[2];
  double vector __attribute__((vector_size(16)));
} okl_cl_double2;

#define OKL_CL_MATRIX(m) void *m, size_t m##_offset, size_t m##_leading
#define OKL_CLBLAST_FUNCTIONS_OF(X, letter, factor) \
  X(int, CLBlast##letter##gemv, (int order, int transpose, size_t m, size_t n, factor alpha, OKL_CL_MATRIX(a), \
    OKL_CL_MATRIX(x), factor beta, OKL_CL_MATRIX(y), void **queue, void **event)) \
  X(int, CLBlast##letter##gemm, (int order, int transpose_a, int transpose_b, size_t m, size_t n, size_t k, \
    factor alpha, OKL_CL_MATRIX(a), OKL_CL_MATRIX(b), factor beta, OKL_CL_MATRIX(c), void **queue, void **event)) \
  X(int, CLBlast##letter##gemmStridedBatched, (int order, int transpose_a, int transpose_b, size_t m, size_t n, \
    size_t k, factor alpha, OKL_CL_MATRIX(a), size_t a_step, OKL_CL_MATRIX(b), size_t b_step, factor beta, \
    OKL_CL_MATRIX(c), size_t c_step, size_t count, void **queue, void **event))
#define OKL_CLBLAST_FUNCTIONS(X) \
  OKL_CLBLAST_FUNCTIONS_OF(X, S, float) OKL_CLBLAST_FUNCTIONS_OF(X, D, double) \
  OKL_CLBLAST_FUNCTIONS_OF(X, C, okl_cl_float2) OKL_CLBLAST_FUNCTIONS_OF(X, Z, okl_cl_double2)
#define OKL_CLBLAST_CONSTANTS(X) X(CLBlastLayoutColMajor, 102) X(CLBlastTransposeNo, 111) X(CLBlastTransposeYes, 112)

/* ---- clFFT ---- */

#define OKL_CLFFT_FUNCTIONS(X) \
  X(int, clfftSetup, (const void *settings)) \
  X(int, clfftTeardown, (void)) \
  X(int, clfftCreateDefaultPlan, (size_t *plan, void *context, int rank, const size_t *sizes)) \
  X(int, clfftDestroyPlan, (size_t *plan)) \
  X(int, clfftSetPlanPrecision, (size_t plan, int precision)) \
  X(int, clfftSetPlanScale, (size_t plan, int direction, float scale)) \
  X(int, clfftSetPlanBatchSize, (size_t plan, size_t count)) \
  X(int, clfftSetPlanInStride, (size_t plan, int rank, size_t *strides)) \
  X(int, clfftSetPlanOutStride, (size_t plan, int rank, size_t *strides)) \
  X(int, clfftSetPlanDistance, (size_t plan, size_t in_step, size_t out_step)) \
  X(int, clfftSetLayout, (size_t plan, int in, int out)) \
  X(int, clfftSetResultLocation, (size_t plan, int place)) \
  X(int, clfftBakePlan, (size_t plan, unsigned queue_count, void **queues, void *notify, void *context)) \
  X(int, clfftEnqueueTransform, (size_t plan, int direction, unsigned queue_count, void **queues, \
    unsigned wait_count, const void *waits, void **events, void **in, void **out, void *scratch))
#define OKL_CLFFT_CONSTANTS(X) \
  X(CLFFT_SINGLE, 1) X(CLFFT_DOUBLE, 2) X(CLFFT_FORWARD, -1) X(CLFFT_BACKWARD, 1) X(CLFFT_OUTOFPLACE, 2) \
  X(CLFFT_COMPLEX_INTERLEAVED, 1) X(CLFFT_HERMITIAN_INTERLEAVED, 3) X(CLFFT_REAL, 5)

/* clang-format on */

#endif
