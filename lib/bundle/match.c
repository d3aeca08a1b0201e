/* Tells whether a bundle's source is what an ordinary build asks for. A file that is present must be the
 * same, byte for byte; only one that is absent is judged by its path. */
#include "lib/bundle/source.h"

#include <errno.h>
#include <stdlib.h>

/* ---- Paths ---- */

/* Takes the last name from the `*length` bytes of `path`. It is empty at the start, and at a `..`. */
static okl_field take_last_name(const char *path, size_t *length) {
  while (*length) {
    const char *slash = memrchr(path, '/', *length), *start = slash ? slash + 1 : path;
    okl_field name = {start, (size_t)(path + *length - start)};
    bool is_dots = name.length <= 2 && strspn(start, ".") >= name.length;
    if (is_dots && name.length == 2) break;
    *length = slash ? (size_t)(slash - path) : 0;
    if (!is_dots) return name;
  }
  return (okl_field){"", 0};
}

static bool are_equal(okl_field a, okl_field b) {
  return a.length == b.length && memcmp(a.bytes, b.bytes, a.length) == 0;
}

int okl_path_likeness(const char *a, const char *b) {
  if (strcmp(a, b) == 0) return PATH_MAX;
  size_t rest_of_a = strlen(a), rest_of_b = strlen(b);
  for (int same = 0;; ++same) {
    okl_field in_a = take_last_name(a, &rest_of_a), in_b = take_last_name(b, &rest_of_b);
    if (!in_a.length && !in_b.length) return same;
    if (!in_a.length || !in_b.length) return *(in_a.length ? b : a) == '/' ? 0 : same;
    if (!are_equal(in_a, in_b)) return 0;
  }
}

static bool are_like_paths(okl_field a, okl_field b) {
  while (a.length && b.length)
    if (!okl_path_likeness(okl_take_string(&a), okl_take_string(&b))) return false;
  return a.length == b.length;
}

/* ---- The request ---- */

static bool lists_mode(const okl_record *kernel, const char *name) {
  for (okl_field modes = kernel->fields[OKL_KERNEL_MODES]; modes.length;)
    if (strcmp(okl_take_string(&modes), name) == 0) return true;
  return false;
}

/* A list may be older than a GPU's mode, but a source that is the same in two of those is so in all. */
bool okl_fits_mode(const okl_record *kernel, const okl_mode_entry *mode) {
  return lists_mode(kernel, mode->name) ||
         (!okl_is_cpu_mode(mode->mode) && lists_mode(kernel, "CUDA") && lists_mode(kernel, "HIP"));
}

/* Returns NULL if nothing differs. */
static const char *compare_requests(const okl_build *build, const okl_field *asked,
                                    const okl_record *kernel) {
  const okl_field *held = kernel->fields;
  if (!are_equal(asked[OKL_KERNEL_DEFINES], held[OKL_KERNEL_DEFINES])) return "with other defines";
  if (!are_equal(asked[OKL_KERNEL_HEADERS], held[OKL_KERNEL_HEADERS])) return "with other 'headers'";
  if (!are_like_paths(asked[OKL_KERNEL_INCLUDES], held[OKL_KERNEL_INCLUDES])) return "with other 'includes'";
  if (!are_like_paths(asked[OKL_KERNEL_FOLDERS], held[OKL_KERNEL_FOLDERS])) return "with other include paths";
  if (!are_equal(asked[OKL_KERNEL_LANGUAGE], held[OKL_KERNEL_LANGUAGE])) return "in another language";
  return okl_fits_mode(kernel, build->order.mode) ? NULL : "for another mode";
}

/* ---- The files ---- */

static bool take_search(okl_field *list, okl_header_search *out) {
  const char *name = okl_take_string(list), *includer = okl_take_string(list);
  const char *path = okl_take_string(list), *digest = okl_take_string(list);
  if (digest) *out = (okl_header_search){name, (int)strtol(includer, NULL, 10), path, digest};
  return digest != NULL;
}

bool okl_knows_all_headers(const okl_record *kernel) {
  okl_header_search search;
  for (okl_field list = kernel->fields[OKL_KERNEL_SEARCHES]; take_search(&list, &search);)
    if (!*search.name) return false;
  return true;
}

/* Repeats its searches from the kernel's file at `path`. Returns NULL if none finds something new. */
static const char *compare_headers(okl_build *build, const okl_record *kernel, const char *path) {
  okl_arena *arena = &build->arena;
  okl_words paths = {0};
  okl_push(arena, &paths, path);
  okl_header_search search;
  for (okl_field list = kernel->fields[OKL_KERNEL_SEARCHES]; take_search(&list, &search);) {
    int includer = search.includer > 0 && search.includer < paths.count ? search.includer : 0;
    okl_included found;
    int error =
        *search.name ? okl_seek_header(build, search.name, paths.items[includer], includer, &found) : ENOENT;
    if (error != ENOENT &&
        (error || strcmp(okl_digest_of(found.text, found.length).digits, search.digest) != 0))
      return okl_format(arena, "from before '%s' changed", found.path);
    okl_push(arena, &paths, error ? search.path : okl_format(arena, "%s", found.path));
  }
  return NULL;
}

/* The kernel's own file or string, as the build finds it. */
typedef struct original {
  const char *path; /* NULL if it is absent. */
  okl_digest digest;
} original;

static bool find_original(okl_build *build, original *out) {
  okl_input input = build->order.input;
  if (input.text) {
    *out = (original){input.path ? input.path : "", okl_digest_of(input.text, strlen(input.text))};
    return true;
  }
  int error = okl_find_kernel_file(build->source, input.path);
  *out = (original){0};
  if (!error)
    *out =
        (original){build->source->path, okl_digest_of(build->source->text.bytes, build->source->text.length)};
  return !error || error == ENOENT || error == ENOTDIR;
}

static int likeness(const okl_build *build, const original *own, const okl_record *kernel) {
  if (own->path)
    return okl_says(kernel, OKL_KERNEL_ORIGINAL, own->digest.digits) && okl_knows_all_headers(kernel);
  if (okl_says(kernel, OKL_KERNEL_ORIGINAL, "")) return 0;
  return okl_path_likeness(build->order.input.path, okl_get(kernel, OKL_KERNEL_FILE));
}

const char *okl_match_source(okl_build *build, const okl_records *set, okl_record **out) {
  const char *request_differs = "from another file or text", *header_differs = NULL, *difference;
  original own;
  okl_run kernels = okl_find_records(set, OKL_KERNEL_RECORD, build->order.name, NULL);
  *out = NULL;
  if (!kernels.count || !find_original(build, &own)) return request_differs;
  okl_field asked[OKL_KERNEL_FIELDS];
  okl_describe_request(build, asked);

  int best = 1;
  bool is_ambiguous = false;
  okl_each (kernel, &kernels) {
    int score = likeness(build, &own, *kernel);
    if (score < best) continue;
    const char *path = own.path ? own.path : okl_get(*kernel, OKL_KERNEL_PATH);
    if ((difference = compare_requests(build, asked, *kernel))) request_differs = difference;
    else if ((difference = compare_headers(build, *kernel, path))) header_differs = difference;
    if (difference) continue;
    is_ambiguous =
        *out && score == best &&
        (is_ambiguous || !okl_says(*out, OKL_KERNEL_ESSENCE, okl_get(*kernel, OKL_KERNEL_ESSENCE)));
    best = score;
    *out = *kernel;
  }
  if (!is_ambiguous) return header_differs ? header_differs : request_differs;
  *out = NULL;
  return "in several versions, so it cannot tell which is meant";
}
