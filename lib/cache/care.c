/* Looks after the cache as a whole: lists it, clears it, and keeps it within its limit. */
#include "lib/base/error.h"
#include "lib/base/surroundings.h"
#include "lib/base/workers.h"
#include "lib/cache/parts.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define DEFAULT_LIMIT "2G"

/* ---- Our files under one root ---- */

typedef struct own_file {
  char name[OKL_CACHE_NAME_SIZE];
  okl_hash key;
  enum { ENTRY, TRANSIENT, STAMP } kind;
  size_t bytes;
  struct timespec date;
} own_file;

typedef struct inventory {
  const char *root;
  own_file *items; /* The oldest first. */
  size_t count, capacity;
} inventory;

static bool recognise(const char *root, const char *name, own_file *out) {
  char path[PATH_MAX];
  struct stat status;
  const char *suffix = okl_parse_cache_name(name, &out->key);
  if (!suffix || !okl_cache_path(root, name, path) || lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
    return false;
  stpcpy(out->name, name);
  bool is_transient = strcmp(suffix, OKL_LOCK_SUFFIX) == 0 || strcmp(suffix, OKL_DRAFT_SUFFIX) == 0;
  out->kind = is_transient ? TRANSIENT : strcmp(suffix, OKL_STAMP_SUFFIX) == 0 ? STAMP : ENTRY;
  out->bytes = (size_t)status.st_size;
  out->date = status.st_mtim;
  return true;
}

static int add_file(inventory *files, const own_file *file) {
  if (files->count == files->capacity) {
    own_file *larger = reallocarray(files->items, files->capacity = 2 * files->capacity + 64, sizeof *larger);
    if (!larger) return ENOMEM;
    files->items = larger;
  }
  files->items[files->count++] = *file;
  return 0;
}

static int compare_dates(const void *a, const void *b) {
  struct timespec x = ((const own_file *)a)->date, y = ((const own_file *)b)->date;
  return x.tv_sec != y.tv_sec ? (x.tv_sec > y.tv_sec ? 1 : -1) : (int)(x.tv_nsec - y.tv_nsec);
}

/* Returns 0 or an errno value; either way the caller frees the items. A missing folder is an empty one. */
static int take_inventory(const char *root, inventory *out) {
  *out = (inventory){.root = root};
  char path[PATH_MAX];
  if (!okl_cache_path(root, "", path)) return ENAMETOOLONG;
  DIR *folder = opendir(path);
  if (!folder) return errno == ENOENT ? 0 : errno;
  int error = 0;
  own_file file;
  for (const struct dirent *next; !error && (next = readdir(folder));)
    if (recognise(root, next->d_name, &file)) error = add_file(out, &file);
  closedir(folder);
  if (out->count) qsort(out->items, out->count, sizeof *out->items, compare_dates);
  return error;
}

#define each_file(file, files)                                                                               \
  for (const own_file *file = (files).items; file && file < (files).items + (files).count; ++file)

/* Returns 0 or an errno value. */
static int remove_file(const inventory *files, const own_file *file) {
  char path[PATH_MAX];
  if (!okl_cache_path(files->root, file->name, path)) return ENAMETOOLONG;
  return unlink(path) == 0 || errno == ENOENT ? 0 : errno;
}

/* ---- Tidying ---- */

/* Returns false unless `text` is a size such as 4096, 500M or 1.5G. */
static bool parse_size(const char *text, double *bytes) {
  static const char units[] = "KMGT";
  char *end;
  *bytes = strtod(text, &end);
  const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
  if (unit) *bytes *= (double)(1ULL << 10 * (unit - units + 1));
  return isdigit((unsigned char)*text) && !end[unit != NULL];
}

/* In bytes, or 0 for none. A mistyped limit must not cost anybody their entries. */
static double read_limit(void) {
  static atomic_flag has_warned = ATOMIC_FLAG_INIT;
  const char *text = okl_variable("OKL_CACHE_LIMIT");
  double bytes;
  if (parse_size(text ? text : DEFAULT_LIMIT, &bytes)) return bytes;
  if (!atomic_flag_test_and_set(&has_warned))
    okl_log("okl: warning: OKL_CACHE_LIMIT must be a size such as 500M, not '%s'; nothing is evicted\n",
            text);
  return 0;
}

/* True for about one write in each sixteenth of the limit. The key is the die, so nobody keeps a tally. */
static bool has_grown(okl_hash key, size_t bytes, double limit) {
  return limit > 0 && (double)key.low64 / 0x1p64 * limit / 16 < (double)bytes;
}

/* True for the first write in each tick. The date of an empty file tells when that was. */
static bool is_time_to_tidy(const okl_cache_entry *entry) {
  char path[PATH_MAX];
  int stamp = okl_create_cache_file(entry, (okl_hash){0}, OKL_STAMP_SUFFIX, O_WRONLY, path);
  if (stamp < 0) return false;
  struct stat status;
  bool is_time = fstat(stamp, &status) == 0 && time(NULL) - status.st_mtime > OKL_CACHE_TICK &&
                 futimens(stamp, NULL) == 0;
  close(stamp);
  return is_time;
}

void okl_tidy_cache(const okl_cache_entry *newest, size_t bytes) {
  double limit = read_limit(), total = 0;
  if (!is_time_to_tidy(newest) && !has_grown(newest->key, bytes, limit)) return;
  inventory files;
  take_inventory(newest->root, &files);
  each_file(file, files) {
    if (file->kind == ENTRY) total += (double)file->bytes;
    if (file->kind == TRANSIENT && time(NULL) - file->date.tv_sec > OKL_CACHE_PATIENCE)
      remove_file(&files, file);
  }
  each_file(file, files) {
    bool must_go = limit > 0 && total > limit && file->kind == ENTRY && strcmp(file->name, newest->name) != 0;
    if (must_go && remove_file(&files, file) == 0) total -= (double)file->bytes;
  }
  free(files.items);
}

/* ---- The public calls ---- */

static okl_status fail_in(const char *root, const char *action, int error) {
  if (error == ENOMEM) return okl_fail_no_memory();
  return okl_fail(OKL_ERROR_FILE, "cannot %s the cache folder '%s': %s", action, root, strerror(error));
}

typedef struct visit {
  const char *key;
  okl_cache_visitor *visitor;
  void *context;
} visit;

/* Returns 0, or ENOMEM if the entry cannot be judged. */
static int visit_entry(visit asked, const char *root, bool is_layer, const own_file *file) {
  char path[PATH_MAX], key[OKL_HASH_DIGITS + 1];
  okl_hash_spell(file->key, key);
  if (strncmp(key, asked.key, strlen(asked.key)) != 0 || !okl_cache_path(root, file->name, path)) return 0;
  okl_cache_item item = {
      .key = key, .path = path, .bytes = file->bytes, .last_use = file->date.tv_sec, .is_in_layer = is_layer};
  okl_bytes contents;
  int error = okl_read_entry_file(path, file->key, &contents, &item.notes, &(struct stat){0});
  if (error == ENOMEM) return error;
  item.is_intact = !error;
  if (!item.is_intact) item.notes = (okl_cache_notes){"", "", "", "", "", ""};
  if (error != ENOENT) asked.visitor(&item, asked.context);
  free(contents.bytes);
  return 0;
}

static okl_status visit_root(visit asked, const char *root, bool is_layer) {
  okl_status status = okl_check_cache_root(root);
  if (status != OKL_OK) return status;
  inventory files;
  int error = take_inventory(root, &files);
  each_file(file, files) {
    if (!error && file->kind == ENTRY) error = visit_entry(asked, root, is_layer, file);
  }
  free(files.items);
  return error ? fail_in(root, "read", error) : OKL_OK;
}

okl_status okl_cache_visit(const char *key, okl_cache_visitor *visitor, void *context) {
  if (!visitor) return okl_fail_null("visitor");
  okl_finish_tasks();
  visit asked = {key ? key : "", visitor, context};
  char root[PATH_MAX];
  okl_status status = okl_cache_root(root) ? visit_root(asked, root, false) : OKL_OK;
  for (const char *layers = okl_cache_layers(); status == OKL_OK && okl_next_layer(&layers, root);)
    status = visit_root(asked, root, true);
  return status;
}

okl_status okl_cache_clear(void) {
  okl_finish_tasks();
  char root[PATH_MAX];
  if (!okl_cache_root(root)) return OKL_OK;
  inventory files;
  int error = take_inventory(root, &files);
  each_file(file, files) {
    int refusal = remove_file(&files, file);
    if (refusal) error = refusal;
  }
  free(files.items);
  return error ? fail_in(root, "clear", error) : OKL_OK;
}
