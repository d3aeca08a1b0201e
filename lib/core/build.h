/* One trip through the compiler, for a kernel or a listing: the only place where properties become a
 * request. Strings come from the build's arena, so code that may allocate there holds no other resource
 * that the build does not own. */
#ifndef OKL_CORE_BUILD_H
#define OKL_CORE_BUILD_H

#include "lib/core/objects.h"
#include "lib/core/search.h"
#include "okl/base/text.h"

typedef OKL_LIST(const char *) okl_words;
typedef OKL_LIST(okl_define) okl_defines;

/* What we honour of `compiler_flags`. */
typedef struct okl_flags {
  okl_defines defines;
  okl_words folders, includes;
  okl_words others; /* All but the three kinds above, as they are written. */
  const char *arch; /* Of -march, or NULL. */
  bool fast_math, line_tables, no_unrolling;
} okl_flags;

typedef struct okl_order {
  const okl_mode_entry *mode;
  okl_device *device; /* NULL for a listing, and when only filling the cache. */
  bool is_listing;
  okl_input input;
  const char *name;
  const okl_json *properties; /* The call's own. */
} okl_order;

struct okl_build {
  okl_order order;
  okl_arena arena;
  okl_status status;    /* The first failure of an okl_property_ function. */
  okl_json *properties; /* With all layers. */
  okl_flags flags;
  bool debug, verbose, is_native;
  okl_search *source, *headers;
  okl_request request;
  char hash[OKL_HASH_DIGITS + 1];
  const void *target; /* The back end's. */
  const okl_translation *translation;
  const char *native_source; /* Instead, of a native kernel: the injected text, a #line and the file. */
  okl_text warnings;
  okl_bytes log; /* Of a compiler that succeeded. */
};

/* Makes a result of a translated build. It may take `properties` and `translation`, leaving NULL. */
typedef okl_status okl_build_finisher(okl_build *build, void *out);
okl_status okl_run_build(okl_order order, okl_build_finisher *finish, void *out);

/* Reports a compile if the build is verbose, and returns its notes for the cache. */
okl_cache_notes okl_announce_compile(okl_build *build, const char *compiler, okl_words options);
/* Reports where the binary came from, if the build is verbose. `path` is "" for memory. */
void okl_announce_load(const okl_build *build, const char *path);

/* Fills build->request, but for the text and the target, from the properties. */
okl_status okl_read_request(okl_build *build);
void okl_read_flags(okl_build *build);
/* Whether a native kernel for a CPU is C, and not C++. */
bool okl_is_native_c(okl_build *build);
/* Adds the words of `text`, which are split at blanks outside quotes. Nothing is expanded. */
void okl_split_words(okl_arena *arena, const char *text, okl_words *words);

/* Where a native kernel's headers are looked for, expanded and in the order of okl_find_header. The last
 * OKL_IMPLIED_FOLDERS are those that nobody named: the working folder, and the file's own. */
enum { OKL_IMPLIED_FOLDERS = 2 };
okl_words okl_header_folders(okl_build *build);
/* Adds the folders of a colon-separated variable, expanded. */
void okl_add_listed_folders(okl_arena *arena, const char *variable, okl_words *folders);

/* For a value of the wrong kind these give the default, and set build->status. */
bool okl_property_flag(okl_build *build, const char *path, bool otherwise);
const char *okl_property_string(okl_build *build, const char *path, const char *otherwise);
/* Adds the strings of an array, or a single string. */
void okl_property_strings(okl_build *build, const char *path, okl_words *words);

#endif
