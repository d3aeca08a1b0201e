/* What the vector form takes from the lane-by-lane form, which is all that it knows of this folder. */
#ifndef OKL_EMIT_CPU_SCALAR_H
#define OKL_EMIT_CPU_SCALAR_H

#include "okl/emit/print.h"

/* The call that computes a built-in for one lane, given its arguments as text. `scalar` is the type of
 * the first argument, or of what that points at. */
const char *okl_cpu_builtin_text(okl_printer *printer, const okl_builtin *builtin, okl_scalar scalar,
                                 const char *const *arguments, int count);

/* The call that performs the UPDATE `update` atomically among threads. */
const char *okl_cpu_atomic_text(okl_printer *printer, const okl_node *update, const char *address,
                                const char *operand);

enum { OKL_MOST_HOPED = 64 };
/* Asks the run time to check that the entry's parameter overlaps no other. Returns false if it cannot. */
static inline bool okl_hope_apart(okl_entry *entry, int parameter) {
  if (parameter < OKL_MOST_HOPED) entry->hoped_apart |= (uint64_t)1 << parameter;
  return parameter < OKL_MOST_HOPED;
}

/* Whether the block's array has room on both sides for the inactive lanes of a gang. A masked store to it can
 * then load, blend and store, which is several times faster where there are no mask registers. */
bool okl_has_margins(const okl_unit *unit, const okl_symbol *array);

/* Opens generated lines that need _Float16 and instructions to convert it. */
#define OKL_IF_CPU_HAS_HALVES "#if defined __FLT16_MAX__ && (defined __F16C__ || defined __aarch64__)\n"

#endif
