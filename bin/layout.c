/* okl layout: evaluates expressions of the layout algebra, and prints or draws them. */
#include "bin/layout.h"

#include "okl/layout.h"

#include <stdio.h>

const struct option layout_options[] = {{"svg", no_argument, NULL, 's'},
                                        {"threads", required_argument, NULL, 't'},
                                        {"quiet", no_argument, NULL, 'q'},
                                        {"help", no_argument, NULL, 'h'},
                                        {0}};

static const char usage[] =
    "Evaluates each expression, such as 'zipped_divide((4,9), (2,3))', and prints a layout as a table.\n\n"
    "  -s, --svg                  draw it as SVG instead\n"
    "  -t, --threads SHAPE        take it as a map from (thread, value) to a tile of that shape, such as "
    "'(16,8)'\n"
    "  -q, --quiet                print only the value\n"
    "  -h, --help                 print this help\n";

typedef struct options {
  bool svg, quiet, help;
  const char *tile;
} options;

static bool show(const options *chosen, const char *expression) {
  okl_layout value, tile;
  okl_layout_info info;
  if (!check(okl_layout_parse(expression, &value))) return false;
  if (chosen->tile && !check(okl_layout_parse(chosen->tile, &tile))) return false;
  bool is_drawn =
      chosen->svg || chosen->tile || (okl_layout_describe(&value, &info) == OKL_OK && info.has_strides);
  if (chosen->quiet || !is_drawn) {
    puts(okl_layout_print(&value, (char[OKL_LAYOUT_TEXT_BYTES]){0}));
    return true;
  }
  char *picture;
  if (okl_layout_draw(&value, chosen->tile ? &tile : NULL, chosen->svg ? OKL_LAYOUT_SVG : OKL_LAYOUT_TABLE,
                      &picture) != OKL_OK)
    return fail("%s; --quiet prints only the value", okl_error_message());
  fputs(picture, stdout);
  free(picture);
  return true;
}

static bool show_all(const char *name, const options *chosen, int count, char **expressions) {
  if (!count) return fail("no expression is given; try '%s --help'", name);
  if (chosen->svg && (count > 1 || chosen->quiet)) return fail("--svg takes one expression, and no --quiet");
  for (int i = 0; i < count; ++i)
    if (!show(chosen, expressions[i])) return false;
  return true;
}

int run_layout(const char *name, int count, char **words) {
  options chosen = {0};
  for (int option; (option = getopt_long(count, words, "st:qh", layout_options, NULL)) != -1;) {
    if (option == '?') return EXIT_FAILURE; /* getopt has named the fault. */
    if (option == 't') chosen.tile = optarg;
    chosen.svg |= option == 's';
    chosen.quiet |= option == 'q';
    chosen.help |= option == 'h';
  }
  if (chosen.help) printf("Usage: %s [OPTION]... EXPRESSION...\n%s", name, usage);
  return exit_status(chosen.help || show_all(name, &chosen, count - optind, words + optind));
}
