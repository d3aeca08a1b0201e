/* What names stand for: scopes, namespaces and the predefined names. */
#ifndef OKL_FRONT_PARSER_NAMES_H
#define OKL_FRONT_PARSER_NAMES_H

#include "okl/front/parser/parser.h"

/* scopes.c */

typedef enum okl_binding_kind {
  OKL_BINDING_SYMBOL,
  OKL_BINDING_ENUMERATOR,
  OKL_BINDING_TYPEDEF,
  OKL_BINDING_NAMESPACE,
  OKL_BINDING_LAYOUT,
  /* Any declaration may replace the next three. */
  OKL_BINDING_BARE_TAG,  /* A tag used without its keyword. */
  OKL_BINDING_AMBIGUOUS, /* A name that `using` gave two meanings. */
  OKL_BINDING_EXTERN,    /* Data that is declared but not yet defined. */
  OKL_BINDING_TAG
} okl_binding_kind;

typedef struct okl_binding {
  okl_binding_kind kind;
  okl_name *name;
  okl_location location;
  int scope_depth;
  struct okl_binding *hidden; /* What the name meant before. */
  okl_symbol *symbol;
  const okl_type *type; /* Of a typedef or tag. */
  int64_t value;        /* Of an enumerator or a template's integer, as is the next. */
  okl_scalar scalar;
  okl_namespace *space;                 /* Of a namespace or an enumeration. */
  const struct okl_overload *overloads; /* Of a function's name. */
  const struct okl_mapping *layout;
  bool is_imported; /* By `using`. Then it competes with the names of the scope at the next depth. */
  int imported_depth;
} okl_binding;

void okl_enter_scope(okl_parser *parser);
void okl_leave_scope(okl_parser *parser);
/* The same for a namespace within the open one, whose members become visible. */
void okl_enter_namespace(okl_parser *parser, okl_namespace *space);
void okl_leave_namespace(okl_parser *parser);
/* Declares a name in the current scope, and reports a second declaration there. */
void okl_bind(okl_parser *parser, okl_binding binding);
/* The name's declaration in the current scope, or NULL. */
okl_binding *okl_bound_here(const okl_parser *parser, const okl_name *name);
void okl_report_redefinition(okl_parser *parser, const okl_name *name, okl_location where,
                             okl_location first);

/* Where the parser was before it went to read a function that the current one needs. */
typedef struct okl_detour {
  okl_parser before;
  okl_binding **hidden; /* The declarations of the scopes that were left. */
  int hidden_count;
} okl_detour;

/* Goes to `token`, in a new scope that lies directly within `space`. */
okl_detour okl_begin_detour(okl_parser *parser, okl_namespace *space, const okl_token *token);
void okl_end_detour(okl_parser *parser, const okl_detour *detour);

/* undeclared.c */

typedef enum okl_name_use { OKL_USED_AS_VALUE, OKL_USED_AS_FUNCTION, OKL_USED_AS_TYPE } okl_name_use;
/* Reports the name once for each function, with the nearest one that could stand in its place. */
void okl_report_undeclared(okl_parser *parser, const okl_token *token, okl_name_use use);

/* namespaces.c */

/* A name that may be qualified: `a::b::name`. */
typedef struct okl_named {
  const okl_token *token; /* Its last part, or the first that is no namespace. */
  const okl_binding *binding;
  bool may_be_built_in; /* It is not in a namespace of the user's. */
} okl_named;

okl_named okl_look_up(okl_parser *parser, const okl_token *token);
/* Moves past the name, which begins at the cursor. */
void okl_take_name(okl_parser *parser, okl_named named);
okl_namespace *okl_new_namespace(okl_parser *parser);
void okl_parse_namespace(okl_parser *parser);
/* Parses what follows `using`: `namespace a` or `a::name`. */
void okl_parse_import(okl_parser *parser);

/* predefined.c: names that mean something until the user declares them. Each returns NULL for another. */

const okl_type *okl_predefined_type(okl_parser *parser, const okl_name *name);
okl_node *okl_predefined_value(okl_parser *parser, const okl_token *token);
void okl_consider_predefined_types(okl_nearest *nearest);

#endif
