/* Finds kernel files and the headers that they include. */
#include "lib/core/search.h"

#include "lib/base/path.h"
#include "lib/base/surroundings.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool is_absent(int error) { return error == ENOENT || error == ENOTDIR || error == EISDIR; }

static int try_folder(okl_search *search, const char *folder, const char *name) {
  char expanded[PATH_MAX];
  if (!okl_expand_path(folder, expanded) || !okl_join_path(expanded, name, search->path)) return ENAMETOOLONG;
  free(search->text.bytes);
  return okl_read_file(search->path, OKL_TEXT_LIMIT, &search->text);
}

/* `beside` is a file whose folder is tried last, or NULL. */
static int find(okl_search *search, const char *written, const char *variable, const char *beside) {
  char name[PATH_MAX], folder[PATH_MAX];
  if (!okl_expand_path(written, name)) return ENAMETOOLONG;
  if (*name == '/') return try_folder(search, "", name);

  int error = ENOENT;
  for (const char *list = okl_variable(variable); is_absent(error) && okl_next_folder(&list, folder);)
    error = try_folder(search, folder, name);
  for (int i = 0; is_absent(error) && i < search->folders.count; ++i)
    error = try_folder(search, search->folders.items[i], name);
  if (is_absent(error)) error = try_folder(search, "", name);
  if (is_absent(error) && beside && strchr(beside, '/') && okl_join_path("", beside, folder)) {
    strrchr(folder, '/')[1] = '\0';
    error = try_folder(search, folder, name);
  }
  return error;
}

int okl_find_kernel_file(okl_search *search, const char *name) {
  return find(search, name, "OCCA_KERNEL_PATH", NULL);
}

const char *okl_kernel_search_hint(const char *name) {
  char expanded[PATH_MAX];
  if (!okl_expand_path(name, expanded) || *expanded == '/') return "";
  return okl_names_library(expanded) ? " (its library has no folder; see okl_add_library_folder)"
                                     : " (looked in OCCA_KERNEL_PATH and the working folder)";
}

int okl_find_header(void *context, const char *name, const char *includer, okl_included *out) {
  okl_search *search = context;
  int error = find(search, name, "OCCA_INCLUDE_PATH", includer);
  /* `#pragma once` goes by the path, so a detour through `..` must not make a header look new. */
  char real[PATH_MAX];
  if (!error && strstr(search->path, "./") && realpath(search->path, real))
    okl_join_path("", real, search->path);
  *out = (okl_included){search->path, search->text.bytes, search->text.length};
  return is_absent(error) ? ENOENT : error;
}
