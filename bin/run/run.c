/* `okl run`: reads its options, runs a trial in each mode, and shows, compares and writes the results. */
#include "bin/run/run.h"

#include "bin/run/npy.h"
#include "bin/run/trial.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const char usage[] =
    "Launches KERNEL, times it and shows what it wrote. Exits with 2 if results disagree.\n"
    "\n"
    "Each parameter gets a VALUE. For a number, vector or struct it is FILE.npy or NUMBER[,NUMBER]...; for "
    "a\n"
    "pointer it is one of these. A NUMBER or a size may be a sum of products, such as 3*n+1.\n"
    "  FILE.npy                   an array from NumPy\n"
    "  zeros:SHAPE                where SHAPE is SIZE[,SIZE]...\n"
    "  fill:SHAPE:NUMBER,...      these, over and over\n"
    "  ramp:SHAPE[:START[,STEP]]  by default 0, 1, 2, ...\n"
    "  random:SHAPE[:LOW,HIGH]    below HIGH; by default reals below 1, and integers that index the array\n"
    "  permutation:SHAPE          0, 1, 2, ... shuffled\n"
    "  list:NUMBER,...            just these\n"
    "  null                       a null pointer\n"
    "\n"
    "  -m, --mode MODE[,MODE]...  the back ends, or all that are present; each is compared with the first\n"
    "  -d, --device-props JSON    add device properties\n" KERNEL_OPTIONS_HELP
    "  -o, --output NAME=FILE     write what the first mode left in NAME, as .npy\n"
    "  -e, --expect NAME=FILE     compare NAME with this .npy file\n"
    "      --tolerance NUMBER     the relative difference that reals may have\n"
    "      --absolute NUMBER      the absolute difference that reals may have\n"
    "  -t, --tune NAME=VALUE,...  use the fastest of these values of a define\n"
    "      --check                run in check mode\n"
    "  -r, --repeat COUNT         time this many further launches (default: for 0.2 s)\n"
    "      --seed INTEGER         of the random data (default: 0)\n"
    "  -h, --help                 print this help\n";

enum { EXIT_DISAGREEMENT = 2, MOST_REPEATS = 100000000, NUMBERS_SHOWN = 8 };

/* ---- Options ---- */

enum { OPTION_TOLERANCE = 256, OPTION_ABSOLUTE, OPTION_CHECK, OPTION_SEED };

const struct option run_options[] = {{"mode", required_argument, NULL, 'm'},
                                     {"device-props", required_argument, NULL, 'd'},
                                     KERNEL_OPTIONS,
                                     {"output", required_argument, NULL, 'o'},
                                     {"expect", required_argument, NULL, 'e'},
                                     {"tolerance", required_argument, NULL, OPTION_TOLERANCE},
                                     {"absolute", required_argument, NULL, OPTION_ABSOLUTE},
                                     {"tune", required_argument, NULL, 't'},
                                     {"check", no_argument, NULL, OPTION_CHECK},
                                     {"repeat", required_argument, NULL, 'r'},
                                     {"seed", required_argument, NULL, OPTION_SEED},
                                     {"help", no_argument, NULL, 'h'},
                                     {0}};

/* Of --output or --expect. */
typedef struct result_file {
  const char *name, *path;
  bool is_expected;
  int index;           /* Of its parameter. */
  host_array contents; /* If it is expected. */
} result_file;

typedef struct options {
  const char *command;
  kernel_options given;
  okl_json *device;
  mode_list modes;
  result_file *files;
  int file_count;
  okl_tolerance tolerance;
  trial_order order;
  uint64_t seed;
  bool checks, help;
} options;

#define each_file(file, chosen)                                                                              \
  for (result_file *file = (chosen)->files; file < (chosen)->files + (chosen)->file_count; ++file)

static bool read_count(const char *option, const char *text, uint64_t most, uint64_t *out) {
  char *end;
  errno = 0;
  *out = strtoull(text, &end, 10);
  return (isdigit((unsigned char)*text) && !*end && !errno && *out <= most) ||
         fail("%s takes an integer from 0 to %ju, not '%s'", option, (uintmax_t)most, text);
}

static bool read_repeats(options *chosen, const char *text) {
  uint64_t count;
  bool read = read_count("--repeat", text, MOST_REPEATS, &count);
  chosen->order.repeats = (long)count;
  return read;
}

static bool read_tolerance(const char *text, double *out) {
  char *end;
  *out = strtod(text, &end);
  return (end > text && !*end && *out >= 0 && isfinite(*out)) ||
         fail("a tolerance is a number that is not negative, and '%s' is none", text);
}

static bool add_file(options *chosen, char *assignment, bool is_expected) {
  const char *path = split_assignment(assignment);
  chosen->files[chosen->file_count++] =
      (result_file){.name = assignment, .path = path, .is_expected = is_expected};
  return path || fail("%s takes NAME=FILE, not '%s'", is_expected ? "--expect" : "--output", assignment);
}

static bool add_tuned_define(options *chosen, char *assignment) {
  char *values = split_assignment(assignment);
  if (!values || !*values || !*assignment || strchr(assignment, '/'))
    return fail("--tune takes a define and its values, such as BLOCK=64,128");
  okl_json *lists, *list, *item;
  bool added = check(okl_json_make(chosen->given.overrides, "tune/defines", &lists)) &&
               check(okl_json_make(lists, assignment, &list));
  for (const char *value; added && (value = strsep(&values, ","));)
    added = check(okl_json_insert(list, SIZE_MAX, &item)) && check(okl_json_set_string(item, NULL, value));
  return added;
}

static bool is_present(const char *mode) { return okl_device_count(mode) > 0; }

static bool apply_option(options *chosen, int option, char *text) {
  switch (option) {
  case 'm': return add_modes(&chosen->modes, text, is_present);
  case 'd': return add_properties(chosen->device, "--device-props", text);
  case 'o':
  case 'e': return add_file(chosen, text, option == 'e');
  case 't': return add_tuned_define(chosen, text);
  case 'r': return read_repeats(chosen, text);
  case 'h': chosen->help = true; return true;
  case OPTION_TOLERANCE: return read_tolerance(text, &chosen->tolerance.relative);
  case OPTION_ABSOLUTE: return read_tolerance(text, &chosen->tolerance.absolute);
  case OPTION_CHECK: chosen->checks = true; return true;
  case OPTION_SEED: return read_count("--seed", text, UINT64_MAX, &chosen->seed);
  case '?': return false; /* getopt has named the fault. */
  default: return apply_kernel_option(&chosen->given, option, text);
  }
}

/* The options that the library also needs to know of. A device that is to check kernels opens on the CPU. */
static bool add_implied_properties(options *chosen) {
  okl_json *properties = chosen->given.overrides;
  okl_tolerance tolerance = chosen->tolerance;
  if (chosen->checks && chosen->order.repeats < 0) chosen->order.repeats = 0;
  return (!chosen->checks || check(okl_json_set_boolean(chosen->device, "kernel/okl/check", true))) &&
         (tolerance.relative < 0 ||
          check(okl_json_set_real(properties, "tune/tolerance", tolerance.relative))) &&
         (tolerance.absolute == 0 ||
          check(okl_json_set_real(properties, "tune/absolute_tolerance", tolerance.absolute)));
}

static bool read_options(int count, char **words, options *chosen) {
  if (!(chosen->files = calloc((size_t)count, sizeof *chosen->files))) return fail("out of memory");
  if (!start_kernel_options(&chosen->given, "") || !check(okl_json_new(OKL_JSON_OBJECT, &chosen->device)))
    return false;
  for (int option;
       (option = getopt_long(count, words, KERNEL_LETTERS "m:d:o:e:t:r:h", run_options, NULL)) != -1;)
    if (!apply_option(chosen, option, optarg)) return false;
  if (chosen->help) return true;
  if (count - optind < 2)
    return fail("run needs a file and a kernel's name; try '%s --help'", chosen->command);
  chosen->order.input.path = words[optind];
  chosen->order.name = words[optind + 1];
  chosen->order.properties = chosen->given.properties;
  return add_implied_properties(chosen) && settle_kernel_options(&chosen->given);
}

/* ---- Results ---- */

/* Before anything runs, so that a slip costs no time. */
static bool prepare_file(result_file *file, const argument_list *arguments) {
  const argument *named = find_argument(arguments, file->name);
  if (!named) return false;
  if (!named->parameter.is_memory || named->parameter.read_only || !named->value.data)
    return fail("'%s' holds no result: it is %s", file->name,
                named->value.data ? named->parameter.type : "null");
  file->index = (int)(named - arguments->items);
  if (!file->is_expected) return true;
  return read_argument_file(named, file->path, &file->contents) &&
         (file->contents.bytes == named->value.bytes ||
          fail("'%s' has %zu elements, but '%s' has %zu", file->path,
               file->contents.bytes / named->element.bytes, file->name,
               named->value.bytes / named->element.bytes));
}

static void show_result(const char *name, const host_array *result) {
  printf("%s =", name);
  number_cursor cursor = {.array = result};
  for (int i = 0; i < NUMBERS_SHOWN && next_number(&cursor); ++i)
    printf(is_real(cursor.scalar) ? " %Lg" : " %.0Lf", load_number(cursor.scalar, cursor.at));
  puts(next_number(&cursor) ? " ..." : result->bytes ? "" : " (empty)");
}

static void print_index(const host_array *array, const okl_difference *found) {
  size_t stride = array->bytes / array->element.bytes;
  putchar('[');
  for (int axis = 0; axis < array->rank; ++axis) {
    stride /= array->shape[axis];
    printf("%s%zu", axis ? ", " : "", found->index / stride % array->shape[axis]);
  }
  putchar(']');
  if (array->element.bytes > okl_dtype_bytes(part_of(array->element.runs->scalar)))
    printf(", number %zu", found->number);
}

static void print_difference(const host_array *actual, const okl_difference *found, const char *origin) {
  if (found->disagreements)
    printf("DISAGREES with %s in %zu number%s", origin, found->disagreements,
           found->disagreements == 1 ? "" : "s");
  else printf("agrees with %s", origin);
  printf("; the largest difference is %.3g, at ", found->largest);
  print_index(actual, found);
  printf(": %s in place of %s\n", found->actual, found->expected);
}

typedef struct comparison {
  const options *chosen;
  bool has_disagreed;
} comparison;

static bool compare(comparison *self, const trial *run, int index, const host_array *expected,
                    const char *origin) {
  const host_array *actual = &run->results[index];
  okl_difference found;
  if (!check(okl_compare(&actual->element, expected->data, actual->data, actual->bytes,
                         &self->chosen->tolerance, &found)))
    return false;
  self->has_disagreed |= found.disagreements > 0;
  printf("%s: %s ", mode_of(run), run->arguments->items[index].parameter.name);
  if (found.largest == 0) printf("is the same as in %s\n", origin);
  else print_difference(actual, &found, origin);
  return true;
}

static bool report(comparison *self, const trial *run, const trial *first) {
  bool reported = true;
  for (int i = 0; reported && i < run->arguments->count; ++i) {
    if (!run->results[i].data) continue;
    if (run == first) show_result(run->arguments->items[i].parameter.name, &run->results[i]);
    else reported = compare(self, run, i, &first->results[i], mode_of(first));
  }
  each_file(file, self->chosen) {
    if (!reported) break;
    if (file->is_expected) reported = compare(self, run, file->index, &file->contents, file->path);
    else if (run == first) reported = write_npy(file->path, &run->results[file->index]);
  }
  return reported;
}

/* ---- The modes ---- */

static bool open_mode(const options *chosen, int mode, trial *out) {
  return (!chosen->modes.count ||
          check(okl_json_set_string(chosen->device, "mode", chosen->modes.names[mode]))) &&
         open_trial(out, &chosen->order, chosen->device);
}

static int run_modes(const options *chosen, char **operands) {
  comparison verdict = {.chosen = chosen};
  trial first = {0};
  bool ran = open_mode(chosen, 0, &first);
  argument_list arguments = {.kernel = first.kernel, .seed = chosen->seed};
  ran = ran && make_arguments(&arguments, operands);
  each_file(file, chosen) ran = ran && prepare_file(file, &arguments);
  ran = ran && run_trial(&first, &arguments) && report(&verdict, &first, &first);
  release_memory(&first);
  for (int mode = 1; ran && mode < chosen->modes.count; ++mode) {
    trial other = {0};
    ran =
        open_mode(chosen, mode, &other) && run_trial(&other, &arguments) && report(&verdict, &other, &first);
    close_trial(&other);
  }
  close_trial(&first);
  free_arguments(&arguments);
  return ran && verdict.has_disagreed ? EXIT_DISAGREEMENT : exit_status(ran);
}

int run_kernel(const char *name, int count, char **words) {
  setvbuf(stdout, NULL, _IOLBF, 0); /* To stay in step with the messages, and to outlast a kernel's crash. */
  options chosen = {.command = name, .tolerance.relative = -1, .order.repeats = -1};
  int status = exit_status(read_options(count, words, &chosen));
  if (status == EXIT_SUCCESS && chosen.help)
    printf("Usage: %s [OPTION]... FILE KERNEL [NAME=VALUE]...\n%s", name, usage);
  else if (status == EXIT_SUCCESS) status = run_modes(&chosen, words + optind + 2);
  for (int i = 0; i < chosen.file_count; ++i) free(chosen.files[i].contents.data);
  free(chosen.files);
  okl_json_free(chosen.device);
  free_kernel_options(&chosen.given);
  return status;
}
