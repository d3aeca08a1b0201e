/* One trip through the compiler, for a kernel or a listing: the only place where properties become a
 * request. Strings come from the build's arena, so code that may allocate there holds no other resource
 * that the build does not own. */
#ifndef OKL_CORE_BUILD_H
#define OKL_CORE_BUILD_H

#include "lib/cache/cache.h"
#include "lib/core/objects.h"
#include "lib/core/search.h"
#include "okl/base/text.h"

/* What messages call a source that has no path. */
#define OKL_STRING_PATH "<string>"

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

/* A compiled kernel, with what another process needs to load it. */
typedef struct okl_binary {
  okl_bytes bytes;
  okl_hash code; /* These two are its recipe's. */
  const char *target;
  okl_vector_unit vector; /* What it was translated for, which on a CPU depends on the compiler at hand. */
} okl_binary;

/* What a back end says of the binary that a translated build needs. */
typedef struct okl_recipe {
  /* Of the target source and the hardware, but of no compiler or path: binaries for which it is equal can
   * take each other's place. If the order has a binary, only this and the options are set. */
  okl_hash code;
  const char *target; /* That hardware, for people: "avx2", "sm_90". */
  int preference;     /* Of binaries that one device runs, the lowest is likely to be the fastest. */
  okl_hash key;       /* In the cache: of that, the compiler and all its options. */
  okl_hash headers;   /* The part of that which covers the headers of a native GPU kernel. */
  bool is_uncacheable;
  const char *suffix, *compiler; /* ".cubin", "NVRTC" */
  okl_words options;
  /* Only a recipe with `add_files` changes *key. A failure leaves *out empty. */
  okl_status (*compile)(okl_build *build, okl_hash *key, okl_bytes *out);
  /* NULL, unless only compiling shows which files are read. Adds those that the last compile read. */
  void (*add_files)(const okl_build *build, okl_hash *key);
} okl_recipe;

typedef struct okl_order {
  const okl_mode_entry *mode;
  okl_device *device; /* NULL for a listing, and when only filling the cache. */
  bool is_listing;
  okl_input input;
  const char *name;
  const okl_json *properties;      /* The call's own. */
  const okl_binary *binary;        /* NULL, or what to load in place of any cache or compiler. */
  const okl_value *special_values; /* Of a variant, whose source is prepared; see okl_request. */
  bool is_layered;                 /* The properties have all their layers already. */
  bool is_prepared;      /* input.text is a bundle's source, which stands alone; input.path was its file. */
  bool is_quiet;         /* Its warnings are another build's to show. */
  bool stops_at_request; /* It is finished before its source is read. */
} okl_order;

struct okl_build {
  okl_order order;
  okl_arena arena;
  okl_status status;    /* The first failure of an okl_property_ function. */
  okl_json *properties; /* With all layers. */
  okl_flags flags;
  bool debug, verbose, in_background, load_only, is_native;
  okl_search *source, *headers;
  okl_request request;
  char hash[OKL_HASH_DIGITS + 1];
  const void *target; /* The back end's. */
  const okl_translation *translation;
  const char *native_source; /* Instead, of a native kernel: the injected text, a #line and the file. */
  okl_recipe recipe;         /* Unless it is a listing. */
  okl_cache_job *cached;     /* See lib/core/binary.h. */
  okl_bytes compiled;        /* Of a kept build: its binary, until that is loaded. */
  okl_text warnings;
  okl_bytes log; /* Of a compiler that succeeded. */
};

/* Makes a result of a translated build. It may take `properties` and `translation`, leaving NULL. */
typedef okl_status okl_build_finisher(okl_build *build, void *out);
okl_status okl_run_build(okl_order order, okl_build_finisher *finish, void *out);
/* The same, for a kernel on order.device. */
okl_status okl_build_kernel(okl_order order, okl_kernel **out);

/* Two of its steps, for the finisher of one that stops at its request. */
okl_status okl_read_source(okl_build *build);
okl_status okl_translate_source(okl_build *build);

/* Prints the warnings, and if the build is verbose its explanation. */
okl_status okl_show_messages(okl_build *build);

/* Moves what a compile needs, the arena included, to a build that outlasts okl_run_build. That has no source
 * text, and borrows the device, properties and translation. Returns NULL, moving nothing, if memory runs out.
 */
okl_build *okl_keep_build(okl_build *build);
void okl_free_kept_build(okl_build *kept);

/* What the back end's compiler gets. */
static inline const char *okl_target_source(const okl_build *build) {
  return build->is_native ? build->native_source : build->translation->source;
}
/* A native kernel has one entry, with the kernel's own name. */
static inline int okl_entry_count(const okl_build *build) {
  return build->is_native ? 1 : build->translation->kernels->entry_count;
}
static inline const char *okl_entry_symbol(const okl_build *build, int entry) {
  return build->is_native ? build->order.name : build->translation->kernels->entries[entry].symbol;
}

static inline void okl_add_words(okl_arena *arena, okl_words *words, okl_words more) {
  okl_each (word, &more) okl_push(arena, words, *word);
}

static inline void okl_hash_add_words(okl_hash *hash, okl_words words) {
  okl_each (word, &words) okl_hash_add_string(hash, *word);
}

/* Fills build->request, but for the text and the target, from the properties. */
okl_status okl_read_request(okl_build *build);
void okl_read_flags(okl_build *build);
/* Whether a native kernel for a CPU is C, and not C++. */
bool okl_is_native_c(okl_build *build);
/* Adds the words of `text`, which are split at blanks outside quotes. Nothing is expanded. */
void okl_split_words(okl_arena *arena, const char *text, okl_words *words);

/* For a value of the wrong kind these give the default, and set build->status. */
bool okl_property_flag(okl_build *build, const char *path, bool otherwise);
const char *okl_property_string(okl_build *build, const char *path, const char *otherwise);
/* Adds the strings of an array, or a single string. */
void okl_property_strings(okl_build *build, const char *path, okl_words *words);

#endif
