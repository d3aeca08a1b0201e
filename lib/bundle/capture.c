/* Makes the records that hold a kernel's source. */
#include "lib/base/error.h"
#include "lib/bundle/source.h"
#include "lib/core/json.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

static void add_item(okl_text *list, const char *string) { okl_text_add(list, string, strlen(string) + 1); }

static okl_field field_of_text(const okl_text *text) {
  return (okl_field){okl_text_string(text), (size_t)text->length};
}

static okl_field list_of(okl_build *build, okl_strings strings) {
  okl_text list = {.arena = &build->arena};
  okl_each (string, &strings) add_item(&list, *string);
  return field_of_text(&list);
}

static const char *keep_digest(okl_build *build, const char *bytes, size_t length) {
  return okl_arena_copy(&build->arena, okl_digest_of(bytes, length).digits, OKL_HASH_DIGITS);
}

void okl_describe_request(okl_build *build, okl_field fields[OKL_KERNEL_FIELDS]) {
  const okl_request *request = &build->request;
  okl_text defines = {.arena = &build->arena};
  for (int i = 0; i < request->define_count; ++i) {
    add_item(&defines, request->defines[i].name);
    add_item(&defines, request->defines[i].value);
  }
  okl_input input = build->order.input;
  bool is_file = input.path && (!input.text || build->order.is_prepared);
  fields[OKL_KERNEL_NAME] = okl_field_of(build->order.name);
  fields[OKL_KERNEL_MODE] = okl_field_of(build->order.mode->name);
  fields[OKL_KERNEL_LANGUAGE] = okl_field_of(build->is_native ? "native" : "OKL");
  fields[OKL_KERNEL_FILE] = okl_field_of(is_file ? input.path : "");
  fields[OKL_KERNEL_DEFINES] = field_of_text(&defines);
  fields[OKL_KERNEL_INCLUDES] = list_of(build, request->includes);
  fields[OKL_KERNEL_HEADERS] = list_of(build, request->headers);
  fields[OKL_KERNEL_FOLDERS] = list_of(build, build->headers->folders);
}

/* ---- Headers ---- */

/* C compilers look beside the including header first, and OKL last. */
int okl_seek_header(okl_build *build, const char *name, const char *includer, bool is_nested,
                    okl_included *out) {
  const char *slash = strrchr(includer, '/');
  char real[PATH_MAX];
  if (build->is_native && is_nested && *name != '/' &&
      realpath(okl_format(&build->arena, "%.*s%s", slash ? (int)(slash + 1 - includer) : 0, includer, name),
               real))
    name = real;
  return okl_find_header(build->headers, name, includer, out);
}

static const char *path_of(const okl_build *build, const okl_header_searches *searches, int file) {
  return file ? searches->items[file - 1].path : build->request.path;
}

int okl_seek_and_note(okl_build *build, okl_header_searches *searches, const char *name, int includer,
                      okl_included *out) {
  okl_arena *arena = &build->arena;
  int error = okl_seek_header(build, name, path_of(build, searches, includer), includer, out);
  okl_header_search search = {okl_format(arena, "%s", name), includer,
                              error ? "" : okl_format(arena, "%s", out->path),
                              error ? "" : keep_digest(build, out->text, out->length)};
  okl_push(arena, searches, search);
  return error;
}

typedef struct noting_reader {
  okl_build *build;
  okl_header_searches *searches;
  bool ran_out;
} noting_reader;

/* The build's arena must not jump out through the compiler, which holds memory of its own. */
static int read_noting(void *context, const char *name, const char *includer, okl_included *out) {
  noting_reader *reader = context;
  okl_build *build = reader->build;
  jmp_buf escape, *outer = build->arena.escape;
  if (setjmp(escape)) {
    build->arena.escape = outer;
    reader->ran_out = true;
    return ENOMEM;
  }
  build->arena.escape = &escape;
  int file = strcmp(includer, build->request.path) == 0 ? 0 : reader->searches->count;
  while (file && strcmp(includer, path_of(build, reader->searches, file)) != 0) --file;
  int error = okl_seek_and_note(build, reader->searches, name, file, out);
  build->arena.escape = outer;
  reader->ran_out |= error == ENOMEM;
  return error;
}

static okl_status preprocess(okl_build *build, okl_header_searches *searches, const char **out) {
  noting_reader reader = {build, searches, false};
  build->request.read_include = read_noting;
  build->request.reader_context = &reader;
  build->request.preprocess_only = true;
  okl_status status = okl_translate_source(build);
  build->request.reader_context = NULL;
  *out = build->translation->source;
  return reader.ran_out ? okl_fail_no_memory() : status;
}

static okl_field list_searches(okl_build *build, const okl_header_searches *searches) {
  okl_text list = {.arena = &build->arena};
  okl_each (search, searches) {
    add_item(&list, search->name);
    add_item(&list, okl_format(&build->arena, "%d", search->includer));
    add_item(&list, search->path);
    add_item(&list, search->digest);
  }
  return field_of_text(&list);
}

/* ---- The other fields ---- */

static bool is_in_word(char c) { return isalnum((unsigned char)c) || c == '_'; }

static bool would_join(char a, char b) { return is_in_word(a) ? is_in_word(b) : a == b && strchr("+-&", a); }

/* Passes blanks, backslashes and #line lines. */
static const char *skip_layout(const char *text, const char *at) {
  for (;; at += strcspn(at, "\n")) {
    at += strspn(at, " \t\r\n\\");
    if ((at != text && at[-1] != '\n') || strncmp(at, "#line ", strlen("#line ")) != 0) return at;
  }
}

/* A native source leaves its <headers> out, so theirs count too. */
static const char *distil(okl_build *build, const char *text, const okl_header_searches *searches) {
  okl_text essence = {.arena = &build->arena};
  for (const char *at = skip_layout(text, text); *at;) {
    const char *end = *at == '"' || *at == '\'' ? okl_skip_quoted(at) : at + strcspn(at, " \t\r\n\\\"'");
    okl_text_add(&essence, at, (size_t)(end - at));
    at = skip_layout(text, end);
    if (would_join(end[-1], *at)) okl_text_put(&essence, " ");
  }
  if (build->is_native)
    okl_each (search, searches) okl_text_put(&essence, search->digest);
  return keep_digest(build, okl_text_string(&essence), (size_t)essence.length);
}

static bool would_be_the_same(const okl_build *build, okl_mode mode) {
  okl_mode own = build->request.mode;
  if (mode == own) return true;
  if (build->order.is_prepared || okl_json_find(build->properties, "modes")) return false;
  return build->is_native ? okl_is_cpu_mode(mode) && okl_is_cpu_mode(own)
                          : !(build->translation->unfit_modes >> mode & 1);
}

static okl_field list_modes(okl_build *build) {
  okl_text list = {.arena = &build->arena};
  const okl_mode_entry *entry;
  for (int i = 0; okl_mode_at(i); ++i)
    if (okl_find_mode(okl_mode_at(i), &entry) == OKL_OK && would_be_the_same(build, entry->mode))
      add_item(&list, entry->name);
  return field_of_text(&list);
}

/* Leaves out what chooses a target or a tool, or steers one run. Release *out with free. */
static okl_status print_properties(const okl_build *build, char **out) {
  static const char *const passing[][2] = {{NULL, "arch"},        {NULL, "build"}, {NULL, "silent"},
                                           {NULL, "verbose"},     {"okl", "cpu"},  {"okl", "compiler"},
                                           {"okl", "background"}, {"okl", "color"}};
  okl_json *lasting;
  okl_status status = okl_json_copy(build->properties, &lasting);
  for (size_t i = 0; status == OKL_OK && i < sizeof passing / sizeof *passing; ++i) {
    okl_json *owner = passing[i][0] ? okl_json_find(lasting, passing[i][0]) : lasting;
    okl_json_remove(owner, okl_json_find(owner, passing[i][1]));
  }
  okl_json *own = okl_json_find(lasting, "okl");
  if (!okl_json_size(own)) okl_json_remove(lasting, own);
  if (status == OKL_OK) status = okl_json_print(lasting, 0, out);
  okl_json_free(lasting);
  return status;
}

okl_status okl_capture_source(okl_build *build, okl_records *set, okl_record **out) {
  okl_field fields[OKL_KERNEL_FIELDS];
  okl_describe_request(build, fields);
  okl_header_searches searches = {0};
  const char *text;
  okl_status status = okl_read_source(build);
  if (status == OKL_OK)
    status =
        build->is_native ? okl_inline_headers(build, &searches, &text) : preprocess(build, &searches, &text);
  if (status != OKL_OK) return status;

  const okl_request *request = &build->request;
  fields[OKL_KERNEL_MODES] = list_modes(build);
  fields[OKL_KERNEL_SOURCE] = okl_field_of(keep_digest(build, text, strlen(text)));
  fields[OKL_KERNEL_ESSENCE] = okl_field_of(distil(build, text, &searches));
  fields[OKL_KERNEL_PATH] = okl_field_of(fields[OKL_KERNEL_FILE].length ? request->path : "");
  fields[OKL_KERNEL_ORIGINAL] =
      okl_field_of(build->order.is_prepared ? "" : keep_digest(build, request->text, request->length));
  fields[OKL_KERNEL_SEARCHES] = list_searches(build, &searches);

  char *properties;
  if ((status = print_properties(build, &properties)) != OKL_OK) return status;
  fields[OKL_KERNEL_PROPERTIES] = okl_field_of(properties);
  const okl_field source[OKL_SOURCE_FIELDS] = {fields[OKL_KERNEL_SOURCE], okl_field_of(text)};
  status = okl_add_record(set, OKL_SOURCE_RECORD, OKL_SOURCE_FIELDS, source, NULL);
  if (status == OKL_OK) status = okl_add_record(set, OKL_KERNEL_RECORD, OKL_KERNEL_FIELDS, fields, out);
  free(properties);
  return status;
}
