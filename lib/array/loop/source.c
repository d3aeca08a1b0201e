/* Prints and builds the kernel of a parallel loop. Its own names are the user's with a suffix: x_offset_. The
 * parameters come in the order of the arguments: ranges, captures, tiles, and results on the host. */
#include "lib/array/fusion/folding.h"
#include "lib/array/loop/loop.h"
#include "lib/array/operations.h"

#include <stdlib.h>

typedef struct printer {
  FILE *out;
  const okl_loop_launch *launch;
  const okl_loop_form *form;
  const okl_loop_variable *variables;
  const char *body;
  bool reduces;
  const char *separator; /* Before the next parameter. */
} printer;

/* Prints a pattern in which $ is `name`. */
static void write_named(const printer *p, const char *pattern, okl_word name) {
  for (; *pattern; ++pattern)
    if (*pattern == '$') fwrite(name.text, 1, (size_t)name.length, p->out);
    else fputc(*pattern, p->out);
}

static okl_word index_of(const printer *p, int place) {
  return okl_identifier_at(p->launch->ranges[place]->index);
}
static const char *index_type(const printer *p) { return okl_dtype_name(p->form->index_type); }

/* Puts the next line at the user's call. */
static void write_place(const printer *p) {
  const okl_parallel_body *body = &p->launch->body;
  fprintf(p->out, "\n#line %d \"", body->file && body->line > 0 ? body->line : 1);
  for (const char *at = body->file ? body->file : "body"; *at; ++at)
    if ((unsigned char)*at < ' ') fputc('?', p->out);
    else fprintf(p->out, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
  fputs("\"\n", p->out);
}

static void write_type(const printer *p, int index) {
  okl_word given = p->variables[index].type;
  if (given.length) write_named(p, "$ ", given);
  else fprintf(p->out, "%s ", okl_dtype_name(p->form->captures[index].scalar));
}

/* ---- Parameters ---- */

static void begin_parameter(printer *p) {
  fputs(p->separator, p->out);
  p->separator = ",";
  write_place(p);
}

static void write_number(printer *p, const char *type, const char *pattern, okl_word name) {
  begin_parameter(p);
  fprintf(p->out, "const %s ", type);
  write_named(p, pattern, name);
}

static void write_range_parameters(printer *p, int place) {
  const okl_range_form *range = &p->form->ranges[place];
  const char *type = range->indices ? "long" : index_type(p);
  okl_word name = index_of(p, place);
  write_number(p, index_type(p), "$_count_", name);
  if (!range->starts_at_0) write_number(p, type, "$_start_", name);
  if (range->step == OKL_VARIES) write_number(p, type, "$_step_", name);
  if (range->indices) write_number(p, okl_dtype_name(range->indices), "*$_indices_", name);
}

static void write_capture_parameters(printer *p, int index) {
  const okl_capture_form *form = &p->form->captures[index];
  okl_word name = p->variables[index].name;
  for (int axis = 0; axis < form->rank; ++axis) {
    if (form->strides[axis] != OKL_VARIES) continue;
    write_number(p, "long", "$_stride", name);
    fprintf(p->out, "%d_", axis);
  }
  if (form->kind == OKL_TERM_ARRAY) write_number(p, "long", "$_offset_", name);
  bool is_value = form->kind == OKL_TERM_NUMBER || form->kind == OKL_TERM_BYTES;
  begin_parameter(p);
  if (is_value || form->read_only) fputs("const ", p->out);
  write_type(p, index);
  write_named(p, is_value ? "$" : form->kind == OKL_TERM_MEMORY ? "*$" : "*$_elements_", name);
}

static void write_head(printer *p, const char *name) {
  write_place(p);
  fprintf(p->out, "@kernel void %s(", name);
  for (int place = 0; place < p->form->rank; ++place) write_range_parameters(p, place);
  for (int i = 0; i < p->form->count; ++i)
    if (p->form->captures[i].kind != OKL_TERM_RESULT) write_capture_parameters(p, i);
  for (int place = 0; place < p->form->loops; ++place)
    if (!p->form->ranges[place].tile) write_number(p, "int", "$_tile_", index_of(p, place));
  for (int i = 0; i < p->form->count; ++i)
    if (p->form->captures[i].kind == OKL_TERM_RESULT) write_capture_parameters(p, i);
  fputs(") {", p->out);
}

/* ---- Arrays ---- */

static void write_element(const printer *p, int index) {
  const okl_capture_form *form = &p->form->captures[index];
  okl_word name = p->variables[index].name;
  write_named(p, form->kind == OKL_TERM_RESULT ? "$_elements_[0" : "$_elements_[$_offset_", name);
  for (int axis = 0; axis < form->rank; ++axis) {
    fprintf(p->out, " + (index%d_)", axis);
    if (form->strides[axis] == OKL_VARIES) fprintf(p->out, " * %.*s_stride%d_", name.length, name.text, axis);
    else if (form->strides[axis] != 1) fprintf(p->out, " * %dL", form->strides[axis]);
  }
  fputc(']', p->out);
}

/* One of rank 0 is a reference, and any other a macro. */
static void write_array(const printer *p, int index) {
  const okl_capture_form *form = &p->form->captures[index];
  write_place(p);
  write_named(p, form->rank ? "#define $(" : "auto &$ = ", p->variables[index].name);
  for (int axis = 0; axis < form->rank; ++axis)
    fprintf(p->out, "index%d_%s", axis, axis + 1 < form->rank ? ", " : ") ");
  write_element(p, index);
  if (!form->rank) fputc(';', p->out);
}

/* ---- Reductions ---- */

static void write_identity(const printer *p, int index) {
  const okl_loop_variable *variable = &p->variables[index];
  if (!variable->built_in) {
    write_named(p, "$", variable->identity);
    return;
  }
  okl_dtype dtype = p->form->captures[index].scalar;
  okl_term extreme = okl_identity_of(variable->built_in->how, dtype);
  fprintf(p->out, "(%s)(", okl_dtype_name(dtype));
  if (variable->built_in->identity) fputs(variable->built_in->identity, p->out);
  else okl_write_literal(p->out, &extreme);
  fputc(')', p->out);
}

static void declare_partial(const printer *p, int index) {
  write_place(p);
  write_type(p, index);
  write_named(p, "$ = ", p->variables[index].name);
  write_identity(p, index);
  fputc(';', p->out);
}

static void store_identity(const printer *p, int index) {
  const okl_capture_form *form = &p->form->captures[index];
  declare_partial(p, index);
  write_element(p, index);
  write_named(p, " = $;", p->variables[index].name);
  if (!p->variables[index].type.length) return;
  size_t bytes = form->count * okl_dtype_bytes(form->scalar);
  write_place(p);
  write_named(p, "static_assert(sizeof($) == ", p->variables[index].name);
  fprintf(p->out, "%zu, \"on the host this result has %zu bytes\");", bytes, bytes);
}

static void combine_partial(const printer *p, int index) {
  const okl_loop_variable *variable = &p->variables[index];
  write_place(p);
  if (variable->built_in) fputs("@reduce ", p->out);
  else write_named(p, "@reduce($) ", variable->identity);
  for (const char *at = variable->built_in ? variable->built_in->update : "$0 = ::$f($0, $1)"; *at; ++at)
    if (*at != '$') fputc(*at, p->out);
    else if (*++at == '0') write_element(p, index);
    else write_named(p, "$", *at == '1' ? variable->name : variable->function);
  fputc(';', p->out);
}

static void write_for_results(const printer *p, void (*write)(const printer *p, int index)) {
  for (int i = 0; i < p->form->count; ++i)
    if (okl_is_reduced(&p->variables[i])) write(p, i);
}

/* ---- The nest ---- */

/* The last loop counts through the ranges from its own on. */
static int end_of_loop(const okl_loop_form *form, int place) {
  return place == form->loops - 1 ? form->rank : place + 1;
}

static void write_loop(const printer *p, int place, bool is_outer) {
  const okl_range_form *range = &p->form->ranges[place];
  okl_word name = index_of(p, place);
  bool is_flat = end_of_loop(p->form, place) > place + 1;
  write_place(p);
  fprintf(p->out, "for (%s ", is_flat ? "long" : index_type(p));
  write_named(p, is_flat ? "$_trip_ = 0; $_trip_ < (long)$_count_" : "$_trip_ = 0; $_trip_ < $_count_", name);
  for (int slower = place + 1; slower < end_of_loop(p->form, place); ++slower)
    write_named(p, " * $_count_", index_of(p, slower));
  write_named(p, "; ++$_trip_; ", name);
  if (is_outer || range->level == OKL_LEVEL_OUTER) fputs("@outer)", p->out);
  else if (range->level == OKL_LEVEL_INNER) fputs("@inner)", p->out);
  else if (range->tile) fprintf(p->out, "@tile(%d, @outer, @inner))", range->tile);
  else write_named(p, "@tile($_tile_, @outer, @inner))", name);
}

static void write_index(const printer *p, int place) {
  const okl_range_form *range = &p->form->ranges[place];
  int loop = place < p->form->loops ? place : p->form->loops - 1;
  okl_word name = index_of(p, place);
  write_place(p);
  fprintf(p->out, "const %s ", index_type(p));
  write_named(p, range->indices ? "$ = $_indices_[" : "$ = ", name);
  if (!range->starts_at_0) write_named(p, "$_start_ + ", name);
  write_named(p, "$_trip_", index_of(p, loop));
  for (int faster = loop; faster < place; ++faster) write_named(p, " / $_count_", index_of(p, faster));
  if (place + 1 < end_of_loop(p->form, loop)) write_named(p, " % $_count_", name);
  if (range->step == OKL_VARIES) write_named(p, " * $_step_", name);
  else if (range->step != 1) fprintf(p->out, range->indices ? " * %dL" : " * %d", range->step);
  fputs(range->indices ? "];" : ";", p->out);
}

/* `continue` and `return` end the iteration, whose partials still count. Our `do` must not take a `break`,
 * which the compiler is to refuse. */
static void write_body(const printer *p) {
  bool continues = p->form->ranges[0].level != OKL_LEVEL_OUTER && okl_has_token(p->body, "continue") &&
                   !okl_has_outer_break(p->body);
  bool returns = p->reduces && okl_has_token(p->body, "return");
  if (returns) fputs("\n#define return goto next_iteration_", p->out);
  fputs(continues ? "\ndo {" : "\n{", p->out);
  write_place(p);
  fputs(p->body, p->out);
  fputs("\n", p->out);
  write_place(p);
  fputs(continues ? ";} while (0);" : ";}", p->out);
  if (returns) fputs("next_iteration_:;", p->out);
  for (int i = 0; i < p->form->count; ++i)
    if (p->form->captures[i].rank) write_named(p, "\n#undef $", p->variables[i].name);
}

static void write_nest(const printer *p) {
  const okl_loop_form *form = p->form;
  bool is_outer = true;
  for (int place = form->loops; place-- > 0;) {
    is_outer &= place > 0 && form->ranges[place].tile == 1 && form->ranges[place].level == OKL_LEVEL_TILED;
    write_loop(p, place, is_outer);
  }
  fputs(" {", p->out);
  for (int place = 0; place < form->rank; ++place) write_index(p, place);
  write_for_results(p, declare_partial);
  for (int i = 0; i < form->count; ++i)
    if (form->captures[i].kind == OKL_TERM_ARRAY && !okl_is_reduced(&p->variables[i])) write_array(p, i);
  write_body(p);
  write_for_results(p, combine_partial);
  fputs("\n}", p->out);
}

static const char *write_kernel(FILE *source, const void *context) {
  printer p = *(const printer *)context;
  const char *name = p.reduces ? "parallel_reduce" : "parallel_for";
  p.out = source;
  if (p.launch->loop->preamble) fprintf(source, "#line 1 \"preamble\"\n%s\n", p.launch->loop->preamble);
  write_head(&p, name);
  if (p.reduces) {
    fputs("\nfor (int block_ = 0; block_ < 1; ++block_; @outer) for (int lane_ = 0; lane_ < 1; ++lane_; "
          "@inner) {",
          source);
    write_for_results(&p, store_identity);
    fputs("\n}", source);
  }
  write_nest(&p);
  fputs("\n}\n", source);
  return name;
}

/* ---- Building ---- */

/* The user does not know that arrays are macros. Of such an error this keeps the place, the quoted line and
 * its caret. */
static void reword_wrong_rank(int count, const okl_word *names, const int *ranks) {
  static const char start[] = "macro '", middle[] = "but is given ";
  const char *message = okl_error_message(), *found = strstr(message, start);
  const char *quote = message + strcspn(message, "\n"), *given = found ? strstr(found, middle) : NULL;
  if (!given || given > quote) return;
  const char *end = quote;
  for (int line = 0; line < 2 && *end; ++line) end += 1 + strcspn(end + 1, "\n");
  for (int i = 0; i < count; ++i) {
    if (!ranks[i] || !okl_same_word(okl_identifier_at(found + strlen(start)), names[i])) continue;
    okl_set_message("%.*s'%.*s' takes %d subscript%s, %.*s", (int)(found - message), message, names[i].length,
                    names[i].text, ranks[i], ranks[i] > 1 ? "s" : "", (int)(end - given), given);
    return;
  }
}

static okl_status build(const okl_loop_launch *launch, const okl_loop_variable *variables, const char *text,
                        okl_key key, const okl_kernel **out) {
  printer p = {.launch = launch, .form = &launch->form, .variables = variables, .separator = ""};
  okl_word names[OKL_MAX_CAPTURES];
  int ranks[OKL_MAX_CAPTURES];
  for (int i = 0; i < launch->form.count; ++i) {
    names[i] = variables[i].name;
    ranks[i] = launch->form.captures[i].rank;
    p.reduces |= okl_is_reduced(&variables[i]);
  }
  char *body = okl_subscripts_to_calls(text, launch->form.count, names, ranks);
  if (!(p.body = body)) return okl_fail_no_memory();
  okl_status status = okl_write_kernel(launch->device, key, write_kernel, &p, launch->loop->properties, out);
  if (status == OKL_ERROR_SOURCE) reword_wrong_rank(launch->form.count, names, ranks);
  free(body);
  return status;
}

okl_status okl_build_loop(const okl_loop_launch *launch, okl_key key, const okl_kernel **out) {
  okl_loop_variable variables[OKL_MAX_CAPTURES];
  okl_status status = okl_read_clauses(launch, variables);
  if (status != OKL_OK && launch->body.file)
    okl_set_message("%s:%d: %s", launch->body.file, launch->body.line, okl_error_message());
  if (status == OKL_OK) status = build(launch, variables, launch->body.text, key, out);
  /* The program's source is read only for better messages. */
  char *lines = status == OKL_ERROR_SOURCE ? okl_lines_as_in_file(launch->body) : NULL;
  if (lines) status = build(launch, variables, lines, key, out);
  free(lines);
  return status;
}
