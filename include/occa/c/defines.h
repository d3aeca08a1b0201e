/* The version of OCCA whose interface these headers follow, and how they declare things. */
#ifndef OCCA_C_DEFINES_H
#define OCCA_C_DEFINES_H

#define OCCA_MAJOR_VERSION 2
#define OCCA_MINOR_VERSION 0
#define OCCA_PATCH_VERSION 0
#define OCCA_VERSION 20000
#define OCCA_VERSION_STR "2.0.0"

#ifdef __cplusplus
#define OCCA_API extern "C" __attribute__((visibility("default")))
#else
#define OCCA_API extern __attribute__((visibility("default")))
#endif

/* Compiled into the caller. The library defines this as OCCA_API, to export the same functions. */
#ifndef OCCA_INLINE
#define OCCA_INLINE static inline
#endif

#endif
