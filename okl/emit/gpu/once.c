/* Every lane runs the code outside the innermost @inner loops. That is harmless for what only reads memory or
 * sets variables. Any other statement goes to the first lane, which passes on the variables that it sets. */
#include "okl/emit/gpu/jumps.h"
#include "okl/emit/gpu/regions.h"
#include "okl/passes/linear.h"

const okl_loop_attributes okl_first_lane_only = {0};

typedef struct placer {
  okl_gpu *gpu;
  okl_unit *unit;
  okl_gpu_nest *nest;
  okl_memory_map *memory;
  okl_map gotos;
} placer;

/* What a statement or an expression does. */
typedef struct conduct {
  placer *state;
  bool writes_memory, reads_changing_memory;
  okl_map settled; /* The variables that are declared in it, or already listed. */
  okl_symbols set; /* Those from outside that it writes. */
} conduct;

static void observe(const okl_access *access, void *context) {
  conduct *found = context;
  okl_memory_map *memory = found->state->memory;
  okl_arena *arena = &found->state->unit->arena;
  okl_regions regions = okl_regions_of(memory, access);
  if (!(access->how & OKL_WRITES)) {
    found->reads_changing_memory |= (regions & memory->written) != 0;
  } else if (!access->variable) {
    found->writes_memory |= regions || access->how & OKL_PRINTS;
  } else if (!okl_map_get(&found->settled, access->variable)) {
    okl_map_put(arena, &found->settled, access->variable, access->variable);
    okl_push(arena, &found->set, access->variable);
  }
}

static bool settle_declared(okl_node *node, void *context) {
  conduct *found = context;
  if (node->kind == OKL_NODE_DECLARE)
    okl_map_put(&found->state->unit->arena, &found->settled, node->symbol, node);
  return !node->type;
}

static conduct conduct_of(placer *state, okl_node *code) {
  conduct found = {.state = state};
  okl_walk(code, settle_declared, &found);
  okl_visit_accesses(state->memory->effects, code, observe, &found);
  return found;
}

/* ---- One lane ---- */

/* The element that belongs to this iteration of the loops `around`, in a new shared array. */
static okl_node *new_slot(placer *state, const okl_symbol *variable, unsigned around, okl_location at) {
  okl_unit *unit = state->unit;
  okl_node *index = okl_make_integer(unit, OKL_I32, 0, at);
  int64_t length = 1;
  for (int axis = 0; axis < OKL_AXES; ++axis) {
    if (!(around & 1U << axis)) continue;
    int64_t most = state->nest->most_lanes[axis];
    length = most && most < OKL_MOST_LANES / length ? length * most : OKL_MOST_LANES;
    if (!okl_is_integer(index, 0))
      index = okl_arithmetic(unit, index, OKL_MULTIPLY,
                             okl_make_variable(unit, state->gpu->lane_count[axis], at));
    index = okl_arithmetic(unit, index, OKL_ADD, okl_make_variable(unit, state->gpu->lane_id[axis], at));
  }
  const okl_type *type = okl_unqualified(unit, variable->type);
  const char *name = okl_format(&unit->arena, "%s_shared", variable->name->text);
  okl_symbol *slots =
      okl_add_shared(state->gpu, state->nest, name, around ? okl_array_of(unit, type, length) : type, at);
  okl_node *slot = okl_make_variable(unit, slots, at);
  return around ? okl_make_index(unit, slot, index) : slot;
}

static void give_to_first_lane(placer *state, okl_node *statement, okl_symbols set, unsigned around) {
  okl_unit *unit = state->unit;
  okl_location at = statement->location;
  okl_sequence body = {0}, received = {0};
  okl_append(&body, okl_detach(unit, statement));
  body.first->comments = NULL;
  okl_each (variable, &set) {
    okl_node *slot = new_slot(state, *variable, around, at);
    okl_append(&body, okl_make_copy(unit, okl_clone(unit, slot), okl_make_variable(unit, *variable, at)));
    okl_append(&received, okl_make_copy(unit, okl_make_variable(unit, *variable, at), slot));
  }
  okl_loop loop = {okl_symbol_new(unit, "first", okl_scalar_type(OKL_I32), at),
                   __builtin_ctz(okl_wide_axes(state->nest) & ~around), 1, &okl_first_lane_only};
  okl_node *once = okl_make_parallel_loop(unit, OKL_NODE_INNER, loop, okl_make_integer(unit, OKL_I32, 1, at),
                                          okl_make_block(unit, body, at));
  okl_replace_statement(statement, once);
  if (!received.first) return;
  received.last->next = statement->next;
  statement->next = received.first;
}

/* ---- Headers ---- */

static bool touches_changing_memory(placer *state, okl_node *part) {
  conduct found = conduct_of(state, part);
  return found.writes_memory || found.reads_changing_memory;
}

static void clear_header(placer *state, okl_node *node) {
  if (okl_is_plain_loop(node)) {
    bool must_move = false;
    okl_each_child (part, node)
      must_move |= part != okl_loop_body(node) && touches_changing_memory(state, part);
    if (must_move) okl_open_loop(state->unit, node);
  } else if (node->kind != OKL_NODE_BLOCK && touches_changing_memory(state, node->first_child)) {
    const char *name = node->kind == OKL_NODE_INNER ? "count" : "choice";
    okl_put_after(state->unit, node, okl_compute_before(state->unit, node->first_child, name));
  }
}

/* ---- The step ---- */

static void place(placer *state, okl_node *node, unsigned around);

static void place_within(placer *state, okl_node *node, unsigned around) {
  clear_header(state, node);
  if (node->kind == OKL_NODE_INNER) {
    if (okl_is_innermost(node)) return;
    around |= 1U << node->loop->axis;
  }
  for (okl_node *child = node->first_child, *next; child; child = next) {
    next = child->next;
    if (node->kind != OKL_NODE_FOR || !next) place(state, child, around);
  }
}

static void place(placer *state, okl_node *node, unsigned around) {
  if (node->type || !node->first_child) return;
  if (okl_holds_statement(node, OKL_NODE_INNER) || okl_holds_statement(node, OKL_NODE_BARRIER)) {
    place_within(state, node, around);
    return;
  }
  conduct found = conduct_of(state, node);
  if (!found.writes_memory || !(okl_wide_axes(state->nest) & ~around)) return;
  if (node->kind == OKL_NODE_DECLARE) {
    okl_node *assignment = okl_take_initializer(state->unit, node);
    assignment->next = node->next;
    node->next = assignment;
    give_to_first_lane(state, assignment, conduct_of(state, assignment).set, around);
  } else if (node->kind != OKL_NODE_BLOCK && okl_is_closed(state->unit, &state->gotos, node)) {
    give_to_first_lane(state, node, found.set, around);
  } else {
    place_within(state, node, around);
  }
}

void okl_run_effects_once(okl_gpu *gpu, okl_gpu_nest *nest) {
  okl_node *block = nest->nest->block;
  placer state = {gpu, gpu->unit, nest, okl_map_memory(gpu->unit, nest), okl_count_gotos(gpu->unit, block)};
  place(&state, block, 0);
}
