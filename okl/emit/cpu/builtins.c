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

const char *okl_cpu_builtin_name(okl_printer *printer, const okl_builtin *builtin, okl_scalar scalar) {
  if (builtin->kind == OKL_BUILTIN_ABS && okl_is_real(scalar)) return library_name(printer, "fabs", scalar);
  switch (builtin->kind) {
  case OKL_BUILTIN_ABS:
  case OKL_BUILTIN_MIN:
  case OKL_BUILTIN_MAX:
  case OKL_BUILTIN_CLASSIFY:
    return okl_own_builtin_name(printer, builtin, scalar, "static inline ", "__builtin_");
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
