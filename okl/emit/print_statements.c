/* Prints statements, with the user's comments and blank lines. */
#include "okl/emit/print_private.h"

#include <assert.h>
#include <string.h>

static bool ends_with(const okl_text *text, const char *end) {
  int length = (int)strlen(end);
  return text->length >= length && memcmp(text->bytes + text->length - length, end, (size_t)length) == 0;
}

/* ---- Comments ---- */

/* The length of a comment's line without the blanks, or the splices to the next line, that end it. */
static size_t trimmed_length(const char *line, size_t length) {
  for (;;) {
    if (length && strchr(" \t\v\f\\", line[length - 1])) length -= 1;
    else if (length >= 3 && memcmp(line + length - 3, "?\?/", 3) == 0) length -= 3;
    else return length;
  }
}

/* Adds one line of comments, and returns whether it ends within a block comment. Text that would lie
 * outside any, as what was spliced to a line comment does, becomes one. */
static bool add_comment_line(okl_printer *printer, const char *line, size_t length, bool in_block) {
  size_t at = 0;
  for (; at < length; ++at) {
    bool has_next = at + 1 < length;
    if (has_next && memcmp(line + at, in_block ? "*/" : "/*", 2) == 0) {
      in_block = !in_block;
      ++at;
    } else if (!in_block && line[at] != ' ' && line[at] != '\t') {
      break;
    }
  }
  okl_text_add(&printer->out, line, at);
  if (at < length && strncmp(line + at, "//", 2) != 0) okl_add(printer, "// ");
  okl_text_add(&printer->out, line + at, length - at);
  okl_add(printer, "\n");
  return in_block;
}

static void add_comment(okl_printer *printer, const char *comment) {
  bool in_block = false;
  for (const char *line = comment; *line;) {
    const char *end = line + strcspn(line, "\r\n"), *start = line + strspn(line, " \t");
    if (in_block && *start != '*') {
      start = line; /* The user's own layout: a table, or a formula. */
    } else if (start < end && (!printer->out.length || ends_with(&printer->out, "\n"))) {
      okl_add_indentation(printer, printer->indent);
      okl_add(printer, in_block ? " " : "");
    }
    in_block = add_comment_line(printer, start, trimmed_length(start, (size_t)(end - start)), in_block);
    line = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] ? 1 : 0);
  }
  if (in_block) okl_print_line(printer, "*/");
}

void okl_print_comment(okl_printer *printer, const char *comment) {
  if (comment) add_comment(printer, comment);
}

const char *okl_comment_above(const okl_node *statement) {
  return statement->comments ? statement->comments->leading : NULL;
}

static void add_trailing_comment(okl_printer *printer, const char *comment) {
  if (*comment == '\n') ++comment;
  else if (*comment) printer->out.bytes[printer->out.length - 1] = ' ';
  add_comment(printer, comment);
}

void okl_print_line_marker(okl_printer *printer, okl_location where) {
  if (!printer->unit->request->line_markers || (!where.position && !where.expansion)) return;
  okl_position position = okl_position_of(printer->unit, where);
  okl_text_format(&printer->out, "#line %d %s\n", position.line,
                  okl_string_text(printer, position.path, strlen(position.path)));
}

/* ---- Statements ---- */

static void begin_line(okl_printer *printer, const char *text) {
  okl_add_indentation(printer, printer->indent);
  okl_add(printer, text);
}

static void add_initial_value(okl_printer *printer, okl_node *declaration) {
  if (!declaration->first_child) return;
  okl_add(printer, " = ");
  okl_add_value(printer, declaration->first_child, false);
}

static void add_declaration(okl_printer *printer, okl_node *node) {
  okl_add(printer, okl_declaration_text(printer, node->symbol->type, okl_symbol_text(printer, node->symbol)));
  add_initial_value(printer, node);
}

void okl_print_declaration(okl_printer *printer, const char *specifiers, okl_node *node) {
  if (node->symbol->storage == OKL_STORAGE_CONSTANT) return; /* The prelude has it, if it is used. */
  begin_line(printer, specifiers);
  add_declaration(printer, node);
  okl_add(printer, ";\n");
}

/* Prints ` {`, the statements of a branch or a loop, and `}`. */
static void add_body(okl_printer *printer, okl_node *block) {
  okl_add(printer, ends_with(&printer->out, " ") ? "{\n" : " {\n");
  ++printer->indent;
  int scope = okl_open_scope(printer);
  if (block->kind == OKL_NODE_BLOCK) okl_print_statements(printer, block);
  else okl_print_statement(printer, block);
  okl_close_scope(printer, scope);
  --printer->indent;
  begin_line(printer, "}");
}

static void add_condition(okl_printer *printer, const char *keyword, okl_node *condition) {
  okl_add(printer, keyword);
  okl_add(printer, " (");
  okl_add_expression(printer, condition);
  okl_add(printer, ")");
}

/* The IF that is all of the branch `otherwise`, or NULL. */
static okl_node *chained_if(okl_node *otherwise) {
  okl_node *only = otherwise->kind == OKL_NODE_BLOCK ? otherwise->first_child : otherwise;
  return only && only->kind == OKL_NODE_IF && !only->next ? only : NULL;
}

static void print_if(okl_printer *printer, okl_node *node) {
  begin_line(printer, "");
  for (;;) {
    okl_node *then = node->first_child->next, *otherwise = then->next;
    add_condition(printer, "if", node->first_child);
    add_body(printer, then);
    if (otherwise->kind == OKL_NODE_EMPTY) break;
    node = chained_if(otherwise);
    if (node && (printer->unit->request->line_markers || okl_comment_above(node))) {
      okl_add(printer, "\n");
      okl_print_comment(printer, okl_comment_above(node));
      okl_print_line_marker(printer, node->location);
      begin_line(printer, "else ");
    } else {
      okl_add(printer, " else ");
    }
    if (!node) {
      add_body(printer, otherwise);
      break;
    }
  }
  okl_add(printer, "\n");
}

static void print_unroll(okl_printer *printer, const okl_loop_attributes *attributes) {
  if (attributes && attributes->unroll)
    okl_print_line(printer, "%s", printer->hooks->unroll(printer, attributes->unroll));
}

/* Whether a loop's start can stand in its header. */
static bool fits_header(const okl_node *start) {
  if (start->kind == OKL_NODE_EMPTY || start->kind == OKL_NODE_EXPRESSION) return true;
  if (start->kind == OKL_NODE_DECLARE) return start->symbol->storage == OKL_STORAGE_LOCAL;
  if (start->kind != OKL_NODE_BLOCK || !start->first_child) return false;
  okl_each_child (child, start) {
    if (child->kind != OKL_NODE_DECLARE || !fits_header(child)) return false;
    const okl_type *type = child->symbol->type, *first = start->first_child->symbol->type;
    if (type->kind != OKL_TYPE_SCALAR || type->scalar != first->scalar ||
        type->qualifiers != first->qualifiers)
      return false;
  }
  return true;
}

static void add_loop_start(okl_printer *printer, okl_node *start) {
  if (start->kind == OKL_NODE_EXPRESSION) okl_add_expression(printer, start->first_child);
  if (start->kind == OKL_NODE_DECLARE) add_declaration(printer, start);
  if (start->kind != OKL_NODE_BLOCK) return;
  add_declaration(printer, start->first_child);
  for (okl_node *other = start->first_child->next; other; other = other->next) {
    okl_text_format(&printer->out, ", %s", okl_symbol_text(printer, other->symbol));
    add_initial_value(printer, other);
  }
}

static void add_loop_clause(okl_printer *printer, okl_node *clause) {
  okl_add(printer, clause->kind == OKL_NODE_EMPTY ? ";" : "; ");
  if (clause->kind != OKL_NODE_EMPTY) okl_add_expression(printer, clause);
}

static void print_loop(okl_printer *printer, okl_node *node, bool with_start) {
  okl_node *start = node->first_child, *condition = start->next, *step = condition->next;
  bool has_condition = condition->kind != OKL_NODE_EMPTY;
  if (has_condition) print_unroll(printer, node->attributes); /* gcc refuses to unroll `for (;;)`. */
  begin_line(printer, "");
  if ((node->flags & OKL_WHILE) && has_condition && start->kind == OKL_NODE_EMPTY &&
      step->kind == OKL_NODE_EMPTY) {
    add_condition(printer, "while", condition);
  } else {
    okl_add(printer, "for (");
    if (with_start) add_loop_start(printer, start);
    add_loop_clause(printer, condition);
    add_loop_clause(printer, step);
    okl_add(printer, ")");
  }
  add_body(printer, step->next);
  okl_add(printer, "\n");
}

static void print_for(okl_printer *printer, okl_node *node) {
  okl_node *start = node->first_child;
  int scope = okl_open_scope(printer);
  if (fits_header(start)) {
    print_loop(printer, node, true);
  } else {
    okl_print_line(printer, "{");
    ++printer->indent;
    if (start->kind == OKL_NODE_BLOCK) okl_print_statements(printer, start);
    else okl_print_statement(printer, start);
    print_loop(printer, node, false);
    --printer->indent;
    okl_print_line(printer, "}");
  }
  okl_close_scope(printer, scope);
}

/* Whether no statement can change the value of `node`. */
static bool is_invariant(const okl_node *node) {
  okl_value value;
  while (node->kind == OKL_NODE_CAST) node = node->first_child;
  return okl_fold(node, &value) || (node->kind == OKL_NODE_VARIABLE && (node->type->qualifiers & OKL_CONST));
}

/* An OUTER or INNER that the target leaves to us runs in order. */
static void print_counted_loop(okl_printer *printer, okl_node *node) {
  okl_arena *arena = &printer->unit->arena;
  int scope = okl_open_scope(printer);
  const char *counter = okl_symbol_text(printer, node->loop->counter);
  const char *count = okl_operand_text(printer, node->first_child), *second_declarator = "";
  if (!is_invariant(node->first_child)) {
    const char *end = okl_format(arena, "okl_%s_end", counter);
    second_declarator = okl_format(arena, ", %s = %s", end, okl_expression_text(printer, node->first_child));
    count = end;
  }
  begin_line(printer, "for (");
  okl_add(printer,
          okl_declaration_text(printer, okl_unqualified(printer->unit, node->loop->counter->type), counter));
  okl_text_format(&printer->out, " = 0%s; %s < %s; ++%s)", second_declarator, counter, count, counter);
  add_body(printer, node->first_child->next);
  okl_add(printer, "\n");
  okl_close_scope(printer, scope);
}

static void print_do(okl_printer *printer, okl_node *node) {
  print_unroll(printer, node->attributes);
  begin_line(printer, "do");
  add_body(printer, node->first_child);
  add_condition(printer, " while", node->first_child->next);
  okl_add(printer, ";\n");
}

static void print_label(okl_printer *printer, const okl_node *node) {
  okl_add_indentation(printer, printer->indent - 1);
  if (node->kind == OKL_NODE_CASE) {
    bool is_int = node->value.i > INT32_MIN && node->value.i <= INT32_MAX;
    if (is_int) okl_text_format(&printer->out, "case %d", (int)node->value.i);
    else okl_text_format(&printer->out, "case %s", okl_constant_text(printer, OKL_I64, node->value));
  } else {
    okl_add(printer, node->kind == OKL_NODE_LABEL ? okl_label_name(printer, node->label) : "default");
  }
  /* C11 wants a statement after a label. The others may print a declaration, or nothing. */
  switch (node->next ? node->next->kind : OKL_NODE_EMPTY) {
  case OKL_NODE_EXPRESSION:
  case OKL_NODE_BLOCK:
  case OKL_NODE_CASE:
  case OKL_NODE_DEFAULT:
  case OKL_NODE_GOTO:
  case OKL_NODE_BREAK:
  case OKL_NODE_CONTINUE:
  case OKL_NODE_RETURN: okl_add(printer, ":\n"); break;
  default: okl_add(printer, ":;\n");
  }
}

static void print_return(okl_printer *printer, okl_node *value) {
  begin_line(printer, value ? "return " : "return");
  if (value && value->kind == OKL_NODE_INITIALIZER) okl_add_expression(printer, value);
  else if (value) okl_add_value(printer, value, false);
  okl_add(printer, ";\n");
}

static void print_plainly(okl_printer *printer, okl_node *node) {
  switch (node->kind) {
  case OKL_NODE_EMPTY: break;
  case OKL_NODE_DECLARE: okl_print_declaration(printer, "", node); break;
  case OKL_NODE_IF: print_if(printer, node); break;
  case OKL_NODE_FOR: print_for(printer, node); break;
  case OKL_NODE_DO: print_do(printer, node); break;
  case OKL_NODE_OUTER:
  case OKL_NODE_INNER: print_counted_loop(printer, node); break;
  case OKL_NODE_CASE:
  case OKL_NODE_DEFAULT:
  case OKL_NODE_LABEL: print_label(printer, node); break;
  case OKL_NODE_GOTO: okl_print_line(printer, "goto %s;", okl_label_name(printer, node->label)); break;
  case OKL_NODE_BREAK: okl_print_line(printer, "break;"); break;
  case OKL_NODE_CONTINUE: okl_print_line(printer, "continue;"); break;
  case OKL_NODE_RETURN: print_return(printer, node->first_child); break;
  case OKL_NODE_EXPRESSION:
    begin_line(printer, "");
    okl_add_expression(printer, node->first_child);
    okl_add(printer, ";\n");
    break;
  case OKL_NODE_BLOCK:
    begin_line(printer, "");
    add_body(printer, node);
    okl_add(printer, "\n");
    break;
  case OKL_NODE_SWITCH:
    begin_line(printer, "");
    add_condition(printer, "switch", node->first_child);
    add_body(printer, node->first_child->next);
    okl_add(printer, "\n");
    break;
  default: assert(!"barriers and atomics are the target's to print");
  }
}

void okl_print_statement(okl_printer *printer, okl_node *node) {
  okl_text *out = &printer->out;
  const okl_comments *comments = node->comments;
  /* Blank lines are for people. Without them, re-spacing a file does not change its hash. */
  if ((node->flags & OKL_AFTER_BLANK_LINE) && printer->unit->request->standalone && !ends_with(out, "{\n") &&
      !ends_with(out, "\n\n"))
    okl_add(printer, "\n");
  okl_print_comment(printer, okl_comment_above(node));
  okl_print_line_marker(printer, node->location);

  int start = out->length;
  if (!printer->hooks->statement(printer, node)) print_plainly(printer, node);
  if (!comments || !comments->trailing) return;
  if (out->length > start && (ends_with(out, ";\n") || ends_with(out, "}\n")))
    add_trailing_comment(printer, comments->trailing);
  else okl_print_comment(printer, comments->trailing);
}

void okl_print_statements(okl_printer *printer, okl_node *block) {
  bool declares = false;
  okl_node *last = NULL;
  okl_each_child (child, block) {
    declares |= child->kind == OKL_NODE_DECLARE;
    last = child;
  }
  /* C++ forbids a jump past an initialisation, unless it leaves the variable's scope too. */
  bool braced = declares && last->kind == OKL_NODE_LABEL;
  if (braced) okl_print_line(printer, "{");
  printer->indent += braced;
  okl_each_child (child, block) {
    if (braced && child == last) {
      --printer->indent;
      okl_print_line(printer, "}");
    }
    okl_print_statement(printer, child);
  }
}
