/* What the files of the profiler share. */
#ifndef OKL_PROFILE_PARTS_H
#define OKL_PROFILE_PARTS_H

#include "lib/base/hash.h"
#include "lib/profile/profile.h"

#include <limits.h>
#include <stdio.h>

typedef struct okl_profile_row {
  okl_subject subject;
  struct okl_profile_row *next, *next_alike;
  okl_hash key;
  uint64_t calls;
  double bytes;
  int64_t time[OKL_ACTIVITIES];
} okl_profile_row;

/* Who is being profiled. */
typedef struct okl_process {
  int id;
  long rank; /* -1 unless an MPI launcher gave it one. */
} okl_process;

/* ---- table.c ---- */

void okl_print_table(okl_process process, const okl_profile_row *rows, int64_t elapsed, const char *trace);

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
void okl_trace_sample(okl_trace *trace, const okl_sample *sample, int64_t end, int track);
void okl_trace_track(okl_trace *trace, int track, const char *name);

#endif
