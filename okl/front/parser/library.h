/* What is written in OKL and becomes an ordinary helper on its first use with a type: built-in functions, and
 * the operators of vectors, complex numbers and 16-bit floats. So no pass or back end needs to know them.
 *
 * In a helper's text, T is that type, and E is the type of its members or else T too. `std::` keeps the
 * user's own declarations out. */
#ifndef OKL_FRONT_PARSER_LIBRARY_H
#define OKL_FRONT_PARSER_LIBRARY_H

#include "okl/front/parser/parser.h"

/* helpers.c */

/* E, for T. */
static inline const okl_type *okl_member_type(const okl_type *type) {
  return okl_is_built_in_record(type) ? type->record->members.items->type : type;
}

okl_node *okl_call_helper(okl_parser *parser, const char *text, const okl_type *type, okl_node_list arguments,
                          okl_location where);
#define OKL_OPERANDS(...)                                                                                    \
  ((okl_node_list){.items = (okl_node *[]){__VA_ARGS__},                                                     \
                   .count = (int)(sizeof((okl_node *[]){__VA_ARGS__}) / sizeof(okl_node *))})
/* The same for a helper whose result has the same bits everywhere: constant operands give a constant. */
okl_node *okl_call_exact_helper(okl_parser *parser, const char *text, const okl_type *type,
                                okl_node_list arguments, okl_location where);
/* The text of the helper that `node` calls, or NULL if it is no such call. */
const char *okl_helper_text(const okl_parser *parser, const okl_node *node);
/* Whether `node` calls a helper of that name, for any type. */
bool okl_calls_helper(const okl_parser *parser, const okl_node *node, const char *name);
/* What the helper of a binary operator is called. */
const char *okl_operator_word(okl_operator op);
/* `target op= value`, where either is a built-in record. */
okl_node *okl_update_record(okl_parser *parser, okl_operator op, okl_node *target, okl_node *value,
                            okl_location where);
/* The helper that does that to a target with side effects. */
const char *okl_update_text(okl_parser *parser, okl_operator op, const okl_type *operand);
/* `target++` or `target--`, of a complex number or a 16-bit float. */
okl_node *okl_step_record(okl_parser *parser, okl_operator op, okl_node *target, okl_location where);

/* vectors.c */

/* `term` for each member of a vector, whose name replaces each `#`. */
const char *okl_for_members(okl_parser *parser, const okl_type *vector, const char *term,
                            const char *separator);
/* Returns NULL unless it has a vector, and an operator and other operand that suit it. `right` is NULL for a
 * unary operator. */
okl_node *okl_operate_on_vectors(okl_parser *parser, okl_operator op, okl_node *left, okl_node *right,
                                 okl_location where);
/* Calls a built-in function of numbers on each member. Returns NULL if no argument is a vector. */
okl_node *okl_call_on_members(okl_parser *parser, const char *name, bool needs_reals, okl_node_list arguments,
                              okl_location where);

/* predefined.c */

/* The record of a 16-bit float or a complex number. */
const okl_type *okl_number_type(okl_parser *parser, okl_number number);

/* numbers.c */

/* Whether it is one of those, or a scalar. */
static inline bool okl_is_number_type(const okl_type *type) {
  return type->kind == OKL_TYPE_SCALAR || (type->record && type->record->number);
}
/* A 16-bit float as a float; anything else as it is. */
okl_node *okl_widened(okl_parser *parser, okl_node *node);
/* Converts between two different number types, of which one at least is a record. */
okl_node *okl_convert_number(okl_parser *parser, const okl_type *type, okl_node *node);

/* complex.c */

/* The complex type that holds all the arguments. Integers count only with `integers_are_double`. */
const okl_type *okl_common_complex(okl_parser *parser, okl_node_list arguments, bool integers_are_double);
/* A part that is NULL is zero. */
okl_node *okl_make_complex(okl_parser *parser, const okl_type *type, okl_node *real, okl_node *imaginary);
/* Member 0 or 1 of a complex number. */
okl_node *okl_complex_part(okl_parser *parser, okl_node *complex, int part);
/* Like okl_operate_on_vectors, for promoted operands. */
okl_node *okl_operate_on_complex(okl_parser *parser, okl_operator op, okl_node *left, okl_node *right,
                                 okl_location where);
/* Rewrites the statement `z += w` or `z -= w` as a BLOCK that ends in one such statement for
 * each part, and returns the first of these. Returns NULL for any other statement. */
okl_node *okl_split_complex_sum(okl_parser *parser, okl_node *statement);

/* complex_math.c */

typedef struct okl_complex_function okl_complex_function;

/* By its name in C, such as `cexp`; or by that of the real function. Each returns NULL if there is none. */
const okl_complex_function *okl_find_complex_function(const char *name);
const okl_complex_function *okl_find_complex_variant(const char *name);
/* `forced` is the real type that a suffix asks for, or NULL. */
okl_node *okl_call_complex(okl_parser *parser, const okl_complex_function *function, const okl_type *forced,
                           okl_node_list arguments, okl_location where);

/* library.c */

typedef struct okl_library_function okl_library_function;

/* Returns NULL if there is none. */
const okl_library_function *okl_find_library_function(const char *name, bool must_be_real);
okl_node *okl_call_library(okl_parser *parser, const okl_library_function *function, const okl_type *forced,
                           okl_node_list arguments, okl_location where);

#endif
