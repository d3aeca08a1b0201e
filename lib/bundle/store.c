/* Bundles on disk. */
#include "lib/base/error.h"
#include "lib/base/path.h"
#include "lib/bundle/format.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static okl_status refuse(const char *action, const char *path, int error) {
  return okl_fail_file(error, "cannot %s the bundle '%s': %s", action, path, strerror(error));
}

/* ---- Reading ---- */

/* Takes the outcome of reading the file. */
static okl_status add_file(const char *path, int error, okl_bytes contents, okl_records *set) {
  if (error) return refuse("read", path, error);
  char origin[PATH_MAX + sizeof "the file ''"];
  snprintf(origin, sizeof origin, "the file '%s'", path);
  okl_records read = {0};
  okl_status status = okl_decode_records(contents.bytes, contents.length, origin, &read);
  free(contents.bytes);
  if (status == OKL_OK) status = okl_merge_records(set, &read);
  okl_clear_records(&read);
  return status;
}

static int is_bundle(const struct dirent *entry) {
  const char *suffix = strrchr(entry->d_name, '.');
  return *entry->d_name != '.' && suffix && strcmp(suffix, OKL_BUNDLE_SUFFIX) == 0;
}

/* By halves, so that many small files cost no more than sorting them. */
static okl_status add_files(const char *folder, struct dirent **entries, int count, okl_records *set) {
  if (count == 1) {
    char path[PATH_MAX];
    okl_bytes contents = {0};
    if (!okl_join_path(folder, entries[0]->d_name, path)) return refuse("read", folder, ENAMETOOLONG);
    int error = okl_read_file(path, OKL_BUNDLE_LIMIT, &contents);
    return add_file(path, error, contents, set);
  }
  okl_records half = {0};
  okl_status status = add_files(folder, entries, count / 2, set);
  if (status == OKL_OK) status = add_files(folder, entries + count / 2, count - count / 2, &half);
  if (status == OKL_OK) status = okl_merge_records(set, &half);
  okl_clear_records(&half);
  return status;
}

static okl_status add_folder(const char *folder, okl_records *set) {
  struct dirent **entries;
  int count = scandir(folder, &entries, is_bundle, NULL);
  if (count < 0) return refuse("read", folder, errno);
  okl_status status =
      count ? add_files(folder, entries, count, set)
            : okl_fail(OKL_ERROR_FILE, "the folder '%s' has no " OKL_BUNDLE_SUFFIX " file", folder);
  while (count) free(entries[--count]);
  free(entries);
  return status;
}

okl_status okl_read_bundle(const char *path, okl_records *set) {
  okl_bytes contents;
  int error = okl_read_file(path, OKL_BUNDLE_LIMIT, &contents);
  return error == EISDIR ? add_folder(path, set) : add_file(path, error, contents, set);
}

/* ---- Writing ---- */

okl_status okl_write_bundle(const char *path, const okl_records *set) {
  okl_bytes contents;
  okl_status status = okl_encode_records(set, &contents);
  if (status != OKL_OK) return status;
  int error = okl_replace_file(path, contents);
  free(contents.bytes);
  return error ? refuse("write", path, error) : OKL_OK;
}

static int deposit(const char *folder, okl_bytes contents) {
  char path[PATH_MAX];
  okl_digest digest = okl_digest_of(contents.bytes, contents.length);
  if (snprintf(path, sizeof path, "%s/%s" OKL_BUNDLE_SUFFIX, folder, digest.digits) >= PATH_MAX)
    return ENAMETOOLONG;
  if (access(path, F_OK) == 0) return 0;
  return mkdir(folder, 0777) == 0 || errno == EEXIST ? okl_replace_file(path, contents) : errno;
}

okl_status okl_deposit_bundle(const char *folder, const okl_records *set) {
  okl_bytes contents;
  okl_status status = okl_encode_records(set, &contents);
  if (status != OKL_OK) return status;
  int error = deposit(folder, contents);
  free(contents.bytes);
  return error ? okl_fail_file(error, "cannot write in the folder '%s': %s", folder, strerror(error))
               : OKL_OK;
}
