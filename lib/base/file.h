/* Whole files. These return errno values and set no message. */
#ifndef OKL_BASE_FILE_H
#define OKL_BASE_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/stat.h>

/* The bytes come from malloc, and have a NUL after them. */
typedef struct okl_bytes {
  char *bytes;
  size_t length;
} okl_bytes;

enum { OKL_TEXT_LIMIT = 64 << 20, OKL_BINARY_LIMIT = 1 << 30 };

/* Fails with EFBIG for a file of more than `limit` bytes. On failure *out is empty. */
int okl_read_file(const char *path, size_t limit, okl_bytes *out);
int okl_read_file_and_status(const char *path, size_t limit, okl_bytes *out, struct stat *status);
int okl_write_all(int descriptor, const void *bytes, size_t length);
int okl_write_file(const char *path, const void *bytes, size_t length);
/* Readers see the old file or the new one, whole, even after a crash. A link stays a link, and a pipe or
 * device is written to, not replaced. */
int okl_replace_file(const char *path, okl_bytes contents);
/* Passes the byte order mark that some editors put first. */
static inline const char *okl_after_byte_order_mark(const char *text) {
  return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
}

/* Makes the missing folders above `path`, which it changes only for a moment. Returns false if it cannot. */
bool okl_make_folders(char *path, mode_t mode);

#endif
