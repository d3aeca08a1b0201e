/* The file of tuning results: a line of JSON that gives the version, and one for each winner. A reader parses
 * only the lines that can concern it, and a writer copies the others byte for byte, so neither loses what a
 * later release or a person has added. */
#include "lib/tune/results.h"

#include "lib/base/error.h"
#include "lib/base/path.h"
#include "lib/base/workers.h"
#include "lib/cache/cache.h"
#include "lib/core/json.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#define FORMAT_NAME "libokl tuning"
#define HEADING "{\"format\": \"" FORMAT_NAME "\", \"version\": 1}\n"
#define BLANKS " \t\r\n"

enum { VERSION = 1, NEAR_RATIO = 4 };

okl_status okl_find_slot(const okl_tune_job *job, okl_tune_slot *out) {
  *out = (okl_tune_slot){.job = job};
  char root[PATH_MAX];
  if (job->file && !okl_expand_path(job->file, out->path))
    return okl_fail(OKL_ERROR_FILE, "the path in 'tune/file' (OKL_TUNE_FILE) is too long");
  if (!job->file && okl_cache_root(root) && okl_cache_trusts(root))
    okl_join_path(root, "tuning.jsonl", out->path);
  okl_status status = okl_json_new(OKL_JSON_ARRAY, &out->sizes);
  if (status == OKL_OK) status = okl_measure_problem(job, out->sizes);
  return status == OKL_OK ? okl_identify_tune_job(job, &out->identity) : status;
}

/* ---- Lines ---- */

typedef struct line {
  char *start, *end; /* With its newline. The file ends at a line that is empty. */
} line;

static line line_at(char *start) {
  char *end = start + strcspn(start, "\r\n");
  end += *end == '\r';
  return (line){start, end + (*end == '\n')};
}

/* Text that is not JSON gives NULL, and no failure. */
static okl_status parse_line(line text, okl_json **out) {
  char after = *text.end;
  *text.end = '\0';
  okl_status status = okl_json_parse(text.start, out);
  *text.end = after;
  return status == OKL_ERROR_PROPERTY ? OKL_OK : status;
}

static okl_status check_heading(const char *path, line heading) {
  okl_json *json;
  okl_status status = parse_line(heading, &json);
  bool is_ours = strcmp(okl_json_text(okl_json_find(json, "format"), ""), FORMAT_NAME) == 0;
  double version = okl_json_real(okl_json_find(json, "version"), 0);
  okl_json_free(json);
  if (status != OKL_OK || (is_ours && version == VERSION)) return status;
  if (is_ours && version > VERSION)
    return okl_fail(OKL_ERROR_UNSUPPORTED,
                    "the tuning file '%s' has version %g, and libokl %s reads up to version %d; use a newer "
                    "libokl, or name another file in OKL_TUNE_FILE",
                    path, version, okl_version(), VERSION);
  return okl_fail(
      OKL_ERROR_FILE,
      "'%s' is not a tuning file, whose first line is %.*s in UTF-8; mend it, or name another file in "
      "OKL_TUNE_FILE",
      path, (int)strlen(HEADING) - 1, HEADING);
}

/* Gives the file, and the first line after its heading. One that is missing or blank has a new heading. */
static okl_status read_results(const char *path, okl_bytes *file, line *first) {
  int error = okl_read_file(path, OKL_TEXT_LIMIT, file);
  if (error && error != ENOENT && error != ENOTDIR)
    return okl_fail_file(error, "cannot read the tuning file '%s': %s", path, strerror(error));
  if (error || strspn(file->bytes, BLANKS) == file->length) {
    free(file->bytes);
    *file = (okl_bytes){strdup(HEADING), strlen(HEADING)};
    if (!file->bytes) return okl_fail_no_memory();
  }
  line heading = line_at(file->bytes + strspn(file->bytes, BLANKS));
  *first = line_at(heading.end);
  okl_status status = check_heading(path, heading);
  if (status == OKL_OK && strlen(file->bytes) < file->length)
    return okl_fail(OKL_ERROR_FILE, "the tuning file '%s' is damaged: it has a zero at byte %zu", path,
                    strlen(file->bytes));
  return status;
}

/* ---- Entries ---- */

static bool has_text(const okl_json *entry, const char *key, const char *text) {
  return strcmp(okl_json_text(okl_json_find(entry, key), ""), text) == 0;
}

/* The largest ratio of two sizes in the same place. */
static double ratio_between(const okl_json *these, const okl_json *those) {
  double ratio = 1;
  const okl_json *a = okl_json_at(these, 0), *b = okl_json_at(those, 0);
  for (; a && b; a = okl_json_next(a), b = okl_json_next(b)) {
    double x = 1 + fabs(okl_json_real(a, 0)), y = 1 + fabs(okl_json_real(b, 0));
    ratio = fmax(ratio, fmax(x / y, y / x));
  }
  return a || b ? INFINITY : ratio;
}

typedef struct match {
  okl_winner winner;
  double ratio;
  bool is_damaged;
} match;

/* An entry that is for another job, or for a size that is not near, has no winner. */
static okl_status match_line(const okl_tune_slot *slot, line text, match *out) {
  const okl_tune_identity *wanted = &slot->identity;
  *out = (match){.winner.variant = -1};
  if (!memmem(text.start, (size_t)(text.end - text.start), wanted->properties, OKL_HASH_DIGITS))
    return OKL_OK;
  okl_json *entry;
  okl_status status = parse_line(text, &entry);
  out->is_damaged = !entry;
  out->ratio = ratio_between(slot->sizes, okl_json_find(entry, "size"));
  if (has_text(entry, "kernel", slot->job->name) && has_text(entry, "device", wanted->device) &&
      has_text(entry, "properties", wanted->properties) &&
      (!*wanted->source || has_text(entry, "source", wanted->source)) && out->ratio < NEAR_RATIO)
    out->winner = (okl_winner){okl_find_variant(slot->job, okl_json_find(entry, "defines")),
                               okl_json_real(okl_json_find(entry, "seconds"), 0)};
  okl_json_free(entry);
  return status;
}

okl_status okl_recall_winner(const okl_tune_slot *slot, okl_winner *out) {
  *out = (okl_winner){.variant = -1};
  if (!*slot->path) return OKL_OK;
  okl_bytes file;
  line text;
  okl_status status = read_results(slot->path, &file, &text);
  double nearest = INFINITY;
  for (int number = 2; status == OKL_OK && *text.start; text = line_at(text.end), ++number) {
    match found;
    status = match_line(slot, text, &found);
    if (status == OKL_OK && found.is_damaged)
      okl_log("%s:%d: warning: this tuning result is not JSON, and is skipped\n", slot->path, number);
    if (found.winner.variant < 0 || found.ratio > nearest) continue;
    nearest = found.ratio;
    *out = found.winner;
  }
  free(file.bytes);
  return status;
}

/* ---- Writing ---- */

/* As strings, since a number keeps its C spelling, which need not be JSON. */
static okl_status add_defines(const okl_tune_job *job, int variant, okl_json *entry) {
  okl_json *defines;
  okl_status status = okl_json_make(entry, "defines", &defines);
  if (status == OKL_OK) status = okl_set_variant_defines(job, variant, defines);
  for (okl_json *value = okl_json_at(defines, 0); value && status == OKL_OK; value = okl_json_next(value))
    status = okl_json_set_string(value, NULL, okl_json_text(value, ""));
  return status;
}

static okl_status print_entry(const okl_tune_slot *slot, okl_winner winner, char **out) {
  okl_json *entry;
  okl_status status = okl_json_new(OKL_JSON_OBJECT, &entry);
  if (status == OKL_OK) status = okl_json_set_string(entry, "kernel", slot->job->name);
  if (status == OKL_OK) status = add_defines(slot->job, winner.variant, entry);
  if (status == OKL_OK) status = okl_json_set_real(entry, "seconds", winner.seconds);
  if (status == OKL_OK) status = okl_json_set_string(entry, "device", slot->identity.device);
  if (status == OKL_OK) status = okl_json_set(entry, "size", slot->sizes);
  if (status == OKL_OK) status = okl_json_set_string(entry, "source", slot->identity.source);
  if (status == OKL_OK) status = okl_json_set_string(entry, "properties", slot->identity.properties);
  if (status == OKL_OK) status = okl_json_print(entry, 0, out);
  okl_json_free(entry);
  return status;
}

static okl_status refuse_to_write(const char *path, int error) {
  return okl_fail_file(error, "cannot write the tuning file '%s': %s", path, strerror(error));
}

/* Closes up the lines from `text` on that the new entry supersedes. */
static okl_status drop_superseded(const okl_tune_slot *slot, line text, okl_bytes *file) {
  char *kept = text.start;
  for (; *text.start; text = line_at(text.end)) {
    match found;
    okl_status status = match_line(slot, text, &found);
    if (status != OKL_OK) return status;
    size_t length = found.winner.variant < 0 || !*slot->identity.source ? (size_t)(text.end - text.start) : 0;
    kept = (char *)memmove(kept, text.start, length) + length;
  }
  *kept = '\0';
  file->length = (size_t)(kept - file->bytes);
  return OKL_OK;
}

static okl_status rewrite(const okl_tune_slot *slot, const char *entry) {
  okl_bytes file;
  line first;
  okl_status status = read_results(slot->path, &file, &first);
  if (status == OKL_OK) status = drop_superseded(slot, first, &file);
  if (status == OKL_OK) {
    char *text;
    int length =
        asprintf(&text, "%s%s%s\n", file.bytes, file.bytes[file.length - 1] == '\n' ? "" : "\n", entry);
    int error = length < 0                ? ENOMEM
                : length > OKL_TEXT_LIMIT ? EFBIG
                                          : okl_replace_file(slot->path, (okl_bytes){text, (size_t)length});
    if (length >= 0) free(text);
    if (error) status = refuse_to_write(slot->path, error);
  }
  free(file.bytes);
  return status;
}

/* Locks the file itself, so it starts again if another writer has replaced that meanwhile. Where a file
 * system has no locks, writers that meet may lose a result, but the file stays whole. Returns -1 with errno
 * set. */
static int lock_results(const char *path) {
  for (;;) {
    struct stat locked, present;
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0 || TEMP_FAILURE_RETRY(flock(descriptor, LOCK_EX)) != 0) return descriptor;
    if (fstat(descriptor, &locked) == 0 && stat(path, &present) == 0 && locked.st_ino == present.st_ino)
      return descriptor;
    close(descriptor);
  }
}

okl_status okl_store_winner(const okl_tune_slot *slot, okl_winner winner) {
  if (!*slot->path) return okl_fail(OKL_ERROR_FILE, "there is no folder for it; set OKL_TUNE_FILE");
  char *entry, path[PATH_MAX];
  okl_status status = print_entry(slot, winner, &entry);
  if (status != OKL_OK) return status;
  stpcpy(path, slot->path);
  okl_make_folders(path, slot->job->file ? 0777 : 0700); /* The cache's folder is private by default. */
  okl_hold_forks();                                      /* A child would keep the lock. */
  int lock = lock_results(path);
  status = lock < 0 ? refuse_to_write(path, errno) : rewrite(slot, entry);
  if (lock >= 0) close(lock);
  okl_allow_forks();
  free(entry);
  return status;
}
