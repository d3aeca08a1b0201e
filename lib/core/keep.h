/* The values that a device keeps for other layers. */
#ifndef OKL_CORE_KEEP_H
#define OKL_CORE_KEEP_H

#include "okl/keep.h"

/* For a device that has just lost its last owner. */
void okl_release_kept(okl_device *device);

#endif
