/* What the property okl/check asks for. */
#ifndef OKL_CORE_CHECKING_H
#define OKL_CORE_CHECKING_H

#include "okl.h"
#include "okl/compiler.h"

/* Takes a kernel's properties, with all their layers. */
okl_status okl_read_checking(const okl_json *properties, okl_checking *out);

#endif
