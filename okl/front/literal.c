/* The values of number, character and string tokens. */
#include "okl/front/token.h"
#include "okl/source.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
  NOT_A_DIGIT = 16,
  HUGE_EXPONENT = 1 << 30 /* Overflows or underflows whatever the digits, of which there are under 2^26. */
};

static int digit_value(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : NOT_A_DIGIT;
}

static bool is_letter(char c, char lower_case) { return (c | 0x20) == lower_case; }

/* A separator, as in 1'000, counts only between two digits. */
static const char *end_of_digits(const char *start, int base) {
  const char *at = start;
  while (digit_value(*at) < base || (*at == '\'' && at > start && digit_value(at[1]) < base)) ++at;
  return at;
}

static bool refuse(okl_unit *unit, const okl_token *token, const char *problem) {
  const char *quote = token->kind == OKL_TOKEN_NUMBER ? "'" : "";
  okl_error(unit, token->location, "%s%s%s %s", quote, token->name->text, quote, problem);
  return false;
}

static bool refuse_suffix(okl_unit *unit, const okl_token *token, const char *suffix) {
  return refuse(unit, token, okl_format(&unit->arena, "is not a valid number: it ends in '%s'", suffix));
}

static bool read_integer_suffix(const char *at, bool *is_unsigned, bool *is_long) {
  *is_unsigned = is_letter(*at, 'u');
  at += *is_unsigned;
  *is_long = is_letter(*at, 'l');
  if (*is_long) at += at[1] == at[0] ? 2 : 1;
  if (!*is_unsigned && is_letter(*at, 'u')) {
    *is_unsigned = true;
    ++at;
  }
  return !*at;
}

static bool read_integer(okl_unit *unit, const okl_token *token, const char *digits, const char *end,
                         int base, okl_literal *out) {
  bool is_unsigned, is_long;
  if (digits == end) return refuse(unit, token, "is not a valid number: it has no digits");
  if (!read_integer_suffix(end, &is_unsigned, &is_long)) return refuse_suffix(unit, token, end);
  uint64_t value = 0;
  for (; digits < end; ++digits) {
    if (*digits == '\'') continue;
    if (digit_value(*digits) >= base)
      return refuse(unit, token, "is not a valid number: a leading 0 makes it octal, with digits up to 7");
    if (__builtin_mul_overflow(value, base, &value) ||
        __builtin_add_overflow(value, digit_value(*digits), &value))
      return refuse(unit, token, "is too large for any integer type");
  }
  out->value.u = value;
  if (!is_long && !is_unsigned && value <= INT32_MAX) out->scalar = OKL_I32;
  else if (!is_long && (is_unsigned || base != 10) && value <= UINT32_MAX) out->scalar = OKL_U32;
  else out->scalar = !is_unsigned && value <= INT64_MAX ? OKL_I64 : OKL_U64;
  if (out->scalar == OKL_U64 && !is_unsigned && base == 10)
    okl_warning(unit, token->location, "'%s' is too large for a signed type, so it is unsigned",
                token->name->text);
  return true;
}

/* Copies the digits at *at without their separators, and returns how many there were. */
static int64_t copy_digits(const char **at, int base, char **to) {
  const char *first = *to;
  for (const char *end = end_of_digits(*at, base); *at < end; ++*at)
    if (**at != '\'') *(*to)++ = **at;
  return *to - first;
}

/* Reads what follows the `e` or `p`. Returns its end, or NULL if it has no digits. */
static const char *read_exponent(const char *at, int64_t *exponent) {
  bool is_negative = *at == '-';
  at += *at == '-' || *at == '+';
  const char *end = end_of_digits(at, 10);
  if (end == at) return NULL;
  for (; at < end; ++at)
    if (*at != '\'' && *exponent < HUGE_EXPONENT) *exponent = *exponent * 10 + digit_value(*at);
  if (is_negative) *exponent = -*exponent;
  return end;
}

static char *put_decimal(char *to, uint64_t value) {
  if (value >= 10) to = put_decimal(to, value / 10);
  *to = (char)('0' + value % 10);
  return to + 1;
}

static bool is_imaginary_suffix(char c) { return is_letter(c, 'i') || is_letter(c, 'j'); }

static bool read_real_suffix(const char *at, bool *is_float, bool *is_imaginary) {
  at += *is_imaginary = is_imaginary_suffix(*at);
  *is_float = is_letter(*at, 'f');
  at += *is_float || is_letter(*at, 'l');
  if (!*is_imaginary) at += *is_imaginary = is_imaginary_suffix(*at);
  return !*at;
}

/* The C library does the rounding. It is given 1.25 as 125e-2, because its decimal point is the locale's. */
static bool read_real(okl_unit *unit, const okl_token *token, const char *at, int base, okl_literal *out) {
  enum { ROOM_FOR_EXPONENT = 24 };
  char *pointless = okl_arena_alloc(&unit->arena, (size_t)token->name->length + ROOM_FOR_EXPONENT);
  size_t prefix = (size_t)(at - token->name->text);
  char *to = (char *)memcpy(pointless, token->name->text, prefix) + prefix;
  int64_t whole = copy_digits(&at, base, &to), exponent = 0;
  at += *at == '.';
  int64_t fraction = copy_digits(&at, base, &to);
  if (!whole && !fraction) return refuse(unit, token, "is not a valid number: it has no digits");

  char marker = base == 16 ? 'p' : 'e';
  if (is_letter(*at, marker)) at = read_exponent(at + 1, &exponent);
  else if (base == 16)
    return refuse(unit, token, "is not a valid number: a hexadecimal real needs a 'p' exponent");
  if (!at) return refuse(unit, token, "is not a valid number: its exponent has no digits");
  bool is_float;
  if (!read_real_suffix(at, &is_float, &out->is_imaginary)) return refuse_suffix(unit, token, at);

  exponent -= base == 16 ? 4 * fraction : fraction;
  *to++ = marker;
  *to++ = exponent < 0 ? '-' : '+';
  put_decimal(to, (uint64_t)llabs(exponent));
  out->scalar = is_float ? OKL_F32 : OKL_F64;
  if (is_float) out->value.f32 = strtof(pointless, NULL);
  else out->value.f64 = strtod(pointless, NULL);
  if (is_float ? isinf(out->value.f32) : isinf(out->value.f64))
    okl_warning(unit, token->location, "'%s' is too large for a %s, so it is infinite", token->name->text,
                okl_scalar_name(out->scalar));
  return true;
}

static bool read_number(okl_unit *unit, const okl_token *token, okl_literal *out) {
  const char *text = token->name->text;
  int base = text[0] != '0' ? 10 : is_letter(text[1], 'x') ? 16 : is_letter(text[1], 'b') ? 2 : 10;
  const char *digits = base == 10 ? text : text + 2, *end = end_of_digits(digits, base);
  if (base != 2 && (*end == '.' || is_letter(*end, base == 16 ? 'p' : 'e')))
    return read_real(unit, token, digits, base, out);
  return read_integer(unit, token, digits, end, base == 10 && *text == '0' ? 8 : base, out);
}

/* One character or escape between quotes. */
typedef struct element {
  uint32_t code;
  bool is_code_point; /* From \u or \U; otherwise a code unit. */
} element;

static int read_digits(const char **at, int base, int most, uint32_t *code) {
  int count = 0;
  for (*code = 0; count < most && digit_value(**at) < base; ++count, ++*at)
    *code = *code >> 28 ? UINT32_MAX : *code * (uint32_t)base + (uint32_t)digit_value(**at);
  return count;
}

/* *at is just after the backslash. */
static bool read_escape(okl_unit *unit, const okl_token *token, const char **at, uint32_t largest,
                        element *out) {
  static const char letters[] = "abefnrtv\\'\"?", meanings[] = "\a\b\033\f\n\r\t\v\\'\"?";
  char letter = **at;
  if (digit_value(letter) < 8) {
    read_digits(at, 8, 3, &out->code);
    return out->code <= largest || refuse(unit, token, "has an octal escape that is out of range");
  }
  ++*at;
  if (letter == 'x') {
    if (!read_digits(at, 16, INT32_MAX, &out->code)) return refuse(unit, token, "has no digits after \\x");
    return out->code <= largest || refuse(unit, token, "has a hexadecimal escape that is out of range");
  }
  if (is_letter(letter, 'u')) {
    int needed = letter == 'u' ? 4 : 8;
    out->is_code_point = true;
    if (read_digits(at, 16, needed, &out->code) == needed && out->code <= 0x10FFFF &&
        (out->code < 0xD800 || out->code > 0xDFFF))
      return true;
    return refuse(unit, token, "has a \\u or \\U escape that names no character");
  }
  const char *known = letter ? strchr(letters, letter) : NULL;
  if (!known) okl_warning(unit, token->location, "unknown escape sequence '\\%c'", letter);
  out->code = (unsigned char)(known ? meanings[known - letters] : letter);
  return true;
}

static bool read_element(okl_unit *unit, const okl_token *token, const char **at, uint32_t largest,
                         element *out) {
  int length = largest > UINT8_MAX ? okl_decode_utf8(*at, &out->code) : 0;
  if (length <= 1) out->code = (unsigned char)**at;
  out->is_code_point = false;
  *at += length ? length : 1;
  return out->code != '\\' || read_escape(unit, token, at, largest, out);
}

static void put_utf8(okl_text *out, uint32_t code) {
  int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  char bytes[4] = {(char)(more ? 0xFF80u >> more | code >> 6 * more : code)};
  for (int i = 1; i <= more; ++i) bytes[i] = (char)(0x80 | (code >> 6 * (more - i) & 0x3F));
  okl_text_add(out, bytes, (size_t)more + 1);
}

static const char *closing_quote(const okl_token *token) {
  return token->name->text + token->name->length - 1;
}

static bool read_bytes(okl_unit *unit, const okl_token *token, okl_text *out) {
  const char *end = closing_quote(token);
  for (const char *at = strchr(token->name->text, *end) + 1; at < end;) {
    element next;
    if (!read_element(unit, token, &at, UINT8_MAX, &next)) return false;
    if (next.is_code_point) put_utf8(out, next.code);
    else okl_text_add(out, &(char){(char)next.code}, 1);
  }
  return true;
}

static bool is_wide(const okl_token *token) {
  const char *text = token->name->text;
  return *text != *closing_quote(token) && text[1] != '8';
}

static bool read_wide_character(okl_unit *unit, const okl_token *token, okl_literal *out) {
  const char *text = token->name->text, *at = text + 2;
  uint32_t largest = *text == 'u' ? UINT16_MAX : UINT32_MAX;
  element only;
  if (!read_element(unit, token, &at, largest, &only)) return false;
  if (at != closing_quote(token) || only.code > largest)
    return refuse(unit, token, "must hold one character");
  out->scalar = *text == 'L' ? OKL_I32 : *text == 'u' ? OKL_U16 : OKL_U32;
  out->value = okl_convert((okl_value){.u = only.code}, OKL_U32, out->scalar);
  return true;
}

static bool read_character(okl_unit *unit, const okl_token *token, okl_literal *out) {
  if (is_wide(token)) return read_wide_character(unit, token, out);
  okl_text bytes = {.arena = &unit->arena};
  if (!read_bytes(unit, token, &bytes)) return false;
  if (bytes.length < 1 || bytes.length > 4)
    return refuse(unit, token, "must hold one character; a string takes double quotes");
  if (bytes.length > 1) okl_warning(unit, token->location, "%s holds more than one byte", token->name->text);
  okl_value packed = {0};
  for (int i = 0; i < bytes.length; ++i) packed.u = packed.u << 8 | (unsigned char)bytes.bytes[i];
  *out = (okl_literal){.scalar = OKL_I32,
                       .value = okl_convert(packed, OKL_U32, bytes.length == 1 ? OKL_I8 : OKL_I32)};
  return true;
}

bool okl_read_literal(okl_unit *unit, const okl_token *token, okl_literal *out) {
  *out = (okl_literal){.scalar = OKL_I32};
  return token->kind == OKL_TOKEN_NUMBER ? read_number(unit, token, out) : read_character(unit, token, out);
}

void okl_read_string(okl_unit *unit, const okl_token *token, okl_text *out) {
  if (is_wide(token)) refuse(unit, token, "is a wide string, which kernels cannot use");
  else read_bytes(unit, token, out);
}
