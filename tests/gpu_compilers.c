/* NVRTC and hiprtc, which need no GPU. */
#include "tests/support/support.h"

#include <dlfcn.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>

static const char reduction[] =
    "@kernel void run(int n, const double *x, double *sum) {\n"
    "  for (int b = 0; b < n; b += 64; @outer) {\n"
    "    @shared double part[64];\n"
    "    for (int t = 0; t < 64; ++t; @inner) part[t] = b + t < n ? sqrt(x[b + t]) : 0;\n"
    "    for (int t = 0; t < 32; ++t; @inner) @atomic *sum += part[t] * part[t + 32];\n"
    "  }\n"
    "}\n";

static okl_status precompile(const char *mode, const char *source, const char *properties,
                             const char **path) {
  okl_json *json;
  char *found;
  assert_ok(okl_json_parse(properties, &json));
  okl_status status = okl_kernel_precompile(mode, (okl_input){"mine.okl", source}, "run", json, &found);
  if (status == OKL_OK && path) *path = format_text("%s", found);
  free(found);
  okl_json_free(json);
  return status;
}

static const char *binary_for(const char *mode, const char *source, const char *properties) {
  const char *path = NULL;
  assert_ok(precompile(mode, source, properties, &path));
  return path;
}

static Elf64_Ehdr header_of(const char *path) {
  Elf64_Ehdr header;
  FILE *file = fopen(path, "rb");
  cr_assert(file && fread(&header, sizeof header, 1, file) == 1 && fclose(file) == 0, "cannot read %s", path);
  return header;
}

static void expect_two_architectures(const char *mode, const char *first, const char *second, int machine) {
  require_compiler(mode);
  Elf64_Ehdr a = header_of(binary_for(mode, reduction, first)),
             b = header_of(binary_for(mode, reduction, second));
  cr_expect_eq(a.e_machine, machine);
  cr_expect_eq(b.e_machine, machine);
  cr_expect_neq(a.e_flags, b.e_flags, "these flags hold the architecture");
}

Test(gpu_compilers, nvrtc_compiles_for_a_named_architecture) {
  expect_two_architectures("CUDA", "arch: 'sm_80'", "arch: 'sm_90'", EM_CUDA);
  cr_expect_str_eq(binary_for("CUDA", reduction, "arch: {major: 9, minor: 0}"),
                   binary_for("CUDA", reduction, "arch: 'sm_90'"));
}

Test(gpu_compilers, hiprtc_compiles_for_a_named_architecture) {
  expect_two_architectures("HIP", "arch: 'gfx90a'", "arch: 'gfx942'", EM_AMDGPU);
  expect_error(precompile("HIP", reduction, "arch: 'gfx90b'", NULL), OKL_ERROR_COMPILER,
               "does not know the architecture 'gfx90b'");
}

Test(gpu_compilers, a_missing_or_unknown_architecture_is_refused) {
  expect_error(precompile("CUDA", reduction, "", NULL), OKL_ERROR_PROPERTY, "such as sm_90");
  expect_error(precompile("HIP", reduction, "arch: 'sm_90'", NULL), OKL_ERROR_PROPERTY, "such as gfx90a");
  expect_error(precompile("OpenCL", reduction, "", NULL), OKL_ERROR_UNSUPPORTED, "only on a device");
  require_compiler("CUDA");
  expect_error(precompile("CUDA", reduction, "arch: 'sm_11'", NULL), OKL_ERROR_COMPILER, "gpu-architecture");
}

/* `own` changes the code. The rest is what applications pass to every compiler, with repeats. */
static void expect_flags_are_sorted_out(const char *mode, const char *arch, const char *variable,
                                        const char *own) {
  require_compiler(mode);
  const char *foreign = "-O3 -march=native -Xcompiler -fPIC -cl-std=CL2.0 -cl-mad-enable -fopenmp -std=c++11";
  const char *form = "arch: '%s', compiler_flags: '%s %s %s'", *bare = format_text("arch: '%s'", arch);
  const char *plain = binary_for(mode, reduction, bare);
  cr_expect_str_eq(binary_for(mode, reduction, format_text(form, arch, foreign, "", "")), plain);
  const char *tuned = binary_for(mode, reduction, format_text(form, arch, own, foreign, own));
  cr_expect_str_neq(tuned, plain);
  setenv(variable, format_text("%s %s", own, own), 1);
  cr_expect_str_eq(binary_for(mode, reduction, bare), tuned);
  cr_expect_str_neq(binary_for(mode, reduction, format_text("%s, okl: {debug: true}", bare)), tuned);
}

Test(gpu_compilers, nvrtc_gets_the_flags_that_it_understands) {
  expect_flags_are_sorted_out(
      "CUDA", "sm_90", "OCCA_CUDA_COMPILER_FLAGS",
      "--ftz=true --prec-div=false --prec-sqrt=false --use_fast_math --fmad=true -lineinfo "
      "-Xptxas -dlcm=ca --maxrregcount 64 --extra-device-vectorization --restrict");
}

Test(gpu_compilers, hiprtc_gets_the_flags_that_it_understands) {
  expect_flags_are_sorted_out(
      "HIP", "gfx90a", "OCCA_HIP_COMPILER_FLAGS",
      "-g -ffast-math -ffp-contract=fast -funsafe-math-optimizations -munsafe-fp-atomics "
      "--gpu-max-threads-per-block=256 -fgpu-flush-denormals-to-zero -fno-unroll-loops "
      "-mwavefrontsize64 -mcumode -mllvm -unroll-threshold=100");
}

static void expect_error_at_users_line(const char *mode, const char *properties) {
  require_compiler(mode);
  const char *source = "\n\n@kernel void run(int *x) {\n"
                       "  for (int i = 0; i < 8; ++i; @tile(8, @outer, @inner))\n"
                       "    x[i] = __no_such_intrinsic(i);\n"
                       "}\n";
  expect_error(precompile(mode, source, properties, NULL), OKL_ERROR_COMPILER, "mine.okl:5:");
  expect_contains(okl_error_message(), "__no_such_intrinsic");
  expect_contains(okl_error_message(), "kernel 'run'");
}

Test(gpu_compilers, an_error_of_nvrtc_names_the_users_line) {
  expect_error_at_users_line("CUDA", "arch: 'sm_90'");
}
Test(gpu_compilers, an_error_of_hiprtc_names_the_users_line) {
  expect_error_at_users_line("HIP", "arch: 'gfx90a'");
}

Test(gpu_compilers, lines_above_a_kernel_are_not_in_its_key) {
  require_compiler("CUDA");
  cr_expect_str_eq(binary_for("CUDA", format_text("\n\n\n%s", reduction), "arch: 'sm_90'"),
                   binary_for("CUDA", reduction, "arch: 'sm_90'"));
}

Test(gpu_compilers, a_warm_start_does_not_load_the_compiler) {
  const char *command = format_text("'%s' compile --arch sm_90 '%s' run >/dev/null 2>&1",
                                    built_file("bin/okl"), write_test_file("mine.okl", reduction));
  bool is_filled = system(command) == 0; /* NOLINT(bugprone-command-processor,cert-env33-c): our own words. */
  if (!is_filled) require_compiler("CUDA");
  cr_assert(is_filled, "%s", command);
  binary_for("CUDA", reduction, "arch: 'sm_90'");
  cr_expect_null(dlopen("libnvrtc.so.13", RTLD_LAZY | RTLD_NOLOAD));
  cr_expect_null(dlopen("libnvrtc.so.12", RTLD_LAZY | RTLD_NOLOAD));
}
