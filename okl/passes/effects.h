/* Which variables a piece of code reads and writes, also through pointers and helpers. References must
 * already be pointers. */
#ifndef OKL_PASSES_EFFECTS_H
#define OKL_PASSES_EFFECTS_H

#include "okl/tree/tree.h"

enum {
  OKL_READS = 1,
  OKL_WRITES = 2,
  OKL_OVERWRITES = 4, /* With OKL_WRITES: all of the variable, whenever the statement runs. */
  OKL_ATOMICALLY = 8,
  OKL_PRINTS = 16 /* With OKL_WRITES. */
};

typedef struct okl_access {
  okl_symbol *variable; /* A parameter, local or exclusive. NULL for all else: memory, constants, output. */
  unsigned how;         /* An update is a read and then a write. */
  okl_node *node;       /* The lvalue that is read, or the assignment or call. */
  /* The lvalue, or the argument through which a call gets there. NULL for what a call does on its own. */
  okl_node *through;
  bool is_indirect; /* The call follows a pointer that it finds through that argument. */
} okl_access;

/* Where a pointer may point. */
typedef struct okl_places {
  okl_symbols variables;
  bool memory;
} okl_places;

typedef struct okl_variable_use {
  okl_node *declaration; /* NULL if it lies outside the code. */
  int writes;            /* The places that may write it, apart from the declaration. */
  bool pointed_at;       /* Some variable may hold its address. */
  okl_places pointees;   /* Of the pointers that it holds. */
} okl_variable_use;

typedef struct okl_effects okl_effects;

/* Studies `code`, regardless of the order of its statements. */
okl_effects *okl_effects_of(okl_unit *unit, okl_node *code);
okl_variable_use *okl_use_of(okl_effects *effects, const okl_symbol *variable);
/* The initialiser of a variable that nothing else writes, or NULL. */
okl_node *okl_only_value_of(okl_effects *effects, const okl_symbol *variable);

/* Visits the accesses in a part of the studied code, in the order of evaluation. Taking an address is not
 * one, nor is giving a variable its initial value. */
typedef void okl_access_visitor(const okl_access *access, void *context);
void okl_visit_accesses(okl_effects *effects, okl_node *part, okl_access_visitor *visit, void *context);

/* Whether an expression has no side effect and depends on variables alone, and not on memory. */
bool okl_is_recomputable(okl_effects *effects, okl_node *expression);
/* Whether it is recomputable, and the code writes none of those variables. */
bool okl_is_invariant(okl_effects *effects, okl_node *expression);

#endif
