/* Reads statements with Fortran's syntax and precedence. */
#include "lib/array/formula/fortran.h"

#include "lib/array/formula/text.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>

#define DIGITS "0123456789"

static okl_expr *read_expression(okl_formula_reader *reader);

static bool accept_in_any_case(okl_formula_reader *reader, const char *mark) {
  bool found = strncasecmp(skip_blanks(reader), mark, strlen(mark)) == 0;
  if (found) reader->at += strlen(mark);
  return found;
}

/* Takes over `expr`, which was read from `start` on. */
static bool take_integer(okl_formula_reader *reader, const char *start, okl_expr *expr, int64_t *out) {
  bool folded = expr && okl_fortran_integer(reader, expr, out);
  okl_expr_free(expr);
  return folded || blame(reader, start, NULL);
}

/* ---- Names ---- */

static int peek_capture(okl_formula_reader *reader) {
  okl_word name = okl_identifier_at(skip_blanks(reader));
  for (int i = 0; i < reader->captures.count; ++i)
    if (okl_same_name(name, reader->names[i])) return i;
  return -1;
}

/* A captured value, or a kind of iso_fortran_env or iso_c_binding. */
static okl_expr *read_name(okl_formula_reader *reader) {
  static const struct {
    const char *name;
    int kind;
  } kinds[] = {{"int8", 1},   {"int16", 2},  {"int32", 4},   {"int64", 8},
               {"real32", 4}, {"real64", 8}, {"c_float", 4}, {"c_double", 8}};
  int capture = peek_capture(reader);
  okl_word name = okl_identifier_at(reader->at);
  reader->at += name.length;
  if (capture >= 0) return okl_captured_value(reader, capture);
  for (size_t i = 0; i < sizeof kinds / sizeof *kinds; ++i)
    if (okl_name_is(name, kinds[i].name)) return okl_expr_literal(okl_term_int32(kinds[i].kind));
  return blame(reader, name.text,
               okl_refuse("'%.*s' is not among the captured names (%s)", name.length, name.text,
                          reader->captures.names));
}

/* ---- Numbers ---- */

/* Its length, or 0. */
static size_t exponent_at(const char *text) {
  if ((*text | 32) != 'e' && (*text | 32) != 'd') return 0;
  size_t head = 1 + (text[1] == '+' || text[1] == '-'), digits = strspn(text + head, DIGITS);
  return digits ? head + digits : 0;
}

static okl_expr *real_literal(okl_word spelling, okl_dtype dtype) {
  char *text = strndup(spelling.text, (size_t)spelling.length);
  locale_t plain = text ? newlocale(LC_ALL_MASK, "C", NULL) : NULL;
  okl_expr *number = plain ? NULL : okl_expr_fail(okl_fail_no_memory());
  if (plain) {
    char *exponent = strpbrk(text, "dD");
    if (exponent) *exponent = 'e';
    number = okl_expr_literal(dtype == OKL_FLOAT ? okl_term_float(strtof_l(text, NULL, plain))
                                                 : okl_term_double(strtod_l(text, NULL, plain)));
    freelocale(plain);
  }
  free(text);
  return number;
}

static okl_expr *integer_literal(okl_word spelling, okl_dtype dtype) {
  errno = 0;
  okl_term number = okl_term_int64(strtoll(spelling.text, NULL, 10));
  if (errno || !okl_number_fits(&number, dtype))
    return okl_refuse("the integer does not fit its kind, %s", okl_array_dtype_name(dtype));
  number.dtype = dtype;
  return okl_expr_literal(number);
}

/* What follows the underscore of 1_8 or 0.5_wp. */
static bool read_kind(okl_formula_reader *reader, int64_t *out) {
  const char *start = reader->at;
  if (okl_identifier_at(start).length) return take_integer(reader, start, read_name(reader), out);
  reader->at += strspn(start, DIGITS);
  *out = strtoll(start, NULL, 10);
  return reader->at > start || expected(reader, "a kind");
}

static okl_expr *read_number(okl_formula_reader *reader) {
  const char *start = reader->at, *whole_end = start + strspn(start, DIGITS), *end = whole_end;
  /* The point of 1.eq.n is the operator's. */
  if (*end == '.' && (!okl_identifier_at(end + 1).length || end[1] == '_' || exponent_at(end + 1)))
    end += 1 + strspn(end + 1, DIGITS);
  int64_t kind = exponent_at(end) && (*end | 32) == 'd' ? 8 : 4;
  end += exponent_at(end);
  reader->at = end + (*end == '_');
  if (*end == '_' && !read_kind(reader, &kind)) return NULL;
  okl_dtype dtype = okl_fortran_type(end == whole_end ? OKL_KIND_INTEGER : OKL_KIND_REAL, kind);
  if (!dtype) return NULL;
  return (end == whole_end ? integer_literal : real_literal)((okl_word){(int)(end - start), start}, dtype);
}

/* ---- Calls ---- */

/* The parameter that the next argument is for, or -1. */
static int read_keyword(okl_formula_reader *reader, const okl_intrinsic *intrinsic, int position) {
  okl_word name = okl_identifier_at(skip_blanks(reader));
  reader->at += name.length;
  bool is_named = name.length && accept(reader, "=") && *reader->at != '=';
  if (!is_named) reader->at = name.text;
  for (int i = 0; i < OKL_MOST_FORTRAN_ARGUMENTS && intrinsic->parameters[i]; ++i)
    if (is_named ? okl_name_is(name, intrinsic->parameters[i]) : i == position) return i;
  return -1;
}

static bool read_arguments(okl_formula_reader *reader, const okl_intrinsic *intrinsic, okl_expr **arguments) {
  for (int position = 0; !accept(reader, ")"); ++position) {
    if (position && !accept(reader, ",")) return expected(reader, "a ',' or ')'");
    const char *start = skip_blanks(reader);
    int index = read_keyword(reader, intrinsic, position);
    if (index < 0 || arguments[index])
      return blame(reader, start,
                   okl_refuse("%s does not take this argument here, or has it already", intrinsic->name));
    if (!(arguments[index] = read_expression(reader))) return false;
  }
  for (int i = 0; i < intrinsic->required; ++i)
    if (!arguments[i])
      return okl_refuse("%s needs the argument '%s'", intrinsic->name, intrinsic->parameters[i]);
  return true;
}

/* lbound(ARRAY, DIM) and ubound. Bounds belong to a name, which an expression no longer has. */
static okl_expr *read_bound_inquiry(okl_formula_reader *reader, bool is_upper) {
  static const okl_intrinsic rest = {"a bound", NULL, 0, 1, {"dim"}};
  int capture = peek_capture(reader), axis;
  okl_expr *array = capture < 0 ? expected(reader, "an array's name") : read_name(reader), *dim = NULL;
  if (!(array = before(reader, array, ",", "an array's name, and then a dim"))) return NULL;
  okl_expr *bound = NULL;
  if (read_arguments(reader, &rest, &dim) && okl_fortran_axis(reader, dim, array->shape.rank, &axis)) {
    const int64_t *lower = reader->lower_bounds[capture];
    uint64_t size = (uint64_t)array->shape.size[axis], first = lower && size ? (uint64_t)lower[axis] : 1;
    bound = okl_expr_literal(okl_term_int64((int64_t)(is_upper ? first + size - 1 : first)));
  }
  return okl_replacing(array, okl_replacing(dim, bound));
}

static okl_expr *read_call(okl_formula_reader *reader, okl_word name) {
  if (okl_name_is(name, "lbound") || okl_name_is(name, "ubound"))
    return read_bound_inquiry(reader, okl_name_is(name, "ubound"));
  const okl_intrinsic *intrinsic = okl_find_intrinsic(name);
  if (!intrinsic)
    return okl_refuse("'%.*s' is neither among the captured names (%s) nor an intrinsic that formulas have",
                      name.length, name.text, reader->captures.names);
  okl_expr *arguments[OKL_MOST_FORTRAN_ARGUMENTS] = {0};
  bool is_read = read_arguments(reader, intrinsic, arguments);
  return okl_instead_of(OKL_MOST_FORTRAN_ARGUMENTS, arguments,
                        is_read ? intrinsic->build(reader, intrinsic->code, arguments) : NULL);
}

/* ---- Subscripts ---- */

typedef struct section {
  okl_word name;
  int axis;
  __int128 lower, upper; /* Of that axis. */
  okl_window window;
  okl_expr *vectors[OKL_MAX_RANK]; /* For each axis of the window: NULL, or the indices to take along it. */
} section;

static bool is_inside(const section *at, __int128 index) {
  if (index >= at->lower && index <= at->upper) return true;
  return okl_refuse("index %" PRId64 " is outside dimension %d of '%.*s', which is %" PRId64 ":%" PRId64,
                    (int64_t)index, at->axis + 1, at->name.length, at->name.text, (int64_t)at->lower,
                    (int64_t)at->upper);
}

static bool add_triplet(section *out, __int128 first, __int128 last, int64_t stride) {
  if (!stride) return okl_refuse("a section's stride is 0");
  __int128 count = (last - first + stride) / stride;
  if (count > 0 && !(is_inside(out, first) && is_inside(out, first + (count - 1) * stride))) return false;
  if (count > 0) out->window.start[out->axis] = (int64_t)(first - out->lower);
  okl_add_window_axis(&out->window, count > 0 ? (int64_t)count : 0, out->axis, count > 1 ? stride : 1);
  return true;
}

/* Takes over `indices`. One below the lower bound must not count from the end, as NumPy's would. */
static bool add_vector(section *out, okl_expr *indices) {
  if (okl_kind_of(indices->dtype) != OKL_KIND_INTEGER || indices->shape.rank > 1)
    return okl_replacing(indices, okl_refuse("a subscript is an integer, or a vector of them"));
  int64_t size = (int64_t)(out->upper - out->lower + 1);
  okl_expr *place =
      okl_fortran_binary(OKL_OP_SUBTRACT, indices, okl_expr_literal(okl_term_int64((int64_t)out->lower)));
  okl_expr *is_below =
      okl_expr_apply(OKL_OP_LESS, okl_expr_retain(place), okl_expr_literal(okl_term_int64(0)));
  place = okl_fortran_merge(okl_expr_literal(okl_term_int64(size)), place, is_below);
  out->vectors[out->window.shape.rank] = place;
  okl_add_window_axis(&out->window, size, out->axis, 1);
  return place;
}

static bool read_bound(okl_formula_reader *reader, int64_t *out) {
  const char *start = skip_blanks(reader);
  return *start == ':' || *start == ',' || *start == ')' ||
         take_integer(reader, start, read_expression(reader), out);
}

static bool read_subscript(okl_formula_reader *reader, section *out) {
  const char *start = skip_blanks(reader);
  int64_t first = (int64_t)out->lower, last = (int64_t)out->upper, stride = 1;
  if (*start != ':') {
    okl_expr *given = read_expression(reader);
    if (given && !okl_is_uniform(given) && *skip_blanks(reader) != ':') return add_vector(out, given);
    if (!take_integer(reader, start, given, &first)) return false;
  }
  if (accept(reader, ":"))
    return read_bound(reader, &last) && (!accept(reader, ":") || read_bound(reader, &stride)) &&
           add_triplet(out, first, last, stride);
  out->window.start[out->axis] = (int64_t)(first - out->lower);
  return is_inside(out, first);
}

static bool read_subscripts(okl_formula_reader *reader, const okl_shape *shape, const int64_t *lower,
                            section *out) {
  bool has_more = true;
  for (; has_more && out->axis < shape->rank; ++out->axis) {
    const char *start = skip_blanks(reader);
    out->lower = lower ? lower[out->axis] : 1;
    out->upper = out->lower + shape->size[out->axis] - 1;
    if (!read_subscript(reader, out)) return blame(reader, start, NULL);
    has_more = accept(reader, ",");
  }
  if (!has_more && !accept(reader, ")")) return expected(reader, "a ',' or ')'");
  if (!has_more && out->axis == shape->rank) return true;
  return okl_refuse("'%.*s' has rank %d, and takes that many subscripts", out->name.length, out->name.text,
                    shape->rank);
}

static __attribute__((noinline)) okl_expr *read_section(okl_formula_reader *reader, okl_expr *array,
                                                        int capture) {
  section found = {.name = reader->names[capture]};
  if (!read_subscripts(reader, &array->shape, reader->lower_bounds[capture], &found))
    return okl_instead_of(OKL_MAX_RANK, found.vectors, okl_replacing(array, NULL));
  array = okl_expr_view(array, &found.window);
  for (int axis = found.window.shape.rank; axis-- > 0;)
    if (found.vectors[axis]) array = okl_expr_take(array, found.vectors[axis], axis);
  return array;
}

static okl_expr *read_variable(okl_formula_reader *reader) {
  int capture = peek_capture(reader);
  const char *start = reader->at;
  okl_expr *expr = read_name(reader);
  if (expr && capture >= 0 && accept(reader, "(")) expr = read_section(reader, expr, capture);
  if (expr && accept_in_any_case(reader, "%re")) expr = okl_fortran_unary(OKL_OP_REAL, expr);
  else if (expr && accept_in_any_case(reader, "%im")) expr = okl_fortran_unary(OKL_OP_IMAG, expr);
  return blame(reader, start, expr);
}

/* ---- Primaries ---- */

/* An expression in parentheses, or a complex number. */
static okl_expr *read_group(okl_formula_reader *reader) {
  okl_expr *expr = read_expression(reader);
  if (expr && accept(reader, ","))
    expr = okl_fortran_binary(OKL_FORTRAN_CMPLX, expr, read_expression(reader));
  return before(reader, expr, ")", "a ')'");
}

static okl_expr *read_primary(okl_formula_reader *reader) {
  const char *start = skip_blanks(reader), *digit = start + (*start == '.');
  if (*digit >= '0' && *digit <= '9') return blame(reader, start, read_number(reader));
  if (accept(reader, "(")) return blame(reader, start, read_group(reader));
  if (accept_in_any_case(reader, ".true.")) return okl_expr_literal(okl_term_bool(true));
  if (accept_in_any_case(reader, ".false.")) return okl_expr_literal(okl_term_bool(false));
  okl_word name = okl_identifier_at(start);
  if (!name.length) return expected(reader, "an array, a number or a '('");
  if (peek_capture(reader) < 0) {
    reader->at += name.length;
    if (accept(reader, "(")) return blame(reader, start, read_call(reader, name));
    reader->at = start;
  }
  return read_variable(reader);
}

/* ---- Operators ---- */

enum { EQUIVALENCE = 1, OR, AND, RELATION, SUM, PRODUCT, POWER };

typedef struct infix {
  const char *mark;
  int level, op;
} infix;

/* A mark comes before those that it starts with. */
static const infix infixes[] = {{"+", SUM, OKL_OP_ADD},
                                {"-", SUM, OKL_OP_SUBTRACT},
                                {"**", POWER, OKL_OP_POW},
                                {"*", PRODUCT, OKL_OP_MULTIPLY},
                                {"/=", RELATION, OKL_OP_NOT_EQUAL},
                                {"/", PRODUCT, OKL_OP_DIVIDE},
                                {"==", RELATION, OKL_OP_EQUAL},
                                {"<=", RELATION, OKL_OP_LESS_EQUAL},
                                {">=", RELATION, OKL_OP_GREATER_EQUAL},
                                {"<", RELATION, OKL_OP_LESS},
                                {">", RELATION, OKL_OP_GREATER},
                                {".ne.", RELATION, OKL_OP_NOT_EQUAL},
                                {".eq.", RELATION, OKL_OP_EQUAL},
                                {".le.", RELATION, OKL_OP_LESS_EQUAL},
                                {".ge.", RELATION, OKL_OP_GREATER_EQUAL},
                                {".lt.", RELATION, OKL_OP_LESS},
                                {".gt.", RELATION, OKL_OP_GREATER},
                                {".and.", AND, OKL_OP_LOGICAL_AND},
                                {".or.", OR, OKL_OP_LOGICAL_OR},
                                {".eqv.", EQUIVALENCE, OKL_FORTRAN_EQV},
                                {".neqv.", EQUIVALENCE, OKL_OP_LOGICAL_XOR}};

/* The next operator, unless it is below `level`. */
static const infix *read_infix(okl_formula_reader *reader, int level) {
  const char *start = skip_blanks(reader);
  for (const infix *at = infixes; at < infixes + sizeof infixes / sizeof *infixes; ++at) {
    if (*start != *at->mark || !accept_in_any_case(reader, at->mark)) continue;
    if (at->level >= level) return at;
    reader->at = start;
    break;
  }
  return NULL;
}

static okl_expr *read_level(okl_formula_reader *reader, int level);

static okl_expr *read_unary(okl_formula_reader *reader, int level) {
  const char *start = skip_blanks(reader);
  if (accept_in_any_case(reader, ".not."))
    return blame(reader, start, okl_fortran_unary(OKL_OP_LOGICAL_NOT, read_level(reader, RELATION)));
  if (!accept(reader, "-") && !accept(reader, "+")) return read_primary(reader);
  okl_expr *operand = read_level(reader, level > PRODUCT ? level : PRODUCT);
  return blame(reader, start, okl_fortran_unary(*start == '-' ? OKL_OP_NEGATIVE : OKL_OP_POSITIVE, operand));
}

/* Reads an expression whose operators are of `level` or above. */
static okl_expr *read_level(okl_formula_reader *reader, int level) {
  if (reader->depth == OKL_MOST_NESTING)
    return blame(reader, reader->at, okl_refuse("a formula nests over %d deep", OKL_MOST_NESTING));
  ++reader->depth;
  okl_expr *left = read_unary(reader, level);
  bool has_compared = false;
  for (const infix *found; left && (found = read_infix(reader, level));) {
    const char *start = reader->at - strlen(found->mark);
    okl_expr *right = has_compared && found->level == RELATION
                          ? okl_refuse("comparisons do not chain; write a < b .and. b < c")
                          : read_level(reader, found->level == POWER ? POWER : found->level + 1);
    left = blame(reader, start, okl_fortran_binary(found->op, left, right));
    has_compared = found->level == RELATION;
  }
  --reader->depth;
  return left;
}

static okl_expr *read_expression(okl_formula_reader *reader) { return read_level(reader, EQUIVALENCE); }

/* ---- Statements ---- */

/* Moves past the "where (" that starts a masked assignment. */
static bool accept_where(okl_formula_reader *reader) {
  const char *start = skip_blanks(reader);
  bool found = peek_capture(reader) < 0 && accept_in_any_case(reader, "where") && accept(reader, "(");
  if (!found) reader->at = start;
  return found;
}

/* A mask is skipped, and is read once the target has been readied for writing. */
static int peek_target(okl_formula_reader *reader) {
  for (int depth = accept_where(reader); depth && *reader->at; ++reader->at)
    depth += (*reader->at == '(') - (*reader->at == ')');
  return peek_capture(reader);
}

/* Takes over `value`. */
static okl_expr *apply_any_mask(okl_formula_reader *reader, okl_expr *value, const okl_expr *target) {
  reader->at = reader->text;
  if (!value || !accept_where(reader)) return value;
  const char *start = skip_blanks(reader);
  if (!target)
    return blame(reader, start, okl_replacing(value, okl_refuse("the target of where must be an array")));
  okl_expr *mask = okl_fortran_conform(&target->shape, before(reader, read_expression(reader), ")", "a ')'"));
  return blame(reader, start, okl_fortran_merge(value, okl_expr_retain(target), mask));
}

/* An assignment converts any number to the target's type. */
static okl_expr *read_update(okl_formula_reader *reader, const okl_expr *target, int capture) {
  const char *start = skip_blanks(reader);
  if (!accept(reader, "=")) return expected(reader, "an '=' after the target");
  okl_expr *value = read_expression(reader);
  if (value && *skip_blanks(reader)) return okl_replacing(value, expected(reader, "an operator or the end"));
  value = okl_fortran_conform(target ? &target->shape : &(okl_shape){0}, value);
  value = okl_expr_convert(value, target ? target->dtype : reader->captures.terms[capture].dtype);
  return apply_any_mask(reader, blame(reader, start, value), target);
}

const okl_formula_syntax okl_fortran_syntax = {peek_target, read_variable, read_update};
