/* The environment and the working folder, as they were when a build was asked for. An application may change
 * both while the compile waits its turn, so library code reads them only through here. */
#ifndef OKL_BASE_SURROUNDINGS_H
#define OKL_BASE_SURROUNDINGS_H

#include <stdbool.h>

typedef struct okl_surroundings okl_surroundings;

/* Release the result with free. NULL if memory runs out, or the working folder has no name. */
okl_surroundings *okl_capture_surroundings(void);
/* Makes them the calling thread's, for the functions below; NULL brings back those of the process. */
void okl_adopt_surroundings(const okl_surroundings *surroundings);

char *const *okl_environment(void);
const char *okl_getenv(const char *name);
/* The same, but NULL for an empty one too. */
const char *okl_variable(const char *name);
/* Reads 1, 0, true, false and their kin. Returns false, leaving *out, for any other text. */
bool okl_read_flag_word(const char *text, bool *out);

/* NULL for that of the process. */
const char *okl_adopted_folder(void);

#endif
