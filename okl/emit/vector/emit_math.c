/* Prints math on vectors, in the way that math.c chooses. */
#include "okl/emit/cpu/scalar.h"
#include "okl/emit/vector/emit.h"

#include <string.h>

static int library_lanes(const okl_vector_unit *cpu, okl_scalar type) {
  return (cpu->math_isa == 'e' ? 64 : cpu->math_isa == 'd' ? 32 : 16) / okl_scalar_bytes(type);
}

static const char *library_function(ir_emitter *emitter, const ir_value *value) {
  okl_scalar real = value->type;
  int lanes = library_lanes(emitter->cpu, real);
  const char *type = okl_vector_type(emitter->printer, real, lanes);
  bool binary = value->operand_count == 2;
  const char *name = ir_format(emitter, "_ZGV%cN%d%s_%s%s", emitter->cpu->math_isa, lanes,
                               binary ? "vv" : "v", value->builtin->name, real == OKL_F32 ? "f" : "");
  if (okl_first_use(emitter->printer, name))
    okl_text_format(&emitter->printer->prelude, "__attribute__((const)) %s %s(%s%s%s);\n", type, name, type,
                    binary ? ", " : "", binary ? type : "");
  return name;
}

/* One function serves every width, so that a lane's result does not depend on the vector it is in. */
static const char *call_library(ir_emitter *emitter, const ir_value *value, const char *const *arguments,
                                int first, int count) {
  int lanes = library_lanes(emitter->cpu, value->type);
  if (count > lanes)
    return okl_ir_shuffled(emitter, call_library(emitter, value, arguments, first, count / 2),
                           call_library(emitter, value, arguments, first + count / 2, count / 2), count, 0,
                           1);
  okl_text call = {.arena = emitter->arena};
  okl_text_format(&call, "%s(", library_function(emitter, value));
  for (int i = 0; i < value->operand_count; ++i) {
    okl_text_put(&call, i ? ", " : "");
    if (emitter->width == lanes) {
      okl_text_put(&call, arguments[i]);
      continue;
    }
    okl_text_format(&call, "__builtin_shufflevector(%s, %s", arguments[i], arguments[i]);
    for (int lane = 0; lane < lanes; ++lane) okl_text_format(&call, ", %d", first + lane % count);
    okl_text_put(&call, ")");
  }
  okl_text_put(&call, ")");
  if (count == lanes) return okl_text_string(&call);
  return ir_format(emitter, "__builtin_shufflevector(%s, (%s)0, %s)", okl_text_string(&call),
                   okl_vector_type(emitter->printer, value->type, lanes),
                   okl_number_list(emitter->arena, count, 0, 1));
}

static const char *call_for_each_lane(ir_emitter *emitter, const ir_value *value, ir_place place,
                                      ir_mask mask) {
  const char *arguments[3], *result = ir_format(emitter, "okl_each%d", ++*emitter->next_id);
  for (int i = 0; i < value->operand_count; ++i)
    arguments[i] = okl_ir_lane(emitter, value->operands[i], place, "okl_l");
  ir_line(emitter, "%s %s = 0;", okl_ir_vector_type(emitter, value->type), result);
  ir_line(emitter, "for (int okl_l = 0; okl_l < %d; ++okl_l)", ir_lanes_in(emitter, place.column));
  ir_line(emitter, "  %s%s[okl_l] = %s;",
          mask.id ? ir_format(emitter, "if (%s[okl_l]) ", okl_ir_mask(emitter, mask, place.column)) : "",
          result,
          okl_cpu_builtin_text(emitter->printer, value->builtin, value->operands[0]->type, arguments,
                               value->operand_count));
  return result;
}

static const char *classify(ir_emitter *emitter, const ir_value *value, const char *x) {
  const char *name = value->builtin->name, *test;
  okl_scalar real = value->operands[0]->type;
  if (strcmp(name, "isnan") == 0) test = ir_format(emitter, "%s != %s", x, x);
  else if (strcmp(name, "signbit") == 0)
    test = ir_format(emitter, "__builtin_bit_cast(%s, %s) < 0",
                     okl_ir_vector_type(emitter, real == OKL_F32 ? OKL_I32 : OKL_I64), x);
  else
    test = ir_format(emitter, "__builtin_elementwise_abs(%s) %s __builtin_inff()", x,
                     strcmp(name, "isinf") == 0 ? "==" : "<");
  return ir_format(emitter, "-%s", okl_ir_converted(emitter, test, OKL_I32));
}

/* The function that converts a vector to or from halves: lane by lane, if no instruction does. */
static const char *half_conversion(ir_emitter *emitter, const ir_value *value, bool narrows) {
  okl_printer *printer = emitter->printer;
  const char *name = ir_format(emitter, "okl_%s_%d", narrows ? "narrow" : "widen", emitter->width);
  if (!okl_first_use(printer, name)) return name;
  const char *from = okl_ir_vector_type(emitter, value->operands[0]->type);
  const char *to = okl_ir_vector_type(emitter, value->type), *bits = okl_ir_vector_type(emitter, OKL_U16);
  const char *for_one = okl_cpu_builtin_text(printer, value->builtin, OKL_F32, (const char *[]){"a[i]"}, 1);
  const char *small =
      narrows
          ? ir_format(emitter, "%s, __builtin_convertvector(a != a ? (%s)__builtin_nanf(\"\") : a, halves)",
                      bits, from)
          : ir_format(emitter, "halves, __builtin_convertvector(a, %s)", bits);
  okl_text_format(&printer->prelude,
                  "static inline __attribute__((always_inline)) %s %s(%s a) {\n" OKL_IF_CPU_HAS_HALVES
                  "  typedef _Float16 halves __attribute__((ext_vector_type(%d)));\n"
                  "  return __builtin_convertvector(__builtin_bit_cast(%s), %s);\n"
                  "#else\n"
                  "  %s each = 0;\n"
                  "  for (int i = 0; i < %d; ++i) each[i] = %s;\n"
                  "  return each;\n"
                  "#endif\n}\n",
                  to, name, from, emitter->width, small, to, to, emitter->width, for_one);
  return name;
}

static const char *recode(ir_emitter *emitter, const ir_value *value, const char *x) {
  okl_recoding recoding = okl_recoding_of(value->builtin);
  if (recoding < OKL_FLOAT_TO_HALF)
    return ir_format(emitter, "__builtin_bit_cast(%s, %s)", okl_ir_vector_type(emitter, value->type), x);
  return ir_format(emitter, "%s(%s)", half_conversion(emitter, value, recoding == OKL_FLOAT_TO_HALF), x);
}

static const char *extreme(ir_emitter *emitter, const ir_value *value, const char *a, const char *b) {
  bool is_min = value->builtin->kind == OKL_BUILTIN_MIN;
  if (!okl_is_real(value->type))
    return ir_format(emitter, "__builtin_elementwise_%s(%s, %s)", is_min ? "min" : "max", a, b);
  /* With the NaN test first, LLVM emits the CPU's own min or max. With it last, `x = min(x, v)` becomes a
   * masked store, which is slow on Zen. */
  a = ir_format(emitter, "(%s != %s ? %s : %s)", a, a, b, a);
  return ir_format(emitter, "%s %c %s ? %s : %s", b, is_min ? '<' : '>', a, b, a);
}

/* x to the power of `halves` / 2, which is not negative. The compiler merges the factors that repeat. */
static const char *product(ir_emitter *emitter, const char *type, const char *x, int halves) {
  if (halves == 0) return ir_format(emitter, "(%s)1", type);
  if (halves == 1)
    return ir_format(emitter, "__builtin_elementwise_sqrt(%s == -__builtin_inff() ? -%s : %s)", x, x, x);
  if (halves == 2) return x;
  int first = halves % 2 ? 1 : halves / 4 * 2;
  return ir_format(emitter, "(%s * %s)", product(emitter, type, x, first),
                   product(emitter, type, x, halves - first));
}

static const char *small_power(ir_emitter *emitter, const ir_value *value, const char *x, int halves) {
  const char *type = okl_ir_vector_type(emitter, value->type), *power;
  /* Two divisors, because one would overflow where the result is subnormal. */
  int second = (2 - halves) / 4 * 2;
  if (halves >= 0) power = product(emitter, type, x, halves);
  else if (halves >= -2) power = ir_format(emitter, "1 / %s", product(emitter, type, x, -halves));
  else
    power = ir_format(emitter, "1 / %s / %s", product(emitter, type, x, -halves - second),
                      product(emitter, type, x, second));
  /* Only an integer exponent keeps the sign of a zero or an infinity. */
  return halves % 2 ? ir_format(emitter, "__builtin_elementwise_abs(%s)", power) : power;
}

/* A function leaves its fast path for any lane out of range, and an inactive lane may hold anything. */
static void calm_inactive_lanes(ir_emitter *emitter, const ir_value *value, ir_place place, ir_mask mask,
                                const char **arguments) {
  const char *harmless = ir_format(emitter, "(%s)%s", okl_ir_vector_type(emitter, value->type),
                                   strcmp(value->builtin->name, "acosh") == 0 ? "2" : "0.5");
  for (int i = 0; i < value->operand_count; ++i)
    if (!ir_is_uniform(value->operands[i]))
      arguments[i] = okl_ir_blend(emitter, mask, place.column, arguments[i], harmless);
}

const char *okl_ir_vector_math(ir_emitter *emitter, const ir_value *value, ir_place place, ir_mask mask) {
  const okl_builtin *builtin = value->builtin;
  const char *arguments[3] = {0};
  for (int i = 0; i < value->operand_count; ++i)
    arguments[i] = okl_ir_vector(emitter, value->operands[i], place);
  switch (builtin->kind) {
  case OKL_BUILTIN_ABS:
    if (!okl_is_real(value->type) && !okl_is_signed(value->type)) return arguments[0];
    return ir_format(emitter, "__builtin_elementwise_abs(%s)", arguments[0]);
  case OKL_BUILTIN_MIN:
  case OKL_BUILTIN_MAX: return extreme(emitter, value, arguments[0], arguments[1]);
  case OKL_BUILTIN_RECODE: return recode(emitter, value, arguments[0]);
  case OKL_BUILTIN_CLASSIFY: return classify(emitter, value, arguments[0]);
  default: break;
  }
  ir_math_method method = okl_ir_math_method(value, emitter->cpu);
  if (method.kind == IR_MATH_LIBRARY || (method.recipe && method.recipe->has_domain))
    calm_inactive_lanes(emitter, value, place, mask, arguments);
  switch (method.kind) {
  case IR_MATH_ELEMENTWISE:
    return ir_format(emitter, "__builtin_elementwise_%s(%s)", builtin->name,
                     okl_list_text(emitter->printer, arguments, value->operand_count));
  case IR_MATH_POWER: return small_power(emitter, value, arguments[0], method.halves);
  case IR_MATH_RECIPE: return okl_ir_call_recipe(emitter, value, arguments);
  case IR_MATH_LIBRARY: return call_library(emitter, value, arguments, 0, emitter->width);
  default: return call_for_each_lane(emitter, value, place, mask);
  }
}
