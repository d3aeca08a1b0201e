/* Fortran's rules for the types, shapes and values of element-wise operations. */
#include "lib/array/formula/fortran.h"

#include <inttypes.h>

/* In OKL, from OKL_FORTRAN_QUOTIENT on. As in NumPy's operations, no division traps. */
static const char *const bodies[] = {"b == -1 ? (long)(0 - (unsigned long)a) : b ? a / b : 0",
                                     "b == -1 || b == 0 ? 0 : a % b",
                                     "fmod(a, b)",
                                     "(a < 0) == (b < 0) ? a : (long)(0 - (unsigned long)a)",
                                     "round(a)",
                                     "tgamma(a)",
                                     "lgamma(a)",
                                     "CMPLX(a, b)",
                                     "a < b ? 0 : a - b"};

static const char *body_of(int op) { return bodies[op - OKL_FORTRAN_QUOTIENT]; }

static okl_expr *map(int op, okl_dtype dtype, int count, okl_expr **inputs) {
  static const okl_word names[] = {{1, "a"}, {1, "b"}};
  if (!okl_all_built(count, inputs)) return okl_instead_of(count, inputs, NULL);
  if (okl_kind_of(inputs[0]->dtype) == OKL_KIND_COMPLEX)
    return okl_instead_of(count, inputs, okl_refuse("this operation is not defined for complex numbers"));
  return okl_expr_map(dtype, "", body_of(op), count, names, inputs);
}

/* ---- Types and shapes ---- */

okl_dtype okl_fortran_type(okl_number_kind kind, int64_t bytes) {
  static const okl_dtype types[] = {OKL_INT8,  OKL_INT16,  OKL_INT32,         OKL_INT64,
                                    OKL_FLOAT, OKL_DOUBLE, OKL_COMPLEX_FLOAT, OKL_COMPLEX_DOUBLE};
  for (size_t i = 0; i < sizeof types / sizeof *types; ++i)
    if (okl_kind_of(types[i]) == kind && okl_element_bytes(okl_part_type(types[i])) == bytes) return types[i];
  okl_expr_failure = okl_fail(OKL_ERROR_ARGUMENT, "this type has no kind %" PRId64, bytes);
  return OKL_BYTE;
}

static okl_dtype common_type(okl_dtype a, okl_dtype b) {
  bool a_is_whole = okl_kind_of(a) <= OKL_KIND_INTEGER, b_is_whole = okl_kind_of(b) <= OKL_KIND_INTEGER;
  return a_is_whole == b_is_whole ? okl_array_promote(a, b) : a_is_whole ? b : a;
}

okl_expr *okl_fortran_conform(const okl_shape *shape, okl_expr *expr) {
  if (!expr || !expr->shape.rank || okl_same_shape(shape, &expr->shape)) return expr;
  return okl_replacing(expr, okl_refuse("the shapes %s and %s do not conform", okl_spell_shape(shape).text,
                                        okl_spell_shape(&expr->shape).text));
}

/* On failure it frees them. */
static bool conform_all(int count, okl_expr **inputs) {
  const okl_shape *shape = NULL;
  for (int i = 0; i < count; ++i) {
    if (shape) inputs[i] = okl_fortran_conform(shape, inputs[i]);
    if (!inputs[i]) return okl_instead_of(count, inputs, NULL);
    if (inputs[i]->shape.rank) shape = &inputs[i]->shape;
  }
  return true;
}

/* ---- Operations ---- */

okl_expr *okl_fortran_unary(int op, okl_expr *a) {
  if (!a || !(a = okl_expr_cast(a, a->dtype))) return NULL;
  return op > OKL_OP_WHERE ? map(op, a->dtype, 1, &a) : okl_expr_apply(op, a);
}

static int variant_for(int op, okl_dtype dtype) {
  if (okl_kind_of(dtype) > OKL_KIND_INTEGER) return op == OKL_FORTRAN_MOD ? OKL_FORTRAN_REAL_MOD : op;
  return op == OKL_OP_DIVIDE ? OKL_FORTRAN_QUOTIENT : op == OKL_OP_COPYSIGN ? OKL_FORTRAN_SIGN : op;
}

okl_expr *okl_fortran_binary(int op, okl_expr *a, okl_expr *b) {
  if (op == OKL_FORTRAN_EQV)
    return okl_fortran_unary(OKL_OP_LOGICAL_NOT, okl_fortran_binary(OKL_OP_LOGICAL_XOR, a, b));
  okl_expr *inputs[] = {a, b};
  if (!conform_all(2, inputs)) return NULL;
  okl_dtype dtype = common_type(a->dtype, b->dtype);
  inputs[0] = okl_expr_cast(a, dtype);
  /* An exponent stays weak, so that a usual one becomes part of the kernel. */
  if (op != OKL_OP_POW || b->kind != OKL_EXPR_NUMBER) inputs[1] = okl_expr_cast(b, dtype);
  op = variant_for(op, dtype);
  if (op <= OKL_OP_WHERE) return okl_expr_apply_all(op, inputs);
  if (op == OKL_FORTRAN_CMPLX) dtype = dtype == OKL_DOUBLE ? OKL_COMPLEX_DOUBLE : OKL_COMPLEX_FLOAT;
  return map(op, dtype, 2, inputs);
}

okl_expr *okl_fortran_merge(okl_expr *if_true, okl_expr *if_false, okl_expr *mask) {
  if (!conform_all(3, (okl_expr *[]){if_true, if_false, mask})) return NULL;
  okl_dtype dtype = common_type(if_true->dtype, if_false->dtype);
  return okl_expr_apply(OKL_OP_WHERE, mask, okl_expr_cast(if_true, dtype), okl_expr_cast(if_false, dtype));
}

/* ---- Integers that shape an expression ---- */

static bool fold_operation(const okl_expr *expr, int64_t a, int64_t b, int64_t *out) {
  if (expr->kind == OKL_EXPR_MAP) {
    bool divides = strcmp(expr->code->body, body_of(OKL_FORTRAN_QUOTIENT)) == 0;
    if (!b || a == INT64_MIN || (!divides && strcmp(expr->code->body, body_of(OKL_FORTRAN_MOD)) != 0))
      return false;
    *out = divides ? a / b : a % b;
    return true;
  }
  if (expr->kind == OKL_EXPR_CAST) *out = a;
  else if (expr->op == OKL_OP_MAXIMUM || expr->op == OKL_OP_MINIMUM)
    *out = (a > b) == (expr->op == OKL_OP_MAXIMUM) ? a : b;
  else return okl_fold_operation(expr->op, a, b, out);
  return true;
}

static bool fold(okl_formula_reader *reader, const okl_expr *expr, int64_t *out) {
  if (okl_kind_of(expr->dtype) != OKL_KIND_INTEGER) return false;
  if (expr->kind == OKL_EXPR_NUMBER) return okl_fold_integer(reader, expr, out);
  int64_t a, b = 0;
  return fold(reader, expr->inputs[0], &a) && (expr->count == 1 || fold(reader, expr->inputs[1], &b)) &&
         fold_operation(expr, a, b, out);
}

bool okl_fortran_integer(okl_formula_reader *reader, const okl_expr *expr, int64_t *out) {
  if (okl_is_uniform(expr) && expr->weight <= OKL_MOST_DEPTH && fold(reader, expr, out)) return true;
  return okl_refuse("expected an integer: scalars joined by + - * / mod, min and max, within 64 bits") !=
         NULL;
}

bool okl_fortran_axis(okl_formula_reader *reader, const okl_expr *dim, int rank, int *out) {
  int64_t number = 1;
  if (dim && !okl_fortran_integer(reader, dim, &number)) return false;
  if (number < 1 || number > rank) return okl_refuse("dim is %" PRId64 ", but the rank is %d", number, rank);
  *out = (int)number - 1;
  return true;
}
