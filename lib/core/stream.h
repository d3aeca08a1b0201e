/* What devices and pools need of streams. */
#ifndef OKL_CORE_STREAM_H
#define OKL_CORE_STREAM_H

#include "lib/core/objects.h"

/* A device's own references to its first and current streams do not keep the device alive. */
okl_status okl_open_streams(okl_device *device);
void okl_close_streams(okl_device *device);

/* Fails unless `stream` is NULL or of `device`. `user` is such as "memory". */
okl_status okl_check_stream(const okl_stream *stream, const okl_device *device, const char *user);

/* okl_device_finish, which may also be called during a recording. */
okl_status okl_finish_streams(okl_device *device);

/* Holds back the current stream's later work until each other stream has done its work so far, or the other
 * way round. Streams that are nonblocking are left out. */
typedef enum okl_turn { OKL_AFTER_OTHERS, OKL_BEFORE_OTHERS } okl_turn;
okl_status okl_order_current_stream(okl_device *device, okl_turn turn);

/* A moment in all the streams of a device. A later fence implies every earlier one. NULL holds nothing back,
 * and these functions accept it. */
typedef struct okl_fence okl_fence;

/* Unless it is `for_host`, a device with one stream needs no fence: while a pool exists, a new stream starts
 * after the work of the others. If the fence cannot be made, this waits for the device instead. */
okl_fence *okl_fence_new(okl_device *device, bool for_host);
void okl_fence_free(okl_fence *fence);
/* These hold back the host; or the later work of `stream`, which if NULL is every stream. */
okl_status okl_fence_wait(const okl_fence *fence);
okl_status okl_fence_follow(const okl_fence *fence, const okl_stream *stream);

#endif
