/* What the files of the CPU lowering share. */
#ifndef OKL_EMIT_CPU_TARGET_H
#define OKL_EMIT_CPU_TARGET_H

#include "okl/emit/cpu/cpu.h"
#include "okl/emit/cpu/scalar.h"
#include "okl/emit/vector/vector.h"

enum { OKL_CACHE_LINE = 64 };

/* How the atomics of some code exclude each other. */
typedef enum okl_exclusion {
  OKL_ONE_THREAD,
  OKL_LOCK_FREE,
  OKL_LOCKED /* There are critical sections, so updates take their lock too. */
} okl_exclusion;

/* A variable that lives in a thread's scratch, at `offset + lane_offset * okl_padded_lanes(grid)`. */
typedef struct okl_scratch_slot {
  okl_symbol *symbol;
  const okl_type *pointer; /* The parameter through which the block reaches it. */
  bool per_lane;           /* Then the symbol is that pointer; otherwise it is what that points at. */
  int64_t offset, lane_offset;
  const okl_sized_array *sized; /* If not NULL, it lies at sized->start past all the others instead. */
} okl_scratch_slot;

/* A thread's table of deferred additions of one type, in its scratch. */
typedef struct okl_sums {
  bool is_used;
  size_t offset;
} okl_sums;

/* Where a block keeps its variables. */
typedef struct okl_block_storage {
  /* For lane arrays of run-time size, else NULL: parameters that hold the distance between neighbours
   * along y, along z, and along the user's own subscripts. */
  okl_symbol *strides[OKL_AXES];
  okl_map per_lane_bytes; /* Of each such array, by its symbol. */
  OKL_LIST(okl_scratch_slot *) slots;
  okl_map slot_of; /* By symbol. */
  okl_sums sums[OKL_SCALAR_COUNT];
  bool has_tracks;
  size_t tracks; /* Their offset in the scratch. */
} okl_block_storage;

/* The printer's `target`. */
typedef struct okl_cpu_target {
  okl_exclusion exclusion;
  okl_vectorizer *vectorizer; /* These two are NULL outside a block. */
  okl_block_storage *storage;
  okl_map nests; /* While a callable kernel is printed: by their roots. */
} okl_cpu_target;

/* Turns each FOLD into loops, and its accumulator into an array with the lanes in one row. */
void okl_lower_cpu_folds(okl_unit *unit, okl_nest *nest, okl_block_storage *storage);
/* Makes `symbol` a pointer into scratch, where each lane of the block has `bytes` bytes of `element`s. */
void okl_point_at_lanes(okl_unit *unit, okl_block_storage *storage, okl_symbol *symbol,
                        const okl_type *element, int64_t bytes);
/* Turns each exclusive into an array with an element for each lane. */
void okl_make_lane_arrays(okl_unit *unit, okl_nest *nest, okl_block_storage *storage);
/* Moves what a thread's stack may not hold to its scratch, and sizes that in nest->entry. */
void okl_place_in_scratch(okl_unit *unit, okl_nest *nest, okl_block_storage *storage);
/* Prints a DECLARE and returns true if its variable is in scratch, or needs aligning. */
bool okl_print_block_variable(okl_printer *printer, okl_node *declaration);

/* The exclusion that `code` needs on its own. */
okl_exclusion okl_exclusion_for(okl_unit *unit, okl_node *code);
bool okl_has_atomics(okl_node *code);
/* Makes every @atomic statement that other threads may see a critical section. */
void okl_lock_atomics(okl_unit *unit, okl_node *code);
void okl_print_atomic(okl_printer *printer, okl_node *atomic);
const char *okl_atomic_builtin_name(okl_printer *printer, const okl_builtin *builtin, okl_scalar scalar);

/* The function that adds to an object of that type. */
const char *okl_atomic_adder(okl_printer *printer, okl_scalar scalar);

/* Marks the updates of a lock-free nest that may be held back, and makes room for them in the scratch. */
void okl_defer_atomics(okl_unit *unit, okl_nest *nest, okl_block_storage *storage);
/* Defines the table okl_sums_SUFFIX and okl_settle_SUFFIX on first use, and returns the suffix. A block gets
 * its table as okl_pending_SUFFIX. */
const char *okl_sums_suffix(okl_printer *printer, okl_scalar scalar);
const char *okl_deferred_update_text(okl_printer *printer, const okl_node *update, const char *address,
                                     const char *operand);

/* NULL unless `builtin` is one of okl_vector_scans. */
const char *okl_vector_scan_name(okl_printer *printer, const okl_builtin *builtin, okl_scalar scalar);
const char *okl_cpu_builtin_name(okl_printer *printer, const okl_builtin *builtin, okl_scalar scalar);

/* Whether the source is for a debugger or a profiler, and not for people. */
static inline bool okl_marks_lines_for_tools(const okl_unit *unit) {
  return unit->request->line_markers && !unit->request->standalone;
}
/* Adds `code`, with each line under a #line counting as that very line. */
void okl_add_pinned(okl_text *source, const char *code);

/* Adds okl_value and okl_grid to the prelude. */
void okl_require_interface(okl_printer *printer);
/* Prints a nest's okl_cpu_function. */
void okl_print_entry(okl_printer *printer, okl_nest *nest, okl_text *explanation);
/* Prints a function with the kernel's name and parameters, which runs its host code and its entries. */
void okl_print_callable(okl_printer *printer, okl_lowered_kernel *kernel);
/* Prints what runs a nest in that function. */
void okl_print_launch(okl_printer *printer, const okl_nest *nest);
/* The member of okl_value that holds an argument of this type. */
const char *okl_value_member(const okl_type *type);

#endif
