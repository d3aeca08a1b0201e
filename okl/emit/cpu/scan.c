/* Defines the vector form's scans. A group of lanes is one vector, which Clang cuts into registers. */
#include "okl/emit/cpu/target.h"
#include "okl/passes/collectives/primitives.h"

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

static void define_scan(okl_text *text, const char *name, okl_scan_operator op, okl_scalar scalar) {
  const char *type = okl_scalar_text(scalar), *combined = combination(op, scalar);
  okl_text_format(text,
                  "static inline void %s(%s *values, int count) {\n"
                  "  typedef %s group __attribute__((ext_vector_type(%d), aligned(1), may_alias));\n"
                  "  group carry = 0;\n"
                  "  for (long first = 0; first < count; first += %d) {\n"
                  "    group a, b = *(group *)(values + first);\n",
                  name, type, type, GROUP, GROUP);
  for (int gap = 1; gap < GROUP; gap *= 2) add_step(text, combined, gap);
  okl_text_format(text,
                  "    a = carry;\n"
                  "    if (first) b = %s;\n"
                  "    *(group *)(values + first) = b;\n"
                  "    carry = b[%d];\n"
                  "  }\n"
                  "}\n",
                  combined, GROUP - 1);
}

const char *okl_vector_scan_name(okl_printer *printer, const okl_builtin *builtin, okl_scalar scalar) {
  okl_scan_operator op = 0;
  while (op < OKL_SCAN_OPERATORS && builtin != &okl_vector_scans[op]) ++op;
  if (op == OKL_SCAN_OPERATORS) return NULL;
  const char *name =
      okl_format(&printer->unit->arena, "okl_scan_%s_%s", builtin->name, okl_scalar_suffix(scalar));
  if (okl_first_use(printer, name)) define_scan(&printer->prelude, name, op, scalar);
  return name;
}
