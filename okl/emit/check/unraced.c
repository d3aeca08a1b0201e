/* Finds the accesses to shared variables that need no stamp, which are most of a tiled kernel's. Where no
 * barrier is missing, an access can race only with one in its own phase: its outermost @inner loop. So a
 * variable is safe in a phase that only reads it, or in which each lane keeps to its own elements. The rows
 * of a double buffer, `s[from]` and `s[1 - from]`, count as two variables. */
#include "okl/emit/check/instrumenter.h"
#include "okl/passes/linear.h"

typedef struct okl_shared_facts {
  bool escapes; /* A pointer might write it anywhere. */
  /* Of the phase that is ending: */
  const okl_shared_use *write; /* The first, or NULL. */
  bool writes_one_row, keeps_to_lanes;
} facts;

static facts *facts_of(okl_instrumenter *state, const okl_symbol *variable) {
  return okl_map_record(&state->unit->arena, &state->shared, variable, sizeof(facts));
}

/* Which subscript of `lvalue` is `counter`, from 1 for the last. 0 if none is, or if the others could undo
 * the difference that it makes. */
static int place_of(const okl_node *lvalue, const okl_symbol *counter) {
  int place = 0, rank = 0;
  for (; lvalue->kind != OKL_NODE_VARIABLE; ++rank) {
    if (lvalue->kind != OKL_NODE_INDEX) return 0;
    if (okl_is_variable(lvalue->first_child->next, counter)) place = rank + 1;
    lvalue = lvalue->first_child->first_child;
    if (lvalue->kind != OKL_NODE_VARIABLE && !okl_has_own_bounds(lvalue)) return 0;
  }
  return place;
}

/* The first subscript of `lvalue`, if no later one can undo its choice; or NULL. */
static const okl_node *row_of(const okl_node *lvalue) {
  for (; lvalue->kind == OKL_NODE_INDEX; lvalue = lvalue->first_child->first_child) {
    const okl_node *array = lvalue->first_child->first_child;
    if (array->kind == OKL_NODE_VARIABLE) return lvalue->first_child->next;
    if (!okl_has_own_bounds(array)) break;
  }
  return NULL;
}

static bool may_vary(const okl_node *node, const void *context) {
  const okl_instrumenter *state = context;
  if (node->kind != OKL_NODE_VARIABLE) return !okl_is_plain_term(node);
  return !okl_is_local_or_parameter(node->symbol) || okl_map_get(&state->of_lanes, node->symbol);
}

void okl_note_use(okl_instrumenter *state, const okl_node *lvalue, okl_node *how) {
  const okl_symbol *variable = okl_variable_of(lvalue);
  okl_check_space space = okl_space_of(variable);
  if (space == OKL_CHECK_EXCLUSIVE) how->value.i |= OKL_UNRACED;
  if (space != OKL_CHECK_SHARED) return;
  okl_shared_use use = {.variable = facts_of(state, variable), .how = how};
  const okl_node *row = state->counters[0] ? row_of(lvalue) : NULL;
  if (row && !okl_search(row, may_vary, state)) use.row = okl_clone(state->unit, row);
  for (int level = 0; level < OKL_AXES; ++level)
    use.places[level] = state->counters[level] ? place_of(lvalue, state->counters[level]) : -1;
  okl_push(&state->unit->arena, &state->uses, use);
}

void okl_note_escape(okl_instrumenter *state, const okl_symbol *variable) {
  if (okl_space_of(variable) == OKL_CHECK_SHARED) facts_of(state, variable)->escapes = true;
}

void okl_begin_phase(okl_instrumenter *state, okl_node *lanes) {
  okl_end_phase(state);
  okl_map_declarations(state->unit, lanes, &state->of_lanes);
}

/* Adds something that is odd just if `node` is. */
static bool add_parity(okl_linear *sum, okl_node *node) {
  int64_t right;
  if (node->kind != OKL_NODE_BINARY || !okl_is_integer_type(node->first_child->type))
    return okl_add_linear(sum, node, 1);
  if (node->op <= OKL_SUBTRACT || node->op == OKL_BIT_XOR)
    return add_parity(sum, node->first_child) && add_parity(sum, node->first_child->next);
  bool keeps_parity = okl_integer_value(node->first_child->next, &right) &&
                      (right & 1 ? node->op == OKL_BIT_AND : right && node->op == OKL_REMAINDER);
  return keeps_parity ? add_parity(sum, node->first_child) : okl_add_linear(sum, node, 1);
}

static bool differ_in_parity(okl_node *a, okl_node *b) {
  okl_linear sum = {0};
  if (!add_parity(&sum, a) || !add_parity(&sum, b)) return false;
  for (int i = 0; i < sum.count; ++i)
    if (sum.terms[i].coefficient & 1) return false;
  return sum.constant & 1;
}

static bool may_meet_writes(const okl_shared_use *use) {
  const facts *known = use->variable;
  return known->write &&
         !(known->writes_one_row && use->row && differ_in_parity(use->row, known->write->row));
}

static void note_write(const okl_shared_use *use) {
  facts *known = use->variable;
  if (!known->write) *known = (facts){known->escapes, use, true, true};
  known->writes_one_row =
      known->writes_one_row && use->row && okl_same_expression(use->row, known->write->row);
}

void okl_end_phase(okl_instrumenter *state) {
  okl_shared_use *uses = state->uses.items;
  int first = state->first_use, end = state->first_use = state->uses.count;
  for (int i = first; i < end; ++i)
    if (uses[i].how->value.i & OKL_WRITING) note_write(&uses[i]);
  for (int i = first; i < end; ++i)
    for (int level = 0; level < OKL_AXES && may_meet_writes(&uses[i]); ++level)
      uses[i].variable->keeps_to_lanes &=
          uses[i].places[level] && uses[i].places[level] == uses[i].variable->write->places[level];
  for (int i = first; i < end; ++i)
    uses[i].is_unraced = !may_meet_writes(&uses[i]) || uses[i].variable->keeps_to_lanes;
  for (int i = first; i < end; ++i) uses[i].variable->write = NULL;
}

void okl_mark_unraced(okl_instrumenter *state) {
  okl_each (use, &state->uses)
    if (use->is_unraced && !use->variable->escapes) use->how->value.i |= OKL_UNRACED;
}
