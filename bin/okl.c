/* okl: the table of commands, and the reading of their options. */
#include "bin/bundle.h"
#include "bin/cache.h"
#include "bin/check.h"
#include "bin/compile.h"
#include "bin/layout.h"
#include "bin/machine.h"
#include "bin/options.h"
#include "bin/run/run.h"
#include "bin/translate.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One command line. */
typedef struct request {
  kernel_options kernel;
  okl_json *device;
  const char *arch;
  bundle_options bundle;
  bool language, help;
  bool kernels, locks, yes; /* Of `clear`. */
  char **operands;          /* Ends with NULL. */
} request;

typedef struct command {
  const char *name, *operands, *summary;
  int fewest_operands, most_operands;
  bool (*run)(const request *asked);
  const char *letters, *options_help;
  const struct option *options;
  /* In place of `run`: for one that takes nothing, and for one that reads its own options. */
  bool (*print)(void);
  int (*main)(const char *name, int count, char **words);
} command;

/* ---- From a request to each command ---- */

static bool version(const request *asked) {
  puts(asked->language ? "2.0.0" : okl_version());
  return true;
}

static bool compile(const request *asked) {
  return compile_kernels(&(compile_order){asked->operands[0], asked->operands + 1, asked->device,
                                          asked->kernel.properties, asked->arch});
}

static bool bundle(const request *asked) {
  return run_bundle_action(&asked->bundle, asked->kernel.properties, asked->operands);
}

static bool cache(const request *asked) { return run_cache_action(asked->operands[0], asked->operands[1]); }

/* A lock ends with its process, so none is ever left to clear. */
static bool clear(const request *asked) {
  if (!asked->kernels) return asked->locks || fail("clear needs --all, --kernels or --locks");
  return (asked->yes || confirm_clearing()) && check(okl_cache_clear());
}

/* ---- The table of commands, from which help and completion are made ---- */

enum { OPTION_ARCH = 256, OPTION_OKL };
#define LAST_OPTIONS {"help", no_argument, NULL, 'h'}, {0}

static const struct option no_options[] = {LAST_OPTIONS};
static const struct option version_options[] = {{"okl", no_argument, NULL, OPTION_OKL}, LAST_OPTIONS};
static const struct option compile_options[] = {{"mode", required_argument, NULL, 'm'},
                                                {"device-props", required_argument, NULL, 'd'},
                                                {"arch", required_argument, NULL, OPTION_ARCH},
                                                KERNEL_OPTIONS,
                                                LAST_OPTIONS};
static const char compile_help[] =
    "  -m, --mode MODE            the back end (default: that of the best device present)\n"
    "  -d, --device-props JSON    add device properties\n"
    "      --arch ARCH            for this GPU, such as sm_90, gfx90a or spir64, which need not be\n"
    "                             present\n" KERNEL_OPTIONS_HELP;

static const struct option bundle_long_options[] = {{"output", required_argument, NULL, 'o'},
                                                    {"for", required_argument, NULL, 'f'},
                                                    KERNEL_OPTIONS,
                                                    LAST_OPTIONS};

static const struct option clear_options[] = {{"all", no_argument, NULL, 'a'},
                                              {"kernels", no_argument, NULL, 'a'},
                                              {"locks", no_argument, NULL, 'l'},
                                              {"yes", no_argument, NULL, 'y'},
                                              LAST_OPTIONS};
static const char clear_help[] = "  -a, --all, --kernels       remove the cached kernels\n"
                                 "  -l, --locks                do nothing: a lock ends with its process\n"
                                 "  -y, --yes                  do not ask first\n";

static bool autocomplete(const request *asked);

static const command commands[] = {
    {"info", "", "Lists the devices and compilers, and why a back end is missing.", 0, 0, NULL, "h", "",
     .options = no_options, .print = print_info},
    {"modes", "", "Lists the modes that have a device here.", 0, 0, NULL, "h", "", .options = no_options,
     .print = print_present_modes},
    {"env", "", "Lists the environment variables that are read, with their values.", 0, 0, NULL, "h", "",
     .options = no_options, .print = print_variables},
    {"version", "", "Prints the version.", 0, 0, version, "h",
     "      --okl                  that of the language, not the library\n", .options = version_options},
    {"translate", .summary = "Prints the source that a file's kernels become.", .options = translate_options,
     .main = run_translate},
    {"check", .summary = "Prints the errors and warnings of files, for editors and CI.",
     .options = check_options, .main = run_check},
    {"run", .summary = "Launches a kernel on .npy files or generated data; times, compares and tunes it.",
     .options = run_options, .main = run_kernel},
    {"layout", .summary = "Evaluates an expression of the layout algebra, and prints or draws it.",
     .options = layout_options, .main = run_layout},
    {"compile", " FILE KERNEL...", "Compiles kernels into the cache, and prints their binaries' paths.", 2,
     INT32_MAX, compile, KERNEL_LETTERS "m:d:h", compile_help, .options = compile_options},
    {"bundle", " ACTION FILE...", "Builds, lists or verifies a bundle of compiled kernels.", 2, INT32_MAX,
     bundle, KERNEL_LETTERS "o:f:h", BUNDLE_HELP KERNEL_OPTIONS_HELP, .options = bundle_long_options},
    {"cache", " ACTION", "Lists, shows, verifies or clears the cache's entries.", 1, 2, cache, "h",
     CACHE_ACTIONS_HELP, .options = no_options},
    {"clear", "", "Clears the cache, after asking.", 0, 0, clear, "alyh", clear_help,
     .options = clear_options},
    {"autocomplete", " bash", "Prints the script that completes this command in a shell.", 1, 1, autocomplete,
     "h", "", .options = no_options},
};
#define each_command(c) for (const command *c = commands; c < commands + COUNT_OF(commands); ++c)

static bool autocomplete(const request *asked) {
  if (strcmp(asked->operands[0], "bash") != 0)
    return fail("completion is for bash, not '%s'", asked->operands[0]);
  fputs("_okl() {\n  local words\n  case $COMP_CWORD,${COMP_WORDS[1]},$3 in\n    1,*) words='--help", stdout);
  each_command(c) printf(" %s", c->name);
  fputs("' ;;\n    *,autocomplete,*) words=bash ;;\n    2,cache,cache) words='" CACHE_ACTIONS
        "' ;;\n    2,bundle,bundle) words='" BUNDLE_ACTIONS "' ;;\n    *,-m | *,--mode) words='",
        stdout);
  for (int i = 0; okl_mode_at(i); ++i) printf(" %s", okl_mode_at(i));
  fputs("' ;;\n", stdout);
  each_command(c) {
    printf("    *,%s,*) [[ $2 == -* ]] && words='", c->name);
    for (const struct option *option = c->options; option->name; ++option) printf(" --%s", option->name);
    fputs("' ;;\n", stdout);
  }
  printf("  esac\n  COMPREPLY=($(compgen -W \"$words\" -- \"$2\"))\n}\ncomplete -o default -F _okl %s\n",
         program_invocation_short_name);
  return true;
}

static bool print_overview(FILE *out) {
  fprintf(out, "Usage: %s COMMAND [OPTION]...\n\n", program_invocation_short_name);
  each_command(c) fprintf(out, "  %-14s%s\n", c->name, c->summary);
  fputs("\nEach command takes --help.\n", out);
  return out == stdout;
}

static bool print_help(const command *c) {
  printf("Usage: %s %s [OPTION]...%s\n%s\n\n%s  -h, --help                 print this help\n",
         program_invocation_short_name, c->name, c->operands, c->summary, c->options_help);
  return true;
}

static bool apply_option(request *asked, int option, char *argument) {
  switch (option) {
  case 'm': return check(okl_json_set_string(asked->device, "mode", argument));
  case 'd': return add_properties(asked->device, "--device-props", argument);
  case 'o': asked->bundle.output = argument; return true;
  case 'f': return add_bundle_target(&asked->bundle, argument);
  case 'a': asked->kernels = true; return true;
  case 'l': asked->locks = true; return true;
  case 'y': asked->yes = true; return true;
  case 'h': asked->help = true; return true;
  case OPTION_ARCH: asked->arch = argument; return true;
  case OPTION_OKL: asked->language = true; return true;
  case '?': return false; /* getopt has named the fault. */
  default: return apply_kernel_option(&asked->kernel, option, argument);
  }
}

static int run_main(const command *c, int count, char **words) {
  char name[2 * NAME_MAX];
  snprintf(name, sizeof name, "%s %s", program_invocation_short_name, c->name);
  return c->main(name, count, words);
}

static bool run(const command *c, int count, char **words, request *asked) {
  if (!start_kernel_options(&asked->kernel, "") || !check(okl_json_new(OKL_JSON_OBJECT, &asked->device)))
    return false;
  for (int option; (option = getopt_long(count, words, c->letters, c->options, NULL)) != -1;)
    if (!apply_option(asked, option, optarg)) return false;
  if (asked->help) return print_help(c);
  asked->operands = words + optind;
  if (count - optind < c->fewest_operands) return fail("%s needs%s", c->name, c->operands);
  if (count - optind > c->most_operands)
    return fail("%s does not take '%s'", c->name, asked->operands[c->most_operands]);
  return c->print ? c->print() : settle_kernel_options(&asked->kernel) && c->run(asked);
}

static int dispatch(int count, char **words, request *asked) {
  if (count < 2) return exit_status(print_overview(stderr));
  const char *name = words[1];
  if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0) return exit_status(print_overview(stdout));
  if (strcmp(name, "--version") == 0) return exit_status(version(asked));
  words[1] = program_invocation_short_name; /* For getopt's messages. */
  each_command(c) {
    if (strcmp(name, c->name) == 0)
      return c->main ? run_main(c, count - 1, words + 1) : exit_status(run(c, count - 1, words + 1, asked));
  }
  return exit_status(fail("there is no command '%s'; try '%s --help'", name, program_invocation_short_name));
}

int main(int count, char **words) {
  request asked = {0};
  int status = dispatch(count, words, &asked);
  free_kernel_options(&asked.kernel);
  okl_json_free(asked.device);
  return conclude(status);
}
