/* Chooses how a vector's library math is computed: by Clang's element-wise built-ins where the result is
 * exact, by products for small constant powers, and by our own recipes or libmvec for the rest. */
#include "okl/emit/vector/stages.h"

#include <string.h>

/* libmvec's functions, with the minor version of glibc that brought each to x86-64 and to AArch64. */
static const struct {
  const char *name;
  int x86, arm;
} library[] = {{"exp", 22, 38},   {"log", 22, 38},   {"sin", 22, 38},   {"cos", 22, 38},   {"pow", 22, 40},
               {"tan", 35, 39},   {"asin", 35, 39},  {"acos", 35, 39},  {"atan", 35, 39},  {"atan2", 35, 39},
               {"exp2", 35, 39},  {"exp10", 35, 39}, {"expm1", 35, 39}, {"log2", 35, 39},  {"log10", 35, 39},
               {"log1p", 35, 39}, {"sinh", 35, 40},  {"cosh", 35, 40},  {"tanh", 35, 40},  {"asinh", 35, 40},
               {"acosh", 35, 40}, {"atanh", 35, 40}, {"cbrt", 35, 40},  {"hypot", 35, 40}, {"erf", 35, 40},
               {"erfc", 35, 40}};

static const char *const elementwise[] = {"fma",   "sqrt",  "floor", "ceil",
                                          "trunc", "round", "rint",  "copysign"};

static bool is_in_library(const okl_vector_unit *cpu, const char *name) {
  for (size_t i = 0; cpu->math_isa && i < sizeof library / sizeof *library; ++i)
    if (strcmp(library[i].name, name) == 0)
      return cpu->math_version >= (cpu->math_isa == 'n' ? library[i].arm : library[i].x86);
  return false;
}

/* The recipe to use for `value`, or NULL. */
static const okl_math_recipe *choose_recipe(const ir_value *value, const okl_vector_unit *cpu) {
  const char *name = value->builtin->name;
  const okl_math_recipe *recipe = okl_math_recipe_named(name);
  if (!recipe || (recipe->needs_fma && !okl_has_fma(cpu))) return NULL;
  bool has_rival = is_in_library(cpu, name) && value->type != recipe->needed_for;
  return !has_rival || ((recipe->beats_library || value->prefers_recipe) && okl_has_fma(cpu)) ? recipe : NULL;
}

static bool is_elementwise(const char *name) {
  for (size_t i = 0; i < sizeof elementwise / sizeof *elementwise; ++i)
    if (strcmp(elementwise[i], name) == 0) return true;
  return false;
}

/* Whether `value` is a pow whose exponent is a small constant number of halves. */
static bool is_small_power(const ir_value *value, int *halves) {
  enum { MOST_HALVES = 16 }; /* The error grows with the exponent. */
  if (strcmp(value->builtin->name, "pow") != 0 || value->operands[1]->kind != IR_CONSTANT) return false;
  double twice = 2 * okl_convert(value->operands[1]->value, value->type, OKL_F64).f64;
  if (!(twice >= -MOST_HALVES && twice <= MOST_HALVES)) return false;
  *halves = (int)twice;
  return *halves == twice;
}

ir_math_method okl_ir_math_method(const ir_value *value, const okl_vector_unit *cpu) {
  ir_math_method method = {.kind = IR_MATH_BY_LANE};
  if (is_elementwise(value->builtin->name)) method.kind = IR_MATH_ELEMENTWISE;
  else if (is_small_power(value, &method.halves)) method.kind = IR_MATH_POWER;
  else if ((method.recipe = choose_recipe(value, cpu))) method.kind = IR_MATH_RECIPE;
  else if (is_in_library(cpu, value->builtin->name)) method.kind = IR_MATH_LIBRARY;
  return method;
}

int okl_ir_inline_math_cost(const ir_value *value, const okl_vector_unit *cpu) {
  enum { SLOW_INSTRUCTION = 10 }; /* A root or a division. */
  ir_math_method method = okl_ir_math_method(value, cpu);
  switch (method.kind) {
  case IR_MATH_ELEMENTWISE: return 1;
  case IR_MATH_POWER: return 2 + SLOW_INSTRUCTION * ((method.halves % 2 != 0) + 2 * (method.halves < 0));
  case IR_MATH_RECIPE: return method.recipe->instructions;
  default: return 0;
  }
}

static bool is_sine_or_cosine(const ir_value *value) {
  return value->kind == IR_MATH && ir_is_varying(value) &&
         (strcmp(value->builtin->name, "sin") == 0 || strcmp(value->builtin->name, "cos") == 0);
}

/* The sine and the cosine of one argument share most of their recipes. */
void okl_ir_choose_recipes(ir_region *region) {
  okl_map by_argument = {0};
  ir_each_within (value, &region->body) {
    if (!is_sine_or_cosine(value)) continue;
    const void *argument = ir_key(value->operands[0]->shape.fingerprint | 1);
    ir_value *other = okl_map_get(&by_argument, argument);
    if (other && other->list == value->list && strcmp(other->builtin->name, value->builtin->name) != 0)
      other->prefers_recipe = value->prefers_recipe = true;
    okl_map_put(&region->unit->arena, &by_argument, argument, value);
  }
}
