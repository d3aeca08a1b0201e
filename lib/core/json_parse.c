/* Reads relaxed JSON, by rewriting it token by token as strict JSON for cJSON. To keep a number's spelling,
 * each value that is a number or a string becomes a string whose first character says which it was. */
#include "lib/core/json.h"

#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/path.h"
#include "lib/core/dtype.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { NUMBER_MARK = '#', STRING_MARK = '$', GROWTH = 5, SHOWN_BYTES = 40 };

#define BLANKS " \t\r\n\f\v"
#define PUNCTUATION "{}[],:"

typedef struct rewriter {
  const char *token, *next; /* The token in hand is [token, next). */
  char *out;
  int depth;
  bool braceless;
  const char *problem;
} rewriter;

static const char *skip_blanks(const char *at) {
  for (;;) {
    at += strspn(at, BLANKS);
    const char *close = strncmp(at, "/*", 2) == 0 ? strstr(at + 2, "*/") : NULL;
    if (close) at = close + 2;
    else if (strncmp(at, "//", 2) == 0) at += strcspn(at, "\n");
    else return at;
  }
}

static bool is_quote(char c) { return c == '"' || c == '\''; }

/* Returns NULL for a string or comment that is not closed. */
static const char *token_end(const char *token) {
  if (strncmp(token, "/*", 2) == 0) return NULL;
  if (!*token) return token;
  if (strchr(PUNCTUATION, *token)) return token + 1;
  const char *at = token + 1;
  if (is_quote(*token)) {
    while (*at && *at != *token) at += at[0] == '\\' && at[1] ? 2 : 1;
    return *at ? at + 1 : NULL;
  }
  while (!strchr(BLANKS PUNCTUATION "\"'", *at) && !(at[0] == '/' && (at[1] == '/' || at[1] == '*'))) ++at;
  return at;
}

static bool is_key(const char *end) { return end && *skip_blanks(end) == ':'; }

/* As in OCCA, \uXXXX stays as written, and an unknown escape is just its character. */
static void write_string(rewriter *r, char mark, const char *at, const char *end) {
  *r->out++ = '"';
  if (mark) *r->out++ = mark;
  for (; at < end; ++at) {
    if (*at == '\\' && at + 1 < end && at[1] != 'u') {
      if (*++at == '\n') continue;
      if (strchr("bfnrt", *at)) *r->out++ = '\\';
    }
    if (*at == '"' || *at == '\\') *r->out++ = '\\';
    *r->out++ = *at;
  }
  *r->out++ = '"';
}

static void write_word(rewriter *r) {
  char *word = r->out;
  *(r->out = mempcpy(word, r->token, (size_t)(r->next - r->token))) = '\0';
  if (strcmp(word, "true") == 0 || strcmp(word, "false") == 0 || strcmp(word, "null") == 0) return;
  if (!okl_read_number(word, &(okl_value){0}, &(okl_scalar){0}))
    r->problem = "expected a number, true, false, null, a string in quotes, or a key and ':'";
  r->out = word;
  write_string(r, NUMBER_MARK, r->token, r->next);
}

static void write_punctuation(rewriter *r) {
  char c = *r->token;
  r->depth += (c == '{' || c == '[') - (c == '}' || c == ']');
  if (r->depth >= CJSON_NESTING_LIMIT) r->problem = "nested too deeply";
  if (r->depth == 0 && r->braceless) r->problem = "this closes nothing";
  if (c != ',' || !strchr("}]", *skip_blanks(r->next))) *r->out++ = c;
}

/* Writes one token and a blank. Returns false once the value is complete, or cannot be. */
static bool rewrite_token(rewriter *r) {
  r->token = skip_blanks(r->next);
  r->next = token_end(r->token);
  if (!r->next) r->problem = is_quote(*r->token) ? "this string is not closed" : "this comment is not closed";
  else if (!*r->token && r->braceless && r->depth == 1) *r->out++ = '}';
  else if (!*r->token) r->problem = "a closing bracket is missing";
  else if (strchr(PUNCTUATION, *r->token)) write_punctuation(r);
  else if (is_quote(*r->token)) write_string(r, is_key(r->next) ? 0 : STRING_MARK, r->token + 1, r->next - 1);
  else if (is_key(r->next)) write_string(r, 0, r->token, r->next);
  else write_word(r);
  *r->out++ = ' ';
  return !r->problem && *r->token && r->depth > 0;
}

/* Stops early at the token whose output covers `stop`, unless that is NULL. */
static rewriter rewrite(const char *text, char *strict, const char *stop) {
  const char *first = skip_blanks(text);
  bool braceless = !*first || (!strchr(PUNCTUATION, *first) && is_key(token_end(first)));
  rewriter r = {.next = text, .out = strict, .depth = braceless, .braceless = braceless};
  if (braceless) *r.out++ = '{';
  while (rewrite_token(&r) && (!stop || r.out <= stop)) continue;
  *r.out = '\0';
  return r;
}

static okl_status fail_at(const char *origin, const char *text, const char *at, const char *problem) {
  int line = 1;
  const char *line_start = text;
  for (const char *c = text; c < at; ++c)
    if (*c == '\n') ++line, line_start = c + 1;
  size_t shown = strcspn(at, "\r\n");
  return okl_fail(OKL_ERROR_PROPERTY, "%s:%d:%d: error: bad JSON at %s%.*s%s: %s", origin, line,
                  (int)(at - line_start) + 1, *at ? "`" : "the end",
                  shown < SHOWN_BYTES ? (int)shown : SHOWN_BYTES, at, *at ? "`" : "", problem);
}

/* Takes the marks off, and lets the last of equal keys win. */
static void restore(cJSON *node) {
  if (cJSON_IsString(node)) {
    char mark = *node->valuestring;
    memmove(node->valuestring, node->valuestring + 1, strlen(node->valuestring));
    okl_scalar scalar;
    if (mark == NUMBER_MARK && okl_read_number(node->valuestring, &(okl_value){0}, &scalar)) {
      node->type = cJSON_Raw;
      node->valueint = (int)okl_dtype_of(scalar);
    }
  }
  for (cJSON *child = node->child; child; child = child->next) {
    restore(child);
    cJSON *first = child->string ? cJSON_GetObjectItemCaseSensitive(node, child->string) : child;
    if (first != child) cJSON_Delete(cJSON_DetachItemViaPointer(node, first));
  }
}

static okl_status parse(const char *origin, const char *text, okl_json **out) {
  text = okl_after_byte_order_mark(text);
  char *strict = malloc(GROWTH * (strlen(text) + 1));
  if (!strict) return okl_fail_no_memory();
  rewriter r = rewrite(text, strict, NULL);
  const char *stop = NULL;
  errno = 0;
  cJSON *root = r.problem ? NULL : cJSON_ParseWithOpts(strict, &stop, false);
  bool ran_out = errno == ENOMEM; /* cJSON tells that from bad text in no other way. */
  if (!root && !r.problem) {
    r = rewrite(text, strict, stop);
    r.problem = "a value, ',' or ':' is missing or out of place";
  }
  free(strict);
  if (!root) return ran_out ? okl_fail_no_memory() : fail_at(origin, text, r.token, r.problem);
  restore(root);
  *out = okl_json_of(root);
  return OKL_OK;
}

okl_status okl_json_parse(const char *text, okl_json **out) {
  if (out) *out = NULL;
  if (!text || !out) return okl_fail_null("text or out");
  return parse("<properties>", text, out);
}

okl_status okl_json_read(const char *path, okl_json **out) {
  if (out) *out = NULL;
  if (!path || !out) return okl_fail_null("path or out");
  char expanded[PATH_MAX];
  okl_bytes file;
  int error = okl_expand_path(path, expanded) ? okl_read_file(expanded, OKL_TEXT_LIMIT, &file) : ENAMETOOLONG;
  if (error) return okl_fail_file(error, "cannot read the JSON file '%s': %s", path, strerror(error));
  okl_status status = parse(path, file.bytes, out);
  free(file.bytes);
  return status;
}
