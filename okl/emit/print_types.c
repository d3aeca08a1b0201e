/* Prints declarators, and defines typedefs and records in the prelude when they are first needed. */
#include "okl/emit/print_private.h"

enum { PRINTED_QUALIFIERS = OKL_CONST | OKL_VOLATILE | OKL_RESTRICT | OKL_SPACES };

static void require(okl_printer *printer, const okl_type *type, bool complete);

const char *okl_scalar_text(okl_scalar scalar) {
  return scalar == OKL_I8 ? "signed char" : okl_scalar_name(scalar);
}

static unsigned qualifiers_of(const okl_type *type) {
  return okl_element_type(type)->qualifiers & PRINTED_QUALIFIERS;
}

/* The typedef that `type` was written as, if that can still spell it. */
static const okl_alias *usable_alias(const okl_type *type) {
  const okl_alias *alias = type->alias;
  if (!alias || alias->type->kind != type->kind || (qualifiers_of(alias->type) & ~qualifiers_of(type)))
    return NULL;
  if (type->kind == OKL_TYPE_ARRAY && (type->length < 0 || type->length != alias->type->length)) return NULL;
  return alias;
}

static void add_qualifiers(const okl_printer *printer, okl_text *text, unsigned qualifiers) {
  for (int space = 0; (OKL_IN_GLOBAL << space) & OKL_SPACES; ++space)
    if (qualifiers & (OKL_IN_GLOBAL << space)) okl_text_put(text, printer->hooks->syntax.spaces[space]);
  if (qualifiers & OKL_CONST) okl_text_put(text, "const ");
  if (qualifiers & OKL_VOLATILE) okl_text_put(text, "volatile ");
  if (qualifiers & OKL_RESTRICT) okl_text_put(text, "__restrict ");
}

static const char *record_text(okl_printer *printer, const okl_record *record) {
  return okl_format(&printer->unit->arena, "%s %s", record->is_union ? "union" : "struct",
                    okl_tag_name(printer, record));
}

static bool is_pointer(const okl_type *type) {
  return type->kind == OKL_TYPE_POINTER || type->kind == OKL_TYPE_REFERENCE;
}

static bool has_suffix(const okl_type *type) {
  return (type->kind == OKL_TYPE_ARRAY || type->kind == OKL_TYPE_FUNCTION) && !usable_alias(type);
}

/* Adds the part of a declaration that comes before its name. */
static void add_prefix(okl_printer *printer, okl_text *text, const okl_type *type) {
  const okl_alias *alias = usable_alias(type);
  if (alias) {
    add_qualifiers(printer, text, qualifiers_of(type) & ~qualifiers_of(alias->type));
    okl_text_put(text, okl_alias_name(printer, alias));
    okl_text_put(text, " ");
  } else if (is_pointer(type)) {
    add_prefix(printer, text, type->base);
    okl_text_put(text, has_suffix(type->base) ? "(*" : "*");
    add_qualifiers(printer, text, type->qualifiers);
  } else if (has_suffix(type)) {
    add_prefix(printer, text, type->base);
  } else {
    add_qualifiers(printer, text, type->qualifiers);
    okl_text_put(text, type->kind == OKL_TYPE_SCALAR   ? okl_scalar_text(type->scalar)
                       : type->kind == OKL_TYPE_RECORD ? record_text(printer, type->record)
                                                       : "void");
    okl_text_put(text, " ");
  }
}

static void add_declaration(okl_printer *printer, okl_text *text, const okl_type *type, const char *name);

static void add_parameter_types(okl_printer *printer, okl_text *text, const okl_type *function) {
  okl_text_put(text, "(");
  for (int i = 0; i < function->parameter_count; ++i) {
    if (i) okl_text_put(text, ", ");
    add_declaration(printer, text, function->parameters[i], "");
  }
  if (function->parameter_count) okl_text_put(text, function->variadic ? ", ...)" : ")");
  else okl_text_put(text, function->variadic ? ")" : "void)");
}

static void add_suffix(okl_printer *printer, okl_text *text, const okl_type *type) {
  for (; !usable_alias(type); type = type->base) {
    if (is_pointer(type)) okl_text_put(text, has_suffix(type->base) ? ")" : "");
    else if (type->kind == OKL_TYPE_FUNCTION) add_parameter_types(printer, text, type);
    else if (type->kind != OKL_TYPE_ARRAY) return;
    else if (type->length == OKL_UNKNOWN_LENGTH) okl_text_put(text, "[]");
    else if (type->length == OKL_RUN_TIME_LENGTH)
      okl_text_format(text, "[%s]", okl_symbol_text(printer, type->length_symbol));
    else okl_text_format(text, "[%lld]", (long long)type->length);
  }
}

static void add_declaration(okl_printer *printer, okl_text *text, const okl_type *type, const char *name) {
  add_prefix(printer, text, type);
  if (!*name && text->bytes[text->length - 1] == ' ') text->bytes[--text->length] = '\0';
  okl_text_put(text, name);
  add_suffix(printer, text, type);
}

static void add_comment(okl_printer *printer, const char *comment, int depth) {
  if (!comment) return;
  int start = printer->out.length, indent = printer->indent;
  okl_add(printer, "\n"); /* A type may be met in the middle of a line. */
  printer->indent = depth;
  okl_print_comment(printer, comment);
  printer->indent = indent;
  okl_text_put(&printer->prelude, okl_take_output(printer, start) + 1);
}

static void add_member(okl_printer *printer, const okl_member *member) {
  okl_text *text = &printer->prelude;
  add_comment(printer, member->comment, 1);
  okl_text_put(text, "  ");
  add_declaration(printer, text, member->type,
                  member->is_bit_field && !member->name ? "" : okl_member_text(printer, member));
  if (member->is_bit_field) okl_text_format(text, " : %d", member->bits);
  okl_text_put(text, ";\n");
}

static void define_record(okl_printer *printer, const okl_record *record) {
  if (okl_map_get(&printer->names->defined, record)) return;
  okl_map_put(&printer->unit->arena, &printer->names->defined, record, record);
  int64_t natural_alignment = 1;
  okl_each (member, &record->members) {
    require(printer, member->type, true);
    int64_t alignment = okl_alignment_of(member->type);
    if (alignment > natural_alignment) natural_alignment = alignment;
  }
  okl_first_declaration(printer, record);
  okl_text *prelude = &printer->prelude;
  okl_text_put(prelude, "\n");
  add_comment(printer, record->comment, 0);
  okl_text_format(prelude, "%s {\n", record_text(printer, record));
  okl_each (member, &record->members) add_member(printer, member);
  if (record->alignment <= natural_alignment) okl_text_put(prelude, "};\n");
  else okl_text_format(prelude, "} __attribute__((aligned(%d)));\n", (int)record->alignment);
}

static void require_record(okl_printer *printer, const okl_record *record, bool complete) {
  if (complete && record->complete) {
    define_record(printer, record);
  } else if (okl_first_declaration(printer, record)) {
    okl_text_format(&printer->prelude, "%s;\n", record_text(printer, record));
    if (record->complete) okl_push(&printer->unit->arena, &printer->names->undefined, record);
  }
}

static void require_alias(okl_printer *printer, const okl_alias *alias) {
  if (okl_map_get(&printer->names->declared, alias)) return;
  require(printer, alias->type, false);
  if (!okl_first_declaration(printer, alias)) return;
  add_comment(printer, alias->comment, 0);
  okl_text_put(&printer->prelude, "typedef ");
  add_declaration(printer, &printer->prelude, alias->type, okl_alias_name(printer, alias));
  okl_text_put(&printer->prelude, ";\n");
}

/* Declares all that the spelling of `type` names. What is only pointed at need not be `complete` yet, which
 * is how records come to refer to each other. */
static void require(okl_printer *printer, const okl_type *type, bool complete) {
  const okl_alias *alias = usable_alias(type);
  if (!alias && (type->kind == OKL_TYPE_SCALAR || type->kind == OKL_TYPE_VOID)) return;
  okl_begin_definition(printer, type->kind == OKL_TYPE_RECORD ? type->record->location : (okl_location){0});
  if (type->kind == OKL_TYPE_RECORD) require_record(printer, type->record, complete);
  if (alias) {
    require_alias(printer, alias);
  } else if (type->kind != OKL_TYPE_RECORD) {
    require(printer, type->base, type->kind == OKL_TYPE_ARRAY);
    if (type->kind == OKL_TYPE_FUNCTION)
      for (int i = 0; i < type->parameter_count; ++i) require(printer, type->parameters[i], false);
  }
  okl_end_definition(printer);
}

const char *okl_declaration_text(okl_printer *printer, const okl_type *type, const char *name) {
  struct okl_print_names *names = printer->names;
  require(printer, type, true);
  while (names->undefined.count) define_record(printer, names->undefined.items[--names->undefined.count]);
  okl_text text = {.arena = &printer->unit->arena};
  add_declaration(printer, &text, type, name);
  return okl_text_string(&text);
}
