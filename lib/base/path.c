/* Joins paths, and expands those that users write. */
#include "lib/base/path.h"

#include "lib/base/error.h"
#include "lib/base/surroundings.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool okl_join_path(const char *folder, const char *name, char out[PATH_MAX]) {
  size_t length = strlen(folder);
  if (length + 1 + strlen(name) >= PATH_MAX) return false;
  char *end = stpcpy(out, folder);
  if (length && end[-1] != '/') *end++ = '/';
  stpcpy(end, name);
  return true;
}

bool okl_next_folder(const char **list, char out[PATH_MAX]) {
  while (*list && **list) {
    const char *start = *list;
    size_t length = strcspn(start, ":");
    *list += length + (start[length] == ':');
    if (length == 0 || length >= PATH_MAX) continue;
    *(char *)mempcpy(out, start, length) = '\0';
    return true;
  }
  return false;
}

void okl_anchor_path(char path[PATH_MAX]) {
  if (!*path || *path == '/') return;
  char own[PATH_MAX], whole[PATH_MAX];
  const char *folder = okl_adopted_folder() ? okl_adopted_folder() : getcwd(own, sizeof own);
  if (folder && okl_join_path(folder, path, whole)) stpcpy(path, whole);
}

/* ---- The folders that paths of the form occa://LIBRARY/FILE lead to ---- */

#define SCHEME "occa://"

typedef struct library {
  struct library *next;
  char *folder;
  char name[];
} library;

static pthread_mutex_t libraries_mutex = PTHREAD_MUTEX_INITIALIZER;
static library *libraries;

static library *find(const char *name, size_t length) {
  library *at = libraries;
  while (at && !(strncmp(at->name, name, length) == 0 && !at->name[length])) at = at->next;
  return at;
}

static library *find_or_add(const char *name, size_t length) {
  library *found = find(name, length);
  if (found || !(found = calloc(1, sizeof *found + length + 1))) return found;
  memcpy(found->name, name, length);
  found->next = libraries;
  return libraries = found;
}

okl_status okl_add_library_folder(const char *name, const char *folder) {
  if (!name || !folder) return okl_fail_null("name or folder");
  size_t length = strcspn(name, "/");
  if (!length || (name[length] && name[length + 1]))
    return okl_fail(OKL_ERROR_ARGUMENT, "a library's name cannot be empty or hold a '/', as '%s' does", name);
  if (!*folder) return okl_fail(OKL_ERROR_ARGUMENT, "the folder of the library '%s' is empty", name);
  char *copy = strdup(folder);
  if (!copy) return okl_fail_no_memory();

  pthread_mutex_lock(&libraries_mutex);
  library *entry = find_or_add(name, length);
  free(entry ? entry->folder : copy);
  if (entry) entry->folder = copy;
  pthread_mutex_unlock(&libraries_mutex);
  return entry ? OKL_OK : okl_fail_no_memory();
}

bool okl_names_library(const char *path) { return strncmp(path, SCHEME, strlen(SCHEME)) == 0; }

/* ---- Expanding ---- */

/* Copies `path`, with its folder in place of a known library. Returns false if the result does not fit. */
static bool expand_library(const char *path, char out[PATH_MAX]) {
  if (!okl_names_library(path)) return okl_join_path("", path, out);
  const char *name = path + strlen(SCHEME), *rest = name + strcspn(name, "/");
  pthread_mutex_lock(&libraries_mutex);
  const library *entry = find(name, (size_t)(rest - name));
  bool fits =
      entry ? okl_join_path(entry->folder, rest + strspn(rest, "/"), out) : okl_join_path("", path, out);
  pthread_mutex_unlock(&libraries_mutex);
  return fits;
}

/* If `at` starts with a variable that is set, returns its value and the length of the reference. */
static const char *variable_at(const char *at, size_t *length) {
  if (*at != '$') return NULL;
  char name[128];
  int end = 0;
  if (sscanf(at, "${%127[A-Za-z0-9_]}%n", name, &end) < 1) sscanf(at, "$%127[A-Za-z0-9_]%n", name, &end);
  *length = (size_t)end;
  return end ? okl_getenv(name) : NULL;
}

bool okl_expand_path(const char *written, char out[PATH_MAX]) {
  char path[PATH_MAX];
  if (!expand_library(written, path)) return false;
  if (!strpbrk(path, "~$") || access(path, F_OK) == 0) return okl_join_path("", path, out);
  size_t used = 0;
  for (const char *at = path; *at;) {
    size_t taken = 1;
    bool is_home = at == path && at[0] == '~' && (at[1] == '/' || !at[1]);
    const char *value = is_home ? okl_getenv("HOME") : variable_at(at, &taken);
    size_t length = value ? strlen(value) : 1;
    if (used + length >= PATH_MAX) return false;
    memcpy(out + used, value ? value : at, length);
    used += length;
    at += value ? taken : 1;
  }
  out[used] = '\0';
  return true;
}

okl_status okl_path_expand(const char *path, char **out) {
  if (out) *out = NULL;
  if (!path || !out) return okl_fail_null("path or out");
  char expanded[PATH_MAX];
  if (!okl_expand_path(path, expanded)) return okl_fail(OKL_ERROR_FILE, "the path '%s' is too long", path);
  if (okl_names_library(expanded))
    return okl_fail(OKL_ERROR_FILE, "the library in '%s' has no folder; see okl_add_library_folder", path);
  return (*out = strdup(expanded)) ? OKL_OK : okl_fail_no_memory();
}
