/* Spells the built-ins for a CPU, with no header: as the compiler's own, or as small functions of ours. */
#include "okl/emit/cpu/target.h"

#include <string.h>

static const char *library_name(okl_printer *printer, const char *name, okl_scalar scalar) {
  return okl_format(&printer->unit->arena, "__builtin_%s%s", name, scalar == OKL_F32 ? "f" : "");
}

/* For the functions that only some compilers have as built-ins. Our own name keeps the declaration from
 * clashing with any other. */
static const char *declared_name(okl_printer *printer, const okl_builtin *builtin, okl_scalar scalar) {
  okl_arena *arena = &printer->unit->arena;
  const char *real = okl_scalar_text(scalar), *suffix = scalar == OKL_F32 ? "f" : "";
  const char *name = okl_format(arena, "okl_%s%s", builtin->name, suffix);
  if (!okl_first_use(printer, name)) return name;
  if (builtin->kind == OKL_BUILTIN_MATH) okl_text_format(&printer->prelude, "%s %s(%s)", real, name, real);
  else okl_text_format(&printer->prelude, "void %s(%s, %s *, %s *)", name, real, real, real);
  okl_text_format(&printer->prelude, " __asm__(\"%s%s\");\n", builtin->name, suffix);
  return name;
}

#define WORD "union { float real; unsigned bits; }"
#define HALF "union { _Float16 real; unsigned short bits; }"

/* Without instructions, a float's own arithmetic makes and rounds the subnormal halves, which are multiples
 * of 2^-24, as floats just above 0.5 are. */
static const char *const recodings[OKL_RECODING_COUNT] = {
    [OKL_FLOAT_TO_BITS] = "  return (" WORD "){.real = a}.bits;\n",
    [OKL_BITS_TO_FLOAT] = "  return (" WORD "){.bits = a}.real;\n",
    [OKL_FLOAT_TO_HALF] =
        "  a = a != a ? __builtin_nanf(\"\") : a;\n" OKL_IF_CPU_HAS_HALVES "  return (" HALF
        "){.real = a}.bits;\n"
        "#else\n"
        "  const " WORD " x = {a}, small = {__builtin_fabsf(a) + 0.5f};\n"
        "  const unsigned size = x.bits & 0x7fffffff;\n"
        "  const unsigned normal = (size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13;\n"
        "  return (x.bits >> 16 & 0x8000) | (size > 0x7f800000 ? 0x7e00 : size >= 0x47800000 ? 0x7c00\n"
        "                                    : size >= 0x38800000 ? normal : small.bits - 0x3f000000);\n"
        "#endif\n",
    [OKL_HALF_TO_FLOAT] = OKL_IF_CPU_HAS_HALVES
    "  return (" HALF "){.bits = a}.real;\n"
    "#else\n"
    "  const unsigned size = a & 0x7fff;\n"
    "  " WORD " x = {(int)size * 0x1p-24f};\n"
    "  if (size >= 0x400) x.bits = (size << 13) + (size >= 0x7c00 ? 0x70000000 : 0x38000000);\n"
    "  x.bits |= (a & 0x8000) << 16;\n"
    "  return x.real;\n"
    "#endif\n"};

const char *okl_cpu_builtin_name(okl_printer *printer, const okl_builtin *builtin, okl_scalar scalar) {
  if (builtin->kind == OKL_BUILTIN_ABS && okl_is_real(scalar)) return library_name(printer, "fabs", scalar);
  switch (builtin->kind) {
  case OKL_BUILTIN_ABS:
  case OKL_BUILTIN_MIN:
  case OKL_BUILTIN_MAX:
  case OKL_BUILTIN_CLASSIFY:
    return okl_own_builtin_name(printer, builtin, scalar, "static inline ", "__builtin_");
  case OKL_BUILTIN_RECODE:
    return okl_recoding_name(printer, builtin, "static inline ", recodings[okl_recoding_of(builtin)]);
  case OKL_BUILTIN_ATOMIC: return okl_atomic_builtin_name(printer, builtin, scalar);
  case OKL_BUILTIN_PRINTF: return "__builtin_printf";
  case OKL_BUILTIN_VENDOR: {
    const char *scan = okl_vector_scan_name(printer, builtin, scalar);
    return scan ? scan : builtin->name;
  }
  default:
    if (strcmp(builtin->name, "exp10") == 0 || strcmp(builtin->name, "sincos") == 0)
      return declared_name(printer, builtin, scalar);
    return library_name(printer, builtin->name, scalar);
  }
}

const char *okl_cpu_builtin_text(okl_printer *printer, const okl_builtin *builtin, okl_scalar scalar,
                                 const char *const *arguments, int count) {
  okl_text text = {.arena = &printer->unit->arena};
  okl_text_format(&text, "%s(", okl_cpu_builtin_name(printer, builtin, scalar));
  for (int i = 0; i < count; ++i) okl_text_format(&text, "%s%s", i ? ", " : "", arguments[i]);
  okl_text_put(&text, ")");
  return okl_text_string(&text);
}
