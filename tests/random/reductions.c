/* @reduce statements. Their targets are unsigned and their operators commute, so any order gives one result.
 */
#include "tests/random/generator.h"

enum { COMPOUND_FORMS = 5, FUNCTION_FORM = COMPOUND_FORMS + 2 };

void choose_totals(generator *g) {
  const element *type = g->totals.element = &g->scalars[chance(g, 50) ? OKL_U32 : OKL_U64];
  for (int i = 0; i <= TOTALS; ++i) g->totals.forms[i] = chance(g, 30) ? 0 : between(g, 0, FUNCTION_FORM);
  /* This is (1 + 2a)(1 + 2b), halved. */
  append(g, &g->file_scope, "static $s join_$d($s a, $s b) { return a + b + 2 * a * b; }\n", type->name,
         (int)g->program->seed, type->name, type->name);
}

static code reduce_into(generator *g, code target, int form, expression value) {
  static const char *const signs[COMPOUND_FORMS] = {"+", "^", "|", "&", "*"};
  if (form == FUNCTION_FORM)
    return compose(g, "`@reduce(0) ``$c = join_$d($c, $x);\n", target, (int)g->program->seed, target, value);
  if (form >= COMPOUND_FORMS)
    return compose(g, "`@reduce ``$c = $s``_$d`($c, $x);\n", target, form == COMPOUND_FORMS ? "min" : "max",
                   (int)value.type, target, value);
  const char *sign = form == 0 && chance(g, 30) ? "-" : signs[form];
  return compose(g, *sign == '*' ? "`@reduce ``$c $s= $e | 1;\n" : "`@reduce ``$c $s= $x;\n", target, sign,
                 value);
}

static code element_of_block(generator *g) { return compose(g, "totals[$d + $e]", TOTALS, g->grid.block); }

code reduction(generator *g) {
  int which = below(g, g->totals.own ? TOTALS + 2 : TOTALS);
  code target = which < TOTALS    ? compose(g, "totals[$d]", which)
                : which == TOTALS ? element_of_block(g)
                                  : compose(g, "$s", g->totals.own);
  expression value = any_expression(g, 2);
  value = cast(g, value, scalar_of(g->totals.element));
  return reduce_into(g, target, g->totals.forms[which < TOTALS ? which : TOTALS], value);
}

code declare_own_total(generator *g) {
  if (!g->totals.element) return NO_CODE;
  g->totals.own = new_name(g, "own");
  return compose(g, "$s $s = 77;\n", g->totals.element->name, g->totals.own);
}

code store_own_total(generator *g) {
  const char *own = g->totals.own;
  g->totals.own = NULL;
  return own ? compose(g, "$c ^= $s;\n", element_of_block(g), own) : NO_CODE;
}
