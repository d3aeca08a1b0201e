/* The CPU lowering: each nest becomes an okl_cpu_function. */
#ifndef OKL_EMIT_CPU_CPU_H
#define OKL_EMIT_CPU_CPU_H

#include "okl/passes/passes.h"

/* Returns the whole source, and completes each nest's entry. */
okl_text okl_emit_cpu(okl_unit *unit, okl_program *program, okl_text *explanation);

/* Adds our own functions, so that the code of the `inline` ones counts to the line that calls them. */
void okl_add_support(const okl_unit *unit, okl_text *source, const char *code);

#endif
