/* Reads formulas, with Python's syntax and precedence. */
#include "lib/array/formula/formula.h"

#include "lib/array/formula/text.h"
#include "lib/array/handle.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

enum { SHOWN_AROUND = 60 };

/* ---- Integers ---- */

bool okl_fold_operation(okl_op op, int64_t a, int64_t b, int64_t *out) {
  switch (op) {
  case OKL_OP_POSITIVE: *out = a; return true;
  case OKL_OP_NEGATIVE: return !__builtin_sub_overflow(0, a, out);
  case OKL_OP_ADD: return !__builtin_add_overflow(a, b, out);
  case OKL_OP_SUBTRACT: return !__builtin_sub_overflow(a, b, out);
  case OKL_OP_MULTIPLY: return !__builtin_mul_overflow(a, b, out);
  case OKL_OP_FLOOR_DIVIDE:
  case OKL_OP_REMAINDER:
    if (b <= 0) return false;
    *out = op == OKL_OP_REMAINDER ? a % b + (a % b < 0 ? b : 0) : a / b - (a % b < 0);
    return true;
  default: return false;
  }
}

static bool fold(okl_formula_reader *reader, const okl_expr *expr, int64_t *out) {
  if (okl_kind_of(expr->dtype) > OKL_KIND_INTEGER || expr->weight > OKL_MOST_DEPTH) return false;
  if (expr->kind == OKL_EXPR_NUMBER) {
    if (expr->capture >= 0) reader->inspected |= 1u << expr->capture;
    *out = expr->number.as.i;
    return okl_number_fits(&expr->number, OKL_INT64);
  }
  if (expr->kind == OKL_EXPR_CAST) return expr->dtype == OKL_INT64 && fold(reader, expr->inputs[0], out);
  int64_t a, b = 0;
  return expr->kind == OKL_EXPR_OPERATION && expr->dtype == OKL_INT64 && fold(reader, expr->inputs[0], &a) &&
         (expr->count == 1 || fold(reader, expr->inputs[1], &b)) && okl_fold_operation(expr->op, a, b, out);
}

bool okl_fold_integer(okl_formula_reader *reader, const okl_expr *expr, int64_t *out) {
  if (fold(reader, expr, out)) return true;
  return okl_refuse("expected an integer: numbers joined by + - * // and %%, within 64 bits") != NULL;
}

/* ---- Names and numbers ---- */

static okl_expr *read_expression(okl_formula_reader *reader);

static okl_expr *read_number(okl_formula_reader *reader) {
  const char *start = reader->at;
  locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
  if (!plain) return okl_expr_fail(okl_fail_no_memory());
  char *end, *whole_end;
  double real = strtod_l(start, &end, plain);
  freelocale(plain);
  errno = 0;
  uint64_t whole = strtoull(start, &whole_end, start[0] == '0' && (start[1] | 32) == 'x' ? 16 : 10);
  reader->at = end + (*end == 'j');
  if (okl_identifier_at(reader->at).length) return expected(reader, "an operator after the number");
  if (*end == 'j') return okl_expr_literal(okl_term_complex(OKL_COMPLEX_DOUBLE, 0, real));
  if (whole_end != end) return okl_expr_literal(okl_term_double(real));
  if (errno) return okl_refuse("the integer has over 64 bits");
  return okl_expr_literal(whole > INT64_MAX ? okl_term_uint64(whole) : okl_term_int64((int64_t)whole));
}

static int peek_capture(okl_formula_reader *reader) {
  okl_word name = okl_identifier_at(skip_blanks(reader));
  for (int i = 0; i < reader->captures.count; ++i)
    if (okl_same_word(name, reader->names[i])) return i;
  return -1;
}

okl_expr *okl_captured_value(okl_formula_reader *reader, int index) {
  const okl_term *term = &reader->captures.terms[index];
  okl_expr **value = &reader->values[index];
  if (!*value && term->kind == OKL_TERM_RESULT) {
    if (!term->as.result || !okl_is_element_type(term->dtype))
      return okl_refuse("the pointer to a result is NULL, or has no type");
    reader->inspected |= 1u << index;
    *value = okl_expr_number(okl_load_number(term->dtype, term->as.result));
  } else if (!*value) {
    *value = okl_expr_of_term(term);
    if (*value && term->kind == OKL_TERM_NUMBER && reader->is_statement) (*value)->capture = index;
  }
  return okl_expr_retain(*value);
}

static okl_expr *named_constant(const okl_formula_reader *reader, okl_word name) {
  if (okl_word_is(name, "pi")) return okl_expr_literal(okl_term_double(M_PI));
  if (okl_word_is(name, "inf")) return okl_expr_literal(okl_term_double(INFINITY));
  if (okl_word_is(name, "nan")) return okl_expr_literal(okl_term_double(NAN));
  if (okl_word_is(name, "True") || okl_word_is(name, "False"))
    return okl_expr_literal(okl_term_bool(*name.text == 'T'));
  return okl_refuse("'%.*s' is not among the captured names (%s)", name.length, name.text,
                    reader->captures.count ? reader->captures.names : "there are none");
}

/* ---- Calls ---- */

static bool read_item(okl_formula_reader *reader, okl_formula_argument *out) {
  if (out->count == OKL_MOST_ITEMS)
    return blame(reader, reader->at, okl_refuse("a list has at most %d items", OKL_MOST_ITEMS));
  okl_expr *item = read_expression(reader);
  if (item) out->items[out->count++] = item;
  return item;
}

static bool read_argument(okl_formula_reader *reader, bool takes_list, okl_formula_argument *out) {
  if (accept_word(reader, "None")) return true;
  const char *close = !takes_list ? NULL : accept(reader, "(") ? ")" : accept(reader, "[") ? "]" : NULL;
  if (!close) return read_item(reader, out);
  do {
    if (accept(reader, close)) return true;
    if (!read_item(reader, out)) return false;
  } while (accept(reader, ","));
  return accept(reader, close) || expected(reader, "a ',' or the end of the list");
}

/* The parameter that the next argument is for, or -1. */
static int read_keyword(okl_formula_reader *reader, const okl_function *function, int position) {
  okl_word name = okl_identifier_at(skip_blanks(reader));
  reader->at += name.length;
  if (!name.length || !accept(reader, "=") || *reader->at == '=') {
    reader->at = name.text;
    return position < (function->instead ? 1 : OKL_MOST_PARAMETERS) && function->parameters[position]
               ? position
               : -1;
  }
  for (int i = 0; i < OKL_MOST_PARAMETERS && function->parameters[i]; ++i)
    if (okl_word_is(name, function->parameters[i] + (*function->parameters[i] == '*'))) return i;
  return -1;
}

static bool read_arguments(okl_formula_reader *reader, okl_word name, const okl_function *function,
                           okl_formula_argument *arguments) {
  for (int position = 0; !accept(reader, ")"); ++position) {
    if (position && !accept(reader, ",")) return expected(reader, "a ',' or ')'");
    const char *start = skip_blanks(reader);
    int index = read_keyword(reader, function, position);
    if (index < 0 && function->instead)
      return blame(reader, start,
                   okl_refuse("%.*s takes one array, and axis= or keepdims=; %s takes two", name.length,
                              name.text, function->instead));
    if (index < 0 || arguments[index].count)
      return blame(reader, start,
                   okl_refuse("%.*s does not take this argument, or has it already", name.length, name.text));
    if (!read_argument(reader, *function->parameters[index] == '*', &arguments[index])) return false;
  }
  for (int i = 0; i < function->required; ++i)
    if (!arguments[i].count)
      return okl_refuse("%.*s needs the argument '%s'", name.length, name.text,
                        function->parameters[i] + (*function->parameters[i] == '*'));
  return true;
}

static __attribute__((noinline)) okl_expr *read_call(okl_formula_reader *reader, okl_word name) {
  okl_function function;
  if (!okl_find_function(name, &function))
    return okl_refuse("there is no function '%.*s'", name.length, name.text);
  okl_formula_argument arguments[OKL_MOST_PARAMETERS];
  for (int i = 0; i < OKL_MOST_PARAMETERS; ++i) arguments[i].count = 0;
  okl_expr *result = read_arguments(reader, name, &function, arguments)
                         ? function.build(reader, function.code, arguments)
                         : NULL;
  for (int i = 0; i < OKL_MOST_PARAMETERS; ++i) okl_instead_of(arguments[i].count, arguments[i].items, NULL);
  return result;
}

static okl_expr *read_primary(okl_formula_reader *reader) {
  const char *start = skip_blanks(reader), *digit = start + (*start == '.');
  if (*digit >= '0' && *digit <= '9') return blame(reader, start, read_number(reader));
  if (accept(reader, "(")) return before(reader, read_expression(reader), ")", "a ')'");
  okl_word name = okl_identifier_at(start);
  if (!name.length) return expected(reader, "an array, a number or a '('");
  int capture = peek_capture(reader);
  reader->at += name.length;
  if (accept(reader, "(")) return blame(reader, start, read_call(reader, name));
  return blame(reader, start,
               capture < 0 ? named_constant(reader, name) : okl_captured_value(reader, capture));
}

/* ---- Subscripts ---- */

typedef struct subscript {
  int count, array_count;
  okl_index indices[2 * OKL_MAX_RANK + 1];
  okl_expr *arrays[2 * OKL_MAX_RANK + 2]; /* From the second: the indices that are arrays. */
  int array_axis;
} subscript;

static bool take_integer(okl_formula_reader *reader, const char *start, okl_expr *expr, int64_t *out) {
  bool folded = expr && okl_fold_integer(reader, expr, out);
  okl_expr_free(expr);
  if (folded && *out == OKL_OMITTED) ++*out;
  return folded || blame(reader, start, NULL);
}

static bool read_bound(okl_formula_reader *reader, int64_t *out) {
  const char *start = skip_blanks(reader);
  return *start == ':' || *start == ',' || *start == ']' ||
         take_integer(reader, start, read_expression(reader), out);
}

static bool read_index(okl_formula_reader *reader, subscript *out) {
  okl_index *index = &out->indices[out->count++];
  *index = (okl_index){OKL_INDEX_RANGE, OKL_OMITTED, OKL_OMITTED, OKL_OMITTED};
  if (accept(reader, "...")) index->kind = OKL_INDEX_REST;
  else if (accept_word(reader, "None")) index->kind = OKL_INDEX_NEW_AXIS;
  if (index->kind != OKL_INDEX_RANGE) return true;
  const char *start = reader->at;
  if (*start != ':') {
    okl_expr *first = read_expression(reader);
    if (first && !okl_is_uniform(first) && *skip_blanks(reader) != ':') {
      out->arrays[++out->array_count] = first;
      out->array_axis = out->count - 1;
      return true;
    }
    if (!take_integer(reader, start, first, &index->start)) return false;
  }
  if (accept(reader, ":"))
    return read_bound(reader, &index->stop) && (!accept(reader, ":") || read_bound(reader, &index->step));
  index->kind = OKL_INDEX_AT;
  return true;
}

/* Takes over the arrays. */
static okl_expr *apply_subscript(okl_expr *expr, subscript *found) {
  okl_window window;
  expr = okl_unless_failed(expr, okl_slice_window(&expr->shape, found->count, found->indices, &window));
  found->arrays[0] = okl_expr_view(expr, &window);
  if (!found->array_count) return found->arrays[0];
  if (found->array_count > 1 && found->array_count == found->count)
    return okl_expr_gather(found->count + 1, found->arrays);
  bool takes = found->array_count == 1;
  for (int i = 0; i < found->count; ++i) takes &= found->indices[i].kind == OKL_INDEX_RANGE;
  if (takes) return okl_expr_take(found->arrays[0], found->arrays[1], found->array_axis);
  return okl_instead_of(found->array_count + 1, found->arrays,
                        okl_refuse("a subscript with arrays has one among slices, or one for each axis"));
}

static __attribute__((noinline)) okl_expr *read_subscript(okl_formula_reader *reader, okl_expr *expr) {
  subscript found;
  found.count = found.array_count = 0;
  bool is_read;
  do is_read = read_index(reader, &found);
  while (is_read && found.count <= 2 * OKL_MAX_RANK && accept(reader, ","));
  if (is_read && (accept(reader, "]") || expected(reader, "a ']'"))) return apply_subscript(expr, &found);
  found.arrays[0] = expr;
  return okl_instead_of(found.array_count + 1, found.arrays, NULL);
}

static __attribute__((noinline)) okl_expr *read_attribute(okl_formula_reader *reader, okl_expr *expr) {
  if (accept_word(reader, "real")) return okl_expr_apply(OKL_OP_REAL, expr);
  if (accept_word(reader, "imag")) return okl_expr_apply(OKL_OP_IMAG, expr);
  if (!accept_word(reader, "T")) return okl_replacing(expr, expected(reader, "T, real or imag"));
  okl_window window;
  okl_transpose_window(&expr->shape, OKL_ALL_AXES, &window);
  return okl_expr_view(expr, &window);
}

static okl_expr *read_target(okl_formula_reader *reader) {
  okl_expr *expr = read_primary(reader);
  while (expr) {
    const char *start = skip_blanks(reader);
    if (accept(reader, "[")) expr = blame(reader, start, read_subscript(reader, expr));
    else if (accept(reader, ".")) expr = blame(reader, start, read_attribute(reader, expr));
    else break;
  }
  return expr;
}

/* ---- Operators ---- */

enum { COMPARISON = 1, OR, XOR, AND, SHIFT, SUM, PRODUCT, UNARY, POWER };

typedef struct infix {
  const char *mark;
  int level;
  okl_op op;
} infix;

/* A mark comes before those that it starts with. */
static const infix infixes[] = {{"+", SUM, OKL_OP_ADD},
                                {"-", SUM, OKL_OP_SUBTRACT},
                                {"**", POWER, OKL_OP_POW},
                                {"*", PRODUCT, OKL_OP_MULTIPLY},
                                {"//", PRODUCT, OKL_OP_FLOOR_DIVIDE},
                                {"/", PRODUCT, OKL_OP_DIVIDE},
                                {"%", PRODUCT, OKL_OP_REMAINDER},
                                {"<<", SHIFT, OKL_OP_BITWISE_LEFT_SHIFT},
                                {">>", SHIFT, OKL_OP_BITWISE_RIGHT_SHIFT},
                                {"&", AND, OKL_OP_BITWISE_AND},
                                {"^", XOR, OKL_OP_BITWISE_XOR},
                                {"|", OR, OKL_OP_BITWISE_OR},
                                {"<=", COMPARISON, OKL_OP_LESS_EQUAL},
                                {">=", COMPARISON, OKL_OP_GREATER_EQUAL},
                                {"<", COMPARISON, OKL_OP_LESS},
                                {">", COMPARISON, OKL_OP_GREATER},
                                {"==", COMPARISON, OKL_OP_EQUAL},
                                {"!=", COMPARISON, OKL_OP_NOT_EQUAL}};

static const infix *peek_infix(okl_formula_reader *reader) {
  const char *text = skip_blanks(reader);
  for (const infix *at = infixes; at < infixes + sizeof infixes / sizeof *infixes; ++at)
    if (starts_with(text, at->mark)) return at;
  return NULL;
}

static okl_expr *read_level(okl_formula_reader *reader, int level);

/* A negative literal is a number too, so that it is checked against the type that it meets. */
static okl_expr *negate(okl_expr *expr) {
  if (!expr || expr->kind != OKL_EXPR_NUMBER || (~expr->traits & (OKL_IS_LITERAL | OKL_IS_WEAK)))
    return okl_expr_apply(OKL_OP_NEGATIVE, expr);
  okl_term number = expr->number;
  if (number.dtype == OKL_DOUBLE)
    return okl_replacing(expr, okl_expr_literal(okl_term_double(-number.as.real)));
  if (number.dtype == OKL_BOOLEAN || number.as.u > 1ull << 63) return okl_expr_apply(OKL_OP_NEGATIVE, expr);
  return okl_replacing(expr, okl_expr_literal(okl_term_int64((int64_t)(0 - number.as.u))));
}

static okl_expr *read_unary(okl_formula_reader *reader) {
  const char *start = skip_blanks(reader);
  if (*start != '-' && *start != '+' && *start != '~') return read_target(reader);
  ++reader->at;
  okl_expr *operand = read_level(reader, UNARY);
  return blame(reader, start,
               *start == '-'
                   ? negate(operand)
                   : okl_expr_apply(*start == '+' ? OKL_OP_POSITIVE : OKL_OP_BITWISE_INVERT, operand));
}

/* Reads an expression whose operators are of `level` or above. */
static okl_expr *read_level(okl_formula_reader *reader, int level) {
  if (reader->depth == OKL_MOST_NESTING)
    return blame(reader, reader->at, okl_refuse("a formula nests over %d deep", OKL_MOST_NESTING));
  ++reader->depth;
  okl_expr *left = read_unary(reader);
  bool has_compared = false;
  for (const infix *found; left && (found = peek_infix(reader)) && found->level >= level;) {
    const char *start = reader->at;
    reader->at += strlen(found->mark);
    okl_expr *right = has_compared ? okl_refuse("comparisons do not chain; write (a < b) & (b < c)")
                                   : read_level(reader, found->level == POWER ? UNARY : found->level + 1);
    left = blame(reader, start, okl_expr_apply(found->op, left, right));
    has_compared = found->level == COMPARISON;
  }
  --reader->depth;
  return left;
}

static okl_expr *read_expression(okl_formula_reader *reader) { return read_level(reader, COMPARISON); }

static okl_expr *read_to_end(okl_formula_reader *reader) {
  okl_expr *expr = read_expression(reader);
  return expr && *skip_blanks(reader) ? okl_replacing(expr, expected(reader, "an operator or the end"))
                                      : expr;
}

static okl_expr *read_update(okl_formula_reader *reader, const okl_expr *target, int capture) {
  const infix *found = peek_infix(reader);
  const char *start = reader->at, *end = start + (found ? strlen(found->mark) : 0);
  if (*end != '=' || (found && found->level == COMPARISON))
    return expected(reader, "an '=' after the target");
  reader->at = end + 1;
  okl_expr *value = read_to_end(reader);
  if (!found || !value) return value;
  okl_expr *old = target ? okl_expr_retain(target) : okl_captured_value(reader, capture);
  return blame(reader, start, okl_expr_apply(found->op, old, value));
}

const okl_formula_syntax okl_numpy_syntax = {peek_capture, read_target, read_update};

/* ---- Whole formulas ---- */

okl_status okl_open_formula(okl_formula_reader *reader, const char *text, okl_captures captures) {
  *reader = (okl_formula_reader){.text = text, .at = text};
  okl_status status =
      text ? okl_capture_names(captures, reader->names) : okl_fail(OKL_ERROR_ARGUMENT, "a formula is NULL");
  if (status == OKL_OK) reader->captures = captures;
  return status;
}

static void show_fault(const okl_formula_reader *reader) {
  const char *start = reader->fault;
  int column = 0;
  for (; start > reader->text && start[-1] != '\n' && column < SHOWN_AROUND; --start)
    column += (start[-1] & 0xc0) != 0x80;
  size_t rest = strcspn(reader->fault, "\r\n");
  okl_set_message("%s\n  %.*s\n  %*s^", okl_error_message(),
                  (int)(reader->fault - start) + (rest < SHOWN_AROUND ? (int)rest : SHOWN_AROUND), start,
                  column, "");
}

okl_status okl_close_formula(okl_formula_reader *reader, okl_status status) {
  for (int i = 0; i < reader->captures.count; ++i) {
    const okl_expr *value = reader->values[i];
    if (value && value->kind == OKL_EXPR_NUMBER && value->was_read) reader->inspected |= 1u << i;
  }
  okl_instead_of(reader->captures.count, reader->values, NULL);
  if (status == OKL_ERROR_ARGUMENT && reader->fault) show_fault(reader);
  return status;
}

okl_status okl_formula_terms(const char *text, okl_captures captures, okl_array **out) {
  okl_formula_reader reader;
  okl_status status = okl_open_formula(&reader, text, captures);
  return okl_close_formula(&reader,
                           okl_publish(status == OKL_OK ? read_to_end(&reader) : okl_expr_fail(status), out));
}
