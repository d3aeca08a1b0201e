/* What the files of the profiler share. Times are nanoseconds of the monotonic clock. */
#ifndef OKL_PROFILE_PARTS_H
#define OKL_PROFILE_PARTS_H

#include "lib/base/clock.h"
#include "lib/profile/profile.h"

#include <stdio.h>

/* What a row of the table stands for. */
typedef struct okl_subject {
  enum { OKL_OF_KERNEL, OKL_OF_TRANSFER, OKL_OF_REPLAY } kind;
  const char *mode, *name, *file;
} okl_subject;

typedef struct okl_row {
  okl_subject subject;
  struct okl_row *next, *next_alike;
  okl_hash key;
  uint64_t calls;
  double bytes;
  int64_t time[OKL_ACTIVITIES];
} okl_row;

/* Who is being profiled. */
typedef struct okl_process {
  int id;
  long rank; /* -1 unless an MPI launcher gave it one. */
} okl_process;

/* ---- profile.c. These take the profile's lock. ---- */

/* It lasts as long as the process. Returns NULL if memory runs out. */
okl_row *okl_find_row(okl_subject subject);
/* `track` is OKL_THIS_THREAD, or a new one, for a stream of that device. */
enum { OKL_THIS_THREAD };
void okl_account(const okl_span *span, int64_t end, int track);
int okl_new_track(const okl_device *device);

/* ---- spans.c ---- */

/* For a forked child, which has its parent's timers but not their events. */
void okl_abandon_timers(void);

/* ---- table.c ---- */

void okl_print_table(okl_process process, const okl_row *rows, int64_t elapsed, const char *trace);

/* ---- trace.c ---- */

enum { OKL_TRACE_BUFFER = 64 << 10 };

typedef struct okl_trace {
  okl_process process;
  bool is_open;
  int descriptor, error;
  char path[PATH_MAX];
  size_t length;
  char buffer[OKL_TRACE_BUFFER];
} okl_trace;

/* Takes the path that was asked for, and leaves the one in use in the trace. These two return errno values.
 */
int okl_open_trace(okl_trace *trace, okl_process process, const char *path);
int okl_close_trace(okl_trace *trace);
void okl_trace_span(okl_trace *trace, const okl_span *span, int64_t end, int track);
void okl_trace_track(okl_trace *trace, int track, const char *name);

#endif
