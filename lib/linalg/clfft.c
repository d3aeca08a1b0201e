/* clFFT, for OpenCL. What it cannot do goes through the host's FFTW. */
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
  void *on_host; /* A plan of okl_fftw_by_copies, if clFFT has none. */
  size_t handle;
  okl_memory *buffers[2]; /* It takes no offsets, so arrays that have one pass through these. */
} cl_plan;

/* Counted as clFFT does, from the fastest. */
static const okl_fftw_axis *axis_of(const okl_fft_problem *problem, int number) {
  return &problem->axes[problem->batch_rank + problem->rank - 1 - number];
}

static int64_t count_points(const okl_fft_problem *problem) {
  int64_t points = 1;
  for (int k = 0; k < problem->rank; ++k) points *= axis_of(problem, k)->size;
  return points;
}

static bool has_sizes(const okl_fft_problem *problem) {
  enum { GREATEST_PRIME = 13 };
  int64_t most = okl_is_double_dtype(problem->dtype) ? 1 << 22 : 1 << 24;
  for (int k = 0; k < problem->rank; ++k) {
    int64_t size = axis_of(problem, k)->size;
    if (size == 1 || size > most) return false;
    for (int factor = 2; factor <= GREATEST_PRIME; ++factor)
      while (size % factor == 0) size /= factor;
    if (size > 1) return false;
  }
  return okl_fft_batch_count(problem) * count_points(problem) <= INT32_MAX;
}

static int configure(size_t plan, const okl_fft_problem *problem) {
  size_t in[3], out[3];
  for (int k = 0; k < problem->rank; ++k)
    in[k] = (size_t)axis_of(problem, k)->in_stride, out[k] = (size_t)axis_of(problem, k)->out_stride;
  bool is_real = !okl_is_complex_dtype(problem->dtype);
  size_t points = (size_t)count_points(problem), last = (size_t)axis_of(problem, 0)->size;
  const size_t steps[] = {points, is_real ? points / last * (last / 2 + 1) : points};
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

/* Needs the lock. */
static int enqueue(const cl_plan *plan, const okl_fft_problem *problem, okl_memory *from, okl_memory *to) {
  void *queue = problem->queue, *source = okl_memory_address(from), *target = okl_memory_address(to);
  return api.clfftEnqueueTransform(plan->handle, problem->direction ? OKL_CLFFT_BACKWARD : OKL_CLFFT_FORWARD,
                                   1, &queue, 0, NULL, NULL, &source, &target, NULL);
}

/* Newer drivers refuse some of its kernels. Baking hides that, so this tries a transform too. */
static bool bake(cl_plan *plan, const okl_fft_problem *problem, void *context, okl_memory *from,
                 okl_memory *to) {
  size_t sizes[3];
  for (int k = 0; k < problem->rank; ++k) sizes[k] = (size_t)axis_of(problem, k)->size;
  pthread_mutex_lock(&mutex);
  int error = api.clfftCreateDefaultPlan(&plan->handle, context, problem->rank, sizes);
  if (!error && (error = configure(plan->handle, problem) ?: enqueue(plan, problem, from, to)))
    api.clfftDestroyPlan(&plan->handle);
  pthread_mutex_unlock(&mutex);
  return !error;
}

static okl_status plan_on_device(okl_device *device, const okl_fft_problem *problem, cl_plan *plan,
                                 bool *works) {
  size_t bytes = okl_dtype_bytes(okl_array_promote(problem->dtype, OKL_COMPLEX_FLOAT)) *
                 (size_t)(okl_fft_batch_count(problem) * count_points(problem));
  okl_memory *from = NULL, *to = NULL;
  okl_status status = okl_open_provider(&clfft);
  if (status == OKL_OK) status = okl_memory_new(device, bytes, NULL, &from);
  if (status == OKL_OK) status = okl_memory_new(device, bytes, NULL, &to);
  if (status == OKL_OK) *works = bake(plan, problem, okl_device_unwrap(device).context, from, to);
  okl_memory_free(to);
  okl_memory_free(from);
  return status;
}

static okl_status make_plan(okl_stream *stream, const okl_fft_problem *problem, void **out) {
  cl_plan *plan = *out = calloc(1, sizeof *plan);
  if (!plan) return okl_fail_no_memory();
  bool works = false;
  okl_status status =
      has_sizes(problem) ? plan_on_device(okl_stream_device(stream), problem, plan, &works) : OKL_OK;
  if (status == OKL_OK && !works) status = okl_fftw_by_copies.plan(stream, problem, &plan->on_host);
  if (status != OKL_OK) free(plan);
  return status;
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
  if (plan->on_host) return okl_fftw_by_copies.run(stream, problem, plan->on_host, in, out);
  okl_memory *from, *to = NULL;
  okl_status status = find_buffer(stream, in, &plan->buffers[0], &from);
  if (status == OKL_OK) status = find_buffer(stream, out, &plan->buffers[1], &to);
  if (status == OKL_OK && from != in.memory)
    status = okl_stream_copy(stream, from, 0, in.memory, in.offset, in.bytes);
  if (status != OKL_OK) return status;

  pthread_mutex_lock(&mutex);
  int error = enqueue(plan, problem, from, to);
  pthread_mutex_unlock(&mutex);
  if (error) return okl_fail(OKL_ERROR_DEVICE, "clFFT cannot transform: error %d", error);
  return to == out.memory ? OKL_OK : okl_stream_copy(stream, out.memory, out.offset, to, 0, out.bytes);
}

static void destroy(okl_device *device, const okl_fft_problem *problem, void *native) {
  cl_plan *plan = native;
  if (plan->on_host) {
    okl_fftw_by_copies.destroy(device, problem, plan->on_host);
  } else {
    pthread_mutex_lock(&mutex);
    api.clfftDestroyPlan(&plan->handle);
    pthread_mutex_unlock(&mutex);
  }
  okl_memory_free(plan->buffers[0]);
  okl_memory_free(plan->buffers[1]);
  free(plan);
}

const okl_fft_library okl_clfft = {.destroys_inputs = true,
                                   .needs_symmetry = true,

                                   .plan = make_plan,
                                   .run = run,
                                   .destroy = destroy};
