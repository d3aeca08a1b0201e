/* okl/linalg.h for Fortran, whose batches are the last dimensions. */
#include "lib/fortran/okl/binding.h"

#include "okl/linalg.h"

#include <strings.h>

#define STREAM_AND_OUTCOME okl_stream *const *stream, OKL_OUTCOME

enum { MOST_ARRAYS = 3, MOST_VIEWS = 6 };

/* One procedure's arrays. After a failure, the functions that take it do nothing. */
typedef struct call {
  okl_status status;
  okl_frame frame;
  okl_array *arrays[MOST_ARRAYS], *views[MOST_VIEWS];
  int view_count;
} call;

#define attempt(c, step) ((c)->status = (c)->status ? (c)->status : (step))

static okl_status take_array(call *c, okl_actual *actual, bool may_change, okl_array **out) {
  const okl_array_variable *variable = okl_as_array_variable(actual);
  if (variable && !variable->array) return okl_refuse("an array is not allocated");
  const okl_view *view = variable ? &variable->array->view : NULL;
  okl_status status =
      view ? OKL_OK : okl_view_native(&c->frame, actual, may_change ? OKL_MAY_CHANGE : 0, &view);
  if (status != OKL_OK) return status;
  *out = view->array;
  return okl_is_derived(view->form.dtype) ? okl_refuse("an array has a derived type") : OKL_OK;
}

/* `actuals` ends with NULL. `result` is the number of the one that is written, or -1. */
static void begin(call *c, okl_device *device, okl_stream *const *stream, okl_actual *const *actuals,
                  int result) {
  c->status = stream && !*stream ? okl_refuse("the stream is not open") : OKL_OK;
  c->view_count = 0;
  memset(c->arrays, 0, sizeof c->arrays);
  if (!device && stream && *stream) device = okl_stream_device(*stream);
  for (int i = 0; !device && actuals[i]; ++i) {
    const okl_array_variable *variable = okl_as_array_variable(actuals[i]);
    if (variable && variable->array) device = variable->array->view.device;
  }
  if (!device) attempt(c, okl_choose_device(NULL, &device));
  okl_open_frame(&c->frame, device, stream ? *stream : NULL);
  for (int i = 0; actuals[i]; ++i) attempt(c, take_array(c, actuals[i], i == result, &c->arrays[i]));
}
#define ACTUALS(...) ((okl_actual *const[]){__VA_ARGS__, NULL})

static void end(call *c, const char *procedure, OKL_OUTCOME) {
  while (c->view_count) okl_array_free(c->views[--c->view_count]);
  okl_conclude(procedure, okl_close_frame(&c->frame, c->status), stat, errmsg);
}

/* Takes over *view, in the place of array `i`. */
static void replace(call *c, int i, okl_array *view) {
  if (view) c->arrays[i] = c->views[c->view_count++] = view;
}

/* Moves the first `inner` dimensions of array `i` to the end. The others are reversed, and so stay packed. */
static void put_batch_first(call *c, int i, int inner, bool transposes) {
  okl_axes axes = {.count = okl_array_describe(c->arrays[i]).shape.rank};
  if (inner < 1 || inner > axes.count) return;
  int batch = axes.count - inner;
  for (int k = 0; k < axes.count; ++k)
    axes.axis[k] = k < batch || transposes ? axes.count - 1 - k : k - batch;
  okl_array *view = NULL;
  attempt(c, okl_array_transpose(c->arrays[i], axes, &view));
  replace(c, i, view);
}

/* Gives the place of `word` among `words`, which end with NULL; or 0 if it is absent. */
static int choose(call *c, okl_actual *word, const char *const *words, const char *rule) {
  size_t length = word && okl_is_text(word) ? okl_trimmed_length(word) : 0;
  for (int i = 0; length && words[i]; ++i)
    if (strlen(words[i]) == length && strncasecmp(words[i], word->base_addr, length) == 0) return i;
  if (word) attempt(c, okl_refuse("%s", rule));
  return 0;
}

static okl_term number_of(call *c, okl_actual *actual) {
  const okl_array_variable *variable = okl_as_array_variable(actual);
  okl_term term = okl_term_array(variable && variable->array ? variable->array->view.array : NULL);
  if (!variable)
    attempt(c, actual->rank ? okl_refuse("a scalar is an array") : okl_term_of_scalar(actual, &term));
  return term;
}

static okl_term result_of(call *c, okl_actual *actual) {
  okl_term term = number_of(c, actual);
  return term.kind == OKL_TERM_NUMBER ? okl_term_result(term.dtype, actual->base_addr) : term;
}

/* ---- BLAS ---- */

OKL_API void okl_fortran_blas_axpy(okl_actual *alpha, okl_actual *x, okl_actual *y, STREAM_AND_OUTCOME) {
  call c;
  begin(&c, NULL, stream, ACTUALS(x, y), 1);
  okl_term factor = number_of(&c, alpha);
  attempt(&c, okl_blas_axpy(c.frame.stream, factor, c.arrays[0], c.arrays[1]));
  end(&c, "blas_axpy", stat, errmsg);
}

OKL_API void okl_fortran_blas_scal(okl_actual *alpha, okl_actual *x, STREAM_AND_OUTCOME) {
  call c;
  begin(&c, NULL, stream, ACTUALS(x), 0);
  okl_term factor = number_of(&c, alpha);
  attempt(&c, okl_blas_scal(c.frame.stream, factor, c.arrays[0]));
  end(&c, "blas_scal", stat, errmsg);
}

OKL_API void okl_fortran_blas_copy(okl_actual *x, okl_actual *y, STREAM_AND_OUTCOME) {
  call c;
  begin(&c, NULL, stream, ACTUALS(x, y), 1);
  attempt(&c, okl_blas_copy(c.frame.stream, c.arrays[0], c.arrays[1]));
  end(&c, "blas_copy", stat, errmsg);
}

OKL_API void okl_fortran_blas_dot(okl_actual *x, okl_actual *y, okl_actual *result, STREAM_AND_OUTCOME) {
  call c;
  begin(&c, NULL, stream, ACTUALS(x, y), -1);
  okl_term target = result_of(&c, result);
  attempt(&c, okl_blas_dot(c.frame.stream, c.arrays[0], c.arrays[1], target));
  end(&c, "blas_dot", stat, errmsg);
}

OKL_API void okl_fortran_blas_nrm2(okl_actual *x, okl_actual *result, STREAM_AND_OUTCOME) {
  call c;
  double norm = 0;
  begin(&c, NULL, stream, ACTUALS(x), -1);
  attempt(&c, okl_blas_nrm2(c.frame.stream, c.arrays[0], &norm));
  bool is_real = result->type == CFI_type_float || result->type == CFI_type_double;
  if (!is_real || result->rank || !result->base_addr)
    attempt(&c, okl_refuse("the result must be a real scalar"));
  else if (result->type == CFI_type_float) *(float *)result->base_addr = (float)norm;
  else *(double *)result->base_addr = norm;
  end(&c, "blas_nrm2", stat, errmsg);
}

static void take_matrices(call *c, int i, okl_actual *trans) {
  enum { PLAIN, TRANSPOSED, CONJUGATED };
  int how = choose(c, trans, (const char *[]){"n", "t", "c", NULL}, "a transposition is 'n', 't' or 'c'");
  put_batch_first(c, i, 2, how != PLAIN);
  okl_term term = okl_term_array(c->arrays[i]);
  okl_dtype dtype = okl_array_describe(c->arrays[i]).dtype;
  okl_array *view = NULL;
  if (how == CONJUGATED && (dtype == OKL_COMPLEX_FLOAT || dtype == OKL_COMPLEX_DOUBLE))
    attempt(c, okl_array_apply(OKL_OP_CONJ, 1, &term, &view));
  replace(c, i, view);
}

OKL_API void okl_fortran_blas_gemv(okl_actual *alpha, okl_actual *a, okl_actual *x, okl_actual *beta,
                                   okl_actual *y, okl_actual *trans, STREAM_AND_OUTCOME) {
  call c;
  begin(&c, NULL, stream, ACTUALS(a, x, y), 2);
  okl_term first = number_of(&c, alpha), second = number_of(&c, beta);
  take_matrices(&c, 0, trans);
  put_batch_first(&c, 1, 1, false);
  put_batch_first(&c, 2, 1, false);
  attempt(&c, okl_blas_gemv(c.frame.stream, first, c.arrays[0], c.arrays[1], second, c.arrays[2]));
  end(&c, "blas_gemv", stat, errmsg);
}

OKL_API void okl_fortran_blas_gemm(okl_actual *alpha, okl_actual *a, okl_actual *b, okl_actual *beta,
                                   okl_actual *result, okl_actual *transa, okl_actual *transb,
                                   STREAM_AND_OUTCOME) {
  call c;
  begin(&c, NULL, stream, ACTUALS(a, b, result), 2);
  okl_term first = number_of(&c, alpha), second = number_of(&c, beta);
  take_matrices(&c, 0, transa);
  take_matrices(&c, 1, transb);
  take_matrices(&c, 2, NULL);
  attempt(&c, okl_blas_gemm(c.frame.stream, first, c.arrays[0], c.arrays[1], second, c.arrays[2]));
  end(&c, "blas_gemm", stat, errmsg);
}

/* ---- FFT ---- */

typedef struct plan_variable {
  okl_fft *handle;
  okl_device *device;
} plan_variable;

/* The first of `dims` is the one that is halved, so it comes last. */
static okl_status take_axes(okl_actual *dims, int rank, okl_axes *out) {
  okl_shape given = {.rank = rank};
  for (int k = 0; k < rank; ++k) given.size[k] = k + 1;
  okl_status status = dims ? okl_integers_of(dims, "dims", OKL_MAX_RANK, &given) : OKL_OK;
  out->count = given.rank;
  for (int k = 0; status == OKL_OK && k < given.rank; ++k) {
    if (given.size[k] < 1 || given.size[k] > rank)
      return okl_refuse("dims has %lld, but the signal has rank %d", (long long)given.size[k], rank);
    out->axis[given.rank - 1 - k] = (int)given.size[k] - 1;
  }
  return status;
}

OKL_API void okl_fortran_fft_plan(plan_variable *plan, okl_actual *signal, okl_actual *dims, okl_actual *norm,
                                  okl_actual *measure, STREAM_AND_OUTCOME) {
  static const char *const norms[] = {"backward", "ortho", "forward", "unscaled", NULL};
  call c;
  okl_axes axes = {0};
  begin(&c, NULL, stream, ACTUALS(signal), -1);
  okl_array_info like = okl_array_describe(c.arrays[0]);
  okl_fft_options options = {choose(&c, norm, norms, "norm is 'backward', 'ortho', 'forward' or 'unscaled'"),
                             measure && number_of(&c, measure).as.i};
  if (plan->handle) attempt(&c, okl_refuse("the plan is in use; call fft_free first"));
  attempt(&c, take_axes(dims, like.shape.rank, &axes));
  if (attempt(&c, okl_fft_new(like.device, like.dtype, like.shape, axes, &options, &plan->handle)) == OKL_OK)
    plan->device = like.device;
  end(&c, "fft_plan", stat, errmsg);
}

static void transform(const plan_variable *plan, bool is_inverse, okl_actual *input, okl_actual *result,
                      STREAM_AND_OUTCOME) {
  call c;
  begin(&c, plan->device, stream, ACTUALS(input, result), 1);
  if (!plan->handle) attempt(&c, okl_refuse("call fft_plan first"));
  attempt(&c, (is_inverse ? okl_fft_inverse : okl_fft_forward)(c.frame.stream, plan->handle, c.arrays[0],
                                                               c.arrays[1]));
  end(&c, is_inverse ? "fft_inverse" : "fft_forward", stat, errmsg);
}

OKL_API void okl_fortran_fft_forward(const plan_variable *plan, okl_actual *signal, okl_actual *spectrum,
                                     STREAM_AND_OUTCOME) {
  transform(plan, false, signal, spectrum, stream, stat, errmsg);
}

OKL_API void okl_fortran_fft_inverse(const plan_variable *plan, okl_actual *spectrum, okl_actual *signal,
                                     STREAM_AND_OUTCOME) {
  transform(plan, true, spectrum, signal, stream, stat, errmsg);
}

OKL_API void okl_fortran_fft_free(plan_variable *plan) {
  okl_fft_free(plan->handle);
  *plan = (plan_variable){0};
}

/* ---- LU ---- */

typedef struct lu_variable {
  okl_lu *handle;
  okl_device *device;
  int batch_rank;
} lu_variable;

OKL_API void okl_fortran_lu_factor(lu_variable *lu, okl_actual *a, const int *lower, const int *upper,
                                   STREAM_AND_OUTCOME) {
  call c;
  begin(&c, NULL, stream, ACTUALS(a), -1);
  take_matrices(&c, 0, NULL);
  if (lu->handle) attempt(&c, okl_refuse("the solver is in use; call lu_refactor, or lu_free first"));
  if (!lower != !upper) attempt(&c, okl_refuse("give both lower= and upper=, or neither"));
  attempt(&c, lower && upper ? okl_lu_new_banded(c.frame.stream, c.arrays[0], *lower, *upper, &lu->handle)
                             : okl_lu_new(c.frame.stream, c.arrays[0], &lu->handle));
  okl_array_info info = okl_array_describe(c.arrays[0]);
  if (c.status == OKL_OK) lu->device = info.device, lu->batch_rank = info.shape.rank - 2;
  end(&c, "lu_factor", stat, errmsg);
}

OKL_API void okl_fortran_lu_refactor(const lu_variable *lu, okl_actual *a, STREAM_AND_OUTCOME) {
  call c;
  begin(&c, lu->device, stream, ACTUALS(a), -1);
  take_matrices(&c, 0, NULL);
  attempt(&c, lu->handle ? okl_lu_refactor(c.frame.stream, lu->handle, c.arrays[0])
                         : okl_refuse("call lu_factor first"));
  end(&c, "lu_refactor", stat, errmsg);
}

OKL_API void okl_fortran_lu_solve(const lu_variable *lu, okl_actual *b, okl_actual *x, STREAM_AND_OUTCOME) {
  call c;
  begin(&c, lu->device, stream, ACTUALS(b, x), 1);
  int inner = okl_array_describe(c.arrays[1]).shape.rank - lu->batch_rank;
  put_batch_first(&c, 0, inner, false);
  put_batch_first(&c, 1, inner, false);
  attempt(&c, lu->handle ? okl_lu_solve(c.frame.stream, lu->handle, c.arrays[0], c.arrays[1])
                         : okl_refuse("call lu_factor first"));
  end(&c, "lu_solve", stat, errmsg);
}

OKL_API void okl_fortran_lu_free(lu_variable *lu) {
  okl_lu_free(lu->handle);
  *lu = (lu_variable){0};
}
