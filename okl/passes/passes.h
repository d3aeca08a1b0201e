/* The passes that all back ends share, in the order in which they run, and the kernel they leave.
 * Each takes time linear in the kernel's length. A pass runs only if those before it found no error. */
#ifndef OKL_PASSES_PASSES_H
#define OKL_PASSES_PASSES_H

#include "okl/tree/tree.h"

enum { OKL_WIDEST_LOAD = 16 }; /* On a GPU, in bytes. No type is aligned to more. */

/* A @shared array whose size only a launch knows. A nest's lie one after another in storage of their own. */
typedef struct okl_sized_array {
  okl_symbol *array;
  okl_symbol *start; /* Its offset in bytes, a capture; NULL for 0. */
  okl_node *end;     /* Declares the next one's start, in host code that runs just before the launch. */
} okl_sized_array;

static inline bool okl_is_sized_at_launch(const okl_symbol *variable) {
  return variable->storage == OKL_STORAGE_SHARED && variable->type->length_symbol &&
         variable->type->kind == OKL_TYPE_ARRAY;
}

/* A condition for host code, without which a launch that has blocks fails. */
typedef struct okl_requirement {
  okl_node *condition;
  okl_location location;
  const char *failure;
} okl_requirement;

/* An outermost @outer loop: one launch. */
typedef struct okl_nest {
  okl_node *root; /* The OUTER node, in its place in the kernel's body. */
  /* The @outer loops that make up the grid, outermost first. Each is the only statement in the body of
   * the one before, and host code can compute their counts. Other @outer loops have become plain ones. */
  okl_node *outer[OKL_AXES];
  int outer_count;
  const okl_loop *written_grid[OKL_AXES]; /* Their loops before any @reduce reshaped them; then NULL. */
  okl_node *block;                        /* The last one's body: the code of one block. */
  /* The block's size on each axis, as an expression for host code: no @inner count on that axis is larger.
   * NULL where some count has no such bound; nothing in the block is then exclusive. */
  okl_node *lanes[OKL_AXES];
  bool is_strided[OKL_AXES]; /* GPU: the size had no bound and is now our choice, so a lane runs many
                                iterations. */
  OKL_LIST(okl_sized_array) sized_arrays; /* In the order of the source. */
  OKL_LIST(okl_requirement) requirements;
  okl_symbols captures; /* The parameters and host-side locals that `block` reads. */
  okl_entry *entry;     /* In unit->kept; its parameters follow `captures`. */
} okl_nest;

static inline bool okl_has_bounded_lanes(const okl_nest *nest) {
  return nest->lanes[0] && nest->lanes[1] && nest->lanes[2];
}

/* What @max_inner_dims promises of an axis, or 0. */
static inline int64_t okl_promised_lanes(const okl_nest *nest, int axis) {
  int64_t lanes = 0;
  for (int level = 0; level < nest->outer_count && !lanes; ++level)
    lanes = nest->outer[level]->loop->attributes->max_inner_dims[axis];
  return lanes;
}

/* The variable that holds the bytes of all the nest's sized arrays, or NULL if it has none. */
static inline okl_symbol *okl_run_time_shared_size(const okl_nest *nest) {
  return nest->sized_arrays.count ? nest->sized_arrays.items[nest->sized_arrays.count - 1].end->symbol : NULL;
}

typedef struct okl_lowered_kernel {
  okl_symbol *function;
  OKL_LIST(okl_nest *) nests; /* In the order of the source. */
  okl_symbol *workspace;      /* The hidden parameter of okl_signature.workspace_bytes, or NULL. */
  int64_t workspace_bytes;
  okl_signature *signature; /* In unit->kept. */
} okl_lowered_kernel;

/* The kernels asked for, and all that they reach. */
typedef struct okl_program {
  okl_symbols symbols; /* Helpers and constants, in the order of the file. */
  OKL_LIST(okl_lowered_kernel *) kernels;
} okl_program;

/* Returns the program of the kernels that the request asks for, with their passes yet to run, and sets
 * unit->calls_unknown_code. Returns NULL after reporting that the file has no such kernel. */
okl_program *okl_select_kernels(okl_unit *unit, const okl_file *file);

/* These three rewrite any function. */

/* Turns references into pointers. */
void okl_lower_references(okl_unit *unit, okl_symbol *function);
/* Gives each @atomic statement that updates one object the form that okl/passes/atomics.h recognises. */
void okl_normalize_atomics(okl_unit *unit, okl_symbol *function);
/* Turns `a * b + c` and its kin into the built-in fma, so that every back end rounds alike. */
void okl_contract(okl_unit *unit, okl_symbol *function);

/* For a variant: makes constants of the @specialize parameters, and of the const locals and array sizes that
 * follow from them. */
void okl_specialize(okl_unit *unit, okl_lowered_kernel *kernel);

/* Turns FORs marked @outer, @inner or @tile into OUTER and INNER nodes, each of whose bodies begins by
 * declaring the user's index (unless that is the counter itself). A ragged tile has a smaller count, not
 * a guard. A `continue` or `return` that ends a lane or a block becomes a forward GOTO. A kernel
 * with no parallel loop becomes a single block. */
void okl_lower_loops(okl_unit *unit, okl_symbol *function);
/* Gives each parallel loop its axis, and fills kernel->nests.
 * After this no nest writes a parameter or a host-side local. */
void okl_find_nests(okl_unit *unit, okl_lowered_kernel *kernel);
/* Turns the collectives in innermost @inner loops into plain code, with SHARED variables of its own and the
 * built-ins of okl/passes/collectives/primitives.h. It splits their loops as okl_split_at_barriers does. */
void okl_lower_collectives(okl_unit *unit, okl_nest *nest);
/* Reports any that stood elsewhere. */
void okl_refuse_stray_collectives(okl_unit *unit, okl_symbol *function);
/* The first collective in `code`, or NULL. */
const okl_node *okl_find_collective(const okl_node *code);
/* Splits each @inner loop at the barriers in it, so that BARRIERs remain only at block level. The loops and
 * branches around them move there too. */
void okl_split_at_barriers(okl_unit *unit, okl_nest *nest);
/* Settles the variables that are declared outside an @inner loop and written in it. Each becomes a LOCAL
 * of the loops that use it, if no value passes between them; SHARED, if lanes store one uniform value for
 * block-level code to read; or else EXCLUSIVE. After this an @inner loop writes no LOCAL from outside it,
 * and an EXCLUSIVE is declared at block level, has no initialiser and is named only in the bodies of
 * innermost @inner loops; one that lacks an axis of the block stands at lane 0 of that axis.
 * A SHARED may now be a scalar and have an initialiser, which is a block-level store where it stands; lanes
 * may store the same value in it at once. Code between @inner levels runs once per iteration of its level. */
void okl_place_variables(okl_unit *unit, okl_nest *nest);
/* Turns each @mma and @elements into INNERs and supplied built-ins. An @accumulator becomes an EXCLUSIVE of
 * the lane's own elements, or an ordinary SHARED. */
void okl_lower_matrix_loops(okl_unit *unit, okl_nest *nest);
/* Replaces each REDUCE with accumulators and FOLDs. A nest with a target for the whole launch gets a grid of
 * runs of its blocks, and is followed by a new nest that combines their partials. */
void okl_lower_reductions(okl_unit *unit, okl_lowered_kernel *kernel);
/* Fills nest->sized_arrays, and adds the requirements that their sizes must meet. */
void okl_size_shared_arrays(okl_unit *unit, okl_nest *nest);
/* Fills each nest's captures and entry, and kernel->signature with its plan. */
void okl_plan_launches(okl_unit *unit, okl_lowered_kernel *kernel);

#endif
