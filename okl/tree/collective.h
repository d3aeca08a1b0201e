/* The built-ins through which the lanes of a block exchange values. */
#ifndef OKL_TREE_COLLECTIVE_H
#define OKL_TREE_COLLECTIVE_H

#include "okl/tree/tree.h"

typedef enum okl_collective_form {
  OKL_INCLUSIVE_SCAN, /* [value, combination] */
  OKL_EXCLUSIVE_SCAN, /* [value, combination, what the first lane gets] */
  OKL_BROADCAST,      /* [value, lane] */
  OKL_SHUFFLE,        /* [value, lane] */
  OKL_COLLECTIVE_FORMS
} okl_collective_form;

/* One use. A scan's combination is an expression of `earlier` and `later`, which nothing declares. */
typedef struct okl_collective {
  okl_builtin builtin; /* First, so that a node leads here. Of the kind OKL_BUILTIN_COLLECTIVE. */
  okl_collective_form form;
  okl_symbol *earlier, *later;
  bool has_start; /* The user wrote the last operand, so it also precedes every other lane's result. */
} okl_collective;

/* NULL for any other node. */
static inline const okl_collective *okl_collective_of(const okl_node *node) {
  return okl_calls_builtin(node, OKL_BUILTIN_COLLECTIVE) ? (const okl_collective *)node->builtin : NULL;
}

#endif
