/* Spells the built-ins for a GPU: as the vendor's own, or as small functions of ours. */
#include "okl/emit/gpu/target.h"
#include "okl/passes/collectives/primitives.h"

#include <string.h>

const char *okl_space_suffix(const okl_type *type) {
  unsigned qualifiers = okl_element_type(type)->qualifiers;
  return qualifiers & OKL_IN_GLOBAL    ? "_global"
         : qualifiers & OKL_IN_SHARED  ? "_local"
         : qualifiers & OKL_IN_PRIVATE ? "_private"
                                       : "";
}

static const char *library_name(okl_printer *printer, const char *name, okl_scalar scalar) {
  const okl_gpu *gpu = printer->target;
  return okl_format(&printer->unit->arena, "%s%s", name, scalar == OKL_F32 ? gpu->dialect->float_suffix : "");
}

static const char *shuffle_name(okl_printer *printer) {
  const okl_dialect *dialect = ((const okl_gpu *)printer->target)->dialect;
  const char *name = okl_group_shuffle.name;
  if (okl_first_use(printer, name))
    okl_text_format(&printer->prelude,
                    "template <class T> %sT %s(T value, int source, int present) {\n"
                    "  union { unsigned words[(sizeof(T) + 3) / 4]; T whole; } parts = {};\n"
                    "  parts.whole = value;\n"
                    "  for (unsigned &word : parts.words) word = %s;\n"
                    "  return parts.whole;\n"
                    "}\n",
                    dialect->helper, name,
                    okl_spell(printer->unit, dialect->shuffle, "word", "source", "present"));
  return name;
}

const char *okl_gpu_builtin_name(okl_printer *printer, const okl_builtin *builtin, okl_scalar scalar) {
  const okl_gpu *gpu = printer->target;
  if (builtin == &okl_try_lock || builtin == &okl_unlock) return okl_gpu_lock_name(printer, builtin);
  if (builtin == &okl_group_shuffle) return shuffle_name(printer);
  bool is_real = okl_is_real(scalar);
  switch (builtin->kind) {
  case OKL_BUILTIN_ABS:
    if (is_real) return library_name(printer, "fabs", scalar);
    if (gpu->dialect->integer_abs)
      return okl_spell(printer->unit, gpu->dialect->integer_abs, okl_scalar_text(scalar));
    break;
  case OKL_BUILTIN_MIN:
  case OKL_BUILTIN_MAX: /* The hardware's differ only in which of two zeros they return. */
    if (is_real && printer->unit->request->fast_math)
      return library_name(printer, builtin->kind == OKL_BUILTIN_MIN ? "fmin" : "fmax", scalar);
    break;
  case OKL_BUILTIN_RECODE:
    return okl_recoding_name(printer, builtin, gpu->dialect->helper,
                             gpu->dialect->recodings[okl_recoding_of(builtin)]);
  case OKL_BUILTIN_CLASSIFY: break;
  case OKL_BUILTIN_PRINTF:
  case OKL_BUILTIN_VENDOR: return builtin->name;
  default: return library_name(printer, builtin->name, scalar);
  }
  return okl_own_builtin_name(printer, builtin, scalar, gpu->dialect->helper, "");
}

static const char *sincos_name(okl_printer *printer, const okl_node *call) {
  okl_unit *unit = printer->unit;
  const okl_dialect *dialect = ((const okl_gpu *)printer->target)->dialect;
  const okl_node *angle = call->first_child, *sine = angle->next, *cosine = sine->next;
  const char *name = okl_format(&unit->arena, "okl_sincos_%s%s_and%s", okl_scalar_suffix(angle->type->scalar),
                                okl_space_suffix(sine->type->base), okl_space_suffix(cosine->type->base));
  if (!okl_first_use(printer, name)) return name;
  const char *first = okl_declaration_text(printer, sine->type, "sine"),
             *second = okl_declaration_text(printer, cosine->type, "cosine");
  okl_text_format(&printer->prelude, "%svoid %s(%s angle, %s, %s) { %s; }\n", dialect->helper, name,
                  okl_scalar_text(angle->type->scalar), first, second,
                  okl_spell(unit, dialect->sincos, "angle", "sine", "cosine"));
  return name;
}

static const char *substitute_for(const okl_dialect *dialect, const okl_node *call) {
  if (call->builtin->kind != OKL_BUILTIN_VENDOR || call->flags & OKL_BARE_NAME) return NULL;
  const okl_substitute *substitute = dialect->substitutes;
  while (substitute->name && strcmp(substitute->name, call->builtin->name) != 0) ++substitute;
  return substitute->pattern;
}

bool okl_print_gpu_builtin(okl_printer *printer, okl_node *call) {
  const okl_dialect *dialect = ((const okl_gpu *)printer->target)->dialect;
  const char *pattern = substitute_for(dialect, call), *name = NULL;
  if (call->builtin->kind == OKL_BUILTIN_ATOMIC) name = okl_gpu_atomic_name(printer, call);
  else if (dialect->sincos && strcmp(call->builtin->name, "sincos") == 0) name = sincos_name(printer, call);
  else if (!pattern) return false;

  const char *arguments[4] = {"", "", "", ""};
  int count = 0;
  for (okl_node *argument = call->first_child; argument && count < 4; argument = argument->next)
    arguments[count++] = okl_expression_text(printer, argument);
  if (pattern) {
    okl_text_put(&printer->out, okl_fill(printer->unit, pattern, arguments));
    return true;
  }
  okl_text_put(&printer->out, name);
  for (int i = 0; i < count; ++i) okl_text_format(&printer->out, "%s%s", i ? ", " : "(", arguments[i]);
  okl_text_put(&printer->out, ")");
  return true;
}
