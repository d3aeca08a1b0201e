/* Check mode's lowering: the lane-by-lane form, rewritten to show each access to the run time's checker. */
#ifndef OKL_EMIT_CHECK_CHECK_H
#define OKL_EMIT_CHECK_CHECK_H

#include "okl/passes/passes.h"

/* As okl_emit_cpu, but it also gives each entry its `checks`. */
okl_text okl_emit_checked(okl_unit *unit, okl_program *program, okl_text *explanation);

#endif
