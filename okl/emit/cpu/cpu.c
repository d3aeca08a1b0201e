/* The CPU lowering's hooks, and the order of its source. */
#include "okl/emit/cpu/target.h"

enum { MOST_UNROLLED = 65534 }; /* gcc's limit. */

static const char opening[] = "#ifdef __cplusplus\n"
                              "extern \"C\" {\n"
                              "#else\n"
                              "#define bool _Bool\n"
                              "#endif\n\n";

static const char closing[] = "\n#ifdef __cplusplus\n"
                              "}\n"
                              "#endif\n";

/* The run time passes -ffp-contract=off instead. */
static const char no_contraction[] =
    "/* Every fused multiply-add is written out; the compiler must add none. */\n"
    "#ifdef __clang__\n"
    "#pragma STDC FP_CONTRACT OFF\n"
    "#else\n"
    "#pragma GCC optimize(\"fp-contract=off\")\n"
    "#endif\n\n";

/* gcc has no pragma for this, and unrolls short constant loops by itself. */
static const char full_unroll[] = "#ifdef __clang__\n"
                                  "#pragma clang diagnostic ignored \"-Wpass-failed\"\n"
                                  "#define okl_unroll _Pragma(\"unroll\")\n"
                                  "#else\n"
                                  "#define okl_unroll\n"
                                  "#endif\n";

static const char *unroll(okl_printer *printer, int count) {
  if (count != OKL_UNROLL_FULLY)
    return okl_format(&printer->unit->arena, "#pragma GCC unroll %d",
                      count < MOST_UNROLLED ? count : MOST_UNROLLED);
  if (okl_first_use(printer, "okl_unroll")) okl_text_put(&printer->prelude, full_unroll);
  return "okl_unroll";
}

static bool print_statement(okl_printer *printer, okl_node *node) {
  okl_cpu_target *target = printer->target;
  if (target->vectorizer && okl_print_vectorized(target->vectorizer, printer, node)) return true;
  const okl_nest *nest = node->kind == OKL_NODE_OUTER ? okl_map_get(&target->nests, node) : NULL;
  if (nest) okl_print_launch(printer, nest);
  else if (node->kind == OKL_NODE_ATOMIC) okl_print_atomic(printer, node);
  else if (node->kind == OKL_NODE_DECLARE) return target->storage && okl_print_block_variable(printer, node);
  else return node->kind == OKL_NODE_BARRIER; /* One loop over the lanes ends before the next begins. */
  return true;
}

static bool is_helper(const okl_symbol *symbol) { return symbol->storage == OKL_STORAGE_FUNCTION; }

static const char *specifiers(okl_printer *printer, const okl_symbol *symbol) {
  if (!is_helper(symbol)) return "static ";
  /* A prototype may stand among the support code, where `inline` hides a function's lines. */
  return okl_marks_lines_for_tools(printer->unit) ? "static __inline " : "static inline ";
}

static const okl_print_hooks hooks = {.statement = print_statement,
                                      .specifiers = specifiers,
                                      .builtin_name = okl_cpu_builtin_name,
                                      .unroll = unroll};

static okl_exclusion stricter(okl_exclusion a, okl_exclusion b) { return a > b ? a : b; }

/* Nests run one after another, so each may have its own exclusion, unless they share helpers that have
 * atomics. Returns what all must then use. */
static okl_exclusion common_exclusion(okl_unit *unit, const okl_program *program) {
  okl_exclusion common = OKL_ONE_THREAD;
  okl_each (symbol, &program->symbols)
    if (is_helper(*symbol) && okl_has_atomics((*symbol)->definition))
      common = stricter(common, okl_exclusion_for(unit, (*symbol)->definition));
  if (common != OKL_LOCK_FREE) return common;
  okl_each (kernel, &program->kernels)
    common = stricter(common, okl_exclusion_for(unit, (*kernel)->function->definition));
  return common;
}

static void set_exclusion(okl_printer *printer, okl_node *code, okl_exclusion exclusion) {
  ((okl_cpu_target *)printer->target)->exclusion = exclusion;
  if (exclusion == OKL_LOCKED) okl_lock_atomics(printer->unit, code);
}

okl_text okl_emit_cpu(okl_unit *unit, okl_program *program, okl_text *explanation) {
  const okl_request *request = unit->request;
  okl_cpu_target target = {0};
  okl_printer *printer = okl_printer_new(unit, &hooks, &target);
  if (request->standalone && !request->fast_math) okl_text_put(&printer->prelude, no_contraction);
  okl_text_put(&printer->prelude, opening);
  if (request->standalone) /* Kernels have the first choice of names. */
    okl_each (kernel, &program->kernels) okl_symbol_text(printer, (*kernel)->function);

  okl_exclusion common = request->launcher ? OKL_ONE_THREAD : common_exclusion(unit, program);
  okl_each (symbol, &program->symbols) {
    if (!is_helper(*symbol)) continue;
    set_exclusion(printer, (*symbol)->definition, common);
    okl_print_function(printer, specifiers(printer, *symbol), *symbol);
  }
  okl_each (kernel, &program->kernels) {
    okl_each (nest, &(*kernel)->nests) {
      set_exclusion(printer, (*nest)->block, stricter(common, okl_exclusion_for(unit, (*nest)->block)));
      if (!request->launcher) okl_print_entry(printer, *nest, explanation);
    }
    if (request->standalone) okl_print_callable(printer, *kernel);
  }

  okl_text source = {.arena = &unit->arena};
  okl_add_support(unit, &source, okl_text_string(&printer->prelude));
  if (okl_marks_lines_for_tools(unit)) okl_add_pinned(&source, okl_text_string(&printer->out));
  else okl_text_add(&source, printer->out.bytes, (size_t)printer->out.length);
  okl_text_put(&source, closing);
  return source;
}
