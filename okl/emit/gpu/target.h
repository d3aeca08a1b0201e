/* What the files of the GPU lowering share. Its steps rewrite the tree, in the order in which they are listed
 * here, until a block is the code of one lane; then the C printer prints that. */
#ifndef OKL_EMIT_GPU_TARGET_H
#define OKL_EMIT_GPU_TARGET_H

#include "okl/emit/gpu/dialect.h"
#include "okl/emit/gpu/gpu.h"
#include "okl/emit/print.h"
#include "okl/passes/effects.h"

enum { OKL_MOST_LANES = 1024 /* In a block, on every GPU. */ };

typedef struct okl_gpu_nest {
  okl_nest *nest;
  const okl_symbol *kernel;
  int64_t lanes[OKL_AXES];      /* The block's size; 0 where only the launch knows it. */
  int64_t most_lanes[OKL_AXES]; /* A bound on that; 0 if there is none. */
  okl_symbols shared;           /* Their declarations have left the block. */
  okl_symbol *lock;             /* The entry's last parameter, or NULL. */
  bool trusts_restrict;         /* No pointer that it takes may have been derived from another. */
  bool shares_global_memory;    /* Lanes may pass values to each other through it. */
} okl_gpu_nest;

/* The printer's `target`. */
typedef struct okl_gpu {
  okl_unit *unit;
  const okl_dialect *dialect;
  OKL_LIST(okl_gpu_nest *) nests;
  okl_symbols helpers;                                  /* Those that nests reach, callees first. */
  okl_symbols constants;                                /* Likewise. */
  okl_symbol *lane_id[OKL_AXES], *lane_count[OKL_AXES]; /* Printed as the dialect spells them. */
  OKL_LIST(okl_record *) records;
  bool hides_negations; /* The request asks for that, and there is a barrier. */
  /* While printing: */
  const okl_gpu_nest *current;
  int64_t table_bytes;
} okl_gpu;

static inline const okl_dialect *okl_dialect_of(const okl_printer *printer) {
  return ((const okl_gpu *)printer->target)->dialect;
}

/* ---- The steps ---- */

/* Fills `helpers`, `constants` and `records`, and aligns vector types. */
void okl_survey_device_code(okl_gpu *gpu);
/* Reports the types, arrays and built-ins that the dialect lacks. */
void okl_check_limits(okl_gpu *gpu);
/* Turns each ATOMIC into calls of an okl_gpu_atomic, or into a loop around a lock. */
void okl_lower_gpu_atomics(okl_gpu *gpu);
/* Moves the declarations of shared variables to `nest->shared`. */
void okl_hoist_shared(okl_gpu *gpu, okl_gpu_nest *nest);
/* Outside the innermost INNERs, puts each statement that writes memory in an INNER of one iteration, and
 * leaves no access to changing memory in the header of a statement that holds an INNER. */
void okl_run_effects_once(okl_gpu *gpu, okl_gpu_nest *nest);
/* Adds the barriers that the block's dependences need. */
void okl_place_barriers(okl_unit *unit, okl_gpu_nest *nest);
/* Replaces each INNER with one lane's part in it. */
void okl_distribute_lanes(okl_gpu *gpu, okl_gpu_nest *nest);
/* Replaces each FOLD with one lane's part in it. */
void okl_lower_gpu_folds(okl_gpu *gpu, okl_gpu_nest *nest);
/* Leaves no GOTO or LABEL in the body of a helper or nest. */
void okl_remove_gotos(okl_gpu *gpu, okl_node *body);
/* Rewrites the C that C++ lacks. */
void okl_make_cplusplus(okl_gpu *gpu);
/* Gives every pointer type its address space, and replaces `helpers` with a copy for each use. */
void okl_infer_address_spaces(okl_gpu *gpu);
/* Rewrites the literals, formats and operators that the dialect lacks. */
void okl_make_portable(okl_gpu *gpu);
void okl_print_gpu_entry(okl_printer *printer, const okl_gpu_nest *nest);

/* Runs a step on each helper and nest. */
void okl_for_each_body(okl_gpu *gpu, void (*step)(okl_gpu *gpu, okl_node *body));

/* ---- Nests and their lanes. Sets of axes are bit masks. ---- */

/* With its sizes and `trusts_restrict` filled in. */
okl_gpu_nest okl_describe_nest(okl_nest *nest);

/* The attributes, by address, of the INNERs that okl_run_effects_once makes. */
extern const okl_loop_attributes okl_first_lane_only;

/* The axes on which the block may have more than one lane. */
unsigned okl_wide_axes(const okl_gpu_nest *nest);
/* `lane_id == 0` on each of `axes`, or NULL if there are none. */
okl_node *okl_is_first_lane(okl_gpu *gpu, unsigned axes, okl_location at);
/* A new variable in `nest->shared`. */
okl_symbol *okl_add_shared(okl_gpu *gpu, okl_gpu_nest *nest, const char *name, const okl_type *type,
                           okl_location at);
/* Rewrites a BLOCK so that every lane passes every barrier in it, idly where it would not have come. */
void okl_converge(okl_gpu *gpu, okl_gpu_nest *nest, okl_node *block);

/* ---- Built-ins ---- */

/* The BUILTIN `update(address, [expected,] operand[, lock])`, which returns the old value. */
typedef struct okl_gpu_atomic {
  okl_builtin builtin; /* First, so that a node leads here. Of the kind OKL_BUILTIN_ATOMIC. */
  okl_instruction instruction;
  okl_operator op; /* Unless it is an extreme, an exchange or a comparison. */
  okl_scalar operation;
  bool is_unordered;   /* A sum whose old value nobody reads. */
  bool may_be_private; /* The address may be that of a lane's own variable. */
  bool is_locked;
} okl_gpu_atomic;

/* NULL for any other node, and for an atomic built-in as the user wrote it, which has a signature. */
static inline const okl_gpu_atomic *okl_gpu_atomic_of(const okl_node *node) {
  bool is_ours = okl_calls_builtin(node, OKL_BUILTIN_ATOMIC) && !*node->builtin->signature;
  return is_ours ? (const okl_gpu_atomic *)node->builtin : NULL;
}

/* Each takes a pointer to the lock, which is null within a critical section. The first returns success. */
extern const okl_builtin okl_try_lock, okl_unlock;

/* A real, and its negative, in terms that a compiler cannot see through. */
extern const okl_builtin okl_hidden, okl_hidden_negation;

/* These return the name of a function that they define on first use. */
const char *okl_gpu_atomic_name(okl_printer *printer, const okl_node *call);
const char *okl_gpu_lock_name(okl_printer *printer, const okl_builtin *builtin);
const char *okl_gpu_builtin_name(okl_printer *printer, const okl_builtin *builtin, okl_scalar scalar);
/* Prints a BUILTIN and returns true, if a name is not enough. */
bool okl_print_gpu_builtin(okl_printer *printer, okl_node *call);
/* What tells apart the variants of a function for pointers to `type`: "_global". */
const char *okl_space_suffix(const okl_type *type);

/* ---- Types ---- */

const okl_type *okl_without_qualifiers(okl_unit *unit, const okl_type *type, unsigned qualifiers);
/* Puts a cast around `value`, even one that changes nothing in C. */
void okl_force_cast(okl_unit *unit, okl_node *value, const okl_type *type);
/* A struct with one member. */
const okl_type *okl_box_type(okl_unit *unit, const char *name, const okl_type *contents);
/* Whether `type` is, or has a part that is, one for which `test` holds. May answer true wrongly. */
bool okl_may_hold(const okl_type *type, bool (*test)(const okl_type *part));

static inline bool okl_is_pointer_type(const okl_type *type) { return type->kind == OKL_TYPE_POINTER; }

#endif
