/* Builds element-wise expressions: finds their types and shapes, and converts their inputs to those. */
#include "lib/array/expr.h"
#include "lib/array/operations.h"

#include <inttypes.h>
#include <math.h>
#include <xxhash.h>

enum { MOST_LITERAL_POWER = 8 }; /* The vector form multiplies these out. */

static bool is_weak(const okl_expr *expr) { return expr->traits & OKL_IS_WEAK; }
static bool is_integer(const okl_expr *expr) { return okl_kind_of(expr->dtype) == OKL_KIND_INTEGER; }

/* Whether a launch would convert the number, as a kernel's argument. */
static bool passes_as(const okl_expr *expr, okl_dtype dtype) {
  if (expr->kind != OKL_EXPR_NUMBER || !is_weak(expr) || okl_kind_of(expr->dtype) > okl_kind_of(dtype))
    return false;
  return okl_kind_of(dtype) != OKL_KIND_INTEGER || okl_number_fits(&expr->number, dtype);
}

static okl_expr *new_cast(okl_expr *input, okl_dtype dtype) {
  return okl_expr_new(OKL_EXPR_CAST, dtype, &input->shape, 1, &input, 0);
}

okl_expr *okl_expr_cast(okl_expr *input, okl_dtype dtype) {
  if (!input || (input->dtype == dtype && !is_weak(input))) return input;
  if (!passes_as(input, dtype)) return new_cast(input, dtype);
  okl_expr *number = input->references == 1 ? okl_expr_retain(input) : okl_expr_rebuild(input, NULL);
  if (number) {
    number->dtype = dtype;
    number->traits = input->traits & OKL_IS_LITERAL;
  }
  return okl_replacing(input, number);
}

okl_expr *okl_expr_convert(okl_expr *input, okl_dtype dtype) {
  if (!input || input->kind != OKL_EXPR_NUMBER || !is_weak(input) || !is_integer(input) ||
      okl_kind_of(dtype) != OKL_KIND_INTEGER || okl_number_fits(&input->number, dtype))
    return okl_expr_cast(input, dtype);
  const char *format = "the number %s%" PRIu64 " does not fit the type %s";
  bool is_negative = okl_number_real(&input->number) < 0;
  uint64_t bits = input->number.as.u;
  return okl_replacing(input, okl_refuse(format, is_negative ? "-" : "", is_negative ? 0 - bits : bits,
                                         okl_array_dtype_name(dtype)));
}

okl_expr *okl_expr_lazy(okl_expr *input) {
  return input && input->kind == OKL_EXPR_STORED ? new_cast(input, input->dtype) : input;
}

/* The one shape that the inputs have, but for uniform ones; or NULL. */
static const okl_shape *only_shape(int count, okl_expr *const *inputs) {
  const okl_shape *shape = NULL;
  for (int i = 0; i < count; ++i) {
    if (okl_is_uniform(inputs[i])) continue;
    if (shape && !okl_same_shape(shape, &inputs[i]->shape)) return NULL;
    shape = &inputs[i]->shape;
  }
  return shape;
}

const okl_shape *okl_broadcast_inputs(int count, okl_expr **inputs, okl_shape *room) {
  bool built = okl_all_built(count, inputs);
  const okl_shape *only = built ? only_shape(count, inputs) : NULL;
  if (only) return only;
  *room = (okl_shape){0};
  for (int i = 0; built && i < count; ++i)
    built = (okl_expr_failure = okl_shape_broadcast(*room, inputs[i]->shape, room)) == OKL_OK;
  for (int i = 0; built && i < count; ++i)
    if (!okl_is_uniform(inputs[i])) built = (inputs[i] = okl_expr_broadcast(inputs[i], room)) != NULL;
  if (!built) okl_instead_of(count, inputs, NULL);
  return built ? room : NULL;
}

/* ---- Operations ---- */

static okl_dtype widen(const okl_operation *operation, okl_dtype dtype) {
  okl_number_kind kind = okl_kind_of(dtype);
  if (operation->text[kind]) return dtype;
  switch (operation->widening) {
  case OKL_WIDENS_BOOL: return kind == OKL_KIND_BOOL ? OKL_INT8 : dtype;
  case OKL_WIDENS_TO_REAL: return okl_array_promote(dtype, OKL_HALF);
  case OKL_WIDENS_TO_DOUBLE: return okl_array_promote(dtype, OKL_DOUBLE);
  case OKL_TAKES_TRUTH: return OKL_BOOLEAN;
  default: return dtype;
  }
}

static okl_expr *refuse_types(okl_op op, okl_expr **inputs) {
  int last = okl_op_arity(op) - 1;
  okl_expr *none = okl_refuse("%s is not defined for %s%s%s", okl_op_name(op), okl_type_name_of(inputs[0]),
                              last ? " and " : "", last ? okl_type_name_of(inputs[last]) : "");
  return okl_instead_of(last + 1, inputs, none);
}

static okl_expr *new_operation(okl_op op, okl_expr **inputs) {
  const okl_operation *operation = &okl_operations[op];
  int first = op == OKL_OP_WHERE, count = operation->arity;
  okl_type_mix mix = {0};
  for (int i = first; i < count; ++i) okl_mix_type(&mix, inputs[i]->dtype, is_weak(inputs[i]));
  okl_dtype dtype = widen(operation, okl_mixed_type(mix));
  if (!operation->text[okl_kind_of(dtype)] || (op == OKL_OP_NEXTAFTER && okl_is_16_bit_real(dtype)))
    return refuse_types(op, inputs);
  for (int i = 0; i < count; ++i) inputs[i] = okl_expr_convert(inputs[i], i < first ? OKL_BOOLEAN : dtype);
  okl_shape room;
  const okl_shape *shape = okl_broadcast_inputs(count, inputs, &room);
  if (!shape) return NULL;
  if (operation->outcome != OKL_GIVES_SAME)
    dtype = operation->outcome == OKL_GIVES_BOOL ? OKL_BOOLEAN : okl_part_type(dtype);
  okl_expr *expr = okl_expr_new(OKL_EXPR_OPERATION, dtype, shape, count, inputs, 0);
  if (!expr) return NULL;
  expr->op = op;
  if (!mix.strong && okl_is_uniform(expr)) expr->traits |= OKL_IS_WEAK;
  return expr;
}

/* No type holds both a uint64 and a signed integer, so a negative one decides the comparison by itself. */
static okl_expr *compare_across_signs(okl_op op, okl_expr **inputs) {
  int side = okl_is_unsigned_type(inputs[0]->dtype);
  bool if_less = op == OKL_OP_LESS || op == OKL_OP_LESS_EQUAL;
  bool holds = op == OKL_OP_NOT_EQUAL || (op != OKL_OP_EQUAL && if_less != side);
  okl_expr *is_negative =
      okl_expr_apply(OKL_OP_LESS, okl_expr_retain(inputs[side]), okl_expr_literal(okl_term_int64(0)));
  inputs[side] = okl_expr_cast(inputs[side], OKL_UINT64);
  return okl_expr_apply(OKL_OP_WHERE, is_negative, okl_expr_literal(okl_term_bool(holds)),
                        okl_expr_apply_all(op, inputs));
}

/* Integers compare by their values, whatever their types. */
static okl_expr *compare_integers(okl_op op, okl_expr **inputs) {
  for (int i = 0; i < 2; ++i) {
    if (!is_weak(inputs[i]) || is_weak(inputs[!i]) || passes_as(inputs[i], inputs[!i]->dtype)) continue;
    if (!(inputs[i] = okl_expr_cast(inputs[i], inputs[i]->dtype))) return okl_replacing(inputs[!i], NULL);
  }
  bool meet = is_weak(inputs[0]) || is_weak(inputs[1]) ||
              okl_array_promote(inputs[0]->dtype, inputs[1]->dtype) != OKL_DOUBLE;
  return meet ? new_operation(op, inputs) : compare_across_signs(op, inputs);
}

/* The usual exponents become part of the kernel, and as in NumPy the square is exact. */
static okl_expr *raise_to_number(okl_expr **inputs) {
  okl_expr *base = inputs[0], *exponent = inputs[1];
  double power = okl_number_real(&exponent->number);
  exponent->was_read = true;
  bool keeps_type = okl_kind_of(base->dtype) >= okl_kind_of(exponent->dtype) && base->dtype != OKL_BOOLEAN;
  if (power < 0 && is_integer(exponent) && okl_kind_of(base->dtype) <= OKL_KIND_INTEGER)
    return okl_instead_of(2, inputs, okl_refuse("an integer cannot be raised to a negative power"));
  if (keeps_type && (power == 2 || power == 0.5))
    return okl_replacing(exponent, okl_expr_apply(power == 2 ? OKL_OP_SQUARE : OKL_OP_SQRT, base));
  if (fabs(power) <= MOST_LITERAL_POWER && 2 * power == rint(2 * power))
    inputs[1] = okl_replacing(exponent, okl_expr_literal(exponent->number));
  return inputs[1] ? new_operation(OKL_OP_POW, inputs) : okl_replacing(base, NULL);
}

okl_expr *okl_expr_apply_all(okl_op op, okl_expr **inputs) {
  const okl_operation *operation = &okl_operations[op];
  if (!okl_all_built(operation->arity, inputs)) return okl_instead_of(operation->arity, inputs, NULL);
  if (operation->arity == 2 && operation->outcome == OKL_GIVES_BOOL && is_integer(inputs[0]) &&
      is_integer(inputs[1]))
    return compare_integers(op, inputs);
  if (op == OKL_OP_POW && inputs[1]->kind == OKL_EXPR_NUMBER && is_weak(inputs[1]) &&
      okl_kind_of(inputs[1]->dtype) != OKL_KIND_COMPLEX)
    return raise_to_number(inputs);
  return new_operation(op, inputs);
}

/* ---- The user's own ---- */

okl_expr *okl_expr_map(okl_dtype dtype, const char *preamble, const char *body, int count,
                       const okl_word *names, okl_expr **inputs) {
  okl_shape room;
  const okl_shape *shape = okl_broadcast_inputs(count, inputs, &room);
  if (!shape) return NULL;
  size_t bytes = strlen(preamble) + strlen(body) + 2;
  for (int i = 0; i < count; ++i) bytes += (size_t)names[i].length + 1;
  okl_expr *expr = okl_expr_new(OKL_EXPR_MAP, dtype, shape, count, inputs, sizeof(okl_map_code) + bytes);
  if (!expr) return NULL;
  okl_map_code *code = okl_expr_extra(expr);
  char *end = (char *)(code + 1);
  code->preamble = end;
  code->body = end = stpcpy(end, preamble) + 1;
  code->names = end = stpcpy(end, body) + 1;
  for (int i = 0; i < count; ++i) {
    end = mempcpy(end, names[i].text, (size_t)names[i].length);
    *end++ = '\0';
  }
  XXH128_hash_t hash = XXH3_128bits(code->preamble, bytes);
  code->hash[0] = hash.low64;
  code->hash[1] = hash.high64;
  expr->code = code;
  return expr;
}
