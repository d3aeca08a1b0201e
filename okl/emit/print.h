/* The one C printer. A target steers it through a table of hooks. */
#ifndef OKL_EMIT_PRINT_H
#define OKL_EMIT_PRINT_H

#include "okl/tree/tree.h"

typedef struct okl_printer okl_printer;

typedef struct okl_print_hooks {
  /* Each prints the node and returns true, or returns false to leave it to the printer. */
  bool (*statement)(okl_printer *printer, okl_node *node);
  bool (*expression)(okl_printer *printer, okl_node *node);
  bool (*is_reserved)(const char *name); /* A user's name that the target claims, and that we must change. */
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

/* Prints one indented line. */
void okl_print_line(okl_printer *printer, const char *format, ...) OKL_PRINTF(2, 3);
void okl_print_statement(okl_printer *printer, okl_node *node);
/* Prints the statements of a BLOCK without its braces. */
void okl_print_statements(okl_printer *printer, okl_node *block);

/* These return text that lives as long as the unit. */

/* The name that `symbol` has in the output. No such name begins with `okl_`: those are the emitters'. */
const char *okl_symbol_text(okl_printer *printer, const okl_symbol *symbol);
/* Declares `name` with `type`; "" gives a type name. */
const char *okl_declaration_text(okl_printer *printer, const okl_type *type, const char *name);
const char *okl_expression_text(okl_printer *printer, okl_node *expression);
/* A literal with exactly this type and value, fit to be any operand. */
const char *okl_constant_text(okl_printer *printer, okl_scalar scalar, okl_value value);

/* True the first time it is asked about `key`: the caller then adds that support code to the prelude. */
bool okl_first_use(okl_printer *printer, const char *key);

#endif
