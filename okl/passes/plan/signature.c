/* Describes a kernel's parameters and entries to the run time. */
#include "okl/passes/plan/planner.h"

#include <string.h>

/* A type that takes more than this to flatten gets no runs, and so accepts any memory. */
enum { MAX_RUNS = 64, MAX_VISITS = 4096 };

typedef struct flattening {
  okl_scalar_run runs[MAX_RUNS];
  int run_count, visits;
  int64_t scalars;
} flattening;

static bool continues(const okl_scalar_run *run, okl_number scalar, int64_t offset) {
  return run->scalar == scalar && run->offset + run->count * okl_number_bytes(scalar) == offset;
}

static bool add_run(flattening *f, okl_number scalar, int64_t count, int64_t offset) {
  if (!f->run_count || !continues(&f->runs[f->run_count - 1], scalar, offset)) {
    if (f->run_count == MAX_RUNS) return false;
    f->runs[f->run_count++] = (okl_scalar_run){scalar, 0, offset};
  }
  f->runs[f->run_count - 1].count += count;
  f->scalars += count;
  return true;
}

static bool flatten(flattening *f, const okl_type *type, int64_t offset);

static bool flatten_array(flattening *f, const okl_type *type, int64_t offset) {
  for (int64_t left = type->length; left > 0; --left) {
    int64_t before = f->scalars;
    if (!flatten(f, type->base, offset) || f->scalars == before) return false;
    offset += okl_size_of(type->base);
    int64_t per_element = f->scalars - before;
    const okl_scalar_run *last = &f->runs[f->run_count - 1];
    if (last->count >= per_element) return add_run(f, last->scalar, (left - 1) * per_element, offset);
  }
  return type->length > 0;
}

static bool flatten(flattening *f, const okl_type *type, int64_t offset) {
  if (++f->visits > MAX_VISITS) return false;
  if (type->kind == OKL_TYPE_SCALAR) return add_run(f, type->scalar, 1, offset);
  if (type->kind == OKL_TYPE_ARRAY) return flatten_array(f, type, offset);
  if (type->kind != OKL_TYPE_RECORD || type->record->is_union) return false;
  if (type->record->number) return add_run(f, type->record->number, 1, offset);
  okl_each (member, &type->record->members)
    if (member->is_bit_field || !flatten(f, member->type, offset + member->offset)) return false;
  return true;
}

static const char *keep_string(okl_unit *unit, const char *string) {
  return okl_arena_copy(unit->kept, string, strlen(string));
}

static okl_parameter describe(okl_unit *unit, const okl_symbol *symbol) {
  const okl_type *type = symbol->type;
  bool is_memory = type->kind == OKL_TYPE_POINTER;
  const okl_type *value = is_memory ? type->base : type;
  okl_parameter parameter = {
      .name = keep_string(unit, symbol->name ? symbol->name->text : ""),
      .type_name = keep_string(unit, okl_type_name(unit, type)),
      .passing = is_memory                ? OKL_PASS_MEMORY
                 : okl_is_aggregate(type) ? OKL_PASS_BYTES
                                          : OKL_PASS_SCALAR,
      .scalar = type->scalar,
      .bytes = (size_t)okl_size_of(value),
      .read_only = is_memory && (okl_element_type(value)->qualifiers & OKL_CONST),
      .is_specialized = symbol->is_specialized,
  };
  flattening f = {0};
  if (flatten(&f, value, 0) && f.run_count) {
    parameter.runs = (void *)okl_arena_copy(unit->kept, f.runs, sizeof *f.runs * (size_t)f.run_count);
    parameter.run_count = f.run_count;
  }
  return parameter;
}

/* A symbol is described once, however many entries take it. */
static const okl_parameter *describe_all(okl_unit *unit, okl_map *described, okl_symbol *const *symbols,
                                         int count) {
  okl_parameter *parameters = okl_arena_array(unit->kept, okl_parameter, count + 1);
  for (int i = 0; i < count; ++i) {
    const okl_parameter *earlier = okl_map_get(described, symbols[i]);
    parameters[i] = earlier ? *earlier : describe(unit, symbols[i]);
    okl_map_put(&unit->arena, described, symbols[i], &parameters[i]);
  }
  return parameters;
}

static const char *entry_symbol(okl_unit *unit, const okl_name *kernel, int number) {
  okl_text symbol = {.arena = &unit->arena};
  for (const char *c = kernel->text; *c; ++c) {
    if (*c == '$' || (unsigned char)*c > 127) okl_text_format(&symbol, "_%02x", (unsigned char)*c);
    else okl_text_add(&symbol, c, 1);
  }
  return okl_format(unit->kept, "okl_%s_%d", okl_text_string(&symbol), number);
}

void okl_describe_kernel(okl_unit *unit, okl_lowered_kernel *kernel) {
  const okl_symbol *function = kernel->function;
  okl_map described = {0};
  okl_entry *entries = okl_arena_array(unit->kept, okl_entry, kernel->nests.count);
  kernel->signature = okl_arena_new(unit->kept, okl_signature);
  *kernel->signature = (okl_signature){
      .name = keep_string(unit, function->name->text),
      .parameters = describe_all(unit, &described, function->parameters.items, function->parameters.count),
      .parameter_count = function->parameters.count,
      .entries = entries,
      .entry_count = kernel->nests.count,
      .workspace_bytes = (size_t)kernel->workspace_bytes,
  };
  for (int i = 0; i < kernel->nests.count; ++i) {
    okl_nest *nest = kernel->nests.items[i];
    nest->entry = &entries[i];
    entries[i].symbol = entry_symbol(unit, function->name, i);
    entries[i].parameters = describe_all(unit, &described, nest->captures.items, nest->captures.count);
    entries[i].parameter_count = nest->captures.count;
    entries[i].shared_size_parameter = nest->sized_arrays.count ? nest->captures.count : 0; /* The last. */
  }
}
