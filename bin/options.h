/* What the commands share: errors, and the options that become kernel properties. A function that returns
 * false has printed why. */
#ifndef OKL_BIN_OPTIONS_H
#define OKL_BIN_OPTIONS_H

#include "okl.h"

#include <getopt.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

bool fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
bool check(okl_status status);
static inline int exit_status(bool succeeded) { return succeeded ? EXIT_SUCCESS : EXIT_FAILURE; }
/* Flushes standard output, and gives main's result. */
int conclude(int status);

/* "CUDA" for sm_90, "HIP" for gfx90a, "dpcpp" for spir64, and NULL for what names no GPU. */
const char *mode_of_gpu(const char *arch);

/* Modes in the order in which they were named, each once. */
enum { MOST_MODES = 16 };
typedef struct mode_list {
  const char *names[MOST_MODES];
  int count;
} mode_list;
/* Adds those of a comma-separated list, in which "all" is each for which `is_wanted` holds. If that is NULL,
 * the modes only translate, and Metal may be named too. */
bool add_modes(mode_list *list, char *names, bool (*is_wanted)(const char *mode));

/* Splits NAME=VALUE at the sign. Returns VALUE, or NULL if there is no sign. */
char *split_assignment(char *text);

/* Lays the JSON object `text`, the value of `option`, over `properties`. */
bool add_properties(okl_json *properties, const char *option, const char *text);

typedef struct kernel_options {
  okl_json *properties; /* From -k. */
  okl_json *overrides;  /* From the other options, which win wherever they stand. */
} kernel_options;

/* clang-format off */
#define KERNEL_LETTERS "D:I:k:"
#define KERNEL_OPTIONS \
  {"define", required_argument, NULL, 'D'}, \
  {"include-path", required_argument, NULL, 'I'}, \
  {"kernel-props", required_argument, NULL, 'k'}
#define KERNEL_OPTIONS_HELP \
  "  -D, --define NAME[=VALUE]  define a macro; with no value it is empty\n" \
  "  -I, --include-path DIR     look for headers in DIR\n" \
  "  -k, --kernel-props JSON    add kernel properties\n"
/* clang-format on */

/* Start from zeros. `defaults` is JSON text. */
bool start_kernel_options(kernel_options *options, const char *defaults);
/* `letter` is one of KERNEL_LETTERS. */
bool apply_kernel_option(kernel_options *options, int letter, char *argument);
/* Leaves the result in options->properties. */
bool settle_kernel_options(kernel_options *options);
void free_kernel_options(kernel_options *options);

#endif
