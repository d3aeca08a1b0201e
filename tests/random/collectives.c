/* Scans, broadcasts and shuffles. The reference gathers the lanes' values in one nest, and deals out the
 * results. */
#include "tests/random/generator.h"

/* A function for both languages. A scan's order is fixed, so it need not be associative. */
static code new_combiner(generator *g, const element *type) {
  const char *name = okl_format(g->arena, "%s_%u", new_name(g, "combine"), g->program->seed);
  const char *body = is_record(type)                  ? "b.x = a.x; return b;"
                     : okl_is_signed(scalar_of(type)) ? "return (a >> 1) ^ b;"
                                                      : "return a - b;";
  append(g, &g->file_scope, "static $s $s($s a, $s b) { $s }\n", type->name, name, type->name, type->name,
         body);
  return compose(g, "`$s`$s(a, b)`", name, name);
}

/* In OKL the scan's first argument, and in C an expression of `a` and `b`. */
static code operation(generator *g, const element *type) {
  okl_scalar scalar = scalar_of(type);
  if (is_record(type) || scalar < OKL_I32 || chance(g, 20)) return new_combiner(g, type);
  if (chance(g, 25)) {
    const char *name = PICK_TEXT(g, "min", "max");
    return compose(g, "$s``_$d(a, b)`", name, (int)scalar);
  }
  const char *sign = okl_is_real(scalar)     ? PICK_TEXT(g, "+", "+", "*")
                     : okl_is_signed(scalar) ? PICK_TEXT(g, "&", "|", "^")
                                             : PICK_TEXT(g, "+", "+", "*", "&", "|", "^");
  return compose(g, "``a `$s`` b`", sign);
}

/* The reference's lines that scan `values` in place. */
static const char *scan_in_order(generator *g, const element *type, code op) {
  const char *step =
      okl_format(g->arena, "{ %s a = values[from], b = values[k]; values[k] = %s; }", type->name, op.c);
  return okl_format(g->arena,
                    "for (int gap = 1; gap < 32; gap *= 2)\n"
                    "for (int k = 0, from; k < count; ++k) if (from = k / gap * gap - 1, k & gap) %s\n"
                    "for (int k = 32, from; from = k / 32 * 32 - 1, k < count; ++k) %s\n",
                    step, step);
}

typedef struct collective {
  code call;          /* In C, the result for lane `k`. */
  const char *gather; /* What else the reference does in each lane, */
  const char *work;   /* and between the two nests. */
} collective;

static collective scan(generator *g, place own, code value) {
  code op = operation(g, own.element);
  collective made = {compose(g, "`@inclusive_scan($c, $c)`values[k]`", op, value), "",
                     scan_in_order(g, own.element, op)};
  if (chance(g, 50)) return made;
  code start = value_for(g, own, 1);
  const char *type = own.element->name;
  made.gather = okl_format(g->arena, "starts[count] = %s;\n", start.c);
  made.work = okl_format(
      g->arena,
      "%sfor (int k = 1; k < count; ++k) { %s a = starts[k], b = values[k - 1]; starts[k] = %s; }\n",
      made.work, type, op.c);
  made.call = compose(g, "`@exclusive_scan($c, $c, $c)`starts[k]`", op, value, start);
  return made;
}

static collective exchange(generator *g, code value) {
  bool is_broadcast = chance(g, 40);
  expression source = !is_broadcast   ? subscript(g, g->grid.lane_count + 3, 1)
                      : chance(g, 30) ? g->grid.divisor
                                      : integer(g, between(g, -1, g->grid.lane_count));
  const char *format =
      is_broadcast
          ? "`@broadcast($c, $x)`values[sources[k] < 0 ? 0 : sources[k] < count ? sources[k] : count - 1]`"
          : "`@shuffle($c, $x)`values[sources[k] < count ? sources[k] : k]`";
  return (collective){compose(g, format, value, source),
                      okl_format(g->arena, "sources[count] = %s;\n", source.text.c), ""};
}

code declare_collective(generator *g, code closing) {
  variable v = new_variable(g, "c", random_element(g));
  if (!is_record(v.element) && scalar_of(v.element) == OKL_BOOL)
    v = new_variable(g, "c", &g->scalars[OKL_U32]);
  const char *type = v.element->name;
  int lanes = g->grid.lane_count;
  place own = place_in(&v, v.name);
  code value = value_for(g, own, 2);
  if (!is_record(v.element)) value = compose(g, "($s)($c)", type, value);
  collective made = chance(g, 60) ? scan(g, own, value) : exchange(g, value);
  append(g, &g->lane_storage, "``$s $c[$d];\n`", type, v.name, lanes);
  code text = compose(g,
                      "`$s $c = $c;\n`{\n$s values[$d], starts[$d];\nint count = 0, lanes[$d], sources[$d];\n"
                      "$cvalues[count] = $c;\n$slanes[count++] = lane;\n$c$s"
                      "for (int k = 0; k < count; ++k) $c[lanes[k]] = $c;\n}\n`",
                      type, v.name, made.call, type, lanes, lanes, lanes, lanes, g->grid.reference_head,
                      value, made.gather, closing, made.work, v.name, made.call);
  v.name = compose(g, "$c``[lane]`", v.name);
  add_variable(g, v);
  return text;
}
