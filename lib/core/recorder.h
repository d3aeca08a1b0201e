/* What takes the calls of a stream that is being recorded, in place of its device. */
#ifndef OKL_CORE_RECORDER_H
#define OKL_CORE_RECORDER_H

#include "lib/core/copy.h"

struct okl_recorder {
  /* The count and size suit the kernel, which has been loaded. */
  okl_status (*take_launch)(okl_recorder *recorder, const okl_launch_size *size, const okl_kernel *kernel,
                            int count, const okl_argument *arguments);
  okl_status (*take_transfer)(okl_recorder *recorder, const okl_transfer *transfer);
  const char *refused; /* NULL, or the first thing that could not be recorded. */
};

/* Sends the stream's later calls to `recorder`, or to its device again if that is NULL. */
void okl_set_recorder(okl_stream *stream, okl_recorder *recorder);
/* Says "cannot WHAT", and spoils the recording: the calls before this one may count on it, as does a read
 * into a local variable on the wait that follows. */
__attribute__((cold)) okl_status okl_refuse_recorded(okl_recorder *recorder, const char *what);

#endif
