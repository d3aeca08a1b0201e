/* Finds the headers that native source asks for, with no preprocessor: whatever the conditions and comments
 * around them. A key that covers them all covers too much, and never too little. */
#ifndef OKL_CORE_INCLUDES_H
#define OKL_CORE_INCLUDES_H

#include "lib/core/build.h"

/* An #include, #include_next, __has_include or __has_include_next. */
typedef struct okl_inclusion {
  const char *name; /* NULL if a macro gives it. */
  bool is_quoted, is_next, is_question;
} okl_inclusion;
typedef OKL_LIST(okl_inclusion) okl_inclusions;

okl_inclusions okl_find_inclusions(okl_arena *arena, const char *text);
/* Passes the blanks, splices and comments that may stand within a directive. */
const char *okl_skip_directive_blanks(const char *at);
/* The file's text, until the build reads another header; NULL if it cannot be read. */
const char *okl_header_text(okl_build *build, const char *path);
/* With its last slash, or ".". */
const char *okl_folder_of(okl_arena *arena, const char *path);

/* Where a native kernel's headers are looked for, expanded and in the order of okl_find_header. The last
 * OKL_IMPLIED_FOLDERS are those that nobody named: the working folder, and the file's own. */
enum { OKL_IMPLIED_FOLDERS = 2 };
okl_words okl_header_folders(okl_build *build);
/* Adds the folders of a colon-separated variable, expanded. */
void okl_add_listed_folders(okl_arena *arena, const char *variable, okl_words *folders);

#endif
