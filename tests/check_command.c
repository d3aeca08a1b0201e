/* okl check. */
#include "tests/support/support.h"

#include <stdlib.h>

#define KERNEL(body)                                                                                         \
  "@kernel void k(int n, int *x) {\n  for (int i = 0; i < n; ++i; @tile(8, @outer, @inner)) {\n" body        \
  "\n  }\n}\n"

static const char *check(int status, const char *arguments) {
  write_test_file("good.okl", KERNEL("x[i] = N;"));
  write_test_file("dir: 1/bad é.okl", "#include \"bad.h\"\n" KERNEL("x[i] = y\n^\n;"));
  write_test_file("dir: 1/bad.h", "#warning a.okl:1:1: error: \"not one\"\n");
  return shell(status, format_text("'%s' check %s", built_file("bin/okl"), arguments));
}

#define BAD " 'dir: 1/bad é.okl' "

Test(check_command, a_good_file_prints_nothing_and_compiles_nothing) {
  cr_expect_str_empty(check(0, "-D N=1 good.okl"));
  cr_expect_str_eq(check(0, "--format json -k 'defines: {N: 1}' good.okl"), "[]\n");
  shell(0, "test ! -e cache");
}

Test(check_command, each_message_comes_once_for_all_files_and_modes) {
  setenv("OCCA_COLOR_ENABLED", "1", 1);
  const char *said = check(1, "--format=gnu none.okl" BAD BAD "good.okl");
  cr_expect_str_eq(check(0, "--format=gnu none.okl" BAD BAD "good.okl | grep -c 'warning: '"), "1\n");
  expect_contains(said, "none.okl: error: cannot read");
  expect_contains(said, "\ndir: 1/bad é.okl:1:10: note: included from here\ndir: 1/bad é.okl:4:8: error: ");
  expect_contains(said, "\ngood.okl:3:8: error: ");
  expect_contains(check(1, "good.okl"), "\nx[i] = N;\n       ^\n");
}

Test(check_command, a_message_of_some_modes_names_them) {
  write_test_file("gpu.okl", "#if OCCA_USING_GPU\n#error no\n#endif\n" KERNEL("x[i] = 0;"));
  cr_expect_str_eq(check(1, "--format gnu gpu.okl"),
                   "gpu.okl:2:2: error: #error no [CUDA, HIP, OpenCL, dpcpp]\n");
  cr_expect_str_eq(check(1, "--format gnu -m hip gpu.okl"), "gpu.okl:2:2: error: #error no\n");
  check(0, "-m Serial,OpenMP gpu.okl");
}

Test(check_command, json_tells_the_place_severity_modes_and_notes) {
  okl_json *json;
  assert_ok(okl_json_parse(check(1, "--format json -m CUDA" BAD), &json));
  const okl_json *warning = okl_json_at(json, 0), *note = okl_json_at(okl_json_find(warning, "notes"), 0);
  cr_expect_str_eq(okl_json_text(okl_json_find(warning, "file"), ""), "dir: 1/bad.h");
  cr_expect_str_eq(okl_json_text(okl_json_find(warning, "severity"), ""), "warning");
  cr_expect_str_eq(okl_json_text(okl_json_find(warning, "message"), ""),
                   "#warning a.okl:1:1: error: \"not one\"");
  cr_expect_str_eq(okl_json_text(okl_json_at(okl_json_find(warning, "modes"), 0), ""), "CUDA");
  cr_expect_eq(okl_json_integer(okl_json_find(note, "column"), 0), 10);
  cr_expect_eq(okl_json_integer(okl_json_find(okl_json_at(json, 1), "line"), 0), 4);
  okl_json_free(json);
}

Test(check_command, standard_input_has_a_name_and_warnings_can_be_errors) {
  write_test_file("unsaved", "#include \"bad.h\"\n" KERNEL("x[i] = 0;"));
  expect_contains(check(0, "--stdin-name 'dir: 1/new.okl' - < unsaved"), "new.okl:1:10: note: included");
  expect_contains(check(1, "--werror -I 'dir: 1' - < unsaved"), "bad.h:1:2: error: ");
  expect_contains(check(1, "- < unsaved"), "<stdin>:1:10: error: cannot find the header");
  expect_contains(check(1, "- < /dev/zero"), "larger than 64 MiB");
}

Test(check_command, bad_options_are_named) {
  expect_contains(check(1, ""), "no file is given");
  expect_contains(check(1, "-m Vulkan good.okl"), "unknown mode 'Vulkan'");
  expect_contains(check(1, "--format xml good.okl"), "text, gnu or json, not 'xml'");
  expect_contains(check(0, "--help"), "--stdin-name");
}
