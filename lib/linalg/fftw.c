/* FFTW, in its build for OpenMP, which has the same team as our kernels. */
#include "lib/linalg/fft.h"

#include <pthread.h>
#include <stdlib.h>

enum { OKL_FFTW_CONSTANTS(OKL_CONSTANT) };

typedef struct fftw_api {
  OKL_FFTW_FUNCTIONS(OKL_POINTER)
  OKL_FFTW_3_3_9_FUNCTIONS(OKL_POINTER)
} fftw_api;
static fftw_api singles, doubles;

#define SINGLE(result, name, parameters) {"fftwf_" #name, &singles.name},
#define DOUBLE(result, name, parameters) {"fftw_" #name, &doubles.name},

static bool start_singles(void *handle), start_doubles(void *handle);
static okl_provider providers[2] = {
    {.library = {"FFTW", {"libfftw3f_omp.so.3", "libfftw3f_threads.so.3"}, NULL},
     .packages = "libfftw3-single3 (Debian) or fftw (conda-forge)",
     .imports = (const okl_import[]){OKL_FFTW_FUNCTIONS(SINGLE){0}},
     .start = start_singles},
    {.library = {"FFTW", {"libfftw3_omp.so.3", "libfftw3_threads.so.3"}, NULL},
     .packages = "libfftw3-double3 (Debian) or fftw (conda-forge)",
     .imports = (const okl_import[]){OKL_FFTW_FUNCTIONS(DOUBLE){0}},
     .start = start_doubles},
};

static bool start(const fftw_api *api, void *handle, const okl_import *optional) {
  okl_import_all(&providers[0].library, handle, optional);
  if (!api->init_threads()) {
    okl_set_message("FFTW cannot start its threads");
    return false;
  }
  api->make_planner_thread_safe();
  return true;
}
static bool start_singles(void *handle) {
  return start(&singles, handle, (const okl_import[]){OKL_FFTW_3_3_9_FUNCTIONS(SINGLE){0}});
}
static bool start_doubles(void *handle) {
  return start(&doubles, handle, (const okl_import[]){OKL_FFTW_3_3_9_FUNCTIONS(DOUBLE){0}});
}

/* Its own lock does nothing in the build for OpenMP, and would not cover the number of threads. */
static pthread_mutex_t planner = PTHREAD_MUTEX_INITIALIZER;

static const fftw_api *api_for(const okl_fft_problem *problem) {
  return okl_is_double_dtype(problem->dtype) ? &doubles : &singles;
}

/* Measuring overwrites the arrays, so plans are made on others that lie alike. Estimating touches no page.
 * Returns what to free, and in *first the place of the first element. */
static char *allocate_like(const okl_fft_problem *problem, int side, char **first) {
  bool is_spectrum = side != problem->direction, is_real = !okl_is_complex_dtype(problem->dtype);
  int64_t bytes = (int64_t)okl_dtype_bytes(problem->dtype) * (is_real && is_spectrum ? 2 : 1);
  int64_t total = bytes + OKL_FFT_ALIGNMENT;
  for (int axis = 0, rank = problem->batch_rank + problem->rank; axis < rank; ++axis) {
    const okl_fftw_axis *at = &problem->axes[axis];
    int64_t steps = is_real && is_spectrum && axis == rank - 1 ? at->size / 2 : at->size - 1;
    total += steps * (side ? at->out_stride : at->in_stride) * bytes;
  }
  char *block = malloc((size_t)total);
  if (block) *first = block + (problem->misalignments[side] - (uintptr_t)block) % OKL_FFT_ALIGNMENT;
  return block;
}

static void *plan_on(const okl_fft_problem *p, void *in, void *out) {
  const fftw_api *api = api_for(p);
  const okl_fftw_axis *axes = p->axes + p->batch_rank;
  unsigned flags = p->traits & OKL_FFT_MEASURED ? OKL_FFTW_MEASURE : OKL_FFTW_ESTIMATE;
  int sign = p->direction ? OKL_FFTW_BACKWARD : OKL_FFTW_FORWARD;
  pthread_mutex_lock(&planner);
  int theirs = api->planner_nthreads ? api->planner_nthreads() : 1;
  api->plan_with_nthreads(p->threads);
  void *plan = okl_is_complex_dtype(p->dtype)
                   ? api->plan_guru64_dft(p->rank, axes, p->batch_rank, p->axes, in, out, sign, flags)
                   : (p->direction ? api->plan_guru64_dft_c2r : api->plan_guru64_dft_r2c)(
                         p->rank, axes, p->batch_rank, p->axes, in, out, flags);
  api->plan_with_nthreads(theirs);
  pthread_mutex_unlock(&planner);
  return plan;
}

static okl_status make_plan(okl_stream *stream, const okl_fft_problem *problem, void **out) {
  (void)stream;
  okl_status status = okl_open_provider(&providers[okl_is_double_dtype(problem->dtype)]);
  if (status != OKL_OK) return status;
  bool is_in_place = problem->traits & OKL_FFT_IN_PLACE;
  char *from = NULL, *to = NULL;
  char *in = allocate_like(problem, 0, &from), *result = is_in_place ? NULL : allocate_like(problem, 1, &to);
  if (is_in_place) to = from;
  if (!from || !to) status = okl_fail_no_memory();
  else if (!(*out = plan_on(problem, from, to)))
    status = okl_fail(OKL_ERROR_UNSUPPORTED, "FFTW has no plan for this transform");
  free(result);
  free(in);
  return status;
}

static void execute(const okl_fft_problem *problem, void *plan, void *in, void *out) {
  const fftw_api *api = api_for(problem);
  if (okl_is_complex_dtype(problem->dtype)) api->execute_dft(plan, in, out);
  else (problem->direction ? api->execute_dft_c2r : api->execute_dft_r2c)(plan, in, out);
}

static okl_status run(okl_stream *stream, const okl_fft_problem *problem, void *plan, okl_fft_data in,
                      okl_fft_data out) {
  (void)stream;
  execute(problem, plan, okl_fft_address(in), okl_fft_address(out));
  return OKL_OK;
}

static okl_status run_by_copies(okl_stream *stream, const okl_fft_problem *problem, void *plan,
                                okl_fft_data in, okl_fft_data out) {
  void *from = malloc(in.bytes), *to = problem->traits & OKL_FFT_IN_PLACE ? from : malloc(out.bytes);
  okl_status status =
      from && to ? okl_stream_read(stream, in.memory, in.offset, in.bytes, from) : okl_fail_no_memory();
  if (status == OKL_OK) status = okl_stream_finish(stream);
  if (status == OKL_OK) execute(problem, plan, from, to);
  if (status == OKL_OK) status = okl_stream_write(stream, out.memory, out.offset, out.bytes, to);
  if (status == OKL_OK) status = okl_stream_finish(stream);
  if (to != from) free(to);
  free(from);
  return status;
}

static void destroy(okl_device *device, const okl_fft_problem *problem, void *plan) {
  (void)device;
  pthread_mutex_lock(&planner);
  api_for(problem)->destroy_plan(plan);
  pthread_mutex_unlock(&planner);
}

const okl_fft_library okl_fftw = {.takes_strides = true, .plan = make_plan, .run = run, .destroy = destroy};
const okl_fft_library okl_fftw_by_copies = {.plan = make_plan, .run = run_by_copies, .destroy = destroy};
