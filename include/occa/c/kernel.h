/* Kernels and launches. An argument is a memory, occaNull, an occaStruct or a scalar, which is converted to
 * its parameter's type. */
#ifndef OCCA_C_KERNEL_H
#define OCCA_C_KERNEL_H

#include "types.h"

#include <stdarg.h>

OCCA_API bool occaKernelIsInitialized(occaKernel kernel);
/* What these five return is lent. */
OCCA_API occaDevice occaKernelGetDevice(occaKernel kernel);
OCCA_API occaJson occaKernelGetProperties(occaKernel kernel);
OCCA_API const char *occaKernelName(occaKernel kernel);
OCCA_API const char *occaKernelSourceFilename(occaKernel kernel);
OCCA_API const char *occaKernelBinaryFilename(occaKernel kernel);
/* 16 and 32 hexadecimal digits, or NULL for an uninitialised kernel. Release them with free. */
OCCA_API const char *occaKernelHash(occaKernel kernel);
OCCA_API const char *occaKernelFullHash(occaKernel kernel);

/* The limits are the largest occaUDim_t: a launch that cannot fit says so itself. Run dimensions are for
 * native kernels, since an OKL kernel's loops give its own. */
OCCA_API int occaKernelMaxDims(occaKernel kernel);
OCCA_API occaDim occaKernelMaxOuterDims(occaKernel kernel);
OCCA_API occaDim occaKernelMaxInnerDims(occaKernel kernel);
OCCA_API void occaKernelSetRunDims(occaKernel kernel, occaDim outer, occaDim inner);

/* Threads may launch one kernel through these at the same time. */
OCCA_API void occaKernelRunWithArgs(occaKernel kernel, int count, const occaType *arguments);
OCCA_API void occaKernelRunN(occaKernel kernel, int count, ...);
OCCA_API void occaKernelVaRun(occaKernel kernel, int count, va_list arguments);

/* A list of arguments that is kept in the kernel until it is cleared. */
OCCA_API void occaKernelPushArg(occaKernel kernel, occaType argument);
OCCA_API void occaKernelClearArgs(occaKernel kernel);
OCCA_API void occaKernelRunFromArgs(occaKernel kernel);

/* occaKernelRun(kernel, arguments...) counts its arguments, and evaluates each once. */
static inline void occaKernelRunList(size_t length, const occaType *kernel_and_arguments) {
  occaKernelRunWithArgs(kernel_and_arguments[0], (int)length - 1, kernel_and_arguments + 1);
}

#ifdef __cplusplus
extern "C++" template <typename... Values> void occaKernelRun(occaKernel kernel, const Values &...values) {
  const occaType list[] = {kernel, static_cast<const occaType &>(values)...};
  occaKernelRunList(1 + sizeof...(values), list);
}
#elif !defined OCCA_DISABLE_VARIADIC_MACROS
/* A bare number in the list would start a struct without its braces, so that is made an error. */
#define occaKernelRun(...)                                                                                   \
  __extension__({                                                                                            \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic error \"-Wmissing-braces\"");                     \
    const occaType occa_list_[] = {__VA_ARGS__};                                                             \
    _Pragma("GCC diagnostic pop");                                                                           \
    occaKernelRunList(sizeof occa_list_ / sizeof(occaType), occa_list_);                                     \
  })
#endif

#endif
