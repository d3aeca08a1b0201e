/* Rewrites statements for check mode, so that the checker hears of each block, lane, barrier and variable. */
#include "okl/emit/check/check.h"

#include "okl/check_prelude.h"
#include "okl/emit/check/instrumenter.h"
#include "okl/emit/cpu/cpu.h"
#include "okl/emit/gpu/gpu.h"
#include "okl/passes/atomics.h"
#include "okl/passes/rewrite.h"

#include <string.h>

/* With more, a compile would take seconds. */
enum { MOST_SITES_IN_LINE = 160 };

/* A parallel loop around the code in hand. */
typedef struct scope {
  const okl_symbol *counter;
  const okl_symbol *index; /* The user's, if it has one value in an iteration. */
  int number;              /* In the table of loops. */
  const struct scope *parent;
} scope;

#define tell(state, name, at, ...)                                                                           \
  okl_node_new((state)->unit, OKL_NODE_EXPRESSION, NULL, at,                                                 \
               okl_call_support(state, name, okl_void_type(), at, __VA_ARGS__))

static okl_node *number(okl_instrumenter *state, int value) {
  return okl_make_integer(state->unit, OKL_I32, value, (okl_location){0});
}

static okl_check_loop *entry_of(okl_instrumenter *state, const scope *loop) {
  return &state->loops.items[loop->number];
}

/* ---- The user's indices ---- */

/* Passes copy an index, but keep its name and its place. */
static bool is_index_of(const scope *loop, const okl_symbol *variable) {
  const okl_symbol *index = loop->index;
  return index && variable->name == index->name &&
         memcmp(&variable->location, &index->location, sizeof(okl_location)) == 0;
}

/* The loop of which it is the counter or the index, or NULL. A tile's index belongs to the loop within it. */
static const scope *loop_of(const scope *around, const okl_symbol *variable) {
  while (around && variable != around->counter && !is_index_of(around, variable)) around = around->parent;
  return around;
}

/* Adds the statement that tells the checker the variable's value, if a loop goes by it. */
static void note_index(okl_instrumenter *state, okl_sequence *code, const scope *around,
                       okl_symbol *variable) {
  const scope *loop = loop_of(around, variable);
  if (!loop) return;
  okl_check_loop *entry = entry_of(state, loop);
  if (is_index_of(loop, variable)) entry->index = variable->name->text;
  else if (entry->index) return;
  okl_location at = variable->location;
  okl_append(code, tell(state, "okl_note_index", at, number(state, entry->slot),
                        okl_make_variable(state->unit, variable, at)));
}

/* Passes put declarations before an index, and those may access memory. */
static void lift_indices(okl_unit *unit, okl_node *body, const scope *around) {
  okl_sequence lifted = {0};
  okl_map passed = {0};
  for (okl_node **link = &body->first_child; *link && (*link)->kind == OKL_NODE_DECLARE;) {
    okl_node *declaration = *link;
    if (loop_of(around, declaration->symbol) && !okl_find_mention(declaration, &passed)) {
      *link = declaration->next;
      okl_append(&lifted, declaration);
    } else {
      okl_map_put(&unit->arena, &passed, declaration->symbol, declaration);
      link = &declaration->next;
    }
  }
  okl_prepend(body, lifted);
}

/* `lanes` is the loop's node if it is an INNER. */
static scope add_loop(okl_instrumenter *state, const okl_loop *loop, const okl_node *lanes,
                      const scope *parent) {
  const okl_loop_attributes *written = loop->attributes;
  const okl_check_loop around = parent ? *entry_of(state, parent) : (okl_check_loop){.slot = -1};
  okl_check_loop entry = {.parent = parent ? parent->number : -1,
                          .slot = around.slot + 1,
                          .axis = loop->axis,
                          .is_innermost = lanes && okl_is_innermost(lanes),
                          .is_excused = written->no_barrier || state->unit->request->skip_barriers ||
                                        around.is_excused};
  if (lanes && entry.slot < OKL_FIRST_LANE_SLOT) entry.slot = OKL_FIRST_LANE_SLOT;
  okl_push(&state->unit->arena, &state->loops, entry);
  bool runs_whole_tile = written->tile_size && written->within_tile.kind == OKL_LOOP_PLAIN;
  return (scope){loop->counter, runs_whole_tile ? NULL : written->index, state->loops.count - 1, parent};
}

/* ---- Statements ---- */

static void instrument(okl_instrumenter *state, okl_node *node, const scope *around);

static void instrument_children(okl_instrumenter *state, okl_node *node, const scope *around) {
  for (okl_node *child = node->first_child, *next; child; child = next) {
    next = child->next;
    instrument(state, child, around);
  }
}

static void add_copies(okl_instrumenter *state, okl_node *body) {
  if (!state->copying.first) return;
  okl_append(&state->copying, okl_detach(state->unit, body));
  okl_append_all(&state->copying, state->returning.first);
  body->first_child = state->copying.first;
  state->copying = state->returning = (okl_sequence){0};
  state->copies = (okl_map){0};
}

static void instrument_lanes(okl_instrumenter *state, okl_node *node, const scope *around) {
  okl_unit *unit = state->unit;
  okl_location at = node->location;
  okl_node *body = okl_loop_body(node);
  scope loop = add_loop(state, node->loop, node, around);
  okl_instrument_expression(state, node->first_child);
  int depth = entry_of(state, &loop)->slot - OKL_FIRST_LANE_SLOT + 1;
  okl_symbol *outer_lane = state->lane,
             *lane = state->lane = okl_symbol_new(unit, "lane_number", okl_scalar_type(OKL_I64), at);
  if (depth == 1) okl_begin_phase(state, node);
  state->counters[depth - 1] = node->loop->counter;
  instrument(state, body, &loop);
  add_copies(state, body);
  state->counters[depth - 1] = NULL;
  state->lane = outer_lane;
  if (depth == 1) okl_end_phase(state);

  okl_sequence opening = {0};
  okl_node *start = okl_call_support(state, "okl_note_lane", lane->type, at, number(state, loop.number),
                                     number(state, depth), okl_make_variable(unit, node->loop->counter, at),
                                     outer_lane ? okl_make_variable(unit, outer_lane, at) : number(state, 0));
  okl_append(&opening, okl_make_declaration(unit, lane, start));
  note_index(state, &opening, &loop, node->loop->counter);
  okl_prepend(body, opening);
  okl_replace(node, okl_node_new(unit, OKL_NODE_BLOCK, NULL, at, okl_detach(unit, node),
                                 tell(state, "okl_note_end", at, number(state, loop.number))));
}

/* The checker holds the shared and exclusive variables. A jump may pass over their declarations. */
static void hold_variable(okl_instrumenter *state, okl_node *declaration) {
  okl_unit *unit = state->unit;
  okl_location at = declaration->location;
  const okl_symbol *variable = declaration->symbol;
  okl_symbol *address = okl_symbol_like(unit, variable, "_address", okl_scalar_type(OKL_U64));
  okl_map_put(&unit->arena, &state->addresses, variable, address);
  okl_append(&state->prologue,
             okl_make_declaration(unit, address,
                                  okl_call_support(state, "okl_find_variable", address->type, at,
                                                   okl_tag_for(state, variable))));
  okl_node *note =
      okl_make_assignment(unit, okl_make_variable(unit, address, at),
                          okl_call_support(state, "okl_note_variable", address->type, at,
                                           okl_tag_for(state, variable), okl_bytes_of(unit, variable)));
  if (okl_is_lone_number(state, variable)) okl_insert_before(unit, declaration, note);
  else okl_replace(declaration, note);
}

static void instrument_declaration(okl_instrumenter *state, okl_node *node, const scope *around) {
  okl_symbol *variable = node->symbol;
  if (variable->storage == OKL_STORAGE_CONSTANT) return;
  if (okl_space_of(variable) != OKL_CHECK_LOCAL) {
    hold_variable(state, node);
    return;
  }
  if (!node->first_child) return;
  okl_instrument_expression(state, node->first_child);
  okl_sequence note = {0};
  note_index(state, &note, around, variable);
  if (!note.first) return;
  note.first->next = node->next;
  node->next = note.first;
}

static void begin_block(okl_instrumenter *state, okl_node *body, okl_sequence opening, const scope *block) {
  okl_node *start = tell(state, "okl_note_block", body->location, number(state, block->number));
  okl_prepend(body, opening);
  okl_prepend(body, (okl_sequence){start, start});
}

/* For a @reduce, one block of the grid may run several of the user's. */
static void instrument_plain_loop(okl_instrumenter *state, okl_node *loop, const scope *around) {
  okl_node *body = okl_loop_body(loop);
  okl_each_child (part, loop) instrument(state, part, part == body ? around : NULL);
  if (around && loop->attributes && loop->attributes->runs_blocks) {
    okl_sequence opening = {0};
    note_index(state, &opening, around, loop->first_child->symbol);
    begin_block(state, body, opening, around);
  }
  loop->attributes = NULL; /* Unrolling would only slow the compile. */
}

/* One thread runs it all, so only the checker needs to know. */
static void instrument_atomic(okl_instrumenter *state, okl_node *node, const scope *around) {
  okl_node *statement = node->first_child;
  okl_location at = node->location;
  okl_atomic_update update;
  if (okl_match_atomic_update(node, &update) && !update.extreme) {
    okl_instrument_atomic_update(state, statement->first_child);
    okl_replace(node, statement);
    return;
  }
  state->has_critical_sections = true;
  instrument(state, statement, around);
  okl_replace(node, okl_node_new(state->unit, OKL_NODE_BLOCK, NULL, at,
                                 tell(state, "okl_note_critical", at, number(state, 1)), statement,
                                 tell(state, "okl_note_critical", at, number(state, -1))));
}

static void instrument(okl_instrumenter *state, okl_node *node, const scope *around) {
  if (node->type) {
    okl_instrument_expression(state, node);
    return;
  }
  switch (node->kind) {
  case OKL_NODE_INNER: instrument_lanes(state, node, around); break;
  case OKL_NODE_DECLARE: instrument_declaration(state, node, around); break;
  case OKL_NODE_ATOMIC: instrument_atomic(state, node, around); break;
  case OKL_NODE_BARRIER: okl_replace(node, tell(state, "okl_note_barrier", node->location, NULL)); break;
  case OKL_NODE_FOR:
  case OKL_NODE_DO: instrument_plain_loop(state, node, around); break;
  case OKL_NODE_FOLD: break;
  case OKL_NODE_BLOCK:
    lift_indices(state->unit, node, around);
    instrument_children(state, node, around);
    break;
  default: instrument_children(state, node, around);
  }
}

/* ---- Nests and helpers ---- */

static void begin_function(okl_instrumenter *state, const okl_symbol *helper, okl_location at) {
  okl_unit *unit = state->unit;
  state->helper = helper;
  state->port = okl_symbol_new(unit, "checker", okl_pointer_to(unit, okl_void_type()), at);
  state->prologue = (okl_sequence){0};
  okl_node *found = okl_name_support(unit, "okl_find_port",
                                     okl_node_new(unit, OKL_NODE_BUILTIN, state->port->type, at, NULL));
  okl_append(&state->prologue, okl_make_declaration(unit, state->port, found));
}

static void instrument_helper(okl_instrumenter *state, const okl_symbol *helper) {
  begin_function(state, helper, helper->location);
  instrument(state, helper->definition, NULL);
  okl_prepend(helper->definition, state->prologue);
}

static bool is_excused(const okl_node *node, const void *unused) {
  (void)unused;
  return node->kind == OKL_NODE_INNER && node->loop->attributes->no_barrier;
}

static bool survey(okl_node *node, void *context) {
  okl_instrumenter *state = context;
  /* The accumulators of a @reduce are ours, and stay where the CPU lowering puts them. */
  if (node->kind == OKL_NODE_FOLD) node->reduction->own->is_made_shared = true;
  if (node->kind == OKL_NODE_ADDRESS && node->first_child->kind == OKL_NODE_VARIABLE)
    okl_map_put(&state->unit->arena, &state->pointed_at, node->first_child->symbol, node);
  return true;
}

static void instrument_nest(okl_instrumenter *state, okl_nest *nest) {
  okl_unit *unit = state->unit;
  bool has_excuses = unit->request->skip_barriers || okl_search(nest->block, is_excused, NULL);
  if (has_excuses) okl_show_gpu_barriers(unit, nest);
  okl_walk(nest->block, survey, state);
  begin_function(state, NULL, nest->root->location);
  scope grid[OKL_AXES];
  const scope *block = grid;
  grid[0] = add_loop(state, nest->written_grid[0] ? nest->written_grid[0] : nest->root->loop, NULL, NULL);
  for (int level = 1; level < OKL_AXES && nest->written_grid[level]; ++level, ++block)
    grid[level] = add_loop(state, nest->written_grid[level], NULL, block);
  instrument(state, nest->block, block);
  okl_end_phase(state);
  if (!has_excuses) okl_mark_unraced(state);
  state->uses.count = state->first_use = 0;
  okl_sequence opening = {0};
  for (int level = 0; level < nest->outer_count; ++level)
    note_index(state, &opening, block, nest->outer[level]->loop->counter);
  begin_block(state, nest->block, opening, block);
  okl_prepend(nest->block, state->prologue);
}

okl_text okl_emit_checked(okl_unit *unit, okl_program *program, okl_text *explanation) {
  okl_instrumenter state = {.unit = unit};
  /* Nests go first, since their barriers depend on what the helpers did before. */
  okl_each (kernel, &program->kernels)
    okl_each (nest, &(*kernel)->nests) instrument_nest(&state, *nest);
  okl_each (symbol, &program->symbols)
    if ((*symbol)->storage == OKL_STORAGE_FUNCTION) instrument_helper(&state, *symbol);
  okl_checks tables = okl_keep_tables(&state);
  okl_each (kernel, &program->kernels) {
    const okl_checks *checks = okl_checks_for(unit, tables, *kernel);
    okl_each (nest, &(*kernel)->nests) (*nest)->entry->checks = checks;
  }
  okl_text source = {.arena = &unit->arena}, code = okl_emit_cpu(unit, program, explanation);
  okl_text_format(
      &source, "#define OKL_HAS_EXCUSES %d\n#define OKL_HAS_CRITICAL_SECTIONS %d\n#define OKL_IS_LONG %d\n",
      tables.has_excuses, state.has_critical_sections, state.sites.count > MOST_SITES_IN_LINE);
  okl_add_support(unit, &source, OKL_CHECK_PRELUDE);
  okl_text_add(&source, code.bytes, (size_t)code.length);
  return source;
}
