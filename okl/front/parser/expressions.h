/* Expressions: their grammar, and their typing rules. */
#ifndef OKL_FRONT_PARSER_EXPRESSIONS_H
#define OKL_FRONT_PARSER_EXPRESSIONS_H

#include "okl/front/parser/parser.h"

/* expressions.c */

okl_node *okl_parse_expression(okl_parser *parser);
okl_node *okl_parse_assignment(okl_parser *parser);
/* Parses an integer constant, which `what` names in messages. Returns false after reporting any other. */
bool okl_parse_integer(okl_parser *parser, const char *what, int64_t *out);
/* The same, up to a `>`. */
void okl_parse_template_integer(okl_parser *parser, int64_t *out);
okl_node *okl_parse_string(okl_parser *parser);
okl_node_list okl_parse_arguments(okl_parser *parser);
/* Parses the parentheses of `double(x)` or `double2 v(x, y)`, given the type. */
okl_node *okl_parse_construction(okl_parser *parser, const okl_type *type, okl_location where);
/* Parses the braces, given the type. */
okl_node *okl_parse_compound_literal(okl_parser *parser, const okl_type *type, okl_location where);

/* conversions.c. Like the operators, each reports misuse and returns a wrong expression. */

bool okl_is_lvalue(const okl_node *node);
/* Makes an lvalue of `c ? a : b` if its branches are lvalues of one type. */
okl_node *okl_as_place(okl_parser *parser, okl_node *node);
/* Turns an array or function into a pointer. */
okl_node *okl_value_of(okl_parser *parser, okl_node *node);
okl_node *okl_implicit_cast(okl_parser *parser, const okl_type *type, okl_node *node);
/* The value, with the integer promotions, and a 16-bit float as a float. */
okl_node *okl_promote(okl_parser *parser, okl_node *node);
/* The usual arithmetic conversions, of promoted types. */
const okl_type *okl_common_type(const okl_type *a, const okl_type *b);
/* The type that two pointers can both take, or NULL. Either may be a null constant. */
const okl_type *okl_common_pointer(okl_parser *parser, const okl_node *a, const okl_node *b);
/* An lvalue that holds the value. */
okl_node *okl_make_temporary(okl_parser *parser, const okl_type *type, okl_node *value);
/* Converts as an assignment does. `context` ends the message: "in an argument". */
okl_node *okl_convert_to(okl_parser *parser, const okl_type *type, okl_node *node, const char *context);
okl_node *okl_explicit_cast(okl_parser *parser, const okl_type *type, okl_node *node, okl_location where);
okl_node *okl_require_condition(okl_parser *parser, okl_node *node);
/* The promoted value, which `what` requires to be an integer. */
okl_node *okl_require_integer(okl_parser *parser, okl_node *node, const char *what);
okl_node *okl_null_pointer(okl_parser *parser, const okl_type *type, okl_location where);

/* How well an argument suits a parameter, best first. */
typedef enum okl_fit {
  OKL_FITS_EXACTLY,
  OKL_FITS_QUALIFIED,
  OKL_FITS_PROMOTED,
  OKL_FITS_CONVERTED,
  OKL_FITS_TESTED,
  OKL_FITS_NOT
} okl_fit;
okl_fit okl_fit_of(okl_parser *parser, const okl_type *type, okl_node *argument);

/* operators.c. `where` is the operator's place. */

okl_node *okl_check_unary(okl_parser *parser, const okl_token *sign, okl_node *operand);
okl_node *okl_check_binary(okl_parser *parser, okl_operator op, okl_node *left, okl_node *right,
                           okl_location where);
okl_node *okl_check_logical(okl_parser *parser, okl_node_kind kind, okl_node *left, okl_node *right);
okl_node *okl_check_conditional(okl_parser *parser, okl_node *condition, okl_node *then, okl_node *otherwise,
                                okl_location where);
okl_node *okl_check_assign(okl_parser *parser, okl_node *target, okl_node *value, okl_location where);
okl_node *okl_check_update(okl_parser *parser, okl_operator op, okl_node *target, okl_node *value,
                           okl_location where);
okl_node *okl_check_increment(okl_parser *parser, const okl_token *sign, okl_node *target,
                              unsigned placement);
okl_node *okl_check_index(okl_parser *parser, okl_node *base, okl_node *index, okl_location where);
okl_node *okl_check_member(okl_parser *parser, okl_node *operand, const okl_token *sign,
                           const okl_token *name);

/* calls.c */

okl_node *okl_check_call(okl_parser *parser, okl_node *callee, okl_node_list arguments);
/* Returns false after reporting a wrong number of arguments. */
bool okl_check_argument_count(okl_parser *parser, const char *name, int wanted, int given,
                              okl_location where);
/* The default promotions, for an argument that has no parameter. */
okl_node *okl_promote_argument(okl_parser *parser, okl_node *argument);
/* `double4(x, y, z, w)` */
okl_node *okl_construct_vector(okl_parser *parser, const okl_type *type, okl_node_list arguments,
                               okl_location where);

/* builtin_calls.c */

/* Whether the name may be called with no declaration. */
bool okl_is_builtin_name(okl_parser *parser, const okl_name *name);
bool okl_is_vendor_name(const okl_name *name);
okl_node *okl_check_builtin_call(okl_parser *parser, const okl_name *name, okl_node_list arguments,
                                 okl_location where);
/* A vendor's name that only the back-end compiler knows, with arguments that are already converted. */
okl_node *okl_pass_through(okl_parser *parser, const okl_name *name, const okl_type *type,
                           okl_node_list arguments, okl_location where);

/* collectives.c */

bool okl_is_collective_name(const okl_token *name);
/* Parses an expression that begins with `@`. */
okl_node *okl_parse_collective(okl_parser *parser);

/* standard_forms.c */

/* Parses the rest of a form that begins with `name`; returns NULL if there is none. */
okl_node *okl_parse_standard_form(okl_parser *parser, const okl_token *name);

/* format.c */

/* Checks printf's arguments against its format, and converts them in place. */
void okl_check_format(okl_parser *parser, okl_node_list arguments);

#endif
