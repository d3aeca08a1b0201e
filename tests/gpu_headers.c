/* We declare the vendors' functions ourselves. tests/headers holds that against their headers, where present.
 */
#include "tests/support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void expect_agreement(const char *name, const char *header, const char *variable, const char *usual) {
  const char *roots[] = {getenv(variable), usual, "/usr"}, *root = NULL;
  for (size_t i = 0; !root && i < COUNT_OF(roots); ++i)
    if (roots[i] && access(format_text("%s/include/%s", roots[i], header), R_OK) == 0) root = roots[i];
  if (!root) cr_skip_test("%s is not under $%s, %s or /usr", header, variable, usual);

  const char *command = format_text("cd \"%s\" && cc -fsyntax-only -D__HIP_PLATFORM_AMD__ -I. -I'%s/include' "
                                    "-xc tests/headers/%s.h 2>&1",
                                    SOURCE_DIR, root, name);
  FILE *pipe = popen(command, "r"); /* NOLINT(bugprone-command-processor,cert-env33-c): our own words. */
  cr_assert_not_null(pipe);
  char output[4096] = "";
  output[fread(output, 1, sizeof output - 1, pipe)] = '\0';
  cr_expect_eq(pclose(pipe), 0, "%s", output);
}

Test(gpu_headers, agree_with_cuda_and_nvrtc) {
  expect_agreement("cuda", "nvrtc.h", "CUDA_HOME", "/usr/local/cuda");
}
Test(gpu_headers, agree_with_hip_and_hiprtc) {
  expect_agreement("hip", "hip/hiprtc.h", "ROCM_PATH", "/opt/rocm");
}
Test(gpu_headers, agree_with_opencl) {
  expect_agreement("opencl", "CL/cl.h", "CUDA_HOME", "/usr/local/cuda");
}

Test(gpu_headers, agree_with_cublas_and_cufft) {
  expect_agreement("cuda_math", "cufft.h", "CUDA_HOME", "/usr/local/cuda");
}
Test(gpu_headers, agree_with_hipblas_and_hipfft) {
  expect_agreement("hip_math", "hipfft/hipfft.h", "ROCM_PATH", "/opt/rocm");
}
Test(gpu_headers, agree_with_clblast_and_clfft) {
  expect_agreement("opencl_math", "clFFT.h", "CONDA_PREFIX", "/usr/local");
}
Test(gpu_headers, agree_with_openblas_and_fftw) {
  expect_agreement("cpu_math", "fftw3.h", "CONDA_PREFIX", "/usr/local");
}
