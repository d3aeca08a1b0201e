/* Splits @inner loops at their barriers. The statements that steer the barriers leave the loop, and each run
 * of other statements becomes a piece: an INNER of its own. Nests are split from the inside out. */
#include "okl/passes/linear.h"
#include "okl/passes/passes.h"
#include "okl/passes/rewrite.h"
#include "okl/passes/steering.h"

enum { MAX_RECOMPUTED_NODES = 48 };

/* A variable that is declared at the top level of a piece. */
typedef struct lane_variable {
  okl_node *declaration;
  const okl_node *piece; /* NULL if it is recomputed in every piece that uses it. */
  int cost;              /* Of recomputing it, in nodes. */
  bool is_kept;
} lane_variable;

typedef struct splitter {
  okl_unit *unit;
  okl_effects *effects;
  const okl_lanes *lanes;
  const okl_node *loop;
  okl_map steering, variables;
  okl_map lengths; /* The variables that hold the length of an array, which only its type names. */
  okl_map labels;  /* The piece that holds each. */
  okl_node_list pieces;
  OKL_LIST(lane_variable *) declared;
  /* Of the piece in hand: */
  okl_node *piece;
  okl_map renamed;
  okl_sequence recomputed;
  int cost;
} splitter;

/* Cutting. */

static bool add_cost(okl_node *node, void *context) {
  splitter *state = context;
  const lane_variable *used =
      node->kind == OKL_NODE_VARIABLE ? okl_map_get(&state->variables, node->symbol) : NULL;
  bool is_dear = okl_may_divide_by_zero(node) || node->kind == OKL_NODE_CALL ||
                 node->kind == OKL_NODE_INDEX || node->kind == OKL_NODE_LITERAL || (used && used->piece);
  state->cost += is_dear ? MAX_RECOMPUTED_NODES : used ? used->cost : 1;
  return state->cost < MAX_RECOMPUTED_NODES;
}

static bool add_length(okl_node *node, void *context) {
  splitter *state = context;
  if (node->kind == OKL_NODE_DECLARE && node->symbol->type->length_symbol)
    okl_map_put(&state->unit->arena, &state->lengths, node->symbol->type->length_symbol, node);
  return !node->type;
}

/* Returns whether the variable is an index that is cheaper to compute again than to keep. */
static bool add_variable(splitter *state, okl_node *declaration) {
  okl_symbol *symbol = declaration->symbol;
  okl_node *value = okl_only_value_of(state->effects, symbol);
  bool is_cheap =
      value &&
      (okl_is_integer_type(symbol->type) || symbol->type->kind == OKL_TYPE_POINTER || symbol->known_value) &&
      !okl_map_get(&state->lengths, symbol) && okl_is_invariant(state->effects, value);
  state->cost = 0;
  if (is_cheap) okl_walk(value, add_cost, state);
  is_cheap &= state->cost < MAX_RECOMPUTED_NODES;
  lane_variable *added = okl_map_record(&state->unit->arena, &state->variables, symbol, sizeof *added);
  *added = (lane_variable){declaration, is_cheap ? NULL : state->loop, state->cost, false};
  okl_push(&state->unit->arena, &state->declared, added);
  return is_cheap;
}

static bool claim_label(okl_node *node, void *context) {
  splitter *state = context;
  if (node->kind == OKL_NODE_LABEL)
    okl_map_put(&state->unit->arena, &state->labels, node->label, state->piece);
  return !node->type;
}

static void end_piece(splitter *state, okl_sequence *run, okl_sequence *out) {
  okl_unit *unit = state->unit;
  if (!run->first) return;
  okl_node *body = okl_make_block(unit, *run, state->loop->location);
  state->piece = okl_make_parallel_loop(unit, OKL_NODE_INNER, *state->loop->loop,
                                        okl_clone(unit, state->loop->first_child), body);
  okl_each_child (statement, body)
    if (statement->kind == OKL_NODE_DECLARE)
      ((lane_variable *)okl_map_get(&state->variables, statement->symbol))->piece = state->piece;
  okl_walk(body, claim_label, state);
  okl_push(&unit->arena, &state->pieces, state->piece);
  okl_append(out, state->piece);
  *run = (okl_sequence){0};
}

static void cut_block(splitter *state, okl_node *block);

static void cut_statements(splitter *state, okl_node *statement, okl_sequence *run, okl_sequence *out) {
  for (okl_node *next; statement; statement = next) {
    next = statement->next;
    if (!okl_map_get(&state->steering, statement)) {
      if (statement->kind != OKL_NODE_EMPTY &&
          !(statement->kind == OKL_NODE_DECLARE && add_variable(state, statement)))
        okl_append(run, statement);
    } else if (statement->kind == OKL_NODE_BLOCK) {
      cut_statements(state, statement->first_child, run, out);
    } else {
      end_piece(state, run, out);
      okl_each_child (child, statement)
        if (child->kind == OKL_NODE_BLOCK &&
            (statement->kind != OKL_NODE_FOR || child != statement->first_child))
          cut_block(state, child);
      okl_append(out, statement);
    }
  }
}

static void cut_block(splitter *state, okl_node *block) {
  okl_sequence run = {0}, out = {0};
  cut_statements(state, block->first_child, &run, &out);
  end_piece(state, &run, &out);
  block->first_child = out.first;
}

/* Variables that cross from piece to piece. */

static bool provide_variable(okl_node *node, void *context) {
  splitter *state = context;
  okl_unit *unit = state->unit;
  if (node->kind == OKL_NODE_GOTO && okl_map_get(&state->labels, node->label) != state->piece)
    okl_error(unit, node->location,
              "only some lanes jump here, out of a statement that holds a @barrier; use an 'if' instead");
  lane_variable *used = node->kind == OKL_NODE_VARIABLE ? okl_map_get(&state->variables, node->symbol) : NULL;
  if (!used || okl_map_get(&state->renamed, node->symbol)) return true;
  if (used->piece) {
    used->is_kept |= used->piece != state->piece;
    return true;
  }
  okl_node *declaration = okl_clone(unit, used->declaration);
  used->declaration->comments = NULL;
  okl_walk(declaration, provide_variable, state);
  declaration->symbol = okl_symbol_like(unit, node->symbol, "", node->symbol->type);
  declaration->symbol->known_value = node->symbol->known_value;
  okl_map_put(&unit->arena, &state->renamed, node->symbol, declaration->symbol);
  okl_append(&state->recomputed, declaration);
  return true;
}

static void complete_piece(splitter *state, okl_node *piece) {
  okl_unit *unit = state->unit;
  okl_node *body = okl_loop_body(piece);
  const okl_symbol *counter = piece->loop->counter;
  state->piece = piece;
  state->renamed = (okl_map){0};
  state->recomputed = (okl_sequence){0};
  piece->loop->counter = okl_symbol_like(unit, counter, "", counter->type);
  okl_map_put(&unit->arena, &state->renamed, counter, piece->loop->counter);
  okl_walk(body, provide_variable, state);
  okl_prepend(body, state->recomputed);
  okl_rename(body, &state->renamed);
}

/* Returns the declarations of the variables that become exclusive, and adds each to `retyped`. */
static okl_sequence keep_variables(splitter *state, okl_map *retyped) {
  okl_unit *unit = state->unit;
  okl_sequence kept = {0};
  okl_each (entry, &state->declared) {
    okl_node *declaration = (*entry)->declaration;
    okl_symbol *symbol = declaration->symbol;
    bool is_kept = (*entry)->is_kept || symbol->storage == OKL_STORAGE_EXCLUSIVE ||
                   okl_use_of(state->effects, symbol)->pointed_at;
    if (!(*entry)->piece || !is_kept) continue;
    okl_node *assignment = okl_take_initializer(unit, declaration);
    if (!assignment) assignment = okl_make_simple(unit, OKL_NODE_EMPTY, declaration->location);
    assignment->comments = declaration->comments;
    okl_replace(declaration, assignment);
    symbol->storage = OKL_STORAGE_EXCLUSIVE;
    okl_map_put(&unit->arena, retyped, symbol, symbol);
    okl_append(&kept, okl_make_declaration(unit, symbol, NULL));
  }
  return kept;
}

/* Drops what hoisting emptied, and keeps a last label out of the scope of the declarations before it. */
static void tidy_piece(okl_unit *unit, okl_node *piece) {
  okl_node *body = okl_loop_body(piece), *label = NULL;
  okl_sequence statements = {0};
  for (okl_node *statement = body->first_child, *next; statement; statement = next) {
    next = statement->next;
    if (!next && statement->kind == OKL_NODE_LABEL) label = statement;
    else if (statement->kind != OKL_NODE_EMPTY) okl_append(&statements, statement);
  }
  body->first_child = statements.first;
  if (label) okl_end_with_label(unit, body, label);
  if (!body->first_child) okl_replace(piece, okl_make_simple(unit, OKL_NODE_EMPTY, piece->location));
}

/* One loop. */

static bool only_meets_barriers(const okl_node *block) {
  okl_each_child (statement, block)
    if (statement->kind != OKL_NODE_INNER && statement->kind != OKL_NODE_BARRIER) return false;
  return true;
}

/* What steers the barriers ran only if the loop had a lane. */
static okl_node *guard_steering(splitter *state, okl_node *block) {
  okl_unit *unit = state->unit;
  okl_node *count = state->loop->first_child;
  int64_t known;
  if ((okl_integer_value(count, &known) && known > 0) || only_meets_barriers(block) ||
      okl_value_varies(state->lanes, count))
    return block;
  okl_node *zero = okl_make_integer(unit, count->type->scalar, 0, count->location);
  return okl_node_new(unit, OKL_NODE_IF, NULL, block->location,
                      okl_make_binary(unit, OKL_GREATER, okl_clone(unit, count), zero), block,
                      okl_make_simple(unit, OKL_NODE_EMPTY, block->location));
}

/* Every piece must see the same count. Returns the declaration that keeps it, if memory might not. */
static okl_node *keep_count(splitter *state) {
  okl_unit *unit = state->unit;
  okl_node *count = state->loop->first_child;
  if (okl_is_recomputable(state->effects, count) || okl_value_varies(state->lanes, count)) return NULL;
  okl_symbol *kept = okl_symbol_like(unit, state->loop->loop->counter, "_count",
                                     okl_qualified(unit, count->type, OKL_CONST));
  okl_node *declaration = okl_make_declaration(unit, kept, okl_detach(unit, count));
  okl_replace(count, okl_make_variable(unit, kept, count->location));
  return declaration;
}

static void split_loop(splitter state, okl_node *loop) {
  okl_unit *unit = state.unit;
  okl_node *body = okl_loop_body(loop);
  int errors = unit->error_count;
  state.loop = loop;
  state.steering = okl_find_steering(unit, state.effects, state.lanes, body);
  if (unit->error_count > errors) return;
  okl_node *count = keep_count(&state);
  okl_walk(body, add_length, &state);
  cut_block(&state, body);
  okl_each (piece, &state.pieces) complete_piece(&state, *piece);
  okl_map retyped = {0};
  okl_sequence statements = keep_variables(&state, &retyped);
  okl_rename(body, &retyped);
  if (count) okl_append(&statements, count);
  okl_node *guarded = guard_steering(&state, body);
  okl_each (piece, &state.pieces) tidy_piece(unit, *piece);
  if (guarded != body) {
    okl_append(&statements, guarded);
    body = okl_make_simple(unit, OKL_NODE_BLOCK, loop->location);
  }
  okl_prepend(body, statements);
  body->comments = loop->comments;
  body->flags = loop->flags;
  okl_replace(loop, body);
}

/* The pass. */

/* The most @inner loops around any barrier. */
static int barrier_depth(const okl_node *node, int depth) {
  if (node->type) return 0;
  int deepest = node->kind == OKL_NODE_BARRIER ? depth : 0;
  okl_each_child (child, node) {
    int found = barrier_depth(child, depth + (node->kind == OKL_NODE_INNER));
    if (found > deepest) deepest = found;
  }
  return deepest;
}

static bool drop_divergent_barrier(okl_node *node, void *context) {
  splitter *state = context;
  if (node->kind == OKL_NODE_BARRIER && okl_is_divergent(state->lanes, node)) {
    okl_warning(state->unit, node->location, "this @barrier is dropped, since only some lanes may reach it");
    node->kind = OKL_NODE_EMPTY;
  }
  return !node->type;
}

/* Splits the loops that have `depth - 1` others around them. */
static void split_level(const splitter *state, okl_node *node, int depth) {
  if (node->type) return;
  if (node->kind == OKL_NODE_INNER && --depth == 0) {
    if (okl_holds_statement(node, OKL_NODE_BARRIER)) split_loop(*state, node);
    return;
  }
  okl_each_child (child, node) split_level(state, child, depth);
}

void okl_split_at_barriers(okl_unit *unit, okl_nest *nest) {
  int deepest = barrier_depth(nest->block, 0), errors = unit->error_count;
  for (int depth = deepest; depth > 0 && unit->error_count == errors; --depth) {
    splitter state = {.unit = unit, .effects = okl_effects_of(unit, nest->block)};
    state.lanes = okl_study_lanes(unit, state.effects, nest->block);
    if (depth == deepest) okl_walk(nest->block, drop_divergent_barrier, &state);
    split_level(&state, nest->block, depth);
  }
}
