/* Finds the headers that native source asks for. */
#include "lib/core/includes.h"
#include "lib/base/path.h"
#include "lib/base/surroundings.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

static bool take(const char **at, const char *word) {
  size_t length = strlen(word);
  if (strncmp(*at, word, length) != 0) return false;
  *at += length;
  return true;
}

const char *okl_skip_directive_blanks(const char *at) {
  while (take(&at, " ") || take(&at, "\t") || take(&at, "\\\n") || take(&at, "\\\r\n") || take(&at, "/*")) {
    if (at[-1] != '*') continue;
    const char *end = strstr(at, "*/");
    at = end ? end + 2 : strchr(at, '\0');
  }
  return at;
}

static void skip_blanks(const char **at) { *at = okl_skip_directive_blanks(*at); }

/* Passes the word that starts a directive or a question, if there is one. */
static bool take_opening(const char **at, okl_inclusion *out) {
  out->is_question = take(at, "__has_");
  if (!out->is_question && !take(at, "#")) {
    ++*at;
    return false;
  }
  skip_blanks(at);
  /* A compiler that lacks the question may be given a macro of that name. */
  if (!out->is_question && take(at, "define")) {
    skip_blanks(at);
    take(at, "__has_");
    return false;
  }
  if (!take(at, "include")) return false;
  out->is_next = take(at, "_next");
  if (isalnum((unsigned char)**at) || **at == '_') return false;
  skip_blanks(at);
  if (out->is_question && !take(at, "(")) return false;
  skip_blanks(at);
  return true;
}

okl_inclusions okl_find_inclusions(okl_arena *arena, const char *text) {
  okl_inclusions all = {0};
  for (const char *at = text; (at = strpbrk(at, "#_"));) {
    okl_inclusion found = {0};
    if (!take_opening(&at, &found)) continue;
    found.is_quoted = take(&at, "\"");
    if (found.is_quoted || take(&at, "<")) {
      size_t length = strcspn(at, found.is_quoted ? "\"\n" : ">\n");
      found.name = okl_arena_copy(arena, at, length);
      at += length;
    }
    if (found.name || isalpha((unsigned char)*at) || *at == '_') okl_push(arena, &all, found);
  }
  return all;
}

const char *okl_header_text(okl_build *build, const char *path) {
  okl_bytes *text = &build->headers->text;
  free(text->bytes);
  if (okl_read_file(path, OKL_TEXT_LIMIT, text) == ENOMEM)
    longjmp(*build->arena.escape, OKL_ESCAPE_NO_MEMORY);
  return text->bytes;
}

const char *okl_folder_of(okl_arena *arena, const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? okl_arena_copy(arena, path, (size_t)(slash - path) + 1) : ".";
}

/* ---- Where they are looked for ---- */

static void add_folder(okl_arena *arena, const char *written, okl_words *folders) {
  char folder[PATH_MAX];
  if (okl_expand_path(written, folder))
    okl_push(arena, folders, okl_arena_copy(arena, folder, strlen(folder)));
}

void okl_add_listed_folders(okl_arena *arena, const char *variable, okl_words *folders) {
  char folder[PATH_MAX];
  for (const char *list = okl_variable(variable); okl_next_folder(&list, folder);)
    add_folder(arena, folder, folders);
}

okl_words okl_header_folders(okl_build *build) {
  okl_arena *arena = &build->arena;
  okl_words folders = {0};
  okl_add_listed_folders(arena, "OCCA_INCLUDE_PATH", &folders);
  okl_each (folder, &build->headers->folders) add_folder(arena, *folder, &folders);
  const char *own = okl_folder_of(arena, build->request.path);
  okl_push(arena, &folders, ".");
  okl_push(arena, &folders, own);
  return folders;
}
