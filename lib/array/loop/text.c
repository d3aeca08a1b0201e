/* The little that is done to a loop's body before the compiler reads it. */
#include "lib/array/loop/loop.h"

#include "lib/base/file.h"

#include <ctype.h>
#include <stdlib.h>

/* ---- Tokens ---- */

static bool starts_comment(const char *text) { return text[0] == '/' && (text[1] == '/' || text[1] == '*'); }

const char *okl_skip_token(const char *text) {
  if (starts_comment(text)) {
    const char *end = text[1] == '*' ? strstr(text + 2, "*/") : NULL;
    return end ? end + 2 : text + strcspn(text, text[1] == '/' ? "\n" : "");
  }
  const char *at = text + 1;
  if (*text == '"' || *text == '\'') {
    while (*at && *at != *text && *at != '\n') at += *at == '\\' && at[1] ? 2 : 1;
    return at + (*at == *text);
  }
  if (isdigit((unsigned char)*text))
    while (isalnum((unsigned char)*at) || *at == '\'') ++at;
  int length = okl_identifier_at(text).length;
  return length ? text + length : at + (text[0] == '-' && text[1] == '>');
}

static bool is_filler(const char *text) { return isspace((unsigned char)*text) || starts_comment(text); }

static const char *skip_filler(const char *text) {
  while (is_filler(text)) text = okl_skip_token(text);
  return text;
}

const char *okl_skip_balanced(const char *text, char stop) {
  for (int depth = 0; *text && (depth || *text != stop); text = okl_skip_token(text))
    if ((depth += (strchr("([{", *text) != NULL) - (strchr(")]}", *text) != NULL)) < 0) break;
  return text;
}

static bool is_at(const char *text, const char *word) { return okl_word_is(okl_identifier_at(text), word); }

bool okl_has_token(const char *text, const char *word) {
  while (*text && !is_at(text, word)) text = okl_skip_token(text);
  return *text;
}

/* It ends with a semicolon or a block that no `else` follows. */
static const char *skip_statement(const char *text) {
  while (*text) {
    char first = *text;
    if (first == '(' || first == '{') text = okl_skip_balanced(text + 1, '\0');
    if (*text) text = skip_filler(okl_skip_token(text));
    if ((first == ';' || first == '{') && *text != ';' && !is_at(text, "else")) break;
  }
  return text;
}

bool okl_has_outer_break(const char *text) {
  while (*text && !is_at(text, "break")) {
    bool takes_breaks =
        is_at(text, "for") || is_at(text, "while") || is_at(text, "do") || is_at(text, "switch");
    text = takes_breaks ? skip_statement(text) : okl_skip_token(text);
  }
  return *text;
}

/* ---- Subscripts. Every character keeps its place, so messages give the right column. ---- */

/* `open` is the first bracket. Those beyond the rank are left, to be refused in the user's own words. */
static void rewrite_subscripts(char *open, int rank) {
  for (char *previous = NULL; rank-- > 0 && *open == '[';) {
    char *close = (char *)okl_skip_balanced(open + 1, ']');
    if (*close != ']') return;
    if (previous) *previous = ',';
    *open = previous ? ' ' : '(';
    *close = ')';
    previous = close;
    open = (char *)skip_filler(close + 1);
  }
}

char *okl_subscripts_to_calls(const char *text, int count, const okl_word *arrays, const int *ranks) {
  char *copy = strdup(text);
  bool is_member = false;
  for (const char *at = copy; copy && *(at = skip_filler(at)); at = okl_skip_token(at)) {
    okl_word word = okl_identifier_at(at);
    for (int i = 0; i < count && !is_member; ++i)
      if (okl_same_word(word, arrays[i])) rewrite_subscripts((char *)skip_filler(at + word.length), ranks[i]);
    is_member = *at == '.' || (at[0] == '-' && at[1] == '>');
  }
  return copy;
}

/* ---- Lines. A C compiler tells only where the call begins, and joins the body's literals. ---- */

enum { MOST_BYTES_TO_BODY = 4096 };

/* Skips what may differ between a string and its spelling. */
static const char *skip_spelling(const char *at) {
  while (isspace((unsigned char)*at) || *at == '"' || *at == '\\')
    at += *at == '\\' && (at[1] == 'n' || at[1] == 't') ? 2 : 1;
  return at;
}

/* Where the character at `text` is spelt, from `source` on; or NULL. */
static const char *find_spelling(const char *text, const char *source) {
  source = skip_spelling(source);
  while (starts_comment(source) && !starts_comment(text)) source = skip_spelling(okl_skip_token(source));
  return *source == *text ? source : NULL;
}

static bool spells(const char *source, const char *text) {
  for (text = skip_spelling(text); *text; text = skip_spelling(text + 1), ++source)
    if (!(source = find_spelling(text, source))) return false;
  return true;
}

/* `source` is on the line `line`, and `text` is spelt from `start` on. */
static void write_lines(FILE *out, const char *text, const char *source, const char *start, int line) {
  int written_line = 0;
  bool is_new_line = true, is_one_line = false; /* As a directive or a comment must be. */
  for (const char *next; *(next = skip_spelling(text)); text = next + 1, ++start) {
    fwrite(text, 1, (size_t)(next - text), out);
    is_new_line |= memchr(text, '\n', (size_t)(next - text)) != NULL;
    for (start = find_spelling(next, start); source < start; ++source) line += *source == '\n';
    if (is_new_line && next == text + strspn(text, " \t\r\n")) {
      fprintf(out, "\n#line %d\n", written_line = line);
      is_one_line = false;
    } else if (!is_one_line && strchr(" ;,{}()", next[-1])) {
      for (; written_line < line; ++written_line) fputc('\n', out);
    }
    is_new_line = false;
    is_one_line |= *next == '#' || starts_comment(next);
    fputc(*next, out);
  }
  fputs(text, out);
}

/* Where `text` is spelt, not long after `call`; or NULL. */
static const char *find_text(const char *text, const char *call) {
  text = skip_spelling(text);
  for (const char *at = call; *at && at - call < MOST_BYTES_TO_BODY; ++at)
    if (*at == *text && spells(at, text)) return at;
  return NULL;
}

char *okl_lines_as_in_file(okl_parallel_body body) {
  okl_bytes file;
  if (!body.file || okl_read_file(body.file, OKL_TEXT_LIMIT, &file) != 0) return NULL;
  const char *call = file.bytes, *own = body.text;
  for (int line = 1; *call && line < body.line; ++call) line += *call == '\n';
  const char *start = find_text(own, call);
  /* A binding may have put declarations before the user's block. */
  if (!start) start = find_text(own += strcspn(own, "{"), call);
  char *text = NULL;
  size_t size;
  FILE *out = start ? open_memstream(&text, &size) : NULL;
  if (out) {
    fwrite(body.text, 1, (size_t)(own - body.text), out);
    write_lines(out, own, call, start, body.line);
    bool failed = ferror(out);
    if (fclose(out) != 0 || failed) {
      free(text);
      text = NULL;
    }
  }
  free(file.bytes);
  return text;
}
