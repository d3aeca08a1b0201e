/* The interface of the plug-in that holds Clang and LLD. libokl opens it on the first cache miss. */
#ifndef OKL_CLANG_PLUGIN_H
#define OKL_CLANG_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct okl_clang_job {
  const char *source; /* C, with a NUL after it. */
  size_t source_length;
  const char *const *arguments; /* For `clang -cc1`, with no input, output or triple. */
  int argument_count;
  bool native;        /* Adds this machine's CPU and features to them. */
  const char *passes; /* The optimiser's pipeline, as `opt -passes` takes it. */
} okl_clang_job;

/* Compiles and links a shared object, touching no file. Returns true and its bytes, or false and messages,
 * which are NULL if memory ran out. Release *output with free. Any number of threads may call it. */
typedef bool okl_clang_function(const okl_clang_job *job, char **output, size_t *length);
__attribute__((visibility("default"))) okl_clang_function okl_clang_compile;

#ifdef __cplusplus
}
#endif

#endif
