/* An okl_layout is room for an okl_mapping that has no unknowns. */
#ifndef OKL_LIB_LAYOUT_VALUES_H
#define OKL_LIB_LAYOUT_VALUES_H

#include "lib/base/error.h"
#include "okl/layout.h"
#include "okl/layout/language.h"

#define okl_fail_with(algebra) okl_fail(OKL_ERROR_ARGUMENT, "%s", (algebra)->problem)

/* Gives up if the value is NULL or was never set. */
const okl_mapping *okl_mapping_of(okl_algebra *algebra, const okl_layout *value);
/* Hands a result to the user, unless its text could not be read back. */
okl_status okl_publish_layout(const okl_mapping *value, okl_layout *out);
/* Gives the layout that a user's value stands for, which may be put in `room`. */
okl_status okl_open_layout(const okl_layout *value, okl_mapping *room, const okl_mapping **out);
/* For a layout that was opened. Its size and bounds are known to fit, so they need no okl_algebra. */
int64_t okl_known_size(const okl_layout_mode *mode);

#endif
