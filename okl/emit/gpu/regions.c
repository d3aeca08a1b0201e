/* Follows pointers to the regions that they may point into, regardless of the order of statements. */
#include "okl/emit/gpu/regions.h"

enum { REGION_BITS = 64 };
static const okl_regions unrestricted = 1;

typedef struct variable {
  okl_regions home;     /* Of a SHARED. */
  okl_regions pointees; /* Of a pointer. */
  bool is_exposed;      /* Its address is taken, so it counts as stored. */
} variable;

static variable *variable_for(okl_memory_map *map, const okl_symbol *symbol) {
  return okl_map_record(&map->unit->arena, &map->variables, symbol, sizeof(variable));
}

static okl_regions new_region(okl_memory_map *map) {
  return (okl_regions)2 << map->count++ % (REGION_BITS - 1);
}

static okl_regions pointees_of(okl_memory_map *map, const okl_node *pointer);

static okl_regions home_of(okl_memory_map *map, const okl_node *lvalue) {
  switch (lvalue->kind) {
  case OKL_NODE_VARIABLE:
    return lvalue->symbol->storage == OKL_STORAGE_SHARED ? variable_for(map, lvalue->symbol)->home : 0;
  case OKL_NODE_MEMBER: return home_of(map, lvalue->first_child);
  case OKL_NODE_INDEX:
  case OKL_NODE_DEREFERENCE: return pointees_of(map, lvalue->first_child);
  default: return 0;
  }
}

static okl_regions pointees_of_children(okl_memory_map *map, const okl_node *node) {
  okl_regions regions = 0;
  okl_each_child (child, node)
    if (okl_is_pointer_type(child->type)) regions |= pointees_of(map, child);
  return regions;
}

static okl_regions pointees_of(okl_memory_map *map, const okl_node *pointer) {
  if (!okl_is_pointer_type(pointer->type)) return map->stored;
  if (okl_takes_address(pointer)) return home_of(map, pointer->first_child);
  switch (pointer->kind) {
  case OKL_NODE_VARIABLE: {
    const variable *known = variable_for(map, pointer->symbol);
    return known->pointees | (known->is_exposed ? map->stored : 0);
  }
  case OKL_NODE_INDEX:
  case OKL_NODE_DEREFERENCE:
  case OKL_NODE_MEMBER:
  case OKL_NODE_LITERAL: return map->stored;
  case OKL_NODE_CALL:
  case OKL_NODE_BUILTIN: return map->stored | pointees_of_children(map, pointer);
  case OKL_NODE_CAST:
    return okl_is_integer_type(pointer->first_child->type) ? ~(okl_regions)0
                                                           : pointees_of_children(map, pointer);
  default: return pointees_of_children(map, pointer);
  }
}

static void grow(okl_memory_map *map, okl_regions *regions, okl_regions more) {
  map->grew |= (more & ~*regions) != 0;
  *regions |= more;
}

/* Whether a call could find or leave a pointer other than those that it is passed. */
static bool handles_stored_pointers(const okl_node *call) {
  okl_each_child (argument, call)
    if (okl_may_hold(okl_is_pointer_type(argument->type) ? argument->type->base : argument->type,
                     okl_is_pointer_type))
      return true;
  return call->type->kind == OKL_TYPE_RECORD && okl_may_hold(call->type, okl_is_pointer_type);
}

static bool follow(okl_node *node, void *context) {
  okl_memory_map *map = context;
  const okl_node *first = node->first_child;
  if (node->kind == OKL_NODE_DECLARE && first && okl_is_pointer_type(node->symbol->type)) {
    grow(map, &variable_for(map, node->symbol)->pointees, pointees_of(map, first));
  } else if (node->kind == OKL_NODE_ASSIGN && okl_is_pointer_type(node->type)) {
    grow(map, first->kind == OKL_NODE_VARIABLE ? &variable_for(map, first->symbol)->pointees : &map->stored,
         pointees_of(map, first->next));
  } else if (node->kind == OKL_NODE_ADDRESS && first->kind == OKL_NODE_VARIABLE &&
             okl_is_pointer_type(first->type)) {
    variable *exposed = variable_for(map, first->symbol);
    map->grew |= !exposed->is_exposed;
    exposed->is_exposed = true;
    grow(map, &map->stored, exposed->pointees);
  } else if (node->kind == OKL_NODE_INITIALIZER || node->kind == OKL_NODE_LITERAL ||
             (node->kind == OKL_NODE_CALL && handles_stored_pointers(node))) {
    okl_each_child (child, node)
      if (child->type && okl_is_pointer_type(child->type)) grow(map, &map->stored, pointees_of(map, child));
  }
  return true;
}

okl_regions okl_regions_of(okl_memory_map *map, const okl_access *access) {
  if (access->variable) return 0;
  if (!access->through)
    return access->node->kind == OKL_NODE_CALL && handles_stored_pointers(access->node) ? map->stored : 0;
  if (access->is_indirect) return map->stored;
  return okl_is_by_call(access) ? pointees_of(map, access->through) : home_of(map, access->through);
}

static void note_write(const okl_access *access, void *context) {
  okl_memory_map *map = context;
  if (access->how & OKL_WRITES) map->written |= okl_regions_of(map, access);
}

okl_memory_map *okl_map_memory(okl_unit *unit, const okl_gpu_nest *nest) {
  okl_node *block = nest->nest->block;
  okl_memory_map *map = okl_arena_new(&unit->arena, okl_memory_map);
  *map = (okl_memory_map){
      .unit = unit, .effects = okl_effects_of(unit, block), .global = unrestricted, .stored = unrestricted};
  okl_each (capture, &nest->nest->captures) {
    if (!okl_is_pointer_type((*capture)->type)) continue;
    bool is_restricted = nest->trusts_restrict && (*capture)->type->qualifiers & OKL_RESTRICT;
    map->global |= variable_for(map, *capture)->pointees = is_restricted ? new_region(map) : unrestricted;
  }
  if (nest->lock) variable_for(map, nest->lock)->pointees = unrestricted;
  okl_each (shared, &nest->shared) {
    okl_regions home = variable_for(map, *shared)->home = new_region(map);
    if ((*shared)->is_made_shared) map->made_shared |= home;
  }
  do {
    map->grew = false;
    okl_walk(block, follow, map);
  } while (map->grew);
  okl_visit_accesses(map->effects, block, note_write, map);
  return map;
}
