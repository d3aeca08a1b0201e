/* Which values and statements differ from lane to lane: builds a graph of what depends on what, by data and
 * by control, and floods it from the lanes' counters. */
#include "okl/passes/lanes.h"

/* Past this many, conditions are no longer told apart by whether they enclose a declaration. */
enum { MAX_CONDITIONS = 16 };

typedef struct fact {
  bool varies;
  OKL_LIST(struct fact *) dependents;
} fact;

/* A branch or loop within an @inner loop. */
typedef struct condition {
  struct condition *enclosing;
  fact own, any; /* Whether lanes disagree on it; on it or one around it. */
} condition;

typedef struct variable {
  fact value;
  const condition *declared_under;
} variable;

/* Where some jumps go. From the first of them to there, lanes may be missing. */
typedef struct target {
  fact jumped;
  bool is_pending;
} target;

struct okl_lanes {
  okl_unit *unit;
  okl_effects *effects;
  okl_map variables, statements, labels;
  OKL_LIST(fact *) varying;
  /* Of the point that the walk has reached: */
  bool in_lanes;
  condition *condition;
  OKL_LIST(target *) pending;
  fact *skipped; /* Whether lanes disagree on any pending jump; NULL if there is none. */
  target *breaks, *continues;
  fact *expression;
};

static fact *new_fact(okl_lanes *lanes) { return okl_arena_new(&lanes->unit->arena, fact); }

static void depend(okl_lanes *lanes, fact *dependent, fact *source) {
  if (source) okl_push(&lanes->unit->arena, &source->dependents, dependent);
}

static void set_varying(okl_lanes *lanes, fact *varying) {
  if (!varying->varies) okl_push(&lanes->unit->arena, &lanes->varying, varying);
  varying->varies = true;
}

static variable *variable_for(okl_lanes *lanes, const okl_symbol *symbol) {
  return okl_map_record(&lanes->unit->arena, &lanes->variables, symbol, sizeof(variable));
}

/* Data. */

/* An atomic, a vendor's built-in or a helper that stores may answer each lane differently. */
static bool is_unpredictable(const okl_access *access) {
  return !access->variable && access->how & OKL_WRITES &&
         (access->node->kind == OKL_NODE_CALL || access->node->kind == OKL_NODE_BUILTIN);
}

static void depend_on_control(okl_lanes *lanes, variable *written) {
  depend(lanes, &written->value, lanes->skipped);
  condition *around = lanes->condition;
  for (int i = 0; around && around != written->declared_under; around = around->enclosing) {
    bool is_last = ++i == MAX_CONDITIONS;
    depend(lanes, &written->value, is_last ? &around->any : &around->own);
    if (is_last) break;
  }
}

static void link_access(const okl_access *access, void *context) {
  okl_lanes *lanes = context;
  if (is_unpredictable(access) && lanes->in_lanes) set_varying(lanes, lanes->expression);
  if (!access->variable) return;
  variable *accessed = variable_for(lanes, access->variable);
  if (access->how & OKL_READS) {
    depend(lanes, lanes->expression, &accessed->value);
  } else if (lanes->in_lanes || access->variable->storage == OKL_STORAGE_EXCLUSIVE) {
    depend(lanes, &accessed->value, lanes->expression);
    depend_on_control(lanes, accessed);
    if (access->how & OKL_ATOMICALLY) set_varying(lanes, &accessed->value);
  }
}

/* Whatever an expression writes depends on all that it reads. Returns the fact of its value. */
static fact *link_expression(okl_lanes *lanes, okl_node *expression) {
  if (expression->kind == OKL_NODE_COMMA) {
    link_expression(lanes, expression->first_child);
    return link_expression(lanes, expression->first_child->next);
  }
  lanes->expression = new_fact(lanes);
  okl_visit_accesses(lanes->effects, expression, link_access, lanes);
  return lanes->expression;
}

static void link_declaration(okl_lanes *lanes, okl_node *declaration) {
  variable *declared = variable_for(lanes, declaration->symbol);
  declared->declared_under = lanes->condition;
  fact *value = link_expression(lanes, declaration);
  if (lanes->in_lanes || declaration->symbol->storage == OKL_STORAGE_EXCLUSIVE)
    depend(lanes, &declared->value, value);
}

/* Control. */

static void gather_pending(okl_lanes *lanes) {
  int kept = 0;
  lanes->skipped = NULL;
  okl_each (pending, &lanes->pending) {
    if (!(*pending)->is_pending) continue;
    if (!lanes->skipped) lanes->skipped = new_fact(lanes);
    depend(lanes, lanes->skipped, &(*pending)->jumped);
    lanes->pending.items[kept++] = *pending;
  }
  lanes->pending.count = kept;
}

/* Returns the fact of whether a statement here is divergent. */
static fact *link_reach(okl_lanes *lanes, const okl_node *statement) {
  fact *reach = new_fact(lanes);
  depend(lanes, reach, lanes->skipped);
  if (lanes->condition) depend(lanes, reach, &lanes->condition->any);
  okl_map_put(&lanes->unit->arena, &lanes->statements, statement, reach);
  return reach;
}

static void open_target(okl_lanes *lanes, target *destination) {
  if (!destination->is_pending) okl_push(&lanes->unit->arena, &lanes->pending, destination);
  destination->is_pending = true;
}

/* Each jump gets a new fact for what follows it, so that it does not taint what came before. */
static void link_jump(okl_lanes *lanes, const okl_node *jump, target *destination) {
  if (!lanes->in_lanes) return;
  fact *reach = link_reach(lanes, jump);
  depend(lanes, &destination->jumped, reach);
  open_target(lanes, destination);
  lanes->skipped = reach;
}

static void close_target(okl_lanes *lanes, target *destination) {
  if (!destination->is_pending) return;
  destination->is_pending = false;
  gather_pending(lanes);
}

static target *label_target(okl_lanes *lanes, const okl_node *node) {
  return okl_map_record(&lanes->unit->arena, &lanes->labels, node->label, sizeof(target));
}

/* A label with no jump to it so far begins a loop, which lasts to the end of the lane. */
static void link_label(okl_lanes *lanes, const okl_node *label) {
  target *destination = label_target(lanes, label);
  if (destination->is_pending || !lanes->in_lanes) {
    close_target(lanes, destination);
  } else {
    open_target(lanes, destination);
    gather_pending(lanes);
  }
}

static void link(okl_lanes *lanes, okl_node *node);

static void link_loop(okl_lanes *lanes, okl_node *loop, fact *repeats) {
  target *breaks = lanes->breaks, *continues = lanes->continues;
  lanes->breaks = okl_arena_new(&lanes->unit->arena, target);
  lanes->continues = okl_arena_new(&lanes->unit->arena, target);
  link(lanes, okl_loop_body(loop));
  close_target(lanes, lanes->continues);
  if (loop->kind == OKL_NODE_FOR) link_expression(lanes, okl_child(loop, 2));
  depend(lanes, repeats, link_expression(lanes, okl_child(loop, 1)));
  /* Jumps out of the loop take lanes from its later passes. */
  depend(lanes, repeats, lanes->skipped);
  close_target(lanes, lanes->breaks);
  lanes->breaks = breaks;
  lanes->continues = continues;
}

static void link_switch(okl_lanes *lanes, okl_node *node) {
  target *breaks = lanes->breaks;
  lanes->breaks = okl_arena_new(&lanes->unit->arena, target);
  link(lanes, okl_child(node, 1));
  close_target(lanes, lanes->breaks);
  lanes->breaks = breaks;
}

static void link_control(okl_lanes *lanes, okl_node *node) {
  bool is_loop = okl_is_plain_loop(node);
  condition *around = lanes->condition, *added = okl_arena_new(&lanes->unit->arena, condition);
  if (node->kind == OKL_NODE_FOR) link(lanes, node->first_child);
  if (!is_loop) depend(lanes, &added->own, link_expression(lanes, node->first_child));
  added->enclosing = around;
  depend(lanes, &added->any, &added->own);
  if (around) depend(lanes, &added->any, &around->any);
  if (lanes->in_lanes) lanes->condition = added;
  if (is_loop) {
    link_loop(lanes, node, &added->own);
  } else if (node->kind == OKL_NODE_SWITCH) {
    link_switch(lanes, node);
  } else {
    link(lanes, okl_child(node, 1));
    link(lanes, okl_child(node, 2));
  }
  lanes->condition = around;
}

static void link_lanes(okl_lanes *lanes, okl_node *loop) {
  bool in_lanes = lanes->in_lanes;
  set_varying(lanes, &variable_for(lanes, loop->loop->counter)->value);
  lanes->in_lanes = true;
  link(lanes, okl_loop_body(loop));
  lanes->in_lanes = in_lanes;
  if (in_lanes) return;
  lanes->pending.count = 0;
  lanes->skipped = NULL;
}

static void link(okl_lanes *lanes, okl_node *node) {
  switch (node->kind) {
  case OKL_NODE_BLOCK:
    okl_each_child (statement, node) link(lanes, statement);
    break;
  case OKL_NODE_DECLARE: link_declaration(lanes, node); break;
  case OKL_NODE_EXPRESSION: link_expression(lanes, node->first_child); break;
  case OKL_NODE_ATOMIC: link_expression(lanes, node); break;
  case OKL_NODE_REDUCE: link_expression(lanes, okl_reduced_target(node)->next); break;
  case OKL_NODE_IF:
  case OKL_NODE_SWITCH:
  case OKL_NODE_FOR:
  case OKL_NODE_DO: link_control(lanes, node); break;
  case OKL_NODE_INNER: link_lanes(lanes, node); break;
  case OKL_NODE_BARRIER: link_reach(lanes, node); break;
  case OKL_NODE_BREAK: link_jump(lanes, node, lanes->breaks); break;
  case OKL_NODE_CONTINUE: link_jump(lanes, node, lanes->continues); break;
  case OKL_NODE_GOTO: link_jump(lanes, node, label_target(lanes, node)); break;
  case OKL_NODE_LABEL: link_label(lanes, node); break;
  default: break;
  }
}

okl_lanes *okl_study_lanes(okl_unit *unit, okl_effects *effects, okl_node *block) {
  okl_lanes *lanes = okl_arena_new(&unit->arena, okl_lanes);
  *lanes = (okl_lanes){.unit = unit, .effects = effects};
  link(lanes, block);
  for (int i = 0; i < lanes->varying.count; ++i)
    okl_each (dependent, &lanes->varying.items[i]->dependents) set_varying(lanes, *dependent);
  return lanes;
}

bool okl_variable_varies(const okl_lanes *lanes, const okl_symbol *symbol) {
  const variable *found = okl_map_get(&lanes->variables, symbol);
  return found && found->value.varies;
}

typedef struct query {
  const okl_lanes *lanes;
  bool varies;
} query;

static void check_access(const okl_access *access, void *context) {
  query *asked = context;
  asked->varies |=
      is_unpredictable(access) || (access->variable && okl_variable_varies(asked->lanes, access->variable));
}

bool okl_value_varies(const okl_lanes *lanes, okl_node *expression) {
  query asked = {lanes, false};
  okl_visit_accesses(lanes->effects, expression, check_access, &asked);
  return asked.varies;
}

bool okl_is_divergent(const okl_lanes *lanes, const okl_node *statement) {
  const fact *reach = okl_map_get(&lanes->statements, statement);
  return reach && reach->varies;
}
