/* The thread's error message. It is set once, where the cause is known. */
#ifndef OKL_BASE_ERROR_H
#define OKL_BASE_ERROR_H

#include "okl.h"
#include "okl/base/text.h"

#include <errno.h>

/* Sets the message and gives `status`. */
#define okl_fail(status, ...) (okl_set_message(__VA_ARGS__), (status))
#define okl_fail_no_memory() okl_fail(OKL_ERROR_NO_MEMORY, "out of host memory")
/* For a file that gave this errno value. */
#define okl_fail_file(error, ...)                                                                            \
  okl_fail((error) == ENOMEM ? OKL_ERROR_NO_MEMORY : OKL_ERROR_FILE, __VA_ARGS__)
/* For a public function that was given NULL for one of `names`. */
#define okl_fail_null(names) okl_fail(OKL_ERROR_ARGUMENT, "%s: %s is NULL", __func__, names)

#endif
