/* Integer expressions for loop counts and indices: linear forms, and builders that simplify as they go. */
#ifndef OKL_PASSES_LINEAR_H
#define OKL_PASSES_LINEAR_H

#include "okl/tree/tree.h"

enum { OKL_MAX_TERMS = 8 };

typedef struct okl_term {
  okl_node *factor; /* A part of the original expression, not a copy. */
  int64_t coefficient;
} okl_term;

/* A sum of distinct terms and a constant; all zeros is zero. */
typedef struct okl_linear {
  okl_term terms[OKL_MAX_TERMS];
  int count;
  int64_t constant;
  bool cancelled; /* Some term met its opposite. */
} okl_linear;

/* Adds `scale` times an integer expression, assuming that its own sums and products do not wrap. Returns
 * false, leaving `sum` useless, if that takes too many terms or too large a number. */
bool okl_add_linear(okl_linear *sum, okl_node *expression, int64_t scale);
/* A new expression, computed in the type `scalar`. */
okl_node *okl_linear_expression(okl_unit *unit, const okl_linear *sum, okl_scalar scalar, okl_location at);

/* Whether the node itself is an integer division or remainder by something that is not a constant. */
bool okl_may_divide_by_zero(const okl_node *node);
/* `expression` without the conversions around it that keep every value. */
okl_node *okl_before_widening(okl_node *expression);

/* These take over their operands. The second operand is converted to the type of the first. */

okl_node *okl_as_integer(okl_unit *unit, okl_scalar scalar, okl_node *expression);
okl_node *okl_arithmetic(okl_unit *unit, okl_node *left, okl_operator op, okl_node *right);
okl_node *okl_plus(okl_unit *unit, okl_node *expression, int64_t constant);
/* For a positive value. It cannot overflow. */
okl_node *okl_divide_up(okl_unit *unit, okl_node *value, okl_node *divisor);
okl_node *okl_lesser(okl_unit *unit, okl_node *left, okl_node *right);
okl_node *okl_greater(okl_unit *unit, okl_node *left, okl_node *right);
/* `condition ? value : otherwise` */
okl_node *okl_select(okl_unit *unit, okl_node *condition, okl_node *value, int64_t otherwise);

#endif
