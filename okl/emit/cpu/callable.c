/* For source that people build themselves: a function with the kernel's own name and parameters, which does
 * what the launch plan and the run time do otherwise. */
#include "okl/emit/cpu/target.h"
#include "okl/passes/rewrite.h"

static const char launcher_start[] =
    "(void (*entry)(const okl_value *, const okl_grid *, long, long, void *, long),\n"
    "    const okl_value *arguments, okl_grid grid";

static const char grid_check[] = ") {\n"
                                 "  for (int axis = 0; axis < 3; ++axis) {\n"
                                 "    if (grid.blocks[axis] < 1) return;\n"
                                 "    if (grid.lanes[axis] < 1) grid.lanes[axis] = 1;\n"
                                 "  }\n"
                                 "  const long blocks = grid.blocks[0] * grid.blocks[1] * grid.blocks[2];\n";

static const char device_launcher[] =
    "\n/* Runs a function of the device's source: none of it if some count of blocks is below 1, and\n"
    " * otherwise with at least one lane on each axis. */\n"
    "void okl_launch_entry(const char *name, const okl_value *arguments, okl_grid grid);\n";

static void add_run(okl_text *text, const char *indent, const char *pragma, const char *scratch) {
  if (!pragma) {
    okl_text_format(text, "%sentry(arguments, &grid, 0, blocks, %s, 0);\n", indent, scratch);
    return;
  }
  okl_text_format(text, "%sconst long chunk = blocks / 1024 + 1;\n", indent);
  okl_text_format(text, "#pragma omp %s schedule(static)\n", pragma);
  okl_text_format(text, "%sfor (long first = 0; first < blocks; first += chunk)\n", indent);
  okl_text_format(
      text, "%s  entry(arguments, &grid, first, blocks - first < chunk ? blocks : first + chunk, %s, 0);\n",
      indent, scratch);
}

static void add_run_with_scratch(okl_text *text, bool parallel) {
  okl_text_format(text,
                  "  bytes += bytes_per_lane * (grid.lanes[0] + %d) * grid.lanes[1] * grid.lanes[2];\n"
                  "%s"
                  "  {\n"
                  "    char *memory = (char *)__builtin_malloc(bytes + %d);\n"
                  "    if (!memory) __builtin_abort();\n"
                  "    char *scratch = memory + -(unsigned long)memory %% %d;\n",
                  OKL_ROW_PADDING - 1, parallel ? "#pragma omp parallel\n" : "", OKL_CACHE_LINE,
                  OKL_CACHE_LINE);
  add_run(text, "    ", parallel ? "for" : NULL, "scratch");
  okl_text_put(text, "    __builtin_free(memory);\n  }\n");
}

/* The function that runs every block of a grid. */
static const char *launcher_name(okl_printer *printer, bool with_scratch) {
  const char *name = with_scratch ? "okl_run_with_scratch" : "okl_run_grid";
  if (!okl_first_use(printer, name)) return name;
  bool parallel = printer->unit->request->mode == OKL_MODE_OPENMP;
  okl_text *text = &printer->prelude;
  okl_text_format(text, "\nstatic void %s%s%s%s", name, launcher_start,
                  with_scratch ? ", long bytes, long bytes_per_lane" : "", grid_check);
  if (with_scratch) add_run_with_scratch(text, parallel);
  else add_run(text, "  ", parallel ? "parallel for" : NULL, "0");
  okl_text_put(text, "}\n");
  return name;
}

static const char *argument_text(okl_printer *printer, const okl_symbol *symbol) {
  const okl_type *type = symbol->type;
  const char *conversion = type->kind == OKL_TYPE_POINTER  ? "(void *)"
                           : type->kind != OKL_TYPE_SCALAR ? "(void *)&"
                           : type->scalar == OKL_U64       ? "(long)"
                                                           : "";
  return okl_format(&printer->unit->arena, "{.%s = %s%s}", okl_value_member(type), conversion,
                    okl_symbol_text(printer, symbol));
}

static const char *extent_text(okl_printer *printer, okl_node *extent) {
  if (!extent) return "1";
  if (extent->type->scalar != OKL_U64) return okl_expression_text(printer, extent);
  return okl_format(&printer->unit->arena, "(long)%s", okl_operand_text(printer, extent));
}

static const char *extents_text(okl_printer *printer, okl_node *const extents[OKL_AXES]) {
  const char *texts[OKL_AXES];
  for (int axis = 0; axis < OKL_AXES; ++axis) texts[axis] = extent_text(printer, extents[axis]);
  return okl_format(&printer->unit->arena, "{%s, %s, %s}", texts[0], texts[1], texts[2]);
}

static void print_run(okl_printer *printer, const okl_entry *entry) {
  okl_arena *arena = &printer->unit->arena;
  int sized = entry->shared_size_parameter;
  bool with_scratch = entry->scratch_bytes || entry->scratch_per_lane || sized;
  const char *sizes = okl_format(arena, ", %zu%s, %zu", entry->scratch_bytes,
                                 sized ? okl_format(arena, " + okl_arguments[%d].i", sized - 1) : "",
                                 entry->scratch_per_lane);
  okl_print_line(printer, "%s(%s, okl_arguments, okl_shape%s);", launcher_name(printer, with_scratch),
                 entry->symbol, with_scratch ? sizes : "");
}

static void print_device_run(okl_printer *printer, const okl_entry *entry) {
  okl_require_interface(printer);
  if (okl_first_use(printer, "okl_launch_entry")) okl_text_put(&printer->prelude, device_launcher);
  okl_print_line(printer, "okl_launch_entry(\"%s\", okl_arguments, okl_shape);", entry->symbol);
}

void okl_print_launch(okl_printer *printer, const okl_nest *nest) {
  okl_print_line(printer, "{");
  ++printer->indent;
  okl_each (sized, &nest->sized_arrays) okl_print_statement(printer, sized->end);
  OKL_LIST(const char *) arguments = {0};
  okl_each (capture, &nest->captures)
    okl_push(&printer->unit->arena, &arguments, argument_text(printer, *capture));
  okl_node *counts[OKL_AXES] = {0};
  for (int level = 0; level < nest->outer_count; ++level)
    counts[nest->outer[level]->loop->axis] = nest->outer[level]->first_child;

  okl_print_line(printer, "const okl_value okl_arguments[] = {%s};",
                 arguments.count ? okl_list_text(printer, arguments.items, arguments.count) : "{0}");
  const char *blocks = extents_text(printer, counts);
  okl_print_line(printer, "const okl_grid okl_shape = {%s, %s};", blocks, extents_text(printer, nest->lanes));
  (printer->unit->request->launcher ? print_device_run : print_run)(printer, nest->entry);
  --printer->indent;
  okl_print_line(printer, "}");
}

static const char device_workspace[] =
    "\n/* Returns device memory, with any contents, that only this call's launches use. */\n"
    "char *okl_workspace(long bytes);\n";

/* On a CPU it is the caller's stack. */
static void declare_workspace(okl_printer *printer, okl_lowered_kernel *kernel) {
  okl_unit *unit = printer->unit;
  okl_symbol *workspace = kernel->workspace;
  okl_node *initial = NULL;
  if (unit->request->launcher) {
    if (okl_first_use(printer, "okl_workspace")) okl_text_put(&printer->prelude, device_workspace);
    okl_symbol *call = okl_symbol_like(unit, workspace, "", workspace->type);
    okl_respell_symbol(printer, call,
                       okl_format(&unit->arena, "okl_workspace(%lld)", (long long)kernel->workspace_bytes));
    initial = okl_make_variable(unit, call, call->location);
  } else {
    workspace->type =
        okl_array_of(unit, okl_scalar_type(OKL_I64), kernel->workspace_bytes / (int64_t)sizeof(int64_t));
  }
  okl_node *declaration = okl_make_declaration(unit, workspace, initial);
  okl_prepend(kernel->function->definition, (okl_sequence){declaration, declaration});
}

void okl_print_callable(okl_printer *printer, okl_lowered_kernel *kernel) {
  okl_cpu_target *target = printer->target;
  okl_each (nest, &kernel->nests) {
    okl_map_put(&printer->unit->arena, &target->nests, (*nest)->root, *nest);
    (*nest)->root->comments = NULL; /* They went with the block. */
  }
  if (kernel->workspace) declare_workspace(printer, kernel);
  target->exclusion = OKL_ONE_THREAD;
  okl_print_function(printer, "", kernel->function);
}
