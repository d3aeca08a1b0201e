/* Runs a parallel loop: makes arguments of its captures, finds its kernel, and fetches its results. */
#include "lib/array/loop/loop.h"

#include "lib/array/evaluation.h"
#include "lib/array/handle.h"

#include <stdlib.h>
#include <xxhash.h>

/* ---- Captures ---- */

const okl_expr *okl_values_for_loop(okl_loop_launch *launch, const okl_array *array) {
  if (!array) return okl_refuse("a captured array is NULL");
  okl_status status = okl_is_pending(array) ? okl_array_evaluate((okl_array *)array) : OKL_OK;
  if (status != OKL_OK) return okl_expr_fail(status);
  const okl_expr *values = array->is_stored ? array->expr : NULL;
  if (!values) {
    okl_evaluation evaluation = {.device = launch->device, .stream = launch->loop->stream};
    okl_expr *made = okl_evaluate_stored(evaluation, okl_expr_of(array));
    if (!made) return NULL;
    values = launch->temporaries[launch->temporary_count++] = made;
  }
  if (!launch->device) launch->device = values->device;
  return values;
}

static okl_status take_array(okl_loop_launch *launch, int index, okl_capture_form *form) {
  const okl_parallel_loop *loop = launch->loop;
  const okl_array *array = launch->captures.terms[index].as.array;
  const okl_expr *values = okl_values_for_loop(launch, array);
  if (!values) return okl_expr_failure;
  form->scalar = (uint8_t)values->dtype;
  form->rank = (uint8_t)values->shape.rank;
  form->read_only = !array->is_stored || values->traits & OKL_IS_READ_ONLY;

  const int64_t *bounds = loop->lower_bounds ? loop->lower_bounds[index] : NULL;
  uint64_t offset = (uint64_t)values->offset;
  for (int axis = 0; axis < form->rank; ++axis) {
    int64_t first = bounds ? bounds[axis] : loop->order == OKL_FORTRAN_ORDER;
    offset -= (uint64_t)first * (uint64_t)values->strides[axis];
    form->strides[axis] = okl_pass_stride(launch, values->strides[axis]);
  }
  okl_pass(launch, okl_arg_signed((int64_t)offset));
  okl_pass(launch, okl_arg_memory(values->store->memory));
  bool has_readers = !form->read_only && values->store->readers;
  return has_readers ? okl_open_for_writing((okl_array *)array, loop->stream) : OKL_OK;
}

/* A result's argument is left for later, when the device is known. */
static okl_status take_capture(okl_loop_launch *launch, int index) {
  const okl_term *term = &launch->captures.terms[index];
  okl_dtype dtype = term->kind == OKL_TERM_MEMORY ? okl_memory_dtype(term->as.memory) : term->dtype;
  okl_capture_form *form = &launch->form.captures[index];
  *form = (okl_capture_form){.count = (uint32_t)okl_dtype_count(dtype),
                             .kind = (uint8_t)term->kind,
                             .scalar = (uint8_t)okl_dtype_scalar(dtype)};
  switch (term->kind) {
  case OKL_TERM_ARRAY: return take_array(launch, index, form);
  case OKL_TERM_MEMORY:
    if (!launch->device) launch->device = okl_memory_device(term->as.memory);
    okl_pass(launch, okl_arg_memory(term->as.memory));
    return OKL_OK;
  case OKL_TERM_NUMBER:
    if (!okl_is_element_type(dtype)) break;
    okl_pass(launch, okl_number_argument(term));
    return OKL_OK;
  case OKL_TERM_BYTES: okl_pass(launch, okl_arg_bytes(term->as.bytes, form->count)); return OKL_OK;
  case OKL_TERM_RESULT:
    if (term->as.result && okl_dtype_bytes(dtype)) return OKL_OK;
  }
  return okl_fail(OKL_ERROR_ARGUMENT, "captured value %d of \"%s\" is NULL, or has no valid kind and type",
                  index + 1, launch->captures.names);
}

/* ---- The kernel ---- */

/* A long text is known by its hash. */
static char *add_text(char *end, const char *text) {
  size_t length = text ? strlen(text) : 0;
  *end++ = (char)(length > OKL_MOST_KEY_TEXT ? UINT8_MAX : length);
  if (length <= OKL_MOST_KEY_TEXT) return length ? mempcpy(end, text, length) : end;
  XXH128_hash_t hash = XXH3_128bits(text, length);
  return mempcpy(end, &hash, sizeof hash);
}

static okl_status find_kernel(okl_loop_launch *launch, const okl_kernel **out) {
  const char *texts[] = {launch->body.text, launch->body.reductions, launch->captures.names,
                         launch->loop->preamble, launch->loop->properties};
  char *end = launch->key + offsetof(okl_loop_form, captures) + launch->form.count * sizeof(okl_capture_form);
  for (size_t i = 0; i < sizeof texts / sizeof *texts; ++i) end = add_text(end, texts[i]);
  for (int i = 0; i < launch->form.rank; ++i) end = add_text(end, launch->ranges[i]->index);
  okl_key key = {launch->key, (size_t)(end - launch->key)};
  *out = okl_device_kept(launch->device, key);
  return *out ? OKL_OK : okl_build_loop(launch, key, out);
}

/* ---- Results on the host ---- */

/* Where a kernel writes one. A device keeps as many of each size as have been in use at once. */
typedef struct cell {
  atomic_bool is_busy;
  okl_memory *memory;
} cell;

static void free_cell(void *kept) {
  okl_memory_free(((cell *)kept)->memory);
  free(kept);
}

static __attribute__((cold)) okl_status add_cell(okl_device *device, okl_key key, size_t bytes, void **out) {
  cell *made = calloc(1, sizeof *made);
  okl_status status = made ? okl_memory_new(device, bytes, NULL, &made->memory) : okl_fail_no_memory();
  if (status == OKL_OK) return okl_device_keep(device, key, made, free_cell, out);
  free(made);
  return status;
}

/* Those before `first` are likely to be busy. */
static okl_status borrow_cell(okl_device *device, size_t bytes, int first, cell **out) {
  struct {
    char name[8];
    size_t bytes, number;
  } id = {"result", bytes, (size_t)first};
  for (okl_key key = {&id, sizeof id};; ++id.number) {
    void *kept = okl_device_kept(device, key);
    okl_status status = kept ? OKL_OK : add_cell(device, key, bytes, &kept);
    if (status != OKL_OK) return status;
    *out = kept;
    if (!atomic_exchange_explicit(&(*out)->is_busy, true, memory_order_acquire)) return OKL_OK;
  }
}

/* `results` has a bit for each capture that is one. */
static okl_status launch_with_results(okl_loop_launch *launch, const okl_kernel *kernel, uint32_t results) {
  okl_stream *stream = launch->loop->stream ? launch->loop->stream : okl_device_stream(launch->device);
  const okl_term *terms = launch->captures.terms;
  cell *cells[OKL_MAX_CAPTURES];
  int count = 0;
  okl_status status = OKL_OK;
  for (uint32_t left = results; left && status == OKL_OK; left &= left - 1) {
    status =
        borrow_cell(launch->device, okl_dtype_bytes(terms[__builtin_ctz(left)].dtype), count, &cells[count]);
    if (status == OKL_OK) okl_pass(launch, okl_arg_memory(cells[count++]->memory));
  }
  if (status == OKL_OK)
    status = okl_launch_array_on(stream, NULL, kernel, launch->argument_count, launch->arguments);
  for (int i = 0; i < count && status == OKL_OK; ++i, results &= results - 1)
    status = okl_stream_read(stream, cells[i]->memory, 0, OKL_ALL, terms[__builtin_ctz(results)].as.result);
  okl_status finished = okl_stream_finish(stream); /* After a failure too: the cells must be idle. */
  while (count) atomic_store_explicit(&cells[--count]->is_busy, false, memory_order_release);
  return status == OKL_OK ? finished : status;
}

/* ---- The call ---- */

static okl_status run(okl_loop_launch *launch) {
  okl_status status = okl_take_ranges(launch);
  uint32_t results = 0;
  for (int i = 0; i < launch->captures.count && status == OKL_OK; ++i) {
    status = take_capture(launch, i);
    results |= (uint32_t)(launch->captures.terms[i].kind == OKL_TERM_RESULT) << i;
  }
  if (status != OKL_OK) return status;
  if (!launch->device)
    return okl_fail(OKL_ERROR_ARGUMENT, "a loop that captures no array or memory needs a device or a stream");
  const okl_kernel *kernel;
  if ((status = okl_choose_tiles(launch)) != OKL_OK || (status = find_kernel(launch, &kernel)) != OKL_OK)
    return status;
  if (results) return launch_with_results(launch, kernel, results);
  return okl_launch_array_on(launch->loop->stream, NULL, kernel, launch->argument_count, launch->arguments);
}

okl_status okl_parallel_run(const okl_parallel_loop *loop, okl_parallel_body body, okl_captures captures) {
  if (!loop || !body.text) return okl_fail_null("a loop or its body");
  if ((unsigned)captures.count > OKL_MAX_CAPTURES || (captures.count && (!captures.names || !captures.terms)))
    return okl_capture_names(captures, NULL); /* It says why. */
  okl_loop_launch launch;                     /* Too large to be zeroed each time. */
  launch.loop = loop;
  launch.body = body;
  launch.captures = captures;
  launch.device = loop->device || !loop->stream ? loop->device : okl_stream_device(loop->stream);
  launch.argument_count = launch.temporary_count = 0;
  memset(&launch.form, 0, offsetof(okl_loop_form, captures));
  memcpy(launch.form.name, "loop", sizeof "loop");
  launch.form.count = (uint16_t)captures.count;
  okl_status status = run(&launch);
  while (launch.temporary_count) okl_expr_free(launch.temporaries[--launch.temporary_count]);
  return status;
}
