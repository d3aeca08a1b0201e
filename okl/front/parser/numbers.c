/* Conversions to and from 16-bit floats and complex numbers. */
#include "okl/front/parser/expressions.h"
#include "okl/front/parser/library.h"

okl_node *okl_widened(okl_parser *parser, okl_node *node) {
  if (!okl_is_narrow(node->type)) return node;
  const char *text = node->type->record->number == OKL_F16
                         ? "float widen(T x) { return std::__okl_half_to_float(x.bits); }"
                         : "float widen(T x) { return std::__okl_bits_to_float((unsigned)x.bits << 16); }";
  return okl_call_exact_helper(parser, text, node->type, OKL_OPERANDS(node), node->location);
}

static const char narrow_to_half[] = "T narrow(float x) { return {.bits = std::__okl_float_to_half(x)}; }";
static const char narrow_to_bfloat[] =
    "T narrow(float x) { const unsigned any = std::__okl_float_to_bits(x), bits = x != x ? 0x7fc00000 : any;"
    "  return {.bits = (bits + 0x7fff + (bits >> 16 & 1)) >> 16}; }";

/* These two round to odd: toward zero or down, with the last bit set if any was lost. Rounding that again, to
 * fewer digits, is the same as rounding once. */
static const char double_to_odd_float[] =
    "float round_to_odd(T x) { const float near = x; const double back = near;"
    "  const unsigned bits = std::__okl_float_to_bits(near) - (std::fabs(back) > std::fabs(x));"
    "  return std::__okl_bits_to_float(bits | (back != x)); }";
static const char long_to_odd_double[] =
    "double round_to_odd(T x) { const double near = x;"
    "  return std::fabs(near) < 0x1p53 ? near : (x | ((x & 2047) + 2047)) & ~(T)2047; }";

static okl_node *narrowed(okl_parser *parser, const okl_type *type, okl_node *node) {
  okl_location where = node->location;
  const okl_type *wide = okl_scalar_type(OKL_F64);
  if (okl_is_integer_type(node->type) && okl_default_real(parser) == OKL_F32)
    node = okl_implicit_cast(parser, okl_scalar_type(OKL_F32), node);
  if (okl_is_integer_type(node->type) && okl_size_of(node->type) == 8)
    node = okl_call_exact_helper(parser, long_to_odd_double, node->type, OKL_OPERANDS(node), where);
  if (node->type->scalar >= OKL_I32 && node->type->scalar != OKL_F32)
    node = okl_call_exact_helper(parser, double_to_odd_float, wide, OKL_OPERANDS(node), where);
  return okl_call_exact_helper(parser, type->record->number == OKL_F16 ? narrow_to_half : narrow_to_bfloat,
                               type, OKL_OPERANDS(node), where);
}

static okl_node *convert_complex(okl_parser *parser, const okl_type *type, okl_node *node) {
  okl_location where = node->location;
  if (okl_is_complex(type)) {
    const char *text = okl_format(parser->arena, "T convert(%s z) { return {z.re, z.im}; }",
                                  okl_number_name(node->type->record->number));
    return okl_call_exact_helper(parser, text, type, OKL_OPERANDS(node), where);
  }
  if (type->record || type->scalar != OKL_BOOL)
    return okl_explicit_cast(parser, type, okl_complex_part(parser, node, 0), where);
  return okl_call_exact_helper(parser, "bool is_nonzero(T z) { return z.re || z.im; }", node->type,
                               OKL_OPERANDS(node), where);
}

okl_node *okl_convert_number(okl_parser *parser, const okl_type *type, okl_node *node) {
  if (okl_is_complex(node->type)) return convert_complex(parser, type, node);
  node = okl_widened(parser, node);
  if (okl_is_complex(type)) return okl_make_complex(parser, type, node, NULL);
  return okl_is_narrow(type) ? narrowed(parser, type, node) : okl_implicit_cast(parser, type, node);
}
