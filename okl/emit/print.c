/* The printer's state and lines, and what it prints at file scope. */
#include "okl/emit/print_private.h"

#include <string.h>

/* Indentation stops growing, so that output stays linear in the input. */
enum { DEEPEST_INDENTATION = 32, LONG_LINE = 88, LONG_LIST = 64 };

okl_printer *okl_printer_new(okl_unit *unit, const okl_print_hooks *hooks, void *target) {
  okl_printer *printer = okl_arena_new(&unit->arena, okl_printer);
  *printer = (okl_printer){.unit = unit,
                           .hooks = hooks,
                           .target = target,
                           .prelude = {.arena = &unit->arena},
                           .out = {.arena = &unit->arena},
                           .names = okl_arena_new(&unit->arena, struct okl_print_names)};
  return printer;
}

void okl_add_indentation(okl_printer *printer, int levels) {
  for (int i = 0; i < levels && i < DEEPEST_INDENTATION; ++i) okl_text_add(&printer->out, "  ", 2);
}

void okl_print_line(okl_printer *printer, const char *format, ...) {
  okl_add_indentation(printer, printer->indent);
  va_list arguments;
  va_start(arguments, format);
  okl_text_vformat(&printer->out, format, arguments);
  va_end(arguments);
  okl_add(printer, "\n");
}

static bool line_is_long(const okl_text *text) {
  return text->length >= LONG_LINE && !memchr(text->bytes + text->length - LONG_LINE, '\n', LONG_LINE);
}

void okl_add_comma(okl_printer *printer) {
  bool wraps = line_is_long(&printer->out) && !printer->unit->request->line_markers;
  okl_add(printer, wraps ? ",\n" : ", ");
  if (wraps) okl_add_indentation(printer, printer->indent + 2);
}

const char *okl_take_output(okl_printer *printer, int length) {
  okl_text *out = &printer->out;
  const char *taken = okl_arena_copy(out->arena, out->bytes + length, (size_t)(out->length - length));
  out->length = length;
  out->bytes[length] = '\0';
  return taken;
}

bool okl_first_declaration(okl_printer *printer, const void *thing) {
  if (okl_map_get(&printer->names->declared, thing)) return false;
  okl_map_put(&printer->unit->arena, &printer->names->declared, thing, thing);
  return true;
}

bool okl_first_use(okl_printer *printer, const char *key) {
  return okl_first_declaration(printer, okl_intern_string(printer->unit, key));
}

void okl_begin_definition(okl_printer *printer, okl_location where) {
  int depth = ++printer->names->depth;
  okl_need_depth(printer->unit, depth);
  if (depth > OKL_MAX_HEIGHT)
    okl_fatal(printer->unit, where, "this depends on a chain of more than %d definitions", OKL_MAX_HEIGHT);
}

void okl_end_definition(okl_printer *printer) { --printer->names->depth; }

static void define_constant(okl_printer *printer, const okl_symbol *constant, const char *name) {
  okl_begin_definition(printer, constant->location);
  int start = printer->out.length, indent = printer->indent;
  printer->indent = 0;
  okl_add(printer, "\n");
  okl_print_comment(printer, constant->comment);
  okl_text_format(&printer->out, "%s%s = ", printer->hooks->specifiers(printer, constant),
                  okl_declaration_text(printer, constant->type, name));
  if (constant->definition) okl_add_value(printer, constant->definition, true);
  else okl_add(printer, "{0}");
  okl_add(printer, ";\n");
  printer->indent = indent;
  okl_text_put(&printer->prelude, okl_take_output(printer, start));
  okl_end_definition(printer);
}

static void declare_helper(okl_printer *printer, const okl_symbol *helper, const char *name) {
  const char *prototype = okl_declaration_text(printer, helper->type, name);
  okl_text_format(&printer->prelude, "%s%s;\n", printer->hooks->specifiers(printer, helper), prototype);
}

const char *okl_symbol_text(okl_printer *printer, const okl_symbol *symbol) {
  const char *name = okl_symbol_name(printer, symbol);
  if (symbol->storage == OKL_STORAGE_CONSTANT && okl_first_declaration(printer, symbol))
    define_constant(printer, symbol, name);
  /* A constant goes in the prelude, above even the helpers that are already printed. */
  bool in_constant = printer->names->depth > 0;
  if (symbol->storage == OKL_STORAGE_FUNCTION && !symbol->is_kernel &&
      (okl_first_declaration(printer, symbol) || in_constant))
    declare_helper(printer, symbol, name);
  return name;
}

const char *okl_list_text(okl_printer *printer, const char *const *items, int count) {
  size_t length = 0;
  for (int i = 0; i < count; ++i) length += strlen(items[i]) + strlen(", ");
  int start = printer->out.length;
  for (int i = 0; i < count; ++i) {
    okl_add(printer, length > LONG_LIST ? (i ? ",\n" : "\n") : (i ? ", " : ""));
    if (length > LONG_LIST) okl_add_indentation(printer, printer->indent + 2);
    okl_add(printer, items[i]);
  }
  return count ? okl_take_output(printer, start) : "";
}

void okl_print_function(okl_printer *printer, const char *specifiers, const okl_symbol *function) {
  okl_arena *arena = &printer->unit->arena;
  okl_first_declaration(printer, function);
  const char *name = okl_symbol_name(printer, function);
  int scope = okl_open_scope(printer);
  OKL_LIST(const char *) parameters = {0};
  okl_each (parameter, &function->parameters)
    okl_push(arena, &parameters,
             okl_declaration_text(printer, (*parameter)->type, okl_symbol_text(printer, *parameter)));
  if (function->type->variadic && parameters.count) okl_push(arena, &parameters, "...");
  const char *list = parameters.count ? okl_list_text(printer, parameters.items, parameters.count) : "void";
  const char *head =
      okl_declaration_text(printer, function->type->base, okl_format(arena, "%s(%s)", name, list));

  okl_add(printer, "\n");
  okl_print_comment(printer, function->comment);
  okl_print_line_marker(printer, function->location);
  okl_print_line(printer, "%s%s {", specifiers, head);
  ++printer->indent;
  okl_print_statements(printer, function->definition);
  --printer->indent;
  okl_print_line(printer, "}");
  okl_close_scope(printer, scope);
}
