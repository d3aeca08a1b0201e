/* The procedures that take any mix of values: kernel_launch, compute, parallel_for and parallel_reduce. */
#include "lib/fortran/okl/binding.h"

#include <strings.h>

/* clang-format off */
#define EACH_VALUE(X) \
  X v1, X v2, X v3, X v4, X v5, X v6, X v7, X v8, X v9, X v10, X v11, X v12, X v13, X v14, X v15, X v16, X v17, \
  X v18, X v19, X v20, X v21, X v22, X v23, X v24, X v25, X v26, X v27, X v28, X v29, X v30, X v31, X v32
/* clang-format on */
#define VALUE_PARAMETERS EACH_VALUE(okl_actual *)
#define VALUES ((okl_actual *const[OKL_MOST_VALUES]){EACH_VALUE()})

static okl_status take_stream(okl_stream *const *given, okl_stream **out) {
  *out = given ? *given : NULL;
  return given && !*given ? okl_refuse("the stream is not open") : OKL_OK;
}

/* ---- Kernels ---- */

static okl_argument argument_of(okl_actual *scalar, const okl_term *term) {
  uint32_t bytes = (uint32_t)scalar->elem_len;
  if (term->dtype == OKL_FLOAT || term->dtype == OKL_DOUBLE)
    return (okl_argument){OKL_ARGUMENT_REAL, bytes, {.real = term->as.real}};
  if (term->kind == OKL_TERM_BYTES || term->dtype >= OKL_COMPLEX_FLOAT)
    return okl_arg_bytes(scalar->base_addr, bytes);
  return (okl_argument){OKL_ARGUMENT_SIGNED, bytes, {.i = term->as.i}};
}

static okl_status take_argument(okl_frame *frame, okl_actual *value, okl_argument *out) {
  const okl_array_variable *variable = okl_as_array_variable(value);
  if (!variable && !value->rank) {
    okl_term term;
    okl_status status = okl_term_of_scalar(value, &term);
    if (status == OKL_OK) *out = argument_of(value, &term);
    return status;
  }
  if (variable && !variable->array) return okl_refuse("it is not allocated");
  const okl_view *view = variable ? &variable->array->view : NULL;
  okl_status status = view ? OKL_OK : okl_view_native(frame, value, OKL_NEEDS_MEMORY | OKL_MAY_CHANGE, &view);
  if (status != OKL_OK) return status;
  *out = okl_arg_memory(view->memory);
  return view->memory ? OKL_OK : okl_refuse("it is a section that is not contiguous");
}

static okl_status take_counts(okl_actual *given, const char *name, size_t out[3]) {
  okl_shape counts = {0};
  okl_status status = given ? okl_integers_of(given, name, 3, &counts) : OKL_OK;
  for (int axis = 0; axis < 3; ++axis) out[axis] = axis < counts.rank ? (size_t)counts.size[axis] : 1;
  return status;
}

static okl_status launch(okl_frame *frame, const okl_launch_size *size, const okl_kernel *kernel,
                         okl_actual *const *values) {
  okl_argument arguments[OKL_MOST_VALUES];
  int count = OKL_MOST_VALUES;
  while (count && !values[count - 1]) --count;
  for (int i = 0; i < count; ++i) {
    okl_status status = values[i] && values[i]->base_addr ? take_argument(frame, values[i], &arguments[i])
                                                          : okl_refuse("it is absent, or is not allocated");
    if (status == OKL_OK) continue;
    okl_set_message("kernel '%s': argument %d: %s", okl_kernel_name(kernel), i + 1, okl_error_message());
    return status;
  }
  for (okl_loan *loan = frame->loans; loan < frame->loans + frame->loan_count; ++loan) {
    int index = 0;
    while (values[index] != loan->actual) ++index;
    okl_parameter_info parameter;
    if (index < okl_kernel_parameter_count(kernel) &&
        okl_kernel_parameter(kernel, index, &parameter) == OKL_OK)
      loan->may_change = !parameter.read_only;
  }
  return okl_launch_array_on(frame->stream, size, kernel, count, arguments);
}

OKL_API void okl_fortran_kernel_launch(okl_kernel *const *kernel, VALUE_PARAMETERS, okl_stream *const *stream,
                                       okl_actual *blocks, okl_actual *lanes, OKL_OUTCOME) {
  okl_frame frame;
  okl_launch_size size;
  bool is_sized = blocks || lanes;
  okl_open_frame(&frame, okl_kernel_device(*kernel), NULL);
  okl_status status = *kernel ? take_stream(stream, &frame.stream) : okl_refuse("the kernel is not built");
  if (status == OKL_OK && is_sized) status = take_counts(blocks, "blocks", size.blocks);
  if (status == OKL_OK && is_sized) status = take_counts(lanes, "lanes", size.lanes);
  if (status == OKL_OK) status = launch(&frame, is_sized ? &size : NULL, *kernel, VALUES);
  okl_conclude("kernel_launch", okl_close_frame(&frame, status), stat, errmsg);
}

/* ---- Named values ---- */

typedef struct named_call {
  okl_names names;
  okl_term terms[OKL_MOST_VALUES];
  const int64_t *lower_bounds[OKL_MOST_VALUES];
  uint32_t results, changes; /* A bit for each scalar that it writes, and each array that it may. */
  okl_frame frame;
} named_call;

static okl_captures captures_of(const named_call *call) {
  return (okl_captures){call->names.for_c, call->names.count, call->terms};
}

/* Where native arrays go: the device that is given, or the stream's, or the first okl_array's. */
static okl_status place_call(named_call *call, okl_actual *const *values, okl_stream *const *stream,
                             okl_device *const *device) {
  okl_frame *frame = &call->frame;
  okl_status status = take_stream(stream, &frame->stream);
  if (status != OKL_OK) return status;
  if (!device && stream) frame->device = okl_stream_device(*stream);
  for (int i = 0; !device && !frame->device && i < call->names.count; ++i) {
    const okl_array_variable *variable = okl_as_array_variable(values[i]);
    if (variable && variable->array) frame->device = variable->array->view.device;
  }
  return frame->device ? OKL_OK : okl_choose_device(device, &frame->device);
}

static okl_status take_scalar(okl_actual *value, bool is_result, okl_term *out) {
  if (!is_result) return okl_term_of_scalar(value, out);
  okl_form form;
  okl_status status = okl_form_of(value, &form);
  if (status == OKL_OK) *out = okl_term_result(form.dtype, value->base_addr);
  return status;
}

static okl_status take_value(named_call *call, int index, okl_actual *value) {
  const okl_array_variable *variable = okl_as_array_variable(value);
  if (variable && !variable->array) return okl_refuse("it is not allocated");
  const okl_view *view = variable ? &variable->array->view : NULL;
  int bounds = call->names.bound_counts[index], rank = view ? view->form.shape.rank : value->rank;
  if (bounds && bounds != rank)
    return okl_refuse("it has rank %d, but is named with %d bounds", rank, bounds);
  call->lower_bounds[index] = bounds ? call->names.bounds[index] : view ? variable->array->lower : NULL;
  if (!view && !rank) return take_scalar(value, call->results >> index & 1, &call->terms[index]);
  okl_status status =
      view ? OKL_OK
           : okl_view_native(&call->frame, value, call->changes >> index & 1 ? OKL_MAY_CHANGE : 0, &view);
  if (status != OKL_OK) return status;
  call->terms[index] = okl_term_array(view->array);
  return okl_is_derived(view->form.dtype)
             ? okl_refuse("only a kernel takes an array of a derived type; pass a component")
             : OKL_OK;
}

static okl_status take_values(named_call *call, okl_actual *const *values, okl_stream *const *stream,
                              okl_device *const *device) {
  okl_status status = place_call(call, values, stream, device);
  for (int i = 0; status == OKL_OK && i < call->names.count; ++i)
    if ((status = take_value(call, i, values[i])) != OKL_OK)
      okl_set_message("'%.*s': %s", call->names.names[i].length, call->names.names[i].chars,
                      okl_error_message());
  return status;
}

/* ---- Formulas ---- */

OKL_API void okl_fortran_compute(okl_actual *statement, okl_actual *names, VALUE_PARAMETERS,
                                 okl_stream *const *stream, okl_device *const *device, OKL_OUTCOME) {
  enum { STATEMENT, NAMES, TEXTS };
  okl_actual *const *values = VALUES;
  okl_text texts[TEXTS];
  named_call call; /* Too large to be zeroed each time. */
  okl_open_frame(&call.frame, NULL, NULL);
  okl_status status = okl_take_texts(TEXTS, (okl_actual *[]){statement, names}, texts);
  if (status == OKL_OK) status = okl_read_names(texts[NAMES].chars, values, &call.names);
  if (status == OKL_OK) {
    call.results = call.changes = okl_find_target(&call.names, texts[STATEMENT].chars);
    status = take_values(&call, values, stream, device);
  }
  if (status == OKL_OK)
    status =
        okl_compute_fortran(call.frame.stream, texts[STATEMENT].chars, captures_of(&call), call.lower_bounds);
  okl_free_texts(TEXTS, texts);
  okl_conclude("compute", okl_close_frame(&call.frame, status), stat, errmsg);
}

/* ---- Loops ---- */

/* type(okl_range) */
typedef struct loop_range {
  char index[OKL_MOST_NAME + 1];
  int64_t start, stop, step;
  const okl_bounded_array *indices;
  int tile;
  bool is_valid; /* A function has no stat=, so the loop reports it. */
} loop_range;

static bool take_index(okl_actual *index, char out[OKL_MOST_NAME + 1]) {
  size_t length = okl_is_text(index) ? okl_trimmed_length(index) : SIZE_MAX;
  if (length > OKL_MOST_NAME) return false;
  for (size_t i = 0; i < length; ++i) out[i] = ((const char *)index->base_addr)[i];
  out[length] = '\0';
  return true;
}

OKL_API loop_range okl_fortran_over(okl_actual *index, okl_actual *first, okl_actual *last, okl_actual *step,
                                    const int *tile) {
  const okl_array_variable *indices = okl_as_array_variable(first);
  int64_t start = 0, stop = 0, stride = 1;
  bool is_valid = indices ? indices->array && !last && !step
                          : okl_integer_of(first, &start) && last && okl_integer_of(last, &stop) &&
                                (!step || okl_integer_of(step, &stride)) &&
                                !__builtin_add_overflow(stop, stride < 0 ? -1 : 1, &stop);
  loop_range range; /* Its name is too long to be zeroed each time. */
  range.is_valid = take_index(index, range.index) && is_valid;
  range.start = start;
  range.stop = stop;
  range.step = stride;
  range.indices = indices ? indices->array : NULL;
  range.tile = tile ? *tile : 0;
  return range;
}

static okl_status take_ranges(okl_actual *ranges, okl_parallel_loop *loop) {
  CFI_index_t count = ranges->rank ? ranges->dim[0].extent : 1, stride = ranges->rank ? ranges->dim[0].sm : 0;
  if (ranges->rank > 1 || count < 1 || count > OKL_MAX_RANK)
    return okl_refuse("a loop has 1 to %d ranges", OKL_MAX_RANK);
  for (int i = 0; i < count; ++i) {
    const loop_range *range = (const loop_range *)((const char *)ranges->base_addr + i * stride);
    if (!range->is_valid)
      return okl_refuse(
          "range %d must be over(name, first, last, step) with integers, or over(name, indices) with an "
          "allocated okl_array",
          i + 1);
    loop->ranges[i] = (okl_loop_range){range->index,
                                       range->start,
                                       range->stop,
                                       range->step,
                                       range->indices ? range->indices->view.array : NULL,
                                       range->tile,
                                       OKL_LEVEL_TILED};
  }
  if (count < OKL_MAX_RANK) loop->ranges[count].index = NULL;
  return OKL_OK;
}

static okl_status take_schedule(const char *name, okl_schedule *out) {
  *out = !name                             ? OKL_SCHEDULE_AUTO
         : strcasecmp(name, "static") == 0 ? OKL_SCHEDULE_STATIC
                                           : OKL_SCHEDULE_DYNAMIC;
  if (*out != OKL_SCHEDULE_DYNAMIC || strcasecmp(name, "dynamic") == 0) return OKL_OK;
  return okl_refuse("the schedule is \"%s\", not static or dynamic", name);
}

enum { REDUCTIONS, BODY, LOOP_NAMES, PREAMBLE, PROPERTIES, SCHEDULE, LOOP_TEXTS };

static okl_status run_loop(okl_actual *ranges, okl_actual *const *given, okl_actual *const *values,
                           okl_stream *const *stream, okl_device *const *device) {
  okl_text texts[LOOP_TEXTS];
  named_call call; /* These are too large to be zeroed each time. */
  okl_parallel_loop loop;
  okl_open_frame(&call.frame, NULL, NULL);
  okl_status status = okl_take_texts(LOOP_TEXTS, given, texts);
  if (status == OKL_OK) status = take_ranges(ranges, &loop);
  if (status == OKL_OK) status = take_schedule(texts[SCHEDULE].chars, &loop.schedule);
  if (status == OKL_OK) status = okl_read_names(texts[LOOP_NAMES].chars, values, &call.names);
  if (status == OKL_OK) {
    call.results = given[REDUCTIONS] ? okl_find_results(&call.names, texts[REDUCTIONS].chars) : 0;
    call.changes = UINT32_MAX;
    status = take_values(&call, values, stream, device);
  }
  if (status == OKL_OK) {
    loop.order = OKL_FORTRAN_ORDER;
    loop.index_type = OKL_INT64;
    loop.device = call.frame.device;
    loop.stream = call.frame.stream;
    loop.preamble = texts[PREAMBLE].chars;
    loop.properties = texts[PROPERTIES].chars;
    loop.lower_bounds = call.lower_bounds;
    status = okl_parallel_run(
        &loop, (okl_parallel_body){.text = texts[BODY].chars, .reductions = texts[REDUCTIONS].chars},
        captures_of(&call));
  }
  okl_free_texts(LOOP_TEXTS, texts);
  return okl_close_frame(&call.frame, status);
}

OKL_API void okl_fortran_parallel_for(okl_actual *ranges, okl_actual *body, okl_actual *names,
                                      VALUE_PARAMETERS, okl_actual *preamble, okl_actual *properties,
                                      okl_actual *schedule, okl_stream *const *stream,
                                      okl_device *const *device, OKL_OUTCOME) {
  okl_actual *texts[] = {NULL, body, names, preamble, properties, schedule};
  okl_conclude("parallel_for", run_loop(ranges, texts, VALUES, stream, device), stat, errmsg);
}

OKL_API void okl_fortran_parallel_reduce(okl_actual *ranges, okl_actual *reductions, okl_actual *body,
                                         okl_actual *names, VALUE_PARAMETERS, okl_actual *preamble,
                                         okl_actual *properties, okl_stream *const *stream,
                                         okl_device *const *device, OKL_OUTCOME) {
  okl_actual *texts[] = {reductions, body, names, preamble, properties, NULL};
  okl_conclude("parallel_reduce", run_loop(ranges, texts, VALUES, stream, device), stat, errmsg);
}
