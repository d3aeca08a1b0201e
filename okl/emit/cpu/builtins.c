/* Spells the built-ins for a CPU, with no header: as the compiler's own, or as small functions of ours. */
#include "okl/emit/cpu/target.h"

#include <string.h>

const char *okl_scalar_suffix(okl_scalar scalar) {
  static const char *const suffixes[OKL_SCALAR_COUNT] = {"bool", "i8",  "u8",  "i16", "u16", "i32",
                                                         "u32",  "i64", "u64", "f32", "f64"};
  return suffixes[scalar];
}

/* Defines on first use a function of `a`, or of `a` and `b`, that returns `body`. */
static const char *helper(okl_printer *printer, const char *stem, okl_scalar result, okl_scalar scalar,
                          int operands, const char *body) {
  okl_arena *arena = &printer->unit->arena;
  const char *name = okl_format(arena, "okl_%s_%s", stem, okl_scalar_suffix(scalar));
  if (!okl_first_use(printer, name)) return name;
  const char *type = okl_scalar_text(scalar);
  okl_text_format(&printer->prelude, "static inline %s %s(%s a%s) { return %s; }\n", okl_scalar_text(result),
                  name, type, operands == 2 ? okl_format(arena, ", %s b", type) : "", body);
  return name;
}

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

const char *okl_cpu_builtin_name(okl_printer *printer, const okl_builtin *builtin, okl_scalar scalar) {
  bool real = okl_is_real(scalar);
  switch (builtin->kind) {
  case OKL_BUILTIN_ABS:
    if (real) return library_name(printer, "fabs", scalar);
    return helper(printer, "abs", scalar, scalar, 1,
                  okl_is_signed(scalar) ? "a < 0 ? 0UL - a : 0UL + a" : "a");
  case OKL_BUILTIN_MIN:
    return helper(printer, "min", scalar, scalar, 2, real ? "b < a || a != a ? b : a" : "b < a ? b : a");
  case OKL_BUILTIN_MAX:
    return helper(printer, "max", scalar, scalar, 2, real ? "b > a || a != a ? b : a" : "b > a ? b : a");
  case OKL_BUILTIN_CLASSIFY: /* C promises only a non-zero result. */
    return helper(printer, builtin->name, OKL_I32, scalar, 1,
                  okl_format(&printer->unit->arena, "__builtin_%s(a) != 0", builtin->name));
  case OKL_BUILTIN_ATOMIC: return okl_atomic_builtin_name(printer, builtin, scalar);
  case OKL_BUILTIN_PRINTF: return "__builtin_printf";
  case OKL_BUILTIN_VENDOR: return builtin->name;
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
