/* The variants of a kernel with @specialize parameters: a kernel for each set of their values. */
#ifndef OKL_CORE_VARIANTS_H
#define OKL_CORE_VARIANTS_H

#include "lib/core/build.h"

/* Makes the empty table for a translated build. *out is NULL if its kernel is to have no variants. */
okl_status okl_variants_new(okl_build *build, okl_variants **out);
void okl_variants_free(okl_variants *variants);

/* The kernel to run for these converted arguments: a loaded variant, which lasts as long as `kernel`, or else
 * `kernel` itself. The first call with some values builds theirs; later ones take no lock. */
const okl_kernel *okl_variant_for(const okl_kernel *kernel, const okl_value *arguments);

#endif
