/* The stand-in's functions, each exported under both vendors' names. */
#include "tests/mock/linalg.h"

#include "lib/linalg/api.h"
#include "okl.h"
#include "tests/support/numbers.h"

enum { INVALID_VALUE = 7, MOST_PLANS = 64 };

mock_linalg mock_library;

typedef struct context {
  int device;
  void *stream;
} context;

static int current_device(void) { return mock_library.current_device ? *mock_library.current_device() : 0; }

static int begin(const context *c) {
  mock_library.device = c->device, mock_library.stream = c->stream;
  return c->device != current_device() ? INVALID_VALUE : mock_library.error;
}

/* ---- BLAS ---- */

static int create_handle(void **handle) {
  context *c = *handle = malloc(sizeof *c);
  *c = (context){current_device(), NULL};
  ++mock_library.live_objects;
  return 0;
}

static int destroy_handle(void *handle) {
  mock_library.live_objects -= ((context *)handle)->device == current_device();
  free(handle);
  return 0;
}

static int set_handle_stream(void *handle, void *stream) {
  ((context *)handle)->stream = stream;
  return 0;
}

typedef struct matrices {
  const void *data;
  long long step, down, across;
} matrices;

/* `plain` is the vendor's code for no transposition. It has no data if the arguments are bad. */
static matrices operand(int plain, int operation, int rows, int columns, const void *data, int leading,
                        long long step) {
  if (operation == plain) return (matrices){leading >= rows ? data : NULL, step, 1, leading};
  return (matrices){operation == plain + 1 && leading >= columns ? data : NULL, step, leading, 1};
}

static int multiply(okl_dtype dtype, void *handle, int count, int m, int n, int k, const void *alpha,
                    matrices a, matrices b, const void *beta, matrices c) {
  int error = a.data && b.data && c.data ? begin(handle) : INVALID_VALUE;
  for (long long at = 0; !error && at < (long long)count * m * n; ++at) {
    long long matrix = at / n / m, i = at / n % m, j = at % n,
              place = matrix * c.step + i * c.down + j * c.across;
    number sum = 0, factor = load(dtype, beta, 0);
    for (int l = 0; l < k; ++l)
      sum += load(dtype, a.data, matrix * a.step + i * a.down + l * a.across) *
             load(dtype, b.data, matrix * b.step + l * b.down + j * b.across);
    store(dtype, (void *)c.data, place,
          load(dtype, alpha, 0) * sum + (factor != 0 ? factor * load(dtype, c.data, place) : 0));
  }
  return error;
}

#define GEMV(name, dtype, plain)                                                                             \
  int name(void *handle, int transpose, int m, int n, const void *alpha, const void *a, int lda,             \
           const void *x, int incx, const void *beta, void *y, int incy) {                                   \
    int rows = transpose == (plain) ? m : n, columns = m + n - rows;                                         \
    return multiply(dtype, handle, 1, rows, 1, columns, alpha,                                               \
                    operand(plain, transpose, rows, columns, a, lda, 0), (matrices){x, 0, incx, 0}, beta,    \
                    (matrices){y, 0, incy, 0});                                                              \
  }
#define GEMM(name, dtype, plain)                                                                             \
  int name(void *handle, int transpose_a, int transpose_b, int m, int n, int k, const void *alpha,           \
           const void *a, int lda, long long step_a, const void *b, int ldb, long long step_b,               \
           const void *beta, void *c, int ldc, long long step_c, int count) {                                \
    return multiply(dtype, handle, count, m, n, k, alpha, operand(plain, transpose_a, m, k, a, lda, step_a), \
                    operand(plain, transpose_b, k, n, b, ldb, step_b), beta,                                 \
                    operand(plain, plain, m, n, c, ldc, step_c));                                            \
  }
#define PRODUCTS(letter, dtype)                                                                              \
  GEMV(cublas##letter##gemv_v2, dtype, 0)                                                                    \
  GEMM(cublas##letter##gemmStridedBatched, dtype, 0)                                                         \
  GEMV(hipblas##letter##gemv, dtype, 111) GEMM(hipblas##letter##gemmStridedBatched, dtype, 111)
PRODUCTS(S, OKL_FLOAT)
PRODUCTS(D, OKL_DOUBLE)
PRODUCTS(C, OKL_COMPLEX_FLOAT)
PRODUCTS(Z, OKL_COMPLEX_DOUBLE)

/* ---- FFT ---- */

#define CONSTANT(name, cuda, hip, value) name = (value),
enum { OKL_GPU_FFT_CONSTANTS(CONSTANT) };

static struct {
  context place;
  okl_shape shape; /* With the batch first. */
  int type;
} plans[MOST_PLANS];

static int create_plan(okl_gpu_plan *plan) {
  static int count;
  *(int *)plan = count++ % MOST_PLANS; /* As cuFFT's is. */
  plans[*plan].place = (context){current_device(), NULL};
  ++mock_library.live_objects;
  return 0;
}

static int destroy_plan(okl_gpu_plan plan) {
  mock_library.live_objects -= plans[plan].place.device == current_device();
  return 0;
}

static int set_plan_stream(okl_gpu_plan plan, void *stream) {
  return set_handle_stream(&plans[plan].place, stream);
}

static int make_plan(okl_gpu_plan plan, int rank, long long *sizes, long long *in_sizes, long long in_stride,
                     long long in_step, long long *out_sizes, long long out_stride, long long out_step,
                     int type, long long count, size_t *work_bytes) {
  (void)in_stride, (void)in_step, (void)out_stride, (void)out_step;
  if (rank < 1 || rank > 3 || in_sizes || out_sizes || count < 1) return INVALID_VALUE;
  plans[plan].shape = (okl_shape){rank + 1, {count}};
  for (int axis = 0; axis < rank; ++axis) plans[plan].shape.size[1 + axis] = sizes[axis];
  plans[plan].type = type;
  *work_bytes = 0;
  return begin(&plans[plan].place);
}

static int execute(okl_gpu_plan plan, int type, okl_dtype from, void *in, okl_dtype to, void *out, int sign) {
  size_t alignment = is_single(from) ? sizeof(float _Complex) : sizeof(number);
  if (type != plans[plan].type || ((uintptr_t)in | (uintptr_t)out) % alignment) return INVALID_VALUE;
  okl_shape shape = plans[plan].shape;
  int last = shape.rank - 1;
  int64_t n = shape.size[last];
  if (!is_complex(to)) shape.size[last] = n / 2 + 1;
  number *values = calloc((size_t)count_of(shape) + 1, sizeof *values);
  for (int64_t i = 0; i < count_of(shape); ++i) values[i] = load(from, in, i);
  for (int64_t i = 0; !is_complex(to) && i < count_of(shape); ++i) store(from, in, i, NAN);
  for (int axis = 1; axis < last; ++axis) transform_axis(values, shape, axis, sign);
  values = resize_axis(values, &shape, last, n);
  transform_axis(values, shape, last, sign);
  values = resize_axis(values, &shape, last, is_complex(from) ? n : n / 2 + 1);
  /* A spectrum that is not symmetric leaves an imaginary part, which spoils the result. */
  for (int64_t i = 0; i < count_of(shape); ++i)
    store(to, out, i, is_complex(to) ? values[i] : creal(values[i]) + cimag(values[i]));
  free(values);
  return begin(&plans[plan].place);
}

/* clang-format off */
static int c2c(okl_gpu_plan p, void *in, void *out, int sign) { return execute(p, GPU_FFT_C2C, OKL_COMPLEX_FLOAT, in, OKL_COMPLEX_FLOAT, out, sign); }
static int z2z(okl_gpu_plan p, void *in, void *out, int sign) { return execute(p, GPU_FFT_Z2Z, OKL_COMPLEX_DOUBLE, in, OKL_COMPLEX_DOUBLE, out, sign); }
static int r2c(okl_gpu_plan p, void *in, void *out) { return execute(p, GPU_FFT_R2C, OKL_FLOAT, in, OKL_COMPLEX_FLOAT, out, -1); }
static int d2z(okl_gpu_plan p, void *in, void *out) { return execute(p, GPU_FFT_D2Z, OKL_DOUBLE, in, OKL_COMPLEX_DOUBLE, out, -1); }
static int c2r(okl_gpu_plan p, void *in, void *out) { return execute(p, GPU_FFT_C2R, OKL_COMPLEX_FLOAT, in, OKL_FLOAT, out, 1); }
static int z2d(okl_gpu_plan p, void *in, void *out) { return execute(p, GPU_FFT_Z2D, OKL_COMPLEX_DOUBLE, in, OKL_DOUBLE, out, 1); }

#define EXPORT(function, cuda, hip) \
  __typeof__(function) cuda __attribute__((alias(#function))), hip __attribute__((alias(#function)));
EXPORT(create_handle, cublasCreate_v2, hipblasCreate)
EXPORT(destroy_handle, cublasDestroy_v2, hipblasDestroy)
EXPORT(set_handle_stream, cublasSetStream_v2, hipblasSetStream)
EXPORT(create_plan, cufftCreate, hipfftCreate)
EXPORT(destroy_plan, cufftDestroy, hipfftDestroy)
EXPORT(set_plan_stream, cufftSetStream, hipfftSetStream)
EXPORT(make_plan, cufftMakePlanMany64, hipfftMakePlanMany64)
#define EXPORT_EXECUTOR(function, type) EXPORT(function, cufftExec##type, hipfftExec##type)
EXPORT_EXECUTOR(c2c, C2C) EXPORT_EXECUTOR(z2z, Z2Z) EXPORT_EXECUTOR(r2c, R2C)
EXPORT_EXECUTOR(d2z, D2Z) EXPORT_EXECUTOR(c2r, C2R) EXPORT_EXECUTOR(z2d, Z2D)
    /* clang-format on */
