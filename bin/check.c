/* `okl check`: translates files for their errors and warnings alone. */
#include "bin/check.h"

#include "bin/diagnostics.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const char usage[] =
    "Prints the errors and warnings of every kernel in each FILE, and fails if there is an error.\n"
    "It needs no device or compiler. The FILE - is standard input.\n"
    "\n"
    "  -m, --mode MODE[,MODE]...  the back ends to check for (default: all but Metal)\n" KERNEL_OPTIONS_HELP
    "      --stdin-name FILE      call standard input this, and look for its headers beside that\n"
    "      --format FORM          text (default), gnu (one line each, with no source) or json\n"
    "      --werror               make warnings errors\n"
    "  -h, --help                 print this help\n";

enum { OPTION_STDIN_NAME = 256, OPTION_FORMAT, OPTION_WERROR };

const struct option check_options[] = {{"mode", required_argument, NULL, 'm'},
                                       KERNEL_OPTIONS,
                                       {"stdin-name", required_argument, NULL, OPTION_STDIN_NAME},
                                       {"format", required_argument, NULL, OPTION_FORMAT},
                                       {"werror", no_argument, NULL, OPTION_WERROR},
                                       {"help", no_argument, NULL, 'h'},
                                       {0}};

typedef struct options {
  const char *command, *stdin_name;
  kernel_options given;
  mode_list modes;
  diagnostic_form form;
  bool werror, help;
} options;

static bool choose_form(options *chosen, const char *name) {
  static const char *const names[] = {[WITH_EXCERPTS] = "text", [ONE_LINE_EACH] = "gnu", [AS_JSON] = "json"};
  for (chosen->form = WITH_EXCERPTS; chosen->form <= AS_JSON; ++chosen->form)
    if (strcmp(name, names[chosen->form]) == 0) return true;
  return fail("--format takes text, gnu or json, not '%s'", name);
}

static bool apply_option(options *chosen, int option, char *argument) {
  switch (option) {
  case 'm': return add_modes(&chosen->modes, argument, NULL);
  case 'h': chosen->help = true; return true;
  case OPTION_STDIN_NAME: chosen->stdin_name = argument; return true;
  case OPTION_FORMAT: return choose_form(chosen, argument);
  case OPTION_WERROR: chosen->werror = true; return true;
  case '?': return false; /* getopt has named the fault. */
  default: return apply_kernel_option(&chosen->given, option, argument);
  }
}

static bool read_options(int count, char **words, options *chosen) {
  if (!start_kernel_options(&chosen->given, "")) return false;
  for (int option; (option = getopt_long(count, words, KERNEL_LETTERS "m:h", check_options, NULL)) != -1;)
    if (!apply_option(chosen, option, optarg)) return false;
  if (chosen->help) return true;
  if (optind == count) return fail("no file is given; try '%s --help'", chosen->command);
  return (chosen->modes.count || add_modes(&chosen->modes, (char[]){"all"}, NULL)) &&
         check(okl_json_set_boolean(chosen->given.overrides, "okl/color", false)) &&
         settle_kernel_options(&chosen->given);
}

static bool check_in_mode(const options *chosen, okl_input input, int mode, diagnostics *found) {
  okl_listing *listing;
  okl_status status =
      okl_listing_new(chosen->modes.names[mode], input, NULL, chosen->given.properties, &listing);
  bool added = status == OKL_OK             ? add_messages(found, listing->warnings, mode)
               : status == OKL_ERROR_SOURCE ? add_messages(found, okl_error_message(), mode)
               : status == OKL_ERROR_FILE   ? add_file_error(found, input.path, okl_error_message(), mode)
                                            : check(status);
  okl_listing_free(listing);
  return added;
}

static bool check_input(const options *chosen, okl_input input, diagnostics *found) {
  for (int mode = 0; mode < chosen->modes.count; ++mode)
    if (!check_in_mode(chosen, input, mode, found)) return false;
  return true;
}

static bool check_standard_input(const options *chosen, diagnostics *found) {
  enum { MOST_BYTES = 64 << 20 }; /* The library's limit. Only the pages that get filled cost anything. */
  char *text = malloc(MOST_BYTES + 2);
  if (!text) return fail("out of memory");
  size_t length = fread(text, 1, MOST_BYTES + 1, stdin);
  text[length] = '\0';
  bool checked = ferror(stdin)           ? fail("cannot read standard input: %s", strerror(errno))
                 : length > MOST_BYTES   ? fail("standard input is larger than %d MiB", MOST_BYTES >> 20)
                 : strlen(text) < length ? fail("standard input has a zero byte; it must be text in UTF-8")
                                         : check_input(chosen, (okl_input){chosen->stdin_name, text}, found);
  free(text);
  return checked;
}

static bool check_files(const options *chosen, char **paths) {
  diagnostics found = {.modes = &chosen->modes, .warnings_are_errors = chosen->werror};
  bool checked = true;
  for (; checked && *paths; ++paths)
    checked = strcmp(*paths, "-") == 0 ? check_standard_input(chosen, &found)
                                       : check_input(chosen, (okl_input){.path = *paths}, &found);
  checked = checked && print_diagnostics(&found, chosen->form) && found.error_count == 0;
  free_diagnostics(&found);
  return checked;
}

int run_check(const char *name, int count, char **words) {
  options chosen = {.command = name, .stdin_name = "<stdin>"};
  bool succeeded = read_options(count, words, &chosen);
  if (succeeded && chosen.help) printf("Usage: %s [OPTION]... FILE...\n%s", name, usage);
  else if (succeeded) succeeded = check_files(&chosen, words + optind);
  free_kernel_options(&chosen.given);
  return exit_status(succeeded);
}
