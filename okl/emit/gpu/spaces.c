/* Infers the address spaces. Pointers that exchange values are unified, as types are in ML. A helper is
 * solved once, and each call takes fresh copies of its unknowns; the helper is then copied for each set of
 * values that its calls give them. Struct members and constants have one answer for the whole program. */
#include "okl/emit/gpu/target.h"
#include "okl/tree/build.h"

#include <string.h>

enum { MOST_COPIES = 1 << 16 };

/* An unknown address space, in a union-find forest. */
typedef struct space {
  struct space *parent;
  unsigned choices;    /* OKL_IN_ bits: the memories that it must reach. */
  okl_location origin; /* Of the first of them. */
  bool is_fixed;       /* It is the same in every copy of a helper. */
  int position;        /* Among its helper's unknowns, from 1; else 0. */
} space;

/* The spaces of a pointer type: that of its pointee, then those of the pointer stored there, if any. An array
 * has the shape of its elements, and any other type has none. */
typedef struct shape {
  space *space;
  struct shape *inner;
} shape;

typedef OKL_LIST(space *) spaces;

typedef struct variant {
  const unsigned *choices; /* For each of the helper's unknowns. */
  okl_symbol *symbol;
} variant;

typedef struct helper {
  spaces unknowns; /* Of its parameters and result. */
  OKL_LIST(variant) copies;
} helper;

typedef struct solver {
  okl_gpu *gpu;
  okl_unit *unit;
  okl_map shapes; /* Of symbols, members and expressions. A function's is that of its result. */
  okl_map helpers;
  okl_map calls;              /* For each, what stands for its helper's unknowns. */
  okl_map arguments;          /* A set: the pointers that entries take. */
  const okl_symbol *function; /* The one in hand. */
} solver;

/* ---- Unification ---- */

static space *root_of(space *at) {
  for (; at->parent; at = at->parent)
    if (at->parent->parent) at->parent = at->parent->parent;
  return at;
}

static shape *new_level(solver *state, unsigned choices, okl_location origin, shape *inner) {
  shape *level = okl_arena_new(&state->unit->arena, shape);
  *level = (shape){okl_arena_new(&state->unit->arena, space), inner};
  *level->space = (space){.choices = choices, .origin = origin};
  return level;
}

static shape *new_shape(solver *state, const okl_type *type, okl_location origin) {
  type = okl_element_type(type);
  if (!okl_is_pointer_type(type)) return NULL;
  return new_level(state, type->qualifiers & OKL_GLOBAL_POINTER ? OKL_IN_GLOBAL : 0, origin,
                   new_shape(state, type->base, origin));
}

static const char *memory_name(unsigned choices) {
  return choices & OKL_IN_CONSTANT ? "constant data"
         : choices & OKL_IN_GLOBAL ? "global memory"
         : choices & OKL_IN_SHARED ? "@shared memory"
                                   : "a lane's own variable";
}

static void report_mixture(solver *state, const space *a, const space *b, okl_location at) {
  const char *first = memory_name(a->choices), *second = memory_name(b->choices);
  okl_error(state->unit, at,
            "in %s, one pointer cannot point both to %s and to %s; use a separate pointer for each",
            state->gpu->dialect->name, first, second);
  okl_note(state->unit, a->origin, "it gets %s from here", first);
  okl_note(state->unit, b->origin, "it gets %s from here", second);
}

static void unify(solver *state, const shape *left, const shape *right, okl_location at) {
  for (; left && right; left = left->inner, right = right->inner) {
    space *a = root_of(left->space), *b = root_of(right->space);
    if (a == b) continue;
    bool may_mix = state->unit->request->generic_pointers && !((a->choices | b->choices) & OKL_IN_CONSTANT);
    if (a->choices && b->choices && a->choices != b->choices && !may_mix) {
      report_mixture(state, a, b, at);
      return;
    }
    if (!a->choices) a->origin = b->origin;
    a->choices |= b->choices;
    a->is_fixed |= b->is_fixed;
    b->parent = a;
  }
}

/* ---- Constraints ---- */

static shape *declared_shape(solver *state, const void *thing, const okl_type *type, okl_location origin,
                             bool is_fixed) {
  if (!okl_is_pointer_type(okl_element_type(type))) return NULL;
  shape *found = okl_map_get(&state->shapes, thing);
  if (found) return found;
  found = new_shape(state, type, origin);
  for (shape *level = found; level; level = level->inner) level->space->is_fixed = is_fixed;
  okl_map_put(&state->unit->arena, &state->shapes, thing, found);
  return found;
}

static shape *shape_of_symbol(solver *state, const okl_symbol *symbol) {
  const okl_type *type = symbol->storage == OKL_STORAGE_FUNCTION ? symbol->type->base : symbol->type;
  return declared_shape(state, symbol, type, symbol->location, symbol->storage == OKL_STORAGE_CONSTANT);
}

static shape *shape_of_member(solver *state, const okl_member *member) {
  return declared_shape(state, member, member->type, member->location, true);
}

static shape *solve(solver *state, okl_node *node);

static bool is_argument(const solver *state, const okl_symbol *symbol) {
  return okl_map_get(&state->arguments, symbol);
}

/* The shape of a pointer to `node`. */
static shape *solve_address(solver *state, okl_node *node) {
  okl_node *first = node->first_child;
  if (node->kind == OKL_NODE_INDEX) solve(state, first->next);
  if (node->kind == OKL_NODE_INDEX || node->kind == OKL_NODE_DEREFERENCE) return solve(state, first);
  if (node->kind == OKL_NODE_MEMBER) {
    shape *level = okl_arena_new(&state->unit->arena, shape);
    *level = (shape){solve_address(state, first)->space, shape_of_member(state, node->member)};
    return level;
  }
  if (node->kind == OKL_NODE_STRING) return new_level(state, OKL_IN_CONSTANT, node->location, NULL);
  if (node->kind != OKL_NODE_VARIABLE)
    return new_level(state, OKL_IN_PRIVATE, node->location, solve(state, node));
  okl_storage storage = node->symbol->storage;
  unsigned home = storage == OKL_STORAGE_SHARED     ? OKL_IN_SHARED
                  : storage == OKL_STORAGE_CONSTANT ? OKL_IN_CONSTANT
                                                    : OKL_IN_PRIVATE;
  return new_level(state, home, node->location, shape_of_symbol(state, node->symbol));
}

/* A shape of a helper's signature, as one call sees it. */
static shape *instantiate(solver *state, const shape *general, space **unknowns) {
  if (!general) return NULL;
  space *root = root_of(general->space);
  shape *level = new_level(state, root->choices, root->origin, instantiate(state, general->inner, unknowns));
  if (root->position) level->space = unknowns[root->position - 1];
  else if (root->is_fixed) level->space = root;
  return level;
}

static shape *solve_call(solver *state, okl_node *call) {
  okl_arena *arena = &state->unit->arena;
  const okl_symbol *function = call->first_child->symbol;
  const helper *callee = okl_map_get(&state->helpers, function);
  space **unknowns = okl_arena_array(arena, space *, callee->unknowns.count + 1);
  for (int i = 0; i < callee->unknowns.count; ++i) {
    const space *general = callee->unknowns.items[i];
    unknowns[i] = new_level(state, general->choices, general->origin, NULL)->space;
  }
  okl_map_put(arena, &state->calls, call, unknowns);
  okl_symbol *const *parameter = function->parameters.items;
  for (okl_node *argument = call->first_child->next; argument; argument = argument->next, ++parameter)
    unify(state, instantiate(state, shape_of_symbol(state, *parameter), unknowns), solve(state, argument),
          argument->location);
  return instantiate(state, shape_of_symbol(state, function), unknowns);
}

static void solve_members(solver *state, okl_node *initializer) {
  const okl_record *record = initializer->type->record;
  const okl_member *member = record->is_union ? initializer->member : record->members.items;
  okl_each_child (value, initializer) {
    if (value->kind == OKL_NODE_GAP) member += value->value.i;
    else unify(state, shape_of_member(state, member++), solve(state, value), value->location);
  }
}

/* For a node whose operands, and itself, all point to one memory if they are pointers. */
static shape *solve_alike(solver *state, okl_node *node, okl_node *operands) {
  shape *own = new_shape(state, node->type, node->location), *common = own;
  for (okl_node *operand = operands; operand; operand = operand->next) {
    shape *next = solve(state, operand);
    unify(state, common, next, operand->location);
    if (!common) common = next;
  }
  return own;
}

static shape *solve_expression(solver *state, okl_node *node) {
  okl_node *first = node->first_child;
  switch (node->kind) {
  case OKL_NODE_VARIABLE:
    if (is_argument(state, node->symbol))
      return new_level(state, OKL_IN_GLOBAL, node->location, shape_of_symbol(state, node->symbol)->inner);
    return shape_of_symbol(state, node->symbol);
  case OKL_NODE_INDEX:
  case OKL_NODE_DEREFERENCE:
  case OKL_NODE_MEMBER: return solve_address(state, node)->inner;
  case OKL_NODE_ADDRESS: return solve_address(state, first);
  case OKL_NODE_CALL: return solve_call(state, node);
  case OKL_NODE_CAST:
    if (first->type->kind != OKL_TYPE_ARRAY) return solve_alike(state, node, first);
    return solve_address(state, first);
  case OKL_NODE_COMMA:
  case OKL_NODE_CONDITIONAL: solve(state, first); return solve_alike(state, node, first->next);
  case OKL_NODE_INITIALIZER:
    if (node->type->kind != OKL_TYPE_RECORD) return solve_alike(state, node, first);
    solve_members(state, node);
    return NULL;
  case OKL_NODE_AND:
  case OKL_NODE_OR:
  case OKL_NODE_BUILTIN:
    okl_each_child (child, node) solve(state, child);
    return new_shape(state, node->type, node->location);
  default: return solve_alike(state, node, first);
  }
}

static shape *solve(solver *state, okl_node *node) {
  okl_node *first = node->first_child;
  if (node->type) {
    shape *found = solve_expression(state, node);
    if (found) okl_map_put(&state->unit->arena, &state->shapes, node, found);
    return found;
  }
  if (node->kind == OKL_NODE_DECLARE && node->symbol->storage == OKL_STORAGE_CONSTANT) return NULL;
  if (first && (node->kind == OKL_NODE_DECLARE || node->kind == OKL_NODE_RETURN))
    unify(state, shape_of_symbol(state, node->kind == OKL_NODE_DECLARE ? node->symbol : state->function),
          solve(state, first), first->location);
  else
    okl_each_child (child, node) solve(state, child);
  return NULL;
}

static void add_unknowns(solver *state, helper *solved, const shape *level) {
  for (; level; level = level->inner) {
    space *root = root_of(level->space);
    if (root->is_fixed || root->position) continue;
    okl_push(&state->unit->arena, &solved->unknowns, root);
    root->position = solved->unknowns.count;
  }
}

static void solve_helper(solver *state, const okl_symbol *function) {
  helper *solved = okl_map_record(&state->unit->arena, &state->helpers, function, sizeof *solved);
  state->function = function;
  solve(state, function->definition);
  add_unknowns(state, solved, shape_of_symbol(state, function));
  okl_each (parameter, &function->parameters) add_unknowns(state, solved, shape_of_symbol(state, *parameter));
}

/* ---- Writing the answers into types ---- */

typedef struct writer {
  solver *state;
  const unsigned *choices; /* For the unknowns of the helper that is being copied. */
  okl_map symbols;         /* Its variables' copies. */
} writer;

/* A pointer that nothing constrains came from global memory, or is always null. */
static unsigned choices_for(const writer *w, space *at) {
  const space *root = root_of(at);
  if (root->position) return w->choices[root->position - 1];
  return root->choices ? root->choices : OKL_IN_GLOBAL;
}

static unsigned qualifier_for(const writer *w, space *at) {
  unsigned choices = choices_for(w, at);
  if (choices & (choices - 1)) return 0; /* The generic space. */
  bool names_private =
      w->state->gpu->dialect->names_private_space || w->state->unit->request->generic_pointers;
  return choices == OKL_IN_PRIVATE && !names_private ? 0 : choices;
}

static const okl_type *with_spaces(const writer *w, const okl_type *type, const shape *level) {
  if (!level || !type->base) return type;
  okl_unit *unit = w->state->unit;
  okl_type *placed = okl_copy_type(unit, type);
  placed->alias = NULL;
  if (type->kind == OKL_TYPE_ARRAY) {
    placed->base = with_spaces(w, type->base, level);
  } else {
    placed->base =
        okl_qualified(unit, with_spaces(w, type->base, level->inner), qualifier_for(w, level->space));
  }
  return placed;
}

static okl_symbol *copy_of_variable(writer *w, okl_symbol *variable) {
  const shape *level = variable->storage != OKL_STORAGE_CONSTANT ? shape_of_symbol(w->state, variable) : NULL;
  if (!level) return variable;
  okl_symbol *own = okl_map_record(&w->state->unit->arena, &w->symbols, variable, sizeof *own);
  if (!own->type) {
    *own = *variable;
    own->type = with_spaces(w, variable->type, level);
  }
  return own;
}

static okl_symbol *copy_of_helper(const writer *caller, const okl_node *call);

/* `copy` is `node`, or a clone of it. */
static void write_spaces(writer *w, const okl_node *node, okl_node *copy) {
  if (node->kind == OKL_NODE_DECLARE && node->symbol->storage == OKL_STORAGE_CONSTANT) return;
  if (node->kind == OKL_NODE_CALL) copy->first_child->symbol = copy_of_helper(w, node);
  if (node->kind == OKL_NODE_DECLARE ||
      (node->kind == OKL_NODE_VARIABLE && node->symbol->storage != OKL_STORAGE_FUNCTION))
    copy->symbol = copy_of_variable(w, node->symbol);
  if (node->type) copy->type = with_spaces(w, node->type, okl_map_get(&w->state->shapes, node));
  okl_node *next = copy->first_child;
  okl_each_child (child, node) {
    write_spaces(w, child, next);
    next = next->next;
  }
}

static okl_symbol *make_copy(solver *state, const okl_symbol *function, const unsigned *choices) {
  okl_unit *unit = state->unit;
  writer w = {state, choices, {0}};
  okl_symbol *own = okl_arena_new(&unit->arena, okl_symbol);
  okl_type *type = okl_copy_type(unit, function->type);
  const okl_type **parameters = okl_arena_array(&unit->arena, const okl_type *, type->parameter_count + 1);
  *own =
      (okl_symbol){function->name, type, function->storage, function->location, .comment = function->comment};
  okl_each (parameter, &function->parameters) {
    okl_symbol *variable = copy_of_variable(&w, *parameter);
    parameters[own->parameters.count] = variable->type;
    okl_push(&unit->arena, &own->parameters, variable);
  }
  type->parameters = parameters;
  type->alias = NULL;
  type->base = with_spaces(&w, type->base, shape_of_symbol(state, function));
  own->definition = okl_clone(unit, function->definition);
  write_spaces(&w, function->definition, own->definition);
  if (state->gpu->helpers.count == MOST_COPIES)
    okl_fatal(unit, function->location,
              "%s needs a copy of a helper for each mix of memories, and these exceed %d",
              state->gpu->dialect->name, MOST_COPIES);
  okl_push(&unit->arena, &state->gpu->helpers, own);
  return own;
}

static okl_symbol *copy_of_helper(const writer *caller, const okl_node *call) {
  solver *state = caller->state;
  const okl_symbol *function = call->first_child->symbol;
  helper *callee = okl_map_get(&state->helpers, function);
  space **unknowns = okl_map_get(&state->calls, call);
  unsigned *choices = okl_arena_array(&state->unit->arena, unsigned, callee->unknowns.count + 1);
  for (int i = 0; i < callee->unknowns.count; ++i) choices[i] = choices_for(caller, unknowns[i]);
  okl_each (known, &callee->copies)
    if (memcmp(known->choices, choices, sizeof *choices * (size_t)callee->unknowns.count) == 0)
      return known->symbol;
  okl_symbol *made = make_copy(state, function, choices);
  okl_push(&state->unit->arena, &callee->copies, (variant){choices, made});
  return made;
}

/* ---- The step ---- */

static void add_argument(solver *state, const okl_symbol *symbol) {
  shape *level = symbol && okl_is_pointer_type(symbol->type) ? shape_of_symbol(state, symbol) : NULL;
  if (!level) return;
  okl_map_put(&state->unit->arena, &state->arguments, symbol, symbol);
  root_of(level->space)->choices |= OKL_IN_GLOBAL;
}

static void write_nest(solver *state, okl_gpu_nest *nest) {
  writer w = {.state = state};
  write_spaces(&w, nest->nest->block, nest->nest->block);
  okl_each (capture, &nest->nest->captures) *capture = copy_of_variable(&w, *capture);
  okl_each (shared, &nest->shared) *shared = copy_of_variable(&w, *shared);
  if (nest->lock) nest->lock = copy_of_variable(&w, nest->lock);
}

static void write_lasting_types(solver *state) {
  writer w = {.state = state};
  okl_each (record, &state->gpu->records)
    okl_each (member, &(*record)->members)
      member->type = with_spaces(&w, member->type, shape_of_member(state, member));
  okl_each (item, &state->gpu->constants) {
    okl_symbol *constant = *item;
    if (constant->definition) write_spaces(&w, constant->definition, constant->definition);
    constant->type = okl_qualified(
        state->unit, with_spaces(&w, constant->type, shape_of_symbol(state, constant)), OKL_IN_CONSTANT);
  }
}

void okl_infer_address_spaces(okl_gpu *gpu) {
  solver state = {.gpu = gpu, .unit = gpu->unit};
  okl_each (constant, &gpu->constants)
    if ((*constant)->definition)
      unify(&state, shape_of_symbol(&state, *constant), solve(&state, (*constant)->definition),
            (*constant)->location);
  okl_each (function, &gpu->helpers) solve_helper(&state, *function);
  okl_each (nest, &gpu->nests) {
    okl_each (capture, &(*nest)->nest->captures) add_argument(&state, *capture);
    add_argument(&state, (*nest)->lock);
    solve(&state, (*nest)->nest->block);
  }
  if (gpu->unit->error_count) return;
  gpu->helpers = (okl_symbols){0};
  okl_each (nest, &gpu->nests) write_nest(&state, *nest);
  write_lasting_types(&state);
}
