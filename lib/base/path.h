/* Paths, and those that users write. These set no message. */
#ifndef OKL_BASE_PATH_H
#define OKL_BASE_PATH_H

#include <limits.h>
#include <stdbool.h>

/* Copies a path, expanding a leading occa://LIBRARY or ~, and each $NAME or ${NAME} that is set. A path that
 * exists as it is written stays so. Returns false if the result does not fit. */
bool okl_expand_path(const char *written, char out[PATH_MAX]);
/* Joins with a slash, unless `folder` is empty. Returns false if the result does not fit. */
bool okl_join_path(const char *folder, const char *name, char out[PATH_MAX]);
/* Takes the next folder of a colon-separated list, which may be NULL. Returns false at the end. */
bool okl_next_folder(const char **list, char out[PATH_MAX]);

/* Makes a relative path absolute, if it can. */
void okl_anchor_path(char path[PATH_MAX]);
/* Whether the path begins with occa://. After expansion, that means its library is unknown. */
bool okl_names_library(const char *path);

#endif
