/* Lowers @atomic and the atomic built-ins. An update becomes a call; a critical section becomes a loop around
 * one lock in global memory, which every update then takes too. */
#include "okl/passes/atomics.h"
#include "okl/emit/gpu/jumps.h"
#include "okl/emit/gpu/target.h"

#include <string.h>

const okl_builtin okl_try_lock = {"okl_try_lock", OKL_BUILTIN_VENDOR, ""};
const okl_builtin okl_unlock = {"okl_unlock", OKL_BUILTIN_VENDOR, ""};

/* What some code holds, itself or in the helpers that it calls. */
typedef struct contents {
  bool has_atomics, has_section;
  bool takes_lock; /* Of a helper. */
} contents;

typedef struct lowering {
  okl_gpu *gpu;
  okl_map helpers; /* Their contents. */
  bool helpers_lock;
  /* Of the code in hand: */
  contents *found;
  bool in_helper;
  okl_symbol *lock; /* NULL if its atomics take none. */
  bool in_section;
} lowering;

static bool is_private(const okl_symbol *variable) {
  return variable && variable->storage != OKL_STORAGE_SHARED;
}

static contents *contents_of(lowering *state, const okl_node *node) {
  return node->kind == OKL_NODE_VARIABLE ? okl_map_get(&state->helpers, node->symbol) : NULL;
}

/* ---- Which code needs the lock ---- */

static bool is_kernel_argument(const lowering *state, const okl_node *pointer) {
  while (pointer->kind == OKL_NODE_BINARY) pointer = pointer->first_child;
  return !state->in_helper && pointer->kind == OKL_NODE_VARIABLE &&
         pointer->symbol->storage == OKL_STORAGE_PARAMETER;
}

/* Whether `node` reads nothing that an update could write. */
static bool reads_only_inputs(const lowering *state, const okl_node *node) {
  if (node->kind == OKL_NODE_VARIABLE) return node->symbol->storage != OKL_STORAGE_SHARED;
  if (node->kind == OKL_NODE_CALL)
    okl_each_child (argument, node)
      if (okl_may_hold(argument->type, okl_is_pointer_type)) return false;
  if ((node->kind == OKL_NODE_INDEX || node->kind == OKL_NODE_DEREFERENCE) && !okl_variable_of(node) &&
      !(okl_element_type(node->type)->qualifiers & OKL_CONST && is_kernel_argument(state, node->first_child)))
    return false;
  okl_each_child (child, node)
    if (!reads_only_inputs(state, child)) return false;
  return true;
}

static bool is_found_by_inputs(const lowering *state, const okl_node *lvalue) {
  const okl_node *base = lvalue->first_child;
  if (lvalue->kind == OKL_NODE_VARIABLE) return true;
  if (lvalue->kind == OKL_NODE_MEMBER) return is_found_by_inputs(state, base);
  if (base->next && !reads_only_inputs(state, base->next)) return false;
  bool is_array = base->kind == OKL_NODE_CAST && base->first_child->type->kind == OKL_TYPE_ARRAY;
  return is_array ? is_found_by_inputs(state, base->first_child) : reads_only_inputs(state, base);
}

static bool is_separable(const lowering *state, const okl_node *section) {
  if (!okl_is_list_of_updates(section)) return false;
  okl_each_child (part, section->first_child) {
    okl_atomic_update update;
    if (part->kind != OKL_NODE_ATOMIC || !okl_match_atomic_update(part, &update) ||
        okl_has_side_effects(update.operand) || !reads_only_inputs(state, update.operand) ||
        !is_found_by_inputs(state, update.target))
      return false;
  }
  return true;
}

static bool find_contents(okl_node *node, void *context) {
  lowering *state = context;
  const contents *callee = contents_of(state, node);
  okl_atomic_update update;
  state->found->has_atomics |= node->kind == OKL_NODE_ATOMIC || okl_calls_builtin(node, OKL_BUILTIN_ATOMIC) ||
                               (callee && callee->has_atomics);
  state->found->has_section |= node->kind == OKL_NODE_ATOMIC
                                   ? !okl_match_atomic_update(node, &update) && !is_separable(state, node)
                                   : callee && callee->has_section;
  return true;
}

static void study(lowering *state, okl_node *code, contents *found) {
  state->found = found;
  okl_walk(code, find_contents, state);
}

/* ---- Calls ---- */

static okl_symbol *new_lock(okl_unit *unit, okl_location at) {
  const okl_type *type = okl_pointer_to(unit, okl_scalar_type(OKL_I32));
  okl_symbol *lock = okl_symbol_new(unit, "lock", okl_qualified(unit, type, OKL_GLOBAL_POINTER), at);
  lock->storage = OKL_STORAGE_PARAMETER;
  return lock;
}

static okl_node *lock_argument(lowering *state, okl_location at) {
  okl_unit *unit = state->gpu->unit;
  if (state->in_section) return okl_node_new(unit, OKL_NODE_CONSTANT, state->lock->type, at, NULL);
  return okl_make_variable(unit, state->lock, at);
}

static void pass_lock(lowering *state, okl_node *call) {
  okl_last_sibling(call->first_child)->next = lock_argument(state, call->location);
}

static void take_lock_parameter(okl_unit *unit, okl_symbol *helper) {
  okl_push(&unit->arena, &helper->parameters, new_lock(unit, helper->location));
  okl_type *type = okl_copy_type(unit, helper->type);
  const okl_type **parameters = okl_arena_array(&unit->arena, const okl_type *, ++type->parameter_count);
  for (int i = 0; i < type->parameter_count; ++i) parameters[i] = helper->parameters.items[i]->type;
  type->parameters = parameters;
  helper->type = type;
  helper->effects = NULL;
}

static okl_instruction instruction_for(okl_operator op) {
  if (op <= OKL_SUBTRACT) return OKL_ATOMIC_ADD;
  return op >= OKL_BIT_AND ? OKL_ATOMIC_AND + (op - OKL_BIT_AND) : OKL_NO_INSTRUCTION;
}

static bool may_point_at_private(const lowering *state, const okl_node *address) {
  if (address->kind != OKL_NODE_ADDRESS) return !is_kernel_argument(state, address);
  const okl_node *target = address->first_child;
  while (target->kind == OKL_NODE_MEMBER) target = target->first_child;
  const okl_symbol *variable = okl_variable_of(target);
  return variable ? is_private(variable)
                  : !target->first_child || !is_kernel_argument(state, target->first_child);
}

static void make_atomic_call(lowering *state, okl_node *call, okl_gpu_atomic how) {
  okl_gpu_atomic *atomic = okl_arena_new(&state->gpu->unit->arena, okl_gpu_atomic);
  *atomic = how;
  atomic->builtin = (okl_builtin){"atomic", OKL_BUILTIN_ATOMIC, ""};
  atomic->may_be_private = may_point_at_private(state, call->first_child);
  atomic->is_locked = state->lock;
  call->builtin = &atomic->builtin;
  if (state->lock) pass_lock(state, call);
}

static void lower_builtin(lowering *state, okl_node *call) {
  static const struct {
    const char *name;
    okl_instruction instruction;
    okl_operator op;
  } known[] = {{"atomicAdd", OKL_ATOMIC_ADD, OKL_ADD},     {"atomicSub", OKL_ATOMIC_ADD, OKL_SUBTRACT},
               {"atomicAnd", OKL_ATOMIC_AND, OKL_BIT_AND}, {"atomicOr", OKL_ATOMIC_OR, OKL_BIT_OR},
               {"atomicXor", OKL_ATOMIC_XOR, OKL_BIT_XOR}, {"atomicMin", OKL_ATOMIC_MIN, OKL_ADD},
               {"atomicMax", OKL_ATOMIC_MAX, OKL_ADD},     {"atomicExch", OKL_ATOMIC_EXCHANGE, OKL_ADD},
               {"atomicCAS", OKL_ATOMIC_COMPARE, OKL_ADD}};
  size_t i = 0;
  while (strcmp(known[i].name, call->builtin->name) != 0) ++i;
  make_atomic_call(state, call,
                   (okl_gpu_atomic){.instruction = known[i].instruction,
                                    .op = known[i].op,
                                    .operation = call->first_child->type->base->scalar});
}

static void lower_update(lowering *state, okl_node *atomic, const okl_atomic_update *update) {
  okl_unit *unit = state->gpu->unit;
  okl_node *call = okl_node_new(unit, OKL_NODE_BUILTIN, okl_unqualified(unit, update->target->type),
                                atomic->location, okl_make_address(unit, okl_detach(unit, update->target)),
                                okl_detach(unit, update->operand));
  okl_instruction instruction = !update->extreme                           ? instruction_for(update->op)
                                : update->extreme->kind == OKL_BUILTIN_MIN ? OKL_ATOMIC_MIN
                                                                           : OKL_ATOMIC_MAX;
  make_atomic_call(state, call,
                   (okl_gpu_atomic){.instruction = instruction,
                                    .op = update->op,
                                    .operation = update->operation,
                                    .is_unordered = instruction == OKL_ATOMIC_ADD});
  okl_replace_statement(atomic, okl_make_statement(unit, call));
}

/* ---- Critical sections ---- */

/* A jump out of a section goes to its end, and is made again once the lock is free. */
typedef struct section {
  okl_unit *unit;
  okl_node *end;
  okl_symbol *exit;
  int exit_count;
  okl_sequence before, after;
} section;

static void defer_jump(okl_node *jump, void *context) {
  section *state = context;
  okl_unit *unit = state->unit;
  okl_location at = jump->location;
  if (!state->exit_count++) {
    okl_append(&state->before, okl_declare_zero(unit, "exit", okl_scalar_type(OKL_I32), at));
    state->exit = state->before.last->symbol;
    state->end = okl_make_label(unit, at);
  }
  okl_node *deferred = okl_detach(unit, jump), *keep = NULL, *value = jump->first_child;
  if (value && value->type->kind == OKL_TYPE_VOID) {
    keep = okl_make_statement(unit, value);
    deferred->first_child = NULL;
  } else if (value) {
    okl_symbol *result = okl_symbol_new(unit, "result", okl_unqualified(unit, value->type), at);
    okl_append(&state->before, okl_make_declaration(unit, result, NULL));
    keep = okl_make_assignment(unit, okl_make_variable(unit, result, at), value);
    deferred->first_child = okl_make_variable(unit, result, at);
  }
  okl_append(&state->after,
             okl_make_if(unit, okl_make_test(unit, state->exit, OKL_EQUAL, state->exit_count, at), deferred));
  okl_node *leave = okl_make_simple(unit, OKL_NODE_GOTO, at);
  okl_jump_to(leave, state->end);
  okl_replace(jump, okl_node_new(unit, OKL_NODE_BLOCK, NULL, at, keep,
                                 okl_make_setting(unit, state->exit, state->exit_count, at), leave));
}

static okl_node *call_with_lock(lowering *state, const okl_builtin *builtin, okl_location at) {
  return okl_make_builtin(state->gpu->unit, builtin, okl_scalar_type(OKL_I32), at, lock_argument(state, at));
}

/* The lanes of a warp may move in step, so the holder must not wait for the others to leave the loop:
 *   volatile int is_done = 0; do if (try_lock()) { ...; unlock(); is_done = 1; } while (is_done == 0);
 * `volatile` keeps a compiler from moving the section out of the loop. With the test at the top, LLVM would
 * make an inner loop of the failed tries. */
static void lower_section(lowering *state, okl_node *atomic) {
  okl_unit *unit = state->gpu->unit;
  okl_location at = atomic->location;
  if (!state->gpu->dialect->fence)
    okl_error(
        unit, at,
        "%s has no critical sections; give each update its own @atomic, as in 'x += v' or 'x = max(x, v)'",
        state->gpu->dialect->name);
  section jumps = {.unit = unit};
  okl_visit_exits(unit, atomic->first_child, defer_jump, &jumps);
  okl_node *start =
      okl_declare_zero(unit, "is_done", okl_qualified(unit, okl_scalar_type(OKL_I32), OKL_VOLATILE), at);
  okl_node *unlock = okl_make_statement(unit, call_with_lock(state, &okl_unlock, at));
  okl_node *held = okl_node_new(unit, OKL_NODE_BLOCK, NULL, at, atomic->first_child, jumps.end, unlock,
                                okl_make_setting(unit, start->symbol, 1, at));
  okl_node *attempt = okl_make_if(unit, call_with_lock(state, &okl_try_lock, at), held);
  okl_node *loop = okl_node_new(unit, OKL_NODE_DO, NULL, at, okl_as_block(unit, attempt),
                                okl_make_test(unit, start->symbol, OKL_EQUAL, 0, at));
  okl_append(&jumps.before, start);
  okl_append(&jumps.before, loop);
  loop->next = jumps.after.first;
  okl_replace_statement(atomic, okl_make_block(unit, jumps.before, at));
}

/* ---- The step ---- */

static void lower(lowering *state, okl_node *node);

static void lower_statement(lowering *state, okl_node *atomic) {
  okl_atomic_update update;
  bool was_in_section = state->in_section, is_update = okl_match_atomic_update(atomic, &update);
  bool is_plain = was_in_section || (is_update ? is_private(okl_variable_of(update.target)) : !state->lock);
  state->in_section |= !is_update && state->lock;
  lower(state, atomic->first_child);
  state->in_section = was_in_section;
  if (is_plain) okl_replace_statement(atomic, atomic->first_child);
  else if (is_update) lower_update(state, atomic, &update);
  else lower_section(state, atomic);
}

static void lower(lowering *state, okl_node *node) {
  if (node->kind == OKL_NODE_ATOMIC) {
    lower_statement(state, node);
    return;
  }
  const contents *named = contents_of(state, node);
  if (named && named->takes_lock)
    okl_error(state->gpu->unit, node->location,
              "on a GPU, '%s' cannot be called through a pointer, as its atomics need a lock",
              node->symbol->name->text);
  const contents *callee = node->kind == OKL_NODE_CALL ? contents_of(state, node->first_child) : NULL;
  for (okl_node *child = callee ? node->first_child->next : node->first_child; child; child = child->next)
    lower(state, child);
  if (callee && callee->takes_lock) pass_lock(state, node);
  if (okl_calls_builtin(node, OKL_BUILTIN_ATOMIC)) lower_builtin(state, node);
}

/* Helpers are printed once, so if their atomics take the lock for one nest, they do for all. */
static void lower_helpers(lowering *state) {
  okl_gpu *gpu = state->gpu;
  state->in_helper = true;
  okl_each (helper, &gpu->helpers) {
    contents *found = okl_map_get(&state->helpers, *helper);
    found->takes_lock = state->helpers_lock && found->has_atomics;
    if (found->takes_lock) take_lock_parameter(gpu->unit, *helper);
  }
  okl_each (item, &gpu->helpers) {
    okl_symbol *helper = *item;
    const contents *found = okl_map_get(&state->helpers, helper);
    state->lock = found->takes_lock ? helper->parameters.items[helper->parameters.count - 1] : NULL;
    if (found->has_atomics) lower(state, helper->definition);
  }
}

/* Callees come first, so only recursion makes a second round find more. */
static bool study_helpers(lowering *state) {
  okl_gpu *gpu = state->gpu;
  bool have_atomics = false;
  state->in_helper = true;
  for (bool grew = true; grew;) {
    grew = false;
    okl_each (helper, &gpu->helpers) {
      contents *found = okl_map_record(&gpu->unit->arena, &state->helpers, *helper, sizeof *found),
               before = *found;
      study(state, (*helper)->definition, found);
      grew |= found->has_atomics != before.has_atomics || found->has_section != before.has_section;
      have_atomics |= found->has_atomics;
    }
  }
  return have_atomics;
}

void okl_lower_gpu_atomics(okl_gpu *gpu) {
  lowering state = {.gpu = gpu};
  bool helpers_have_atomics = study_helpers(&state);
  contents *found = okl_arena_array(&gpu->unit->arena, contents, gpu->nests.count + 1);
  state.in_helper = false;
  for (int i = 0; i < gpu->nests.count; ++i) {
    study(&state, gpu->nests.items[i]->nest->block, &found[i]);
    state.helpers_lock |= helpers_have_atomics && found[i].has_section;
  }
  lower_helpers(&state);
  state.in_helper = false;
  for (int i = 0; i < gpu->nests.count; ++i) {
    okl_gpu_nest *nest = gpu->nests.items[i];
    if (!found[i].has_atomics) continue;
    if (found[i].has_section || state.helpers_lock)
      nest->lock = new_lock(gpu->unit, nest->nest->root->location);
    state.lock = nest->lock;
    lower(&state, nest->nest->block);
  }
}
