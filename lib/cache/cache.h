/* The cache on disk: a memo from keys to bytes. Entries appear by rename, and their bytes never change. The
 * cache only saves time, so no fault of its own is an error. */
#ifndef OKL_CACHE_CACHE_H
#define OKL_CACHE_CACHE_H

#include "lib/base/file.h"
#include "lib/base/hash.h"
#include "okl.h"
#include "okl/base/arena.h"

/* The writable cache folder that is in force now. Returns false if there is none. */
bool okl_cache_root(char out[PATH_MAX]);
/* Returns false, with a warning, if any user may write the folder: its files could then be anybody's code. */
bool okl_cache_trusts(const char *root);

enum { OKL_CACHE_NAME_SIZE = 64 };

typedef struct okl_cache_entry {
  okl_hash key;
  char name[OKL_CACHE_NAME_SIZE]; /* "" for what must not be cached. */
  char root[PATH_MAX];            /* "" if there is no writable folder. */
  bool is_private;                /* In the default folder, which only its user may read. */
} okl_cache_entry;

/* Touches no file. `suffix` is a dot and lower-case letters. */
void okl_cache_locate(okl_hash key, const char *suffix, okl_cache_entry *out);
/* Looks in the writable folder and then in the layers, and tells the path of what it finds. Returns false,
 * and leaves both empty, for an entry that is missing or damaged. */
bool okl_cache_read(const okl_cache_entry *entry, okl_bytes *out, char path[PATH_MAX]);
/* `path` is "" if the entry cannot be written. A NULL note is kept as "". */
void okl_cache_write(const okl_cache_entry *entry, okl_bytes contents, const okl_cache_notes *notes,
                     char path[PATH_MAX]);

/* The same for contents that many processes may have made at once: only one of them writes, and none waits.
 */
void okl_cache_offer(const okl_cache_entry *entry, okl_bytes contents, const okl_cache_notes *notes);

typedef struct okl_cache_job okl_cache_job;
struct okl_cache_job {
  okl_cache_entry entry;
  okl_hash work;    /* Jobs for which this is equal wait for one another. */
  okl_arena *arena; /* The one that `make` uses. */
  void *context;
  /* Sets the notes, and may move the entry. What a failure leaves in *out is freed. */
  okl_status (*make)(okl_cache_job *job, okl_bytes *out);
  /* NULL, unless another's `make` may have moved the entry. It does not use the arena. */
  void (*relocate)(okl_cache_job *job);
  okl_cache_notes notes;
  bool was_made;       /* Here, and not found. */
  char path[PATH_MAX]; /* Of the result, or "" if that is not in the cache. */
};

/* Reads the entry, or makes and writes it, or waits for the thread or process that is doing so. */
okl_status okl_cache_obtain(okl_cache_job *job, okl_bytes *out);
/* Makes and writes it, whatever is there. */
okl_status okl_cache_replace(okl_cache_job *job, okl_bytes *out);

#endif
