/* cuFFT and hipFFT, as one caller over two tables. */
#include "lib/linalg/fft.h"

#define CONSTANT(name, cuda, hip, value) name = (value),
enum { OKL_GPU_FFT_CONSTANTS(CONSTANT) };

#define POINTER(name, cuda, hip, parameters) int(*name) parameters;
typedef struct fft_api {
  OKL_GPU_FFT_FUNCTIONS(POINTER)
} fft_api;
static fft_api apis[2];

#define CUDA(name, cuda, hip, parameters) {#cuda, &apis[OKL_FAMILY_CUDA].name},
#define HIP(name, cuda, hip, parameters) {#hip, &apis[OKL_FAMILY_HIP].name},
static okl_provider providers[2] = {
    {.library = {"cuFFT", {"libcufft.so.12", "libcufft.so.11"}, &okl_cuda_toolkit},
     .packages = "the CUDA toolkit, or libcufft (conda-forge)",
     .imports = (const okl_import[]){OKL_GPU_FFT_FUNCTIONS(CUDA){0}}},
    {.library = {"hipFFT", {"libhipfft.so.0"}, &okl_rocm_toolkit},
     .packages = "ROCm's package hipfft",
     .imports = (const okl_import[]){OKL_GPU_FFT_FUNCTIONS(HIP){0}}},
};

static okl_status check(okl_family family, int error, const char *what) {
  if (!error) return OKL_OK;
  return okl_fail(error == GPU_FFT_NO_MEMORY ? OKL_ERROR_NO_MEMORY : OKL_ERROR_DEVICE,
                  "%s cannot %s: error %d", providers[family].library.title, what, error);
}

static int type_of(const okl_fft_problem *problem) {
  static const int types[OKL_BLAS_TYPES][2] = {{GPU_FFT_R2C, GPU_FFT_C2R},
                                               {GPU_FFT_D2Z, GPU_FFT_Z2D},
                                               {GPU_FFT_C2C, GPU_FFT_C2C},
                                               {GPU_FFT_Z2Z, GPU_FFT_Z2Z}};
  return types[okl_blas_type(problem->dtype)][problem->direction];
}

static int create(const fft_api *api, const okl_fft_problem *problem, okl_gpu_plan *out) {
  long long sizes[OKL_MAX_RANK];
  for (int axis = 0; axis < problem->rank; ++axis)
    sizes[axis] = problem->axes[problem->batch_rank + axis].size;
  int error = api->create(out);
  if (error) return error;
  /* With no sizes of their own, the arrays are packed, and their strides and steps are ignored. */
  error = api->make_plan(*out, problem->rank, sizes, NULL, 1, 0, NULL, 1, 0, type_of(problem),
                         okl_fft_batch_count(problem), &(size_t){0});
  if (!error) error = api->set_stream(*out, problem->queue);
  if (error) api->destroy(*out);
  return error;
}

static okl_status make_plan(okl_stream *stream, const okl_fft_problem *problem, void **out) {
  okl_device *device = okl_stream_device(stream);
  okl_family family = okl_family_of(device);
  void *previous = NULL;
  okl_status status = okl_open_provider(&providers[family]);
  if (status == OKL_OK) status = okl_enter_device(device, &previous);
  if (status != OKL_OK) return status;
  okl_gpu_plan plan = 0;
  int error = create(&apis[family], problem, &plan);
  okl_leave_device(device, previous);
  *out = (void *)plan;
  return check(family, error, "make a plan");
}

static int execute(const fft_api *api, const okl_fft_problem *problem, okl_gpu_plan plan, void *in,
                   void *out) {
  int sign = problem->direction ? GPU_FFT_INVERSE : GPU_FFT_FORWARD;
  switch (type_of(problem)) {
  case GPU_FFT_C2C: return api->c2c(plan, in, out, sign);
  case GPU_FFT_Z2Z: return api->z2z(plan, in, out, sign);
  case GPU_FFT_R2C: return api->r2c(plan, in, out);
  case GPU_FFT_D2Z: return api->d2z(plan, in, out);
  case GPU_FFT_C2R: return api->c2r(plan, in, out);
  default: return api->z2d(plan, in, out);
  }
}

static okl_status run(okl_stream *stream, const okl_fft_problem *problem, void *plan, okl_fft_data in,
                      okl_fft_data out) {
  okl_device *device = okl_stream_device(stream);
  okl_family family = okl_family_of(device);
  void *previous;
  okl_status status = okl_enter_device(device, &previous);
  if (status != OKL_OK) return status;
  int error = execute(&apis[family], problem, (okl_gpu_plan)plan, okl_fft_address(in), okl_fft_address(out));
  okl_leave_device(device, previous);
  return check(family, error, "transform");
}

static void destroy(okl_device *device, const okl_fft_problem *problem, void *plan) {
  (void)problem;
  void *previous;
  if (okl_enter_device(device, &previous) != OKL_OK) return;
  apis[okl_family_of(device)].destroy((okl_gpu_plan)plan);
  okl_leave_device(device, previous);
}

const okl_fft_library okl_cufft = {.needs_symmetry = true, .plan = make_plan, .run = run, .destroy = destroy};
const okl_fft_library okl_hipfft = {
    .destroys_inputs = true, .needs_symmetry = true, .plan = make_plan, .run = run, .destroy = destroy};
