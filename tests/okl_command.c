/* The okl command. */
#include "tests/support/support.h"

#include <stdlib.h>
#include <unistd.h>

TestSuite(okl_command, .init = keep_own_cache);

static const char kernels[] = "@kernel void scale(const int n, double *x) {\n"
                              "  for (int i = 0; i < n; ++i; @tile(16, @outer, @inner)) x[i] *= WEIGHT;\n"
                              "}\n"
                              "@kernel void clear(float *x) {\n"
                              "  for (int i = 0; i < 8; ++i; @tile(8, @outer, @inner)) x[i] = 0;\n"
                              "}\n";

static const char *okl(int status, const char *arguments) {
  write_test_file("my kernels.okl", kernels);
  return shell(status, format_text("'%s' %s", built_file("bin/okl"), arguments));
}

#define FILE_NAME " 'my kernels.okl' "

Test(okl_command, info_and_modes_agree_with_the_library) {
  const char *info = okl(0, "info"), *present = "";
  expect_contains(info, test_path("cache"));
  for (int i = 0; okl_mode_at(i); ++i) {
    const char *mode = okl_mode_at(i);
    if (okl_device_count(mode)) {
      expect_contains(info, format_text("{mode: '%s'", mode));
      present = format_text("%s%s\n", present, mode);
    } else {
      /* The reason can differ from this program's, whose C++ library may not suit a vendor's run time. */
      okl(0, format_text("info | grep -A1 -x %s | grep -E '^  missing   .*(%s|SYCL)'", mode, mode));
    }
  }
  cr_expect_str_eq(okl(0, "modes"), present);
}

Test(okl_command, info_shows_the_cpu_path_that_the_environment_chooses) {
  setenv("OKL_VECTORIZE", "0", 1);
  expect_contains(okl(0, "info"), "lane-by-lane form");
  setenv("OKL_COMPILER", "no-such-cc", 1);
  expect_contains(okl(0, "info"), "none: cannot find the compiler 'no-such-cc'");
}

Test(okl_command, env_and_version) {
  setenv("OCCA_KERNEL_PATH", "/a:/b", 1);
  expect_contains(okl(0, "env | tr -s ' '"), "OCCA_KERNEL_PATH /a:/b\n OCCA_INCLUDE_PATH (unset)\n");
  cr_expect_str_eq(okl(0, "version"), format_text("%s\n", okl_version()));
  cr_expect_str_eq(okl(0, "version --okl"), "2.0.0\n");
}

Test(okl_command, compile_leaves_the_binary_that_a_program_then_loads) {
  for_each_device(device) {
    const char *mode = okl_device_describe(device).mode;
    const char *paths =
        okl(0, format_text("compile -d \"{mode: '%s'}\" -D WEIGHT=3" FILE_NAME "clear scale", mode));
    okl_kernel *kernel;
    assert_ok(
        okl_kernel_from_file(device, test_path("my kernels.okl"), "scale", "defines: {WEIGHT: 3}", &kernel));
    expect_contains(paths, format_text("\n%s\n", okl_kernel_binary_path(kernel)));
    okl_kernel_free(kernel);
  }
}

/* The second kernel's compile goes on in the background. */
Test(okl_command, compile_shows_why_a_later_kernel_fails) {
  write_test_file("compiler",
                  "#!/bin/sh\nif grep -q clear \"$3\"; then echo out of ink; exit 1; fi\nexec cc \"$@\"\n");
  shell(0, "chmod +x compiler");
  setenv("OKL_COMPILER", test_path("compiler"), 1);
  const char *said = okl(1, "compile -m Serial -D WEIGHT=1" FILE_NAME "scale clear");
  expect_contains(said, "out of ink");
}

Test(okl_command, precompiling_needs_no_device) {
  char *path;
  okl_json *properties;
  assert_ok(okl_json_parse("defines: {WEIGHT: 1}", &properties));
  assert_ok(okl_kernel_precompile("Serial", (okl_input){.text = kernels}, "clear", properties, &path));
  cr_expect_eq(access(path, R_OK), 0);
  cr_expect_str_eq(okl(0, "compile -m Serial -D WEIGHT=1" FILE_NAME "clear"), format_text("%s\n", path));
  okl_json_free(properties);
  free(path);
}

Test(okl_command, compile_takes_a_gpu_that_is_absent) {
  char *compiler;
  if (okl_describe_compiler("CUDA", &compiler) != OKL_OK) cr_skip_test("NVRTC is not installed");
  free(compiler);
  const char *older = okl(0, "compile --arch sm_80 -k 'defines: {WEIGHT: 2}'" FILE_NAME "scale");
  const char *newer = okl(0, "compile --arch sm_90 -d 'kernel: {defines: {WEIGHT: 2}}'" FILE_NAME "scale");
  cr_expect_str_neq(older, newer);
  shell(0, format_text("test -s %s", newer));
  expect_contains(okl(1, "compile --arch sm_1 -D WEIGHT=2" FILE_NAME "scale"), "-arch");
}

Test(okl_command, mistakes_are_named_and_exit_with_1) {
  const char *cases[][2] = {
      {"", "Usage: okl COMMAND"},
      {"infos", "there is no command 'infos'"},
      {"info --all", "'--all'"},
      {"modes now", "modes does not take 'now'"},
      {"compile" FILE_NAME, "compile needs FILE KERNEL"},
      {"compile -m Serial" FILE_NAME "scale", "my kernels.okl:2:"},
      {"compile -m Serial absent.okl scale", "cannot read the kernel file 'absent.okl'"},
      {"compile -m Abacus" FILE_NAME "clear", "unknown mode 'Abacus'"},
      {"compile -d '{mode'" FILE_NAME "clear", "in --device-props"},
      {"compile --arch z80" FILE_NAME "clear", "such as sm_90 or gfx90a, not 'z80'"},
      {"compile --arch sm_90 -m HIP" FILE_NAME "clear", "is for the mode CUDA, not HIP"},
      {"autocomplete csh", "not 'csh'"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); ++i) {
    const char *said = okl(1, cases[i][0]);
    expect_contains(said, cases[i][1]);
  }
  setenv("OCCA_CACHE_DIR", test_path("my kernels.okl"), 1);
  expect_contains(okl(1, "compile -m Serial -D WEIGHT=1" FILE_NAME "clear"), "cache folder");
}

Test(okl_command, every_command_has_help_and_completion) {
  const char *names[] = {"info", "modes", "env", "version", "compile", "cache", "autocomplete"};
  for (size_t i = 0; i < COUNT_OF(names); ++i) {
    expect_contains(okl(0, "--help"), format_text("\n  %s ", names[i]));
    expect_contains(okl(0, format_text("%s --help", names[i])), format_text("Usage: okl %s", names[i]));
  }
  write_test_file("complete.sh",
                  format_text("%s\ntry() { COMP_WORDS=(\"$@\"); COMP_CWORD=$(($# - 1));\n"
                              "  _okl okl \"${@: -1}\" \"${@: -2:1}\"; echo \"${COMPREPLY[*]}\"; }\n"
                              "try okl co; try okl compile --de; try okl compile -m Se; try okl compile my\n",
                              okl(0, "autocomplete bash")));
  cr_expect_str_eq(shell(0, "bash complete.sh"), "compile\n--device-props --define\nSerial\n\n");
}

Test(okl_command, translate_is_occa_translate_under_any_name) {
  cr_assert_eq(symlink(built_file("bin/okl"), test_path("occa")), 0);
  const char *options = " -m OpenMP -D WEIGHT=2 -v" FILE_NAME,
             *source = okl(0, format_text("translate%s", options));
  expect_contains(source, "#pragma omp");
  cr_expect_str_eq(source, shell(0, format_text("'%s'%s", built_file("bin/occa-translate"), options)));
  expect_contains(shell(0, "./occa translate --help"), "Usage: occa translate [OPTION]... FILE");
}

Test(okl_command, clear_asks_first) {
  okl(0, "compile -m Serial -D WEIGHT=2" FILE_NAME "clear");
  expect_contains(okl(1, "clear"), "needs --all, --kernels or --locks");
  expect_contains(okl(1, "clear --all </dev/null"), "nothing was removed");
  okl(0, "clear --locks --yes");
  expect_contains(okl(0, "cache list"), "my kernels.okl");
  okl(0, "clear --kernels -y");
  cr_expect_null(strstr(okl(0, "cache list"), "my kernels.okl"));
}
