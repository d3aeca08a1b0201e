/* What the parser's files share. It is one pass of recursive descent that checks types as it builds.
 *
 * A wrong expression or type becomes one of OKL_TYPE_ERROR, about which nothing more is said. After a
 * syntax error the parser is stuck: it sees the end of the file and reports nothing, so every rule returns,
 * until a list of statements, members or declarations calls okl_recover. */
#ifndef OKL_FRONT_PARSER_PARSER_H
#define OKL_FRONT_PARSER_PARSER_H

#include "okl/base/nearest.h"
#include "okl/front/parse.h"
#include "okl/tree/statements.h"

/* A namespace, the file's own scope, or the enumerators of an enumeration. */
typedef struct okl_namespace {
  struct okl_namespace *parent; /* NULL for the file. */
  int scope_depth;
  OKL_LIST(struct okl_binding *) members; /* The file's are not kept here, as its scope never ends. */
  okl_map by_name;                        /* The same, without the tags. */
  okl_map functions;                      /* The okl_overloads of each name, also those declared in blocks. */
} okl_namespace;

typedef struct okl_parser {
  okl_unit *unit;
  okl_arena *arena;
  okl_file *file;
  const okl_comments *comments;

  const okl_token *token, *previous;
  const okl_token *stuck_at;
  int nesting;

  OKL_LIST(struct okl_binding *) bindings; /* Of all open scopes, outermost first. */
  int scope_depth;                         /* 0 at file scope. */
  okl_map tags;                            /* A name's innermost struct, union or enum, as a binding. */
  okl_namespace global, *space;            /* The file's, and the innermost that is open. */
  okl_map kernels;                         /* By name, in any namespace. */
  okl_map defaults;                 /* A parameter's default argument, and a function's array of them. */
  okl_map constexprs;               /* The functions that were declared so. */
  okl_map helpers, helper_texts;    /* See helpers.c. */
  okl_map members;                  /* Of each record: its members by name. */
  okl_map built_in_records;         /* Those in use, by name. */
  okl_map reported;                 /* For each undeclared name, where it was last reported. */
  okl_map made_const;               /* The constants that the user did not declare const. */
  okl_map flat_lengths, flat_types; /* See variable_arrays.c. */
  okl_node_list early_uses;         /* Calls and addresses of functions that had no body yet. */
  int open_parentheses, open_records, anonymous_members;
  int constexpr_steps;
  int64_t spent; /* See okl_spend. */
  bool has_variable_arrays, in_dim_extent, in_pattern;

  okl_symbol *function; /* The one whose body this is, or NULL. */
  struct okl_jumps *jumps;
  const okl_token *commented; /* The token whose trailing comment a statement last took. */
} okl_parser;

/* ../parse.c */

/* Parses `{ ... }` at file scope or in a namespace. */
void okl_parse_braced_declarations(okl_parser *parser);

/* keywords.c */

typedef enum okl_keyword {
  OKL_NO_KEYWORD,
  OKL_KEYWORD_BREAK,
  OKL_KEYWORD_CASE,
  OKL_KEYWORD_CONTINUE,
  OKL_KEYWORD_DEFAULT,
  OKL_KEYWORD_DO,
  OKL_KEYWORD_ELSE,
  OKL_KEYWORD_FOR,
  OKL_KEYWORD_GOTO,
  OKL_KEYWORD_IF,
  OKL_KEYWORD_RETURN,
  OKL_KEYWORD_SWITCH,
  OKL_KEYWORD_WHILE,
  OKL_KEYWORD_SIZEOF,
  OKL_KEYWORD_ALIGNOF,
  OKL_KEYWORD_STATIC_ASSERT,
  OKL_KEYWORD_NAMED_CAST,

  OKL_KEYWORD_VOID, /* From here to OKL_KEYWORD_SKIPPED_CALL, each can begin a declaration. */
  OKL_KEYWORD_BOOL,
  OKL_KEYWORD_CHAR,
  OKL_KEYWORD_SHORT,
  OKL_KEYWORD_INT,
  OKL_KEYWORD_LONG,
  OKL_KEYWORD_FLOAT,
  OKL_KEYWORD_DOUBLE,
  OKL_KEYWORD_COMPLEX,
  OKL_KEYWORD_SIGNED,
  OKL_KEYWORD_UNSIGNED,
  OKL_KEYWORD_STRUCT,
  OKL_KEYWORD_UNION,
  OKL_KEYWORD_ENUM,
  OKL_KEYWORD_TYPEOF,
  OKL_KEYWORD_CONST,
  OKL_KEYWORD_VOLATILE,
  OKL_KEYWORD_RESTRICT,
  OKL_KEYWORD_TYPEDEF,
  OKL_KEYWORD_STATIC,
  OKL_KEYWORD_EXTERN,
  OKL_KEYWORD_AUTO,
  OKL_KEYWORD_CONSTEXPR,
  OKL_KEYWORD_SKIPPED,      /* Changes nothing: inline, __device__. */
  OKL_KEYWORD_SKIPPED_CALL, /* The same, with arguments: __attribute__. */

  OKL_KEYWORD_USING, /* The rest are keywords only until the user declares such a name. */
  OKL_KEYWORD_REFUSED
} okl_keyword;

void okl_mark_keywords(okl_unit *unit);
okl_keyword okl_keyword_of(const okl_token *token);
/* Whether the token is a name that the user could declare. */
bool okl_is_identifier(const okl_token *token);
/* If the current token begins a feature that OKL lacks, says so as a syntax error and returns true. */
bool okl_refuse_feature(okl_parser *parser);
void okl_consider_keywords(okl_nearest *nearest);

/* cursor.c */

static inline bool okl_at(const okl_parser *parser, int kind) { return parser->token->kind == kind; }
static inline bool okl_is_wrong(const okl_node *node) { return node->type->kind == OKL_TYPE_ERROR; }

/* The token after `token`; the end is followed by itself. */
static inline const okl_token *okl_after(const okl_token *token) {
  return token + (token->kind != OKL_TOKEN_END);
}
bool okl_is_word(const okl_token *token, const char *word);
/* Moves past the current token and returns it. */
const okl_token *okl_take(okl_parser *parser);
bool okl_accept(okl_parser *parser, int kind);
bool okl_accept_keyword(okl_parser *parser, okl_keyword keyword);
void okl_expect(okl_parser *parser, char punctuator);
/* Returns NULL after a syntax error. */
const okl_token *okl_expect_identifier(okl_parser *parser, const char *what);
/* Moves past an opening bracket, its contents and its closing bracket. */
void okl_skip_brackets(okl_parser *parser);
/* Moves past a statement without parsing it. */
void okl_skip_statement(okl_parser *parser);

/* Reports an error unless the parser is stuck, and returns a wrong expression. */
okl_node *okl_reject(okl_parser *parser, okl_location where, const char *format, ...) OKL_PRINTF(3, 4);
okl_node *okl_wrong_expression(okl_parser *parser, okl_location where);
/* These two report a syntax error, which leaves the parser stuck. */
void okl_syntax_error(okl_parser *parser, okl_location where, const char *format, ...) OKL_PRINTF(3, 4);
void okl_expected(okl_parser *parser, const char *what);
/* If the parser is stuck, goes on after the statement or declaration that began at `start`. */
void okl_recover(okl_parser *parser, const okl_token *start);

/* These surround each rule that can hold itself. */
void okl_descend(okl_parser *parser);
static inline void okl_ascend(okl_parser *parser) { --parser->nesting; }
/* These bound the recursion of whatever later walks the node or type. */
okl_node *okl_check_height(okl_parser *parser, okl_node *node);
void okl_check_depth(okl_parser *parser, int depth, okl_location where);

/* Counts tokens and declarations that are visited again, and stops the compilation past a limit. */
void okl_spend(okl_parser *parser, int64_t count);

/* A node that is gaining children. */
typedef struct okl_children {
  okl_node *parent, **tail;
} okl_children;

okl_children okl_begin_node(okl_parser *parser, okl_node_kind kind, const okl_type *type, okl_location where);
void okl_append_child(okl_children *children, okl_node *child);

/* scopes.c */

typedef enum okl_binding_kind {
  OKL_BINDING_SYMBOL,
  OKL_BINDING_ENUMERATOR,
  OKL_BINDING_TYPEDEF,
  OKL_BINDING_NAMESPACE,
  OKL_BINDING_LAYOUT,
  OKL_BINDING_BARE_TAG,  /* A tag used without its keyword. Any declaration may replace this or the next two.
                          */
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

/* attributes.c */

typedef enum okl_attribute {
  OKL_AT_KERNEL,
  OKL_AT_OUTER,
  OKL_AT_INNER,
  OKL_AT_TILE,
  OKL_AT_NOBARRIER,
  OKL_AT_MAX_INNER_DIMS,
  OKL_AT_SIMD_LENGTH,
  OKL_AT_SHARED,
  OKL_AT_EXCLUSIVE,
  OKL_AT_RESTRICT,
  OKL_AT_GLOBAL_PTR,
  OKL_AT_DIM,
  OKL_AT_DIM_ORDER,
  OKL_AT_LAYOUT,
  OKL_AT_SPECIALIZE,
  OKL_AT_BARRIER,
  OKL_AT_ATOMIC,
  OKL_AT_REDUCE,
  OKL_ATTRIBUTE_COUNT
} okl_attribute;

/* Sets of attributes. */
enum {
  OKL_LOOP_ATTRIBUTES = (1 << OKL_AT_SHARED) - (1 << OKL_AT_OUTER),
  OKL_STORAGE_ATTRIBUTES = 1 << OKL_AT_SHARED | 1 << OKL_AT_EXCLUSIVE,
  OKL_POINTER_ATTRIBUTES = 1 << OKL_AT_RESTRICT | 1 << OKL_AT_GLOBAL_PTR,
  OKL_DIM_ATTRIBUTES = 1 << OKL_AT_DIM | 1 << OKL_AT_DIM_ORDER | 1 << OKL_AT_LAYOUT
};

typedef struct okl_dim {
  OKL_LIST(const okl_token *) extents; /* Where each begins: it is parsed again at every use. */
  OKL_LIST(int64_t) order;             /* Fastest first; empty without @dimOrder. */
  const okl_token *layout_text;        /* Where the argument of @layout begins. Then there are no extents. */
  const struct okl_mapping *layout;    /* Its value, once okl_settle_layout has read it. */
  const okl_symbol *function;          /* Where that was. A template's argument can carry a type elsewhere. */
} okl_dim;

/* All zeros is none. */
typedef struct okl_attributes {
  const okl_token *written[OKL_ATTRIBUTE_COUNT]; /* The `@` of each that is present. */
  okl_loop_attributes loop;
  okl_dim dim;
  const okl_token *identity; /* Where that of @reduce begins. It is parsed once its type is known. */
} okl_attributes;

bool okl_at_attribute(const okl_parser *parser);
/* Adds the attributes at the cursor, if any. */
void okl_parse_attributes(okl_parser *parser, okl_attributes *attributes);
/* Reports and removes those outside the set `allowed`. */
void okl_allow_attributes(okl_parser *parser, okl_attributes *attributes, unsigned allowed);
/* Returns a value for okl_loop_attributes.unroll. */
int okl_parse_unroll_pragma(okl_parser *parser);
/* Each checks that the attributes suit one another and their subject, and returns what they amount to. */
okl_loop_attributes *okl_finish_loop_attributes(okl_parser *parser, const okl_attributes *attributes);
const okl_type *okl_apply_pointer_attributes(okl_parser *parser, const okl_attributes *attributes,
                                             const okl_type *type);
const okl_dim *okl_finish_dim(okl_parser *parser, const okl_attributes *attributes, const okl_type *type);
/* The same, but it leaves a layout unread, since that may name later parameters. */
const okl_dim *okl_finish_parameter_dim(okl_parser *parser, const okl_attributes *attributes,
                                        const okl_type *type);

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
okl_type *okl_new_record(okl_parser *parser, const okl_name *name, okl_location where);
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

/* initializers.c */

/* Completes *type if it is an array of unknown length. */
okl_node *okl_parse_initializer(okl_parser *parser, const okl_type **type);
okl_node *okl_zero_initializer(okl_parser *parser, const okl_type *type, okl_location where);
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
/* The @dim or @layout of an array or pointer, or NULL. */
const okl_dim *okl_dim_of(const okl_node *node);
/* Parses an extent of @dim in the scope of its use. */
okl_node *okl_parse_extent(okl_parser *parser, const okl_token *extent, okl_location use);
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

/* matrix.c */

/* Whether it is `mma`, `elements` or `accumulator`. */
bool okl_is_matrix_name(const okl_token *name);
/* Adds the statement that begins with `@` and such a name to `block`. */
void okl_parse_matrix_statement(okl_parser *parser, okl_children *block);

/* layouts.c */

/* Parses `@layout name = ...;` if that comes next. `block` is NULL at file scope. */
bool okl_accept_layout_definition(okl_parser *parser, okl_children *block);
/* Reads the argument of @layout, if `dim` has one, in the current scope; and checks it against `type`. */
void okl_settle_layout(okl_parser *parser, const okl_dim *dim, const okl_type *type);
/* Parses a coordinate in parentheses. Gives the element of `array`, or else of the array that the layout
 * views, or else the index. */
okl_node *okl_parse_layout_access(okl_parser *parser, const struct okl_mapping *value, okl_node *array,
                                  okl_location where);
/* The value of its @layout. Reports one that cannot be used here. */
const struct okl_mapping *okl_layout_of_dim(okl_parser *parser, const okl_dim *dim, okl_location use);
/* @size, @cosize and @tile_count. */
bool okl_is_layout_measure(const okl_token *name);
okl_node *okl_parse_layout_measure(okl_parser *parser);

/* standard_forms.c */

/* Parses the rest of a form that begins with `name`; returns NULL if there is none. */
okl_node *okl_parse_standard_form(okl_parser *parser, const okl_token *name);

/* format.c */

/* Checks printf's arguments against its format, and converts them in place. */
void okl_check_format(okl_parser *parser, okl_node_list arguments);

/* statements.c */

/* A block, or one statement that is given a block of its own. */
okl_node *okl_parse_body(okl_parser *parser);
/* Parses `{ ... }` into `block`, in the current scope. */
void okl_parse_braced_statements(okl_parser *parser, okl_children *block);
/* The comments between a token and the one before it. */
okl_comments okl_comments_before(const okl_parser *parser, const okl_token *token);
/* Either may be NULL. */
const char *okl_join_comments(okl_parser *parser, const char *first, const char *second);

/* reductions.c */

/* Makes a REDUCE of an expression statement, whose first token is `start`. */
okl_node *okl_check_reduction(okl_parser *parser, const okl_attributes *attributes, const okl_token *start,
                              okl_node *statement);

/* jumps.c */

typedef struct okl_switch {
  const okl_type *type;
  okl_map cases; /* By value, except for the next two. */
  const okl_node *zero, *fallback;
  const struct okl_guard *guard;
} okl_switch;

/* Where control may go in the current function. */
typedef struct okl_jumps {
  okl_type *deduced; /* The function's type, if its result is `auto`. */
  bool has_returned;
  int open_loops;
  okl_switch *open_switch;
  struct okl_guard *guard; /* The innermost declaration whose scope no jump may enter. */
  okl_map labels;
  OKL_LIST(struct okl_jump_end *) label_list, gotos;
} okl_jumps;

/* Parses a label, `case` or `default`; returns NULL if there is none. */
okl_node *okl_parse_label(okl_parser *parser);
/* goto, break, continue and return, without the `;`. */
okl_node *okl_parse_jump(okl_parser *parser);
/* Forbids jumps into the rest of the current scope, where `symbol` has a run-time size. */
void okl_guard_scope(okl_parser *parser, const okl_symbol *symbol);
/* Ends the guards of the current scope. */
void okl_end_guards(okl_parser *parser);
void okl_check_gotos(okl_parser *parser);

#endif
