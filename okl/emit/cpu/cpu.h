/* The CPU lowering: each nest becomes an okl_cpu_function. */
#ifndef OKL_EMIT_CPU_CPU_H
#define OKL_EMIT_CPU_CPU_H

#include "okl/emit/print.h"
#include "okl/passes/passes.h"

/* Returns the whole source, and completes each nest's entry. */
okl_text okl_emit_cpu(okl_unit *unit, okl_program *program, okl_text *explanation);

/* The call that computes a built-in for one lane, given its arguments as text. `scalar` is the type of
 * the first argument, or of what that points at. */
const char *okl_cpu_builtin_text(okl_printer *printer, const okl_builtin *builtin, okl_scalar scalar,
                                 const char *const *arguments, int count);

/* The call that performs `*address op= operand` atomically among threads, as an UPDATE of a `target` in
 * the type `operation` does. */
const char *okl_cpu_atomic_text(okl_printer *printer, okl_operator op, okl_scalar target,
                                okl_scalar operation, const char *address, const char *operand);

#endif
