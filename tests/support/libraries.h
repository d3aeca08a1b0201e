/* For tests whose programs need the host's numerical libraries. */
#ifndef OKL_TESTS_SUPPORT_LIBRARIES_H
#define OKL_TESTS_SUPPORT_LIBRARIES_H

#include <criterion/criterion.h>
#include <dlfcn.h>

/* Skips the test, visibly, where one is missing. */
static inline void require_openblas_and_fftw(void) {
  if (!dlopen("libopenblas.so.0", RTLD_LAZY) || !dlopen("libfftw3_omp.so.3", RTLD_LAZY))
    cr_skip_test("%s", dlerror());
}

#endif
