/* Places a GPU's barriers in a nest that a CPU will run, for check mode to judge the missing ones by. */
#include "okl/emit/gpu/target.h"
#include "okl/passes/rewrite.h"

typedef struct rehearsal {
  okl_unit *unit;
  okl_gpu_nest nest;
  okl_effects *effects;
} rehearsal;

static bool declares_shared(const okl_node *node) {
  return node->kind == OKL_NODE_DECLARE && node->symbol->storage == OKL_STORAGE_SHARED;
}

static bool collect_shared(okl_node *node, void *context) {
  rehearsal *state = context;
  if (declares_shared(node)) okl_push(&state->unit->arena, &state->nest.shared, node->symbol);
  return !node->type;
}

static void find_store(const okl_access *access, void *found) {
  *(bool *)found |= !access->variable && (access->how & OKL_WRITES) && !(access->how & OKL_PRINTS);
}

/* A GPU gives each store outside the innermost loops to one lane, with the barriers that it needs, as a FOLD
 * has. Here each gets one on each side, which may hide a fault but cannot invent one. */
static void fence_stores(rehearsal *state, okl_node *node) {
  if (node->type || (node->kind == OKL_NODE_INNER && okl_is_innermost(node))) return;
  okl_each_child (statement, node) {
    if (node->kind != OKL_NODE_BLOCK || okl_holds_statement(statement, OKL_NODE_INNER)) {
      fence_stores(state, statement);
      continue;
    }
    bool stores = okl_holds_statement(statement, OKL_NODE_FOLD) ||
                  (declares_shared(statement) && statement->first_child);
    okl_visit_accesses(state->effects, statement, find_store, &stores);
    if (!stores) continue;
    okl_node *barrier = okl_make_simple(state->unit, OKL_NODE_BARRIER, statement->location);
    statement = okl_insert_before(state->unit, statement, okl_detach(state->unit, barrier));
    barrier->next = statement->next;
    statement = statement->next = barrier;
  }
}

void okl_show_gpu_barriers(okl_unit *unit, okl_nest *nest) {
  okl_nest on_gpu = *nest;
  for (int axis = 0; axis < OKL_AXES; ++axis) on_gpu.is_strided[axis] = !nest->lanes[axis];
  rehearsal state = {unit, okl_describe_nest(&on_gpu), okl_effects_of(unit, nest->block)};
  okl_walk(nest->block, collect_shared, &state);
  fence_stores(&state, nest->block);
  okl_place_barriers(unit, &state.nest);
}
