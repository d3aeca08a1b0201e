/* What stays the same throughout a statement, and which of its accesses reach the same bytes. */
#ifndef OKL_PASSES_REDUCE_SCOPE_H
#define OKL_PASSES_REDUCE_SCOPE_H

#include "okl/passes/effects.h"
#include "okl/passes/linear.h"
#include "okl/passes/passes.h"

typedef struct okl_span {
  const okl_symbol *root; /* The variable that holds it, or the pointer that leads to it; NULL if unknown. */
  bool is_pointed_at;     /* The root is a pointer. */
  okl_linear offset;      /* In bytes. */
  int64_t bytes;          /* 0 if the offset or the size is unknown. */
} okl_span;

/* An access to global or shared memory. */
typedef struct okl_memory_use {
  const okl_node *lvalue; /* Or the argument of a call. */
  okl_span span;
  bool is_certain; /* No branch, plain loop or jump can skip it. */
} okl_memory_use;

typedef struct okl_scope {
  okl_unit *unit;
  okl_effects *effects;
  const okl_nest *nest;
  okl_node *code;
  okl_map declared;              /* From a variable or counter to the node that declares it. */
  okl_map written;               /* Variables, and roots of spans. */
  okl_map certain;               /* The expressions that no branch, plain loop or jump can skip. */
  OKL_LIST(okl_memory_use) uses; /* With those that helpers make through their arguments. */
  int depth;                     /* For a helper's body: of the recursion that leads here through calls. */
} okl_scope;

/* ---- scope.c ---- */

/* `effects` are those of the nest that holds `code`. */
okl_scope *okl_study_scope(okl_unit *unit, okl_effects *effects, const okl_nest *nest, okl_node *code);
/* The same for the body of a helper that `caller` calls. */
okl_scope *okl_study_helper(const okl_scope *caller, const okl_symbol *helper);

/* What a `/` or `>>` of integers divides by, if that is a positive constant; else 0. */
int64_t okl_constant_divisor(const okl_node *node);

/* A copy of an expression, with the values of variables in their places, so that code outside the scope may
 * be able to evaluate it. With `is_place`, it is an lvalue whose address is wanted. */
okl_node *okl_spelt_out(const okl_scope *scope, const okl_node *expression, bool is_place);
/* The part of such a copy that may not be the same throughout the scope, or NULL. */
const okl_node *okl_find_unsteady(const okl_scope *scope, const okl_node *expression, bool is_place);

/* Reports an access to the target of `reduce`. `is_reduced` says that it is the target of another. */
void okl_refuse_rival(const okl_scope *scope, const okl_node *reduce, const okl_node *rival, bool is_reduced);

/* A bit for each level of the grid whose count may not be 1. */
unsigned okl_levels_with_many_blocks(const okl_nest *nest);

/* ---- helpers.c ---- */

/* Adds to scope->uses what a helper accesses through `argument`, one of those of `call`. That use has the
 * span at which the argument points, with a known offset. */
void okl_add_uses_by_helper(okl_scope *scope, const okl_node *call, okl_memory_use argument);

/* ---- spans.c ---- */

/* For an lvalue that is spelt out. */
okl_span okl_span_of(okl_node *lvalue);
/* The span of no bytes where such a pointer points. Returns whether its offset is known. */
bool okl_span_at(okl_node *pointer, okl_span *out);

typedef enum okl_overlap { OKL_APART, OKL_MAY_OVERLAP, OKL_OVERLAPPING, OKL_SAME_SPAN } okl_overlap;
/* Different arguments count as apart. */
okl_overlap okl_compare_spans(const okl_scope *scope, const okl_span *a, const okl_span *b);
/* Whether the first lane is sure to reach `span` by this use, as `y[i]` reaches `y[0]`. */
bool okl_first_lane_reaches(const okl_scope *scope, const okl_memory_use *use, const okl_span *span);
/* For two lvalues that are spelt out. */
bool okl_is_same_object(okl_node *a, okl_node *b);

#endif
