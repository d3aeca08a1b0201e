/* What the tests of GPUs, real and mock, share. */
#include "tests/support/support.h"

#include <stdlib.h>

void require_compiler(const char *mode) {
  char *description;
  if (okl_describe_compiler(mode, &description) != OKL_OK) cr_skip_test("%s", okl_error_message());
  free(description);
}

void expect_compiles_for(const char *mode, const char *source) {
  require_compiler(mode);
  okl_json *properties;
  assert_ok(okl_json_parse(strcmp(mode, "HIP") == 0 ? "arch: 'gfx90a'" : "arch: 'sm_80'", &properties));
  assert_ok(okl_kernel_precompile(mode, (okl_input){.text = source}, "run", properties, NULL));
  okl_json_free(properties);
}

void use_mock_compilers(void) {
  shell(0, format_text("mkdir -p toolkit/lib && for name in libnvrtc.so.13 libhiprtc.so.7; do "
                       "ln -s '%s' toolkit/lib/$name; done",
                       built_file("tests/mock/librtc.so")));
  setenv("CUDA_HOME", test_path("toolkit"), 1);
  setenv("ROCM_PATH", test_path("toolkit"), 1);
}

const char *shared_kernel(int bytes) {
  return format_text("@kernel void run(int *x) {\n"
                     "  for (int b = 0; b < 1; ++b; @outer) {\n"
                     "    @shared int s[%d][100];\n"
                     "    const int rows = sizeof s / sizeof *s;\n"
                     "    for (int t = 0; t < 100; ++t; @inner)\n"
                     "      for (int r = 0; r < rows; ++r) s[r][99 - t] = 100 - t + r;\n"
                     "    for (int t = 0; t < 100; ++t; @inner) x[t] = s[rows - 1 - t][t] - (rows - 1 - t);\n"
                     "  }\n"
                     "}\n",
                     bytes / (int)sizeof(int[100]));
}

static void expect_fill(okl_device *device, const char *element, size_t offset) {
  enum { COUNT = 5, BYTES = 400 };
  size_t size = strlen(element);
  char expected[BYTES] = {0}, found[BYTES];
  okl_memory *whole, *part, *elements;
  assert_ok(okl_memory_new(device, BYTES, expected, &whole));
  assert_ok(okl_memory_slice(whole, offset, COUNT * size, &part));
  assert_ok(okl_memory_cast(part, okl_tuple(OKL_BYTE, (uint32_t)size), &elements));
  assert_ok(okl_memory_fill(elements, 0, OKL_ALL, element));
  assert_ok(okl_memory_read(whole, 0, OKL_ALL, found));
  for (size_t i = 0; i < COUNT * size; ++i) expected[offset + i] = element[i % size];
  cr_expect_arr_eq(found, expected, BYTES, "'%s' at byte %zu", element, offset);
  okl_memory_free(elements);
  okl_memory_free(part);
  okl_memory_free(whole);
}

void expect_fills(okl_device *device) {
  const char *elements[] = {
      "a",        "ab",       "abc",      "abcd",         "abcdef",
      "aaaaaaaa", "abcdabcd", "abcdefgh", "abcdefghijkl", format_text("%-72s", "a long one")};
  for (size_t i = 0; i < COUNT_OF(elements); ++i)
    for (size_t offset = 0; offset <= 8; ++offset) expect_fill(device, elements[i], offset);
}
