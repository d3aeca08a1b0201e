/* The compiler's messages from many translations, each once. A function that returns false has printed why.
 */
#ifndef OKL_BIN_DIAGNOSTICS_H
#define OKL_BIN_DIAGNOSTICS_H

#include "bin/options.h"

typedef enum diagnostic_form { WITH_EXCERPTS, ONE_LINE_EACH, AS_JSON } diagnostic_form;

/* Start from zeros, and set the first two. */
typedef struct diagnostics {
  const mode_list *modes;
  bool warnings_are_errors;
  int error_count;
  struct diagnostic *first, *last;
  void *by_heading; /* A tree of <search.h>. */
} diagnostics;

/* `messages` are the library's, with no colour, from the mode numbered `mode`. */
bool add_messages(diagnostics *all, const char *messages, int mode);
/* An error that concerns a whole file. */
bool add_file_error(diagnostics *all, const char *path, const char *text, int mode);
bool print_diagnostics(const diagnostics *all, diagnostic_form form);
void free_diagnostics(diagnostics *all);

#endif
