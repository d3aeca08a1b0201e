/* Gives a parallel region its own copies of variables from outside it. */
#include "okl/passes/flow.h"
#include "okl/passes/rewrite.h"

void okl_plan_copy(okl_unit *unit, okl_region_use *use) {
  const okl_symbol *original = use->variable->symbol;
  use->copy = okl_symbol_like(unit, original, "", original->type);
}

/* The symbol that stands for the variable just outside the region. */
static okl_symbol *outer_symbol(const okl_region_use *use) {
  while (use->enclosing && !use->enclosing->copy) use = use->enclosing;
  return use->enclosing ? use->enclosing->copy : use->variable->symbol;
}

void okl_copy_variables(okl_unit *unit, okl_region *region, const okl_map *sources) {
  okl_map renamed = {0};
  okl_sequence declarations = {0};
  okl_each (entry, &region->uses) {
    const okl_region_use *use = *entry;
    if (!use->copy) continue;
    okl_symbol *original = outer_symbol(use), *source = okl_map_get(sources, original);
    okl_map_put(&unit->arena, &renamed, original, use->copy);
    okl_node *declaration = okl_make_declaration(unit, use->copy, NULL);
    okl_append(&declarations, declaration);
    if (!source && !(use->reads_outside_value && use->variable->first_write_depth < region->depth)) continue;
    okl_node *value = okl_make_variable(unit, source ? source : original, original->location);
    if (original->type->kind != OKL_TYPE_ARRAY) declaration->first_child = value;
    else
      okl_append(&declarations,
                 okl_make_copy(unit, okl_make_variable(unit, use->copy, value->location), value));
  }
  okl_rename(okl_loop_body(region->loop), &renamed);
  okl_prepend(okl_loop_body(region->loop), declarations);
}
