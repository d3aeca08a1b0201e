/* Random statements, for host code, blocks, lanes and helpers alike. */
#include "tests/random/generator.h"

/* These keep a kernel quick, and its sums far from overflow. */
enum { MAX_DEPTH = 4, MAX_TRIPS = 150, LOOP_TRIPS = 5 };

scope enter_scope(generator *g) {
  scope outer = g->scope;
  ++g->scope.depth;
  return outer;
}

code optional(generator *g, code text) {
  int number = g->program->statement_count;
  if (number == MAX_STATEMENTS) return text;
  ++g->program->statement_count;
  return g->omitted && g->omitted[number] ? NO_CODE : text;
}

static code integer_update(generator *g, expression target, expression value) {
  bool wraps = target.type < OKL_I32 || !okl_is_signed(target.type);
  okl_operator op = (okl_operator)between(g, wraps ? OKL_ADD : OKL_DIVIDE, OKL_BIT_XOR);
  if (chance(g, 50) || op == OKL_SHIFT_LEFT) op = wraps ? OKL_ADD : OKL_BIT_XOR;
  if (op == OKL_ADD && target.type != OKL_BOOL && chance(g, 10)) return compose(g, "$e++", target);
  if (op == OKL_DIVIDE || op == OKL_REMAINDER || op == OKL_SHIFT_RIGHT) value = fit(g, value, 1, 5);
  else if (okl_is_real(value.type) || op <= OKL_MULTIPLY)
    value = target.type < OKL_I32 ? fit(g, value, -999, 999) : cast(g, value, target.type);
  return compose(g, "$x $s= $x", target, okl_operator_name(op), value);
}

code update(generator *g, place target, expression value) {
  expression old = value_in(target);
  if (okl_is_real(old.type)) {
    if (chance(g, 15)) return compose(g, PICK_TEXT(g, "$x *= $x", "$x /= $x"), old, value);
    return accumulate(g, old, chance(g, 70) ? OKL_ADD : OKL_SUBTRACT, value);
  }
  if (target.sums) {
    value = fit(g, value, -SUM_STEP, SUM_STEP);
    return compose(g, PICK_TEXT(g, "$x += $x", "$x += $x", "$x += $x", "$x -= $x", "++$x", "$x--"), old,
                   value);
  }
  if (within(range_of(old.type), target.range)) return integer_update(g, old, value);
  return compose(g, "$x = $x", old, fit(g, value, 0, (int)target.range.high));
}

static bool is_writable_before(const generator *g, const variable *v, const void *first) {
  return v < (const variable *)first && is_writable(g, v, NULL);
}

static bool is_writable_output(const generator *g, const variable *v, const void *wanted) {
  return v->is_output && is_writable(g, v, wanted);
}

code observe(generator *g, expression value, int first) {
  variable *target = find_variable(g, is_writable_output, NULL);
  if (!target) target = find_variable(g, is_writable_before, &g->variables[first]);
  if (!target) return NO_CODE;
  return optional(g, compose(g, "$c;\n", update(g, field_of(g, element_of(g, target, 0)), value)));
}

code observe_variables(generator *g, int first) {
  code text = NO_CODE;
  for (variable *v = &g->variables[first]; v < &g->variables[g->scope.end]; ++v)
    if ((!v->was_read || v->rights == PRIVATE) && v->level == g->scope.level && is_readable(g, v, NULL))
      append(g, &text, "$c", observe(g, value_of(g, v, 0), first));
  return text;
}

static code assignment(generator *g) {
  variable *v = find_variable(g, is_writable, NULL);
  if (!v) return compose(g, "(void)0");
  place target = element_of(g, v, 1);
  if (chance(g, 60)) target = field_of(g, target);
  if (is_record(target.element) || chance(g, 45))
    return compose(g, "$c = $c", target.text, value_for(g, target, 2));
  expression value = any_expression(g, 2);
  if (okl_is_real(scalar_of(target.element)) && chance(g, 40))
    value = operate(g, OKL_MULTIPLY, value, any_expression(g, 0));
  return update(g, target, value);
}

static code expression_statement(generator *g) {
  code first = assignment(g);
  if (chance(g, 92)) return compose(g, "$c;\n", first);
  expression test = condition(g, 1);
  if (chance(g, 50)) return compose(g, PICK_TEXT(g, "$e && ($c, 1);\n", "$e || ($c, 0);\n"), test, first);
  return compose(g, "$e ? (void)($c) : (void)($c);\n", test, first, assignment(g));
}

static bool is_tally(const generator *g, const variable *v, const void *wanted) {
  (void)g, (void)wanted;
  return v->rights == TALLY;
}

okl_operator random_tally_op(generator *g, okl_scalar type) {
  return okl_is_real(type) || chance(g, 70) ? OKL_ADD
                                            : PICK(g, okl_operator, OKL_BIT_AND, OKL_BIT_OR, OKL_BIT_XOR);
}

/* One bit, so that many updates still leave something to see. */
static code update_bit(generator *g, place target, okl_operator op) {
  expression bit = operate(g, OKL_SHIFT_LEFT, integer(g, 1), fit(g, integer_expression(g, 1), 0, 30));
  return compose(g, "$c $s= $s$e", target.text, okl_operator_name(op), op == OKL_BIT_AND ? "~" : "", bit);
}

/* Reals take only small whole numbers, whose sum is exact in any order. */
static code tally_update(generator *g, place target, okl_operator op) {
  if (op != OKL_ADD) return update_bit(g, target, op);
  target.sums = true;
  if (!okl_is_real(scalar_of(target.element))) return update(g, target, integer_expression(g, 1));
  expression step = fit(g, integer_expression(g, 1), -2, 2);
  return compose(g, PICK_TEXT(g, "$c += $x", "$c -= $x", "++$c"), target.text, step);
}

code atomic_statement(generator *g) {
  variable *v = find_variable(g, is_tally, NULL);
  if (!v) return expression_statement(g);
  return compose(g, "`@atomic ``$c;\n", tally_update(g, element_of(g, v, 1), v->tally_op));
}

/* The reference ends its loops over lanes at a barrier, so it keeps what lives across one in an array. */
code declare_scalar(generator *g, bool outlives_barrier) {
  variable v = new_variable(g, "v", outlives_barrier ? &g->scalars[random_scalar(g)] : random_element(g));
  code initial;
  if (!is_record(v.element) && chance(g, 35)) {
    okl_scalar type = scalar_of(v.element);
    expression value =
        !okl_is_real(type) && chance(g, 50) ? subscript(g, g->grid.lane_count + 5, 1) : any_expression(g, 2);
    if (!okl_is_real(value.type) && within(value.range, v.range) && !okl_is_real(type)) v.range = value.range;
    v.constant = value.constant, v.fixed = true, v.rights = READ;
    initial = convertible(g, value, type).text;
  } else {
    choose_range(g, &v);
    initial = value_for(g, place_in(&v, v.name), 2);
  }
  code type = compose(g, "$s$s ", v.fixed ? "const " : "", v.element->name);
  if (outlives_barrier) {
    append(g, &g->lane_storage, "``$s $c[$d];\n`", v.element->name, v.name, g->grid.lane_count);
    v.name = compose(g, "$c``[lane]`", v.name);
    type.c = "";
  }
  add_variable(g, v);
  return compose(g, "$c$c = $c;\n", type, v.name, initial);
}

static code declare_array(generator *g) {
  variable v = new_variable(g, "a", &g->scalars[random_scalar(g)]);
  choose_range(g, &v);
  add_dimension(&v, between(g, 2, 5), 0, ANYONE);
  if (chance(g, 20)) add_dimension(&v, between(g, 2, 3), 0, ANYONE);
  code items = NO_CODE;
  for (int i = between(g, 1, v.dimensions[0].length); i > 0; --i)
    append(g, &items, "$c, ", value_for(g, place_in(&v, v.name), 0));
  add_variable(g, v);
  return compose(g, "$s $c$c = {$c};\n", v.element->name, v.name, declared_dimensions(g, &v, 0), items);
}

/* Points at one of two places, or moves under a condition, so that it varies in more than an offset. */
static code declare_pointer(generator *g) {
  bool writes = chance(g, 35);
  variable *target = find_variable(g, writes ? is_writable : is_readable_array, NULL);
  if (!target || g->scope.level != LANE) return declare_array(g);
  variable v = new_variable(g, "p", target->element);
  v.range = target->range, v.sums = target->sums, v.rights = writes ? PRIVATE : READ;
  int length = writes ? 1 : between(g, 1, target->dimensions[0].length);
  add_dimension(&v, length, 0, ANYONE);
  variable *other =
      writes ? find_variable(g, is_writable, v.element) : find_variable(g, is_readable_array, &v);
  if (writes && (!within(other->range, v.range) || !within(v.range, other->range))) other = target;
  code first = writes ? compose(g, "&$c", element_of(g, target, 1).text) : pointer_into(g, target, length, 1);
  code second = writes ? compose(g, "&$c", element_of(g, other, 0).text) : pointer_into(g, other, length, 0);
  expression test = condition(g, 1);
  code text = compose(g, "$s$s *$c = ", writes ? "" : "const ", v.element->name, v.name);
  add_variable(g, v);
  if (chance(g, 50)) return compose(g, "$c$c;\n", text, first);
  if (chance(g, 50)) return compose(g, "$c$e ? $c : $c;\n", text, test, first, second);
  return compose(g, "$c$c;\nif ($x) $c = $c;\n", text, first, test, v.name, second);
}

static code declare_result(generator *g) {
  code call;
  const element *result = call_helper(g, false, 1, &call);
  if (!result) return declare_scalar(g, false);
  return compose(g, "$s $c = $c;\n", result->name, add_variable(g, new_variable(g, "r", result))->name, call);
}

/* NO_CODE if there is nowhere to jump. */
static code jump(generator *g) {
  const scope *s = &g->scope;
  if (s->label && chance(g, 60)) return compose(g, "goto $s;\n", s->label);
  if (s->can_break && chance(g, 55)) return compose(g, "break;\n");
  if (s->can_continue && (!s->helper || chance(g, 60))) return compose(g, "continue;\n");
  if (!s->helper) return NO_CODE;
  const element *result = s->helper->result;
  return compose(g, "return $c;\n",
                 value_for(g, (place){NO_CODE, result, range_of(scalar_of(result)), false}, 1));
}

static code conditional_jump(generator *g) {
  code leave = jump(g);
  return *leave.okl ? compose(g, "if ($x) $c", condition(g, 1), leave) : expression_statement(g);
}

code scoped_statements(generator *g, int count) {
  scope outer = enter_scope(g);
  code text = statements(g, count);
  append(g, &text, "$c", observe_variables(g, outer.end));
  g->scope = outer;
  return text;
}

static code body(generator *g) { return scoped_statements(g, between(g, 1, 3)); }

static code branch(generator *g) {
  code text = body(g);
  return chance(g, 12) ? compose(g, "$c$c", text, optional(g, jump(g))) : text;
}

static code if_statement(generator *g) {
  expression test = condition(g, 2);
  code text = compose(g, "if ($x) {\n$c}", test, branch(g));
  if (chance(g, 15)) return compose(g, "$c else $c", text, if_statement(g));
  return chance(g, 45) ? compose(g, "$c else {\n$c}\n", text, branch(g)) : compose(g, "$c\n", text);
}

/* An `if` that narrows an index, for its body's subscripts to rely on. */
static code guard(generator *g) {
  variable *index = find_index(g);
  range whole = index->range, part = whole;
  if (whole.low == whole.high) return if_statement(g);
  int way = below(g, 4), pivot = between(g, (int)whole.low + 1, (int)whole.high);
  code name = index->name, test;
  if (way == 0) {
    part.low = part.high = chance(g, 70) ? whole.low : pivot;
    test = compose(g, "$c == $d", name, (int)part.low);
  } else if (way == 1) {
    part.low = pivot;
    test = compose(g, "$c >= $d", name, pivot);
  } else if (way == 2) {
    part.high = pivot - 1;
    test = compose(g, PICK_TEXT(g, "$c < $d", "!($c >= $d)"), name, pivot);
  } else {
    part = (range){whole.low + 1, pivot};
    test = compose(g, "$c > $d && $d >= $c", name, (int)whole.low, pivot, name);
  }
  index->range = part;
  code then = branch(g);
  index->range = whole;
  return chance(g, 25) ? compose(g, "if ($c) {\n$c} else {\n$c}\n", test, then, body(g))
                       : compose(g, "if ($c) {\n$c}\n", test, then);
}

static code loop_body(generator *g, const char *index, okl_scalar type, range values) {
  scope outer = g->scope;
  g->scope.can_break = g->scope.can_continue = true;
  g->scope.trips *= LOOP_TRIPS;
  add_index(g, index, type, values);
  code text = body(g);
  g->scope = outer;
  return text;
}

/* As in `for (k = lane; k < n; k += lanes)`. */
static code strided_loop(generator *g, const char *k, okl_scalar type) {
  int end = between(g, 2, (int)g->grid.limit.range.high + 2), step = end / LOOP_TRIPS + between(g, 1, 3);
  expression start = subscript(g, end + 3, 0);
  return compose(g, "for ($s $s = $x; $s < $d; $s += $d) {\n$c}\n", okl_scalar_name(type), k, start, k, end,
                 k, step, loop_body(g, k, type, (range){0, end - 1}));
}

static code loop(generator *g) {
  if (g->scope.trips * LOOP_TRIPS > MAX_TRIPS) return if_statement(g);
  const char *k = new_name(g, "k");
  okl_scalar scalar = PICK(g, okl_scalar, OKL_I32, OKL_I32, OKL_I32, OKL_U32, OKL_I64, OKL_U64);
  int form = below(g, 10);
  if (form == 0) return strided_loop(g, k, scalar);
  expression count = chance(g, 35) ? integer(g, between(g, 1, LOOP_TRIPS)) : subscript(g, LOOP_TRIPS + 1, 2);
  expression test = condition(g, 1);
  int trips = count.range.high > 1 ? (int)count.range.high : 1;
  code start = compose(g, "$s $s", okl_scalar_name(scalar), k);
  code text = loop_body(g, k, scalar, form == 1 ? (range){1, trips} : (range){0, trips - 1});
  switch (form) {
  case 1: return compose(g, "{\n$c = 0;\nwhile (++$s <= $e && $e) {\n$c}\n}\n", start, k, count, test, text);
  case 2: return compose(g, "{\n$c = $x;\nwhile ($s-- > 0) {\n$c}\n}\n", start, count, k, text);
  case 3: return compose(g, "{\n$c = 0;\ndo {\n$c} while (++$s < $e);\n}\n", start, text, k, count);
  case 4: return compose(g, "for ($c = 0;; ++$s) {\nif ($s >= $e) break;\n$c}\n", start, k, k, count, text);
  case 5: return compose(g, "for ($c = 0; $s < $e && $e; $s++) {\n$c}\n", start, k, count, test, k, text);
  case 6:
    return compose(g, "`#pragma unroll\n``for ($c = 0; $s < $d; ++$s) {\n$c}\n", start, k, trips, k, text);
  default: return compose(g, "for ($c = 0; $s < $e; ++$s) {\n$c}\n", start, k, count, k, text);
  }
}

static code switch_statement(generator *g) {
  enum { DEFAULT = 4 };
  int labels[] = {0, 1, 2, 3, DEFAULT};
  shuffle(g, labels, 5);
  code text = compose(g, "switch ($x) {\n", fit(g, integer_expression(g, 1), 0, 4));
  scope outer = g->scope;
  g->scope.can_break = true;
  for (int i = between(g, 1, 3); i >= 0; --i) {
    code label = compose(g, labels[i] == DEFAULT ? "default:" : "case $d:", labels[i]);
    if (i && chance(g, 15)) {
      append(g, &text, "$c\n", label);
    } else {
      code action = scoped_statements(g, 1);
      append(g, &text, "$c {\n$c}$s\n", label, action, chance(g, 65) ? " break;" : "");
    }
  }
  g->scope = outer;
  return compose(g, "$c}\n", text);
}

static code labelled_block(generator *g) {
  const char *outer = g->scope.label, *label = g->scope.label = new_name(g, "skip");
  code first = body(g);
  expression test = condition(g, 1);
  code second = body(g);
  g->scope.label = outer;
  return compose(g, "{\n$cif ($x) goto $s;\n}\n{\n$c}\n$s:;\n", first, test, label, second, label);
}

static code statement(generator *g) {
  typedef code maker(generator *);
  --g->budget;
  if (g->totals.element && g->scope.level != HOST && !g->scope.helper && chance(g, 25))
    return optional(g, reduction(g));
  if (g->scope.level == LANE && !g->scope.helper && chance(g, g->grid.is_plain ? 35 : 8)) return idiom(g);
  if (chance(g, 14)) return declare_scalar(g, false);
  if (chance(g, 13)) return PICK(g, maker *, declare_array, declare_pointer, declare_result)(g);
  if (g->scope.level == BLOCK && !g->scope.helper && chance(g, 50)) return optional(g, phases(g));
  if (g->budget <= 0 || g->scope.depth >= MAX_DEPTH || chance(g, 45))
    return optional(g, PICK(g, maker *, expression_statement, expression_statement, expression_statement,
                            atomic_statement, conditional_jump)(g));
  if (g->scope.helper && chance(g, 20)) return optional(g, labelled_block(g));
  return optional(
      g, PICK(g, maker *, if_statement, if_statement, guard, guard, loop, loop, loop, switch_statement)(g));
}

code statements(generator *g, int count) {
  code text = NO_CODE;
  do append(g, &text, "$c", statement(g));
  while (--count > 0 && g->budget > 0);
  return text;
}
