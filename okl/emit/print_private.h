/* What the printer's files share. */
#ifndef OKL_EMIT_PRINT_PRIVATE_H
#define OKL_EMIT_PRINT_PRIVATE_H

#include "okl/emit/print.h"

/* A name space of C, and the spelling that each of its things has there. */
typedef struct okl_name_space {
  okl_map owners;    /* By okl_name: who holds that spelling. */
  okl_map spellings; /* By thing. */
} okl_name_space;

typedef struct okl_scoped_name {
  const okl_symbol *symbol;
  const okl_name *name;
} okl_scoped_name;

struct okl_print_names {
  okl_name_space ordinary, tags, members, labels;
  OKL_LIST(okl_scoped_name) in_scope;
  okl_map declared; /* The keys, typedefs, records, constants and functions that the output has so far. */
  okl_map defined;  /* The records whose members it has. */
  OKL_LIST(const okl_record *) undefined; /* Records that it has only named. */
  int depth;                              /* Of definitions that wait for others. */
};

/* True the first time it is asked about `thing`. */
bool okl_first_declaration(okl_printer *printer, const void *thing);
/* Brackets a definition that may need others first. */
void okl_begin_definition(okl_printer *printer, okl_location where);
void okl_end_definition(okl_printer *printer);

/* Names a symbol without declaring it. */
const char *okl_symbol_name(okl_printer *printer, const okl_symbol *symbol);
const char *okl_alias_name(okl_printer *printer, const okl_alias *alias);
const char *okl_tag_name(okl_printer *printer, const okl_record *record);
const char *okl_label_name(okl_printer *printer, const okl_name *label);

/* These add to printer->out. */
void okl_add_expression(okl_printer *printer, okl_node *expression);
/* Adds the value that initialises, or is returned as, something of its type. With `constant`, it must be
 * what C calls a constant expression. */
void okl_add_value(okl_printer *printer, okl_node *value, bool constant);
/* Adds the comma between two items of a list, and starts a new line if this one is long. */
void okl_add_comma(okl_printer *printer);
void okl_add_indentation(okl_printer *printer, int levels);
/* Removes and returns all after the first `length` bytes. */
const char *okl_take_output(okl_printer *printer, int length);

/* A string literal of these bytes. */
const char *okl_string_text(okl_printer *printer, const char *bytes, size_t length);
const char *okl_constant_node_text(okl_printer *printer, const okl_node *constant);

static inline void okl_add(okl_printer *printer, const char *string) { okl_text_put(&printer->out, string); }

#endif
