/* For source that people build themselves: a function with the kernel's own name and parameters, which does
 * what the launch plan and the run time do otherwise. */
#include "okl/emit/cpu/target.h"

static const char launch_start[] =
    "\n/* Runs every block of a grid. */\n"
    "static void okl_run_grid(void (*entry)(const okl_value *, const okl_grid *, long, long, void *),\n"
    "    const okl_value *arguments, okl_grid grid, long scratch_bytes, long scratch_per_lane) {\n"
    "  const long blocks = grid.blocks[0] * grid.blocks[1] * grid.blocks[2];\n"
    "  for (int axis = 0; axis < 3; ++axis) {\n"
    "    if (grid.blocks[axis] < 1) return;\n"
    "    if (grid.lanes[axis] < 1) grid.lanes[axis] = 1;\n"
    "  }\n";

static const char serial_run[] = "    entry(arguments, &grid, 0, blocks, scratch);\n";

static const char parallel_run[] =
    "    const long chunk = blocks / 1024 + 1;\n"
    "#pragma omp for schedule(static)\n"
    "    for (long first = 0; first < blocks; first += chunk)\n"
    "      entry(arguments, &grid, first, blocks - first < chunk ? blocks : first + chunk, scratch);\n";

static void require_launcher(okl_printer *printer) {
  if (!okl_first_use(printer, "okl_run_grid")) return;
  bool parallel = printer->unit->request->mode == OKL_MODE_OPENMP;
  okl_text *text = &printer->prelude;
  okl_text_put(text, launch_start);
  okl_text_format(
      text,
      "  scratch_bytes += scratch_per_lane * (grid.lanes[0] + %d) * grid.lanes[1] * grid.lanes[2];\n"
      "%s"
      "  {\n"
      "    char *memory = scratch_bytes ? (char *)__builtin_malloc(scratch_bytes + %d) : (char *)0;\n"
      "    if (scratch_bytes && !memory) __builtin_abort();\n"
      "    char *scratch = memory ? memory + -(unsigned long)memory %% %d : memory;\n"
      "%s"
      "    __builtin_free(memory);\n"
      "  }\n"
      "}\n",
      OKL_ROW_PADDING - 1, parallel ? "#pragma omp parallel\n" : "", OKL_CACHE_LINE, OKL_CACHE_LINE,
      parallel ? parallel_run : serial_run);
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

static const char *extents_text(okl_printer *printer, okl_node *const extents[3]) {
  const char *texts[3];
  for (int axis = 0; axis < 3; ++axis) texts[axis] = extent_text(printer, extents[axis]);
  return okl_format(&printer->unit->arena, "{%s, %s, %s}", texts[0], texts[1], texts[2]);
}

void okl_print_launch(okl_printer *printer, const okl_nest *nest) {
  const okl_entry *entry = nest->entry;
  require_launcher(printer);
  OKL_LIST(const char *) arguments = {0};
  okl_each (capture, &nest->captures)
    okl_push(&printer->unit->arena, &arguments, argument_text(printer, *capture));
  okl_node *counts[3] = {0};
  for (int level = 0; level < nest->outer_count; ++level)
    counts[nest->outer[level]->loop->axis] = nest->outer[level]->first_child;

  okl_print_line(printer, "{");
  ++printer->indent;
  okl_print_line(printer, "const okl_value okl_arguments[] = {%s};",
                 arguments.count ? okl_list_text(printer, arguments.items, arguments.count) : "{0}");
  const char *blocks = extents_text(printer, counts);
  okl_print_line(printer, "const okl_grid okl_shape = {%s, %s};", blocks, extents_text(printer, nest->lanes));
  okl_print_line(printer, "okl_run_grid(%s, okl_arguments, okl_shape, %zu, %zu);", entry->symbol,
                 entry->scratch_bytes, entry->scratch_per_lane);
  --printer->indent;
  okl_print_line(printer, "}");
}

void okl_print_callable(okl_printer *printer, okl_lowered_kernel *kernel) {
  okl_cpu_target *target = printer->target;
  okl_each (nest, &kernel->nests) {
    okl_map_put(&printer->unit->arena, &target->nests, (*nest)->root, *nest);
    (*nest)->root->comments = NULL; /* They went with the block. */
  }
  target->exclusion = OKL_ONE_THREAD;
  okl_print_function(printer, "", kernel->function);
}
