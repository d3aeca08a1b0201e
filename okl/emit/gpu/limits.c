/* Refuses the device code that a dialect cannot express, where one look at a node or a declaration tells. */
#include "okl/emit/gpu/target.h"
#include "okl/source.h"
#include "okl/tree/build.h"

/* ---- double. It is reported once, since one change usually mends every use. ---- */

static bool is_made_of_double(const okl_type *type) {
  while (type->base) type = type->base;
  if (okl_is_built_in_record(type)) type = type->record->members.items->type;
  return type->kind == OKL_TYPE_SCALAR && type->scalar == OKL_F64;
}

/* A constant that is made from doubles, but is not one, needs none on the device. */
static void fold_doubles(okl_unit *unit, okl_node *node) {
  bool takes_double = false;
  okl_each_child (child, node) {
    fold_doubles(unit, child);
    takes_double |= child->type && is_made_of_double(child->type);
  }
  okl_value value;
  if (takes_double && node->type && node->type->kind == OKL_TYPE_SCALAR && !is_made_of_double(node->type) &&
      okl_fold_inexact(node, &value))
    okl_replace(node, okl_make_constant(unit, node->type, value, node->location));
}

/* The first of each in the source. */
typedef struct doubles {
  okl_unit *unit;
  okl_location declaration, value;
  const okl_node *literal;
} doubles;

static void note_double(okl_unit *unit, okl_location *first, const okl_type *type, okl_location where) {
  uint32_t position = is_made_of_double(type) ? okl_use_position(unit, where) : 0;
  if (position && (!first->position || position < okl_use_position(unit, *first))) *first = where;
}

static bool find_in_code(okl_node *node, void *context) {
  doubles *found = context;
  if (node->kind == OKL_NODE_DECLARE)
    note_double(found->unit, &found->declaration, node->symbol->type, node->symbol->location);
  if (node->type) note_double(found->unit, &found->value, node->type, node->location);
  if (node->kind == OKL_NODE_CONSTANT && node->spelling && is_made_of_double(node->type) && !found->literal)
    found->literal = node;
  return true;
}

static void search_code(okl_node *code, doubles *found) {
  fold_doubles(found->unit, code);
  okl_walk(code, find_in_code, found);
}

static void search_symbols(const okl_symbols *symbols, doubles *found) {
  okl_each (item, symbols) {
    const okl_symbol *symbol = *item;
    note_double(found->unit, &found->declaration, symbol->type, symbol->location);
    okl_each (parameter, &symbol->parameters)
      note_double(found->unit, &found->declaration, (*parameter)->type, (*parameter)->location);
    if (symbol->definition) search_code(symbol->definition, found);
  }
}

static void refuse_double(okl_gpu *gpu) {
  doubles found = {.unit = gpu->unit};
  okl_each (record, &gpu->records)
    if (!(*record)->is_vector && !(*record)->number)
      okl_each (member, &(*record)->members)
        note_double(gpu->unit, &found.declaration, member->type, member->location);
  search_symbols(&gpu->constants, &found);
  search_symbols(&gpu->helpers, &found);
  okl_each (nest, &gpu->nests) {
    search_symbols(&(*nest)->nest->captures, &found);
    search_code((*nest)->nest->block, &found);
  }
  okl_location where = found.declaration.position ? found.declaration : found.value;
  if (found.literal && !found.declaration.position)
    okl_error(gpu->unit, found.literal->location, "%s has no 'double', and %s is out of the range of 'float'",
              gpu->dialect->name, found.literal->spelling);
  else if (where.position) okl_error(gpu->unit, where, "%s has no 'double'; use 'float'", gpu->dialect->name);
}

/* ---- The rest ---- */

static bool is_missing(const okl_dialect *dialect, const okl_builtin *builtin) {
  if (!dialect->lacks.builtins) return false;
  if (builtin->kind != OKL_BUILTIN_VENDOR) return okl_has_word(dialect->lacks.builtins, builtin->name);
  return okl_find_builtin(builtin->name) && !okl_substitute_for(dialect->calls, builtin->name);
}

static bool check_node(okl_node *node, void *context) {
  const okl_gpu *gpu = context;
  const okl_type *declared = node->kind == OKL_NODE_DECLARE ? node->symbol->type : NULL;
  if (declared && declared->kind == OKL_TYPE_ARRAY && declared->length == OKL_RUN_TIME_LENGTH &&
      !okl_is_sized_at_launch(node->symbol))
    okl_error(gpu->unit, node->location, "on a GPU, the size of the array '%s' must be a constant",
              node->symbol->name->text);
  if (node->kind == OKL_NODE_BUILTIN && is_missing(gpu->dialect, node->builtin))
    okl_error(gpu->unit, node->location, "%s has no '%s'", gpu->dialect->name, node->builtin->name);
  return true;
}

static void check_nodes(okl_gpu *gpu, okl_node *code) { okl_walk(code, check_node, gpu); }

static void refuse_bit_fields(const okl_gpu *gpu) {
  okl_each (record, &gpu->records)
    okl_each (member, &(*record)->members)
      if (member->is_bit_field)
        okl_error(gpu->unit, member->location, "%s has no bit-fields; use masks and shifts",
                  gpu->dialect->name);
}

void okl_check_limits(okl_gpu *gpu) {
  okl_for_each_body(gpu, check_nodes);
  if (gpu->dialect->lacks.bit_fields) refuse_bit_fields(gpu);
  if (gpu->dialect->lacks.doubles && !gpu->unit->error_count) refuse_double(gpu);
}
