/* What the tests of the vector form's transformations share. */
#ifndef OKL_TESTS_SUPPORT_VECTORS_H
#define OKL_TESTS_SUPPORT_VECTORS_H

#include "tests/support/support.h"

/* A kernel whose blocks count `b` up to `end`, or that has one block. */
#define BLOCK_OF(end, body)                                                                                  \
  "@kernel void run(const int n, const int *x, int *y) {\n"                                                  \
  "  for (int b = 0; b < " end "; @outer) {\n" body "\n}\n}\n"
#define BLOCK(body) BLOCK_OF("1; ++b", body)
/* One block, whose arguments do not overlap. */
#define APART(body)                                                                                          \
  "@kernel void run(const int n, @restrict const int *x, @restrict int *y) {\n"                              \
  "  for (int b = 0; b < 1; ++b; @outer) {\n" body "\n}\n}\n"
#define LANES(count) "for (int t = 0; t < " #count "; ++t; @inner) "

static inline const okl_listing *vector_listing(const char *source) {
  return translate("OpenMP", source, "okl: {vectorize: true, cpu: 'avx2'}");
}

static inline const okl_listing *forced_listing(const char *source) {
  return translate("OpenMP", source, "okl: {vectorize: true, vectorize_always: true, cpu: 'avx2'}");
}

/* Runs in each form of a CPU, with vectors even where they would not pay. */
#define expect_in_all_shapes(source, ...)                                                                    \
  (leave_out(GPU_MODES), expect_run_with(source, "okl: {vectorize_always: true}", __VA_ARGS__))

#endif
