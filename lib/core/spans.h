/* Times work for the profile. Work lies between an okl_begin_ function and okl_end_span, on one thread, and
 * all of these do nothing unless the process is being profiled. */
#ifndef OKL_CORE_SPANS_H
#define OKL_CORE_SPANS_H

#include "lib/core/copy.h"
#include "lib/profile/profile.h"

/* A stream whose work is done later than its calls needs a timer. Freeing one waits for that work. */
okl_status okl_give_timer(okl_stream *stream);
void okl_free_timer(struct okl_timer *timer);

typedef struct okl_span {
  okl_sample sample;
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
