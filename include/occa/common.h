/* What occa.h and occa.hpp have in common beyond okl.h: OCCA's leniency, and the state that a program which
 * uses both must see once. It is in libocca, and fails as okl.h does. Programs do not call it themselves. */
#ifndef OCCA_COMMON_H
#define OCCA_COMMON_H

#include "../okl.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Devices ---- */

/* A mode that is unknown, or given nowhere, warns and gives Serial. The device's properties get the members
 * "kernel", "memory" and "stream": what its objects start from, for the program to read and edit. */
OKL_API okl_status okl_occa_open(const okl_json *properties, okl_device **out);
/* These lend the process's Serial device, and the thread's background device, which is that one at first. */
OKL_API okl_status okl_occa_host(okl_device **out);
OKL_API okl_status okl_occa_background(okl_device **out);
/* The thread becomes an owner of `device`. NULL goes back to the host. */
OKL_API okl_status okl_occa_set_background(okl_device *device);

/* ---- Memory ---- */

/* For a result that a kernel is about to write in full. It is not zeroed, and a small one's storage is
 * recycled. */
OKL_API okl_status okl_occa_new_output(okl_device *device, okl_dtype dtype, size_t count, okl_memory **out);

/* ---- Kernels ---- */

/* As okl_kernel_build, but with the property `silent` bad OKL gives OKL_OK and NULL. */
OKL_API okl_status okl_occa_build(okl_device *device, okl_input input, const char *name,
                                  const okl_json *properties, okl_kernel **out);
/* `path` is a .oklb bundle, or what okl_kernel_binary_path gave. */
OKL_API okl_status okl_occa_build_from_binary(okl_device *device, const char *path, const char *name,
                                              const okl_json *properties, okl_kernel **out);

/* ---- Inline kernels ---- */

/* A kernel's body, and the kernels that have been built from it. Threads may share one. */
typedef struct okl_occa_builder okl_occa_builder;

/* A parameter, which the body uses by its name. */
typedef struct okl_occa_variable {
  const char *name;
  const char *type; /* Of the value or the element, as OKL spells it: "float". */
  bool is_pointer, is_const;
} okl_occa_variable;

/* `body` may be in parentheses. Messages place it at `line` of `file`, unless that is NULL. */
OKL_API okl_status okl_occa_builder_new(const char *body, const char *name, const char *file, int line,
                                        okl_occa_builder **out);
OKL_API void okl_occa_builder_free(okl_occa_builder *builder);
/* The kernel's OKL. Release *out with free. */
OKL_API okl_status okl_occa_builder_source(const okl_occa_builder *builder, int count,
                                           const okl_occa_variable *variables, char **out);
/* Lends the kernel that takes `variables` in their order, which is built once for each device, list of
 * variables and properties (or NULL), and lasts as long as the builder. */
OKL_API okl_status okl_occa_builder_kernel(okl_occa_builder *builder, okl_device *device, int count,
                                           const okl_occa_variable *variables, const okl_json *properties,
                                           okl_kernel **out);

/* ---- Vendors' handles ---- */

/* Gives the address of a copy of `handle`, which lasts for the rest of the program. */
OKL_API okl_status okl_occa_address_of(void *handle, void **out);
/* The same for the handle of a device, stream or event; but SYCL's are such addresses already. */
OKL_API okl_status okl_occa_unwrap(const okl_device *device, void *handle, void **out);
/* Wraps the stream whose handle is at `address`, such as okl_occa_unwrap gives. */
OKL_API okl_status okl_occa_wrap_stream(okl_device *device, void *address, okl_stream **out);

/* ---- Hashes ---- */

/* 128 bits, which are the same in every process and on every machine. */
OKL_API void okl_occa_hash(const void *bytes, size_t count, uint64_t halves[2]);

/* ---- Output ---- */

/* Prints on standard output, or through the function that was given to occaOverrideStdout. */
OKL_API void okl_occa_print(const char *format, ...) __attribute__((format(printf, 1, 2)));

#ifdef __cplusplus
}
#endif

#endif
