/* Types, and the declarations of variables and constants. */
#ifndef OKL_FRONT_PARSER_DECLARATIONS_H
#define OKL_FRONT_PARSER_DECLARATIONS_H

#include "okl/front/parser/attributes.h"
#include "okl/front/parser/names.h"

/* specifiers.c */

typedef struct okl_specifiers {
  const okl_type *type; /* For `auto`, void with its qualifiers. */
  okl_keyword storage;  /* TYPEDEF, STATIC, EXTERN or none. */
  bool is_deduced, is_constexpr;
  okl_attributes attributes;
} okl_specifiers;

/* The type that a name stands for, or NULL. */
const okl_type *okl_type_named(okl_parser *parser, okl_named named);
/* Whether specifiers begin at `token`. An undeclared name counts where only a type could stand. */
bool okl_starts_type(okl_parser *parser, const okl_token *token);
/* The same, but not for the start of a functional cast such as `double(x) + 1`. */
bool okl_starts_type_name(okl_parser *parser, const okl_token *token);
/* Adds to *specifiers, which holds the attributes that came before. */
void okl_parse_specifiers(okl_parser *parser, okl_specifiers *specifiers);
/* Whether a struct or enum has just ended its line, and another declaration begins the next. */
bool okl_lacks_semicolon(okl_parser *parser);
/* Reports a storage class or `auto`, which `what` cannot have. */
void okl_require_plain_type(okl_parser *parser, okl_specifiers *specifiers, const char *what);
/* Skips `inline`, `__attribute__((...))`, `[[...]]` and their like. */
void okl_skip_decorations(okl_parser *parser);

/* records.c */

const okl_type *okl_parse_record(okl_parser *parser);
const okl_type *okl_parse_enum(okl_parser *parser);

/* members.c */

okl_type *okl_new_record(okl_parser *parser, const okl_name *name, okl_location where);
/* Completes the record, once record->members has all their names and types. */
void okl_define_members(okl_parser *parser, okl_record *record);
/* The member of that name, or the anonymous member that holds it. Reports a missing one and returns NULL. */
const okl_member *okl_find_member(okl_parser *parser, const okl_type *type, const okl_token *name);

/* declarators.c */

typedef struct okl_declarator {
  okl_name *name; /* NULL if it has none. */
  okl_location location;
  const okl_type *type;
  okl_attributes attributes; /* With those of the specifiers. */
  okl_symbol **parameters;   /* If a function is declared by a parameter list. Unnamed ones have no name. */
  const char *comment;       /* Above the declaration, if this is its first declarator. */
  unsigned in_brackets;      /* The qualifiers in `a[const 3]`. */
  bool is_constexpr;
  bool deduces_result; /* Of a function that returns `auto`; its type says void. */
} okl_declarator;

/* `what` describes the name for when it is missing; with NULL it may be. */
void okl_parse_declarator(okl_parser *parser, const okl_specifiers *specifiers, const char *what,
                          okl_declarator *out);
const okl_type *okl_parse_type_name(okl_parser *parser);
const okl_type *okl_reference_to(okl_parser *parser, const okl_type *type);
/* Whether objects of the type have a size, if only at run time. */
bool okl_is_complete(const okl_type *type);
/* Whether an array of that many elements is within our limit on size; reports it if not. */
bool okl_check_array_size(okl_parser *parser, const okl_type *element, int64_t length, okl_location where);

/* declarations.c */

bool okl_starts_declaration(okl_parser *parser);
/* `attributes` came before it. A local one adds its DECLAREs to `block`, which is NULL at file scope. */
void okl_parse_declaration(okl_parser *parser, const okl_attributes *attributes, okl_children *block);
/* Parses `type name = value` in a condition, adds its DECLARE to `block`, and returns the variable. */
okl_node *okl_parse_condition_variable(okl_parser *parser, okl_children *block);
void okl_parse_static_assert(okl_parser *parser);
okl_symbol *okl_symbol_for(okl_parser *parser, const okl_declarator *declarator, okl_storage storage);
void okl_bind_symbol(okl_parser *parser, okl_symbol *symbol);

/* initializers.c */

/* Completes *type if it is an array of unknown length. */
okl_node *okl_parse_initializer(okl_parser *parser, const okl_type **type);
okl_node *okl_zero_initializer(okl_parser *parser, const okl_type *type, okl_location where);

/* own_reads.c */

/* `initial` may be NULL. */
void okl_warn_of_own_read(okl_parser *parser, const okl_symbol *variable, const okl_node *initial);

/* static_data.c */

/* Reduces the initialiser of file-scope or static data to constants, or reports what is not one. */
void okl_require_constants(okl_parser *parser, okl_node *initializer);

/* variable_arrays.c */

/* Whether an array has a run-time length in any dimension. */
bool okl_is_variable_array(const okl_type *type);
/* Whether it is such an array, or leads to one through pointers. */
bool okl_is_variably_modified(const okl_type *type);
/* Makes the symbol for an array's run-time length. */
okl_symbol *okl_new_length(okl_parser *parser, okl_node *length);
/* Adds to `block` the declarations of the run-time lengths that the symbol's type needs. */
void okl_declare_lengths(okl_parser *parser, const okl_symbol *symbol, okl_children *block);
okl_node *okl_size_expression(okl_parser *parser, const okl_type *type, okl_location where);
void okl_flatten_variable_arrays(okl_parser *parser);

#endif
