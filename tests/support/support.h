/* What the tests share. Criterion runs each test in its own process, which gets a private cache and none of
 * the user's OCCA_ or OKL_ variables. A test of the language is a kernel named `run` and its data:
 *
 *   expect_run("@kernel void run(int n, const float *x, float *y) { ... }",
 *              VALUE(3), IN(float, 1, 2, 3), OUT(float, 2, 4, 6));
 *   expect_refused("@kernel void run(float *x) {\n  ... }", "2:3", "must be inside");
 */
#ifndef OKL_TESTS_SUPPORT_H
#define OKL_TESTS_SUPPORT_H

#include "okl.h"

#include <criterion/criterion.h>
#include <string.h>

/* ---- Statuses and messages ---- */

#define assert_ok(call) cr_assert_eq(call, OKL_OK, "%s: %s", #call, okl_error_message())
#define expect_contains(text, words)                                                                         \
  cr_expect_not_null(strstr(text, words), "expected \"%s\" in:\n%s", words, text)
#define expect_error(call, status, words)                                                                    \
  do {                                                                                                       \
    cr_expect_eq(call, status, "%s should give %s; the last message is: %s", #call, #status,                 \
                 okl_error_message());                                                                       \
    expect_contains(okl_error_message(), words);                                                             \
  } while (0)

/* ---- Files. The strings live as long as the test. ---- */

const char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* A path in the test's own folder, which is removed when the test ends. The cache is test_path("cache"). */
const char *test_path(const char *name);
/* Writes test_path(name), making its folders, and returns that path. */
const char *write_test_file(const char *name, const char *text);
/* Moves the cache to the folder that TEST_CACHE names, if any, so that a second run of the tests compiles
 * little. Asking for the forms does this, except in a suite that starts with keep_own_cache. */
void share_cache(void);
void keep_own_cache(void);
/* A file of the build that holds this program, such as "bin/okl". */
const char *built_file(const char *name);
/* Whether PATH has this program. */
bool have_program(const char *name);
/* Runs a shell command in the test's folder, expects `status`, and returns what it printed. */
const char *shell(int status, const char *command);

#ifndef __cplusplus
/* CMPLX, which glibc offers only to GCC. */
static inline double _Complex complex_of(double re, double im) { return __builtin_complex(re, im); }
#endif

/* ---- Devices and forms ---- */

/* Whether the tests run in this mode: it is present, and if TEST_MODES is set, named there ("Serial,CUDA").
 * A mode that is named but absent fails the test. dpcpp must be named; see scripts/test-sycl. */
bool is_tested(const char *mode);

/* One way to run a kernel: a mode that is present, and a form of the generated code. */
typedef struct test_form {
  const char *name;   /* "Serial, lane by lane" */
  okl_device *device; /* Its kernel properties select the form, and keep warnings off stderr. */
} test_form;

/* Ends with a NULL name. Opened once for each test, and freed when it ends. TEST_CHECKED=1 adds check mode,
 * which then reports the races that some tests have on purpose. */
const test_form *test_forms(void);
#define for_each_form(form) for (const test_form *form = test_forms(); form->name; ++form)

/* Call first in a test of what these modes lack: it then has no forms of theirs. */
void leave_out(const char *modes);
#define GPU_MODES "CUDA HIP OpenCL dpcpp"

/* One device of each mode that is present: the first forms. */
bool is_first_of_its_mode(const test_form *form);
#define for_each_device(name)                                                                                \
  for (const test_form *name##_form = test_forms(); is_first_of_its_mode(name##_form); ++name##_form)        \
    for (okl_device *name = name##_form->device; name; name = NULL)

/* For what only a CPU has, whatever TEST_MODES says. It is freed when the test ends. */
okl_device *serial_device(void);

/* Skips the test, visibly, where kernels can only take the lane-by-lane form. */
void require_vector_form(void);

/* Builds the kernel `run`, or fails the test. `properties` may be NULL. The caller frees the kernel. */
okl_kernel *build_kernel(okl_device *device, const char *source, const char *properties);
/* A copy of `initial` (zeros if NULL). On a CPU it ends at a guard page, so that a stray lane crashes. The
 * caller frees the memory. */
okl_memory *guarded_memory(okl_device *device, okl_dtype dtype, size_t count, const void *initial);

/* ---- GPUs ---- */

/* Skips the test, visibly, where the mode's compiler is missing. */
void require_compiler(const char *mode);
/* Compiles `run` with NVRTC or hiprtc, or skips the test. */
void expect_compiles_for(const char *mode, const char *source);
/* Puts the stand-in of tests/mock in the place of NVRTC and hiprtc, here and in child processes. */
void use_mock_compilers(void);
/* `run(int *x)`, which sets x[i] = i + 1 below 100 through `bytes` of @shared: 40000 or more, in 400s. */
const char *shared_kernel(int bytes);
/* Fills with elements of many sizes, at many offsets. */
void expect_fills(okl_device *device);

/* `count` ints, which are `value`. `properties` may be NULL. The caller frees the memory. */
okl_memory *filled_ints(okl_device *device, size_t count, int value, const char *properties);
/* How many of a memory's ints are not `value`, read on the current stream. */
size_t count_other_than(const okl_memory *memory, int value);
/* Builds run(int n, int value, int *x), which adds `value` to n ints. On a device with streams of its own it
 * first spends some milliseconds, so that work which fails to wait for it gets ahead. */
okl_kernel *build_slow_add(okl_device *device);

/* ---- Running a kernel in every form ---- */

typedef struct test_argument {
  okl_argument value; /* Unless is_memory. */
  bool is_memory;
  okl_dtype dtype;
  size_t count;
  const void *initial;  /* NULL for zeros. */
  const void *expected; /* NULL if the memory must stay as it was. */
  double tolerance; /* For reals, relative to max(1, |expected|). With 0 they must be equal, or both NaN. */
} test_argument;

/* clang-format off */
#define DTYPE_OF(element) _Generic((element), \
  bool: OKL_BOOLEAN, char: OKL_INT8, signed char: OKL_INT8, unsigned char: OKL_UINT8, \
  short: OKL_INT16, unsigned short: OKL_UINT16, int: OKL_INT32, unsigned: OKL_UINT32, \
  long: OKL_INT64, unsigned long: OKL_UINT64, long long: OKL_INT64, unsigned long long: OKL_UINT64, \
  float: OKL_FLOAT, double: OKL_DOUBLE, \
  float _Complex: OKL_COMPLEX_FLOAT, double _Complex: OKL_COMPLEX_DOUBLE, default: okl_tuple(OKL_BYTE, sizeof(element)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* A scalar, NULL or okl_arg_bytes(...). */
#define VALUE(x) {.value = okl_arg(x)}
/* Memory, from whole C arrays. An output starts as zeros. */
#define MEMORY_LIKE(array) .is_memory = true, .dtype = DTYPE_OF(*(array)), .count = COUNT_OF(array)
#define IN_ARRAY(array) {MEMORY_LIKE(array), .initial = (array)}
#define OUT_ARRAY(array) {MEMORY_LIKE(array), .expected = (array)}
#define INOUT_ARRAY(before, after) {MEMORY_LIKE(after), .initial = (before), .expected = (after)}
#define NEAR_ARRAY(within, array) {MEMORY_LIKE(array), .expected = (array), .tolerance = (within)}
/* Memory, from a list: IN(int, 1, 2, 3), INOUT(LIST(int, 1, 2), LIST(int, 2, 4)). */
#define LIST(type, ...) ((type[]){__VA_ARGS__})
#define IN(type, ...) IN_ARRAY(LIST(type, __VA_ARGS__))
#define OUT(type, ...) OUT_ARRAY(LIST(type, __VA_ARGS__))
#define INOUT(before, after) INOUT_ARRAY(before, after)
#define NEAR(within, type, ...) NEAR_ARRAY(within, LIST(type, __VA_ARGS__))
/* clang-format on */

/* The properties that allow what OKL forbids although it has a meaning. */
#define LENIENT "okl: {validate: false}"

/* Launches `run` in every form, and compares each memory with what is expected of it. */
#define expect_run(source, ...) expect_run_with(source, NULL, __VA_ARGS__)
#define expect_run_with(source, properties, ...)                                                             \
  expect_run_array(source, properties, (const test_argument[]){__VA_ARGS__},                                 \
                   (int)COUNT_OF(((const test_argument[]){__VA_ARGS__})))
void expect_run_array(const char *source, const char *properties, const test_argument *arguments, int count);

/* A kernel that runs `body` on one lane, after the file-scope text `above`. It has `int n` and `double *y`.
 */
const char *one_lane(const char *above, const char *body);
/* Runs that with n = 3, and expects y to hold the further arguments. */
#define expect_values(above, body, ...) expect_run(one_lane(above, body), VALUE(3), OUT(double, __VA_ARGS__))

/* In every form, some error or warning at `place` ("LINE:COLUMN", or "LINE") has `words` in its first line.
 */
#define expect_refused(source, place, words) expect_refused_with(source, NULL, place, words)
void expect_refused_with(const char *source, const char *properties, const char *place, const char *words);
void expect_warning(const char *source, const char *place, const char *words);

/* Translates every kernel for `mode`, or fails the test. The listing lives as long as the test. */
const okl_listing *translate(const char *mode, const char *source, const char *properties);

#endif
