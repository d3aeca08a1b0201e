/* Which variables a piece of code reads and writes. */
#include "okl/passes/effects.h"

#include "okl/tree/statements.h"

/* Keeps the work for one access bounded. */
enum { MAX_PLACES = 256 };

struct okl_effects {
  okl_unit *unit;
  okl_map uses;
  int depth;            /* Of the recursion that leads here through calls. */
  okl_node_list copies; /* The declarations, assignments and calls that may store a pointer. */
};

/* In a helper's summary: a read that follows a write, and so may or may not see the caller's value. */
enum { READS_BACK = 32 };

/* What a helper does to whatever one argument points at, and to whatever that points at in turn. */
typedef struct argument_effects {
  unsigned direct, indirect;
  bool is_stored; /* The pointer itself may be stored in what another argument points at. */
} argument_effects;

typedef struct okl_helper_effects {
  unsigned memory; /* Other than through its arguments. */
  argument_effects *arguments;
  int argument_count;
} okl_helper_effects;

okl_variable_use *okl_use_of(okl_effects *effects, const okl_symbol *variable) {
  return okl_map_record(&effects->unit->arena, &effects->uses, variable, sizeof(okl_variable_use));
}

okl_node *okl_only_value_of(okl_effects *effects, const okl_symbol *variable) {
  const okl_variable_use *use = okl_use_of(effects, variable);
  bool is_settled = use->declaration && !use->writes && variable->storage != OKL_STORAGE_SHARED;
  return is_settled ? use->declaration->first_child : NULL;
}

static bool is_tracked(const okl_symbol *symbol) {
  return okl_is_local_or_parameter(symbol) || symbol->storage == OKL_STORAGE_EXCLUSIVE;
}

static bool may_hold_pointer(const okl_type *type) {
  type = okl_element_type(type);
  return type->kind == OKL_TYPE_POINTER || (type->kind == OKL_TYPE_RECORD && !okl_is_built_in_record(type));
}

static bool is_access_path(const okl_node *node) {
  return node->kind == OKL_NODE_VARIABLE || node->kind == OKL_NODE_MEMBER || node->kind == OKL_NODE_INDEX ||
         node->kind == OKL_NODE_DEREFERENCE;
}

/* Where pointers point. */

static void add_place(okl_effects *effects, okl_places *places, okl_symbol *variable) {
  okl_each (known, &places->variables)
    if (*known == variable) return;
  if (places->variables.count == MAX_PLACES)
    okl_fatal(effects->unit, variable->location, "one pointer may point at no more than %d variables",
              MAX_PLACES);
  okl_push(&effects->unit->arena, &places->variables, variable);
}

/* Returns whether `places` grew. */
static bool add_places(okl_effects *effects, okl_places *places, okl_places more) {
  okl_places before = *places;
  places->memory |= more.memory;
  okl_each (variable, &more.variables) {
    if (before.variables.count) add_place(effects, places, *variable);
    else okl_push(&effects->unit->arena, &places->variables, *variable);
  }
  return places->memory != before.memory || places->variables.count != before.variables.count;
}

/* Adds where the pointers that are stored in `holders` may point. */
static void add_contents(okl_effects *effects, okl_places *places, okl_places holders) {
  places->memory |= holders.memory;
  okl_each (holder, &holders.variables) {
    const okl_variable_use *use = okl_use_of(effects, *holder);
    add_places(effects, places, use->pointees);
    places->memory |= !use->declaration;
  }
}

static void add_pointees(okl_effects *effects, okl_places *places, const okl_node *value);

static void add_locations(okl_effects *effects, okl_places *places, const okl_node *lvalue) {
  if (lvalue->kind == OKL_NODE_VARIABLE && is_tracked(lvalue->symbol))
    add_place(effects, places, lvalue->symbol);
  else if (lvalue->kind == OKL_NODE_MEMBER) add_locations(effects, places, lvalue->first_child);
  else if (lvalue->kind == OKL_NODE_INDEX || lvalue->kind == OKL_NODE_DEREFERENCE)
    add_pointees(effects, places, lvalue->first_child);
  else places->memory = true;
}

static void add_pointees(okl_effects *effects, okl_places *places, const okl_node *value) {
  if (!value->type || !may_hold_pointer(value->type)) return;
  if (okl_takes_address(value)) {
    add_locations(effects, places, value->first_child);
  } else if (value->kind == OKL_NODE_VARIABLE) {
    const okl_variable_use *use = okl_use_of(effects, value->symbol);
    add_places(effects, places, use->pointees);
    places->memory |= !use->declaration || !is_tracked(value->symbol);
  } else if (is_access_path(value)) {
    okl_places holders = {0};
    add_locations(effects, &holders, value);
    add_contents(effects, places, holders);
  } else {
    places->memory |= value->kind == OKL_NODE_CAST && value->first_child->type->kind == OKL_TYPE_SCALAR;
    okl_each_child (child, value) add_pointees(effects, places, child);
  }
}

static bool store_pointees(okl_effects *effects, okl_symbol *holder, okl_places pointees) {
  if (!may_hold_pointer(holder->type)) return false;
  okl_each (variable, &pointees.variables) okl_use_of(effects, *variable)->pointed_at = true;
  return add_places(effects, &okl_use_of(effects, holder)->pointees, pointees);
}

static const okl_helper_effects *effects_of_callee(okl_effects *caller, const okl_node *call);

static bool follow_call(okl_effects *effects, const okl_node *call) {
  const okl_helper_effects *helper = effects_of_callee(effects, call);
  okl_places holders = {0}, pointees = {.memory = true};
  const okl_node *argument = call->first_child->next;
  for (int i = 0; helper && i < helper->argument_count; ++i, argument = argument->next) {
    if (helper->arguments[i].direct & OKL_WRITES) add_pointees(effects, &holders, argument);
    if (helper->arguments[i].is_stored) add_pointees(effects, &pointees, argument);
  }
  bool grew = false;
  okl_each (holder, &holders.variables) grew |= store_pointees(effects, *holder, pointees);
  return grew;
}

static bool follow_copy(okl_effects *effects, const okl_node *copy) {
  if (copy->kind == OKL_NODE_CALL) return follow_call(effects, copy);
  okl_places holders = {0}, pointees = {0};
  if (copy->kind == OKL_NODE_DECLARE) {
    add_pointees(effects, &pointees, copy->first_child);
    return store_pointees(effects, copy->symbol, pointees);
  }
  add_locations(effects, &holders, copy->first_child);
  add_pointees(effects, &pointees, copy->first_child->next);
  bool grew = false;
  okl_each (holder, &holders.variables) grew |= store_pointees(effects, *holder, pointees);
  return grew;
}

static bool find_copies(okl_node *node, void *context) {
  okl_effects *effects = context;
  bool copies =
      node->kind == OKL_NODE_CALL || (node->kind == OKL_NODE_ASSIGN && may_hold_pointer(node->type));
  if (node->kind == OKL_NODE_DECLARE) {
    okl_use_of(effects, node->symbol)->declaration = node;
    copies = node->first_child && may_hold_pointer(node->symbol->type);
  }
  if (copies) okl_push(&effects->unit->arena, &effects->copies, node);
  return true;
}

static void find_pointees(okl_effects *effects, okl_node *code) {
  okl_walk(code, find_copies, effects);
  /* Sweeps go forwards and backwards in turn, so that a chain of copies settles at once in either order. */
  for (bool grew = true, forwards = true; grew; forwards = !forwards) {
    grew = false;
    for (int i = 0, count = effects->copies.count; i < count; ++i)
      grew |= follow_copy(effects, effects->copies.items[forwards ? i : count - 1 - i]);
  }
}

/* What helpers do. */

typedef struct summary {
  okl_helper_effects *helper;
  okl_map flags; /* From the stand-in for an argument's pointee to its entry in helper->arguments. */
  const okl_node *sure_write; /* An expression that every call evaluates. */
} summary;

static void summarize_access(const okl_access *access, void *context) {
  summary *state = context;
  unsigned *flags = access->variable ? okl_map_get(&state->flags, access->variable) : &state->helper->memory;
  if (!flags) return;
  if (access->how & OKL_READS) {
    *flags |= access->variable && *flags & OKL_WRITES ? READS_BACK : OKL_READS;
    return;
  }
  const okl_node *target = access->node->first_child;
  if (!*flags && access->node == state->sure_write && access->node->kind == OKL_NODE_ASSIGN &&
      target->kind == OKL_NODE_DEREFERENCE && target->first_child->kind == OKL_NODE_VARIABLE &&
      target->first_child->symbol->storage == OKL_STORAGE_PARAMETER)
    *flags |= OKL_OVERWRITES;
  *flags |= access->how & (OKL_WRITES | OKL_ATOMICALLY | OKL_PRINTS);
}

/* Makes a variable that stands for whatever `holder` points at. */
static okl_symbol *add_stand_in(okl_effects *effects, summary *state, okl_symbol *holder, unsigned *flags) {
  okl_symbol *stand_in = okl_arena_new(&effects->unit->arena, okl_symbol);
  stand_in->type = holder->type;
  stand_in->location = holder->location;
  okl_variable_use *use = okl_use_of(effects, holder);
  use->declaration = okl_make_declaration(effects->unit, holder, NULL);
  add_place(effects, &use->pointees, stand_in);
  okl_map_put(&effects->unit->arena, &state->flags, stand_in, flags);
  return stand_in;
}

/* Finds the arguments that were stored in what `pointee`, a stand-in, holds. */
static void find_stored_arguments(okl_effects *effects, const summary *state, const okl_symbol *pointee) {
  okl_each (stored, &okl_use_of(effects, pointee)->pointees.variables) {
    const unsigned *flags = okl_map_get(&state->flags, *stored);
    for (int i = 0; i < state->helper->argument_count; ++i)
      state->helper->arguments[i].is_stored |= flags == &state->helper->arguments[i].direct;
  }
}

static void summarize(okl_effects *effects, okl_symbol *function) {
  okl_arena *arena = &effects->unit->arena;
  okl_helper_effects *helper = okl_arena_new(arena, okl_helper_effects);
  helper->argument_count = function->parameters.count;
  helper->arguments = okl_arena_array(arena, argument_effects, helper->argument_count);
  function->effects = helper;
  summary state = {.helper = helper};
  okl_symbols pointees = {0};
  for (int i = 0; i < helper->argument_count; ++i) {
    okl_symbol *parameter = function->parameters.items[i];
    if (!may_hold_pointer(parameter->type)) continue;
    okl_symbol *pointee = add_stand_in(effects, &state, parameter, &helper->arguments[i].direct);
    add_stand_in(effects, &state, pointee, &helper->arguments[i].indirect);
    okl_push(arena, &pointees, pointee);
  }
  find_pointees(effects, function->definition);
  okl_each (pointee, &pointees) find_stored_arguments(effects, &state, *pointee);
  bool is_sure = true;
  okl_each_child (statement, function->definition) {
    is_sure &= statement->kind == OKL_NODE_EXPRESSION || statement->kind == OKL_NODE_DECLARE;
    state.sure_write = is_sure ? statement->first_child : NULL;
    okl_visit_accesses(effects, statement, summarize_access, &state);
  }
}

/* NULL unless the call names a helper that has a body. */
static const okl_helper_effects *effects_of_callee(okl_effects *caller, const okl_node *call) {
  okl_symbol *function = okl_callee_of(call);
  if (!function || !function->definition) return NULL;
  if (!function->effects) {
    okl_effects effects = {.unit = caller->unit, .depth = caller->depth + function->definition->height};
    okl_need_depth(caller->unit, effects.depth);
    summarize(&effects, function);
  }
  return function->effects;
}

/* Accesses. */

typedef struct scanner {
  okl_effects *effects;
  okl_access_visitor *visit;
  void *context;
  unsigned always, never; /* Flags of the writes at this point. */
  okl_node *through;      /* These two are for okl_access. */
  bool is_indirect;
} scanner;

static void scan(scanner state, okl_node *node);

static void report(const scanner *state, okl_symbol *variable, unsigned how, okl_node *node) {
  if (how & OKL_WRITES) how = (how | state->always) & ~state->never;
  state->visit(&(okl_access){variable, how, node, state->through, state->is_indirect}, state->context);
}

static void report_places(const scanner *state, okl_places places, unsigned how, okl_node *node) {
  okl_each (variable, &places.variables)
    if (how & OKL_READS || !(*variable)->name ||
        !(okl_element_type((*variable)->type)->qualifiers & OKL_CONST))
      report(state, *variable, how, node);
  if (places.memory) report(state, NULL, how, node);
}

static void report_lvalue(scanner state, okl_node *lvalue, unsigned how, okl_node *node) {
  state.through = lvalue;
  if (lvalue->kind != OKL_NODE_VARIABLE) how &= ~(unsigned)OKL_OVERWRITES;
  okl_symbol *variable = okl_variable_of(lvalue);
  if (!variable) {
    okl_places places = {0};
    add_locations(state.effects, &places, lvalue);
    report_places(&state, places, how, node);
  } else if (variable->storage != OKL_STORAGE_FUNCTION && variable->storage != OKL_STORAGE_CONSTANT) {
    report(&state, is_tracked(variable) ? variable : NULL, how, node);
  }
}

/* Scans what must be evaluated to find an lvalue. */
static void scan_address(scanner state, okl_node *lvalue) {
  if (lvalue->kind == OKL_NODE_MEMBER) scan_address(state, lvalue->first_child);
  else if (!is_access_path(lvalue)) scan(state, lvalue);
  else
    okl_each_child (child, lvalue) scan(state, child);
}

static argument_effects effects_on_argument(const okl_node *call, const okl_node *argument) {
  okl_builtin_kind kind = call->kind == OKL_NODE_BUILTIN ? call->builtin->kind : OKL_BUILTIN_VENDOR;
  if (kind == OKL_BUILTIN_MATH_OUT) return (argument_effects){.direct = OKL_WRITES | OKL_OVERWRITES};
  if (kind == OKL_BUILTIN_ATOMIC)
    return (argument_effects){.direct = OKL_WRITES | OKL_ATOMICALLY | READS_BACK};
  bool may_write = kind == OKL_BUILTIN_VENDOR && argument->type->kind == OKL_TYPE_POINTER &&
                   !(okl_element_type(argument->type->base)->qualifiers & OKL_CONST);
  return (argument_effects){.direct = may_write ? OKL_WRITES | READS_BACK : OKL_READS};
}

/* Reports what one phase of a call does through one argument. */
static void report_argument(scanner state, okl_node *call, okl_node *argument, argument_effects done,
                            unsigned phase) {
  if (!((done.direct | done.indirect) & phase) || !may_hold_pointer(argument->type)) return;
  okl_places direct = {0}, indirect = {0};
  add_pointees(state.effects, &direct, argument);
  if (done.indirect & phase) add_contents(state.effects, &indirect, direct);
  unsigned how =
      phase == OKL_WRITES ? OKL_WRITES | ((done.direct | done.indirect) & OKL_ATOMICALLY) : OKL_READS;
  bool is_whole = argument->kind == OKL_NODE_ADDRESS && argument->first_child->kind == OKL_NODE_VARIABLE;
  unsigned whole = is_whole && phase == OKL_WRITES ? done.direct & OKL_OVERWRITES : 0;
  state.through = argument;
  if (done.direct & phase) report_places(&state, direct, how | whole, call);
  state.is_indirect = true;
  report_places(&state, indirect, how, call);
}

static void scan_call(scanner state, okl_node *call) {
  okl_each_child (child, call) scan(state, child);
  if (call->kind == OKL_NODE_BUILTIN && okl_is_pure_builtin(call->builtin)) return;
  const okl_helper_effects *helper = effects_of_callee(state.effects, call);
  static const unsigned phases[] = {OKL_READS, OKL_WRITES, READS_BACK};
  for (int phase = 0; phase < 3; ++phase) {
    int position = 0;
    for (okl_node *argument = okl_first_argument(call); argument; argument = argument->next, ++position) {
      bool is_summarized = helper && position < helper->argument_count;
      report_argument(state, call, argument,
                      is_summarized ? helper->arguments[position] : effects_on_argument(call, argument),
                      phases[phase]);
    }
  }
  bool is_math = okl_calls_builtin(call, OKL_BUILTIN_MATH_OUT);
  unsigned memory = helper ? helper->memory : is_math ? 0 : OKL_READS | OKL_WRITES;
  if (okl_calls_builtin(call, OKL_BUILTIN_PRINTF)) memory |= OKL_PRINTS;
  if (memory & OKL_READS) report(&state, NULL, OKL_READS, call);
  if (memory & OKL_WRITES) report(&state, NULL, OKL_WRITES | (memory & OKL_PRINTS), call);
}

static void scan(scanner state, okl_node *node) {
  okl_node *first = node->first_child;
  if (okl_takes_address(node)) {
    scan_address(state, first);
  } else if (is_access_path(node)) {
    scan_address(state, node);
    report_lvalue(state, node, OKL_READS, node);
  } else if (okl_is_store(node)) {
    scan_address(state, first);
    scan(state, first->next);
    if (node->kind == OKL_NODE_UPDATE) report_lvalue(state, first, OKL_READS, first);
    report_lvalue(state, first, OKL_WRITES | OKL_OVERWRITES, node);
  } else if (node->kind == OKL_NODE_CALL || node->kind == OKL_NODE_BUILTIN) {
    scan_call(state, node);
  } else {
    if (node->kind == OKL_NODE_REDUCE) scan(state, okl_reduced_target(node));
    if (node->kind == OKL_NODE_ATOMIC || node->kind == OKL_NODE_REDUCE) state.always |= OKL_ATOMICALLY;
    okl_each_child (child, node) {
      scan(state, child);
      if (node->kind == OKL_NODE_AND || node->kind == OKL_NODE_OR || node->kind == OKL_NODE_CONDITIONAL)
        state.never |= OKL_OVERWRITES;
    }
  }
}

void okl_visit_accesses(okl_effects *effects, okl_node *part, okl_access_visitor *visit, void *context) {
  scan((scanner){.effects = effects, .visit = visit, .context = context}, part);
}

static void count_write(const okl_access *access, void *context) {
  if (access->variable && access->how & OKL_WRITES) okl_use_of(context, access->variable)->writes++;
}

okl_effects *okl_effects_of(okl_unit *unit, okl_node *code) {
  okl_effects *effects = okl_arena_new(&unit->arena, okl_effects);
  effects->unit = unit;
  find_pointees(effects, code);
  okl_visit_accesses(effects, code, count_write, effects);
  return effects;
}

typedef struct stability {
  okl_effects *effects;
  bool allows_written_variables, holds;
} stability;

static void check_stability(const okl_access *access, void *context) {
  stability *check = context;
  check->holds &= access->variable && !(access->how & OKL_WRITES) &&
                  (check->allows_written_variables || !okl_use_of(check->effects, access->variable)->writes);
}

static bool is_stable(okl_effects *effects, okl_node *expression, bool allows_written_variables) {
  stability check = {effects, allows_written_variables, true};
  okl_visit_accesses(effects, expression, check_stability, &check);
  return check.holds;
}

bool okl_is_recomputable(okl_effects *effects, okl_node *expression) {
  return is_stable(effects, expression, true);
}

bool okl_is_invariant(okl_effects *effects, okl_node *expression) {
  return is_stable(effects, expression, false);
}
