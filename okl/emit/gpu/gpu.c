/* The steps of the GPU lowering in their order, and its hooks for the printer. */
#include "okl/emit/gpu/target.h"
#include "okl/tree/build.h"

#include <string.h>

/* ---- The steps ---- */

static void add_nest(okl_gpu *gpu, const okl_lowered_kernel *kernel, okl_nest *nest) {
  okl_gpu_nest *added = okl_arena_new(&gpu->unit->arena, okl_gpu_nest);
  *added = okl_describe_nest(nest);
  added->kernel = kernel->function;
  okl_push(&gpu->unit->arena, &gpu->nests, added);
}

static void lower(okl_gpu *gpu) {
  okl_unit *unit = gpu->unit;
  okl_survey_device_code(gpu);
  okl_check_limits(gpu);
  if (unit->error_count) return;
  okl_lower_gpu_atomics(gpu);
  if (unit->error_count) return;
  okl_each (nest, &gpu->nests) {
    okl_hoist_shared(gpu, *nest);
    okl_run_effects_once(gpu, *nest);
    okl_place_barriers(unit, *nest);
    okl_distribute_lanes(gpu, *nest);
    okl_lower_gpu_folds(gpu, *nest);
  }
  if (gpu->dialect->lacks.gotos) okl_for_each_body(gpu, okl_remove_gotos);
  if (gpu->dialect->syntax.is_cplusplus) okl_make_cplusplus(gpu);
  if (okl_has_address_spaces(gpu->dialect)) okl_infer_address_spaces(gpu);
  okl_make_portable(gpu);
}

/* ---- Hooks ---- */

static bool print_statement(okl_printer *printer, okl_node *node) {
  const okl_gpu *gpu = printer->target;
  if (node->kind != OKL_NODE_BARRIER) return false;
  okl_print_line(printer, "%s;",
                 gpu->current->shares_global_memory ? gpu->dialect->full_barrier : gpu->dialect->barrier);
  return true;
}

static bool print_expression(okl_printer *printer, okl_node *node) {
  return node->kind == OKL_NODE_BUILTIN && okl_print_gpu_builtin(printer, node);
}

/* Generated code calls the math library by name, so not even a local may hide one of its functions. */
static bool is_math_name(okl_printer *printer, const char *name) {
  size_t stem = strlen(name) - 1;
  return okl_find_builtin(name) ||
         (name[stem] == 'f' && okl_find_builtin(okl_arena_copy(&printer->unit->arena, name, stem)));
}

static bool is_reserved(okl_printer *printer, const char *name) {
  return okl_dialect_reserves(okl_dialect_of(printer), name) || is_math_name(printer, name);
}

static const char *unroll(okl_printer *printer, int count) {
  return count == OKL_UNROLL_FULLY ? "#pragma unroll"
                                   : okl_format(&printer->unit->arena, "#pragma unroll %d", count);
}

static const char *specifiers(okl_printer *printer, const okl_symbol *symbol) {
  okl_gpu *gpu = printer->target;
  if (symbol->storage == OKL_STORAGE_FUNCTION) return gpu->dialect->helper;
  int64_t bytes = okl_size_of(symbol->type);
  if (symbol->type->kind == OKL_TYPE_SCALAR || bytes > gpu->dialect->table_bytes - gpu->table_bytes)
    return gpu->dialect->constant;
  gpu->table_bytes += bytes;
  return gpu->dialect->table;
}

/* ---- The source ---- */

static okl_symbol *spelt_symbol(okl_printer *printer, const char *name, const char *spelling) {
  okl_symbol *symbol = okl_symbol_new(printer->unit, name, okl_scalar_type(OKL_U32), (okl_location){0});
  okl_respell_symbol(printer, symbol, spelling);
  return symbol;
}

static void open_source(okl_printer *printer, const okl_gpu *gpu) {
  const okl_request *request = printer->unit->request;
  const okl_dialect *dialect = gpu->dialect;
  if (request->standalone) okl_text_put(&printer->prelude, dialect->header);
  if (!request->fast_math) okl_text_put(&printer->prelude, dialect->no_contraction);
  else if (gpu->hides_negations) /* Or the compiler would find the -a in (b - a) - b. */
    okl_text_put(&printer->prelude, "#pragma clang fp reassociate(off)\n");
  okl_text_put(&printer->prelude, dialect->opening);
}

okl_text okl_emit_gpu(okl_unit *unit, okl_program *program) {
  okl_gpu gpu = {.unit = unit, .dialect = okl_dialect_for(unit->request->mode)};
  const okl_print_hooks hooks = {.statement = print_statement,
                                 .expression = print_expression,
                                 .is_reserved = is_reserved,
                                 .builtin_name = okl_gpu_builtin_name,
                                 .unroll = unroll,
                                 .specifiers = specifiers,
                                 .syntax = gpu.dialect->syntax};
  okl_printer *printer = okl_printer_new(unit, &hooks, &gpu);
  for (int axis = 0; axis < OKL_AXES; ++axis) {
    gpu.lane_id[axis] = spelt_symbol(printer, "okl_lane", gpu.dialect->lane_id[axis]);
    gpu.lane_count[axis] = spelt_symbol(printer, "okl_lanes", gpu.dialect->lane_count[axis]);
  }
  okl_each (kernel, &program->kernels)
    okl_each (nest, &(*kernel)->nests) add_nest(&gpu, *kernel, *nest);
  lower(&gpu);
  if (unit->error_count) return printer->out;

  open_source(printer, &gpu);
  okl_each (helper, &gpu.helpers) okl_print_function(printer, gpu.dialect->helper, *helper);
  okl_each (nest, &gpu.nests) okl_print_gpu_entry(printer, *nest);
  okl_text source = printer->prelude;
  okl_text_add(&source, printer->out.bytes, (size_t)printer->out.length);
  okl_text_put(&source, gpu.dialect->closing);
  return source;
}
