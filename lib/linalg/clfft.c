/* clFFT, for OpenCL. */
#include "lib/linalg/fft.h"

#include <pthread.h>
#include <stdlib.h>

enum { OKL_CLFFT_CONSTANTS(OKL_CONSTANT) };

static struct {
  OKL_CLFFT_FUNCTIONS(OKL_POINTER)
} api;

/* Without this it complains at exit, on the standard output. */
static void stop(void) { api.clfftTeardown(); }

static bool start(void *handle) {
  (void)handle;
  int error = api.clfftSetup(NULL);
  if (error) okl_set_message("clFFT cannot start: error %d", error);
  else atexit(stop);
  return !error;
}

static okl_provider clfft = {
    .library = {"clFFT", {"libclFFT.so.2"}, NULL},
    .packages = "libclfft2 (Debian) or clfft (conda-forge)",
    .imports = (const okl_import[]){OKL_CLFFT_FUNCTIONS(OKL_IMPORT){0}},
    .start = start,
};

/* Plans of one size share their cl_kernel, and so its arguments. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

typedef struct cl_plan {
  size_t handle;
  okl_memory *buffers[2]; /* It takes no offsets, so arrays that have one pass through these. */
} cl_plan;

static okl_status check(int error, const char *what) {
  return error ? okl_fail(OKL_ERROR_DEVICE, "clFFT cannot %s: error %d", what, error) : OKL_OK;
}

static bool takes(okl_dtype dtype, const okl_shape *shape, unsigned transformed) {
  enum { GREATEST_PRIME = 13 };
  int64_t most = okl_is_double_dtype(dtype) ? 1 << 22 : 1 << 24;
  for (int axis = 0; axis < shape->rank; ++axis) {
    if (!(transformed >> axis & 1)) continue;
    int64_t size = shape->size[axis];
    if (size == 1 || size > most) return false;
    for (int factor = 2; factor <= GREATEST_PRIME; ++factor)
      while (size % factor == 0) size /= factor;
    if (size > 1) return false;
  }
  return okl_shape_count(shape) <= INT32_MAX;
}

static int configure(size_t plan, const okl_fft_problem *problem) {
  size_t in[3], out[3];
  for (int k = 0; k < problem->rank; ++k) {
    const okl_fftw_axis *axis = &problem->axes[problem->batch_rank + problem->rank - 1 - k];
    in[k] = (size_t)axis->in_stride, out[k] = (size_t)axis->out_stride;
  }
  bool is_real = !okl_is_complex_dtype(problem->dtype);
  size_t last = (size_t)problem->axes[problem->batch_rank + problem->rank - 1].size, rows = 1;
  for (int k = 0; k < problem->rank - 1; ++k) rows *= (size_t)problem->axes[problem->batch_rank + k].size;
  const size_t steps[] = {rows * last, rows * (is_real ? last / 2 + 1 : last)};
  const int layouts[] = {is_real ? OKL_CLFFT_REAL : OKL_CLFFT_COMPLEX_INTERLEAVED,
                         is_real ? OKL_CLFFT_HERMITIAN_INTERLEAVED : OKL_CLFFT_COMPLEX_INTERLEAVED};
  int from = problem->direction, to = !from;
  void *queue = problem->queue;
  int error = api.clfftSetPlanPrecision(plan, okl_is_double_dtype(problem->dtype) ? OKL_CLFFT_DOUBLE
                                                                                  : OKL_CLFFT_SINGLE);
  if (!error) error = api.clfftSetLayout(plan, layouts[from], layouts[to]);
  if (!error) error = api.clfftSetResultLocation(plan, OKL_CLFFT_OUTOFPLACE);
  if (!error) error = api.clfftSetPlanScale(plan, OKL_CLFFT_BACKWARD, 1);
  if (!error) error = api.clfftSetPlanBatchSize(plan, (size_t)okl_fft_batch_count(problem));
  if (!error) error = api.clfftSetPlanInStride(plan, problem->rank, in);
  if (!error) error = api.clfftSetPlanOutStride(plan, problem->rank, out);
  if (!error) error = api.clfftSetPlanDistance(plan, steps[from], steps[to]);
  return error ? error : api.clfftBakePlan(plan, 1, &queue, NULL, NULL);
}

static okl_status make_plan(okl_stream *stream, const okl_fft_problem *problem, void **out) {
  okl_status status = okl_open_provider(&clfft);
  if (status != OKL_OK) return status;
  cl_plan *plan = *out = calloc(1, sizeof *plan);
  if (!plan) return okl_fail_no_memory();
  size_t sizes[3]; /* The fastest first. */
  for (int k = 0; k < problem->rank; ++k)
    sizes[k] = (size_t)problem->axes[problem->batch_rank + problem->rank - 1 - k].size;
  void *context = okl_device_unwrap(okl_stream_device(stream)).context;
  pthread_mutex_lock(&mutex);
  int error = api.clfftCreateDefaultPlan(&plan->handle, context, problem->rank, sizes);
  if (!error && (error = configure(plan->handle, problem))) api.clfftDestroyPlan(&plan->handle);
  pthread_mutex_unlock(&mutex);
  if (error) free(plan);
  return check(error, "make a plan");
}

/* Gives a memory whose cl_mem starts where the elements are to be: theirs, or else *spare. */
static okl_status find_buffer(okl_stream *stream, okl_fft_data data, okl_memory **spare, okl_memory **out) {
  size_t start;
  okl_memory_unwrap(*out = data.memory, &start);
  if (!start && !data.offset) return OKL_OK;
  okl_device *device = okl_stream_device(stream);
  okl_status status = OKL_OK;
  if (!*spare && (status = okl_memory_new(device, data.bytes, NULL, spare)) == OKL_OK)
    status = okl_device_finish(device);
  *out = *spare;
  return status;
}

static okl_status run(okl_stream *stream, const okl_fft_problem *problem, void *native, okl_fft_data in,
                      okl_fft_data out) {
  cl_plan *plan = native;
  okl_memory *from, *to = NULL;
  okl_status status = find_buffer(stream, in, &plan->buffers[0], &from);
  if (status == OKL_OK) status = find_buffer(stream, out, &plan->buffers[1], &to);
  if (status == OKL_OK && from != in.memory)
    status = okl_stream_copy(stream, from, 0, in.memory, in.offset, in.bytes);
  if (status != OKL_OK) return status;

  void *queue = problem->queue, *source = okl_memory_address(from), *target = okl_memory_address(to);
  pthread_mutex_lock(&mutex);
  int error =
      api.clfftEnqueueTransform(plan->handle, problem->direction ? OKL_CLFFT_BACKWARD : OKL_CLFFT_FORWARD, 1,
                                &queue, 0, NULL, NULL, &source, &target, NULL);
  pthread_mutex_unlock(&mutex);
  if (error || to == out.memory) return check(error, "transform");
  return okl_stream_copy(stream, out.memory, out.offset, to, 0, out.bytes);
}

static void destroy(okl_device *device, const okl_fft_problem *problem, void *native) {
  (void)device, (void)problem;
  cl_plan *plan = native;
  pthread_mutex_lock(&mutex);
  api.clfftDestroyPlan(&plan->handle);
  pthread_mutex_unlock(&mutex);
  okl_memory_free(plan->buffers[0]);
  okl_memory_free(plan->buffers[1]);
  free(plan);
}

const okl_fft_library okl_clfft = {.destroys_inputs = true,
                                   .needs_symmetry = true,
                                   .takes = takes,
                                   .plan = make_plan,
                                   .run = run,
                                   .destroy = destroy};
