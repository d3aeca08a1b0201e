/* An okl_layout is room for an okl_mapping that has no unknowns. */
#ifndef OKL_LIB_LAYOUT_VALUES_H
#define OKL_LIB_LAYOUT_VALUES_H

#include "okl/layout.h"
#include "okl/layout/language.h"

/* Gives the layout that a user's value stands for, which may be put in `room`. */
okl_status okl_open_layout(const okl_layout *value, okl_mapping *room, const okl_mapping **out);
/* For a layout that was opened. Its size and bounds are known to fit, so finding them needs no okl_algebra.
 */
int64_t okl_known_size(const okl_layout_mode *mode);

#endif
