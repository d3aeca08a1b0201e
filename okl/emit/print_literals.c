/* Spells numbers and strings, whatever the locale. */
#include "okl/emit/print_private.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *integer_text(okl_arena *arena, okl_scalar scalar, okl_value value) {
  if (scalar == OKL_U32 || scalar == OKL_U64)
    return okl_format(arena, "%llu%s", (unsigned long long)value.u, scalar == OKL_U32 ? "U" : "UL");
  const char *suffix = scalar == OKL_I64 ? "L" : "";
  if (value.i == (scalar == OKL_I64 ? INT64_MIN : INT32_MIN)) /* Its magnitude has no literal. */
    return okl_format(arena, "(%lld%s - 1)", (long long)value.i + 1, suffix);
  return okl_format(arena, value.i < 0 ? "(%lld%s)" : "%lld%s", (long long)value.i, suffix);
}

/* Adds few digits that read back as the finite `magnitude`, with a point or an exponent. */
static void add_digits(okl_text *text, double magnitude, bool single) {
  char digits[48];
  for (int count = single ? FLT_DIG : DBL_DIG; count <= DBL_DECIMAL_DIG; ++count) {
    snprintf(digits, sizeof digits, "%.*g", count, magnitude);
    if ((single ? strtof(digits, NULL) : strtod(digits, NULL)) == magnitude) break;
  }
  size_t whole = strspn(digits, "0123456789");
  const char *rest = digits + whole + strcspn(digits + whole, "0123456789e"); /* Past the locale's point. */
  okl_text_add(text, digits, whole);
  okl_text_put(text, !*rest ? ".0" : *rest == 'e' ? "" : ".");
  okl_text_put(text, rest);
}

static const char *real_text(okl_printer *printer, double value, bool single) {
  okl_text text = {.arena = &printer->unit->arena};
  const char *suffix = single ? "f" : "";
  if (signbit(value)) okl_text_put(&text, "(-");
  const okl_syntax *syntax = &printer->hooks->syntax;
  if (!isfinite(value) && syntax->infinity) {
    okl_text_put(&text, isnan(value) ? syntax->not_a_number : syntax->infinity);
  } else if (!isfinite(value) && syntax->is_cplusplus) { /* NVRTC has neither built-in below. */
    if (single) okl_text_format(&text, "__builtin_bit_cast(float, 0x7f%c00000)", isnan(value) ? 'c' : '8');
    else okl_text_format(&text, "__builtin_bit_cast(double, 0x7ff%c000000000000)", isnan(value) ? '8' : '0');
  } else if (isnan(value)) {
    okl_text_format(&text, "__builtin_nan%s(\"\")", suffix);
  } else if (isinf(value)) {
    okl_text_format(&text, "__builtin_inf%s()", suffix);
  } else {
    add_digits(&text, fabs(value), single);
    okl_text_put(&text, suffix);
  }
  if (signbit(value)) okl_text_put(&text, ")");
  return okl_text_string(&text);
}

const char *okl_constant_text(okl_printer *printer, okl_scalar scalar, okl_value value) {
  okl_arena *arena = &printer->unit->arena;
  if (scalar == OKL_F32) return real_text(printer, value.f32, true);
  if (scalar == OKL_F64) return real_text(printer, value.f64, false);
  if (scalar >= OKL_I32) return integer_text(arena, scalar, value);
  return okl_format(arena, "((%s)%d)", okl_scalar_text(scalar), (int)value.i);
}

/* Whether C reads the user's spelling as we did: we take a long double for a double. */
static bool has_portable_spelling(const okl_node *constant) {
  const char *spelling = constant->spelling;
  if (!spelling || strchr(spelling, '\'')) return false;
  if (!okl_is_real_type(constant->type)) return true;
  double value = constant->type->scalar == OKL_F32 ? constant->value.f32 : constant->value.f64;
  bool is_out_of_range =
      isinf(value) || (value == 0 && strpbrk(spelling, "123456789")); /* NVRTC refuses it. */
  return !is_out_of_range && !strchr("lL", spelling[strlen(spelling) - 1]);
}

const char *okl_constant_node_text(okl_printer *printer, const okl_node *constant) {
  const okl_type *type = constant->type;
  if (type->kind != OKL_TYPE_SCALAR)
    return okl_format(&printer->unit->arena, "((%s)0)", okl_declaration_text(printer, type, ""));
  if (has_portable_spelling(constant)) return constant->spelling;
  return okl_constant_text(printer, okl_promoted(type->scalar), constant->value);
}

const char *okl_string_text(okl_printer *printer, const char *bytes, size_t length) {
  okl_text text = {.arena = &printer->unit->arena};
  okl_text_put(&text, "\"");
  for (size_t i = 0; i < length; ++i) {
    unsigned char byte = (unsigned char)bytes[i];
    bool starts_trigraph = byte == '?' && i > 0 && bytes[i - 1] == '?';
    if (byte == '\n') okl_text_put(&text, "\\n");
    else if (byte == '\t') okl_text_put(&text, "\\t");
    else if (byte == '"' || byte == '\\' || starts_trigraph) okl_text_format(&text, "\\%c", byte);
    else if (byte < ' ' || byte > '~') okl_text_format(&text, "\\%03o", byte);
    else okl_text_add(&text, bytes + i, 1);
  }
  okl_text_put(&text, "\"");
  return okl_text_string(&text);
}
