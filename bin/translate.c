/* Prints the source that an OKL file becomes. Every option ends up as a kernel property. */
#include "bin/translate.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Prints the source that the OKL kernels in FILE become.\n"
    "\n"
    "  -m, --mode MODE            the back end to translate for: Serial (default), OpenMP, CUDA, HIP,\n"
    "                             OpenCL, dpcpp (SYCL) or Metal\n" KERNEL_OPTIONS_HELP
    "      --kernel NAME          translate only this kernel\n"
    "      --vector[=TARGET]      print the vector form, for native (default), avx512, avx2, sse2 or neon\n"
    "      --explain              say what is vectorised in each @inner loop, instead of printing source\n"
    "  -l, --launcher             print the host launcher of a GPU mode\n"
    "  -v, --verbose              begin with a comment that lists the file and its properties\n"
    "  -h, --help                 print this help\n"
    "      --version              print the version\n";

typedef struct options {
  const char *command, *path, *mode, *kernel;
  kernel_options given;
  bool explain, verbose, help, version;
} options;

static bool ask_for_vectors(okl_json *properties, const char *target) {
  return check(okl_json_set_boolean(properties, "okl/vectorize", true)) &&
         (!target || check(okl_json_set_string(properties, "okl/cpu", target)));
}

enum { OPTION_KERNEL = 256, OPTION_VECTOR, OPTION_EXPLAIN, OPTION_VERSION };

const struct option translate_options[] = {{"mode", required_argument, NULL, 'm'},
                                           KERNEL_OPTIONS,
                                           {"launcher", no_argument, NULL, 'l'},
                                           {"verbose", no_argument, NULL, 'v'},
                                           {"help", no_argument, NULL, 'h'},
                                           {"kernel", required_argument, NULL, OPTION_KERNEL},
                                           {"vector", optional_argument, NULL, OPTION_VECTOR},
                                           {"explain", no_argument, NULL, OPTION_EXPLAIN},
                                           {"version", no_argument, NULL, OPTION_VERSION},
                                           {0}};

static bool apply_option(options *chosen, int option, char *argument) {
  switch (option) {
  case 'm': chosen->mode = argument; return true;
  case 'D':
  case 'I':
  case 'k': return apply_kernel_option(&chosen->given, option, argument);
  case 'l': return check(okl_json_set_boolean(chosen->given.overrides, "okl/launcher", true));
  case 'v': chosen->verbose = true; return true;
  case 'h': chosen->help = true; return true;
  case OPTION_KERNEL: chosen->kernel = argument; return true;
  case OPTION_VECTOR: return ask_for_vectors(chosen->given.overrides, argument);
  case OPTION_EXPLAIN: chosen->explain = true; return ask_for_vectors(chosen->given.overrides, NULL);
  case OPTION_VERSION: chosen->version = true; return true;
  default:
    fprintf(stderr, "Try '%s --help'.\n", chosen->command);
    return false; /* getopt has named the fault. */
  }
}

static bool read_options(int count, char **words, options *chosen) {
  if (!start_kernel_options(&chosen->given, "okl: {vectorize: false}")) return false;
  for (int option;
       (option = getopt_long(count, words, KERNEL_LETTERS "m:lvh", translate_options, NULL)) != -1;)
    if (!apply_option(chosen, option, optarg)) return false;
  if (chosen->help || chosen->version) return true;
  if (optind == count) return fail("no file is given; try '%s --help'", chosen->command);
  if (optind + 1 < count)
    return fail("expected one file, but got '%s' and '%s'", words[optind], words[optind + 1]);
  chosen->path = words[optind];
  return settle_kernel_options(&chosen->given);
}

/* As JSON in line comments, which no file name or property can end early. */
static bool print_summary(const options *chosen) {
  okl_json *summary;
  char *text = NULL;
  bool made = check(okl_json_new(OKL_JSON_OBJECT, &summary)) &&
              check(okl_json_set_string(summary, "file", chosen->path)) &&
              check(okl_json_set_string(summary, "mode", chosen->mode)) &&
              check(okl_json_set_string(summary, "version", okl_version())) &&
              check(okl_json_set(summary, "kernel_properties", chosen->given.properties)) &&
              check(okl_json_print(summary, 2, &text));
  for (char *rest = text, *line; (line = strsep(&rest, "\n"));) printf("// %s\n", line);
  free(text);
  okl_json_free(summary);
  return made;
}

static bool translate(const options *chosen) {
  okl_listing *listing;
  okl_input input = {.path = chosen->path};
  if (!check(okl_listing_new(chosen->mode, input, chosen->kernel, chosen->given.properties, &listing)))
    return false;
  fputs(listing->warnings, stderr);
  bool printed = !chosen->verbose || print_summary(chosen);
  if (printed) fputs(chosen->explain ? listing->explanation : listing->source, stdout);
  okl_listing_free(listing);
  return printed;
}

static bool run(const options *chosen) {
  if (chosen->help) printf("Usage: %s [OPTION]... FILE\n%s", chosen->command, usage);
  else if (chosen->version) printf("%s %s\n", chosen->command, okl_version());
  else return translate(chosen);
  return true;
}

int run_translate(const char *name, int count, char **words) {
  options chosen = {.command = name, .mode = "Serial"};
  bool succeeded = read_options(count, words, &chosen) && run(&chosen);
  free_kernel_options(&chosen.given);
  return exit_status(succeeded);
}
