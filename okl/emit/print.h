/* The one C printer. A target steers it through a table of hooks. */
#ifndef OKL_EMIT_PRINT_H
#define OKL_EMIT_PRINT_H

#include "okl/tree/tree.h"

typedef struct okl_printer okl_printer;

/* How a language differs from C. */
typedef struct okl_syntax {
  /* It is C++ with none of GCC's extensions. No compound literal may then be used as an lvalue. */
  bool is_cplusplus;
  const char *spaces[4]; /* Its qualifiers, if any, for OKL_IN_GLOBAL and the three after it: "__global ". */
  const char *infinity, *not_a_number; /* Its names for these floats, if it has any. */
} okl_syntax;

typedef struct okl_print_hooks {
  /* Each prints the node and returns true, or returns false to leave it to the printer. */
  bool (*statement)(okl_printer *printer, okl_node *node);
  bool (*expression)(okl_printer *printer, okl_node *node);
  /* A user's name that the target claims, and that we must change. */
  bool (*is_reserved)(okl_printer *printer, const char *name);
  /* The function or macro that computes a built-in. `scalar` is the type of the first argument, or of what
   * that points at. */
  const char *(*builtin_name)(okl_printer *printer, const okl_builtin *builtin, okl_scalar scalar);
  /* The line that asks for the next loop to be unrolled, given okl_loop_attributes.unroll. */
  const char *(*unroll)(okl_printer *printer, int count);
  /* What goes before the type of a constant or a helper: "static ". */
  const char *(*specifiers)(okl_printer *printer, const okl_symbol *symbol);
  okl_syntax syntax;
} okl_print_hooks;

struct okl_printer {
  okl_unit *unit;
  const okl_print_hooks *hooks;
  void *target;     /* For the hooks. */
  okl_text prelude; /* Goes before `out`: type definitions and support code, each added on first use. */
  okl_text out;
  int indent;
  struct okl_print_names *names;
};

okl_printer *okl_printer_new(okl_unit *unit, const okl_print_hooks *hooks, void *target);

/* Prints one indented line. */
void okl_print_line(okl_printer *printer, const char *format, ...) OKL_PRINTF(2, 3);
void okl_print_statement(okl_printer *printer, okl_node *node);
/* Prints the statements of a BLOCK without its braces. */
void okl_print_statements(okl_printer *printer, okl_node *block);
/* Prints comments as the user wrote them, on lines of their own. Accepts NULL. */
void okl_print_comment(okl_printer *printer, const char *comment);
/* Prints #line, if the request asks for that. */
void okl_print_line_marker(okl_printer *printer, okl_location where);
/* The comments above a statement, or NULL. */
const char *okl_comment_above(const okl_node *statement);
/* Prints a DECLARE, with `specifiers` (such as "__shared__ ") before its type. */
void okl_print_declaration(okl_printer *printer, const char *specifiers, okl_node *node);
/* Defines a function, with `specifiers` before its type. The prelude gets the constants that it reads, and
 * prototypes of the functions that it calls before their definitions. */
void okl_print_function(okl_printer *printer, const char *specifiers, const okl_symbol *function);

/* A name that is handed out is in use until its scope closes, and no other symbol gets it meanwhile, so
 * nothing is ever shadowed. Blocks and loops are scopes already. */
int okl_open_scope(okl_printer *printer);
void okl_close_scope(okl_printer *printer, int scope);
/* Makes okl_symbol_text return `text`, which is fit to be any operand, until the symbol's scope closes. */
void okl_respell_symbol(okl_printer *printer, const okl_symbol *symbol, const char *text);

/* These return text that lives as long as the unit. */

/* The name that `symbol` has in the output. No such name begins with `okl_`: those are the emitters'. */
const char *okl_symbol_text(okl_printer *printer, const okl_symbol *symbol);
const char *okl_member_text(okl_printer *printer, const okl_member *member);
/* A scalar type's name. */
const char *okl_scalar_text(okl_scalar scalar);
/* The same within an identifier: "f64". */
const char *okl_scalar_suffix(okl_scalar scalar);
/* The function, defined on first use, for min, max, an integer's abs, or a test such as isnan. The names of
 * the target's own tests begin with `library`. */
const char *okl_own_builtin_name(okl_printer *printer, const okl_builtin *builtin, okl_scalar scalar,
                                 const char *specifiers, const char *library);
/* The same for an OKL_BUILTIN_RECODE. Its `body` is lines that return the result for `a`. */
const char *okl_recoding_name(okl_printer *printer, const okl_builtin *builtin, const char *specifiers,
                              const char *body);
/* Declares `name` with `type`; "" gives a type name. */
const char *okl_declaration_text(okl_printer *printer, const okl_type *type, const char *name);
/* The first is fit to be an argument, the second to be an operand of any but a postfix operator. */
const char *okl_expression_text(okl_printer *printer, okl_node *expression);
const char *okl_operand_text(okl_printer *printer, okl_node *expression);
/* Parameters or arguments with commas between them: one on each line, if they are long. */
const char *okl_list_text(okl_printer *printer, const char *const *items, int count);
/* A literal with exactly this type and value, fit to be any operand. */
const char *okl_constant_text(okl_printer *printer, okl_scalar scalar, okl_value value);

/* True the first time it is asked about `key`: the caller then adds that support code to the prelude. */
bool okl_first_use(okl_printer *printer, const char *key);

#endif
