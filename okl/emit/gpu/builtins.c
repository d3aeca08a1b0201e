/* Spells the built-ins for a GPU: as the vendor's own, or as small functions of ours. */
#include "okl/emit/gpu/target.h"
#include "okl/passes/collectives/primitives.h"

enum { MOST_OPERANDS = 4 }; /* Of a compare-exchange under the lock. */

const okl_builtin okl_hidden = {"okl_hidden", OKL_BUILTIN_VENDOR, ""},
                  okl_hidden_negation = {"okl_minus", OKL_BUILTIN_VENDOR, ""};

const char *okl_space_suffix(const okl_type *type) {
  unsigned qualifiers = okl_element_type(type)->qualifiers;
  return qualifiers & OKL_IN_GLOBAL    ? "_global"
         : qualifiers & OKL_IN_SHARED  ? "_local"
         : qualifiers & OKL_IN_PRIVATE ? "_private"
                                       : "";
}

static const char *library_name(okl_printer *printer, const char *name, okl_scalar scalar) {
  const okl_dialect *dialect = okl_dialect_of(printer);
  return okl_spell(printer->unit, scalar == OKL_F32 ? dialect->float_math : dialect->double_math, name);
}

static const char *math_name(okl_printer *printer, const okl_builtin *builtin, okl_scalar scalar) {
  const char *accurate = okl_dialect_of(printer)->accurate_math;
  bool may_be_approximate = builtin->kind == OKL_BUILTIN_SQRT || !okl_is_exact_builtin(builtin);
  if (accurate && may_be_approximate && !printer->unit->request->fast_math)
    return okl_spell(printer->unit, accurate, builtin->name);
  return library_name(printer, builtin->name, scalar);
}

static const char *shuffle_name(okl_printer *printer) {
  const okl_dialect *dialect = okl_dialect_of(printer);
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

static const char *hiding_name(okl_printer *printer, const okl_builtin *builtin, okl_scalar scalar) {
  const okl_dialect *dialect = okl_dialect_of(printer);
  const char *name = okl_format(&printer->unit->arena, "%s_%s", builtin->name, okl_scalar_suffix(scalar));
  if (!okl_first_use(printer, name)) return name;
  const okl_atomic_words *words = &dialect->words[scalar == OKL_F64];
  const char *type = okl_scalar_text(scalar),
             *sign = scalar == OKL_F64 ? "0x8000000000000000UL >> " : "0x80000000U >> ";
  okl_text_format(&printer->prelude, "\n%s%s %s(%s a) { return %s(%s(a) ^ %s(%s)%s); }\n", dialect->helper,
                  type, name, type, words->to_real, words->to_bits, builtin == &okl_hidden ? "" : sign,
                  words->unsigned_type, dialect->hidden_zero);
  return name;
}

const char *okl_gpu_builtin_name(okl_printer *printer, const okl_builtin *builtin, okl_scalar scalar) {
  const okl_gpu *gpu = printer->target;
  if (builtin == &okl_try_lock || builtin == &okl_unlock) return okl_gpu_lock_name(printer, builtin);
  if (builtin == &okl_group_shuffle) return shuffle_name(printer);
  if (builtin == &okl_hidden || builtin == &okl_hidden_negation) return hiding_name(printer, builtin, scalar);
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
  case OKL_BUILTIN_PRINTF: return gpu->dialect->printf_name;
  case OKL_BUILTIN_VENDOR: return builtin->name;
  default: return math_name(printer, builtin, scalar);
  }
  return okl_own_builtin_name(printer, builtin, scalar, gpu->dialect->helper, gpu->dialect->classify);
}

/* Defines a math function by the dialect's `body`, once for each type and address space. */
static const char *supplied_math_name(okl_printer *printer, const okl_node *call, const char *body) {
  okl_unit *unit = printer->unit;
  okl_scalar scalar = call->first_child->type->scalar;
  okl_text name = {.arena = &unit->arena}, parameters = {.arena = &unit->arena};
  okl_text_format(&name, "okl_%s_%s", call->builtin->name, okl_scalar_suffix(scalar));
  char letter[] = "a";
  okl_each_child (argument, call) {
    if (okl_is_pointer_type(argument->type)) okl_text_put(&name, okl_space_suffix(argument->type->base));
    okl_text_format(&parameters, "%s%s", parameters.length ? ", " : "",
                    okl_declaration_text(printer, okl_unqualified(unit, argument->type), letter));
    ++*letter;
  }
  if (okl_first_use(printer, okl_text_string(&name))) {
    const char *result = okl_declaration_text(printer, call->type, "");
    okl_text_format(&printer->prelude, "\n%s%s %s(%s) {\n%s}\n", okl_dialect_of(printer)->helper, result,
                    okl_text_string(&name), okl_text_string(&parameters),
                    okl_spell(unit, body, okl_scalar_text(scalar)));
  }
  return okl_text_string(&name);
}

/* The pattern of a call, if okl_gpu_builtin_name cannot name its function. */
static const char *call_pattern(okl_printer *printer, const okl_node *call) {
  static const char *const operands[MOST_OPERANDS + 1] = {"", "$1", "$1, $2", "$1, $2, $3", "$1, $2, $3, $4"};
  const okl_dialect *dialect = okl_dialect_of(printer);
  const okl_builtin *builtin = call->builtin;
  if (builtin->kind == OKL_BUILTIN_VENDOR)
    return call->flags & OKL_BARE_NAME ? NULL : okl_substitute_for(dialect->calls, builtin->name);
  const char *body = okl_substitute_for(dialect->math, builtin->name);
  if (!body && builtin->kind != OKL_BUILTIN_ATOMIC) return NULL;
  int count = 0;
  okl_each_child (argument, call) ++count;
  return okl_format(&printer->unit->arena, "%s(%s)",
                    body ? supplied_math_name(printer, call, body) : okl_gpu_atomic_name(printer, call),
                    operands[count]);
}

bool okl_print_gpu_builtin(okl_printer *printer, okl_node *call) {
  const char *pattern = call_pattern(printer, call), *arguments[MOST_OPERANDS] = {"", "", "", ""};
  if (!pattern) return false;
  int count = 0;
  for (okl_node *argument = call->first_child; argument && count < MOST_OPERANDS; argument = argument->next)
    arguments[count++] = okl_expression_text(printer, argument);
  okl_text_put(&printer->out, okl_fill(printer->unit, pattern, arguments));
  return true;
}
