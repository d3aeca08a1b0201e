/* Random expressions. None has a side effect. */
#include "tests/random/generator.h"

okl_scalar random_scalar(generator *g) {
  if (chance(g, 40)) return g->favourite_real;
  return chance(g, 35) ? OKL_I32 : (okl_scalar)below(g, OKL_SCALAR_COUNT);
}

const element *random_element(generator *g) {
  return chance(g, 12) ? &g->records[below(g, 2)] : &g->scalars[random_scalar(g)];
}

static expression literal(generator *g) {
  if (chance(g, 30)) {
    okl_scalar type = chance(g, 80) ? g->favourite_real : OKL_F32;
    return real(g, type, PICK(g, double, 0.1, 0.3, 0.5, 1, 1.7, 2, 3.3, -1, -0.7, 1e-3, 100));
  }
  if (chance(g, 90)) return integer(g, between(g, -2, 9));
  return integer(g, PICK(g, int64_t, 127, 255, 256, -129, 65535, INT32_MAX, -INT32_MAX, 5000000000));
}

static expression leaf(generator *g, int depth) {
  if (chance(g, 15)) return literal(g);
  return value_of(g, find_variable(g, is_readable, NULL), depth);
}

static expression real_expression(generator *g, int depth) {
  expression value = any_expression(g, depth);
  return okl_is_real(value.type) ? value : cast(g, value, g->favourite_real);
}

expression integer_expression(generator *g, int depth) {
  for (int tries = 0; tries < 2; ++tries) {
    expression value = any_expression(g, depth);
    if (!okl_is_real(value.type)) return value;
  }
  if (chance(g, 60)) return value_of(g, find_index(g), 0);
  okl_scalar type = (okl_scalar)below(g, OKL_F32);
  return cast(g, any_expression(g, depth), type);
}

static okl_operator comparison(generator *g) {
  return (okl_operator)between(g, OKL_EQUAL, OKL_GREATER_EQUAL);
}

/* Compares an integer with something inside its range, so that lanes are likely to disagree. */
static expression threshold(generator *g, expression value) {
  if (value.range.high - value.range.low > 1000 || value.range.high > INT32_MAX) value = fit(g, value, 0, 7);
  int pivot = between(g, (int)value.range.low, (int)value.range.high);
  return operate(g, comparison(g), value, integer(g, pivot));
}

static expression simple_condition(generator *g, int depth) {
  if (chance(g, 30)) return threshold(g, value_of(g, find_index(g), 0));
  if (chance(g, 30)) return threshold(g, integer_expression(g, depth));
  expression left = any_expression(g, depth);
  if (chance(g, 15)) return left;
  expression right = any_expression(g, depth - 1);
  return operate(g, comparison(g), left, right);
}

expression condition(generator *g, int depth) {
  if (depth > 0 && chance(g, 25)) {
    expression left = condition(g, depth - 1), right = condition(g, depth - 1);
    return truth(compose(g, PICK_TEXT(g, "$e && $e", "$e || $e", "$e && !$e", "!($e || $e)"), left, right));
  }
  expression test;
  do test = simple_condition(g, depth - 1);
  while (test.constant);
  return test;
}

static expression multiply_add(generator *g, int depth) {
  expression a = real_expression(g, depth), b = any_expression(g, depth - 1), c = any_expression(g, depth);
  expression term = operate(g, OKL_MULTIPLY, a, b);
  if (chance(g, 15)) term = negate(g, term);
  okl_operator op = chance(g, 60) ? OKL_ADD : OKL_SUBTRACT;
  return chance(g, 50) ? operate(g, op, term, c) : operate(g, op, c, term);
}

static expression math(generator *g, int depth) {
  expression x = real_expression(g, depth), result = {.type = x.type, .constant = x.constant};
  const char *suffix = x.type == OKL_F32 ? "f" : "";
  if (chance(g, 20)) {
    expression y = cast(g, any_expression(g, depth), x.type), z = cast(g, leaf(g, 0), x.type);
    result.text = compose(g, "fma``$s`($x, $x, $x)", suffix, x, y, z);
    result.constant = x.constant && y.constant && z.constant;
  } else if (chance(g, 40)) {
    result.text = compose(g, "sqrt``$s`(`abs`fabs$s`($x))", suffix, suffix, x);
  } else {
    const char *name = PICK_TEXT(g, "fabs", "floor", "floor", "ceil", "trunc", "rint", "sqrt");
    result.text = compose(g, "$s``$s`($x)", name, suffix, x);
  }
  return result;
}

static expression integer_unary(generator *g, int depth) {
  expression value = integer_expression(g, depth);
  if (chance(g, 50)) {
    expression result = operate(g, OKL_BIT_XOR, value, integer(g, -1));
    result.text = compose(g, "~$e", value);
    return result;
  }
  value = fit(g, value, -1000000, 1000000);
  if (!okl_is_signed(value.type)) return value;
  expression result = extreme(g, "max", value, negate(g, value));
  result.text.okl = compose(g, "abs($x)", value).okl;
  return result;
}

/* A division that only its condition keeps from a zero divisor. */
static expression guarded_division(generator *g, int depth) {
  expression divisor = integer_expression(g, depth), dividend = integer_expression(g, depth);
  if (divisor.constant || divisor.range.high < 1) return dividend;
  expression test = operate(g, OKL_GREATER, divisor, integer(g, 0));
  if (divisor.range.low < 1) divisor.range.low = 1;
  expression quotient = operate(g, chance(g, 50) ? OKL_DIVIDE : OKL_REMAINDER, dividend, divisor);
  return choose(g, test, quotient, leaf(g, 0));
}

/* A load that only its condition keeps inside the array. */
static expression guarded_load(generator *g, int depth) {
  variable *array = find_variable(g, is_readable_array, NULL);
  expression index = value_of(g, find_index(g), 0);
  if (!array || !okl_is_signed(index.type)) return index;
  int length = array->dimensions[0].length;
  index = operate(g, OKL_ADD, index, integer(g, PICK(g, int, -2, -1, 1, 3, length / 2, length - 2)));
  expression inside = truth(compose(g, "$e >= 0 && $e < $d", index, index, length));
  expression load = value_in(field_of(g, place_in(array, compose(g, "$c[$x]", array->name, index))));
  if (chance(g, 30)) return truth(compose(g, "$x && $e > 1", inside, load));
  return choose(g, inside, load, any_expression(g, depth - 1));
}

static expression pure_call(generator *g, int depth) {
  code call;
  const element *result = call_helper(g, true, depth, &call);
  if (!result) return leaf(g, depth);
  return value_in(field_of(g, (place){call, result, range_of(scalar_of(result)), false}));
}

static expression binary(generator *g, int depth) {
  bool on_bits = chance(g, 35);
  expression left = on_bits ? integer_expression(g, depth) : any_expression(g, depth);
  expression right = on_bits ? integer_expression(g, depth - 1) : any_expression(g, depth);
  if (on_bits) return operate(g, (okl_operator)between(g, OKL_DIVIDE, OKL_BIT_XOR), left, right);
  if (chance(g, 12)) return extreme(g, PICK_TEXT(g, "min", "max"), left, right);
  return operate(
      g, PICK(g, okl_operator, OKL_ADD, OKL_ADD, OKL_SUBTRACT, OKL_MULTIPLY, OKL_MULTIPLY, OKL_DIVIDE), left,
      right);
}

static expression conditional(generator *g, int depth) {
  expression test = condition(g, depth), then = any_expression(g, depth);
  return choose(g, test, then, any_expression(g, depth));
}

static expression conversion(generator *g, int depth) {
  okl_scalar type = (okl_scalar)below(g, OKL_SCALAR_COUNT);
  return cast(g, any_expression(g, depth), type);
}

static expression negation(generator *g, int depth) { return negate(g, any_expression(g, depth)); }

expression any_expression(generator *g, int depth) {
  typedef expression maker(generator *, int);
  if (depth <= 0) return leaf(g, depth);
  maker *make = PICK(g, maker *, leaf, leaf, leaf, leaf, binary, binary, binary, binary, binary, binary,
                     multiply_add, multiply_add, math, integer_unary, guarded_division, guarded_load,
                     pure_call, conditional, conversion, negation, condition);
  return make(g, make == leaf ? depth : depth - 1);
}

static code record_value(generator *g, const element *type, int depth) {
  variable *source = find_variable(g, is_readable, type);
  if (source && chance(g, 70)) {
    code copy = element_of(g, source, depth).text;
    if (chance(g, 80)) return copy;
    expression test = condition(g, 1);
    return compose(g, "$e ? $c : ($c)", test, copy, record_value(g, type, 0));
  }
  code text = compose(g, "($s){", type->name);
  for (int i = 0; i < type->field_count; ++i) {
    expression member = convertible(g, any_expression(g, depth - 1), type->fields[i].scalar);
    append(g, &text, "$s$x", i ? ", " : "", member);
  }
  return compose(g, "$c}", text);
}

code value_for(generator *g, place target, int depth) {
  if (is_record(target.element)) return record_value(g, target.element, depth);
  okl_scalar type = scalar_of(target.element);
  if (target.sums) return fit(g, integer_expression(g, depth), -SUM_START, SUM_START).text;
  if (!within(range_of(type), target.range)) return subscript(g, (int)target.range.high + 1, depth).text;
  bool wants_integer = !okl_is_real(type) && chance(g, 70);
  return convertible(g, wants_integer ? integer_expression(g, depth) : any_expression(g, depth), type).text;
}
