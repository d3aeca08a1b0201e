/* What the files of check mode's lowering share. */
#ifndef OKL_EMIT_CHECK_INSTRUMENTER_H
#define OKL_EMIT_CHECK_INSTRUMENTER_H

#include "okl/checks.h"
#include "okl/passes/passes.h"
#include "okl/passes/rewrite.h"

/* A direct access to a shared variable. */
typedef struct okl_shared_use {
  struct okl_shared_facts *variable;
  okl_node *how;
  okl_node *row;        /* Its first subscript, if that is the same throughout its phase; or NULL. */
  int places[OKL_AXES]; /* For each @inner level, which subscript is its counter. */
  bool is_unraced;
} okl_shared_use;

typedef struct okl_instrumenter {
  okl_unit *unit;
  OKL_LIST(okl_check_site) sites;
  OKL_LIST(okl_check_loop) loops;
  OKL_LIST(okl_check_object) variables;
  okl_map tags; /* By symbol. */
  int64_t largest_access;
  bool has_critical_sections;
  const okl_symbol *helper; /* The one in hand, or NULL in a block. */
  /* Its locals for the port, for the lane's number, and by symbol for the addresses of held variables. */
  okl_symbol *port, *lane;
  okl_map addresses;
  okl_sequence prologue;
  /* Of the innermost @inner loop in hand: its copies of lone numbers, and the code that makes and returns
   * them. */
  okl_map copies;
  okl_sequence copying, returning;
  /* Of the nest in hand; see unraced.c. */
  int first_use;
  const okl_symbol *counters[OKL_AXES]; /* Of the @inner loops around the code in hand; then NULL. */
  okl_map shared;
  okl_map of_lanes;   /* The counters of @inner loops, and the variables that they declare. */
  okl_map pointed_at; /* The variables whose address is taken. */
  OKL_LIST(okl_shared_use) uses;
} okl_instrumenter;

/* Whether the variable is for okl_reach_number. */
static inline bool okl_is_lone_number(const okl_instrumenter *state, const okl_symbol *variable) {
  return variable->storage == OKL_STORAGE_EXCLUSIVE && variable->type->kind == OKL_TYPE_SCALAR &&
         !okl_map_get(&state->pointed_at, variable);
}

/* ---- accesses.c ---- */

void okl_instrument_expression(okl_instrumenter *state, okl_node *node);
/* For the UPDATE of an @atomic statement. */
void okl_instrument_atomic_update(okl_instrumenter *state, okl_node *update);
/* Whether a subscript past the end of `array` is a mistake even where it stays in the object. It is not in
 * `s[0][k]`, which counts through all the rows, nor in a member of one element, which stands for more. */
bool okl_has_own_bounds(const okl_node *array);

/* ---- tables.c ---- */

/* Completes the site with its place, and returns its number as an expression. */
okl_node *okl_add_site(okl_instrumenter *state, okl_check_site site, okl_location at);
okl_check_space okl_space_of(const okl_symbol *variable);
/* These two return expressions. */
okl_node *okl_tag_for(okl_instrumenter *state, const okl_symbol *variable);
okl_node *okl_bytes_of(okl_unit *unit, const okl_symbol *variable);
/* Whether the helper is a built-in that is written in OKL. */
bool okl_is_library_helper(const okl_symbol *helper);
/* Returns the tables, in unit->kept, once all the program is rewritten. They still lack a kernel. */
okl_checks okl_keep_tables(okl_instrumenter *state);
const okl_checks *okl_checks_for(okl_unit *unit, okl_checks tables, const okl_lowered_kernel *kernel);

/* ---- unraced.c ---- */

/* These two take any variable. Call the first before the lvalue is rewritten; `how` is the CONSTANT that says
 * how the access goes. */
void okl_note_use(okl_instrumenter *state, const okl_node *lvalue, okl_node *how);
void okl_note_escape(okl_instrumenter *state, const okl_symbol *variable);
/* Call before and after each outermost @inner loop. */
void okl_begin_phase(okl_instrumenter *state, okl_node *lanes);
void okl_end_phase(okl_instrumenter *state);
/* Call at the end of a nest that has all its barriers. */
void okl_mark_unraced(okl_instrumenter *state);

/* ---- Calls ---- */

/* A call of a function of prelude.h, with the port before these arguments. NULL ones are left out. */
#define okl_call_support(state, name, type, at, ...)                                                         \
  okl_name_support((state)->unit, name,                                                                      \
                   okl_node_new((state)->unit, OKL_NODE_BUILTIN, type, at,                                   \
                                okl_make_variable((state)->unit, (state)->port, at), __VA_ARGS__))
static inline okl_node *okl_name_support(okl_unit *unit, const char *name, okl_node *call) {
  okl_builtin *function = okl_arena_new(&unit->arena, okl_builtin);
  *function = (okl_builtin){name, OKL_BUILTIN_VENDOR, ""};
  return okl_with_builtin(call, function);
}

#endif
