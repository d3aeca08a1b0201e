/* The headers of a native kernel. GPU compilers do not tell which files they read, so a key covers each file
 * that any #include line could mean, whatever the conditions around it. */
#include "lib/backends/gpu/gpu.h"

#include <stdlib.h>

typedef struct header {
  const char *path, *text;
} header;
typedef OKL_LIST(header) headers;

static const char *folder_of(okl_arena *arena, const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? okl_arena_copy(arena, path, (size_t)(slash - path) + 1) : ".";
}

/* Absolute, since some compilers work in a folder of their own. */
okl_words okl_native_folders(okl_build *build) {
  okl_words written = okl_header_folders(build), folders = {0};
  char real[PATH_MAX];
  okl_each (folder, &written)
    if (realpath(*folder, real))
      okl_push(&build->arena, &folders, okl_arena_copy(&build->arena, real, strlen(real)));
  return folders;
}

static void add_if_present(okl_build *build, headers *found, const char *folder, const char *name) {
  char path[PATH_MAX], real[PATH_MAX];
  if (!okl_join_path(*name == '/' ? "" : folder, name, path) || !realpath(path, real)) return;
  okl_each (known, found)
    if (strcmp(known->path, real) == 0) return;
  okl_bytes *text = &build->headers->text; /* The build frees it. */
  free(text->bytes);
  if (okl_read_file(real, OKL_TEXT_LIMIT, text) != 0) return;
  okl_arena *arena = &build->arena;
  header file = {okl_arena_copy(arena, real, strlen(real)), okl_arena_copy(arena, text->bytes, text->length)};
  okl_push(arena, found, file);
}

/* Returns false for an #include of a macro. */
static bool add_included(okl_build *build, headers *found, header includer, okl_words folders) {
  const char *beside = folder_of(&build->arena, includer.path);
  for (const char *at = includer.text; (at = strchr(at, '#'));) {
    at += 1 + strspn(at + 1, " \t");
    if (strncmp(at, "include", strlen("include")) != 0) continue;
    at += strlen("include");
    at += strspn(at, " \t");
    if (*at != '"' && *at != '<') return false;
    const char *name = okl_arena_copy(&build->arena, at + 1, strcspn(at + 1, "\">\n"));
    add_if_present(build, found, beside, name);
    okl_each (folder, &folders) add_if_present(build, found, *folder, name);
  }
  return true;
}

bool okl_hash_native_headers(okl_build *build, okl_hash *hash) {
  okl_words folders = okl_native_folders(build);
  headers found = {0};
  okl_push(&build->arena, &found, (header){build->request.path, build->native_source});
  for (int i = 0; i < found.count; ++i) {
    okl_hash_add_string(hash, found.items[i].text);
    if (!add_included(build, &found, found.items[i], folders)) return false;
  }
  return true;
}
