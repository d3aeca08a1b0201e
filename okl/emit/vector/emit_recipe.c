/* Prints the recipes of recipes.h as functions in the prelude, and calls to them. */
#include "okl/emit/cpu/scalar.h"
#include "okl/emit/vector/emit.h"

#include <string.h>

enum {
  MOST_COEFFICIENTS = 10,
  MOST_INLINED = 1000 /* Instructions in one region. Past them, calls keep the compile short. */
};

/* A recipe for one type and width. */
typedef struct instance {
  ir_emitter *emitter;
  const ir_value *call;
  const okl_math_recipe *recipe;
  const char *real, *bits, *mad, *suffix;
  const char *parameters, *arguments;
} instance;

/* Adds a function to the prelude. Fast math is off in it, since it would cancel the reductions. */
static void define(const instance *math, const char *attributes, const char *name, const char *parameters,
                   const char *body) {
  okl_printer *printer = math->emitter->printer;
  okl_text *out = &printer->prelude;
  okl_text_format(out, "static __attribute__((%s)) %s %s(%s) {\n", attributes, math->real, name, parameters);
  if (printer->unit->request->fast_math)
    okl_text_put(out, "  #pragma float_control(precise, on)\n  #pragma STDC FP_CONTRACT OFF\n");
  okl_text_put(out, body);
  okl_text_put(out, "}\n");
}

static const char *multiply_add(const instance *math) {
  ir_emitter *emitter = math->emitter;
  const char *name = ir_format(emitter, "okl_mad_%s", math->suffix), *real = math->real;
  if (okl_first_use(emitter->printer, name))
    okl_text_format(&emitter->printer->prelude,
                    okl_has_fma(emitter->cpu)
                        ? "#define %s(a, b, c) __builtin_elementwise_fma((%s)(a), (%s)(b), (%s)(c))\n"
                        : "#define %s(a, b, c) ((%s)(a) * (%s)(b) + (%s)(c))\n",
                    name, real, real, real);
  return name;
}

/* A literal that is not an integer gets the instance's precision. */
static const char *literal(const instance *math, const char *number, int length) {
  bool is_float = math->call->type == OKL_F32 && (int)strspn(number, "0123456789") < length;
  const char *digits = okl_arena_copy(math->emitter->arena, number, (size_t)length);
  return is_float ? ir_format(math->emitter, "%sf", digits) : digits;
}

/* The even and the odd terms are summed apart, which halves the latency of Horner's rule. The constant
 * term comes last, so that only one rounding is of its size. */
static void define_polynomial(const instance *math, const char *name, const char *list) {
  const char *terms[MOST_COEFFICIENTS] = {0}, *mad = math->mad;
  int count = 0;
  for (; *list; list += strspn(list, " ")) {
    int length = (int)strcspn(list, " ");
    terms[count++] = literal(math, list, length);
    list += length;
  }
  okl_text body = {.arena = math->emitter->arena};
  okl_text_format(&body, "  %s square = x * x;\n", math->real);
  for (int i = count - 1; i > 0; --i) {
    const char *sum = i % 2 ? "odd" : "even";
    if (i >= count - 2) okl_text_format(&body, "  %s %s = %s;\n", math->real, sum, terms[i]);
    else okl_text_format(&body, "  %s = %s(%s, square, %s);\n", sum, mad, sum, terms[i]);
  }
  okl_text_format(&body, "  return %s(%s(even, x, odd), x, %s);\n", mad, mad, terms[0]);
  define(math, "always_inline", name, ir_format(math->emitter, "%s x", math->real), okl_text_string(&body));
}

/* What `$word` stands for. */
static const char *meaning(const instance *math, const char *word) {
  if (strcmp(word, "real") == 0) return math->real;
  if (strcmp(word, "bits") == 0) return math->bits;
  if (strcmp(word, "mad") == 0) return math->mad;
  ir_emitter *emitter = math->emitter;
  const okl_math_numbers *numbers = okl_math_numbers_named(word);
  const char *list = math->call->type == OKL_F32 ? numbers->for_float : numbers->for_double;
  bool is_polynomial = strchr(list, ' ');
  const char *name = ir_format(emitter, "okl_%s_%s", word,
                               is_polynomial ? math->suffix : okl_scalar_suffix(math->call->type));
  if (!okl_first_use(emitter->printer, name)) return name;
  if (is_polynomial) define_polynomial(math, name, list);
  else
    okl_text_format(&emitter->printer->prelude, "#define %s (%s)\n", name,
                    literal(math, list, (int)strlen(list)));
  return name;
}

static void expand(const instance *math, const char *text, okl_text *out) {
  for (const char *mark; (mark = strchr(text, '$'));) {
    int length = (int)strspn(mark + 1, "abcdefghijklmnopqrstuvwxyz0123456789_");
    okl_text_add(out, text, (size_t)(mark - text));
    okl_text_put(out, meaning(math, okl_arena_copy(math->emitter->arena, mark + 1, (size_t)length)));
    text = mark + 1 + length;
  }
  okl_text_put(out, text);
}

/* Defines the function that gives libm's result to the lanes that a recipe does not cover. */
static const char *define_mending(const instance *math, const char *recipe_name) {
  ir_emitter *emitter = math->emitter;
  const char *name = ir_format(emitter, "%s_mend", recipe_name), *lanes[] = {"x[lane]", "y[lane]"};
  const ir_value *call = math->call;
  define(math, "cold, noinline, const", name,
         ir_format(emitter, "%s result, %s covered, %s", math->real, math->bits, math->parameters),
         ir_format(
             emitter,
             "  #pragma nounroll\n"
             "  for (int lane = 0; lane < %d; ++lane)\n"
             "    if (!covered[lane]) result[lane] = %s;\n"
             "  return result;\n",
             emitter->width,
             okl_cpu_builtin_text(emitter->printer, call->builtin, call->type, lanes, call->operand_count)));
  return name;
}

static const char *inlined_function(const instance *math) {
  ir_emitter *emitter = math->emitter;
  const char *name = ir_format(emitter, "okl_%s_%s", math->recipe->name, math->suffix);
  if (!okl_first_use(emitter->printer, name)) return name;
  okl_text body = {.arena = emitter->arena};
  expand(math, math->recipe->text, &body);
  if (math->recipe->has_domain)
    okl_text_format(&body, "  if (!__builtin_reduce_and(covered)) return %s(result, covered, %s);\n",
                    define_mending(math, name), math->arguments);
  okl_text_put(&body, "  return result;\n");
  define(math, "always_inline", name, math->parameters, okl_text_string(&body));
  return name;
}

static const char *called_function(const instance *math) {
  ir_emitter *emitter = math->emitter;
  const char *inlined = inlined_function(math), *name = ir_format(emitter, "%s_call", inlined);
  if (okl_first_use(emitter->printer, name))
    define(math, "noinline, const", name, math->parameters,
           ir_format(emitter, "  return %s(%s);\n", inlined, math->arguments));
  return name;
}

const char *okl_ir_call_recipe(ir_emitter *emitter, const ir_value *value, const char *const *arguments) {
  const char *real = okl_ir_vector_type(emitter, value->type);
  bool binary = value->operand_count == 2;
  instance math = {.emitter = emitter,
                   .call = value,
                   .recipe = okl_math_recipe_named(value->builtin->name),
                   .real = real,
                   .bits = okl_ir_vector_type(emitter, value->type == OKL_F32 ? OKL_U32 : OKL_U64),
                   .suffix = real + strlen("okl_"),
                   .parameters = binary ? ir_format(emitter, "%s x, %s y", real, real)
                                        : ir_format(emitter, "%s x", real),
                   .arguments = binary ? "x, y" : "x"};
  math.mad = multiply_add(&math);
  emitter->recipe_instructions += math.recipe->instructions;
  return ir_format(emitter, "%s(%s)",
                   emitter->recipe_instructions > MOST_INLINED ? called_function(&math)
                                                               : inlined_function(&math),
                   okl_list_text(emitter->printer, arguments, value->operand_count));
}
