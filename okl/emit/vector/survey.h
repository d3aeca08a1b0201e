/* Facts about the tree that the vectoriser gathers before it lowers any of it. */
#ifndef OKL_EMIT_VECTOR_SURVEY_H
#define OKL_EMIT_VECTOR_SURVEY_H

#include "okl/passes/ranges.h"
#include "okl/passes/rewrite.h"
#include "okl/tree/tree.h"

/* A lane array that holds an affine function of the lane, so that one element tells all. */
typedef struct okl_affine_array {
  const struct ir_region *writer; /* NULL if it is not one. */
  okl_scalar type;                /* That it was stored as; a union may be read as another. */
  int64_t stride;
  int64_t row_bytes; /* If all rows hold the same, how far apart the writer put it; else IR_IRREGULAR. */
} okl_affine_array;

typedef struct okl_symbol_facts {
  int writes;                /* Assignments to it or to a part of it; its declaration is not one. */
  bool address_taken;        /* Other than to subscript it. */
  bool used_by_block;        /* Named outside the innermost @inner loops. */
  bool is_read, is_streamed; /* Through it, by the loops planned so far. */
  bool is_unrolled;          /* It is the index of a loop that is lowered once for each value. */
  bool is_assumed_apart;     /* Some loop counts on no other argument overlapping it. */
  bool bounded;              /* While the vectoriser is inside its loop, it lies in [low, high]. */
  int64_t low, high;
  okl_affine_array affine;
} okl_symbol_facts;

typedef struct okl_function_facts {
  const char *obstacle; /* What in the code has no IR, or NULL. */
  okl_location obstacle_location;
  bool being_inlined;
} okl_function_facts;

typedef struct okl_survey {
  okl_unit *unit;
  okl_map symbols, bodies;
  int innermost_loops; /* The user's. */
} okl_survey;

okl_symbol_facts *okl_facts_of(okl_survey *survey, const okl_symbol *symbol);
/* Notes how a block uses its variables. */
void okl_survey_block(okl_survey *survey, okl_node *block);
/* Looks for obstacles in the body of a helper or of an innermost @inner loop, once. For a helper it also
 * notes how variables are used. */
okl_function_facts *okl_survey_body(okl_survey *survey, okl_node *body, bool is_helper);

/* Whether `node` is a number in an argument that nothing can write. Its subscript may change. */
bool okl_is_fixed_element(okl_survey *survey, const okl_node *node);

/* Recognises a FOR whose own integer index runs over a constant, non-empty range. */
bool okl_count_loop(okl_survey *survey, const okl_node *loop, okl_counted_loop *out);

#endif
