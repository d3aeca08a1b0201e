/* For layers that hand a device's work to another library, through the handles that okl.h unwraps. */
#ifndef OKL_FOREIGN_H
#define OKL_FOREIGN_H

#include "okl.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Call it before such work goes to `stream`, since no graph can hold that. During a recording it is
 * OKL_ERROR_UNSUPPORTED, and spoils the graph. `what` is such as "call cuBLAS", and outlives the graph. */
OKL_API okl_status okl_stream_admit_foreign(okl_stream *stream, const char *what);

/* How many of the host's threads a launch on `device` may use now: 1, except in OpenMP mode. */
OKL_API int okl_device_threads(const okl_device *device);

typedef void okl_thread_task(void *context, int thread, int threads);
/* Runs `task` on each of them, or on fewer, and returns when all are done. */
OKL_API void okl_device_run_threads(const okl_device *device, okl_thread_task *task, void *context);

#ifdef __cplusplus
}
#endif

#endif
