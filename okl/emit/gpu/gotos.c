/* For a language with no goto. What comes before a label goes in a `do { ... } while (0)`, which a jump to
 * the label breaks out of. A jump that must leave several loops notes its number, and is made again after
 * each.
 */
#include "okl/emit/gpu/jumps.h"
#include "okl/emit/gpu/target.h"

enum { MOST_OPEN_LABELS = 64 }; /* Each costs a level of nesting. */

typedef struct deferred_jump {
  const okl_node *jump;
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
  okl_map labels;       /* Of our DOs. */
  okl_sequence pending; /* Declares the number of the jump under way, once one needs that. */
  int numbers, open_labels;
} remover;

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
  okl_unit *unit = state->unit;
  okl_location at = label->location;
  okl_sequence outside = {0}, inside = {0};
  for (okl_node *child = block->first_child, *next; child != label; child = next) {
    next = child->next;
    bool moves = label->next && child->kind == OKL_NODE_DECLARE;
    okl_append(moves ? &outside : &inside, child);
    okl_node *assignment =
        moves && child->symbol->storage != OKL_STORAGE_CONSTANT ? okl_take_initializer(unit, child) : NULL;
    if (assignment) okl_append(&inside, assignment);
  }
  okl_node *body = inside.first && !inside.first->next ? okl_as_block(unit, inside.first)
                                                       : okl_make_block(unit, inside, at);
  okl_map_put(&unit->arena, &state->labels, label, label->label);
  okl_replace(label, okl_node_new(unit, OKL_NODE_DO, NULL, at, body, okl_make_integer(unit, OKL_I32, 0, at)));
  block->first_child = label;
  okl_prepend(block, outside);
}

/* ---- Jumps ---- */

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
           (deferred_jump){okl_detach(state->unit, jump), ++state->numbers});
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
    okl_error(unit, at, "%s has no goto, so a jump can only go forwards, and into no block; write a loop",
              state->gpu->dialect->name);
  } else if (!is_direct(jump, nearest)) {
    if (!state->pending.first)
      okl_append(&state->pending, okl_declare_zero(unit, "jump", okl_scalar_type(OKL_I32), at));
    okl_node *note =
        okl_make_setting(unit, state->pending.first->symbol, number_of(state, jump, nearest), at);
    okl_replace_statement(
        jump, okl_node_new(unit, OKL_NODE_BLOCK, NULL, at, note, okl_make_simple(unit, OKL_NODE_BREAK, at)));
  } else if (jump->kind == OKL_NODE_GOTO) {
    jump->kind = OKL_NODE_BREAK;
  }
}

/* `if (jump == number) { jump = 0; ... }` */
static okl_node *resume(remover *state, const deferred_jump *deferred, breakable *nearest) {
  okl_unit *unit = state->unit;
  okl_symbol *pending = state->pending.first->symbol;
  okl_node *jump = okl_clone(unit, deferred->jump);
  jump->comments = NULL;
  okl_location at = jump->location;
  remove_jump(state, jump, nearest);
  if (jump->kind != OKL_NODE_BLOCK)
    jump = okl_node_new(unit, OKL_NODE_BLOCK, NULL, at, okl_make_setting(unit, pending, 0, at), jump);
  return okl_make_if(unit, okl_make_test(unit, pending, OKL_EQUAL, deferred->number, at), jump);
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
  remover state = {.gpu = gpu, .unit = gpu->unit, .gotos = okl_count_gotos(gpu->unit, body)};
  remove_within(&state, body, NULL);
  okl_prepend(body, state.pending);
}
