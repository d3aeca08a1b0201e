/* Moves the code that gives exclusives their values into lanes. */
#include "okl/passes/exclusives.h"

#include "okl/passes/linear.h"
#include "okl/passes/rewrite.h"

typedef struct spreader {
  okl_unit *unit;
  okl_effects *effects;
  okl_nest *nest;
  bool only_copies, has_spread;
  unsigned block_axes;  /* Sets of axes are bit masks. */
  okl_sequence hoisted; /* Declarations from between @inner levels. */
  okl_map retyped;
} spreader;

static bool is_exclusive(const okl_symbol *symbol) { return symbol->storage == OKL_STORAGE_EXCLUSIVE; }

static bool names_exclusive(const okl_node *node, const void *unused) {
  (void)unused;
  return node->kind == OKL_NODE_VARIABLE && is_exclusive(node->symbol);
}

static okl_node *find_exclusive(okl_node *code) { return okl_search(code, names_exclusive, NULL); }

typedef struct summary {
  bool reads_exclusive, writes_exclusive, writes_other;
} summary;

static void summarize_access(const okl_access *access, void *context) {
  summary *found = context;
  bool exclusive = access->variable && is_exclusive(access->variable);
  if (access->how & OKL_READS) found->reads_exclusive |= exclusive;
  else *(exclusive ? &found->writes_exclusive : &found->writes_other) = true;
}

static summary summarize(spreader *state, okl_node *statement) {
  summary found = {.writes_exclusive =
                       statement->kind == OKL_NODE_DECLARE && is_exclusive(statement->symbol)};
  okl_visit_accesses(state->effects, statement, summarize_access, &found);
  return found;
}

/* Lanes. */

static bool add_axis(okl_node *node, void *context) {
  if (node->kind == OKL_NODE_INNER) *(unsigned *)context |= 1U << node->loop->axis;
  return !node->type;
}

/* INNER loops around `body`, over all the lanes of the axes that are not `around` it yet. */
static okl_node *in_every_lane(spreader *state, okl_node *body, unsigned around) {
  static const okl_loop_attributes none;
  static const char *const names[OKL_AXES] = {"lane_x", "lane_y", "lane_z"};
  okl_unit *unit = state->unit;
  for (int axis = 0; axis < OKL_AXES; ++axis) {
    if (!(state->block_axes & ~around & 1U << axis)) continue;
    okl_node *count = okl_clone(unit, state->nest->lanes[axis]);
    if (count->type->scalar != OKL_I32)
      count = okl_as_integer(unit, OKL_I32,
                             okl_greater(unit, count, okl_make_integer(unit, OKL_I32, 0, count->location)));
    okl_loop loop = {okl_symbol_new(unit, names[axis], okl_scalar_type(OKL_I32), body->location), axis, -1,
                     &none};
    okl_integer_value(count, &loop.most);
    body = okl_make_parallel_loop(unit, OKL_NODE_INNER, loop, count, okl_as_block(unit, body));
  }
  return body;
}

/* Statements. */

typedef struct rebuilt_block {
  okl_sequence statements;
  okl_sequence per_lane; /* Those that will next go into one nest. */
  unsigned around;
} rebuilt_block;

static void end_lanes(spreader *state, rebuilt_block *block) {
  if (!block->per_lane.first) return;
  okl_node *body = okl_make_block(state->unit, block->per_lane, block->per_lane.first->location);
  okl_append(&block->statements, in_every_lane(state, body, block->around));
  block->per_lane = (okl_sequence){0};
  state->has_spread = true;
}

/* A value with side effects is computed once, and then given to every lane. */
static void compute_once(spreader *state, rebuilt_block *block, okl_node *statement) {
  okl_unit *unit = state->unit;
  okl_node *store = statement->first_child;
  okl_node *value = statement->kind == OKL_NODE_DECLARE ? store
                    : okl_is_store(store)               ? store->first_child->next
                                                        : NULL;
  if (!value || value->type->kind == OKL_TYPE_ARRAY || find_exclusive(value) ||
      (value != store && okl_has_side_effects(store->first_child))) {
    okl_error(unit, statement->location,
              "this sets a variable in every lane but has another effect too; split it, or put it in an "
              "@inner loop");
    return;
  }
  end_lanes(state, block);
  okl_symbol *once = okl_define_constant(unit, &block->statements, "value", okl_detach(unit, value));
  okl_replace(value, okl_make_variable(unit, once, value->location));
}

static void spread_statement(spreader *state, rebuilt_block *block, okl_node *statement, summary found) {
  if (found.writes_other) compute_once(state, block, statement);
  if (statement->kind == OKL_NODE_DECLARE) {
    okl_node *declaration = statement;
    statement = okl_take_initializer(state->unit, declaration);
    okl_map_put(&state->unit->arena, &state->retyped, declaration->symbol, declaration->symbol);
    okl_append(block->around ? &state->hoisted : &block->statements, declaration);
  }
  if (statement) okl_append(&block->per_lane, statement);
}

static void spread(spreader *state, okl_node *node, unsigned around);

static void spread_block(spreader *state, okl_node *node, unsigned around) {
  rebuilt_block block = {.around = around};
  for (okl_node *statement = node->first_child, *next; statement; statement = next) {
    next = statement->next;
    bool is_simple = statement->kind == OKL_NODE_EXPRESSION || statement->kind == OKL_NODE_DECLARE;
    summary found = is_simple ? summarize(state, statement) : (summary){0};
    if (found.writes_exclusive && (found.reads_exclusive || !state->only_copies)) {
      spread_statement(state, &block, statement, found);
    } else {
      end_lanes(state, &block);
      spread(state, statement, around);
      okl_append(&block.statements, statement);
    }
  }
  end_lanes(state, &block);
  node->first_child = block.statements.first;
}

static void refuse_use(spreader *state, okl_node *code) {
  const okl_node *use = state->only_copies ? NULL : find_exclusive(code);
  if (use)
    okl_error(state->unit, use->location,
              "'%s' has a value for each lane, so only an innermost @inner loop can use it",
              use->symbol->name->text);
}

static void spread(spreader *state, okl_node *node, unsigned around) {
  if (node->type) {
    refuse_use(state, node);
  } else if (node->kind == OKL_NODE_BLOCK) {
    spread_block(state, node, around);
  } else if (node->kind == OKL_NODE_INNER) {
    refuse_use(state, node->first_child);
    if (!okl_is_innermost(node)) spread_block(state, okl_loop_body(node), around | 1U << node->loop->axis);
  } else {
    okl_each_child (child, node) {
      if (node->kind == OKL_NODE_ATOMIC || (node->kind == OKL_NODE_FOR && child->next))
        refuse_use(state, child);
      else spread(state, child, around);
    }
  }
}

static bool find_declared(okl_node *node, void *context) {
  const okl_symbol **first = context;
  if (!*first && node->kind == OKL_NODE_DECLARE && is_exclusive(node->symbol)) *first = node->symbol;
  return !*first && !node->type;
}

static bool spread_nest(spreader state) {
  okl_nest *nest = state.nest;
  const okl_symbol *first = NULL;
  okl_walk(nest->block, find_declared, &first);
  if (!first) return false;
  if (!okl_has_bounded_lanes(nest)) {
    if (!state.only_copies) /* Before variables are placed, it may yet turn out to need no storage. */
      okl_error(state.unit, first->location,
                "'%s' has a value for each lane, but the number of lanes is not known before the launch; put "
                "@max_inner_dims on the @outer loop",
                first->name->text);
    return false;
  }
  okl_walk(nest->block, add_axis, &state.block_axes);
  spread(&state, nest->block, 0);
  okl_prepend(nest->block, state.hoisted);
  okl_rename(nest->block, &state.retyped);
  return state.has_spread;
}

bool okl_spread_exclusive_copies(okl_unit *unit, okl_effects *effects, okl_nest *nest) {
  return spread_nest((spreader){.unit = unit, .effects = effects, .nest = nest, .only_copies = true});
}

void okl_spread_exclusives(okl_unit *unit, okl_effects *effects, okl_nest *nest) {
  spread_nest((spreader){.unit = unit, .effects = effects, .nest = nest});
}
