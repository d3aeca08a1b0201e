/* Lazy arrays that become stored, and held ones, which must do so before what they read is written.
 *
 * Expressions never change; a handle only comes to stand for another. So an expression that was made from a
 * held array goes on reading that one's inputs, and it is enough that each store lists the held handles that
 * read it. */
#include "lib/array/evaluation.h"
#include "lib/array/handle.h"

#include <pthread.h>
#include <stdlib.h>

enum { MOST_HELD_WEIGHT = 64 }; /* Three such expressions still fit in one kernel. */

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int lock_depth;

void okl_lock_held(void) {
  if (lock_depth++) return;
  pthread_mutex_lock(&mutex);
  okl_postpone_releases();
}

void okl_unlock_held(void) {
  if (--lock_depth) return;
  pthread_mutex_unlock(&mutex);
  okl_resume_releases();
}

/* ---- These need the lock. ---- */

static int find_stores(const okl_expr *expr, okl_store **stores, int count) {
  if (expr->kind == OKL_EXPR_STORED) {
    int at = 0;
    while (at < count && stores[at] != expr->store) ++at;
    stores[at] = expr->store;
    return count + (at == count);
  }
  for (int i = 0; expr->device && i < expr->count; ++i) count = find_stores(expr->inputs[i], stores, count);
  return count;
}

static okl_status add_readers(okl_array *array) {
  okl_store *stores[MOST_HELD_WEIGHT];
  int count = find_stores(array->expr, stores, 0);
  if (count && !(array->readers = malloc((size_t)count * sizeof *array->readers)))
    return okl_fail_no_memory();
  for (int i = 0; i < count; ++i) {
    okl_reader *reader = &array->readers[i];
    *reader = (okl_reader){.array = array, .store = stores[i], .next = stores[i]->readers};
    if (reader->next) reader->next->previous = reader;
    stores[i]->readers = reader;
  }
  array->reader_count = count;
  array->is_held = true;
  return OKL_OK;
}

static void remove_readers(okl_array *array) {
  for (int i = 0; i < array->reader_count; ++i) {
    okl_reader *reader = &array->readers[i];
    if (reader->next) reader->next->previous = reader->previous;
    if (reader->previous) reader->previous->next = reader->next;
    else reader->store->readers = reader->next;
  }
  free(array->readers);
  array->readers = NULL;
  array->reader_count = 0;
}

/* Takes over `stored`, which nothing else has. Another thread may free the array once it is no longer held.
 */
static void become_stored(okl_array *array, okl_expr *stored) {
  if (array->read_only) stored->traits |= OKL_IS_READ_ONLY;
  remove_readers(array);
  okl_expr_free(array->expr);
  array->expr = stored;
  array->is_stored = true;
  array->is_held = false;
}

static okl_expr *present_expr(okl_array *array) {
  if (array->expr) return okl_expr_retain(array->expr);
  okl_expr *view = okl_expr_view(okl_expr_retain(array->base->expr), array->window);
  if (view && array->base->is_stored) become_stored(array, okl_expr_retain(view));
  return view;
}

/* ---- Lazy arrays ---- */

okl_expr *okl_expr_of_lazy(okl_array *array) {
  /* With no base this frees nothing, so the bare mutex serves, which is far quicker to take. */
  if (!array->base && !lock_depth) {
    pthread_mutex_lock(&mutex);
    okl_expr *expr = okl_expr_retain(array->expr);
    pthread_mutex_unlock(&mutex);
    return expr;
  }
  okl_lock_held();
  okl_expr *expr = present_expr(array);
  okl_unlock_held();
  return expr;
}

bool okl_is_pending(const okl_array *array) {
  return array && !array->is_stored && (array->is_held || array->base);
}

static okl_status evaluate_view(okl_array *array) {
  okl_status status = okl_array_evaluate(array->base);
  okl_expr *view = status == OKL_OK ? okl_expr_of(array) : okl_expr_fail(status);
  okl_expr_free(view);
  return view ? OKL_OK : okl_expr_failure;
}

okl_status okl_array_evaluate(okl_array *array) {
  if (!array) return okl_fail_null("array");
  if (array->is_stored) return OKL_OK;
  if (array->base) return evaluate_view(array);
  bool is_held = array->is_held;
  if (is_held) okl_lock_held();
  okl_expr *stored = okl_evaluate_stored((okl_evaluation){0}, okl_expr_of(array));
  okl_status status = stored ? OKL_OK : okl_expr_failure;
  if (!is_held) okl_lock_held();
  if (stored && !array->is_stored) become_stored(array, stored);
  else okl_expr_free(stored);
  okl_unlock_held();
  return status;
}

okl_expr *okl_expr_to_read(const okl_array *array) {
  okl_status status = okl_is_pending(array) ? okl_array_evaluate((okl_array *)array) : OKL_OK;
  return status == OKL_OK ? okl_expr_of(array) : okl_expr_fail(status);
}

/* ---- Holding ---- */

okl_status okl_array_hold(okl_array *array) {
  if (!array) return okl_fail_null("array");
  if (array->is_stored || okl_is_pending(array)) return OKL_OK;
  okl_lock_held();
  const okl_expr *expr = array->expr;
  okl_status status = OKL_OK;
  if (expr->device && (expr->weight > MOST_HELD_WEIGHT || expr->traits & OKL_HAS_PHASE))
    status = okl_array_evaluate(array);
  else if (!array->is_stored && !array->is_held) status = add_readers(array);
  okl_unlock_held();
  return status;
}

void okl_stop_holding(okl_array *array) {
  okl_lock_held();
  remove_readers(array);
  array->is_held = false;
  okl_unlock_held();
}

void okl_array_let_go(okl_array *array) {
  if (array && array->is_held && array->owners == 1) okl_stop_holding(array);
}

okl_status okl_follow(const okl_array *array, const okl_window *window, okl_array **out) {
  okl_array *view = *out = malloc(sizeof *view + sizeof *window);
  if (!view) return okl_fail_no_memory();
  okl_array *base = array->base ? array->base : (okl_array *)array;
  *view = (okl_array){.owners = 1, .read_only = array->read_only, .base = okl_array_retain(base)};
  *view->window = array->base ? okl_compose_windows(window, array->window) : *window;
  return OKL_OK;
}

/* ---- Writing ---- */

/* Held arrays belong to the current stream, like every other result. */
static okl_status evaluate_readers(okl_store *store, okl_stream *writer) {
  if (!store->readers) return OKL_OK;
  okl_status status = OKL_OK;
  okl_lock_held();
  for (okl_reader *reader; status == OKL_OK && (reader = store->readers);)
    status = okl_array_evaluate(reader->array);
  okl_unlock_held();
  okl_stream *current = okl_device_stream(store->device);
  okl_event *done = NULL;
  if (status == OKL_OK && writer && writer != current) status = okl_event_record(current, &done);
  if (done) status = okl_stream_follow(writer, done);
  okl_event_free(done);
  return status;
}

static okl_status make_writable(okl_array *array) {
  if (!array) return okl_fail(OKL_ERROR_ARGUMENT, "the array to be written is NULL");
  if (!array->is_stored && !okl_is_pending(array))
    return okl_fail(OKL_ERROR_ARGUMENT,
                    "cannot write to a lazy array; okl_array_evaluate would make it a stored one");
  okl_status status = okl_array_evaluate(array);
  if (status != OKL_OK || !(array->expr->traits & OKL_IS_READ_ONLY)) return status;
  return okl_fail(OKL_ERROR_ARGUMENT, "cannot write to a read-only array");
}

okl_status okl_open_for_writing(okl_array *array, okl_stream *stream) {
  okl_status status = make_writable(array);
  return status == OKL_OK ? evaluate_readers(array->expr->store, stream) : status;
}

okl_status okl_array_open(okl_array *array, okl_array_access access, okl_array_info *out) {
  if (out) *out = (okl_array_info){0};
  if ((unsigned)access > OKL_ARRAY_EXPORT)
    return okl_fail(OKL_ERROR_ARGUMENT, "%d is no okl_array_access", (int)access);
  okl_status status =
      access == OKL_ARRAY_WRITE ? okl_open_for_writing(array, NULL) : okl_array_evaluate(array);
  if (status == OKL_OK && access == OKL_ARRAY_EXPORT && !(array->expr->traits & OKL_IS_READ_ONLY)) {
    status = evaluate_readers(array->expr->store, NULL);
    if (status == OKL_OK) ++array->expr->store->sharers;
  }
  if (status == OKL_OK && out) *out = okl_array_describe(array);
  return status;
}

void okl_array_end_export(okl_array *array) {
  if (array && array->is_stored && !(array->expr->traits & OKL_IS_READ_ONLY)) --array->expr->store->sharers;
}

/* In `y[:] = a*x + y` the right side is held and reads y. It need not be evaluated first: afterwards y has
 * its values, so it can stand for a copy of y, which costs nothing if it is freed before y changes again. */
static bool can_move_into(const okl_array *source, const okl_expr *target) {
  if (!source->is_held || target->store->sharers || source->expr->dtype != target->dtype ||
      !okl_same_shape(&source->expr->shape, &target->shape))
    return false;
  for (int i = 0; i < source->reader_count; ++i)
    if (source->readers[i].store == target->store) return true;
  return false;
}

static okl_status assign(okl_stream *stream, const okl_expr *target, const okl_term *source) {
  okl_status status = evaluate_readers(target->store, stream);
  if (status != OKL_OK) return status;
  return okl_evaluate_into((okl_evaluation){.stream = stream}, target, okl_expr_of_term(source));
}

static okl_status move_into(const okl_expr *target, okl_array *source) {
  okl_expr *copy = okl_expr_lazy(okl_expr_retain(target));
  if (!copy) return okl_expr_failure;
  remove_readers(source);
  okl_status status = assign(NULL, target, &(okl_term){.kind = OKL_TERM_ARRAY, .as.array = source});
  okl_expr_free(status == OKL_OK ? source->expr : copy);
  if (status == OKL_OK) source->expr = copy;
  okl_status held = add_readers(source);
  return status == OKL_OK ? held : status;
}

okl_status okl_array_assign(okl_stream *stream, okl_array *target, okl_term source) {
  okl_status status = make_writable(target);
  if (status != OKL_OK) return status;
  const okl_array *array = source.kind == OKL_TERM_ARRAY ? source.as.array : NULL;
  /* Python ends `x[1:] += 1` with such an assignment. */
  if (array && array->is_stored && okl_is_same_memory(target->expr, array->expr)) return OKL_OK;
  if (!okl_is_pending(array)) return assign(stream, target->expr, &source);
  okl_lock_held();
  status = !stream && can_move_into(source.as.array, target->expr)
               ? move_into(target->expr, (okl_array *)source.as.array)
               : assign(stream, target->expr, &source);
  okl_unlock_held();
  return status;
}
