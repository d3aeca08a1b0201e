/* Whole files. */
#include "lib/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

enum { PIPE_GUESS = 4096 };

/* A regular file takes one read. Anything else, such as a pipe, is read to its end. */
static int read_all(int descriptor, size_t limit, okl_bytes *out, struct stat *status) {
  if (fstat(descriptor, status) != 0) return errno;
  size_t size = S_ISREG(status->st_mode) ? (size_t)status->st_size : 0, capacity = 0;
  if (size > limit) return EFBIG;
  for (ssize_t got = 1; got > 0 && !(size && out->length == size); out->length += (size_t)got) {
    if (out->length == capacity) {
      if (capacity > limit) return EFBIG;
      capacity = capacity ? 2 * capacity : size ? size : PIPE_GUESS;
      char *larger = realloc(out->bytes, capacity + 1);
      if (!larger) return ENOMEM;
      out->bytes = larger;
    }
    got = TEMP_FAILURE_RETRY(read(descriptor, out->bytes + out->length, capacity - out->length));
    if (got < 0) return errno;
  }
  out->bytes[out->length] = '\0';
  return out->length > limit ? EFBIG : 0;
}

int okl_read_file(const char *path, size_t limit, okl_bytes *out) {
  return okl_read_file_and_status(path, limit, out, &(struct stat){0});
}

int okl_read_file_and_status(const char *path, size_t limit, okl_bytes *out, struct stat *status) {
  *out = (okl_bytes){0};
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return errno;
  int error = read_all(descriptor, limit, out, status);
  close(descriptor);
  if (error) {
    free(out->bytes);
    *out = (okl_bytes){0};
  }
  return error;
}

int okl_write_all(int descriptor, const void *bytes, size_t length) {
  for (size_t done = 0; done < length;) {
    ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, (const char *)bytes + done, length - done));
    if (written < 0) return errno;
    done += (size_t)written;
  }
  return 0;
}

int okl_write_file(const char *path, const void *bytes, size_t length) {
  int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (descriptor < 0) return errno;
  int error = okl_write_all(descriptor, bytes, length);
  return close(descriptor) != 0 && !error ? errno : error;
}

static int write_and_rename(const char *path, okl_bytes contents) {
  char draft[PATH_MAX];
  unsigned long long unique;
  if (getrandom(&unique, sizeof unique, 0) < 0) return errno;
  if (snprintf(draft, sizeof draft, "%s.%llx.draft", path, unique) >= PATH_MAX) return ENAMETOOLONG;
  int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0) return errno;
  struct stat old;
  if (stat(path, &old) == 0) fchmod(descriptor, old.st_mode & 0777);
  int error = okl_write_all(descriptor, contents.bytes, contents.length);
  if (!error && fsync(descriptor) != 0) error = errno;
  if (close(descriptor) != 0 && !error) error = errno;
  if (!error && rename(draft, path) != 0) error = errno;
  if (error) unlink(draft);
  return error;
}

int okl_replace_file(const char *path, okl_bytes contents) {
  struct stat status;
  char real[PATH_MAX];
  if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
    return okl_write_file(path, contents.bytes, contents.length);
  return write_and_rename(realpath(path, real) ? real : path, contents);
}

bool okl_make_folders(char *path, mode_t mode) {
  char *slash = strrchr(path, '/');
  if (!slash || slash == path) return false;
  *slash = '\0';
  bool made = mkdir(path, mode) == 0 ||
              (errno == ENOENT && okl_make_folders(path, mode) && mkdir(path, mode) == 0) || errno == EEXIST;
  *slash = '/';
  return made;
}
