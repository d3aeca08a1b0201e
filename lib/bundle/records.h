/* Sorted sets of records: what a bundle holds, and what the ranks of a team send each other. A record is a
 * kind and a row of byte strings. It never changes, so sets share it. */
#ifndef OKL_BUNDLE_RECORDS_H
#define OKL_BUNDLE_RECORDS_H

#include "lib/base/hash.h"
#include "okl.h"
#include "okl/base/arena.h"

#include <stdatomic.h>

typedef struct okl_field {
  const char *bytes; /* In a record, a NUL follows them. */
  size_t length;
} okl_field;

static inline okl_field okl_field_of(const char *string) { return (okl_field){string, strlen(string)}; }

typedef struct okl_record {
  atomic_size_t references;
  uint32_t kind, count;
  okl_field fields[];
} okl_record;

static inline const char *okl_get(const okl_record *record, int field) { return record->fields[field].bytes; }
static inline bool okl_says(const okl_record *record, int field, const char *string) {
  return strcmp(okl_get(record, field), string) == 0;
}

/* All zeros is empty. The order is by kind, and then field by field. */
typedef struct okl_records {
  okl_record **items;
  size_t count, capacity;
} okl_records;

/* Neighbours in a set, for okl_each. It is valid until the set changes; its records, while the set lives. */
typedef struct okl_run {
  okl_record **items;
  size_t count;
} okl_run;

/* Copies the fields. Unless `out` is NULL it gets the set's record, which may have been there already. */
okl_status okl_add_record(okl_records *set, uint32_t kind, uint32_t count, const okl_field *fields,
                          okl_record **out);
okl_status okl_share_record(okl_records *set, okl_record *record);
/* `run` is of another set. */
okl_status okl_share_run(okl_records *set, okl_run run);
okl_status okl_merge_records(okl_records *set, const okl_records *other);
void okl_clear_records(okl_records *set);

/* Those of a kind whose first two fields are these; NULL stands for any, from there on. */
okl_run okl_find_records(const okl_records *set, uint32_t kind, const char *first, const char *second);
/* The first of them, or NULL. */
okl_record *okl_find_record(const okl_records *set, uint32_t kind, const char *first);

/* XXH3's 128 bits, in hexadecimal. */
typedef struct okl_digest {
  char digits[OKL_HASH_DIGITS + 1];
} okl_digest;

static inline okl_digest okl_digest_of_hash(okl_hash hash) {
  okl_digest digest;
  okl_hash_spell(hash, digest.digits);
  return digest;
}
static inline okl_digest okl_digest_of(const void *bytes, size_t length) {
  return okl_digest_of_hash(XXH3_128bits(bytes, length));
}

#endif
