/* Kernels in a back end's own language (okl/enabled: false). */
#include "tests/support/support.h"

#include <float.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define NATIVE "okl: {enabled: false}, "

/* Lets one source serve every mode. Each lane, or on a CPU one call, does all of `n` that it is left. */
static const char *spellings_for(const okl_device *device) {
  if (!okl_device_describe(device).separate_memory)
    return "defines: {KERNEL: 'extern \"C\" void', GLOBAL: '', 'VALUE(T)': 'const T &', FIRST: 0, STEP: 1}";
  if (strcmp(okl_device_describe(device).mode, "OpenCL") == 0)
    return "defines: {KERNEL: '__kernel void', GLOBAL: '__global', 'VALUE(T)': 'T', FIRST: "
           "'get_global_id(0)', "
           "STEP: 'get_global_size(0)'}";
  return "defines: {KERNEL: 'extern \"C\" __global__ void', GLOBAL: '', 'VALUE(T)': 'T', "
         "FIRST: 'blockIdx.x * blockDim.x + threadIdx.x', STEP: 'gridDim.x * blockDim.x'}";
}

static okl_status build_file(okl_device *device, const char *path, const char *name, okl_kernel **out) {
  return okl_kernel_from_file(device, path, name, format_text(NATIVE "%s", spellings_for(device)), out);
}

static void require_cpp(void) {
  leave_out("dpcpp"); /* Its kernels have another form, and take seconds to compile; see sycl.c. */
  if (!have_program("c++")) cr_skip_test("native kernels on a CPU need a C++ compiler");
}

TestSuite(native_kernels, .init = require_cpp);

/* Launches a kernel that takes one int * with one lane, frees it, and returns what it stored. */
static int result_of(okl_kernel *kernel) {
  okl_memory *x = filled_ints(okl_kernel_device(kernel), 1, 0, NULL);
  int found;
  assert_ok(okl_launch_sized(NULL, (&(okl_launch_size){{1, 1, 1}, {1, 1, 1}}), kernel, x));
  assert_ok(okl_memory_read(x, 0, 1, &found));
  okl_memory_free(x);
  okl_kernel_free(kernel);
  return found;
}

static int result_of_file(okl_device *device, const char *path, const char *name) {
  okl_kernel *kernel;
  assert_ok(build_file(device, path, name, &kernel));
  return result_of(kernel);
}

Test(native_kernels, each_argument_arrives_in_its_own_type) {
  const char *path = write_test_file(
      "my kernels/mixed.c",
      "\xef\xbb\xbftypedef struct { int a, b; } pair;\r\n"
      "KERNEL run(VALUE(int) n, VALUE(short) s, VALUE(float) f, VALUE(long) l, VALUE(pair) p, GLOBAL int "
      "*none,\r\n"
      "           GLOBAL int *x) {\r\n"
      "  for (int i = FIRST; i < n; i += STEP) x[i] += s + (int)(4 * f) + (int)(l >> 32) + p.b + !none;\r\n"
      "}");
  for_each_device(device) {
    okl_kernel *kernel;
    okl_stream *stream;
    assert_ok(build_file(device, path, "run", &kernel));
    assert_ok(okl_stream_new(device, NULL, &stream));
    cr_expect(okl_kernel_is_native(kernel));
    cr_expect_str_eq(okl_kernel_name(kernel), "run");
    okl_memory *x = filled_ints(device, 100, 0, NULL);
    okl_argument pair = okl_arg_bytes(LIST(int, 0, 1000), 2 * sizeof(int));
    okl_launch_size size = {{3, 1, 1}, {8, 1, 1}}, empty = {{3, 0, 1}, {8, 1, 1}};
    assert_ok(okl_launch_sized(stream, &size, kernel, 100, (short)-20, 1.5f, 300L << 32, pair, NULL, x));
    assert_ok(okl_launch_sized(stream, &empty, kernel, 100, (short)-20, 1.5f, 300L << 32, pair, NULL, x));
    okl_stream_free(stream);
    cr_expect_eq(count_other_than(x, -20 + 6 + 300 + 1000 + 1), 0, "%s", device_form->name);
    okl_memory_free(x);
    okl_kernel_free(kernel);
  }
}

Test(native_kernels, bad_launches_name_the_kernel) {
  const char *path = write_test_file("store.c", "KERNEL store(GLOBAL int *x) { *x = 1; }");
  for_each_device(device) {
    okl_kernel *kernel, *add = build_slow_add(device);
    assert_ok(build_file(device, path, "store", &kernel));
    okl_memory *x = filled_ints(device, 1, 0, NULL);
    okl_launch_size one = {{1, 1, 1}, {1, 1, 1}}, no_lanes = {{1}, {1}}, huge = {{SIZE_MAX, 1, 1}, {1, 1, 1}};
    expect_error(okl_launch_sized(NULL, &no_lanes, kernel, x), OKL_ERROR_ARGUMENT,
                 "'store' cannot run 1 x 0 x 0 blocks of 1 x 0 x 0 lanes");
    expect_error(okl_launch_sized(NULL, &huge, kernel, x), OKL_ERROR_ARGUMENT, "'store' cannot run");
    expect_error(okl_launch_sized(NULL, &one, kernel, &one), OKL_ERROR_ARGUMENT,
                 "argument 1 is a host pointer");
    expect_error(okl_launch_sized(NULL, &one, add, 1, 1, x), OKL_ERROR_ARGUMENT,
                 "an OKL kernel's loops decide");
    if (okl_device_describe(device).separate_memory)
      expect_error(okl_launch(kernel, x), OKL_ERROR_ARGUMENT, "'store' needs a launch size");
    cr_expect_eq(count_other_than(x, 0), 0);
    okl_memory_free(x);
    okl_kernel_free(add);
    okl_kernel_free(kernel);
  }
}

Test(native_kernels, errors_point_at_the_users_line) {
  const char *path = write_test_file("bad.c", "KERNEL run(GLOBAL int *x) {\n\n  *x = misspelt;\n}\n");
  for_each_device(device) {
    okl_kernel *kernel;
    cr_expect_neq(build_file(device, path, "run", &kernel), OKL_OK);
    expect_contains(okl_error_message(), "misspelt");
    cr_expect(strstr(okl_error_message(), "bad.c:3") || strstr(okl_error_message(), "bad.c(3)"), "%s",
              okl_error_message());
  }
}

Test(native_kernels, an_edited_or_newly_hidden_header_is_never_stale) {
  setenv("OCCA_INCLUDE_PATH", test_path("first"), 1);
  const char *path =
      write_test_file("kernels/k.c", "#include \"outer.h\"\nKERNEL run(GLOBAL int *x) { *x = V; }");
  write_test_file("first/outer.h", "#include \"inner.h\"\n");
  for_each_device(device) {
    unlink(test_path("first/inner.h"));
    for (int version = 0; version < 3; ++version) {
      write_test_file("kernels/inner.h", format_text("#define V %d\n", version % 2 + 1));
      cr_expect_eq(result_of_file(device, path, "run"), version % 2 + 1, "%s", device_form->name);
    }
    write_test_file("first/inner.h", "#define V 3\n");
    cr_expect_eq(result_of_file(device, path, "run"), 3, "%s", device_form->name);
  }
}

Test(native_kernels, a_header_that_is_only_asked_about_or_lies_beside_a_link_is_never_stale) {
  const char *path = write_test_file("k.c", "#include \"linked/outer.h\"\n"
                                            "#if __has_include( /* optional */ \"later/extra.h\")\n"
                                            "#define W 10\n#else\n#define W 0\n#endif\n"
                                            "KERNEL run(GLOBAL int *x) { *x = V + W; }");
  write_test_file("real/outer.h", "#include \"inner.h\"\n");
  for_each_device(device) {
    shell(0, "rm -rf later linked; mkdir linked; ln -s ../real/outer.h linked");
    for (int value = 1; value <= 2; ++value) {
      write_test_file("linked/inner.h", format_text("#define V %d\n", value));
      cr_expect_eq(result_of_file(device, path, "run"), value, "%s", device_form->name);
    }
    write_test_file("later/extra.h", "");
    cr_expect_eq(result_of_file(device, path, "run"), 12, "%s", device_form->name);
  }
}

Test(native_kernels, a_folders_name_stays_text) {
  const char *folders[] = {"it's $(a); `b`", "a \" -DV=2 -I \"b", "tab\t-DV=2"};
  for (size_t i = 0; i < COUNT_OF(folders); ++i) {
    const char *path =
        write_test_file(format_text("%s/k.c", folders[i]),
                        "#ifndef V\n#include \"v.h\"\n#endif\nKERNEL run(GLOBAL int *x) { *x = V; }");
    write_test_file(format_text("%s/v.h", folders[i]), "#define V 1\n");
    for_each_device(device) {
      cr_expect_eq(result_of_file(device, path, "run"), 1, "%s, %s", device_form->name, folders[i]);
    }
  }
}

/* ---- On a CPU ---- */

static int result_of_c(const char *source, const char *flags) {
  return result_of(build_kernel(serial_device(), source,
                                format_text(NATIVE "compiler_language: 'c', compiler_flags: '%s'", flags)));
}

/* Each step adds a header that comes before the last. Some of their folders do not exist at first. */
static void expect_each_to_hide_the_last(const char *inclusion) {
  const char *source =
      format_text("%s\n#ifndef V\n#define V 0\n#endif\nvoid run(int *x) { *x = V; }", inclusion);
  const char *folders[] = {"system", "variable", "named"};
  cr_assert_eq(chdir(test_path(".")), 0);
  shell(0, "rm -rf system variable named; mkdir -p named variable/sys");
  setenv("CPATH", "variable", 1);
  setenv("C_INCLUDE_PATH", "system", 1);
  cr_expect_eq(result_of_c(source, "-Inamed"), 0);
  for (int i = 0; i < (int)COUNT_OF(folders); ++i) {
    write_test_file(format_text("%s/sys/cdefs.h", folders[i]),
                    format_text("#include_next <sys/cdefs.h>\n#undef V\n#define V %d\n", i + 1));
    cr_expect_eq(result_of_c(source, "-Inamed"), i + 1, "%s in %s", inclusion, folders[i]);
  }
}

Test(native_kernels, a_new_header_that_hides_one_of_the_systems_is_never_missed) {
  expect_each_to_hide_the_last("#include <features.h>");
  if (have_program("clang-22")) setenv("OCCA_CC", "clang-22", 1);
  expect_each_to_hide_the_last("#define NAME <sys/cdefs.h>\n#include NAME");
}

Test(native_kernels, a_change_of_flags_variables_or_compiler_is_never_missed) {
  const char *source = "#include <v.h>\nvoid run(int *x) { *x = V + (char)255 / 255 * 10 + W; }";
  cr_assert_eq(chdir(test_path(".")), 0);
  write_test_file("one/v.h", "#define V 1\n");
  write_test_file("two/v.h", "#define V 2\n");
  chmod(write_test_file("cc", "#!/bin/sh\nexec cc -DW=0 \"$@\"\n"), 0700);
  setenv("OCCA_CC", "./cc", 1);
  setenv("CPATH", "one", 1);
  cr_expect_eq(result_of_c(source, "-fsigned-char"), 1);
  cr_expect_eq(result_of_c(source, "-funsigned-char"), 11);
  setenv("CPATH", "two", 1);
  cr_expect_eq(result_of_c(source, "-funsigned-char"), 12);
  write_test_file("cc", "#!/bin/sh\nexec cc -DW=100 \"$@\"\n");
  cr_expect_eq(result_of_c(source, "-funsigned-char"), 112);
}

Test(native_kernels, a_question_through_a_macro_is_asked_at_each_build) {
  const char *source = "#define HAS(name) __has_include(name)\n#if HAS(<late.h>)\n#define V 1\n#else\n"
                       "#define V 0\n#endif\nvoid run(int *x) { *x = V; }";
  setenv("CPATH", test_path(""), 1);
  cr_expect_eq(result_of_c(source, ""), 0);
  write_test_file("late.h", "");
  cr_expect_eq(result_of_c(source, ""), 1);
}

Test(native_kernels, a_header_that_is_edited_during_the_compile_is_read_again) {
  const char *source = "#include <v.h>\nvoid run(int *x) { *x = V; }";
  cr_assert_eq(chdir(test_path(".")), 0);
  write_test_file("v.h", "#define V 1\n");
  write_test_file("edit", "cc \"$@\"; case \"$*\" in *-MD*) echo '#define V 2' >v.h;; esac\n");
  setenv("OCCA_CC", "sh edit", 1);
  for (int value = 1; value <= 2; ++value) cr_expect_eq(result_of_c(source, "-I."), value);
}

Test(native_kernels, a_file_is_compiled_once_whatever_its_path) {
  setenv("OCCA_CXX", format_text("sh '%s' -DFROM_COMMAND=10", test_path("count")), 1);
  cr_assert_eq(chdir(test_path(".")), 0);
  write_test_file("count", "echo >> runs; exec c++ \"$@\"\n");
  write_test_file("a $b; #c/value.h", "enum { V = 1 };\n");
  const char *path =
      write_test_file("a $b; #c/two \"kernels\".c", "#include \"value.h\"\n"
                                                    "#include <cmath>\n"
                                                    "KERNEL one(int *x) { *x = V + FROM_COMMAND; }\n"
                                                    "KERNEL two(int *x) { *x = 2 * V; }\n");
  okl_kernel *one;
  assert_ok(build_file(serial_device(), path, "one", &one));
  const char *runs = shell(0, "wc -l < runs");
  cr_expect_eq(result_of_file(serial_device(), path, "two"), 2);
  cr_expect_eq(result_of(one), 11);
  cr_expect_eq(result_of_file(serial_device(), path, "one"), 11);
  cr_expect_str_eq(shell(0, "wc -l < runs"), runs);
  write_test_file("a $b; #c/value.h", "enum { V = 4 };\n");
  cr_expect_eq(result_of_file(serial_device(), path, "two"), 8);
}

Test(native_kernels, the_language_flags_and_injected_text_are_honoured) {
  const char *source = "void run(int *class) { *class = TWICE(A) + B + C + (int)cbrt(27.0 + *class); }";
  const char *properties =
      NATIVE "compiler_language: 'C', compiler_flags: '-O1 -DA=1 -DB=5 -Werror', "
             "defines: {A: 100, 'TWICE(v)': '2 * v'}, includes: ['math.h'], headers: ['enum { C = 10 };']";
  cr_expect_eq(result_of(build_kernel(serial_device(), source, properties)), 218);

  const char *threaded = "extern \"C\" void run(int *x) {\n#ifdef _OPENMP\n*x = 1;\n#endif\n}";
  for_each_device(device) {
    if (okl_device_describe(device).separate_memory) continue;
    bool is_threaded = strcmp(okl_device_describe(device).mode, "OpenMP") == 0;
    cr_expect_eq(result_of(build_kernel(device, threaded, NATIVE)), is_threaded);
  }
}

Test(native_kernels, kernels_share_no_static_data_and_leave_arithmetic_alone) {
  const char *source = "inline int &value() { static int v = V; return v; }\n"
                       "extern \"C\" void run(int *x) { *x = value()++; }";
  okl_kernel *first =
      build_kernel(serial_device(), source, NATIVE "defines: {V: 1}, compiler_flags: '-O2 -ffast-math'");
  cr_expect_eq(result_of(build_kernel(serial_device(), source, NATIVE "defines: {V: 20}")), 20);
  cr_expect_eq(result_of(first), 1);
  volatile double smallest = DBL_MIN;
  cr_expect_gt(smallest / 2, 0);
}

Test(native_kernels, a_cpu_kernel_takes_up_to_256_arguments) {
  enum { COUNT = 256 };
  const char *parameters = "";
  okl_argument arguments[COUNT + 1] = {0};
  for (int i = 0; i < COUNT - 1; ++i) {
    parameters = format_text("%sconst int &a%d, ", parameters, i);
    arguments[i] = okl_arg(i);
  }
  okl_kernel *kernel =
      build_kernel(serial_device(),
                   format_text("extern \"C\" void run(%sint *x) { *x = a17 + a254; }", parameters), NATIVE);
  okl_memory *x = filled_ints(serial_device(), 1, 0, NULL);
  arguments[COUNT - 1] = okl_arg(x);
  assert_ok(okl_launch_array(kernel, COUNT, arguments));
  cr_expect_eq(count_other_than(x, 17 + 254), 0);
  expect_error(okl_launch_array(kernel, COUNT + 1, arguments), OKL_ERROR_ARGUMENT, "the limit is 256");
  okl_memory_free(x);
  okl_kernel_free(kernel);
}

Test(native_kernels, a_missing_function_or_compiler_is_named) {
  okl_kernel *kernel;
  const char *source = "#include <cstdio>\nvoid remove(int *x) { std::printf(\"%d\", *x); }";
  expect_error(okl_kernel_from_string(serial_device(), source, "remove", NATIVE, &kernel), OKL_ERROR_SOURCE,
               "no function 'remove'; in C++ it must be extern \"C\"");
  expect_error(
      okl_kernel_from_string(serial_device(), source, "remove", NATIVE "compiler: 'no-such-c++'", &kernel),
      OKL_ERROR_COMPILER, "cannot find the compiler 'no-such-c++' (OCCA_CXX");
}
