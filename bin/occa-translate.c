/* occa-translate: prints the source that an OKL file becomes. Every option ends up as a kernel property. */
#include "okl.h"

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: occa-translate [OPTION]... FILE\n"
    "Prints the source that the OKL kernels in FILE become.\n"
    "\n"
    "  -m, --mode MODE            the back end to translate for (default: Serial)\n"
    "  -D, --define NAME[=VALUE]  define a macro; with no value it is empty\n"
    "  -I, --include-path DIR     look for headers in DIR\n"
    "  -k, --kernel-props JSON    add kernel properties\n"
    "      --kernel NAME          translate only this kernel\n"
    "      --vector[=TARGET]      print the vector form, for native (default), avx512, avx2, sse2 or neon\n"
    "      --explain              say what is vectorised in each @inner loop, instead of printing source\n"
    "  -l, --launcher             print the host launcher of a GPU mode\n"
    "  -v, --verbose              begin with a comment that lists the file and its properties\n"
    "  -h, --help                 print this help\n"
    "      --version              print the version\n";

typedef struct options {
  const char *path, *mode, *kernel;
  okl_json *properties; /* From -k. */
  okl_json *overrides;  /* From the other options, which win wherever they stand. */
  bool explain, verbose, help, version;
} options;

__attribute__((format(printf, 1, 2))) static bool fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("occa-translate: error: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  return false;
}

static bool check(okl_status status) {
  if (status == OKL_OK) return true;
  const char *message = okl_error_message();
  if (status != OKL_ERROR_SOURCE) return fail("%s", message);
  /* These messages begin with their own file and line. */
  size_t length = strlen(message);
  fprintf(stderr, "%s%s", message, length && message[length - 1] == '\n' ? "" : "\n");
  return false;
}

static bool add_define(okl_json *properties, char *definition) {
  char *value = definition + strcspn(definition, "=");
  if (*value) *value++ = '\0';
  if (!*definition || strchr(definition, '/'))
    return fail("'%s' is not a valid name for a define", definition);
  okl_json *defines;
  return check(okl_json_make(properties, "defines", &defines)) &&
         check(okl_json_set_string(defines, definition, value));
}

static bool add_include_path(okl_json *properties, const char *folder) {
  okl_json *paths, *item;
  return check(okl_json_make(properties, "okl/include_paths", &paths)) &&
         check(okl_json_insert(paths, okl_json_size(paths), &item)) &&
         check(okl_json_set_string(item, NULL, folder));
}

static bool add_properties(okl_json *properties, const char *text) {
  okl_json *layer;
  if (okl_json_parse(text, &layer) != OKL_OK) return fail("in --kernel-props: %s", okl_error_message());
  bool added = okl_json_kind_of(layer) == OKL_JSON_OBJECT ? check(okl_json_merge(properties, layer))
                                                          : fail("--kernel-props takes a JSON object");
  okl_json_free(layer);
  return added;
}

static bool ask_for_vectors(okl_json *properties, const char *target) {
  return check(okl_json_set_boolean(properties, "okl/vectorize", true)) &&
         (!target || check(okl_json_set_string(properties, "okl/cpu", target)));
}

enum { OPTION_KERNEL = 256, OPTION_VECTOR, OPTION_EXPLAIN, OPTION_VERSION };

static bool apply_option(options *chosen, int option, char *argument) {
  switch (option) {
  case 'm': chosen->mode = argument; return true;
  case 'D': return add_define(chosen->overrides, argument);
  case 'I': return add_include_path(chosen->overrides, argument);
  case 'k': return add_properties(chosen->properties, argument);
  case 'l': return fail("--launcher is for GPU modes, which this version does not translate for");
  case 'v': chosen->verbose = true; return true;
  case 'h': chosen->help = true; return true;
  case OPTION_KERNEL: chosen->kernel = argument; return true;
  case OPTION_VECTOR: return ask_for_vectors(chosen->overrides, argument);
  case OPTION_EXPLAIN: chosen->explain = true; return ask_for_vectors(chosen->overrides, NULL);
  case OPTION_VERSION: chosen->version = true; return true;
  default: fputs("Try 'occa-translate --help'.\n", stderr); return false; /* getopt has named the fault. */
  }
}

/* Merging replaces an array, so the folders from -k first join those from -I. */
static bool apply_overrides(options *chosen) {
  const okl_json *paths = okl_json_find(chosen->properties, "okl/include_paths");
  if (okl_json_kind_of(paths) == OKL_JSON_ARRAY && okl_json_find(chosen->overrides, "okl/include_paths"))
    for (const okl_json *path = okl_json_at(paths, 0); path; path = okl_json_next(path))
      if (!add_include_path(chosen->overrides, okl_json_text(path, ""))) return false;
  return check(okl_json_merge(chosen->properties, chosen->overrides));
}

static bool read_options(int count, char **words, options *chosen) {
  static const struct option long_options[] = {{"mode", required_argument, NULL, 'm'},
                                               {"define", required_argument, NULL, 'D'},
                                               {"include-path", required_argument, NULL, 'I'},
                                               {"kernel-props", required_argument, NULL, 'k'},
                                               {"launcher", no_argument, NULL, 'l'},
                                               {"verbose", no_argument, NULL, 'v'},
                                               {"help", no_argument, NULL, 'h'},
                                               {"kernel", required_argument, NULL, OPTION_KERNEL},
                                               {"vector", optional_argument, NULL, OPTION_VECTOR},
                                               {"explain", no_argument, NULL, OPTION_EXPLAIN},
                                               {"version", no_argument, NULL, OPTION_VERSION},
                                               {0}};
  if (!check(okl_json_parse("okl: {vectorize: false}", &chosen->properties)) ||
      !check(okl_json_new(OKL_JSON_OBJECT, &chosen->overrides)))
    return false;
  for (int option; (option = getopt_long(count, words, "m:D:I:k:lvh", long_options, NULL)) != -1;)
    if (!apply_option(chosen, option, optarg)) return false;
  if (chosen->help || chosen->version) return true;
  if (optind == count) return fail("no file is given; try 'occa-translate --help'");
  if (optind + 1 < count)
    return fail("expected one file, but got '%s' and '%s'", words[optind], words[optind + 1]);
  chosen->path = words[optind];
  return apply_overrides(chosen);
}

/* As JSON in line comments, which no file name or property can end early. */
static bool print_summary(const options *chosen) {
  okl_json *summary;
  char *text = NULL;
  bool made = check(okl_json_new(OKL_JSON_OBJECT, &summary)) &&
              check(okl_json_set_string(summary, "file", chosen->path)) &&
              check(okl_json_set_string(summary, "mode", chosen->mode)) &&
              check(okl_json_set_string(summary, "version", okl_version())) &&
              check(okl_json_set(summary, "kernel_properties", chosen->properties)) &&
              check(okl_json_print(summary, 2, &text));
  for (char *rest = text, *line; (line = strsep(&rest, "\n"));) printf("// %s\n", line);
  free(text);
  okl_json_free(summary);
  return made;
}

static bool translate(const options *chosen) {
  okl_listing *listing;
  okl_input input = {.path = chosen->path};
  if (!check(okl_listing_new(chosen->mode, input, chosen->kernel, chosen->properties, &listing)))
    return false;
  fputs(listing->warnings, stderr);
  bool printed = !chosen->verbose || print_summary(chosen);
  if (printed) fputs(chosen->explain ? listing->explanation : listing->source, stdout);
  okl_listing_free(listing);
  return printed;
}

static bool run(const options *chosen) {
  if (chosen->help) fputs(usage, stdout);
  else if (chosen->version) printf("occa-translate %s\n", okl_version());
  else if (!translate(chosen)) return false;
  return (fflush(stdout) == 0 && !ferror(stdout)) || fail("cannot write the output: %s", strerror(errno));
}

int main(int count, char **words) {
  options chosen = {.mode = "Serial"};
  bool succeeded = read_options(count, words, &chosen) && run(&chosen);
  okl_json_free(chosen.properties);
  okl_json_free(chosen.overrides);
  return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
