/* Finds the accesses to shared variables that need no stamp, which are most of a tiled kernel's. Where no
 * barrier is missing, an access can race only with one in its own phase: its outermost @inner loop. So a
 * variable is safe in a phase that only reads it, or in which each lane keeps to its own elements. */
#include "okl/emit/check/instrumenter.h"

typedef struct okl_shared_facts {
  bool escapes; /* A pointer might write it anywhere. */
  /* Of the last phase that uses it: */
  int phase;
  bool is_written, keeps_to_lanes;
  int places[3]; /* For each @inner level, which subscript is its counter. */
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

void okl_note_use(okl_instrumenter *state, const okl_node *lvalue, okl_node *how) {
  const okl_symbol *variable = okl_variable_of(lvalue);
  okl_check_space space = okl_space_of(variable);
  if (space == OKL_CHECK_EXCLUSIVE) how->value.i |= OKL_UNRACED;
  if (space != OKL_CHECK_SHARED) return;
  facts *known = facts_of(state, variable);
  bool is_first = known->phase != state->phase + 1;
  if (is_first) *known = (facts){known->escapes, state->phase + 1, .keeps_to_lanes = true};
  known->is_written |= how->value.i & OKL_WRITING;
  for (int level = 0; level < 3; ++level) {
    int place = state->counters[level] ? place_of(lvalue, state->counters[level]) : -1;
    if (is_first) known->places[level] = place;
    known->keeps_to_lanes &= place && place == known->places[level];
  }
  okl_push(&state->unit->arena, &state->uses, (okl_shared_use){known, how, false});
}

void okl_note_escape(okl_instrumenter *state, const okl_symbol *variable) {
  if (okl_space_of(variable) == OKL_CHECK_SHARED) facts_of(state, variable)->escapes = true;
}

void okl_end_phase(okl_instrumenter *state) {
  ++state->phase;
  for (; state->first_use < state->uses.count; ++state->first_use) {
    okl_shared_use *use = &state->uses.items[state->first_use];
    use->is_unraced = !use->variable->is_written || use->variable->keeps_to_lanes;
  }
}

void okl_mark_unraced(okl_instrumenter *state) {
  okl_each (use, &state->uses)
    if (use->is_unraced && !use->variable->escapes) use->how->value.i |= OKL_UNRACED;
}
