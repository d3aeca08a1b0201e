/* Whole files, and the paths that users write. These return errno values and set no message. */
#ifndef OKL_CORE_FILE_H
#define OKL_CORE_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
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
/* Makes the missing folders above `path`, which it changes only for a moment. Returns false if it cannot. */
bool okl_make_folders(char *path, mode_t mode);

/* Copies a path, expanding a leading occa://LIBRARY or ~, and each $NAME or ${NAME} that is set. A path that
 * exists as it is written stays so. Returns false if the result does not fit. */
bool okl_expand_path(const char *written, char out[PATH_MAX]);
/* Joins with a slash, unless `folder` is empty. Returns false if the result does not fit. */
bool okl_join_path(const char *folder, const char *name, char out[PATH_MAX]);
/* Takes the next folder of a colon-separated list, which may be NULL. Returns false at the end. */
bool okl_next_folder(const char **list, char out[PATH_MAX]);

/* Where the plug-in `name` would be: beside libokl. Returns false if that cannot be told. */
bool okl_plugin_path(const char *name, char out[PATH_MAX]);

/* Returns NULL for a variable that is unset or empty. */
const char *okl_variable(const char *name);

#endif
