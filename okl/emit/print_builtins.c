/* Defines the built-ins whose meaning no target's library has exactly. */
#include "okl/emit/print.h"

const char *okl_scalar_suffix(okl_scalar scalar) {
  static const char *const suffixes[OKL_SCALAR_COUNT] = {"bool", "i8",  "u8",  "i16", "u16", "i32",
                                                         "u32",  "i64", "u64", "f32", "f64"};
  return suffixes[scalar];
}

static const char *result_of(okl_arena *arena, const okl_builtin *builtin, okl_scalar scalar,
                             const char *library) {
  bool is_real = okl_is_real(scalar);
  switch (builtin->kind) {
  case OKL_BUILTIN_ABS: return okl_is_signed(scalar) ? "a < 0 ? 0UL - a : 0UL + a" : "a";
  case OKL_BUILTIN_MIN: return is_real ? "b < a || a != a ? b : a" : "b < a ? b : a";
  case OKL_BUILTIN_MAX: return is_real ? "b > a || a != a ? b : a" : "b > a ? b : a";
  default: return okl_format(arena, "%s%s(a) != 0", library, builtin->name); /* C promises only non-zero. */
  }
}

const char *okl_own_builtin_name(okl_printer *printer, const okl_builtin *builtin, okl_scalar scalar,
                                 const char *specifiers, const char *library) {
  okl_arena *arena = &printer->unit->arena;
  okl_builtin_kind kind = builtin->kind;
  const char *stem = kind == OKL_BUILTIN_ABS   ? "abs"
                     : kind == OKL_BUILTIN_MIN ? "min"
                     : kind == OKL_BUILTIN_MAX ? "max"
                                               : builtin->name;
  const char *name = okl_format(arena, "okl_%s_%s", stem, okl_scalar_suffix(scalar));
  if (!okl_first_use(printer, name)) return name;
  const char *type = okl_scalar_text(scalar);
  bool takes_two = kind == OKL_BUILTIN_MIN || kind == OKL_BUILTIN_MAX;
  okl_text_format(&printer->prelude, "%s%s %s(%s a%s) { return %s; }\n", specifiers,
                  kind == OKL_BUILTIN_CLASSIFY ? "int" : type, name, type,
                  takes_two ? okl_format(arena, ", %s b", type) : "",
                  result_of(arena, builtin, scalar, library));
  return name;
}

const char *okl_recoding_name(okl_printer *printer, const okl_builtin *builtin, const char *specifiers,
                              const char *body) {
  const char *name = builtin->name + sizeof "__" - 1;
  bool gives_float = *builtin->signature == 'f';
  if (okl_first_use(printer, name))
    okl_text_format(&printer->prelude, "%s%s %s(%s a) {\n%s}\n", specifiers,
                    gives_float ? "float" : "unsigned", name, gives_float ? "unsigned" : "float", body);
  return name;
}
