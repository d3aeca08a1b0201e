/* Defines the vector form's scans. A group of lanes is one vector, which Clang cuts into registers. */
#include "okl/emit/cpu/target.h"
#include "okl/passes/collectives/primitives.h"

#include <math.h>

enum { GROUP = OKL_GROUP_LANES };

/* Of the vectors `a` and `b`. */
static const char *combination(okl_scan_operator op, okl_scalar scalar) {
  static const char *const plain[OKL_SCAN_OPERATORS] = {"a + b", "a * b",         "a & b",        "a | b",
                                                        "a ^ b", "b < a ? b : a", "b > a ? b : a"};
  if (op < OKL_SCAN_MIN || !okl_is_real(scalar)) return plain[op];
  return op == OKL_SCAN_MIN ? "(b < a) | (a != a) ? b : a" : "(b > a) | (a != a) ? b : a";
}

static void add_step(okl_text *text, const char *combined, int gap) {
  okl_text_put(text, "    a = __builtin_shufflevector(b, b");
  for (int lane = 0; lane < GROUP; ++lane) okl_text_format(text, ", %d", (lane & -(2 * gap)) + gap - 1);
  okl_text_format(text, ");\n    b = __builtin_shufflevector(b, %s", combined);
  for (int lane = 0; lane < GROUP; ++lane) okl_text_format(text, ", %d", lane & gap ? GROUP + lane : lane);
  okl_text_put(text, ");\n");
}

/* What leaves the bits of any `b` as they are, when it is `a`. */
static okl_value neutral_value(okl_scan_operator op, okl_scalar scalar) {
  if (op == OKL_SCAN_AND) return okl_convert((okl_value){.i = -1}, OKL_I64, scalar);
  double extreme = okl_is_real(scalar) ? NAN : op == OKL_SCAN_MIN ? INFINITY : -INFINITY;
  return okl_convert((okl_value){.f64 = op >= OKL_SCAN_MIN        ? extreme
                                        : op == OKL_SCAN_MULTIPLY ? 1
                                                                  : -0.0},
                     OKL_F64, scalar);
}

static void define_scan(okl_printer *printer, const char *name, okl_scan_operator op, okl_scalar scalar) {
  const char *type = okl_scalar_text(scalar), *combined = combination(op, scalar);
  const char *neutral = okl_constant_text(printer, scalar, neutral_value(op, scalar));
  okl_text *text = &printer->prelude;
  okl_text_format(text,
                  "static inline void %s(%s *values, int count) {\n"
                  "  typedef %s group __attribute__((ext_vector_type(%d), aligned(1), may_alias));\n"
                  "  %s carry = %s;\n"
                  "#pragma nounroll\n"
                  "  for (long first = 0; first < count; first += %d) {\n"
                  "    group a, b = *(group *)(values + first);\n",
                  name, type, type, GROUP, type, neutral, GROUP);
  for (int gap = 1; gap < GROUP; gap *= 2) add_step(text, combined, gap);
  /* The next carry comes from the group's own total, so that it need not wait for the results. */
  okl_text_format(text,
                  "    a = carry;\n"
                  "    *(group *)(values + first) = %s;\n"
                  "    const %s total = b[%d];\n"
                  "    { const %s a = carry, b = total; carry = %s; }\n"
                  "  }\n"
                  "}\n",
                  combined, type, GROUP - 1, type, combined);
}

const char *okl_vector_scan_name(okl_printer *printer, const okl_builtin *builtin, okl_scalar scalar) {
  okl_scan_operator op = 0;
  while (op < OKL_SCAN_OPERATORS && builtin != &okl_vector_scans[op]) ++op;
  if (op == OKL_SCAN_OPERATORS) return NULL;
  const char *name =
      okl_format(&printer->unit->arena, "okl_scan_%s_%s", builtin->name, okl_scalar_suffix(scalar));
  if (okl_first_use(printer, name)) define_scan(printer, name, op, scalar);
  return name;
}
