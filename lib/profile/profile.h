/* What OKL_PROFILE measures. Work lies between an okl_begin_ function and okl_end_span, on one thread, and
 * all of these do nothing unless the process is being profiled. */
#ifndef OKL_PROFILE_PROFILE_H
#define OKL_PROFILE_PROFILE_H

#include "lib/core/copy.h"

/* It is set before the first device is opened, and never changes after. */
extern bool okl_is_profiling;

/* Reads the variable, until that has once succeeded. */
okl_status okl_start_profile(void);

/* A stream whose work is done later than its calls needs a timer. Freeing one waits for that work. */
okl_status okl_give_timer(okl_stream *stream);
void okl_free_timer(struct okl_timer *timer);

typedef enum okl_activity { OKL_RUNNING, OKL_TRANSLATING, OKL_COMPILING, OKL_ACTIVITIES } okl_activity;

typedef struct okl_span {
  struct okl_row *row; /* NULL if it is not measured. */
  okl_activity activity;
  size_t bytes;
  int64_t start; /* In nanoseconds. */
  struct okl_timer *timer;
} okl_span;

okl_span okl_begin_launch(const okl_stream *stream, const okl_kernel *kernel);
okl_span okl_begin_transfer(const okl_stream *stream, const okl_transfer *transfer);
/* Only this one may have others inside it. */
okl_span okl_begin_replay(const okl_stream *stream);
okl_span okl_begin_build(const okl_build *build, okl_activity activity);
/* Work that failed does not count. Returns `status`. */
okl_status okl_end_span(const okl_span *span, okl_status status);

#endif
