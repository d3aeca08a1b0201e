/* FFT plans: NumPy's conventions over any library. A library's own plan depends on where the elements lie, so
 * one is made for each layout that turns up. */
#include "lib/linalg/fft.h"

#include "okl/foreign.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_AXES = 3, POINTS_FOR_A_THREAD = 1 << 14 };

typedef struct native_plan {
  struct native_plan *next;
  okl_fft_problem problem;
  void *handle;
} native_plan;

typedef struct side {
  const char *name;
  okl_dtype dtype;
  okl_shape shape;
} side;

struct okl_fft {
  okl_device *device;
  const okl_fft_library *library;
  side signal, spectrum;
  unsigned transformed; /* A bit for each axis, */
  int last_axis;        /* of which this one is halved, if the signal is real. */
  double scales[2];     /* For each direction. */
  bool measures;
  pthread_mutex_t mutex;
  native_plan *plans;
};

/* ---- Its life ---- */

static okl_status read_axes(okl_fft *plan, okl_axes axes, double *points) {
  const okl_shape *shape = &plan->signal.shape;
  okl_status status = okl_check_shape(shape);
  if (status == OKL_OK) status = okl_find_axes(shape, axes, &plan->transformed);
  if (status != OKL_OK) return status;
  int count = __builtin_popcount(plan->transformed);
  if (count < 1 || count > MOST_AXES)
    return okl_fail(OKL_ERROR_ARGUMENT, "an FFT runs along 1 to %d axes, not %d", MOST_AXES, count);
  plan->last_axis = ((axes.count < 0 ? -1 : axes.axis[axes.count - 1]) + shape->rank) % shape->rank;
  *points = 1;
  for (int axis = 0; axis < shape->rank; ++axis) {
    if (!(plan->transformed >> axis & 1)) continue;
    if (!shape->size[axis])
      return okl_fail(OKL_ERROR_ARGUMENT, "an FFT needs points, but axis %d of the shape %s has none", axis,
                      okl_spell_shape(shape).text);
    *points *= (double)shape->size[axis];
    if (shape->size[axis] == 1 && axis != plan->last_axis) plan->transformed &= ~(1u << axis);
  }
  return OKL_OK;
}

okl_status okl_fft_new(okl_device *device, okl_dtype dtype, okl_shape shape, okl_axes axes,
                       const okl_fft_options *options, okl_fft **out) {
  static const okl_fft_library *const libraries[] = {[OKL_FAMILY_CUDA] = &okl_cufft,
                                                     [OKL_FAMILY_HIP] = &okl_hipfft,
                                                     [OKL_FAMILY_OPENCL] = &okl_clfft,
                                                     [OKL_FAMILY_CPU] = &okl_fftw,
                                                     [OKL_FAMILY_NONE] = &okl_fftw_by_copies};
  if (out) *out = NULL;
  if (!device || !out) return okl_fail_null("device or out");
  okl_fft_norm norm = options ? options->norm : OKL_FFT_BACKWARD;
  if ((unsigned)norm > OKL_FFT_UNSCALED)
    return okl_fail(OKL_ERROR_ARGUMENT, "%d is no okl_fft_norm", (int)norm);
  okl_fft plan = {.library = libraries[okl_family_of(device)],
                  .signal = {"signal", dtype, shape},
                  .spectrum = {"spectrum", okl_array_promote(dtype, OKL_COMPLEX_FLOAT), shape},
                  .measures = options && options->measure,
                  .mutex = PTHREAD_MUTEX_INITIALIZER};
  double points = 1;
  okl_status status = okl_check_blas_dtype(dtype, "the signal");
  if (status == OKL_OK) status = read_axes(&plan, axes, &points);
  if (status != OKL_OK) return status;
  if (!okl_is_complex_dtype(dtype))
    plan.spectrum.shape.size[plan.last_axis] = shape.size[plan.last_axis] / 2 + 1;
  double both = norm == OKL_FFT_ORTHO ? 1 / sqrt(points) : 1;
  plan.scales[0] = norm == OKL_FFT_FORWARD ? 1 / points : both;
  plan.scales[1] = norm == OKL_FFT_BACKWARD ? 1 / points : both;

  if (!(*out = malloc(sizeof plan))) return okl_fail_no_memory();
  plan.device = okl_device_retain(device);
  **out = plan;
  return OKL_OK;
}

void okl_fft_free(okl_fft *plan) {
  if (!plan) return;
  if (plan->plans) okl_device_finish(plan->device);
  for (native_plan *at = plan->plans, *next; at; at = next) {
    next = at->next;
    plan->library->destroy(plan->device, &at->problem, at->handle);
    free(at);
  }
  pthread_mutex_destroy(&plan->mutex);
  okl_device_free(plan->device);
  free(plan);
}

okl_shape okl_fft_spectrum_shape(const okl_fft *plan) { return plan ? plan->spectrum.shape : (okl_shape){0}; }
okl_dtype okl_fft_spectrum_dtype(const okl_fft *plan) { return plan ? plan->spectrum.dtype : OKL_BYTE; }

/* ---- Calling the library ---- */

/* One transform. Its arrays are viewed with their axes in `order`. */
typedef struct run {
  okl_stream *stream;
  okl_fft *plan;
  bool is_inverse;
  okl_axes order;
} run;

static okl_fft_data data_of(const okl_array_info *info) {
  size_t bytes = okl_dtype_bytes(info->dtype);
  return (okl_fft_data){info->memory, (size_t)info->offset * bytes, (size_t)info->count * bytes};
}

static okl_fft_problem pose(const run *r, const okl_array_info *in, const okl_array_info *out,
                            bool is_in_place) {
  const okl_fft *plan = r->plan;
  int rank = __builtin_popcount(plan->transformed), threads = okl_device_threads(plan->device);
  int64_t useful = in->count / POINTS_FOR_A_THREAD;
  okl_fft_problem problem = {.dtype = plan->signal.dtype,
                             .queue = okl_stream_unwrap(r->stream),
                             .batch_rank = r->order.count - rank,
                             .rank = rank,
                             .threads = useful < 1         ? 1
                                        : useful < threads ? (int)useful
                                                           : threads,
                             .direction = r->is_inverse,
                             .traits = (is_in_place ? OKL_FFT_IN_PLACE : 0) |
                                       (plan->measures ? OKL_FFT_MEASURED : 0)};
  for (int axis = 0; axis < r->order.count; ++axis)
    problem.axes[axis] =
        (okl_fftw_axis){plan->signal.shape.size[r->order.axis[axis]], in->strides[axis], out->strides[axis]};
  for (int i = 0; plan->library->takes_strides && i < 2; ++i)
    problem.misalignments[i] = (int8_t)((uintptr_t)(i ? out : in)->host % OKL_FFT_ALIGNMENT);
  return problem;
}

/* Needs the lock. */
static okl_status find_native(const run *r, const okl_fft_problem *problem, void **out) {
  okl_fft *plan = r->plan;
  native_plan *found = plan->plans;
  while (found && memcmp(&found->problem, problem, sizeof *problem) != 0) found = found->next;
  if (!found) {
    if (!(found = malloc(sizeof *found))) return okl_fail_no_memory();
    *found = (native_plan){plan->plans, *problem, NULL};
    okl_status status = plan->library->plan(r->stream, problem, &found->handle);
    if (status != OKL_OK) {
      free(found);
      return status;
    }
    plan->plans = found;
  }
  *out = found->handle;
  return OKL_OK;
}

static okl_status call_library(const run *r, const okl_array *from, const okl_array *to) {
  okl_fft *plan = r->plan;
  okl_array_info in = okl_array_describe(from), out = okl_array_describe(to);
  okl_fft_problem problem = pose(r, &in, &out, okl_is_same_view(from, to));
  bool is_reentrant = okl_is_host(plan->device);
  void *native = NULL;
  pthread_mutex_lock(&plan->mutex);
  okl_status status = find_native(r, &problem, &native);
  if (is_reentrant) pthread_mutex_unlock(&plan->mutex);
  if (status == OKL_OK) status = plan->library->run(r->stream, &problem, native, data_of(&in), data_of(&out));
  if (!is_reentrant) pthread_mutex_unlock(&plan->mutex);
  return status;
}

/* ---- What comes before and after ---- */

/* The batch's axes and then the transform's, each with the longest stride first. So either order is packed.
 */
static okl_axes choose_order(const okl_fft *plan, const okl_array_info *like) {
  okl_axes order = {.count = like->shape.rank};
  int groups[OKL_MAX_RANK];
  for (int axis = 0; axis < order.count; ++axis) {
    bool is_halved = axis == plan->last_axis && !okl_is_complex_dtype(plan->signal.dtype);
    groups[axis] = (int)(plan->transformed >> axis & 1) + is_halved;
    int at = axis;
    for (; at > 0; --at) {
      int before = order.axis[at - 1];
      if (groups[before] == groups[axis] ? llabs(like->strides[before]) >= llabs(like->strides[axis])
                                         : groups[before] < groups[axis])
        break;
      order.axis[at] = before;
    }
    order.axis[at] = axis;
  }
  return order;
}

static bool runs_forwards(const okl_array_info *info) {
  for (int axis = 0; axis < info->shape.rank; ++axis)
    if (info->strides[axis] < 0) return false;
  return !okl_repeats_elements(&info->shape, info->strides);
}

static bool is_usable(const okl_fft *plan, const okl_array *array, okl_dtype dtype) {
  okl_array_info info = okl_array_describe(array);
  if (info.is_lazy || info.dtype != dtype) return false;
  if (plan->library->takes_strides) return runs_forwards(&info);
  return info.is_c_contiguous &&
         (uintptr_t)okl_fft_address(data_of(&info)) % okl_dtype_bytes(plan->spectrum.dtype) == 0;
}

static okl_status new_usable(const run *r, const okl_array *like, okl_dtype dtype, okl_array **out) {
  okl_array_info info = okl_array_describe(like);
  if (r->plan->library->takes_strides && info.device) return okl_array_empty_like(like, dtype, out);
  return okl_new_packed(r->stream, dtype, info.shape, NULL, out);
}

static okl_status copy_scaled(okl_stream *stream, okl_array *to, const okl_array *from, double scale) {
  if (scale == 1) return to == from ? OKL_OK : okl_array_assign(stream, to, okl_term_array(from));
  okl_array *x;
  okl_status status = okl_array_cast(okl_term_array(from), okl_array_describe(to).dtype, &x);
  if (status == OKL_OK) status = okl_compute_on(stream, "to = scale * x", to, scale, x);
  okl_array_free(x);
  return status;
}

/* The zero and Nyquist frequencies of the halved axis are their own mirror images. This averages them so. */
static okl_status symmetrise(const run *r, okl_array *spectrum) {
  int64_t n = r->plan->signal.shape.size[r->plan->last_axis];
  const okl_index ends[] = {{.kind = OKL_INDEX_REST}, {OKL_INDEX_RANGE, 0, OKL_OMITTED, n % 2 ? n : n / 2}};
  okl_array *planes;
  okl_status status = okl_array_slice(spectrum, 2, ends, &planes);
  okl_array *image = okl_array_retain(planes);
  for (int axis = -__builtin_popcount(r->plan->transformed); status == OKL_OK && axis < -1; ++axis) {
    okl_array *flipped;
    status = okl_array_flip(image, OKL_AXES(axis), &flipped);
    okl_array_free(image);
    image = NULL;
    if (status == OKL_OK) status = okl_array_roll(flipped, 1, axis, &image);
    okl_array_free(flipped);
  }
  if (status == OKL_OK)
    status = okl_compute_on(r->stream, "planes = 0.5 * (planes + conj(image))", planes, image);
  okl_array_free(image);
  okl_array_free(planes);
  return status;
}

static okl_status transform_views(const run *r, okl_array *input, okl_array *result) {
  const okl_fft *plan = r->plan;
  okl_dtype from = (r->is_inverse ? plan->spectrum : plan->signal).dtype,
            to = okl_array_describe(result).dtype;
  bool gives_reals = !okl_is_complex_dtype(to), writes_directly = is_usable(plan, result, to);
  bool reads_directly =
      is_usable(plan, input, from) && !gives_reals && !plan->library->destroys_inputs &&
      !(writes_directly && okl_array_overlaps(input, result) && !okl_is_same_view(input, result));
  double scale = plan->scales[r->is_inverse]; /* It rides on a copy, if there is one. */

  okl_array *in = reads_directly ? okl_array_retain(input) : NULL;
  okl_array *out = writes_directly ? okl_array_retain(result) : NULL;
  okl_status status = out ? OKL_OK : new_usable(r, result, to, &out);
  if (status == OKL_OK && !in && (status = new_usable(r, input, from, &in)) == OKL_OK)
    status = copy_scaled(r->stream, in, input, scale);
  if (status == OKL_OK && gives_reals && plan->library->needs_symmetry) status = symmetrise(r, in);
  if (status == OKL_OK) status = call_library(r, in, out);
  if (status == OKL_OK) status = copy_scaled(r->stream, result, out, reads_directly ? scale : 1);
  okl_array_free(out);
  okl_array_free(in);
  return status;
}

static okl_status check_side(const okl_fft *plan, const side *wanted, const okl_array_info *info,
                             bool is_result) {
  if (!okl_same_shape(&info->shape, &wanted->shape))
    return okl_fail(OKL_ERROR_ARGUMENT, "the plan is for a %s of the shape %s, not %s", wanted->name,
                    okl_spell_shape(&wanted->shape).text, okl_spell_shape(&info->shape).text);
  if (is_result && info->dtype != wanted->dtype)
    return okl_fail(OKL_ERROR_ARGUMENT, "the plan gives a %s of %s, not %s", wanted->name,
                    okl_array_dtype_name(wanted->dtype), okl_array_dtype_name(info->dtype));
  return okl_check_input(info, plan->device, wanted->dtype, wanted->name);
}

static okl_status transform(run r, const okl_array *input, okl_array *result) {
  const okl_fft *plan = r.plan;
  if (!plan || !input || !result)
    return okl_fail(OKL_ERROR_ARGUMENT, "an FFT's plan, signal or spectrum is NULL");
  okl_array_info in = okl_array_describe(input), out = okl_array_describe(result);
  okl_status status = check_side(plan, r.is_inverse ? &plan->spectrum : &plan->signal, &in, false);
  if (status == OKL_OK) status = check_side(plan, r.is_inverse ? &plan->signal : &plan->spectrum, &out, true);
  if (status == OKL_OK) status = okl_choose_stream(plan->device, &r.stream);
  if (status == OKL_OK) status = okl_stream_admit_foreign(r.stream, "call an FFT library");
  if (status == OKL_OK) status = okl_open_for_writing(result, r.stream);
  if (status != OKL_OK || !out.count) return status;

  out = okl_array_describe(result);
  r.order = choose_order(plan, &out);
  okl_array *from, *to = NULL;
  status = okl_array_transpose(input, r.order, &from);
  if (status == OKL_OK) status = okl_array_transpose(result, r.order, &to);
  if (status == OKL_OK) status = transform_views(&r, from, to);
  okl_array_free(to);
  okl_array_free(from);
  return status;
}

okl_status okl_fft_forward(okl_stream *stream, okl_fft *plan, const okl_array *signal, okl_array *spectrum) {
  return transform((run){.stream = stream, .plan = plan}, signal, spectrum);
}

okl_status okl_fft_inverse(okl_stream *stream, okl_fft *plan, const okl_array *spectrum, okl_array *signal) {
  return transform((run){.stream = stream, .plan = plan, .is_inverse = true}, spectrum, signal);
}
