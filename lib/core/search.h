/* Finds kernel files and the headers that they include. */
#ifndef OKL_CORE_SEARCH_H
#define OKL_CORE_SEARCH_H

#include "lib/base/file.h"
#include "okl/compiler.h"

/* The last file found. Start from zeros, set `folders`, and free text.bytes at the end. */
typedef struct okl_search {
  okl_strings folders; /* Tried after those of the environment. */
  okl_bytes text;
  char path[PATH_MAX];
} okl_search;

/* Looks in OCCA_KERNEL_PATH, then in the working folder. Returns 0 or an errno value. */
int okl_find_kernel_file(okl_search *search, const char *name);
/* What to add to the message about a kernel file that was not found; may be "". */
const char *okl_kernel_search_hint(const char *name);

/* Looks in OCCA_INCLUDE_PATH, the search's folders and the working folder, as OCCA does, and then beside the
 * including file. Its context is an okl_search. */
okl_include_reader okl_find_header;

#endif
