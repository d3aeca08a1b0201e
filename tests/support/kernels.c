/* Runs a test's kernel on each device and in each form. */
#include "tests/support/support.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_FORMS = 16, MAX_ARGUMENTS = 64, MAX_LISTINGS = 256 };

static test_form forms[MAX_FORMS + 1];
static int form_count;
static okl_device *serial;
static okl_listing *listings[MAX_LISTINGS];
static int listing_count;

__attribute__((destructor)) static void free_shared_objects(void) {
  for (int i = 0; i < form_count; ++i) okl_device_free(forms[i].device);
  okl_device_free(serial);
  for (int i = 0; i < listing_count; ++i) okl_listing_free(listings[i]);
}

const okl_listing *translate(const char *mode, const char *source, const char *properties) {
  okl_json *json;
  cr_assert_lt(listing_count, MAX_LISTINGS);
  assert_ok(okl_json_parse(properties ? properties : "", &json));
  assert_ok(okl_listing_new(mode, (okl_input){.text = source}, NULL, json, &listings[listing_count]));
  okl_json_free(json);
  return listings[listing_count++];
}

static bool have_vector_form(void) { return HAVE_CLANG_PLUGIN || have_program("clang-22"); }

static const char *left_out = "";

void leave_out(const char *modes) { left_out = modes; }

bool is_tested(const char *mode) {
  if (strstr(left_out, mode)) return false;
  const char *named = getenv("TEST_MODES");
  if (!named || !*named) return strcmp(mode, "dpcpp") != 0 && okl_device_count(mode) > 0;
  if (!strcasestr(named, mode)) return false;
  cr_assert_gt(okl_device_count(mode), 0, "TEST_MODES names %s, but: %s", mode, okl_error_message());
  return true;
}

/* Short launches stay on the calling thread until it has a team, which a large allocation gives it. */
static void start_team(void) {
  okl_device *device;
  okl_memory *large;
  assert_ok(okl_device_open("OpenMP", &device));
  assert_ok(okl_memory_new(device, 1 << 20, NULL, &large));
  okl_memory_free(large);
  okl_device_free(device);
}

static void add_form(const char *mode, const char *name, const char *okl_properties) {
  cr_assert_lt(form_count, MAX_FORMS);
  test_form *form = &forms[form_count++];
  form->name = format_text("%s, %s", mode, name);
  const char *properties =
      format_text("mode: '%s', kernel: {okl: {warnings: false, %s}}", mode, okl_properties);
  assert_ok(okl_device_open(properties, &form->device));
  if (strcmp(mode, "OpenMP") == 0) start_team();
}

const test_form *test_forms(void) {
  if (form_count) return forms;
  share_cache();
  for (int i = 0; okl_mode_at(i); ++i)
    if (is_tested(okl_mode_at(i))) add_form(okl_mode_at(i), "default", "");
  if (have_vector_form() && is_tested("Serial")) {
    add_form("Serial", "lane by lane", "vectorize: false");
    add_form("Serial", "shaped for AVX-512", "vector_shape: 'avx512'");
    add_form("Serial", "shaped for AVX2", "vector_shape: 'avx2'");
  }
  if (getenv("TEST_CHECKED") && is_tested("Serial")) add_form("Serial", "checked", "check: true");
  if (!form_count && *left_out) cr_skip_test("this is not for %s", left_out);
  cr_assert_gt(form_count, 0, "TEST_MODES names no mode");
  return forms;
}

bool is_first_of_its_mode(const test_form *form) { return form->name && strstr(form->name, ", default"); }

okl_device *serial_device(void) {
  if (!serial) assert_ok(okl_device_open("mode: 'Serial', kernel: {okl: {warnings: false}}", &serial));
  return serial;
}

void require_vector_form(void) {
  if (!have_vector_form()) cr_skip_test("the vector form needs the Clang plug-in or clang-22");
}

okl_kernel *build_kernel(okl_device *device, const char *source, const char *properties) {
  okl_kernel *kernel;
  cr_assert_eq(okl_kernel_from_string(device, source, "run", properties, &kernel), OKL_OK, "%s",
               okl_error_message());
  return kernel;
}

okl_memory *guarded_memory(okl_device *device, okl_dtype dtype, size_t count, const void *initial) {
  size_t page = (size_t)getpagesize(), bytes = count * okl_dtype_bytes(dtype);
  okl_memory *memory;
  if (okl_device_describe(device).separate_memory) {
    void *zeros = calloc(bytes + 1, 1);
    assert_ok(okl_memory_new_typed(device, dtype, count, initial ? initial : zeros, NULL, &memory));
    free(zeros);
    return memory;
  }
  size_t usable = (bytes + page - 1) / page * page;
  char *pages = mmap(NULL, page + usable + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  cr_assert(pages != MAP_FAILED && mprotect(pages + page, usable, PROT_READ | PROT_WRITE) == 0);
  assert_ok(okl_memory_wrap(device, dtype, count, pages + page + usable - bytes, &memory));
  if (initial) assert_ok(okl_memory_write(memory, 0, count, initial));
  return memory;
}

okl_memory *filled_ints(okl_device *device, size_t count, int value, const char *properties) {
  okl_json *json;
  okl_memory *memory;
  assert_ok(okl_json_parse(properties ? properties : "", &json));
  assert_ok(okl_memory_new_typed(device, OKL_INT32, count, NULL, json, &memory));
  assert_ok(okl_memory_fill(memory, 0, OKL_ALL, &value));
  assert_ok(okl_stream_finish(okl_device_stream(device)));
  okl_json_free(json);
  return memory;
}

size_t count_other_than(const okl_memory *memory, int value) {
  int *found = malloc(okl_memory_bytes(memory) + 1);
  assert_ok(okl_stream_read(NULL, memory, 0, OKL_ALL, found));
  assert_ok(okl_stream_finish(okl_device_stream(okl_memory_device(memory))));
  size_t others = 0;
  for (size_t i = 0; i < okl_memory_bytes(memory) / sizeof *found; ++i) others += found[i] != value;
  free(found);
  return others;
}

okl_kernel *build_slow_add(okl_device *device) {
  const char *source = "@kernel void run(const int n, const int value, int *x) {\n"
                       "  for (int one = 0; one < 1; ++one; @tile(1, @outer, @inner)) {\n"
                       "    unsigned state = 2 * n + 1;\n"
                       "    for (int i = 0; i < ROUNDS; ++i) state = state * (state + 2) + 4;\n"
                       "    for (int i = 0; i < n; ++i) x[i] += state == 0 ? 0 : value;\n"
                       "  }\n"
                       "}\n";
  int rounds = okl_device_describe(device).separate_memory ? 2000000 : 1;
  return build_kernel(device, source, format_text("defines: {ROUNDS: %d}", rounds));
}

static long double element_value(okl_dtype dtype, const void *element) {
  switch (dtype) {
  case OKL_FLOAT: return *(const float *)element;
  case OKL_DOUBLE: return *(const double *)element;
  case OKL_INT8: return *(const int8_t *)element;
  case OKL_INT16: return *(const int16_t *)element;
  case OKL_UINT16: return *(const uint16_t *)element;
  case OKL_INT32: return *(const int32_t *)element;
  case OKL_UINT32: return *(const uint32_t *)element;
  case OKL_INT64: return *(const int64_t *)element;
  case OKL_UINT64: return *(const uint64_t *)element;
  default: return *(const uint8_t *)element;
  }
}

static bool elements_agree(const test_argument *argument, const void *found, const void *expected) {
  if (memcmp(found, expected, okl_dtype_bytes(argument->dtype)) == 0) return true;
  if (argument->dtype != OKL_FLOAT && argument->dtype != OKL_DOUBLE) return false;
  long double a = element_value(argument->dtype, found), b = element_value(argument->dtype, expected);
  return (isnan(a) && isnan(b)) || (isfinite(b) && fabsl(a - b) <= argument->tolerance * fmaxl(1, fabsl(b)));
}

/* Complex numbers are compared part by part. */
static test_argument as_reals(test_argument argument) {
  if (argument.dtype != OKL_COMPLEX_FLOAT && argument.dtype != OKL_COMPLEX_DOUBLE) return argument;
  argument.dtype = argument.dtype == OKL_COMPLEX_FLOAT ? OKL_FLOAT : OKL_DOUBLE;
  argument.count *= 2;
  return argument;
}

static void expect_contents(const test_form *form, const char *name, const test_argument *given,
                            const okl_memory *memory) {
  const test_argument reals = as_reals(*given), *argument = &reals;
  const char *expected = argument->expected ? argument->expected : argument->initial;
  if (!expected) return;
  size_t size = okl_dtype_bytes(argument->dtype), i = 0;
  char *found = malloc(okl_memory_bytes(memory));
  assert_ok(okl_memory_read(memory, 0, OKL_ALL, found));
  while (i < argument->count && elements_agree(argument, found + i * size, expected + i * size)) ++i;
  if (i < argument->count)
    cr_expect_fail("%s: %s[%zu] is %.20Lg, not %.20Lg", form->name, name, i,
                   element_value(argument->dtype, found + i * size),
                   element_value(argument->dtype, expected + i * size));
  free(found);
}

static void run_in_form(const test_form *form, const okl_kernel *kernel, const test_argument *arguments,
                        int count) {
  okl_argument values[MAX_ARGUMENTS];
  okl_memory *memories[MAX_ARGUMENTS] = {0};
  for (int i = 0; i < count; ++i) {
    const test_argument *argument = &arguments[i];
    if (argument->is_memory)
      memories[i] = guarded_memory(form->device, argument->dtype, argument->count, argument->initial);
    values[i] = argument->is_memory ? okl_arg_memory(memories[i]) : argument->value;
  }
  cr_assert_eq(okl_launch_array(kernel, count, values), OKL_OK, "%s: %s", form->name, okl_error_message());
  for (int i = 0; i < count; ++i) {
    okl_parameter_info parameter;
    assert_ok(okl_kernel_parameter(kernel, i, &parameter));
    if (memories[i]) expect_contents(form, parameter.name, &arguments[i], memories[i]);
    okl_memory_free(memories[i]);
  }
}

void expect_run_array(const char *source, const char *properties, const test_argument *arguments, int count) {
  cr_assert_leq(count, MAX_ARGUMENTS);
  for_each_form(form) {
    okl_kernel *kernel;
    cr_assert_eq(okl_kernel_from_string(form->device, source, "run", properties, &kernel), OKL_OK, "%s:\n%s",
                 form->name, okl_error_message());
    run_in_form(form, kernel, arguments, count);
    okl_kernel_free(kernel);
  }
}

static void expect_message(const char *messages, const char *severity, const char *place, const char *words) {
  const char *marker = format_text(":%s:", place);
  for (const char *at = strstr(messages, marker); at; at = strstr(at + 1, marker)) {
    const char *line = format_text("%.*s", (int)strcspn(at, "\n"), at);
    if (strstr(line, severity) && strstr(line, words)) return;
  }
  cr_expect_fail("expected \"%s\" and \"%s\" at %s in:\n%s", severity, words, place, messages);
}

void expect_refused_with(const char *source, const char *properties, const char *place, const char *words) {
  for_each_form(form) {
    okl_kernel *kernel;
    okl_status status = okl_kernel_from_string(form->device, source, "run", properties, &kernel);
    cr_assert_eq(status, OKL_ERROR_SOURCE, "%s: should be refused with \"%s\"\n%s", form->name, words,
                 status == OKL_OK ? source : okl_error_message());
    cr_expect_null(kernel);
    expect_message(okl_error_message(), " error: ", place, words);
  }
}

void expect_warning(const char *source, const char *place, const char *words) {
  for_each_form(form) {
    okl_kernel *kernel = build_kernel(form->device, source, NULL);
    expect_message(okl_kernel_warnings(kernel), " warning: ", place, words);
    okl_kernel_free(kernel);
  }
}

const char *one_lane(const char *above, const char *body) {
  return format_text("%s\n"
                     "@kernel void run(int n, double *y) {\n"
                     "  for (int lane = 0; lane < 1; ++lane; @tile(1, @outer, @inner)) {\n%s\n  }\n"
                     "}\n",
                     above, body);
}
