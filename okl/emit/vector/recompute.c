/* Replaces the reads of an exclusive by the expression that it was given, as in `element = list[e]`. Later
 * stages then see what does not depend on the lane or the row, and the exclusive needs no storage. */
#include "okl/emit/vector/stages.h"
#include "okl/emit/vector/vector.h"
#include "okl/passes/linear.h"

enum { NODE_BUDGET = 41, MOST_CONDITIONS = 6 };

/* What is known at a place in the block. Expressions are spelt out: they name only what the block never
 * changes, the indices of the loops around them, and the first counter that was met on each axis. */
typedef struct place {
  const okl_node *loops[OKL_AXES];
  const okl_node *conditions[MOST_CONDITIONS]; /* Tests that hold, and the bodies that it is in. */
  int condition_count;
  bool may_be_skipped; /* For any other reason. */
  bool in_switch;
} place;

typedef struct definition {
  okl_node *value, *statement; /* The statement is NULL for a local. */
  place where;
  bool needs_conditions; /* It may fault, or differs from trip to trip, so a lane must just have had it. */
  bool is_still_read;
} definition;

typedef struct recomputation {
  okl_survey survey;
  okl_symbol *counters[OKL_AXES];
  okl_map declared;    /* All but the block's own outermost variables, whose scope is the rest of it. */
  okl_map definitions; /* By symbol. */
  okl_map indices;     /* From that of a counted loop to its body. */
  okl_map early_reads;
  OKL_LIST(okl_node *) declarations; /* Of exclusives. */
  int budget;
} recomputation;

static bool is_written(recomputation *state, const okl_symbol *variable, int times) {
  const okl_symbol_facts *facts = okl_facts_of(&state->survey, variable);
  return facts->writes == times && !facts->address_taken && !(variable->type->qualifiers & OKL_VOLATILE);
}

static bool holds(const place *at, const okl_node *condition) {
  for (int i = 0; i < at->condition_count; ++i)
    if (at->conditions[i] == condition ||
        (condition->type && okl_same_expression(at->conditions[i], condition)))
      return true;
  return false;
}

static bool spell_variable(recomputation *state, const place *at, okl_node *node);

/* Spells out a copy in place, or returns false. */
static bool spell(recomputation *state, const place *at, okl_node *node) {
  if (--state->budget <= 0) return false;
  if (okl_is_fixed_element(&state->survey, node)) return spell(state, at, node->first_child->next);
  if (!okl_is_integer_type(node->type)) return false;
  if (node->kind == OKL_NODE_VARIABLE) return spell_variable(state, at, node);
  if (!okl_is_plain_term(node)) return false;
  okl_each_child (child, node)
    if (!spell(state, at, child)) return false;
  return true;
}

static bool spell_variable(recomputation *state, const place *at, okl_node *node) {
  okl_symbol *symbol = node->symbol;
  for (int axis = 0; axis < OKL_AXES; ++axis) {
    if (!at->loops[axis] || at->loops[axis]->loop->counter != symbol) continue;
    node->symbol = state->counters[axis];
    return okl_same_type(symbol->type, node->symbol->type);
  }
  const okl_node *body = okl_map_get(&state->indices, symbol);
  if (symbol->known_value || (body && holds(at, body))) return true;
  if (!okl_is_local_or_parameter(symbol)) return false;
  if (!okl_map_get(&state->declared, symbol)) return is_written(state, symbol, 0);
  const definition *local = okl_map_get(&state->definitions, symbol);
  if (!local || !okl_spend_nodes(local->value, &state->budget)) return false;
  okl_replace(node, okl_clone(state->survey.unit, local->value));
  return true;
}

/* NULL if that cannot be done. */
static okl_node *spelt_out(recomputation *state, const place *at, const okl_node *expression) {
  if (!okl_spend_nodes(expression, &(int){NODE_BUDGET})) return NULL;
  okl_node *copy = okl_clone(state->survey.unit, expression);
  state->budget = NODE_BUDGET;
  return spell(state, at, copy) ? copy : NULL;
}

static bool may_fault(const okl_node *node, const void *unused) {
  (void)unused;
  return node->kind == OKL_NODE_INDEX || okl_may_divide_by_zero(node);
}

/* Whether the lanes of a vector would each need more than an addition, which is dearer than a load. */
static bool is_dear(const okl_node *node, const void *lane) {
  bool is_linear =
      node->kind == OKL_NODE_CAST || node->kind == OKL_NODE_VARIABLE ||
      (node->kind == OKL_NODE_BINARY && node->op <= OKL_MULTIPLY && okl_is_signed(node->type->scalar));
  return !is_linear && okl_mentions(node, lane);
}

static bool is_contiguous(okl_node *element, const okl_symbol *lane) {
  okl_linear subscript = {0};
  if (element->kind != OKL_NODE_INDEX || okl_search(element->first_child->next, is_dear, lane) ||
      !okl_add_linear(&subscript, element->first_child->next, 1))
    return false;
  for (const okl_term *term = subscript.terms; term < subscript.terms + subscript.count; ++term)
    if (okl_mentions(term->factor, lane) &&
        (term->coefficient != 1 || !okl_is_variable(okl_before_widening(term->factor), lane)))
      return false;
  return true;
}

/* A subscript that was loaded is no better known for being loaded again. */
static bool is_cheap(okl_node *value, const okl_symbol *lane) {
  return !okl_search(value, is_dear, lane) || (okl_is_real_type(value->type) && is_contiguous(value, lane));
}

static void define(recomputation *state, const place *at, const okl_symbol *variable, const okl_node *value,
                   okl_node *statement) {
  okl_arena *arena = &state->survey.unit->arena;
  okl_node *spelt = spelt_out(state, at, value);
  if (!spelt || (statement && !is_cheap(spelt, state->counters[0]))) return;
  definition *given = okl_map_record(arena, &state->definitions, variable, sizeof *given);
  *given = (definition){spelt, statement, *at,
                        okl_search(spelt, may_fault, NULL) || okl_find_mention(spelt, &state->indices),
                        okl_map_get(&state->early_reads, variable)};
}

/* ---- Reads. In a lane that was given no value, one may compute garbage but must not fault. ---- */

static bool has_lanes_of(const okl_node *writer, const okl_node *reader) {
  int64_t written;
  if (!writer) return true;
  return reader && okl_integer_value(writer->first_child, &written) && reader->loop->most >= 0 &&
         reader->loop->most <= written;
}

static bool may_recompute(const recomputation *state, const definition *given, const place *at) {
  for (int axis = 0; axis < OKL_AXES; ++axis) {
    const okl_node *loop = at->loops[axis];
    if (okl_mentions(given->value, state->counters[axis]) &&
        !(loop && okl_same_type(loop->loop->counter->type, state->counters[axis]->type)))
      return false;
    if (given->needs_conditions && !has_lanes_of(given->where.loops[axis], loop)) return false;
  }
  for (int i = 0; given->needs_conditions && i < given->where.condition_count; ++i)
    if (!holds(at, given->where.conditions[i])) return false;
  return !given->needs_conditions || !given->where.may_be_skipped;
}

static void rewrite_read(recomputation *state, const place *at, okl_node *read) {
  okl_unit *unit = state->survey.unit;
  definition *given = okl_map_get(&state->definitions, read->symbol);
  if (!given) {
    okl_map_put(&unit->arena, &state->early_reads, read->symbol, read);
  } else if (may_recompute(state, given, at)) {
    okl_map counters = {0};
    for (int axis = 0; axis < OKL_AXES; ++axis)
      if (at->loops[axis])
        okl_map_put(&unit->arena, &counters, state->counters[axis], at->loops[axis]->loop->counter);
    okl_replace(read, okl_clone(unit, given->value));
    okl_rename(read, &counters);
  } else {
    given->is_still_read = true;
  }
}

/* ---- The walk ---- */

static bool is_exclusive(const okl_node *node) {
  return node->kind == OKL_NODE_VARIABLE && node->symbol->storage == OKL_STORAGE_EXCLUSIVE;
}

static void rewrite(recomputation *state, const place *at, okl_node *node);

/* Where a case label may lead straight to the code, nothing is known of how it was reached. */
static void rewrite_under(recomputation *state, const place *at, const okl_node *condition, okl_node *code) {
  place within = *at;
  if (at->in_switch || at->condition_count == MOST_CONDITIONS) within.may_be_skipped = true;
  else within.conditions[within.condition_count++] = condition;
  rewrite(state, &within, code);
}

static void rewrite_choice(recomputation *state, const place *at, okl_node *choice) {
  okl_node *test = choice->first_child, *taken = test->next;
  rewrite(state, at, test);
  const okl_node *known = spelt_out(state, at, test);
  rewrite_under(state, at, known ? known : taken, taken);
  rewrite_under(state, at, taken->next, taken->next);
}

static void rewrite_lanes(recomputation *state, const place *at, okl_node *loop) {
  place within = *at;
  int axis = loop->loop->axis;
  within.loops[axis] = loop;
  if (!state->counters[axis]) state->counters[axis] = loop->loop->counter;
  okl_map_put(&state->survey.unit->arena, &state->declared, loop->loop->counter, loop);
  rewrite(state, at, loop->first_child);
  rewrite(state, &within, okl_loop_body(loop));
}

static void rewrite_construct(recomputation *state, const place *at, okl_node *node) {
  place within = *at;
  within.in_switch |= node->kind == OKL_NODE_SWITCH;
  okl_counted_loop counted;
  if (node->kind == OKL_NODE_FOR && okl_count_loop(&state->survey, node, &counted))
    okl_map_put(&state->survey.unit->arena, &state->indices, counted.index, okl_loop_body(node));
  okl_each_child (child, node) rewrite_under(state, &within, child, child);
}

static void rewrite(recomputation *state, const place *at, okl_node *node) {
  okl_node *first = node->first_child;
  if (is_exclusive(node)) {
    rewrite_read(state, at, node);
  } else if (node->kind == OKL_NODE_EXPRESSION && first->kind == OKL_NODE_ASSIGN &&
             is_exclusive(first->first_child)) {
    okl_node *target = first->first_child;
    rewrite(state, at, target->next);
    if (is_written(state, target->symbol, 1)) define(state, at, target->symbol, target->next, node);
  } else if (node->kind == OKL_NODE_IF) {
    rewrite_choice(state, at, node);
  } else if (node->kind == OKL_NODE_INNER) {
    rewrite_lanes(state, at, node);
  } else if (node->kind > OKL_NODE_IF) {
    rewrite_construct(state, at, node);
  } else {
    okl_each_child (child, node) rewrite(state, at, child);
  }
  if (node->kind != OKL_NODE_DECLARE || node->symbol->storage != OKL_STORAGE_LOCAL) return;
  okl_map_put(&state->survey.unit->arena, &state->definitions, node->symbol, NULL); /* Of an earlier loop. */
  if (first && is_written(state, node->symbol, 0)) define(state, at, node->symbol, first, NULL);
}

static bool note_declaration(okl_node *node, void *context) {
  recomputation *state = context;
  if (node->kind != OKL_NODE_DECLARE) return !node->type;
  okl_map_put(&state->survey.unit->arena, &state->declared, node->symbol, node);
  if (node->symbol->storage == OKL_STORAGE_EXCLUSIVE && node->symbol->type->kind == OKL_TYPE_SCALAR)
    okl_push(&state->survey.unit->arena, &state->declarations, node);
  return false;
}

static bool drop_unread(okl_node *node, void *unread) {
  for (okl_node **link = &node->first_child; node->kind == OKL_NODE_BLOCK && *link;) {
    if (okl_map_get(unread, *link)) *link = (*link)->next;
    else link = &(*link)->next;
  }
  return !node->type;
}

void okl_recompute_exclusives(okl_unit *unit, okl_node *block, okl_text *explanation) {
  recomputation state = {.survey = {.unit = unit}};
  okl_walk(block, note_declaration, &state);
  if (!state.declarations.count) return;
  okl_each_child (statement, block) {
    if (statement->kind == OKL_NODE_LABEL && statement->next) return; /* Its declarations may run again. */
    if (statement->kind == OKL_NODE_DECLARE)
      okl_map_put(&unit->arena, &state.declared, statement->symbol, NULL);
  }
  okl_survey_block(&state.survey, block);
  rewrite(&state, &(place){.may_be_skipped = okl_holds_statement(block, OKL_NODE_LABEL)}, block);

  okl_map unread = {0};
  okl_each (declaration, &state.declarations) {
    const definition *given = okl_map_get(&state.definitions, (*declaration)->symbol);
    if (!given || given->is_still_read) continue;
    okl_map_put(&unit->arena, &unread, *declaration, given);
    okl_map_put(&unit->arena, &unread, given->statement, given);
    if (explanation)
      okl_explain_line(unit, explanation, given->statement->location, "note",
                       "this is computed again wherever it is read, and needs no storage");
  }
  okl_walk(block, drop_unread, &unread);
}
