/* Each thread's memory of the statements that it has run. One that comes again, with arrays of the same
 * layout, skips all the way to its launches. */
#ifndef OKL_ARRAY_REPLAY_H
#define OKL_ARRAY_REPLAY_H

#include "lib/array/fusion.h"

enum { OKL_KEY_WORDS = 512, OKL_MOST_TEMPORARIES = 8 };

/* All that decides a statement's launches, but for its memory and most of its numbers. */
typedef struct okl_statement_key {
  const int64_t *const *lower_bounds; /* The caller sets this: NULL, except in Fortran's syntax. */
  const char *text, *names;
  uint64_t hash;
  size_t length; /* Of `words`; 0 if the statement cannot be replayed. */
  uint64_t words[OKL_KEY_WORDS];
} okl_statement_key;

typedef struct okl_recording okl_recording;

/* Runs the statement if it is known, and returns whether it did. Otherwise it gives the key. */
bool okl_replay(okl_stream *stream, const char *text, okl_captures captures, okl_statement_key *key,
                okl_status *status);

/* Returns NULL if there is nothing to be gained, or no memory. The key and the captures must outlive it. */
okl_recording *okl_start_recording(const okl_statement_key *key, okl_captures captures);
void okl_record_temporary(okl_recording *recording, const okl_store *store);
void okl_record_fusion(okl_recording *recording, const okl_kernel *kernel, const okl_fusion *fusion);
/* For a statement that does more than launch. */
void okl_spoil_recording(okl_recording *recording);

typedef struct okl_statement_facts {
  okl_device *device;
  int target;         /* The capture that it writes. If that is a result, the first temporary holds it. */
  uint32_t inspected; /* A bit for each capture whose value must be the same again. */
} okl_statement_facts;
/* Frees the recording, and remembers its statement unless `facts` is NULL. */
void okl_end_recording(okl_recording *recording, const okl_statement_facts *facts);

#endif
