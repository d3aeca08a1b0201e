/* The version of OCCA whose interface these headers follow, and how they declare things. */
#ifndef OCCA_C_DEFINES_H
#define OCCA_C_DEFINES_H

#define OCCA_MAJOR_VERSION 2
#define OCCA_MINOR_VERSION 0
#define OCCA_PATCH_VERSION 0
#define OCCA_VERSION 20000
#define OCCA_VERSION_STR "2.0.0"

/* That of the language. okl_version gives the library's own. */
#define OKL_MAJOR_VERSION 2
#define OKL_MINOR_VERSION 0
#define OKL_PATCH_VERSION 0
#define OKL_VERSION 20000
#define OKL_VERSION_STR "2.0.0"

/* The modes that a program may ask for. Whether one has a device is known only when the program runs. */
#define OCCA_OPENMP_ENABLED 1
#define OCCA_CUDA_ENABLED 1
#define OCCA_HIP_ENABLED 1
#define OCCA_OPENCL_ENABLED 1
#define OCCA_DPCPP_ENABLED 1
#define OCCA_METAL_ENABLED 0

#define OCCA_MAX_ARGS 256

#ifdef __cplusplus
#define OCCA_START_EXTERN_C extern "C" {
#define OCCA_END_EXTERN_C }
#define OCCA_API extern "C" __attribute__((visibility("default")))
#else
#define OCCA_START_EXTERN_C
#define OCCA_END_EXTERN_C
#define OCCA_API extern __attribute__((visibility("default")))
#endif

/* Compiled into the caller. The library defines this as OCCA_API, to export the same functions. */
#ifndef OCCA_INLINE
#define OCCA_INLINE static inline
#endif

#endif
