/* Finds the reads of shared variables that need no stamp, which are most of a tiled kernel's accesses. Where
 * no barrier is missing, a read can race only with a write in its own phase: its outermost @inner loop. */
#include "okl/emit/check/instrumenter.h"

typedef struct okl_shared_facts {
  int written_in; /* The last phase that writes it, plus 1. */
  bool escapes;   /* A pointer might write it anywhere. */
} facts;

static facts *facts_of(okl_instrumenter *state, const okl_symbol *variable) {
  return okl_map_record(&state->unit->arena, &state->shared, variable, sizeof(facts));
}

void okl_note_use(okl_instrumenter *state, const okl_symbol *variable, okl_node *how) {
  if (okl_space_of(variable) != OKL_CHECK_SHARED) return;
  okl_shared_use use = {facts_of(state, variable), how, false};
  if (how->value.i & OKL_WRITING) use.variable->written_in = state->phase + 1;
  else okl_push(&state->unit->arena, &state->uses, use);
}

void okl_note_escape(okl_instrumenter *state, const okl_symbol *variable) {
  if (okl_space_of(variable) == OKL_CHECK_SHARED) facts_of(state, variable)->escapes = true;
}

void okl_end_phase(okl_instrumenter *state) {
  ++state->phase;
  for (; state->first_use < state->uses.count; ++state->first_use) {
    okl_shared_use *use = &state->uses.items[state->first_use];
    use->is_unraced = use->variable->written_in != state->phase;
  }
}

void okl_mark_unraced(okl_instrumenter *state) {
  okl_each (use, &state->uses)
    if (use->is_unraced && !use->variable->escapes) use->how->value.i |= OKL_UNRACED;
}
