/* The declarations of functions, with their overloads and templates. */
#ifndef OKL_FRONT_PARSER_FUNCTIONS_H
#define OKL_FRONT_PARSER_FUNCTIONS_H

#include "okl/front/parser/declarations.h"

/* functions.c */

/* Also parses the body, if one follows. */
okl_symbol *okl_declare_function(okl_parser *parser, okl_declarator *declarator);
/* Parses a function up to its body, and declares nothing. */
okl_symbol *okl_parse_signature(okl_parser *parser, okl_declarator *out);
void okl_parse_function_body(okl_parser *parser, okl_symbol *function, const okl_declarator *declarator);
/* Whether the parameters from `first` on all have default arguments. */
bool okl_has_defaults(const okl_parser *parser, const okl_symbol *function, int first);
okl_node *okl_default_argument(okl_parser *parser, const okl_symbol *function, int position);
bool okl_is_constexpr(const okl_parser *parser, const okl_symbol *function);
/* Settles the uses of functions that were never defined. */
void okl_resolve_early_uses(okl_parser *parser);

/* overloads.c */

typedef struct okl_template okl_template;

/* One of the functions that a name stands for. The lists never change, and share their tails. */
typedef struct okl_overload {
  okl_symbol *function; /* For a template, its pattern. */
  okl_template *generic;
  const struct okl_overload *next;
} okl_overload;

const okl_overload *okl_add_overload(okl_parser *parser, okl_overload added, const okl_overload *others);
const okl_overload *okl_join_overloads(okl_parser *parser, const okl_overload *added,
                                       const okl_overload *others);
/* Adds to the functions that the name stands for in the current scope. */
void okl_bind_function(okl_parser *parser, okl_overload added);
/* The node's type, except that a comparison is a bool. */
const okl_type *okl_cpp_type_of(const okl_node *node);
/* Parses what follows the name in a call, and calls the function that suits it best. */
okl_node *okl_call_overloaded(okl_parser *parser, const okl_token *name, const okl_overload *overloads);

/* templates.c */

typedef struct okl_template_argument {
  bool is_given;
  const okl_type *type; /* NULL for an integer. */
  int64_t value;
} okl_template_argument;

typedef OKL_LIST(okl_template_argument) okl_template_arguments;

typedef struct okl_instance {
  okl_symbol *function;
  okl_template *generic;
  const okl_template_argument *arguments;
  okl_binding *bindings; /* Of the template's parameters, with the defaults worked out. */
  okl_declarator declarator;
  const okl_token *body; /* NULL once it has been read. */
} okl_instance;

void okl_parse_template(okl_parser *parser);
okl_template_arguments okl_parse_template_arguments(okl_parser *parser);
/* Deduces the arguments that were not written. Returns NULL if that fails. */
okl_instance *okl_match_template(okl_parser *parser, okl_template *generic, okl_template_arguments written,
                                 okl_node_list arguments);
/* Gives the instance its body, unless it has one. */
void okl_define_instance(okl_parser *parser, okl_instance *instance, okl_location use);

/* constexpr.c */

/* The constant that a CALL of a constexpr function comes to, or else the call. */
okl_node *okl_fold_call(okl_parser *parser, okl_node *node);
/* The constant, or initialiser of constants, that a number or vector comes to when the helpers of library.h
 * are run too; or NULL. */
okl_node *okl_evaluate_constant(okl_parser *parser, const okl_node *node);

#endif
