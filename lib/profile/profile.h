/* What OKL_PROFILE gathers: a table with a row for each kernel or kind of work, and perhaps a trace. Times
 * are nanoseconds of the monotonic clock. Any thread may call these. */
#ifndef OKL_PROFILE_PROFILE_H
#define OKL_PROFILE_PROFILE_H

#include "okl.h"

/* It is set before the first device is opened, and never changes after. */
extern bool okl_is_profiling;
/* Reads the variable, until that has once succeeded. */
okl_status okl_start_profile(void);

/* What a row of the table stands for. */
typedef struct okl_subject {
  enum { OKL_OF_KERNEL, OKL_OF_TRANSFER, OKL_OF_REPLAY } kind;
  const char *mode, *name, *file;
} okl_subject;

/* It lasts as long as the process. Returns NULL if memory runs out. */
struct okl_profile_row *okl_find_row(okl_subject subject);

typedef enum okl_activity { OKL_RUNNING, OKL_TRANSLATING, OKL_COMPILING, OKL_ACTIVITIES } okl_activity;

/* One piece of work. */
typedef struct okl_sample {
  struct okl_profile_row *row; /* NULL if it is not measured. */
  okl_activity activity;
  size_t bytes;
  int64_t start;
} okl_sample;

/* `track` is OKL_THIS_THREAD, or one that was made for a stream. */
enum { OKL_THIS_THREAD };
void okl_account(const okl_sample *sample, int64_t end, int track);
int okl_new_track(const char *mode, const char *hardware);

#endif
