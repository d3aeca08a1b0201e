/* The bundle format, which docs/bundle-format.md defines. Users store it, so a kind or field is never
 * renumbered, removed or given another meaning: new ones go at the end, and older files lack them. */
#ifndef OKL_BUNDLE_FORMAT_H
#define OKL_BUNDLE_FORMAT_H

#include "lib/base/file.h"
#include "lib/bundle/records.h"

enum { OKL_SOURCE_RECORD = 1, OKL_KERNEL_RECORD, OKL_BINARY_RECORD };
enum { OKL_FIRST_UNSTORED_RECORD = 1 << 16 };

enum { OKL_SOURCE_DIGEST, OKL_SOURCE_TEXT, OKL_SOURCE_FIELDS };

enum {
  OKL_KERNEL_NAME,
  OKL_KERNEL_MODE,       /* That it was preprocessed for. */
  OKL_KERNEL_MODES,      /* A list of those in which its source would be the same. */
  OKL_KERNEL_LANGUAGE,   /* "OKL" or "native" */
  OKL_KERNEL_PROPERTIES, /* JSON, with all layers but with no target. */
  OKL_KERNEL_SOURCE,     /* An OKL_SOURCE_DIGEST. */
  OKL_KERNEL_ESSENCE,    /* A digest that ignores layout and paths, under which its binaries are found. */
  OKL_KERNEL_FILE,       /* As it was asked for, and as it was found; both "" for a string. */
  OKL_KERNEL_PATH,
  OKL_KERNEL_ORIGINAL, /* The digest of that file or string; "" if it is not known. */
  OKL_KERNEL_DEFINES,  /* These four are lists of what was put before it, and of where headers were sought. */
  OKL_KERNEL_INCLUDES,
  OKL_KERNEL_HEADERS,
  OKL_KERNEL_FOLDERS,
  OKL_KERNEL_SEARCHES, /* A list with four strings for each okl_header_search. */
  OKL_KERNEL_FIELDS
};

enum {
  OKL_BINARY_NAME,
  OKL_BINARY_ESSENCE,
  OKL_BINARY_MODE,
  OKL_BINARY_PREFERENCE, /* This and the target are as in okl_recipe. */
  OKL_BINARY_TARGET,
  OKL_BINARY_RELEASE,
  OKL_BINARY_ABI,
  OKL_BINARY_CODE, /* The rest are as in okl_binary. */
  OKL_BINARY_VECTOR,
  OKL_BINARY_BYTES,
  OKL_BINARY_FIELDS
};

/* A list is a field of strings, each with its NUL. Takes the first; returns NULL at the end. */
static inline const char *okl_take_string(okl_field *list) {
  if (!list->length) return NULL;
  const char *string = list->bytes;
  size_t taken = strnlen(string, list->length - 1) + 1;
  *list = (okl_field){string + taken, list->length - taken};
  return string;
}

static inline void okl_put_u32(unsigned char *at, uint32_t number) {
  for (int i = 0; i < 4; ++i) at[i] = (unsigned char)(number >> 8 * i);
}
static inline uint32_t okl_get_u32(const unsigned char *at) {
  return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

#define OKL_BUNDLE_SUFFIX ".oklb"
enum { OKL_BUNDLE_LIMIT = INT32_MAX };

okl_status okl_encode_records(const okl_records *set, okl_bytes *out);
/* `origin` starts the messages: "the bundle 'a.oklb'". *out is empty before, and after a failure. */
okl_status okl_decode_records(const void *bytes, size_t length, const char *origin, okl_records *out);

/* ---- store.c ---- */

/* Adds the records of a file, or of a folder's bundles. */
okl_status okl_read_bundle(const char *path, okl_records *set);
okl_status okl_write_bundle(const char *path, const okl_records *set);
/* Leaves them in `folder`, in a file that is named for them, unless it is there. Any processes may at once.
 */
okl_status okl_deposit_bundle(const char *folder, const okl_records *set);

#endif
