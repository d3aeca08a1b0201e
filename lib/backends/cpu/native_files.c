/* The files on which a native kernel's binary depends: those that the compiler read, and each place where it
 * may have looked for one in vain. The command's own key finds their paths, each ending in a NUL, and the
 * binary's key adds what is at each. So any change there changes the key, and a warm build starts no process.
 */
#include "lib/backends/cpu/cpu.h"
#include "lib/base/path.h"
#include "lib/base/surroundings.h"
#include "lib/core/includes.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* ---- Where the compiler looked ---- */

typedef struct survey {
  okl_arena *arena;
  okl_search_folders search;
  okl_words read, paths;
  bool is_incomplete;
} survey;

/* Notes the path, or just the first folder of it that is missing. Returns whether a file is there. */
static bool look_in(survey *s, const char *folder, const char *name) {
  char path[PATH_MAX];
  struct stat status;
  if (!okl_join_path(*name == '/' ? "" : folder, name, path)) return false;
  bool exists = stat(path, &status) == 0;
  for (char *slash, *start = strchr(path, '\0') - strlen(name); !exists && (slash = strrchr(start, '/'));) {
    *slash = '\0';
    if (slash > path && access(path, F_OK) != 0) continue;
    *slash = '/';
    break;
  }
  const char *noted = okl_arena_copy(s->arena, path, strlen(path));
  okl_push(s->arena, &s->paths, noted);
  return exists && !S_ISDIR(status.st_mode);
}

/* `beside` is the folder of the file that asks, or NULL. */
static void look_for(survey *s, okl_inclusion asked, const char *beside) {
  if (asked.is_quoted && beside && look_in(s, beside, asked.name) && !asked.is_next) return;
  if (asked.is_quoted || asked.is_next)
    okl_each (folder, &s->search.quoted) look_in(s, *folder, asked.name);
  okl_each (folder, &s->search.bracketed)
    if (look_in(s, *folder, asked.name) && !asked.is_next) return;
}

/* A macro named one of the files that were read, by some ending of its path. */
static void look_for_any(survey *s, const char *beside) {
  okl_each (path, &s->read)
    for (const char *name = *path + (**path == '/'); name; name = strchr(name, '/')) {
      name += *name == '/';
      look_for(s, (okl_inclusion){name, .is_quoted = true, .is_next = true}, beside);
    }
}

static void follow_inclusions(survey *s, const char *text, const char *beside) {
  okl_inclusions inclusions = okl_find_inclusions(s->arena, text);
  bool uses_macro = false;
  okl_each (asked, &inclusions) {
    if (asked->name) look_for(s, *asked, beside);
    else if (asked->is_question) s->is_incomplete = true;
    else uses_macro = true;
  }
  if (uses_macro) look_for_any(s, beside);
}

static int compare_words(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static okl_bytes list_paths(okl_build *build, survey *s) {
  okl_add_words(s->arena, &s->paths, s->search.missing);
  follow_inclusions(s, build->native_source, NULL);
  okl_each (path, &s->read) {
    okl_push(s->arena, &s->paths, *path);
    const char *text = okl_header_text(build, *path);
    if (text) follow_inclusions(s, text, okl_folder_of(s->arena, *path));
    else s->is_incomplete = true;
  }
  if (s->paths.count) qsort(s->paths.items, (size_t)s->paths.count, sizeof *s->paths.items, compare_words);
  okl_text list = {.arena = s->arena};
  okl_each (path, &s->paths)
    if (path == s->paths.items || strcmp(*path, path[-1]) != 0) okl_text_add(&list, *path, strlen(*path) + 1);
  return (okl_bytes){list.length ? list.bytes : "", (size_t)list.length};
}

/* ---- Keys ---- */

#define each_path(path, list)                                                                                \
  for (const char *path = (list).bytes; path < (list).bytes + (list).length; path += strlen(path) + 1)

static void locate_list(okl_hash *key, okl_cache_entry *out) {
  static const char *const variables[] = {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"};
  for (size_t i = 0; i < sizeof variables / sizeof *variables; ++i)
    okl_hash_add_string(key, okl_variable(variables[i]) ? okl_variable(variables[i]) : "");
  okl_cache_locate(*key, ".paths", out);
}

/* Returns false if a file was not read for a reason that says nothing about it. */
static bool add_files(okl_hash *key, okl_bytes list) {
  bool is_complete = true;
  each_path(path, list) {
    okl_bytes contents;
    int error = okl_read_file(path, OKL_TEXT_LIMIT, &contents);
    is_complete &= !error || error == ENOENT || error == ENOTDIR || error == EISDIR || error == EACCES;
    okl_hash_add_string(key, path);
    okl_hash_add(key, &error, sizeof error);
    okl_hash_add(key, contents.bytes, contents.length);
    free(contents.bytes);
  }
  return is_complete;
}

static bool changed_since(okl_bytes list, struct timespec start) {
  struct stat status;
  each_path(path, list) {
    if (stat(path, &status) != 0 || S_ISDIR(status.st_mode)) continue;
    if (status.st_ctim.tv_sec > start.tv_sec ||
        (status.st_ctim.tv_sec == start.tv_sec && status.st_ctim.tv_nsec > start.tv_nsec))
      return true;
  }
  return false;
}

void okl_add_native_files(const okl_build *build, okl_hash *key) {
  (void)build;
  okl_cache_entry entry;
  okl_bytes list;
  locate_list(key, &entry);
  if (okl_cache_read(&entry, &list, (char[PATH_MAX]){0})) add_files(key, list);
  free(list.bytes);
}

okl_status okl_compile_native(okl_build *build, okl_hash *key, okl_bytes *out) {
  const okl_cpu_target *target = build->target;
  survey s = {.arena = &build->arena};
  struct timespec start;
  clock_gettime(CLOCK_REALTIME, &start);
  okl_status status = okl_compile_externally(build, target->flags, out, &s.read);
  if (status != OKL_OK) return status;
  s.is_incomplete = okl_ask_search_folders(build, &s.search) != OKL_OK;

  okl_bytes list = list_paths(build, &s);
  okl_cache_entry entry;
  locate_list(key, &entry);
  /* The binary may hold the old text of a file that was edited meanwhile, so no other build may find it. */
  if (!add_files(key, list) || s.is_incomplete || changed_since(list, start))
    okl_hash_add(key, &start, sizeof start);
  else okl_cache_write(&entry, list, &(okl_cache_notes){0}, (char[PATH_MAX]){0});
  return OKL_OK;
}
