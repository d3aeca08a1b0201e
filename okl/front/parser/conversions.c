/* Conversions between types: which are allowed, and the CAST nodes that make them explicit. */
#include "okl/front/parser/expressions.h"
#include "okl/front/parser/functions.h"
#include "okl/front/parser/library.h"

enum { ACCESS_QUALIFIERS = OKL_CONST | OKL_VOLATILE };

static unsigned access_of(const okl_type *type) {
  return okl_element_type(type)->qualifiers & ACCESS_QUALIFIERS;
}

static bool is_pointer(const okl_type *type) { return type->kind == OKL_TYPE_POINTER; }

bool okl_is_lvalue(const okl_node *node) {
  switch (node->kind) {
  case OKL_NODE_VARIABLE:
  case OKL_NODE_DEREFERENCE: return node->type->kind != OKL_TYPE_FUNCTION;
  case OKL_NODE_INDEX:
  case OKL_NODE_LITERAL:
  case OKL_NODE_STRING: return true;
  case OKL_NODE_MEMBER: return okl_is_lvalue(node->first_child);
  default: return false;
  }
}

static bool has_address(const okl_node *node) { return okl_is_lvalue(node) && !okl_is_bit_field(node); }

okl_node *okl_as_place(okl_parser *parser, okl_node *node) {
  if (node->kind != OKL_NODE_CONDITIONAL) return node;
  okl_unit *unit = parser->unit;
  okl_node *then = okl_as_place(parser, okl_detach(unit, okl_child(node, 1)));
  okl_node *otherwise = okl_as_place(parser, okl_detach(unit, okl_child(node, 2)));
  if (!has_address(then) || !has_address(otherwise)) return node;
  return okl_make_dereference(unit, okl_check_conditional(parser, okl_detach(unit, node->first_child),
                                                          okl_make_address(unit, then),
                                                          okl_make_address(unit, otherwise), node->location));
}

static okl_node *make_cast(okl_parser *parser, const okl_type *type, okl_node *node, unsigned flags) {
  okl_node *cast =
      okl_node_new(parser->unit, OKL_NODE_CAST, okl_unqualified(parser->unit, type), node->location, node);
  cast->flags = flags;
  return cast;
}

okl_node *okl_implicit_cast(okl_parser *parser, const okl_type *type, okl_node *node) {
  return okl_is_wrong(node) || okl_same_type(type, node->type) ? node
                                                               : make_cast(parser, type, node, OKL_IMPLICIT);
}

okl_node *okl_value_of(okl_parser *parser, okl_node *node) {
  const okl_type *type = node->type;
  if (type->kind == OKL_TYPE_ARRAY)
    return make_cast(parser, okl_pointer_to(parser->unit, type->base), node, OKL_IMPLICIT);
  if (type->kind == OKL_TYPE_FUNCTION)
    return node->kind == OKL_NODE_DEREFERENCE
               ? node->first_child
               : make_cast(parser, okl_pointer_to(parser->unit, type), node, OKL_IMPLICIT);
  if (type->record && !type->record->complete)
    return okl_reject(parser, node->location, "'%s' is declared but not defined",
                      okl_type_name(parser->unit, type));
  return node;
}

okl_node *okl_promote(okl_parser *parser, okl_node *node) {
  node = okl_value_of(parser, node);
  if (!okl_is_integer_type(node->type)) return okl_widened(parser, node);
  bool is_narrow_field = okl_is_bit_field(node) && node->member->bits < 32;
  return node->type->scalar < OKL_I32 || is_narrow_field
             ? okl_implicit_cast(parser, okl_scalar_type(OKL_I32), node)
             : node;
}

/* The scalars are numbered so that the later of two is their common type. */
const okl_type *okl_common_type(const okl_type *a, const okl_type *b) {
  return okl_scalar_type(a->scalar > b->scalar ? a->scalar : b->scalar);
}

okl_node *okl_null_pointer(okl_parser *parser, const okl_type *type, okl_location where) {
  return okl_make_constant(parser->unit, type, (okl_value){0}, where);
}

static bool is_null(const okl_node *node) {
  if (is_pointer(node->type))
    return node->kind == OKL_NODE_CONSTANT && node->type->base->kind == OKL_TYPE_VOID;
  return okl_is_integer(node, 0);
}

/* Whether two types differ at most in qualifiers and in array lengths that are not constant. */
static bool are_similar(const okl_type *a, const okl_type *b) {
  for (; a->kind == b->kind && (a->kind == OKL_TYPE_ARRAY || is_pointer(a)); a = a->base, b = b->base)
    if (a->length != b->length && a->length >= 0 && b->length >= 0) return false;
  return okl_same_type(a, b);
}

static bool differ_in_sign(const okl_type *a, const okl_type *b) {
  return okl_is_integer_type(a) && okl_is_integer_type(b) && okl_size_of(a) == okl_size_of(b);
}

const okl_type *okl_common_pointer(okl_parser *parser, const okl_node *a, const okl_node *b) {
  if (is_pointer(a->type) && is_null(b)) return okl_unqualified(parser->unit, a->type);
  if (is_pointer(b->type) && is_null(a)) return okl_unqualified(parser->unit, b->type);
  if (!is_pointer(a->type) || !is_pointer(b->type)) return NULL;
  const okl_type *left = a->type->base, *right = b->type->base;
  if (left->kind != OKL_TYPE_VOID && right->kind != OKL_TYPE_VOID && !are_similar(left, right)) return NULL;
  const okl_type *base = right->kind == OKL_TYPE_VOID ? right : left;
  return okl_pointer_to(parser->unit, okl_qualified(parser->unit, base, access_of(left) | access_of(right)));
}

/* Whether an lvalue, or what a pointer leads to, is const only because all static data is. */
static bool is_made_const(const okl_parser *parser, const okl_node *node) {
  while (node->kind != OKL_NODE_VARIABLE && node->first_child) node = node->first_child;
  return node->kind == OKL_NODE_VARIABLE && okl_map_get(&parser->made_const, node->symbol);
}

/* Returns NULL if the conversion needs a cast. */
static okl_node *convert_pointer(okl_parser *parser, const okl_type *type, okl_node *node,
                                 const char *context) {
  okl_unit *unit = parser->unit;
  if (is_null(node)) return okl_null_pointer(parser, type, node->location);
  if (!is_pointer(node->type)) return NULL;
  const okl_type *to = type->base, *from = node->type->base;
  bool through_void = to->kind == OKL_TYPE_VOID || from->kind == OKL_TYPE_VOID;
  unsigned dropped = access_of(from) & ~access_of(to);
  if (!dropped && (to->kind == OKL_TYPE_VOID || okl_same_type(to, from)))
    return okl_implicit_cast(parser, type, node);

  const char *doubt = NULL;
  if (through_void || are_similar(to, from)) {
    if (dropped && !is_made_const(parser, node))
      doubt = dropped & OKL_CONST ? "drops 'const'" : "drops 'volatile'";
  } else if (differ_in_sign(to, from)) {
    doubt = "changes the sign of what it points to";
  } else {
    return NULL;
  }
  if (doubt)
    okl_warning(unit, node->location, "converting '%s' to '%s' %s %s", okl_type_name(unit, node->type),
                okl_type_name(unit, type), context, doubt);
  return make_cast(parser, type, node, 0); /* Written out, as some back end's compiler would not make it. */
}

/* An array of one serves for a record, whose own braces would take members. */
okl_node *okl_make_temporary(okl_parser *parser, const okl_type *type, okl_node *value) {
  okl_unit *unit = parser->unit;
  okl_location where = value->location;
  if (!type->record) return okl_node_new(unit, OKL_NODE_LITERAL, type, where, value);
  const okl_type *array = okl_array_of(unit, type, 1);
  okl_node *holder = okl_node_new(unit, OKL_NODE_LITERAL, array, where,
                                  okl_node_new(unit, OKL_NODE_INITIALIZER, array, where, value));
  return okl_make_index(unit, holder, okl_make_integer(unit, OKL_I32, 0, where));
}

static okl_node *bind_reference(okl_parser *parser, const okl_type *reference, okl_node *node,
                                const char *context) {
  okl_unit *unit = parser->unit;
  const okl_type *type = reference->base;
  if (!(access_of(type) & OKL_CONST)) node = okl_as_place(parser, node);
  if (has_address(node) && okl_same_type(type, node->type)) {
    if (!(access_of(node->type) & ~access_of(type))) return node;
    if (is_made_const(parser, node) || !(access_of(node->type) & ~access_of(type) & OKL_CONST))
      return okl_make_dereference(
          unit, make_cast(parser, okl_pointer_to(unit, type), okl_make_address(unit, node), 0));
  } else if (type->qualifiers & OKL_CONST) {
    node = okl_convert_to(parser, type, node, context);
    return okl_is_wrong(node) ? node : okl_make_temporary(parser, type, node);
  }
  return okl_reject(parser, node->location, "a reference '%s' cannot refer to %s of type '%s'",
                    okl_type_name(unit, reference), has_address(node) ? "a variable" : "a temporary value",
                    okl_type_name(unit, node->type));
}

static bool are_numbers(const okl_type *a, const okl_type *b) {
  return okl_is_number_type(a) && okl_is_number_type(b);
}

static bool drops_imaginary_part(const okl_type *to, const okl_type *from) {
  return okl_is_complex(from) && !okl_is_complex(to) && (to->record || to->scalar != OKL_BOOL);
}

okl_node *okl_convert_to(okl_parser *parser, const okl_type *type, okl_node *node, const char *context) {
  if (type->kind == OKL_TYPE_ERROR || okl_is_wrong(node)) return okl_wrong_expression(parser, node->location);
  if (type->kind == OKL_TYPE_REFERENCE) return bind_reference(parser, type, node, context);
  node = okl_value_of(parser, node);
  const okl_type *from = node->type;
  if (okl_is_wrong(node) || (type->record && type->record == from->record)) return node;
  if (type->kind == OKL_TYPE_SCALAR &&
      (from->kind == OKL_TYPE_SCALAR || (is_pointer(from) && type->scalar == OKL_BOOL)))
    return okl_implicit_cast(parser, type, node);
  if (are_numbers(type, from)) {
    if (drops_imaginary_part(type, from) && !parser->stuck_at)
      okl_warning(parser->unit, node->location,
                  "the imaginary part is dropped %s; write creal if that is meant", context);
    return okl_convert_number(parser, type, node);
  }
  okl_node *converted = is_pointer(type) ? convert_pointer(parser, type, node, context) : NULL;
  if (converted) return converted;
  return okl_reject(parser, node->location, "cannot convert '%s' to '%s' %s",
                    okl_unqualified_name(parser->unit, from), okl_unqualified_name(parser->unit, type),
                    context);
}

static bool is_address_like(const okl_type *type) { return is_pointer(type) || okl_is_integer_type(type); }

okl_node *okl_explicit_cast(okl_parser *parser, const okl_type *type, okl_node *node, okl_location where) {
  node = okl_value_of(parser, node);
  const okl_type *from = node->type;
  if (type->kind == OKL_TYPE_ERROR || okl_is_wrong(node)) return okl_wrong_expression(parser, where);
  if (is_pointer(type) && is_null(node)) return okl_null_pointer(parser, type, where);
  if (type->record && type->record == from->record) return node;
  bool is_arithmetic = type->kind == OKL_TYPE_SCALAR && from->kind == OKL_TYPE_SCALAR;
  if (!is_arithmetic && are_numbers(type, from)) return okl_convert_number(parser, type, node);
  if (type->kind != OKL_TYPE_VOID && !is_arithmetic && !(is_address_like(type) && is_address_like(from)))
    return okl_reject(parser, where, "cannot cast '%s' to '%s'", okl_type_name(parser->unit, from),
                      okl_type_name(parser->unit, type));
  okl_node *cast = make_cast(parser, type, node, 0);
  cast->location = where;
  return cast;
}

okl_node *okl_require_condition(okl_parser *parser, okl_node *node) {
  node = okl_value_of(parser, node);
  if (node->type->kind == OKL_TYPE_SCALAR || is_pointer(node->type) || okl_is_wrong(node)) return node;
  if (okl_is_number_type(node->type)) return okl_convert_number(parser, okl_scalar_type(OKL_BOOL), node);
  return okl_reject(parser, node->location, "a condition must be a number or a pointer, not '%s'",
                    okl_type_name(parser->unit, node->type));
}

okl_node *okl_require_integer(okl_parser *parser, okl_node *node, const char *what) {
  node = okl_promote(parser, node);
  if (okl_is_integer_type(node->type) || okl_is_wrong(node)) return node;
  return okl_reject(parser, node->location, "%s must be an integer, not '%s'", what,
                    okl_unqualified_name(parser->unit, node->type));
}

static okl_fit fit_of_pointer(const okl_type *type, const okl_node *value) {
  if (is_null(value)) return OKL_FITS_CONVERTED;
  if (!is_pointer(value->type)) return OKL_FITS_NOT;
  const okl_type *to = type->base, *from = value->type->base;
  if (access_of(from) & ~access_of(to)) return OKL_FITS_NOT;
  if (!are_similar(to, from)) return to->kind == OKL_TYPE_VOID ? OKL_FITS_CONVERTED : OKL_FITS_NOT;
  return access_of(to) == access_of(from) ? OKL_FITS_EXACTLY : OKL_FITS_QUALIFIED;
}

/* As with std::complex, a real would rather stay one, and a complex number must. */
static okl_fit fit_of_number(const okl_type *type, const okl_type *from) {
  if (okl_is_complex(type) != okl_is_complex(from))
    return okl_is_complex(type) ? OKL_FITS_TESTED : OKL_FITS_NOT;
  bool promotes =
      okl_is_complex(type) ? type->record->number == OKL_C64 : !type->record && type->scalar == OKL_F32;
  return promotes ? OKL_FITS_PROMOTED : OKL_FITS_CONVERTED;
}

okl_fit okl_fit_of(okl_parser *parser, const okl_type *type, okl_node *argument) {
  if (type->kind == OKL_TYPE_REFERENCE) {
    type = type->base;
    if (has_address(okl_as_place(parser, argument)) && okl_same_type(type, argument->type))
      return access_of(argument->type) & ~access_of(type) ? OKL_FITS_NOT : OKL_FITS_EXACTLY;
    if (!(type->qualifiers & OKL_CONST)) return OKL_FITS_NOT;
  }
  argument = okl_value_of(parser, argument);
  const okl_type *from = okl_cpp_type_of(argument);
  if (is_pointer(type)) return fit_of_pointer(type, argument);
  if (okl_same_type(type, from) || type->kind == OKL_TYPE_ERROR) return OKL_FITS_EXACTLY;
  if ((type->record || from->record) && are_numbers(type, from)) return fit_of_number(type, from);
  if (type->kind != OKL_TYPE_SCALAR) return OKL_FITS_NOT;
  if (from->kind != OKL_TYPE_SCALAR)
    return is_pointer(from) && type->scalar == OKL_BOOL ? OKL_FITS_TESTED : OKL_FITS_NOT;
  return type->scalar == (from->scalar == OKL_F32 ? OKL_F64 : okl_promoted(from->scalar))
             ? OKL_FITS_PROMOTED
             : OKL_FITS_CONVERTED;
}
