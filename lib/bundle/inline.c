/* Makes a native source stand alone, but for its <headers>. Only its own compiler can preprocess it, so each
 * "header" of the user's takes the place of its #include line, whatever the conditions around that. */
#include "lib/base/error.h"
#include "lib/bundle/source.h"
#include "lib/core/includes.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

enum { MOST_NESTING = 200, MOST_SEARCHES = 1 << 14 };

typedef struct inliner {
  okl_build *build;
  okl_header_searches *searches;
  okl_text out;
  okl_status status;
  okl_words entered;
} inliner;

typedef struct open_file {
  const struct open_file *includer;
  int number, depth; /* The number is as in okl_header_search. */
  bool is_copied;    /* A <header> is only searched for the headers that it includes. */
  const char *digest;
  const char *quoted_path; /* With `line`, what the compiler calls the line after the present one. */
  long line;
} open_file;

const char *okl_skip_quoted(const char *at) {
  const char *end = at + 1;
  while (*end && *end != *at && *end != '\n') end += *end == '\\' && end[1] ? 2 : 1;
  return *end == *at ? end + 1 : at + 1;
}

static bool is_spliced(const char *line, const char *newline) {
  if (newline > line && newline[-1] == '\r') --newline;
  return newline > line && newline[-1] == '\\';
}

/* The start of the next line that is neither spliced on nor inside a comment. */
static const char *next_line(const char *line) {
  bool in_remark = false; /* After `//`. */
  for (const char *at = line, *end;;) {
    if (!*at) return at;
    if (*at == '\n' && !is_spliced(line, at)) return at + 1;
    in_remark |= at[0] == '/' && at[1] == '/';
    if (!in_remark && at[0] == '/' && at[1] == '*')
      at = (end = strstr(at + 2, "*/")) ? end + 2 : strchr(at, '\0');
    else at = !in_remark && (*at == '"' || *at == '\'') ? okl_skip_quoted(at) : at + 1;
  }
}

/* Passes `word` and the blanks after it, if *at starts with them. */
static bool take(const char **at, const char *word) {
  size_t length = strlen(word);
  if (strncmp(*at, word, length) != 0 || (isalpha(*word) && isalnum((unsigned char)(*at)[length])))
    return false;
  *at = okl_skip_directive_blanks(*at + length);
  return true;
}

static const char *quote(inliner *self, const char *path) {
  okl_text quoted = {.arena = &self->build->arena};
  okl_put_quoted(&quoted, path);
  return okl_text_string(&quoted);
}

static void mark_line(inliner *self, const open_file *file) {
  if (file->is_copied) okl_text_format(&self->out, "\n#line %ld %s\n", file->line, file->quoted_path);
}

static void follow_marker(inliner *self, open_file *file, const char *at) {
  char *end;
  if (!isdigit((unsigned char)*at)) return;
  file->line = (int)strtol(at, &end, 10);
  at = end + strspn(end, " \t");
  if (*at == '"')
    file->quoted_path = okl_arena_copy(&self->build->arena, at, (size_t)(okl_skip_quoted(at) - at));
}

static bool is_open(const open_file *file, const char *digest) {
  while (file && strcmp(file->digest, digest) != 0) file = file->includer;
  return file != NULL;
}

static bool was_entered_before(const inliner *self) {
  const char *path = self->searches->items[self->searches->count - 1].path;
  okl_each (earlier, &self->entered)
    if (strcmp(*earlier, path) == 0) return true;
  return false;
}

static void scan(inliner *self, open_file *file, const char *text);

/* The guard stands in for `#pragma once`, which alone defines it. */
static void enter(inliner *self, const open_file *includer, bool is_copied, okl_included found) {
  open_file file = {includer,
                    self->searches->count,
                    includer->depth + 1,
                    is_copied,
                    self->searches->items[self->searches->count - 1].digest,
                    quote(self, found.path),
                    1};
  if (is_open(includer, file.digest)) return;
  okl_push(&self->build->arena, &self->entered, self->searches->items[file.number - 1].path);
  const char *text = okl_after_byte_order_mark(okl_arena_copy(&self->build->arena, found.text, found.length));
  if (is_copied) okl_text_format(&self->out, "#ifndef OKL_ONCE_%s", file.digest);
  mark_line(self, &file);
  scan(self, &file, text);
  if (is_copied) okl_text_put(&self->out, "\n\n#endif");
}

/* Notes the search, and returns whether it found a header. One that cannot be followed is noted as such. */
static bool seek(inliner *self, const open_file *file, okl_inclusion wanted, okl_included *found) {
  okl_build *build = self->build;
  if (!wanted.name || wanted.is_next) {
    okl_push(&build->arena, self->searches, (okl_header_search){"", file->number, "", ""});
    return false;
  }
  int error = okl_seek_and_note(build, self->searches, wanted.name, file->number, found);
  if (error && error != ENOENT)
    self->status = okl_fail_file(error, "cannot read the header '%s': %s", found->path, strerror(error));
  else if (file->depth == MOST_NESTING || self->searches->count > MOST_SEARCHES ||
           self->out.length > OKL_TEXT_LIMIT)
    self->status = okl_fail(OKL_ERROR_SOURCE, "%s: error: its headers are too many or too large for a bundle",
                            build->request.path);
  return !error && self->status == OKL_OK;
}

static bool find_inclusion(inliner *self, const char *start, const char *end, okl_inclusion *out) {
  okl_arena *arena = &self->build->arena;
  okl_inclusions all = okl_find_inclusions(arena, okl_arena_copy(arena, start, (size_t)(end - start)));
  if (all.items) *out = *all.items;
  return all.items != NULL;
}

/* Returns whether the header has taken the line's place. */
static bool include(inliner *self, const open_file *file, const char *line, const char *end) {
  okl_inclusion wanted;
  okl_included found;
  if (!find_inclusion(self, line, end, &wanted) || !seek(self, file, wanted, &found)) return false;
  bool is_copied = file->is_copied && wanted.is_quoted;
  if (is_copied || !was_entered_before(self)) enter(self, file, is_copied, found);
  return is_copied;
}

/* A "header" may be gone when this is compiled, so a __has_include that finds one is answered now. */
static void copy_line(inliner *self, const open_file *file, const char *line, const char *end) {
  static const char question[] = "__has_include";
  for (const char *at = line, *close; (at = memmem(at, (size_t)(end - at), question, strlen(question))) &&
                                      (close = memchr(at, ')', (size_t)(end - at)));
       at = close) {
    okl_inclusion wanted;
    if (!find_inclusion(self, at, close, &wanted) || !seek(self, file, wanted, &(okl_included){0}) ||
        !wanted.is_quoted || !file->is_copied)
      continue;
    okl_text_format(&self->out, "%.*s 1 ", (int)(at - line), line);
    line = close + 1;
  }
  if (file->is_copied) okl_text_add(&self->out, line, (size_t)(end - line));
}

/* A #line in skipped text has no effect, so each branch of a conditional needs one of its own. */
static void scan_line(inliner *self, open_file *file, const char *line, const char *end) {
  const char *start = okl_skip_directive_blanks(line), *at = start;
  bool is_replaced = false, needs_mark = false;
  if (take(&at, "#")) {
    if (take(&at, "line")) follow_marker(self, file, at);
    else if (take(&at, "include")) is_replaced = include(self, file, start, end);
    else if (take(&at, "pragma")) {
      is_replaced = file->is_copied && file->includer && take(&at, "once");
      if (is_replaced) okl_text_format(&self->out, "#define OKL_ONCE_%s", file->digest);
    } else needs_mark = take(&at, "endif") || take(&at, "else") || take(&at, "elif");
  }
  if (!is_replaced) copy_line(self, file, line, end);
  if (is_replaced || needs_mark) mark_line(self, file);
}

static void scan(inliner *self, open_file *file, const char *text) {
  for (const char *line = text, *end; *line && self->status == OKL_OK; line = end) {
    end = next_line(line);
    for (const char *at = line; at < end; ++at) file->line += *at == '\n';
    scan_line(self, file, line, end);
  }
}

okl_status okl_inline_headers(okl_build *build, okl_header_searches *searches, const char **out) {
  inliner self = {.build = build, .searches = searches, .out = {.arena = &build->arena}};
  open_file file = {
      .is_copied = true, .digest = "", .quoted_path = quote(&self, build->request.path), .line = 1};
  scan(&self, &file, build->native_source);
  *out = okl_text_string(&self.out);
  return self.status;
}
