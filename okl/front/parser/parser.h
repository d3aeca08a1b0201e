/* What the parser's files share. It is one pass of recursive descent that checks types as it builds.
 *
 * A wrong expression or type becomes one of OKL_TYPE_ERROR, about which nothing more is said. After a
 * syntax error the parser is stuck: it sees the end of the file and reports nothing, so every rule returns,
 * until a list of statements, members or declarations calls okl_recover. */
#ifndef OKL_FRONT_PARSER_PARSER_H
#define OKL_FRONT_PARSER_PARSER_H

#include "okl/base/nearest.h"
#include "okl/front/parse.h"
#include "okl/tree/build.h"

typedef OKL_LIST(okl_node *) okl_node_list;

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
  okl_map functions;                       /* By name, wherever they were declared. */
  okl_map members;                         /* Of each record: its members by name. */
  okl_map vectors;                         /* The vector types in use, by name. */
  okl_map reported;                        /* For each undeclared name, where it was last reported. */
  okl_map made_const;                      /* The constants that the user did not declare const. */
  okl_map flat_lengths, flat_types;        /* See variable_arrays.c. */
  okl_node_list early_uses;                /* Calls and addresses of functions that had no body yet. */
  int open_parentheses, open_records, anonymous_members;
  bool has_variable_arrays, in_dim_extent;

  okl_symbol *function; /* The one whose body this is, or NULL. */
  struct okl_jumps *jumps;
  const okl_token *commented; /* The token whose trailing comment a statement last took. */
} okl_parser;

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
  OKL_BINDING_BARE_TAG, /* A tag used without its keyword. Like the next, any declaration may replace it. */
  OKL_BINDING_EXTERN,   /* Data that is declared but not yet defined. */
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
  int value;            /* Of an enumerator. */
} okl_binding;

void okl_enter_scope(okl_parser *parser);
void okl_leave_scope(okl_parser *parser);
/* Declares a name in the current scope, and reports a second declaration there. */
void okl_bind(okl_parser *parser, okl_binding binding);
/* The name's declaration in the current scope, or NULL. */
okl_binding *okl_bound_here(const okl_parser *parser, const okl_name *name);
void okl_report_redefinition(okl_parser *parser, const okl_name *name, okl_location where,
                             okl_location first);

typedef enum okl_name_use { OKL_USED_AS_VALUE, OKL_USED_AS_FUNCTION, OKL_USED_AS_TYPE } okl_name_use;
/* Reports the name once for each function, with the nearest one that could stand in its place. */
void okl_report_undeclared(okl_parser *parser, const okl_token *token, okl_name_use use);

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
  OKL_AT_BARRIER,
  OKL_AT_ATOMIC,
  OKL_ATTRIBUTE_COUNT
} okl_attribute;

/* Sets of attributes. */
enum {
  OKL_LOOP_ATTRIBUTES = (1 << OKL_AT_SHARED) - (1 << OKL_AT_OUTER),
  OKL_STORAGE_ATTRIBUTES = 1 << OKL_AT_SHARED | 1 << OKL_AT_EXCLUSIVE,
  OKL_POINTER_ATTRIBUTES = 1 << OKL_AT_RESTRICT | 1 << OKL_AT_GLOBAL_PTR,
  OKL_DIM_ATTRIBUTES = 1 << OKL_AT_DIM | 1 << OKL_AT_DIM_ORDER
};

typedef struct okl_dim {
  OKL_LIST(const okl_token *) extents; /* Where each begins: it is parsed again at every use. */
  OKL_LIST(int64_t) order;             /* Fastest first; empty without @dimOrder. */
} okl_dim;

/* All zeros is none. */
typedef struct okl_attributes {
  const okl_token *written[OKL_ATTRIBUTE_COUNT]; /* The `@` of each that is present. */
  okl_loop_attributes loop;
  okl_dim dim;
} okl_attributes;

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

/* specifiers.c */

typedef struct okl_specifiers {
  const okl_type *type; /* For `auto`, void with its qualifiers. */
  okl_keyword storage;  /* TYPEDEF, STATIC, EXTERN or none. */
  bool is_deduced, is_constexpr;
  okl_attributes attributes;
} okl_specifiers;

/* The token after `std::`, or `token` itself. */
const okl_token *okl_skip_std(const okl_token *token);
/* The type that a name stands for, or NULL. */
const okl_type *okl_type_named(okl_parser *parser, const okl_token *token);
/* Whether specifiers begin at `token`. An undeclared name counts where only a type could stand. */
bool okl_starts_type(okl_parser *parser, const okl_token *token);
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
void okl_parse_static_assert(okl_parser *parser);
okl_symbol *okl_symbol_for(okl_parser *parser, const okl_declarator *declarator, okl_storage storage);
void okl_bind_symbol(okl_parser *parser, okl_symbol *symbol);

/* functions.c */

/* Also parses the body, if one follows. */
okl_symbol *okl_declare_function(okl_parser *parser, okl_declarator *declarator);
/* Settles the uses of functions that were never defined. */
void okl_resolve_early_uses(okl_parser *parser);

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
okl_node *okl_parse_string(okl_parser *parser);
/* Parses the braces, given the type. */
okl_node *okl_parse_compound_literal(okl_parser *parser, const okl_type *type, okl_location where);

/* conversions.c. Like the operators, each reports misuse and returns a wrong expression. */

bool okl_is_lvalue(const okl_node *node);
/* Turns an array or function into a pointer. */
okl_node *okl_value_of(okl_parser *parser, okl_node *node);
okl_node *okl_implicit_cast(okl_parser *parser, const okl_type *type, okl_node *node);
/* The value, with the integer promotions. */
okl_node *okl_promote(okl_parser *parser, okl_node *node);
/* The usual arithmetic conversions, of promoted types. */
const okl_type *okl_common_type(const okl_type *a, const okl_type *b);
/* The type that two pointers can both take, or NULL. Either may be a null constant. */
const okl_type *okl_common_pointer(okl_parser *parser, const okl_node *a, const okl_node *b);
/* Converts as an assignment does. `context` ends the message: "in an argument". */
okl_node *okl_convert_to(okl_parser *parser, const okl_type *type, okl_node *node, const char *context);
okl_node *okl_explicit_cast(okl_parser *parser, const okl_type *type, okl_node *node, okl_location where);
okl_node *okl_require_condition(okl_parser *parser, okl_node *node);
/* The promoted value, which `what` requires to be an integer. */
okl_node *okl_require_integer(okl_parser *parser, okl_node *node, const char *what);
okl_node *okl_null_pointer(okl_parser *parser, const okl_type *type, okl_location where);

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

/* format.c */

/* Checks printf's arguments against its format, and converts them in place. */
void okl_check_format(okl_parser *parser, okl_node_list arguments);

/* statements.c */

/* Parses `{ ... }` into `block`, in the current scope. */
void okl_parse_braced_statements(okl_parser *parser, okl_children *block);
/* The comments between a token and the one before it. */
okl_comments okl_comments_before(const okl_parser *parser, const okl_token *token);
/* Either may be NULL. */
const char *okl_join_comments(okl_parser *parser, const char *first, const char *second);

/* jumps.c */

typedef struct okl_switch {
  const okl_type *type;
  okl_map cases; /* By value, except for the next two. */
  const okl_node *zero, *fallback;
  const struct okl_guard *guard;
} okl_switch;

/* Where control may go in the current function. */
typedef struct okl_jumps {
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
