/* The cache on disk. */
#include "lib/cache/cache.h"

#include "lib/core/error.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static pthread_mutex_t folder_mutex = PTHREAD_MUTEX_INITIALIZER;
static char *chosen_folder;

okl_status okl_set_cache_folder(const char *path) {
  if (path && (!*path || strlen(path) >= PATH_MAX))
    return okl_fail(OKL_ERROR_ARGUMENT, "the cache folder's path is empty or too long");
  char *copy = path ? strdup(path) : NULL;
  if (path && !copy) return okl_fail_no_memory();
  pthread_mutex_lock(&folder_mutex);
  free(chosen_folder);
  chosen_folder = copy;
  pthread_mutex_unlock(&folder_mutex);
  return OKL_OK;
}

static bool find_root(char out[PATH_MAX], bool *is_default) {
  pthread_mutex_lock(&folder_mutex);
  const char *named = chosen_folder ? chosen_folder : okl_variable("OCCA_CACHE_DIR"),
             *home = okl_variable("HOME");
  bool found = named ? okl_expand_path(named, out) : home && okl_join_path(home, ".occa", out);
  *is_default = !named;
  pthread_mutex_unlock(&folder_mutex);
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

void okl_cache_locate(okl_hash key, const char *suffix, okl_cache_entry *out) {
  char root[PATH_MAX], digits[OKL_HASH_DIGITS + 1], name[NAME_MAX];
  okl_hash_spell(key, digits);
  /* The prefix tells our entries from OCCA's, which may share the folder. */
  snprintf(name, sizeof name, "cache/okl-%s%s", digits, suffix);
  out->key = key;
  if (!find_root(root, &out->is_private) || !okl_join_path(root, name, out->path)) *out->path = '\0';
}

/* It covers the key, so a good entry under another's name is refused too. */
static okl_hash checksum(const okl_cache_entry *entry, okl_bytes contents) {
  okl_hash hash = entry->key;
  okl_hash_add(&hash, contents.bytes, contents.length);
  return hash;
}

bool okl_cache_read(const okl_cache_entry *entry, okl_bytes *out) {
  if (okl_read_file(entry->path, OKL_BINARY_LIMIT, out) == 0 && out->length >= sizeof(okl_hash)) {
    out->length -= sizeof(okl_hash);
    okl_hash expected = checksum(entry, *out);
    if (memcmp(out->bytes + out->length, &expected, sizeof expected) == 0) {
      out->bytes[out->length] = '\0';
      return true;
    }
  }
  free(out->bytes);
  *out = (okl_bytes){0};
  return false;
}

/* Makes the missing folders above `path`, which it changes only for a moment. */
static bool make_folders(char *path, mode_t mode) {
  char *slash = strrchr(path, '/');
  if (!slash || slash == path) return false;
  *slash = '\0';
  bool made = mkdir(path, mode) == 0 ||
              (errno == ENOENT && make_folders(path, mode) && mkdir(path, mode) == 0) || errno == EEXIST;
  *slash = '/';
  return made;
}

/* Returns a descriptor, or -1. */
static int create_beside(const okl_cache_entry *entry, char path[PATH_MAX]) {
  uint64_t unique;
  if (getentropy(&unique, sizeof unique) != 0 ||
      snprintf(path, PATH_MAX, "%s.%llx.tmp", entry->path, (unsigned long long)unique) >= PATH_MAX)
    return -1;
  int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
  mode_t mode = entry->is_private ? 0700 : 0755;
  int descriptor = open(path, flags, mode & 0666);
  if (descriptor < 0 && errno == ENOENT && make_folders(path, mode))
    descriptor = open(path, flags, mode & 0666);
  return descriptor;
}

/* There is no fsync: after a crash, the checksum finds what did not reach the disk. */
bool okl_cache_write(const okl_cache_entry *entry, okl_bytes contents) {
  char path[PATH_MAX];
  int descriptor = *entry->path ? create_beside(entry, path) : -1;
  if (descriptor < 0) return false;
  okl_hash trailer = checksum(entry, contents);
  bool written = okl_write_all(descriptor, contents.bytes, contents.length) == 0 &&
                 okl_write_all(descriptor, &trailer, sizeof trailer) == 0;
  if (close(descriptor) == 0 && written && rename(path, entry->path) == 0) return true;
  unlink(path);
  return false;
}
