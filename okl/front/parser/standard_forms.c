/* What the standard libraries offer with a syntax of its own: offsetof, numeric_limits<T> and min<T>. */
#include "okl/front/parser/declarations.h"
#include "okl/front/parser/expressions.h"

#include <float.h>
#include <math.h>

/* Each of these moves *type to a part of it, and returns that part's offset. */

static int64_t parse_member_offset(okl_parser *parser, const okl_type **type) {
  const okl_token *name = okl_expect_identifier(parser, "a member's name");
  int64_t offset = 0;
  for (const okl_member *member; name && (member = okl_find_member(parser, *type, name));) {
    if (member->is_bit_field) okl_reject(parser, name->location, "a bit-field has no offset in bytes");
    offset += member->offset;
    *type = member->type;
    if (!member->is_anonymous) return offset;
  }
  *type = okl_error_type();
  return 0;
}

static uint64_t parse_element_offset(okl_parser *parser, const okl_type **type) {
  okl_location where = parser->previous->location;
  int64_t index = 0;
  okl_parse_integer(parser, "an index in offsetof", &index);
  okl_expect(parser, ']');
  if ((*type)->kind == OKL_TYPE_ARRAY) *type = (*type)->base;
  else if ((*type)->kind != OKL_TYPE_ERROR)
    *type = okl_reject(parser, where, "'%s' is not an array", okl_type_name(parser->unit, *type))->type;
  return (uint64_t)index * (uint64_t)okl_size_of(*type);
}

static okl_node *parse_offsetof(okl_parser *parser, okl_location where) {
  okl_expect(parser, '(');
  const okl_type *type = okl_parse_type_name(parser);
  okl_expect(parser, ',');
  uint64_t offset = 0;
  do {
    offset += (uint64_t)parse_member_offset(parser, &type);
    while (okl_accept(parser, '[')) offset += parse_element_offset(parser, &type);
  } while (okl_accept(parser, '.'));
  okl_expect(parser, ')');
  return okl_make_integer(parser->unit, OKL_U64, (int64_t)offset, where);
}

static const okl_type *parse_number_type(okl_parser *parser) {
  okl_expect(parser, '<');
  okl_location where = parser->token->location;
  const okl_type *type = okl_parse_type_name(parser);
  okl_expect(parser, '>');
  if (type->kind == OKL_TYPE_SCALAR || type->kind == OKL_TYPE_ERROR) return type;
  return okl_reject(parser, where, "'%s' is not a type of number", okl_type_name(parser->unit, type))->type;
}

/* The members of numeric_limits. An integer type's is the double's value, saturated; or else 0. */
static const struct {
  char name[12];
  double of_double, of_float, of_integer;
} limits[] = {{"max", DBL_MAX, FLT_MAX, INFINITY},
              {"lowest", -DBL_MAX, -FLT_MAX, -INFINITY},
              {"min", DBL_MIN, FLT_MIN, -INFINITY},
              {"denorm_min", DBL_TRUE_MIN, FLT_TRUE_MIN, 0},
              {"epsilon", DBL_EPSILON, FLT_EPSILON, 0},
              {"infinity", INFINITY, INFINITY, 0},
              {"quiet_NaN", NAN, NAN, 0}};

static okl_node *parse_limit(okl_parser *parser, okl_location where) {
  const okl_type *type = parse_number_type(parser);
  const okl_token *name = okl_accept(parser, OKL_TOKEN_SCOPE) ? okl_take(parser) : parser->token;
  for (size_t i = 0; i < sizeof limits / sizeof *limits; ++i) {
    if (!okl_is_word(name, limits[i].name)) continue;
    okl_expect(parser, '(');
    okl_expect(parser, ')');
    double value = type->scalar == OKL_F64   ? limits[i].of_double
                   : type->scalar == OKL_F32 ? limits[i].of_float
                                             : limits[i].of_integer;
    if (type->scalar == OKL_BOOL) value = value > 0;
    return okl_make_constant(parser->unit, type,
                             okl_convert((okl_value){.f64 = value}, OKL_F64, type->scalar), where);
  }
  okl_syntax_error(parser, name->location,
                   "OKL's numeric_limits has only min(), max(), lowest(), denorm_min(), epsilon(), "
                   "infinity() and quiet_NaN()");
  return okl_wrong_expression(parser, where);
}

static okl_node *parse_typed_call(okl_parser *parser, const okl_token *name) {
  const okl_type *type = parse_number_type(parser);
  okl_node_list arguments = okl_parse_arguments(parser);
  okl_each (argument, &arguments) *argument = okl_convert_to(parser, type, *argument, "in an argument");
  return okl_check_builtin_call(parser, name->name, arguments, name->location);
}

okl_node *okl_parse_standard_form(okl_parser *parser, const okl_token *name) {
  if (okl_at(parser, '(') && okl_is_word(name, "offsetof")) return parse_offsetof(parser, name->location);
  if (!okl_at(parser, '<')) return NULL;
  if (okl_is_word(name, "numeric_limits")) return parse_limit(parser, name->location);
  bool takes_type = okl_is_word(name, "min") || okl_is_word(name, "max") || okl_is_word(name, "clamp");
  return takes_type && okl_starts_type(parser, parser->token + 1) ? parse_typed_call(parser, name) : NULL;
}
