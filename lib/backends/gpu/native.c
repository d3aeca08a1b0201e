/* The headers of a native kernel. GPU compilers do not tell which files they read, so a key covers each file
 * that any #include line could mean, whatever the conditions around it. */
#include "lib/backends/gpu/gpu.h"
#include "lib/base/path.h"
#include "lib/core/includes.h"

#include <errno.h>
#include <stdlib.h>

/* NULL if there is no such folder. */
static const char *real_folder(okl_arena *arena, const char *folder) {
  char real[PATH_MAX];
  if (realpath(folder, real)) return okl_arena_copy(arena, real, strlen(real));
  if (errno == ENOMEM) longjmp(*arena->escape, OKL_ESCAPE_NO_MEMORY);
  return NULL;
}

/* Absolute, since some compilers work in a folder of their own. */
okl_words okl_native_folders(okl_build *build) {
  okl_words written = okl_header_folders(build), folders = {0};
  okl_each (folder, &written) {
    const char *real = real_folder(&build->arena, *folder);
    if (real) okl_push(&build->arena, &folders, real);
  }
  return folders;
}

/* A link to a header stays one: what that includes is looked for beside the link. */
static void add_candidate(okl_arena *arena, okl_words *paths, const char *folder, const char *name) {
  char path[PATH_MAX];
  if (!okl_join_path(*name == '/' ? "" : folder, name, path)) return;
  const char *real = real_folder(arena, okl_folder_of(arena, path)), *slash = strrchr(name, '/');
  if (!real || !okl_join_path(real, slash ? slash + 1 : name, path)) return;
  okl_each (known, paths)
    if (strcmp(*known, path) == 0) return;
  const char *added = okl_arena_copy(arena, path, strlen(path));
  okl_push(arena, paths, added);
}

/* Returns false if a macro names a header. */
static bool add_included(okl_arena *arena, okl_words *paths, const char *includer, const char *text,
                         okl_words folders) {
  okl_inclusions inclusions = okl_find_inclusions(arena, text);
  okl_each (inclusion, &inclusions) {
    if (!inclusion->name) return false;
    add_candidate(arena, paths, okl_folder_of(arena, includer), inclusion->name);
    okl_each (folder, &folders) add_candidate(arena, paths, *folder, inclusion->name);
  }
  return true;
}

bool okl_hash_native_headers(okl_build *build, okl_hash *hash) {
  okl_arena *arena = &build->arena;
  okl_words folders = okl_native_folders(build), paths = {0};
  okl_add_listed_folders(arena, "CPATH", &folders); /* The compilers that are built on Clang look there. */
  okl_hash_add_string(hash, build->native_source);
  bool is_complete = add_included(arena, &paths, build->request.path, build->native_source, folders);
  for (int i = 0; is_complete && i < paths.count; ++i) {
    const char *path = paths.items[i], *text = okl_header_text(build, path);
    if (!text) continue;
    okl_hash_add_string(hash, path);
    okl_hash_add_string(hash, text);
    is_complete = add_included(arena, &paths, path, text, folders);
  }
  return is_complete;
}
