/* The cache on disk: a memo from keys to bytes. An entry is one file, its contents and then a checksum, so
 * a shared object can be loaded where it lies. Entries appear by rename, and are never edited. The cache
 * only saves time, so nothing here is an error. */
#ifndef OKL_CACHE_CACHE_H
#define OKL_CACHE_CACHE_H

#include "lib/core/file.h"
#include "lib/core/hash.h"

typedef struct okl_cache_entry {
  okl_hash key;
  bool is_private;     /* In the default folder, which only its user may read. */
  char path[PATH_MAX]; /* "" if there is no cache folder. */
} okl_cache_entry;

/* The folder in force now. Returns false if there is none. */
bool okl_cache_root(char out[PATH_MAX]);

/* Touches no file. `suffix` is such as ".so". */
void okl_cache_locate(okl_hash key, const char *suffix, okl_cache_entry *out);
/* Returns false, and leaves *out empty, for an entry that is missing or damaged. */
bool okl_cache_read(const okl_cache_entry *entry, okl_bytes *out);
/* Returns false if the entry cannot be written. */
bool okl_cache_write(const okl_cache_entry *entry, okl_bytes contents);

#endif
