/* The cache's folders, whether to trust them, and the names of its files. */
#include "lib/base/error.h"
#include "lib/base/path.h"
#include "lib/base/surroundings.h"
#include "lib/base/workers.h"
#include "lib/cache/parts.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define PREFIX "okl-"
#define DISTRUST                                                                                             \
  "any user may write the cache folder '%s', so nothing is loaded from it; chmod o-w mends that"

static pthread_mutex_t folder_mutex = PTHREAD_MUTEX_INITIALIZER;
static char *chosen_folder;

static void lock_folder(void) {
  okl_hold_forks();
  pthread_mutex_lock(&folder_mutex);
}

static void unlock_folder(void) {
  pthread_mutex_unlock(&folder_mutex);
  okl_allow_forks();
}

okl_status okl_set_cache_folder(const char *path) {
  if (path && (!*path || strlen(path) >= PATH_MAX))
    return okl_fail(OKL_ERROR_ARGUMENT, "the cache folder's path is empty or too long");
  char *copy = path ? strdup(path) : NULL;
  if (path && !copy) return okl_fail_no_memory();
  okl_finish_tasks();
  lock_folder();
  free(chosen_folder);
  chosen_folder = copy;
  unlock_folder();
  return OKL_OK;
}

static bool find_root(char out[PATH_MAX], bool *is_default) {
  lock_folder();
  const char *named = chosen_folder ? chosen_folder : okl_variable("OCCA_CACHE_DIR"),
             *home = okl_variable("HOME");
  bool found = named ? okl_expand_path(named, out) : home && okl_join_path(home, ".occa", out);
  *is_default = !named;
  unlock_folder();
  return found;
}

bool okl_cache_root(char out[PATH_MAX]) { return find_root(out, &(bool){0}); }

okl_status okl_get_cache_folder(char **out) {
  if (!out) return okl_fail_null("out");
  *out = NULL;
  char root[PATH_MAX];
  if (!okl_cache_root(root))
    return okl_fail(OKL_ERROR_FILE, "there is no cache folder; set OCCA_CACHE_DIR or HOME");
  return (*out = strdup(root)) ? OKL_OK : okl_fail_no_memory();
}

const char *okl_cache_layers(void) { return okl_variable("OKL_CACHE_LAYERS"); }

bool okl_next_layer(const char **layers, char root[PATH_MAX]) {
  for (char written[PATH_MAX]; okl_next_folder(layers, written);) {
    if (!okl_expand_path(written, root)) continue;
    okl_anchor_path(root);
    return true;
  }
  return false;
}

/* ---- Trust ---- */

static bool is_open_to_all(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISDIR(status.st_mode) && (status.st_mode & S_IWOTH);
}

/* A sticky bit does not help: it protects the files that exist, not the names that we will ask for. */
static const char *find_open_folder(const char *root, char folder[PATH_MAX]) {
  if (is_open_to_all(root)) return root;
  return okl_cache_path(root, "", folder) && is_open_to_all(folder) ? folder : NULL;
}

okl_status okl_check_cache_root(const char *root) {
  char folder[PATH_MAX];
  const char *culprit = find_open_folder(root, folder);
  return culprit ? okl_fail(OKL_ERROR_FILE, DISTRUST, culprit) : OKL_OK;
}

bool okl_cache_trusts(const char *root) {
  static atomic_flag has_warned = ATOMIC_FLAG_INIT;
  char folder[PATH_MAX];
  const char *culprit = find_open_folder(root, folder);
  if (culprit && !atomic_flag_test_and_set(&has_warned)) okl_log("okl: warning: " DISTRUST "\n", culprit);
  return !culprit;
}

/* ---- Files ---- */

static void name_file(okl_hash key, const char *suffix, char name[OKL_CACHE_NAME_SIZE]) {
  char digits[OKL_HASH_DIGITS + 1];
  okl_hash_spell(key, digits);
  snprintf(name, OKL_CACHE_NAME_SIZE, PREFIX "%s%s", digits, suffix);
}

const char *okl_parse_cache_name(const char *name, okl_hash *key) {
  if (strncmp(name, PREFIX, strlen(PREFIX)) != 0 || strlen(name) >= OKL_CACHE_NAME_SIZE) return NULL;
  const char *digits = name + strlen(PREFIX);
  if (!okl_hash_parse(digits, key)) return NULL;
  const char *suffix = digits + OKL_HASH_DIGITS;
  size_t letters = *suffix == '.' ? strspn(suffix + 1, "abcdefghijklmnopqrstuvwxyz") : 0;
  return letters && !suffix[1 + letters] ? suffix : NULL;
}

bool okl_cache_path(const char *root, const char *name, char out[PATH_MAX]) {
  char below[sizeof "cache/" + OKL_CACHE_NAME_SIZE];
  stpcpy(stpcpy(below, *name ? "cache/" : "cache"), name);
  return *root && okl_join_path(root, below, out);
}

void okl_cache_locate(okl_hash key, const char *suffix, okl_cache_entry *out) {
  out->key = key;
  name_file(key, suffix, out->name);
  if (!find_root(out->root, &out->is_private)) *out->root = '\0';
  okl_anchor_path(out->root);
}

int okl_create_cache_file(const okl_cache_entry *entry, okl_hash key, const char *suffix, int flags,
                          char path[PATH_MAX]) {
  char name[OKL_CACHE_NAME_SIZE];
  name_file(key, suffix, name);
  if (!*entry->name || !okl_cache_path(entry->root, name, path) || !okl_cache_trusts(entry->root)) return -1;
  flags |= O_CREAT | O_NOFOLLOW | O_CLOEXEC;
  mode_t mode = entry->is_private ? 0700 : 0775; /* The umask decides whether a group shares it. */
  int descriptor = open(path, flags, mode & 0666);
  if (descriptor < 0 && errno == ENOENT && okl_make_folders(path, mode))
    descriptor = open(path, flags, mode & 0666);
  return descriptor;
}
