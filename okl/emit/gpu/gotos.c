/* For a language with no goto. What comes before a label goes in a `do { ... } while (0)`, which a jump to
 * the label breaks out of. A jump that must leave several loops notes its number, and is made again after
 * each. A jump backwards runs its label's block once more, and goes forwards from the top of that. */
#include "okl/emit/gpu/jumps.h"
#include "okl/emit/gpu/target.h"

enum { MOST_OPEN_LABELS = 64 }; /* Each costs a level of nesting. */

typedef struct deferred_jump {
  okl_node *jump;
  int number;
} deferred_jump;

/* A statement that `break` leaves. */
typedef struct breakable {
  struct breakable *around;
  bool is_switch;
  const okl_name *label; /* That it ends at, if it is ours. */
  OKL_LIST(deferred_jump) deferred;
} breakable;

typedef struct remover {
  okl_gpu *gpu;
  okl_unit *unit;
  okl_map gotos;
  okl_map passed;              /* The labels so far, while jumps backwards are sought. */
  okl_map labels;              /* Of our DOs. */
  okl_sequence variables;      /* For the top of the function: these two, once they are needed. */
  okl_symbol *leaving, *again; /* The number of the jump that is under way, forwards and backwards; else 0. */
  int numbers, open_labels;
} remover;

/* ---- Statements ---- */

static okl_symbol *jump_variable(remover *state, okl_symbol **variable, const char *name, okl_location at) {
  if (*variable) return *variable;
  okl_append(&state->variables, okl_declare_zero(state->unit, name, okl_scalar_type(OKL_I32), at));
  return *variable = state->variables.last->symbol;
}

/* `{ variable = number; jump }` */
static okl_node *set_and_jump(okl_unit *unit, okl_symbol *variable, int number, okl_node *jump) {
  return okl_node_new(unit, OKL_NODE_BLOCK, NULL, jump->location,
                      okl_make_setting(unit, variable, number, jump->location), jump);
}

static okl_node *copy_of_jump(okl_unit *unit, const okl_node *jump) {
  okl_node *copy = okl_make_simple(unit, jump->kind, jump->location);
  copy->label = jump->label;
  return copy;
}

/* Adds a block's statements up to `end` to `code`, but its declarations to `variables`, unless that is NULL.
 */
static void take_statements(okl_unit *unit, okl_node *block, const okl_node *end, okl_sequence *code,
                            okl_sequence *variables) {
  for (okl_node *child = block->first_child, *next; child != end; child = next) {
    next = child->next;
    bool moves = variables && child->kind == OKL_NODE_DECLARE;
    okl_append(moves ? variables : code, child);
    okl_node *assignment =
        moves && child->symbol->storage != OKL_STORAGE_CONSTANT ? okl_take_initializer(unit, child) : NULL;
    if (assignment) okl_append(code, assignment);
  }
}

/* Makes a LABEL the DO that ends at it. */
static void make_loop(remover *state, okl_node *label, okl_sequence code, okl_node *condition) {
  okl_unit *unit = state->unit;
  okl_node *body = code.first && !code.first->next ? okl_as_block(unit, code.first)
                                                   : okl_make_block(unit, code, label->location);
  okl_map_put(&unit->arena, &state->labels, label, label->label);
  okl_replace(label, okl_node_new(unit, OKL_NODE_DO, NULL, label->location, body, condition));
}

/* ---- Jumps backwards ---- */

/* The parts of `do { if (again == 1) { again = 0; goto L; } ...; end: } while (again);` for one block. */
typedef struct rerun {
  okl_node *end; /* NULL until a jump needs it. */
  okl_sequence code;
} rerun;

typedef struct passed_label {
  rerun *block; /* NULL once that has ended. */
  int number;   /* 0 until a jump needs it. */
} passed_label;

static passed_label *label_record(remover *state, const okl_node *label) {
  return okl_map_record(&state->unit->arena, &state->passed, label->label, sizeof(passed_label));
}

static void turn_forwards(remover *state, okl_node *jump, passed_label *target) {
  okl_unit *unit = state->unit;
  okl_location at = jump->location;
  rerun *block = target->block;
  okl_symbol *again = jump_variable(state, &state->again, "again", at);
  if (!block->end) block->end = okl_make_label(unit, at);
  if (!target->number) {
    target->number = ++state->numbers;
    okl_append(&block->code, okl_make_if(unit, okl_make_test(unit, again, OKL_EQUAL, target->number, at),
                                         set_and_jump(unit, again, 0, copy_of_jump(unit, jump))));
  }
  okl_jump_to(jump, block->end);
  okl_replace_statement(jump, set_and_jump(unit, again, target->number, copy_of_jump(unit, jump)));
}

static void remove_backward_jumps(remover *state, okl_node *node) {
  okl_unit *unit = state->unit;
  passed_label *target = node->kind == OKL_NODE_GOTO ? okl_map_get(&state->passed, node->label) : NULL;
  if (target && target->block) turn_forwards(state, node, target);
  if (target || node->type) return;
  rerun own = {0};
  okl_each_child (child, node) {
    if (child->kind == OKL_NODE_LABEL) label_record(state, child)->block = &own;
    remove_backward_jumps(state, child);
  }
  okl_each_child (child, node)
    if (child->kind == OKL_NODE_LABEL) label_record(state, child)->block = NULL;
  if (!own.end) return;
  okl_sequence variables = {0};
  take_statements(unit, node, NULL, &own.code, &variables);
  okl_append(&own.code, own.end);
  node->first_child = okl_make_label(unit, node->location);
  make_loop(state, node->first_child, own.code, okl_value_of_symbol(unit, state->again));
  okl_prepend(node, variables);
}

/* ---- Labels ---- */

/* Drops the labels that no jump names, and returns the last of the others. */
static okl_node *last_label(const remover *state, okl_node *block) {
  okl_node *last = NULL;
  okl_each_child (child, block) {
    if (child->kind != OKL_NODE_LABEL) continue;
    if (okl_map_get(&state->gotos, child->label)) last = child;
    else child->kind = OKL_NODE_EMPTY;
  }
  return last;
}

/* Makes the label a DO around all that comes before it, but for the variables that what follows may use. */
static void enclose(remover *state, okl_node *block, okl_node *label) {
  okl_sequence variables = {0}, code = {0};
  take_statements(state->unit, block, label, &code, label->next ? &variables : NULL);
  make_loop(state, label, code, okl_make_integer(state->unit, OKL_I32, 0, label->location));
  block->first_child = label;
  okl_prepend(block, variables);
}

/* ---- Jumps forwards ---- */

/* Whether a jump that lies directly in `nearest` needs no help. */
static bool is_direct(const okl_node *jump, const breakable *nearest) {
  if (jump->kind == OKL_NODE_GOTO) return jump->label == nearest->label;
  while (jump->kind == OKL_NODE_CONTINUE && nearest->is_switch) nearest = nearest->around;
  return !nearest->label;
}

static int number_of(remover *state, const okl_node *jump, breakable *nearest) {
  okl_each (known, &nearest->deferred)
    if (known->jump->kind == jump->kind && (jump->kind != OKL_NODE_GOTO || known->jump->label == jump->label))
      return known->number;
  okl_push(&state->unit->arena, &nearest->deferred,
           (deferred_jump){copy_of_jump(state->unit, jump), ++state->numbers});
  return state->numbers;
}

static bool lies_ahead(const okl_name *label, const breakable *nearest) {
  while (nearest && nearest->label != label) nearest = nearest->around;
  return nearest;
}

static void remove_jump(remover *state, okl_node *jump, breakable *nearest) {
  okl_unit *unit = state->unit;
  okl_location at = jump->location;
  if (jump->kind == OKL_NODE_GOTO && !lies_ahead(jump->label, nearest)) {
    okl_error(unit, at, "%s has no goto, so a jump cannot enter a block from outside",
              state->gpu->dialect->name);
  } else if (!is_direct(jump, nearest)) {
    okl_symbol *leaving = jump_variable(state, &state->leaving, "leaving", at);
    okl_node *leave = okl_make_simple(unit, OKL_NODE_BREAK, at);
    okl_replace_statement(jump, set_and_jump(unit, leaving, number_of(state, jump, nearest), leave));
  } else if (jump->kind == OKL_NODE_GOTO) {
    jump->kind = OKL_NODE_BREAK;
  }
}

/* `if (leaving == number) { leaving = 0; ... }` */
static okl_node *resume(remover *state, const deferred_jump *deferred, breakable *nearest) {
  okl_unit *unit = state->unit;
  okl_node *jump = deferred->jump;
  okl_location at = jump->location;
  remove_jump(state, jump, nearest);
  if (jump->kind != OKL_NODE_BLOCK) jump = set_and_jump(unit, state->leaving, 0, jump);
  return okl_make_if(unit, okl_make_test(unit, state->leaving, OKL_EQUAL, deferred->number, at), jump);
}

/* ---- The step ---- */

static void remove_within(remover *state, okl_node *node, breakable *nearest);

static void remove_in_breakable(remover *state, okl_node *node, breakable *around) {
  breakable own = {around, node->kind == OKL_NODE_SWITCH, .label = okl_map_get(&state->labels, node)};
  state->open_labels += own.label != NULL;
  if (state->open_labels > MOST_OPEN_LABELS)
    okl_fatal(state->unit, node->location,
              "%s has no goto, so no more than %d labels can lie ahead of a statement",
              state->gpu->dialect->name, MOST_OPEN_LABELS);
  okl_each_child (child, node) remove_within(state, child, &own);
  state->open_labels -= own.label != NULL;
  if (!own.deferred.count) return;
  okl_sequence statements = {0};
  okl_append(&statements, okl_detach(state->unit, node));
  okl_each (deferred, &own.deferred) okl_append(&statements, resume(state, deferred, around));
  okl_replace(node, okl_make_block(state->unit, statements, node->location));
}

static void remove_within(remover *state, okl_node *node, breakable *nearest) {
  okl_node_kind kind = node->kind;
  if (kind == OKL_NODE_GOTO || kind == OKL_NODE_BREAK || kind == OKL_NODE_CONTINUE) {
    remove_jump(state, node, nearest);
  } else if (okl_is_plain_loop(node) || kind == OKL_NODE_SWITCH) {
    remove_in_breakable(state, node, nearest);
  } else if (!node->type) {
    okl_node *label = last_label(state, node);
    if (label) enclose(state, node, label);
    okl_each_child (child, node) remove_within(state, child, nearest);
  }
}

void okl_remove_gotos(okl_gpu *gpu, okl_node *body) {
  remover state = {.gpu = gpu, .unit = gpu->unit};
  remove_backward_jumps(&state, body);
  state.gotos = okl_count_gotos(gpu->unit, body);
  remove_within(&state, body, NULL);
  okl_prepend(body, state.variables);
}
