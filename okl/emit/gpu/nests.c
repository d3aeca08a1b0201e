/* A nest's block on a GPU: its lanes, and its shared variables. */
#include "okl/emit/gpu/target.h"
#include "okl/passes/extents.h"
#include "okl/passes/rewrite.h"

/* ---- Lanes ---- */

/* A block with an unbounded axis gets about this many lanes in all. */
enum { STRIDED_BLOCK_LANES = 128 };

void okl_choose_gpu_lanes(okl_unit *unit, okl_nest *nest) {
  if (!okl_dialect_for(unit->request->mode)) return;
  for (int axis = 0; axis < OKL_AXES; ++axis) nest->is_strided[axis] = !nest->lanes[axis];
  okl_choose_lanes(unit, nest, STRIDED_BLOCK_LANES);
}

/* Host code may have derived its own pointers from a restricted argument. */
static bool takes_only_arguments(const okl_nest *nest) {
  okl_each (capture, &nest->captures)
    if (okl_is_pointer_type((*capture)->type) && (*capture)->storage != OKL_STORAGE_PARAMETER) return false;
  return true;
}

okl_gpu_nest okl_describe_nest(okl_nest *nest) {
  okl_gpu_nest described = {.nest = nest, .trusts_restrict = takes_only_arguments(nest)};
  for (int axis = 0; axis < OKL_AXES; ++axis) {
    int64_t lanes, *most = &described.most_lanes[axis];
    if (nest->lanes[axis] && okl_integer_value(nest->lanes[axis], &lanes))
      *most = described.lanes[axis] = lanes > 1 ? lanes : 1;
    for (int level = 0; level < nest->outer_count && !*most; ++level)
      *most = nest->outer[level]->loop->attributes->max_inner_dims[axis];
  }
  return described;
}

unsigned okl_wide_axes(const okl_gpu_nest *nest) {
  unsigned axes = 0;
  for (int axis = 0; axis < OKL_AXES; ++axis) axes |= (unsigned)(nest->lanes[axis] != 1) << axis;
  return axes;
}

okl_node *okl_is_first_lane(okl_gpu *gpu, unsigned axes, okl_location at) {
  okl_node *test = NULL;
  for (int axis = 0; axis < OKL_AXES; ++axis)
    if (axes & 1U << axis)
      test = okl_make_and(gpu->unit, test, okl_make_test(gpu->unit, gpu->lane_id[axis], OKL_EQUAL, 0, at));
  return test;
}

/* ---- Shared variables ---- */

okl_symbol *okl_add_shared(okl_gpu *gpu, okl_gpu_nest *nest, const char *name, const okl_type *type,
                           okl_location at) {
  okl_symbol *shared = okl_symbol_new(gpu->unit, name, type, at);
  shared->storage = OKL_STORAGE_SHARED;
  shared->is_made_shared = true;
  okl_push(&gpu->unit->arena, &nest->shared, shared);
  return shared;
}

typedef struct hoisting {
  okl_unit *unit;
  okl_gpu_nest *nest;
} hoisting;

/* OpenCL wants shared variables at the top of a kernel, and no language lets them have an initialiser. */
static bool hoist_shared(okl_node *node, void *context) {
  hoisting *state = context;
  okl_unit *unit = state->unit;
  if (node->kind != OKL_NODE_DECLARE || node->symbol->storage != OKL_STORAGE_SHARED) return !node->type;
  okl_symbol *shared = node->symbol;
  okl_node *assignment = okl_take_initializer(unit, node);
  shared->type = okl_without_qualifiers(unit, shared->type, OKL_CONST);
  okl_push(&unit->arena, &state->nest->shared, shared);
  okl_replace_statement(node,
                        assignment ? assignment : okl_make_simple(unit, OKL_NODE_EMPTY, node->location));
  return false;
}

void okl_hoist_shared(okl_gpu *gpu, okl_gpu_nest *nest) {
  okl_walk(nest->nest->block, hoist_shared, &(hoisting){gpu->unit, nest});
}
