/* Times work: by the clock where it is done when its call returns, and otherwise by events in its stream,
 * which are read much later so that nothing waits for them. */
#include "lib/core/spans.h"
#include "lib/base/clock.h"
#include "lib/base/error.h"
#include "lib/core/build.h"

#include <stdlib.h>
#include <sys/queue.h>

/* The host waits only when it is this many marks ahead of a stream, which is further than drivers let it get.
 */
enum { MOST_MARKS = 4096, MOST_DEPTH = 2 };

/* Where a span begins or ends. */
typedef struct mark {
  void *event; /* NULL if the driver refused one. */
  bool is_end;
  okl_sample sample; /* Of an end: no row if it does not count. Of a beginning: when its call was made. */
} mark;

typedef struct okl_timer {
  LIST_ENTRY(okl_timer) link;
  pthread_mutex_t mutex; /* Held throughout a span, so that threads' spans do not interleave. */
  okl_queue queue;
  int track;
  /* The last mark that has been read, and the beginnings of the spans that it lies in. */
  void *event;
  int64_t time, starts[MOST_DEPTH];
  int depth;
  size_t first, count;
  mark marks[MOST_MARKS];
} okl_timer;

static pthread_mutex_t timers_mutex = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, okl_timer) timers;

/* ---- Marks. These need the timer to be locked. ---- */

/* Drivers give only the time between events, as a float, so each is held against the one before. */
static void advance(okl_timer *timer, void *event) {
  okl_device *device = timer->queue.device;
  const okl_backend *backend = device->backend;
  double seconds;
  if (backend->wait_for_event(device, event) == OKL_OK && timer->event &&
      backend->time_between(device, timer->event, event, &seconds) == OKL_OK && seconds > 0)
    timer->time += (int64_t)(seconds * 1e9);
  if (timer->event) backend->release_event(device, timer->event);
  timer->event = event;
}

static void read_oldest(okl_timer *timer) {
  mark *oldest = &timer->marks[timer->first++ % MOST_MARKS];
  --timer->count;
  if (oldest->event) advance(timer, oldest->event);
  if (oldest->is_end) {
    oldest->sample.start = timer->starts[--timer->depth];
    if (oldest->sample.row) okl_account(&oldest->sample, timer->time, timer->track);
    return;
  }
  /* No work begins before its call, which ties the device's clock to the host's. */
  if (timer->depth == 0 && timer->time < oldest->sample.start) timer->time = oldest->sample.start;
  timer->starts[timer->depth++] = timer->time;
}

static void add_mark(okl_timer *timer, okl_sample sample, bool is_end) {
  mark *added = &timer->marks[(timer->first + timer->count++) % MOST_MARKS];
  *added = (mark){.is_end = is_end, .sample = sample};
  if (timer->queue.device->backend->record_event(timer->queue, &added->event) != OKL_OK) added->event = NULL;
}

/* ---- Timers ---- */

static void drain(okl_timer *timer) {
  pthread_mutex_lock(&timer->mutex);
  while (timer->count) read_oldest(timer);
  pthread_mutex_unlock(&timer->mutex);
}

static void drain_all(void) {
  pthread_mutex_lock(&timers_mutex);
  okl_timer *timer;
  LIST_FOREACH(timer, &timers, link) drain(timer);
  pthread_mutex_unlock(&timers_mutex);
}

/* For a forked child, which has its parent's timers but not their events. */
static void abandon_all(void) {
  timers_mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  okl_timer *timer;
  LIST_FOREACH(timer, &timers, link) {
    timer->mutex = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    timer->event = NULL;
    timer->count = 0;
    timer->depth = 0;
  }
}

/* The exit is watched once for each mode, and after its driver has started, so as to come before the driver's
 * own handlers. */
static void watch_process(okl_mode mode) {
  static unsigned modes;
  static bool watches_forks;
  if (!watches_forks) watches_forks = pthread_atfork(NULL, NULL, abandon_all) == 0;
  if (!(modes >> mode & 1) && atexit(drain_all) == 0) modes |= 1u << mode;
}

okl_status okl_give_timer(okl_stream *stream) {
  const okl_device *device = stream->queue.device;
  if (!okl_is_profiling || !device->info.separate_memory) return OKL_OK;
  okl_timer *timer = stream->timer = calloc(1, sizeof *timer);
  if (!timer) return okl_fail_no_memory();
  timer->mutex = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  timer->queue = stream->queue;
  timer->track = okl_new_track(device->info.mode, device->hardware.name);
  pthread_mutex_lock(&timers_mutex);
  LIST_INSERT_HEAD(&timers, timer, link);
  watch_process(device->mode->mode);
  pthread_mutex_unlock(&timers_mutex);
  return OKL_OK;
}

void okl_free_timer(okl_timer *timer) {
  if (!timer) return;
  pthread_mutex_lock(&timers_mutex);
  LIST_REMOVE(timer, link);
  pthread_mutex_unlock(&timers_mutex);
  drain(timer);
  if (timer->event) timer->queue.device->backend->release_event(timer->queue.device, timer->event);
  free(timer);
}

/* ---- Spans ---- */

static okl_span begin(okl_timer *timer, okl_subject subject, okl_activity activity, size_t bytes) {
  okl_span span = {{okl_find_row(subject), activity, bytes, 0}, timer};
  if (!span.sample.row) return span;
  if (timer) pthread_mutex_lock(&timer->mutex);
  /* Room for the ends is made now, so that no wait falls inside the span. */
  while (timer && timer->count + 1 + MOST_DEPTH > MOST_MARKS) read_oldest(timer);
  span.sample.start = okl_nanoseconds();
  if (timer) add_mark(timer, span.sample, false);
  return span;
}

static okl_span begin_on(const okl_stream *stream, okl_subject subject, size_t bytes) {
  subject.mode = stream->queue.device->mode->name;
  return begin(stream->timer, subject, OKL_RUNNING, bytes);
}

okl_span okl_begin_launch(const okl_stream *stream, const okl_kernel *kernel) {
  if (!okl_is_profiling) return (okl_span){0};
  const char *file = *kernel->source_path ? kernel->source_path
                     : kernel->input.path ? kernel->input.path
                                          : OKL_STRING_PATH;
  return begin_on(stream, (okl_subject){OKL_OF_KERNEL, .name = kernel->signature.name, .file = file}, 0);
}

okl_span okl_begin_transfer(const okl_stream *stream, const okl_transfer *transfer) {
  if (!okl_is_profiling) return (okl_span){0};
  okl_subject subject = {OKL_OF_TRANSFER, .name = okl_transfer_verb(transfer->kind), .file = ""};
  return begin_on(stream, subject, transfer->bytes);
}

okl_span okl_begin_replay(const okl_stream *stream) {
  if (!okl_is_profiling) return (okl_span){0};
  return begin_on(stream, (okl_subject){OKL_OF_REPLAY, .name = "graph replay", .file = ""}, 0);
}

okl_span okl_begin_build(const okl_build *build, okl_activity activity) {
  if (!okl_is_profiling) return (okl_span){0};
  const char *name = build->order.name ? build->order.name : "*";
  return begin(NULL, (okl_subject){OKL_OF_KERNEL, build->order.mode->name, name, build->request.path},
               activity, 0);
}

okl_status okl_end_span(const okl_span *span, okl_status status) {
  if (!span->sample.row) return status;
  if (span->timer) {
    add_mark(span->timer, status == OKL_OK ? span->sample : (okl_sample){0}, true);
    pthread_mutex_unlock(&span->timer->mutex);
  } else if (status == OKL_OK) okl_account(&span->sample, okl_nanoseconds(), OKL_THIS_THREAD);
  return status;
}
