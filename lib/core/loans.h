/* The two things that arrays do to a memory which okl.h does not offer. */
#ifndef OKL_CORE_LOANS_H
#define OKL_CORE_LOANS_H

#include "okl.h"

/* Changes the count of a view that nothing else is using. Its storage must have that many. */
void okl_resize_view(okl_memory *memory, size_t count);

/* Gives `memory`, which nothing else is using, a storage of its own that stands for the old one. When its
 * last view is freed, be that a graph's, and the device's work is done, `release` is called. On failure it is
 * not.
 */
okl_status okl_borrow_memory(okl_memory *memory, void (*release)(void *context), void *context);

#endif
