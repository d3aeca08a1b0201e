/* What the files of the cache share. All that we keep under a root is in ROOT/cache, which may be OCCA's
 * folder too, and is named okl-DIGITS.SUFFIX. */
#ifndef OKL_CACHE_PARTS_H
#define OKL_CACHE_PARTS_H

#include "lib/cache/cache.h"

#include <sys/stat.h>

/* The suffixes of the files that are not entries. */
#define OKL_LOCK_SUFFIX ".lock"
#define OKL_DRAFT_SUFFIX ".tmp"
#define OKL_STAMP_SUFFIX ".stamp"

enum {
  OKL_CACHE_PATIENCE = 600, /* Seconds after which a lock or a draft counts as abandoned. */
  OKL_CACHE_TICK = 3600     /* Seconds between two records of an entry's use, and between two tidyings. */
};

/* ---- folder.c ---- */

/* Takes the next read-only root. Start with okl_cache_layers(). */
const char *okl_cache_layers(void);
bool okl_next_layer(const char **layers, char root[PATH_MAX]);
/* As okl_cache_trusts, but fails instead of warning. */
okl_status okl_check_cache_root(const char *root);

/* Returns the suffix, or NULL for a name that is not ours. */
const char *okl_parse_cache_name(const char *name, okl_hash *key);
/* With the name "", the folder. Returns false if there is no root or the result does not fit. */
bool okl_cache_path(const char *root, const char *name, char out[PATH_MAX]);
/* Opens a file beside the entry, making it and its folders if need be. Returns a descriptor, or -1. */
int okl_create_cache_file(const okl_cache_entry *entry, okl_hash key, const char *suffix, int flags,
                          char path[PATH_MAX]);

/* ---- entry.c ---- */

/* Returns 0 or an errno value, EBADMSG if the file is not intact; *contents is then empty. The notes lie in
 * contents->bytes. */
int okl_read_entry_file(const char *path, okl_hash key, okl_bytes *contents, okl_cache_notes *notes,
                        struct stat *status);

/* ---- care.c ---- */

/* After an entry of `bytes` was written: now and then removes leftovers, and what exceeds the limit. */
void okl_tidy_cache(const okl_cache_entry *newest, size_t bytes);

#endif
